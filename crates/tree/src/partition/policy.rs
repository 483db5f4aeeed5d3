//! A [`Cutting`] made ready for one tree.

use super::piece::Piece;
use super::{Costs, Region};
use crate::{Cutting, Dividers};
use portcullis_format::COORDINATE_LIMIT;
use portcullis_geom::Aabb;
use portcullis_geom::exact::{ExactPlane, PlaneBox, PlaneId, Planes};

/// The most grid planes across one axis.
const GRID_STEPS: f64 = 1024.0;
/// With axial dividers, a room of more pieces than this is cut even where no polygon is axial.
const AXIAL_CROWD: usize = 8;

/// In units. A longer room sees, and is seen from, too much, so it is halved.
const LONG_ROOM: u32 = 448;
/// But rooms may be so long that this many cubes of their length fill the level, or an open one would take long to vis.
const LONG_ROOMS: f64 = 140.0;
/// A level of fewer structural brushes is too simple to gain from that or from balance, and gets the fewest faces.
const SIMPLE_LEVEL: usize = 100;

/// How much structure must lie in a plane for it to part rooms.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Walls {
    /// In square units: this much always does.
    pub large: f32,
    /// This much does if it also closes `cover` of the room's cross-section, as a corridor's end does.
    pub small: f32,
    pub cover: f32,
}

impl Walls {
    pub(super) fn include(self, area: f32, section: f32) -> bool {
        area >= (self.cover * section).clamp(self.small, self.large)
    }
}

/// Which planes may part rooms, and when to stop. The default lets every structural piece divide.
#[derive(Clone, Debug)]
pub(crate) struct Policy {
    pub(super) costs: Costs,
    only_axial: bool,
    /// Without it, any structure will do.
    pub walls: Option<Walls>,
    room_size: f32,
    depth: Option<u32>,
    first: Vec<PlaneId>,
    /// A room of more pieces than this is cut on the grid if no polygon will do.
    crowd: Option<usize>,
    /// In units. A room with no structure left is halved while it is longer.
    longest_room: Option<f32>,
    grid: [Vec<PlaneId>; 3],
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            costs: Costs::LEAVES,
            only_axial: false,
            walls: None,
            room_size: 0.0,
            depth: None,
            first: Vec::new(),
            crowd: None,
            longest_room: None,
            grid: Default::default(),
        }
    }
}

impl Policy {
    /// Adds to `planes` those that it may cut along. `crowd` asks for cuts on the grid whatever the dividers.
    pub fn new(cutting: &Cutting, costs: Costs, crowd: Option<usize>, planes: &mut Planes, outer: &PlaneBox) -> Self {
        let only_axial = cutting.dividers == Dividers::Axial;
        let crowd = only_axial.then_some(AXIAL_CROWD).or(crowd);
        let usable = cutting.first.iter().filter_map(|plane| {
            let anchor = plane.normal * plane.distance / plane.normal.length_squared();
            (anchor.length() <= 2.0 * COORDINATE_LIMIT).then(|| ExactPlane::rounded(plane.normal, anchor))
        });
        let first = usable.map(|plane| planes.insert(plane).positive()).collect();
        let grid = [0, 1, 2].map(|axis| {
            let [low, high] = [-planes.unit(outer[axis][0]).distance, planes.unit(outer[axis][1]).distance];
            let step = (((high - low) / GRID_STEPS) as u64).next_power_of_two() as i64;
            let places = low as i64 / step..high as i64 / step;
            places.map(|place| planes.insert(ExactPlane::axial(axis, place * step))).collect()
        });
        Self {
            costs,
            only_axial,
            longest_room: None,
            walls: None,
            room_size: cutting.room_size.unwrap_or(0.0),
            depth: cutting.depth,
            first,
            crowd,
            grid,
        }
    }

    /// For the world of a level with this many `structural` brushes.
    pub fn for_brushes(cutting: &Cutting, structural: usize, planes: &mut Planes, outer: &PlaneBox) -> Self {
        if structural < SIMPLE_LEVEL {
            return Self::new(cutting, Costs::NODES, None, planes, outer);
        }
        let volume: f64 =
            outer.iter().map(|sides| sides.iter().map(|&side| planes.unit(side).distance).sum::<f64>()).product();
        // A search, since libraries round a cube root differently.
        let shortest =
            (LONG_ROOM..).step_by(32).map(f64::from).find(|length| length * length * length * LONG_ROOMS >= volume);
        Self {
            longest_room: shortest.map(|length| length as f32),
            ..Self::new(cutting, Costs::ROOMS, None, planes, outer)
        }
    }

    /// Whether every structural piece parts rooms.
    pub(super) fn is_exhaustive(&self) -> bool {
        !self.only_axial && self.walls.is_none()
    }

    /// Whether a plane of this kind may part rooms.
    pub(super) fn allows(&self, is_axial: bool) -> bool {
        is_axial || !self.only_axial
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

    /// The grid plane across the middle of a room that `is_open` and is too long to cull well.
    pub(super) fn shortening(&self, planes: &Planes, region: &Region, is_open: impl Fn() -> bool) -> Option<PlaneId> {
        let longest = self.longest_room.filter(|_| is_open())?;
        let bounds = region.bounds(planes);
        let axis = bounds.size().max_position();
        let plane = self.grid_plane(planes, axis, bounds.centre()[axis]);
        plane.filter(|&plane| bounds.size()[axis] > longest && region.is_crossed_by(planes, plane))
    }

    /// The first grid plane across `axis` at or past `place`.
    fn grid_plane(&self, planes: &Planes, axis: usize, place: f32) -> Option<PlaneId> {
        let grid = &self.grid[axis];
        grid.get(grid.partition_point(|plane| planes.unit(*plane).distance < f64::from(place))).copied()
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
        let is_inside = |plane: &PlaneId| planes.unit(*plane).distance < f64::from(bounds.max[axis] - quarter / 2.0);
        self.grid_plane(planes, axis, wanted).filter(is_inside)
    }
}

fn bounds(pieces: &[Piece]) -> Aabb {
    pieces.iter().fold(Aabb::EMPTY, |bounds, piece| bounds.union(piece.bounds))
}
