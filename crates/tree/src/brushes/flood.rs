//! Finds the space that the occupants can reach.
//!
//! A quick, rough tree is built for this alone. The lasting one is then built from only what faces that space.

use crate::partition::piece::{Drawn, Piece, Rank, Role};
use crate::partition::{Bsp, Costs, Fill, Partition, Policy};
use crate::tolerance::{self, CRACK, THIN};
use glam::{DVec3, Vec3};
use portcullis_format::stage::{Diagnostic, Error, Progress};
use portcullis_format::{EntityId, Occupant, Scene};
use portcullis_geom::exact::{ExactPolygon, PlaneBox, Planes};
use rayon::prelude::*;
use std::collections::VecDeque;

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
    width: Width,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    /// Up to [`THIN`].
    Hairline,
    /// Under [`CRACK`].
    Crack,
    Wide,
}

/// How a flood came into a leaf.
#[derive(Clone, Copy, Debug)]
enum Arrival {
    Occupant(u32),
    Link(u32),
}

/// The rough tree and the openings between its leaves.
pub(super) struct RoughTree<'a> {
    pub planes: &'a Planes,
    pub bsp: Bsp,
    /// Sorted by the leaf they lead from.
    links: Vec<Link>,
    /// The openings that are not wide, where a flood may stop.
    pub narrows: Vec<Narrow>,
}

/// A narrow opening between two leaves of the rough tree.
pub(super) struct Narrow {
    pub leaves: [usize; 2],
    pub polygon: ExactPolygon,
}

/// For each entry of the rough tree, where it lies if opaque detail seals.
pub(super) struct Regions {
    /// Open space that reaches the edge of the world.
    pub is_void: Vec<bool>,
    /// What the occupants reach, through detail too, without entering the void.
    pub is_inside: Vec<bool>,
}

impl<'a> RoughTree<'a> {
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

        let policy = &Policy::default();
        let partition = Partition {
            planes,
            outer,
            costs: Costs::ROUGH,
            policy,
            fill_at: Some(fill_at),
            is_open_around: &|_| false,
            progress,
        };
        let bsp = partition.split(pieces)?;

        let is_open = |leaf| bsp.fill(leaf).is_some_and(|fill| !fill.seals);
        let links_of_node = |(mut links, mut narrows): (Vec<Link>, Vec<Narrow>), at: usize| {
            let add = |leaves: [usize; 2], opening: &ExactPolygon| {
                let width = match tolerance::width(opening.area(), opening.bounds()) {
                    ..=THIN => Width::Hairline,
                    ..CRACK => Width::Crack,
                    _ => Width::Wide,
                };
                let [a, b] = leaves.map(|leaf| leaf as u32);
                let link = Link { from: a, to: b, middle: opening.centre().as_vec3(), width };
                links.extend([link, Link { from: b, to: a, ..link }]);
                if width != Width::Wide {
                    narrows.push(Narrow { leaves, polygon: opening.clone() });
                }
            };
            bsp.openings(planes, at, |_| true, is_open, add);
            (links, narrows)
        };
        let (links, narrows): (Vec<_>, Vec<_>) =
            (0..bsp.entries.len()).into_par_iter().fold(Default::default, links_of_node).unzip();
        let mut links = links.concat();
        links.par_sort_unstable_by_key(|link| (link.from, link.to));
        Ok(Self { planes, bsp, links, narrows: narrows.into_iter().flatten().collect() })
    }

    /// Floods from the occupants twice: through detail to look for a leak, then around it to leave out its pockets.
    pub fn reach(&self, occupants: &[Occupant], on_surface: OnSurface, cracks: Cracks) -> Reach {
        let (order, inside) = self.flood(occupants, on_surface, cracks, |fill| !fill.seals);
        if order.is_empty() {
            return Reach::Nothing;
        }
        if let Some(leak) = self.leak(&order, &inside, occupants) {
            return Reach::Leak(leak);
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

    /// The way out of a flood that took the leaves in this `order`, if it reached the edge of the world.
    fn leak(&self, order: &[usize], arrivals: &[Option<Arrival>], occupants: &[Occupant]) -> Option<Leak> {
        let mut ways_out = vec![None; arrivals.len()];
        self.bsp.outer_faces(self.planes, |leaf, face| ways_out[leaf] = Some((leaf, face.centre().as_vec3())));
        let (leaf, end) = order.iter().find_map(|&leaf| ways_out[leaf])?;
        Some(self.retrace(arrivals, leaf, end, occupants))
    }

    /// Parts the void from the inside, with all opaque detail taken as sealing. The error is a leak even so.
    pub fn void_and_inside(&self, occupants: &[Occupant]) -> Result<Regions, Leak> {
        let (open, arrivals) = self.flood(occupants, OnSurface::Solid, Cracks::Shut, |fill| !fill.is_opaque());
        if let Some(leak) = self.leak(&open, &arrivals, occupants) {
            return Err(leak);
        }
        let fill = |leaf: usize| self.bsp.fill(leaf).unwrap_or_default();
        let mut at_edge = Vec::new();
        self.bsp.outer_faces(self.planes, |leaf, _| at_edge.push(leaf));
        let is_void = self.spread(at_edge, |leaf| !fill(leaf).is_opaque());
        let is_inside = self.spread(open, |leaf| !fill(leaf).seals && !is_void[leaf]);
        Ok(Regions { is_void, is_inside })
    }

    /// For each entry, whether wide openings lead to it from the `pending` leaves, through leaves that `passes`.
    fn spread(&self, mut pending: Vec<usize>, passes: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut is_reached = vec![false; self.bsp.entries.len()];
        while let Some(leaf) = pending.pop() {
            if passes(leaf) && !std::mem::replace(&mut is_reached[leaf], true) {
                let wide = self.links_from(leaf).filter(|(link, _)| link.width == Width::Wide);
                pending.extend(wide.map(|(link, _)| link.to as usize));
            }
        }
        is_reached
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
        let mut order = Vec::new();
        let mut arrivals = vec![None; self.bsp.entries.len()];
        let mut queue = VecDeque::new();
        for (occupant, index) in occupants.iter().zip(0..) {
            let leaves = self.bsp.leaves_at(self.planes, occupant.position.as_dvec3(), THIN);
            if on_surface == OnSurface::Open || leaves.iter().all(is_open) {
                queue.extend(leaves.into_iter().filter(is_open).map(|leaf| (leaf, Arrival::Occupant(index))));
            }
        }
        let narrowest = if cracks == Cracks::Open { Width::Crack } else { Width::Wide };
        let mut narrow_ways = Vec::new();
        while let Some((leaf, arrival)) = queue.pop_front() {
            if arrivals[leaf].is_some() {
                continue;
            }
            arrivals[leaf] = Some(arrival);
            order.push(leaf);
            for (link, index) in self.links_from(leaf) {
                let to = link.to as usize;
                if arrivals[to].is_some() || !is_open(&to) {
                    continue;
                } else if link.width >= narrowest {
                    queue.push_back((to, Arrival::Link(index)));
                } else {
                    narrow_ways.push(index);
                }
            }
        }
        // A leaf that is too narrow to enter may yet be open air, so it is kept. No leak is looked for through it.
        while let Some(index) = narrow_ways.pop() {
            let link = self.links[index as usize];
            let leaf = link.to as usize;
            if arrivals[leaf].is_some()
                || !is_open(&leaf)
                || self.links_from(leaf).any(|(link, _)| link.width >= narrowest)
            {
                continue;
            }
            if self.is_needle(leaf) {
                arrivals[leaf] = Some(Arrival::Link(index));
                narrow_ways.extend(self.links_from(leaf).map(|(_, index)| index));
            } else if link.width == Width::Crack {
                arrivals[leaf] = Some(Arrival::Link(index));
            }
        }
        (order, arrivals)
    }

    /// Whether every face of a leaf is narrow, which sets it apart from a hairline gap between two walls.
    fn is_needle(&self, leaf: usize) -> bool {
        let region = self.bsp.region(self.planes, leaf);
        let mut faces = region.walls().filter_map(|wall| region.section(self.planes, wall));
        faces.all(|face| tolerance::width(face.area(), face.bounds()) < CRACK)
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
}

impl Reach {
    /// Why the outside was not filled.
    pub fn warning(&self, scene: &Scene) -> Diagnostic {
        let Self::Leak(Leak { entity, path }) = self else {
            return Diagnostic::warning("no entity stands in open space, so the outside was not filled")
                .remedy("put an info_player_start inside the level");
        };
        let entity = &scene.entities[entity.index()];
        let Vec3 { x, y, z } = path[0];
        let name = String::from_utf8_lossy(scene.value(entity, "classname").unwrap_or(b"entity"));
        Diagnostic::warning(format!("the level leaks: the {name} at {x} {y} {z} can reach the void"))
            .at(scene.place(entity.source))
            .remedy("follow the leak path to the gap and close it with a brush that is not detail")
    }

    pub fn leak_path(&self) -> Vec<Vec3> {
        if let Self::Leak(leak) = self { leak.path.clone() } else { Vec::new() }
    }
}
