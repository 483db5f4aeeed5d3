//! Chooses the plane that divides a node: few splits first, then axial planes, then balance.

use super::Policy;
use super::piece::{Piece, Rank};
use crate::tolerance::THIN;
use glam::Vec3;
use portcullis_geom::exact::{PlaneId, Planes};

/// What a divider's faults and merits are worth, in splits of one piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    /// Not being axial.
    pub slant: f32,
    /// Each piece by which one side outnumbers the other.
    pub imbalance: f32,
    /// The merit of each piece that lies in the divider.
    pub coplanar: f32,
    /// The merit of walling off the node's whole cross-section, for each square root of its number of pieces.
    pub coverage: f32,
    /// How many of the largest slanted planes are tried. Every axial one is.
    pub slanted_tries: usize,
}

impl Costs {
    /// For a brush level's rooms. More balance makes rounder rooms and a tighter PVS, but more leaves.
    pub const ROOMS: Self = Self { slant: 1.0, imbalance: 0.1, coplanar: 0.2, coverage: 0.0, slanted_tries: 16 };
    /// For the fewest leaves.
    pub const LEAVES: Self = Self { slant: 0.3, imbalance: 0.02, coplanar: 0.8, ..Self::ROOMS };
    /// For the fewest nodes: a box's hull, and the rooms of a simple level.
    pub const NODES: Self = Self { slant: 0.5, coplanar: 0.5, ..Self::LEAVES };
    /// For the fewest splits.
    pub const FRAGMENTS: Self = Self { slant: 0.25, coplanar: 0.0, ..Self::LEAVES };
    /// For the quickest build.
    pub const ROUGH: Self = Self { slant: 2.0, coplanar: 0.5, slanted_tries: 2, ..Self::ROOMS };
    /// For a mesh's rooms, which should follow its largest walls.
    pub const MESH_ROOMS: Self = Self { coverage: 1.0, slanted_tries: 8, ..Self::ROOMS };
}

/// Below this many structural pieces, a hint is taken before any other plane. Above, it would slice other rooms too.
const HINT_REACH: usize = 64;
/// In units, how far a piece may reach over a plane without counting as split.
const OVERHANG: f32 = 2.0 * THIN as f32;

/// A plane that some pieces lie in.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    plane: PlaneId,
    distance: f32,
    pieces: f32,
    area: f32,
    is_hint: bool,
}

/// What a plane does to the pieces.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    front: f32,
    back: f32,
    splits: f32,
}

/// Scratch space for choosing dividers.
#[derive(Default)]
pub(super) struct Chooser {
    /// Those across each axis, then the slanted ones.
    candidates: [Vec<Candidate>; 4],
    changes: Vec<Tally>,
    distances: Vec<f32>,
}

/// The choice at one node.
struct Contest<'a> {
    costs: &'a Costs,
    pieces: &'a [Piece],
    size: Vec3,
    best: Option<(f32, PlaneId)>,
}

/// The area of a box of this size, seen along `normal`.
fn section(size: Vec3, normal: Vec3) -> f32 {
    normal.abs().dot(Vec3::new(size.y * size.z, size.z * size.x, size.x * size.y))
}

/// A sliver counts for nothing.
fn weight(piece: &Piece) -> f32 {
    if piece.is_thin { 0.0 } else { 1.0 }
}

impl Contest<'_> {
    /// The part of the cost that does not depend on the other pieces.
    fn handicap(&self, candidate: &Candidate, normal: Vec3) -> f32 {
        let slant = if normal.abs().max_element() == 1.0 { 0.0 } else { self.costs.slant };
        let coverage = (candidate.area / section(self.size, normal).max(1e-6)).min(1.0);
        slant
            - self.costs.coplanar * candidate.pieces
            - self.costs.coverage * coverage * (self.pieces.len() as f32).sqrt()
    }

    fn offer(&mut self, plane: PlaneId, handicap: f32, tally: Tally) {
        let cost = handicap + tally.splits + self.costs.imbalance * (tally.front - tally.back).abs();
        if self.best.is_none_or(|(best, _)| cost < best) {
            self.best = Some((cost, plane));
        }
    }
}

impl Chooser {
    /// The cheapest plane among those that may part `rooms`, or else of the detail. `pieces` are sorted by plane.
    pub fn choose(
        &mut self,
        planes: &Planes,
        pieces: &[Piece],
        rooms: Option<&Policy>,
        costs: &Costs,
    ) -> Option<PlaneId> {
        let size = self.gather(planes, pieces, rooms);
        let mut all = self.candidates.iter().flatten();
        if let (first, None) = (all.next(), all.next()) {
            return first.map(|only| only.plane);
        }

        let mut contest = Contest { costs, pieces, size, best: None };
        for axis in 0..3 {
            self.try_axis(axis, &mut contest);
        }
        self.try_slanted(planes, &mut contest);
        contest.best.map(|(_, plane)| plane)
    }

    /// Lists the candidates, and returns the size of the box around the pieces.
    fn gather(&mut self, planes: &Planes, pieces: &[Piece], rooms: Option<&Policy>) -> Vec3 {
        for list in &mut self.candidates {
            list.clear();
        }
        let mut bounds = portcullis_geom::Aabb::EMPTY;
        let mut count = 0;
        let mut has_hint = false;
        for sheet in pieces.chunk_by(|a, b| a.polygon.plane().pair() == b.polygon.plane().pair()) {
            let plane = sheet[0].polygon.plane().positive();
            let mut candidate = Candidate { plane, distance: 0.0, pieces: 0.0, area: 0.0, is_hint: false };
            for piece in sheet.iter().filter(|piece| !piece.is_thin && piece.is_structural() == rooms.is_some()) {
                candidate.pieces += 1.0;
                candidate.area += piece.area;
                candidate.is_hint |= piece.role.rank == Rank::Hint;
                bounds = bounds.union(piece.bounds);
                count += 1;
            }
            let is_allowed = |policy: &Policy| candidate.is_hint || policy.allows(planes.axis(plane).is_some());
            if candidate.pieces > 0.0 && rooms.is_none_or(is_allowed) {
                has_hint |= candidate.is_hint;
                candidate.distance = planes.unit(plane).distance as f32;
                self.candidates[planes.axis(plane).unwrap_or(3)].push(candidate);
            }
        }
        if let Some(walls) = rooms.and_then(|policy| policy.walls) {
            let section = |plane| section(bounds.size(), planes.unit(plane).normal.as_vec3());
            let is_wall =
                |candidate: &Candidate| candidate.is_hint || walls.include(candidate.area, section(candidate.plane));
            for list in self.candidates.iter_mut() {
                list.retain(is_wall);
            }
        }
        if has_hint && count < HINT_REACH {
            for list in self.candidates.iter_mut() {
                list.retain(|candidate| candidate.is_hint);
            }
        }
        bounds.size()
    }

    /// Tries every plane across one axis in a single sweep.
    fn try_axis(&mut self, axis: usize, contest: &mut Contest) {
        let candidates = &mut self.candidates[axis];
        if candidates.is_empty() {
            return;
        }
        candidates.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.plane.cmp(&b.plane)));
        self.distances.clear();
        self.distances.extend(candidates.iter().map(|candidate| candidate.distance));
        self.changes.clear();
        self.changes.resize(candidates.len() + 1, Tally::default());
        let mut tally = Tally::default();
        for piece in contest.pieces {
            let weight = weight(piece);
            let enters = self.distances.partition_point(|&at| at <= piece.bounds.min[axis] + OVERHANG);
            let leaves = self.distances.partition_point(|&at| at < piece.bounds.max[axis] - OVERHANG);
            tally.front += weight;
            self.changes[enters.min(leaves)].front -= weight;
            self.changes[enters.max(leaves)].back += weight;
            let split = if enters < leaves { weight } else { 0.0 };
            self.changes[enters].splits += split;
            self.changes[leaves].splits -= split;
        }
        for (candidate, change) in candidates.iter().zip(&self.changes) {
            tally.front += change.front;
            tally.back += change.back;
            tally.splits += change.splits;
            contest.offer(candidate.plane, contest.handicap(candidate, Vec3::AXES[axis]), tally);
        }
    }

    fn try_slanted(&mut self, planes: &Planes, contest: &mut Contest) {
        let candidates = &mut self.candidates[3];
        let tries = contest.costs.slanted_tries.max(usize::from(contest.best.is_none()));
        if candidates.len() > tries {
            candidates.select_nth_unstable_by(tries, |a, b| b.area.total_cmp(&a.area).then(a.plane.cmp(&b.plane)));
            candidates.truncate(tries);
        }
        'candidates: for candidate in candidates {
            let exact = planes.unit(candidate.plane);
            let plane = exact.as_plane();
            let handicap = contest.handicap(candidate, plane.normal);
            let affordable = contest.best.map_or(f32::MAX, |(best, _)| best - handicap);
            let mut tally = Tally::default();
            for piece in contest.pieces {
                let middle = plane.distance_to(piece.bounds.centre());
                let reach = plane.normal.abs().dot(piece.bounds.size()) * 0.5;
                let mut low = middle - reach;
                let mut high = middle + reach;
                if low < -OVERHANG && high > OVERHANG {
                    let heights = piece.polygon.points().map(|point| exact.distance_to(point) as f32);
                    (low, high) = heights.fold((high, low), |(low, high), at| (low.min(at), high.max(at)));
                }
                let weight = weight(piece);
                match (high > OVERHANG, low < -OVERHANG) {
                    (true, false) => tally.front += weight,
                    (false, true) => tally.back += weight,
                    (true, true) if tally.splits >= affordable => continue 'candidates,
                    (true, true) => tally.splits += weight,
                    (false, false) => {}
                }
            }
            contest.offer(candidate.plane, handicap, tally);
        }
    }
}
