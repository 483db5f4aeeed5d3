//! Culling from the eye: the world's faces are visited nearest first, and each that shows is drawn into the buffer.

use super::bits::Bits;
use super::marks::Marks;
use super::order::BEHIND;
use super::queue::{DepthQueue, Queued};
use crate::{ObjectId, Objects, World};
use fearless_simd::{dispatch, prelude::*};
use portcullis_format::{LANES, Occluder, Occlusion, Run};
use portcullis_geom::simd::ones;
use portcullis_spatial::{OcclusionBuffer, Outline, Projection};

/// Of the buffer, in pixels, whatever the picture's size. More would hide little more, and take longer to fill.
const SIZE: [u16; 2] = [128, 72];
/// An occluder is drawn if its area is at least this share of its depth squared: about five pixels, seen squarely.
const LEAST_SHARE: f32 = 0.002;
/// A node of this many pixels or fewer is not worth testing further.
const TINY: u32 = 9;

/// Where a face or a node hangs in the hierarchy: its parent's index times [`LANES`], plus its lane.
type Slot = u32;

/// The memory of the occlusion step.
#[derive(Clone, Debug, Default)]
pub(super) struct Occluding {
    pub buffer: OcclusionBuffer,
    /// The world's faces that may show, about nearest first, by their places among the sorted ones.
    pub faces: Vec<u32>,
    /// How many others were dropped for facing away.
    pub turned_away: usize,
    queue: DepthQueue,
    /// For each node, a bit for each lane that has a face in the PVS, and the version of the marks that gave them.
    marked_lanes: Vec<u8>,
    marks_version: u64,
    /// For each node, a bit for each lane that is used.
    used_lanes: Vec<u8>,
    face_slots: Vec<Slot>,
    node_slots: Vec<Slot>,
    /// The occluders that are in the buffer, of the world and of the model being drawn.
    drawn: Bits,
    /// The world's occluders that have been drawn or passed over.
    considered: Bits,
}

/// What one frame is culled with.
pub(super) struct Inputs<'a> {
    pub world: &'a World<'a>,
    /// `None` where the PVS hides nothing.
    pub marks: Option<&'a Marks>,
    pub objects: &'a Objects,
    /// The objects in view.
    pub in_view: &'a [ObjectId],
}

impl Occluding {
    pub fn new(world: &World) -> Self {
        let Occlusion { nodes, faces, occluders, .. } = &world.level.occlusion;
        let face_count = world.level.tree.faces.len();
        let mut occluding = Self {
            buffer: OcclusionBuffer::new(SIZE[0], SIZE[1]),
            faces: Vec::with_capacity(face_count),
            queue: DepthQueue::with_capacity(nodes.len() * LANES + 1),
            marked_lanes: vec![0; nodes.len()],
            used_lanes: vec![0; nodes.len()],
            face_slots: vec![Slot::MAX; face_count],
            node_slots: vec![Slot::MAX; nodes.len()],
            drawn: Bits::new(occluders.len()),
            considered: Bits::new(occluders.len()),
            ..Self::default()
        };
        for (index, node) in nodes.iter().enumerate() {
            for (lane, &child) in node.children.iter().enumerate() {
                let slot = match faces.get(node.faces[lane].range()).unwrap_or_default() {
                    [] => None,
                    [only] => occluding.face_slots.get_mut(only.face.index()),
                    _ => occluding.node_slots.get_mut(child as usize).filter(|_| child as usize > index),
                };
                // In a damaged file a child may have two parents. It is left to the first, so that the walk ends.
                if let Some(slot @ &mut Slot::MAX) = slot {
                    *slot = (index * LANES + lane) as Slot;
                    occluding.used_lanes[index] |= 1 << lane;
                }
            }
        }
        occluding
    }

    /// Makes room for this many objects.
    pub fn make_room_for(&mut self, objects: usize) {
        self.queue.make_room_for(self.node_slots.len() * LANES + 1 + objects);
    }

    /// Finds the faces that may show, and leaves the buffer filled. It has been begun through `projection`.
    pub fn cull(&mut self, inputs: &Inputs, projection: &Projection) {
        let level = &inputs.world.level;
        if let Some(marks) = inputs.marks.filter(|marks| marks.version != self.marks_version) {
            self.mark_lanes(marks);
        }
        self.faces.clear();
        self.drawn.reset(level.occlusion.occluders.len());
        self.considered.reset(level.occlusion.occluders.len());
        self.turned_away = 0;
        self.queue.clear();
        dispatch!(inputs.world.simd, simd => self.walk(simd, inputs, projection));
    }

    fn mark_lanes(&mut self, marks: &Marks) {
        self.marks_version = marks.version;
        self.marked_lanes.fill(0);
        marks.faces.for_each_in(0..self.face_slots.len(), |face| {
            let mut slot = self.face_slots[face] as usize;
            while let Some(lanes) = self.marked_lanes.get_mut(slot / LANES) {
                if std::mem::replace(lanes, *lanes | 1 << (slot % LANES)) != 0 {
                    break;
                }
                slot = self.node_slots[slot / LANES] as usize;
            }
        });
    }

    #[inline(always)]
    fn walk<S: Simd>(&mut self, simd: S, inputs: &Inputs, projection: &Projection) {
        let occlusion = &inputs.world.level.occlusion;
        let nodes = &*occlusion.nodes;
        self.queue_objects(simd, inputs, projection);
        if !nodes.is_empty() {
            self.open(simd, inputs, projection, 0);
        }
        while let Some(Queued { item, screen_box }) = self.queue.pop() {
            if !self.buffer.shows(simd, screen_box) {
                continue;
            }
            let Some(node) = nodes.get(item as usize / LANES) else {
                self.draw_object(simd, inputs, projection, inputs.in_view[!item as usize]);
                continue;
            };
            let lane = item as usize % LANES;
            let faces = node.faces[lane];
            if faces.count == 1 {
                self.faces.push(faces.first);
                let id = occlusion.faces[faces.first as usize].occluder as usize;
                if let Some(occluder) = occlusion.occluders.get(id)
                    && self.considered.insert(id)
                    && occluder.area * screen_box.closeness * screen_box.closeness > LEAST_SHARE
                {
                    self.draw(simd, occlusion, projection, id, occluder);
                }
            } else if screen_box.area() <= TINY {
                self.take_whole(inputs, projection, faces);
            } else {
                self.open(simd, inputs, projection, node.children[lane] as usize);
            }
        }
    }

    /// Queues the children of a node that are in the PVS and the picture, and not turned away.
    #[inline(always)]
    fn open<S: Simd>(&mut self, simd: S, inputs: &Inputs, projection: &Projection, index: usize) {
        let occlusion = &inputs.world.level.occlusion;
        let node = &occlusion.nodes[index];
        let boxes = projection.project_boxes(simd, &node.corners);
        let in_view = boxes.on_screen & self.lanes(inputs, index);
        let mut turned_away = 0;
        for lane in ones(in_view.into()).map(|lane| lane % LANES) {
            let faces = node.faces[lane];
            let is_behind = occlusion.faces[faces.first as usize].plane.distance_to(projection.eye()) < -BEHIND;
            turned_away |= u8::from(is_behind & (faces.count == 1)) << lane;
        }
        self.turned_away += turned_away.count_ones() as usize;
        for lane in ones((in_view & !turned_away).into()) {
            self.queue.push(Queued { item: (index * LANES + lane) as u32, screen_box: boxes.get(lane) });
        }
    }

    /// Takes the faces of a node that is too small in the picture to be worth testing further.
    #[inline]
    fn take_whole(&mut self, inputs: &Inputs, projection: &Projection, run: Run) {
        let faces = run.of(&inputs.world.level.occlusion.faces);
        let mut end = self.faces.len();
        self.faces.resize(end + faces.len(), 0);
        for (face, place) in faces.iter().zip(run.first..) {
            let is_in_pvs = inputs.marks.is_none_or(|marks| marks.faces.contains(face.face.index()));
            let is_behind = face.plane.distance_to(projection.eye()) < -BEHIND;
            self.faces[end] = place;
            end += usize::from(is_in_pvs & !is_behind);
            self.turned_away += usize::from(is_in_pvs & is_behind);
        }
        self.faces.truncate(end);
    }

    #[inline(always)]
    fn lanes(&self, inputs: &Inputs, node: usize) -> u8 {
        if inputs.marks.is_some() { self.marked_lanes[node] } else { self.used_lanes[node] }
    }

    /// Queues the objects that hide things, each as the complement of its place among those in view.
    #[inline(always)]
    fn queue_objects<S: Simd>(&mut self, simd: S, inputs: &Inputs, projection: &Projection) {
        for (&id, place) in inputs.in_view.iter().zip(0_u32..).filter(|&(&id, _)| inputs.objects.occludes(id)) {
            let bounds = inputs.objects.world_bounds(id);
            let corners = [bounds.min, bounds.max].map(|corner| corner.to_array().map(|at| [at; LANES]));
            let boxes = projection.project_boxes(simd, &corners);
            if boxes.on_screen & 1 != 0 {
                self.queue.push(Queued { item: !place, screen_box: boxes.get(0) });
            }
        }
    }

    #[inline(always)]
    fn draw_object<S: Simd>(&mut self, simd: S, inputs: &Inputs, projection: &Projection, id: ObjectId) {
        let occlusion = &inputs.world.level.occlusion;
        let Some(object) = inputs.objects.get(id) else { return };
        let Some(run) = object.model.and_then(|model| occlusion.model_occluders.get(model.index())) else { return };
        let projection = projection.of_model(object.pose.rotation, object.pose.position);
        let occluders = run.range().zip(run.of(&occlusion.occluders));
        for (id, occluder) in occluders.clone() {
            if occluder.area > LEAST_SHARE * occluder.bounds.distance_to(projection.eye()).powi(2) {
                self.draw(simd, occlusion, &projection, id, occluder);
            }
        }
        // Another copy of the model shares no edge with this one.
        for (id, _) in occluders {
            self.drawn.remove(id);
        }
    }

    #[inline(always)]
    fn draw<S: Simd>(
        &mut self,
        simd: S,
        occlusion: &Occlusion,
        projection: &Projection,
        id: usize,
        occluder: &Occluder,
    ) {
        let Occluder { plane, thickness, bounds, .. } = *occluder;
        let outline = Outline { plane, thickness, bounds, edge_count: occluder.edge_count as usize };
        if !projection.accepts(&outline) {
            return;
        }
        let groups = occluder.groups().of(&occlusion.edges);
        let mut shared = 0;
        for (group, first) in groups.iter().zip((0..u64::BITS as usize).step_by(LANES)) {
            for (lane, &neighbour) in group.neighbours.iter().enumerate() {
                shared |= u64::from(self.drawn.contains(neighbour as usize)) << (first + lane);
            }
        }
        self.buffer.draw_outline(simd, projection, &outline, groups.iter().map(|group| &group.ends), shared);
        self.drawn.insert(id);
    }
}
