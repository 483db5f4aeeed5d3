//! Quake 2's visibility lump: for each cluster, the clusters that it may see (PVS) and hear (PHS).

use crate::lumps::Bsp;
use crate::lumps::rows::{self, RowLump};
use portcullis_format::{CellId, Visibility};
use rayon::prelude::*;

impl Bsp {
    /// Replaces the lump by that of `visibility`, whose cells are the clusters.
    pub(in crate::lumps) fn set_cluster_visibility(&mut self, visibility: &Visibility) {
        let count = self.cluster_count();
        let seen_from = |cluster: usize| visibility.visible_from(CellId::new(cluster), count);
        let seen: Vec<Vec<u64>> =
            (0..count).into_par_iter().map(|cluster| rows::of_cells(seen_from(cluster), count)).collect();
        let coded_rows = |cluster: usize| {
            let mut heard = seen[cluster].clone();
            for other in seen_from(cluster) {
                for (word, more) in heard.iter_mut().zip(&seen[other.index()]) {
                    *word |= more;
                }
            }
            [rows::coded(&seen[cluster], count), rows::coded(&heard, count)]
        };
        let coded: Vec<[Vec<u8>; 2]> = (0..count).into_par_iter().map(coded_rows).collect();

        let header_size = (1 + 2 * count) * size_of::<u32>();
        let mut lump = RowLump::default();
        self.visibility = (count as u32).to_le_bytes().to_vec();
        for row in coded.iter().flatten() {
            self.visibility.extend(((header_size + lump.offset_of(row)) as u32).to_le_bytes());
        }
        self.visibility.extend(lump.bytes);
    }

    /// Where each cluster's two rows start. One that the lump does not reach has -1.
    pub(in crate::lumps) fn cluster_offsets(&self) -> impl Iterator<Item = [i32; 2]> {
        let (pairs, _) = self.visibility.get(size_of::<u32>()..).unwrap_or_default().as_chunks::<8>();
        pairs.iter().map(|&pair| bytemuck::cast(pair)).chain(std::iter::repeat([-1; 2])).take(self.cluster_count())
    }

    /// For Quake 2, which clusters may hear each other. It is empty for any other engine.
    pub fn hearing(&self) -> Visibility<'static> {
        if self.quake2.leaves.is_empty() {
            return Visibility::default();
        }
        rows::decoded(&self.visibility, &self.cluster_offsets().map(|[_, heard]| heard).collect::<Vec<_>>())
    }
}
