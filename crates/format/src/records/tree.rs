//! The tree: convex leaves, the cells and portals that visibility works on, and the faces between.

use crate::{
    CellId, Contents, EntityId, FaceId, LazyTable, LeafId, NodeId, Run, SideId, SurfaceId, Table, TriangleId, VertexId,
};
use glam::Vec3;
use portcullis_geom::{Aabb, Plane, Sphere};

/// The tree stage's result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree<'a> {
    /// The world, then one for each brush entity.
    pub models: Table<'a, Model>,
    /// Model by model, depth first and front first, so a child's index is above its parent's.
    pub nodes: Table<'a, Node>,
    /// One for each node.
    pub node_bounds: Table<'a, NodeBounds>,
    /// [`LeafId::SOLID`], then the others in the order of the nodes.
    pub leaves: Table<'a, Leaf>,
    /// The faces that each leaf lists.
    pub leaf_faces: LazyTable<'a, FaceId>,
    /// The world's cells, in the order of the nodes.
    pub cells: Table<'a, Cell>,
    /// The openings between cells.
    pub portals: Table<'a, Portal>,
    /// The portals' corners.
    pub portal_points: Table<'a, Vec3>,
    /// In the order of the nodes.
    pub faces: LazyTable<'a, Face>,
    /// The faces' corners.
    pub corners: LazyTable<'a, VertexId>,
    /// Welded: faces that meet share their vertices.
    pub vertices: LazyTable<'a, Vec3>,
    /// A path from an occupant to the void; empty if the level is sealed.
    pub leak_path: Table<'a, Vec3>,
}

impl Tree<'_> {
    /// The leaf below `child` that holds `point`. A damaged tree gives [`LeafId::SOLID`].
    #[inline]
    pub fn leaf_below(&self, mut child: Child, point: Vec3) -> LeafId {
        for _ in 0..self.nodes.len() {
            // A leaf's number has its top bit set, and so is past the last node.
            let Some(node) = self.nodes.get(child.0 as usize) else { break };
            child = node.children[usize::from(node.plane.distance_to(point) < 0.0)];
        }
        match child.get() {
            Subtree::Leaf(leaf) => leaf,
            Subtree::Node(_) => LeafId::SOLID,
        }
    }

    /// The corners of `face`.
    #[inline]
    pub fn positions(&self, face: &Face) -> impl Iterator<Item = Vec3> + Clone + use<'_> {
        let vertices = &*self.vertices;
        face.corners.of(&self.corners).iter().map(|corner| vertices.get(corner.index()).copied().unwrap_or_default())
    }

    /// That of `face`, in square units.
    #[inline]
    pub fn area(&self, face: &Face) -> f32 {
        let mut corners = self.positions(face);
        let first = corners.next().unwrap_or_default();
        let fan = corners.clone().zip(corners.skip(1)).map(|(a, b)| (a - first).cross(b - first));
        fan.sum::<Vec3>().length() / 2.0
    }
}

impl Face {
    /// Which of the six directions along the axes it is turned to most: +x, -x, +y, -y, +z or -z.
    #[inline]
    pub fn facing(&self) -> u8 {
        let axis = self.plane.normal.abs().max_position();
        2 * axis as u8 + u8::from(self.plane.normal[axis] < 0.0)
    }
}

impl LeafId {
    /// The one leaf that stands for all solid space. It is in no cell and lists no face.
    pub const SOLID: Self = Self(0);
}

/// A reference to a node or a leaf; the top bit marks a leaf.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Child(pub u32);

/// What a [`Child`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subtree {
    /// Space is divided further.
    Node(NodeId),
    /// It is not.
    Leaf(LeafId),
}

impl Child {
    const LEAF: u32 = 1 << 31;

    /// What it refers to.
    #[inline]
    pub fn get(self) -> Subtree {
        if self.0 & Self::LEAF == 0 {
            Subtree::Node(NodeId(self.0))
        } else {
            Subtree::Leaf(LeafId(self.0 ^ Self::LEAF))
        }
    }
}

impl From<NodeId> for Child {
    fn from(node: NodeId) -> Self {
        Self(node.0)
    }
}

impl From<LeafId> for Child {
    fn from(leaf: LeafId) -> Self {
        Self(leaf.0 | Self::LEAF)
    }
}

flags! {
    /// What is special about a cell.
    pub struct CellFlags {
        /// It reaches out into the void, past the world's bounds, where its portals stop.
        const UNBOUNDED = 1;
        /// It lies behind the one-sided walls of a mesh, which hide nothing from it. The space before them
        /// in the same room is another cell.
        const BEHIND_WALLS = 1 << 1;
        /// It is the part of the cell before it that is close around a mesh's thick walls, and is seen when that is. An
        /// eye in it may be inside a wall, so it is flagged as behind the walls too.
        const LINING = 1 << 2;
    }
}

record! {
    /// A rigid piece of the level with a tree of its own.
    pub struct Model {
        /// The top of its tree.
        pub root: Child,
        /// The entity that owns it.
        pub entity: EntityId,
        /// In [`Tree::faces`].
        pub faces: Run,
        /// Around all its brushes, unseen ones too. An eye outside the world's bounds may see any cell.
        pub bounds: Aabb,
    }

    /// A division of space by a plane.
    pub struct Node {
        /// The divider. Its normal's largest component is positive.
        pub plane: Plane,
        /// What is in front or on the plane, and what is behind.
        pub children: [Child; 2],
        /// In [`Tree::faces`]: those that lie on the plane, facing either way, and the triangles that were kept
        /// whole and lie wholly in no node below.
        pub faces: Run,
    }

    /// Two volumes, each around a node's open leaves, its own faces and every face below it.
    pub struct NodeBounds {
        /// The box.
        pub aabb: Aabb,
        /// The sphere.
        pub sphere: Sphere,
    }

    /// A convex volume with the same contents throughout. Clip brushes are not in the tree.
    pub struct Leaf {
        /// What fills it.
        pub contents: Contents,
        /// The cell it is part of; `NONE` where no eye can be, and outside the world model.
        pub cell: CellId,
        /// In [`Tree::leaf_faces`]: the faces to draw when it is visible.
        pub faces: Run,
        /// Around the leaf and those faces.
        pub bounds: Aabb,
    }

    /// A convex volume that visibility treats as one place: a leaf, or several that only detail divides.
    pub struct Cell {
        /// In [`Tree::leaves`]. Leaves in this run that are in no cell are not part of it.
        pub leaves: Run,
        /// What is special about it.
        pub flags: CellFlags,
        /// Around the cell.
        pub bounds: Aabb,
    }

    /// A convex opening between two cells.
    pub struct Portal {
        /// The plane it lies in.
        pub plane: Plane,
        /// The cell in front of the plane, and the one behind.
        pub cells: [CellId; 2],
        /// In [`Tree::portal_points`], counter-clockwise from the front.
        pub points: Run,
    }

    /// A convex polygon that is seen from one side.
    pub struct Face {
        /// The plane it lies in, facing the viewer.
        pub plane: Plane,
        /// In [`Tree::corners`], counter-clockwise from the front. Corners that mend T-junctions lie along its edges.
        pub corners: Run,
        /// How it is painted.
        pub surface: SurfaceId,
        /// The brush side it came from, one of them if it was merged from several; or `NONE`.
        pub side: SideId,
        /// The triangle it came from, or `NONE`.
        pub triangle: TriangleId,
    }
}
