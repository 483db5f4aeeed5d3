//! Prints how much the PVS of each `.cull` file leaves to draw: a mean area and a mean share of the triangles.
//!
//! All are seen from the same places, at eye height above the floors of the first.

use glam::Vec3;
use portcullis::format::{Contents, FaceId, ModelId};
use portcullis::runtime::{LevelFile, World};
use rayon::prelude::*;

const VIEWPOINTS: usize = 2000;
const EYE_HEIGHT: f32 = 46.0;

fn triangles<'w>(world: &'w World, face: FaceId) -> impl Iterator<Item = [Vec3; 3]> + 'w {
    let mesh = &world.level().mesh;
    let indices = world.piece(face).map_or(&[][..], |piece| piece.indices.of(&mesh.indices));
    indices.as_chunks().0.iter().map(|corners| corners.map(|corner| mesh.vertices[corner as usize].position))
}

fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

fn viewpoints(world: &World) -> Vec<Vec3> {
    let all = world.model_pieces(ModelId::WORLD).iter().flat_map(|piece| triangles(world, piece.face));
    let mut floors = Vec::new();
    let mut area = 0.0;
    for floor in all.filter(|&triangle| area_vector(triangle).normalize_or_zero().z > 0.7) {
        area += area_vector(floor).length();
        floors.push((area, floor));
    }
    let mut random = fastrand::Rng::with_seed(1);
    let places = (0..100 * VIEWPOINTS).filter_map(|_| {
        let pick = random.f32() * area;
        let (_, [a, b, c]) = floors.get(floors.partition_point(|&(sum, _)| sum < pick))?;
        let foot = a.lerp(b.lerp(*c, random.f32()), random.f32().sqrt()) + Vec3::Z;
        let eye = foot + Vec3::Z * EYE_HEIGHT;
        world.cell_at(eye).filter(|_| world.line_of_sight(foot, eye, Contents::BLOCKS_PLAYER)).map(|_| eye)
    });
    places.take(VIEWPOINTS).collect()
}

fn drawn(world: &World, eyes: &[Vec3]) -> [f32; 2] {
    let tree = &world.level().tree;
    let pieces = world.model_pieces(ModelId::WORLD);
    let size = |face| triangles(world, face).map(|triangle| glam::vec2(area_vector(triangle).length(), 1.0)).sum();
    let sizes: Vec<glam::Vec2> = pieces.iter().map(|piece| size(piece.face)).collect();
    let from = |&eye: &Vec3| -> glam::Vec2 {
        let cell = world.cell_at(eye);
        let mut is_drawn = vec![cell.is_none(); tree.faces.len()];
        let sees = |to| cell.is_some_and(|from| world.level().visibility.sees(from, to));
        for leaf in tree.leaves.iter().filter(|leaf| leaf.cell.some().is_some_and(sees)) {
            leaf.faces.of(&tree.leaf_faces).iter().for_each(|face| is_drawn[face.index()] = true);
        }
        pieces.iter().zip(&sizes).filter(|(piece, _)| is_drawn[piece.face.index()]).map(|(_, size)| size).sum()
    };
    let mean = eyes.par_iter().map(from).sum::<glam::Vec2>() / eyes.len() as f32;
    [mean.x, mean.y / sizes.iter().map(|size| size.y).sum::<f32>()]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let files = std::env::args_os().skip(1).map(LevelFile::open).collect::<Result<Vec<_>, _>>()?;
    let eyes = viewpoints(&files.first().ok_or("usage: drawn LEVEL.cull...")?.world());
    println!("{:?}", files.iter().map(|file| drawn(&file.world(), &eyes)).collect::<Vec<_>>());
    Ok(())
}
