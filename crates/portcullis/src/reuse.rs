//! When an edit leaves the tree and the PVS as they were.

use crate::{Options, tree};
use portcullis_format::stage::{Error, Progress};
use portcullis_format::target::Geometry;
use portcullis_format::{Brush, EntityId, Level, Scene, Side, SourceLine, Surface, Tree, Triangle};

/// Whether building `scene` would give the tree of `previous`, but for the numbers of entities.
pub fn fits(previous: &Level, scene: &Scene, options: &Options, progress: &dyn Progress) -> Result<bool, Error> {
    // A leak's message names an entity and its line, so it is worth finding again.
    if !previous.has_tree() || !previous.tree.leak_path.is_empty() || !same_geometry(&previous.scene, scene) {
        return Ok(false);
    }
    // The faces were cut along the luxel grids, which a new picture for a texture can change.
    if let Geometry::Faces(limits) = options.target.geometry {
        let grids = |scene: &Scene| scene.surfaces.iter().map(|it| (limits.luxel_axes)(scene, it)).collect::<Vec<_>>();
        if grids(&previous.scene) != grids(scene) {
            return Ok(false);
        }
    }
    let places = |scene: &Scene| scene.occupants.iter().map(|occupant| occupant.position).collect::<Vec<_>>();
    Ok(!options.tree.fill
        || places(&previous.scene) == places(scene)
        || tree::same_interior(&previous.scene, &scene.occupants, progress)?)
}

/// The tree of `previous`, with its models given to the entities of `scene`.
pub fn tree_for<'a>(previous: &Level<'a>, scene: &Scene) -> Tree<'a> {
    let mut tree = previous.tree.clone();
    for (index, entity) in scene.entities.iter().enumerate() {
        if let Some(model) = tree.models.to_mut().get_mut(entity.model.index()) {
            model.entity = EntityId::new(index);
        }
    }
    tree
}

/// Adding a point entity renumbers later entities and moves later lines, so neither is compared.
fn same_geometry(old: &Scene, new: &Scene) -> bool {
    let brush = |brush: &Brush| (brush.sides, brush.contents, brush.flags, brush.model);
    let side = |side: &Side| (side.points, side.surface);
    let surface = |surface: &Surface| (surface.axes, surface.material, surface.flags);
    let triangle = |triangle: &Triangle| Triangle { source: SourceLine::default(), ..*triangle };
    let same_flags = old.materials.iter().map(|old| old.flags).eq(new.materials.iter().map(|new| new.flags));
    same_flags
        && old.model_count() == new.model_count()
        && old.brushes.iter().map(brush).eq(new.brushes.iter().map(brush))
        && old.sides.iter().map(side).eq(new.sides.iter().map(side))
        && old.surfaces.iter().map(surface).eq(new.surfaces.iter().map(surface))
        && old.triangles.iter().map(triangle).eq(new.triangles.iter().map(triangle))
}
