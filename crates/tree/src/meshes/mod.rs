//! A world of triangles, which has no solid: only walls that stop sight from the front, or from both sides.
//!
//! Large walls cut it into rooms, and all the rest cut each room into leaves that are either before the walls or
//! behind them. A room has a cell for each connected space before its walls, and one for the rest. Sight stays among the cells before the walls unless it finds a hole:
//! a portal to a cell behind them, past which nothing is known to stop it.

mod behind_walls;
mod groups;
mod passages;
mod rooms;
mod section;
mod shells;
mod slabs;
mod walls;

pub(crate) use rooms::Rooms;

use crate::Cutting;
use crate::layout::World;
use crate::partition::{Costs, Fill, Partition, Policy, Walls, polygons};
use portcullis_format::Scene;
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::exact::{PlaneBox, Planes};

/// Lower figures make more rooms, which take longer to vis and hide little more.
const WALLS: Walls = Walls { large: 160.0 * 160.0, small: 96.0 * 96.0, cover: 0.15 };
/// In units, the default for [`Cutting::room_size`].
const ROOM_SIZE: f32 = 128.0;
/// A room of more pieces than this is halved even if it has no large wall, which keeps its own tree small.
const CROWD: usize = 256;

/// The partition of the world's triangles, and the ways between its rooms.
pub(crate) fn partition(
    scene: &Scene,
    planes: &mut Planes,
    outer: PlaneBox,
    cutting: &Cutting,
    progress: &dyn Progress,
) -> Result<World, Error> {
    let walls::Walls { polygons, slabs, kit } = walls::find(scene);
    let pieces = polygons::pieces(planes, &outer, polygons, true);
    let fill_at = |point| Fill { is_in_slab: slabs.hold(std::iter::once(point)), ..Fill::default() };
    let cutting = Cutting { room_size: cutting.room_size.or(Some(ROOM_SIZE)), ..cutting.clone() };
    let mut policy = Policy::new(&cutting, Costs::MESH_ROOMS, Some(CROWD), planes, &outer);
    policy.walls = Some(WALLS);
    if let Some(walls::Kit { axes, volume }) = kit {
        policy = policy.for_kit(axes, volume, planes, &outer);
    }
    let bsp = Partition {
        planes,
        outer,
        costs: Costs::ROUGH,
        policy: &policy,
        fill_at: Some(&fill_at),
        is_open_around: &|point| !slabs.are_near(point),
        progress,
    }
    .split(pieces)?;
    let passages = passages::find(planes, &bsp);
    progress.checkpoint()?;
    let zones = behind_walls::zones(&bsp, &passages);
    let (bsp, rooms) = Rooms::new(bsp, &zones, passages);
    Ok(World::Mesh { bsp, rooms })
}
