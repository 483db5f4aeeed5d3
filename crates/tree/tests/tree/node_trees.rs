use crate::scenes::{pairs, point};
use fastrand::Rng;
use glam::{DVec2, DVec3};
use portcullis_geom::{DPlane, polygon};
use portcullis_tree::{Cutting, Dividers, NodeTree, Order};
use std::fmt::Write;

#[test]
fn the_five_smallest_cases() {
    let mut text = String::new();
    for (name, polygons) in pairs() {
        let tree = NodeTree::of_polygons(&polygons, &Cutting::default());
        writeln!(text, "{name}").unwrap();
        for node in &tree.nodes {
            let held = tree.fragments[node.fragments.clone()]
                .iter()
                .map(|part| (part.source, polygon::area(&part.points).round()));
            let DPlane { normal, distance } = node.plane;
            let held = held.collect::<Vec<_>>();
            writeln!(text, "  {normal:.2} at {distance:.0}, children {:?}, holds {held:?}", node.children).unwrap();
        }
    }
    insta::assert_snapshot!(text);
}

fn policies() -> [Cutting; 3] {
    let first = vec![DPlane { normal: DVec3::ONE.normalize(), distance: 0.1 }];
    let axial = Cutting { dividers: Dividers::Axial, ..Cutting::default() };
    [Cutting::default(), axial, Cutting { first, depth: Some(2), ..Cutting::default() }]
}

fn triangles(random: &mut Rng, size: f64) -> Vec<[DVec3; 3]> {
    (0..40).map(|_| [(); 3].map(|()| point(random, size))).collect()
}

#[test]
fn splitting_keeps_each_polygons_area_and_facing_at_any_scale() {
    let mut random = Rng::with_seed(1);
    for (cutting, size) in policies().iter().zip([1.0, 1e-3, 1e6]) {
        let sources = triangles(&mut random, size);
        let tree = NodeTree::of_polygons(&sources, cutting);
        assert!(tree.fragments.len() > 2 * sources.len());
        for (index, source) in sources.iter().enumerate() {
            let parts = tree.fragments.iter().filter(|part| part.source == index);
            let sum: DVec3 = parts.map(|part| polygon::area_vector(&part.points)).sum();
            assert!(sum.distance(polygon::area_vector(source)) < 1e-5 * size * size);
        }
    }
}

/// How far along a ray a convex polygon is.
fn depth(points: &[DVec3], eye: DVec3, direction: DVec3) -> Option<f64> {
    let normal = polygon::area_vector(points);
    let depth = normal.dot(points[0] - eye) / normal.dot(direction);
    let is_inside = polygon::edges(points).all(|(a, b)| (b - a).cross(eye + direction * depth - a).dot(normal) >= 0.0);
    (depth > 0.0 && is_inside).then_some(depth)
}

#[test]
fn painting_in_order_gives_what_a_depth_buffer_does() {
    let mut random = Rng::with_seed(2);
    for cutting in policies() {
        let sources = triangles(&mut random, 1.0);
        let tree = NodeTree::of_polygons(&sources, &cutting);
        let mut hits = 0;
        for _ in 0..300 {
            let eye = point(&mut random, 0.7);
            let direction = point(&mut random, 1.0);
            let depths =
                sources.iter().enumerate().filter_map(|(index, source)| Some((depth(source, eye, direction)?, index)));
            let nearest = depths.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index);
            let covering = |order| tree.walk(eye, order).filter(|part| depth(&part.points, eye, direction).is_some());
            assert_eq!(covering(Order::BackToFront).last().map(|part| part.source), nearest);
            assert_eq!(covering(Order::FrontToBack).next().map(|part| part.source), nearest);
            hits += usize::from(nearest.is_some());
        }
        assert!(hits > 100);
    }
}

#[test]
fn a_split_segment_keeps_its_ends_and_direction() {
    let segments = [[DVec2::new(0.0, -1.0), DVec2::new(0.0, 1.0)], [DVec2::new(3.0, 0.0), DVec2::new(-1.0, 0.0)]];
    let first = vec![DPlane { normal: DVec3::X, distance: 0.0 }];
    let tree = NodeTree::of_segments(&segments, &Cutting { first, ..Cutting::default() });
    let parts = tree.fragments.iter().filter(|part| part.source == 1).map(|part| [part.points[0].x, part.points[1].x]);
    assert_eq!(parts.collect::<Vec<_>>(), [[3.0, 0.0], [0.0, -1.0]]);
}
