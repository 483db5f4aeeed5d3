//! The picture of a sky.

use portcullis_format::{MaterialFlags, MaterialId, Scene};

/// As [`Scene::texels`], but the two layers of a Quake sky become one picture.
///
/// Such a sky is two squares side by side: clouds, with black or clear gaps, and what lies behind them.
pub fn flattened_texels(scene: &Scene, material: MaterialId) -> Option<([u32; 2], Vec<[u8; 4]>)> {
    let ([width, height], texels) = scene.texels(material)?;
    if !scene.materials[material.index()].flags.contains(MaterialFlags::SKY) || width / 2 != height {
        return Some(([width, height], texels));
    }
    let rows = texels.chunks(width as usize).map(|row| row.split_at(height as usize));
    let pairs = rows.flat_map(|(clouds, behind)| clouds.iter().zip(behind));
    let texels = pairs.map(|(&cloud, &behind)| if let [0, 0, 0, _] | [.., 0] = cloud { behind } else { cloud });
    Some(([height, height], texels.collect()))
}
