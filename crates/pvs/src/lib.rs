//! Computes conservative potentially visible sets from cells and portals.
//!
//! Two cells are marked visible unless no straight line can pass from one to the other through the portals between
//! them. Every rounding errs toward visible, and the result is the same at any thread count and SIMD level. The work
//! runs on the current rayon pool.
//!
//! ```
//! use portcullis_pvs::glam::Vec3;
//! use portcullis_pvs::format::{CellId, Portal, Run, stage::Silent};
//! use portcullis_pvs::geom::Plane;
//! use portcullis_pvs::{Graph, Options, compute};
//!
//! // Four rooms in a row. The middle door is too far to the side to be on a line with the other two.
//! let (mut portals, mut points) = (Vec::new(), Vec::new());
//! for (room, y) in [0.0, 200.0, 0.0].into_iter().enumerate() {
//!     let x = 256.0 * room as f32;
//!     let door = [(y, 0.0), (y + 64.0, 0.0), (y + 64.0, 96.0), (y, 96.0)].map(|(y, z)| Vec3::new(x, y, z));
//!     portals.push(Portal {
//!         plane: Plane { normal: Vec3::X, distance: x },
//!         cells: [CellId::new(room + 1), CellId::new(room)],
//!         points: Run::append(&mut points, door),
//!     });
//! }
//! let graph = Graph { cell_count: 4, portals: &portals, points: &points };
//! let visibility = compute(&graph, &Options::default(), &Silent)?.value;
//! assert!(visibility.sees(CellId(0), CellId(2)));
//! assert!(!visibility.sees(CellId(0), CellId(3)));
//! # Ok::<(), portcullis_pvs::format::stage::Error>(())
//! ```

mod behind_walls;
mod beyond;
mod heading;
mod network;
mod opening;
mod outline;
mod pairs;
mod pass;
mod queue;
mod ray;
mod refine;
mod report;
mod sampled;
mod separator;
mod shaft;
mod simd;
mod survey;

pub use portcullis_geom::simd::SimdLevel;
pub use report::{BusyPlace, Region, Report};
pub use sampled::{Rays, by_rays};
pub use {glam, portcullis_format as format, portcullis_geom as geom};

use glam::Vec3;
use network::Network;
use pairs::Pairs;
use pass::Pass;
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{Portal, Tree, Visibility};
use ray::Tracer;

/// No portal may reach farther than this many units from the origin along any axis.
pub const COORDINATE_LIMIT: f32 = 16_777_216.0;

/// Convex cells and the convex portals between them.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a> {
    /// How many cells there are. A cell need not have a portal.
    pub cell_count: usize,
    /// The portals. They may be slivers, and two cells may share several.
    pub portals: &'a [Portal],
    /// The portals' corners.
    pub points: &'a [Vec3],
}

/// How hard to work at hiding. Neither mode hides anything that can be seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// One rough pass, for a quick test of a level.
    Fast,
    /// Also examines each pair of cells that no sight line was found for.
    #[default]
    Full,
}

/// The visibility stage's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How hard to work.
    pub mode: Mode,
    /// The instructions to keep to.
    pub simd: SimdLevel,
}

/// Finds the cells that each cell of a compiled tree may see, from behind a mesh's one-sided walls too.
pub fn of_tree(tree: &Tree, options: &Options, progress: &dyn Progress) -> Result<Built<Visibility<'static>>, Error> {
    if (0..tree.cells.len()).any(|cell| behind_walls::is_behind(tree, cell)) {
        return behind_walls::see_through(tree, options, progress);
    }
    compute(
        &Graph { cell_count: tree.cells.len(), portals: &tree.portals, points: &tree.portal_points },
        options,
        progress,
    )
}

/// Finds the cells that each cell may see. The result is symmetric, and each cell sees itself.
pub fn compute(graph: &Graph, options: &Options, progress: &dyn Progress) -> Result<Built<Visibility<'static>>, Error> {
    let network = Network::new(graph)?;
    let pairs = Pairs::new(graph.cell_count)?;
    let is_full = options.mode == Mode::Full;

    // Sight is symmetric, so each pass follows only the lines that run one way along an axis.
    let level = options.simd.detect();
    let out = Pass {
        network: &network,
        tracer: &Tracer::new(&network),
        pairs: &pairs,
        sweep: network.sweep,
        is_last: !is_full,
        level,
        progress,
    };
    let corridors = survey::run(&out)?;
    if is_full {
        let corridors = refine::run(&Pass { sweep: out.sweep.reversed(), ..out }, corridors)?;
        refine::run(&Pass { is_last: true, ..out }, corridors)?;
    }
    Ok(Built { value: pairs.into_visibility(), diagnostics: Vec::new() })
}
