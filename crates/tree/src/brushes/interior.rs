//! The inside of a sealed level, and the pieces that face it.

use super::flood::{Narrow, RoughTree};
use crate::partition::piece::{self, Drawn, Piece, Rank, Role};
use crate::partition::{Bsp, Entry, Fill};
use crate::tolerance::SHAVING;
use glam::DVec3;
use portcullis_format::Contents;
use portcullis_geom::exact::{ExactPolygon, Planes};
use rayon::prelude::*;
use std::ops::ControlFlow;

/// A sealed level with its outside filled.
pub(super) struct Interior<'a> {
    planes: &'a Planes,
    bsp: Bsp,
    /// Where the fill has closed a narrow gap. No brush has a side there, but contents change.
    mouths: Vec<Piece>,
}

/// What lies before some part of a piece.
#[derive(Default)]
struct Front {
    /// Space that is inside the level, though detail may fill it.
    is_inside: bool,
    /// Space that is not solid.
    is_exposed: bool,
    /// Solid other than a detail wall.
    is_partly_filled: bool,
}

fn is_open(fill: Fill) -> bool {
    fill.contents != Contents::SOLID
}

impl<'a> Interior<'a> {
    /// Gives the leaves of the rough tree the `fills` that the flood chose.
    pub fn new(RoughTree { planes, mut bsp, narrows, .. }: RoughTree<'a>, fills: &[Fill]) -> Self {
        let mut mouths = Vec::new();
        for Narrow { leaves, polygon } in narrows {
            let was_refilled = leaves.iter().any(|&leaf| bsp.fill(leaf) != Some(fills[leaf]));
            if was_refilled && fills[leaves[0]] != fills[leaves[1]] {
                let rank = if leaves.iter().any(|&leaf| fills[leaf].seals) { Rank::Structure } else { Rank::Detail };
                mouths.push(Piece::new(polygon, Role::of_polygon(u32::MAX, rank, Drawn::Never)));
            }
        }
        for (entry, &fill) in bsp.entries.iter_mut().zip(fills) {
            if let Entry::Leaf(old) = entry {
                *old = fill;
            }
        }
        Self { planes, bsp: Bsp::pruned(bsp.entries, bsp.outer), mouths }
    }

    pub fn fill_at(&self, point: DVec3) -> Fill {
        self.bsp.fill(self.bsp.leaves_at(self.planes, point, 0.0)[0]).unwrap_or_default()
    }

    /// Drops what is now buried of `pieces`, and adds the mouths. Structure buried only in detail stays, since it bounds a cell.
    pub fn keep_exposed(&self, pieces: Vec<Piece>) -> Vec<Piece> {
        let mut kept: Vec<Piece> =
            pieces.into_par_iter().fold(Vec::new, |kept, piece| self.expose(kept, piece)).flatten_iter().collect();
        if !self.mouths.is_empty() {
            kept.extend(self.mouths.iter().cloned());
            kept.par_sort_by_cached_key(|piece| piece.polygon.plane().pair() as u32);
        }
        kept
    }

    fn expose(&self, mut kept: Vec<Piece>, mut piece: Piece) -> Vec<Piece> {
        let is_drawn = piece.role.drawn == Drawn::Front;
        let mut front = self.front_of(&piece, is_drawn);
        let backs_on_open =
            piece.role.may_be_hollow && (front.is_partly_filled || !front.is_exposed) && self.backs_on_open(&piece);
        if is_drawn && front.is_exposed && front.is_partly_filled {
            // Another brush touches it along a line, and what is past that line has been filled.
            let role = Role { rank: Rank::Detail, ..piece.role };
            self.before(&piece, &piece.polygon, |fill, part| {
                if is_open(fill) || fill.is_wall {
                    kept.push(Piece::new(part.clone(), role));
                }
                true
            });
            piece.role.drawn = Drawn::Never;
            front.is_exposed = false;
        }
        if piece.is_structural() && front.is_inside {
            kept.push(piece);
        } else if piece.role.rank != Rank::Hint && (front.is_exposed || backs_on_open) {
            piece.role.rank = Rank::Detail;
            kept.push(piece);
        }
        kept
    }

    /// What lies before `piece`. Unless `is_drawn`, it does not look on to see whether part is filled.
    fn front_of(&self, piece: &Piece, is_drawn: bool) -> Front {
        let mut front = Front::default();
        self.before(piece, &piece.polygon, |fill, _| {
            front.is_inside |= !fill.seals;
            front.is_exposed |= is_open(fill);
            front.is_partly_filled |= !is_open(fill) && !fill.is_wall;
            is_drawn || !front.is_exposed || !front.is_inside
        });
        if piece.is_thin && !front.is_exposed {
            // The rough tree may have passed over this very sliver, and so have buried it.
            let nearby = piece.polygon.points().flat_map(|corner| self.bsp.leaves_at(self.planes, corner, SHAVING));
            for fill in nearby.filter_map(|leaf| self.bsp.fill(leaf)).filter(|&fill| is_open(fill)) {
                front = Front { is_inside: front.is_inside || !fill.seals, is_exposed: true, is_partly_filled: false };
            }
        }
        front
    }

    fn backs_on_open(&self, piece: &Piece) -> bool {
        let mut backs_on_open = false;
        self.before(piece, &piece.polygon.reversed(), |fill, _| {
            backs_on_open = is_open(fill);
            !backs_on_open
        });
        backs_on_open
    }

    /// Gives `go_on` what fills the space before each part of `polygon`, a side of `piece`, for as long as it asks.
    fn before(&self, piece: &Piece, polygon: &ExactPolygon, mut go_on: impl FnMut(Fill, &ExactPolygon) -> bool) {
        let visit = |leaf: usize, part: &ExactPolygon| {
            let fill = self.bsp.fill(leaf).unwrap_or_default();
            let counts = fill.contents != Contents::SOLID || piece.is_thin || !piece::is_thin(part);
            if !counts || go_on(fill, part) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let _ = self.bsp.descend(self.planes, 0, polygon, |_| true, visit);
    }
}
