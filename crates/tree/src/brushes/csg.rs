//! Removes the parts of brushes' sides that other brushes cover.

use super::kind::{Contact, Cover};
use super::solids::{Side, Solid, SolidSet};
use crate::partition::piece::{Drawn, Piece, Rank, Role};
use portcullis_format::{BrushFlags, Contents, SurfaceFlags};
use portcullis_geom::exact::{ExactPolygon, PlaneId, Planes, Position};
use rayon::prelude::*;
use smallvec::SmallVec;

/// Every piece across which contents change, and the hints, sorted by plane.
pub(crate) fn resolve_overlaps(set: &SolidSet) -> Vec<Piece> {
    let of_solid = |mut pieces: Vec<Piece>, index: usize| {
        let solid = &set.solids[index];
        let neighbours = set.near(solid.bounds.grown(SLACK));
        for (side, face) in solid.sides.iter().zip(&solid.faces) {
            Carver { set, index, solid, side, is_under_wall: false }.carve(face, &neighbours, &mut pieces);
        }
        pieces
    };
    let mut pieces: Vec<Piece> =
        (0..set.solids.len()).into_par_iter().fold(Vec::new, of_solid).flatten_iter().collect();
    pieces.par_sort_by_cached_key(|piece| piece.polygon.plane().pair() as u32);
    pieces
}

/// In units, more than a box's corner moves when it is rounded to single precision.
const SLACK: f32 = 1.0 / 16.0;

/// Carves one side of one solid.
struct Carver<'a> {
    set: &'a SolidSet<'a>,
    index: usize,
    solid: &'a Solid,
    side: &'a Side,
    /// Whether a detail wall may stand on it.
    is_under_wall: bool,
}

/// A solid that covers some of a side.
struct Cutter<'a> {
    solid: &'a Solid,
    cover: Cover,
}

/// What is left of a side: each part, and what covers it.
type Parts = SmallVec<(ExactPolygon, Cover), 4>;

impl<'a> Carver<'a> {
    fn carve(mut self, face: &ExactPolygon, neighbours: &[usize], pieces: &mut Vec<Piece>) {
        let planes = self.set.planes;
        let kind = self.solid.kind;
        let is_hint = kind.contents.is_empty();
        if is_hint && !self.side.flags.contains(SurfaceFlags::HINT) {
            return;
        }
        // Detail never carves structure, so a structural side is cut in two rounds.
        let is_early = |cutter: &Cutter| kind.is_detail() || !cutter.solid.kind.is_detail();
        let bounds = face.bounds().grown(SLACK);
        let mut cutters: SmallVec<Cutter, 16> = SmallVec::new();
        for &other in neighbours.iter().filter(|&&other| self.set.solids[other].bounds.overlaps(bounds)) {
            let Some(cutter) = self.cutter(other) else {
                let other = &self.set.solids[other];
                self.is_under_wall |=
                    other.kind.is_wall() && !kind.is_wall() && is_within(planes, face, other).is_some();
                continue;
            };
            match is_within(planes, face, cutter.solid) {
                None => {}
                Some(true) if cutter.cover == Cover::Removed && is_early(&cutter) => return,
                Some(_) => cutters.push(cutter),
            }
        }
        // What removes goes first, so that nothing is cut up only to be removed.
        cutters.sort_by_key(|cutter| std::cmp::Reverse(cutter.cover));
        let mut parts = Parts::from_iter([(face.clone(), Cover::Bare)]);
        for cutter in cutters.iter().filter(|cutter| is_early(cutter)) {
            subtract(planes, &mut parts, cutter);
        }
        for (polygon, cover) in parts {
            let is_under_sky = cover == Cover::Hidden && kind.is_opaque();
            let rank = if is_hint {
                Rank::Hint
            } else if kind.is_detail() || is_under_sky {
                Rank::Detail
            } else {
                Rank::Structure
            };
            let mut late = cutters.iter().filter(|cutter| !is_early(cutter)).peekable();
            if late.peek().is_some() {
                let mut showing = Parts::from_iter([(polygon.clone(), cover)]);
                let mut is_cut = false;
                for cutter in late {
                    is_cut |= subtract(planes, &mut showing, cutter);
                }
                if is_cut {
                    let showing = showing.into_iter().filter(|(_, cover)| *cover < Cover::Hidden);
                    pieces.extend(showing.map(|(part, cover)| self.piece(part, Rank::Detail, cover)));
                    pieces.push(self.piece(polygon, rank, Cover::Hidden));
                    continue;
                }
            }
            pieces.push(self.piece(polygon, rank, cover));
        }
    }

    fn cutter(&self, index: usize) -> Option<Cutter<'a>> {
        let solid = self.set.solids.get(index).filter(|_| index != self.index)?;
        let contact = match solid.sides.iter().find(|side| side.plane.pair() == self.side.plane.pair()) {
            None => Contact::Inside,
            Some(side) if side.plane != self.side.plane => Contact::Against,
            Some(side) => {
                let claim = |side: &Side, index| (!side.flags.contains(SurfaceFlags::NO_DRAW), index);
                Contact::Flush { wins_tie: claim(self.side, self.index) > claim(side, index) }
            }
        };
        let cover = self.solid.kind.covered_by(solid.kind, contact);
        (cover != Cover::Bare).then_some(Cutter { solid, cover })
    }

    fn piece(&self, polygon: ExactPolygon, rank: Rank, cover: Cover) -> Piece {
        let drawn = if cover == Cover::Hidden || rank == Rank::Hint || self.side.source.some().is_none() {
            Drawn::Never
        } else if self.side.flags.contains(SurfaceFlags::NO_DRAW) {
            Drawn::Blank
        } else if self.solid.kind.flags.contains(BrushFlags::MIRROR_INSIDE) {
            Drawn::Both
        } else {
            Drawn::Front
        };
        Piece::new(
            polygon,
            Role {
                source: self.side.source.0,
                rank,
                drawn,
                is_opaque: self.solid.kind.is_opaque(),
                is_under_wall: self.is_under_wall,
                may_be_hollow: self.solid.kind.contents != Contents::SOLID,
            },
        )
    }
}

/// Whether all of `polygon` is in or on `solid`; `None` if one plane shows that none of it is.
fn is_within(planes: &Planes, polygon: &ExactPolygon, solid: &Solid) -> Option<bool> {
    other_planes(solid, polygon).try_fold(true, |so_far, plane| match polygon.position(planes, plane) {
        Position::Front => None,
        position => Some(so_far && position != Position::Across),
    })
}

fn other_planes(solid: &Solid, polygon: &ExactPolygon) -> impl Iterator<Item = PlaneId> {
    solid.sides.iter().map(|side| side.plane).filter(|plane| plane.pair() != polygon.plane().pair())
}

/// Removes or marks what `cutter` covers of `parts`, and tells whether there was any.
fn subtract(planes: &Planes, parts: &mut Parts, cutter: &Cutter) -> bool {
    let mut is_cut = false;
    for (polygon, cover) in std::mem::take(parts) {
        let carved = (cover < cutter.cover).then(|| polygon.carved(planes, other_planes(cutter.solid, &polygon)));
        let Some((outside, inside)) = carved.flatten() else {
            parts.push((polygon, cover));
            continue;
        };
        is_cut = true;
        parts.extend(outside.into_iter().map(|part| (part, cover)));
        parts.extend((cutter.cover != Cover::Removed).then_some((inside, cutter.cover)));
    }
    is_cut
}
