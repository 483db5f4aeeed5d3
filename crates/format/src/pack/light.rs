//! Guesses at where the mesh's vertices are in the lightmaps. Faces of one chart agree wherever they meet.

use super::coder::Coder;
use super::mesh;
use crate::{Level, LightVertex};

/// How many of the places that a vertex of the tree last had are remembered.
const REMEMBERED: usize = 3;

pub(super) fn vertices(level: &Level, coder: &mut Coder<LightVertex>) {
    let corners = &*level.tree.corners;
    let mut earlier = vec![[u32::MAX; REMEMBERED]; level.tree.vertices.len()];
    let vertices = mesh::faces(level).flat_map(|face| face.corners.of(corners));
    for (index, vertex) in vertices.take(coder.count()).enumerate() {
        let Some(earlier) = earlier.get_mut(vertex.index()) else { return };
        let place = coder.hint(0, 0, |all| {
            earlier.iter().take_while(|&&at| all.get(at as usize) != Some(&all[index])).count() as u32
        });
        let same = earlier.get(place as usize).and_then(|&at| coder.done().get(at as usize)).copied();
        coder.record(same.unwrap_or(coder.previous()));
        if same.is_none() {
            earlier.rotate_right(1);
            earlier[0] = index as u32;
        }
    }
}
