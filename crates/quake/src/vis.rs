//! Visibility for a BSP from any compiler.

use crate::bsp::{Ambience, Bsp, Leaf, contents};
use crate::prt::PortalFile;
use portcullis_format::stage::{Built, Diagnostic, Error, Place, Progress};
use portcullis_format::{CellId, Visibility};
use portcullis_geom::Aabb;
use portcullis_pvs::{Options, Region, Report};

/// In units: how far a portal may lie from the bounds of its cell's leaves, which compilers round and trim.
const BOUNDS_TOLERANCE: f32 = 8.0;

/// Replaces the visibility and ambient sound levels of `bsp`, and returns the visibility between the cells.
///
/// After an error `bsp` is as it was.
pub fn revis(
    bsp: &mut Bsp,
    portals: &PortalFile,
    options: &Options,
    ambience: &Ambience,
    progress: &dyn Progress,
) -> Result<Built<Visibility<'static>>, Error> {
    check_match(bsp, portals)?;
    let built = portcullis_pvs::compute(&portals.graph(), options, progress)?;
    bsp.set_visibility(&built.value, &portals.leaf_cells, ambience);
    Ok(built)
}

/// A stale portal file can have the right number of leaves, but then its portals are not where the leaves are.
fn check_match(bsp: &Bsp, file: &PortalFile) -> Result<(), Error> {
    let mut bounds = vec![Aabb::EMPTY; file.cell_count];
    for (leaf, cell) in bsp.world_leaves().iter().zip(&file.leaf_cells) {
        if let Some(bounds) = bounds.get_mut(cell.index()) {
            *bounds = bounds.union(leaf.bounds);
        }
    }
    // Solid detail can fill the part of a cell where a portal lies, but never of every cell at once.
    let strays = file.portals.iter().filter(|portal| {
        let around = Aabb::around(portal.points.of(&file.points).iter().copied()).grown(BOUNDS_TOLERANCE);
        !portal.cells.iter().any(|cell| bounds.get(cell.index()).is_some_and(|bounds| bounds.overlaps(around)))
    });
    let strays = strays.count();
    if file.leaf_cells.len() == bsp.world_leaves().len() && strays * 4 <= file.portals.len() {
        return Ok(());
    }
    let problem = "the portal file does not match the BSP: its portals lie away from their leaves";
    Err(Diagnostic::error(problem).remedy("compile the map again to get a fresh portal file").into())
}

/// The texinfos that a `.texinfo.json` marks `noambient`; `name` is for messages.
pub fn silent_tex_infos(name: &str, json: &[u8]) -> Result<Vec<u32>, Error> {
    let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json);
    let tex_infos: Option<serde_json::Map<_, _>> = serde_json::from_slice(json).map_err(|error| {
        let place = Place { file: name.to_owned(), line: error.line() as u32, column: None };
        Diagnostic::error(error.to_string()).at(place).remedy("compile the map again, or delete this file")
    })?;
    let silent = tex_infos.iter().flatten().filter(|(_, keys)| keys["noambient"] == true || keys["noambient"] == 1);
    Ok(silent.filter_map(|(index, _)| index.parse().ok()).collect())
}

/// How well the visibility stored in `bsp` works. Its pairs are pairs of leaves.
pub fn report(bsp: &Bsp) -> Report {
    let region = |(index, leaf): (usize, &Leaf)| {
        let is_open = ![contents::SOLID, contents::SKY].contains(&leaf.contents);
        let bounds = if is_open { leaf.bounds } else { Aabb::EMPTY };
        Region { cell: CellId::new(index), bounds, faces: bsp.faces_of(leaf) }
    };
    let regions: Vec<_> = bsp.world_leaves().iter().enumerate().map(region).collect();
    let cell_at = |point| bsp.leaf_at(point)?.checked_sub(1).map(CellId::new);
    Report { bytes: bsp.visibility.len(), ..Report::new(&regions, bsp.faces.len(), &bsp.leaf_visibility(), cell_at) }
}
