//! What is under the cursor.

use glam::Vec3;
use portcullis_format::{COORDINATE_LIMIT, Contents, FaceId, Scene, SideId, SourceLine};
use portcullis_runtime::{ObjectId, Objects, World};

pub(super) struct Pick {
    pub face: Option<FaceId>,
    pub object: Option<ObjectId>,
    /// Labels and values for the panel.
    pub facts: Vec<(&'static str, String)>,
}

impl Pick {
    pub fn along(world: &World, objects: &Objects, eye: Vec3, direction: Vec3) -> Option<Self> {
        let mask = (Contents::BLOCKS_SHOT | Contents::LIQUID | Contents::ILLUSIONARY | Contents::VIS_BLOCKER)
            - world.contents(eye);
        let end = eye + direction.normalize() * 4.0 * COORDINATE_LIMIT as f32;
        let drawn = objects.iter().filter(|(_, object)| object.drawn);
        let in_objects = drawn.filter_map(|(id, object)| {
            Some((world.model_at(object.model?, &object.pose).cast_ray(eye, end, mask)?, Some(id)))
        });
        let hits = in_objects.chain(world.cast_ray(eye, end, mask).map(|hit| (hit, None)));
        let (hit, object) = hits.min_by(|a, b| a.0.distance.total_cmp(&b.0.distance))?;

        let level = world.level();
        let face = hit.face();
        let side = face.and_then(|face| level.tree.faces.get(face.index())).map(|face| face.side);
        let brush = level.scene.brushes.get(hit.struck.brush.index());
        let triangle =
            face.and_then(|face| level.scene.triangles.get(level.tree.faces.get(face.index())?.triangle.index()));
        let source = side.and_then(|side| side_line(&level.scene, side)).or(brush.map(|brush| brush.source));
        let source = source.or(triangle.map(|triangle| triangle.source));
        let owner = level.tree.models.get(hit.struck.model.index()).and_then(|model| world.entity(model.entity));
        let facts = vec![
            ("Material", hit.material().map_or("not drawn".into(), |material| world.material_name(material).into())),
            ("Source", source.map_or("stripped".into(), |line| level.scene.place(line).to_string())),
            ("Entity", owner.map_or("", |entity| entity.classname()).into()),
            ("Point", format!("{:.1} {:.1} {:.1}", hit.point.x, hit.point.y, hit.point.z)),
        ];
        Some(Self { face, object, facts })
    }
}

fn side_line(scene: &Scene, side: SideId) -> Option<SourceLine> {
    let brush = scene.brushes.iter().find(|brush| brush.sides.range().contains(&side.index()))?;
    Some(SourceLine { line: scene.sides.get(side.index())?.line, ..brush.source })
}
