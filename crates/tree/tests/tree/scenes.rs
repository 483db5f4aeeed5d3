//! Small scenes, made in memory.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use portcullis_format::stage::Silent;
use portcullis_format::{Scene, Tree};
use portcullis_parse::Memory;
use portcullis_tree::Options;
use std::fmt::Write;

pub fn point(random: &mut Rng, reach: f64) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| (random.f64() * 2.0 - 1.0) * reach))
}

/// A scene of one-sided polygons, each counter-clockwise from its front.
pub fn mesh(polygons: &[Vec<DVec3>]) -> Scene<'static> {
    let mut text = String::new();
    for polygon in polygons {
        for DVec3 { x, y, z } in polygon.iter() {
            writeln!(text, "v {x} {y} {z}").unwrap();
        }
        writeln!(text, "f{}", (1..=polygon.len()).rev().map(|back| format!(" -{back}")).collect::<String>()).unwrap();
    }
    let options =
        portcullis_parse::Options { scale: Some(1.0), up: Some(portcullis_parse::Up::Z), ..Default::default() };
    let files = Memory::default().with("mesh.obj", text.as_bytes());
    portcullis_parse::parse("mesh.obj".as_ref(), &files, &options, &Silent).unwrap().value
}

pub fn tree(scene: &Scene, options: &Options) -> Tree<'static> {
    portcullis_tree::build(scene, options, &Silent).unwrap().value
}

pub fn leaf_at<'t>(tree: &'t Tree, point: Vec3) -> &'t portcullis_format::Leaf {
    &tree.leaves[tree.leaf_below(tree.models[0].root, point).index()]
}

/// The five smallest cases: two squares each.
pub fn pairs() -> [(&'static str, Vec<Vec<DVec3>>); 5] {
    // Upright, and facing right of the way from the first place to the second.
    let wall = |[x, y, to_x, to_y]: [f64; 4]| {
        vec![DVec3::new(x, y, 0.0), DVec3::new(to_x, to_y, 0.0), DVec3::new(to_x, to_y, 256.0), DVec3::new(x, y, 256.0)]
    };
    [
        ("facing each other", [[0.0, 0.0, 0.0, 256.0], [256.0, 256.0, 256.0, 0.0]]),
        ("facing away", [[0.0, 256.0, 0.0, 0.0], [256.0, 0.0, 256.0, 256.0]]),
        ("coplanar", [[0.0, 0.0, 0.0, 256.0], [0.0, 512.0, 0.0, 768.0]]),
        ("crossing", [[0.0, -256.0, 0.0, 256.0], [-256.0, 0.0, 256.0, 0.0]]),
        ("sharing an edge", [[0.0, 0.0, 0.0, 256.0], [0.0, 256.0, 256.0, 512.0]]),
    ]
    .map(|(name, walls)| (name, walls.map(wall).into()))
}
