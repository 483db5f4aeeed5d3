//! A whole level, and the list of its sections.

use crate::pack::{self, Head, PACKED};
use crate::stage::{Diagnostic, Error};
use crate::table::AnyTable;
use crate::{
    Areas, Collision, Lighting, Mesh, Mirrors, Occlusion, OpenError, OpenedFrom, Scene, Tree, Unpacked, Visibility,
};
use bytemuck::Pod;

/// Everything in a `.cull` file. The tables of a stage that has not run are empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Level<'a> {
    /// How many map units make a metre.
    pub units_per_metre: f32,
    /// Whether [`strip`](Self::strip) has removed what only the compile stages need.
    pub stripped: bool,
    /// What the source files say.
    pub scene: Scene<'a>,
    /// Leaves, cells, portals and faces.
    pub tree: Tree<'a>,
    /// What each cell may see.
    pub visibility: Visibility<'a>,
    /// The faces as triangles.
    pub mesh: Mesh<'a>,
    /// What culling from the eye needs.
    pub occlusion: Occlusion<'a>,
    /// The faces that reflect.
    pub mirrors: Mirrors<'a>,
    /// What rays and sweeps are tested against.
    pub collision: Collision<'a>,
    /// What area portals divide.
    pub areas: Areas<'a>,
    /// Lightmaps and probes.
    pub light: Lighting<'a>,
    /// Sections that this version does not know. They are written back unchanged.
    pub unknown: Vec<Section<'a>>,
    /// The file that it was opened from, if any.
    pub opened_from: OpenedFrom<'a>,
}

/// One table as bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// One to 32 printable ASCII characters, such as `tree.nodes`.
    pub name: &'a str,
    /// Of its records' layout, counted from 1.
    pub version: u32,
    /// In bytes; never zero.
    pub record_size: u32,
    /// Its records.
    pub bytes: &'a [u8],
}

/// What a section is for, which decides whether it stays in a stripped file.
enum Purpose {
    Playing,
    Compiling,
    /// To compile, and to unpack the other tables if they are packed.
    Unpacking,
}

impl Purpose {
    fn stays(self, is_packed: bool) -> bool {
        match self {
            Self::Playing => true,
            Self::Compiling => false,
            Self::Unpacking => is_packed,
        }
    }
}

/// Derives from one list all that is done to every section. A section is named `group.table`.
macro_rules! sections {
    ($($group:ident { $($table:ident: $purpose:ident,)+ })+) => {
        impl<'a> Level<'a> {
            /// The sections that hold anything, in the order in which they are written. Those that were packed in the
            /// file that it was opened from are given packed.
            pub fn sections(&self) -> Vec<Section<'_>> {
                let known = [$($(Section::holding(section_name!($group.$table), &self.$group.$table),)+)+];
                known.into_iter().filter(|section| !section.bytes.is_empty()).chain(self.unknown.clone()).collect()
            }

            /// Every section that this version knows, without records.
            pub fn known_sections() -> Vec<Section<'static>> {
                let empty = Level::default();
                vec![$($(Section::of(section_name!($group.$table), none_of(&empty.$group.$table)),)+)+]
            }

            /// Removes what only the compile stages need, for shipping.
            pub fn strip(&mut self) {
                self.stripped = true;
                let is_packed = self.is_mostly_placed();
                $($(if !Purpose::$purpose.stays(is_packed) {
                    self.$group.$table = Default::default();
                })+)+
            }

            /// The same level, borrowing every table from this one.
            pub fn borrowed(&self) -> Level<'_> {
                let Self { units_per_metre, stripped, opened_from, .. } = *self;
                let unknown = self.unknown.clone();
                let mut level = Level { units_per_metre, stripped, unknown, opened_from, ..Level::default() };
                $($(level.$group.$table = self.$group.$table.borrowed();)+)+
                level
            }

            /// The same level, owning every table. Sections that this version does not know are left out.
            pub fn into_owned(self) -> Level<'static> {
                let Self { units_per_metre, stripped, .. } = self;
                let mut level = Level { units_per_metre, stripped, ..Level::default() };
                $($(level.$group.$table = self.$group.$table.into_owned().into();)+)+
                level
            }

            /// Takes `section` as the table of its name.
            pub(crate) fn adopt(&mut self, section: Section<'a>, unpacked: &Unpacked) -> Result<(), OpenError> {
                if section.is_packed() {
                    return self.adopt_packed(section, unpacked);
                }
                match section.name {
                    $($(section_name!($group.$table) => self.$group.$table = section.records()?.into(),)+)+
                    _ => self.unknown.push(section),
                }
                Ok(())
            }
        }
    };
}

fn none_of<'a, T>(_: &[T]) -> &'a [T] {
    &[]
}

macro_rules! section_name {
    ($group:ident.$table:ident) => {
        concat!(stringify!($group), ".", stringify!($table))
    };
}
pub(crate) use section_name;

sections! {
    scene {
        text: Playing,
        files: Playing,
        entities: Playing,
        properties: Playing,
        occupants: Compiling,
        brushes: Compiling,
        sides: Compiling,
        triangles: Unpacking,
        surfaces: Playing,
        materials: Playing,
        images: Playing,
        pixels: Playing,
        palettes: Playing,
        game: Compiling,
        game_contents: Compiling,
        game_materials: Compiling,
        finishes: Playing,
        colours: Unpacking,
        emission_uvs: Unpacking,
        instances: Compiling,
        source_triangles: Compiling,
        source_roots: Compiling,
        source_nodes: Compiling,
        source_meshes: Compiling,
        source_primitives: Compiling,
        source_attributes: Compiling,
        source_numbers: Compiling,
        source_indices: Compiling,
        source_materials: Compiling,
        source_images: Compiling,
        source_bytes: Compiling,
        pictures: Playing,
        picture_files: Playing,
        prototypes: Playing,
        prototype_parts: Playing,
        prototype_indices: Playing,
        prototype_vertices: Playing,
        prototype_colours: Playing,
        prototype_emission_uvs: Playing,
        prototype_instances: Playing,
        prototype_gaps: Playing,
    }
    tree {
        models: Playing,
        nodes: Playing,
        node_bounds: Playing,
        leaves: Playing,
        leaf_faces: Playing,
        cells: Playing,
        portals: Compiling,
        portal_points: Compiling,
        faces: Playing,
        corners: Playing,
        vertices: Playing,
        leak_path: Compiling,
    }
    mesh {
        vertices: Playing,
        indices: Playing,
        pieces: Playing,
        model_pieces: Playing,
        face_pieces: Playing,
        colours: Playing,
        emission_uvs: Playing,
    }
    collision {
        roots: Playing,
        nodes: Playing,
        solids: Playing,
        planes: Playing,
        more_planes: Playing,
        points: Playing,
        triangles: Playing,
        instances: Playing,
        gaps: Playing,
    }
    occlusion {
        nodes: Playing,
        faces: Playing,
        occluders: Playing,
        model_occluders: Playing,
        edges: Playing,
    }
    mirrors {
        mirrors: Playing,
        faces: Playing,
        cells: Playing,
    }
    areas {
        areas: Playing,
        neighbours: Playing,
        cell_areas: Playing,
    }
    visibility {
        rows: Playing,
        blocks: Playing,
        words: Playing,
    }
    light {
        bake: Playing,
        atlas: Playing,
        vertices: Playing,
        off_styles: Playing,
        probe_places: Playing,
        probes: Playing,
        exposure: Playing,
        hdr_atlas: Playing,
        hdr_probes: Playing,
    }
}

impl Level<'_> {
    /// Whether the tree stage has run.
    pub fn has_tree(&self) -> bool {
        !self.tree.models.is_empty()
    }

    /// Checks that it has all that the stages after the tree need.
    ///
    /// # Errors
    /// If it is stripped, has no tree, or has packed tables that are damaged.
    pub fn require_tree(&self) -> Result<(), Error> {
        if self.stripped {
            Err(Error::Stripped)
        } else if !self.has_tree() {
            Err(Error::NoTree)
        } else {
            self.require_unpacked()
        }
    }

    /// Unpacks and [checks](Self::check) it if any table is packed, since opening checks only the others.
    ///
    /// # Errors
    /// If it is damaged.
    pub fn require_unpacked(&self) -> Result<(), Error> {
        if self.sections().iter().any(Section::is_packed) {
            self.check().map_err(|error| Diagnostic::error(error.to_string()))?;
        }
        Ok(())
    }
}

impl Default for Level<'_> {
    fn default() -> Self {
        Self {
            units_per_metre: 32.0,
            stripped: false,
            scene: Scene::default(),
            tree: Tree::default(),
            visibility: Visibility::default(),
            mesh: Mesh::default(),
            occlusion: Occlusion::default(),
            mirrors: Mirrors::default(),
            collision: Collision::default(),
            areas: Areas::default(),
            light: Lighting::default(),
            unknown: Vec::new(),
            opened_from: OpenedFrom::default(),
        }
    }
}

impl<'a> Section<'a> {
    /// The version of every known section that is not packed.
    const VERSION: u32 = 1;

    fn of<T: Pod>(name: &'a str, records: &'a [T]) -> Self {
        Self { name, version: Self::VERSION, record_size: size_of::<T>() as u32, bytes: bytemuck::cast_slice(records) }
    }

    pub(crate) fn packed(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, version: PACKED, record_size: 1, bytes }
    }

    pub(crate) fn holding(name: &'a str, table: &'a impl AnyTable) -> Self {
        match table.packed_bytes() {
            Some(bytes) => Self::packed(name, bytes),
            None => Self::of(name, table.records_at_hand().unwrap_or_default()),
        }
    }

    /// Whether its bytes are its records in packed form.
    pub fn is_packed(&self) -> bool {
        self.version == PACKED && self.record_size == 1 && pack::NAMES.contains(&self.name)
    }

    /// `None` unless it is packed.
    pub(crate) fn head(&self) -> Option<Head> {
        self.is_packed().then(|| Head::of(self.bytes))?
    }

    fn records<T: Pod>(&self) -> Result<&'a [T], OpenError> {
        if self.version > Self::VERSION {
            return Err(OpenError::NewerSection { section: self.name.into(), version: self.version });
        }
        let records = bytemuck::try_cast_slice(self.bytes).ok();
        records
            .filter(|_| self.version == Self::VERSION && self.record_size as usize == size_of::<T>())
            .ok_or_else(|| OpenError::damaged(self.name, "has records of the wrong size or version"))
    }

    /// How many records it holds.
    pub fn count(&self) -> usize {
        self.head().map_or(self.bytes.len() / self.record_size.max(1) as usize, |head| head.count as usize)
    }
}
