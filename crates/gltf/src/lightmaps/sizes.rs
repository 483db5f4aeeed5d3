//! Decides at what size, and how finely, each shape is laid out.

use super::surface::Surfaces;
use crate::objects::{Object, Objects};
use glam::Vec3;
use portcullis_format::Level;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A lightmap has this many texels across each of the level's luxels, so that resampling blurs little.
const OVERSAMPLING: f32 = 2.0;
/// In texels to a unit, the finest that anything is laid out.
const FINEST: f32 = 16.0;
/// Copies of one shape but of different sizes get shapes of their own, if together they would take more than
/// `WASTE` times the texels that they need, and more than `AFFORDABLE`.
const WASTE: f32 = 4.0;
const AFFORDABLE: f32 = 1_000_000.0;

/// What a shape, or one object, asks of a layout.
#[derive(Clone, Copy, Default)]
pub struct Size {
    /// Units along each of the shape's axes.
    pub scale: Vec3,
    /// Texels to a unit.
    pub density: f32,
    /// In square units.
    area: f32,
    copies: usize,
}

impl Size {
    fn of(level: &Level, surfaces: &Surfaces, object: &Object, with_pictures: bool) -> Self {
        let of_copy = |copy: &crate::objects::Occurrence| {
            let [mut area, mut luxels, mut texels] = [0.0; 3];
            for patch in copy.patches.iter().filter(|patch| !patch.is_back) {
                let spot = surfaces.middle(patch);
                area += surfaces.area(spot);
                luxels += surfaces.luxel_count(spot);
                if with_pictures {
                    let surface = level.tree.faces[patch.face.index()].surface;
                    texels += surfaces.texel_count(spot, level.scene.surfaces[surface.index()].material);
                }
            }
            let axes = copy.placement.matrix3;
            let scale = Vec3::from([0, 1, 2].map(|axis| axes.col(axis).length() as f32));
            let density = (f32::max(luxels * OVERSAMPLING * OVERSAMPLING, texels) / area).sqrt();
            Self { scale, density: if density > 0.0 { density.min(FINEST) } else { 0.0 }, area, copies: 1 }
        };
        object.copies.iter().map(of_copy).fold(Self::default(), Self::with)
    }

    /// One that serves both.
    fn with(self, other: Self) -> Self {
        Self {
            scale: self.scale.max(other.scale),
            density: self.density.max(other.density),
            area: self.area.max(other.area),
            copies: self.copies + other.copies,
        }
    }

    /// For all the copies.
    fn texels(self) -> f32 {
        self.area * self.density * self.density * self.copies as f32
    }
}

/// One for each shape, such that all take about `budget` texels at most. Some objects may get shapes of their own.
pub fn choose(
    level: &Level,
    surfaces: &Surfaces,
    objects: &mut Objects,
    with_pictures: bool,
    budget: f32,
) -> Vec<Size> {
    let wanted: Vec<_> =
        objects.all.par_iter().map(|object| Size::of(level, surfaces, object, with_pictures)).collect();
    let mut users = vec![Vec::new(); objects.shapes.len()];
    for (index, object) in objects.all.iter().enumerate() {
        users[object.shape].push(index);
    }
    let together = |users: &[usize]| users.iter().map(|&user| wanted[user]).fold(Size::default(), Size::with);
    let mut sizes: Vec<_> = users.iter().map(|users| together(users)).collect();
    for (shape, users) in users.iter().enumerate() {
        let needed: f32 = users.iter().map(|&user| wanted[user].texels()).sum();
        if !with_pictures && sizes[shape].texels() <= AFFORDABLE.max(WASTE * needed) {
            continue;
        }
        // Scales with the same exponents are within a factor of two.
        let mut classes: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &user in users {
            classes.entry(wanted[user].scale.to_array().map(|scale| scale.to_bits() >> 23)).or_default().push(user);
        }
        sizes[shape] = classes.pop_first().map_or(Size::default(), |(_, first)| together(&first));
        for class in classes.into_values() {
            for &user in &class {
                objects.all[user].shape = objects.shapes.len();
            }
            objects.shapes.push(objects.shapes[shape].clone());
            sizes.push(together(&class));
        }
    }

    let mut finest = FINEST;
    while sizes.iter().map(|size| size.texels()).sum::<f32>() > budget && finest > 1e-6 {
        finest *= 0.9;
        for size in &mut sizes {
            size.density = size.density.min(finest);
        }
    }
    sizes
}
