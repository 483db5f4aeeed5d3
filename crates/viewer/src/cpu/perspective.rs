//! The view from the camera: find each pixel's nearest opaque triangle, shade it once, then blend the rest over it.

use super::blinds::SETBACK;
use super::raster::{BAND, Corner, SAMPLE, Triangle};
use super::{Renderer, Shot, narrow, widen};
use crate::draws::{Draw, DrawList};
use crate::look;
use glam::{DMat3, DVec2, DVec3, Mat3, Vec2, Vec3, Vec4};
use portcullis_format::{FULL_LIGHT, LightVertex, MaterialFlags, MeshVertex, NO_STYLE};
use rayon::prelude::*;

/// A triangle in view.
struct Patch<'d> {
    triangle: Triangle,
    draw: &'d Draw,
    /// Its place in the index buffer, which settles ties in depth however the level was culled.
    number: u32,
    /// What lights it where there is no lightmap.
    light: f32,
    lightmap: Option<[&'d LightVertex; 3]>,
}

struct Painter<'r> {
    renderer: &'r Renderer<'r>,
    blinds: Vec<Triangle>,
    /// From a column, a row and 1 to a direction in the world.
    rays: Mat3,
    width: usize,
}

pub(super) fn draw(renderer: &Renderer, list: &DrawList, shot: &Shot) -> Vec<[u8; 3]> {
    let size @ [width, height] = shot.sampled_size();
    let projection = projection(shot);
    let (mesh, eye) = (&renderer.world.level().mesh, shot.camera.eye.as_dvec3());
    let patches: Vec<Patch> = (list.draws.par_iter())
        .flat_map_iter(|draw| {
            let corner = move |vertex: &MeshVertex| {
                let position =
                    draw.pose.rotation.as_dquat() * vertex.position.as_dvec3() + draw.pose.position.as_dvec3();
                Corner { place: projection * (position - eye), nearness: 1.0, uv: vertex.uv }
            };
            let triangles = draw.indices.of(&mesh.indices).as_chunks::<3>().0.iter().zip(draw.indices.first / 3..);
            triangles.filter_map(move |(indices, number)| {
                let [a, b, c] = indices.map(|index| mesh.vertices.get(index as usize));
                let triangle = Triangle::new([a?, b?, c?].map(corner), size)?;
                if is_turned_away(renderer.world.level(), number * 3, draw.pose.to_local(shot.camera.eye)) {
                    return None;
                }
                let normal = Vec4::from_array(a?.normal.map(f32::from)).truncate() / 127.0;
                let [first, second, third] =
                    indices.map(|index| renderer.world.level().light.vertices.get(index as usize));
                Some(Patch {
                    lightmap: first.zip(second).zip(third).map(|((a, b), c)| [a, b, c]),
                    triangle,
                    draw,
                    number,
                    light: look::light(draw.pose.rotation * normal) * renderer.exposure,
                })
            })
        })
        .collect();

    let blind = |position: DVec3| Corner { place: projection * (position - eye), nearness: 1.0, uv: Vec2::ZERO };
    // From outside the level nothing is culled, and they would only hide it.
    let blinds = if renderer.world.cell_at(shot.camera.eye).is_some() { &renderer.blinds[..] } else { &[] };
    let blinds = blinds.par_iter().filter_map(|corners| Triangle::new(corners.map(blind), size)).collect();

    let painter = Painter { renderer, blinds, rays: projection.inverse().as_mat3(), width };
    let mut samples = vec![narrow(look::BACKGROUND * 255.0); width * height];
    let bands = samples.par_chunks_mut(width.max(1) * BAND).enumerate();
    bands.for_each(|(band, samples)| painter.paint(&patches, band * BAND, samples));
    samples
}

/// Whether the face that holds `index` is one that culling may drop. Welding can tilt a sliver of it toward the eye.
fn is_turned_away(level: &portcullis_format::Level, index: u32, eye: Vec3) -> bool {
    let pieces = &level.mesh.pieces;
    let piece = pieces.get(pieces.partition_point(|piece| piece.indices.range().end <= index as usize));
    let face = piece.and_then(|piece| level.tree.faces.get(piece.face.index()));
    face.is_some_and(|face| face.plane.distance_to(eye) < -0.1)
}

/// From an offset from the eye to a [`Corner::place`].
fn projection(shot: &Shot) -> DMat3 {
    let half = DVec2::from_array(shot.sampled_size().map(|side| side as f64)) / 2.0;
    let scale = half / shot.camera.spread((half.x / half.y) as f32).as_dvec2();
    let [right, up, forward]: [DVec3; 3] = shot.camera.axes().map(|axis| axis.as_dvec3());
    let centre = half - SAMPLE;
    DMat3::from_cols(right * scale.x + forward * centre.x, forward * centre.y - up * scale.y, forward).transpose()
}

impl Painter<'_> {
    fn paint(&self, patches: &[Patch], top: usize, samples: &mut [[u8; 3]]) {
        let (width, rows) = (self.width, top..top + samples.len() / self.width);
        let (opaque, translucent) = patches.split_at(patches.partition_point(|patch| !patch.draw.is_translucent()));
        let rank =
            |patch: &Patch, x, y| u64::from(patch.triangle.nearness(x, y).to_bits()) << 32 | u64::from(patch.number);

        let mut nearest: Vec<(u64, Option<&Patch>)> = vec![(0, None); samples.len()];
        for blind in &self.blinds {
            blind.cover(rows.clone(), width, |x, y| {
                let (nearness, nearest) =
                    ((blind.nearness(x, y).recip() + SETBACK).recip(), &mut nearest[(y - top) * width + x].0);
                *nearest = (u64::from(nearness.to_bits()) << 32).max(*nearest);
            });
        }
        for patch in opaque {
            let has_holes = patch.draw.flags.contains(MaterialFlags::ALPHA_TESTED);
            patch.triangle.cover(rows.clone(), width, |x, y| {
                let (rank, nearest) = (rank(patch, x, y), &mut nearest[(y - top) * width + x]);
                if rank > nearest.0 && (!has_holes || self.shade(patch, x, y).w >= 127.5) {
                    *nearest = (rank, Some(patch));
                }
            });
        }
        for (y, (samples, nearest)) in rows.clone().zip(samples.chunks_mut(width).zip(nearest.chunks(width))) {
            for (x, (sample, (_, patch))) in samples.iter_mut().zip(nearest).enumerate() {
                *sample = patch.map_or(*sample, |patch| narrow(self.shade(patch, x, y).truncate()));
            }
        }
        for patch in translucent {
            patch.triangle.cover(rows.clone(), width, |x, y| {
                let at = (y - top) * width + x;
                if rank(patch, x, y) > nearest[at].0 {
                    let colour = self.shade(patch, x, y).min(Vec4::splat(255.0));
                    samples[at] = narrow(widen(samples[at]).lerp(colour.truncate(), colour.w / 255.0));
                }
            });
        }
    }

    /// From 0 to 255, with the texture's alpha.
    #[inline]
    fn shade(&self, patch: &Patch, x: usize, y: usize) -> Vec4 {
        let (flags, texture) = (patch.draw.flags, self.renderer.texture(patch.draw.material));
        if flags.contains(MaterialFlags::SKY) {
            // Just above level zero, so that the sky is smooth however it is magnified.
            return texture.sample(look::sky_uv(self.rays * Vec3::new(x as f32, y as f32, 1.0)), 0.01);
        }
        let [uv, across, down] = patch.triangle.uv(x, y);
        let footprint = (across * texture.size()).length_squared().max((down * texture.size()).length_squared());
        let uv = if flags.contains(MaterialFlags::LIQUID) { look::ripple(uv) } else { uv };
        texture.sample(uv, 0.5 * footprint.log2() + look::MIP_BIAS) * self.light(patch, x, y).extend(1.0)
    }

    #[inline]
    fn light(&self, patch: &Patch, x: usize, y: usize) -> Vec3 {
        let Some((corners, atlas)) = patch.lightmap.zip(self.renderer.atlas.as_deref()) else {
            return Vec3::splat(patch.light);
        };
        let uv: Vec2 =
            corners.iter().zip(patch.triangle.weights(x, y)).map(|(corner, weight)| corner.uv * weight).sum();
        let layer = |(&style, number): (&u8, u8)| {
            let uv = uv + Vec2::X * corners[0].layer_step * f32::from(number);
            atlas.bilinear(uv.max(Vec2::ZERO).min(Vec2::ONE)).truncate() * self.renderer.styles.0[usize::from(style)]
        };
        let layers = corners[0].styles.iter().take_while(|&&style| style != NO_STYLE).zip(0..);
        layers.map(layer).sum::<Vec3>() * (self.renderer.exposure / FULL_LIGHT)
    }
}
