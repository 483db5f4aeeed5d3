//! A scene as short text.

use glam::DVec2;
use portcullis_format::stage::Built;
use portcullis_format::{Brush, MaterialId, Run, Scene, Triangle};
use portcullis_geom::{Aabb, Polyhedron};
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
        Polyhedron::behind(planes.into_iter().map(Some), 1e4)
            .iter()
            .flat_map(|solid| &solid.corners)
            .map(|corner| (corner * 64.0).round().as_vec3() / 64.0 + 0.0),
    )
}

pub fn scene(built: &Built<Scene>, with_axes: bool) -> String {
    let scene = &built.value;
    let mut out = String::new();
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
        let Aabb { min, max } = bounds(scene, brush);
        let what = names(brush.contents) + &names(brush.flags);
        writeln!(out, "model {} {min}..{max}{what}: {}", brush.model.0, paints.join(if with_axes { "" } else { ", " }))
            .unwrap();
    }
    let surface = |triangle: &Triangle| scene.surfaces[triangle.surface.index()];
    let kind =
        |triangle: &Triangle| (triangle.model, triangle.flags, surface(triangle).material, surface(triangle).flags);
    for triangles in scene.triangles.chunk_by(|a, b| kind(a) == kind(b)) {
        let (model, flags, material, surface) = kind(&triangles[0]);
        let Aabb { min, max } = Aabb::around(triangles.iter().flat_map(|triangle| triangle.corners));
        let count = triangles.len();
        let material = scene.materials[material.index()];
        let paint = format!("{}{}{}", text(scene, material.name), names(material.flags), names(surface));
        writeln!(out, "model {} {min}..{max} {count} triangles{}: {paint}", model.0, names(flags)).unwrap();
    }
    for diagnostic in built.diagnostics.iter().filter(|diagnostic| diagnostic.place.is_some()) {
        writeln!(out, "{:?}: {diagnostic}", diagnostic.severity).unwrap();
    }
    out.replace(" \n", "\n")
}

/// Where in its image, from 0 to 1 give or take whole repeats, each corner of `triangle` is.
pub fn uvs(scene: &Scene, triangle: &Triangle) -> [DVec2; 3] {
    let surface = scene.surfaces[triangle.surface.index()];
    let image = scene.images[scene.materials[surface.material.index()].image.index()];
    triangle.corners.map(|corner| {
        let texel = surface.axes.map(|axis| axis.axis.as_dvec3().dot(corner.as_dvec3()) + f64::from(axis.offset));
        DVec2::from(texel) / DVec2::new(image.width.into(), image.height.into())
    })
}

/// As [`scene`], with each material's picture and first triangle, and every diagnostic.
pub fn mesh(built: &Built<Scene>) -> String {
    let mut out = scene(built, false);
    let scene = &built.value;
    for (index, material) in scene.materials.iter().enumerate() {
        let ([width, height], texels) = scene.texels(MaterialId::new(index)).unwrap();
        let shows = |triangle: &&Triangle| scene.surfaces[triangle.surface.index()].material.index() == index;
        let first = scene.triangles.iter().find(shows).unwrap();
        let uvs = uvs(scene, first);
        let uvs = uvs.map(|uv| ((uv - (uvs[0] + 1e-4).floor()) * 1000.0).round() / 1000.0 + 0.0);
        writeln!(out, "{}: {width}x{height} from {:?}", text(scene, material.name), texels[0]).unwrap();
        for ((corner, uv), normal) in first.corners.iter().zip(uvs).zip(first.normals) {
            writeln!(out, "  {corner} uv {uv} normal {:?}", &normal[..3]).unwrap();
        }
    }
    for diagnostic in built.diagnostics.iter().filter(|diagnostic| diagnostic.place.is_none()) {
        writeln!(out, "{:?}: {diagnostic}", diagnostic.severity).unwrap();
    }
    out
}
