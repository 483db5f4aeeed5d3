//! Tables that follow almost wholly from the others, and so are stored as what a guess at each record gets wrong.
//!
//! Packing loses nothing, whatever the records are: a poor guess only takes more bytes. Guesses are part of the format.
//! They must give the same bits on every machine, and must not panic or take long on any tables.

mod coder;
mod light;
mod mesh;
mod occlusion;
mod pixels;
mod scene;
mod streams;
mod tree;

pub(crate) use streams::Head;

use crate::file::checksum;
use crate::level::section_name;
use crate::table::Storage;
use crate::{LazyTable, Level, OpenError, Section};
use bytemuck::{Pod, cast_slice};
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use streams::Streams;

/// The version of a section that is packed.
pub(crate) const PACKED: u32 = 2;

/// A way to turn a table into streams of bytes that deflate well, and back, given the rest of its level.
trait Codec<T> {
    fn pack(&self, level: &Level, records: &[T]) -> Streams;

    /// `None` if the streams are damaged.
    fn unpack(&self, level: &Level, head: Head, streams: &Streams) -> Option<Vec<T>>;
}

/// Derives from one list all that is done to the tables that may be packed.
macro_rules! packed_tables {
    ($($group:ident.$table:ident: $codec:expr, if $is_wanted:ident;)+) => {
        /// The sections that may be packed.
        pub(crate) const NAMES: &[&str] = &[$(section_name!($group.$table),)+];

        impl<'a> Level<'a> {
            /// The packed form of the table of this `name`; `None` if it is written as it is.
            pub(crate) fn pack(&self, name: &str) -> Option<Vec<u8>> {
                match name {
                    $(section_name!($group.$table) if self.$is_wanted() => Some(pack(self, &self.$group.$table, &$codec)),)+
                    _ => None,
                }
            }

            /// Takes a packed `section` of the file as the table of its name.
            pub(crate) fn adopt_packed(&mut self, section: Section<'a>, unpacked: &Unpacked) -> Result<(), OpenError> {
                match section.name {
                    $(section_name!($group.$table) => {
                        let unpack = |level: &Level, bytes: &[u8]| unpack(level, bytes, &$codec);
                        self.$group.$table = self.lazy_table(section_name!($group.$table), section.bytes, unpacked, unpack)?;
                    })+
                    _ => self.unknown.push(section),
                }
                Ok(())
            }

            /// The same level, borrowing every table as plain records.
            pub(crate) fn with_plain_tables(&self) -> Level<'_> {
                let mut level = self.borrowed();
                $(level.$group.$table = LazyTable::from(&*self.$group.$table);)+
                level
            }

            /// Unpacks every table.
            pub(crate) fn unpack(&self) -> Result<(), OpenError> {
                $(if self.$group.$table.len() != self.$group.$table.count() {
                    return Err(OpenError::damaged(section_name!($group.$table), "cannot be unpacked"));
                })+
                Ok(())
            }
        }
    };
}

// To be unpacked, each may read only those above it, and the tables that are never packed.
packed_tables! {
    scene.pixels: pixels::FromPictures, if has_pictures;
    scene.triangles: scene::triangles, if is_mostly_placed;
    scene.surfaces: scene::surfaces, if is_mostly_placed;
    scene.colours: scene::colours, if is_mostly_placed;
    scene.emission_uvs: scene::emission_uvs, if is_mostly_placed;
    scene.source_triangles: scene::source_triangles, if is_mostly_placed;
    tree.faces: tree::faces, if is_mostly_placed;
    tree.vertices: tree::vertices, if is_mostly_placed;
    tree.corners: tree::corners, if is_mostly_placed;
    tree.leaf_faces: tree::leaf_faces, if is_mostly_placed;
    occlusion.faces: occlusion::faces, if is_mostly_placed;
    occlusion.nodes: occlusion::nodes, if is_mostly_placed;
    occlusion.occluders: occlusion::occluders, if is_mostly_placed;
    occlusion.edges: occlusion::edges, if is_mostly_placed;
    mesh.face_pieces: mesh::face_pieces, if is_mostly_placed;
    mesh.pieces: mesh::pieces, if is_mostly_placed;
    mesh.indices: mesh::indices, if is_mostly_placed;
    mesh.vertices: mesh::vertices, if is_mostly_placed;
    mesh.colours: mesh::colours, if is_mostly_placed;
    mesh.emission_uvs: mesh::emission_uvs, if is_mostly_placed;
    light.vertices: light::vertices, if is_mostly_placed;
}

impl<'a> Level<'a> {
    /// Whether instances make up most of it. Otherwise its tables are worth more ready to use than small.
    pub(crate) fn is_mostly_placed(&self) -> bool {
        let scene = &self.scene;
        let placed: u64 = scene.prototype_instances.iter().map(|instance| u64::from(instance.triangles.count)).sum();
        scene.triangles.count() > 0 && 2 * placed >= (scene.triangles.count() + scene.sides.len()) as u64
    }

    fn has_pictures(&self) -> bool {
        !self.scene.pictures.is_empty()
    }

    fn lazy_table<T: Pod + Send + Sync>(
        &self,
        name: &'static str,
        bytes: &'a [u8],
        unpacked: &Unpacked,
        unpack: fn(&Level, &[u8]) -> Option<Vec<T>>,
    ) -> Result<LazyTable<'a, T>, OpenError> {
        let head = Head::of(bytes).ok_or_else(|| OpenError::damaged(name, "is cut short"))?;
        let records = unpacked.place_for(name);
        let file = self.opened_from.0;
        Ok(LazyTable(Storage::Packed(Packed { head, bytes, file, records, others: unpacked.clone(), unpack })))
    }
}

fn pack<T: Pod>(level: &Level, records: &[T], codec: &impl Codec<T>) -> Vec<u8> {
    let head = Head { count: records.len() as u64, checksum: checksum(cast_slice(records)) };
    streams::join(head, &codec.pack(level, records))
}

fn unpack<T>(level: &Level, bytes: &[u8], codec: &impl Codec<T>) -> Option<Vec<T>> {
    codec.unpack(level, Head::of(bytes)?, &streams::split(bytes)?)
}

/// A table that is packed in a file.
#[derive(Clone)]
pub(crate) struct Packed<'a, T> {
    head: Head,
    pub bytes: &'a [u8],
    /// It is unpacked against this, and not against its level, which may have been changed since it was opened.
    file: &'a [u8],
    records: Arc<OnceLock<Vec<T>>>,
    others: Unpacked,
    unpack: fn(&Level, &[u8]) -> Option<Vec<T>>,
}

impl<T> Packed<'_, T> {
    #[inline]
    pub fn count(&self) -> usize {
        self.head.count as usize
    }

    pub fn at_hand(&self) -> Option<&[T]> {
        self.records.get().map(Vec::as_slice)
    }

    #[inline]
    pub fn records(&self) -> &[T] {
        self.records.get_or_init(|| {
            let level = Level::open_trusted_with(self.file, &self.others).ok();
            level.and_then(|level| (self.unpack)(&level, self.bytes)).unwrap_or_default()
        })
    }
}

/// Each table's `OnceLock<Vec<T>>`, by its name.
type Places = BTreeMap<&'static str, Arc<dyn Any + Send + Sync>>;

/// Keeps what has been unpacked of one file, for the next time that it is [opened](Level::open_trusted_with).
#[derive(Clone, Debug, Default)]
pub struct Unpacked(OnceLock<Arc<Mutex<Places>>>);

impl Unpacked {
    fn place_for<T: Send + Sync + 'static>(&self, name: &'static str) -> Arc<OnceLock<Vec<T>>> {
        let mut places = self.0.get_or_init(Arc::default).lock().unwrap_or_else(PoisonError::into_inner);
        let place = places.entry(name).or_insert_with(|| Arc::new(OnceLock::<Vec<T>>::new()));
        place.clone().downcast().expect("a table has one type of record")
    }
}
