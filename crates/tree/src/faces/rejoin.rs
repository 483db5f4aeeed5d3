//! Puts a side together again that was cut where a detail wall or a see-through brush stands on it.
//!
//! It was cut so that welding would move the foot of that brush and the side together. Whole, it is fewer faces.

use super::merge::Merged;
use super::winding::{self, Winding};
use super::{FaceMesh, MeshFace};
use crate::tolerance::WELD;
use glam::{DVec3, Vec3};
use portcullis_format::Tree;
use portcullis_geom::{Aabb, polygon};
use rayon::prelude::*;
use smallvec::SmallVec;

/// In units, how much of a side must lie on either hand of a foot to stop what rounding lets under it.
const LEDGE: f64 = 0.5;

/// Rejoins each such side, unless a foot would then stand at its very edge, or rounding has left any gap under it.
pub(super) fn rejoin(mesh: &mut FaceMesh, tree: &Tree) {
    let parts = mesh.faces.iter().enumerate().filter_map(|(at, face)| Some(((face.info.node, face.info.whole?), at)));
    let mut parts: Vec<_> = parts.collect();
    parts.sort_unstable();
    let rejoined = parts.par_chunk_by(|a, b| a.0 == b.0).filter_map(|whole| {
        let mut faces: SmallVec<&MeshFace, 16> = whole.iter().map(|&(_, at)| &mesh.faces[at]).collect();
        faces.sort_by_cached_key(|face| face.info.surroundings(tree));
        let mut alike = faces.chunk_by(|a, b| a.info.surroundings(tree) == b.info.surroundings(tree));
        if !alike.all(|alike| is_flat_and_wide(mesh, alike)) {
            return None;
        }
        let winding = outline(faces.iter().map(|face| &face.winding))?;
        if loses_a_junction(&faces, &winding, &mesh.vertices) {
            return None;
        }
        Some(Merged { winding, parts: whole.iter().map(|&(_, at)| at).collect() })
    });
    let rejoined: Vec<Merged> = rejoined.collect();
    for &part in rejoined.iter().flat_map(|merged| &merged.parts) {
        mesh.faces[part].info.whole = None;
    }
    mesh.replace_parts(rejoined);
}

fn is_flat_and_wide(mesh: &FaceMesh, faces: &[&MeshFace]) -> bool {
    let mut area = 0.0;
    let mut bounds = Aabb::EMPTY;
    for face in faces {
        if !face.is_flat(&mesh.vertices) {
            return false;
        }
        let corners = winding::positions(&face.winding, &mesh.vertices);
        area += polygon::area(&corners);
        bounds = bounds.union(Aabb::around(corners.iter().map(|corner| corner.as_vec3())));
    }
    crate::tolerance::width(area, bounds) > LEDGE
}

/// Whether a vertex of `parts` lies along their `outline` without being one of its corners.
///
/// Welding can bend a foot onto the rim. The rim has no vertex there, so only the parts close the surface.
fn loses_a_junction(parts: &[&MeshFace], outline: &Winding, vertices: &[Vec3]) -> bool {
    let rim = winding::positions(outline, vertices);
    let mut inner = parts.iter().flat_map(|part| &part.winding).filter(|vertex| !outline.contains(vertex));
    inner.any(|&vertex| polygon::edges(&rim).any(|edge| is_along(vertices[vertex as usize].as_dvec3(), edge)))
}

/// Whether `point` is within [`WELD`] of the edge between `start` and `end`.
fn is_along(point: DVec3, (start, end): (DVec3, DVec3)) -> bool {
    let share = (point - start).dot(end - start) / start.distance_squared(end);
    point.distance_squared(start.lerp(end, share.clamp(0.0, 1.0))) <= WELD * WELD
}

/// The edges of `windings` that have no twin among them, if those make one simple winding.
fn outline<'a>(windings: impl Iterator<Item = &'a Winding>) -> Option<Winding> {
    let mut edges: Vec<(u32, u32)> = windings.flat_map(|winding| polygon::edges(winding)).collect();
    edges.sort_unstable();
    if edges.windows(2).any(|pair| pair[0] == pair[1]) {
        return None;
    }
    let rim: Vec<_> = edges.iter().copied().filter(|&(from, to)| edges.binary_search(&(to, from)).is_err()).collect();
    let next = |&vertex: &u32| rim.binary_search_by_key(&vertex, |edge| edge.0).ok().map(|at| rim[at].1);
    let winding: Winding = std::iter::successors(Some(rim.first()?.0), next).take(rim.len()).collect();
    (winding.len() == rim.len() && winding::is_simple(&winding)).then_some(winding)
}
