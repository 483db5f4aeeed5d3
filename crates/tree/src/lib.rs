//! Builds a level's BSP tree, portals and faces, deciding topology with exact predicates.
//!
//! ```
//! use portcullis_tree::format::stage::Silent;
//!
//! let source = b"{ \"classname\" \"worldspawn\" {
//!     ( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) stone 0 0 0 1 1
//!     ( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) stone 0 0 0 1 1
//!     ( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) stone 0 0 0 1 1
//!     ( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) stone 0 0 0 1 1
//! } }";
//! let scene = portcullis_parse::parse_bytes(source)?.value;
//! let tree = portcullis_tree::build(&scene, &portcullis_tree::Options::default(), &Silent)?.value;
//! assert_eq!((tree.faces.len(), tree.vertices.len()), (4, 4));
//! # Ok::<(), portcullis_tree::format::stage::Error>(())
//! ```

pub mod areas;
mod bridge;
mod cells;
pub mod collision;
mod csg;
mod cutting;
mod faces;
mod fill;
mod hull;
mod matter;
pub mod mesh;
mod model;
mod node_tree;
mod partition;
mod piece;
mod polygons;
mod records;
mod snap;
mod solids;
mod soup;
mod stock;
mod tolerance;

pub use cutting::{Cutting, Dividers};
pub use faces::{FaceLimits, subdivide};
pub use hull::{Hull, HullBox, HullChild, HullNode, hulls};
pub use node_tree::{Fragment, NodeTree, Order, TreeNode};
pub use tolerance::{CRACK, THIN, WELD};
pub use {glam, portcullis_format as format, portcullis_geom as geom};

use partition::Policy;
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{ModelId, Occupant, Scene, Tree};
use stock::Stock;

/// How the tree is built.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Whether space that no occupant can reach becomes solid. On by default.
    pub fill: bool,
    /// How the world is cut into rooms.
    pub cutting: Cutting,
}

impl Default for Options {
    fn default() -> Self {
        Self { fill: true, cutting: Cutting::default() }
    }
}

/// Partitions a scene into convex leaves, the cells and portals that visibility works on, and the faces between.
///
/// A level that leaks still builds: nothing is filled, [`Tree::leak_path`] shows the way out, and a warning says so.
/// A world with brushes is partitioned by them alone, and one without by its triangles.
///
/// # Errors
/// Only when `progress` cancels it.
pub fn build(scene: &Scene, options: &Options, progress: &dyn Progress) -> Result<Built<Tree<'static>>, Error> {
    progress.begin("tree", 4);
    let mut diagnostics = Vec::new();
    let mut stock = Stock::of_scene(scene, &mut diagnostics);
    progress.advance(1);
    let (world, entities) = stock.partition(scene, options, progress)?;
    progress.advance(2);
    let mut tree = stock.lay_out(scene, world.bsp, world.rooms, entities, options.cutting.split_triangles);
    if let Some(reach) = world.unsealed {
        diagnostics.push(reach.warning(scene));
        tree.leak_path = reach.into_path().into();
    }
    progress.advance(1);
    Ok(Built { value: tree, diagnostics })
}

/// Whether `occupants` leave the same space open as the scene's own do, so that one tree serves for both.
///
/// # Errors
/// Only when `progress` cancels it.
pub fn same_interior(scene: &Scene, occupants: &[Occupant], progress: &dyn Progress) -> Result<bool, Error> {
    let stock = Stock::of_scene(scene, &mut Vec::new());
    let world = stock.set(ModelId::WORLD);
    let policy = Policy::default();
    let outcome = |occupants| {
        stock.plan(&policy, progress).explore(&world, occupants).map(|explored| (explored.is_bridged, explored.reach))
    };
    let (old, new) = rayon::join(|| outcome(&scene.occupants), || outcome(occupants));
    Ok(world.solids.is_empty() || old? == new?)
}
