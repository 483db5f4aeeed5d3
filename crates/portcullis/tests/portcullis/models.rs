//! Meshes that a map places with `misc_model`.

use crate::desk::Desk;
use crate::gallery;
use crate::levels::{cuboid, entity};
use glam::{Vec3, vec3};
use portcullis::format::stage::{Error, Silent};
use portcullis::format::{Contents, Level};
use portcullis::parse::Memory;
use portcullis::runtime::World;
use portcullis::viewer::Renderer;
use portcullis::{Build, Options, glb};

/// A table top two metres square, whose origin is a metre below its west edge.
const TABLE: &str = "v 0 1 1\nv 2 1 1\nv 2 1 -1\nv 0 1 -1\nf 1 2 3 4\n";

/// A room with a lamp in the middle, and a model with these keys.
fn map(keys: &str) -> String {
    let mut walls = String::new();
    for axis in 0..3 {
        for side in [-272, 256] {
            let [mut min, mut max] = [[-272, -272, -16], [272, 272, 528]];
            min[axis] = side + if axis == 2 { 256 } else { 0 };
            max[axis] = min[axis] + 16;
            walls += &cuboid(min, max, "stone");
        }
    }
    entity("worldspawn", &walls)
        + &entity("light", "\"origin\" \"0 0 128\" \"light\" \"400\"")
        + &entity("misc_model", &format!("\"model\" \"Props\\table.obj\" \"origin\" \"0 -32 -1\" {keys}"))
}

fn build(keys: &str) -> Result<Build<'static>, Error> {
    let files = Memory::default()
        .with("game/maps/a.map", map(keys))
        .with("game/props/table.obj", TABLE)
        .with("game/maps/gallery.gltf", std::fs::read(gallery::path()).unwrap())
        .with("game/maps/broken.glb", "glTF");
    portcullis::build("game/maps/a.map".as_ref(), &files, &Options::default(), &Silent)
}

fn height_at(level: &Level, x: f32, y: f32) -> f32 {
    let world = World::new(level.borrowed());
    let hit = world.cast_ray(vec3(x, y, 200.0), vec3(x, y, -8.0), Contents::BLOCKS_SHOT);
    hit.unwrap().point.z.round()
}

#[test]
fn a_model_is_placed_drawn_lit_and_solid_and_casts_a_shadow() {
    let floor_light = |keys: &str| {
        let build = build(&format!("\"angle\" \"90\" {keys}")).unwrap();
        assert!(!build.leaks() && build.level.check().is_ok());
        let world = World::new(build.level);
        assert_eq!(world.entities().count(), 2);
        let mut renderer = Renderer::new(&world);
        let mut brightness = |height| gallery::colour_at(&mut renderer, &world, vec3(4.0, 4.0, height), Vec3::Z)[0];
        assert!(brightness(31.0) > 20);
        brightness(0.0)
    };
    assert!(floor_light("") == 0 && floor_light("\"_shadow\" \"-1\"") > 20);

    let turned = build("\"angle\" \"90\" \"modelscale_vec\" \"1 1 2\"").unwrap().level;
    assert_eq!([height_at(&turned, -30.0, 30.0), height_at(&turned, 40.0, -32.0)], [63.0, 0.0]);
    assert_eq!(height_at(&build("").unwrap().level, 40.0, -32.0), 31.0);
    assert_eq!(height_at(&build("\"_solid\" \"0\"").unwrap().level, 40.0, -32.0), 0.0);
}

#[test]
fn a_gltf_keeps_its_looks_in_the_map_and_in_an_export() {
    let level = build("\"model\" \"gallery.gltf\" \"origin\" \"0 0 0\" \"_minlight\" \"100\"").unwrap().level;
    assert_eq!((level.tree.models.len(), gallery::panels(level.borrowed())), (1, gallery::PANELS.into()));
    let files = Memory::default().with("a.glb", glb::export(&level).unwrap());
    let options = Options { until: portcullis::Stage::Tree, ..Options::default() };
    let again = portcullis::build("a.glb".as_ref(), &files, &options, &Silent).unwrap().level;
    assert_eq!(gallery::panels(again), gallery::PANELS);
}

#[test]
fn faults_name_the_entity_or_the_model() {
    let missing = build("\"model\" \"absent.glb\"").unwrap();
    let warning = missing.diagnostics().find(|found| found.message.contains("absent.glb")).unwrap().to_string();
    let errors = ["\"model\" \"broken.glb\"", "\"scale\" \"big\"", "\"modelscale\" \"0\""];
    insta::assert_snapshot!(warning + "\n" + &errors.map(|keys| build(keys).unwrap_err().to_string()).join("\n"));
    // The game's own formats are left to the game.
    assert_eq!(World::new(build("\"model\" \"progs/a.mdl\"").unwrap().level).entities().count(), 3);
}

#[test]
fn a_quake_bsp_has_its_shadow_even_when_it_is_lit_apart() {
    let desk = Desk::with("tree/room.map");
    desk.write("table.obj", TABLE);
    let light = |keys: &str, commands: &[&str]| {
        desk.write("a.map", map(&format!("\"angle\" \"90\" {keys}")));
        for command in commands {
            assert_eq!(desk.run(command).status, 0, "{command}");
        }
        let (bsp, _) = portcullis::bsp::Bsp::read(&desk.read("a.bsp")).unwrap();
        assert!(String::from_utf8_lossy(&bsp.entities).contains("\"classname\" \"info_null\""));
        bsp.lighting.iter().map(|&luxel| u32::from(luxel)).sum::<u32>()
    };
    let open = light("\"_shadow\" \"-1\"", &["build a.map -o a.bsp"]);
    let shaded = light("", &["build a.map -o a.bsp"]);
    assert!(shaded + 1000 < open, "{shaded} {open}");
    assert_eq!(light("", &["qbsp a.map", "light a.bsp", "light a.bsp"]), shaded);
}
