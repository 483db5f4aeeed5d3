//! Finds a place for the player in a scene that names none: on a floor, with much to look at.

use super::Thing;
use glam::{Vec2, Vec3, Vec3Swizzles};
use portcullis_format::{MaterialFlags, ModelId, Scene, SurfaceFlags, Triangle, TriangleFlags};
use portcullis_geom::{Aabb, polygon};
use rayon::prelude::*;

/// How many places are tried, spread evenly over the floors.
const CANDIDATES: usize = 64;
/// How many ways each is looked from.
const HEADINGS: usize = 24;
/// The least upward part of a floor's normal.
const LEVEL: f32 = 0.95;
/// From the player's feet to its origin, and to its eyes.
pub const ORIGIN_HEIGHT: f32 = 24.0;
pub const EYE_HEIGHT: f32 = 46.0;
/// Above the floor, the box that must hold nothing.
const BODY: Aabb = Aabb { min: Vec3::new(-17.0, -17.0, 0.5), max: Vec3::new(17.0, 17.0, 58.0) };

struct View {
    feet: Vec3,
    heading: usize,
    has_room: bool,
    score: f32,
}

pub fn find(scene: &Scene) -> Option<Thing> {
    let is_there = |triangle: &&Triangle| {
        let surface = scene.surfaces[triangle.surface.index()];
        triangle.model == ModelId::WORLD
            && !surface.flags.contains(SurfaceFlags::HINT)
            && !scene.materials[surface.material.index()].flags.intersects(MaterialFlags::SKY | MaterialFlags::LIQUID)
    };
    let triangles: Vec<_> = scene.triangles.iter().filter(is_there).collect();
    let bounds: Vec<_> = triangles.iter().map(|triangle| Aabb::around(triangle.corners)).collect();
    // A double-sided floor is still modelled facing up, and the back of one is more often the inside of a slab.
    let places = [false, true].into_iter().map(|backs| candidates(&triangles, backs)).find(|all| !all.is_empty())?;
    let views = places.into_par_iter().map(|feet| view(feet, &triangles, &bounds));
    let views: Vec<_> = views.collect();
    let best = views.iter().max_by(|a, b| a.has_room.cmp(&b.has_room).then(a.score.total_cmp(&b.score)))?;
    let start = Thing::new("info_player_start").with_vector("origin", best.feet + Vec3::Z * (ORIGIN_HEIGHT + 1.0));
    Some(start.with("angle", best.heading * 360 / HEADINGS))
}

fn area_vector(triangle: &Triangle) -> Vec3 {
    let [a, b, c] = triangle.corners;
    (b - a).cross(c - a)
}

fn candidates(triangles: &[&Triangle], backs: bool) -> Vec<Vec3> {
    let floor_area = |triangle: &Triangle| {
        let area = area_vector(triangle);
        let up = if backs && triangle.flags.contains(TriangleFlags::TWO_SIDED) { area.z.abs() } else { area.z };
        // The root, or one vast ground plane would take every try.
        if up >= LEVEL * area.length() { f64::from(up).sqrt() } else { 0.0 }
    };
    let step = triangles.iter().map(|triangle| floor_area(triangle)).sum::<f64>() / CANDIDATES as f64;
    let mut places = Vec::new();
    let mut passed = 0.0;
    for triangle in triangles {
        passed += floor_area(triangle);
        while (places.len() as f64 + 0.5) * step < passed {
            // Steps of the plastic number spread points evenly.
            let at = (Vec2::new(0.754_877_7, 0.569_840_3) * (places.len() + 1) as f32).fract();
            let at = if at.element_sum() > 1.0 { 1.0 - at } else { at };
            let [a, b, c] = triangle.corners;
            places.push(a + (b - a) * at.x + (c - a) * at.y);
        }
    }
    places
}

fn view(feet: Vec3, triangles: &[&Triangle], bounds: &[Aabb]) -> View {
    let eye = feet + Vec3::Z * EYE_HEIGHT;
    let body = Aabb { min: feet + BODY.min, max: feet + BODY.max };
    let directions: [Vec2; HEADINGS] =
        std::array::from_fn(|heading| Vec2::from_angle(heading as f32 * std::f32::consts::TAU / HEADINGS as f32));
    // For each heading, how far the nearest wall is and what its sight is worth.
    let mut sights = [(f32::INFINITY, 0.0); HEADINGS];
    let mut has_room = true;
    for (triangle, &bounds) in triangles.iter().zip(bounds) {
        has_room &= !(bounds.overlaps(body) && reaches_into(triangle, body));
        if bounds.min.z >= eye.z || bounds.max.z < eye.z {
            continue;
        }
        let corners = triangle.corners.map(|corner| corner - eye);
        let crossing = polygon::edges(&corners).filter(|(a, b)| (a.z < 0.0) != (b.z < 0.0));
        let mut ends = crossing.map(|(a, b)| a.lerp(b, a.z / (a.z - b.z)).xy());
        let (Some(from), Some(to)) = (ends.next(), ends.next()) else { continue };
        let is_front = area_vector(triangle).dot(corners[0]) < 0.0;
        for (sight, direction) in sights.iter_mut().zip(directions) {
            if (direction.perp_dot(from) < 0.0) != (direction.perp_dot(to) < 0.0) {
                let distance = from.perp_dot(to) / direction.perp_dot(to - from);
                if distance > 0.0 && distance < sight.0 {
                    // The back of a wall means that the place is probably inside something.
                    let worth = match (is_front, triangle.flags.contains(TriangleFlags::TWO_SIDED)) {
                        (true, _) => distance.sqrt(),
                        (false, true) => distance.sqrt() / 4.0,
                        (false, false) => -20.0,
                    };
                    *sight = (distance, worth);
                }
            }
        }
    }
    let worth = sights.map(|(_, worth)| worth);
    let ahead = |heading: usize| (0..7).map(|turn| worth[(heading + HEADINGS + turn - 3) % HEADINGS]).sum::<f32>();
    let heading = (0..HEADINGS).max_by(|&a, &b| ahead(a).total_cmp(&ahead(b))).unwrap_or(0);
    View { feet, heading, has_room, score: worth.iter().sum::<f32>() + 2.0 * ahead(heading) }
}

fn reaches_into(triangle: &Triangle, body: Aabb) -> bool {
    let mut part = triangle.corners.map(|corner| corner.as_dvec3()).to_vec();
    for normal in Vec3::AXES {
        for (normal, corner) in [(normal, body.max), (-normal, body.min)] {
            part = polygon::clip(&part, portcullis_geom::Plane { normal, distance: normal.dot(corner) }.as_dplane());
        }
    }
    !part.is_empty()
}
