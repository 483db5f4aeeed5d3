use crate::scenes::{leaf_at, mesh, pairs, point, tree};
use fastrand::Rng;
use glam::{DVec3, Vec3};
use portcullis_format::{CellFlags, Tree};
use portcullis_geom::{DPlane, polygon};
use portcullis_tree::{Cutting, Dividers, Options};
use std::fmt::Write;

fn is_behind(tree: &Tree, cell: portcullis_format::CellId) -> bool {
    tree.cells[cell.index()].flags.contains(CellFlags::BEHIND_WALLS)
}

#[test]
fn the_five_smallest_cases() {
    let mut text = String::new();
    for (name, polygons) in pairs() {
        let tree = tree(&mesh(&polygons), &Options::default());
        writeln!(text, "{name}: {} nodes, {} portals", tree.nodes.len(), tree.portals.len()).unwrap();
        for leaf in &tree.leaves[1..] {
            let side = if is_behind(&tree, leaf.cell) { "behind" } else { "before" };
            writeln!(
                text,
                "  {} to {}, {side} the walls, {} faces",
                leaf.bounds.min, leaf.bounds.max, leaf.faces.count
            )
            .unwrap();
        }
    }
    insta::assert_snapshot!(text);
}

/// The six walls of a room, facing in.
fn room(min: DVec3, size: f64) -> Vec<Vec<DVec3>> {
    let wall = |axis: usize, is_far: bool| {
        let [across, u, v] = [0, 1, 2].map(|turn| DVec3::AXES[(axis + turn) % 3] * size);
        let corners =
            if is_far { [DVec3::ZERO, v, u + v, u].map(|corner| corner + across) } else { [DVec3::ZERO, u, u + v, v] };
        corners.map(|corner| corner + min).to_vec()
    };
    (0..3).flat_map(|axis| [wall(axis, false), wall(axis, true)]).collect()
}

#[test]
fn closed_rooms_have_no_portal_until_a_wall_is_missing() {
    let mut walls = [room(DVec3::ZERO, 256.0), room(DVec3::X * 512.0, 256.0)].concat();
    let closed = tree(&mesh(&walls), &Options::default());
    let behind = |x| is_behind(&closed, leaf_at(&closed, Vec3::new(x, 128.0, 128.0)).cell);
    assert_eq!(([128.0, 384.0, 640.0].map(behind), closed.portals.len()), ([false, true, false], 0));

    walls.remove(1);
    assert!(!tree(&mesh(&walls), &Options::default()).portals.is_empty());
}

#[test]
fn every_policy_keeps_the_area_and_lists_each_face_where_it_is() {
    let mut random = Rng::with_seed(3);
    let triangles: Vec<Vec<DVec3>> =
        (0..30).map(|_| (0..3).map(|_| point(&mut random, 512.0).round()).collect()).collect();
    let scene = mesh(&triangles);
    let policies = [
        Cutting::default(),
        Cutting { split_triangles: true, ..Cutting::default() },
        Cutting { dividers: Dividers::Axial, split_triangles: true, depth: Some(3), ..Cutting::default() },
    ];
    for cutting in policies {
        let tree = tree(&scene, &Options { cutting: cutting.clone(), ..Options::default() });
        assert_eq!(tree.faces.len() > triangles.len(), cutting.split_triangles);
        let mut area = 0.0;
        for (index, face) in tree.faces.iter().enumerate() {
            let points: Vec<DVec3> =
                face.corners.of(&tree.corners).iter().map(|id| tree.vertices[id.index()].as_dvec3()).collect();
            area += polygon::area_vector(&points).dot(face.plane.normal.as_dvec3());
            let before = (points.iter().sum::<DVec3>() / points.len() as f64).as_vec3() + face.plane.normal * 0.002;
            let is_listed = leaf_at(&tree, before).faces.of(&tree.leaf_faces).iter().any(|id| id.index() == index);
            assert!(is_listed || polygon::area(&points) < 16.0);
        }
        assert!((area / triangles.iter().map(|points| polygon::area(points)).sum::<f64>() - 1.0).abs() < 1e-4);
    }
}

#[test]
fn the_users_planes_cut_first_and_depth_limits_the_rooms() {
    let scene = mesh(&[room(DVec3::ZERO, 256.0), room(DVec3::X * 512.0, 256.0)].concat());
    let plane = DPlane { normal: DVec3::Y, distance: 100.0 };
    let cutting = Cutting { first: vec![plane], depth: Some(1), ..Cutting::default() };
    let tree = tree(&scene, &Options { cutting, ..Options::default() });
    assert_eq!(tree.nodes[0].plane, plane.as_plane());
    assert_eq!(tree.cells.chunk_by(|a, b| a.leaves == b.leaves).count(), 2);
}

#[test]
fn strands_do_not_cut_space_and_keep_their_faces() {
    let mut random = Rng::with_seed(5);
    let strand = |_| {
        let [from, to] = [(); 2].map(|()| point(&mut random, 512.0));
        vec![from, to, to + DVec3::Z * 0.5]
    };
    let strands: Vec<_> = (0..300).map(strand).collect();
    let tree = tree(&mesh(&strands), &Options::default());
    assert_eq!(tree.faces.len(), strands.len());
    assert!(tree.nodes.len() < strands.len(), "{}", tree.nodes.len());
}
