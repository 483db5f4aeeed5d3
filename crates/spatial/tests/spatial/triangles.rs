use crate::{point, ray};
use fastrand::Rng;
use glam::Vec3;
use portcullis_geom::simd::SimdLevel;
use portcullis_spatial::{Builder, Error, Hit, Ray, TriangleBvh};

const BUILDERS: [Builder; 2] = [Builder::Sah, Builder::Lbvh];
const LEVELS: [SimdLevel; 4] = [SimdLevel::Baseline, SimdLevel::Sse4, SimdLevel::Avx2, SimdLevel::Best];

fn soup(random: &mut Rng, count: usize) -> Vec<[Vec3; 3]> {
    let triangle = |_| {
        let centre = point(random, 10.0);
        let [a, b, c] = [(); 3].map(|()| point(random, 3.0));
        match random.u8(..8) {
            0 => [centre + a, centre + a, centre + b],
            1 => [centre; 3],
            2 => [a, -a, b.clamp(-a.abs(), a.abs())],
            3 | 4 => [a, b, c].map(|corner| (centre + corner).round()),
            _ => [centre + a, centre + b, centre + c],
        }
    };
    (0..count).map(triangle).collect()
}

/// Checks every form of query, at every SIMD level.
fn assert_answers(bvh: &TriangleBvh, rays: &[Ray], expected: &[Option<Hit>], accept: impl Fn(usize, &Hit) -> bool) {
    let any: Vec<bool> = expected.iter().map(Option::is_some).collect();
    for level in LEVELS {
        let bvh = bvh.clone().with_simd(level);
        let mut hits = vec![None; rays.len()];
        let mut blocked = vec![true; rays.len()];
        for (index, &ray) in rays.iter().enumerate() {
            assert_eq!(bvh.closest_hit_where(ray, |hit| accept(index, hit)), expected[index], "{ray:?} {level:?}");
            assert_eq!(bvh.any_hit_where(ray, |hit| accept(index, hit)), any[index]);
        }
        bvh.closest_hits(rays, &mut hits, &accept);
        assert_eq!(hits, expected);
        bvh.any_hits(rays, &mut blocked, &accept);
        assert_eq!(blocked, any);
        blocked.fill(true);
        bvh.any_hits_coherent(rays, &mut blocked, &accept);
        assert_eq!(blocked, any);
    }
}

#[test]
fn every_query_equals_testing_each_triangle_alone() {
    let mut random = Rng::with_seed(1);
    for count in [0, 1, 8, 9, 70, 1500] {
        let triangles = soup(&mut random, count);
        let mut rays: Vec<Ray> = (0..300).map(|_| ray(&mut random, 12.0)).collect();
        rays.extend((0..99).map(|_| Ray::between(Vec3::splat(9.0), point(&mut random, 2.0))));
        rays.extend([
            Ray::new(Vec3::NAN, Vec3::X),
            Ray::new(Vec3::ZERO, Vec3::INFINITY),
            Ray::new(Vec3::X, Vec3::ZERO),
        ]);
        let accept = |ray: usize, hit: &Hit| ray.is_multiple_of(2) || (hit.front && !hit.triangle.is_multiple_of(3));
        let alone: Vec<_> = triangles.iter().map(|&one| TriangleBvh::build(&[one], Builder::Sah).unwrap()).collect();
        let closest = |(index, &ray): (usize, &Ray)| {
            let hits =
                alone.iter().zip(0..).filter_map(|(one, triangle)| Some(Hit { triangle, ..one.closest_hit(ray)? }));
            hits.filter(|hit| accept(index, hit)).reduce(|a, b| if b.distance < a.distance { b } else { a })
        };
        let expected: Vec<_> = rays.iter().enumerate().map(closest).collect();
        for builder in BUILDERS {
            assert_answers(&TriangleBvh::build(&triangles, builder).unwrap(), &rays, &expected, accept);
        }
    }
}

#[test]
fn a_hit_agrees_with_solving_for_it_in_double_precision() {
    let mut random = Rng::with_seed(2);
    let mut hits = 0;
    for _ in 0..5000 {
        let corners = [(); 3].map(|()| point(&mut random, 10.0));
        let ray = ray(&mut random, 5.0);
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        let direction = ray.direction.as_dvec3();
        let matrix = glam::DMat3::from_cols(b - a, c - a, -direction);
        let [u, v, distance] = (matrix.inverse() * (ray.origin.as_dvec3() - a)).as_vec3().to_array();
        let inside = u.min(v).min(1.0 - u - v).min(distance).min(ray.reach - distance);
        let hit = TriangleBvh::build(&[corners], Builder::Sah).unwrap().closest_hit(ray);
        assert!(inside.abs() < 1e-4 || hit.is_some() == (inside > 0.0));
        if let Some(hit) = hit {
            assert!(Vec3::new(hit.u, hit.v, hit.distance).abs_diff_eq(Vec3::new(u, v, distance), 1e-3));
            assert_eq!(hit.front, (b - a).cross(c - a).dot(direction) < 0.0);
            hits += 1;
        }
    }
    assert!(hits > 200);
}

#[test]
fn no_ray_leaves_a_closed_mesh_by_an_edge_or_corner() {
    let mut random = Rng::with_seed(3);
    let centre = Vec3::new(3000.3, -2000.7, 100.1);
    let mut mesh: Vec<[Vec3; 3]> = (0..8)
        .map(|octant| [0, 1, 2].map(|axis| Vec3::AXES[axis] * if octant >> axis & 1 == 0 { 1.0 } else { -1.0 }))
        .collect();
    for _ in 0..4 {
        let quarter = |&[a, b, c]: &[Vec3; 3]| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        };
        mesh = mesh.iter().flat_map(quarter).collect();
    }
    for corner in mesh.as_flattened_mut().iter_mut() {
        *corner = centre + *corner * 77.7;
    }
    let aim = |&[a, b, _]: &[Vec3; 3]| {
        let origin = centre + point(&mut random, 30.0);
        [a, a.lerp(b, random.f32())].map(|target| Ray::new(origin, target - origin))
    };
    let rays: Vec<Ray> = mesh.iter().flat_map(aim).collect();
    let bvh = TriangleBvh::build(&mesh, Builder::Sah).unwrap();
    let mut blocked = vec![false; rays.len()];
    bvh.any_hits_coherent(&rays, &mut blocked, |_, _| true);
    assert!(!blocked.contains(&false) && rays.iter().all(|&ray| bvh.any_hit(ray)));
}

#[test]
fn the_tree_is_the_same_on_any_number_of_threads() {
    let triangles = soup(&mut Rng::with_seed(4), 80_000);
    for builder in BUILDERS {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| TriangleBvh::build(&triangles, builder).unwrap())
        });
        assert!(one.parts().0 == three.parts().0);
        assert!(bytemuck::cast_slice::<_, u8>(one.parts().1) == bytemuck::cast_slice::<_, u8>(three.parts().1));
    }
}

#[test]
fn identical_and_wildly_scaled_triangles_give_a_sound_tree() {
    let unit = [Vec3::X, Vec3::Y, Vec3::Z];
    let scaled = (0..3000).map(|step| unit.map(|corner| corner * 1.05_f32.powi(step - 1500))).collect();
    for (triangles, builder) in [vec![unit; 3000], scaled].iter().flat_map(|all| BUILDERS.map(|one| (all, one))) {
        let built = TriangleBvh::build(triangles, builder).unwrap();
        let stored = TriangleBvh::from_parts(built.parts().0, built.parts().1).unwrap();
        let hit = stored.closest_hit(Ray::new(Vec3::splat(0.33), Vec3::ONE)).unwrap();
        assert_eq!(triangles.iter().position(|&one| one == unit), Some(hit.triangle as usize));
    }
}

#[test]
fn bad_numbers_and_damaged_nodes_are_errors() {
    let mut triangles = soup(&mut Rng::with_seed(5), 200);
    let bvh = TriangleBvh::build(&triangles, Builder::Sah).unwrap();
    for child in [0, 9999, 1 << 31 | 9999, u32::MAX] {
        let mut nodes = bvh.parts().0.to_vec();
        nodes[1].children[0] = child;
        assert_eq!(TriangleBvh::from_parts(&nodes, bvh.parts().1).err(), Some(Error::Damaged(1)));
    }
    for (bad, corner) in [(f32::NAN, 0), (f32::INFINITY, 1), (f32::NEG_INFINITY, 2)] {
        triangles[7] = [Vec3::ZERO; 3];
        triangles[7][corner].y = bad;
        for builder in BUILDERS {
            assert_eq!(TriangleBvh::build(&triangles, builder).err(), Some(Error::NotFinite(7)));
        }
    }
}

#[test]
fn a_refitted_tree_answers_like_a_new_one() {
    let mut random = Rng::with_seed(6);
    let before = soup(&mut random, 300);
    let after = soup(&mut random, 300);
    let [mut refitted, new] = [&before, &after].map(|triangles| TriangleBvh::build(triangles, Builder::Sah).unwrap());
    refitted.refit(&after).unwrap();
    let rays: Vec<Ray> = (0..300).map(|_| ray(&mut random, 12.0)).collect();
    assert_answers(&refitted, &rays, &rays.iter().map(|&ray| new.closest_hit(ray)).collect::<Vec<_>>(), |_, _| true);
}
