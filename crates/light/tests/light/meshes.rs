//! Glowing surfaces in meshes.

use crate::room::Lit;
use glam::Vec3;
use portcullis_light::Options;
use portcullis_parse::Memory;

/// A floor, a wall and a ceiling that glows red: one square of 4 metres, placed three times.
const CORNER: &str = r#"{
  "asset": {"version": "2.0"},
  "nodes": [
    {"mesh": 0},
    {"mesh": 0, "matrix": [1,0,0,0, 0,0,1,0, 0,-1,0,0, 0,0,-4,1]},
    {"mesh": 1, "matrix": [1,0,0,0, 0,-1,0,0, 0,0,-1,0, 0,4,-4,1]}
  ],
  "meshes": [
    {"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]},
    {"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 0}]}
  ],
  "materials": [{"name": "lamp", "emissiveFactor": [0.5, 0, 0]}],
  "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"}],
  "bufferViews": [{"buffer": 0, "byteLength": 48}],
  "buffers": [{"byteLength": 48, "uri": "corner.bin"}]
}"#;

#[test]
fn an_emissive_ceiling_lights_the_floor_and_leaves_no_seam_on_the_wall() {
    let square = [0.0_f32, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, -4.0, 4.0, 0.0, -4.0].map(f32::to_le_bytes);
    let files = Memory::default().with("corner.gltf", CORNER).with("corner.bin", square.as_flattened());
    let lit = Lit::new("corner.gltf", &files, &Options::default());
    let [red, green, _] = lit.colour([64, 64, 0], 0);
    // A strength of 50, over a square as wide as it is far.
    assert!((17..=25).contains(&red) && green == 0, "{red} {green}");
    let wall = |height| lit.readings(Vec3::new(64.0, 128.0, height), 0, |face| face.plane.normal.y < -0.9)[0][0];
    assert!(wall(128.0) > wall(112.0) / 2 && wall(112.0) > wall(16.0), "{} {}", wall(128.0), wall(112.0));
}
