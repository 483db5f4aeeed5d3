//! Typed indices into the tables.

use std::ops::Range;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)+) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name(pub u32);

        impl $name {
            /// Stands for no record, in the fields that say they allow it.
            pub const NONE: Self = Self(u32::MAX);

            /// The id of the record at `index`.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its position in the table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// `None` for [`Self::NONE`].
            #[inline]
            pub fn some(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
        }
    )+};
}

ids! {
    /// Indexes [`Scene::files`](crate::Scene::files).
    FileId,
    /// Indexes [`Scene::entities`](crate::Scene::entities).
    EntityId,
    /// Indexes [`Scene::brushes`](crate::Scene::brushes).
    BrushId,
    /// Indexes [`Scene::sides`](crate::Scene::sides).
    SideId,
    /// Indexes [`Scene::triangles`](crate::Scene::triangles).
    TriangleId,
    /// Indexes [`Scene::prototypes`](crate::Scene::prototypes).
    PrototypeId,
    /// Indexes [`Scene::surfaces`](crate::Scene::surfaces).
    SurfaceId,
    /// Indexes [`Scene::materials`](crate::Scene::materials).
    MaterialId,
    /// Indexes [`Scene::images`](crate::Scene::images).
    ImageId,
    /// Indexes [`Scene::palettes`](crate::Scene::palettes).
    PaletteId,
    /// Indexes [`Tree::models`](crate::Tree::models).
    ModelId,
    /// Indexes [`Tree::nodes`](crate::Tree::nodes).
    NodeId,
    /// Indexes [`Tree::leaves`](crate::Tree::leaves).
    LeafId,
    /// Indexes [`Tree::cells`](crate::Tree::cells).
    CellId,
    /// Indexes [`Tree::faces`](crate::Tree::faces).
    FaceId,
    /// Indexes [`Tree::vertices`](crate::Tree::vertices).
    VertexId,
    /// Indexes [`Mesh::pieces`](crate::Mesh::pieces).
    PieceId,
    /// Indexes [`Areas::areas`](crate::Areas::areas).
    AreaId,
    /// Indexes [`Mirrors::mirrors`](crate::Mirrors::mirrors).
    MirrorId,
}

impl ModelId {
    /// The static world.
    pub const WORLD: Self = Self(0);
}

record! {
    /// Consecutive records of one table.
    #[derive(Eq, Hash)]
    pub struct Run {
        /// The index of the first.
        pub first: u32,
        /// How many.
        pub count: u32,
    }
}

impl Run {
    /// Adds `items` to the end of `table` and names where they went.
    pub fn append<T>(table: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let first = table.len();
        table.extend(items);
        (first..table.len()).into()
    }

    /// The indices.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.first as usize..self.first.saturating_add(self.count) as usize
    }

    /// The records; none if the run reaches past the end of `table`.
    #[inline]
    pub fn of<T>(self, table: &[T]) -> &[T] {
        table.get(self.range()).unwrap_or_default()
    }
}

impl From<Range<usize>> for Run {
    fn from(range: Range<usize>) -> Self {
        Self { first: range.start as u32, count: range.len() as u32 }
    }
}
