//! Quake 2's BSP.

use crate::desk::Desk;
use crate::ericw::after;
use crate::levels::{cuboid, entity};
use portcullis::bsp::quake2::{Brush, LeafLinks, contents, surface};
use portcullis::bsp::{Bsp, Engine, Format, TexInfo};
use portcullis::format::CellId;
use portcullis::format::stage::Silent;
use portcullis::glam::{Vec3, vec3};
use portcullis::verify;

const BUILD: &str = "build level.map -o level.bsp";
const QBSP: &str = "qbsp -q2bsp level";
const WALL: &str = "e1u1/wall";
const WATER: u32 = 1 << 5;
const MONSTER_CLIP: u32 = 1 << 17;
const LADDER: u32 = 1 << 29;

/// A box whose every side has these contents, surface flags and value.
fn flagged(min: [i32; 3], max: [i32; 3], texture: &str, [contents, flags, value]: [u32; 3]) -> String {
    cuboid(min, max, texture).replace(" 1 1\n", &format!(" 1 1 {contents} {flags} {value}\n"))
}

/// A hall from 0 to 512 along X and 128 each other way, with these `brushes` and `entities`. Its east wall is `end`.
fn hall(end: [u32; 3], brushes: &str, entities: &str) -> Desk {
    let walls = [
        cuboid([0, 0, -16], [512, 128, 0], WALL),
        cuboid([0, 0, 128], [512, 128, 144], WALL),
        cuboid([0, -16, 0], [512, 0, 128], WALL),
        cuboid([0, 128, 0], [512, 144, 128], WALL),
        cuboid([-16, 0, 0], [0, 128, 128], WALL),
        flagged([512, 0, 0], [528, 128, 128], WALL, end),
    ];
    let start = entity("info_player_start", "\"origin\" \"20 20 30\"\n");
    let desk = Desk::with("tree/room.map");
    desk.write("level.map", entity("worldspawn", &(walls.concat() + brushes)) + &start + entities);
    desk
}

/// A picture of 8 by 8, all of palette entry 1.
fn wal(next: &str, [contents, flags, value]: [u32; 3]) -> Vec<u8> {
    let mut bytes = vec![0; 32];
    bytes.extend([8_u32, 8, 100, 164, 180, 184].into_iter().flat_map(u32::to_le_bytes));
    bytes.extend(next.bytes());
    bytes.resize(88, 0);
    bytes.extend([flags, contents, value].into_iter().flat_map(u32::to_le_bytes));
    bytes.extend([1; 85]);
    bytes
}

fn links(bsp: &Bsp, point: Vec3) -> LeafLinks {
    bsp.quake2.leaves[bsp.leaf_at(point).unwrap()]
}

fn contents_at(bsp: &Bsp, point: Vec3) -> u32 {
    bsp.leaves[bsp.leaf_at(point).unwrap()].contents as u32
}

/// How far `point` is outside the planes of `brush`; negative inside.
fn height_over(bsp: &Bsp, brush: &Brush, point: Vec3) -> f32 {
    let planes = brush.sides.of(&bsp.quake2.brush_sides).iter().map(|side| bsp.planes[side.plane as usize]);
    planes.map(|plane| plane.normal.dot(point) - plane.distance).fold(f32::MIN, f32::max)
}

#[test]
fn a_map_gets_its_own_games_format_unless_another_is_asked_for() {
    let desk = hall([0; 3], "", "");
    assert!(desk.run(BUILD).messages.contains("gets a Quake 2 BSP"));
    for (command, format) in [
        (BUILD, "quake2"),
        ("qbsp level", "bsp29"),
        ("qbsp -q2bsp -noallowupgrade level", "quake2"),
        ("qbsp -qbism level", "qbism"),
        ("build level.map -o level.bsp --brush-list", "bsp29"),
        ("export level.map -o level.bsp", "quake2"),
    ] {
        desk.json(command);
        assert_eq!(desk.json("inspect level.bsp")["format"], format, "{command}");
    }

    let mut bsp = after(&desk, &[BUILD]);
    for format in [Format::Quake2, Format::Qbism] {
        assert_eq!(Bsp::read(&bsp.write(format).unwrap()).unwrap(), (bsp.clone(), format));
    }
    bsp.vertices.resize(70_000, Vec3::ZERO);
    assert_eq!((bsp.engine, bsp.smallest_format()), (Engine::Quake2, Format::Qbism));
    assert!(bsp.write(Format::Quake2).is_err());
}

#[test]
fn every_leaf_has_the_contents_of_the_brushes_around_it_and_lists_them() {
    let kinds =
        [contents::PLAYER_CLIP, MONSTER_CLIP, WATER, contents::DETAIL | LADDER, contents::WINDOW, contents::MIST];
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut brushes = String::new();
        for (number, kind) in kinds.into_iter().cycle().take(24).enumerate() {
            let min = [random.i32(48..400), random.i32(-8..100), random.i32(-8..100)];
            let [x, y, z] = min.map(|low| low + random.i32(8..48));
            let mut brush = flagged(min, [x, y, z], WALL, [kind, 0, 0]);
            if number % 5 < 3 {
                let corner = format!("( {} {y} {z} ) ( {x} {y} {} ) ( {x} {} {z} )", x - 20, z - 13, y - 17);
                brush = brush.replace('}', &format!("{corner} {WALL} 0 0 0 1 1 {kind} 0 0\n}}"));
            }
            brushes += &brush;
        }
        let bsp = after(&hall([0; 3], &brushes, ""), &[QBSP]);
        assert_eq!(bsp.quake2.brushes.len(), 30);
        for _ in 0..20_000 {
            let point = vec3(random.f32() * 512.0, random.f32() * 128.0, random.f32() * 128.0);
            let heights: Vec<f32> = bsp.quake2.brushes.iter().map(|brush| height_over(&bsp, brush, point)).collect();
            if heights.iter().any(|height| height.abs() < 0.1) {
                continue;
            }
            let around: Vec<u32> = (0..30).filter(|&brush| heights[brush as usize] < 0.0).collect();
            let listed = links(&bsp, point).brushes.of(&bsp.quake2.leaf_brushes);
            assert!(around.iter().all(|brush| listed.contains(brush)), "seed {seed} at {point}");
            let expected = around.iter().fold(0, |all, &brush| all | bsp.quake2.brushes[brush as usize].contents);
            let felt = |flags: u32| if flags & contents::SOLID != 0 { 1 } else { flags & 0xff_ffff };
            assert_eq!(felt(contents_at(&bsp, point)), felt(expected), "seed {seed} at {point}");
        }
    }
}

#[test]
fn solid_detail_seals_and_a_true_gap_beside_it_still_leaks() {
    let pillar = flagged([200, 40, 0], [232, 72, 128], WALL, [contents::DETAIL, 0, 0]);
    let desk = hall([contents::DETAIL, 0, 0], &pillar, "");
    let bsp = after(&desk, &["build level.map -o level.bsp --deny-leaks"]);
    assert_eq!((contents_at(&bsp, vec3(600.0, 64.0, 64.0)) & contents::SOLID, bsp.cluster_count()), (1, 1));
    desk.json("verify level.map --samples 2000");

    let source = String::from_utf8(desk.read("level.map")).unwrap();
    desk.write(
        "level.map",
        source.replace(&cuboid([0, 0, -16], [512, 128, 0], WALL), &cuboid([0, 0, -16], [500, 128, 0], WALL)),
    );
    assert_eq!(desk.run("build level.map -o level.bsp --deny-leaks").status, 1);
    let path = String::from_utf8(desk.read("level.pts")).unwrap();
    assert!(path.lines().any(|point| point.starts_with("506 ")), "{path}");
}

#[test]
fn area_portals_are_numbered_and_listed_from_both_sides() {
    let portal =
        |x, keys: &str| entity("func_areaportal", &(keys.to_owned() + &cuboid([x, 0, 0], [x + 8, 128, 128], WALL)));
    let idle = entity("func_areaportal", &cuboid([60, 60, 60], [70, 70, 70], WALL));
    let pool = flagged([400, 0, 0], [512, 128, 32], WALL, [WATER, surface::WARP, 0]);
    let desk = hall([0; 3], &pool, &(portal(100, "\"style\" \"9\"\n") + &portal(300, "") + &idle));
    let command = "build level.map -o level.bsp --opaque-liquids";
    assert_eq!(desk.run(command).messages.matches("does not divide").count(), 1);
    let bsp = after(&desk, &[command, "build level.map -o level.bsp --only-entities"]);

    let [west, middle, east] = [30.0, 200.0, 450.0].map(|x| links(&bsp, vec3(x, 30.0, 64.0)).area);
    let portals_of = |area: u32| -> Vec<_> {
        let area = bsp.quake2.areas[area as usize];
        let portals = &bsp.quake2.area_portals[area.first_portal as usize..][..area.portal_count as usize];
        portals.iter().map(|portal| (portal.number, portal.other_area)).collect()
    };
    let expected = [vec![(1, middle)], vec![(1, west), (2, east)], vec![(2, middle)]];
    assert_eq!([west, middle, east].map(portals_of), expected);
    assert_eq!(links(&bsp, vec3(450.0, 30.0, 16.0)).area, east);
    let styles = str::from_utf8(&bsp.entities).unwrap().lines().filter_map(|line| line.strip_prefix("\"style\" "));
    assert!(styles.eq(["\"1\"", "\"2\"", "\"3\""]));
}

#[test]
fn a_cluster_hears_all_that_the_clusters_which_it_sees_can_see() {
    let baffle = |number: i32| {
        cuboid([64 * number, 32 * (number % 2), 0], [64 * number + 16, 96 + 32 * (number % 2), 128], WALL)
    };
    let desk = hall([0; 3], &(1..8).map(baffle).collect::<String>(), "");
    let bsp = after(&desk, &[BUILD]);
    assert_eq!(after(&desk, &[QBSP, "vis level"]).visibility, bsp.visibility);

    let clusters = || (0..bsp.cluster_count()).map(CellId::new);
    let [seen, heard] = [bsp.cluster_visibility(), bsp.hearing()];
    let mut kinds = std::collections::BTreeSet::new();
    for (from, to) in clusters().flat_map(|from| clusters().map(move |to| (from, to))) {
        assert_eq!(heard.sees(from, to), clusters().any(|between| seen.sees(from, between) && seen.sees(between, to)));
        kinds.insert((seen.sees(from, to), heard.sees(from, to)));
    }
    assert_eq!(kinds.len(), 3);
}

#[test]
fn a_wal_gives_its_flags_and_its_frames_whatever_its_name() {
    let desk = hall([0; 3], &cuboid([200, 40, 0], [232, 72, 32], "e1u1/clip"), "");
    desk.write("textures/e1u1/clip.wal", wal("e1u1/second", [LADDER, 2, 7]));
    desk.write("textures/e1u1/second.wal", wal("e1u1/third", [0; 3]));
    // A chain that does not lead back to its start would hang the engine.
    desk.write("textures/e1u1/third.wal", wal("e1u1/second", [0; 3]));
    let bsp = after(&desk, &[QBSP]);
    assert_eq!(contents_at(&bsp, vec3(210.0, 50.0, 9.0)), contents::SOLID | LADDER);

    let first =
        bsp.faces.iter().map(|face| face.tex_info as i32).find(|&at| bsp.texture_name(at) == Some(b"e1u1/clip"));
    let ring: Vec<i32> =
        std::iter::successors(first, |&at| Some(bsp.quake2.textures[at as usize].next)).take(4).collect();
    let names = ring.iter().map(|&at| bsp.texture_name(at).unwrap());
    assert!(names.eq(["e1u1/clip", "e1u1/second", "e1u1/third", "e1u1/clip"].map(str::as_bytes)) && ring[0] == ring[3]);
    assert!(
        ring.iter().all(|&at| (bsp.tex_infos[at as usize].flags, bsp.quake2.textures[at as usize].value) == (2, 7))
    );
}

#[test]
fn a_flagged_side_glows_in_its_colour_and_dark_faces_keep_their_lightmaps() {
    let panel = flagged([16, 48, 120], [48, 80, 128], "e1u1/panel", [0, 1, 3000]);
    let partition = cuboid([256, 0, 0], [272, 128, 128], WALL);
    let desk = hall(
        [0, surface::SKY | surface::NO_DRAW, 0],
        &(panel + &partition),
        &entity("item", "\"origin\" \"400 64 64\"\n"),
    );
    desk.write("textures/e1u1/panel.wal", wal("", [0; 3]));
    desk.write("pics/colormap.pcx", [0, 0, 0, 200].into_iter().chain([0; 764]).collect::<Vec<u8>>());
    let built = after(&desk, &[BUILD]);
    let brightest = [0, 1, 2].map(|channel| built.lighting.iter().skip(channel).step_by(3).max().copied());
    assert_eq!(brightest, [Some(255), Some(0), Some(0)]);
    for face in &built.faces {
        let TexInfo { flags, .. } = built.tex_infos[face.tex_info as usize];
        assert_eq!(face.light_offset < 0, flags as u32 == surface::SKY);
    }

    let in_turn = after(&desk, &[QBSP, "vis level", "light level"]);
    assert_eq!(in_turn.lighting.len(), built.lighting.len());
    assert!(in_turn.lighting.iter().zip(&built.lighting).all(|(a, b)| a.abs_diff(*b) <= 2));
}

#[test]
fn verify_finds_each_fault_that_stops_an_engine() {
    let bsp =
        after(&hall([0; 3], "", &entity("func_areaportal", &cuboid([100, 0, 0], [108, 128, 128], WALL))), &[BUILD]);
    let failing = |plant: fn(&mut Bsp)| -> Vec<_> {
        let mut bsp = bsp.clone();
        plant(&mut bsp);
        let report = verify::verify_bsp(&bsp, &Default::default(), &crate::levels::FEW_SAMPLES, &Silent).unwrap();
        report.checks.iter().filter(|check| check.faults > 0).map(|check| check.name).collect()
    };
    assert!(failing(|_| ()).is_empty());
    assert_eq!(failing(|bsp| bsp.leaves[0].contents = 0), ["leaves for engines"]);
    assert_eq!(failing(|bsp| bsp.quake2.leaf_brushes[0] = 99), ["leaves for engines"]);
    assert_eq!(failing(|bsp| bsp.quake2.brushes[0].sides.count -= 1), ["brushes for engines"]);
    assert_eq!(failing(|bsp| bsp.quake2.area_portals[1].number = 5), ["areas for engines"]);
    let deafen = |bsp: &mut Bsp| {
        let end = bsp.visibility.len() as u32;
        bsp.visibility[8..12].copy_from_slice(&end.to_le_bytes());
        bsp.visibility.extend([0, 1]);
    };
    assert_eq!(failing(deafen), ["hearing"]);
}
