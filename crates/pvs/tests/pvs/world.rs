//! Random levels in double precision, with their own slow way of telling what a line passes through.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use portcullis_format::{CellId, Portal, Run};
use portcullis_geom::{DPlane, polygon};
use portcullis_pvs::Graph;

/// The level reaches this far each way from its middle.
const REACH: f64 = 512.0;

/// How space is divided.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// The share of dividers that are not axial.
    pub oblique: f64,
    /// The share of dividers that have a twin a hair away, which makes thin cells, slits and sliver portals.
    pub twinned: f64,
}

enum Space {
    /// A cell, or a solid.
    Leaf(Option<usize>),
    /// What is in front, and what is behind.
    Split(DPlane, Box<[Space; 2]>),
}

pub struct World {
    root: Space,
    pub cell_count: usize,
    /// The portals' exact corners.
    openings: Vec<Vec<DVec3>>,
    portals: Vec<Portal>,
    points: Vec<Vec3>,
}

fn direction(random: &mut Rng) -> DVec3 {
    (DVec3::new(random.f64(), random.f64(), random.f64()) - 0.5).normalize()
}

/// A point inside the hull of `corners`. A high `bias` puts it very near a corner or an edge.
fn point_among(corners: &[DVec3], bias: i32, random: &mut Rng) -> DVec3 {
    let weighted = corners.iter().map(|corner| corner.extend(1.0) * (random.f64().powi(bias) + 1e-7));
    let sum: glam::DVec4 = weighted.sum();
    sum.truncate() / sum.w
}

impl Space {
    /// Calls `visit` with each leaf that has part of `piece`, a polygon that lies on no divider.
    fn cut(&self, piece: Vec<DVec3>, visit: &mut dyn FnMut(usize, Vec<DVec3>)) {
        match self {
            _ if piece.is_empty() => {}
            Self::Leaf(cell) => cell.iter().for_each(|&cell| visit(cell, piece.clone())),
            Self::Split(plane, sides) => {
                sides[0].cut(polygon::clip(&piece, plane.flipped()), visit);
                sides[1].cut(polygon::clip(&piece, *plane), visit);
            }
        }
    }

    /// Adds the leaves along a segment, in order.
    fn walk(&self, from: DVec3, to: DVec3, leaves: &mut Vec<Option<usize>>) {
        match self {
            Self::Leaf(cell) => leaves.push(*cell),
            Self::Split(plane, sides) => {
                let a = plane.distance_to(from);
                let b = plane.distance_to(to);
                if (a < 0.0) == (b < 0.0) {
                    return sides[usize::from(a < 0.0)].walk(from, to, leaves);
                }
                let middle = from.lerp(to, a / (a - b));
                sides[usize::from(a < 0.0)].walk(from, middle, leaves);
                sides[usize::from(b < 0.0)].walk(middle, to, leaves);
            }
        }
    }
}

struct Builder<'a> {
    random: &'a mut Rng,
    style: Style,
    cell_count: usize,
    openings: Vec<(DPlane, [usize; 2], Vec<DVec3>)>,
}

impl Builder<'_> {
    fn divider(&mut self, corners: &[DVec3]) -> DPlane {
        let point = point_among(corners, 1, self.random);
        if self.random.f64() < self.style.oblique {
            let normal = direction(self.random);
            return DPlane { normal, distance: normal.dot(point) };
        }
        // On a grid, so that edges and corners line up as they do in real levels.
        let normal = DVec3::AXES[self.random.usize(..3)];
        DPlane { normal, distance: (normal.dot(point) / 32.0).round() * 32.0 }
    }

    fn divide(&mut self, walls: &[DPlane], depth: u32, twin: Option<DPlane>) -> Space {
        let others = |at: usize| walls[..at].iter().chain(&walls[at + 1..]);
        let corners: Vec<_> =
            (0..walls.len()).flat_map(|at| polygon::section(walls[at], others(at), 4.0 * REACH)).collect();
        let plane = twin.unwrap_or_else(|| self.divider(&corners));
        let has_part = |side: DPlane| corners.iter().any(|&corner| side.distance_to(corner) > 1e-6);
        if depth == 0 {
            let is_open = self.random.f64() < 0.62;
            self.cell_count += usize::from(is_open);
            return Space::Leaf(is_open.then(|| self.cell_count - 1));
        } else if !has_part(plane) || !has_part(plane.flipped()) {
            return self.divide(walls, depth - 1, None);
        }
        let twin = (twin.is_none() && self.random.f64() < self.style.twinned).then(|| {
            let gap = [0.1, 0.01, 0.001][self.random.usize(..3)];
            let tilt = [0.0, 1e-4][self.random.usize(..2)];
            let normal = (plane.normal + direction(self.random) * tilt).normalize();
            DPlane { normal, distance: plane.distance + gap }
        });
        let within = |wall| [walls, &[wall]].concat();
        let sides =
            [self.divide(&within(plane.flipped()), depth - 1, twin), self.divide(&within(plane), depth - 1, None)];
        let face = polygon::section(plane, walls, 4.0 * REACH);
        sides[0].cut(face, &mut |front, piece| {
            sides[1].cut(piece, &mut |back, piece| self.openings.push((plane, [front, back], piece)));
        });
        Space::Split(plane, Box::new(sides))
    }
}

impl World {
    /// A level of up to `2^depth` leaves, whose portals are moved by `offset` and rounded to `f32`.
    pub fn new(random: &mut Rng, style: Style, depth: u32, offset: DVec3) -> Self {
        let walls = DVec3::AXES.map(|axis| [axis, -axis].map(|normal| DPlane { normal, distance: REACH }));
        let mut builder = Builder { random, style, cell_count: 0, openings: Vec::new() };
        let inside = builder.divide(walls.as_flattened(), depth, None);
        let enclose = |space, &wall| Space::Split(wall, Box::new([Space::Leaf(None), space]));
        let mut points = Vec::new();
        let portal = |(plane, cells, corners): &(DPlane, [usize; 2], Vec<DVec3>)| Portal {
            plane: DPlane { distance: plane.distance + plane.normal.dot(offset), ..*plane }.as_plane(),
            cells: cells.map(CellId::new),
            points: Run::append(&mut points, corners.iter().map(|corner| (corner + offset).as_vec3())),
        };
        Self {
            root: walls.as_flattened().iter().fold(inside, enclose),
            cell_count: builder.cell_count,
            portals: builder.openings.iter().map(portal).collect(),
            openings: builder.openings.into_iter().map(|(.., corners)| corners).collect(),
            points,
        }
    }

    pub fn graph(&self) -> Graph<'_> {
        Graph { cell_count: self.cell_count, portals: &self.portals, points: &self.points }
    }

    /// The leaves along a line through two random portals, often grazing their edges. `None` is a solid.
    pub fn random_line(&self, random: &mut Rng) -> Vec<Option<usize>> {
        let bias = [1, 6, 30][random.usize(..3)];
        let [a, b] = [(); 2].map(|()| point_among(&self.openings[random.usize(..self.openings.len())], bias, random));
        let mut leaves = Vec::new();
        // A line within a divider's plane would be on neither side of it.
        let along = (b - a).normalize_or(DVec3::X) + direction(random) * 1e-6;
        let through = a + direction(random) * 1e-5;
        self.root.walk(through - along * 4.0 * REACH, through + along * 4.0 * REACH, &mut leaves);
        leaves
    }
}
