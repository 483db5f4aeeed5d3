//! The walk through the BSP tree from front to back, which lists the faces and sorts the objects.

use super::bits::Bits;
use crate::{ObjectId, Objects, World};
use glam::Vec3;
use portcullis_format::{Child, FaceId, MaterialFlags, ModelId, NodeId, Run, Tree, TriangleId};
use portcullis_geom::{Crossed, Frustum};

/// A face is turned away when the eye is this many units behind it. Its corners may lie a little off its plane.
pub(super) const BEHIND: f32 = 0.125;

/// Something that has its place in the order of blending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blended {
    /// A translucent face of the world.
    Face(FaceId),
    /// A visible object, whose translucent parts, if any, are drawn here.
    Object(ObjectId),
}

/// What the walk leaves out.
#[derive(Clone, Copy)]
pub(super) struct Filter<'a> {
    /// Whether it lists only the faces that are [wanted](Order::want).
    pub only_wanted: bool,
    pub frustum: &'a Frustum,
    pub drops_back_faces: bool,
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

/// The lists of a frame, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct Order {
    pub faces: Vec<FaceId>,
    /// In any order before the walk.
    pub objects: Vec<ObjectId>,
    pub blended: Vec<Blended>,
    pub opaque_pieces: Bits,
    /// How many faces were met, counting those that are turned away.
    pub met: usize,

    is_mesh: bool,
    wanted_faces: Bits,
    /// The nodes with a wanted face on or below them.
    wanted_nodes: Bits,
    parents: Vec<NodeId>,
    face_nodes: Vec<NodeId>,
    translucent_faces: Bits,
    translucent_count: usize,
    steps: Vec<Step>,
}

impl Order {
    pub fn new(world: &World) -> Self {
        let tree = &world.level.tree;
        let pieces = world.model_pieces(ModelId::WORLD);
        let mut order = Self {
            faces: Vec::with_capacity(pieces.len()),
            opaque_pieces: Bits::new(world.level.mesh.pieces.len()),
            is_mesh: tree
                .models
                .first()
                .is_some_and(|world| world.faces.of(&tree.faces).iter().all(|face| face.triangle != TriangleId::NONE)),
            wanted_faces: Bits::new(tree.faces.len()),
            wanted_nodes: Bits::new(tree.nodes.len()),
            parents: vec![NodeId::NONE; tree.nodes.len()],
            face_nodes: vec![NodeId::NONE; tree.faces.len()],
            translucent_faces: Bits::new(tree.faces.len()),
            steps: Vec::with_capacity(2 * tree.nodes.len() + 1),
            ..Self::default()
        };
        for (node, id) in tree.nodes.iter().zip((0..).map(NodeId)) {
            order.face_nodes.get_mut(node.faces.range()).unwrap_or_default().fill(id);
            for child in node.children {
                if let Some(parent) = order.parents.get_mut(child.0 as usize) {
                    *parent = id;
                }
            }
        }
        for piece in pieces {
            let material = world.level.scene.materials.get(piece.material.index());
            if material.is_some_and(|material| material.flags.contains(MaterialFlags::TRANSLUCENT)) {
                order.translucent_faces.insert(piece.face.index());
            }
        }
        order.translucent_count = order.translucent_faces.count();
        order.make_room_for(0);
        order
    }

    /// Empties the objects, and makes room for this many.
    pub fn make_room_for(&mut self, objects: usize) {
        self.objects.clear();
        self.objects.reserve(objects);
        self.blended.clear();
        self.blended.reserve(objects + self.translucent_count);
    }

    /// Empties the lists of faces.
    pub fn clear_faces(&mut self, world: &World) {
        self.faces.clear();
        self.met = 0;
        self.opaque_pieces.reset(world.level.mesh.pieces.len());
    }

    /// Makes `faces` the only ones that the walk lists.
    pub fn want(&mut self, faces: impl Iterator<Item = usize>) {
        self.wanted_faces.reset(self.face_nodes.len());
        self.wanted_nodes.reset(self.parents.len());
        faces.for_each(|face| self.want_too(face));
    }

    #[inline]
    fn want_too(&mut self, face: usize) {
        self.wanted_faces.insert(face);
        let mut node = self.face_nodes.get(face).copied().unwrap_or(NodeId::NONE);
        while let Some(&parent) = self.parents.get(node.index()).filter(|_| self.wanted_nodes.insert(node.index())) {
            node = parent;
        }
    }

    /// Lists the sorted faces at these `places`, which are about nearest first and all to be drawn, and sorts the objects.
    ///
    /// The tree has no better order for a mesh's opaque triangles, which cross its planes, so they stay as they come.
    pub fn sort(&mut self, world: &World, eye: Vec3, places: &[u32], objects: &Objects) {
        let filter = Filter { only_wanted: true, frustum: &Frustum::EVERYTHING, drops_back_faces: false };
        let sorted = &*world.level.occlusion.faces;
        let faces = places.iter().map(|&place| &sorted[place as usize]);
        if !self.is_mesh {
            self.want(faces.map(|face| face.face.index()));
            return self.walk(world, eye, filter, objects);
        }
        self.want(std::iter::empty());
        for face in faces.clone() {
            if self.translucent_count > 0 && self.translucent_faces.contains(face.face.index()) {
                self.want_too(face.face.index());
            } else {
                self.opaque_pieces.insert(face.piece.index());
            }
        }
        self.walk(world, eye, filter, objects);
        self.faces.clear();
        self.faces.extend(faces.map(|face| face.face));
    }

    /// Lists the faces from front to back, and sorts the objects by carrying them down the tree.
    pub fn walk(&mut self, world: &World, eye: Vec3, filter: Filter, objects: &Objects) {
        let tree = &world.level.tree;
        if let Some(model) = tree.models.first() {
            let planes = Some(filter.frustum.all_planes());
            self.steps.push(Step::Subtree { child: model.root, planes, objects: Run::from(0..self.objects.len()) });
        }
        // A damaged file's nodes may not be a tree.
        let mut budget = tree.nodes.len();
        while let Some(step) = self.steps.pop() {
            let (mut child, mut planes, mut carried) = match step {
                Step::Subtree { child, planes, objects } => (child, planes, objects),
                Step::Faces(node) => {
                    self.list_faces(world, eye, filter, tree.nodes[node.index()].faces);
                    continue;
                }
            };
            while let Some(node) = tree.nodes.get(child.0 as usize).filter(|_| budget > 0) {
                planes = planes.and_then(|planes| self.narrow(tree, filter, child, planes));
                if planes.is_none() && carried.count == 0 {
                    break;
                }
                budget -= 1;
                let is_behind = |point| node.plane.distance_to(point) < 0.0;
                let near = is_behind(eye);
                let is_far = |id| is_behind(objects.world_bounds(id).centre()) != near;
                let far_objects = split_off(&mut self.objects, &mut carried, is_far);
                let far = node.children[usize::from(!near)];
                if far_objects.count > 0 || self.is_wanted(filter, far) {
                    self.steps.push(Step::Subtree { child: far, planes, objects: far_objects });
                }
                if planes.is_some() && node.faces.count > 0 {
                    self.steps.push(Step::Faces(NodeId(child.0)));
                }
                child = node.children[usize::from(near)];
            }
            if carried.count > 0 {
                let in_leaf = &mut self.objects[carried.range()];
                let distance = |id: ObjectId| objects.world_bounds(id).centre().distance_squared(eye);
                in_leaf.sort_unstable_by_key(|&id| (distance(id).to_bits(), id));
                self.blended.extend(in_leaf.iter().copied().map(Blended::Object));
            }
        }
        self.blended.reverse();
    }

    #[inline]
    fn is_wanted(&self, filter: Filter, node: Child) -> bool {
        !filter.only_wanted || self.wanted_nodes.contains(node.0 as usize)
    }

    /// Which of `planes` pass through `node`; `None` if it has no face to list.
    #[inline]
    fn narrow(&self, tree: &Tree, filter: Filter, node: Child, planes: Crossed) -> Option<Crossed> {
        if !self.is_wanted(filter, node) {
            None
        } else if planes == Crossed::default() {
            Some(planes)
        } else {
            filter.frustum.narrow(tree.node_bounds.get(node.0 as usize)?.aabb, planes)
        }
    }

    #[inline]
    fn list_faces(&mut self, world: &World, eye: Vec3, filter: Filter, faces: Run) {
        let records = &*world.level.tree.faces;
        let pieces = &*world.level.mesh.face_pieces;
        let mut list = |index: usize| {
            self.met += 1;
            if filter.drops_back_faces && records[index].plane.distance_to(eye) < -BEHIND {
                return;
            }
            self.faces.push(FaceId::new(index));
            if self.translucent_faces.contains(index) {
                self.blended.push(Blended::Face(FaceId::new(index)));
            } else if let Some(piece) = pieces.get(index) {
                self.opaque_pieces.insert(piece.index());
            }
        };
        let range = if faces.of(records).is_empty() { 0..0 } else { faces.range() };
        if filter.only_wanted {
            self.wanted_faces.for_each_in(range, list);
        } else {
            range.for_each(&mut list);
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
