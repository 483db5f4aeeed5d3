//! Seeded rays and moves, each from beside a random face in a random direction.

use crate::HALF;
use fastrand::Rng;
use portcullis_runtime::format::{Face, Tree};
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::{Contents, Shape, World};

/// In units: across any level.
const RAY_LENGTH: f32 = 8192.0;

/// In units.
const MOVE_LENGTH: f32 = 64.0;

/// The way of a ray, or of a shape's centre.
pub struct Segment {
    pub from: Vec3,
    pub to: Vec3,
}

pub struct Questions {
    pub rays: Vec<Segment>,
    /// Each starts where the player's box fits.
    pub moves: Vec<Segment>,
}

impl Questions {
    pub fn new(world: &World) -> Self {
        let mut random = Rng::with_seed(1);
        let rays = segments(world, Vec3::ZERO, RAY_LENGTH, 200_000, &mut random);
        let moves = segments(world, HALF, MOVE_LENGTH, 20_000, &mut random);
        Self { rays, moves }
    }
}

/// `count` segments of this `length`, each starting where a box that reaches `half` each way fits.
fn segments(world: &World, half: Vec3, length: f32, count: usize, random: &mut Rng) -> Vec<Segment> {
    let tree = &world.level().tree;
    let mut segments = Vec::with_capacity(count);
    while segments.len() < count {
        let face = random.choice(tree.models[0].faces.of(&tree.faces)).expect("the world has faces");
        let normal = face.plane.normal;
        let from = point_on(tree, face, random) + normal * (normal.abs().dot(half) + 1.0);
        let direction = Vec3::from_array(std::array::from_fn(|_| random.f32() * 2.0 - 1.0));
        let fits = world.cell_at(from).is_some()
            && world.overlap(Shape::Box { half }, from, Contents::BLOCKS_PLAYER).is_none();
        // Directions from the corners of the cube would be too common.
        if fits && direction.length() <= 1.0 {
            segments.push(Segment { from, to: from + direction.normalize() * length });
        }
    }
    segments
}

/// A mean of the corners of `face`, with random weights.
fn point_on(tree: &Tree, face: &Face, random: &mut Rng) -> Vec3 {
    let mut sum = Vec3::ZERO;
    let mut total_weight = 0.0;
    for corner in face.corners.of(&tree.corners) {
        let weight = random.f32();
        sum += tree.vertices[corner.index()] * weight;
        total_weight += weight;
    }
    sum / total_weight
}
