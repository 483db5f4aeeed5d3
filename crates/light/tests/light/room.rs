//! Builds rooms, and reads the light in them.

use glam::{Vec2, Vec3};
use portcullis_format::stage::{Diagnostic, Silent};
use portcullis_format::{Face, Level, LightVertex, NO_STYLE};
use portcullis_light::Options;
use portcullis_parse::Memory;

pub fn brush([x, y, z]: [i32; 3], [east, north, top]: [i32; 3], texture: &str) -> String {
    let sides = [
        format!("( {x} 0 0 ) ( {x} 1 0 ) ( {x} 0 1 )"),
        format!("( {east} 0 0 ) ( {east} 0 1 ) ( {east} 1 0 )"),
        format!("( 0 {y} 0 ) ( 0 {y} 1 ) ( 1 {y} 0 )"),
        format!("( 0 {north} 0 ) ( 1 {north} 0 ) ( 0 {north} 1 )"),
        format!("( 0 0 {z} ) ( 1 0 {z} ) ( 0 1 {z} )"),
        format!("( 0 0 {top} ) ( 0 1 {top} ) ( 1 0 {top} )"),
    ];
    format!("{{\n{}}}\n", sides.map(|side| format!("{side} {texture} 0 0 0 1 1\n")).concat())
}

/// `keys` is like `light=200; _color=1 0 0`.
pub fn entity(class: &str, keys: &str, brushes: &str) -> String {
    let pairs = keys.split(';').filter_map(|pair| pair.trim().split_once('='));
    let pairs: String = pairs.map(|(key, value)| format!("\"{key}\" \"{value}\"\n")).collect();
    format!("{{\n\"classname\" \"{class}\"\n{pairs}{brushes}}}\n")
}

/// Unless `keys` says otherwise, it is 128 units above the sample in the middle of the floor.
pub fn light(keys: &str) -> String {
    entity("light", &format!("origin=0 0 129; {keys}"), "")
}

/// A room whose floor is centred on the origin.
pub struct Room {
    pub half_width: i32,
    pub height: i32,
    pub ceiling: &'static str,
    pub keys: &'static str,
    pub brushes: String,
    pub options: Options,
}

impl Default for Room {
    fn default() -> Self {
        Self {
            half_width: 256,
            height: 256,
            ceiling: "stone",
            keys: "",
            brushes: String::new(),
            options: Options::default(),
        }
    }
}

pub struct Lit {
    pub level: Level<'static>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Room {
    pub fn with(keys: &'static str) -> Self {
        Self { keys, ..Self::default() }
    }

    pub fn lit(&self, entities: &[String]) -> Lit {
        let w = self.half_width;
        let h = self.height;
        let shell = [
            brush([-w, -w, -16], [w, w, 0], "stone"),
            brush([-w, -w, h], [w, w, h + 16], self.ceiling),
            brush([-w - 16, -w, 0], [-w, w, h], "stone"),
            brush([w, -w, 0], [w + 16, w, h], "stone"),
            brush([-w, -w - 16, 0], [w, -w, h], "stone"),
            brush([-w, w, 0], [w, w + 16, h], "stone"),
        ];
        let source = entity("worldspawn", self.keys, &(shell.concat() + &self.brushes)) + &entities.concat();
        // A grate whose left half is a hole, as an uncompressed TGA.
        let grate = [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64, 0, 1, 0, 32, 8][..], &[0; 128], &[255; 128]].concat();
        let files = Memory::default().with("room.map", source).with("textures/{grate.tga", grate);
        Lit::new("room.map", &files, &self.options)
    }
}

impl Lit {
    pub fn new(path: &str, files: &Memory, options: &Options) -> Self {
        Self::read(path, files, &Default::default(), options)
    }

    pub fn read(path: &str, files: &Memory, reading: &portcullis_parse::Options, options: &Options) -> Self {
        let scene = portcullis_parse::parse(path.as_ref(), files, reading, &Silent).unwrap().value;
        let tree = portcullis_tree::build(&scene, &Default::default(), &Silent).unwrap().value;
        let visibility = portcullis_pvs::of_tree(&tree, &Default::default(), &Silent).unwrap().value;
        let mut level = Level {
            mesh: portcullis_tree::derived::drawing(&scene, &tree).0,
            scene,
            tree,
            visibility,
            ..Level::default()
        };
        let lights = portcullis_parse::lights(&level.scene);
        let baked = portcullis_light::bake_level(&level, &lights.value, options, &Silent).unwrap();
        lights.value.switches.write_into(&mut level.scene);
        level.light = baked.value.unwrap_or_default();
        level.check().unwrap();
        Self { level, diagnostics: [lights.diagnostics, baked.diagnostics].concat() }
    }

    /// For each triangle at `point` that `is_wanted`, the place in the atlas and its first corner.
    pub fn places(&self, point: Vec3, is_wanted: impl Fn(&Face) -> bool) -> Vec<(Vec2, LightVertex)> {
        let Level { mesh, light, tree, .. } = &self.level;
        let read = |indices: &[u32; 3], face: &Face| {
            let [a, b, c] = indices.map(|index| mesh.vertices[index as usize].position - point);
            let weights =
                Vec3::from_array([b.cross(c), c.cross(a), a.cross(b)].map(|area| area.dot(face.plane.normal)));
            if face.plane.distance_to(point).abs() > 0.01 || weights.min_element() < -0.01 {
                return None;
            }
            let corners = indices.map(|index| light.vertices[index as usize]);
            let uv = (0..3).map(|at| corners[at].uv * weights[at]).sum::<Vec2>() / weights.element_sum();
            Some((uv, corners[0]))
        };
        let pieces = mesh
            .pieces
            .iter()
            .map(|piece| (piece, &tree.faces[piece.face.index()]))
            .filter(|(_, face)| is_wanted(face));
        pieces
            .flat_map(|(piece, face)| {
                piece.indices.of(&mesh.indices).as_chunks().0.iter().filter_map(move |triangle| read(triangle, face))
            })
            .collect()
    }

    /// The luxel nearest `point` in one style, for each triangle there that `is_wanted`.
    pub fn readings(&self, point: Vec3, style: u8, is_wanted: impl Fn(&Face) -> bool) -> Vec<[u8; 3]> {
        let light = &self.level.light;
        let size = light.bake[0].atlas_size;
        let read = |(uv, corner): (Vec2, LightVertex)| {
            let layer = corner.styles.iter().position(|&own| own == style && own != NO_STYLE);
            layer.map_or([0; 3], |layer| {
                let x = (uv.x + corner.layer_step * layer as f32) * size[0] as f32;
                let y = uv.y * size[1] as f32;
                *light.atlas[y as usize * size[0] as usize + x as usize].first_chunk().unwrap()
            })
        };
        self.places(point, is_wanted).into_iter().map(read).collect()
    }

    pub fn colour(&self, point: [i32; 3], style: u8) -> [u8; 3] {
        self.readings(glam::IVec3::from(point).as_vec3(), style, |_| true)[0]
    }

    /// The steady red light on the floor.
    pub fn floor(&self, x: i32, y: i32) -> f32 {
        self.readings(Vec3::new(x as f32, y as f32, 0.0), 0, |face| face.plane.normal.z > 0.9)[0][0].into()
    }
}

/// Stored values are rounded down.
#[track_caller]
pub fn assert_near(stored: f32, exact: f32, tolerance: f32) {
    assert!((stored + 0.5 - exact).abs() <= 0.52 + tolerance, "stored {stored}, but the answer is {exact}");
}
