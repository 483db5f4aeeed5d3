//! Quake 3's curved patches.

use glam::Vec3;
use portcullis_format::{Scene, SurfaceFlags, TriangleFlags};
use portcullis_geom::polygon;
use portcullis_parse::parse_bytes;
use std::collections::BTreeSet;

type Curve = [Vec3; 3];

fn scene(texture: &str, patches: &[[Curve; 3]]) -> Scene<'static> {
    let point = |at: Vec3| format!("( {} {} {} 0 0 ) ", at.x, at.y, at.z);
    let patch = |rows: &[Curve; 3]| {
        let rows = rows.map(|row| format!("( {})\n", row.map(point).concat())).concat();
        format!("{{\npatchDef2\n{{\n{texture}\n( 3 3 0 0 0 )\n(\n{rows})\n}}\n}}\n")
    };
    let source = format!("{{\n\"classname\" \"worldspawn\"\n{}}}", patches.iter().map(patch).collect::<String>());
    parse_bytes(source.as_bytes()).unwrap().value
}

/// A patch that leads from `edge`, at a height of zero, to a copy of it at `height` that bulges `more`.
fn skirt(edge: Curve, height: f32, more: f32) -> [Curve; 3] {
    [0.0, 0.5, 1.0].map(|share| {
        let [a, b, c] = edge.map(|point| point.with_z(height * share));
        [a, b + Vec3::Y * more * share, c]
    })
}

#[test]
fn neighbours_share_every_corner_of_their_common_edge() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..100 {
        let edge @ [a, b, c] = [0.0, 64.0, 128.0].map(|x| Vec3::new(x, random.i8(..).into(), 0.0));
        let [above, below] = [(); 2].map(|()| f32::from(random.i16(-300..300)) * f32::from(random.u8(..2)));
        let middle = (a + 2.0 * b + c) / 4.0;
        let halves = [[a, a.midpoint(b), middle], [middle, b.midpoint(c), c]];
        let lower = if round % 2 == 0 { vec![[c, b, a]] } else { halves.into() };
        let lower = lower.into_iter().map(|edge| skirt(edge, -64.0, below / 4.0));
        let scene = scene("stone", &lower.chain([skirt(edge, 64.0, above)]).collect::<Vec<_>>());
        let [upper, lower] = [1.0, -1.0].map(|side| {
            let triangles =
                scene.triangles.iter().filter(|triangle| triangle.corners.iter().any(|at| at.z * side > 0.0));
            let corners = triangles.flat_map(|triangle| triangle.corners).filter(|corner| corner.z == 0.0);
            corners.map(|corner| corner.to_array().map(f32::to_bits)).collect::<BTreeSet<_>>()
        });
        assert!(upper.len() >= 2 && upper == lower, "round {round}");
    }
}

#[test]
fn triangles_follow_the_curve_and_its_normals() {
    // The parabola y = x - x² / 256.
    let scene = scene("stone", &[skirt([Vec3::ZERO, Vec3::new(128.0, 128.0, 0.0), Vec3::X * 256.0], 64.0, 0.0)]);
    assert_eq!(scene.triangles.len(), 16);
    for triangle in scene.triangles.iter() {
        for middle in polygon::edges(&triangle.corners).map(|(a, b)| a.midpoint(b)) {
            assert!((middle.y - middle.x + middle.x * middle.x / 256.0).abs() <= 1.0);
        }
        for (corner, normal) in triangle.corners.iter().zip(triangle.normals) {
            let expected = Vec3::new(corner.x / 128.0 - 1.0, 1.0, 0.0).normalize();
            assert!(Vec3::from_slice(&normal.map(f32::from)).abs_diff_eq(expected * 127.0, 1.0));
            assert!(triangle.plane().unwrap().normal.as_vec3().dot(expected) > 0.9);
        }
    }
}

#[test]
fn the_texture_decides_what_is_drawn_and_what_is_solid() {
    let drawn_and_solid = |texture| {
        let scene = scene(texture, &[skirt([Vec3::ZERO, Vec3::X, Vec3::X * 2.0], 2.0, 0.0)]);
        let triangle = scene.triangles.first()?;
        assert!(triangle.flags.contains(TriangleFlags::LOOSE));
        let is_drawn = !scene.surfaces[triangle.surface.index()].flags.contains(SurfaceFlags::NO_DRAW);
        Some((is_drawn, !triangle.flags.contains(TriangleFlags::INTANGIBLE)))
    };
    let found = ["base/wall", "common/clip", "common/caulk", "liquids/water", "common/nodraw"].map(drawn_and_solid);
    assert_eq!(found, [Some((true, true)), Some((false, true)), Some((false, true)), Some((true, false)), None]);
}
