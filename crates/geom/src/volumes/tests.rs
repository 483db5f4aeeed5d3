use super::*;
use crate::Sphere;
use fastrand::Rng;
use glam::{Mat3, Quat, Vec2};
use std::fmt::Debug;

fn point(random: &mut Rng, size: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| (random.f32() * 2.0 - 1.0) * size))
}

/// Scales, shears, mirrors and moves.
fn distortion(random: &mut Rng) -> Affine3A {
    let [x, y, z] = [(); 3].map(|()| point(random, 1.0));
    Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), point(random, 3.0))
}

/// A few points, which may be one point, on a line or on a plane.
fn cloud(random: &mut Rng) -> Vec<Vec3> {
    let shape = [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::ONE, Vec3::ONE][random.usize(..5)];
    let place = distortion(random);
    (0..random.usize(1..12)).map(|_| place.transform_point3(point(random, 3.0) * shape)).collect()
}

fn agrees_with_its_points<V: BoundingVolume + Debug>() {
    let mut random = Rng::with_seed(1);
    assert!([&[][..], &[Vec3::ONE, Vec3::NAN], &[Vec3::INFINITY]].iter().all(|points| V::fit(points).is_none()));
    for _ in 0..300 {
        let points = cloud(&mut random);
        let transform = distortion(&mut random);
        let volume = V::fit(&points).unwrap();
        let mut inside: Vec<Vec3> =
            (0..200).map(|_| point(&mut random, 5.0)).filter(|&at| volume.contains(at)).collect();
        inside.extend(&points);
        let plane = Plane { normal: point(&mut random, 1.0).normalize(), distance: random.f32() };
        let frustum = Frustum::perspective(point(&mut random, 5.0), Vec3::X, Vec3::Z, Vec2::ONE);
        let moved = volume.transformed(transform);
        let side = volume.side(plane);
        let seen = volume.in_frustum(&frustum);
        for at in inside {
            assert!(volume.contains(at) && volume.bounds().grown(1e-5).contains(at), "{volume:?} {at}");
            assert!(moved.contains(transform.transform_point3(at)), "{volume:?} {at}");
            assert_ne!(side, if plane.distance_to(at) > 0.0 { Side::Back } else { Side::Front });
            assert!(seen || frustum.planes().any(|plane| plane.distance_to(at) < 0.0));
            assert!(
                volume.meets(Sphere { centre: at, radius: 1e-4 }) && volume.overlaps(V::fit(&[at, at * 2.0]).unwrap())
            );
        }
        let far = volume.transformed(Affine3A::from_translation(Vec3::X * -200.0));
        assert!(
            !far.in_frustum(&frustum)
                && !far.overlaps(volume)
                && far.side(Plane { normal: Vec3::X, distance: 0.0 }) == Side::Back
        );

        let direction = if random.bool() { point(&mut random, 8.0) } else { Vec3::AXES[random.usize(..3)] * 8.0 };
        let ray = Ray { origin: points[0] - direction * 0.5 + point(&mut random, 1.0), direction, reach: 1.0 };
        let marched = (0..=1000).map(|step| step as f32 / 1000.0).find(|&distance| volume.contains(ray.at(distance)));
        match volume.entry(ray) {
            Some(entry) => {
                assert!(volume.meets(Sphere { centre: ray.at(entry), radius: 1e-3 }));
                assert!(marched.is_none_or(|marched| (marched - entry).abs() < 0.0011));
            }
            None => assert_eq!(marched, None),
        }
    }
}

#[test]
fn each_volume_agrees_with_the_points_in_it() {
    agrees_with_its_points::<Aabb>();
    agrees_with_its_points::<Sphere>();
    agrees_with_its_points::<Obb>();
    agrees_with_its_points::<Cylinder>();
    agrees_with_its_points::<Dop14>();
    agrees_with_its_points::<Dop18>();
    agrees_with_its_points::<Dop26>();
}

#[test]
fn the_search_for_a_gap_agrees_with_closed_forms() {
    let mut random = Rng::with_seed(2);
    let mut touching = 0;
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| Obb::fit(&cloud(&mut random)).unwrap());
        assert_eq!(a.meets(b), a.overlaps(b), "{a:?} {b:?}");
        touching += usize::from(a.overlaps(b));

        let post = Cylinder::fit(&cloud(&mut random)).unwrap();
        let ball = Sphere { centre: point(&mut random, 4.0), radius: random.f32() * 3.0 };
        let offset = ball.centre - post.centre;
        let beyond = Vec2::new(offset.dot(post.axis).abs(), offset.reject_from(post.axis).length());
        let gap = (beyond - Vec2::new(post.half_height, post.radius)).max(Vec2::ZERO).length() - ball.radius;
        assert!(gap.abs() < 1e-3 || post.meets(ball) == (gap < 0.0), "{post:?} {ball:?}");
    }
    assert!((100..1900).contains(&touching));
}

#[test]
fn fits_are_tight_around_a_turned_beam() {
    let half = Vec3::new(20.0, 2.0, 1.0);
    let turn = Quat::from_scaled_axis(Vec3::new(0.3, 0.9, -0.5));
    let corners = Aabb { min: -half, max: half }.corners().map(|corner| turn * corner + 100.0);
    assert!(Obb::fit(&corners).unwrap().half.element_product() < 1.05 * half.element_product());
    assert!(Sphere::fit(&corners).unwrap().radius < 1.01 * half.length());
    assert!(Cylinder::fit(&corners).unwrap().radius < 1.05 * 5_f32.sqrt());
    let cut = Dop18::fit(&Vec3::AXES).unwrap();
    let beside = Sphere { centre: Vec3::ONE, radius: 0.5 };
    assert!(cut.bounds().meets(beside) && !cut.meets(beside));
}
