//! A [`Cutting`] made ready for one tree.

use super::Region;
use crate::piece::Piece;
use crate::{Cutting, Dividers};
use portcullis_format::COORDINATE_LIMIT;
use portcullis_geom::Aabb;
use portcullis_geom::exact::{ExactPlane, PlaneBox, PlaneId, Planes};

/// The most grid planes across one axis.
const GRID_STEPS: f64 = 1024.0;
/// With axial dividers, a room of more pieces than this is cut even where no polygon is axial.
const AXIAL_CROWD: usize = 8;

/// Which planes may part rooms, and when to stop. The default lets every structural piece divide.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    only_axial: bool,
    /// In square units, the least that must lie in a plane for it to part rooms.
    pub wall_area: f32,
    room_size: f32,
    depth: Option<u32>,
    first: Vec<PlaneId>,
    /// A room of more pieces than this is cut on the grid if no polygon will do.
    crowd: Option<usize>,
    grid: [Vec<PlaneId>; 3],
}

impl Policy {
    /// Adds to `planes` those that it may cut along. `crowd` asks for cuts on the grid whatever the dividers.
    pub fn new(cutting: &Cutting, crowd: Option<usize>, planes: &mut Planes, outer: &PlaneBox) -> Self {
        let only_axial = cutting.dividers == Dividers::Axial;
        let crowd = crowd.or(only_axial.then_some(AXIAL_CROWD));
        let usable = cutting.first.iter().filter_map(|plane| {
            let anchor = plane.normal * plane.distance / plane.normal.length_squared();
            (anchor.length() <= 2.0 * COORDINATE_LIMIT).then(|| ExactPlane::rounded(plane.normal, anchor))
        });
        let first = usable.map(|plane| planes.insert(plane).positive()).collect();
        let grid = [0, 1, 2].map(|axis| {
            let [low, high] = [-planes.unit(outer[axis][0]).distance, planes.unit(outer[axis][1]).distance];
            let step = (((high - low) / GRID_STEPS) as u64).next_power_of_two() as i64;
            let places = (low as i64 / step..high as i64 / step).filter(|_| crowd.is_some());
            places.map(|place| planes.insert(ExactPlane::axial(axis, place * step))).collect()
        });
        Self {
            only_axial,
            wall_area: 0.0,
            room_size: cutting.room_size.unwrap_or(0.0),
            depth: cutting.depth,
            first,
            crowd,
            grid,
        }
    }

    /// Whether every structural piece parts rooms.
    pub(super) fn is_exhaustive(&self) -> bool {
        !self.only_axial && self.wall_area == 0.0
    }

    /// Whether a plane in which this much structure lies may part rooms.
    pub(super) fn allows(&self, is_axial: bool, area: f32) -> bool {
        (is_axial || !self.only_axial) && area >= self.wall_area
    }

    /// The user's first plane that passes through `region`.
    pub(super) fn first_across(&self, planes: &Planes, region: &Region) -> Option<PlaneId> {
        self.first.iter().copied().find(|&plane| region.is_crossed_by(planes, plane))
    }

    /// Whether a room this deep with these pieces is cut no further.
    pub(super) fn is_done(&self, depth: u32, pieces: &[Piece]) -> bool {
        self.depth.is_some_and(|limit| depth >= limit)
            || (self.room_size > 0.0 && bounds(pieces).size().max_element() <= self.room_size)
    }

    /// The grid plane that halves a crowded room's pieces along their longest extent.
    pub(super) fn halving(&self, planes: &Planes, pieces: &[Piece]) -> Option<PlaneId> {
        self.crowd.filter(|&crowd| pieces.len() > crowd)?;
        let bounds = bounds(pieces);
        let axis = bounds.size().max_position();
        let mut middles: Vec<f32> = pieces.iter().map(|piece| piece.bounds.centre()[axis]).collect();
        let median = *middles.select_nth_unstable_by(pieces.len() / 2, f32::total_cmp).1;
        // Staying in the middle half makes every cut shrink the room.
        let quarter = bounds.size()[axis] / 4.0;
        let wanted = median.clamp(bounds.min[axis] + quarter, bounds.max[axis] - quarter);
        let place = |plane: &PlaneId| planes.unit(*plane).distance as f32;
        let grid = &self.grid[axis];
        grid.get(grid.partition_point(|plane| place(plane) < wanted))
            .copied()
            .filter(|plane| place(plane) < bounds.max[axis] - quarter / 2.0)
    }
}

fn bounds(pieces: &[Piece]) -> Aabb {
    pieces.iter().fold(Aabb::EMPTY, |bounds, piece| bounds.union(piece.bounds))
}
