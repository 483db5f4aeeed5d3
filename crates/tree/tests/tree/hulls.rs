use crate::scenes::point;
use fastrand::Rng;
use glam::{DVec3, IVec3};
use portcullis_format::stage::Silent;
use portcullis_format::target::{HullBox, HullChild};
use portcullis_format::{BrushFlags, Contents};
use portcullis_tree::{Options, hulls};
use std::fmt::Write;

/// How far apart a tetrahedron and a box are along the best of their separating axes; negative if they overlap.
fn gap(corners: &[DVec3; 4], [min, max]: [DVec3; 2]) -> f64 {
    let edges = || (0..4).flat_map(|a| (0..a).map(move |b| corners[a] - corners[b])).chain(DVec3::AXES);
    let axes = edges().flat_map(|a| edges().filter_map(move |b| a.cross(b).try_normalize()));
    let along = |axis: DVec3| {
        let nearest = corners.iter().map(|corner| corner.dot(axis)).fold(f64::MAX, f64::min);
        nearest - (min * axis).max(max * axis).element_sum()
    };
    axes.map(along).fold(f64::MIN, f64::max)
}

#[test]
fn a_box_fits_exactly_where_it_touches_no_brush() {
    let shape = HullBox {
        min: IVec3::new(-16, -16, -24),
        max: IVec3::new(16, 16, 32),
        stopped_by: Contents::SOLID,
        ignores: BrushFlags::empty(),
    };
    let mut random = Rng::with_seed(1);
    for (middle, grid) in [(0.0, 16.0), (0.0, 1e-5), (13_000.0, 1.0), (-30_000.0, 1e-3)] {
        let spot = |random: &mut Rng, reach| (point(random, reach) / grid).round() * grid;
        let mut map = String::from("{\n\"classname\" \"worldspawn\"\n");
        let solids = [(); 12].map(|()| {
            let centre = spot(&mut random, 160.0) + middle;
            let [a, b, c, d] = [(); 4].map(|()| centre + spot(&mut random, 96.0));
            let [b, c] = if (b - a).cross(c - a).dot(d - a) > 0.0 { [b, c] } else { [c, b] };
            map.push_str("{\n");
            for side in [[a, b, c], [a, d, b], [a, c, d], [b, d, c]] {
                for DVec3 { x, y, z } in side.iter() {
                    write!(map, "( {x} {y} {z} ) ").unwrap();
                }
                map.push_str("stone 0 0 0 1 1\n");
            }
            map.push_str("}\n");
            [a, b, c, d]
        });
        let scene = portcullis_parse::parse_bytes((map + "}\n").as_bytes()).unwrap().value;
        let hull = hulls(&scene, &[shape], &Options::default(), &Silent).unwrap().remove(0);

        let mut blocked = 0;
        for _ in 0..1000 {
            let place = point(&mut random, 256.0) + middle;
            let mut child = hull.roots[0];
            while let HullChild::Node(node) = child {
                let node = hull.nodes[node as usize];
                child = node.children[usize::from(node.plane.as_dplane().distance_to(place) < 0.0)];
            }
            let corners = [shape.min, shape.max].map(|corner| place + corner.as_dvec3());
            let least = solids.iter().map(|solid| gap(solid, corners)).fold(f64::MAX, f64::min);
            assert!(least.abs() < 0.05 || (child == HullChild::Solid) == (least < 0.0), "{place}: {least}");
            blocked += usize::from(least < 0.0);
        }
        assert!((20..980).contains(&blocked));
    }
}
