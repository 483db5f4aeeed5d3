//! Tells one level from another, for whatever is kept beside a level and must not be used with the next.

use super::{checksum, read::directory};
use crate::Level;
use bytemuck::cast_slice;
use std::fmt;

/// The file that a level was opened from, if any. It takes no part in comparing levels.
#[derive(Clone, Copy, Default)]
pub struct OpenedFrom<'a>(pub(super) &'a [u8]);

impl PartialEq for OpenedFrom<'_> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for OpenedFrom<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "OpenedFrom({} bytes)", self.0.len())
    }
}

impl Level<'_> {
    /// A hash of the tree, the PVS, the areas, the occluders and the mesh's pieces. Levels that differ in those have different ones.
    ///
    /// For a level that is as it was opened, it takes constant time.
    pub fn fingerprint(&self) -> u64 {
        let Self { tree, visibility, areas, mesh, occlusion, .. } = self;
        let tables: [&[u8]; 13] = [
            cast_slice(&tree.models),
            cast_slice(&tree.nodes),
            cast_slice(&tree.leaves),
            cast_slice(&tree.leaf_faces),
            cast_slice(&tree.cells),
            cast_slice(&tree.faces),
            cast_slice(&visibility.blocks),
            cast_slice(&visibility.words),
            cast_slice(&areas.areas),
            cast_slice(&areas.cell_areas),
            cast_slice(&mesh.pieces),
            cast_slice(&occlusion.nodes),
            cast_slice(&occlusion.occluders),
        ];
        let file = self.opened_from.0;
        let entries = directory(file).map_or(&[][..], |(_, entries)| entries);
        let hash = |table: &[u8]| {
            let offset = table.as_ptr().addr().wrapping_sub(file.as_ptr().addr()) as u64;
            let stored = entries.iter().find(|entry| entry.offset == offset && entry.length == table.len() as u64);
            stored.map_or_else(|| checksum(table), |entry| entry.checksum)
        };
        checksum(cast_slice(&tables.map(hash)))
    }
}
