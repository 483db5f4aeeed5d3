//! From one model's solids to its partition.

use super::flood::{Cracks, OnSurface, Reach, RoughTree};
use super::interior::Interior;
use super::{SolidSet, bridge, csg, sealing};
use crate::partition::piece::Piece;
use crate::partition::{Bsp, Costs, Fill, Partition, Policy};
use glam::DVec3;
use portcullis_format::Occupant;
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::exact::{PlaneBox, Planes};

/// How a model is partitioned.
pub(super) struct ModelBuilder<'a> {
    pub outer: PlaneBox,
    pub costs: Costs,
    pub policy: &'a Policy,
    pub on_surface: OnSurface,
    pub progress: &'a dyn Progress,
}

/// A model's pieces, and what its occupants reach.
pub(crate) struct Flooded<'a> {
    pieces: Vec<Piece>,
    rough_tree: RoughTree<'a>,
    pub reach: Reach,
    /// Whether cracks were filled or detail was made structure, to keep it from leaking.
    pub is_changed: bool,
}

impl Flooded<'_> {
    fn leaks(&self) -> bool {
        matches!(self.reach, Reach::Leak(_))
    }
}

impl ModelBuilder<'_> {
    /// The partition with its outside left open.
    pub fn unfilled(&self, set: &SolidSet) -> Result<Bsp, Error> {
        self.split(set.planes, csg::resolve_overlaps(set), |point| set.fill_at(point))
    }

    /// The partition with all that `occupants` cannot reach filled. If they are not sealed in, nothing is filled, and
    /// what they reached is returned too.
    pub fn filled(&self, set: &SolidSet, occupants: &[Occupant]) -> Result<(Bsp, Option<Reach>), Error> {
        let Flooded { pieces, rough_tree, reach, is_changed } = self.flood(set, occupants)?;
        if let Reach::Sealed(fills) = reach {
            let interior = Interior::new(rough_tree, &fills);
            let bsp = self.split(set.planes, interior.keep_exposed(pieces), |point| interior.fill_at(point))?;
            return Ok((bsp, None));
        }
        drop(rough_tree);
        // Changes that did not stop the leak are undone.
        let pieces = if is_changed { csg::resolve_overlaps(set) } else { pieces };
        Ok((self.split(set.planes, pieces, |point| set.fill_at(point))?, Some(reach)))
    }

    /// Floods from `occupants`. If they leak, it tries again with the detail that may seal, then with the cracks
    /// bridged, and then with all cracks shut.
    pub fn flood<'a>(&self, set: &SolidSet<'a>, occupants: &[Occupant]) -> Result<Flooded<'a>, Error> {
        let attempt = |solids: &SolidSet, is_changed: bool| -> Result<Flooded<'a>, Error> {
            let pieces = csg::resolve_overlaps(solids);
            let fill_at = |point| solids.fill_at(point);
            let rough_tree = RoughTree::new(set.planes, &pieces, self.outer, &fill_at, self.progress)?;
            let reach = rough_tree.reach(occupants, self.on_surface, Cracks::Open);
            Ok(Flooded { pieces, rough_tree, reach, is_changed })
        };
        let mut flooded = attempt(set, false)?;
        let mut promoted = None;
        if flooded.leaks() && set.solids.iter().any(sealing::may_seal) {
            match sealing::promote(set, &flooded.pieces, &flooded.rough_tree, occupants) {
                Ok(solids) => promoted = Some(solids),
                Err(leak) => return Ok(Flooded { reach: Reach::Leak(leak), ..flooded }),
            }
        }
        let promoted = promoted.as_ref().map(|solids| SolidSet::new(set.planes, solids));
        if let Some(promoted) = &promoted {
            drop(flooded);
            flooded = attempt(promoted, true)?;
        }
        let set = promoted.as_ref().unwrap_or(set);
        if flooded.leaks() {
            let mut solids = bridge::across_cracks(set, &self.outer);
            if !solids.is_empty() {
                drop(flooded);
                solids.extend_from_slice(set.solids);
                flooded = attempt(&SolidSet::new(set.planes, &solids), true)?;
            }
        }
        if flooded.leaks() {
            flooded.reach = flooded.rough_tree.reach(occupants, self.on_surface, Cracks::Shut);
        }
        Ok(flooded)
    }

    fn split(&self, planes: &Planes, pieces: Vec<Piece>, fill_at: impl Fn(DVec3) -> Fill + Sync) -> Result<Bsp, Error> {
        let Self { outer, costs, policy, progress, .. } = *self;
        // From here on, leaves with the same contents are alike, whatever brushes they came from.
        let contents_at = |point| Fill { contents: fill_at(point).contents, ..Fill::default() };
        Partition { planes, outer, costs, policy, fill_at: Some(&contents_at), is_open_around: &|_| false, progress }
            .split(pieces)
    }
}
