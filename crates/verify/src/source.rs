//! The source's brushes and triangles, as shapes.

use crate::geometry::{Line, Plane, Span, distance_to_polygon};
use glam::DVec3;
use portcullis_format::{
    Brush, BrushFlags, COORDINATE_LIMIT, Contents, MaterialFlags, Scene, SourceLine, SurfaceFlags, SurfaceId, Triangle,
    TriangleFlags, TriangleId,
};

/// The contents that a tree does not draw.
pub const UNSEEN: Contents = Contents::PLAYER_CLIP.union(Contents::MONSTER_CLIP).union(Contents::AREA_PORTAL);

/// What an eye makes of a surface.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Opaque,
    /// It is drawn, and has holes or is translucent.
    Clear,
    Undrawn,
}

impl Look {
    pub fn of(scene: &Scene, surface: SurfaceId) -> Self {
        let surface = &scene.surfaces[surface.index()];
        let material = scene.materials[surface.material.index()].flags;
        if surface.flags.contains(SurfaceFlags::NO_DRAW) {
            Self::Undrawn
        } else if material.intersects(MaterialFlags::SEE_THROUGH) {
            Self::Clear
        } else {
            Self::Opaque
        }
    }
}

/// A brush that encloses some space.
pub struct SourceBrush<'a> {
    pub record: &'a Brush,
    /// Only those that touch it.
    pub sides: Vec<SourceSide>,
    /// Whether it is opaque, and the tree does not treat it as a window.
    pub stops_sight: bool,
}

pub struct SourceSide {
    pub plane: Plane,
    pub corners: Vec<DVec3>,
    pub surface: SurfaceId,
    pub look: Look,
    pub source: SourceLine,
}

impl<'a> SourceBrush<'a> {
    /// `None` for a brush with no volume, or with no end.
    pub fn new(scene: &Scene, record: &'a Brush) -> Option<Self> {
        let mut sides: Vec<SourceSide> = Vec::new();
        for side in record.sides.of(&scene.sides) {
            let [a, b, c] = side.points;
            let Some(plane) = Plane::through([c, b, a]) else { continue };
            // Two copies of a plane would clip each other's polygon away.
            let is_copy = |other: &SourceSide| {
                other.plane.normal.dot(plane.normal) > 0.0
                    && side.points.iter().all(|&point| other.plane.height(point).abs() < 1e-7)
            };
            if !sides.iter().any(is_copy) {
                let look = Look::of(scene, side.surface);
                let source = SourceLine { line: side.line, ..record.source };
                sides.push(SourceSide { plane, corners: Vec::new(), surface: side.surface, look, source });
            }
        }
        for own in 0..sides.len() {
            let mut corners = sides[own].plane.square(DVec3::ZERO, 4.0 * COORDINATE_LIMIT);
            for other in (0..sides.len()).filter(|&other| other != own) {
                corners = sides[other].plane.keep_behind(&corners);
            }
            sides[own].corners = corners;
        }
        sides.retain(|side| !side.corners.is_empty());

        let brush = Self { record, sides, stops_sight: record.contents.intersects(Contents::OPAQUE) };
        let is_closed = brush.corners().all(|corner| corner.abs().max_element() <= COORDINATE_LIMIT + 1.0);
        let is_thick = |side: &SourceSide| brush.corners().any(|corner| side.plane.height(corner) < -1e-6);
        (brush.sides.len() >= 4 && is_closed && brush.sides.iter().all(is_thick)).then_some(brush)
    }

    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.sides.iter().flat_map(|side| side.corners.iter().copied())
    }

    /// Whether it fills space in the tree that is drawn.
    pub fn is_seen(&self) -> bool {
        !(self.record.contents - UNSEEN).is_empty() && !self.record.flags.contains(BrushFlags::NOT_IN_HULL_0)
    }

    /// Whether it is solid or sky.
    pub fn is_opaque(&self) -> bool {
        self.record.contents.intersects(Contents::OPAQUE)
    }

    /// Whether it is opaque and no side lets an eye look in.
    pub fn is_blank_wall(&self) -> bool {
        self.is_opaque() && self.sides.iter().all(|side| side.look == Look::Opaque)
    }

    /// How far `point` is in front of its foremost side; negative inside.
    pub fn clearance(&self, point: DVec3) -> f64 {
        self.sides.iter().map(|side| side.plane.height(point)).fold(f64::MIN, f64::max)
    }

    /// Where `line` is inside it, once each side is moved out by `margin`; `None` if nowhere after its start.
    pub fn span(&self, line: Line, margin: f64) -> Option<Span> {
        let span = self.sides.iter().try_fold(Span::ALL, |span, side| line.below(span, side.plane, margin));
        span.filter(|span| span.to > 0.0)
    }
}

/// A triangle that is drawn.
pub struct SourceTriangle<'a> {
    pub id: TriangleId,
    pub record: &'a Triangle,
    pub corners: [DVec3; 3],
    pub plane: Plane,
    pub look: Look,
}

impl<'a> SourceTriangle<'a> {
    pub fn new(scene: &'a Scene, id: TriangleId) -> Option<Self> {
        let record = &scene.triangles[id.index()];
        let corners = record.corners.map(|corner| corner.as_dvec3());
        let look = Look::of(scene, record.surface);
        (look != Look::Undrawn).then_some(Self { id, record, corners, plane: Plane::through(corners)?, look })
    }

    /// Its corners, counter-clockwise for an eye that looks along `direction`; `None` if it is not drawn that way.
    pub fn facing(&self, direction: DVec3) -> Option<[DVec3; 3]> {
        let [a, b, c] = self.corners;
        if self.plane.normal.dot(direction) < 0.0 {
            Some([a, b, c])
        } else {
            self.record.flags.contains(TriangleFlags::TWO_SIDED).then_some([c, b, a])
        }
    }

    pub fn distance_to(&self, point: DVec3) -> f64 {
        distance_to_polygon(point, &self.corners, self.plane)
    }
}
