//! The level seen from above: the regions that its lines enclose, and the borders between them.
//!
//! A constrained Delaunay triangulation of the lines gives both, whether or not the lines cross, overlap or end loose.

use super::level::Line;
use glam::DVec2;
use portcullis_format::stage::{Diagnostic, Error};
use rustc_hash::FxHashMap;
use spade::handles::{FixedDirectedEdgeHandle, FixedVertexHandle};
use spade::{ConstrainedDelaunayTriangulation, Point2, PositionInTriangulation, Triangulation};

type Mesh = ConstrainedDelaunayTriangulation<Point2<f64>>;

/// In units. A vertex this near a line is on it, which covers the rounding of a crossing.
const NEAR: f64 = 1.0 / 65_536.0;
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
    mesh: Mesh,
    /// For each of the mesh's faces.
    face_regions: Vec<usize>,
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
        let mut mesh = Mesh::new();
        let mut ends = Vec::with_capacity(lines.len());
        for line in lines {
            ends.push(line.ends.map(|end| mesh.insert(Point2::new(end.x, end.y)).expect("a 16-bit point is in range")));
        }
        let mut stretches = 0;
        for &[from, to] in &ends {
            stretches += mesh.add_constraint_and_split(from, to, |crossing| crossing).len();
            if stretches > STRETCH_LIMIT {
                return Err(too_tangled());
            }
        }
        let (face_regions, region_count) = regions(&mesh);
        let mut plan = Self { mesh, face_regions, region_count, borders: Vec::new() };
        plan.add_borders(&ends)?;
        Ok(plan)
    }

    /// Triangles that cover the regions, counter-clockwise, each with its region.
    pub fn triangles(&self) -> impl Iterator<Item = ([DVec2; 3], usize)> {
        self.mesh.inner_faces().map(|face| (face.positions().map(point), self.face_regions[face.index()]))
    }

    /// The regions that touch `place`.
    pub fn regions_at(&self, place: DVec2) -> Vec<usize> {
        let edges = match self.mesh.locate(Point2::new(place.x, place.y)) {
            PositionInTriangulation::OnFace(face) => vec![self.mesh.face(face).adjacent_edge()],
            PositionInTriangulation::OnEdge(edge) => {
                [edge, edge.rev()].map(|edge| self.mesh.directed_edge(edge)).into()
            }
            PositionInTriangulation::OnVertex(vertex) => self.mesh.vertex(vertex).out_edges().collect(),
            _ => Vec::new(),
        };
        edges.iter().map(|edge| self.face_regions[edge.face().index()]).collect()
    }

    /// Makes a border of each edge that a line runs along. `ends` has each line's two vertices.
    fn add_borders(&mut self, ends: &[[FixedVertexHandle; 2]]) -> Result<(), Error> {
        let mut border_of_edge = FxHashMap::default();
        let mut stretches = 0;
        for (line, &[from, to]) in ends.iter().enumerate() {
            for edge in edges_between(&self.mesh, from, to).map(|edge| self.mesh.directed_edge(edge)) {
                let ends = edge.positions().map(point);
                let index = *border_of_edge.entry(edge.as_undirected().fix()).or_insert(self.borders.len());
                if index == self.borders.len() {
                    let regions = [edge.rev(), edge].map(|edge| self.face_regions[edge.face().index()]);
                    self.borders.push(Border { ends, regions, lines: Vec::new() });
                }
                let border = &mut self.borders[index];
                if border.lines.len() < PILE {
                    border.lines.push(LineSide { line, side: usize::from(border.ends != ends) });
                }
                stretches += 1;
            }
            if stretches > STRETCH_LIMIT {
                return Err(too_tangled());
            }
        }
        Ok(())
    }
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

/// The edges into which the line between two vertices has been cut, in order.
fn edges_between(
    mesh: &Mesh,
    from: FixedVertexHandle,
    to: FixedVertexHandle,
) -> impl Iterator<Item = FixedDirectedEdgeHandle> {
    let [start, end] = [from, to].map(|vertex| point(mesh.vertex(vertex).position()));
    let way = (end - start).normalize_or_zero();
    let next_edge = move |vertex: FixedVertexHandle| {
        let mut edges = mesh.vertex(vertex).out_edges().filter(|edge| edge.is_constraint_edge() && vertex != to);
        edges.find(|edge| {
            let [here, there] = edge.positions().map(|position| point(position) - start);
            there.dot(way) > here.dot(way) && there.perp_dot(way).abs() < NEAR
        })
    };
    std::iter::successors(next_edge(from), move |edge| next_edge(edge.to().fix())).map(|edge| edge.fix())
}
