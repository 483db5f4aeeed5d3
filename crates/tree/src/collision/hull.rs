//! One brush or triangle as planes and corners.

use glam::{DVec3, Vec3};
use portcullis_format::{
    Brush, BrushFlags, BrushId, COORDINATE_LIMIT, Contents, MaterialFlags, ModelId, Scene, SurfaceFlags, TriangleFlags,
    TriangleId,
};
use portcullis_geom::{Aabb, DPlane, Plane, bevel, polygon};

/// Corners closer than this many units are one.
const WELD: f64 = 1.0 / 4096.0;

/// In units, the thickness that a triangle is given behind its front.
const BACKING: f64 = 1.0 / 16.0;
/// In units, how far that reaches past the triangle's edges, so that no ray slips between two.
const OVERLAP: f64 = 1.0 / 256.0;

pub(super) struct Hull {
    pub brush: BrushId,
    pub triangle: TriangleId,
    pub model: ModelId,
    pub contents: Contents,
    /// The sides, then the bevels.
    pub planes: Vec<Plane>,
    pub side_count: usize,
    pub points: Vec<Vec3>,
    pub bounds: Aabb,
}

impl Hull {
    /// `None` for a brush with no contents, no volume or no end.
    pub fn of(scene: &Scene, id: BrushId) -> Option<Self> {
        let brush = &scene.brushes[id.index()];
        let contents = Some(contents(brush)).filter(|contents| !contents.is_empty())?;
        let mut sides: Vec<DPlane> = Vec::with_capacity(brush.sides.count as usize);
        for plane in brush.sides.of(&scene.sides).iter().filter_map(|side| side.plane()) {
            // A repeated plane would clip its twin's face away.
            let is_twin = |other: &DPlane| {
                other.normal.abs_diff_eq(plane.normal, 1e-12) && (other.distance - plane.distance).abs() < 1e-6
            };
            if !sides.iter().any(is_twin) {
                sides.push(plane);
            }
        }

        let faces = polygon::solid_faces(&sides, 4.0 * COORDINATE_LIMIT);
        let mut corners: Vec<DVec3> = Vec::with_capacity(8);
        for &corner in faces.iter().flatten() {
            if !corners.iter().any(|other| other.abs_diff_eq(corner, WELD)) {
                corners.push(corner);
            }
        }
        let is_bounded = corners.iter().all(|corner| corner.abs().max_element() <= COORDINATE_LIMIT + 1.0);
        let is_thick = |side: &DPlane| corners.iter().any(|&corner| side.distance_to(corner) < -WELD);
        if corners.is_empty() || !is_bounded || !sides.iter().all(is_thick) {
            return None;
        }

        let bevels = bevel::box_bevels(&sides, &faces);
        let planes = sides.iter().chain(&bevels).map(|plane| plane.as_plane()).collect();
        let points: Vec<_> = corners.iter().map(|corner| corner.as_vec3() + 0.0).collect();
        let bounds = Aabb::around(points.iter().copied());
        Some(Self {
            brush: id,
            triangle: TriangleId::NONE,
            model: brush.model,
            contents,
            planes,
            side_count: sides.len(),
            points,
            bounds,
        })
    }

    /// A thin plate behind a triangle; `None` if things pass through it.
    pub fn behind(scene: &Scene, id: TriangleId) -> Option<Self> {
        let triangle = &scene.triangles[id.index()];
        let surface = &scene.surfaces[triangle.surface.index()];
        let look = scene.materials[surface.material.index()].flags;
        let contents = match () {
            () if triangle.flags.contains(TriangleFlags::INTANGIBLE)
                || surface.flags.contains(SurfaceFlags::HINT)
                || look.contains(MaterialFlags::LIQUID) =>
            {
                return None;
            }
            () if surface.flags.contains(SurfaceFlags::NO_DRAW) => Contents::PLAYER_CLIP | Contents::MONSTER_CLIP,
            () if look.contains(MaterialFlags::SKY) => Contents::SKY,
            () if look.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT) => Contents::FENCE,
            () => Contents::SOLID,
        };
        let (front, face) = (triangle.plane()?, triangle.corners.map(|corner| corner.as_dvec3()));
        let corners = [face.to_vec(), face.map(|corner| corner - front.normal * BACKING).to_vec()];
        let rims = polygon::edges(&face).map(|(from, to)| {
            let normal = (to - from).cross(front.normal).normalize();
            DPlane { normal, distance: normal.dot(from) }
        });
        let back = DPlane { normal: DVec3::ZERO - front.normal, distance: BACKING - front.distance };
        let mut planes: Vec<DPlane> = [front, back].into_iter().chain(rims).collect();
        let side_count = planes.len();
        planes.extend(bevel::box_bevels(&planes, &corners));
        planes[2..side_count].iter_mut().for_each(|rim| rim.distance += OVERLAP);
        let points: Vec<Vec3> = corners.iter().flatten().map(|corner| corner.as_vec3() + 0.0).collect();
        let (planes, bounds) = (
            planes.into_iter().map(DPlane::as_plane).collect(),
            Aabb::around(points.iter().copied()).grown(OVERLAP as f32),
        );
        Some(Self {
            brush: BrushId::NONE,
            triangle: id,
            model: triangle.model,
            contents,
            planes,
            side_count,
            points,
            bounds,
        })
    }
}

/// A solid brush that is kept out of Quake's point hull is a clip brush.
fn contents(brush: &Brush) -> Contents {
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
