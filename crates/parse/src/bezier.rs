//! Turns Quake 3's grids of quadratic patches into triangles that meet without cracks.

use crate::map::Patch;
use crate::mesh::TRIANGLE_LIMIT;
use glam::{DVec2, DVec3, I64Vec3};
use rustc_hash::FxHashMap;

/// In units, how far an edge may stray from its curve.
const TOLERANCE: f64 = 1.0;
/// A curve is halved at most this many times.
const DEEPEST: u32 = 5;
/// Curves are one edge if their control points round to the same multiples of this many units.
const GRID: f64 = 1.0 / 8.0;

type Curve = [DVec3; 3];

/// A corner of a triangle.
#[derive(Clone, Copy)]
pub struct Point {
    pub position: DVec3,
    pub uv: DVec2,
    pub normal: DVec3,
}

impl Patch {
    /// How many control points there are along a row, and down a column.
    fn size(&self) -> [usize; 2] {
        [self.width as usize, self.points.len() / self.width as usize]
    }

    /// The parallel curves of each span along the rows, and then of each span down the columns.
    fn strips(&self) -> impl Iterator<Item = Vec<Curve>> {
        let size = self.size();
        let strip = move |way: usize, span: usize| {
            let steps = if way == 0 { [1, size[0]] } else { [size[0], 1] };
            let point =
                |along: usize, across: usize| self.points[along * steps[0] + across * steps[1]].position.as_dvec3();
            (0..size[1 - way]).map(|across| [0, 1, 2].map(|along| point(2 * span + along, across))).collect()
        };
        (0..2).flat_map(move |way| (0..size[way] / 2).map(move |span| strip(way, span)))
    }
}

/// A curve by its rounded control points.
type EdgeKey = [I64Vec3; 3];

/// A curve that lies along the side of a strip.
#[derive(Clone, Copy)]
struct Edge {
    key: EdgeKey,
    /// How many halvings of the strip's side give it.
    halvings: u32,
}

/// For each patch, how many times each of its strips is halved, so that strips that share an edge agree on it.
pub fn depths(patches: &[&Patch]) -> Vec<Vec<u32>> {
    let mut depths = Vec::new();
    let mut edges_of_strips = Vec::new();
    for strip in patches.iter().flat_map(|patch| patch.strips()) {
        let sag = strip.iter().map(|[a, b, c]| (a + c - 2.0 * b).length() / 4.0).fold(0.0, f64::max);
        depths.push((0..DEEPEST).find(|depth| sag <= TOLERANCE * f64::from(1 << (2 * depth))).unwrap_or(DEEPEST));
        let mut edges = Vec::new();
        add_edges(strip[0], 0, &mut edges);
        add_edges(strip[strip.len() - 1], 0, &mut edges);
        edges_of_strips.push(edges);
    }
    deepen_to_match(&mut depths, &edges_of_strips);

    let mut by_patch = Vec::new();
    let mut rest = &depths[..];
    for patch in patches {
        let (own, later) = rest.split_at(patch.size().iter().map(|side| side / 2).sum());
        by_patch.push(own.to_vec());
        rest = later;
    }
    limit_triangles(patches, &mut by_patch);
    by_patch
}

/// Deepens each strip until it divides its edges as finely as its neighbours do.
fn deepen_to_match(depths: &mut [u32], edges_of_strips: &[Vec<Edge>]) {
    let mut strips_on = FxHashMap::<EdgeKey, Vec<(usize, Edge)>>::default();
    for (strip, edges) in edges_of_strips.iter().enumerate() {
        for &edge in edges {
            strips_on.entry(edge.key).or_default().push((strip, edge));
        }
    }
    let mut settled = FxHashMap::default();
    let mut waiting: Vec<_> = (0..depths.len()).collect();
    while let Some(strip) = waiting.pop() {
        for edge in &edges_of_strips[strip] {
            let depth = depths[strip].saturating_sub(edge.halvings);
            if settled.get(&edge.key).is_some_and(|&known| known >= depth) {
                continue;
            }
            settled.insert(edge.key, depth);
            let sharers = &strips_on[&edge.key];
            if sharers.iter().all(|(_, shared)| shared.halvings > 0) {
                continue;
            }
            for &(other, shared) in sharers {
                let needed = (depth + shared.halvings).min(DEEPEST);
                if depths[other] < needed {
                    depths[other] = needed;
                    waiting.push(other);
                }
            }
        }
    }
}

/// Lowers the greatest depth until the patches make few enough triangles.
fn limit_triangles(patches: &[&Patch], depths: &mut [Vec<u32>]) {
    let steps = |depths: &[u32]| depths.iter().map(|depth| 1 << depth).sum::<usize>();
    let triangles = |(patch, depths): (&&Patch, &Vec<u32>)| {
        let (along, down) = depths.split_at(patch.size()[0] / 2);
        2 * steps(along) * steps(down)
    };
    for deepest in (0..DEEPEST).rev() {
        if patches.iter().zip(&*depths).map(triangles).sum::<usize>() > TRIANGLE_LIMIT / 10 {
            for depth in depths.iter_mut().flatten() {
                *depth = deepest.min(*depth);
            }
        }
    }
}

/// Adds `curve`, and its halves and quarters, which are the edges of a neighbour that has had rows inserted.
fn add_edges([a, b, c]: Curve, halvings: u32, edges: &mut Vec<Edge>) {
    let mut edge = [a, b, c].map(|point| (point / GRID).round().as_i64vec3());
    if edge[0].to_array() > edge[2].to_array() {
        edge.reverse();
    }
    if edge[0] != edge[2] {
        edges.push(Edge { key: edge, halvings });
    }
    if halvings < 2 {
        let first = a.midpoint(b);
        let second = b.midpoint(c);
        add_edges([a, first, first.midpoint(second)], halvings + 1, edges);
        add_edges([first.midpoint(second), second, c], halvings + 1, edges);
    }
}

/// Calls `emit` with each triangle, counter-clockwise from the front. Some may have no area.
pub fn tessellate(patch: &Patch, depths: &[u32], mut emit: impl FnMut([Point; 3])) {
    let [width, _] = patch.size();
    let (along, down) = depths.split_at(width / 2);
    for (row, rows) in down.iter().map(|depth| 1 << depth).enumerate() {
        for (column, columns) in along.iter().map(|depth| 1usize << depth).enumerate() {
            let net = [0, 1, 2].map(|y| [0, 1, 2].map(|x| patch.points[(2 * row + y) * width + 2 * column + x]));
            let positions = net.map(|row| row.map(|point| point.position.as_dvec3()));
            let uvs = net.map(|row| row.map(|point| point.uv.as_dvec2().extend(0.0)));
            let point = |index: usize| {
                let at = DVec2::new(
                    (index % (columns + 1)) as f64 / columns as f64,
                    (index / (columns + 1)) as f64 / rows as f64,
                );
                let [position, uv] = [&positions, &uvs].map(|net| blend(net, weights(at.x), weights(at.y)));
                Point { position, uv: uv.truncate(), normal: normal(&positions, at) }
            };
            let grid: Vec<_> = (0..(rows + 1) * (columns + 1)).map(point).collect();
            for first in (0..rows).flat_map(|y| (0..columns).map(move |x| y * (columns + 1) + x)) {
                let [here, next, below, both] = [0, 1, columns + 1, columns + 2].map(|step| grid[first + step]);
                emit([here, below, next]);
                emit([next, below, both]);
            }
        }
    }
}

fn weights(at: f64) -> [f64; 3] {
    [(1.0 - at) * (1.0 - at), 2.0 * at * (1.0 - at), at * at]
}

/// The ends are summed first, so a curve gives the same bits from either end.
fn blend(net: &[Curve; 3], along: [f64; 3], down: [f64; 3]) -> DVec3 {
    let mix = |[a, b, c]: Curve, weights: [f64; 3]| (a * weights[0] + c * weights[2]) + b * weights[1];
    mix(net.map(|row| mix(row, along)), down)
}

fn normal(net: &[Curve; 3], at: DVec2) -> DVec3 {
    // Taken just inside, because an edge that has shrunk to a point has no direction.
    let at = at.lerp(DVec2::splat(0.5), 1e-4);
    let slope = |at: f64| [at - 1.0, 1.0 - 2.0 * at, at];
    blend(net, weights(at.x), slope(at.y)).cross(blend(net, slope(at.x), weights(at.y))).normalize_or_zero()
}
