//! Lays the lightmaps out on shelves in one image, and points the mesh's vertices at them.

use crate::chart::Chart;
use glam::{UVec2, Vec2};
use portcullis_format::{LightVertex, Mesh, NO_STYLE};

pub struct Atlas<'a> {
    pub size: UVec2,
    charts: &'a [Chart],
    /// For each chart its layers' styles, then `NO_STYLE`.
    styles: Vec<[u8; 4]>,
    /// Where each chart's first layer starts. Its others follow to the right.
    corners: Vec<UVec2>,
}

/// The first row is set aside at full light, for the faces that take no lightmap.
const FIRST_SHELF: u32 = 1;

fn layer_count(styles: [u8; 4]) -> usize {
    styles.iter().take_while(|&&style| style != NO_STYLE).count()
}

impl<'a> Atlas<'a> {
    pub fn new(charts: &'a [Chart], styles: Vec<[u8; 4]>) -> Self {
        let size = |at: usize| UVec2::new(charts[at].size[0] * layer_count(styles[at]) as u32, charts[at].size[1]);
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
        Self { size: UVec2::new(width, height), charts, styles, corners }
    }

    /// The image. `luxel` is given a chart's index, the number of one of its layers, and a luxel's number in that.
    pub fn image<T: Copy>(&self, dark: T, full: T, luxel: impl Fn(usize, usize, usize) -> T) -> Vec<T> {
        let width = self.size.x as usize;
        let mut image = vec![dark; width * self.size.y as usize];
        image[..width].fill(full);
        for (index, chart) in self.charts.iter().enumerate() {
            let corner = self.corners[index].as_usizevec2();
            let [across, down] = chart.size.map(|side| side as usize);
            for layer in 0..layer_count(self.styles[index]) {
                for y in 0..down {
                    let row = &mut image[(corner.y + y) * width + corner.x + layer * across..][..across];
                    for (x, target) in row.iter_mut().enumerate() {
                        *target = luxel(index, layer, y * across + x);
                    }
                }
            }
        }
        image
    }

    pub fn vertices(&self, mesh: &Mesh) -> Vec<LightVertex> {
        let size = self.size.as_vec2();
        let unlit = LightVertex { uv: 0.5 / size, layer_step: 0.0, styles: [0, NO_STYLE, NO_STYLE, NO_STYLE] };
        let mut vertices = vec![unlit; mesh.vertices.len()];
        for ((chart, &styles), corner) in self.charts.iter().zip(&self.styles).zip(&self.corners) {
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
