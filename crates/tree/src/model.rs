//! From one model's solids to its partition.

use crate::fill::{Cracks, OnSurface, Reach, Survey};
use crate::matter::Fill;
use crate::partition::{Bsp, Costs, Partition, Policy};
use crate::piece::Piece;
use crate::solids::SolidSet;
use crate::{bridge, csg};
use glam::DVec3;
use portcullis_format::Occupant;
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::exact::PlaneBox;

/// How a model is partitioned.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub outer: PlaneBox,
    pub costs: Costs,
    pub policy: &'a Policy,
    pub on_surface: OnSurface,
    pub progress: &'a dyn Progress,
}

/// A model's pieces, and what its occupants reach.
pub(crate) struct Explored<'a> {
    pieces: Vec<Piece>,
    survey: Survey<'a>,
    pub reach: Reach,
    /// Whether cracks were filled to keep it from leaking.
    pub is_bridged: bool,
}

impl Plan<'_> {
    /// The partition, and what `occupants` reached if the outside could not be filled. With none, nothing is filled.
    pub fn partition(&self, set: &SolidSet, occupants: Option<&[Occupant]>) -> Result<(Bsp, Option<Reach>), Error> {
        let Self { outer, costs, policy, progress, .. } = *self;
        let split = |pieces, fill_at: &(dyn Fn(DVec3) -> Fill + Sync)| {
            let fill_at = &|point| Fill { contents: fill_at(point).contents, ..Fill::default() };
            Partition { planes: set.planes, outer, costs, policy, fill_at: Some(fill_at), progress }.split(pieces)
        };
        let (pieces, unsealed) = match occupants.map(|occupants| self.explore(set, occupants)).transpose()? {
            Some(Explored { pieces, survey, reach: Reach::Sealed(fills), .. }) => {
                let interior = survey.filled(&fills);
                return Ok((split(interior.keep_exposed(pieces), &|point| interior.fill_at(point))?, None));
            }
            Some(Explored { pieces, reach, is_bridged: false, .. }) => (pieces, Some(reach)),
            explored => (csg::resolve_overlaps(set), explored.map(|explored| explored.reach)),
        };
        Ok((split(pieces, &|point| set.fill_at(point))?, unsealed))
    }

    /// Floods from `occupants`. If they leak, it tries again with the cracks filled.
    pub fn explore<'a>(&self, set: &SolidSet<'a>, occupants: &[Occupant]) -> Result<Explored<'a>, Error> {
        let attempt = |solids: &SolidSet, is_bridged: bool| {
            let pieces = csg::resolve_overlaps(solids);
            let survey = Survey::new(set.planes, &pieces, self.outer, &|point| solids.fill_at(point), self.progress)?;
            let reach = survey.reach(occupants, self.on_surface, Cracks::Open);
            Ok::<_, Error>(Explored { pieces, survey, reach, is_bridged })
        };
        let mut explored = attempt(set, false)?;
        if let Reach::Leak(_) = explored.reach {
            let mut solids = bridge::across_cracks(set, &self.outer);
            if !solids.is_empty() {
                drop(explored);
                solids.extend_from_slice(set.solids);
                explored = attempt(&SolidSet::new(set.planes, &solids), true)?;
            }
        }
        if let Reach::Leak(_) = explored.reach {
            explored.reach = explored.survey.reach(occupants, self.on_surface, Cracks::Shut);
        }
        Ok(explored)
    }
}
