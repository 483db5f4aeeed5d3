//! Builds glTF scenes of boxes and squares, and reads the lux in them. Places are in metres, with Z up.

use crate::room::Lit;
use glam::{Vec2, Vec3};
use portcullis_light::Options;
use portcullis_parse::Memory;

/// The map units in a metre.
pub const METRE: f32 = 32.0;

/// Its corners run counter-clockwise from its front.
pub type Square = [Vec3; 4];

#[derive(Clone, Default)]
pub struct Set {
    /// Each is a material's JSON, and what is made of it.
    parts: Vec<(String, Vec<Square>)>,
    /// Each is a light's JSON, its place and its style. It shines down.
    lights: Vec<(String, Vec3, u8)>,
    pub keys: Vec<(&'static str, &'static str)>,
    /// The members of the `extras` of the node that holds all parts.
    pub extras: &'static str,
    pub options: Options,
}

/// The square around `centre` with these half sides, which faces along their cross product.
pub fn square(centre: Vec3, across: Vec3, down: Vec3) -> Square {
    [centre - across - down, centre + across - down, centre + across + down, centre - across + down]
}

pub fn floor(half_width: f32) -> Square {
    square(Vec3::ZERO, Vec3::X * half_width, Vec3::Y * half_width)
}

/// The sides of a box, facing out.
pub fn block(min: [f32; 3], max: [f32; 3]) -> Vec<Square> {
    let centre = Vec3::from(min).midpoint(max.into());
    let half = Vec3::from(max) - centre;
    let side = |at: usize| {
        let [out, across, down] = [0, 1, 2].map(|step| Vec3::AXES[(at + step) % 3] * half);
        if at < 3 { square(centre + out, across, down) } else { square(centre - out, down, across) }
    };
    (0..6).map(side).collect()
}

/// The sides of a box, facing in.
pub fn room(min: [f32; 3], max: [f32; 3]) -> Vec<Square> {
    block(min, max).into_iter().map(|[a, b, c, d]| [d, c, b, a]).collect()
}

/// A material's JSON. `more` is further members, each with a comma before it.
pub fn grey(albedo: f32, more: &str) -> String {
    format!(r#"{{"pbrMetallicRoughness": {{"baseColorFactor": [{albedo}, {albedo}, {albedo}, 1]}} {more}}}"#)
}

fn in_gltf(point: Vec3) -> [f32; 3] {
    [point.x, point.z, -point.y]
}

impl Set {
    /// With no sky, and luxels an eighth of a metre apart.
    pub fn dark() -> Self {
        Self { keys: vec![("_sky_light", "0"), ("_world_units_per_luxel", "4")], ..Self::default() }
    }

    pub fn key(mut self, key: &'static str, value: &'static str) -> Self {
        self.keys.push((key, value));
        self
    }

    pub fn with(mut self, material: String, squares: impl IntoIterator<Item = Square>) -> Self {
        self.parts.push((material, squares.into_iter().collect()));
        self
    }

    /// `members` are those of a `KHR_lights_punctual` light.
    pub fn light(mut self, place: [f32; 3], members: &str) -> Self {
        self.lights.push((format!("{{{members}}}"), place.into(), 0));
        self
    }

    pub fn lamp(self, place: [f32; 3], candelas: f32) -> Self {
        self.light(place, &format!(r#""type": "point", "intensity": {candelas}"#))
    }

    /// Gives the last light a style.
    pub fn styled(mut self, style: u8) -> Self {
        self.lights.last_mut().unwrap().2 = style;
        self
    }

    pub fn lit(&self) -> Lit {
        let mut bytes = Vec::new();
        let mut accessors = Vec::new();
        let mut primitives = Vec::new();
        for (index, (_, squares)) in self.parts.iter().enumerate() {
            let (offset, count) = (bytes.len(), 6 * squares.len());
            let corners = squares.iter().flat_map(|square| [0, 1, 2, 0, 2, 3].map(|at| square[at]));
            bytes.extend(corners.flat_map(in_gltf).flat_map(f32::to_le_bytes));
            accessors.push(format!(
                r#"{{"bufferView": 0, "byteOffset": {offset}, "componentType": 5126, "count": {count}, "type": "VEC3"}}"#
            ));
            primitives.push(format!(r#"{{"attributes": {{"POSITION": {index}}}, "material": {index}}}"#));
        }
        let node = |(index, (_, place, style)): (usize, &(String, Vec3, u8))| {
            format!(
                r#", {{"translation": {:?}, "rotation": [-0.70710678, 0, 0, 0.70710678],
                "extras": {{"classname": "light", "style": {style}}},
                "extensions": {{"KHR_lights_punctual": {{"light": {index}}}}}}}"#,
                in_gltf(*place)
            )
        };
        let json = format!(
            r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"mesh": 0, "extras": {{{extras}}}}} {nodes}], "meshes": [{{"primitives": [{primitives}]}}],
            "materials": [{materials}], "accessors": [{accessors}], "bufferViews": [{{"buffer": 0, "byteLength": {length}}}],
            "buffers": [{{"byteLength": {length}, "uri": "set.bin"}}],
            "extensions": {{"KHR_lights_punctual": {{"lights": [{lights}]}}}}}}"#,
            nodes = self.lights.iter().enumerate().map(node).collect::<String>(),
            primitives = primitives.join(","),
            materials = self.parts.iter().map(|part| &part.0[..]).collect::<Vec<_>>().join(","),
            accessors = accessors.join(","),
            extras = self.extras,
            length = bytes.len(),
            lights = self.lights.iter().map(|light| &light.0[..]).collect::<Vec<_>>().join(","),
        );
        let files = Memory::default().with("set.gltf", json).with("set.bin", bytes);
        let world_keys = self.keys.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        Lit::read("set.gltf", &files, &portcullis_parse::Options { world_keys, ..Default::default() }, &self.options)
    }
}

impl Lit {
    /// The red lux at `point`, filtered as a GPU would, on each triangle there that faces along `normal`.
    pub fn all_lux(&self, point: [f32; 3], normal: Vec3) -> Vec<f32> {
        let light = &self.level.light;
        let size = glam::UVec2::from(light.bake[0].atlas_size);
        let filtered = |(uv, _): (Vec2, _)| {
            let place = uv * size.as_vec2() - 0.5;
            let corner = |step: Vec2| {
                let at = (place.floor() + step).as_uvec2().min(size - 1);
                let weight = (1.0 - (place.floor() + step - place).abs()).element_product();
                light.hdr_atlas[(at.y * size.x + at.x) as usize].get().x * weight
            };
            [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(corner).iter().sum::<f32>() * light.exposure[0].white
        };
        let places = self.places(Vec3::from(point) * METRE, |face| face.plane.normal.dot(normal) > 0.9);
        places.into_iter().map(filtered).collect()
    }

    /// On the floor.
    pub fn lux(&self, x: f32, y: f32) -> f32 {
        self.all_lux([x, y, 0.0], Vec3::Z)[0]
    }
}

#[track_caller]
pub fn assert_within(found: f32, exact: f32, share: f32) {
    assert!((found - exact).abs() <= share * exact, "found {found}, but the answer is {exact}");
}
