//! Levels written as glTF.

use crate::gallery;
use glam::{Vec3, Vec3Swizzles};
use portcullis::format::stage::Silent;
use portcullis::format::{CellId, Level, MaterialFlags, ModelId, Triangle, srgb};
use portcullis::parse::{Disk, Memory};
use portcullis::runtime::World;
use portcullis::viewer::{Renderer, Shot};
use portcullis::{Options, Stage, glb};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

fn build(fixture: &str, until: Stage) -> Level<'static> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(fixture);
    portcullis::build(&path, &Disk, &Options { until, ..Options::default() }, &Silent).unwrap().level
}

fn json(level: &Level) -> Value {
    let file = glb::export(level).unwrap();
    serde_json::Deserializer::from_slice(&file[20..]).into_iter().next().unwrap().unwrap()
}

/// For the place of each model that is drawn and each material on it: how it looks, and its area.
fn painted(level: &Level) -> BTreeMap<String, f32> {
    let world = World::new(level.borrowed());
    let mut areas = BTreeMap::new();
    for entity in world.entities().filter(|entity| !entity.classname().starts_with("trigger")) {
        for piece in world.model_pieces(entity.model().unwrap_or(ModelId::NONE)) {
            let flags = level.scene.materials[piece.material.index()].flags - MaterialFlags::MISSING;
            let texels = portcullis::runtime::flattened_texels(&level.scene, piece.material).unwrap().1;
            let sum: u32 = texels.as_flattened().iter().map(|&byte| u32::from(byte)).sum();
            let key = format!("{} {} {flags:?} {sum}", entity.origin(), world.material_name(piece.material));
            for corners in piece.indices.of(&level.mesh.indices).as_chunks::<3>().0 {
                let [a, b, c] = corners.map(|corner| level.mesh.vertices[corner as usize].position);
                *areas.entry(key.clone()).or_default() += (b - a).cross(c - a).length() / 2.0;
            }
        }
    }
    areas
}

#[test]
fn a_level_reads_back_with_its_surfaces_models_and_entities() {
    for fixture in ["tree/brush_models.map", "tree/origin.map", "tree/liquids.map", "tree/sky.map", "meshes/hut.obj"] {
        let level = build(fixture, Stage::Tree);
        let files = Memory::default().with("a.glb", glb::export(&level).unwrap());
        let options = Options { until: Stage::Tree, ..Options::default() };
        let again = portcullis::build("a.glb".as_ref(), &files, &options, &Silent).unwrap().level;
        let before = painted(&level);
        let after = painted(&again);
        assert!(before.keys().eq(after.keys()), "{before:#?} {after:#?}");
        assert!(before.values().zip(after.values()).all(|(a, b)| (a - b).abs() < 1.0), "{before:#?} {after:#?}");
        let entities = |level: &Level| -> Vec<_> {
            World::new(level.borrowed())
                .entities()
                .map(|entity| (entity.classname().to_owned(), entity.origin()))
                .collect()
        };
        assert_eq!(entities(&level), entities(&again));
        assert!(json(&level)["extras"]["portcullis"]["pvs"].is_null());
    }
}

#[test]
fn the_extras_alone_find_a_cell_and_what_it_sees() {
    let level = build("tree/bends.map", Stage::Vis);
    let file = json(&level);
    let world = World::new(level.borrowed());
    let pvs = &file["extras"]["portcullis"]["pvs"];
    let cells = |ranges: &Value| -> Vec<CellId> {
        let ranges: Vec<u32> = serde_json::from_value(ranges.clone()).unwrap();
        ranges.chunks(2).flat_map(|range| range[0]..range[0] + range[1]).map(CellId).collect()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let bounds = level.tree.models[0].bounds;
    let mut hidden_rooms = 0;
    for _ in 0..500 {
        let point = bounds.min + bounds.size() * Vec3::from([(); 3].map(|()| random.f32()));
        let in_file = (point.xzy() * Vec3::new(1.0, 1.0, -1.0) / 32.0).extend(-1.0).to_array();
        let mut branch = &pvs["root"];
        while let Some(node) = branch.as_u64().map(|node| &pvs["nodes"][node as usize]) {
            let distance: f64 = (0..4).map(|at| node[at].as_f64().unwrap() * f64::from(in_file[at])).sum();
            branch = &node[if distance >= 0.0 { 4 } else { 5 }];
        }
        let cell = branch.as_i64().map(|branch| CellId((-1 - branch) as u32));
        assert_eq!(cell, world.cell_at(point));
        let Some(cell) = cell else { continue };
        let visible = cells(&pvs["visible"][cell.index()]);
        assert!(level.visibility.visible_from(cell, level.tree.cells.len()).eq(visible.iter().copied()));
        let is_seen =
            |room: &Value| cells(&room["extras"]["portcullis"]["cells"]).iter().any(|cell| visible.contains(cell));
        hidden_rooms += file["nodes"].as_array().unwrap().iter().filter(|room| !is_seen(room)).count();
    }
    assert!(hidden_rooms > 0);
}

/// A file that has been written, read as any other program would read it.
struct Glb {
    json: Value,
    binary: Vec<u8>,
}

impl Glb {
    fn new(file: &[u8]) -> Self {
        let length = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
        Self { json: serde_json::from_slice(&file[20..20 + length]).unwrap(), binary: file[28 + length..].to_vec() }
    }

    fn at(&self, array: &str, index: &Value) -> &Value {
        &self.json[array][index.as_u64().unwrap() as usize]
    }

    fn named(&self, array: &str, name: &str) -> &Value {
        self.json[array].as_array().unwrap().iter().find(|item| item["name"] == name).unwrap_or(&Value::Null)
    }

    /// Those of an accessor or an image.
    fn bytes(&self, holder: &Value) -> &[u8] {
        let view = self.at("bufferViews", &holder["bufferView"]);
        &self.binary[view["byteOffset"].as_u64().unwrap() as usize..][..view["byteLength"].as_u64().unwrap() as usize]
    }

    /// A primitive's attribute at the middle of each of its triangles.
    fn middles(&self, primitive: &Value, name: &str, width: usize) -> Vec<Vec3> {
        let numbers = self.bytes(self.at("accessors", &primitive["attributes"][name])).as_chunks().0;
        let element = |vertex: usize| {
            Vec3::from([0, 1, 2].map(|at| f32::from_le_bytes(numbers[vertex * width + at.min(width - 1)])))
        };
        let indices = self.bytes(self.at("accessors", &primitive["indices"])).as_chunks().0;
        let corners: Vec<_> = indices.iter().map(|&index| element(u16::from_le_bytes(index).into())).collect();
        corners.chunks(3).map(|corners| corners.iter().sum::<Vec3>() / 3.0).collect()
    }
}

fn bake_in(level: &Level) -> Vec<u8> {
    let mut options = glb::Options::default();
    options.bake_in = true;
    glb::export_with(level, &options).unwrap()
}

fn read_back(file: Vec<u8>) -> Level<'static> {
    let options = Options { until: Stage::Tree, ..Options::default() };
    portcullis::build("a.glb".as_ref(), &Memory::default().with("a.glb", file), &options, &Silent).unwrap().level
}

/// The level's light at a point of its world, from the nearest luxel. Where two faces meet there, both are given.
fn lights_at(level: &Level, point: Vec3) -> Vec<Vec3> {
    let [width, height] = level.light.bake[0].atlas_size.map(|side| side as f32);
    let on_triangle = |indices: &[u32; 3]| {
        let corners = indices.map(|index| level.mesh.vertices[index as usize].position);
        let triangle = Triangle { corners, ..Triangle::default() };
        let weights = triangle.weights_at(point);
        let is_on =
            triangle.plane()?.distance_to(point.as_dvec3()).abs() < 0.01 && weights.iter().all(|&share| share > -1e-3);
        let uv: glam::Vec2 = (0..3).map(|at| level.light.vertices[indices[at] as usize].uv * weights[at]).sum();
        is_on.then(|| level.light.hdr_atlas[((uv.y * height).floor() * width + uv.x * width) as usize].get())
    };
    level.mesh.indices.as_chunks().0.iter().filter_map(on_triangle).collect()
}

#[test]
fn an_artists_scene_is_kept_and_gains_light() {
    let level = gallery::build(Stage::Light);
    let file = glb::export(&level).unwrap();
    let glb = Glb::new(&file);
    let source: Value = serde_json::from_slice(&std::fs::read(gallery::path()).unwrap()).unwrap();
    let crates = ["Crate", "Crate.001", "Crate.002"].map(|name| glb.named("nodes", name));
    assert!(crates.iter().all(|node| node["mesh"] == crates[0]["mesh"]));
    assert_eq!(glb.named("materials", "Wood"), &source["materials"][1]);
    assert_eq!(glb.named("materials", "Sign")["emissiveTexture"]["texCoord"], 2);
    assert_eq!(glb.named("nodes", "Crates")["extras"], source["nodes"][7]["extras"]);
    assert_eq!(glb.json["extensions"], source["extensions"]);
    assert_eq!(glb.json["asset"]["copyright"], source["asset"]["copyright"]);
    assert!(glb.named("nodes", "Sketch-noimp").is_null() && glb.named("nodes", "Guard-colonly")["mesh"].is_null());

    // Each instance has the level's light at its own place, the mirrored one too.
    let vector = |value: &Value, plain: f32| {
        Vec3::from([0, 1, 2].map(|at| value[at].as_f64().map_or(plain, |part| part as f32)))
    };
    let intensity = glb.json["extras"]["portcullis"]["lightmapIntensity"].as_f64().unwrap() as f32;
    let [mut error, mut total] = [0.0; 2];
    for node in crates {
        let lightmap = &node["extras"]["portcullis"]["lightmap"];
        let image = glb.at("images", &glb.at("textures", &lightmap["texture"])["source"]);
        let image = portcullis::viewer::image::load_from_memory(glb.bytes(image)).unwrap().into_rgba8();
        let primitive = &glb.at("meshes", &node["mesh"])["primitives"][0];
        for (point, uv) in
            glb.middles(primitive, "POSITION", 3).into_iter().zip(glb.middles(primitive, "TEXCOORD_1", 2))
        {
            let uv = uv * vector(&lightmap["scale"], 0.0) + vector(&lightmap["offset"], 0.0);
            let found =
                srgb::colour(image[((uv.x * image.width() as f32) as u32, (uv.y * image.height() as f32) as u32)].0);
            let point = point * vector(&node["scale"], 1.0) + vector(&node["translation"], 0.0) + Vec3::Z * 2.0;
            let wanted = lights_at(&level, Vec3::new(point.x, -point.z, point.y) * 32.0);
            error += wanted.iter().map(|wanted| wanted.distance(found * intensity)).fold(f32::MAX, f32::min);
            total += (found * intensity).length();
        }
    }
    assert!(error < 0.1 * total, "{error} of {total}");

    let again = read_back(file);
    assert_eq!(gallery::panels(again.borrowed()), gallery::PANELS);
    let shape = |level: &Level| (level.scene.entities.len(), level.scene.brushes.len(), level.scene.triangles.len());
    assert_eq!(shape(&again), shape(&level));
}

#[test]
fn light_that_is_baked_in_looks_as_the_level_does() {
    for level in [gallery::build(Stage::Light), lit_map()] {
        let again = read_back(bake_in(&level));
        let mut drawn = again.tree.faces.iter().map(|face| again.scene.material_of(face.surface));
        assert!(drawn.all(|material| material.flags.contains(MaterialFlags::UNLIT)));
        let world = World::new(level);
        let shot = Shot { size: [96, 54], ..Shot::from_start(&world) };
        let [wanted, found] = [world, World::new(again)].map(|world| Renderer::new(&world).render(&shot).image);
        let error: u32 = wanted.iter().zip(found.iter()).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
        let total: u32 = wanted.iter().map(|&part| u32::from(part)).sum();
        assert!(10 * error < total, "{error} of {total}");
    }
}

fn room_map() -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/tree/room.map")).unwrap()
}

fn lit_map() -> Level<'static> {
    let source = room_map() + "{ \"classname\" \"light\" \"origin\" \"32 16 64\" \"light\" \"200\" }";
    portcullis::build("a.map".as_ref(), &Memory::default().with("a.map", source), &Options::default(), &Silent)
        .unwrap()
        .level
}

#[test]
fn a_map_has_its_brushes_as_convex_solids_at_its_own_scale() {
    let mut options = Options { until: Stage::Tree, ..Options::default() };
    options.parse.scale = Some(40.0);
    let files = Memory::default().with("a.map", room_map());
    let mut level = portcullis::build("a.map".as_ref(), &files, &options, &Silent).unwrap().level;
    level.strip();
    let glb = Glb::new(&glb::export(&level).unwrap());
    let collider = &glb.json["extras"]["portcullis"]["collision"][0];
    assert_eq!(collider["solids"], serde_json::json!([8, 8, 8, 8, 8, 8]));
    let positions =
        glb.at("accessors", &glb.at("meshes", &collider["mesh"])["primitives"][0]["attributes"]["POSITION"]);
    assert_eq!(positions["max"][1].as_f64().unwrap() as f32, level.tree.models[0].bounds.max.z / 40.0);
}
