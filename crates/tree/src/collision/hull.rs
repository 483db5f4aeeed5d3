//! One brush or triangle, with what it stops.

use super::Shape;
use glam::{DVec3, Vec3};
use portcullis_format::{
    Brush, BrushFlags, BrushId, Contents, MaterialFlags, ModelId, Scene, SurfaceFlags, TriangleFlags, TriangleId,
};
use portcullis_geom::{Aabb, DPlane, bevel, polygon};

/// In units, the thickness that a triangle is given behind its front.
const BACKING: f64 = 1.0 / 16.0;
/// In units, how far that reaches past the triangle's edges, so that no ray slips between two.
const OVERLAP: f64 = 1.0 / 256.0;

pub(super) struct Hull {
    pub brush: BrushId,
    pub triangle: TriangleId,
    pub model: ModelId,
    pub contents: Contents,
    pub shape: Shape,
}

impl Hull {
    /// `None` for a brush with no contents, no volume or no end.
    pub fn of(scene: &Scene, id: BrushId) -> Option<Self> {
        let brush = &scene.brushes[id.index()];
        let contents = Some(contents(brush)).filter(|contents| !contents.is_empty())?;
        let shape = Shape::of_brush(scene, brush)?;
        Some(Self { brush: id, triangle: TriangleId::NONE, model: brush.model, contents, shape })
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
        let front = triangle.plane()?;
        let face = triangle.corners.map(|corner| corner.as_dvec3());
        let corners = [face.to_vec(), face.map(|corner| corner - front.normal * BACKING).to_vec()];
        let rims = polygon::edges(&face).map(|(from, to)| {
            let normal = (to - from).cross(front.normal).normalize();
            DPlane { normal, distance: normal.dot(from) }
        });
        let back = DPlane { normal: DVec3::ZERO - front.normal, distance: BACKING - front.distance };
        let mut planes: Vec<DPlane> = [front, back].into_iter().chain(rims).collect();
        let side_count = planes.len();
        planes.extend(bevel::box_bevels(&planes, &corners));
        for rim in planes[2..side_count].iter_mut() {
            rim.distance += OVERLAP;
        }
        let points: Vec<Vec3> = corners.iter().flatten().map(|corner| corner.as_vec3() + 0.0).collect();
        let planes = planes.into_iter().map(DPlane::as_plane).collect();
        let bounds = Aabb::around(points.iter().copied()).grown(OVERLAP as f32);
        Some(Self {
            brush: BrushId::NONE,
            triangle: id,
            model: triangle.model,
            contents,
            shape: Shape { planes, side_count, points, bounds },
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
