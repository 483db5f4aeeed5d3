//! The faces as one continuous surface: smoothed normals, and the way across each edge to the next face.

use crate::setup::Setup;
use glam::Vec3;
use portcullis_format::{Face, FaceId, Run, Scene, Tree};
use portcullis_geom::{Plane, polygon};
use rayon::prelude::*;

/// The [`Surface::inset`] of a level that is lit by a game's rules.
const INSET: f32 = 1.0;
/// A point this far outside a face is still on it.
const SLACK: f32 = 0.01;
/// The most edges that a sample crosses on its way from its own face.
const MOST_CROSSINGS: usize = 10;

/// A corner of a face, and the edge that starts there.
#[derive(Clone, Copy, Default)]
pub struct Corner {
    pub position: Vec3,
    normal: Vec3,
    /// In the face's plane, across the edge.
    pub inward: Vec3,
    /// The face across the edge, if shading runs on to it unbroken.
    pub neighbour: Option<FaceId>,
}

/// The tree's faces, joined along their edges.
pub struct Surface<'a> {
    tree: &'a Tree<'a>,
    /// One for each of the tree's.
    corners: Vec<Corner>,
    /// How far a sample stays from an edge that it cannot cross, where a wall may stand.
    pub inset: f32,
}

/// A place on a face, in its model's coordinates.
#[derive(Clone, Copy)]
pub struct SurfacePoint {
    pub face: usize,
    pub position: Vec3,
}

/// For each vertex, the faces that meet there, each with its corner.
struct VertexCorners {
    starts: Vec<u32>,
    corners: Vec<(u32, u32)>,
}

impl VertexCorners {
    fn new(tree: &Tree) -> Self {
        let all = || (0..).zip(tree.faces.iter()).flat_map(|(id, face)| face.corners.range().map(move |at| (id, at)));
        let mut starts = vec![0; tree.vertices.len() + 1];
        for (_, corner) in all() {
            starts[tree.corners[corner].index()] += 1;
        }
        for vertex in 1..starts.len() {
            starts[vertex] += starts[vertex - 1];
        }
        let mut corners = vec![(0, 0); starts[tree.vertices.len()] as usize];
        for (face, corner) in all() {
            let start = &mut starts[tree.corners[corner].index()];
            *start -= 1;
            corners[*start as usize] = (face, corner as u32);
        }
        Self { starts, corners }
    }

    fn at(&self, tree: &Tree, corner: usize) -> impl Iterator<Item = (usize, usize)> {
        let vertex = tree.corners[corner].index();
        let met = &self.corners[self.starts[vertex] as usize..self.starts[vertex + 1] as usize];
        met.iter().map(|&(face, corner)| (face as usize, corner as usize))
    }
}

/// The corner `steps` after `corner` in a face's run.
fn after(run: Run, corner: usize, steps: u32) -> usize {
    (run.first + (corner as u32 - run.first + steps) % run.count) as usize
}

fn mesh_normal(scene: &Scene, face: &Face, point: Vec3) -> Option<Vec3> {
    let normal = scene.triangles.get(face.triangle.index())?.normal_at(point, face.plane.normal)?;
    // The back of a two-sided triangle is a face too. Normals are stored coarsely, so a flat one takes the plane's.
    let agreement = normal.dot(face.plane.normal);
    (agreement.abs() < 0.9999).then(|| normal * agreement.signum())
}

impl<'a> Surface<'a> {
    pub fn new(setup: &Setup<'a>) -> Self {
        let scene = setup.space.scene;
        let tree = setup.space.tree;
        let vertex_corners = VertexCorners::new(tree);
        let position = |corner: usize| tree.vertices[tree.corners[corner].index()];
        let shape = |face: &Face| {
            let first = position(face.corners.first as usize);
            let run = face.corners;
            let area =
                run.range().map(|at| (position(at) - first).cross(position(after(run, at, 1)) - first)).sum::<Vec3>();
            (run.range().map(position).sum::<Vec3>() / run.count as f32, area.length())
        };
        let shapes: Vec<_> = tree.faces.par_iter().map(shape).collect();

        let smoothed = |own: usize, corner: usize| {
            let smoothing = setup.faces.of(own).smoothing?;
            let plane = tree.faces[own].plane;
            let share = |(index, corner): (usize, usize)| {
                let other = setup.faces.of(index).smoothing.filter(|other| other.group == smoothing.group)?;
                let face = &tree.faces[index];
                let (centre, area) = shapes[index];
                let kind = usize::from(plane.distance_to(centre) > 0.1);
                let [next, last] =
                    [1, face.corners.count - 1].map(|by| position(after(face.corners, corner, by)) - position(corner));
                let is_smooth = plane.normal.dot(face.plane.normal) >= smoothing.cosines[kind].max(other.cosines[kind]);
                is_smooth.then(|| face.plane.normal * area * next.angle_between(last))
            };
            let normal = vertex_corners.at(tree, corner).filter_map(share).sum::<Vec3>().try_normalize()?;
            (normal.dot(plane.normal) < 0.999_999).then_some(normal)
        };
        let normals = per_corner(tree, |index, face, corner| {
            mesh_normal(scene, face, position(corner)).or_else(|| smoothed(index, corner)).unwrap_or(face.plane.normal)
        });

        let corners = per_corner(tree, |index, face, corner| {
            let next = after(face.corners, corner, 1);
            let role = setup.faces.of(index);
            let continues = |&(other, start): &(usize, usize)| {
                let end = after(tree.faces[other].corners, start, 1);
                let other = setup.faces.of(other);
                tree.corners[end] == tree.corners[corner]
                    && normals[start].dot(normals[next]).min(normals[end].dot(normals[corner])) > 0.98
                    && other.takes_light
                    && other.shadow == role.shadow
            };
            Corner {
                position: position(corner),
                normal: normals[corner],
                inward: face.plane.normal.cross(position(next) - position(corner)).normalize_or_zero(),
                neighbour: vertex_corners.at(tree, next).find(continues).map(|(other, _)| FaceId::new(other)),
            }
        });
        Self { tree, corners, inset: INSET }
    }

    /// Stops shading from running over the edges that are `walled`, given the face, the edge's start and its end.
    pub fn part_where(&mut self, is_walled: impl Fn(usize, &Corner, Vec3) -> bool + Sync) {
        let walled = per_corner(self.tree, |index, face, at| {
            let corner = &self.corners[at];
            corner.neighbour.is_some() && is_walled(index, corner, self.corners[after(face.corners, at, 1)].position)
        });
        for (corner, _) in self.corners.iter_mut().zip(walled).filter(|&(_, is_walled)| is_walled) {
            corner.neighbour = None;
        }
    }

    pub fn plane(&self, face: usize) -> Plane {
        self.tree.faces[face].plane
    }

    pub fn corners(&self, face: usize) -> &[Corner] {
        self.tree.faces[face].corners.of(&self.corners)
    }

    /// For each of the tree's corners.
    pub fn normals(&self) -> Vec<Vec3> {
        self.corners.iter().map(|corner| corner.normal).collect()
    }

    pub fn centre(&self, face: usize) -> Vec3 {
        let corners = self.corners(face);
        corners.iter().map(|corner| corner.position).sum::<Vec3>() / corners.len() as f32
    }

    /// Where on the surface a point in the plane of a face belongs. Past an edge it is folded onto the next face, so
    /// that both see the same light there; where there is none it stops short of the edge.
    pub fn settle(&self, mut spot: SurfacePoint) -> SurfacePoint {
        let mut came_from = None;
        let mut best = (f32::INFINITY, spot);
        for _ in 0..=MOST_CROSSINGS {
            let mut nearest: Option<(f32, Vec3, &Corner)> = None;
            let corners = self.corners(spot.face);
            for (index, corner) in corners.iter().enumerate() {
                let offset = spot.position - corner.position;
                if corner.inward.dot(offset) < -SLACK {
                    let along = corners.get(index + 1).unwrap_or(&corners[0]).position - corner.position;
                    let foot = corner.position + along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0);
                    // Of two edges that are as near, one that leads on is taken.
                    let leads_on = corner.neighbour.is_some() && corner.neighbour != came_from;
                    let distance = foot.distance(spot.position) - if leads_on { SLACK } else { 0.0 };
                    if nearest.is_none_or(|(least, ..)| distance < least) {
                        nearest = Some((distance, foot, corner));
                    }
                }
            }
            let Some((distance, foot, edge)) = nearest else { return self.moved_in(spot) };
            if distance < best.0 {
                best = (distance, SurfacePoint { position: foot, ..spot });
            }
            let Some(next) = edge.neighbour.filter(|_| edge.neighbour != came_from) else { break };
            let along = edge.inward.cross(self.tree.faces[spot.face].plane.normal);
            let onward = along.cross(self.tree.faces[next.index()].plane.normal);
            let depth = edge.inward.dot(edge.position - spot.position);
            came_from = Some(FaceId::new(spot.face));
            spot = SurfacePoint { face: next.index(), position: spot.position + (edge.inward + onward) * depth };
        }
        self.moved_in(best.1)
    }

    /// Moves a spot off the edges and corners at which a wall may stand.
    fn moved_in(&self, spot: SurfacePoint) -> SurfacePoint {
        let corners = self.corners(spot.face);
        let mut position = spot.position;
        let height = |corner: &Corner, position: Vec3| corner.inward.dot(position - corner.position);
        for (from, to) in polygon::edges(corners).filter(|(from, _)| from.neighbour.is_none()) {
            let along = to.position - from.position;
            let lack = self.inset - height(&from, position);
            // Several edges may lie on one line, and only the one beside the spot counts.
            if lack > 0.0 && (-SLACK..along.length_squared() + SLACK).contains(&along.dot(position - from.position)) {
                position += from.inward * lack;
            }
        }
        let is_bad =
            |corner: &Corner| height(corner, position) < -SLACK || corner.position.distance_squared(position) < SLACK;
        if corners.iter().any(is_bad) {
            position = spot.position.move_towards(self.centre(spot.face), self.inset);
        }
        SurfacePoint { position, ..spot }
    }

    /// The corners' normals, blended by mean value coordinates (Floater 2003).
    pub fn normal(&self, spot: SurfacePoint) -> Vec3 {
        let corners = self.corners(spot.face);
        let flat = self.tree.faces[spot.face].plane.normal;
        if corners.iter().all(|corner| corner.normal == flat) {
            return flat;
        }
        let share = |(from, to): (Corner, Corner)| {
            let a = from.position - spot.position;
            let b = to.position - spot.position;
            let to_a = a.length().max(SLACK);
            let to_b = b.length().max(SLACK);
            let half_tangent = (to_a * to_b - a.dot(b)) / a.cross(b).length().max(1e-4 * to_a * to_b);
            (from.normal / to_a + to.normal / to_b) * half_tangent
        };
        polygon::edges(corners).map(share).sum::<Vec3>().normalize_or(flat)
    }
}

/// A value for each of the tree's corners, from its face's index, the face and its own index.
fn per_corner<T: Copy + Default + Send>(tree: &Tree, value: impl Fn(usize, &Face, usize) -> T + Sync) -> Vec<T> {
    let mut owners = vec![None; tree.corners.len()];
    for (index, face) in (0_u32..).zip(tree.faces.iter()) {
        owners[face.corners.range()].fill(Some(index));
    }
    let of = |(corner, owner): (usize, &Option<u32>)| {
        owner.map(|face| value(face as usize, &tree.faces[face as usize], corner)).unwrap_or_default()
    };
    owners.par_iter().enumerate().with_min_len(1024).map(of).collect()
}
