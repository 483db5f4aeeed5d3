//! Rays and sweeps against meshes, held against every triangle in turn in double precision.

use crate::random_point;
use crate::rocks::{TRIANGLES, rocks, vector};
use fastrand::Rng;
use portcullis_format::stage::Silent;
use portcullis_parse::{Memory, Options, Up, parse};
use portcullis_runtime::glam::{DVec3, Vec3};
use portcullis_runtime::*;

/// In units, more than a triangle's backing, a sweep's skin and rounding together.
const SLACK: f64 = 0.25;

/// The same rocks with a hierarchy that they share, and with every triangle stored; near the origin and far from it.
fn worlds() -> impl Iterator<Item = [World<'static>; 2]> {
    [Vec3::ZERO, Vec3::new(300.0, -20.0, 500.0)].into_iter().zip(1..).map(|(centre, seed)| {
        let shared = rocks(seed, 12, centre);
        let mut flat = shared.clone();
        flat.scene.prototype_instances = Default::default();
        flat.collision = portcullis_tree::derived::collision(&flat.scene);
        assert_eq!((shared.collision.triangles.len(), flat.collision.triangles.len()), (TRIANGLES, 12 * TRIANGLES));
        [shared, flat].map(World::new)
    })
}

fn triangles(world: &World) -> Vec<[DVec3; 3]> {
    world.level().scene.triangles.iter().map(|triangle| triangle.corners.map(|corner| corner.as_dvec3())).collect()
}

/// How far along `way` a line crosses the triangle, if it does.
fn crossing([a, b, c]: [DVec3; 3], from: DVec3, way: DVec3) -> Option<f64> {
    let sides = [(a, b), (b, c), (c, a)].map(|(start, end)| (start - from).cross(end - from).dot(way) > 0.0);
    let normal = (b - a).cross(c - a);
    Some(normal.dot(a - from) / normal.dot(way)).filter(|time| sides == [sides[0]; 3] && (0.0..=1.0).contains(time))
}

fn distance(corners @ [a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let normal = (b - a).cross(c - a).normalize();
    let height = normal.dot(point - a);
    let to_edge = |(start, end): (DVec3, DVec3)| {
        let along = (point - start).dot(end - start) / start.distance_squared(end);
        start.lerp(end, along.clamp(0.0, 1.0)).distance(point)
    };
    match crossing(corners, point, normal * -2.0 * height) {
        Some(_) => height.abs(),
        None => [(a, b), (b, c), (c, a)].map(to_edge).into_iter().fold(f64::MAX, f64::min),
    }
}

/// Whether `shape`, grown by `margin`, reaches the triangle. A box is tried along every axis that could part them.
fn touches(corners @ [a, b, c]: [DVec3; 3], shape: Shape, centre: DVec3, margin: f64) -> bool {
    let half = shape.half().as_dvec3() + margin;
    if let Shape::Sphere { .. } = shape {
        return distance(corners, centre) <= half.x;
    }
    let crossed = [b - a, c - b, a - c].into_iter().flat_map(|edge| DVec3::AXES.map(|axis| axis.cross(edge)));
    DVec3::AXES.into_iter().chain([(b - a).cross(c - a)]).chain(crossed).all(|axis| {
        let heights = DVec3::from(corners.map(|corner| axis.dot(corner - centre)));
        heights.min_element() <= axis.abs().dot(half) && heights.max_element() >= -axis.abs().dot(half)
    })
}

#[test]
fn a_ray_stops_on_the_first_triangle_in_its_way() {
    let mut random = Rng::with_seed(1);
    let mut hits = 0;
    for world in worlds().flatten() {
        let triangles = triangles(&world);
        for _ in 0..600 {
            let [from, to] = [(); 2].map(|()| random_point(&world, &mut random));
            let way = to.as_dvec3() - from.as_dvec3();
            let times = triangles.iter().filter_map(|&corners| crossing(corners, from.as_dvec3(), way));
            let first = times.fold(f64::INFINITY, f64::min) * way.length();
            let hit = world.cast_ray(from, to, Contents::SOLID);
            assert_eq!(world.line_of_sight(from, to, Contents::SOLID), hit.is_none());
            assert!(hit.map_or(f64::INFINITY, |hit| hit.distance.into()) <= first + 0.05, "{from} {to}");
            if let Some(hit) = hit {
                assert!(distance(triangles[hit.struck.triangle.index()], hit.point.as_dvec3()) < SLACK, "{hit:?}");
                assert!(hit.starts_inside || hit.normal.dot(to - from) < 0.0);
                assert!(world.instances().len() == 0 || hit.material() == Some(MaterialId(0)));
                hits += 1;
            }
        }
    }
    assert!(hits > 500, "{hits}");
}

#[test]
fn no_ray_slips_between_two_triangles() {
    let mut random = Rng::with_seed(2);
    for world in worlds().flatten() {
        for pair in world.level().scene.triangles.as_chunks::<2>().0 {
            let shared: Vec<_> = pair[0].corners.into_iter().filter(|at| pair[1].corners.contains(at)).collect();
            let on_edge = shared[0].lerp(shared[1], 0.1 + 0.8 * random.f32());
            let normals = pair.map(|triangle| triangle.plane().unwrap().normal.as_vec3());
            let across = (normals[0] + normals[1]).normalize() * 8.0;
            assert!(!world.line_of_sight(on_edge + across, on_edge - across, Contents::SOLID), "{on_edge}");
        }
    }
}

#[test]
fn a_shape_passes_through_no_triangle_and_stops_only_at_one() {
    let mut random = Rng::with_seed(3);
    let mut hits = 0;
    for world in worlds().flatten() {
        let triangles = triangles(&world);
        for _ in 0..150 {
            let half = vector(&mut random).abs() * 16.0 + 2.0;
            let shape = if random.bool() { Shape::Box { half } } else { Shape::Sphere { radius: half.x } };
            let from = random_point(&world, &mut random);
            let to = from + vector(&mut random) * 96.0;
            let hit = world.sweep(shape, from, to, Contents::SOLID);
            let end = hit.map_or(to, |hit| hit.position).as_dvec3();
            if let Some(hit) = hit {
                assert!(touches(triangles[hit.struck.triangle.index()], shape, end, SLACK), "{shape:?} {hit:?}");
                hits += 1;
            }
            if !hit.is_some_and(|hit| hit.starts_inside) {
                for centre in (0..=24).map(|step| from.as_dvec3().lerp(end, f64::from(step) / 24.0)) {
                    assert!(!triangles.iter().any(|&corners| touches(corners, shape, centre, -0.02)), "{from} {to}");
                }
            }
        }
    }
    assert!(hits > 100, "{hits}");
}

#[test]
fn sharing_a_mesh_and_the_simd_level_change_no_answer() {
    let mut random = Rng::with_seed(4);
    let capsule = Shape::Capsule { radius: 8.0, half_axis: Vec3::new(1.0, 2.0, 9.0) };
    for [shared, flat] in worlds() {
        let slow = shared.clone().with_baseline_simd();
        for shape in [capsule, Shape::Box { half: Vec3::splat(9.0) }].into_iter().cycle().take(600) {
            let [from, to] = [(); 2].map(|()| random_point(&shared, &mut random));
            let answers = |world: &World| {
                let ray = world.cast_ray(from, to, Contents::SOLID).map(|hit| (hit.point, hit.normal, hit.struck));
                (ray, world.sweep(shape, from, to, Contents::SOLID).map(|hit| hit.position))
            };
            let (ray, stop) = answers(&shared);
            assert_eq!(answers(&slow), (ray, stop));
            let (flat_ray, flat_stop) = answers(&flat);
            assert_eq!(flat_ray, ray);
            assert!(flat_stop.unwrap_or(to).distance(stop.unwrap_or(to)) < 0.3, "{flat_stop:?} {stop:?}");
        }
    }
}

/// A shape meets all the tiles of a floor at once, and skips those that stand out no farther than the first.
#[test]
fn a_tile_that_stands_a_little_proud_of_a_floor_is_met_first() {
    for proud in 0..36 {
        for (height, order) in [(0.02, "1 2 3"), (-0.04, "3 2 1")] {
            let mut obj = String::new();
            for tile in 0..36 {
                let (x, y) = (tile % 6 * 4, tile / 6 * 4);
                let (z, order) = if tile == proud { (height, order) } else { (0.0, "1 2 3") };
                obj += &format!("v {x} {y} {z}\nv {} {y} {z}\nv {x} {} {z}\nf", x + 4, y + 4);
                obj.extend(order.split(' ').map(|corner| format!(" -{}", 4 - corner.parse::<i32>().unwrap())));
                obj += "\n";
            }
            let options = Options { scale: Some(1.0), up: Some(Up::Z), ..Options::default() };
            let files = Memory::default().with("floor.obj", obj);
            let scene = parse("floor.obj".as_ref(), &files, &options, &Silent).unwrap().value;
            let collision = portcullis_tree::derived::collision(&scene);
            let world = World::new(Level { collision, ..Level::default() });
            let from = Vec3::new(12.0, 12.0, 40.0);
            let hit = world.sweep(Shape::Box { half: Vec3::splat(16.0) }, from, from.with_z(0.0), Contents::SOLID);
            assert_eq!(hit.unwrap().struck.triangle.0, proud);
        }
    }
}
