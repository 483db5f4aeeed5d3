//! The convex volume that a trigger's mesh stands for. Its triangles alone would be a shell with nothing inside.

use super::Facet;
use glam::{DAffine3, DMat3, DVec3};
use portcullis_format::{COORDINATE_LIMIT, EntityId, ModelId};
use portcullis_geom::{DPlane, Polyhedron};

/// No more of a mesh's planes than this bound its volume, and no more than `TRIED` are looked at.
const SIDES: usize = 64;
const TRIED: usize = 1024;
/// In units, how thick a flat mesh becomes.
const THINNEST: f64 = 1.0;
/// In units, how far a corner may stand before a plane that still counts as a side.
const SLACK: f64 = 1.0 / 64.0;

pub struct Volume {
    /// Each as three points, clockwise from outside.
    pub sides: Vec<[DVec3; 3]>,
    pub look: u32,
    pub model: ModelId,
    pub entity: EntityId,
}

/// The sides of a volume around `facets`, which `placement` has placed. It is their own shape if that is convex.
pub fn around(facets: &[Facet], placement: DAffine3) -> Option<Vec<[DVec3; 3]>> {
    let points: Vec<_> = facets.iter().flat_map(|facet| facet.corners).map(|corner| corner.as_dvec3()).collect();
    let reach = |normal: DVec3| points.iter().map(|point| point.dot(normal)).fold(f64::NEG_INFINITY, f64::max);
    let mut planes: Vec<DPlane> = Vec::new();
    let mut add = |normal: DVec3, wanted: Option<f64>| {
        let distance = reach(normal);
        let is_known = planes.iter().any(|plane| plane.normal.dot(normal) > 1.0 - 1e-6);
        if !is_known && planes.len() < SIDES && wanted.is_none_or(|wanted| distance <= wanted + SLACK) {
            let thickness = distance + reach(-normal);
            planes.push(DPlane { normal, distance: distance + (THINNEST - thickness).max(0.0) / 2.0 });
        }
    };
    // The mesh's own box closes what its triangles leave open.
    let axes = Some(placement.matrix3.inverse().transpose()).filter(DMat3::is_finite).unwrap_or(DMat3::IDENTITY);
    for axis in [axes.x_axis, axes.y_axis, axes.z_axis] {
        add(axis.try_normalize()?, None);
        add(-axis.try_normalize()?, None);
    }
    for facet in facets.iter().step_by(facets.len().div_ceil(TRIED).max(1)) {
        if let Some(plane) = DPlane::from_clockwise(facet.corners.map(|corner| corner.as_dvec3())) {
            add(plane.normal, Some(plane.distance));
            add(-plane.normal, Some(-plane.distance));
        }
    }
    if points.is_empty() || !points.iter().all(|point| point.is_finite()) {
        return None;
    }
    let solid = Polyhedron::behind(planes.into_iter().map(Some), COORDINATE_LIMIT)?;
    Some(solid.sides.iter().map(|side| three_points(side.plane)).collect())
}

fn three_points(plane: DPlane) -> [DVec3; 3] {
    let first = plane.normal * plane.distance;
    let across = plane.normal.any_orthonormal_vector() * 64.0;
    [first, first + plane.normal.cross(across), first + across]
}
