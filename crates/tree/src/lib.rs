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

mod brushes;
pub mod derived;
mod faces;
mod layout;
mod meshes;
mod partition;
mod tolerance;

pub use partition::cutting::{Cutting, Dividers};
pub use partition::node_tree::{Fragment, NodeTree, Order, TreeNode};
pub use tolerance::{CRACK, THIN, WELD};
pub use {glam, portcullis_format as format, portcullis_geom as geom};

use brushes::{BevelledBrushes, Brushes, Reach, Solids};
use layout::World;
use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::target::{Geometry, Hull, HullBox, Target};
use portcullis_format::{ModelId, Occupant, Scene, Tree};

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

/// A tree as some [`Target`] needs it.
#[derive(Clone, Debug)]
pub struct Fitted<'a> {
    /// Its faces are within the target's limits.
    pub tree: Tree<'a>,
    /// One for each of the target's boxes.
    pub hulls: Vec<Hull>,
}

/// Partitions a scene into convex leaves, the cells and portals that visibility works on, and the faces between.
///
/// A level that leaks still builds: nothing is filled, [`Tree::leak_path`] shows the way out, and a warning says so.
/// A world with brushes is partitioned by them alone, and one without by its triangles.
///
/// # Errors
/// Only when `progress` cancels it.
pub fn build(scene: &Scene, options: &Options, progress: &dyn Progress) -> Result<Built<Tree<'static>>, Error> {
    let Built { value, diagnostics } = build_for(scene, &Target::default(), options, progress)?;
    Ok(Built { value: value.tree, diagnostics })
}

/// As [`build`], with the clip hulls and the limits on faces that `target` asks for.
///
/// # Errors
/// If the world is a mesh and `target` needs brushes, or `progress` cancels it.
pub fn build_for(
    scene: &Scene,
    target: &Target,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Fitted<'static>>, Error> {
    check_suits(scene, target)?;
    progress.begin("tree", 4);
    let mut diagnostics = Vec::new();
    let solids = Solids::of_scene(scene, &mut diagnostics);
    let bevelled = if target.hulls.is_empty() { BevelledBrushes::default() } else { BevelledBrushes::of(&solids) };
    let mut brushes = Brushes::new(scene, solids);
    progress.advance(1);

    let (world, entities) = if brushes.world_is_empty() && !scene.triangles.is_empty() {
        let world = meshes::partition(scene, &mut brushes.solids.planes, brushes.outer, &options.cutting, progress)?;
        (world, brushes.partition_entities(progress)?)
    } else {
        brushes.partition(scene, options, progress)?
    };
    progress.advance(2);

    let leak_path = match &world {
        World::Brushes { unsealed: Some(reach), .. } => {
            diagnostics.push(reach.warning(scene));
            reach.leak_path()
        }
        World::Brushes { unsealed: None, .. } | World::Mesh { .. } => Vec::new(),
    };
    let mut tree = layout::lay_out(scene, brushes, world, entities, options.cutting.split_triangles);
    tree.leak_path = leak_path.into();
    progress.advance(1);

    let value = finish(scene, tree, target, || bevelled.hulls(scene, &target.hulls, options, progress))?;
    Ok(Built { value, diagnostics })
}

/// Makes of a `tree` from [`build`] what [`build_for`] would have given.
///
/// # Errors
/// As [`build_for`].
pub fn fit<'a>(
    scene: &Scene,
    tree: Tree<'a>,
    target: &Target,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Fitted<'a>, Error> {
    check_suits(scene, target)?;
    finish(scene, tree, target, || hulls(scene, &target.hulls, options, progress))
}

/// Builds a clip hull for each of `boxes`. In the world, what the box cannot reach from an occupant is solid.
///
/// # Errors
/// Only when `progress` cancels it.
pub fn hulls(scene: &Scene, boxes: &[HullBox], options: &Options, progress: &dyn Progress) -> Result<Vec<Hull>, Error> {
    if boxes.is_empty() {
        return Ok(Vec::new());
    }
    let bevelled = BevelledBrushes::of(&Solids::of_scene(scene, &mut Vec::new()));
    bevelled.hulls(scene, boxes, options, progress)
}

/// Whether `occupants` leave the same space open as the scene's own do, so that one tree serves for both.
///
/// # Errors
/// Only when `progress` cancels it.
pub fn same_interior(scene: &Scene, occupants: &[Occupant], progress: &dyn Progress) -> Result<bool, Error> {
    let brushes = Brushes::new(scene, Solids::of_scene(scene, &mut Vec::new()));
    if brushes.world_is_empty() {
        return Ok(true);
    }
    let reach = |occupants| -> Result<(bool, Reach), Error> {
        let flooded = brushes.flood_world(occupants, progress)?;
        Ok((flooded.is_changed, flooded.reach))
    };
    let (old, new) = rayon::join(|| reach(&scene.occupants), || reach(occupants));
    Ok(old? == new?)
}

fn check_suits(scene: &Scene, target: &Target) -> Result<(), Error> {
    let is_mesh = !scene.triangles.is_empty() && !scene.brushes.iter().any(|brush| brush.model == ModelId::WORLD);
    if is_mesh && matches!(target.geometry, Geometry::Faces(_)) {
        let error = Diagnostic::error("a BSP file needs solid brushes, and this level is a mesh");
        return Err(error.remedy("write a .cull or a .glb").into());
    }
    Ok(())
}

/// Cuts the faces of `tree` down to the target's limits, while the `hulls` are built.
fn finish<'a>(
    scene: &Scene,
    mut tree: Tree<'a>,
    target: &Target,
    hulls: impl FnOnce() -> Result<Vec<Hull>, Error> + Send,
) -> Result<Fitted<'a>, Error> {
    let (hulls, ()) = rayon::join(hulls, || {
        if let Geometry::Faces(limits) = &target.geometry {
            faces::subdivide(scene, &mut tree, limits);
        }
    });
    Ok(Fitted { tree, hulls: hulls? })
}
