//! Lamps and pieces of glowing surface, and the light that each sends to a point.

use super::materials::Materials;
use super::samples::lifted;
use super::sampling::{in_triangle, point};
use super::tracer;
use crate::setup::Setup;
use glam::{Vec2, Vec3};
use portcullis_format::FaceId;
use portcullis_format::lights::{Cone, PhysicalLamp};
use portcullis_geom::Aabb;
use rayon::prelude::*;
use std::f32::consts::PI;

/// In units, the radius within which a lamp gets no brighter.
const LAMP_RADIUS: f32 = 1.0;
/// A glowing triangle that fills this many steradians is found as well by stray rays as by aimed ones.
const WIDE: f32 = 3.0;
/// No aimed ray stands for more steradians than this, however near its end is.
const WIDEST: f32 = 32.0;
/// A face that glows unevenly is cut into pieces of about this many square luxels, but not more than so many across.
const PIECE_AREA: f32 = 2.0;
const MOST_CUTS: u32 = 32;
/// The glow of such a piece is the mean of this many points.
const POINTS_PER_PIECE: u32 = 32;

#[derive(Clone, Copy)]
pub enum Source {
    Lamp(PhysicalLamp),
    Glow(Piece),
}

/// A triangle that glows evenly, from its front.
#[derive(Clone, Copy)]
pub struct Piece {
    corners: [Vec3; 3],
    normal: Vec3,
    area: f32,
    /// In lux, what leaves it.
    light: Vec3,
    /// The area by which [`stray_share`] is reckoned; zero if stray rays pass through it.
    stray_area: f32,
}

/// The part of a glowing piece's light that is left to stray rays, as in multiple importance sampling (Veach 1995).
/// Aimed rays take the rest. `cosine` is at the piece.
#[inline]
pub fn stray_share(area: f32, cosine: f32, distance_squared: f32) -> f32 {
    let seen = area * cosine;
    let wide = WIDE * distance_squared;
    seen * seen / (seen * seen + wide * wide).max(f32::MIN_POSITIVE)
}

/// The share of a spotlight's intensity that leaves at an angle with this cosine, by glTF's curve.
#[inline]
fn cone_share(cone: &Cone, cosine: f32) -> f32 {
    let [outer, inner] = cone.cosines;
    let share = ((cosine - outer) / (inner - outer).max(1e-3)).clamp(0.0, 1.0);
    share * share
}

impl Source {
    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Lamp(lamp) => Aabb::around([lamp.position]),
            Self::Glow(piece) => Aabb::around(piece.corners),
        }
    }

    /// In lux, the most that it gives at a distance of one unit.
    pub fn intensity(&self) -> f32 {
        match self {
            Self::Lamp(lamp) => lamp.intensity.max_element(),
            Self::Glow(piece) => piece.light.max_element() * piece.area / PI,
        }
    }

    /// How far its light goes.
    pub fn range(&self) -> f32 {
        match self {
            Self::Lamp(lamp) => lamp.range,
            Self::Glow(_) => f32::INFINITY,
        }
    }

    /// The normal of the plane behind which it gives no light, or zero.
    pub fn facing(&self) -> Vec3 {
        match self {
            Self::Lamp(lamp) => lamp.cone.filter(|cone| cone.cosines[0] >= 0.0).map_or(Vec3::ZERO, |cone| cone.axis),
            Self::Glow(piece) => piece.normal,
        }
    }

    /// A point on it that `random` picks, and the lux that it sends from there to a surface with nothing between.
    #[inline]
    pub fn shine(&self, position: Vec3, normal: Vec3, random: impl FnOnce() -> Vec2) -> (Vec3, Vec3) {
        match self {
            Self::Lamp(lamp) => {
                let way = lamp.position - position;
                let squared = way.length_squared().max(LAMP_RADIUS * LAMP_RADIUS);
                let way = way.normalize_or(normal);
                let reached = squared / (lamp.range * lamp.range);
                let in_range = (1.0 - reached * reached).max(0.0);
                let in_cone = lamp.cone.map_or(1.0, |cone| cone_share(&cone, -way.dot(cone.axis)));
                (lamp.position, lamp.intensity * (in_range * in_cone * way.dot(normal).max(0.0) / squared))
            }
            Self::Glow(piece) => {
                let target = lifted(in_triangle(piece.corners, random()), piece.normal * 0.5);
                let way = target - position;
                let squared = way.length_squared().max(1e-6);
                let way = way / squared.sqrt();
                let cosine = (-way.dot(piece.normal)).max(0.0);
                let solid_angle = (piece.area * cosine / squared).min(WIDEST);
                let aimed_share = 1.0 - stray_share(piece.stray_area, cosine, squared);
                (target, piece.light * (aimed_share * solid_angle * way.dot(normal).max(0.0) / PI))
            }
        }
    }
}

/// The glowing faces, as pieces.
pub struct Glow {
    pub pieces: Vec<Source>,
    /// For each face, the area of its pieces; empty if none glows.
    pub piece_areas: Vec<f32>,
}

impl Glow {
    /// `spacing` is the distance between luxels.
    pub fn new(setup: &Setup, materials: &Materials, spacing: f32) -> Self {
        let count = setup.space.tree.faces.len();
        let glowing = (0..count).into_par_iter().filter(|&face| materials.glows(face));
        let cut: Vec<_> = glowing.map(|face| (FaceId::new(face), cut_face(setup, materials, face, spacing))).collect();
        let mut glow = Self { pieces: Vec::new(), piece_areas: vec![0.0; if cut.is_empty() { 0 } else { count }] };
        for (face, pieces) in cut {
            glow.piece_areas[face.index()] = pieces.first().map_or(0.0, |piece| piece.stray_area);
            glow.pieces.extend(pieces.into_iter().map(Source::Glow));
        }
        glow
    }
}

fn area([a, b, c]: [Vec3; 3]) -> f32 {
    (b - a).cross(c - a).length() / 2.0
}

/// The pieces of a face that give any light.
fn cut_face(setup: &Setup, materials: &Materials, face: usize, spacing: f32) -> Vec<Piece> {
    let whole: f32 = tracer::fan(setup, face).map(area).sum();
    let is_uneven = materials.glows_unevenly(face);
    let cuts = if is_uneven { (((whole / PIECE_AREA).sqrt() / spacing) as u32).clamp(1, MOST_CUTS) } else { 1 };
    let points = if is_uneven { POINTS_PER_PIECE } else { 1 };
    let piece = |corners: [Vec3; 3]| {
        let places = (0..points).map(|index| in_triangle(corners, point(index, 0x0555_5555)));
        let light: Vec3 = places.map(|place| materials.glow(face, place) * materials.opacity(face, place)).sum();
        Piece {
            corners,
            normal: setup.space.tree.faces[face].plane.normal,
            area: area(corners),
            light: light / points as f32,
            stray_area: if tracer::casts_shadow(setup, face) { whole / (cuts * cuts) as f32 } else { 0.0 },
        }
    };
    let pieces = tracer::fan(setup, face).flat_map(|corners| divided(corners, cuts)).map(piece);
    pieces.filter(|piece| piece.light.max_element() * piece.area > 0.0).collect()
}

/// A triangle as `cuts` squared equal ones.
fn divided([a, b, c]: [Vec3; 3], cuts: u32) -> impl Iterator<Item = [Vec3; 3]> {
    let at = move |[x, y]: [u32; 2]| a + ((b - a) * x as f32 + (c - a) * y as f32) / cuts as f32;
    let cells = (0..cuts).flat_map(move |y| (0..cuts).map(move |x| (x, y)));
    // The cells past the diagonal stand for the triangles that point the other way.
    cells.map(move |(x, y)| {
        if x + y < cuts {
            [[x, y], [x + 1, y], [x, y + 1]].map(at)
        } else {
            let [x, y] = [cuts - x, cuts - y];
            [[x, y], [x - 1, y], [x, y - 1]].map(at)
        }
    })
}
