//! What artists' tools put in a glTF: compression, skins, custom properties, and much that a level does not need.

use crate::describe;
use base64::prelude::{BASE64_STANDARD, Engine};
use glam::Vec3;
use portcullis_format::stage::{Built, Error, Silent};
use portcullis_format::{Level, MaterialFlags, MaterialId, Scene, TriangleId};
use portcullis_parse::{Memory, Options, parse};
use serde_json::{Value, json};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../fixtures/meshes/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn gallery() -> Value {
    serde_json::from_slice(&fixture("gallery.gltf")).unwrap()
}

fn read(source: impl Into<Vec<u8>>) -> Result<Built<Scene<'static>>, Error> {
    let files = Memory::default().with("a.gltf", source);
    let built = parse("a.gltf".as_ref(), &files, &Options::default(), &Silent)?;
    Level { scene: built.value.clone(), ..Level::default() }.check().unwrap();
    Ok(built)
}

fn edited(edit: impl FnOnce(&mut Value)) -> Result<Scene<'static>, Error> {
    let mut file = gallery();
    edit(&mut file);
    Ok(read(file.to_string())?.value)
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// Adds an accessor of floats, and gives its number.
fn add_accessor(file: &mut Value, shape: &str, count: usize, numbers: &[f32]) -> usize {
    let mut push = |array: &str, item| {
        file[array].as_array_mut().unwrap().push(item);
        file[array].as_array().unwrap().len() - 1
    };
    let length = size_of_val(numbers);
    let buffer = push("buffers", json!({ "byteLength": length, "uri": data_uri(bytemuck::cast_slice(numbers)) }));
    let view = push("bufferViews", json!({ "buffer": buffer, "byteLength": length }));
    push("accessors", json!({ "bufferView": view, "componentType": 5126, "count": count, "type": shape }))
}

fn material(scene: &Scene, name: &str) -> MaterialId {
    MaterialId::new(scene.materials.iter().position(|found| found.name.of(&scene.text) == name.as_bytes()).unwrap())
}

/// The lowest corner of the triangles that show a material.
fn lowest(scene: &Scene, name: &str) -> Vec3 {
    let shows =
        |surface: portcullis_format::SurfaceId| scene.surfaces[surface.index()].material == material(scene, name);
    let corners = scene.triangles.iter().filter(|triangle| shows(triangle.surface)).flat_map(|found| found.corners);
    corners.fold(Vec3::MAX, Vec3::min)
}

#[test]
fn custom_properties_and_suffixes() {
    insta::assert_snapshot!(describe::scene(&read(fixture("gallery.gltf")).unwrap(), false));
}

#[test]
fn compressed_geometry_is_the_same_geometry() {
    // Compression reorders the triangles and their corners.
    let samples = |scene: &Scene| {
        let of_triangle = |(index, triangle): (usize, &portcullis_format::Triangle)| {
            let centre = triangle.corners.iter().sum::<Vec3>() / 3.0;
            let colour = scene.colour_at(TriangleId::new(index), centre).unwrap();
            let uv = describe::uvs(scene, triangle).iter().sum::<glam::DVec2>() / 3.0;
            let is_textured = scene.texels(scene.surfaces[triangle.surface.index()].material).unwrap().0 == [8, 1];
            let uv = if is_textured { uv.fract_gl().as_vec2() } else { Default::default() };
            [centre, triangle.plane().unwrap().normal.as_vec3(), colour.truncate(), uv.extend(0.0)]
        };
        scene.triangles.iter().enumerate().map(of_triangle).collect::<Vec<_>>()
    };
    let plain = samples(&read(fixture("gallery.gltf")).unwrap().value);
    for name in ["gallery_draco.glb", "gallery_meshopt.glb"] {
        let unpacked = samples(&read(fixture(name)).unwrap().value);
        assert_eq!(unpacked.len(), plain.len(), "{name}");
        for wanted in &plain {
            let is_same = |found: &[Vec3; 4]| found.iter().zip(wanted).all(|(a, b)| a.distance(*b) < 0.05);
            assert!(unpacked.iter().any(is_same), "{name} lacks {wanted:?}");
        }
    }
}

#[test]
fn a_damaged_stream_gives_an_error_or_a_sound_scene() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["gallery_draco.glb", "gallery_meshopt.glb"] {
        let whole = fixture(name);
        let binary = whole.windows(4).position(|word| word == b"BIN\0").unwrap() + 4;
        let is_refused = |_: &usize| {
            let mut file = whole.clone();
            file[random.usize(binary..whole.len())] = random.u8(..);
            read(file).is_err()
        };
        assert!((0..100).filter(is_refused).count() > 5, "{name}");
    }
}

/// Four texels square, as one UASTC block of a single colour.
fn ktx2(colour: [u8; 4]) -> Vec<u8> {
    let header = [0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0, 148, 0, 16, 0, 16, 0];
    let format = [44, 0, 40 << 16 | 2, 2 << 16 | 1 << 8 | 166, 0x0303, 16, 0, 3 << 24 | 127 << 16, 0, 0, u32::MAX];
    let block = 0x17 | u128::from(u32::from_le_bytes(colour)) << 5;
    let words = header.into_iter().chain(format).flat_map(u32::to_le_bytes);
    b"\xabKTX 20\xbb\r\n\x1a\n".iter().copied().chain(words).chain(block.to_le_bytes()).collect()
}

#[test]
fn webp_and_ktx2_pictures_are_decoded() {
    let colour = [10, 200, 30, 255];
    let mut webp = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(4, 4, colour.into()).write_to(&mut webp, image::ImageFormat::WebP).unwrap();
    for (extension, picture) in [("EXT_texture_webp", webp.into_inner()), ("KHR_texture_basisu", ktx2(colour))] {
        let scene = edited(|file| {
            file["extensionsRequired"] = json!([extension]);
            file["textures"][0] = json!({ "extensions": { extension: { "source": 0 } } });
            file["images"][0]["uri"] = data_uri(&picture).into();
        });
        let scene = scene.unwrap();
        assert_eq!(scene.texels(material(&scene, "Mirrored")), Some(([4, 4], vec![colour; 16])), "{extension}");
    }
}

#[test]
fn only_what_a_level_needs_is_refused() {
    let requiring = |name: &str, holder: &str| {
        edited(|file| {
            file["extensionsRequired"] = json!([name]);
            file["animations"] = json!([{ "channels": [{ "sampler": 0, "target": { "path": "pointer" } }] }]);
            file["textures"][0] = json!({});
            file.pointer_mut(holder).unwrap()["extensions"][name] = json!({ "source": 0 });
        })
    };
    for (name, holder) in [("KHR_animation_pointer", ""), ("OMI_physics_body", "/nodes/0"), ("A_shiny", "/materials/0")]
    {
        assert!(requiring(name, holder).is_ok(), "{name}");
    }
    let refusals = [("A_packing", "/bufferViews/0"), ("EXT_texture_avif", "/textures/0")];
    insta::assert_snapshot!(refusals.map(|(name, holder)| requiring(name, holder).unwrap_err().to_string()).join("\n"));
}

#[test]
fn integers_may_have_a_zero_fraction() {
    let source = gallery().to_string().replace("5126", "5126.0").replace(r#""mesh":1"#, r#""mesh":1e0"#);
    assert_eq!(read(source).unwrap().value, edited(|_| {}).unwrap());
}

#[test]
fn a_hidden_node_takes_its_children_and_its_light_with_it() {
    let shown = edited(|_| {}).unwrap();
    let hidden = edited(|file| {
        for node in [7, 13, 17] {
            file["nodes"][node]["extensions"]["KHR_node_visibility"]["visible"] = false.into();
        }
    });
    let hidden = hidden.unwrap();
    assert_eq!(hidden.triangles.len(), shown.triangles.len() - 36);
    assert_eq!((hidden.entities.len(), hidden.brushes.len()), (shown.entities.len() - 1, 1));
}

#[test]
fn skins_and_morph_targets_are_built_at_rest() {
    let plain = lowest(&edited(|_| {}).unwrap(), "Unlit");
    let morphed = edited(|file| {
        let lifts = add_accessor(file, "VEC3", 4, [[0.0, 1.0, 0.0]; 4].as_flattened());
        file["meshes"][5]["primitives"][0]["targets"] = json!([{ "POSITION": lifts }]);
        file["meshes"][5]["weights"] = json!([0.25]);
    });
    assert_eq!(lowest(&morphed.unwrap(), "Unlit"), plain + Vec3::Z * 8.0);

    // Half follows the lamp, 2.5 metres up, and half the crates, bound a metre to the east of where they are.
    let skinned = edited(|file| {
        let binds = [Vec3::ZERO, Vec3::new(-1.0, 0.0, -2.0)].map(|by| glam::Mat4::from_translation(by).to_cols_array());
        let binds = add_accessor(file, "MAT4", 2, binds.as_flattened());
        for (name, row) in [("JOINTS_0", [0.0, 1.0, 0.0, 0.0]), ("WEIGHTS_0", [0.5, 0.5, 0.0, 0.0])] {
            let accessor = add_accessor(file, "VEC4", 4, [row; 4].as_flattened());
            file["meshes"][5]["primitives"][0]["attributes"][name] = accessor.into();
        }
        file["skins"] = json!([{ "joints": [17, 7], "inverseBindMatrices": binds }]);
        file["nodes"][5]["skin"] = 0.into();
    });
    assert_eq!(lowest(&skinned.unwrap(), "Unlit"), Vec3::new(-32.0, 0.0, 40.0));
}

#[test]
fn vertex_alpha_counts_only_in_a_material_that_blends() {
    for (mode, alpha) in [("OPAQUE", u16::MAX), ("BLEND", 0)] {
        let scene = edited(|file| {
            let colours = add_accessor(file, "VEC4", 4, [[0.5, 1.0, 1.0, 0.0]; 4].as_flattened());
            file["meshes"][5]["primitives"][0]["attributes"]["COLOR_0"] = colours.into();
            file["materials"][4]["alphaMode"] = mode.into();
        });
        let scene = scene.unwrap();
        let unlit = material(&scene, "Unlit");
        assert!(scene.colours.contains(&[[32768, u16::MAX, u16::MAX, alpha]; 3]));
        assert_eq!(scene.materials[unlit.index()].flags.contains(MaterialFlags::TRANSLUCENT), alpha == 0);
        assert_eq!(scene.texels(unlit).unwrap().1[0][3], 255);
    }
}

#[test]
fn an_obj_has_vertex_colours_and_suffixes_too() {
    let source = "v 0 0 0 1 0 0\nv 1 0 0\nv 0 1 0 0 0 1\no a\nf 1 2 3\no b-noimp\nf 1 2 3\no c-colonly\nf 3 2 1";
    let files = Memory::default().with("a.obj", source);
    let built = parse("a.obj".as_ref(), &files, &Options::default(), &Silent).unwrap();
    let full = u16::MAX;
    assert_eq!(built.value.colours[0], [[full, 0, 0, full], [full; 4], [0, 0, full, full]]);
    let flags: Vec<_> = built.value.triangles.iter().map(|triangle| triangle.flags).collect();
    assert_eq!(flags, [Default::default(), portcullis_format::TriangleFlags::FENCE]);
}
