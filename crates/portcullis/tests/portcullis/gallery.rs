//! A scene as an artist would make it, drawn and walked in.

use glam::{Vec3, vec3};
use portcullis::format::stage::Silent;
use portcullis::format::{Contents, Level};
use portcullis::parse::Disk;
use portcullis::runtime::{Camera, Objects, World};
use portcullis::viewer::{Renderer, Shot};
use portcullis::{Options, Stage};
use std::path::{Path, PathBuf};

pub fn path() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/meshes/gallery.gltf")
}

pub fn build(until: Stage) -> Level<'static> {
    portcullis::build(&path(), &Disk, &Options { until, ..Options::default() }, &Silent).unwrap().level
}

/// The colour that is seen at `point` from a little way along `facing`.
pub fn colour_at(renderer: &mut Renderer, world: &World, point: Vec3, facing: Vec3) -> [u8; 3] {
    let yaw = (-facing.y).atan2(-facing.x).to_degrees();
    let pitch = (-facing.z).asin().to_degrees();
    let camera = Camera { eye: point + facing, yaw, pitch, ..Camera::default() };
    renderer.render(&Shot { camera, size: [33, 33], samples: 1, ..Shot::from_start(world) }).image[(16, 16)].0
}

/// For each of the five panels, the strongest channel at four places across it.
pub fn panels(level: Level) -> String {
    let world = World::new(level);
    let mut renderer = Renderer::new(&world);
    let mut hue = |x: f32| {
        let colour = colour_at(&mut renderer, &world, vec3(x, 124.0, 48.0), Vec3::NEG_Y);
        ['r', 'g', 'b'][Vec3::from(colour.map(f32::from)).max_position()]
    };
    let mut panel = |middle: f32| [-12.0, -4.0, 4.0, 12.0].map(|aside| hue(middle + aside)).iter().collect::<String>();
    [-80.0, -40.0, 0.0, 40.0, 80.0].map(&mut panel).join(" ")
}

/// Painted, mirrored, clamped, unlit, and glowing by a second set of coordinates.
pub const PANELS: &str = "rrbb rbbr rbbb gggg bbrr";

#[test]
fn vertex_colours_samplers_and_emission_are_drawn() {
    let mut level = build(Stage::Light);
    level.strip();
    assert_eq!(panels(level.borrowed()), PANELS);
    let world = World::new(level);
    assert_eq!(colour_at(&mut Renderer::new(&world), &world, vec3(40.0, 124.0, 48.0), Vec3::NEG_Y), [0, 128, 0]);
}

#[test]
fn a_collider_stops_shots_and_a_trigger_has_an_inside() {
    let world = World::new(build(Stage::Tree));
    let is_stopped = |x, y| world.cast_ray(vec3(x, y, 60.0), vec3(x, y, 8.0), Contents::BLOCKS_SHOT).is_some();
    assert!(is_stopped(-96.0, -96.0) && !is_stopped(0.0, 64.0));

    let trigger = world.entities_with("classname", "trigger_once").next().unwrap();
    let tree = &world.level().tree;
    let root = tree.models[trigger.model().unwrap().index()].root;
    let holds =
        |point: Vec3| tree.leaves[tree.leaf_below(root, point - trigger.origin()).index()].contents == Contents::SOLID;
    // It is turned by 45 degrees.
    assert!(holds(vec3(96.0, 0.0, 16.0)) && holds(vec3(116.0, 0.0, 16.0)) && !holds(vec3(110.0, 14.0, 16.0)));
    assert_eq!(Objects::from_entities(&world).iter().filter(|(_, object)| object.drawn).count(), 1);
}
