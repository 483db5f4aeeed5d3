//! What to draw: the PVS, then the frustum against node bounds, then back faces, in one walk from front to back.

mod bits;
mod camera;
mod marks;
mod scene;

pub use camera::{Camera, Culling, View};

use crate::made_for::MadeFor;
use crate::{AreaPortals, ObjectId, Objects, World};
use bits::Bits;
use marks::Marks;
use portcullis_format::{CellId, Child, FaceId, MaterialFlags, MaterialId, ModelId, Node, NodeId, Piece, Run};
use portcullis_geom::{Crossed, Frustum};

/// A face is turned away when the eye is this many units behind it. Its corners may lie a little off its plane.
const BEHIND: f32 = 0.125;

/// One draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    /// What to bind.
    pub material: MaterialId,
    /// In the level's index buffer.
    pub indices: Run,
}

/// Something that has its place in the order of blending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blended {
    /// A translucent face of the world.
    Face(FaceId),
    /// A visible object, whose translucent parts, if any, are drawn here.
    Object(ObjectId),
}

/// How much is left after each step of culling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Cells that the PVS and the area portals leave.
    pub cells: usize,
    /// The world's faces.
    pub faces: usize,
    /// Those that the PVS and the area portals leave.
    pub after_pvs: usize,
    /// Those of them whose nodes reach into the frustum.
    pub after_frustum: usize,
    /// Those of them that face the eye.
    pub after_back_faces: usize,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// `planes` is `None` where the faces are culled and only objects are left to order.
    Subtree {
        child: Child,
        planes: Option<Crossed>,
        objects: Run,
    },
    Faces(NodeId),
}

/// The draw list of one view, and the memory to make it in. Keep one for each camera.
///
/// [`cull`](Self::cull) allocates only when there are more objects than ever before.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    made_for: MadeFor,
    cell: Option<CellId>,
    counts: Counts,
    faces: Vec<FaceId>,
    batches: Vec<Batch>,
    objects: Vec<ObjectId>,
    blended: Vec<Blended>,

    marks: Marks,
    translucent_faces: Bits,
    opaque_pieces: Bits,
    found_objects: Bits,
    steps: Vec<Step>,
}

impl Frame {
    /// An empty frame with room for all of `world`.
    pub fn new(world: &World) -> Self {
        let tree = &world.level.tree;
        let pieces = world.model_pieces(ModelId::WORLD);
        let mut translucent_faces = Bits::new(tree.faces.len());
        for piece in pieces {
            let material = world.level.scene.materials.get(piece.material.index());
            if material.is_some_and(|material| material.flags.contains(MaterialFlags::TRANSLUCENT)) {
                translucent_faces.insert(piece.face.index());
            }
        }
        Self {
            made_for: MadeFor::new(world),
            faces: Vec::with_capacity(pieces.len()),
            batches: Vec::with_capacity(pieces.len()),
            blended: Vec::with_capacity(translucent_faces.count()),
            marks: Marks::new(tree),
            translucent_faces,
            opaque_pieces: Bits::new(world.level.mesh.pieces.len()),
            steps: Vec::with_capacity(2 * tree.nodes.len() + 1),
            ..Self::default()
        }
    }

    /// Finds what to draw for `view`.
    ///
    /// # Panics
    /// If the frame, `objects` or `portals` were made for another level than `world`.
    pub fn cull(&mut self, world: &World, view: &View, objects: &Objects, portals: &AreaPortals) {
        if self.made_for.is_unset() {
            *self = Self::new(world);
        }
        self.made_for.check(world, "Frame");
        objects.made_for.check(world, "Objects");
        portals.made_for.check(world, "AreaPortals");
        let tree = &world.level.tree;
        let faces = tree.models.first().map_or(0, |model| model.faces.count as usize);
        self.counts = Counts { cells: tree.cells.len(), faces, after_pvs: faces, ..Counts::default() };
        self.cell = world.cell_at(view.pvs_eye).filter(|_| view.culling == Culling::Pvs);
        if let Some(cell) = self.cell {
            self.marks.update(world, cell, portals);
            self.counts.cells = self.marks.cells.count();
            self.counts.after_pvs = self.marks.faces.count();
        }
        let frustum = if view.culling == Culling::None { &Frustum::EVERYTHING } else { &view.frustum };
        self.find_objects(objects, frustum);
        self.walk(world, view, frustum, objects);
        self.counts.after_back_faces = self.faces.len();
        self.merge(&world.level.mesh.pieces, view.merge_gap);
    }

    /// The cell whose PVS was used.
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
        &self.faces
    }

    /// Those of the faces that are not translucent, as merged ranges in the order of their materials.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// The visible objects from front to back.
    pub fn objects(&self) -> &[ObjectId] {
        &self.objects
    }

    /// The translucent faces from back to front, with each visible object in its place among them by its centre.
    pub fn blended(&self) -> &[Blended] {
        &self.blended
    }

    fn find_objects(&mut self, objects: &Objects, frustum: &Frustum) {
        self.objects.clear();
        self.objects.reserve(objects.capacity());
        self.blended.clear();
        self.blended.reserve(objects.capacity() + self.translucent_faces.count());
        self.found_objects.reset(objects.capacity());
        let consider = |id: ObjectId| {
            if self.found_objects.insert(id.index())
                && objects.get(id).is_some_and(|object| object.drawn)
                && frustum.touches(objects.world_bounds(id))
            {
                self.objects.push(id);
            }
        };
        if self.cell.is_some() {
            let linked = self.marks.cells.iter().flat_map(|cell| objects.in_cell(CellId::new(cell)));
            linked.chain(objects.unhidden()).copied().for_each(consider);
        } else {
            objects.iter().map(|(id, _)| id).for_each(consider);
        }
    }

    /// Lists the faces from front to back, and sorts the objects by carrying them down the tree.
    fn walk(&mut self, world: &World, view: &View, frustum: &Frustum, objects: &Objects) {
        let tree = &world.level.tree;
        self.faces.clear();
        self.opaque_pieces.reset(world.level.mesh.pieces.len());
        let all = Run::from(0..self.objects.len());
        let root = tree.models.first().map(|model| model.root);
        self.steps.extend(root.map(|child| Step::Subtree { child, planes: Some(frustum.all_planes()), objects: all }));
        // A damaged file's nodes may not be a tree.
        let mut budget = tree.nodes.len();
        while let Some(step) = self.steps.pop() {
            let (mut child, mut planes, mut carried) = match step {
                Step::Subtree { child, planes, objects } => (child, planes, objects),
                Step::Faces(node) => {
                    self.list_faces(world, view, &tree.nodes[node.index()]);
                    continue;
                }
            };
            while let Some(node) = tree.nodes.get(child.0 as usize).filter(|_| budget > 0) {
                let is_marked = self.cell.is_none() || self.marks.nodes.contains(child.0 as usize);
                let bounds = tree.node_bounds.get(child.0 as usize).filter(|_| is_marked);
                planes = planes.zip(bounds).and_then(|(planes, bounds)| frustum.narrow(bounds.aabb, planes));
                if planes.is_none() && carried.count == 0 {
                    break;
                }
                budget -= 1;
                let is_behind = |point| node.plane.distance_to(point) < 0.0;
                let near = is_behind(view.eye);
                let far_objects = split_off(&mut self.objects, &mut carried, |id| {
                    is_behind(objects.world_bounds(id).centre()) != near
                });
                self.steps.push(Step::Subtree {
                    child: node.children[usize::from(!near)],
                    planes,
                    objects: far_objects,
                });
                if planes.is_some() && node.faces.count > 0 {
                    self.steps.push(Step::Faces(NodeId(child.0)));
                }
                child = node.children[usize::from(near)];
            }
            if carried.count > 0 {
                let in_leaf = &mut self.objects[carried.range()];
                let distance = |id: ObjectId| objects.world_bounds(id).centre().distance_squared(view.eye);
                in_leaf.sort_unstable_by_key(|&id| (distance(id).to_bits(), id));
                self.blended.extend(in_leaf.iter().copied().map(Blended::Object));
            }
        }
        self.blended.reverse();
    }

    fn list_faces(&mut self, world: &World, view: &View, node: &Node) {
        for (face, index) in node.faces.of(&world.level.tree.faces).iter().zip(node.faces.range()) {
            if self.cell.is_some() && !self.marks.faces.contains(index) {
                continue;
            }
            self.counts.after_frustum += 1;
            if view.culling != Culling::None && face.plane.distance_to(view.eye) < -BEHIND {
                continue;
            }
            self.faces.push(FaceId::new(index));
            if self.translucent_faces.contains(index) {
                self.blended.push(Blended::Face(FaceId::new(index)));
            } else if let Some(piece) = world.level.mesh.face_pieces.get(index) {
                self.opaque_pieces.insert(piece.index());
            }
        }
    }

    fn merge(&mut self, pieces: &[Piece], merge_gap: u32) {
        self.batches.clear();
        for &Piece { indices, material, .. } in self.opaque_pieces.iter().filter_map(|piece| pieces.get(piece)) {
            let gap = |last: &Batch| indices.first.wrapping_sub(last.indices.range().end as u32);
            match self.batches.last_mut().filter(|last| last.material == material && gap(last) <= merge_gap) {
                Some(last) => last.indices = (last.indices.first as usize..indices.range().end).into(),
                None => self.batches.push(Batch { material, indices }),
            }
        }
    }
}

/// Moves the objects of `run` that `leave` to its end, and takes them out of it.
#[inline]
fn split_off(objects: &mut [ObjectId], run: &mut Run, leave: impl Fn(ObjectId) -> bool) -> Run {
    let range = run.range();
    let mut kept_end = run.first as usize;
    for index in range.clone() {
        if !leave(objects[index]) {
            objects.swap(kept_end, index);
            kept_end += 1;
        }
    }
    *run = (range.start..kept_end).into();
    (kept_end..range.end).into()
}
