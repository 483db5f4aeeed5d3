//! The view from the camera with no depth buffer: polygons are painted in the order that the caller gives.

use super::narrow;
use super::painter::{Painter, SeenTriangle};
use super::raster::{BAND, Triangle};
use crate::draws::DrawList;
use crate::look;
use glam::{DVec3, Vec2, Vec4};
use portcullis_format::MaterialFlags;
use rayon::prelude::*;

/// Polygons in order of depth, as a walk through a node-based BSP tree gives them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Walk {
    /// Each is convex: the index of the triangle that it is part of, and its corners.
    pub parts: Vec<(usize, Vec<DVec3>)>,
    /// The nearest comes first, and a pixel that is covered is not painted again. Otherwise the farthest does, and
    /// each is painted over those before it.
    pub is_nearest_first: bool,
}

/// The samples, and how many times one was painted.
pub(super) fn draw(
    painter: &Painter,
    list: &DrawList,
    arrange: impl FnOnce(&[[DVec3; 3]]) -> Walk,
) -> (Vec<[u8; 3]>, usize) {
    let mut seen_triangles = painter.seen_triangles(list);
    seen_triangles.sort_by_key(|seen| seen.number);
    let walk = arrange(&seen_triangles.iter().map(|seen| seen.corners).collect::<Vec<_>>());
    let strokes: Vec<(&SeenTriangle, Triangle)> = (walk.parts.par_iter())
        .flat_map_iter(|(source, corners)| {
            let seen = seen_triangles.get(*source);
            let fan = (2..corners.len()).map(|at| [0, at - 1, at].map(|at| corners[at]));
            fan.filter_map(move |corners| seen.zip(painter.project(corners, [Vec2::ZERO; 3])))
        })
        .collect();

    // Each colour is multiplied by its alpha, which runs from 0 to 1.
    let [width, height] = painter.size;
    let mut canvas = vec![Vec4::ZERO; width * height];
    let paint_band = |(band, canvas): (usize, &mut [Vec4])| {
        let mut count = 0;
        for (seen, triangle) in &strokes {
            triangle.cover(band * BAND..(band + 1) * BAND, width, |x, y| {
                let old = &mut canvas[y % BAND * width + x];
                if walk.is_nearest_first && old.w >= 1.0 {
                    return;
                }
                let new = paint(painter, seen, x, y);
                let [front, back] = if walk.is_nearest_first { [*old, new] } else { [new, *old] };
                *old = front + back * (1.0 - front.w);
                count += usize::from(new.w > 0.0);
            });
        }
        count
    };
    let count = canvas.par_chunks_mut(width.max(1) * BAND).enumerate().map(paint_band).sum();
    let background = look::background(painter.renderer.world.level());
    let over_background = |colour: &Vec4| narrow(colour.truncate() + background * 255.0 * (1.0 - colour.w));
    (canvas.par_iter().map(over_background).collect(), count)
}

fn paint(painter: &Painter, seen: &SeenTriangle, x: usize, y: usize) -> Vec4 {
    let colour = painter.shade(seen, x, y).min(Vec4::splat(255.0));
    let alpha = if seen.draw.is_translucent() {
        colour.w / 255.0
    } else {
        f32::from(colour.w >= 127.5 || !seen.draw.flags.contains(MaterialFlags::ALPHA_TESTED))
    };
    colour.with_w(1.0) * alpha
}
