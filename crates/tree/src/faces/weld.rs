//! Gives faces that meet the same vertices, and puts a corner wherever a vertex lies on another face's edge.

use crate::tolerance::WELD;
use glam::{DVec3, IVec3, Vec3};
use portcullis_geom::{Aabb, BoxTree, polygon};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Adding this and taking it away rounds to 2⁻²⁰ units, so that what should be zero is zero.
const DUST: f64 = (3_u64 << 31) as f64;

/// Indices of vertices around a face; fewer than three if it closed up.
pub(super) type Loop = SmallVec<[u32; 8]>;

pub(super) struct Mesh {
    pub vertices: Vec<Vec3>,
    pub outlines: Vec<Loop>,
}

pub(super) fn weld(polygons: &[&[DVec3]]) -> Mesh {
    let mut vertices = Vertices::with_capacity(polygons.len() * 3 / 2);
    let mut outlines: Vec<Loop> =
        polygons.iter().map(|points| points.iter().map(|&point| vertices.near(point)).collect()).collect();
    let points = vertices.points;
    let vertices: Vec<Vec3> = points.iter().map(|&point| ((point + DUST) - DUST).as_vec3()).collect();
    let boxes = BoxTree::new(vertices.iter().map(|&vertex| Aabb { min: vertex, max: vertex }));
    outlines.par_iter_mut().with_min_len(64).for_each_init(Vec::new, |near, outline| {
        near.clear();
        let bounds = Aabb::around(outline.iter().map(|&vertex| vertices[vertex as usize]));
        boxes.overlapping(bounds.grown(2.0 * WELD as f32), |vertex| near.push(vertex as u32));
        *outline = without_spikes(mend_junctions(outline, &points, near));
    });
    Mesh { vertices, outlines }
}

/// Points at least [`WELD`] apart, found through a grid of unit cubes centred on whole coordinates.
struct Vertices {
    points: Vec<DVec3>,
    /// For each point, the one added to its cube before it.
    earlier: Vec<Option<u32>>,
    latest: FxHashMap<IVec3, u32>,
}

impl Vertices {
    fn with_capacity(capacity: usize) -> Self {
        let latest = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { points: Vec::with_capacity(capacity), earlier: Vec::with_capacity(capacity), latest }
    }

    /// The index of a point within [`WELD`] of `point`, which is added if there is none.
    fn near(&mut self, point: DVec3) -> u32 {
        let cube = |point: DVec3| (point + (1e6 + 0.43)).as_ivec3();
        let (low, high) = (cube(point - WELD), cube(point + WELD));
        for x in low.x..high.x + 1 {
            for y in low.y..high.y + 1 {
                for z in low.z..high.z + 1 {
                    let latest = self.latest.get(&IVec3::new(x, y, z)).copied();
                    let mut inside = std::iter::successors(latest, |&at| self.earlier[at as usize]);
                    if let Some(at) = inside.find(|&at| self.points[at as usize].distance_squared(point) <= WELD * WELD)
                    {
                        return at;
                    }
                }
            }
        }
        let at = self.points.len() as u32;
        self.points.push(point);
        self.earlier.push(self.latest.insert(cube(point), at));
        at
    }
}

/// `outline` with those of `near` put in that lie within [`WELD`] of its edges.
fn mend_junctions(outline: &[u32], points: &[DVec3], near: &[u32]) -> Loop {
    let mut mended = Loop::new();
    for (from, to) in polygon::edges(outline).filter(|(from, to)| from != to) {
        // Measuring from the lower index gives both faces at an edge the same answer.
        let (start, end) = (points[from.min(to) as usize], points[from.max(to) as usize]);
        let (along, length_squared) = (end - start, start.distance_squared(end));

        let on_edge = near.iter().filter(|&&vertex| vertex != from && vertex != to).filter_map(|&vertex| {
            let offset = points[vertex as usize] - start;
            let reach = offset.dot(along);
            let is_beside = offset.cross(along).length_squared() <= WELD * WELD * length_squared;
            (is_beside && 0.0 < reach && reach < length_squared).then_some((reach, vertex))
        });
        let mut on_edge: SmallVec<[(f64, u32); 8]> = on_edge.collect();
        on_edge.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        if from > to {
            on_edge.reverse();
        }
        mended.push(from);
        mended.extend(on_edge.into_iter().map(|(_, vertex)| vertex));
    }
    mended
}

/// Removes every stretch that goes out and comes back along the same edge.
pub(super) fn without_spikes(mut outline: Loop) -> Loop {
    while outline.len() >= 3 {
        let count = outline.len();
        let Some(at) = (0..count).find(|&at| outline[at] == outline[(at + 2) % count]) else { break };
        outline.rotate_left(at);
        outline.drain(..2);
    }
    outline
}
