//! Seeded rays and moves, each from beside a random face in a random direction.

use crate::HALF;
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::{Contents, Shape, World};

/// In units: across any level.
const RAY_LENGTH: f32 = 8192.0;

/// In units.
const MOVE_LENGTH: f32 = 64.0;

pub struct Questions {
    pub rays: Vec<[Vec3; 2]>,
    /// Each starts where the player's box fits.
    pub moves: Vec<[Vec3; 2]>,
}

impl Questions {
    pub fn new(world: &World) -> Self {
let tree = &world.level().tree;
let mut random = fastrand::Rng::with_seed(1);
        let mut line = |half: Vec3, length: f32| {
            let face = random.choice(tree.models[0].faces.of(&tree.faces))?;
            let corners = face.corners.of(&tree.corners).iter().map(|corner| tree.vertices[corner.index()]);
            let weighted: portcullis_runtime::glam::Vec4 =
                corners.map(|corner| corner.extend(1.0) * random.f32()).sum();
            let from = weighted.truncate() / weighted.w + face.plane.normal * (face.plane.normal.abs().dot(half) + 1.0);
            let direction = Vec3::from([(); 3].map(|()| random.f32() * 2.0 - 1.0));
            let fits = world.cell_at(from).is_some()
                && world.overlap(Shape::Box { half }, from, Contents::BLOCKS_PLAYER).is_none();
            (fits && direction.length() <= 1.0).then(|| [from, from + direction.normalize() * length])
        };
        let mut lines =
            |half, length, count| std::iter::repeat_with(|| line(half, length)).flatten().take(count).collect();
        Self { rays: lines(Vec3::ZERO, RAY_LENGTH, 200_000), moves: lines(HALF, MOVE_LENGTH, 20_000) }
    }
}
