//! One brush or triangle as a convex solid that boxes can be swept against.

use glam::{DVec3, Vec3};
use portcullis_format::{
    Brush, BrushFlags, BrushId, Contents, MaterialFlags, ModelId, Scene, SurfaceFlags, Triangle, TriangleFlags,
    TriangleId,
};
use portcullis_geom::{Aabb, DPlane, Plane, bevel, polygon};

/// In units, the thickness that a triangle is given behind its front.
const BACKING: f64 = 1.0 / 16.0;
/// In units, how far that reaches past the triangle's edges, so that no ray slips between two.
const OVERLAP: f64 = 1.0 / 256.0;

pub(super) struct Collider {
    pub brush: BrushId,
    pub triangle: TriangleId,
    pub model: ModelId,
    pub contents: Contents,
    /// The sides, then the bevels that keep a box from catching beyond its edges.
    pub planes: Vec<Plane>,
    /// How many of those are sides.
    pub side_count: usize,
    pub corners: Vec<Vec3>,
    pub bounds: Aabb,
}

impl Collider {
    /// `None` for a brush with no contents, no volume or no end.
    pub fn of_brush(scene: &Scene, id: BrushId) -> Option<Self> {
        let brush = &scene.brushes[id.index()];
        let contents = Some(brush_contents(brush)).filter(|contents| !contents.is_empty())?;
        let solid = scene.polyhedron(brush)?;
        Some(Self {
            brush: id,
            triangle: TriangleId::NONE,
            model: brush.model,
            contents,
            planes: solid.bevelled_planes().into_iter().map(DPlane::as_plane).collect(),
            side_count: solid.sides.len(),
            corners: rounded(&solid.corners),
            bounds: solid.bounds(),
        })
    }

    /// A thin plate behind a triangle; `None` if things pass through it.
    pub fn behind_triangle(scene: &Scene, id: TriangleId) -> Option<Self> {
        let triangle = &scene.triangles[id.index()];
        let contents = triangle_contents(scene, triangle)?;
        let front = triangle.plane()?;
        let back = DPlane { normal: DVec3::ZERO - front.normal, distance: BACKING - front.distance };
        let face = triangle.corners.map(|corner| corner.as_dvec3());
        let corners = [face, face.map(|corner| corner - front.normal * BACKING)];
        let rims = polygon::edges(&face).map(|(from, to)| {
            let normal = (to - from).cross(front.normal).normalize();
            DPlane { normal, distance: normal.dot(from) }
        });

        let mut planes: Vec<DPlane> = [front, back].into_iter().chain(rims).collect();
        let side_count = planes.len();
        planes.extend(bevel::box_bevels(&planes, corners.as_flattened()));
        for rim in &mut planes[2..side_count] {
            rim.distance += OVERLAP;
        }
        let corners = rounded(corners.as_flattened());
        Some(Self {
            brush: BrushId::NONE,
            triangle: id,
            model: triangle.model,
            contents,
            planes: planes.into_iter().map(DPlane::as_plane).collect(),
            side_count,
            bounds: Aabb::around(corners.iter().copied()).grown(OVERLAP as f32),
            corners,
        })
    }
}

fn rounded(corners: &[DVec3]) -> Vec<Vec3> {
    corners.iter().map(|corner| corner.as_vec3() + 0.0).collect()
}

/// A solid brush that is kept out of the point hull is a clip brush.
fn brush_contents(brush: &Brush) -> Contents {
    if !brush.flags.contains(BrushFlags::NOT_IN_HULL_0) {
        return brush.contents;
    }
    let mut clips = Contents::empty();
    if brush.contents.intersects(Contents::BLOCKS_PLAYER) {
        clips.set(Contents::PLAYER_CLIP, !brush.flags.contains(BrushFlags::NOT_IN_HULL_1));
        clips.set(Contents::MONSTER_CLIP, !brush.flags.contains(BrushFlags::NOT_IN_HULL_2));
    }
    clips
}

fn triangle_contents(scene: &Scene, triangle: &Triangle) -> Option<Contents> {
    let surface = scene.surfaces[triangle.surface.index()].flags;
    let material = scene.material_of(triangle.surface).flags;
    let is_intangible = triangle.flags.contains(TriangleFlags::INTANGIBLE);
    if is_intangible || surface.contains(SurfaceFlags::HINT) || material.contains(MaterialFlags::LIQUID) {
        None
    } else if triangle.flags.contains(TriangleFlags::FENCE) {
        Some(Contents::FENCE)
    } else if surface.contains(SurfaceFlags::NO_DRAW) {
        Some(Contents::PLAYER_CLIP | Contents::MONSTER_CLIP)
    } else if material.contains(MaterialFlags::SKY) {
        Some(Contents::SKY)
    } else if material.intersects(MaterialFlags::SEE_THROUGH) {
        Some(Contents::FENCE)
    } else {
        Some(Contents::SOLID)
    }
}
