//! Finds where each luxel is sampled, and gathers the samples into packets that lie close together.

use crate::chart::Chart;
use crate::lanes::{LANES, Lanes3, Mask};
use crate::setup::Setup;
use crate::space::Space;
use crate::spots;
use crate::surface::{Surface, SurfacePoint};
use glam::Vec3;
use portcullis_format::lights::Shadow;
use portcullis_format::{CellId, Child, Contents, ModelId};
use portcullis_geom::Aabb;
use rayon::prelude::*;
use smallvec::SmallVec;

/// How far in front of its face a sample stands, so that the face does not shadow it.
const LIFT: f32 = 1.0;
/// Charts whose middles share a cube of this size may share packets.
const NEIGHBOURHOOD: f32 = 256.0;

#[derive(Clone, Copy)]
pub struct Sample {
    pub position: Vec3,
    pub normal: Vec3,
    /// Whether the normal differs from its face's.
    pub is_smooth: bool,
    pub cell: CellId,
    /// Which of the caller's [`Slot`]s it fills.
    pub number: u32,
}

impl Sample {
    /// One for the receiver [`POINT`](crate::setup::faces::POINT).
    pub fn in_the_open(space: &Space, position: Vec3, number: u32) -> Self {
        let cell = space.cell(space.leaf(ModelId::WORLD, position), position);
        Self { position, normal: Vec3::Z, is_smooth: false, cell, number }
    }
}

/// Samples that are lit together. Spare lanes repeat the last sample.
pub struct Packet {
    pub positions: Lanes3,
    pub normals: Lanes3,
    pub bounds: Aabb,
    pub used: Mask,
    pub smooth: Mask,
    /// In [`Faces::receivers`](crate::setup::faces::Faces::receivers).
    pub receiver: u32,
    pub cells: SmallVec<CellId, 4>,
}

impl Packet {
    /// Of one to sixteen `samples`.
    pub fn new(samples: &[Sample], receiver: u32) -> Self {
        let mut packet = Self {
            positions: Lanes3::default(),
            normals: Lanes3::default(),
            bounds: Aabb::around(samples.iter().map(|sample| sample.position)),
            used: Mask::MAX >> (LANES - samples.len()),
            smooth: 0,
            receiver,
            cells: SmallVec::new(),
        };
        for lane in 0..LANES {
            let sample = &samples[lane.min(samples.len() - 1)];
            packet.positions.set(lane, sample.position);
            packet.normals.set(lane, sample.normal);
            packet.smooth |= Mask::from(sample.is_smooth) << lane;
            packet.add_cell(sample.cell);
        }
        packet
    }

    pub fn add_cell(&mut self, cell: CellId) {
        if !self.cells.contains(&cell) {
            self.cells.push(cell);
        }
    }
}

/// Where a sample is kept: a packet and a lane, or none for a sample that is buried or that no face needs.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot(u32);

impl Slot {
    pub const NONE: Self = Self(u32::MAX);

    pub fn new(packet: usize, lane: usize) -> Self {
        Self((packet * LANES + lane) as u32)
    }

    #[inline]
    pub fn get(self) -> Option<(usize, usize)> {
        (self != Self::NONE).then_some((self.0 as usize / LANES, self.0 as usize % LANES))
    }
}

/// What charts must have in common to share packets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChartGroup {
    receiver: u32,
    neighbourhood: [i32; 3],
    /// The normal, rounded to one of 27.
    facing: [i32; 3],
}

#[derive(Default)]
pub struct Samples {
    pub packets: Vec<Packet>,
    /// For each chart, row by row, the slots of each luxel's samples.
    pub slots: Vec<Vec<Slot>>,
    pub per_luxel: usize,
    /// How many of the packets, from the first, are of the charts.
    pub on_charts: usize,
}

impl Samples {
    /// Takes `side` by `side` samples for each luxel.
    pub fn place(setup: &Setup, surface: &Surface, charts: &[Chart], side: u32) -> Self {
        let space = &setup.space;
        let casters: Vec<_> = (1..space.tree.models.len())
            .filter(|&model| setup.faces.shadows[model] == Shadow::All)
            .map(ModelId::new)
            .collect();
        let placer = Placer { setup, surface, casters, side };
        let per_luxel = (side * side) as usize;

        let pack = |alike: &Vec<usize>| {
            let mut samples = Vec::new();
            let mut count = 0;
            for &chart in alike {
                placer.place(&charts[chart], count, &mut samples);
                count += charts[chart].luxel_count() * per_luxel;
            }
            packets(samples, count, setup.faces.of(charts[alike[0]].faces[0].index()).receiver)
        };
        let groups = groups(setup, surface, charts);
        let packed: Vec<_> = groups.par_iter().map(pack).collect();
        let mut all = Self { packets: Vec::new(), slots: vec![Vec::new(); charts.len()], per_luxel, on_charts: 0 };
        all.packets.reserve_exact(packed.iter().map(|(packets, _)| packets.len()).sum());
        for (alike, packed) in groups.into_iter().zip(packed) {
            let mut slots = all.add(packed);
            for chart in alike {
                all.slots[chart] = slots.by_ref().take(charts[chart].luxel_count() * per_luxel).collect();
            }
        }
        Self { on_charts: all.packets.len(), ..all }
    }

    /// Takes in what [`packets`] made, and gives its slots as they now are.
    pub fn add(&mut self, (packets, slots): (Vec<Packet>, Vec<Slot>)) -> impl Iterator<Item = Slot> + use<> {
        let first = (self.packets.len() * LANES) as u32;
        self.packets.extend(packets);
        slots.into_iter().map(move |slot| Slot(slot.0.saturating_add(first)))
    }
}

/// The indices of `charts`, in groups that may share packets.
pub fn groups(setup: &Setup, surface: &Surface, charts: &[Chart]) -> Vec<Vec<usize>> {
    let kind = |chart: &Chart| {
        let face = chart.faces[0].index();
        let facing = (setup.space.tree.faces[face].plane.normal * 0.9).round().as_ivec3().to_array();
        let neighbourhood = (surface.centre(face) / NEIGHBOURHOOD).floor().as_ivec3().to_array();
        ChartGroup { receiver: setup.faces.of(face).receiver, neighbourhood, facing }
    };
    let mut order: Vec<_> = charts.par_iter().map(kind).zip(0..charts.len()).collect();
    order.par_sort_unstable();
    order.chunk_by(|a, b| a.0 == b.0).map(|alike| alike.iter().map(|&(_, chart)| chart).collect()).collect()
}

/// Packs samples whose numbers are below `count`, and gives each number's slot. Equal samples share one.
pub fn packets(mut samples: Vec<Sample>, count: usize, receiver: u32) -> (Vec<Packet>, Vec<Slot>) {
    let mut twins = Vec::new();
    let place = |sample: &Sample| (sample.position * 16.0 + 0.37).as_ivec3().to_array();
    let mut seen = rustc_hash::FxHashMap::with_capacity_and_hasher(samples.len(), rustc_hash::FxBuildHasher);
    samples.retain(|sample| {
        let (first, normal) = *seen.entry(place(sample)).or_insert((sample.number, sample.normal));
        let is_twin = first != sample.number && normal.dot(sample.normal) > 0.9999;
        twins.extend(is_twin.then_some((sample.number, first)));
        !is_twin
    });
    arrange(&mut samples);

    let mut slots = vec![Slot::NONE; count];
    for (slot, sample) in (0..).zip(&samples) {
        slots[sample.number as usize] = Slot(slot);
    }
    for (twin, first) in twins {
        slots[twin as usize] = slots[first as usize];
    }
    (samples.chunks(LANES).map(|samples| Packet::new(samples, receiver)).collect(), slots)
}

/// Halves the samples along their longest side until each packet's worth lies together.
fn arrange(samples: &mut [Sample]) {
    if samples.len() > LANES {
        let axis = Aabb::around(samples.iter().map(|sample| sample.position)).size().max_position();
        let half = samples.len().div_ceil(LANES) / 2 * LANES;
        samples.select_nth_unstable_by(half, |a, b| a.position[axis].total_cmp(&b.position[axis]));
        let (low, high) = samples.split_at_mut(half);
        arrange(low);
        arrange(high);
    }
}

/// Places the samples of one chart after another.
struct Placer<'a> {
    setup: &'a Setup<'a>,
    surface: &'a Surface<'a>,
    /// The brush entities that cast shadows, and so bury the samples inside them.
    casters: Vec<ModelId>,
    side: u32,
}

impl Placer<'_> {
    fn place(&self, chart: &Chart, first: usize, samples: &mut Vec<Sample>) {
        let space = &self.setup.space;
        let surface = self.surface;
        let model = self.setup.faces.of(chart.faces[0].index()).model;
        let lifted = |spot: SurfacePoint| {
            spot.position + space.tree.faces[spot.face].plane.normal * LIFT + space.origins[model.index()]
        };
        let spots = spots::of_chart(surface, chart, self.side);
        let bounds = Aabb::around(spots.iter().map(|&(_, spot)| lifted(spot)));
        let is_near = |&&other: &&ModelId| {
            let own = space.tree.models[other.index()].bounds;
            let origin = space.origins[other.index()];
            bounds.overlaps(Aabb { min: own.min + origin, max: own.max + origin })
        };
        let solids: SmallVec<(ModelId, Child), 4> =
            self.casters.iter().filter(is_near).map(|&other| (other, space.tree.models[other.index()].root)).collect();
        let open_cell = |world: Child, point: Vec3| {
            let leaf = space.leaf_below(ModelId::WORLD, world, point);
            let mut leaves = solids.iter().map(|&(model, root)| space.leaf_below(model, root, point)).chain([leaf]);
            leaves.all(|leaf| !leaf.contents.intersects(Contents::OPAQUE)).then(|| space.cell(leaf, point))
        };
        let near = space.subtree(ModelId::WORLD, bounds);
        let root = space.tree.models[0].root;
        samples.extend(spots.into_iter().filter_map(|(number, spot)| {
            let sample = |spot: SurfacePoint, below| {
                let position = lifted(spot);
                let cell = open_cell(below, position)?;
                let normal = surface.normal(spot);
                Some(Sample {
                    position,
                    normal,
                    is_smooth: normal != space.tree.faces[spot.face].plane.normal,
                    cell,
                    number: first as u32 + number,
                })
            };
            // In a sharp corner the lift itself enters the other wall.
            let farther_in =
                || SurfacePoint { position: spot.position.move_towards(surface.centre(spot.face), 3.0 * LIFT), ..spot };
            sample(spot, near).or_else(|| sample(farther_in(), root))
        }));
    }
}
