//! A scene as short text.

use portcullis_format::stage::Built;
use portcullis_format::{Brush, Run, Scene};
use portcullis_geom::{Aabb, polygon};
use std::fmt::Write;

pub fn text(scene: &Scene, run: Run) -> String {
    run.of(&scene.text).escape_ascii().to_string()
}

fn names<F: bitflags::Flags>(flags: F) -> String {
    flags.iter_names().map(|(name, _)| format!(" {name}")).collect()
}

pub fn bounds(scene: &Scene, brush: &Brush) -> Aabb {
    let planes: Vec<_> = brush.sides.of(&scene.sides).iter().map(|side| side.plane().unwrap()).collect();
    Aabb::around(
        polygon::solid_faces(&planes, 1e4).concat().iter().map(|corner| (corner * 64.0).round().as_vec3() / 64.0 + 0.0),
    )
}

pub fn scene(built: &Built<Scene>, with_axes: bool) -> String {
    let (scene, mut out) = (&built.value, String::new());
    for (index, entity) in scene.entities.iter().enumerate() {
        write!(out, "entity {index}{}", names(entity.flags)).unwrap();
        for property in entity.properties.of(&scene.properties) {
            write!(out, " {}={}", text(scene, property.key), text(scene, property.value)).unwrap();
        }
        out += "\n";
    }
    for occupant in scene.occupants.iter() {
        writeln!(out, "occupant {} at {}", occupant.entity.0, occupant.position).unwrap();
    }
    for brush in scene.brushes.iter() {
        let mut paints = Vec::new();
        for side in brush.sides.of(&scene.sides) {
            let surface = scene.surfaces[side.surface.index()];
            let material = scene.materials[surface.material.index()];
            let look = names(material.flags).replace(" MISSING", "");
            let keys = if surface.keys.0 == 0 { String::new() } else { format!(" lit as {}", surface.keys.0) };
            let mut paint = format!("{}{look}{}{keys}", text(scene, material.name), names(surface.flags));
            if with_axes {
                let [u, v] = surface.axes;
                paint = format!("\n  {paint} {:.3} {:+.3} {:.3} {:+.3}", u.axis, u.offset, v.axis, v.offset)
                    .replace(".000", "");
            }
            if with_axes || !paints.contains(&paint) {
                paints.push(paint);
            }
        }
        let (Aabb { min, max }, what) = (bounds(scene, brush), names(brush.contents) + &names(brush.flags));
        writeln!(out, "model {} {min}..{max}{what}: {}", brush.model.0, paints.join(if with_axes { "" } else { ", " }))
            .unwrap();
    }
    for patch in scene.patches.iter() {
        let points = patch.control_points.of(&scene.control_points);
        let (name, last) = (text(scene, scene.materials[patch.material.index()].name), points.last().unwrap());
        writeln!(
            out,
            "patch {name}: {} points, {} wide, ends at {} {}",
            points.len(),
            patch.width,
            last.position,
            last.uv
        )
        .unwrap();
    }
    for diagnostic in built.diagnostics.iter().filter(|diagnostic| diagnostic.place.is_some()) {
        writeln!(out, "{:?}: {diagnostic}", diagnostic.severity).unwrap();
    }
    out.replace(" \n", "\n")
}
