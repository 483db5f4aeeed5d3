//! The triangles in view, and the colour of each at a pixel.

use super::raster::{Corner, SAMPLE, Triangle};
use super::{Renderer, Shot};
use crate::draws::{Draw, DrawList};
use crate::look;
use crate::texture::{Texture, Textures};
use glam::{DMat3, DVec2, DVec3, Mat3, Vec2, Vec3, Vec4};
use portcullis_format::{FULL_LIGHT, FaceId, Level, LightVertex, MaterialFlags, NO_STYLE, unpack_colour};
use portcullis_geom::Plane;
use rayon::prelude::*;

/// A triangle in view.
pub(super) struct SeenTriangle<'d> {
    pub triangle: Triangle,
    pub draw: &'d Draw,
    /// In the world.
    pub corners: [DVec3; 3],
    pub face: FaceId,
    /// Its place in the index buffer, which settles ties in depth however the level was culled.
    pub number: u32,
    /// What lights it where there is no lightmap.
    light: Vec3,
    lightmap: Option<[&'d LightVertex; 3]>,
    /// In the vertex buffer.
    vertices: [u32; 3],
}

/// One shot of a level, or its view in a mirror.
#[derive(Clone, Copy)]
pub(super) struct Painter<'r> {
    pub renderer: &'r Renderer<'r>,
    pub eye: Vec3,
    /// In samples.
    pub size: [usize; 2],
    projection: DMat3,
    /// From a column, a row and 1 to a direction in the world.
    rays: Mat3,
    /// Whether the view has passed an odd number of mirrors, so that front faces run clockwise.
    is_mirrored: bool,
    /// In a mirror, how near its plane is, as a linear function of a column, a row and 1. Nothing nearer shows.
    mirror_nearness: Option<Vec3>,
}

/// The face that holds the triangle at `index` in the index buffer.
fn face_at(level: &Level, index: u32) -> FaceId {
    let pieces = &level.mesh.pieces;
    let piece = pieces.get(pieces.partition_point(|piece| piece.indices.range().end <= index as usize));
    piece.map_or(FaceId::NONE, |piece| piece.face)
}

/// From an offset from the eye to a [`Corner::place`].
fn projection(shot: &Shot) -> DMat3 {
    let half = DVec2::from_array(shot.sampled_size().map(|side| side as f64)) / 2.0;
    let scale = half / shot.camera.spread((half.x / half.y) as f32).as_dvec2();
    let [right, up, forward]: [DVec3; 3] = shot.camera.axes().map(|axis| axis.as_dvec3());
    let centre = half - SAMPLE;
    DMat3::from_cols(right * scale.x + forward * centre.x, forward * centre.y - up * scale.y, forward).transpose()
}

/// The texture at a pixel, from its coordinates there and how they change to the next column and row.
#[inline]
fn filtered(texture: &Texture, [uv, across, down]: [Vec2; 3]) -> Vec4 {
    let footprint = (across * texture.size()).length_squared().max((down * texture.size()).length_squared());
    texture.sample(uv, 0.5 * footprint.log2() + look::MIP_BIAS)
}

impl SeenTriangle<'_> {
    /// What its corners have in `table`, blended at a pixel; `None` if the level has no such table.
    fn blend<T: Copy, V>(&self, table: &[T], unpack: impl Fn(T) -> V, x: usize, y: usize) -> Option<V>
    where
        V: std::ops::Mul<f32, Output = V> + std::ops::Add<Output = V>,
    {
        let [a, b, c] = self.vertices.map(|vertex| table.get(vertex as usize).copied().map(&unpack));
        let weights = self.triangle.weights(x, y);
        Some(a? * weights[0] + b? * weights[1] + c? * weights[2])
    }
}

impl<'r> Painter<'r> {
    pub fn new(renderer: &'r Renderer, shot: &Shot) -> Self {
        let projection = projection(shot);
        Self {
            renderer,
            eye: shot.camera.eye,
            size: shot.sampled_size(),
            projection,
            rays: projection.inverse().as_mat3(),
            is_mirrored: false,
            mirror_nearness: None,
        }
    }

    /// The same picture, as a mirror in `plane` shows it.
    pub fn reflected(&self, plane: Plane) -> Self {
        let [x, y, z] = DVec3::AXES.map(|axis| axis.reflect(plane.normal.as_dvec3()));
        let projection = self.projection * DMat3::from_cols(x, y, z);
        let rays = projection.inverse().as_mat3();
        let height = plane.distance_to(self.eye);
        Self {
            eye: self.eye - 2.0 * height * plane.normal,
            projection,
            rays,
            is_mirrored: !self.is_mirrored,
            mirror_nearness: Some(rays.transpose_mul_vec3(plane.normal) / height),
            ..*self
        }
    }

    /// Whether something with this `nearness` at a pixel is behind the mirror that the view is in.
    #[inline]
    pub fn is_clipped(&self, nearness: f32, x: usize, y: usize) -> bool {
        self.mirror_nearness.is_some_and(|mirror| nearness > mirror.dot(Vec3::new(x as f32, y as f32, 1.0)))
    }

    /// `None` if the triangle with these corners in the world is not in view.
    pub fn project(&self, corners: [DVec3; 3], uvs: [Vec2; 3]) -> Option<Triangle> {
        let place = |at: usize| self.projection * (corners[at] - self.eye.as_dvec3());
        Triangle::new(
            [0, 1, 2].map(|at| Corner { place: place(at), nearness: 1.0, uv: uvs[at] }),
            self.size,
            self.is_mirrored,
        )
    }

    /// In the order of `list`.
    pub fn seen_triangles(&self, list: &'r DrawList) -> Vec<SeenTriangle<'r>> {
        let of_draw = |draw: &'r Draw| {
            let triangles = draw.indices.of(&self.renderer.world.level().mesh.indices).as_chunks::<3>().0;
            triangles
                .iter()
                .zip(draw.indices.first / 3..)
                .filter_map(|(&indices, number)| self.seen(draw, indices, number))
        };
        list.draws.par_iter().flat_map_iter(of_draw).collect()
    }

    fn seen(&self, draw: &'r Draw, indices: [u32; 3], number: u32) -> Option<SeenTriangle<'r>> {
        let level = self.renderer.world.level();
        let pose = draw.pose;
        let [a, b, c] = indices.map(|index| level.mesh.vertices.get(index as usize));
        let vertices = [a?, b?, c?];
        let corners =
            vertices.map(|vertex| pose.rotation.as_dquat() * vertex.position.as_dvec3() + pose.position.as_dvec3());
        let triangle = self.project(corners, vertices.map(|vertex| vertex.uv))?;
        let face = face_at(level, number * 3);
        // Culling may drop a face that is turned away, though welding has tilted a sliver of it toward the eye.
        if level.tree.faces.get(face.index()).is_some_and(|face| face.plane.distance_to(pose.to_local(self.eye)) < -0.1)
        {
            return None;
        }
        let normal = pose.rotation * (Vec4::from_array(a?.normal.map(f32::from)).truncate() / 127.0);
        let light = draw.probe.map_or_else(|| Vec3::splat(look::light(normal)), |probe| probe.facing(normal));
        let [a, b, c] = indices.map(|index| level.light.vertices.get(index as usize));
        let lightmap = a.zip(b).zip(c).map(|((a, b), c)| [a, b, c]).filter(|_| draw.probe.is_none());
        let light = light * self.renderer.exposure;
        Some(SeenTriangle { triangle, draw, corners, face, number, light, lightmap, vertices: indices })
    }

    /// From 0 to 255, with the texture's alpha.
    #[inline]
    pub fn shade(&self, seen: &SeenTriangle, x: usize, y: usize) -> Vec4 {
        let flags = seen.draw.flags;
        let textures = self.renderer.textures(seen.draw.material);
        if flags.contains(MaterialFlags::SKY) {
            // Just above level zero, so that the sky is smooth however it is magnified.
            return textures.base.sample(look::sky_uv(self.rays * Vec3::new(x as f32, y as f32, 1.0)), 0.01);
        }
        let [uv, across, down] = seen.triangle.uv(x, y);
        let uv = if flags.contains(MaterialFlags::LIQUID) { look::ripple(uv) } else { uv };
        let texel = filtered(&textures.base, [uv, across, down]);
        let is_lit = !flags.contains(MaterialFlags::UNLIT);
        let light = if is_lit { self.light(seen, x, y) } else { Vec3::ONE };
        let is_physical = is_lit && self.is_physical(seen);
        let colours = &self.renderer.world.level().mesh.colours;
        if !is_physical && colours.is_empty() && textures.emission == Vec3::ZERO {
            return texel * light.extend(1.0);
        }
        let colour = seen.blend(colours, unpack_colour, x, y).unwrap_or(Vec4::ONE);
        let reflected = if is_physical {
            portcullis_runtime::tone_mapped(look::to_linear(texel.truncate() / 255.0) * light * colour.truncate())
        } else {
            look::to_linear(texel.truncate() * light / 255.0) * colour.truncate()
        };
        (look::to_srgb(reflected + self.emission(seen, textures, x, y)) * 255.0).extend(texel.w * colour.w)
    }

    /// Whether its light is linear, and not a factor on sRGB colours.
    #[inline]
    fn is_physical(&self, seen: &SeenTriangle) -> bool {
        seen.lightmap.is_some() && !self.renderer.world.hdr_atlas().is_empty()
    }

    /// In linear light.
    fn emission(&self, seen: &SeenTriangle, textures: &Textures, x: usize, y: usize) -> Vec3 {
        let Some(texture) = &textures.emission_texture else { return textures.emission };
        let uv_at = |x, y| seen.blend(self.renderer.world.emission_uvs(), |uv| uv, x, y);
        let own = || {
            let uv = uv_at(x, y)?;
            Some([uv, uv_at(x + 1, y)? - uv, uv_at(x, y + 1)? - uv])
        };
        let texel = filtered(texture, own().unwrap_or_else(|| seen.triangle.uv(x, y)));
        textures.emission * look::to_linear(texel.truncate() / 255.0)
    }

    #[inline]
    fn light(&self, seen: &SeenTriangle, x: usize, y: usize) -> Vec3 {
        let Some((corners, atlas)) = seen.lightmap.zip(self.renderer.atlas.as_deref()) else {
            return seen.light;
        };
        let uv: Vec2 = corners.iter().zip(seen.triangle.weights(x, y)).map(|(corner, weight)| corner.uv * weight).sum();
        let is_physical = self.is_physical(seen);
        let layer = |(&style, number): (&u8, u8)| {
            let uv = uv + Vec2::X * corners[0].layer_step * f32::from(number);
            let uv = uv.max(Vec2::ZERO).min(Vec2::ONE);
            let light = if is_physical { atlas.bilinear_hdr(uv) } else { atlas.bilinear(uv) };
            light.truncate() * self.renderer.styles.0[usize::from(style)]
        };
        let layers = corners[0].styles.iter().take_while(|&&style| style != NO_STYLE).zip(0..);
        layers.map(layer).sum::<Vec3>() * if is_physical { 1.0 } else { self.renderer.exposure / FULL_LIGHT }
    }
}
