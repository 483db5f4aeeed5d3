//! Light that varies slowly is found only at every other luxel each way, and blended between.
//!
//! This is done only where a chart is one convex face, since no wall can then stand between two of its luxels.
//! The luxels along the face's rim are all kept, so that it agrees with its neighbours there.

use super::StyledLight;
use crate::chart::{Chart, Rim};
use crate::lanes::{LANES, Mask, each};
use crate::samples::{Packet, Sample, Samples, Slot};
use glam::Vec2;
use portcullis_format::{CellId, Tree};
use rayon::prelude::*;

/// In units. Luxels that lie farther apart are all kept.
const WIDEST_LUXEL: f32 = 24.0;
/// In units. Samples that lie farther apart cast too wide a beam to share a packet.
const WIDEST_PACKET: f32 = 320.0;
/// The cosine of the widest angle between the normals in a packet.
const ALIKE_NORMALS: f32 = 0.5;

/// Some of the samples, packed anew, and how each of the others follows from them.
pub struct Sparse {
    pub packets: Vec<Packet>,
    /// For each of the full set's packets and lanes, where in `packets` it is; `NONE` if it is blended.
    kept: Vec<[Slot; LANES]>,
    /// For each that is blended, the four slots of the full set that it is the mean of. Some may be the same.
    parents: Vec<[[Slot; 4]; LANES]>,
}

impl Sparse {
    pub fn new(tree: &Tree, charts: &[Chart], samples: &Samples) -> Self {
        let count = samples.packets.len();
        let mut parents = vec![[[Slot::NONE; 4]; LANES]; count];
        let mut needed: Vec<Mask> = vec![0; samples.on_charts];
        needed.resize(count, Mask::MAX);
        for (chart, slots) in charts.iter().zip(&samples.slots) {
            let rim = rim_if_thinned(tree, chart);
            let width = chart.size[0] as usize;
            for (luxel, slot) in slots.iter().enumerate() {
                let Some((packet, lane)) = slot.get() else { continue };
                let around = around(chart, luxel).map(|parent| slots[parent]);
                let place = Vec2::new((luxel % width) as f32, (luxel / width) as f32);
                let is_inner = rim.as_ref().is_some_and(|rim| rim.outside(place) <= -1.0);
                if is_inner && !around.contains(slot) && !around.contains(&Slot::NONE) {
                    parents[packet][lane] = around;
                } else {
                    needed[packet] |= 1 << lane;
                }
            }
        }

        let mut sparse = Self { packets: Vec::new(), kept: vec![[Slot::NONE; LANES]; count], parents };
        let mut pending: Vec<Sample> = Vec::new();
        let mut receiver = 0;
        for (index, (packet, needed)) in samples.packets.iter().zip(needed).enumerate() {
            for lane in each(needed & packet.used) {
                let sample = sample_in(packet, lane);
                if pending.len() == LANES || packet.receiver != receiver || !lies_with(&pending, &sample) {
                    sparse.pack(&mut pending, receiver);
                }
                receiver = packet.receiver;
                sparse.kept[index][lane] = Slot::new(sparse.packets.len(), pending.len());
                pending.push(sample);
            }
        }
        sparse.pack(&mut pending, receiver);
        sparse
    }

    fn pack(&mut self, pending: &mut Vec<Sample>, receiver: u32) {
        if !pending.is_empty() {
            self.packets.push(Packet::new(pending, receiver));
            pending.clear();
        }
    }

    /// The light of each packet of the full set, given that of each of its own.
    pub fn spread(&self, light: &[StyledLight]) -> Vec<StyledLight> {
        let kept_as = |slot: Slot| slot.get().and_then(|(packet, lane)| self.kept[packet][lane].get());
        let of_packet = |(kept, parents): (&[Slot; LANES], &[[Slot; 4]; LANES])| {
            let mut spread = StyledLight::default();
            for lane in 0..LANES {
                let mut add = |(packet, from): (usize, usize), share: f32| {
                    for (style, light) in &light[packet].layers {
                        let layer = spread.layer(*style);
                        layer.set(lane, layer.get(lane) + light.get(from) * share);
                    }
                };
                if let Some(own) = kept[lane].get() {
                    add(own, 1.0);
                    continue;
                }
                for parent in parents[lane].into_iter().filter_map(kept_as) {
                    add(parent, 0.25);
                }
            }
            spread
        };
        self.kept.par_iter().zip(&self.parents).map(of_packet).collect()
    }
}

/// The rim of the chart's one face, if luxels inside it may be blended.
fn rim_if_thinned(tree: &Tree, chart: &Chart) -> Option<Rim> {
    let [face] = chart.faces[..] else { return None };
    let corners = tree.faces[face.index()].corners.of(&tree.corners);
    let places: Vec<_> = corners.iter().map(|corner| chart.place(tree.vertices[corner.index()])).collect();
    (chart.luxel_size() <= WIDEST_LUXEL).then(|| Rim::new(&places))
}

/// The four kept luxels around `luxel`. Those in even columns and rows are kept, and in the last of each.
fn around(chart: &Chart, luxel: usize) -> [usize; 4] {
    let [width, height] = chart.size.map(|side| side as usize);
    let beside =
        |at: usize, size: usize| if at.is_multiple_of(2) || at + 1 == size { [at; 2] } else { [at - 1, at + 1] };
    let [left, right] = beside(luxel % width, width);
    let [above, below] = beside(luxel / width, height).map(|row| row * width);
    [above + left, above + right, below + left, below + right]
}

fn sample_in(packet: &Packet, lane: usize) -> Sample {
    Sample {
        position: packet.positions.get(lane),
        normal: packet.normals.get(lane),
        is_smooth: packet.smooth >> lane & 1 != 0,
        cell: CellId::NONE,
        number: 0,
    }
}

fn lies_with(pending: &[Sample], sample: &Sample) -> bool {
    pending.first().is_none_or(|first| {
        first.position.distance(sample.position) <= WIDEST_PACKET && first.normal.dot(sample.normal) >= ALIKE_NORMALS
    })
}
