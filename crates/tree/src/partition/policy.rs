//! A [`Cutting`] made ready for one tree.

use super::grid::Grid;
use super::piece::Piece;
use super::{Costs, Region};
use crate::{Cutting, Dividers};
use glam::DMat3;
use portcullis_format::COORDINATE_LIMIT;
use portcullis_geom::Aabb;
use portcullis_geom::exact::{ExactPlane, PlaneBox, PlaneId, Planes};

/// With axial dividers, a room of more pieces than this is cut even where no polygon is axial.
const AXIAL_CROWD: usize = 8;

/// In units. A longer room sees, and is seen from, too much, so it is halved.
const LONG_ROOM: u32 = 448;
const LONG_KIT_ROOM: u32 = 112;
/// In units. Pieces meet at round distances, and a plane that all but lies in theirs would leave hairline leaves.
const KIT_GRID_OFFSET: f64 = 0.4375;
/// A kit may have this many times the rooms, since they have few portals.
const KIT_ROOMS_PER_ROOM: f64 = 4.0;
/// A kit's rooms are halved along its own axes, unless they hold more pieces than this.
const KIT_CROWD: usize = 4096;
/// But rooms may be so long that this many cubes of their length fill the level, or an open one would take long to vis.
const LONG_ROOMS: f64 = 140.0;
/// A level is a room or two, in which little is hidden however it is cut, if it has fewer structural brushes than this,
const TINY_LEVEL: usize = 16;
/// or if it is simple and its box holds fewer long rooms than this.
const TINY_LEVEL_ROOMS: f64 = 4.0;
/// A level of fewer structural brushes is too simple to gain from balance, and gets the fewest faces.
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
    grid: Grid,
    /// Where long rooms are halved, if not on the grid.
    room_grid: Option<Grid>,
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
            grid: Grid::default(),
            room_grid: None,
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
        let grid = Grid::new(DMat3::IDENTITY, 0.0, planes, outer);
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
            room_grid: None,
        }
    }

    /// For the world of a level with this many `structural` brushes.
    pub fn for_brushes(cutting: &Cutting, structural: usize, planes: &mut Planes, outer: &PlaneBox) -> Self {
        let costs = if structural < SIMPLE_LEVEL { Costs::NODES } else { Costs::ROOMS };
        let volume =
            outer.iter().map(|sides| sides.iter().map(|&side| planes.unit(side).distance).sum::<f64>()).product();
        let is_small = structural < SIMPLE_LEVEL && volume < TINY_LEVEL_ROOMS * f64::from(LONG_ROOM.pow(3));
        let longest_room = longest_room(LONG_ROOM, volume).filter(|_| structural >= TINY_LEVEL && !is_small);
        Self { longest_room, ..Self::new(cutting, costs, None, planes, outer) }
    }

    /// For a kit that is laid out along `axes` and takes up `volume`.
    pub fn for_kit(self, axes: DMat3, volume: f64, planes: &mut Planes, outer: &PlaneBox) -> Self {
        Self {
            longest_room: longest_room(LONG_KIT_ROOM, volume / KIT_ROOMS_PER_ROOM),
            crowd: Some(KIT_CROWD),
            room_grid: Some(Grid::new(axes, KIT_GRID_OFFSET, planes, outer)),
            ..self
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
        let grid = self.room_grid.as_ref().unwrap_or(&self.grid);
        let bounds = region.bounds_along(planes, grid.axes);
        let axis = bounds.size().max_position();
        let plane = grid.plane_from(axis, bounds.centre()[axis]).map(|(_, plane)| plane);
        plane.filter(|&plane| bounds.size()[axis] > longest && region.is_crossed_by(planes, plane))
    }

    /// The grid plane that halves a crowded room's pieces along their longest extent.
    pub(super) fn halving(&self, pieces: &[Piece]) -> Option<PlaneId> {
        self.crowd.filter(|&crowd| pieces.len() > crowd)?;
        let bounds = bounds(pieces);
        let axis = bounds.size().max_position();
        let mut middles: Vec<f32> = pieces.iter().map(|piece| piece.bounds.centre()[axis]).collect();
        let median = *middles.select_nth_unstable_by(pieces.len() / 2, f32::total_cmp).1;
        // Staying in the middle half makes every cut shrink the room.
        let quarter = bounds.size()[axis] / 4.0;
        let wanted = median.clamp(bounds.min[axis] + quarter, bounds.max[axis] - quarter);
        let (distance, plane) = self.grid.plane_from(axis, wanted)?;
        (distance < f64::from(bounds.max[axis] - quarter / 2.0)).then_some(plane)
    }
}

/// At least `length`, and more in a level of a large `volume`.
fn longest_room(length: u32, volume: f64) -> Option<f32> {
    // A search, since libraries round a cube root differently.
    let mut lengths = (length..).step_by(32).map(f64::from);
    lengths.find(|length| length * length * length * LONG_ROOMS >= volume).map(|length| length as f32)
}

fn bounds(pieces: &[Piece]) -> Aabb {
    pieces.iter().fold(Aabb::EMPTY, |bounds, piece| bounds.union(piece.bounds))
}
