//! Culling from the eye: the world's faces are visited nearest first, and each that shows is drawn into the buffer.

use super::bits::Bits;
use super::marks::Marks;
use super::order::BEHIND;
use super::queue::{DepthQueue, Queued};
use crate::{ObjectId, Objects, World};
use fearless_simd::{dispatch, prelude::*};
use portcullis_format::{FaceNode, LANES, Occluder, Occlusion};
use portcullis_geom::simd::ones;
use portcullis_spatial::{OcclusionBuffer, Outline, Projection};

fn knob(name: &str, default: f32) -> f32 { std::env::var(name).map_or(default, |v| v.parse().unwrap()) }
use std::sync::LazyLock;
static W: LazyLock<f32> = LazyLock::new(|| knob("W", 128.0));
static SMALL: LazyLock<f32> = LazyLock::new(|| knob("SMALL", 0.0005));
static PEREDGE: LazyLock<f32> = LazyLock::new(|| knob("PEREDGE", 0.0));
static TINY: LazyLock<f32> = LazyLock::new(|| knob("TINY", 16.0));
pub static STATS: [std::sync::atomic::AtomicU64; 4] = [const { std::sync::atomic::AtomicU64::new(0) }; 4];
#[inline(always)]
fn stat(i: usize, n: u64) { STATS[i].store(STATS[i].load(std::sync::atomic::Ordering::Relaxed) + n, std::sync::atomic::Ordering::Relaxed); }

/// Where a face or a node hangs in the hierarchy: its parent's index times [`LANES`], plus its lane.
type Slot = u32;

/// The memory of the occlusion step.
#[derive(Clone, Debug, Default)]
pub(super) struct Occluding {
    pub buffer: OcclusionBuffer,
    /// The world's faces that may show.
    pub faces: Bits,
    /// How many faces were reached, counting those that are turned away.
    pub met: usize,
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
        let Occlusion { nodes, occluders, .. } = &world.level.occlusion;
        let face_count = world.level.tree.faces.len();
        let mut occluding = Self {
            buffer: OcclusionBuffer::new(*W as u16, (*W * 9.0 / 64.0) as u16 * 4),
            faces: Bits::new(face_count),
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
                let slot = match child.checked_sub(FaceNode::FACE) {
                    Some(face) => occluding.face_slots.get_mut(face as usize),
                    None => occluding.node_slots.get_mut(child as usize).filter(|_| child as usize > index),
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
        self.faces.reset(level.tree.faces.len());
        self.drawn.reset(level.occlusion.occluders.len());
        self.considered.reset(level.occlusion.occluders.len());
        self.met = 0;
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
        let small = *SMALL; let per_edge = *PEREDGE; let tiny = *TINY as u32;
        self.queue_objects(simd, inputs, projection);
        let mut next = (!nodes.is_empty()).then_some((0, false));
        loop {
            if let Some((index, is_tiny)) = next.take() {
                self.open(simd, inputs, projection, index, is_tiny);
            }
            let Some(Queued { item, screen_box }) = self.queue.pop() else { return };
            stat(1, 1);
            if !self.buffer.shows(simd, screen_box) {
                continue;
            }
            let Some(node) = nodes.get(item as usize / LANES) else {
                self.draw_object(simd, inputs, projection, inputs.in_view[!item as usize]);
                continue;
            };
            let lane = item as usize % LANES;
            let Some(face) = node.children[lane].checked_sub(FaceNode::FACE) else {
                next = Some((node.children[lane] as usize, screen_box.area() <= tiny));
                continue;
            };
            self.faces.insert(face as usize);
            let id = node.occluders[lane] as usize;
            if let Some(occluder) = occlusion.occluders.get(id)
                && self.considered.insert(id)
                && occluder.area * screen_box.closeness * screen_box.closeness > small + per_edge * occluder.edge_count as f32
            {
                self.draw(simd, occlusion, projection, id, occluder);
            }
        }
    }

    /// Queues the children of a node that are in the PVS and the picture, and not turned away.
    #[inline(always)]
    fn open<S: Simd>(&mut self, simd: S, inputs: &Inputs, projection: &Projection, index: usize, is_tiny: bool) {
        let level = &inputs.world.level;
        if is_tiny {
            return self.take_whole(inputs, projection, index);
        }
        stat(0, 1);
        let node = &level.occlusion.nodes[index];
        let boxes = projection.project_boxes(simd, &node.corners);
        for lane in ones((boxes.on_screen & self.lanes(inputs, index)).into()).map(|lane| lane % LANES) {
            if let Some(face) = node.children[lane].checked_sub(FaceNode::FACE) {
                self.met += 1;
                if level.tree.faces[face as usize].plane.distance_to(projection.eye()) < -BEHIND {
                    continue;
                }
            }
            self.queue.push(Queued { item: (index * LANES + lane) as u32, screen_box: boxes.get(lane) });
        }
    }

    /// Takes every face below a node that is too small in the picture to be worth testing further.
    fn take_whole(&mut self, inputs: &Inputs, projection: &Projection, index: usize) {
        let level = &inputs.world.level;
        let children = &level.occlusion.nodes[index].children;
        for lane in ones(self.lanes(inputs, index).into()).map(|lane| lane % LANES) {
            let Some(face) = children[lane].checked_sub(FaceNode::FACE) else {
                self.take_whole(inputs, projection, children[lane] as usize);
                continue;
            };
            self.met += 1;
            if level.tree.faces[face as usize].plane.distance_to(projection.eye()) >= -BEHIND {
                self.faces.insert(face as usize);
            }
        }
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
            if occluder.area > *SMALL * occluder.bounds.distance_to(projection.eye()).powi(2) {
                self.draw(simd, occlusion, &projection, id, occluder);
            }
        }
        // Another copy of the model shares no edge with this one.
        for (id, _) in occluders {
            self.drawn.remove(id);
        }
    }

    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S, occlusion: &Occlusion, projection: &Projection, id: usize, occluder: &Occluder) {
        let Occluder { plane, thickness, bounds, .. } = *occluder;
        let outline = Outline { plane, thickness, bounds, edge_count: occluder.edge_count as usize };
        if !projection.accepts(&outline) {
            return;
        }
        stat(2, 1); stat(3, occluder.edge_count.into());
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
