//! A scene's models, from their solids to their nodes, leaves and cells.

use crate::fill::{OnSurface, Reach};
use crate::model::Plan;
use crate::partition::{Bsp, Costs, Policy};
use crate::records::{self, Layout};
use crate::solids::{SolidSet, Solids};
use crate::soup::{self, Rooms};
use crate::{Options, cells};
use portcullis_format::stage::{Diagnostic, Error, Progress};
use portcullis_format::{EntityId, ModelId, Scene};
use portcullis_geom::Aabb;
use portcullis_geom::exact::PlaneBox;
use rayon::prelude::*;

/// The solids that are drawn, of every model.
pub(crate) struct Stock {
    solids: Solids,
    /// Each model's entity, and the box around all that it has.
    models: Vec<(EntityId, Aabb)>,
    outer: PlaneBox,
}

/// The world's partition.
pub(crate) struct World {
    pub bsp: Bsp,
    /// Only a mesh has them. Between brushes, the cells follow from the partition.
    pub rooms: Option<Rooms>,
    /// What the occupants reached, if the outside could not be filled.
    pub unsealed: Option<Reach>,
}

impl Stock {
    pub fn of_scene(scene: &Scene, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (mut solids, entities) = (Solids::of_scene(scene, diagnostics), records::model_entities(scene));
        let bounds = solids.model_bounds(&scene.triangles, entities.len());
        let outer = solids.enclose(&bounds);
        solids.drop_unseen();
        Self { solids, models: entities.into_iter().zip(bounds).collect(), outer }
    }

    pub fn set(&self, model: ModelId) -> SolidSet<'_> {
        SolidSet::of_model(&self.solids.planes, &self.solids.list, model)
    }

    pub fn plan<'a>(&self, policy: &'a Policy, progress: &'a dyn Progress) -> Plan<'a> {
        Plan { outer: self.outer, costs: Costs::LEAVES, policy, on_surface: OnSurface::Solid, progress }
    }

    /// The partitions of the world and of the brush entities.
    pub fn partition(
        &mut self,
        scene: &Scene,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<(World, Vec<Bsp>), Error> {
        let Solids { planes, list } = &mut self.solids;
        let brushes = list.iter().filter(|solid| solid.model == ModelId::WORLD);
        if brushes.clone().next().is_none() && !scene.triangles.is_empty() {
            let (bsp, rooms) = soup::partition(scene, planes, self.outer, &options.cutting, progress)?;
            return Ok((World { bsp, rooms: Some(rooms), unsealed: None }, self.partition_entities(progress)?));
        }
        let structural = brushes.filter(|solid| !solid.matter.is_detail()).count();
        let policy = Policy::for_brushes(&options.cutting, structural, planes, &self.outer);
        let occupants = options.fill.then_some(&scene.occupants[..]);
        let (world, entities) = rayon::join(
            || self.plan(&policy, progress).partition(&self.set(ModelId::WORLD), occupants),
            || self.partition_entities(progress),
        );
        let (bsp, unsealed) = world?;
        Ok((World { bsp, rooms: None, unsealed }, entities?))
    }

    fn partition_entities(&self, progress: &dyn Progress) -> Result<Vec<Bsp>, Error> {
        let policy = Policy::default();
        let partition = |model| Ok(self.plan(&policy, progress).partition(&self.set(ModelId::new(model)), None)?.0);
        (1..self.models.len()).into_par_iter().map(partition).collect()
    }

    /// The records of the partitions, and the world's cells and portals.
    pub fn lay_out(self, scene: &Scene, world: Bsp, mut rooms: Option<Rooms>, entities: Vec<Bsp>) -> Layout {
        let (Solids { mut planes, list }, mut layout) = (self.solids, Layout::new());
        drop(list);
        let mut has_triangles = vec![false; self.models.len()];
        scene.triangles.iter().for_each(|triangle| has_triangles[triangle.model.index()] = true);
        for (model, (mut bsp, (entity, bounds))) in [world].into_iter().chain(entities).zip(self.models).enumerate() {
            if bsp.entries.len() == 1 && has_triangles[model] {
                bsp = bsp.forked(&mut planes);
            }
            let leaf_ids = layout.add_model(scene, &planes, &bsp, entity, bounds);
            match rooms.take() {
                Some(rooms) => rooms.add_cells(&mut layout.tree, &bsp, &leaf_ids),
                None if model == 0 => cells::add_cells(&mut layout.tree, &planes, &bsp, &leaf_ids),
                None => {}
            }
        }
        layout
    }
}
