//! glTF files.

use crate::describe;
use portcullis_format::stage::{Built, Error, Silent};
use portcullis_format::{Level, Scene};
use portcullis_parse::{Disk, Memory, Options, parse};
use serde_json::{Value, json};

const YARD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/meshes/yard.gltf");

fn yard_json() -> Value {
    serde_json::from_slice(&std::fs::read(YARD).unwrap()).unwrap()
}

fn read(source: impl Into<Vec<u8>>) -> Result<Built<Scene<'static>>, Error> {
    let files = Memory::default().with("a.gltf", source).with("short.bin", [0; 10]);
    parse("a.gltf".as_ref(), &files, &Options::default(), &Silent)
}

fn with(pointer: &str, value: Value) -> String {
    let mut file = yard_json();
    *file.pointer_mut(pointer).unwrap() = value;
    file.to_string()
}

#[test]
fn yard() {
    let built = parse(YARD.as_ref(), &Disk, &Options::default(), &Silent).unwrap();
    Level { scene: built.value.clone(), ..Level::default() }.check().unwrap();
    insta::assert_snapshot!(describe::mesh(&built));
}

#[test]
fn a_mirrored_instance_still_faces_up() {
    let scene = read(yard_json().to_string()).unwrap().value;
    let [plain, mirrored] = [2, 4].map(|index| scene.triangles[index].plane().unwrap().normal);
    assert!(plain.z > 0.0 && mirrored.abs_diff_eq(plain.with_x(-plain.x), 1e-9), "{plain} {mirrored}");
}

#[test]
fn faults_are_named() {
    let doubling = (1..60).map(|next| json!({ "mesh": 0, "children": [next, next] })).chain([json!({})]);
    let files = [
        with("/accessors/0/count", json!(5)),
        with("/accessors/2", json!({ "bufferView": 1, "componentType": 5121, "count": 4, "type": "SCALAR" })),
        with("/accessors/0/count", json!(1u64 << 40)),
        with("/accessors/0/count", json!(1 << 20))
            .replace(r#""bufferView":0,"#, "")
            .replace(r#""children":[2,3]"#, &format!(r#""children":{:?}"#, [0; 30])),
        with("/accessors/0/type", json!("VEC2")),
        with("/bufferViews/0/byteLength", json!(999)),
        with("/buffers/0/uri", json!("short.bin")),
        with("/buffers/0/uri", json!("absent.bin")),
        with("/meshes/0/primitives/0/attributes/POSITION", json!(77)),
        with("/extensionsRequired/0", json!("VENDOR_wide_floats")),
        with("/nodes/1/children/0", json!(1)),
        with("/nodes", doubling.collect()),
        json!({ "asset": { "version": "1.0" }, "nodes": {} }).to_string(),
        "{ \"asset\":".into(),
        "glTF\x02\0\0\0\x04\0\0\0".into(),
        "glTF\x02\0\0\0\x40\0\0\0".into(),
    ];
    insta::assert_snapshot!(files.map(|file| format!("{}\n", read(file).unwrap_err())).concat());
}

#[test]
fn a_missing_image_is_a_warning() {
    let warnings = read(yard_json().to_string()).unwrap().diagnostics;
    assert!(warnings[0].message.ends_with("gets a placeholder: ../showcase/textures/cobbles.png"), "{warnings:?}");
}

#[test]
fn any_number_changed_gives_an_error_or_a_sound_scene() {
    fn numbers(value: &Value, path: &str) -> Vec<String> {
        match value {
            Value::Number(_) => vec![path.into()],
            Value::Array(items) => {
                (0..).zip(items).flat_map(|(at, item)| numbers(item, &format!("{path}/{at}"))).collect()
            }
            Value::Object(items) => {
                items.iter().flat_map(|(key, item)| numbers(item, &format!("{path}/{key}"))).collect()
            }
            _ => Vec::new(),
        }
    }
    for pointer in numbers(&yard_json(), "") {
        for number in [json!(0), json!(3), json!(-1), json!(5125), json!(u32::MAX), json!(u64::MAX), json!(1e38)] {
            if let Ok(built) = read(with(&pointer, number)) {
                assert!(Level { scene: built.value, ..Level::default() }.check().is_ok(), "{pointer}");
            }
        }
    }
}
