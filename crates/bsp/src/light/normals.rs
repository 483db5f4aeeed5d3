//! The BSPX lump `FACENORMALS`: a normal, a tangent and a bitangent at each corner of each face.

use crate::lumps::Bsp;
use glam::Vec3;
use rustc_hash::FxHashMap;

/// `normals` run face by face, counter-clockwise.
pub(super) fn lump(bsp: &Bsp, mut normals: &[Vec3]) -> Vec<u8> {
    let mut vectors = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut indices = Vec::new();
    for (index, face) in bsp.faces.iter().enumerate() {
        let [across, up, _] = bsp.tangent_space(index);
        for &normal in normals.split_off(..face.edge_count as usize).unwrap_or_default().iter().rev() {
            let [tangent, bitangent] =
                [across, -up].map(|axis| axis.reject_from_normalized(normal).normalize_or_zero());
            for vector in [normal, tangent, bitangent] {
                indices.push(*numbers.entry(vector.to_array().map(f32::to_bits)).or_insert_with(|| {
                    vectors.push(vector);
                    vectors.len() as u32 - 1
                }));
            }
        }
    }
    [&(vectors.len() as u32).to_le_bytes(), bytemuck::cast_slice(&vectors), bytemuck::cast_slice(&indices)].concat()
}
