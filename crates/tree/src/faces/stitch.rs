//! Numbers the corners of exact polygons, and puts a corner wherever a vertex lies on another polygon's edge.
//!
//! Both are decided with no tolerance. So where the polygons make a closed surface, every edge ends up with a twin.

use super::point_grid::PointGrid;
use super::{ExactFace, MeshFace, Winding};
use glam::DVec3;
use portcullis_geom::exact::{ExactPoint, ExactPolygon, PlaneId, Planes};
use portcullis_geom::{Aabb, polygon};
use portcullis_spatial::BoxTree;
use rayon::prelude::*;

/// In units, far more than the error in an exact point's position.
const POSITION_ERROR: f64 = 1e-7;
/// In units, more than a box's corner moves when it is rounded to single precision.
const BOX_ERROR: f32 = 1.0 / 32.0;

/// The distinct corners of `polygons`, and the polygons as faces over them.
pub(super) fn stitch(planes: &Planes, polygons: Vec<ExactFace>) -> (Vec<DVec3>, Vec<MeshFace>) {
    let (points, windings) = number_corners(planes, &polygons);
    let boxes = BoxTree::new(points.iter().map(|point| Aabb::around([point.position.as_vec3()])));
    let stitcher = Stitcher { planes, points: &points, boxes };
    let faces =
        polygons.into_par_iter().zip(windings).with_min_len(64).map_init(Vec::new, |coplanar, (face, corners)| {
            stitcher.find_coplanar(&face.shape, coplanar);
            MeshFace { winding: stitcher.with_junctions(&face.shape, &corners, coplanar), info: face.info }
        });
    let faces = faces.collect();
    (points.iter().map(|point| point.position).collect(), faces)
}

fn number_corners(planes: &Planes, polygons: &[ExactFace]) -> (Vec<ExactPoint>, Vec<Winding>) {
    let mut points: Vec<ExactPoint> = Vec::with_capacity(polygons.len() * 3 / 2);
    let mut grid = PointGrid::with_capacity(points.capacity());
    let mut windings = Vec::with_capacity(polygons.len());
    for face in polygons {
        let mut winding = Winding::new();
        for corner in face.shape.exact_points() {
            let is_same = |known: u32| corner.coincides(planes, &points[known as usize]);
            winding.push(grid.find(corner.position, POSITION_ERROR, is_same).unwrap_or_else(|| {
                points.push(corner);
                grid.add(corner.position)
            }));
        }
        windings.push(winding);
    }
    (points, windings)
}

struct Stitcher<'a> {
    planes: &'a Planes,
    points: &'a [ExactPoint],
    boxes: BoxTree,
}

impl Stitcher<'_> {
    /// Fills `coplanar` with the vertices that lie near `polygon` and in its plane.
    fn find_coplanar(&self, polygon: &ExactPolygon, coplanar: &mut Vec<u32>) {
        coplanar.clear();
        self.boxes.overlapping(polygon.bounds().grown(BOX_ERROR), |vertex| {
            if self.points[vertex].lies_in(self.planes, polygon.plane()) {
                coplanar.push(vertex as u32);
            }
        });
    }

    /// The `corners` of `polygon`, with those of `coplanar` put in that lie on its edges.
    fn with_junctions(&self, polygon: &ExactPolygon, corners: &[u32], coplanar: &[u32]) -> Winding {
        if coplanar.len() == corners.len() {
            return corners.into();
        }
        let mut winding = Winding::new();
        for ((from, to), edge) in polygon::edges(corners).zip(polygon.edge_planes()) {
            // Every edge on one line orders its vertices alike, even those too close for their positions to tell.
            let axis = self.axis_along(polygon.plane(), edge);
            let place = |vertex: u32| (self.points[vertex as usize].position[axis], vertex);
            let is_rising = place(from) < place(to);
            let (low, high) = if is_rising { (place(from), place(to)) } else { (place(to), place(from)) };
            let is_on_edge = |&vertex: &u32| {
                low < place(vertex) && place(vertex) < high && self.points[vertex as usize].lies_in(self.planes, edge)
            };

            winding.push(from);
            let first = winding.len();
            winding.extend(coplanar.iter().copied().filter(is_on_edge));
            let junctions = &mut winding[first..];
            junctions.sort_unstable_by(|&a, &b| place(a).partial_cmp(&place(b)).expect("positions are numbers"));
            if !is_rising {
                junctions.reverse();
            }
        }
        winding
    }

    /// The axis nearest to the line in which two planes meet.
    fn axis_along(&self, first: PlaneId, second: PlaneId) -> usize {
        self.planes.exact(first).normal().cross(self.planes.exact(second).normal()).abs().max_position()
    }
}
