//! One small level at each stage, as text that can be judged by eye.

use crate::levels::{Compiled, fixtures, png};
use glam::Vec3;
use portcullis::format::stage::Silent;
use portcullis::format::{CellId, Child, Subtree};
use portcullis::parse::Memory;
use portcullis::runtime::{Camera, Culling, World};
use portcullis_viewer::{Renderer, Shot};
use std::fmt::Write;

/// The dividers, front first, each with its faces; then the leaves below them.
fn outline(level: &Compiled, child: Child, depth: usize, text: &mut String) {
    let tree = &level.level.tree;
    let node = match child.get() {
        Subtree::Node(node) => &tree.nodes[node.index()],
        Subtree::Leaf(leaf) => {
            let leaf = &tree.leaves[leaf.index()];
            let contents = leaf.contents.iter_names().next().map_or("AIR", |(name, _)| name);
            let cell = leaf.cell.some().map(|cell| format!(", cell {}, lists {}", cell.0, leaf.faces.count));
            return writeln!(text, "{:depth$}{contents}{}", "", cell.unwrap_or_default()).unwrap();
        }
    };
    let axis = ["x", "y", "z"][node.plane.normal.max_position()];
    let faces: Vec<_> = node.faces.of(&tree.faces).iter().map(|face| level.texture(face)).collect();
    writeln!(text, "{:depth$}{axis} = {} {faces:?}", "", node.plane.distance).unwrap();
    for child in node.children {
        outline(level, child, depth + 1, text);
    }
}

#[test]
fn trees() {
    for name in ["sky", "detail_wall", "hint"] {
        let level = Compiled::fixture(name);
        let mut text = String::new();
        outline(&level, level.level.tree.models[0].root, 0, &mut text);
        insta::assert_snapshot!(format!("tree_{name}"), text);
    }
}

/// A plan of the level at eye height: `@` is the eye's cell, `o` what it may see, `.` what it may not.
#[test]
fn pvs() {
    let level = Compiled::fixture("bends");
    let eye = level.leaf(0, [-192.0, -96.0, 64.0]).cell;
    let mark = |cell: CellId| match cell.some() {
        None => '#',
        Some(cell) if cell == eye => '@',
        Some(cell) if level.level.visibility.sees(eye, cell) => 'o',
        Some(_) => '.',
    };
    let at = |x: i16, y: i16| mark(level.leaf(0, [f32::from(x) * 8.0 + 4.0, f32::from(y) * -32.0 - 16.0, 64.0]).cell);
    insta::assert_snapshot!(
        (-5..5).map(|y| (-33..33).map(|x| at(x, y)).chain(['\n']).collect::<String>()).collect::<String>()
    );
}

/// A block on the floor, from the corner of its room. Each texture is one primary colour, and has one mark.
#[test]
fn picture() {
    let mut files = Memory::default().with("room.map", std::fs::read(fixtures().join("tree/detail.map")).unwrap());
    for (name, colour) in [("block", [200, 0, 0]), ("floor", [0, 200, 0]), ("wall", [0, 0, 200])] {
        files = files.with(format!("textures/{name}.png"), png(&[colour]));
    }
    let world = World::new(portcullis::build("room.map".as_ref(), &files, &Default::default(), &Silent).unwrap().level);
    let camera = Camera { eye: Vec3::new(-100.0, -70.0, 90.0), yaw: 35.0, pitch: -25.0, ..Camera::default() };
    let image = Renderer::new(&world).render(&Shot { camera, size: [48, 32], samples: 1, culling: Culling::Pvs }).image;
    let mark = |x, y| ['#', '.', '|'][Vec3::from(image.get_pixel(x, y).0.map(f32::from)).max_position()];
    let row = |y| (0..48).map(|x| mark(x, y)).chain(['\n']).collect::<String>();
    insta::assert_snapshot!((0..32).step_by(2).map(row).collect::<String>());
}
