//! Gives each leaf its sector. Real levels have sides that name the wrong one, so no single side is trusted.

use super::level::Level;
use super::plan::{Border, Plan};
use std::collections::{BTreeMap, VecDeque};

/// The sectors of a leaf that is inside the level.
#[derive(Clone, Copy, PartialEq)]
pub struct Room {
    /// The one that is seen.
    pub shown: usize,
    /// The one that things stand on. It differs inside a self-referencing sector, which Doom does not draw.
    pub felt: usize,
}

/// What the lines along a border say of the leaf on one side.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// There is no line: it is as the leaf across the border.
    Open,
    Sector(usize),
    /// Only a self-referencing line, a mend, or lines that disagree name this sector.
    Doubtful(usize),
    /// It is behind a wall.
    Void,
    /// It is behind a mend, which no sector spreads through.
    Beyond,
}

fn claim(level: &Level, plan: &Plan, border: &Border, side: usize) -> Claim {
    let facing = plan.lines(border, side).filter_map(|(line, side)| {
        let line = &level.lines[line];
        Some((line.sides[side]?.sector, !line.is_mend && !line.is_self_referencing()))
    });
    let mut sure = facing.clone().filter(|&(_, is_sure)| is_sure);
    match (sure.next(), facing.clone().next()) {
        (Some((sector, _)), _) if sure.all(|(other, _)| other == sector) => Claim::Sector(sector),
        (_, Some((sector, _))) => Claim::Doubtful(sector),
        _ if plan.lines(border, side).any(|(line, _)| !level.lines[line].is_mend) => Claim::Void,
        _ if plan.lines(border, side).next().is_some() => Claim::Beyond,
        _ => Claim::Open,
    }
}

/// For each leaf; `None` in the void.
pub fn assign(level: &Level, plan: &Plan) -> Vec<Option<Room>> {
    let count = plan.leaves.len();
    let mut sure = BTreeMap::new();
    let mut doubtful = BTreeMap::new();
    // For each leaf, those that it meets with no line between, through the back of a mend, and with none to be seen.
    let [mut open, mut inward, mut unseen] = [(); 3].map(|()| vec![Vec::new(); count]);
    let mut is_void = vec![false; count];
    for border in &plan.borders {
        let length = border.ends[0].distance(border.ends[1]);
        let is_unseen = plan.lines(border, 0).all(|(line, _)| level.lines[line].is_self_referencing());
        for (side, leaf) in border.leaves.into_iter().enumerate() {
            match claim(level, plan, border, side) {
                Claim::Open => open[border.leaves[1 - side]].push(leaf),
                Claim::Sector(sector) => *sure.entry((leaf, sector)).or_default() += length,
                Claim::Doubtful(sector) => *doubtful.entry((leaf, sector)).or_default() += length,
                Claim::Void => is_void[leaf] = true,
                Claim::Beyond => {}
            }
            // A mend with the level behind it closes no gap, and may have been drawn across another sector.
            if claim(level, plan, border, 1 - side) == Claim::Beyond {
                inward[border.leaves[1 - side]].push(leaf);
            }
            if is_unseen {
                unseen[border.leaves[1 - side]].push(leaf);
            }
        }
    }

    let mut felt = vec![None; count];
    elect(&mut felt, &sure);
    spread(&mut felt, &open, |leaf| !is_void[leaf]);
    for (inward, open) in inward.iter_mut().zip(&open) {
        inward.extend(open);
    }
    spread(&mut felt, &inward, |leaf| !is_void[leaf]);
    let mut shown = felt.clone();
    elect(&mut felt, &doubtful);
    spread(&mut felt, &open, |leaf| !is_void[leaf]);
    spread(&mut shown, &unseen, |leaf| felt[leaf].is_some());
    felt.into_iter().zip(shown).map(|(felt, shown)| Some(Room { shown: shown.or(felt)?, felt: felt? })).collect()
}

/// Gives each leaf that has no sector the one with the greatest length of `votes`, which are by leaf and sector.
fn elect(sectors: &mut [Option<usize>], votes: &BTreeMap<(usize, usize), f64>) {
    let mut votes: Vec<_> = votes.iter().collect();
    votes.sort_by(|a, b| b.1.total_cmp(a.1));
    for (&(leaf, sector), _) in votes {
        sectors[leaf].get_or_insert(sector);
    }
}

/// Gives each leaf that has no sector, and `may` have one, that of the nearest of its `neighbours`.
fn spread(sectors: &mut [Option<usize>], neighbours: &[Vec<usize>], may: impl Fn(usize) -> bool) {
    let mut waiting: VecDeque<_> = (0..sectors.len()).filter(|&leaf| sectors[leaf].is_some()).collect();
    while let Some(leaf) = waiting.pop_front() {
        for &next in &neighbours[leaf] {
            if sectors[next].is_none() && may(next) {
                sectors[next] = sectors[leaf];
                waiting.push_back(next);
            }
        }
    }
}
