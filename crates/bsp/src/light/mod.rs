//! A level's light, in the lumps and the files that engines read.

mod grid;
mod normals;

use crate::Engine;
use crate::lumps::{Bsp, BspxLump, LIT_HEADER};
use glam::Vec3;
use portcullis_format::target::{FaceLight, FineLightmaps, Layer, Lightmap};
use portcullis_format::{HdrColour, NO_STYLE};

/// That of a `.lit` file with high dynamic range.
pub const HDR_HEADER: &[u8] = b"QLIT\x01\0\x01\0";

/// Every BSPX lump that describes a level's light, and so is stale once that is replaced.
const LIGHT_LUMPS: [&str; 11] = [
    "DECOUPLED_LM",
    "FACENORMALS",
    "LIGHTGRIDS",
    "LIGHTGRID_OCTREE",
    "LIGHTINGDIR",
    "LIGHTING_E5BGR9",
    "LMOFFSET",
    "LMSHIFT",
    "LMSTYLE",
    "LMSTYLE16",
    "RGBLIGHTING",
];

/// Where light is written besides the lighting lump. By default there is a `.lit` if any of it is coloured.
///
/// Directions and high dynamic range must have been [baked](portcullis_format::target::LightExtras).
#[derive(Clone, Copy, Debug, Default)]
pub struct LightOutput {
    /// A `.lit` even for white light.
    pub lit_file: bool,
    /// The `.lit` has high dynamic range.
    pub hdr_file: bool,
    /// A `.lux`, with the light's directions.
    pub lux_file: bool,
    /// The BSPX lump `RGBLIGHTING`.
    pub colour_lump: bool,
    /// The BSPX lump `LIGHTING_E5BGR9`.
    pub hdr_lump: bool,
    /// The BSPX lump `LIGHTINGDIR`.
    pub direction_lump: bool,
    /// Leaves out what only older engines need: the usual lightmaps beside finer ones, and grey light beside coloured.
    pub is_modern_only: bool,
}

/// The files that go beside a lit BSP.
#[derive(Clone, Debug, Default)]
pub struct LightFiles {
    /// The `.lit`.
    pub lit: Option<Vec<u8>>,
    /// The `.lux`.
    pub lux: Option<Vec<u8>>,
}

/// The samples of all lightmaps, in the order of the lighting lump. Each table is whole or empty.
#[derive(Default)]
struct Samples {
    engine: Engine,
    colours: Vec<[u8; 3]>,
    radiance: Vec<u32>,
    directions: Vec<[u8; 3]>,
}

impl Samples {
    /// Adds the layers of `lightmap` that have `styles`, and gives their offset. `axes` are its face's tangent space.
    fn add(&mut self, lightmap: &Lightmap, styles: [u8; 4], axes: [Vec3; 3], output: &LightOutput) -> i32 {
        if styles[0] == NO_STYLE {
            return -1;
        }
        let offset = (self.colours.len() * self.engine.luxel_bytes()) as i32;
        let black = Layer::default();
        for style in styles.into_iter().take_while(|&style| style != NO_STYLE) {
            let layer = lightmap.layers.iter().find(|layer| layer.style == style).unwrap_or(&black);
            let end = self.colours.len() + (lightmap.size[0] * lightmap.size[1]) as usize;
            self.colours.extend_from_slice(&layer.luxels);
            self.colours.resize(end, [0; 3]);
            if output.hdr_file || output.hdr_lump {
                self.radiance.extend(layer.radiance.iter().map(|&light| HdrColour::new(light / 128.0).0));
                self.radiance.resize(end, 0);
            }
            if output.lux_file || output.direction_lump {
                self.directions.extend(layer.directions.iter().map(|&way| stored_direction(way, axes)));
                self.directions.resize(end, stored_direction(Vec3::ZERO, axes));
            }
        }
        offset
    }

    fn lit(&self, output: &LightOutput) -> Vec<u8> {
        if output.hdr_file {
            return [HDR_HEADER, bytemuck::cast_slice(&self.radiance)].concat();
        }
        [LIT_HEADER, self.colours.as_flattened()].concat()
    }
}

/// Light from nowhere in particular comes along the normal.
fn stored_direction(way: Vec3, axes: [Vec3; 3]) -> [u8; 3] {
    Vec3::from(axes.map(|axis| axis.dot(way))).normalize_or(Vec3::Z).to_array().map(|part| ((part + 1.0) * 128.0) as u8)
}

impl Bsp {
    /// Replaces all of its light. `light` has a lightmap for each face; without it, engines draw at full brightness.
    pub fn set_light(&mut self, light: Option<&FaceLight>, output: &LightOutput) -> LightFiles {
        self.bspx.retain(|lump| !LIGHT_LUMPS.iter().any(|name| BspxLump::new(name, Vec::new()).name == lump.name));
        self.lighting.clear();
        for face in &mut self.faces {
            face.styles = [NO_STYLE; 4];
            face.light_offset = -1;
        }
        let Some(light) = light else { return LightFiles::default() };

        let mut samples = Samples { engine: self.engine, ..Samples::default() };
        // Both of a face's lightmaps go by one list of styles.
        for (index, lightmap) in light.fine.as_ref().map_or(&light.lightmaps, |fine| &fine.lightmaps).iter().enumerate()
        {
            self.faces[index].styles = self.styles_for(index, lightmap);
        }
        if light.fine.is_none() || !output.is_modern_only {
            for (index, lightmap) in light.lightmaps.iter().enumerate() {
                self.faces[index].light_offset =
                    samples.add(lightmap, self.faces[index].styles, self.tangent_space(index), output);
            }
        }
        if let Some(fine) = &light.fine {
            self.add_fine_lightmaps(fine, &mut samples, output);
        }
        if let Some(grid) = &light.grid {
            self.bspx.push(BspxLump::new("LIGHTGRID_OCTREE", grid::lump(grid)));
        }
        if !light.normals.is_empty() {
            self.bspx.push(BspxLump::new("FACENORMALS", normals::lump(self, &light.normals)));
        }
        self.add_samples(&samples, output)
    }

    /// A `.lit` that colours its present lightmaps, which must be grey, with `light`.
    pub fn lit_for(&self, light: &FaceLight, output: &LightOutput) -> Vec<u8> {
        let count = self.lighting.len();
        let mut all = Samples { colours: vec![[0; 3]; count], radiance: vec![0; count], ..Samples::default() };
        for (face, lightmap) in self.faces.iter().zip(&light.lightmaps) {
            let mut own = Samples::default();
            own.add(lightmap, face.styles, Vec3::AXES, output);
            let Some(start) =
                usize::try_from(face.light_offset).ok().filter(|start| start + own.colours.len() <= count)
            else {
                continue;
            };
            all.colours[start..][..own.colours.len()].copy_from_slice(&own.colours);
            all.radiance[start..][..own.radiance.len()].copy_from_slice(&own.radiance);
        }
        all.lit(output)
    }

    fn styles_for(&self, face: usize, lightmap: &Lightmap) -> [u8; 4] {
        let tex_info = &self.tex_infos[self.faces[face].tex_info as usize];
        let is_liquid =
            self.texture_name(tex_info.texture).is_some_and(|name| name.starts_with(self.engine.liquid_mark()));
        // Engines draw a liquid bright if it has no lightmap, and Quake 2 any face.
        if (is_liquid || self.engine == Engine::Quake2) && lightmap.size != [0; 2] && lightmap.layers.is_empty() {
            return [0, NO_STYLE, NO_STYLE, NO_STYLE];
        }
        lightmap.styles()
    }

    /// A face's texture's first axis, the reverse of its second, and its normal.
    fn tangent_space(&self, face: usize) -> [Vec3; 3] {
        let face = &self.faces[face];
        let [across, down] =
            self.tex_infos[face.tex_info as usize].axes.map(|axis| Vec3::from_slice(&axis).normalize_or_zero());
        [across, -down, self.planes[face.plane as usize].normal * if face.side == 0 { 1.0 } else { -1.0 }]
    }

    fn add_fine_lightmaps(&mut self, fine: &FineLightmaps, samples: &mut Samples, output: &LightOutput) {
        let mut offsets = Vec::new();
        for (index, lightmap) in fine.lightmaps.iter().enumerate() {
            offsets.push(samples.add(lightmap, self.faces[index].styles, self.tangent_space(index), output));
        }
        if fine.texel_steps.is_empty() {
            let mut lump = Vec::new();
            for (lightmap, offset) in fine.lightmaps.iter().zip(offsets) {
                lump.extend(lightmap.size.into_iter().flat_map(|side| (side as u16).to_le_bytes()));
                lump.extend(offset.to_le_bytes());
                lump.extend_from_slice(bytemuck::cast_slice(&lightmap.axes));
            }
            self.bspx.push(BspxLump::new("DECOUPLED_LM", lump));
        } else {
            self.bspx.extend([
                BspxLump::new("LMSHIFT", fine.texel_steps.iter().map(|step| step.ilog2() as u8).collect()),
                BspxLump::new("LMOFFSET", bytemuck::cast_slice(&offsets).to_vec()),
                BspxLump::new("LMSTYLE", self.faces.iter().flat_map(|face| face.styles).collect()),
            ]);
        }
    }

    fn add_samples(&mut self, samples: &Samples, output: &LightOutput) -> LightFiles {
        let is_lump_grey = self.engine.luxel_bytes() == 1;
        // Whether there is colour that the lighting lump cannot hold.
        let has_colour =
            is_lump_grey && samples.colours.iter().any(|&[red, green, blue]| red != green || green != blue);
        if !is_lump_grey {
            self.lighting = samples.colours.as_flattened().to_vec();
        } else if !(has_colour && output.is_modern_only) {
            self.lighting = samples.colours.iter().map(|&[red, green, blue]| red.max(green).max(blue)).collect();
        }
        let lumps = [
            (
                is_lump_grey && (output.colour_lump || output.is_modern_only),
                "RGBLIGHTING",
                samples.colours.as_flattened(),
            ),
            (output.hdr_lump, "LIGHTING_E5BGR9", bytemuck::cast_slice(&samples.radiance)),
            (output.direction_lump, "LIGHTINGDIR", samples.directions.as_flattened()),
        ];
        let wanted = lumps.into_iter().filter(|&(is_wanted, ..)| is_wanted);
        self.bspx.extend(wanted.map(|(_, name, bytes)| BspxLump::new(name, bytes.to_vec())));
        let has_lit = is_lump_grey && output.lit_file || output.hdr_file || has_colour && !output.is_modern_only;
        LightFiles {
            lit: has_lit.then(|| samples.lit(output)),
            lux: output.lux_file.then(|| [LIT_HEADER, samples.directions.as_flattened()].concat()),
        }
    }
}
