//! Cuts faces down to the size of lightmap, and the number of corners, that an engine allows.

use super::winding::{self, Edge, undirected};
use super::{FaceMesh, MeshFace, Winding, listing, merge, shavings, slivers, store};
use crate::tolerance::WELD;
use glam::{DVec3, DVec4, Vec3};
use portcullis_format::target::FaceLimits;
use portcullis_format::{Scene, Tree, TriangleId};
use portcullis_geom::polygon;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Cuts the faces of `tree` until each is within `limits`, and leaves out its triangles.
pub(crate) fn subdivide(scene: &Scene, tree: &mut Tree, limits: &FaceLimits) {
    let mut mesh = FaceMesh::load(tree);
    mesh.faces.retain(|face| face.info.triangle == TriangleId::NONE);
    let axes_of = |face: &MeshFace, corners: &[DVec3]| {
        let axes = (limits.luxel_axes)(scene, &scene.surfaces[face.info.surface.index()])?;
        Some(axes.map(|axis| LuxelAxis::new(axis.as_dvec4(), corners, limits.luxel_steps)))
    };
    let plan = |face: &MeshFace| {
        let corners = winding::positions(&face.winding, &mesh.vertices);
        Tiling::best(&corners, face.info.plane.normal.as_dvec3(), axes_of(face, &corners)?)
    };
    let tilings: Vec<Option<Tiling>> = mesh.faces.par_iter().with_min_len(64).map(plan).collect();

    let mut cutter = Cutter { vertices: mesh.vertices, splits: FxHashMap::default() };
    let mut faces = Vec::with_capacity(mesh.faces.len() * 5 / 4);
    for (face, tiling) in mesh.faces.into_iter().zip(tilings) {
        match tiling {
            Some(tiling) => {
                let tiles = cutter.tiles(face.winding.clone(), &tiling);
                faces.extend(tiles.into_iter().map(|tile| part_of(&face, tile, tree, &cutter.vertices)));
            }
            None => faces.push(face),
        }
    }
    faces.par_iter_mut().with_min_len(256).for_each(|face| face.winding = cutter.with_splits(&face.winding));

    let mut mesh = FaceMesh { vertices: cutter.vertices, faces };
    merge::merge_alike(&mut mesh, tree, |face, both| {
        axes_of(face, both).is_none_or(|axes| axes.iter().all(|luxel_axis| luxel_axis.fits(both)))
    });
    merge::remove_straight_vertices(&mut mesh);
    limit_corners(&mut mesh, limits.corners as usize);
    shavings::bypass(tree, &mut mesh);
    store(tree, vec![mesh]);
}

/// A part of `face`, listed in those of its leaves that the part touches.
fn part_of(face: &MeshFace, winding: Winding, tree: &Tree, vertices: &[Vec3]) -> MeshFace {
    let mut info = face.info.clone();
    if info.leaves[0].len() > 1 {
        let corners = winding::positions(&winding, vertices);
        let touched = listing::leaves_before(tree, info.node.into(), &corners, info.plane.normal.as_dvec3());
        if info.leaves[0].iter().any(|leaf| touched.contains(leaf)) {
            info.leaves[0].retain(|leaf| touched.contains(leaf));
        }
    }
    MeshFace { winding, info }
}

/// One direction of a lightmap.
#[derive(Clone, Copy)]
struct LuxelAxis {
    /// In luxels per unit, and then at the origin.
    axis: DVec4,
    /// In luxels, how far an engine's reading may be off. At zero, every engine reads what is computed here.
    doubt: f64,
    /// The most steps between a face's first luxel and its last.
    span: f64,
}

impl LuxelAxis {
    fn new(axis: DVec4, corners: &[DVec3], span: u32) -> Self {
        let steps = axis.truncate().abs();
        let is_power_of_two = steps.max_element().to_bits() << 12 == 0;
        // Such a reading is rounded only once, which never carries it across a whole number.
        let is_exact = steps.max_element() == steps.element_sum() && is_power_of_two;
        let reach = corners.iter().fold(DVec3::ZERO, |reach, corner| reach.max(corner.abs()));
        let doubt = if is_exact { 0.0 } else { (steps.dot(reach) + axis.w.abs()) * 4.0 * f64::from(f32::EPSILON) };
        Self { axis, doubt, span: span.into() }
    }

    /// The same axis, read from its other end.
    fn reversed(self) -> Self {
        Self { axis: -self.axis, ..self }
    }

    fn reading(&self, point: DVec3) -> f64 {
        self.axis.dot(point.extend(1.0))
    }

    /// The first and the last luxel that `corners` need.
    fn luxels(&self, corners: &[DVec3]) -> (f64, f64) {
        let readings = corners.iter().map(|&corner| self.reading(corner));
        let (low, high) = readings.fold((f64::MAX, f64::MIN), |(low, high), at| (at.min(low), at.max(high)));
        ((low - self.doubt).floor(), (high + self.doubt).ceil())
    }

    fn fits(&self, corners: &[DVec3]) -> bool {
        let (first, last) = self.luxels(corners);
        last - first <= self.span
    }

    /// Whether the texture is shrunk so far that its lightmaps would cover only slivers.
    fn is_too_fine(&self) -> bool {
        self.span < 16.0 * WELD * self.axis.truncate().length()
    }
}

/// One way of cutting a face: into strips along the first axis, and each strip along the second.
struct Tiling {
    axes: [LuxelAxis; 2],
    normal: DVec3,
}

impl Tiling {
    /// The one that makes the fewest tiles of a polygon; `None` if it needs no cut, or none would help.
    fn best(corners: &[DVec3], normal: DVec3, [across, down]: [LuxelAxis; 2]) -> Option<Self> {
        if (across.fits(corners) && down.fits(corners)) || across.is_too_fine() || down.is_too_fine() {
            return None;
        }
        let orders = [[across, down], [down, across]];
        let choices = orders.into_iter().chain(orders.map(|axes| axes.map(LuxelAxis::reversed)));
        choices.map(|axes| Self { axes, normal }).min_by_key(|tiling| {
            let vertices = corners.iter().map(|corner| corner.as_vec3()).collect();
            Cutter { vertices, splits: FxHashMap::default() }.tiles((0..corners.len() as u32).collect(), tiling).len()
        })
    }
}

/// Cuts faces, and remembers each edge that it splits so that the other faces there can follow.
struct Cutter {
    vertices: Vec<Vec3>,
    /// The new vertex in each.
    splits: FxHashMap<Edge, u32>,
}

impl Cutter {
    fn tiles(&mut self, face: Winding, tiling: &Tiling) -> Vec<Winding> {
        let mut parts = vec![face];
        for luxel_axis in &tiling.axes {
            for mut rest in std::mem::take(&mut parts) {
                rest = self.with_splits(&rest);
                while let Some([strip, beyond]) = self.cut_strip(&rest, luxel_axis, tiling.normal) {
                    parts.push(strip);
                    rest = beyond;
                }
                parts.push(rest);
            }
        }
        parts
    }

    /// `winding` with every vertex that has been put in its edges.
    fn with_splits(&self, winding: &[u32]) -> Winding {
        let mut full = Winding::new();
        for (mut from, to) in polygon::edges(winding) {
            let mut ends = Winding::from([to]);
            while let Some(&end) = ends.last() {
                if let Some(&middle) = self.splits.get(&undirected(from, end)) {
                    ends.push(middle);
                } else {
                    full.push(from);
                    from = end;
                    ends.pop();
                }
            }
        }
        full
    }

    /// The widest strip at the low end of `winding` that fits, and the rest; `None` if it needs no cut.
    fn cut_strip(&mut self, winding: &[u32], luxel_axis: &LuxelAxis, normal: DVec3) -> Option<[Winding; 2]> {
        /// In luxels, how much narrower each next try is.
        const STEP: f64 = 0.5;
        let corners = winding::positions(winding, &self.vertices);
        if luxel_axis.fits(&corners) {
            return None;
        }
        let (first, _) = luxel_axis.luxels(&corners);
        let known = self.vertices.len();
        for narrower in 0..(luxel_axis.span / STEP) as u32 {
            if let Some(cut) = self.cut_at(winding, luxel_axis, first + luxel_axis.span - STEP * f64::from(narrower)) {
                let [strip, rest] = cut.parts.each_ref().map(|part| winding::positions(part, &self.vertices));
                if luxel_axis.fits(&strip) && !slivers::is_thin(&strip, normal) && !slivers::is_thin(&rest, normal) {
                    self.splits.extend(cut.splits);
                    return Some(cut.parts);
                }
            }
            self.vertices.truncate(known);
        }
        None
    }

    /// Cuts `winding` where `luxel_axis` reads `place`, through its own corners where they are close enough.
    fn cut_at(&mut self, winding: &[u32], luxel_axis: &LuxelAxis, place: f64) -> Option<Cut> {
        let corners = winding::positions(winding, &self.vertices);
        let luxels_per_unit = luxel_axis.axis.truncate().length();
        let height = |corner: usize| (luxel_axis.reading(corners[corner]) - place) / luxels_per_unit;
        let count = winding.len();
        let top = (0..count).max_by(|&a, &b| height(a).total_cmp(&height(b))).filter(|&top| height(top) > WELD)?;

        // From the top corner, each way round, to where the face comes down to the cut.
        let mut splits = Vec::new();
        let mut ends = [0; 2];
        for (end, step) in ends.iter_mut().zip([1, count - 1]) {
            let below = (1..count).map(|steps| (top + steps * step) % count).find(|&at| height(at) <= WELD)?;
            let above = (below + count - step) % count;
            *end = winding[below];
            if height(below) < -WELD {
                let share = height(above) / (height(above) - height(below));
                *end = self.vertices.len() as u32;
                self.vertices.push(corners[above].lerp(corners[below], share).as_vec3() + 0.0);
                splits.push((undirected(winding[above], winding[below]), *end));
            }
        }
        let inner =
            |edge| splits.iter().find(|split| split.0 == edge).map_or(&[][..], |split| std::slice::from_ref(&split.1));
        let full = winding::with_split_edges(winding, inner);
        let [from, to] = ends.map(|end| full.iter().position(|&vertex| vertex == end));
        Some(Cut { parts: winding::cut_between(&full, from?, to?), splits })
    }
}

/// A face in two parts, and the edges that were split for it.
struct Cut {
    parts: [Winding; 2],
    splits: Vec<(Edge, u32)>,
}

/// Halves each face until it has at most `limit` corners.
fn limit_corners(mesh: &mut FaceMesh, limit: usize) {
    let mut at = 0;
    while let Some(face) = mesh.faces.get_mut(at) {
        if face.winding.len() <= limit {
            at += 1;
            continue;
        }
        let (from, to) = halving_chord(&winding::positions(&face.winding, &mesh.vertices));
        let [first, second] = winding::cut_between(&face.winding, from, to);
        face.winding = first;
        let info = face.info.clone();
        mesh.faces.push(MeshFace { winding: second, info });
    }
}

/// The two corners between which a polygon is cut as evenly as leaves each half an area.
fn halving_chord(corners: &[DVec3]) -> (usize, usize) {
    let count = corners.len();
    let corner = |at: usize| corners[at % count];
    // A chord is no use if it runs along an edge, which shows in the middle corner of either half.
    let is_clear = |&(from, length): &(usize, usize)| {
        let along = (corner(from + length) - corner(from)).normalize_or_zero();
        let middles = [from + length / 2, from + (length + count) / 2];
        middles.into_iter().all(|middle| (corner(middle) - corner(from)).cross(along).length() > WELD)
    };
    let mut chords = (2..=count / 2).rev().flat_map(|length| (0..count).map(move |from| (from, length)));
    let (from, length) = chords.find(is_clear).unwrap_or((0, count / 2));
    (from, (from + length) % count)
}
