//! The level seen from above: the regions that its lines enclose, and the borders between them.
//!
//! A constrained Delaunay triangulation of the lines gives both, whether or not the lines cross, overlap or end loose.

use super::level::Line;
use glam::DVec2;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_geom::{Aabb, polygon};
use portcullis_spatial::BoxTree;
use rustc_hash::FxHashMap;
use spade::handles::FixedDirectedEdgeHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

type Mesh = ConstrainedDelaunayTriangulation<Point2<f64>>;

/// Crossings are rounded to this many steps in a unit, which single precision holds anywhere in a level.
const GRID: f64 = 256.0;
/// Rounding a crossing can make another, which takes one more round. Real levels need three at most.
const MOST_ROUNDS: usize = 48;
/// Lines may be cut into this many stretches in all, where they cross or overlap.
const STRETCH_LIMIT: usize = 1 << 18;
/// A pile of lines in one place says no more than its first few.
const PILE: usize = 8;

/// One side of a line: 0 is its right, and 1 its left.
#[derive(Clone, Copy, PartialEq)]
pub struct LineSide {
    pub line: usize,
    pub side: usize,
}

/// A straight part of some lines.
struct Stretch {
    ends: [DVec2; 2],
    /// By the side that faces its right.
    lines: Vec<LineSide>,
    /// Where others cross it.
    crossings: Vec<DVec2>,
}

impl Stretch {
    /// Its parts between the crossings.
    fn cut(mut self) -> Vec<Self> {
        let [start, end] = self.ends;
        self.crossings.retain(|crossing| !self.ends.contains(crossing));
        self.crossings.sort_by(|a, b| a.dot(end - start).total_cmp(&b.dot(end - start)));
        self.crossings.dedup();
        let points = [&[start], &self.crossings[..], &[end]].concat();
        let part = |pair: &[DVec2]| Self { ends: [pair[0], pair[1]], lines: self.lines.clone(), crossings: Vec::new() };
        points.windows(2).map(part).collect()
    }
}

/// A stretch with the same regions and lines all along.
pub struct Border {
    pub ends: [DVec2; 2],
    /// To its right, and to its left.
    pub regions: [usize; 2],
    /// The lines along it, by the side that faces its right.
    lines: Vec<LineSide>,
}

impl Border {
    /// The lines along it, by the side that faces its region `side`.
    pub fn lines(&self, side: usize) -> impl Iterator<Item = LineSide> + Clone {
        self.lines.iter().map(move |right| LineSide { side: right.side ^ side, ..*right })
    }
}

pub struct Plan {
    triangles: Vec<([DVec2; 3], usize)>,
    triangle_boxes: BoxTree,
    pub region_count: usize,
    pub borders: Vec<Border>,
}

/// The region around the level.
pub const OUTSIDE: usize = 0;

fn point(position: Point2<f64>) -> DVec2 {
    DVec2::new(position.x, position.y)
}

fn too_tangled() -> Error {
    let problem = format!("the lines cross or overlap in more than the limit of {STRETCH_LIMIT} stretches");
    Diagnostic::error(problem).remedy("run the editor's map check, and remove the lines that cross").into()
}

impl Plan {
    pub fn new(lines: &[Line]) -> Result<Self, Error> {
        let whole = |(line, &Line { ends, .. }): (usize, &Line)| Stretch {
            ends,
            lines: vec![LineSide { line, side: 0 }],
            crossings: Vec::new(),
        };
        let mut stretches: Vec<Stretch> = lines.iter().enumerate().map(whole).collect();
        for _ in 0..MOST_ROUNDS {
            let round = Round::new(stretches)?;
            if round.crossing.is_empty() {
                return Ok(Self::of_untangled(round));
            }
            stretches = round.placed.into_iter().chain(round.crossing).flat_map(Stretch::cut).collect();
        }
        Err(too_tangled())
    }

    fn of_untangled(Round { mesh, placed, edges, .. }: Round) -> Self {
        let (face_regions, region_count) = regions(&mesh);
        let border = |(Stretch { ends, lines, .. }, edge)| {
            let edge = mesh.directed_edge(edge);
            Border { ends, regions: [edge.rev(), edge].map(|edge| face_regions[edge.face().index()]), lines }
        };
        let borders = placed.into_iter().zip(edges).map(border).collect();
        let triangles: Vec<_> =
            mesh.inner_faces().map(|face| (face.positions().map(point), face_regions[face.index()])).collect();
        let bounds = |(corners, _): &([DVec2; 3], usize)| Aabb::around(corners.map(|at| at.extend(0.0).as_vec3()));
        Self { triangle_boxes: BoxTree::new(triangles.iter().map(bounds)), triangles, region_count, borders }
    }

    /// Triangles that cover the regions, counter-clockwise, each with its region.
    pub fn triangles(&self) -> impl Iterator<Item = ([DVec2; 3], usize)> {
        self.triangles.iter().copied()
    }

    /// The regions that touch `place`.
    pub fn regions_at(&self, place: DVec2) -> Vec<usize> {
        let mut regions = Vec::new();
        self.triangle_boxes.overlapping(Aabb::around([place.extend(0.0).as_vec3()]), |index| {
            let (corners, region) = self.triangles[index];
            if polygon::edges(&corners).all(|(from, to)| (to - from).perp_dot(place - from) >= 0.0) {
                regions.push(region);
            }
        });
        regions.sort_unstable();
        regions
    }
}

/// One try at making edges of all the stretches.
struct Round {
    mesh: Mesh,
    /// Those that became edges, one for each edge.
    placed: Vec<Stretch>,
    edges: Vec<FixedDirectedEdgeHandle>,
    /// Those that would have crossed one.
    crossing: Vec<Stretch>,
}

impl Round {
    fn new(stretches: Vec<Stretch>) -> Result<Self, Error> {
        let mut mesh = Mesh::new();
        let mut vertices = Vec::with_capacity(stretches.len());
        for Stretch { ends, .. } in &stretches {
            vertices.push(ends.map(|end| mesh.insert(Point2::new(end.x, end.y)).expect("a 16-bit point is in range")));
        }
        let mut round = Self { mesh, placed: Vec::new(), edges: Vec::new(), crossing: Vec::new() };
        let mut places = FxHashMap::default();
        let mut work = 0;
        for (mut stretch, [from, to]) in stretches.into_iter().zip(vertices).filter(|(_, [from, to])| from != to) {
            let edges = round.mesh.try_add_constraint(from, to);
            for &edge in &edges {
                let place = *places.entry(edge.as_undirected()).or_insert(round.placed.len());
                round.place(place, edge, &stretch.lines);
            }
            if edges.is_empty() {
                for edge in round.mesh.get_conflicting_edges_between_vertices(from, to) {
                    let other = &mut round.placed[places[&edge.as_undirected().fix()]];
                    let crossing = crossing_of(stretch.ends, other.ends);
                    other.crossings.push(crossing);
                    stretch.crossings.push(crossing);
                }
            }
            work += edges.len() + 2 * stretch.crossings.len();
            if work > STRETCH_LIMIT {
                return Err(too_tangled());
            }
            if edges.is_empty() {
                round.crossing.push(stretch);
            }
        }
        Ok(round)
    }

    /// Notes that `lines` run along `edge`, which is or becomes number `place`.
    fn place(&mut self, place: usize, edge: FixedDirectedEdgeHandle, lines: &[LineSide]) {
        if place == self.placed.len() {
            let ends = self.mesh.directed_edge(edge).positions().map(point);
            self.placed.push(Stretch { ends, lines: Vec::new(), crossings: Vec::new() });
            self.edges.push(edge);
        }
        let is_reversed = usize::from(self.edges[place] != edge);
        let known = &mut self.placed[place].lines;
        known.extend(lines.iter().map(|line| LineSide { side: line.side ^ is_reversed, ..*line }));
        known.truncate(PILE);
    }
}

fn crossing_of([a, b]: [DVec2; 2], [c, d]: [DVec2; 2]) -> DVec2 {
    let share = (c - a).perp_dot(d - c) / (b - a).perp_dot(d - c);
    // Where the two are parallel within rounding, any point of the first will do.
    let share = if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.5 };
    (a.lerp(b, share) * GRID).round() / GRID
}

/// For each face, the region that it is in; and how many regions there are. No region reaches across a line.
fn regions(mesh: &Mesh) -> (Vec<usize>, usize) {
    const UNSEEN: usize = usize::MAX;
    let mut neighbours = vec![Vec::new(); mesh.num_all_faces()];
    for edge in mesh.directed_edges().filter(|edge| !edge.is_constraint_edge()) {
        neighbours[edge.face().index()].push(edge.rev().face().index());
    }
    // The mesh's first face is the one around it all, so that is in the region `OUTSIDE`.
    let mut regions = vec![UNSEEN; neighbours.len()];
    let mut count = 0;
    for seed in 0..regions.len() {
        if regions[seed] != UNSEEN {
            continue;
        }
        let mut pending = vec![seed];
        while let Some(face) = pending.pop() {
            regions[face] = count;
            pending.append(&mut neighbours[face]);
        }
        count += 1;
    }
    (regions, count)
}
