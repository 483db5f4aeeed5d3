//! Tells one level from another, for whatever is kept beside a level and must not be used with the next.

use super::{checksum, read::directory};
use crate::level::section_name;
use crate::{Level, Section};
use bytemuck::cast_slice;
use std::fmt;

/// The file that a level was opened from, if any. It takes no part in comparing levels.
#[derive(Clone, Copy, Default)]
pub struct OpenedFrom<'a>(pub(crate) &'a [u8]);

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
        let tables = [
            Section::holding(section_name!(tree.models), &tree.models),
            Section::holding(section_name!(tree.nodes), &tree.nodes),
            Section::holding(section_name!(tree.leaves), &tree.leaves),
            Section::holding(section_name!(tree.leaf_faces), &tree.leaf_faces),
            Section::holding(section_name!(tree.cells), &tree.cells),
            Section::holding(section_name!(tree.faces), &tree.faces),
            Section::holding(section_name!(visibility.blocks), &visibility.blocks),
            Section::holding(section_name!(visibility.words), &visibility.words),
            Section::holding(section_name!(areas.areas), &areas.areas),
            Section::holding(section_name!(areas.cell_areas), &areas.cell_areas),
            Section::holding(section_name!(mesh.pieces), &mesh.pieces),
            Section::holding(section_name!(occlusion.nodes), &occlusion.nodes),
            Section::holding(section_name!(occlusion.occluders), &occlusion.occluders),
        ];
        let file = self.opened_from.0;
        let entries = directory(file).map_or(&[][..], |(_, entries)| entries);
        let hash = |section: Section| {
            if let Some(head) = section.head() {
                return head.checksum;
            }
            let table = section.bytes;
            let offset = table.as_ptr().addr().wrapping_sub(file.as_ptr().addr()) as u64;
            let stored = entries.iter().find(|entry| entry.offset == offset && entry.length == table.len() as u64);
            stored.map_or_else(|| checksum(table), |entry| entry.checksum)
        };
        checksum(cast_slice(&tables.map(hash)))
    }
}
