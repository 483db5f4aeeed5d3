//! The view from the camera: find each pixel's nearest opaque triangle, shade it once, then blend the rest over it.

use super::blinds::SETBACK;
use super::painter::{Painter, SeenTriangle};
use super::raster::{BAND, Triangle};
use super::{narrow, widen};
use crate::look;
use crate::sight::Sight;
use glam::{DVec3, Vec2, Vec4};
use portcullis_format::{FaceId, MaterialFlags};
use rayon::prelude::*;

/// What a mirror in view shows, at each sample of the picture.
struct MirrorImage<'w> {
    faces: &'w [FaceId],
    samples: Vec<[u8; 3]>,
}

/// All that goes into one view.
struct Layers<'a> {
    blinds: Vec<Triangle>,
    seen_triangles: Vec<SeenTriangle<'a>>,
    mirrors: Vec<MirrorImage<'a>>,
}

pub(super) fn draw(painter: &Painter, sight: &Sight) -> Vec<[u8; 3]> {
    // From outside the level nothing is culled, and they would only hide it.
    let is_inside = painter.renderer.world.cell_at(painter.eye).is_some();
    draw_view(painter, sight, if is_inside { &painter.renderer.blinds } else { &[] })
}

fn draw_view(painter: &Painter, sight: &Sight, blinds: &[[DVec3; 3]]) -> Vec<[u8; 3]> {
    let [width, height] = painter.size;
    let mirrors = sight.mirrors.iter().map(|(reflection, sight)| MirrorImage {
        faces: painter.renderer.world.mirror_faces(reflection.mirror),
        samples: draw_view(&painter.reflected(reflection.plane), sight, blinds),
    });
    let layers = Layers {
        mirrors: mirrors.collect(),
        blinds: blinds.par_iter().filter_map(|&corners| painter.project(corners, [Vec2::ZERO; 3])).collect(),
        seen_triangles: painter.seen_triangles(&sight.list),
    };

    let mut samples = vec![narrow(look::background(painter.renderer.world.level()) * 255.0); width * height];
    let bands = samples.par_chunks_mut(width.max(1) * BAND).enumerate();
    bands.for_each(|(band, samples)| paint(painter, &layers, band * BAND, samples));
    samples
}

fn paint(painter: &Painter, layers: &Layers, top: usize, samples: &mut [[u8; 3]]) {
    let Layers { blinds, seen_triangles, mirrors } = layers;
    let width = painter.size[0];
    let rows = top..top + samples.len() / painter.size[0];
    let (opaque, translucent) =
        seen_triangles.split_at(seen_triangles.partition_point(|seen| !seen.draw.is_translucent()));
    let rank = |seen: &SeenTriangle, x, y| {
        let nearness = seen.triangle.nearness(x, y);
        if painter.is_clipped(nearness, x, y) {
            0
        } else {
            u64::from(nearness.to_bits()) << 32 | u64::from(seen.number)
        }
    };

    let mut nearest: Vec<(u64, Option<&SeenTriangle>)> = vec![(0, None); samples.len()];
    for blind in blinds {
        blind.cover(rows.clone(), width, |x, y| {
            if painter.is_clipped(blind.nearness(x, y), x, y) {
                return;
            }
            let nearness = (blind.nearness(x, y).recip() + SETBACK).recip();
            let nearest = &mut nearest[(y - top) * width + x].0;
            *nearest = (u64::from(nearness.to_bits()) << 32).max(*nearest);
        });
    }
    for seen in opaque {
        let has_holes = seen.draw.flags.contains(MaterialFlags::ALPHA_TESTED);
        seen.triangle.cover(rows.clone(), width, |x, y| {
            let rank = rank(seen, x, y);
            let nearest = &mut nearest[(y - top) * width + x];
            if rank > nearest.0 && (!has_holes || painter.shade(seen, x, y).w >= 127.5) {
                *nearest = (rank, Some(seen));
            }
        });
    }
    for (y, (samples, nearest)) in rows.clone().zip(samples.chunks_mut(width).zip(nearest.chunks(width))) {
        for (x, (sample, (_, seen))) in samples.iter_mut().zip(nearest).enumerate() {
            let Some(seen) = seen else { continue };
            *sample = match mirrors.iter().find(|mirror| mirror.faces.binary_search(&seen.face).is_ok()) {
                Some(mirror) => mirror.samples[y * width + x],
                None => narrow(painter.shade(seen, x, y).truncate()),
            };
        }
    }
    for seen in translucent {
        seen.triangle.cover(rows.clone(), width, |x, y| {
            let at = (y - top) * width + x;
            if rank(seen, x, y) > nearest[at].0 {
                let colour = painter.shade(seen, x, y).min(Vec4::splat(255.0));
                samples[at] = narrow(widen(samples[at]).lerp(colour.truncate(), colour.w / 255.0));
            }
        });
    }
}
