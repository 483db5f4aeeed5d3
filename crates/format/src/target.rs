//! What an output format needs of the compile stages, and what they make for it besides the level.

use crate::{Areas, BrushFlags, BrushId, Contents, LeafId, NO_STYLE, NodeId, Scene, SideId, Surface};
use glam::{IVec3, UVec3, Vec3, Vec4};
use portcullis_geom::{Aabb, Plane};

/// What the output needs. The default is that of a `.cull` or glTF file.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The boxes that get a clip hull each.
    pub hulls: Vec<HullBox>,
    /// Whether the engine collides with the brushes that its leaves list, and so needs a [`BrushTree`].
    pub lists_brushes: bool,
    /// How the level is drawn and lit.
    pub geometry: Geometry,
    /// With [`Geometry::Faces`], what is baked besides each face's ordinary lightmap.
    pub light: LightExtras,
}

/// Forms of light that only newer engines read. The default is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct LightExtras {
    /// Each face gets a second lightmap, with luxels this many units apart whatever its texture's scale.
    pub luxel_size: Option<f32>,
    /// Light for things that move is sampled on a grid with this spacing.
    pub grid_spacing: Option<Vec3>,
    /// Whether to keep [`Layer::radiance`].
    pub radiance: bool,
    /// Whether to find [`Layer::directions`].
    pub directions: bool,
    /// Whether to keep [`FaceLight::normals`].
    pub normals: bool,
}

/// The form in which an engine takes a level's surfaces.
#[derive(Clone, Copy, Debug, Default)]
pub enum Geometry {
    /// Indexed triangles with one lightmap atlas, and collision and areas for the runtime.
    #[default]
    Mesh,
    /// The tree's faces, cut down to these limits, each with a lightmap of its own.
    Faces(FaceLimits),
}

/// What an engine can take of one face.
#[derive(Clone, Copy, Debug)]
pub struct FaceLimits {
    /// The most steps between a face's first luxel and its last, each way.
    pub luxel_steps: u32,
    /// The most corners.
    pub corners: u32,
    /// A surface's luxel grid: a point's column and row are `axis · (x, y, z, 1)`. `None` if it can have no lightmap.
    pub luxel_axes: fn(&Scene, &Surface) -> Option<[Vec4; 2]>,
}

/// What the stages make for a [`Target`] that a level has no place for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TargetData {
    /// One for each of the target's boxes.
    pub hulls: Vec<Hull>,
    /// If the target lists brushes.
    pub brush_tree: Option<BrushTree>,
    /// With [`Geometry::Faces`], the light. A level without light has none.
    pub light: Option<FaceLight>,
}

/// The light of a level that is drawn face by face.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FaceLight {
    /// One for each face of the tree.
    pub lightmaps: Vec<Lightmap>,
    /// A second set, if the target or the level asks for one.
    pub fine: Option<FineLightmaps>,
    /// If the target asks for it.
    pub grid: Option<LightGrid>,
    /// If the target asks for them, the smoothed normal at each of the tree's corners.
    pub normals: Vec<Vec3>,
}

/// Lightmaps whose luxels are not the engine's usual ones.
#[derive(Clone, Debug, PartialEq)]
pub struct FineLightmaps {
    /// One for each face of the tree.
    pub lightmaps: Vec<Lightmap>,
    /// For each face, how many texels apart its luxels are along its texture's axes. Empty if they follow the world's.
    pub texel_steps: Vec<u32>,
}

/// The light at evenly spaced points.
#[derive(Clone, Debug, PartialEq)]
pub struct LightGrid {
    /// The first point.
    pub origin: Vec3,
    /// From one point to the next.
    pub spacing: Vec3,
    /// How many points there are each way.
    pub counts: UVec3,
    /// Along x, then y, then z. A point in a wall is `None`.
    pub points: Vec<Option<GridPoint>>,
}

/// Up to four styles, the brightest first, each with its red, green and blue. A spare one is [`NO_STYLE`].
pub type GridPoint = [(u8, [u8; 3]); 4];

/// A box that moves through the level, and what stops it.
#[derive(Clone, Copy, Debug)]
pub struct HullBox {
    /// Its lowest corner, from the point that is tested.
    pub min: IVec3,
    /// Its highest corner.
    pub max: IVec3,
    /// The contents that stop it.
    pub stopped_by: Contents,
    /// A brush with any of these flags is left out.
    pub ignores: BrushFlags,
}

/// A clip hull: for every model, a tree that tells where one [`HullBox`] fits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hull {
    /// A child's index is above its parent's.
    pub nodes: Vec<HullNode>,
    /// The top of each model's tree.
    pub roots: Vec<HullChild>,
}

/// A node of a [`Hull`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HullNode {
    /// The splitting plane. Its normal's largest component is positive.
    pub plane: Plane,
    /// What is in front, and what is behind.
    pub children: [HullChild; 2],
}

/// What is on one side of a [`HullNode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HullChild {
    /// Indexes [`Hull::nodes`].
    Node(u32),
    /// The box fits.
    Open,
    /// It does not.
    Solid,
}

/// The level's tree with the brushes in each leaf. Clip brushes divide its leaves further, and it shares none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BrushTree {
    /// Every brush that has contents and volume.
    pub brushes: Vec<BevelledBrush>,
    /// The top of each model's tree.
    pub roots: Vec<BrushNode>,
    /// The areas of the level's cells. Parts of a level that nothing joins are areas even without area portals.
    pub areas: Areas<'static>,
}

/// A brush that a box can be tested against plane by plane.
#[derive(Clone, Debug, PartialEq)]
pub struct BevelledBrush {
    /// The brush in the scene.
    pub brush: BrushId,
    /// Its planes, facing out, the six axial ones first. A bevel has the side that it is nearest to in direction.
    pub sides: Vec<(Plane, SideId)>,
}

/// A part of a [`BrushTree`].
#[derive(Clone, Debug, PartialEq)]
pub enum BrushNode {
    /// Space is divided further.
    Split {
        /// The divider. Its normal's largest component is positive.
        plane: Plane,
        /// The level's node; `NONE` where a clip brush divides a leaf.
        node: NodeId,
        /// What is in front, and what is behind.
        children: Box<[BrushNode; 2]>,
    },
    /// It is not.
    Leaf(BrushLeaf),
}

/// All or part of one of the level's leaves.
#[derive(Clone, Debug, PartialEq)]
pub struct BrushLeaf {
    /// The level's leaf.
    pub leaf: LeafId,
    /// Those of that leaf, and of the clip brushes that fill this part.
    pub contents: Contents,
    /// In [`BrushTree::brushes`]: those that reach into it.
    pub brushes: Vec<u32>,
    /// Around the parts of those brushes that are in it.
    pub brush_bounds: Aabb,
}

/// The light on one grid of luxels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lightmap {
    /// Its columns and rows; zero for a face that takes no light.
    pub size: [u32; 2],
    /// A point's column and row are `axis · (x, y, z, 1)`, in its model's coordinates.
    pub axes: [Vec4; 2],
    /// At most four, the brightest first. A lightmap that is black has none.
    pub layers: Vec<Layer>,
}

/// The light of one style in a [`Lightmap`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layer {
    /// Style 0 is steady; a game animates or switches the others.
    pub style: u8,
    /// Red, green and blue, row by row. At 128 a texture shows its own colour.
    pub luxels: Vec<[u8; 3]>,
    /// If the target asks for it, the same before it is limited to 255.
    pub radiance: Vec<Vec3>,
    /// If the target asks for them, the mean way to the light, of unit length; zero where it has none.
    pub directions: Vec<Vec3>,
}

impl Lightmap {
    /// Each layer's style, then [`NO_STYLE`].
    pub fn styles(&self) -> [u8; 4] {
        std::array::from_fn(|at| self.layers.get(at).map_or(NO_STYLE, |layer| layer.style))
    }
}
