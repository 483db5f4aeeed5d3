//! The scene: what the source files say, in no source's dialect.

use crate::stage::Place;
use crate::{
    EntityId, FileId, Image, LazyTable, Material, MaterialFlags, MaterialId, ModelId, Palette, Run, SurfaceId, Table,
};
use crate::{
    Finish, Instance, Picture, Prototype, PrototypeInstance, PrototypePart, PrototypeVertex, Sampler, VertexColour,
};
use crate::{SourceAttribute, SourceImage, SourceMaterial, SourceMesh, SourceNode, SourcePrimitive, SourceRoot};
use glam::{DVec2, DVec3, Vec2, Vec3};
use portcullis_geom::{DPlane, Polyhedron};

/// No brush may reach farther than this many units from the origin along any axis.
pub const COORDINATE_LIMIT: f64 = 131_072.0;

/// No brush may have more sides. Cutting them against each other takes the square of this.
pub const SIDE_LIMIT: usize = 4096;

/// No level has more triangles than this, with those of its patches.
pub const SCENE_TRIANGLE_LIMIT: usize = 1 << 27;

/// The parse stage's result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene<'a> {
    /// The bytes of every name, key and value, in the source's own encoding.
    pub text: Table<'a, u8>,
    /// The source files' names in [`text`](Self::text), relative to the folder of the first.
    pub files: Table<'a, Run>,
    /// The world first, then the rest in source order.
    pub entities: Table<'a, Entity>,
    /// The entities' keys and values.
    pub properties: Table<'a, Property>,
    /// The places that must stay open when the outside is filled.
    pub occupants: Table<'a, Occupant>,
    /// Sorted by model; within a model, a later brush wins where faces coincide.
    pub brushes: Table<'a, Brush>,
    /// The brushes' sides.
    pub sides: Table<'a, Side>,
    /// Meshes and tessellated curves, in any order.
    pub triangles: LazyTable<'a, Triangle>,
    /// Every distinct way in which a side is painted.
    pub surfaces: LazyTable<'a, Surface>,
    /// Every texture named, and the animation frames of those.
    pub materials: Table<'a, Material>,
    /// The materials' pictures.
    pub images: Table<'a, Image>,
    /// The images' bytes.
    pub pixels: LazyTable<'a, u8>,
    /// The colours of indexed images. The first is the game's.
    pub palettes: Table<'a, Palette>,
    /// The number of the game whose rules the entities' keys follow. It is empty for Quake.
    pub game: Table<'a, u32>,
    /// In a Quake 2 map, for each brush, all the content flags that its sides have. Otherwise empty.
    pub game_contents: Table<'a, u32>,
    /// In a Quake 2 map, one for each material. Otherwise empty.
    pub game_materials: Table<'a, GameMaterial>,
    /// One for each material, or none if all are [`Finish::PLAIN`].
    pub finishes: Table<'a, Finish>,
    /// For each triangle its corners' colours, or none if all are white.
    pub colours: LazyTable<'a, [VertexColour; 3]>,
    /// For each triangle its corners' places in its emission's picture, or none if all are as in its own picture.
    pub emission_uvs: LazyTable<'a, [Vec2; 3]>,
    /// Where meshes are placed, in the order of their triangles.
    pub instances: Table<'a, Instance>,
    /// For each triangle its number in its instance's mesh, or none if there are no instances.
    pub source_triangles: LazyTable<'a, u32>,
    /// The mesh files that are placed.
    pub source_roots: Table<'a, SourceRoot>,
    /// Their objects, parents first.
    pub source_nodes: Table<'a, SourceNode>,
    /// Their meshes.
    pub source_meshes: Table<'a, SourceMesh>,
    /// The meshes' parts.
    pub source_primitives: Table<'a, SourcePrimitive>,
    /// The primitives' vertices.
    pub source_attributes: Table<'a, SourceAttribute>,
    /// The attributes' values.
    pub source_numbers: Table<'a, f32>,
    /// The primitives' triangles.
    pub source_indices: Table<'a, u32>,
    /// One for each material, or none.
    pub source_materials: Table<'a, SourceMaterial>,
    /// The pictures of those.
    pub source_images: Table<'a, SourceImage>,
    /// The JSON, the names and the picture files of the other `source_` tables.
    pub source_bytes: Table<'a, u8>,
    /// How the images of meshes are made from their files, in the order of the images.
    pub pictures: Table<'a, Picture>,
    /// Those files.
    pub picture_files: Table<'a, u8>,
    /// The meshes that are placed, each stored once.
    pub prototypes: Table<'a, Prototype>,
    /// Their triangles, by material.
    pub prototype_parts: Table<'a, PrototypePart>,
    /// The parts' index buffer.
    pub prototype_indices: Table<'a, u16>,
    /// The parts' vertex buffer.
    pub prototype_vertices: Table<'a, PrototypeVertex>,
    /// One for each of those vertices, or none if all are white.
    pub prototype_colours: Table<'a, VertexColour>,
    /// For each of those vertices its place in its emission's picture, or none if all are at their own `uv`.
    pub prototype_emission_uvs: Table<'a, Vec2>,
    /// Where the prototypes are placed, in the order of their triangles.
    pub prototype_instances: Table<'a, PrototypeInstance>,
    /// The triangles that the instances leave out.
    pub prototype_gaps: Table<'a, u32>,
}

impl Scene<'_> {
    /// The value of `key` on `entity`.
    pub fn value(&self, entity: &Entity, key: &str) -> Option<&[u8]> {
        let mut properties = entity.properties.of(&self.properties).iter();
        properties
            .find(|property| property.key.of(&self.text) == key.as_bytes())
            .map(|found| found.value.of(&self.text))
    }

    /// Gives the entity `id` a key, as its last and in place of any other of that name. Doing it again changes nothing.
    pub fn set_value(&mut self, id: EntityId, key: &[u8], value: &[u8]) {
        let entity = self.entities[id.index()];
        let mut properties = entity.properties.of(&self.properties).to_vec();
        let is_named = |property: &Property| property.key.of(&self.text) == key;
        if properties.last().is_some_and(|last| is_named(last) && last.value.of(&self.text) == value) {
            return;
        }
        properties.retain(|property| !is_named(property));
        let [key, value] = [key, value].map(|text| Run::append(self.text.to_mut(), text.iter().copied()));
        properties.push(Property { key, value, line: entity.source.line });
        self.entities.to_mut()[id.index()].properties = Run::append(self.properties.to_mut(), properties);
    }

    /// The material that `surface` shows.
    pub fn material_of(&self, surface: SurfaceId) -> &Material {
        &self.materials[self.surfaces[surface.index()].material.index()]
    }

    /// What rays and sweeps meet in `triangle`; `None` if they pass through it.
    pub fn contents_of(&self, triangle: &Triangle) -> Option<Contents> {
        let surface = self.surfaces[triangle.surface.index()].flags;
        let material = self.material_of(triangle.surface).flags;
        let is_intangible = triangle.flags.contains(TriangleFlags::INTANGIBLE);
        if is_intangible || surface.contains(SurfaceFlags::HINT) || material.contains(MaterialFlags::LIQUID) {
            None
        } else if triangle.flags.contains(TriangleFlags::FENCE) {
            Some(Contents::FENCE)
        } else if surface.contains(SurfaceFlags::NO_DRAW) {
            Some(Contents::PLAYER_CLIP | Contents::MONSTER_CLIP)
        } else if material.contains(MaterialFlags::SKY) {
            Some(Contents::SKY)
        } else if material.intersects(MaterialFlags::SEE_THROUGH) {
            Some(Contents::FENCE)
        } else {
            Some(Contents::SOLID)
        }
    }

    /// The polygons of `brush`. `None` if it has no volume, no end or too many sides.
    pub fn polyhedron(&self, brush: &Brush) -> Option<Polyhedron> {
        let sides = Some(brush.sides.of(&self.sides)).filter(|sides| sides.len() <= SIDE_LIMIT)?;
        Polyhedron::behind(sides.iter().map(Side::plane), COORDINATE_LIMIT)
    }

    /// How many models the entities have, counting the world.
    pub fn model_count(&self) -> usize {
        self.entities.iter().filter_map(|entity| entity.model.some()).max().map_or(1, |last| last.index() + 1)
    }

    /// `line` as a place that a diagnostic can name.
    pub fn place(&self, line: SourceLine) -> Place {
        let name = self.files.get(line.file.index()).map_or(&[][..], |name| name.of(&self.text));
        Place { file: String::from_utf8_lossy(name).into_owned(), line: line.line, column: None }
    }
}

flags! {
    /// What fills a volume; open air has no flag. Where several overlap, the lowest bit is the one that shows.
    pub struct Contents {
        /// Stops sight and movement.
        const SOLID = 1;
        /// Stops sight and movement, and shows the sky.
        const SKY = 1 << 1;
        /// Stops movement but not sight: grates and windows.
        const FENCE = 1 << 2;
        /// Stops sight but not movement.
        const VIS_BLOCKER = 1 << 3;
        /// A liquid.
        const LAVA = 1 << 4;
        /// A liquid.
        const SLIME = 1 << 5;
        /// A liquid.
        const WATER = 1 << 6;
        /// Drawn, but stops nothing.
        const ILLUSIONARY = 1 << 7;
        /// Unseen, and stops players.
        const PLAYER_CLIP = 1 << 8;
        /// Unseen, and stops monsters.
        const MONSTER_CLIP = 1 << 9;
        /// Unseen, and stops sight while the game keeps it closed.
        const AREA_PORTAL = 1 << 10;
        /// With a liquid: it flows toward +X.
        const CURRENT_EAST = 1 << 11;
        /// With a liquid: it flows toward +Y.
        const CURRENT_NORTH = 1 << 12;
        /// With a liquid: it flows toward -X.
        const CURRENT_WEST = 1 << 13;
        /// With a liquid: it flows toward -Y.
        const CURRENT_SOUTH = 1 << 14;
        /// With a liquid: it flows toward +Z.
        const CURRENT_UP = 1 << 15;
        /// With a liquid: it flows toward -Z.
        const CURRENT_DOWN = 1 << 16;
    }

    /// How a brush takes part in the tree.
    pub struct BrushFlags {
        /// It neither seals the level nor hides anything from the PVS. Fences, illusionary brushes and
        /// see-through liquids always have this flag.
        const DETAIL = 1;
        /// Detail that leaves whole the faces it only partly covers.
        const DETAIL_WALL = 1 << 1;
        /// Its faces are drawn from inside too. Liquids have this flag unless the source says otherwise.
        const MIRROR_INSIDE = 1 << 2;
        /// It keeps its faces where it touches other brushes of the same see-through contents.
        const KEEP_INNER_FACES = 1 << 3;
        /// Quake's point hull leaves it out, and so it is not drawn.
        const NOT_IN_HULL_0 = 1 << 4;
        /// Quake's player hull leaves it out.
        const NOT_IN_HULL_1 = 1 << 5;
        /// Quake's large hull leaves it out.
        const NOT_IN_HULL_2 = 1 << 6;
        /// Opaque detail that counts as structure where the level would leak through it.
        const MAY_SEAL = 1 << 7;
    }

    /// What a surface does besides showing its material.
    pub struct SurfaceFlags {
        /// It makes no face.
        const NO_DRAW = 1;
        /// The tree is cut along it before anything else. Hint brushes have no contents.
        const HINT = 1 << 1;
        /// Quake's collision hulls do not move it outward.
        const NO_EXPAND = 1 << 2;
        /// It gives no ambient sound.
        const NO_AMBIENT = 1 << 3;
        /// It takes no lightmap: sky, triggers, and liquids that are left unlit.
        const UNLIT = 1 << 4;
    }

    /// How a triangle takes part in the level. One that is undrawn, alpha-tested or translucent hides nothing.
    pub struct TriangleFlags {
        /// It is seen, and hides what is beyond, from behind too.
        const TWO_SIDED = 1;
        /// It is never cut, never divides space and hides nothing from the PVS: part of a curved patch, say.
        const LOOSE = 1 << 1;
        /// Rays and sweeps pass through it.
        const INTANGIBLE = 1 << 2;
        /// It stops rays as a fence does, even if it is undrawn. Other undrawn triangles stop only players and monsters.
        const FENCE = 1 << 3;
    }

    /// What became of an entity.
    pub struct EntityFlags {
        /// Its brushes joined the world and a game never sees it; it is kept for its keys and its line.
        const MERGED = 1;
    }
}

impl Contents {
    /// Any liquid.
    pub const LIQUID: Self = Self::LAVA.union(Self::SLIME).union(Self::WATER);
    /// Any current.
    pub const CURRENT: Self = Self::CURRENT_EAST
        .union(Self::CURRENT_NORTH)
        .union(Self::CURRENT_WEST)
        .union(Self::CURRENT_SOUTH)
        .union(Self::CURRENT_UP)
        .union(Self::CURRENT_DOWN);
    /// What no eye can be in or see through.
    pub const OPAQUE: Self = Self::SOLID.union(Self::SKY);
    /// What stops a shot.
    pub const BLOCKS_SHOT: Self = Self::OPAQUE.union(Self::FENCE);
    /// What stops a player.
    pub const BLOCKS_PLAYER: Self = Self::BLOCKS_SHOT.union(Self::PLAYER_CLIP);
}

record! {
    /// A line of a source file.
    pub struct SourceLine {
        /// The file.
        pub file: FileId,
        /// Counted from 1.
        pub line: u32,
    }

    /// A thing in the level, described by keys and values.
    pub struct Entity {
        /// In [`Scene::properties`], in source order.
        pub properties: Run,
        /// The model that its brushes make, or `NONE`. Models are numbered in the order of their entities.
        pub model: ModelId,
        /// What became of it.
        pub flags: EntityFlags,
        /// Where it starts.
        pub source: SourceLine,
    }

    /// One key of an entity, with its value.
    pub struct Property {
        /// In [`Scene::text`].
        pub key: Run,
        /// In [`Scene::text`].
        pub value: Run,
        /// Its line in the entity's file.
        pub line: u32,
    }

    /// A place that is inside the level because an entity stands there.
    pub struct Occupant {
        /// Where it stands.
        pub position: Vec3,
        /// Who stands there.
        pub entity: EntityId,
    }

    /// A convex solid: the space behind all of its sides, in its model's coordinates.
    pub struct Brush {
        /// In [`Scene::sides`].
        pub sides: Run,
        /// What fills it: one flag, both clip flags, or none for a hint brush.
        pub contents: Contents,
        /// How it takes part in the tree.
        pub flags: BrushFlags,
        /// The model it belongs to.
        pub model: ModelId,
        /// The entity it was written in.
        pub entity: EntityId,
        /// Where it starts.
        pub source: SourceLine,
    }

    /// One bounding plane of a brush.
    pub struct Side {
        /// Three points on it, unrounded, clockwise from outside.
        pub points: [DVec3; 3],
        /// How it is painted.
        pub surface: SurfaceId,
        /// Its line in the brush's file.
        pub line: u32,
    }

    /// A triangle of a mesh, which has no inside or outside.
    pub struct Triangle {
        /// In its model's coordinates, counter-clockwise from the front, and not on one line.
        pub corners: [Vec3; 3],
        /// For shading, at each corner: x, y and z in 127ths, then a zero.
        pub normals: [[i8; 4]; 3],
        /// How it is painted. The axes give the texture coordinates that its corners had.
        pub surface: SurfaceId,
        /// The model it belongs to.
        pub model: ModelId,
        /// How it takes part in the level.
        pub flags: TriangleFlags,
        /// Where it was written; the line is 0 in a source that has none.
        pub source: SourceLine,
    }

    /// A material and the way it is laid on.
    pub struct Surface {
        /// A point's texel is `axis · point + offset`, across and then down the image.
        pub axes: [TextureAxis; 2],
        /// What it shows.
        pub material: MaterialId,
        /// What else it does.
        pub flags: SurfaceFlags,
        /// The first entity with the same lighting keys as the one that the side was written in.
        pub keys: EntityId,
    }

    /// The numbers that a game has for the sides that show a material, as they were written.
    pub struct GameMaterial {
        /// The game's surface flags.
        pub flags: u32,
        /// The strength of a glowing surface, or else a smoothing group.
        pub value: i32,
    }

    /// One direction of a texture in space.
    pub struct TextureAxis {
        /// Texels per unit.
        pub axis: Vec3,
        /// The texel at the origin.
        pub offset: f32,
    }
}

impl Triangle {
    /// Its plane, facing its front; `None` if its corners lie on one line.
    pub fn plane(&self) -> Option<DPlane> {
        let [a, b, c] = self.corners.map(|corner| corner.as_dvec3());
        DPlane::from_clockwise([c, b, a])
    }

    /// The share that each corner has in `point`, which lies in its plane.
    pub fn weights_at(&self, point: Vec3) -> [f32; 3] {
        let [a, b, c] = self.corners.map(|corner| corner.as_dvec3() - point.as_dvec3());
        let areas = [b.cross(c), c.cross(a), a.cross(b)];
        let whole = areas[0] + areas[1] + areas[2];
        areas.map(|area| (area.dot(whole) / whole.length_squared().max(f64::MIN_POSITIVE)) as f32)
    }

    /// Its shading normal at `point`, on the side that `facing` points to; `None` where the corners' normals cancel.
    pub fn normal_at(&self, point: Vec3, facing: Vec3) -> Option<Vec3> {
        let [a, b, c] = self.corners.map(|corner| corner - point);
        let weights = [b.cross(c), c.cross(a), a.cross(b)].map(|area| area.dot(facing));
        let normals = self.normals.map(|[x, y, z, _]| Vec3::new(x.into(), y.into(), z.into()));
        (normals[0] * weights[0] + normals[1] * weights[1] + normals[2] * weights[2]).try_normalize()
    }
}

/// A direction of unit length in 127ths, and then a zero.
#[inline]
pub fn pack_normal(normal: Vec3) -> [i8; 4] {
    (normal * 127.0).round().extend(0.0).to_array().map(|part| part as i8)
}

impl TextureAxis {
    /// The axes that put `texels` of an image of this `size` at `corners`, give or take whole repeats.
    ///
    /// `None` if a coordinate is not a number.
    pub fn through(corners: [DVec3; 3], texels: [DVec2; 3], size: DVec2, sampler: Sampler) -> Option<[Self; 2]> {
        let first = corners[1] - corners[0];
        let second = corners[2] - corners[0];
        let normal = first.cross(second);
        // Each grows by one along its own edge, and not at all along the other.
        let duals = [second.cross(normal), normal.cross(first)].map(|dual| dual / normal.length_squared());
        let [start, along_first, along_second] = texels;
        let axes = [0, 1].map(|row| {
            (duals[0] * (along_first[row] - start[row]) + duals[1] * (along_second[row] - start[row])).as_vec3() + 0.0
        });
        // Taken from the axes as they are stored, and kept small, so that rounding moves nothing far from the origin.
        let offsets = start - DVec2::from(axes.map(|axis| axis.as_dvec3().dot(corners[0])));
        let offsets = (offsets - sampler.whole_repeats(offsets / size) * size).as_vec2() + 0.0;
        let is_finite = axes.iter().all(|axis| axis.is_finite()) && offsets.is_finite();
        is_finite.then(|| [0, 1].map(|row| Self { axis: axes[row], offset: offsets[row] }))
    }
}

impl Side {
    /// Its plane as written, facing out; `None` if its points lie on one line.
    pub fn plane(&self) -> Option<DPlane> {
        DPlane::from_clockwise(self.points)
    }
}
