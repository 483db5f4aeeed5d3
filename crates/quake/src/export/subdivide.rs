//! Cuts faces down to the size of lightmap that engines allow.

use crate::bsp::TexInfo;
use glam::{DVec3, Vec4};
use portcullis_format::{Contents, Face, NodeId, Scene, SurfaceId, Tree, TriangleId};
use portcullis_geom::{DPlane, polygon};
use portcullis_tree::{Outline, PINHOLE, THIN, merge_polygons, set_faces};
use rayon::prelude::*;

/// Texels between lightmap samples.
const LUXEL: f64 = 16.0;
/// The most steps between a face's first sample and its last. Engines refuse a level with more.
const SPAN: f64 = 16.0;

/// One direction of a texture, in lightmap samples.
#[derive(Clone, Copy)]
struct Ruler {
    axis: DVec3,
    offset: f64,
    /// How far a reading may be off. At zero, every engine reads what is computed here.
    doubt: f64,
}

impl Ruler {
    /// `wobble` is how far corners may yet move, in units.
    fn new(axis: [f32; 4], reach: DVec3, wobble: f64) -> Self {
        let scaled = Vec4::from(axis).as_dvec4() / LUXEL;
        let (axis, offset) = (scaled.truncate(), scaled.w);
        let step = axis.abs().max_element();
        // Such a reading is rounded only once, which never carries it across a whole number.
        let is_exact = step == axis.abs().element_sum() && step.to_bits() << 12 == 0;
        let rounding =
            if is_exact { 0.0 } else { (axis.abs().dot(reach) + offset.abs()) * 4.0 * f64::from(f32::EPSILON) };
        Self { axis, offset, doubt: rounding + wobble * axis.length() }
    }

    /// The first and last sample that `points` need.
    fn samples<'a>(&self, points: impl IntoIterator<Item = &'a DVec3>) -> (f64, f64) {
        let readings = points.into_iter().map(|&point| self.axis.dot(point) + self.offset);
        let (low, high) = readings.fold((f64::MAX, f64::MIN), |(low, high), at| (at.min(low), at.max(high)));
        // Clipping leaves dust, which rounding to single precision will remove.
        ((low - self.doubt + 1e-10).floor(), (high + self.doubt - 1e-10).ceil())
    }

    fn fits<'a>(&self, points: impl IntoIterator<Item = &'a DVec3>) -> bool {
        let (low, high) = self.samples(points);
        // No cut helps where the doubt alone is as wide as a lightmap.
        high - low <= SPAN || self.doubt > 0.25 * SPAN
    }

    /// Cuts `points` into strips that fit, starting from the low end or the high one.
    fn strips(&self, mut points: Vec<DVec3>, from_low: bool, strips: &mut Vec<Vec<DVec3>>) {
        let can_cut_on_sample = self.doubt == 0.0 && (self.offset * 1024.0).fract() == 0.0;
        let width = SPAN - if can_cut_on_sample { 0.0 } else { (2.0 * self.doubt).max(0.5) };
        while !points.is_empty() && !self.fits(&points) {
            let (low, high) = self.samples(&points);
            let (cut, length) = (if from_low { low + width } else { high - width }, self.axis.length());
            let wall = DPlane { normal: self.axis / length, distance: (cut - self.offset) / length };
            let wall = if from_low { wall } else { wall.flipped() };
            strips.push(polygon::clip(&points, wall));
            points = polygon::clip(&points, wall.flipped());
        }
        strips.push(points);
        strips.retain(|strip| !strip.is_empty());
    }
}

fn rulers<'a>(info: &TexInfo, points: impl IntoIterator<Item = &'a DVec3>, wobble: f64) -> [Ruler; 2] {
    let reach = points.into_iter().fold(DVec3::ZERO, |reach, point| reach.max(point.abs()));
    info.axes.map(|axis| Ruler::new(axis, reach, wobble))
}

/// The fewest tiles among the ways of cutting `points` into strips and each strip across.
fn tiles(points: Vec<DVec3>, rulers: [Ruler; 2]) -> Vec<Vec<DVec3>> {
    if rulers.iter().all(|ruler| ruler.fits(&points)) {
        return vec![points];
    }
    let attempt = |(first, from_low): (usize, bool)| {
        let (mut strips, mut tiles) = (Vec::new(), Vec::new());
        rulers[first].strips(points.clone(), from_low, &mut strips);
        strips.into_iter().for_each(|strip| rulers[1 - first].strips(strip, from_low, &mut tiles));
        tiles
    };
    [(0, true), (1, true), (0, false), (1, false)].into_iter().map(attempt).min_by_key(Vec::len).unwrap_or_default()
}

/// The liquid in front of each face.
pub(super) fn liquids_before(tree: &Tree) -> Vec<Contents> {
    let mut liquids = vec![Contents::empty(); tree.faces.len()];
    for leaf in tree.leaves.iter() {
        for face in leaf.faces.of(&tree.leaf_faces) {
            liquids[face.index()] |= leaf.contents & Contents::LIQUID;
        }
    }
    liquids
}

fn points_of(tree: &Tree, face: &Face) -> Vec<DVec3> {
    face.corners.of(&tree.corners).iter().map(|vertex| tree.vertices[vertex.index()].as_dvec3()).collect()
}

/// `tree` with every face that takes a lightmap cut small enough for one.
pub(super) fn to_fit_lightmaps<'a>(
    scene: &Scene,
    tree: &'a Tree,
    tex_info: impl Fn(SurfaceId) -> TexInfo + Sync,
) -> Tree<'a> {
    let liquids = liquids_before(tree);
    let outlines_of = |node: usize, wobble: f64| {
        let look = |&face: &usize| {
            let Face { plane, surface, .. } = tree.faces[face];
            (surface, plane.normal.dot(tree.nodes[node].plane.normal) < 0.0, liquids[face].bits())
        };
        let mut faces: Vec<usize> =
            tree.nodes[node].faces.range().filter(|&face| tree.faces[face].triangle == TriangleId::NONE).collect();
        faces.sort_by_key(look);
        let mut outlines = Vec::new();
        for alike in faces.chunk_by(|a, b| look(a) == look(b)) {
            let Face { plane, surface, side, triangle, .. } = tree.faces[alike[0]];
            let (info, normal) = (tex_info(surface), plane.normal.as_dvec3());
            let mut polygons: Vec<_> = alike
                .iter()
                .map(|&face| polygon::without_straight_corners(points_of(tree, &tree.faces[face]), THIN / 4.0))
                .collect();
            if info.flags & TexInfo::SPECIAL == 0 {
                let rulers = rulers(&info, polygons.iter().flatten(), wobble);
                let tiles = polygons.into_iter().flat_map(|points| tiles(points, rulers)).collect();
                let merged =
                    merge_polygons(tiles, normal, |a, b| rulers.iter().all(|ruler| ruler.fits(a.iter().chain(b))));
                polygons = merged.into_iter().map(|(_, points)| points).collect();
            }
            outlines.extend(polygons.into_iter().map(|points| Outline {
                node: NodeId::new(node),
                plane,
                surface,
                side,
                triangle,
                points,
            }));
        }
        outlines
    };

    // Welding can push a face that only just fits over the limit. Its node is then cut again with room for that.
    let mut wobbles = vec![0.0; tree.nodes.len()];
    loop {
        let outlines: Vec<Outline> =
            wobbles.par_iter().enumerate().flat_map_iter(|(node, &wobble)| outlines_of(node, wobble)).collect();
        let mut cut = Tree { nodes: tree.nodes.clone(), leaves: tree.leaves.clone(), ..borrowed_cells(tree) };
        let sources = set_faces(scene, &mut cut, &outlines);
        let overflowing = |(face, &source): (&Face, &usize)| {
            let (info, points, node) = (tex_info(face.surface), points_of(&cut, face), outlines[source].node.index());
            let fits = info.flags & TexInfo::SPECIAL != 0
                || rulers(&info, &points, 0.0).iter().all(|ruler| ruler.fits(&points));
            (!fits && wobbles[node] == 0.0).then_some(node)
        };
        let again: Vec<usize> = cut.faces.par_iter().zip(&sources).filter_map(overflowing).collect();
        if again.is_empty() {
            return cut;
        }
        again.into_iter().for_each(|node| wobbles[node] = 2.0 * PINHOLE);
    }
}

/// The parts of `tree` that cutting its faces leaves as they are.
fn borrowed_cells<'a>(tree: &'a Tree) -> Tree<'a> {
    Tree {
        models: tree.models[..].into(),
        cells: tree.cells[..].into(),
        portals: tree.portals[..].into(),
        portal_points: tree.portal_points[..].into(),
        leak_path: tree.leak_path[..].into(),
        ..Tree::default()
    }
}
