//! What to draw: the PVS, then the frustum and occlusion, then back faces; and all that is left in order of depth.

mod batches;
mod bits;
mod camera;
mod marks;
mod occlusion;
mod order;
mod queue;
mod reflection;
mod scene;

pub use batches::Batch;
pub use camera::{Camera, Culling, View};
pub use order::Blended;
pub use reflection::{MIRROR_DEPTH, MIRRORS_IN_VIEW, Reflection};

use crate::made_for::MadeFor;
use crate::{AreaPortals, ObjectId, Objects, World};
use bits::Bits;
use marks::Marks;
use occlusion::{Inputs, Occluding};
use order::{Filter, Order};
use portcullis_format::{CellId, FaceId, Level, ModelId};
use portcullis_geom::{Aabb, Frustum};
use portcullis_spatial::OcclusionBuffer;
use std::ops::ControlFlow::{Break, Continue};

/// In units. Nothing nearer occludes, since the renderer may cut it off, and rounding in a level's corners would show.
const NEAREST_OCCLUDER: f32 = 2.0;

/// How much is left after each step of culling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Cells that the PVS and the area portals leave.
    pub cells: usize,
    /// The world's faces.
    pub faces: usize,
    /// Those that the PVS and the area portals leave.
    pub after_pvs: usize,
    /// Those of them whose nodes reach into the frustum and, with occlusion, are not hidden.
    pub after_frustum: usize,
    /// Those of them that face the eye and, with occlusion, are not hidden. They are drawn.
    pub after_back_faces: usize,
}

/// The draw list of one view, and the memory to make it in. Keep one for each camera.
///
/// [`cull`](Self::cull) allocates only when there are more objects than ever before.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    made_for: MadeFor,
    cell: Option<CellId>,
    frustum: Frustum,
    counts: Counts,
    batches: Vec<Batch>,
    reflections: Vec<Reflection>,
    marks: Marks,
    occluding: Occluding,
    order: Order,
    /// The version of the marks that the order's nodes are marked for, if they are.
    ordered_marks: Option<u64>,
    found_objects: Bits,
}

impl Frame {
    /// An empty frame with room for all of `world`. It unpacks the tables that culling reads, if the file has them packed.
    pub fn new(world: &World) -> Self {
        let Level { tree, mesh, occlusion, .. } = &world.level;
        let _ = (&*tree.leaf_faces, &*tree.corners, &*mesh.face_pieces, &*occlusion.edges);
        Self {
            made_for: MadeFor::new(world),
            batches: Vec::with_capacity(world.model_pieces(ModelId::WORLD).len()),
            reflections: Vec::with_capacity(MIRRORS_IN_VIEW),
            marks: Marks::new(&world.level.tree),
            occluding: Occluding::new(world),
            order: Order::new(world),
            ..Self::default()
        }
    }

    /// Finds what to draw for `view`.
    ///
    /// # Panics
    /// If the frame, `objects` or `portals` were made for another level than `world`.
    pub fn cull(&mut self, world: &World, view: &View, objects: &Objects, portals: &AreaPortals) {
        self.cull_behind(world, view, objects, portals, |_| {});
    }

    /// As [`cull`](Self::cull), with occluders of the game's own, which `draw_occluders` draws into the empty buffer.
    ///
    /// # Panics
    /// As [`cull`](Self::cull).
    pub fn cull_behind(
        &mut self,
        world: &World,
        view: &View,
        objects: &Objects,
        portals: &AreaPortals,
        draw_occluders: impl FnOnce(&mut OcclusionBuffer),
    ) {
        self.cull_within(world, view, None, objects, portals, draw_occluders);
    }

    /// Finds what to draw in a mirror that another frame gave, by the PVS in front of it.
    ///
    /// # Panics
    /// As [`cull`](Self::cull).
    pub fn cull_reflection(
        &mut self,
        world: &World,
        reflection: &Reflection,
        objects: &Objects,
        portals: &AreaPortals,
    ) {
        self.cull_within(world, &reflection.view, Some(reflection), objects, portals, |_| {});
    }

    fn cull_within(
        &mut self,
        world: &World,
        view: &View,
        mirror: Option<&Reflection>,
        objects: &Objects,
        portals: &AreaPortals,
        draw_occluders: impl FnOnce(&mut OcclusionBuffer),
    ) {
        if self.made_for.is_unset() {
            *self = Self::new(world);
        }
        self.made_for.check(world, "Frame");
        objects.made_for.check(world, "Objects");
        portals.made_for.check(world, "AreaPortals");

        let own_cell = world.cell_at(view.pvs_eye);
        let eyes = mirror.map_or(own_cell.as_slice(), |reflection| world.mirror_cells(reflection.mirror));
        self.apply_pvs(world, if view.culling >= Culling::Pvs { eyes } else { &[] }, portals);
        self.frustum = *view.culled_frustum();
        self.find_objects(objects, view.culled_frustum());
        if view.culling == Culling::Occlusion {
            self.occluding.buffer.begin_in(view.eye, &view.frustum, NEAREST_OCCLUDER);
            draw_occluders(&mut self.occluding.buffer);
        } else {
            self.occluding.buffer.end();
        }
        self.list(world, view, objects);
        batches::merge(&world.level.mesh.pieces, &self.order.opaque_pieces, view.merge_gap, &mut self.batches);
        reflection::find(world, view, mirror, &self.order.opaque_pieces, &mut self.reflections);
    }

    /// With no `eyes`, it hides nothing.
    fn apply_pvs(&mut self, world: &World, eyes: &[CellId], portals: &AreaPortals) {
        let tree = &world.level.tree;
        let faces = tree.models.first().map_or(0, |model| model.faces.count as usize);
        self.counts = Counts { cells: tree.cells.len(), faces, after_pvs: faces, ..Counts::default() };
        self.cell = eyes.first().copied();
        if !eyes.is_empty() {
            self.marks.update(world, eyes, portals);
            self.counts.cells = self.marks.cells.count();
            self.counts.after_pvs = self.marks.face_count;
        }
    }

    /// Takes the objects that are in the PVS and the frustum.
    fn find_objects(&mut self, objects: &Objects, frustum: &Frustum) {
        self.order.make_room_for(objects.capacity());
        self.occluding.make_room_for(objects.capacity());
        self.found_objects.reset(objects.capacity());
        let mut consider = |id: ObjectId| {
            if self.found_objects.insert(id.index())
                && objects.get(id).is_some_and(|object| object.drawn)
                && frustum.touches(objects.world_bounds(id))
            {
                self.order.objects.push(id);
            }
        };
        if self.cell.is_none() {
            for (id, _) in objects.iter() {
                consider(id);
            }
        } else if objects.capacity() > 0 {
            let linked = self.marks.cells.iter().flat_map(|cell| objects.in_cell(CellId::new(cell)));
            linked.chain(objects.unhidden()).copied().for_each(consider);
        }
    }

    /// Culls the faces and the objects that are left, and puts them in order.
    fn list(&mut self, world: &World, view: &View, objects: &Objects) {
        let marks = self.cell.map(|_| &self.marks);
        let projection = self.occluding.buffer.projection().copied();
        if let Some(projection) = &projection {
            self.occluding.cull(&Inputs { world, marks, objects, in_view: &self.order.objects }, projection);
            self.order.objects.retain(|&id| self.occluding.buffer.may_show(objects.world_bounds(id)));
        }

        self.order.clear_faces(world);
        if projection.is_some() && !world.level.occlusion.nodes.is_empty() {
            self.order.sort(world, view.eye, &self.occluding.faces, objects);
            self.ordered_marks = None;
            self.counts.after_frustum = self.occluding.faces.len() + self.occluding.turned_away;
        } else {
            if let Some(marks) = marks.filter(|marks| self.ordered_marks != Some(marks.version)) {
                self.order.want(marks.faces.iter());
                self.ordered_marks = Some(marks.version);
            }
            let filter = Filter {
                only_wanted: marks.is_some(),
                frustum: view.culled_frustum(),
                drops_back_faces: view.culling != Culling::None,
            };
            self.order.walk(world, view.eye, filter, objects);
            self.counts.after_frustum = self.order.met;
        }
        self.counts.after_back_faces = self.order.faces.len();
    }

    /// Whether any part of `bounds` may show in the view that was last culled for. `false` is certain.
    pub fn may_show(&self, world: &World, bounds: Aabb) -> bool {
        self.frustum.touches(bounds) && self.occluding.buffer.may_show(bounds) && self.is_in_pvs(world, bounds)
    }

    fn is_in_pvs(&self, world: &World, bounds: Aabb) -> bool {
        let visit =
            |place: Option<_>| if place.is_none_or(|cell| self.may_see(cell)) { Break(()) } else { Continue(()) };
        self.cell.is_none() || world.try_each_place(&bounds.into(), visit).is_break()
    }

    /// The depths that the last view's occluders left.
    pub fn occlusion_buffer(&self) -> &OcclusionBuffer {
        &self.occluding.buffer
    }

    /// The views in the mirrors that it lists, the largest first. Cull each with a frame of its own.
    pub fn reflections(&self) -> &[Reflection] {
        &self.reflections
    }

    /// The cell whose PVS was used; in a mirror, the first of them.
    pub fn cell(&self) -> Option<CellId> {
        self.cell
    }

    /// Whether the PVS and the area portals left `cell`.
    pub fn may_see(&self, cell: CellId) -> bool {
        self.cell.is_none() || self.marks.cells.contains(cell.index())
    }

    /// What each step left.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// The world's faces from front to back. Reversed, they run from back to front.
    pub fn faces(&self) -> &[FaceId] {
        &self.order.faces
    }

    /// Those of the faces that are not translucent, as merged ranges in the order of their materials.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// The visible objects from front to back.
    pub fn objects(&self) -> &[ObjectId] {
        &self.order.objects
    }

    /// The translucent faces from back to front, with each visible object in its place among them by its centre.
    pub fn blended(&self) -> &[Blended] {
        &self.order.blended
    }
}
