use crate::{box_triangles, point, transform};
use fastrand::Rng;
use glam::{Vec2, Vec3, vec3};
use portcullis_spatial::*;

const CAMERA: Perspective =
    Perspective { eye: Vec3::ZERO, forward: Vec3::X, up: Vec3::Z, spread: Vec2::ONE, near: 0.5 };

/// A wall that faces the camera from `x`, from `left` to `right` in y.
fn wall(x: f32, left: f32, right: f32) -> [Vec3; 4] {
    [vec3(x, left, -6.0), vec3(x, right, -6.0), vec3(x, right, 6.0), vec3(x, left, 6.0)]
}

#[test]
fn a_slit_of_any_width_shows_what_is_behind_it_and_a_seam_does_not() {
    let mut random = Rng::with_seed(1);
    let mut buffer = OcclusionBuffer::new(64, 36);
    for _ in 0..300 {
        let at = random.f32() * 6.0 - 3.0;
        let width = [0.0, 1e-6, 1e-3, 0.1][random.usize(..4)];
        let roll = glam::Quat::from_rotation_x(random.f32() * 7.0);
        buffer.begin(&CAMERA);
        let walls = [wall(10.0, 8.0, at + width), wall(10.0, at, -8.0)];
        buffer.draw_surface(walls.map(|wall| wall.map(|corner| roll * corner)));
        let behind = |y: f32| Aabb::around([roll * vec3(30.0, 3.0 * y, 0.0)]).grown(0.01);
        assert_eq!(buffer.may_show(behind(at + width / 2.0)), width > 0.0);
        assert!(!buffer.may_show(behind(at + 2.0)));
    }
}

#[test]
fn no_pixel_hides_anything_that_a_ray_through_it_reaches() {
    let mut random = Rng::with_seed(2);
    let mut buffer = OcclusionBuffer::new(32, 32);
    let mut closed = 0;
    for _ in 0..60 {
        buffer.begin(&CAMERA);
        let mut all = Vec::new();
        for _ in 0..6 {
            let half = point(&mut random, 5.0).abs();
            let matrix = transform(&mut random, 9.0).matrix();
            let mut mesh = box_triangles(Aabb { min: -half, max: half });
            mesh.retain(|_| random.u8(..8) > 0);
            for corner in mesh.as_flattened_mut().iter_mut() {
                *corner = matrix.transform_point3(*corner) + Vec3::X * 6.0;
            }
            buffer.draw_surface(mesh.iter().copied());
            all.extend(mesh);
        }
        let bvh = TriangleBvh::build(&all, Builder::Sah).unwrap();
        for (pixel, depth) in buffer.depths().enumerate().filter(|(_, depth)| depth.is_finite()) {
            for within in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE, Vec2::new(random.f32(), random.f32())] {
                let aside = 1.0 - (Vec2::new((pixel % 32) as f32, (pixel / 32) as f32) + within) / 16.0;
                let ray = Ray { origin: CAMERA.eye, direction: vec3(1.0, aside.x, aside.y), reach: depth * 1.0001 };
                assert!(bvh.any_hit_where(ray, |hit| hit.front && hit.distance >= CAMERA.near));
            }
            closed += 1;
        }
    }
    assert!(closed > 10_000, "{closed}");
}

#[test]
fn culling_keeps_every_node_that_shows_a_pixel() {
    let mut random = Rng::with_seed(3);
    let mut hidden = 0;
    let cube = Mesh::new(box_triangles(Aabb::around([Vec3::ZERO]).grown(0.5))).unwrap();
    for _ in 0..8 {
        let mut scene = SceneTree::default();
        let mut buffer = OcclusionBuffer::new(64, 64);
        let mut visible = Visible::default();
        for number in 0..400 {
            let (opacity, size) =
                if number < 30 { (Opacity::Occluder, vec3(9.0, -9.0, 1.0)) } else { (Opacity::Opaque, Vec3::ONE) };
            let mut transform = transform(&mut random, 20.0);
            transform.position.x += 25.0;
            transform.scale *= size;
            scene
                .add(None, SceneNode::<()> { transform, mesh: Some(cube.clone()), opacity, ..Default::default() })
                .unwrap();
        }
        scene.update().unwrap();
        buffer.begin(&CAMERA);
        scene.cull(CAMERA.eye, &CAMERA.frustum(), |_| true, Some(&mut buffer), &mut visible);
        for _ in 0..20_000 {
            let hit = scene.closest_hit(Ray::new(CAMERA.eye, point(&mut random, 1.0).with_x(1.0)));
            assert!(hit.is_none_or(|(node, _)| visible.opaque.contains(&node)));
        }
        hidden += visible.counts.in_frustum - visible.counts.visible;
    }
    assert!(hidden > 400, "{hidden}");
}

#[test]
fn a_crate_in_front_of_a_wall_with_a_slit() {
    let mut buffer = OcclusionBuffer::new(48, 16);
    buffer.begin(&CAMERA);
    buffer.draw_surface([wall(9.5, 8.0, 0.0), wall(9.5, 0.0, -5.0), wall(9.5, -5.001, -8.0)]);
    buffer.draw_surface(box_triangles(Aabb { min: vec3(3.5, 1.0, -3.0), max: vec3(6.0, 3.0, -1.0) }));
    let digits: Vec<u8> = buffer.depths().map(|depth| if depth < 10.0 { b'0' + depth as u8 } else { b'.' }).collect();
    insta::assert_snapshot!(String::from_utf8(digits.chunks(48).collect::<Vec<_>>().join(&b'\n')).unwrap());
}
