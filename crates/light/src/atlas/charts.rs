//! Chooses charts from the faces' shapes alone, whatever their textures do.

use crate::chart::Chart;
use crate::setup::Setup;
use crate::surface::{Corner, Surface};
use glam::{Vec2, Vec3, Vec4};
use portcullis_format::FaceId;

/// Faces share a chart only while it stays this many luxels across. A wider one could wrap around a thin wall.
const SHARED_SPAN: f32 = 8.0;
/// The cosine of the greatest angle between a chart's first face and its others.
const LEAST_AGREEMENT: f32 = 0.85;
/// A face that would be more luxels across than this gets larger ones.
const LONGEST_SPAN: f32 = 1000.0;

/// Faces lie in one plane if the cosine between them is above the first, and are curved if it is below the second.
const FLAT: f32 = 0.9999;
const CURVED: f32 = 0.95;
/// In luxels, how far the grid among tight charts is from round numbers, where a luxel would lie exactly in a wall.
const GRID_SHIFT: f32 = 0.43;
/// A tight chart that is narrower than this share of a luxel gets a single one across.
const NARROW: f32 = 0.15;

/// A curved chart of this many faces is at least this many luxels across, or small round things would look faceted.
const ROUNDED_FACES: usize = 8;
const ROUNDED_SPAN: f32 = 5.0;

/// The rectangle around some faces, in luxels.
#[derive(Clone, Copy)]
struct Span {
    low: Vec2,
    high: Vec2,
}

impl Span {
    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// About how many cover it.
    fn luxels(self) -> f32 {
        (self.high - self.low + 2.0).element_product()
    }

    fn longest_side(self) -> f32 {
        (self.high - self.low).max_element()
    }
}

/// Two directions in a plane. They depend only on its normal, so that the luxels of coplanar charts line up.
fn directions(normal: Vec3) -> [Vec3; 2] {
    let up = if normal.z.abs() > 0.7 { Vec3::Y } else { Vec3::Z };
    let across = up.cross(normal).normalize();
    [across, normal.cross(across)]
}

/// How a chart's luxels are laid over its faces.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// On the level's grid.
    Grid,
    /// With as few as will do, where no flat neighbour's must line up with them. Meshes have very many small charts.
    Tight,
}

/// Faces that will share a chart.
struct Island {
    faces: Vec<FaceId>,
    /// The first face's.
    normal: Vec3,
    axes: [Vec3; 2],
    span: Span,
}

struct Charter<'a> {
    setup: &'a Setup<'a>,
    surface: &'a Surface<'a>,
    spacing: f32,
    fit: Fit,
    /// For each face, the first face of its island, once it has one.
    seeds: Vec<FaceId>,
}

/// A chart for every face that takes light, with luxels `spacing` units apart.
pub fn charts(setup: &Setup, surface: &Surface, spacing: f32, fit: Fit) -> Vec<Chart> {
    let count = setup.space.tree.faces.len();
    let mut charter = Charter { setup, surface, spacing, fit, seeds: vec![FaceId::NONE; count] };
    let mut charts = Vec::new();
    for seed in 0..count {
        if charter.is_free(seed) {
            let island = charter.grow(seed);
            let is_tight = fit == Fit::Tight && !charter.has_flat_neighbour(&island);
            let is_curved = island.faces.iter().any(|face| charter.agreement(&island, *face) < CURVED);
            charts.push(if is_tight { island.fitted(is_curved) } else { island.on_grid(is_curved, fit) });
        }
    }
    charts
}

impl Charter<'_> {
    fn is_free(&self, face: usize) -> bool {
        self.seeds[face] == FaceId::NONE && self.setup.faces.of(face).takes_light
    }

    fn agreement(&self, island: &Island, face: FaceId) -> f32 {
        self.surface.plane(face.index()).normal.dot(island.normal)
    }

    fn neighbours(&self, face: FaceId) -> impl Iterator<Item = FaceId> {
        self.surface.corners(face.index()).iter().filter_map(|corner| corner.neighbour)
    }

    fn span_of(&self, axes: [Vec3; 2], face: usize) -> Span {
        let place = |corner: &Corner| Vec2::from_array(axes.map(|axis| axis.dot(corner.position)));
        let points = self.surface.corners(face).iter().map(place).map(|place| Span { low: place, high: place });
        points.fold(Span { low: Vec2::MAX, high: Vec2::MIN }, Span::union)
    }

    fn grow(&mut self, seed: usize) -> Island {
        let surface = self.surface;
        let normal = surface.plane(seed).normal;
        let role = self.setup.faces.of(seed);
        let axes = directions(normal).map(|direction| direction / self.spacing);
        let mut island = Island { faces: vec![FaceId::new(seed)], normal, axes, span: self.span_of(axes, seed) };
        self.seeds[seed] = FaceId::new(seed);
        let mut visited = 0;
        while let Some(&member) = island.faces.get(visited) {
            visited += 1;
            for next in surface.corners(member.index()).iter().filter_map(|corner| corner.neighbour) {
                let other = self.setup.faces.of(next.index());
                if self.is_free(next.index())
                    && (other.receiver, other.material) == (role.receiver, role.material)
                    && let Some(wider) = self.span_with(&island, next)
                {
                    island.span = wider;
                    island.faces.push(next);
                    self.seeds[next.index()] = FaceId::new(seed);
                }
            }
        }
        island
    }

    /// The island's span with `face`, if that may join it.
    fn span_with(&self, island: &Island, face: FaceId) -> Option<Span> {
        let agreement = self.agreement(island, face);
        if agreement <= LEAST_AGREEMENT {
            return None;
        }
        let own = self.span_of(island.axes, face.index());
        let wider = island.span.union(own);
        let saves_luxels = || agreement > FLAT && wider.luxels() <= island.span.luxels() + own.luxels();
        let may_be_wide = self.fit == Fit::Tight && wider.longest_side() <= LONGEST_SPAN && saves_luxels();
        (wider.longest_side() <= SHARED_SPAN || may_be_wide).then_some(wider)
    }

    fn has_flat_neighbour(&self, island: &Island) -> bool {
        let mut neighbours = island.faces.iter().flat_map(|&face| self.neighbours(face));
        neighbours.any(|face| self.seeds[face.index()] != island.faces[0] && self.agreement(island, face) > FLAT)
    }
}

impl Island {
    fn on_grid(self, is_curved: bool, fit: Fit) -> Chart {
        let is_rounded = is_curved && self.faces.len() >= ROUNDED_FACES;
        let across = self.span.longest_side().max(1e-3);
        let shrink = across / across.clamp(if is_rounded { ROUNDED_SPAN } else { 0.0 }, LONGEST_SPAN);
        let shift = if fit == Fit::Tight { GRID_SHIFT } else { 0.0 };
        let low = (self.span.low / shrink - shift + 1e-3).floor();
        let high = (self.span.high / shrink - shift - 1e-3).ceil();
        Chart {
            axes: [0, 1].map(|axis| (self.axes[axis] / shrink).extend(-low[axis] - shift)),
            size: ((high - low).as_uvec2() + 1).to_array(),
            faces: self.faces,
        }
    }

    /// With its outer luxels on the sides of its span.
    fn fitted(self, is_curved: bool) -> Chart {
        let mut chart = Chart { faces: self.faces, axes: [Vec4::ZERO; 2], size: [1; 2] };
        for axis in 0..2 {
            let low = self.span.low[axis];
            let length = self.span.high[axis] - low;
            if length < NARROW {
                chart.axes[axis] = self.axes[axis].extend(-low - length / 2.0);
            } else {
                let least = if is_curved && length > 0.5 { 2.0 } else { 1.0 };
                let steps = (length - 0.25).ceil().clamp(least, LONGEST_SPAN);
                chart.axes[axis] = self.axes[axis].extend(-low) * (steps / length);
                chart.size[axis] += steps as u32;
            }
        }
        chart
    }
}
