//! Visibility in a mesh, whose one-sided walls stop nothing from behind.
//!
//! A *hole* is a portal to a cell behind the walls. Lines are followed as far as the holes, each of which stands as a
//! cell of its own. All that lies in line with a visible hole may be seen, and from behind the walls everything may.

use crate::beyond::Hulls;
use crate::shaft::{Shaft, Targets};
use crate::{Graph, Mode, Options, Report, compute};
use fearless_simd::dispatch;
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{CellFlags, CellId, Portal, Tree, Visibility};
use portcullis_geom::Aabb;
use rayon::prelude::*;
use std::collections::HashMap;

/// In a town or a landscape the exact passes take several times as long as the survey, and holes show nearly all that
/// they hide. So a mesh with more portals than this keeps the survey's result, if that draws this share of the faces.
const MANY_PORTALS: usize = 4096;
const OPEN_SHARE: f64 = 0.9;

pub(crate) fn is_behind(tree: &Tree, cell: usize) -> bool {
    tree.cells.get(cell).is_some_and(|cell| cell.flags.contains(CellFlags::BEHIND_WALLS))
}

/// The PVS of a tree that has cells behind the walls.
pub(crate) fn see_through(
    tree: &Tree,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Visibility<'static>>, Error> {
    let front = FrontGraph::new(tree);
    let graph = Graph { cell_count: front.places.len(), portals: &front.portals, points: &tree.portal_points };
    let find = |mode: Mode| -> Result<_, Error> {
        let Built { value: direct, diagnostics } = compute(&graph, &Options { mode, ..*options }, progress)?;
        Ok(Built { value: add_views_through_holes(tree, &front, &direct, options), diagnostics })
    };
    if options.mode == Mode::Full && front.portals.len() > MANY_PORTALS {
        let rough = find(Mode::Fast)?;
        if Report::of_tree(tree, &rough.value).mean_share > OPEN_SHARE {
            return Ok(rough);
        }
    }
    find(options.mode)
}

/// A cell of the [`FrontGraph`]: one of the tree's that is before the walls, or a hole that leads out of one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// The tree's cell.
    cell: CellId,
    hole: Option<Hole>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hole {
    /// In [`FrontGraph::portals`].
    portal: usize,
    /// The portal's side that is behind the walls.
    side: usize,
}

/// The space before the walls, as input for the portal flow.
struct FrontGraph {
    /// Sorted, so that neighbours have near numbers, which is quickest for the flow.
    places: Vec<Place>,
    /// Between places.
    portals: Vec<Portal>,
}

impl FrontGraph {
    fn new(tree: &Tree) -> Self {
        let is_before = |cell: &CellId| !is_behind(tree, cell.index());
        let portals: Vec<Portal> =
            tree.portals.iter().filter(|portal| portal.cells.iter().any(is_before)).copied().collect();
        let cells = (0..tree.cells.len()).map(CellId::new).filter(is_before);
        let mut places: Vec<Place> = cells.map(|cell| Place { cell, hole: None }).collect();
        for (portal, Portal { cells, .. }) in portals.iter().enumerate() {
            if let Some(side) = cells.iter().position(|cell| !is_before(cell)) {
                places.push(Place { cell: cells[1 - side], hole: Some(Hole { portal, side }) });
            }
        }
        places.sort_unstable();

        let mut graph = Self { places, portals };
        for at in 0..graph.portals.len() {
            graph.portals[at].cells = graph.portals[at].cells.map(|cell| graph.number(cell));
        }
        for (number, place) in graph.places.iter().enumerate() {
            if let Some(Hole { portal, side }) = place.hole {
                graph.portals[portal].cells[side] = CellId::new(number);
            }
        }
        graph
    }

    /// The number of the place that is the tree's `cell`; `NONE` if that is behind the walls.
    fn number(&self, cell: CellId) -> CellId {
        self.places.binary_search(&Place { cell, hole: None }).map_or(CellId::NONE, CellId::new)
    }
}

/// A hole, as lines leave by it.
#[derive(Clone, Copy)]
struct Exit {
    bounds: Aabb,
    /// The number of its plane.
    plane: usize,
}

/// The exit of each place that is a hole, and for each of their planes a bit for each cell that is beyond it.
fn exits(tree: &Tree, front: &FrontGraph) -> (Vec<Option<Exit>>, Vec<Vec<u64>>) {
    let mut numbers = HashMap::new();
    let mut planes = Vec::new();
    let mut exits = vec![None; front.places.len()];
    for (place, exit) in front.places.iter().zip(&mut exits) {
        let Some(Hole { portal, side }) = place.hole else { continue };
        let Portal { plane, points, .. } = front.portals[portal];
        let key = (plane.normal.extend(plane.distance).to_array().map(f32::to_bits), side);
        let number = *numbers.entry(key).or_insert_with(|| {
            planes.push(if side == 0 { plane.as_dplane() } else { plane.as_dplane().flipped() });
            planes.len() - 1
        });
        *exit = Some(Exit { bounds: Aabb::around(points.of(&tree.portal_points).iter().copied()), plane: number });
    }
    let hulls = Hulls::new(tree);
    (exits, planes.into_par_iter().map(|plane| hulls.in_front_of(plane)).collect())
}

/// Turns the `direct` visibility between places into that between the tree's cells.
fn add_views_through_holes(
    tree: &Tree,
    front: &FrontGraph,
    direct: &Visibility,
    options: &Options,
) -> Visibility<'static> {
    let count = tree.cells.len();
    let (exits, beyond_planes) = exits(tree, front);
    let targets = Targets::new(tree.cells.iter().map(|cell| cell.bounds).collect());
    let level = options.simd.detect();
    let mut all = vec![0_u64; count.div_ceil(64)];
    for cell in 0..count {
        all[cell / 64] |= 1 << (cell % 64);
    }

    let row = |eye: usize| {
        let mut hidden = all.clone();
        for place in direct.visible_from(front.number(CellId::new(eye)).some()?, front.places.len()) {
            let cell = front.places[place.index()].cell.index();
            let has_lining = tree.cells.get(cell + 1).is_some_and(|next| next.flags.contains(CellFlags::LINING));
            for cell in cell..=cell + usize::from(has_lining) {
                hidden[cell / 64] &= !(1 << (cell % 64));
            }
            if let Some(Exit { bounds, plane }) = exits[place.index()] {
                let shaft = Shaft::new(tree.cells[eye].bounds, bounds);
                dispatch!(level, simd => targets.reveal(simd, &shaft, &beyond_planes[plane], &mut hidden));
            }
        }
        Some(hidden.iter().zip(&all).map(|(hidden, all)| hidden ^ all).collect::<Vec<u64>>())
    };
    let rows: Vec<_> = (0..count).into_par_iter().map(row).collect();
    Visibility::from_rows(rows.iter().map(|row| row.as_deref().unwrap_or(&all)))
}
