//! Half-Life's BSP.

use crate::desk::Desk;
use crate::ericw::after;
use crate::levels::{cuboid, entity, room_with};
use portcullis::bsp::{Bsp, Engine, contents};
use portcullis::glam::{Vec3, vec3};

const BUILD: &str = "build level.map -o level.bsp";

/// A Half-Life room with a red lamp and these brushes, as `level.map`.
fn desk_with(brushes: &str) -> Desk {
    let desk = Desk::with("tree/room.map");
    let lamp = entity("light", "\"origin\" \"60 10 90\"\n\"_light\" \"255 0 0 200\"\n");
    let source = room_with(&(lamp + &entity("func_group", brushes))).replace("// Game: Quake", "// Game: Half-Life");
    desk.write("level.map", source.replacen("\"worldspawn\"", "\"worldspawn\"\n\"wad\" \"halflife.wad\"", 1));
    desk
}

/// A texture of 16 by 16, all of palette entry 250, which is `colour`.
fn texture(name: &str, colour: [u8; 3]) -> Vec<u8> {
    let mut bytes = name.as_bytes().to_vec();
    bytes.resize(16, 0);
    bytes.extend([16_u32, 16, 40, 296, 360, 376].into_iter().flat_map(u32::to_le_bytes));
    bytes.extend([250; 340]);
    bytes.extend(256_u16.to_le_bytes());
    bytes.extend((0..256).flat_map(|index| if index == 250 { colour } else { [1; 3] }));
    bytes
}

fn wad3(textures: &[Vec<u8>]) -> Vec<u8> {
    let size = textures[0].len() as u32;
    let count = textures.len() as u32;
    let mut bytes = [*b"WAD3", count.to_le_bytes(), (12 + size * count).to_le_bytes()].concat();
    bytes.extend(textures.concat());
    for (texture, number) in textures.iter().zip(0..) {
        bytes.extend([12 + size * number, size, size, 0x43].into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(&texture[..16]);
    }
    bytes
}

fn fits(bsp: &Bsp, hull: usize, point: Vec3) -> bool {
    let mut child = bsp.models[0].heads[hull];
    while child >= 0 {
        let node = &bsp.clip_nodes[child as usize];
        let plane = &bsp.planes[node.plane as usize];
        child = node.children[usize::from(plane.normal.dot(point) < plane.distance)];
    }
    child == contents::EMPTY
}

#[test]
fn a_map_gets_its_own_games_format_unless_quakes_is_asked_for() {
    let desk = desk_with("");
    assert!(desk.run(BUILD).messages.contains("gets a Half-Life BSP"));
    assert_eq!(desk.json("inspect level.bsp")["format"], "half-life");
    for (command, engine) in [
        ("qbsp level", Engine::Quake),
        ("qbsp -hlbsp level", Engine::HalfLife),
        ("build level.map -o level.bsp --brush-list", Engine::Quake),
        ("export level.map -o level.bsp", Engine::HalfLife),
        ("build level.map -o level.bsp --bsp-format bsp29", Engine::Quake),
    ] {
        assert_eq!(after(&desk, &[command]).engine, engine, "{command}");
    }
}

#[test]
fn only_a_crouching_player_fits_under_a_shelf() {
    let bsp = after(&desk_with(&cuboid([-48, -48, 40], [48, 48, 56], "shelf")), &[BUILD]);
    assert_eq!([1, 2, 3].map(|hull| fits(&bsp, hull, vec3(0.0, 0.0, 20.0))), [false, false, true]);
    for (hull, half_height) in [(1, 36.0), (2, 32.0), (3, 18.0)] {
        assert_eq!([-0.5, 0.5].map(|above| fits(&bsp, hull, vec3(90.0, 0.0, half_height + above))), [false, true]);
    }
}

#[test]
fn a_current_is_kept_apart_from_the_still_water_around_it() {
    let pool = cuboid([-64, -64, 0], [64, 64, 32], "!water") + &cuboid([0, -64, 0], [32, 64, 32], "!CUR_180");
    let desk = desk_with(&pool);
    let along = |bsp: Bsp| [-8.0, 8.0, 40.0].map(|x| bsp.leaves[bsp.leaf_at(vec3(x, 0.0, 9.0)).unwrap()].contents);
    assert_eq!(along(after(&desk, &[BUILD])), [contents::WATER, -11, contents::WATER]);
    assert_eq!(along(after(&desk, &["qbsp level"])), [contents::WATER; 3]);
    desk.json("verify level.map --samples 4000");
}

#[test]
fn textures_keep_their_palettes_and_tiles_their_siblings() {
    let desk = desk_with(&(cuboid([0, 0, 0], [16, 16, 16], "-1tile") + &cuboid([32, 0, 0], [48, 16, 16], "!slime")));
    let textures = [("-0tile", [9, 8, 7]), ("-1tile", [6, 5, 4]), ("-2tile", [3, 2, 1]), ("!slime", [0, 99, 0])];
    let textures = textures.map(|(name, colour)| texture(name, colour));
    desk.write("halflife.wad", wad3(&textures));
    let holds = |bsp: &Bsp, texture: &Vec<u8>| bsp.textures.windows(texture.len()).any(|stored| stored == texture);

    let embedded = after(&desk, &[BUILD]);
    assert!(textures.iter().all(|texture| holds(&embedded, texture)));
    let referenced = after(&desk, &["build level.map -o level.bsp --no-textures"]);
    assert!(!textures.iter().any(|texture| holds(&referenced, texture)));
    assert!((0..9).any(|number| referenced.texture_name(number) == Some(b"-2tile")));
}

#[test]
fn the_three_tools_light_in_colour_as_a_build_does_with_rad_files() {
    let desk = desk_with(&cuboid([0, 0, 120], [32, 32, 128], "panel"));
    let brightest = |bsp: &Bsp| [0, 1, 2].map(|channel| bsp.lighting.iter().skip(channel).step_by(3).max().copied());
    assert_eq!(brightest(&after(&desk, &[BUILD])), [Some(255), Some(0), Some(0)]);

    desk.write("LIGHTS.RAD", "\u{feff}PANEL\t0 0 255 900\r\nabsent bad\r\n");
    assert_eq!(brightest(&after(&desk, &[BUILD])), [Some(255), Some(0), Some(255)]);
    desk.write("level.rad", "// This level's own\npanel 0 255 0 900 // green\npanel bright\n");
    assert!(desk.run(BUILD).messages.contains("level.rad:3"));
    let built = after(&desk, &[BUILD]);
    assert_eq!(brightest(&built), [Some(255), Some(255), Some(0)]);
    assert!(!str::from_utf8(&built.entities).unwrap().contains("panel") && !desk.path("level.lit").exists());

    let in_turn = after(&desk, &["qbsp -hlbsp level", "vis level", "light level"]);
    assert_eq!(in_turn.lighting.len(), built.lighting.len());
    assert!(in_turn.lighting.iter().zip(&built.lighting).all(|(a, b)| a.abs_diff(*b) <= 2));
    desk.json("verify level.bsp --samples 2000");
}
