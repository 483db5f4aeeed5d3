//! Radiosity. Small patches of each chart reflect the mean of the light on them, and samples gather that with rays.
//!
//! Every bounce but the last needs only the patches' means, and so takes few rays. The last gathers them all at once.

use super::{PacketLight, Shader, StyledLight};
use crate::chart::Chart;
use crate::lanes::{Lanes, each};
use crate::samples::Samples;
use crate::setup::Setup;
use crate::trace::{ENDLESS, Rays, SKY};
use crate::{directions, texture};
use glam::{Quat, UVec2, Vec2, Vec3, Vec4};
use portcullis_format::MaterialId;
use rayon::prelude::*;
use smallvec::SmallVec;

/// A patch's side, in units. Far rays are wide apart and read the larger, or small bright spots would mottle.
const PATCH_SIZES: [f32; 2] = [64.0, 192.0];
const FAR: f32 = 256.0;
/// The share of light that a mid grey surface reflects, as in ericw-tools.
const GREY_ALBEDO: f32 = std::f32::consts::FRAC_PI_4;
/// No surface reflects more than this, so that bounces die away.
const HIGHEST_ALBEDO: f32 = 0.9;
/// What is nearer than this reflects as if it were this far off. Maps are lit to suit that, and corners stay dark.
const NEAREST: f32 = 96.0;
/// No patch reflects more light than this. A few rays would find the wall beside a lamp, and mottle the room.
const BRIGHTEST: f32 = 1024.0;
/// A patch's styled light is dropped when it is fainter than this.
const FAINT_STYLE: f32 = 0.5;
/// Bounced light fainter than this is not worth finding the dirt for.
const FAINT_BOUNCE: f32 = 0.001;

/// Light by style.
#[derive(Clone, Default)]
struct Radiance {
    steady: Vec3,
    styled: SmallVec<(u8, Vec3), 0>,
}

impl Radiance {
    fn add(&mut self, style: u8, light: Vec3) {
        if style == 0 {
            self.steady += light;
        } else if let Some((_, known)) = self.styled.iter_mut().find(|(known, _)| *known == style) {
            *known += light;
        } else {
            self.styled.push((style, light));
        }
    }
}

/// How to find a chart's patches of one size.
#[derive(Clone, Copy)]
struct Grid {
    /// From the world's coordinates to a patch's column and row.
    axes: [Vec4; 2],
    size: UVec2,
    /// Luxels along a patch's side.
    step: u32,
    first: u32,
}

pub struct Patches<'c> {
    charts: &'c [Chart],
    /// For each chart.
    albedos: Vec<Vec3>,
    grids: Vec<[Grid; 2]>,
    /// For each face, its chart if it reflects.
    face_charts: Vec<u32>,
    /// What leaves each patch in this bounce, and what has left it in all so far.
    leaving: Vec<Radiance>,
    total: Vec<Radiance>,
}

impl<'c> Patches<'c> {
    pub fn new(setup: &Setup, charts: &'c [Chart]) -> Self {
        let space = &setup.space;
        let settings = &setup.settings;
        let albedo = |material: usize| {
            let texture = texture::mean_colour(space.scene, MaterialId::new(material));
            let albedo = texture::GREY.lerp(texture, settings.bounce_colour) / texture::GREY * GREY_ALBEDO;
            albedo / (albedo.max_element() / HIGHEST_ALBEDO).max(1.0) * settings.bounce_scale
        };
        let albedos: Vec<_> = (0..space.scene.materials.len()).into_par_iter().map(albedo).collect();
        let mut grids = Vec::new();
        let mut face_charts = vec![u32::MAX; space.tree.faces.len()];
        let mut count = 0;
        for chart in charts {
            for face in chart.faces.iter().filter(|face| setup.faces.of(face.index()).reflects) {
                face_charts[face.index()] = grids.len() as u32;
            }
            let origin = space.origins[setup.faces.of(chart.faces[0].index()).model.index()];
            grids.push(PATCH_SIZES.map(|units| {
                let step = ((units / chart.luxel_size()).round() as u32).clamp(2, 1024);
                let axes = chart.axes.map(|axis| axis.with_w(axis.w - axis.truncate().dot(origin) + 0.5) / step as f32);
                let grid = Grid {
                    axes,
                    size: UVec2::from_array(chart.size.map(|side| side.div_ceil(step))),
                    step,
                    first: count,
                };
                count += grid.size.element_product();
                grid
            }));
        }
        let albedos =
            charts.iter().map(|chart| albedos[setup.faces.of(chart.faces[0].index()).material.index()]).collect();
        Self {
            charts,
            albedos,
            grids,
            face_charts,
            leaving: Vec::new(),
            total: vec![Radiance::default(); count as usize],
        }
    }

    /// Reflects the light that has just arrived.
    pub fn absorb(&mut self, samples: &Samples, lit: &[PacketLight]) {
        let of_patch = |index: usize, Grid { size, step, .. }: Grid, patch: u32| {
            let [width, height] = self.charts[index].size;
            let slots = &samples.slots[index];
            let span = |at: u32, size: u32| (at * step) as usize..size.min((at + 1) * step) as usize;
            let columns = span(patch % size.x, width);
            let rows = span(patch / size.x, height);
            let mut sum = Radiance::default();
            let mut count = 0;
            for start in rows.map(|row| row * width as usize) {
                let own =
                    &slots[(start + columns.start) * samples.per_luxel..(start + columns.end) * samples.per_luxel];
                for (packet, lane) in own.iter().filter_map(|slot| slot.get()) {
                    for (style, light) in lit[packet].arrived.layers.iter() {
                        sum.add(*style, light.get(lane));
                    }
                    count += 1;
                }
            }
            let reflected = |sum: Vec3| {
                let light = (sum * self.albedos[index] / count.max(1) as f32).min(Vec3::MAX);
                light / (light.max_element() / BRIGHTEST).max(1.0)
            };
            sum.steady = reflected(sum.steady);
            sum.styled.retain_mut(|(_, light)| {
                *light = reflected(*light);
                light.max_element() > FAINT_STYLE
            });
            sum
        };
        let of_chart = |(index, grids): (usize, &[Grid; 2])| {
            let of_grid =
                move |grid: Grid| (0..grid.size.element_product()).map(move |patch| of_patch(index, grid, patch));
            (*grids).into_iter().flat_map(of_grid)
        };
        self.leaving = self.grids.par_iter().enumerate().flat_map_iter(of_chart).collect();
        for (total, leaving) in self.total.iter_mut().zip(&self.leaving) {
            total.steady += leaving.steady;
            for &(style, light) in leaving.styled.iter() {
                total.add(style, light);
            }
        }
    }

    pub fn emit_every_bounce(&mut self) {
        self.leaving = std::mem::take(&mut self.total);
    }

    /// What leaves `point` on `face`, as seen from `distance` away.
    #[inline]
    fn leaving(&self, face: u32, point: Vec3, distance: f32) -> Option<&Radiance> {
        let grid = &self.grids.get(*self.face_charts.get(face as usize)? as usize)?[usize::from(distance > FAR)];
        let place = Vec2::from_array(grid.axes.map(|axis| axis.dot(point.extend(1.0)))).as_uvec2().min(grid.size - 1);
        self.leaving.get((grid.first + place.y * grid.size.x + place.x) as usize)
    }
}

/// Sets of few directions, each turned another way.
pub fn relay_directions(count: usize, bounce: u32) -> Vec<Vec<Vec3>> {
    let turns = directions::on_sphere(61).zip(bounce..).map(|(axis, turn)| Quat::from_axis_angle(axis, turn as f32));
    turns.map(|turn| directions::on_sphere(count).map(|direction| turn * direction).collect()).collect()
}

impl Shader<'_> {
    /// Takes the `gathered` light as all that the next bounce carries away.
    pub fn relay(&mut self, gathered: &StyledLight) {
        self.lit.arrived = StyledLight::default();
        self.add_dirtied(gathered, |lit| &mut lit.arrived);
    }

    pub fn add_bounced_light(&mut self, gathered: &StyledLight) {
        self.lit.arrived = StyledLight::default();
        self.add_dirtied(gathered, |lit| &mut lit.shown);
        if self.context.setup.is_supersampled {
            self.add_dirtied(gathered, |lit| &mut lit.soft);
        }
    }

    fn add_dirtied(&mut self, gathered: &StyledLight, to: impl FnOnce(&mut PacketLight) -> &mut StyledLight) {
        let settings = &self.context.setup.settings;
        if gathered.layers.iter().any(|(_, light)| light.dot(Vec3::ONE).above(FAINT_BOUNCE) != 0) {
            let clean = self.dirt_factor(settings.bounce_dirt);
            to(self.lit).add_scaled(gathered, clean);
        }
    }

    /// The weighted mean of the light that rays in one of these `sets` of directions meet.
    pub fn gather(&mut self, patches: &Patches, sets: &[Vec<Vec3>]) -> StyledLight {
        let directions = self.pick(sets);
        let mut glow = StyledLight::default();
        let mut weights = Lanes::default();
        if self.receiver.channels & 1 == 0 {
            return glow;
        }
        let solid = &self.context.occluders.solid;
        let stops = self.stops(1 | SKY);
        let mut steady = [Vec3::ZERO; crate::lanes::LANES];
        for &direction in directions {
            let cosine = self.facing(direction);
            let dot = if self.receiver.is_point { cosine } else { self.packet.normals.dot(direction) };
            let rays = Rays::along(self.packet, direction, ENDLESS, cosine.above(0.02) & self.packet.used);
            if rays.live == 0 {
                continue;
            }
            weights += dot.at_least(0.0).only(rays.live);
            let hits = solid.nearest(&rays, &stops, self.scratch);
            let shares = cosine * (hits.t * hits.t * NEAREST.powi(-2)).at_most(1.0);
            for lane in each(hits.lanes) {
                let quad = &solid.quads[hits.quads[lane] as usize];
                let leaving = patches.leaving(quad.face, rays.point(lane, hits.t.0[lane]), hits.t.0[lane]);
                let Some(leaving) = leaving.filter(|_| quad.normal().dot(direction) < 0.0) else { continue };
                steady[lane] += leaving.steady * shares.0[lane];
                for &(style, light) in &leaving.styled {
                    let layer = glow.layer(style);
                    layer.set(lane, layer.get(lane) + light * shares.0[lane]);
                }
            }
        }
        let layer = glow.layer(0);
        for (lane, light) in steady.into_iter().enumerate() {
            layer.set(lane, light);
        }
        for (_, layer) in &mut glow.layers {
            *layer = layer.map(|sum| sum / weights.at_least(1e-3));
        }
        glow
    }
}
