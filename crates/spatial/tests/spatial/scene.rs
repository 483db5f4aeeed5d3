use crate::{box_triangles, ray, transform};
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use portcullis_spatial::*;
use std::sync::Arc;

fn cube() -> SceneNode {
    SceneNode {
        mesh: Some(Mesh::new(box_triangles(Aabb::around([Vec3::ZERO]).grown(1.0))).unwrap()),
        ..Default::default()
    }
}

fn ancestry(scene: &SceneTree, id: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(id), |&id| scene.parent(id))
}

fn assert_equals_recomputing_everything(scene: &SceneTree, random: &mut Rng) {
    let mut triangles = Vec::new();
    let mut owners = Vec::new();
    let mut bounds = std::collections::BTreeMap::new();
    for (id, node) in scene.iter() {
        let world =
            ancestry(scene, id).fold(Affine3A::IDENTITY, |below, id| scene.get(id).unwrap().transform.matrix() * below);
        assert!(scene.world_transform(id).unwrap().abs_diff_eq(world, 1e-3));
        for corners in node.mesh.iter().flat_map(Mesh::triangles).map(|one| one.map(|at| world.transform_point3(at))) {
            for above in ancestry(scene, id) {
                let all: &mut Aabb = bounds.entry(above).or_default();
                *all = all.union(Aabb::around(corners));
            }
            triangles.push(corners);
            owners.push(id);
        }
    }
    for (id, _) in scene.iter() {
        let found = scene.bounds(id).unwrap();
        let expected = bounds.get(&id).copied().unwrap_or_default();
        assert!(found.min.abs_diff_eq(expected.min, 1e-2) && found.max.abs_diff_eq(expected.max, 1e-2));
    }
    let flat = TriangleBvh::build(&triangles, Builder::Sah).unwrap();
    for ray in (0..30).map(|_| ray(random, 8.0)) {
        let found = scene.closest_hit(ray);
        let expected = flat.closest_hit(ray);
        assert_eq!(found.is_some(), expected.is_some());
        if let (Some((node, found)), Some(expected)) = (found, expected) {
            assert!((found.distance - expected.distance).abs() < 1e-2);
            assert!(scene.bounds(node).unwrap().grown(1e-2).contains(ray.at(found.distance)));
            assert_eq!(scene.get(node).unwrap().mesh, scene.get(owners[expected.triangle as usize]).unwrap().mesh);
        }
    }
}

#[test]
fn any_run_of_edits_equals_recomputing_everything() {
    let mut random = Rng::with_seed(1);
    let mut scene = SceneTree::default();
    for _ in 0..150 {
        for _ in 0..random.usize(1..8) {
            let ids: Vec<_> = scene.iter().map(|(id, _)| id).collect();
            let one = random.choice(&ids).copied();
            let other = random.choice(&ids).copied().filter(|_| random.bool());
            let transform = transform(&mut random, 4.0);
            let node = SceneNode { transform, ..if random.u8(..4) > 0 { cube() } else { SceneNode::default() } };
            match (one, random.u8(..10)) {
                (Some(id), 0) => scene.remove(id).unwrap(),
                (Some(id), 1) if ids.len() < 60 => _ = scene.clone_subtree(id, other).unwrap(),
                (Some(id), 2) => _ = scene.replace(id, node).unwrap(),
                (Some(id), 3 | 4) => scene.set_transform(id, transform).unwrap(),
                (Some(id), 5 | 6) => {
                    let loops = other.is_some_and(|other| ancestry(&scene, other).any(|above| above == id));
                    assert_eq!(scene.set_parent(id, other).err(), loops.then_some(Error::Cycle));
                }
                _ => _ = scene.add(other, node).unwrap(),
            }
        }
        scene.update().unwrap();
        assert_equals_recomputing_everything(&scene, &mut random);
    }
}

#[test]
fn only_what_moved_is_recomputed_at_any_depth() {
    let (mut scene, mut chain): (SceneTree, Vec<NodeId>) = Default::default();
    for _ in 0..50_000 {
        chain.push(scene.add(chain.last().copied(), SceneNode::default()).unwrap());
    }
    assert_eq!([scene.update(), scene.update()], [Ok(50_000), Ok(0)]);
    scene.set_transform(chain[49_997], Transform::at(Vec3::X)).unwrap();
    assert_eq!(scene.update(), Ok(3));
}

#[test]
fn a_motion_plays_between_its_keyframes() {
    let end = Transform { rotation: Quat::from_rotation_z(2.0), ..Transform::at(Vec3::X * 8.0) };
    let [once, looped] = [Playback::Once, Playback::Loop]
        .map(|how| Motion::new([(1.0, Transform::default()), (5.0, end)], how).unwrap());
    assert_eq!([0.0, 2.0, 6.0].map(|time| once.at(time).position.x), [0.0, 2.0, 8.0]);
    assert_eq!([0.0, 2.0, 6.0].map(|time| looped.at(time).position.x), [6.0, 2.0, 2.0]);
    assert!(once.at(3.0).rotation.abs_diff_eq(Quat::from_rotation_z(1.0), 1e-5));

    let mut scene = SceneTree::default();
    let node =
        SceneNode { transform: Transform::at(Vec3::Y), motion: Some(Arc::new(once)), time_offset: 1.0, ..cube() };
    let id = scene.add(None, node).unwrap();
    for (time, x, recomputed) in [(1.0, 2.0, 1), (7.0, 8.0, 1), (8.0, 8.0, 0)] {
        scene.animate(time).unwrap();
        assert_eq!(scene.update(), Ok(recomputed));
        assert_eq!(scene.world_transform(id).unwrap().translation.to_array(), [x, 1.0, 0.0]);
    }
}

#[test]
fn opaque_nodes_come_front_to_back_and_translucent_ones_back_to_front() {
    let mut scene = SceneTree::default();
    let mut visible = Visible::default();
    let ids = [30.0, 10.0, 20.0, 99.0, -25.0, -5.0, -15.0].map(|x: f32| {
        let opacity = if x < 0.0 { Opacity::Translucent } else { Opacity::Opaque };
        scene.add(None, SceneNode { transform: Transform::at(Vec3::X * x), opacity, ..cube() }).unwrap()
    });
    scene.update().unwrap();
    scene.cull(Vec3::ZERO, &Frustum::EVERYTHING, |bounds| bounds.min.x < 50.0, None, &mut visible);
    assert_eq!([visible.opaque, visible.translucent], [[1, 2, 0], [4, 6, 5]].map(|order| order.map(|at| ids[at])));
}

#[test]
fn bad_numbers_and_removed_nodes_are_errors() {
    let mut scene = SceneTree::default();
    let id = scene.add(None, cube()).unwrap();
    let rest = Transform::default();
    for bad in [
        Transform::at(Vec3::NAN),
        Transform { scale: Vec3::INFINITY, ..rest },
        Transform { rotation: Quat::NAN, ..rest },
    ] {
        assert_eq!(scene.set_transform(id, bad), Err(Error::BadTransform));
        assert_eq!(Motion::new([(0.0, bad)], Playback::Once), Err(Error::BadTransform));
    }
    for times in [&[][..], &[f32::NAN], &[1.0, 1.0], &[0.0, f32::INFINITY]] {
        assert_eq!(Motion::new(times.iter().map(|&time| (time, rest)), Playback::Loop), Err(Error::BadTime));
    }
    assert_eq!(scene.animate(f64::NAN), Err(Error::BadTime));

    let huge = Transform { scale: Vec3::splat(1e30), ..rest };
    scene.set_transform(id, huge).unwrap();
    let child = scene.add(Some(id), SceneNode { transform: huge, ..cube() }).unwrap();
    assert_eq!(scene.update(), Err(Error::NotFinite(child.index())));

    scene.remove(id).unwrap();
    let new = [(); 2].map(|()| scene.add(None, cube()).unwrap());
    assert!(new.map(NodeId::index).contains(&child.index()) && scene.get(child).is_none());
    assert_eq!(scene.set_parent(new[0], Some(id)), Err(Error::Removed));
}
