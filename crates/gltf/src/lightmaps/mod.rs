//! Lightmaps in which all copies of a mesh share one layout, each in a rectangle of its own.
//!
//! The level's atlas has its charts anywhere, so its light is sampled afresh. To bake the light in, the same is done
//! more finely, with the materials' colours multiplied in.

mod charts;
mod pack;
mod raster;
mod sizes;
mod surface;

use crate::document::{Document, png};
use crate::materials::{CLAMP_TO_EDGE, LINEAR, LINEAR_MIPMAP_LINEAR};
use crate::objects::{Objects, Occurrence};
use crate::shape::{Part, Shape};
use charts::{Chart, Layout};
use glam::{UVec2, Vec2, Vec3, Vec4};
use portcullis_format::{FULL_LIGHT, Level, Lighting, MaterialFlags, srgb};
use rayon::prelude::*;
use serde_json::{Value, json};
use surface::Surfaces;

/// The attribute that has a part's places in its shape's layout.
pub const LIGHT_UVS: &str = "LIGHT";

/// In texels, the longest side of a picture.
const PAGE: u32 = 4096;
/// About how many texels the triangles may cover in all: of lightmaps, and of pictures with the light baked in.
const BUDGET: f32 = 8_000_000.0;
const PAINTED_BUDGET: f32 = 24_000_000.0;
/// The brightest light that a lightmap holds. Its eight bits would show steps in the shade if this were more.
const BRIGHTEST: f32 = 16.0;
/// One luxel in this many may be brighter than the lightmap holds, as those beside a lamp are.
const LUXELS_PER_GLARE: usize = 2000;
/// The back of a mesh gets light of its own if any of it is brighter than this.
const DARK: f32 = 1.0 / 64.0;

/// Where one side of a copy is: its layout's coordinates are multiplied by `scale`, and `offset` is added.
#[derive(Clone, Copy)]
pub struct Place {
    pub texture: usize,
    pub scale: Vec2,
    pub offset: Vec2,
}

#[derive(Default)]
pub struct Lightmaps {
    /// What their texels are multiplied by; `None` if there are none, or the light is baked in.
    intensity: Option<f32>,
    /// For each object and copy, its front and perhaps its back.
    places: Vec<Vec<Vec<Place>>>,
}

/// One side of a copy.
struct Sheet<'a> {
    object: usize,
    copy: usize,
    is_back: bool,
    occurrence: &'a Occurrence,
    shape: &'a Shape,
    layout: &'a Layout,
}

impl Lightmaps {
    /// Adds the pictures to `document`, and the coordinates to the shapes.
    pub fn new(level: &Level, objects: &mut Objects, bake_in: bool, document: &mut Document) -> Self {
        if level.light.atlas.is_empty() {
            return Self::default();
        }
        let surfaces = Surfaces::new(level);
        let layouts = lay_out(level, &surfaces, objects, bake_in);
        let sheets = sheets(&surfaces, objects, &layouts);
        let packing = pack::pack(&sheets.iter().map(|sheet| sheet.layout.size).collect::<Vec<_>>(), PAGE);
        let intensity = (!bake_in).then(|| intensity(&level.light));

        let mut textures = Vec::new();
        for (page, &size) in packing.pages.iter().enumerate() {
            let here = sheets.iter().zip(&packing.places).filter(|(_, place)| place.0 == page);
            let texels = page_texels(&surfaces, here.map(|(sheet, place)| (sheet, place.1)).collect(), size, intensity);
            // Mip levels would mix the charts of a lightmap, which have no margin.
            let (name, filter) = if bake_in { ("baked", LINEAR_MIPMAP_LINEAR) } else { ("lightmap", LINEAR) };
            let sampler =
                json!({ "magFilter": LINEAR, "minFilter": filter, "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE });
            textures.push(document.add_texture(&format!("{name} {page}"), &png(size.into(), &texels), sampler));
        }
        let mut places: Vec<_> = objects.all.iter().map(|object| vec![Vec::new(); object.copies.len()]).collect();
        for (sheet, &(page, corner)) in sheets.iter().zip(&packing.places) {
            let [scale, offset] =
                [sheet.layout.size, corner].map(|part| part.as_vec2() / packing.pages[page].as_vec2());
            places[sheet.object][sheet.copy].push(Place { texture: textures[page], scale, offset });
        }
        Self { intensity, places }
    }

    /// Whether there are lightmaps, on the second set of texture coordinates.
    pub fn takes_second_set(&self) -> bool {
        self.intensity.is_some()
    }

    /// The front of a copy and perhaps its back; neither if it takes no light.
    pub fn sides(&self, object: usize, copy: usize) -> &[Place] {
        self.places.get(object).map_or(&[], |copies| &copies[copy])
    }

    /// Adds to the root's extras.
    pub fn describe(&self, extras: &mut Value) {
        if let Some(intensity) = self.intensity {
            extras["lightmapIntensity"] = intensity.into();
        }
    }

    /// The extras that say where a copy's light is.
    pub fn describe_copy(&self, object: usize, copy: usize) -> Value {
        let sides = ["lightmap", "backLightmap"].into_iter().zip(self.sides(object, copy));
        let describe = |&Place { texture, scale, offset }| json!({ "texture": texture, "scale": scale.to_array(), "offset": offset.to_array() });
        sides.filter(|_| self.takes_second_set()).map(|(key, place)| (key, describe(place))).collect()
    }
}

/// One for each shape, whose parts get their coordinates.
fn lay_out(level: &Level, surfaces: &Surfaces, objects: &mut Objects, bake_in: bool) -> Vec<Layout> {
    let sizes = sizes::choose(level, surfaces, objects, bake_in, if bake_in { PAINTED_BUDGET } else { BUDGET });
    let is_lit = |part: &Part| {
        !level.scene.materials[part.material.index()].flags.intersects(MaterialFlags::SKY | MaterialFlags::UNLIT)
    };
    let mut is_drawn = vec![false; objects.shapes.len()];
    for object in &objects.all {
        is_drawn[object.shape] |= object.copies.iter().any(|copy| !copy.patches.is_empty());
    }
    let of_shape = |(index, shape): (usize, &mut Shape)| {
        let is_lit = |part: &Part| is_drawn[index] && is_lit(part);
        let layout = Layout::new(shape, is_lit, sizes[index].scale, sizes[index].density, bake_in.into(), PAGE);
        if !layout.charts.is_empty() {
            layout.apply(shape, is_lit);
        }
        layout
    };
    objects.shapes.par_iter_mut().enumerate().map(of_shape).collect()
}

fn sheets<'a>(surfaces: &Surfaces, objects: &'a Objects, layouts: &'a [Layout]) -> Vec<Sheet<'a>> {
    let mut sheets = Vec::new();
    for (number, object) in
        objects.all.iter().enumerate().filter(|(_, object)| !layouts[object.shape].charts.is_empty())
    {
        let shape = &objects.shapes[object.shape];
        let layout = &layouts[object.shape];
        for (copy, occurrence) in object.copies.iter().enumerate() {
            let mut backs = occurrence.patches.iter().filter(|patch| patch.is_back);
            let is_back_lit = backs.any(|patch| surfaces.light(surfaces.middle(patch)).max_element() > DARK);
            let sheet = |is_back| Sheet { object: number, copy, is_back, occurrence, shape, layout };
            sheets.push(sheet(false));
            sheets.extend(is_back_lit.then(|| sheet(true)));
        }
    }
    sheets
}

/// The light that a lightmap's white stands for.
fn intensity(light: &Lighting) -> f32 {
    if light.hdr_atlas.is_empty() {
        return srgb::to_linear(FULL_LIGHT as u8).recip();
    }
    let mut peaks: Vec<f32> = light.hdr_atlas.iter().map(|luxel| luxel.get().max_element()).collect();
    let rank = peaks.len() - 1 - peaks.len() / LUXELS_PER_GLARE;
    peaks.select_nth_unstable_by(rank, f32::total_cmp).1.clamp(1.0, BRIGHTEST)
}

/// The texels of a page with these sheets at these corners: their light over `intensity`, or else their lit colours.
fn page_texels(surfaces: &Surfaces, sheets: Vec<(&Sheet, UVec2)>, size: UVec2, intensity: Option<f32>) -> Vec<[u8; 4]> {
    let charts = sheets.into_par_iter().flat_map(|(sheet, corner)| {
        let of_chart =
            move |chart: &Chart| (corner + chart.corner, chart.size.x, sheet.chart_texels(surfaces, chart, intensity));
        sheet.layout.charts.par_iter().map(of_chart)
    });
    let mut page = vec![[0, 0, 0, u8::MAX]; size.x as usize * size.y as usize];
    for (corner, width, texels) in charts.collect::<Vec<_>>() {
        for (row, y) in texels.chunks(width as usize).zip(corner.y as usize..) {
            page[y * size.x as usize + corner.x as usize..][..row.len()].copy_from_slice(row);
        }
    }
    page
}

impl Sheet<'_> {
    fn chart_texels(&self, surfaces: &Surfaces, chart: &Chart, intensity: Option<f32>) -> Vec<[u8; 4]> {
        let placed = |flat: &charts::FlatTriangle| {
            let part = &self.shape.parts[flat.part];
            let place = |vertex| self.occurrence.placement.transform_point3(part.position(vertex).as_dvec3()).as_vec3();
            let patches = self.occurrence.patches_of(part.first_triangle + flat.index, self.is_back);
            (part.triangles()[flat.index].map(place), patches, part.material)
        };
        let triangles: Vec<_> = chart.triangles.iter().map(placed).collect();
        let footprint = (self.layout.density * self.layout.density).recip();
        let shade = |sample: Option<raster::Sample>| {
            let raster::Sample { triangle, weights, .. } = sample?;
            let ([a, b, c], patches, material) = triangles[triangle as usize];
            let spot = surfaces.spot(patches, a + (b - a) * weights.y + (c - a) * weights.z)?;
            Some(encoded(match intensity {
                Some(intensity) => (surfaces.light(spot) / intensity).extend(1.0),
                None => surfaces.colour(spot, material, footprint),
            }))
        };
        let texels: Vec<_> = raster::samples(chart).into_par_iter().with_min_len(4096).map(shade).collect();
        // Each gap takes the colour before it, which keeps mip levels from darkening.
        let mut latest = texels.iter().flatten().next().copied().unwrap_or(encoded(Vec3::ZERO.extend(1.0)));
        let mut filled = Vec::with_capacity(texels.len());
        for texel in texels {
            latest = texel.unwrap_or(latest);
            filled.push(latest);
        }
        filled
    }
}

fn encoded(colour: Vec4) -> [u8; 4] {
    let [red, green, blue] = colour.truncate().to_array().map(srgb::to_byte);
    [red, green, blue, (colour.w * 255.0 + 0.5) as u8]
}
