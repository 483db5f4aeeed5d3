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
mod tolerance;

pub use cutting::{Cutting, Dividers};
pub use faces::{Outline, merge_polygons, set_faces};
pub use hull::{Hull, HullBox, HullChild, HullNode, hulls};
pub use node_tree::{Fragment, NodeTree, Order, TreeNode};
pub use solids::SIDE_LIMIT;
pub use tolerance::{CRACK, PINHOLE, THIN, WELD};

use fill::OnSurface;
use model::Plan;
use partition::{Costs, Policy};
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{ModelId, Occupant, Scene, Tree};
use portcullis_geom::exact::PlaneBox;
use rayon::prelude::*;
use records::Layout;
use solids::{SolidSet, Solids};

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
    let (mut diagnostics, entities) = (Vec::new(), records::model_entities(scene));
    let mut solids = Solids::of_scene(scene, &mut diagnostics);
    let bounds = solids.model_bounds(&scene.triangles, entities.len());
    let outer = solids.enclose(&bounds);
    solids.drop_unseen();
    let is_soup = !solids.list.iter().any(|solid| solid.model == ModelId::WORLD) && !scene.triangles.is_empty();
    let soup =
        is_soup.then(|| soup::partition(scene, &mut solids.planes, outer, &options.cutting, progress)).transpose()?;
    let structural =
        solids.list.iter().filter(|solid| solid.model == ModelId::WORLD && !solid.matter.is_detail()).count();
    let policies = [Policy::for_brushes(&options.cutting, structural, &mut solids.planes, &outer), Policy::default()];
    progress.advance(1);

    let partition = |model: usize| {
        let occupants = (model == 0 && options.fill).then_some(&scene.occupants[..]);
        let set = SolidSet::of_model(&solids.planes, &solids.list, ModelId::new(model));
        plan(outer, &policies[model.min(1)], progress).partition(&set, occupants)
    };
    let (partitions, unsealed): (Vec<_>, Vec<_>) =
        (usize::from(is_soup)..entities.len()).into_par_iter().map(partition).collect::<Result<_, Error>>()?;
    let (Solids { mut planes, list }, (soup, mut rooms)) = (solids, soup.unzip());
    drop(list);
    progress.advance(2);

    let mut layout = Layout::new();
    for (model, mut bsp) in soup.into_iter().chain(partitions).enumerate() {
        if bsp.entries.len() == 1 && scene.triangles.iter().any(|triangle| triangle.model.index() == model) {
            bsp = bsp.forked(&mut planes);
        }
        let leaf_ids = layout.add_model(scene, &planes, &bsp, entities[model], bounds[model]);
        match rooms.take() {
            Some(rooms) => rooms.add_cells(&mut layout.tree, &bsp, &leaf_ids),
            None if model == 0 => cells::add_cells(&mut layout.tree, &planes, &bsp, &leaf_ids),
            None => {}
        }
    }
    faces::add_triangles(&mut layout, scene, options.cutting.split_triangles);
    let Layout { mut tree, outlines, .. } = layout;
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
    let outer = solids.enclose(&solids.model_bounds(&scene.triangles, records::model_entities(scene).len()));
    solids.drop_unseen();
    let (world, policy) = (SolidSet::of_model(&solids.planes, &solids.list, ModelId::WORLD), Policy::default());
    let outcome = |occupants| {
        plan(outer, &policy, progress).explore(&world, occupants).map(|explored| (explored.is_bridged, explored.reach))
    };
    let (old, new) = rayon::join(|| outcome(&scene.occupants), || outcome(occupants));
    Ok(world.solids.is_empty() || old? == new?)
}

fn plan<'a>(outer: PlaneBox, policy: &'a Policy, progress: &'a dyn Progress) -> Plan<'a> {
    Plan { outer, costs: Costs::LEAVES, policy, on_surface: OnSurface::Solid, progress }
}
