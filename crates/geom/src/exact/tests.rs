use super::*;
use fastrand::Rng;
use glam::{DVec3, I64Vec3};
use num_bigint::BigInt;

fn point(random: &mut Rng, reach: f64) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| (random.f64() * 2.0 - 1.0) * reach))
}

/// The side of the last plane on which the first three meet, by unbounded integers.
fn oracle(planes: [ExactPlane; 4]) -> i8 {
    fn determinant(rows: &[Vec<BigInt>]) -> BigInt {
        let Some((top, rest)) = rows.split_first() else { return 1.into() };
        let minor =
            |column: usize| rest.iter().map(|row| [&row[..column], &row[column + 1..]].concat()).collect::<Vec<_>>();
        (0..top.len())
            .map(|column| &top[column] * determinant(&minor(column)) * if column % 2 == 0 { 1 } else { -1 })
            .sum()
    }
    let rows = planes.map(|plane| plane.normal().extend(-plane.distance()).to_array().map(BigInt::from).to_vec());
    let normals: Vec<_> = rows[..3].iter().map(|row| row[..3].to_vec()).collect();
    (determinant(&rows) * determinant(&normals)).cmp(&0.into()) as i8
}

#[test]
fn a_plane_through_a_corner_is_placed_as_unbounded_integers_place_it() {
    let mut random = Rng::with_seed(1);
    let mut seen = [0; 3];
    for round in 0..4000 {
        // Four planes through one point miss it only by their rounding, or on the grid not at all.
        let place = |point: DVec3| if round % 4 == 0 { point.round() } else { point };
        let shared = place(point(&mut random, 60_000.0));
        let through = |()| {
            ExactPlane::from_clockwise([
                shared + place(point(&mut random, 500.0)),
                shared,
                shared + place(point(&mut random, 500.0)),
            ])
            .unwrap()
        };
        let exact = [(); 4].map(through);
        let mut planes = Planes::default();
        let [a, b, c, d] = exact.map(|plane| planes.insert(plane));
        let (corner, denominator) = planes.meet([a, b, c]);
        let side =
            planes.filtered_side(d)(corner, denominator).unwrap_or_else(|| planes.exact_side(d, [a, b, c]) as i8);
        assert_eq!(side, oracle(exact), "{exact:?}");
        seen[(side + 1) as usize] += 1;
    }
    assert!(seen.iter().all(|&count| count > 500), "{seen:?}");
}

#[test]
fn splitting_keeps_the_area_and_puts_each_part_on_its_side() {
    let mut random = Rng::with_seed(2);
    let mut planes = Planes::default();
    let outer = planes.insert_box(I64Vec3::splat(-64), I64Vec3::splat(64));
    for _ in 0..100 {
        let mut any_plane = |planes: &mut Planes| loop {
            // So coarse a grid makes planes pass through corners and along edges.
            if let Some(plane) = ExactPlane::from_clockwise([(); 3].map(|()| point(&mut random, 2.0).round() * 16.0)) {
                break planes.insert(plane);
            }
        };
        let own = any_plane(&mut planes);
        let whole = ExactPolygon::in_box(&planes, own, &outer).unwrap();
        let mut parts = vec![whole.clone()];
        for _ in 0..8 {
            let cut = any_plane(&mut planes);
            for part in std::mem::take(&mut parts) {
                let Split::Across(halves) = part.split(&planes, cut) else {
                    parts.push(part);
                    continue;
                };
                assert_eq!(
                    halves.each_ref().map(|half| half.position(&planes, cut)),
                    [Position::Front, Position::Back]
                );
                parts.extend(halves);
            }
        }
        for part in &parts {
            let points: Vec<DVec3> = part.points().collect();
            assert!(crate::polygon::area_vector(&points).dot(planes.unit(own).normal) > 0.0);
            assert!(part.corners().iter().all(|corner| part.position(&planes, corner.edge) == Position::Back));
        }
        assert!((parts.iter().map(ExactPolygon::area).sum::<f64>() - whole.area()).abs() < 1e-6);
    }
}

#[test]
fn decimals_that_stand_for_fractions_give_the_plane_that_was_meant() {
    let written = [
        [-2717.818181818183, 1534.181818181819, 808.0],
        [-2718.818181818182, 1534.181818181818, 808.0],
        [-2717.6363636363644, 1534.3636363636379, 809.0],
    ];
    let plane = ExactPlane::from_clockwise(written.map(DVec3::from_array)).unwrap();
    assert_eq!((plane.normal(), plane.distance()), (I64Vec3::new(0, -11, 2), -15260));
}
