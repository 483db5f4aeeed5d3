//! A whole level, and the list of its sections.

use crate::stage::Error;
use crate::{
    Areas, Collision, Lighting, Mesh, Mirrors, Occlusion, OpenError, OpenedFrom, Scene, Table, Tree, Visibility,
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

/// Whether a section stays in a stripped file.
#[derive(PartialEq)]
enum Needed {
    ToPlay,
    ToCompile,
}

/// Derives from one list all that is done to every section. A section is named `group.table`.
macro_rules! sections {
    ($($group:ident { $($table:ident: $needed:ident,)+ })+) => {
        impl<'a> Level<'a> {
            /// The sections that hold anything, in the order in which they are written.
            pub fn sections(&self) -> Vec<Section<'_>> {
                let known = [$($(Section::of(section_name!($group.$table), &self.$group.$table),)+)+];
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
                $($(if Needed::$needed == Needed::ToCompile {
                    self.$group.$table = Table::default();
                })+)+
            }

            /// The same level, borrowing every table from this one.
            pub fn borrowed(&self) -> Level<'_> {
                let Self { units_per_metre, stripped, opened_from, .. } = *self;
                let unknown = self.unknown.clone();
                let mut level = Level { units_per_metre, stripped, unknown, opened_from, ..Level::default() };
                $($(level.$group.$table = Table::Borrowed(&self.$group.$table);)+)+
                level
            }

            /// The same level, owning every table. Sections that this version does not know are left out.
            pub fn into_owned(self) -> Level<'static> {
                let Self { units_per_metre, stripped, .. } = self;
                let mut level = Level { units_per_metre, stripped, ..Level::default() };
                $($(level.$group.$table = Table::Owned(self.$group.$table.into_owned());)+)+
                level
            }

            /// Takes `section` as the table of its name.
            pub(crate) fn adopt(&mut self, section: Section<'a>) -> Result<(), OpenError> {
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
        text: ToPlay,
        files: ToPlay,
        entities: ToPlay,
        properties: ToPlay,
        occupants: ToCompile,
        brushes: ToCompile,
        sides: ToCompile,
        triangles: ToCompile,
        surfaces: ToPlay,
        materials: ToPlay,
        images: ToPlay,
        pixels: ToPlay,
        palettes: ToPlay,
        game: ToCompile,
        game_contents: ToCompile,
        game_materials: ToCompile,
        finishes: ToPlay,
        colours: ToCompile,
        emission_uvs: ToCompile,
        instances: ToCompile,
        source_triangles: ToCompile,
        source_roots: ToCompile,
        source_nodes: ToCompile,
        source_meshes: ToCompile,
        source_primitives: ToCompile,
        source_attributes: ToCompile,
        source_numbers: ToCompile,
        source_indices: ToCompile,
        source_materials: ToCompile,
        source_images: ToCompile,
        source_bytes: ToCompile,
    }
    tree {
        models: ToPlay,
        nodes: ToPlay,
        node_bounds: ToPlay,
        leaves: ToPlay,
        leaf_faces: ToPlay,
        cells: ToPlay,
        portals: ToCompile,
        portal_points: ToCompile,
        faces: ToPlay,
        corners: ToPlay,
        vertices: ToPlay,
        leak_path: ToCompile,
    }
    mesh {
        vertices: ToPlay,
        indices: ToPlay,
        pieces: ToPlay,
        model_pieces: ToPlay,
        face_pieces: ToPlay,
        colours: ToPlay,
        emission_uvs: ToPlay,
    }
    collision {
        roots: ToPlay,
        nodes: ToPlay,
        solids: ToPlay,
        planes: ToPlay,
        more_planes: ToPlay,
        points: ToPlay,
        triangles: ToPlay,
    }
    occlusion {
        nodes: ToPlay,
        faces: ToPlay,
        occluders: ToPlay,
        model_occluders: ToPlay,
        edges: ToPlay,
    }
    mirrors {
        mirrors: ToPlay,
        faces: ToPlay,
        cells: ToPlay,
    }
    areas {
        areas: ToPlay,
        neighbours: ToPlay,
        cell_areas: ToPlay,
    }
    visibility {
        rows: ToPlay,
        blocks: ToPlay,
        words: ToPlay,
    }
    light {
        bake: ToPlay,
        atlas: ToPlay,
        vertices: ToPlay,
        off_styles: ToPlay,
        probe_places: ToPlay,
        probes: ToPlay,
        exposure: ToPlay,
        hdr_atlas: ToPlay,
        hdr_probes: ToPlay,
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
    /// If it is stripped, or has no tree.
    pub fn require_tree(&self) -> Result<(), Error> {
        if self.stripped {
            Err(Error::Stripped)
        } else if !self.has_tree() {
            Err(Error::NoTree)
        } else {
            Ok(())
        }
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
    /// The version of every known section.
    const VERSION: u32 = 1;

    fn of<T: Pod>(name: &'a str, records: &'a [T]) -> Self {
        Self { name, version: Self::VERSION, record_size: size_of::<T>() as u32, bytes: bytemuck::cast_slice(records) }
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
        self.bytes.len() / self.record_size.max(1) as usize
    }
}
