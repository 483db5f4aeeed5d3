//! The lighting lump, and the `.lit` file that holds the same light in colour.

use crate::lumps::{Bsp, LIT_HEADER};
use portcullis_format::target::{Layer, Lightmap};
use portcullis_format::{Level, MaterialFlags};

/// Gives the faces of `bsp` their `lightmaps`, and returns the `.lit` if any light is coloured.
pub(super) fn add(bsp: &mut Bsp, level: &Level, lightmaps: &[Lightmap]) -> Option<Vec<u8>> {
    let mut colours: Vec<[u8; 3]> = Vec::new();
    for ((stored, face), mut lightmap) in bsp.faces.iter_mut().zip(level.tree.faces.iter()).zip(lightmaps) {
        let black;
        let luxel_count = (lightmap.size[0] * lightmap.size[1]) as usize;
        let is_liquid = level.scene.material_of(face.surface).flags.contains(MaterialFlags::LIQUID);
        // Engines take a liquid without a lightmap for one that is not lit, and draw it bright.
        if is_liquid && luxel_count > 0 && lightmap.layers.is_empty() {
            black =
                Lightmap { size: lightmap.size, layers: vec![Layer { style: 0, luxels: vec![[0; 3]; luxel_count] }] };
            lightmap = &black;
        }
        if !lightmap.layers.is_empty() {
            stored.styles = lightmap.styles();
            stored.light_offset = colours.len() as i32;
        }
        for layer in &lightmap.layers {
            colours.extend_from_slice(&layer.luxels);
        }
    }
    bsp.lighting = colours.iter().map(|&[red, green, blue]| red.max(green).max(blue)).collect();
    let has_colour = colours.iter().any(|&[red, green, blue]| red != green || green != blue);
    has_colour.then(|| [LIT_HEADER, colours.as_flattened()].concat())
}
