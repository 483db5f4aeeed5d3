use crate::{point, ray};
use fastrand::Rng;
use glam::{Vec2, Vec3};
use portcullis_geom::BoundingVolume;
use portcullis_spatial::*;
use std::collections::BTreeMap;
use std::fmt::Write;

const DIVISIONS: [Division; 3] = [Division::KdTree, Division::Octree, Division::Quadtree];
const STRADDLINGS: [Straddling; 2] = [Straddling::Split, Straddling::Keep];

/// Points, flat and long boxes, boxes on the grid that touch exactly, and boxes about one centre.
fn object(random: &mut Rng) -> Aabb {
    let centre = point(random, 20.0);
    let half = point(random, 1.5).abs();
    match random.u8(..12) {
        0 => Aabb { min: centre, max: centre },
        1 => Aabb { min: -half, max: half },
        2 => Aabb::around([centre, centre + half * Vec3::new(20.0, 1.0, 0.0)]),
        3..7 => Aabb { min: (centre - half).round(), max: (centre + half).round() },
        _ => Aabb { min: centre - half, max: centre + half },
    }
}

fn listed(query: impl FnOnce(&mut dyn FnMut(u32))) -> Vec<u32> {
    let mut found = Vec::new();
    query(&mut |object| found.push(object));
    found.sort_unstable();
    found
}

fn assert_equals_brute_force(index: &impl SpatialIndex, boxes: &BTreeMap<u32, Aabb>, random: &mut Rng) {
    let those = |test: &dyn Fn(Aabb) -> bool| Vec::from_iter(boxes.iter().filter(|one| test(*one.1)).map(|one| *one.0));
    let least = |distance: &dyn Fn(u32) -> Option<f32>| {
        let all = boxes.keys().filter_map(|&object| Some(Found { object, distance: distance(object)? }));
        all.reduce(|a, b| if b.distance < a.distance { b } else { a })
    };
    for _ in 0..40 {
        let query = object(random).grown(random.u8(..4).into());
        assert_eq!(listed(|found| index.overlapping(query, found)), those(&|bounds| bounds.overlaps(query)));

        let forward = point(random, 1.0).normalize();
        let frustum = Frustum::perspective(point(random, 20.0), forward, forward.any_orthonormal_vector(), Vec2::ONE);
        assert_eq!(listed(|found| index.in_frustum(&frustum, found)), those(&|bounds| frustum.touches(bounds)));

        let ray = ray(random, 22.0);
        let hit = |object: u32| boxes[&object].entry(ray);
        assert_eq!(index.closest_hit(ray, hit), least(&hit), "{ray:?}");
        assert_eq!(index.any_hit(ray, |object| hit(object).is_some()), least(&hit).is_some());

        let reach = [2.0, f32::INFINITY][random.usize(..2)];
        let distance = |object: u32| Some(boxes[&object].distance_to(ray.origin));
        assert_eq!(
            index.nearest(ray.origin, reach, distance),
            least(&distance).filter(|found| found.distance <= reach)
        );
    }
    let everywhere = Aabb { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY };
    assert_eq!(listed(|found| index.overlapping(everywhere, found)), those(&|_| true));
    assert!(!index.any_hit(Ray::new(Vec3::NAN, Vec3::X), |_| true));
    assert_eq!(index.nearest(Vec3::NAN, 9.0, |_| Some(0.0)), None);

    let mut pairs = vec![[0, 0]];
    index.overlapping_pairs(&mut pairs);
    pairs.sort_unstable();
    let later = |(&a, &bounds): (&u32, &Aabb)| {
        boxes.range(a + 1..).filter(move |b| b.1.overlaps(bounds)).map(move |b| [a, *b.0])
    };
    assert!(pairs == boxes.iter().flat_map(later).collect::<Vec<_>>());
}

#[test]
fn every_query_on_every_structure_equals_brute_force() {
    let mut random = Rng::with_seed(1);
    let mut inputs = [0, 1, 9, 100, 2500].map(|count| Vec::from_iter((0..count).map(|_| object(&mut random)))).to_vec();
    inputs.push(vec![Aabb::around([Vec3::ONE]); 100]);
    inputs.push((0..100).map(|size| Aabb::around([Vec3::ZERO]).grown(size as f32 * 0.1)).collect());
    for boxes in inputs {
        let numbered = (0..).zip(boxes.iter().copied()).collect();
        for builder in [Builder::Sah, Builder::Lbvh] {
            assert_equals_brute_force(&Bvh::build(&boxes, builder).unwrap(), &numbered, &mut random);
        }
        for (division, straddling) in DIVISIONS.into_iter().flat_map(|one| STRADDLINGS.map(|other| (one, other))) {
            assert_equals_brute_force(&Partition::build(&boxes, division, straddling).unwrap(), &numbered, &mut random);
        }
    }
}

#[test]
fn a_hierarchy_stays_right_as_objects_come_move_and_go() {
    let mut random = Rng::with_seed(2);
    let mut bvh = Bvh::default();
    let mut boxes = BTreeMap::new();
    for round in 0..24 {
        for _ in 0..400 {
            let number = random.u32(..700);
            if random.u8(..8) < [1, 1, 3, 8, 8, 8][round % 6] {
                assert_eq!(bvh.remove(number), boxes.remove(&number));
            } else {
                let nudged =
                    boxes.get(&number).filter(|_| random.bool()).map(|old: &Aabb| Aabb::around([old.centre()]));
                boxes.insert(number, nudged.unwrap_or_else(|| object(&mut random)));
                bvh.insert(number, boxes[&number]).unwrap();
            }
        }
        if round % 4 == 1 {
            for bounds in boxes.values_mut() {
                let step = point(&mut random, round as f32 * 0.1);
                *bounds = Aabb { min: bounds.min + step, max: bounds.max + step };
            }
            bvh.refit(&Vec::from_iter((0..700).map(|at| boxes.get(&at).copied().unwrap_or_default()))).unwrap();
        }
        if round == 11 {
            for number in std::mem::take(&mut boxes).into_keys() {
                assert!(bvh.remove(number).is_some());
            }
        }
        assert_equals_brute_force(&bvh, &boxes, &mut random);
    }
}

#[test]
fn inserting_in_a_row_keeps_the_hierarchy_shallow() {
    let mut bvh = Bvh::default();
    let mut deepest = 0;
    for number in 0..5000 {
        bvh.insert(number, Aabb::around([Vec3::X * number as f32]).grown(0.4)).unwrap();
    }
    bvh.for_each_node(|_, depth| deepest = deepest.max(depth));
    assert!(deepest <= 6, "{deepest}");
}

#[test]
fn a_bad_box_is_an_error_and_changes_nothing() {
    let good = Aabb::around([Vec3::ONE]);
    let endless = Aabb { max: Vec3::INFINITY, ..good };
    for (bad, error) in
        [(good.grown(f32::NAN), Error::NotFinite(1)), (endless, Error::NotFinite(1)), (Aabb::EMPTY, Error::Empty(1))]
    {
        assert_eq!(Bvh::build(&[good, bad], Builder::Sah).err(), Some(error));
        assert_eq!(Partition::build(&[good, bad], Division::Octree, Straddling::Keep).err(), Some(error));
        let mut bvh = Bvh::build(&[good, good], Builder::Lbvh).unwrap();
        assert_eq!([bvh.insert(1, bad), bvh.refit(&[good.grown(1.0), bad])], [Err(error); 2]);
        assert_eq!([bvh.get(0), bvh.get(1)], [Some(good); 2]);
    }
}

#[test]
fn each_structure_divides_two_rows_of_crates() {
    fn outline(name: &str, index: impl SpatialIndex) -> String {
        let mut text = format!("{name}\n");
        index.for_each_node(|Aabb { min, max }, depth| {
            writeln!(text, "{:1$}{min:.1} to {max:.1}", "", 2 + 2 * depth).unwrap()
        });
        text
    }
    let corner = |at: u8| Vec3::new(f32::from(at % 12) * 2.0, f32::from(at / 12) * 40.0, 0.0);
    let crates: Vec<_> = (0..24).map(|at| Aabb { min: corner(at), max: corner(at) + 1.0 }).collect();
    let bvhs = [Builder::Sah, Builder::Lbvh].map(|by| outline(&format!("{by:?}"), Bvh::build(&crates, by).unwrap()));
    let trees =
        DIVISIONS.map(|by| outline(&format!("{by:?}"), Partition::build(&crates, by, Straddling::Split).unwrap()));
    insta::assert_snapshot!(bvhs.concat() + &trees.concat());
}
