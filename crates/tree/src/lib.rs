//! Builds a level's BSP tree, portals and faces, deciding topology with exact predicates.
//!
//! ```
//! use portcullis_format::stage::Silent;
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
//! # Ok::<(), portcullis_format::stage::Error>(())
//! ```

pub mod areas;
mod bridge;
mod cells;
pub mod collision;
mod csg;
mod faces;
mod fill;
mod hull;
mod matter;
pub mod mesh;
mod model;
mod partition;
mod piece;
mod records;
mod snap;
mod solids;
mod tolerance;

pub use faces::{Outline, merge_polygons, set_faces};
pub use hull::{Hull, HullBox, HullChild, HullNode, hulls};
pub use solids::SIDE_LIMIT;
pub use tolerance::{CRACK, THIN, WELD};

use fill::OnSurface;
use model::Plan;
use partition::Costs;
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{BrushFlags, Contents, ModelId, Occupant, Scene, Tree};
use portcullis_geom::Aabb;
use rayon::prelude::*;
use solids::{SolidSet, Solids};

/// How the tree is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether space that no occupant can reach becomes solid. On by default.
    pub fill: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { fill: true }
    }
}

/// Partitions a scene into convex leaves, the cells and portals that visibility works on, and the faces between.
///
/// A level that leaks still builds: nothing is filled, [`Tree::leak_path`] shows the way out, and a warning says so.
///
/// # Errors
/// Only when `progress` cancels it.
pub fn build(scene: &Scene, options: &Options, progress: &dyn Progress) -> Result<Built<Tree<'static>>, Error> {
    progress.begin("tree", 4);
    let mut diagnostics = Vec::new();
    let mut solids = Solids::of_scene(scene, &mut diagnostics);
    let mut bounds = vec![Aabb::EMPTY; records::model_entities(scene).len()];
    for solid in solids.list.iter().filter(|solid| !solid.matter.contents.is_empty()) {
        bounds[solid.model.index()] = bounds[solid.model.index()].union(solid.bounds);
    }
    let plan = plan(&mut solids, progress);
    progress.advance(1);

    let partition = |model: usize| {
        let occupants = (model == 0 && options.fill).then_some(&scene.occupants[..]);
        let set = SolidSet::of_model(&solids.planes, &solids.list, ModelId::new(model));
        plan.partition(&set, occupants)
    };
    let (partitions, unsealed): (Vec<_>, Vec<_>) =
        (0..bounds.len()).into_par_iter().map(partition).collect::<Result<_, Error>>()?;
    let Solids { planes, list } = solids;
    drop(list);
    progress.advance(2);

    let (mut tree, outlines) = records::lay_out(scene, &planes, partitions.into_iter().zip(bounds).collect());
    set_faces(&mut tree, &outlines);
    if let Some(reach) = unsealed.into_iter().flatten().next() {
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
    let mut solids = Solids::of_scene(scene, &mut Vec::new());
    let plan = plan(&mut solids, progress);
    let world = SolidSet::of_model(&solids.planes, &solids.list, ModelId::WORLD);
    let outcome = |occupants| plan.explore(&world, occupants).map(|explored| (explored.is_bridged, explored.reach));
    let (old, new) = rayon::join(|| outcome(&scene.occupants), || outcome(occupants));
    Ok(old? == new?)
}

/// Drops the solids that only collide, and says how the rest are partitioned.
fn plan<'a>(solids: &mut Solids, progress: &'a dyn Progress) -> Plan<'a> {
    let outer = solids.enclose();
    let clip = Contents::PLAYER_CLIP | Contents::MONSTER_CLIP;
    solids.list.retain(|solid| {
        !solid.matter.contents.intersects(clip) && !solid.matter.flags.contains(BrushFlags::NOT_IN_HULL_0)
    });
    Plan {
        outer,
        costs: Costs::named("T", [0.3, 1.0, 0.02, 0.5, 0.0, 0.0, 0.0, 16.0]),
        on_surface: OnSurface::Solid,
        progress,
    }
}
