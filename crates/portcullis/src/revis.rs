//! The visibility stage, for a BSP from any compiler.

use crate::bsp::{Ambience, Bsp, Leaf, PortalFile};
use crate::pvs::{self, Graph, Region, Report};
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{CellId, Contents, Visibility};
use portcullis_geom::Aabb;

/// Replaces the visibility and ambient sound levels of `bsp`, and returns the visibility between the cells.
///
/// # Errors
/// If `portals` belong to another BSP, or `progress` cancels it. `bsp` is then as it was.
pub fn revis(
    bsp: &mut Bsp,
    portals: &PortalFile,
    options: &pvs::Options,
    ambience: &Ambience,
    progress: &dyn Progress,
) -> Result<Built<Visibility<'static>>, Error> {
    portals.check_matches(bsp)?;
    let graph = Graph { cell_count: portals.cell_count, portals: &portals.portals, points: &portals.points };
    let built = pvs::compute(&graph, options, progress)?;
    bsp.set_visibility(&built.value, &portals.leaf_cells, ambience);
    Ok(built)
}

/// How well the visibility stored in `bsp` works. Its pairs are pairs of clusters.
pub fn bsp_report(bsp: &Bsp) -> Report {
    let clusters = bsp.leaf_clusters();
    let region = |(leaf, cell): (&Leaf, &CellId)| {
        let is_open = !bsp.engine.contents_of(leaf.contents).intersects(Contents::OPAQUE);
        let bounds = if is_open { leaf.bounds } else { Aabb::EMPTY };
        Some(Region { cell: cell.some()?, bounds, faces: bsp.faces_of(leaf) })
    };
    let regions: Vec<_> = bsp.world_leaves().iter().zip(&clusters).filter_map(region).collect();
    let cell_at = |point| clusters.get(bsp.leaf_at(point)?.checked_sub(1)?)?.some();
    Report { bytes: bsp.visibility.len(), ..Report::new(&regions, bsp.faces.len(), &bsp.cluster_visibility(), cell_at) }
}
