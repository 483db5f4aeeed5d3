//! Each check of `verify` finds the fault that it is there for.

use crate::levels::{Compiled, FEW_SAMPLES, cuboid, entity, room_with};
use glam::Vec3;
use portcullis::format::stage::{Error, Progress, Silent};
use portcullis::format::{
    Child, Contents, EdgeGroup, Face, Leaf, LeafId, Level, Node, Run, Triangle, VertexId, Visibility,
};
use portcullis::verify::{Fault, Options, verify};

/// Damages a fixture, and returns the first fault that the check of this name then finds.
#[track_caller]
fn found(fixture: &str, check: &str, damage: impl FnOnce(&mut Level)) -> Fault {
    let mut level = Compiled::fixture(fixture).level;
    damage(&mut level);
    let report = verify(&level, &FEW_SAMPLES, &Silent).unwrap();
    let check = report.checks.into_iter().find(|it| it.name == check).unwrap();
    check.first.into_iter().next().expect("the check finds a fault")
}

fn face_towards<'a>(level: &'a mut Level, normal: Vec3) -> &'a mut Face {
    level.tree.faces.to_mut().iter_mut().rfind(|face| face.plane.normal == normal).unwrap()
}

/// Puts the solid leaf in the place of the one whose bounds hold `point`.
fn fill(level: &mut Level, point: [f32; 3]) {
    let holds = |leaf: &Leaf| leaf.bounds.contains(point.into());
    let leaf = Child::from(LeafId::new(level.tree.leaves.iter().rposition(holds).unwrap()));
    let children = level.tree.nodes.to_mut().iter_mut().flat_map(|node| &mut node.children);
    for child in children.filter(|child| **child == leaf) {
        *child = LeafId::SOLID.into();
    }
}

#[test]
fn a_buried_occupant() {
    let fault = found("room", "occupants", |level| fill(level, [0.0, 0.0, 64.0]));
    assert_eq!((fault.position, fault.place.unwrap().line), (Vec3::new(-96.0, -96.0, 32.0), 55));
}

#[test]
fn a_wall_moved_by_one_unit() {
    let fault = found("room", "contents", |level| {
        let is_east_wall = |node: &&mut Node| node.plane.normal * node.plane.distance == Vec3::X * 128.0;
        level.tree.nodes.to_mut().iter_mut().find(is_east_wall).unwrap().plane.distance += 1.0;
    });
    assert!((128.0..129.0).contains(&fault.position.x), "{fault:?}");
    assert_eq!(fault.message, "the tree has air where the source has solid");
}

#[test]
fn the_wrong_liquid() {
    let fault = found("water_corridor", "contents", |level| {
        level.tree.leaves.to_mut().iter_mut().find(|leaf| leaf.contents == Contents::WATER).unwrap().contents =
            Contents::LAVA;
    });
    assert_eq!(fault.message, "the tree has lava where the source has water");
}

#[test]
fn a_solid_leaf_in_open_air() {
    assert!(found("hint", "open air", |level| fill(level, [96.0, 0.0, 64.0])).position.x > 40.0);
}

#[test]
fn a_lost_face() {
    let fault = found("room", "surfaces", |level| face_towards(level, Vec3::Z).corners = Run::default());
    assert!(fault.position.z == 0.0 && fault.message.starts_with("this side has no face"), "{fault:?}");
}

/// No random ray gets into a slot that is a sixteenth of a unit high.
#[test]
fn a_lost_face_in_a_slot_under_illusionary_detail() {
    let slab = cuboid([0, 0, 1], [32, 32, 16], "moss");
    let slab = slab.replace("( 0 0 1 ) ( 1 0 1 ) ( 0 1 1 )", "( 0 0 0.0625 ) ( 1 0 0.0625 ) ( 0 1 0.0625 )");
    let mut level = Compiled::text(&room_with(&entity("func_detail_illusionary", &slab))).level;
    assert!(verify(&level, &FEW_SAMPLES, &Silent).unwrap().passes());
    let is_underside = |face: &&mut Face| face.plane.normal == -Vec3::Z && face.plane.distance == -0.0625;
    level.tree.faces.to_mut().iter_mut().find(is_underside).unwrap().corners = Run::default();
    let report = verify(&level, &FEW_SAMPLES, &Silent).unwrap();
    assert_eq!(report.checks.iter().find(|check| check.name == "edges").unwrap().faults, 4);
}

#[test]
fn the_wrong_texture() {
    let fault =
        found("room", "surfaces", |level| face_towards(level, Vec3::Z).surface = face_towards(level, Vec3::X).surface);
    assert!(fault.position.z.abs() < 0.01, "{fault:?}");
    assert_eq!(fault.message, "the source does not draw this face's surface here");
}

#[test]
fn a_face_wound_backwards() {
    let fault = found("room", "faces", |level| {
        let corners = face_towards(level, Vec3::Z).corners;
        level.tree.corners.to_mut()[corners.range()].reverse();
    });
    assert_eq!(fault.message, "a face has no area, or is wound backwards");
}

#[test]
fn a_face_on_no_brush() {
    let fault = found("detail", "faces", |level| level.scene.brushes.to_mut().truncate(6));
    assert_eq!(fault.message, "a face lies on nothing in the source");
}

#[test]
fn a_lost_triangle() {
    let fault = found("room", "triangles", |level| {
        let corners = [Vec3::ZERO, Vec3::X, Vec3::Y].map(|corner| (corner + Vec3::Z) * 64.0);
        level.scene.triangles.to_mut().push(Triangle { corners, ..Triangle::default() });
    });
    assert!(fault.position.z == 64.0 && fault.message.starts_with("this triangle has no face"), "{fault:?}");
}

#[test]
fn a_t_junction() {
    let fault = found("model_t_junction", "edges", |level| {
        let tree = &mut level.tree;
        let junction = Vec3::new(0.0, 0.0, 32.0);
        let holds = |face: &Face, place: fn(Vec3) -> bool| {
            face.corners.of(&tree.corners).iter().any(|id| place(tree.vertices[id.index()]))
        };
        let top =
            tree.faces.iter().position(|face| face.plane.normal == Vec3::Z && holds(face, |it| it.y == 32.0)).unwrap();
        let mut corners = tree.faces[top].corners.of(&tree.corners).to_vec();
        corners.retain(|id| tree.vertices[id.index()] != junction);
        tree.faces.to_mut()[top].corners = Run::append(tree.corners.to_mut(), corners);
    });
    assert!(fault.position.y == 0.0 && fault.position.z == 32.0, "{fault:?}");
}

#[test]
fn a_hairline_crack() {
    let fault = found("room", "edges", |level| {
        let corner = face_towards(level, Vec3::Z).corners.first as usize;
        let tree = &mut level.tree;
        let moved = tree.vertices[tree.corners[corner].index()] * 0.9998;
        tree.corners.to_mut()[corner] = VertexId::new(tree.vertices.len());
        tree.vertices.to_mut().push(moved);
    });
    assert!(fault.position.z.abs() < 0.01, "{fault:?}");
}

#[test]
fn a_cell_missing_from_the_pvs() {
    let fault = found("slit", "sight lines", |level| {
        let cell_at =
            |x| level.tree.cells.iter().position(|cell| cell.bounds.contains(Vec3::new(x, 0.1, 64.0))).unwrap();
        let mut rows = vec![[u64::MAX >> (64 - level.tree.cells.len())]; level.tree.cells.len()];
        rows[cell_at(-96.0)][0] ^= 1 << cell_at(64.0);
        level.visibility = Visibility::from_rows(rows.iter().map(|row| &row[..]));
    });
    assert!(fault.message.starts_with("the PVS hides this place"), "{fault:?}");
}

#[test]
fn a_face_missing_from_its_leaf() {
    let fault = found("room", "sight lines", |level| level.tree.leaves.to_mut()[1].faces.count -= 1);
    assert!(fault.message.ends_with("lists this face"), "{fault:?}");
}

#[test]
fn a_pvs_that_changes_the_picture() {
    let fault = found("bends", "culled pictures", |level| {
        let own_cell_only: Vec<_> = (0..level.tree.cells.len()).map(|cell| [1 << cell]).collect();
        level.visibility = Visibility::from_rows(own_cell_only.iter().map(|row| &row[..]));
    });
    assert!(fault.message.contains("render --eye"), "{fault:?}");
}

#[test]
fn collision_that_is_off_by_one_unit() {
    let shifted = |by: f32| {
        move |level: &mut Level| {
            for at in level.collision.planes.to_mut().iter_mut().flat_map(|group| &mut group.distances) {
                *at += by;
            }
        }
    };
    assert!(found("room", "rays and sweeps", shifted(-1.0)).message.contains("goes into this wall"));
    assert!(found("room", "rays and sweeps", shifted(1.0)).message.contains("stops here in the open"));
    assert!(found("room", "walking steps", shifted(-1.0)).message.contains("ends inside this wall"));
}

#[test]
fn a_check_that_can_judge_nothing_does_not_pass() {
    // With the room bricked up in the source, no line of sight starts in the open.
    let mut level = Compiled::fixture("room").level;
    let filler = Compiled::text(&entity("worldspawn", &cuboid([-200; 3], [200; 3], "wall"))).level.scene;
    level.scene.sides.to_mut()[..6].copy_from_slice(&filler.sides);
    let report = verify(&level, &FEW_SAMPLES, &Silent).unwrap();
    let check = report.checks.iter().find(|check| check.name == "sight lines").unwrap();
    assert_eq!((check.faults, check.skipped), (0, FEW_SAMPLES.samples));
    assert!(!check.is_conclusive());
}

#[test]
fn the_report_depends_on_the_seed_and_not_on_the_threads() {
    let mut level = Compiled::fixture("hint").level;
    fill(&mut level, [96.0, 0.0, 64.0]);
    let report = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| verify(&level, &portcullis::verify::Options { seed, ..FEW_SAMPLES }, &Silent).unwrap())
    };
    assert_eq!(report(1, 0), report(8, 0));
    assert_ne!(report(1, 0), report(1, 1));
}

#[test]
fn what_cannot_be_checked_is_an_error_and_not_a_pass() {
    struct Cancelled;
    impl Progress for Cancelled {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let mut level = Compiled::fixture("room").level;
    assert!(matches!(verify(&level, &FEW_SAMPLES, &Cancelled), Err(Error::Cancelled)));
    level.strip();
    assert!(verify(&level, &FEW_SAMPLES, &Silent).unwrap_err().to_string().contains("stripped"));
    assert!(verify(&Level::default(), &FEW_SAMPLES, &Silent).unwrap_err().to_string().contains("no tree"));
}

#[test]
fn occluders_that_stand_out_from_their_walls() {
    let mut level =
        Compiled::text(&room_with(&entity("func_detail", &cuboid([-24, -24, 0], [24, 24, 128], "pillar")))).level;
    let is_on_pillar = |group: &&mut EdgeGroup| group.ends[0][0].iter().all(|x| x.abs() < 25.0);
    for group in level.occlusion.edges.to_mut().iter_mut().filter(is_on_pillar) {
        for coordinate in group.ends.iter_mut().flat_map(|end| end[..2].as_flattened_mut()) {
            *coordinate *= 3.0;
        }
    }
    let report = verify(&level, &Options { samples: 40_000, ..FEW_SAMPLES }, &Silent).unwrap();
    let failed: Vec<_> = report.checks.iter().filter(|check| check.faults > 0).map(|check| check.name).collect();
    assert_eq!(failed, ["culled pictures"]);
}
