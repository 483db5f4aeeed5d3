//! The runtime on compiled fixtures. `verify`, in the `portcullis` crate, holds it against brute force.

mod collision;
mod controller;
mod counting;
mod damage;
mod other_levels;
mod packing;
mod rocks;
mod triangles;
mod visibility;

use portcullis_format::stage::Silent;
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::{Level, World};

const SAMPLE: &str = "formats/sample-1.map";

/// Compiles the map at `path`, which starts from the workspace's folder.
fn world(path: &str) -> World<'static> {
    let source = std::fs::read(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let scene = portcullis_parse::parse_bytes(&source).unwrap().value;
    World::new(compile(Level { scene, ..Level::default() }).unwrap())
}

fn compile(mut level: Level) -> Option<Level> {
    level.tree = portcullis_tree::build(&level.scene, &Default::default(), &Silent).ok()?.value;
    (level.mesh, level.occlusion) = portcullis_tree::derived::drawing(&level.scene, &level.tree);
    level.collision = portcullis_tree::derived::collision(&level.scene);
    level.mirrors = portcullis_tree::derived::mirrors(&level.scene, &level.tree).value;
    level.areas = portcullis_tree::derived::areas(&level.scene, &level.tree).value;
    level.visibility = portcullis_pvs::of_tree(&level.tree, &Default::default(), &Silent).ok()?.value;
    assert_eq!(level.check(), Ok(()));
    Some(level)
}

fn bytes_of(level: &Level) -> Vec<u8> {
    let mut bytes = Vec::new();
    level.write(&mut bytes).unwrap();
    bytes
}

fn random_point(world: &World, random: &mut fastrand::Rng) -> Vec3 {
    let bounds = world.level().tree.models[0].bounds;
    bounds.min + bounds.size() * Vec3::from([(); 3].map(|()| random.f32()))
}

#[test]
fn no_query_step_or_frame_allocates() {
    assert_eq!(counting::allocations_in(|| drop(std::hint::black_box(Box::new(1)))), 1);
    assert_eq!(counting::allocations_in_queries(&world(SAMPLE)), 0);
}

#[test]
fn entities_give_typed_values() {
    let world = world(SAMPLE);
    let classes: Vec<_> = world.entities().map(|entity| entity.classname()).collect();
    assert_eq!(classes, ["worldspawn", "info_player_start", "func_door", "func_areaportal", "trigger_changelevel"]);
    let start = world.player_start().unwrap();
    let door = world.entities_with("classname", "func_door").next().unwrap();
    assert_eq!((start.origin(), start.model()), (Vec3::new(48.0, 0.0, 24.0), None));
    assert_eq!((door.parse::<i32>("angle"), door.flag("lip"), door.vector("angle")), (Some(-1), false, None));
    assert_eq!((start.number("origin"), start.text("absent")), (None, None));
}

#[test]
fn queries_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(World, portcullis_runtime::Space, portcullis_runtime::LevelFile, portcullis_runtime::Frame)>();
}
