//! The level as parry3d and qbsp want it.

use crate::questions::Segment;
use anyhow::Result;
use parry3d::math::{Pose, Vec3 as PeerVec3};
use parry3d::query::{ShapeCastHit, ShapeCastOptions, cast_shapes};
use parry3d::shape::{Cuboid, SharedShape};
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::{Contents, ModelId, World};

/// Both peers take an earlier glam than ours.
pub fn vector(ours: Vec3) -> PeerVec3 {
    ours.to_array().into()
}

/// The world model in both of the ways in which games give parry3d a level.
pub struct Parry {
    /// Its drawn triangles.
    pub mesh: SharedShape,
    /// A convex hull for each brush that stops a player.
    pub hulls: SharedShape,
}

impl Parry {
    pub fn new(world: &World) -> Result<Self> {
        Ok(Self { mesh: triangle_mesh(world)?, hulls: brush_hulls(world) })
    }
}

fn triangle_mesh(world: &World) -> Result<SharedShape> {
    let mesh = &world.level().mesh;
    let positions = mesh.vertices.iter().map(|vertex| vector(vertex.position)).collect();
    let mut triangles = Vec::new();
    for batch in world.model_batches(ModelId::WORLD) {
        triangles.extend_from_slice(batch.indices.of(&mesh.indices).as_chunks().0);
    }
    Ok(SharedShape::trimesh(positions, triangles)?)
}

fn brush_hulls(world: &World) -> SharedShape {
    let level = world.level();
    let mut hulls = Vec::new();
    for solid in level.collision.solids.iter() {
        let is_in_world =
            level.scene.brushes.get(solid.brush.index()).is_some_and(|brush| brush.model == ModelId::WORLD);
        let points: Vec<_> = solid.points.of(&level.collision.points).iter().copied().map(vector).collect();
        if is_in_world
            && solid.contents.intersects(Contents::BLOCKS_PLAYER)
            && let Some(hull) = SharedShape::convex_hull(&points)
        {
            hulls.push((Pose::IDENTITY, hull));
        }
    }
    SharedShape::compound(hulls)
}

pub fn sweep_box(level: &SharedShape, half: Vec3, &Segment { from, to }: &Segment) -> Option<ShapeCastHit> {
    let start = Pose::from_translation(vector(from));
    let options = ShapeCastOptions::with_max_time_of_impact(1.0);
    let shape = Cuboid::new(vector(half));
    cast_shapes(&Pose::IDENTITY, PeerVec3::ZERO, &**level, &start, vector(to - from), &shape, options).ok()?
}

pub fn parse(bsp: &[u8]) -> Result<qbsp::BspData> {
    Ok(qbsp::BspData::parse(qbsp::BspParseInput { bsp, lit: None, settings: Default::default() })?)
}
