use crate::{SAMPLE, world};
use portcullis_runtime::glam::{Vec3, vec3};
use portcullis_runtime::*;

const TICK: f32 = 1.0 / 60.0;
const COURSE: &str = "fixtures/collision/course.map";

fn controllers() -> [Controller; 2] {
    let capsule = Shape::Capsule { radius: 16.0, half_axis: Vec3::Z * 12.0 };
    [Controller::default(), Controller { shape: capsule, ..Controller::default() }]
}

/// The character after each of `ticks` steps with one input, once it has landed below `from`.
fn walk(world: &World, controller: Controller, from: Vec3, input: Input, ticks: usize) -> Vec<Character> {
    let mut character = Character::at(from);
    for _ in 0..40 {
        controller.step(&mut character, world, Input::default(), TICK);
    }
    let step = |_| {
        controller.step(&mut character, world, input, TICK);
        assert_eq!(world.overlap(controller.shape, character.position, controller.mask), None);
        character
    };
    (0..ticks).map(step).collect()
}

fn toward(wish: Vec3) -> Input {
    Input { wish, jump: false }
}

fn feet(character: &Character) -> f32 {
    (character.position.z - 28.0).round()
}

#[test]
fn sliding_along_flush_brushes_loses_no_speed() {
    let world = world("fixtures/collision/flush_brushes.map");
    let along_wall = vec3(8.0, 3.0, 0.0).normalize();
    let lanes = [
        (vec3(32.0, 64.0, 29.0), Vec3::X, Vec3::X),
        (vec3(32.0, 192.0, 50.0), Vec3::X, Vec3::X),
        (vec3(720.0, 192.0, 280.0), Vec3::NEG_X, Vec3::NEG_X),
        (vec3(32.0, 385.0, 13.0), vec3(1.0, 0.6, 0.0).normalize(), along_wall),
    ];
    for (controller, (from, wish, way)) in controllers().into_iter().flat_map(|one| lanes.map(|lane| (one, lane))) {
        let path = walk(&world, controller, from, toward(wish), 125);
        for pair in path[20..].windows(2) {
            let speed = (pair[1].position - pair[0].position).dot(way) / TICK;
            assert!((speed - controller.speed * wish.dot(way)).abs() < 1.0, "{speed} at {:?}", pair[1]);
            assert!(pair[1].ground.is_some());
        }
    }
}

#[test]
fn bumpy_ground_is_followed_without_a_stop() {
    let world = world("fixtures/collision/bumpy_ground.map");
    for (controller, y) in controllers().into_iter().flat_map(|one| [40.0, 64.0, 96.0, 150.0].map(|y| (one, y))) {
        let path = walk(&world, controller, vec3(20.0, y, 64.0), toward(Vec3::X), 60);
        for pair in path[10..].windows(2) {
            let speed = (pair[1].position.x - pair[0].position.x) / TICK;
            assert!(speed > 0.95 * controller.speed && pair[1].ground.is_some(), "{speed} at {:?}", pair[1]);
        }
    }
}

#[test]
fn stairs_and_gentle_slopes_are_climbed_at_any_pace_and_ledges_and_steep_slopes_are_not() {
    let world = world(COURSE);
    for (controller, effort) in controllers().into_iter().flat_map(|one| [(one, 1.0), (one, 0.1)]) {
        let height = |y| {
            let path = walk(&world, controller, vec3(80.0, y, 29.0), toward(Vec3::X * effort), 600);
            path.iter().map(feet).fold(0.0, f32::max)
        };
        assert_eq!([64.0, 192.0, 320.0, 448.0].map(height), [64.0, 0.0, 96.0, 0.0], "{:?} {effort}", controller.shape);
    }
}

#[test]
fn stairs_are_walked_down_without_leaving_the_ground() {
    let path = walk(&world(COURSE), Controller::default(), vec3(300.0, 64.0, 93.0), toward(Vec3::NEG_X), 60);
    assert!(path.iter().all(|character| character.ground.is_some()) && feet(&path[59]) == 0.0);
}

#[test]
fn a_gentle_slope_is_stood_on_and_a_steep_one_is_slid_down() {
    let world = world(COURSE);
    for controller in controllers() {
        let end = |y| walk(&world, controller, vec3(192.0, y, 140.0), Input::default(), 60)[59];
        assert!((end(320.0).position.x - 192.0).abs() < 0.1 && end(320.0).ground.is_some(), "{:?}", end(320.0));
        assert_eq!(feet(&end(448.0)), 0.0);
    }
}

#[test]
fn a_jump_reaches_a_ledge_and_is_as_high_at_any_frame_rate() {
    let world = world(COURSE);
    let controller = Controller::default();
    let path = walk(&world, controller, vec3(80.0, 192.0, 29.0), Input { wish: Vec3::X, jump: true }, 90);
    assert!(path.iter().any(|character| character.ground.is_some() && feet(character) == 24.0));
    for rate in [20, 60, 240] {
        let mut character = walk(&world, controller, vec3(48.0, 64.0, 29.0), Input::default(), 1)[0];
        let height = |_| {
            controller.step(&mut character, &world, Input { jump: true, ..Input::default() }, 1.0 / rate as f32);
            feet(&character)
        };
        assert_eq!((0..rate / 2).map(height).fold(0.0, f32::max), 46.0);
    }
}

#[test]
fn no_speed_goes_through_a_thin_wall() {
    let world = world(COURSE);
    for (controller, speed) in controllers().into_iter().flat_map(|one| [1e3, 1e5, 1e7].map(|speed| (one, speed))) {
        let mut character = Character { velocity: Vec3::X * speed, ..Character::at(vec3(48.0, 576.0, 200.0)) };
        controller.step(&mut character, &world, Input::default(), 0.25);
        assert!((111.0..112.0).contains(&character.position.x), "{character:?}");
    }
}

#[test]
fn a_swimmer_sinks_rises_and_climbs_out() {
    let world = world(COURSE);
    let controller = Controller::default();
    let from = vec3(64.0, 712.0, 90.0);
    let sunk = walk(&world, controller, from, Input::default(), 120)[119];
    assert_eq!((sunk.liquid, feet(&sunk)), (Contents::WATER, 0.0));
    let risen = walk(&world, controller, from, Input { jump: true, ..Input::default() }, 120);
    assert!(risen[60..].iter().all(|character| controller.eye(character).z > 128.0));
    let out = walk(&world, controller, from, Input { wish: Vec3::X, jump: true }, 240);
    assert!(out.iter().any(|character| character.ground.is_some() && feet(character) == 144.0));
}

#[test]
fn a_lift_carries_its_rider_and_reports_a_crush() {
    let world = world(COURSE);
    let controller = Controller::default();
    let mut objects = Objects::from_entities(&world);
    let lift = objects.iter().next().unwrap().0;
    let start = vec3(192.0, 840.0, 36.0 + SKIN);
    let mut character = Character::at(start);
    let mut ride = |offset: Vec3| {
        objects.set_pose(&world, lift, Pose::at(offset));
        controller.step(&mut character, world.with(&objects), Input::default(), TICK);
        character
    };
    for tick in (0..50).chain((0..50).rev()) {
        let offset = vec3(2.0, 0.0, 5.0) * tick as f32;
        let rider = ride(offset);
        assert!(rider.position.abs_diff_eq(start + offset, 0.05) && !rider.crushed, "{rider:?}");
        assert_eq!(rider.ground.unwrap().struck.object, Some(lift));
    }
    let squeezed = (0..55).map(|tick| ride(Vec3::Z * 5.0 * tick as f32)).last().unwrap();
    assert!(squeezed.crushed && world.overlap(controller.shape, squeezed.position, controller.mask).is_none());
}

#[test]
fn a_door_blocks_the_way_and_pushes() {
    let world = world(SAMPLE);
    let controller = Controller::default();
    let mut objects = Objects::from_entities(&world);
    let door = objects.iter().next().unwrap().0;
    let mut character = controller.spawn(&world.player_start().unwrap());
    for _ in 0..90 {
        controller.step(&mut character, world.with(&objects), toward(Vec3::X), TICK);
    }
    assert_eq!(character.position.x.round(), 252.0);
    for tick in 1..=50 {
        objects.set_pose(&world, door, Pose::at(Vec3::NEG_X * 2.0 * tick as f32));
        controller.step(&mut character, world.with(&objects), Input::default(), TICK);
    }
    assert_eq!((character.position.x.round(), character.crushed), (152.0, false));
}
