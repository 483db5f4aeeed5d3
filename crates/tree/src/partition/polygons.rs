//! Floating-point polygons as exact pieces.

use super::piece::{Piece, Role};
use super::snap::{self, Flat};
use crate::faces::{MergePlane, Winding, merge_windings};
use glam::DVec3;
use portcullis_geom::exact::{ExactPlane, ExactPolygon, PlaneBox, PlaneId, Planes};
use portcullis_geom::polygon;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A convex polygon, counter-clockwise from the front.
pub(crate) struct Polygon {
    pub points: Vec<DVec3>,
    pub role: Role,
}

/// A polygon whose plane is known.
struct Placed {
    plane: PlaneId,
    polygon: Polygon,
}

impl Flat for Placed {
    fn plane(&self) -> PlaneId {
        self.plane
    }

    fn points(&self) -> impl Iterator<Item = DVec3> {
        self.polygon.points.iter().copied()
    }

    fn area(&self) -> f64 {
        polygon::area(&self.polygon.points)
    }
}

/// The pieces of `polygons`, which lie inside `outer`, sorted by plane. Those with no area are left out.
///
/// With `merge`, neighbours in one plane become one piece, which keeps the source of only one of them.
pub(crate) fn pieces(planes: &mut Planes, outer: &PlaneBox, polygons: Vec<Polygon>, merge: bool) -> Vec<Piece> {
    let exact: Vec<Option<ExactPlane>> = polygons.par_iter().map(|polygon| plane_of(&polygon.points)).collect();
    let placed = polygons.into_iter().zip(exact);
    let mut placed: Vec<Placed> =
        placed.filter_map(|(polygon, plane)| Some(Placed { plane: planes.insert(plane?), polygon })).collect();
    let moves = snap::Moves::find(planes, placed.iter().collect());
    for placed in placed.iter_mut() {
        placed.plane = moves.of(placed.plane).unwrap_or(placed.plane);
    }
    let kind = |placed: &Placed| (placed.plane, placed.polygon.role.drawn);
    placed.par_sort_by_key(kind);
    if merge {
        placed = placed
            .par_chunk_by(|a, b| kind(a) == kind(b) && a.polygon.role.rank == b.polygon.role.rank)
            .flat_map_iter(|alike| merged(planes, alike))
            .collect();
    }

    let edges: Vec<Vec<ExactPlane>> =
        placed.par_iter().map(|placed| edge_planes(&placed.polygon.points, planes.unit(placed.plane).normal)).collect();
    let edges: Vec<Vec<PlaneId>> =
        edges.into_iter().map(|edges| edges.into_iter().map(|edge| planes.insert(edge)).collect()).collect();
    let piece = |(placed, edges): (Placed, Vec<PlaneId>)| {
        let whole = ExactPolygon::in_box(planes, placed.plane, outer).filter(|_| edges.len() >= 3)?;
        Some(Piece::new(whole.behind_all(planes, edges)?, placed.polygon.role))
    };
    placed.into_par_iter().zip(edges).filter_map(piece).collect()
}

/// The convex polygons that neighbours among `alike` make. Their corners have single precision.
fn merged(planes: &Planes, alike: &[Placed]) -> Vec<Placed> {
    /// In units. Any deeper dent would tilt an edge's plane enough to cut into the polygon.
    const STRAIGHT: f64 = 1e-5;
    let mut vertices = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut windings = Vec::with_capacity(alike.len());
    for placed in alike {
        let mut winding = Winding::new();
        for point in placed.polygon.points.iter().map(|point| point.as_vec3() + 0.0) {
            winding.push(*numbers.entry(point.to_array().map(f32::to_bits)).or_insert_with(|| {
                vertices.push(point);
                vertices.len() as u32 - 1
            }));
        }
        windings.push(winding);
    }
    let plane = alike[0].plane;
    let merge_plane = MergePlane { vertices: &vertices, normal: planes.unit(plane).normal, tolerance: STRAIGHT };
    let merged = merge_windings(windings, merge_plane, |_| true).into_iter().map(|merged| {
        let corners = merged.winding.iter().map(|&vertex| vertices[vertex as usize].as_dvec3()).collect();
        let points = polygon::without_straight_corners(corners, STRAIGHT);
        Placed { plane, polygon: Polygon { points, role: alike[merged.parts[0]].polygon.role } }
    });
    merged.collect()
}

fn plane_of(points: &[DVec3]) -> Option<ExactPlane> {
    let first = *points.first()?;
    let size = |(b, c): &(DVec3, DVec3)| (*b - first).cross(*c - first).length_squared();
    let (b, c) = polygon::edges(points).max_by(|p, q| size(p).total_cmp(&size(q)))?;
    ExactPlane::from_clockwise([c, b, first])
}

/// A plane through each edge, facing out, and parallel to the axis nearest `normal`.
fn edge_planes(points: &[DVec3], normal: DVec3) -> Vec<ExactPlane> {
    let axis = normal.abs().max_position();
    let up = DVec3::AXES[axis] * normal[axis].signum();
    let through = |(from, to): (DVec3, DVec3)| {
        // Both polygons at an edge must round it the same way.
        if from.to_array() < to.to_array() {
            ExactPlane::from_clockwise([to, from, from + up])
        } else {
            ExactPlane::from_clockwise([from, to, to + up]).map(ExactPlane::flipped)
        }
    };
    polygon::edges(points).filter_map(through).collect()
}
