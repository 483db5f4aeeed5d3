//! Names, text and pictures in a BSP are as engines need them, whatever the map holds.

use crate::desk::Desk;
use crate::levels::{cuboid, entity, png, room_with};
use glam::Vec3;
use qbsp::{BspData, BspParseInput};

/// A BSP that the program built, and what it said meanwhile.
struct Built {
    file: Vec<u8>,
    messages: String,
}

impl Built {
    fn on(desk: &Desk, entities: &str) -> Self {
        desk.write("level.map", room_with(entities));
        let ran = desk.run("build level.map -o level.bsp");
        assert_eq!(ran.status, 0, "{}", ran.messages);
        Self { file: desk.read("level.bsp"), messages: ran.messages }
    }

    fn room_with(entities: &str) -> Self {
        Self::on(&Desk::with("tree/room.map"), entities)
    }

    fn bsp(&self) -> BspData {
        BspData::parse(BspParseInput { bsp: &self.file, lit: None, settings: Default::default() }).unwrap()
    }

    fn texture_names(&self) -> Vec<String> {
        let textures = self.bsp().textures.into_iter().flatten();
        let mut names: Vec<_> = textures.map(|texture| texture.header.name.to_string()).collect();
        names.retain(|name| !["wall", "floor", "ceiling"].contains(&name.as_str()));
        names.sort();
        names
    }

    /// The full-sized picture of the texture `name`.
    fn texels(&self, name: &str) -> Vec<u8> {
        let mut textures = self.bsp().textures.into_iter().flatten();
        textures.find(|texture| texture.header.name.as_str() == name).unwrap().data.full.unwrap()
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        self.file.windows(bytes.len()).any(|window| window == bytes)
    }
}

/// A row of small blocks, one for each texture.
fn blocks(textures: &[&str]) -> String {
    let block = |(texture, x): (&&str, i32)| cuboid([x * 24 - 64, 0, 32], [x * 24 - 48, 16, 48], texture);
    entity("func_group", &textures.iter().zip(0..).map(block).collect::<String>())
}

#[test]
fn every_texture_gets_a_name_of_its_own() {
    let long = ["a_very_long_name_one", "a_very_long_name_two"];
    let built = Built::room_with(&blocks(&["a/brick", "b/brick", long[0], long[1]]));
    assert_eq!(built.texture_names(), ["a_very_long_nam", "a_very_long_n~2", "brick", "brick~2"]);
}

#[test]
fn a_name_tells_engines_the_right_kind() {
    let built = Built::room_with(&blocks(&["SKY1", "*LAVA1", "+light", "+1fan"]));
    assert_eq!(built.texture_names(), ["*lava1", "+0fan", "+1fan", "_+light", "sky1"]);
    assert_eq!(built.texels("sky1").len(), 256 * 128);
}

#[test]
fn escapes_become_what_engines_show() {
    let keys = "\"message\" \"a \\bb\\b \\\"c\\\"\\n\"\n\"noise\" \"misc\\bell.wav\"\n";
    let built = Built::room_with(&entity("info_notnull", keys));
    assert!(built.holds(b"\"message\" \"a \xe2 'c'\\n\"\n"));
    assert!(built.holds(b"\"noise\" \"misc\\bell.wav\"\n"));
}

#[test]
fn a_value_too_long_for_engines_is_cut_with_a_warning() {
    let built = Built::room_with(&entity("info_notnull", &format!("\"story\" \"{}\"\n", "x".repeat(1100))));
    assert!(built.holds(format!("\"{}\"", "x".repeat(1023)).as_bytes()));
    assert!(built.messages.contains("`story` is cut short"), "{}", built.messages);
}

#[test]
fn an_ordinary_picture_does_not_glow() {
    let desk = Desk::with("tree/room.map");
    desk.write("textures/paint.png", png(&[[255, 0, 0], [255, 255, 255], [255, 240, 150], [130, 190, 255]]));
    let texels = Built::on(&desk, &blocks(&["paint"])).texels("paint");
    assert!(texels.iter().all(|&index| index < 224), "{texels:?}");
}

#[test]
fn triggers_have_no_lightmap() {
    let trigger = entity("trigger_once", &cuboid([0, 0, 32], [32, 32, 64], "trigger"));
    let bsp = Built::room_with(&(trigger + &entity("light", "\"origin\" \"-32 -32 96\"\n"))).bsp();
    let lit_faces = |model: usize| {
        let faces = &bsp.faces[bsp.models[model].first_face as usize..][..bsp.models[model].num_faces as usize];
        faces.iter().filter(|face| face.lightmap_offset.pixels >= 0).count()
    };
    assert!(lit_faces(0) > 0 && bsp.models[1].num_faces > 0 && lit_faces(1) == 0);
}

#[test]
fn a_switched_light_that_loses_its_flicker_says_so() {
    let keys = "\"origin\" \"0 0 64\"\n\"targetname\" \"lamp\"\n\"style\" \"5\"\n";
    assert!(Built::room_with(&entity("light", keys)).messages.contains("style"));
}

#[test]
fn the_worst_places_of_a_bsp_are_in_the_open() {
    let desk = Desk::with("tree/room.map");
    let sky = entity("func_group", &cuboid([-64, -128, 0], [128, 128, 128], "sky"));
    Built::on(&desk, &sky);
    let report = desk.json("inspect level.bsp");
    let places = report["pvs"]["worst_places"].as_array().unwrap();
    let centre =
        |place: &serde_json::Value| Vec3::from_array(serde_json::from_value(place["position"].clone()).unwrap());
    assert!(!places.is_empty() && places.iter().all(|place| centre(place).x < -64.0), "{places:?}");
}

#[test]
fn omitting_a_layer_spares_the_group_with_its_number() {
    let layer = "\"_tb_type\" \"_tb_layer\"\n\"_tb_id\" \"1\"\n\"_tb_layer_omit_from_export\" \"1\"\n";
    let group = "\"_tb_type\" \"_tb_group\"\n\"_tb_id\" \"1\"\n";
    let entities = [
        entity("func_group", layer),
        entity("func_group", group),
        entity("item_omitted", "\"_tb_layer\" \"1\"\n"),
        entity("item_kept", "\"_tb_group\" \"1\"\n"),
    ];
    let built = Built::room_with(&entities.concat());
    assert!(built.holds(b"item_kept") && !built.holds(b"item_omitted"));
}
