use crate::{SAMPLE, random_point, world};
use portcullis_runtime::glam::{Vec3, vec3};
use portcullis_runtime::*;

const FIRST_ROOM: Vec3 = vec3(48.0, 0.0, 48.0);
const SECOND_ROOM: Vec3 = vec3(400.0, 0.0, 48.0);
const DOORWAY: Vec3 = vec3(272.0, 0.0, 48.0);
const PASSAGE_END: Vec3 = vec3(48.0, 200.0, 48.0);

fn prop(at: Vec3) -> Object {
    Object::prop(Aabb::around([Vec3::ZERO]).grown(4.0), Pose::at(at))
}

fn frame(world: &World, view: View, objects: &Objects, portals: &AreaPortals) -> Frame {
    let mut frame = Frame::new(world);
    frame.cull(world, &view, objects, portals);
    frame
}

fn view(eye: Vec3, yaw: f32) -> View {
    Camera { eye, yaw, ..Camera::default() }.view(1.5)
}

#[test]
fn a_volume_touches_the_cell_of_each_point_in_it_once() {
    let world = world(SAMPLE);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let [a, b] = [(); 2].map(|()| random_point(&world, &mut random));
        let sphere = Sphere { centre: a, radius: a.distance(b) };
        for volume in [Volume::from(Aabb::around([a, b])), sphere.into()] {
            let mut cells = Vec::new();
            world.for_each_cell(volume, |cell| cells.push(cell));
            assert!(cells.is_sorted_by(|a, b| a < b));
            assert!(
                (0..=20)
                    .filter_map(|step| world.cell_at(a.lerp(b, step as f32 / 20.0)))
                    .all(|cell| cells.contains(&cell))
            );
        }
    }
    let mut cells = Vec::new();
    world.for_each_cell(Sphere { centre: FIRST_ROOM, radius: 8.0 }, |cell| cells.push(Some(cell)));
    assert_eq!(cells, [world.cell_at(FIRST_ROOM)]);
}

#[test]
fn what_has_a_line_of_sight_may_be_seen() {
    let world = world(SAMPLE);
    let mut random = fastrand::Rng::with_seed(2);
    let portals = AreaPortals::new(&world);
    for _ in 0..5000 {
        let [a, b] = [(); 2].map(|()| random_point(&world, &mut random));
        assert!(!world.line_of_sight(a, b, Contents::OPAQUE) || world.may_see(a, b, &portals));
    }
    assert!(!world.may_see(FIRST_ROOM, PASSAGE_END, &portals));
    assert!(world.may_see(FIRST_ROOM, Sphere { centre: PASSAGE_END, radius: 100.0 }, &portals));
    assert!(world.may_see(Vec3::splat(-1000.0), PASSAGE_END, &portals));
}

#[test]
fn a_closed_area_portal_hides_what_is_behind_it_and_not_its_door() {
    let world = world(SAMPLE);
    let mut objects = Objects::from_entities(&world);
    let mut portals = AreaPortals::new(&world);
    let door = objects.iter().next().unwrap().0;
    let behind = objects.insert(&world, prop(SECOND_ROOM));
    let (portal, _) = world.area_portals().next().unwrap();
    let mut frame = Frame::new(&world);
    for is_open in [true, false, true] {
        portals.set_open(&world, portal, is_open);
        frame.cull(&world, &View { culling: Culling::Pvs, ..view(FIRST_ROOM, 0.0) }, &objects, &portals);
        assert_eq!(frame.objects(), if is_open { vec![door, behind] } else { vec![door] });
        let tree = &world.level().tree;
        let is_beyond = |face: &FaceId| tree.faces[face.index()].plane.distance_to(vec3(640.0, 7.0, 7.0)) == 0.0;
        assert_eq!(frame.faces().iter().any(is_beyond), is_open);
        assert_eq!(world.may_see(SECOND_ROOM, FIRST_ROOM, &portals), is_open);
        assert!(world.may_see(DOORWAY, FIRST_ROOM, &portals) && world.may_see(DOORWAY, SECOND_ROOM, &portals));
    }
}

#[test]
fn a_closed_door_hides_what_is_behind_it() {
    let world = world(SAMPLE);
    let mut objects = Objects::from_entities(&world);
    let door = objects.iter().next().unwrap().0;
    let behind = objects.insert(&world, prop(SECOND_ROOM));
    let bounds = Aabb::around([SECOND_ROOM]).grown(4.0);
    let is_seen = |objects: &Objects| {
        let frame = frame(&world, view(FIRST_ROOM, 0.0), objects, &AreaPortals::new(&world));
        assert_eq!(frame.may_show(&world, bounds), frame.objects().contains(&behind));
        frame.objects().contains(&behind)
    };
    assert!(!is_seen(&objects));
    objects.set_occludes(door, false);
    assert!(is_seen(&objects));
    objects.set_occludes(door, true);
    objects.set_pose(&world, door, Pose::at(Vec3::Z * 200.0));
    assert!(is_seen(&objects));
}

#[test]
fn a_game_adds_occluders_of_its_own() {
    let world = world(SAMPLE);
    let mut objects = Objects::default();
    objects.insert(&world, prop(vec3(200.0, 0.0, 48.0)));
    let screen = [(20.0, 20.0), (-20.0, 20.0), (-20.0, 80.0), (20.0, 80.0)].map(|(y, z)| vec3(100.0, y, z));
    let mut frame = Frame::new(&world);
    for screens in [&[screen][..], &[]] {
        let draw = |buffer: &mut OcclusionBuffer| buffer.draw_surface(screens.iter().copied());
        frame.cull_behind(&world, &view(FIRST_ROOM, 0.0), &objects, &AreaPortals::default(), draw);
        assert_eq!(frame.objects().len(), 1 - screens.len());
    }
}

#[test]
fn a_file_without_occluders_is_culled_by_its_pvs() {
    let file = LevelFile::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../formats/sample-1.cull")).unwrap();
    let world = World::new(file.level());
    assert!(world.level().occlusion.nodes.is_empty());
    let [by_pvs, by_default] = [Culling::Pvs, Culling::default()].map(|culling| {
        frame(&world, View { culling, ..view(FIRST_ROOM, 40.0) }, &Objects::default(), &AreaPortals::default())
    });
    assert!(!by_pvs.faces().is_empty() && by_pvs.faces() == by_default.faces());
}

#[test]
fn objects_are_culled_where_they_are_now() {
    let world = world(SAMPLE);
    let mut objects = Objects::default();
    let portals = AreaPortals::new(&world);
    let id = objects.insert(&world, prop(Vec3::ZERO));
    // In view, behind the eye, and in the frustum but behind a wall.
    for (place, is_seen) in [(vec3(48.0, 100.0, 48.0), true), (vec3(48.0, -100.0, 48.0), false), (PASSAGE_END, false)] {
        objects.set_pose(&world, id, Pose::at(place));
        assert_eq!(objects.in_cell(world.cell_at(place).unwrap()), [id]);
        assert_eq!(frame(&world, view(FIRST_ROOM, 90.0), &objects, &portals).objects().len(), usize::from(is_seen));
    }
    assert!(objects.remove(id).is_some() && objects.in_cell(world.cell_at(PASSAGE_END).unwrap()).is_empty());
    let next = objects.insert(&world, prop(FIRST_ROOM));
    assert!(next.index() == id.index() && objects.get(id).is_none() && !objects.set_pose(&world, id, Pose::default()));
}

#[test]
fn objects_take_their_places_among_translucent_faces() {
    let world = world(SAMPLE);
    let mut objects = Objects::default();
    let [above, below] = [60.0, 10.0].map(|z| objects.insert(&world, prop(vec3(560.0, -80.0, z))));
    let from_above = Camera { eye: vec3(560.0, -80.0, 150.0), pitch: -90.0, ..Camera::default() };
    let frame = frame(&world, from_above.view(1.0), &objects, &AreaPortals::default());
    assert!(
        matches!(*frame.blended(), [.., Blended::Object(first), Blended::Face(_), Blended::Object(last)] if [first, last] == [below, above])
    );
}

#[test]
fn faces_come_from_front_to_back_and_batches_hold_the_opaque_ones() {
    let world = world(SAMPLE);
    let mut random = fastrand::Rng::with_seed(3);
    let mesh = &world.level().mesh;
    for _ in 0..200 {
        let [eye, target] = [(); 2].map(|()| random_point(&world, &mut random));
        let view = View { merge_gap: 0, ..view(eye, (target - eye).truncate().to_angle().to_degrees()) };
        let exact = frame(&world, view, &Objects::default(), &AreaPortals::default());
        let indices = |&face: &FaceId| world.piece(face).unwrap().indices;
        let crossing = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|index| mesh.vertices[index as usize].position - eye);
            let is_through = [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(*to).dot(target - eye) < 0.0);
            is_through.then(|| a.dot(b.cross(c)) / (b - a).cross(c - a).dot(target - eye))
        };
        let triangles = exact.faces().iter().flat_map(|face| indices(face).of(&mesh.indices).as_chunks().0);
        assert!(triangles.filter_map(crossing).is_sorted_by(|near, far| near - far < 1e-3));

        let opaque = exact.faces().iter().filter(|&&face| !exact.blended().contains(&Blended::Face(face)));
        let mut wanted: Vec<_> = opaque.flat_map(|face| indices(face).range()).collect();
        wanted.sort_unstable();
        let batched =
            |frame: &Frame| frame.batches().iter().flat_map(|batch| batch.indices.range()).collect::<Vec<_>>();
        assert_eq!(batched(&exact), wanted);
        let merged = frame(&world, View { merge_gap: 768, ..view }, &Objects::default(), &AreaPortals::default());
        assert!(merged.batches().is_sorted_by(|a, b| a.material <= b.material));
        assert!(batched(&merged).len() * 2 <= wanted.len() * 3);
        assert!(wanted.iter().all(|index| batched(&merged).contains(index)));
    }
}

#[test]
fn each_step_of_culling_leaves_less() {
    let world = world(SAMPLE);
    let counts = [Culling::None, Culling::Frustum, Culling::Pvs].map(|culling| {
        let view = View { culling, ..view(FIRST_ROOM, 90.0) };
        frame(&world, view, &Objects::default(), &AreaPortals::default()).counts()
    });
    let [none, frustum, pvs] = counts;
    assert_eq!(none.after_back_faces, none.faces);
    assert!(
        frustum.after_back_faces < frustum.after_frustum && frustum.after_frustum < frustum.after_pvs,
        "{frustum:?}"
    );
    assert!(pvs.after_pvs < pvs.faces && pvs.after_back_faces < frustum.after_back_faces, "{pvs:?}");
}
