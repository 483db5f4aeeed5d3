//! The level as parry3d and qbsp want it.

use anyhow::Result;
use parry3d::math::Pose;
use parry3d::query::{ShapeCastHit, ShapeCastOptions, cast_shapes};
use parry3d::shape::{Cuboid, SharedShape};
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::{Contents, ModelId, World};

/// The world model in both of the ways in which games give parry3d a level.
pub struct Parry {
    /// Its drawn triangles.
    pub mesh: SharedShape,
    /// A convex hull for each brush that stops a player.
    pub hulls: SharedShape,
}

impl Parry {
    pub fn new(world: &World) -> Result<Self> {
        let level = world.level();
        let indices =
            world.model_batches(ModelId::WORLD).flat_map(|batch| batch.indices.of(&level.mesh.indices).as_chunks().0);
        let mesh = SharedShape::trimesh(
            level.mesh.vertices.iter().map(|vertex| vertex.position).collect(),
            indices.copied().collect(),
        )?;
        let solids = level.collision.solids.iter().filter(|solid| {
            solid.contents.intersects(Contents::BLOCKS_PLAYER)
                && level.scene.brushes.get(solid.brush.index()).is_some_and(|brush| brush.model == ModelId::WORLD)
        });
        let hulls = solids.filter_map(|solid| SharedShape::convex_hull(solid.points.of(&level.collision.points)));
        Ok(Self { mesh, hulls: SharedShape::compound(hulls.map(|hull| (Pose::IDENTITY, hull)).collect()) })
    }
}

pub fn sweep_box(level: &SharedShape, half: Vec3, [from, to]: [Vec3; 2]) -> Option<ShapeCastHit> {
let start = Pose::from_translation(from);
let options = ShapeCastOptions::with_max_time_of_impact(1.0);
    cast_shapes(&Pose::IDENTITY, Vec3::ZERO, &**level, &start, to - from, &Cuboid::new(half), options).ok()?
}

pub fn parse(bsp: &[u8]) -> Result<qbsp::BspData> {
    Ok(qbsp::BspData::parse(qbsp::BspParseInput { bsp, lit: None, settings: Default::default() })?)
}
