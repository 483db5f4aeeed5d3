//! The level and its lights, arranged for baking: every light as lamps and directions, and each face's part.

mod emitters;
pub mod faces;
pub mod lamps;

use crate::directions::{self, RayCounts};
use crate::space::Space;
use crate::{MOST_BOUNCES, Options};
use faces::Faces;
use glam::Vec3;
use portcullis_format::lights::{self, Emission, FillLight, Lamp, Lights, ModelLight, Settings, Shadow, SunShape};
use portcullis_format::target::LightExtras;
use portcullis_format::{Level, MaterialId};

/// All that the bake reads, but for the charts.
pub struct Setup<'a> {
    pub space: Space<'a>,
    pub settings: Settings,
    pub ray_counts: RayCounts,
    pub lamps: Vec<Lamp>,
    pub suns: Vec<Sun>,
    pub faces: Faces,
    pub fills: Vec<FillLight>,
    /// Light fainter than this is not traced.
    pub gate: f32,
    /// Whether samples keep their soft light apart, for finer ones to take over.
    pub is_supersampled: bool,
    pub extras: LightExtras,
}

/// A sun or a dome, as equal shares of light from several directions.
pub struct Sun {
    pub emission: Emission,
    /// Each points to the sky.
    pub directions: Vec<Vec3>,
    pub is_dome: bool,
    pub through: Option<MaterialId>,
}

impl<'a> Setup<'a> {
    pub fn new(level: &'a Level<'a>, lights: &Lights, options: &Options) -> Self {
        // A BSP may hold models that no entity names.
        let unnamed = ModelLight { origin: Vec3::ZERO, shadow: Shadow::None, fill: FillLight::None };
        let mut models = lights.models.clone();
        models.resize(level.tree.models.len(), unnamed);
        let origins = models.iter().map(|model| model.origin).collect();
        let space = Space { scene: &level.scene, tree: &level.tree, origins };
        let bounces = options.bounces.unwrap_or(lights.settings.bounces).min(MOST_BOUNCES);
        let settings = Settings { bounces, ..lights.settings };
        let mut ray_counts = RayCounts::of(options.quality);
        if let Some(rays) = options.sky_rays {
            ray_counts.dome = rays.max(1) as usize;
            ray_counts.penumbra = ray_counts.dome;
        }

        let mut lamps: Vec<Lamp> =
            lights.lamps.iter().flat_map(|light| lamps::spread(light, ray_counts.ball)).collect();
        let mut own_light = vec![Vec3::ZERO; level.tree.faces.len()];
        for light in &lights.surfaces {
            lamps.extend(emitters::lamps(&space, light, &mut own_light));
        }
        lamps.retain(|lamp| lamp.emission.strength != 0.0 && !options.without_lamps);
        for lamp in &mut lamps {
            lamp.position = space.out_of_walls(lamp.position);
        }

        let shining = lights.suns.iter().filter(|sun| sun.emission.strength > 0.0);
        let suns = shining.map(|sun| Sun::new(sun, &ray_counts)).collect();
        let faces = Faces::new(&space, lights, &models, &own_light);
        Self {
            space,
            settings,
            ray_counts,
            lamps,
            suns,
            faces,
            fills: models.iter().map(|model| model.fill).collect(),
            gate: options.gate.map_or(lamps::FAINT, |gate| gate.max(lamps::FAINT)),
            is_supersampled: options.side() > 1,
            extras: LightExtras::default(),
        }
    }

    pub fn has_sources(&self) -> bool {
        !self.lamps.is_empty() || !self.suns.is_empty()
    }

    /// Whether the level would come out other than black.
    pub fn has_light(&self) -> bool {
        // A minimum on most faces is lighting too, but one on the odd door is not.
        let has_minimum = |&face: &usize| self.faces.receiver_of(face).minimum.max_element() > 0.0;
        let count = self.space.tree.faces.len();
        count > 0 && (self.has_sources() || (0..count).filter(has_minimum).count() * 3 > count)
    }
}

impl Sun {
    fn new(sun: &lights::Sun, ray_counts: &RayCounts) -> Self {
        let directions = match sun.shape {
            SunShape::Disc { angles: [yaw, pitch], penumbra } => {
                let count = if penumbra > 0.0 { ray_counts.penumbra } else { 1 };
                let offsets = directions::in_disc(count).map(|offset| offset * penumbra.to_radians());
                offsets.map(|by| -lights::direction([yaw + by.x, pitch + by.y])).collect()
            }
            SunShape::UpperDome => directions::on_dome(ray_counts.dome).collect(),
            SunShape::LowerDome => directions::on_dome(ray_counts.dome).map(|direction| -direction).collect(),
        };
        Self {
            emission: sun.emission,
            directions,
            is_dome: !matches!(sun.shape, SunShape::Disc { .. }),
            through: sun.through,
        }
    }
}
