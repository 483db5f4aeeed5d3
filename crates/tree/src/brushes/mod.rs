//! From brushes to partitions.
//!
//! Each brush becomes an exact convex solid ([`solids`]), and [`csg`] removes what other brushes cover of its sides.
//! A [`flood`] from the entities finds the [`interior`], and only the sides that face it divide the [`model`].

mod bridge;
mod cells;
mod csg;
mod flood;
mod hull;
mod interior;
mod kind;
mod model;
mod sealing;
mod solids;

pub(crate) use cells::add_cells;
pub(crate) use flood::Reach;
pub(crate) use hull::BevelledBrushes;
pub(crate) use solids::{Solid, SolidSet, Solids};

use crate::Options;
use crate::layout::World;
use crate::partition::{Bsp, Costs, Policy};
use flood::OnSurface;
use model::{Flooded, ModelBuilder};
use portcullis_format::stage::{Error, Progress};
use portcullis_format::{ModelId, Occupant, Scene};
use portcullis_geom::Aabb;
use portcullis_geom::exact::PlaneBox;
use rayon::prelude::*;

/// The brushes that are drawn, of every model.
pub(crate) struct Brushes {
    pub solids: Solids,
    /// For each model, the box around its brushes, drawn or not, and its triangles.
    pub model_bounds: Vec<Aabb>,
    /// A box around all of those.
    pub outer: PlaneBox,
}

impl Brushes {
    pub fn new(scene: &Scene, mut solids: Solids) -> Self {
        let model_bounds = solids.model_bounds(&scene.triangles, scene.model_count());
        let outer = solids.enclose(&model_bounds);
        solids.drop_unseen();
        Self { solids, model_bounds, outer }
    }

    pub fn world_is_empty(&self) -> bool {
        self.solids.list.iter().all(|solid| solid.model != ModelId::WORLD)
    }

    /// The partitions of the world and of the brush entities.
    pub fn partition(
        &mut self,
        scene: &Scene,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<(World, Vec<Bsp>), Error> {
        let is_structure = |solid: &&Solid| solid.model == ModelId::WORLD && !solid.kind.is_detail();
        let structural = self.solids.list.iter().filter(is_structure).count();
        let policy = Policy::for_brushes(&options.cutting, structural, &mut self.solids.planes, &self.outer);
        let partition_world = || {
            let builder = self.builder(&policy, progress);
            let set = self.solids.of_model(ModelId::WORLD);
            if options.fill { builder.filled(&set, &scene.occupants) } else { Ok((builder.unfilled(&set)?, None)) }
        };
        let (world, entities) = rayon::join(partition_world, || self.partition_entities(progress));
        let (bsp, unsealed) = world?;
        Ok((World::Brushes { bsp, unsealed }, entities?))
    }

    /// The partition of each model after the world.
    pub fn partition_entities(&self, progress: &dyn Progress) -> Result<Vec<Bsp>, Error> {
        let policy = Policy::default();
        let partition = |model| self.builder(&policy, progress).unfilled(&self.solids.of_model(ModelId::new(model)));
        (1..self.model_bounds.len()).into_par_iter().map(partition).collect()
    }

    /// Finds what `occupants` reach in the world.
    pub fn flood_world(&self, occupants: &[Occupant], progress: &dyn Progress) -> Result<Flooded<'_>, Error> {
        self.builder(&Policy::default(), progress).flood(&self.solids.of_model(ModelId::WORLD), occupants)
    }

    fn builder<'a>(&self, policy: &'a Policy, progress: &'a dyn Progress) -> ModelBuilder<'a> {
        ModelBuilder { outer: self.outer, costs: Costs::LEAVES, policy, on_surface: OnSurface::Solid, progress }
    }
}
