//! A scene's models, from their solids to their nodes, leaves and cells.

use crate::faces::{self, Boundary, FaceMesh};
use crate::fill::{OnSurface, Reach};
use crate::model::Plan;
use crate::partition::{Bsp, Costs, Policy};
use crate::records::{self, Layout};
use crate::solids::{SolidSet, Solids};
use crate::soup::{self, Rooms};
use crate::{Options, cells};
use portcullis_format::stage::{Diagnostic, Error, Progress};
use portcullis_format::{EntityId, LeafId, ModelId, NodeId, Scene, Tree, TriangleId};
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
        let mut solids = Solids::of_scene(scene, diagnostics);
        let entities = records::model_entities(scene);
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

    /// The records of the partitions and their faces, and the world's cells and portals.
    pub fn lay_out(
        mut self,
        scene: &Scene,
        world: Bsp,
        rooms: Option<Rooms>,
        entities: Vec<Bsp>,
        split_triangles: bool,
    ) -> Tree<'static> {
        let mut triangles = vec![Vec::new(); self.models.len()];
        for (index, triangle) in scene.triangles.iter().enumerate() {
            triangles[triangle.model.index()].push(TriangleId::new(index));
        }
        let mut layout = Layout::new();
        let mut models = Vec::new();
        for (model, mut bsp) in [world].into_iter().chain(entities).enumerate() {
            if bsp.entries.len() == 1 && !triangles[model].is_empty() {
                bsp = bsp.forked(&mut self.solids.planes);
            }
            let (entity, bounds) = self.models[model];
            let first_node = layout.tree.nodes.len();
            let leaf_ids = layout.add_model(&self.solids.planes, &bsp, entity, bounds);
            models.push((bsp, first_node, leaf_ids));
        }

        let Layout { mut tree, parts_rooms } = layout;
        let planes = &self.solids.planes;
        let of_model = |(model, (bsp, first_node, leaf_ids)): (usize, &(Bsp, usize, Vec<LeafId>))| {
            let boundary = Boundary::new(scene, &self.set(ModelId::new(model)), bsp, *first_node, leaf_ids);
            let splits = |node: NodeId| split_triangles && parts_rooms[node.index()];
            let mut mesh = FaceMesh::of_boundary(&tree, planes, boundary.faces);
            mesh.append(FaceMesh::of_triangles(scene, &tree, &triangles[model], splits));
            (mesh, boundary.leaf_boxes)
        };
        let (meshes, leaf_boxes): (Vec<_>, Vec<_>) = models.par_iter().enumerate().map(of_model).unzip();
        for (leaf, bounds) in leaf_boxes.into_iter().flatten().filter(|&(leaf, _)| leaf != LeafId::SOLID) {
            let leaf = &mut tree.leaves.to_mut()[leaf.index()];
            leaf.bounds = leaf.bounds.union(bounds);
        }
        let (world, _, leaf_ids) = &models[0];
        match rooms {
            Some(rooms) => rooms.add_cells(&mut tree, world, leaf_ids),
            None => cells::add_cells(&mut tree, planes, world, leaf_ids),
        }
        faces::store(&mut tree, meshes);
        tree
    }
}
