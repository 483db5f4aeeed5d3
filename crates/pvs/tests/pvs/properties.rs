//! What must hold on any level.

use crate::world::{Style, World};
use fastrand::Rng;
use glam::DVec3;
use portcullis_format::stage::Silent;
use portcullis_format::{CellId, Visibility};
use portcullis_pvs::{Mode, Options, SimdLevel, compute};
use std::collections::BTreeSet;

const ROOMS: Style = Style { oblique: 0.0, twinned: 0.0 };
const ROCKS: Style = Style { oblique: 0.6, twinned: 0.0 };
const SLITS: Style = Style { oblique: 0.0, twinned: 0.3 };
const SLIVERS: Style = Style { oblique: 0.4, twinned: 0.3 };
const PLACES: [DVec3; 3] = [DVec3::ZERO, DVec3::new(30_000.0, -30_000.0, 30_000.0), DVec3::splat(-130_000.0)];

fn visibility(world: &World, mode: Mode, simd: SimdLevel) -> Visibility<'static> {
    compute(&world.graph(), &Options { mode, simd }, &Silent).unwrap().value
}

fn pairs(visibility: &Visibility, world: &World) -> BTreeSet<(usize, usize)> {
    let row = |from| visibility.visible_from(CellId::new(from), world.cell_count).map(move |to| (from, to.index()));
    (0..world.cell_count).flat_map(row).collect()
}

/// Checks a few levels in `style`, and returns how many pairs full mode marks for each that a line was found for.
///
/// Sampling misses some sight lines, so that ratio stays above 1. Set `PVS_TEST_LEVELS` for a longer search.
fn hides_nothing(style: Style) -> f64 {
    let levels = std::env::var("PVS_TEST_LEVELS").map_or(6, |count| count.parse().unwrap());
    let mut marked = 0;
    let mut found = 0;
    for seed in 0..levels {
        let random = &mut Rng::with_seed(seed);
        let offset = PLACES[seed as usize % PLACES.len()];
        let world = World::new(random, style, 8, offset);
        let mut seen = vec![vec![false; world.cell_count]; world.cell_count];
        for _ in 0..30_000 {
            for open in world.random_line(random).split(Option::is_none) {
                for &a in open.iter().flatten() {
                    for &b in open.iter().flatten() {
                        seen[a][b] = true;
                    }
                }
            }
        }
        let [fast, full] =
            [Mode::Fast, Mode::Full].map(|mode| pairs(&visibility(&world, mode, SimdLevel::Best), &world));
        for (a, row) in seen.iter().enumerate() {
            for b in (0..row.len()).filter(|&b| row[b] || a == b) {
                assert!(fast.contains(&(a, b)), "fast mode hides {b} from {a} with seed {seed}");
                assert!(full.contains(&(a, b)), "full mode hides {b} from {a} with seed {seed}");
                found += 1;
            }
        }
        assert!(full.iter().all(|&(a, b)| full.contains(&(b, a))), "not symmetric with seed {seed}");
        marked += full.len();
    }
    println!("{style:?}: {marked} pairs marked, {found} found");
    marked as f64 / f64::from(found)
}

#[test]
fn rooms_keep_every_sight_line() {
    assert!(hides_nothing(ROOMS) < 1.25);
}

#[test]
fn rocks_keep_every_sight_line() {
    assert!(hides_nothing(ROCKS) < 1.4);
}

#[test]
fn slits_keep_every_sight_line() {
    assert!(hides_nothing(SLITS) < 1.25);
}

#[test]
fn slivers_keep_every_sight_line() {
    assert!(hides_nothing(SLIVERS) < 1.3);
}

#[test]
fn threads_and_simd_levels_give_the_same_result() {
    let world = World::new(&mut Rng::with_seed(1), SLIVERS, 9, PLACES[1]);
    for mode in [Mode::Fast, Mode::Full] {
        let expected = visibility(&world, mode, SimdLevel::Best);
        for (threads, simd) in [(1, SimdLevel::Baseline), (3, SimdLevel::Sse4), (8, SimdLevel::Avx2)] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert!(pool.install(|| visibility(&world, mode, simd)) == expected, "{mode:?} at {simd:?}");
        }
    }
}
