//! Lays the lightmaps out on shelves in one image, and points the mesh's vertices at them.

use crate::chart::Chart;
use glam::{UVec2, Vec2};
use portcullis_format::target::Lightmap;
use portcullis_format::{FULL_LIGHT, LightVertex, Mesh, NO_STYLE};

pub struct Atlas {
    pub size: UVec2,
    pub luxels: Vec<[u8; 4]>,
    /// Where each chart's first layer starts. Its others follow to the right.
    corners: Vec<UVec2>,
}

/// The first row is set aside at full light, for the faces that take no lightmap.
const FIRST_SHELF: u32 = 1;

impl Atlas {
    pub fn new(charts: &[Chart], lightmaps: &[Lightmap]) -> Self {
        let size = |at: usize| UVec2::new(charts[at].size[0] * lightmaps[at].layers.len() as u32, charts[at].size[1]);
        let mut order: Vec<_> = (0..charts.len()).filter(|&at| size(at).x > 0).collect();
        order.sort_by_key(|&at| std::cmp::Reverse((size(at).y, size(at).x)));
        let area: u64 = order.iter().map(|&at| u64::from(size(at).element_product())).sum();
        let width = order.iter().map(|&at| size(at).x).fold(area.isqrt() as u32, u32::max).next_power_of_two();

        let mut corners = vec![UVec2::ZERO; charts.len()];
        let mut next = UVec2::new(0, FIRST_SHELF);
        let mut height = FIRST_SHELF;
        for &at in &order {
            if next.x + size(at).x > width {
                next = UVec2::new(0, height);
            }
            corners[at] = next;
            height = height.max(next.y + size(at).y);
            next.x += size(at).x;
        }
        let mut luxels = vec![[0, 0, 0, 255]; width as usize * height as usize];
        luxels[..width as usize].fill([FULL_LIGHT as u8, FULL_LIGHT as u8, FULL_LIGHT as u8, 255]);
        for at in order {
            let corner = corners[at].as_usizevec2();
            let across = charts[at].size[0] as usize;
            for (number, layer) in lightmaps[at].layers.iter().enumerate() {
                for (y, row) in layer.luxels.chunks(across).enumerate() {
                    let target = &mut luxels[(corner.y + y) * width as usize + corner.x + number * across..];
                    for (target, luxel) in target.iter_mut().zip(row) {
                        target[..3].copy_from_slice(luxel);
                    }
                }
            }
        }
        Self { size: UVec2::new(width, height), luxels, corners }
    }

    pub fn vertices(&self, mesh: &Mesh, charts: &[Chart], lightmaps: &[Lightmap]) -> Vec<LightVertex> {
        let size = self.size.as_vec2();
        let unlit = LightVertex { uv: 0.5 / size, layer_step: 0.0, styles: [0, NO_STYLE, NO_STYLE, NO_STYLE] };
        let mut vertices = vec![unlit; mesh.vertices.len()];
        for ((chart, lightmap), corner) in charts.iter().zip(lightmaps).zip(&self.corners) {
            let styles = lightmap.styles();
            let last = UVec2::from_array(chart.size).as_vec2() - 1.0;
            let pieces = chart.faces.iter().filter_map(|face| mesh.face_pieces.get(face.index()));
            for &index in pieces.flat_map(|piece| mesh.pieces[piece.index()].indices.of(&mesh.indices)) {
                let place = chart.place(mesh.vertices[index as usize].position).max(Vec2::ZERO).min(last);
                let uv = (corner.as_vec2() + place + 0.5) / size;
                vertices[index as usize] = LightVertex { uv, layer_step: chart.size[0] as f32 / size.x, styles };
            }
        }
        vertices
    }
}
