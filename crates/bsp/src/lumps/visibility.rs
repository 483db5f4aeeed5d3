//! A BSP's visibility rows and the ambient sound levels that follow from them.

use super::rows::{self, RowLump};
use super::{Bsp, Leaf};
use crate::Engine;
use portcullis_format::{CellId, Visibility};
use rayon::prelude::*;

/// Which surfaces make ambient sound in the leaves that may see them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ambience {
    /// Textures named `sky…`.
    pub sky: bool,
    /// Textures named `*water…` or `*04water…`.
    pub water: bool,
    /// Textures named `*slime…`, which sound like water.
    pub slime: bool,
    /// Textures named `*lava…`.
    pub lava: bool,
    /// The texinfos of `_noambient` brushes, which make none.
    pub silent_tex_infos: Vec<u32>,
}

impl Default for Ambience {
    fn default() -> Self {
        Self { sky: true, water: true, slime: true, lava: true, silent_tex_infos: Vec::new() }
    }
}

/// The four levels of [`Leaf::ambient`] as one number, so that sounds combine with `|`.
type Sounds = u32;

impl Ambience {
    fn of_texture(&self, name: &[u8]) -> Sounds {
        let [water, sky, lava] = [0, 1, 3].map(|channel| 0xff << (8 * channel));
        let sources: [(&[u8], _, Sounds); 5] = [
            (b"sky", self.sky, sky),
            (b"*water", self.water, water),
            (b"*04water", self.water, water),
            (b"*slime", self.slime, water),
            (b"*lava", self.lava, lava),
        ];
        let begins = |prefix: &[u8]| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        sources.into_iter().find(|&(prefix, is_on, _)| is_on && begins(prefix)).map_or(0, |(.., sounds)| sounds)
    }

    fn of_tex_infos(&self, bsp: &Bsp) -> Vec<Sounds> {
        // Half-Life makes its sounds with entities.
        if bsp.engine == Engine::HalfLife {
            return Vec::new();
        }
        let names = bsp.tex_infos.iter().map(|info| bsp.texture_name(info.texture).unwrap_or_default());
        let mut sounds: Vec<_> = names.map(|name| self.of_texture(name)).collect();
        for &silent in &self.silent_tex_infos {
            if let Some(sounds) = sounds.get_mut(silent as usize) {
                *sounds = 0;
            }
        }
        sounds
    }
}

impl Bsp {
    /// For each of the [`world_leaves`](Self::world_leaves), its cluster: its bit in the visibility rows.
    ///
    /// Only in Quake 2 do leaves share a cluster, or have none.
    pub fn leaf_clusters(&self) -> Vec<CellId> {
        let count = self.world_leaves().len();
        if self.engine != Engine::Quake2 {
            return (0..count).map(CellId::new).collect();
        }
        let cluster = |number: i32| usize::try_from(number).ok().filter(|&number| number < count);
        let leaves = self.quake2.leaves.iter().skip(1).take(count);
        leaves.map(|leaf| cluster(leaf.cluster).map_or(CellId::NONE, CellId::new)).collect()
    }

    /// How many bits a visibility row has.
    pub fn cluster_count(&self) -> usize {
        self.leaf_clusters().into_iter().filter_map(CellId::some).max().map_or(0, |last| last.index() + 1)
    }

    /// Replaces the visibility rows and the ambient sound levels. The faces, leaves and world model must be in place.
    ///
    /// `leaf_cells` gives the cell of each of the [`world_leaves`](Self::world_leaves), so its first is leaf 1's.
    /// A leaf with [`CellId::NONE`] sees everything, is silent, and is seen by no other.
    ///
    /// In Quake 2 the cells must be the clusters. Its leaves have no sounds, and it gets a row for hearing too.
    pub fn set_visibility(&mut self, visibility: &Visibility, leaf_cells: &[CellId], ambience: &Ambience) {
        if self.engine == Engine::Quake2 {
            return self.set_cluster_visibility(visibility);
        }
        let cell_count = leaf_cells.iter().filter_map(|cell| cell.some()).max().map_or(0, |last| last.index() + 1);
        let leaf_count = self.world_leaves().len();
        let tex_info_sounds = ambience.of_tex_infos(self);
        let leaf_sounds = |leaf: &Leaf| {
            let faces = self.faces_of(leaf).iter().filter_map(|&face| self.faces.get(face as usize));
            faces.filter_map(|face| tex_info_sounds.get(face.tex_info as usize)).fold(0, |all, sounds| all | sounds)
        };

        // Each cell's sounds, and its leaves as the bits that they set in the words of a row.
        let mut cells: Vec<(Sounds, Vec<(usize, u64)>)> = vec![Default::default(); cell_count];
        for (index, (leaf, cell)) in self.world_leaves().iter().zip(leaf_cells).enumerate() {
            let Some((sounds, words)) = cells.get_mut(cell.index()) else { continue };
            *sounds |= leaf_sounds(leaf);
            match words.last_mut() {
                Some((word, bits)) if *word == index / 64 => *bits |= 1 << (index % 64),
                _ => words.push((index / 64, 1 << (index % 64))),
            }
        }

        let row = |from: usize| {
            let mut heard = 0;
            let mut row = vec![0_u64; leaf_count.div_ceil(64)];
            for cell in visibility.visible_from(CellId::new(from), cell_count) {
                let (sounds, words) = &cells[cell.index()];
                heard |= sounds;
                for &(word, bits) in words.iter() {
                    row[word] |= bits;
                }
            }
            (heard, rows::coded(&row, leaf_count))
        };
        let rows: Vec<(Sounds, Vec<u8>)> = (0..cell_count).into_par_iter().map(row).collect();

        let mut lump = RowLump::default();
        for (leaf, cell) in self.leaves.iter_mut().skip(1).take(leaf_count).zip(leaf_cells) {
            let row = rows.get(cell.index());
            leaf.visibility_offset = row.map_or(-1, |(_, row)| lump.offset_of(row) as i32);
            leaf.ambient = row.map_or([0; 4], |(heard, _)| heard.to_le_bytes());
        }
        self.visibility = lump.bytes;
    }

    /// The rows as they are stored, with each [cluster](Self::leaf_clusters) as a cell.
    pub fn cluster_visibility(&self) -> Visibility<'static> {
        let offsets: Vec<i32> = if self.engine == Engine::Quake2 {
            self.cluster_offsets().map(|[seen, _]| seen).collect()
        } else {
            self.world_leaves().iter().map(|leaf| leaf.visibility_offset).collect()
        };
        rows::decoded(&self.visibility, &offsets)
    }
}
