//! Removes the parts of brushes' sides that other brushes cover.

use crate::matter::{Contact, Cover};
use crate::piece::{Drawn, Piece, Rank, Role};
use crate::solids::{Solid, SolidSet, Wall};
use portcullis_format::{BrushFlags, SurfaceFlags};
use portcullis_geom::exact::{ExactPolygon, PlaneId, Planes, Position, Split};
use rayon::prelude::*;
use smallvec::SmallVec;

/// Every piece across which contents change, and the hints, sorted by plane.
pub(crate) fn resolve_overlaps(set: &SolidSet) -> Vec<Piece> {
    let of_solid = |mut pieces: Vec<Piece>, index: usize| {
        let solid = &set.solids[index];
        let neighbours = set.near(solid.bounds.grown(SLACK));
        for (wall, face) in solid.walls.iter().zip(&solid.faces) {
            Side { set, index, solid, wall }.carve(face, &neighbours, &mut pieces);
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

/// One side of one solid.
struct Side<'a> {
    set: &'a SolidSet<'a>,
    index: usize,
    solid: &'a Solid,
    wall: &'a Wall,
}

/// A solid that covers some of a side.
struct Cutter<'a> {
    solid: &'a Solid,
    cover: Cover,
}

/// What is left of a side: each part, and whether it is hidden.
type Parts = SmallVec<[(ExactPolygon, bool); 4]>;

impl<'a> Side<'a> {
    fn carve(&self, face: &ExactPolygon, neighbours: &[usize], pieces: &mut Vec<Piece>) {
        let (planes, matter) = (self.set.planes, self.solid.matter);
        let is_hint = matter.contents.is_empty();
        if is_hint && !self.wall.flags.contains(SurfaceFlags::HINT) {
            return;
        }
        // Detail never carves structure, so a structural side is cut in two rounds.
        let is_early = |cutter: &Cutter| matter.is_detail() || !cutter.solid.matter.is_detail();
        let bounds = face.bounds().grown(SLACK);
        let mut cutters: SmallVec<[Cutter; 16]> = SmallVec::new();
        for &other in neighbours.iter().filter(|&&other| self.set.solids[other].bounds.overlaps(bounds)) {
            let Some(cutter) = self.cutter(other) else { continue };
            match overlap(planes, face, cutter.solid) {
                Overlap::None => {}
                Overlap::Whole if cutter.cover == Cover::Removed && is_early(&cutter) => return,
                Overlap::Whole | Overlap::Maybe(_) => cutters.push(cutter),
            }
        }
        let mut parts = Parts::from_iter([(face.clone(), false)]);
        for cutter in cutters.iter().filter(|cutter| is_early(cutter)) {
            subtract(planes, &mut parts, cutter);
        }
        for (polygon, is_hidden) in parts {
            let rank = match (is_hint, matter.is_detail() || (is_hidden && matter.is_opaque())) {
                (true, _) => Rank::Hint,
                (false, false) => Rank::Structure,
                (false, true) => Rank::Detail,
            };
            let mut late = cutters.iter().filter(|cutter| !is_early(cutter)).peekable();
            if late.peek().is_some() {
                let mut showing = Parts::from_iter([(polygon.clone(), is_hidden)]);
                if late.fold(false, |is_cut, cutter| subtract(planes, &mut showing, cutter) | is_cut) {
                    let showing = showing.into_iter().filter(|(_, is_hidden)| !is_hidden);
                    pieces.extend(showing.map(|(part, _)| self.piece(part, Rank::Detail, false)));
                    pieces.push(self.piece(polygon, rank, true));
                    continue;
                }
            }
            pieces.push(self.piece(polygon, rank, is_hidden));
        }
    }

    fn cutter(&self, index: usize) -> Option<Cutter<'a>> {
        let solid = self.set.solids.get(index).filter(|_| index != self.index)?;
        let contact = match solid.walls.iter().find(|wall| wall.plane.pair() == self.wall.plane.pair()) {
            None => Contact::Inside,
            Some(wall) if wall.plane != self.wall.plane => Contact::Against,
            Some(wall) => {
                let claim = |wall: &Wall, index| (!wall.flags.contains(SurfaceFlags::NO_DRAW), index);
                Contact::Flush { wins_tie: claim(self.wall, self.index) > claim(wall, index) }
            }
        };
        Some(Cutter { solid, cover: self.solid.matter.covered_by(solid.matter, contact)? })
    }

    fn piece(&self, polygon: ExactPolygon, rank: Rank, is_hidden: bool) -> Piece {
        let drawn = if is_hidden || self.wall.flags.contains(SurfaceFlags::NO_DRAW) {
            Drawn::Never
        } else if self.solid.matter.flags.contains(BrushFlags::MIRROR_INSIDE) {
            Drawn::Both
        } else {
            Drawn::Front
        };
        Piece::new(polygon, Role { side: self.wall.side, rank, drawn })
    }
}

/// How much of a polygon is in or on a solid.
enum Overlap {
    None,
    Whole,
    /// These of the solid's planes cross it.
    Maybe(SmallVec<[PlaneId; 8]>),
}

fn overlap(planes: &Planes, polygon: &ExactPolygon, solid: &Solid) -> Overlap {
    let mut crossing = SmallVec::new();
    for wall in solid.walls.iter().filter(|wall| wall.plane.pair() != polygon.plane().pair()) {
        match polygon.position(planes, wall.plane) {
            Position::Front => return Overlap::None,
            Position::Across => crossing.push(wall.plane),
            Position::Back | Position::On => {}
        }
    }
    if crossing.is_empty() { Overlap::Whole } else { Overlap::Maybe(crossing) }
}

/// Removes or hides what `cutter` covers of `parts`, and tells whether there was any.
fn subtract(planes: &Planes, parts: &mut Parts, cutter: &Cutter) -> bool {
    let mut is_cut = false;
    for (polygon, is_hidden) in std::mem::take(parts) {
        let first = parts.len();
        let inside = match overlap(planes, &polygon, cutter.solid) {
            _ if is_hidden && cutter.cover == Cover::Hidden => None,
            Overlap::None => None,
            Overlap::Whole => Some(polygon.clone()),
            Overlap::Maybe(crossing) => {
                crossing.into_iter().try_fold(polygon.clone(), |rest, plane| match rest.split(planes, plane) {
                    Split::Front => None,
                    Split::Back | Split::On => Some(rest),
                    Split::Across([outside, rest]) => {
                        parts.push((outside, is_hidden));
                        Some(rest)
                    }
                })
            }
        };
        match inside {
            Some(inside) => {
                is_cut = true;
                parts.extend((cutter.cover == Cover::Hidden).then_some((inside, true)));
            }
            None => {
                parts.truncate(first);
                parts.push((polygon, is_hidden));
            }
        }
    }
    is_cut
}
