//! Levels written as glTF.

use glam::{Vec3, Vec3Swizzles};
use portcullis::format::stage::Silent;
use portcullis::format::{CellId, Level, MaterialFlags, ModelId};
use portcullis::parse::{Disk, Memory};
use portcullis::runtime::World;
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
            let texels = level.scene.texels(piece.material).unwrap().1;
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
