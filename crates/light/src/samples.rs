//! Finds where each luxel is sampled, and gathers the samples into packets that lie close together.

use crate::chart::Chart;
use crate::lanes::{LANES, Lanes3, Mask};
use crate::rig::Rig;
use crate::rig::roles::Shadow;
use crate::skin::{Skin, Spot};
use glam::{Vec2, Vec3};
use portcullis_format::{CellId, Child, Contents, ModelId};
use portcullis_geom::{Aabb, polygon};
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
    /// Which of the caller's [`Seat`]s it fills.
    pub number: u32,
}

/// Samples that are lit together. Spare lanes repeat the last sample.
pub struct Packet {
    pub positions: Lanes3,
    pub normals: Lanes3,
    pub bounds: Aabb,
    pub used: Mask,
    pub smooth: Mask,
    /// In [`Roles::receivers`](crate::rig::roles::Roles::receivers).
    pub receiver: u32,
    pub cells: SmallVec<[CellId; 4]>,
}

impl Packet {
    pub fn add_cell(&mut self, cell: CellId) {
        if !self.cells.contains(&cell) {
            self.cells.push(cell);
        }
    }
}

/// A packet and a lane, or none for a sample that is buried or that no face needs.
#[derive(Clone, Copy, PartialEq)]
pub struct Seat(u32);

impl Seat {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn get(self) -> Option<(usize, usize)> {
        (self != Self::NONE).then_some((self.0 as usize / LANES, self.0 as usize % LANES))
    }
}

#[derive(Default)]
pub struct Samples {
    pub packets: Vec<Packet>,
    /// For each chart, row by row, the seats of each luxel's samples.
    pub seats: Vec<Vec<Seat>>,
    pub per_luxel: usize,
    /// How many of the packets, from the first, are of the charts.
    pub on_charts: usize,
}

impl Samples {
    /// Takes `side` by `side` samples for each luxel.
    pub fn place(rig: &Rig, skin: &Skin, charts: &[Chart], side: u32) -> Self {
        let space = &rig.space;
        let kind = |chart: &Chart| {
            let face = chart.faces[0].index();
            let facing = (space.tree.faces[face].plane.normal * 0.9).round().as_ivec3().to_array();
            (rig.roles.of(face).receiver, (skin.centre(face) / NEIGHBOURHOOD).floor().as_ivec3().to_array(), facing)
        };
        let mut order: Vec<_> = charts.par_iter().map(kind).zip(0..charts.len()).collect();
        order.par_sort_unstable();
        let casters: Vec<_> = (1..space.tree.models.len())
            .filter(|&model| rig.roles.shadows[model] == Shadow::All)
            .map(ModelId::new)
            .collect();
        let placer = Placer { rig, skin, casters, side };
        let per_luxel = (side * side) as usize;

        let pack = |alike: &[((u32, _, _), usize)]| {
            let mut samples = Vec::new();
            let mut count = 0;
            for &(_, chart) in alike {
                placer.place(&charts[chart], count, &mut samples);
                count += charts[chart].luxel_count() * per_luxel;
            }
            packets(samples, count, alike[0].0.0)
        };
        let groups: Vec<_> = order.chunk_by(|a, b| a.0 == b.0).collect();
        let packed: Vec<_> = groups.par_iter().map(|alike| pack(alike)).collect();
        let mut all = Self { packets: Vec::new(), seats: vec![Vec::new(); charts.len()], per_luxel, on_charts: 0 };
        all.packets.reserve_exact(packed.iter().map(|(packets, _)| packets.len()).sum());
        for (alike, packed) in groups.into_iter().zip(packed) {
            let mut seats = all.add(packed);
            for &(_, chart) in alike {
                all.seats[chart] = seats.by_ref().take(charts[chart].luxel_count() * per_luxel).collect();
            }
        }
        Self { on_charts: all.packets.len(), ..all }
    }

    /// Takes in what [`packets`] made, and gives its seats as they now are.
    pub fn add(&mut self, (packets, seats): (Vec<Packet>, Vec<Seat>)) -> impl Iterator<Item = Seat> + use<> {
        let first = (self.packets.len() * LANES) as u32;
        self.packets.extend(packets);
        seats.into_iter().map(move |seat| Seat(seat.0.saturating_add(first)))
    }
}

/// Packs samples whose numbers are below `count`, and gives each number's seat. Equal samples share one.
pub fn packets(mut samples: Vec<Sample>, count: usize, receiver: u32) -> (Vec<Packet>, Vec<Seat>) {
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

    let mut seats = vec![Seat::NONE; count];
    for (seat, sample) in (0..).zip(&samples) {
        seats[sample.number as usize] = Seat(seat);
    }
    for (twin, first) in twins {
        seats[twin as usize] = seats[first as usize];
    }
    let packet = |samples: &[Sample]| {
        let mut packet = Packet {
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
    };
    (samples.chunks(LANES).map(packet).collect(), seats)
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

struct Placer<'a> {
    rig: &'a Rig<'a>,
    skin: &'a Skin<'a>,
    /// The brush entities that cast shadows, and so bury the samples inside them.
    casters: Vec<ModelId>,
    side: u32,
}

impl Placer<'_> {
    /// For each luxel, the nearest of the chart's faces among those whose filtering reads it.
    fn owners(&self, chart: &Chart) -> Vec<(f32, Option<usize>)> {
        let mut owners = vec![(0.999, None); chart.luxel_count()];
        let last = Vec2::from_array(chart.size.map(|side| side as f32)) - 1.0;
        for face in chart.faces.iter().map(|face| face.index()) {
            let corners: SmallVec<[Vec2; 16]> =
                self.skin.corners(face).iter().map(|at| chart.place(at.position)).collect();
            let winding =
                polygon::edges(&corners).map(|(a, b)| (a - corners[0]).perp_dot(b - corners[0])).sum::<f32>().signum();
            // Scaled so that a luxel whose square touches the edge is 1 outside it.
            let line = |(a, b): (Vec2, Vec2)| (a, (a - b).perp() * winding / (a - b).abs().element_sum().max(1e-3));
            let lines: SmallVec<[_; 16]> = polygon::edges(&corners).map(line).collect();
            let (low, high) =
                corners.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &at| (low.min(at), high.max(at)));
            let [low, high] = [low.floor(), high.ceil()].map(|at| at.max(Vec2::ZERO).min(last).as_usizevec2());
            for y in low.y..=high.y {
                for x in low.x..=high.x {
                    let luxel = Vec2::new(x as f32, y as f32);
                    let outside = lines.iter().map(|&(on, out)| out.dot(luxel - on)).fold(f32::MIN, f32::max);
                    let owner = &mut owners[y * chart.size[0] as usize + x];
                    if outside < owner.0 {
                        *owner = (outside, Some(face));
                    }
                }
            }
        }
        owners
    }

    fn place(&self, chart: &Chart, first: usize, samples: &mut Vec<Sample>) {
        let space = &self.rig.space;
        let skin = self.skin;
        let model = self.rig.roles.of(chart.faces[0].index()).model;
        let lifted =
            |spot: Spot| spot.position + space.tree.faces[spot.face].plane.normal * LIFT + space.origins[model.index()];
        let mut spots = Vec::with_capacity(chart.luxel_count());
        let mut mapping = None;
        for (luxel, (_, owner)) in (0..).zip(self.owners(chart)) {
            let Some(face) = owner else { continue };
            mapping.take_if(|(mapped, _)| *mapped != face);
            let (_, onto) = mapping.get_or_insert_with(|| (face, chart.onto(space.tree.faces[face].plane)));
            let cell = |index: u32, width: u32| Vec2::new((index % width) as f32, (index / width) as f32);
            for part in 0..self.side * self.side {
                let position =
                    onto(cell(luxel, chart.size[0]) + (cell(part, self.side) + 0.5) / self.side as f32 - 0.5);
                let position = if position.is_finite() { position } else { skin.centre(face) };
                spots.push((first as u32 + luxel * self.side * self.side + part, skin.settle(Spot { face, position })));
            }
        }

        let bounds = Aabb::around(spots.iter().map(|&(_, spot)| lifted(spot)));
        let is_near = |&&other: &&ModelId| {
            let own = space.tree.models[other.index()].bounds;
            let origin = space.origins[other.index()];
            bounds.overlaps(Aabb { min: own.min + origin, max: own.max + origin })
        };
        let solids: SmallVec<[(ModelId, Child); 4]> =
            self.casters.iter().filter(is_near).map(|&other| (other, space.tree.models[other.index()].root)).collect();
        let open_cell = |world: Child, point: Vec3| {
            let leaf = space.leaf_below(ModelId::WORLD, world, point);
            let mut leaves = solids.iter().map(|&(model, root)| space.leaf_below(model, root, point)).chain([leaf]);
            leaves.all(|leaf| !leaf.contents.intersects(Contents::OPAQUE)).then(|| space.cell(leaf, point))
        };
        let near = space.subtree(ModelId::WORLD, bounds);
        let root = space.tree.models[0].root;
        samples.extend(spots.into_iter().filter_map(|(number, spot)| {
            let sample = |spot: Spot, below| {
                let position = lifted(spot);
                let cell = open_cell(below, position)?;
                let normal = skin.normal(spot);
                Some(Sample {
                    position,
                    normal,
                    is_smooth: normal != space.tree.faces[spot.face].plane.normal,
                    cell,
                    number,
                })
            };
            // In a sharp corner the lift itself enters the other wall.
            let farther_in =
                || Spot { position: spot.position.move_towards(skin.centre(spot.face), 3.0 * LIFT), ..spot };
            sample(spot, near).or_else(|| sample(farther_in(), root))
        }));
    }
}
