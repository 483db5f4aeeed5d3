//! Lays a shape out flat, once for all its copies.

use super::LIGHT_UVS;
use super::pack::pack;
use crate::shape::{Attribute, Part, Shape};
use glam::{UVec2, Vec2, Vec3};
use std::collections::HashMap;

/// The least cosine between the normal of a chart's first triangle and that of any other.
const LEAST_COSINE: f32 = 0.7;
/// Triangles without normals share their light if the cosine between them is this or more.
const FLAT_COSINE: f32 = 0.999;
/// In units, how far a chart may leave its plane. It is less than a player's height, so a ramp cannot wind over itself.
const DEPTH: f32 = 24.0;

/// Triangles that hang together, projected on a plane.
pub struct Chart {
    pub triangles: Vec<FlatTriangle>,
    /// In texels, its lowest corner in the layout and its size.
    pub corner: UVec2,
    pub size: UVec2,
}

#[derive(Clone, Copy)]
pub struct FlatTriangle {
    pub part: usize,
    /// Among the part's triangles.
    pub index: usize,
    /// In texels from the chart's corner.
    pub corners: [Vec2; 3],
}

#[derive(Default)]
pub struct Layout {
    /// In texels.
    pub size: UVec2,
    /// Texels to a unit.
    pub density: f32,
    pub charts: Vec<Chart>,
}

/// A triangle at the size that it is laid out for, in units.
struct Facet {
    part: usize,
    index: usize,
    corners: [Vec3; 3],
    /// Equal for corners that have one position and one normal.
    keys: [u32; 3],
    has_normals: bool,
    /// Its normal, as long as twice its area.
    area: Vec3,
}

impl Layout {
    /// Lays out the parts that are `lit`, with the shape stretched by `scale`.
    ///
    /// Charts have `margin` texels around them. If the layout would be over `longest` a side, `density` is lowered.
    pub fn new(
        shape: &Shape,
        lit: impl Fn(&Part) -> bool,
        scale: Vec3,
        density: f32,
        margin: u32,
        longest: u32,
    ) -> Self {
        let facets = facets(shape, lit, scale);
        let flat: Vec<_> = grow(&facets).iter().map(|members| flatten(&facets, members)).collect();
        let mut density = density;
        loop {
            // The outline passes through the centres of the outer texels, so that filtering reads no others.
            let spans: Vec<_> = flat
                .iter()
                .map(|(extent, _)| (extent * density).ceil().clamp(Vec2::ONE, Vec2::splat(65536.0)))
                .collect();
            let sizes: Vec<_> = spans.iter().map(|span| span.as_uvec2() + 1 + 2 * margin).collect();
            let packing = pack(&sizes, u32::MAX);
            let size = packing.pages.first().copied().unwrap_or_default();
            if size.max_element() > longest && spans.iter().any(|&span| span != Vec2::ONE) {
                density *= 0.85;
                continue;
            }
            let chart = |(index, (extent, mut triangles)): (usize, (Vec2, Vec<FlatTriangle>))| {
                for corner in triangles.iter_mut().flat_map(|triangle| &mut triangle.corners) {
                    *corner = *corner / extent * spans[index] + 0.5 + margin as f32;
                }
                Chart { triangles, corner: packing.places[index].1, size: sizes[index] }
            };
            return Self { size, density, charts: flat.into_iter().enumerate().map(chart).collect() };
        }
    }

    /// Gives the parts that are `lit` their places in the layout, from 0 to 1. A vertex is copied for each chart.
    pub fn apply(&self, shape: &mut Shape, lit: impl Fn(&Part) -> bool) {
        let mut places: Vec<_> = shape.parts.iter().map(|part| vec![[Vec2::ZERO; 3]; part.triangles().len()]).collect();
        for chart in &self.charts {
            for triangle in &chart.triangles {
                places[triangle.part][triangle.index] =
                    triangle.corners.map(|corner| (corner + chart.corner.as_vec2()) / self.size.as_vec2());
            }
        }
        for (part, places) in shape.parts.iter_mut().zip(places).filter(|(part, _)| lit(part)) {
            let mut known = HashMap::new();
            let mut originals = Vec::new();
            let mut uvs = Vec::new();
            for (index, uv) in part.indices.iter_mut().zip(places.as_flattened()) {
                *index = *known.entry((*index, uv.to_array().map(f32::to_bits))).or_insert_with(|| {
                    originals.push(*index);
                    uvs.push(uv.to_array());
                    originals.len() as u32 - 1
                });
            }
            part.copy_vertices(&originals);
            part.attributes.push(Attribute::new(LIGHT_UVS, uvs));
        }
    }
}

/// Those with any area.
fn facets(shape: &Shape, lit: impl Fn(&Part) -> bool, scale: Vec3) -> Vec<Facet> {
    let mut known = HashMap::new();
    let mut facets = Vec::new();
    for (number, part) in shape.parts.iter().enumerate().filter(|(_, part)| lit(part)) {
        let normals = part.attributes.iter().find(|attribute| attribute.name == "NORMAL" && attribute.width == 3);
        for (index, vertices) in part.triangles().iter().enumerate() {
            let corners = vertices.map(|vertex| part.position(vertex) * scale + 0.0);
            let keys = [0, 1, 2].map(|corner| {
                let normal = normals.map_or(Vec3::ZERO, |normals| Vec3::from_slice(normals.element(vertices[corner])));
                let key = (corners[corner].to_array().map(f32::to_bits), (normal * 32.0).round().as_ivec3());
                let next = known.len() as u32;
                *known.entry(key).or_insert(next)
            });
            let area = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            if area.try_normalize().is_some() {
                facets.push(Facet { part: number, index, corners, keys, has_normals: normals.is_some(), area });
            }
        }
    }
    facets
}

/// The members of each chart. Each grows from the largest triangle left, across edges where the shading is smooth.
fn grow(facets: &[Facet]) -> Vec<Vec<usize>> {
    let edges = |facet: &Facet| [(0, 1), (1, 2), (2, 0)].map(|(from, to)| [facet.keys[from], facet.keys[to]]);
    let owners: HashMap<_, _> =
        facets.iter().enumerate().flat_map(|(owner, facet)| edges(facet).map(|edge| (edge, owner))).collect();
    let mut seeds: Vec<_> = (0..facets.len()).collect();
    seeds.sort_by(|&a, &b| facets[b].area.length_squared().total_cmp(&facets[a].area.length_squared()));
    let mut is_taken = vec![false; facets.len()];
    let mut charts = Vec::new();
    for seed in seeds {
        if std::mem::replace(&mut is_taken[seed], true) {
            continue;
        }
        let normal = facets[seed].area.normalize();
        let fits = |other: &Facet| {
            other.area.normalize().dot(normal) >= if other.has_normals { LEAST_COSINE } else { FLAT_COSINE }
                && other.corners.iter().all(|&corner| (corner - facets[seed].corners[0]).dot(normal).abs() <= DEPTH)
        };
        let mut members = vec![seed];
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            for &other in edges(&facets[member]).iter().filter_map(|&[from, to]| owners.get(&[to, from])) {
                if !is_taken[other] && fits(&facets[other]) {
                    is_taken[other] = true;
                    members.push(other);
                }
            }
            next += 1;
        }
        charts.push(members);
    }
    charts
}

/// A chart's width and height and its triangles, in units. It is turned so that it takes little room.
fn flatten(facets: &[Facet], members: &[usize]) -> (Vec2, Vec<FlatTriangle>) {
    let seed = &facets[members[0]];
    let [a, b, c] = seed.corners;
    let normal = seed.area.normalize();
    let project = |across: Vec3, point: Vec3| Vec2::new((point - a).dot(across), (point - a).dot(normal.cross(across)));
    let bounds = |across: Vec3| {
        let points = members.iter().flat_map(|&member| facets[member].corners).map(|point| project(across, point));
        let (min, max) = points.fold((Vec2::ZERO, Vec2::ZERO), |(min, max), point| (min.min(point), max.max(point)));
        (across, min, (max - min).max(Vec2::splat(1e-6)))
    };
    let level = normal.any_orthonormal_vector();
    let tried = [b - a, c - b, a - c].map(|edge| bounds(edge.normalize_or(level)));
    let smaller = |best: (Vec3, Vec2, Vec2), other: (Vec3, Vec2, Vec2)| {
        if other.2.element_product() < best.2.element_product() { other } else { best }
    };
    let (across, min, extent) = tried.into_iter().fold(bounds(level), smaller);
    let lying = |point: Vec2| if extent.x < extent.y { Vec2::new(point.y, point.x) } else { point };
    let flat = |&member: &usize| {
        let Facet { part, index, corners, .. } = facets[member];
        FlatTriangle { part, index, corners: corners.map(|corner| lying(project(across, corner) - min)) }
    };
    (lying(extent), members.iter().map(flat).collect())
}
