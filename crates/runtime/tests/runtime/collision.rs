use crate::{SAMPLE, random_point, world};
use portcullis_runtime::glam::{Quat, Vec3, vec3};
use portcullis_runtime::*;

const PLAYER: Shape = Shape::Box { half: vec3(16.0, 16.0, 28.0) };
const SHAPES: [Shape; 3] =
    [PLAYER, Shape::Sphere { radius: 28.0 }, Shape::Capsule { radius: 16.0, half_axis: vec3(0.0, 0.0, 12.0) }];

#[test]
fn rays_report_what_they_meet() {
    let world = world(SAMPLE);
    let objects = Objects::from_entities(&world);
    let describe = |(from, way, mask): (Vec3, Vec3, Contents)| {
        let Some(hit) = world.with(&objects).cast_ray(from, from + way * 1024.0, mask) else { return "nothing".into() };
        let material = hit.material().map_or("-".into(), |material| world.material_name(material));
        let model = hit.struck.model.0;
        let inside = if hit.starts_inside { ", inside" } else { "" };
        format!("{} to {}, normal {}, {material}, model {model}{inside}", hit.distance, hit.point, hit.normal)
    };
    let rays = [
        (vec3(48.0, 0.0, 64.0), Vec3::NEG_Z, Contents::BLOCKS_SHOT),
        (vec3(48.0, 0.0, 64.0), Vec3::Z, Contents::BLOCKS_SHOT),
        (vec3(48.0, 0.0, 64.0), Vec3::X, Contents::BLOCKS_SHOT),
        (vec3(400.0, 64.0, 64.0), Vec3::X, Contents::BLOCKS_SHOT),
        (vec3(400.0, 64.0, 64.0), Vec3::X, Contents::OPAQUE),
        (vec3(500.0, -64.0, 64.0), Vec3::NEG_Z, Contents::LIQUID),
        (vec3(48.0, 0.0, 64.0), Vec3::NEG_Z, Contents::LIQUID),
        // From a surface, from inside a wall, and along the seam between two brushes.
        (vec3(48.0, 0.0, 0.0), Vec3::Z, Contents::BLOCKS_SHOT),
        (vec3(48.0, 0.0, -2.0), Vec3::X, Contents::BLOCKS_SHOT),
        (vec3(48.0, 48.0, 128.0), Vec3::X, Contents::BLOCKS_SHOT),
    ];
    insta::assert_snapshot!(rays.map(describe).join("\n"), @r"
    64 to [48, 0, 0], normal [0, 0, 1], floor, model 0
    96 to [48, 0, 160], normal [0, 0, -1], sky1, model 0
    220 to [268, 0, 64], normal [-1, 0, 0], door, model 1
    112 to [512, 64, 64], normal [-1, 0, 0], {grate, model 0
    240 to [640, 64, 64], normal [-1, 0, 0], wall, model 0
    40 to [500, -64, 24], normal [0, 0, 1], *water, model 0
    nothing
    160 to [48, 0, 160], normal [0, 0, -1], sky1, model 0
    0 to [48, 0, -2], normal [0, 0, 1], -, model 0, inside
    208 to [256, 48, 128], normal [-1, 0, 0], wall, model 0
    ");
}

#[test]
fn shapes_stop_a_skin_short_and_may_slide_from_there() {
    let world = world(SAMPLE);
    for shape in SHAPES {
        let hit = world.sweep(shape, vec3(64.0, 0.0, 100.0), vec3(64.0, 0.0, -1e4), Contents::SOLID).unwrap();
        assert!((hit.position.z - 28.0 - SKIN).abs() < 1e-3 && hit.normal == Vec3::Z, "{hit:?}");
        for from in [hit.position, hit.position.with_z(28.0)] {
            assert_eq!(world.sweep(shape, from, from + Vec3::X * 100.0, Contents::SOLID), None);
            assert_eq!(world.overlap(shape, from, Contents::SOLID), None);
        }
        let sunk = world.overlap(shape, hit.position.with_z(25.0), Contents::SOLID).unwrap();
        assert_eq!((sunk.normal, sunk.depth), (Vec3::Z, 3.0));
    }
}

#[test]
fn a_sphere_passes_a_corner_that_stops_its_box() {
    let world = world(SAMPLE);
    let from = vec3(200.0, -65.0, 64.0);
    let to = vec3(265.0, 0.0, 64.0);
    // The doorway's corner at 256, -48 is 27.6 units from the path.
    assert!(world.sweep(Shape::Box { half: Vec3::splat(27.0) }, from, to, Contents::SOLID).is_some());
    assert!(world.sweep(Shape::Sphere { radius: 27.0 }, from, to, Contents::SOLID).is_none());
    assert!(world.sweep(Shape::Sphere { radius: 28.0 }, from, to, Contents::SOLID).is_some());
}

#[test]
fn a_clip_brush_that_sticks_out_of_its_model_stops_players_and_not_shots() {
    let world = world("fixtures/tree/clip_past_solid.map");
    let objects = Objects::from_entities(&world);
    let space = world.with(&objects);
    let from = vec3(80.0, -100.0, 40.0);
    let to = vec3(80.0, 100.0, 40.0);
    assert_eq!(space.sweep(PLAYER, from, to, Contents::BLOCKS_PLAYER).unwrap().position.y.round(), -48.0);
    assert!(space.line_of_sight(from, to, Contents::BLOCKS_SHOT));
    assert!(space.contents(from.midpoint(to)).contains(Contents::PLAYER_CLIP));
}

#[test]
fn a_box_passes_close_along_a_long_almost_axial_edge_far_out() {
    let world = world("fixtures/tree/long_edge.map");
    // The ridge runs from y = 64 to y = 65; a bevel snapped to the axis would be off by up to a unit.
    let at = |x: f32, gap: f32| vec3(x, 64.0 + (x - 16.0 - 12100.0) / 1800.0 - 16.0 - gap, 64.0 + 28.0 - 0.5);
    let passes = |gap| world.sweep(PLAYER, at(12200.0, gap), at(13800.0, gap), Contents::SOLID).is_none();
    assert!(passes(0.7) && !passes(0.3));
}

#[test]
fn illusionary_brushes_stop_nothing() {
    let world = world("fixtures/tree/detail_illusionary.map");
    assert_eq!(world.sweep(PLAYER, vec3(-96.0, 0.0, 29.0), vec3(96.0, 0.0, 29.0), Contents::BLOCKS_PLAYER), None);
    assert_eq!(world.contents(vec3(0.0, 0.0, 32.0)), Contents::ILLUSIONARY);
}

#[test]
fn a_door_with_an_origin_brush_is_where_it_was_built_and_turns_about_its_hinge() {
    let world = world("fixtures/tree/origin.map");
    let mut objects = Objects::from_entities(&world);
    let (door, pose) = objects.iter().map(|(id, object)| (id, object.pose)).next().unwrap();
    let meets = |objects: &Objects, from, to| {
        let hit = world.with(objects).cast_ray(from, to, Contents::SOLID).unwrap();
        (hit.point.round(), hit.normal.round(), hit.struck.object, hit.face().is_some())
    };
    let shut = meets(&objects, vec3(0.0, 64.0, 48.0), vec3(200.0, 64.0, 48.0));
    assert_eq!(shut, (vec3(60.0, 64.0, 48.0), Vec3::NEG_X, Some(door), true));

    objects.set_pose(&world, door, Pose { rotation: Quat::from_rotation_z(90_f32.to_radians()), ..pose });
    let from = vec3(32.0, -64.0, 48.0);
    let to = vec3(32.0, 200.0, 48.0);
    assert_eq!(meets(&objects, from, to), (vec3(32.0, 28.0, 48.0), Vec3::NEG_Y, Some(door), true));
    assert_eq!(world.with(&objects).sweep(PLAYER, from, to, Contents::SOLID).unwrap().position.y.round(), 12.0);
    assert_eq!(world.with(&objects).without(door).cast_ray(from, to, Contents::SOLID).unwrap().point.y, 128.0);
}

#[test]
fn answers_are_the_same_at_the_lowest_simd_level() {
    let fast = world("fixtures/collision/bumpy_ground.map");
    let slow = fast.clone().with_baseline_simd();
    let mut random = fastrand::Rng::with_seed(1);
    for shape in SHAPES.into_iter().cycle().take(1500) {
        let [from, to] = [(); 2].map(|()| random_point(&fast, &mut random));
        let answers = |world: &World| {
            let ray = world.cast_ray(from, to, Contents::SOLID).map(|hit| (hit.point, hit.normal, hit.struck));
            (ray, world.sweep(shape, from, to, Contents::SOLID))
        };
        assert_eq!(answers(&fast), answers(&slow));
        assert_eq!(fast.line_of_sight(from, to, Contents::SOLID), answers(&fast).0.is_none());
    }
}
