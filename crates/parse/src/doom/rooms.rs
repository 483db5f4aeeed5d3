//! Gives each region its sector. Real levels have sides that name the wrong one, so no single side is trusted.

use super::level::{Level, Side};
use super::plan::{Border, OUTSIDE, Plan};
use std::collections::{BTreeMap, VecDeque};

/// The sectors of a region that is inside the level.
#[derive(Clone, Copy, PartialEq)]
pub struct Room {
    /// The one that is seen.
    pub shown: usize,
    /// The one that things stand on. It differs inside a self-referencing sector, which Doom does not draw.
    pub felt: usize,
}

/// What the lines along a border say of the region on one side.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Sector(usize),
    /// Only a self-referencing line, a mend, or lines that disagree name this sector.
    Doubtful(usize),
    /// It is behind a wall.
    Void,
    /// It is behind a mend, which no sector spreads through.
    Beyond,
}

fn claim(level: &Level, border: &Border, side: usize) -> Claim {
    let mut sure = Vec::new();
    let mut any = None;
    for facing in border.lines(side) {
        let line = &level.lines[facing.line];
        let Some(Side { sector, .. }) = line.sides[facing.side] else { continue };
        any.get_or_insert(sector);
        if !line.is_mend && !line.is_self_referencing() {
            sure.push(sector);
        }
    }
    match (sure.first(), any) {
        (Some(&sector), _) if sure.iter().all(|&other| other == sector) => Claim::Sector(sector),
        (_, Some(sector)) => Claim::Doubtful(sector),
        _ if border.lines(side).any(|facing| !level.lines[facing.line].is_mend) => Claim::Void,
        _ => Claim::Beyond,
    }
}

/// What the borders of one region say of it, each weighed by its length.
#[derive(Clone, Default)]
struct Votes {
    sure: BTreeMap<usize, f64>,
    doubtful: BTreeMap<usize, f64>,
    void: f64,
}

impl Votes {
    /// Whether more of its outline is the back of a wall than names a sector.
    fn is_void(&self) -> bool {
        self.void > self.sure.values().chain(self.doubtful.values()).sum()
    }
}

fn winner(votes: &BTreeMap<usize, f64>) -> Option<usize> {
    votes.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(&sector, _)| sector)
}

/// For each region; `None` in the void.
pub fn assign(level: &Level, plan: &Plan) -> Vec<Option<Room>> {
    let mut votes = vec![Votes::default(); plan.region_count];
    votes[OUTSIDE].void = f64::INFINITY;
    // For each region, those that it meets through the back of a mend, and through lines that are not drawn.
    let mut past_mends = vec![Vec::new(); plan.region_count];
    let mut past_unseen_lines = vec![Vec::new(); plan.region_count];
    for border in &plan.borders {
        let length = border.ends[0].distance(border.ends[1]);
        let is_unseen = border.lines(0).all(|facing| level.lines[facing.line].is_self_referencing());
        for (side, region) in border.regions.into_iter().enumerate() {
            let other = border.regions[1 - side];
            match claim(level, border, side) {
                Claim::Sector(sector) => *votes[region].sure.entry(sector).or_default() += length,
                Claim::Doubtful(sector) => *votes[region].doubtful.entry(sector).or_default() += length,
                Claim::Void => votes[region].void += length,
                // A mend with the level behind it closes no gap, and may have been drawn across another sector.
                Claim::Beyond => past_mends[region].push(other),
            }
            if is_unseen {
                past_unseen_lines[region].push(other);
            }
        }
    }

    let is_inside: Vec<bool> = votes.iter().map(|votes| !votes.is_void()).collect();
    let elected = |region: usize, votes: &BTreeMap<usize, f64>| winner(votes).filter(|_| is_inside[region]);
    let mut shown: Vec<_> = votes.iter().enumerate().map(|(region, votes)| elected(region, &votes.sure)).collect();
    spread(&mut shown, &past_mends, |region| is_inside[region]);
    let felt: Vec<_> =
        (0..votes.len()).map(|region| shown[region].or(elected(region, &votes[region].doubtful))).collect();
    spread(&mut shown, &past_unseen_lines, |region| felt[region].is_some());
    felt.into_iter().zip(shown).map(|(felt, shown)| Some(Room { shown: shown.or(felt)?, felt: felt? })).collect()
}

/// Gives each region that has no sector, and `may` have one, that of the nearest of its `neighbours`.
fn spread(sectors: &mut [Option<usize>], neighbours: &[Vec<usize>], may: impl Fn(usize) -> bool) {
    let mut waiting: VecDeque<_> = (0..sectors.len()).filter(|&region| sectors[region].is_some()).collect();
    while let Some(region) = waiting.pop_front() {
        for &next in &neighbours[region] {
            if sectors[next].is_none() && may(next) {
                sectors[next] = sectors[region];
                waiting.push_back(next);
            }
        }
    }
}
