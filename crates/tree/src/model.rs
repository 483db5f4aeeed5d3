//! From one model's solids to its partition.

use crate::csg;
use crate::fill::{OnSurface, Reach, Survey};
use crate::matter::Fill;
use crate::partition::{Bsp, Costs, Partition};
use crate::solids::SolidSet;
use glam::DVec3;
use portcullis_format::Occupant;
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::exact::PlaneBox;

/// How a model is partitioned.
pub(crate) struct Plan<'a> {
    pub outer: PlaneBox,
    pub costs: Costs,
    /// Whose reach is kept open; `None` fills nothing.
    pub occupants: Option<(&'a [Occupant], OnSurface)>,
    pub progress: &'a dyn Progress,
}

impl Plan<'_> {
    /// The partition, and what the occupants reached if the outside could not be filled.
    pub fn partition(&self, set: &SolidSet) -> Result<(Bsp, Option<Reach>), Error> {
        let Self { outer, costs, occupants, progress } = *self;
        let split = |pieces, fill_at: &(dyn Fn(DVec3) -> Fill + Sync)| {
            let fill_at = &|point| Fill { seals: false, ..fill_at(point) };
            Partition { planes: set.planes, outer, costs, fill_at, progress }.split(pieces)
        };
        let pieces = csg::resolve_overlaps(set);
        let mut unsealed = None;
        if let Some((occupants, on_surface)) = occupants {
            let survey = Survey::new(set, &pieces, outer, progress)?;
            match survey.reach(occupants, on_surface) {
                Reach::Sealed(fills) => {
                    let interior = survey.filled(&fills);
                    return Ok((split(interior.keep_exposed(pieces), &|point| interior.fill_at(point))?, None));
                }
                reach => unsealed = Some(reach),
            }
        }
        Ok((split(pieces, &|point| set.fill_at(point))?, unsealed))
    }
}
