//! For each cell, the lights that the PVS lets it see.

use crate::samples::Packet;
use crate::setup::Setup;
use crate::setup::lamps::Photometry;
use crate::trace::Occluders;
use portcullis_format::{BrushFlags, CellFlags, CellId, Contents, MaterialFlags, ModelId, Visibility};
use portcullis_geom::simd::ones;
use rayon::prelude::*;

pub struct LightCulling {
    /// A row of bits for each cell, and a full one for points in none. The bit after the lamps' is the sky's.
    rows: Vec<u64>,
    row_length: usize,
    lamp_count: usize,
}

struct LampPlace {
    position: glam::Vec3,
    reach: f32,
    /// `NONE` if the PVS does not hide it.
    cell: CellId,
}

impl LightCulling {
    pub fn new(setup: &Setup, occluders: &Occluders, visibility: &Visibility) -> Self {
        let space = &setup.space;
        let tree = setup.space.tree;
        // Some brushes stop sight but not light, and then the PVS says nothing of where light goes.
        let misleads = space.scene.brushes.iter().any(|brush| {
            brush.model == ModelId::WORLD
                && brush.contents.intersects(Contents::VIS_BLOCKER | Contents::LIQUID)
                && !brush.flags.contains(BrushFlags::DETAIL)
        });
        let sees = |from, to| misleads || to == CellId::NONE || visibility.sees(from, to);

        let is_sky = |face: usize| setup.faces.of(face).flags.contains(MaterialFlags::SKY);
        let under_sky =
            tree.leaves.iter().filter(|leaf| leaf.faces.of(&tree.leaf_faces).iter().any(|face| is_sky(face.index())));
        let mut sky_cells: Vec<_> = under_sky.filter_map(|leaf| leaf.cell.some()).collect();
        sky_cells.dedup();
        if occluders.void_is_sky || (tree.models[0].faces.range().end..tree.faces.len()).any(is_sky) {
            sky_cells.insert(0, CellId::NONE);
        }
        let lamps: Vec<_> = (setup.lamps.iter())
            .map(|lamp| {
                let cell = space.cell(space.leaf(ModelId::WORLD, lamp.position), lamp.position);
                // The world does not shadow a lamp that is on other channels.
                let cell = if lamp.blocked_by & 1 == 0 { CellId::NONE } else { cell };
                LampPlace { position: lamp.position, reach: lamp.reach(setup.gate), cell }
            })
            .collect();

        let row_length = (lamps.len() + 1).div_ceil(64);
        let mut rows = vec![u64::MAX; row_length * (tree.cells.len() + 1)];
        rows.par_chunks_mut(row_length).zip(&tree.cells[..]).enumerate().for_each(|(id, (row, cell))| {
            let from = CellId::new(id);
            let bounds = cell.bounds;
            let lights = lamps.iter().map(|&LampPlace { position, reach, cell: to }| {
                let is_near = position.max(bounds.min).min(bounds.max).distance_squared(position) <= reach * reach;
                (is_near || cell.flags.contains(CellFlags::UNBOUNDED)) && sees(from, to)
            });
            row.fill(0);
            for (bit, is_seen) in lights.chain([sky_cells.iter().any(|&to| sees(from, to))]).enumerate() {
                row[bit / 64] |= u64::from(is_seen) << (bit % 64);
            }
        });
        Self { rows, row_length, lamp_count: lamps.len() }
    }

    fn word(&self, packet: &Packet, word: usize) -> u64 {
        let row = |cell: &CellId| cell.index().min(self.rows.len() / self.row_length - 1);
        packet.cells.iter().fold(0, |seen, cell| seen | self.rows[row(cell) * self.row_length + word])
    }

    /// The indices of the lamps that any of the samples may see.
    pub fn lamps(&self, packet: &Packet) -> impl Iterator<Item = usize> {
        let all = (0..self.row_length).flat_map(|word| ones(self.word(packet, word)).map(move |bit| word * 64 + bit));
        all.take_while(|&lamp| lamp < self.lamp_count)
    }

    pub fn has_sky(&self, packet: &Packet) -> bool {
        self.word(packet, self.lamp_count / 64) >> (self.lamp_count % 64) & 1 != 0
    }
}
