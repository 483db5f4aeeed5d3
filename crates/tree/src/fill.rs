//! Finds the space that the occupants can reach, and fills the rest.
//!
//! A quick, rough tree is built for this alone. The lasting one is then built from only what faces that space.

use crate::matter::Fill;
use crate::partition::{Bsp, Costs, Entry, Partition, Policy};
use crate::piece::{self, Drawn, Piece, Rank, Role};

use crate::tolerance::{self, CRACK, THIN};
use glam::{DVec3, Vec3};
use portcullis_format::stage::{Diagnostic, Error, Progress};
use portcullis_format::{Contents, EntityId, Occupant, Scene};
use portcullis_geom::exact::{ExactPolygon, PlaneBox, Planes};
use rayon::prelude::*;
use std::collections::VecDeque;
use std::ops::ControlFlow;

/// Which side an occupant is on when it stands exactly on a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnSurface {
    Solid,
    Open,
}

/// Whether a flood passes openings narrower than [`CRACK`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cracks {
    Open,
    Shut,
}

/// A way from an occupant to the void.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Leak {
    pub entity: EntityId,
    pub path: Vec<Vec3>,
}

/// What the occupants reach.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reach {
    /// For each entry of the rough tree, what should fill it if it is a leaf.
    Sealed(Vec<Fill>),
    Leak(Leak),
    /// No occupant is in open space.
    Nothing,
}

/// An opening from one leaf of the rough tree into another.
#[derive(Clone, Copy, Debug)]
struct Link {
    from: u32,
    to: u32,
    middle: Vec3,
    is_crack: bool,
}

/// How a flood came into a leaf.
#[derive(Clone, Copy, Debug)]
enum Arrival {
    Occupant(u32),
    Link(u32),
}

/// The rough tree and the openings between its leaves.
pub(crate) struct Survey<'a> {
    planes: &'a Planes,
    bsp: Bsp,
    /// Sorted by the leaf they lead from.
    links: Vec<Link>,
}

impl<'a> Survey<'a> {
    pub fn new(
        planes: &'a Planes,
        pieces: &[Piece],
        outer: PlaneBox,
        fill_at: &(dyn Fn(DVec3) -> Fill + Sync),
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let plain = |piece: &Piece| Piece {
            role: Role { rank: Rank::Detail, drawn: Drawn::Never, ..piece.role },
            ..piece.clone()
        };
        let pieces = pieces.par_iter().filter(|piece| piece.role.rank != Rank::Hint).map(plain).collect();

        let bsp = Partition {
            planes,
            outer,
            costs: Costs::ROUGH,
            policy: &Policy::default(),
            fill_at: Some(fill_at),
            progress,
        }
        .split(pieces)?;

        let links_of_fork = |mut links: Vec<Link>, at: usize| {
            let is_open = |leaf| bsp.fill(leaf).is_some_and(|fill| !fill.seals);
            bsp.openings(
                planes,
                at,
                |_| true,
                is_open,
                |leaves, opening| {
                    let width = tolerance::width(opening.area(), opening.bounds());
                    if width > THIN {
                        let [a, b] = leaves.map(|leaf| leaf as u32);
                        let link = Link { from: a, to: b, middle: opening.centre().as_vec3(), is_crack: width < CRACK };
                        links.extend([link, Link { from: b, to: a, ..link }]);
                    }
                },
            );
            links
        };
        let mut links: Vec<Link> =
            (0..bsp.entries.len()).into_par_iter().fold(Vec::new, links_of_fork).flatten_iter().collect();
        links.par_sort_unstable_by_key(|link| (link.from, link.to));
        Ok(Self { planes, bsp, links })
    }

    /// Floods from the occupants twice: through detail to look for a leak, then around it to leave out its pockets.
    pub fn reach(&self, occupants: &[Occupant], on_surface: OnSurface, cracks: Cracks) -> Reach {
        let (order, inside) = self.flood(occupants, on_surface, cracks, |fill| !fill.seals);
        if order.is_empty() {
            return Reach::Nothing;
        }
        let mut ways_out = vec![None; inside.len()];
        self.bsp.outer_faces(self.planes, |leaf, face| ways_out[leaf] = Some((leaf, face.centre().as_vec3())));
        if let Some((leaf, end)) = order.iter().find_map(|&leaf| ways_out[leaf]) {
            return Reach::Leak(self.retrace(&inside, leaf, end, occupants));
        }
        let (open_order, open) = self.flood(occupants, on_surface, cracks, |fill| fill.is_wall || !fill.is_opaque());
        let fills = (0..self.bsp.entries.len()).map(|at| match self.bsp.fill(at).unwrap_or_default() {
            fill if fill.seals => fill,
            _ if inside[at].is_none() => Fill::SOLID,
            fill if fill.is_opaque() || open[at].is_some() || open_order.is_empty() => fill,
            _ => Fill { seals: false, ..Fill::SOLID },
        });
        Reach::Sealed(fills.collect())
    }

    /// The leaves reached, nearest first, and how each entry was reached.
    fn flood(
        &self,
        occupants: &[Occupant],
        on_surface: OnSurface,
        cracks: Cracks,
        passes: impl Fn(Fill) -> bool,
    ) -> (Vec<usize>, Vec<Option<Arrival>>) {
        let is_open = |leaf: &usize| self.bsp.fill(*leaf).is_some_and(&passes);
        let (mut order, mut arrivals) = (Vec::new(), vec![None; self.bsp.entries.len()]);
        let mut queue = VecDeque::new();
        for (occupant, index) in occupants.iter().zip(0..) {
            let leaves = self.bsp.leaves_at(self.planes, occupant.position.as_dvec3(), THIN);
            if on_surface == OnSurface::Open || leaves.iter().all(is_open) {
                queue.extend(leaves.into_iter().filter(is_open).map(|leaf| (leaf, Arrival::Occupant(index))));
            }
        }
        while let Some((leaf, arrival)) = queue.pop_front() {
            if arrivals[leaf].is_some() {
                continue;
            }
            arrivals[leaf] = Some(arrival);
            order.push(leaf);
            for (link, index) in self.links_from(leaf) {
                let to = link.to as usize;
                if arrivals[to].is_none() && is_open(&to) {
                    if cracks == Cracks::Open || !link.is_crack {
                        queue.push_back((to, Arrival::Link(index)));
                    } else if self.links_from(to).all(|(link, _)| link.is_crack) {
                        // A narrow leaf may be open air, so it is kept; but the flood goes no farther.
                        arrivals[to] = Some(Arrival::Link(index));
                    }
                }
            }
        }
        (order, arrivals)
    }

    fn links_from(&self, leaf: usize) -> impl Iterator<Item = (&Link, u32)> {
        let first = self.links.partition_point(|link| (link.from as usize) < leaf);
        self.links[first..].iter().zip(first as u32..).take_while(move |(link, _)| link.from as usize == leaf)
    }

    fn retrace(&self, arrivals: &[Option<Arrival>], mut leaf: usize, end: Vec3, occupants: &[Occupant]) -> Leak {
        let mut leak = Leak { entity: EntityId::NONE, path: vec![end] };
        while let Some(Arrival::Link(index)) = arrivals[leaf] {
            let link = self.links[index as usize];
            leak.path.push(link.middle);
            leaf = link.from as usize;
        }
        if let Some(Arrival::Occupant(index)) = arrivals[leaf] {
            leak.entity = occupants[index as usize].entity;
            leak.path.push(occupants[index as usize].position);
        }
        leak.path.reverse();
        leak
    }

    /// Gives the leaves the fills of [`Reach::Sealed`].
    pub fn filled(self, fills: &[Fill]) -> Interior<'a> {
        let refill = |(entry, &fill)| if let Entry::Leaf(_) = entry { Entry::Leaf(fill) } else { entry };
        let entries = self.bsp.entries.into_iter().zip(fills).map(refill).collect();
        Interior { planes: self.planes, bsp: Bsp::pruned(entries, self.bsp.outer) }
    }
}

/// A sealed level with its outside filled.
pub(crate) struct Interior<'a> {
    planes: &'a Planes,
    bsp: Bsp,
}

impl Interior<'_> {
    pub fn fill_at(&self, point: DVec3) -> Fill {
        self.bsp.fill(self.bsp.leaves_at(self.planes, point, 0.0)[0]).unwrap_or_default()
    }

    /// Drops what is now buried of `pieces`. Structure buried only in detail stays, since it bounds a cell.
    pub fn keep_exposed(&self, pieces: Vec<Piece>) -> Vec<Piece> {
        pieces.into_par_iter().fold(Vec::new, |kept, piece| self.expose(kept, piece)).flatten_iter().collect()
    }

    fn expose(&self, mut kept: Vec<Piece>, mut piece: Piece) -> Vec<Piece> {
        let is_open = |fill: Fill| fill.contents != Contents::SOLID;
        let is_drawn = piece.role.drawn == Drawn::Front;
        let (mut is_inside, mut is_exposed, mut is_partly_filled) = (false, false, false);
        self.before(&piece, &piece.polygon, |fill, _| {
            (is_inside, is_exposed) = (is_inside || !fill.seals, is_exposed || is_open(fill));
            is_partly_filled |= !is_open(fill) && !fill.is_wall;
            is_drawn || !is_exposed || !is_inside
        });
        let mut backs_on_open = false;
        if piece.role.may_be_hollow && (is_partly_filled || !is_exposed) {
            self.before(&piece, &piece.polygon.reversed(), |fill, _| {
                backs_on_open |= is_open(fill);
                !backs_on_open
            });
        }
        if is_drawn && is_exposed && is_partly_filled {
            // Another brush touches it along a line, and what is past that line has been filled.
            let role = Role { rank: Rank::Detail, ..piece.role };
            self.before(&piece, &piece.polygon, |fill, part| {
                kept.extend((is_open(fill) || fill.is_wall).then(|| Piece::new(part.clone(), role)));
                true
            });
            (piece.role.drawn, is_exposed) = (Drawn::Never, false);
        }
        if piece.is_structural() && is_inside {
            kept.push(piece);
        } else if piece.role.rank != Rank::Hint && (is_exposed || backs_on_open) {
            piece.role.rank = Rank::Detail;
            kept.push(piece);
        }
        kept
    }

    /// Gives `go_on` what fills the space before each part of `polygon`, a side of `piece`, for as long as it asks.
    fn before(&self, piece: &Piece, polygon: &ExactPolygon, mut go_on: impl FnMut(Fill, &ExactPolygon) -> bool) {
        let _ = self.bsp.descend(
            self.planes,
            (0, polygon),
            |_| true,
            |leaf, part| {
                let fill = self.bsp.fill(leaf).unwrap_or_default();
                let counts = fill.contents != Contents::SOLID || piece.is_thin || !piece::is_thin(part);
                if !counts || go_on(fill, part) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        );
    }
}

impl Reach {
    /// Why the outside was not filled.
    pub fn warning(&self, scene: &Scene) -> Diagnostic {
        let Self::Leak(Leak { entity, path }) = self else {
            return Diagnostic::warning("no entity stands in open space, so the outside was not filled")
                .remedy("put an info_player_start inside the level");
        };
        let (entity, Vec3 { x, y, z }) = (&scene.entities[entity.index()], path[0]);
        let name = String::from_utf8_lossy(scene.value(entity, "classname").unwrap_or(b"entity"));
        Diagnostic::warning(format!("the level leaks: the {name} at {x} {y} {z} can reach the void"))
            .at(scene.place(entity.source))
            .remedy("follow the leak path to the gap and close it with a brush that is not detail")
    }

    pub fn into_path(self) -> Vec<Vec3> {
        if let Self::Leak(leak) = self { leak.path } else { Vec::new() }
    }
}
