//! What each kind of brush does to the tree. Most fixtures are a room of 256 x 256 x 128 with a block of 64 in it.

use crate::levels::{AIR, Compiled, every_map};
use glam::{Vec3, vec3};
use portcullis::format::Contents;

const FLOOR: u32 = 256 * 256;
const BLOCK_SIDE: u32 = 64 * 64;
const IN_BLOCK: [f32; 3] = [0.0, 0.0, 32.0];
const WEST: [f32; 3] = [-96.0, 0.0, 64.0];
const EAST: [f32; 3] = [96.0, 0.0, 64.0];
const VOID: [f32; 3] = [0.0, 0.0, 500.0];

#[test]
fn every_fixture_passes_verify() {
    for path in every_map() {
        assert_eq!(Compiled::file(&path).faults(), [""; 0], "{}", path.display());
    }
}

#[test]
fn a_sealed_room_keeps_only_its_inside() {
    let room = Compiled::fixture("room");
    let tree = &room.level.tree;
    assert!(room.is_sealed());
    assert_eq!((tree.cells.len(), tree.portals.len(), tree.faces.len(), tree.vertices.len()), (1, 0, 6, 8));
    assert_eq!([WEST, VOID].map(|point| room.contents(point)), [AIR, Contents::SOLID]);
}

#[test]
fn a_leak_names_its_entity_and_leads_out_through_the_gap() {
    let leak = Compiled::fixture("leak");
    let path = &leak.level.tree.leak_path;
    let names_entity = |message: &String| message.contains("leak.map:55") && message.contains("info_player_start");
    assert!(leak.messages.iter().any(names_entity), "{:?}", leak.messages);
    assert_eq!(path[0], vec3(-96.0, -96.0, 32.0));
    assert!(!leak.level.tree.models[0].bounds.contains(path[path.len() - 1]), "{path:?}");
    for step in path.windows(2) {
        let mut points = (1..100).map(|n| step[0].lerp(step[1], n as f32 / 100.0));
        assert!(points.all(|point| leak.contents(point.into()) == AIR), "{path:?}");
    }
}

#[test]
fn a_level_that_leaks_is_not_filled_and_still_has_a_pvs() {
    let leak = Compiled::fixture("leak");
    assert_eq!(leak.contents(VOID), AIR);
    assert!(leak.sees([96.0, 0.0, 120.0], [200.0, 0.0, 120.0]));
    assert!(!leak.sees(WEST, [-200.0, 0.0, 64.0]));
}

#[test]
fn detail_brushes_do_not_seal() {
    assert!(!Compiled::fixture("detail_does_not_seal").is_sealed());
}

#[test]
fn rooms_and_detail_pockets_that_nobody_reaches_are_filled() {
    let fill = Compiled::fixture("fill");
    let pocket = [-96.0, 96.0, 32.0];
    assert_eq!([WEST, EAST, pocket].map(|point| fill.contents(point)), [AIR, Contents::SOLID, Contents::SOLID]);
    assert_eq!(fill.area("floor"), 120 * 256 - 72 * 72);
}

#[test]
fn detail_is_solid_and_removes_the_floor_under_it_but_makes_no_cells() {
    let detail = Compiled::fixture("detail");
    assert_eq!(detail.contents(IN_BLOCK), Contents::SOLID);
    assert_eq!((detail.area("floor"), detail.area("block")), (FLOOR - BLOCK_SIDE, 5 * BLOCK_SIDE));
    assert_eq!(detail.level.tree.cells.len(), 1);
}

#[test]
fn a_detail_wall_leaves_the_floor_whole() {
    let wall = Compiled::fixture("detail_wall");
    assert_eq!(wall.contents(IN_BLOCK), Contents::SOLID);
    assert_eq!((wall.faces("floor").count(), wall.area("floor"), wall.area("block")), (1, FLOOR, 5 * BLOCK_SIDE));
}

#[test]
fn a_fence_neither_hides_nor_fills_what_is_behind_it() {
    let fence = Compiled::fixture("detail_fence");
    assert_eq!([IN_BLOCK, EAST].map(|point| fence.contents(point)), [Contents::FENCE, AIR]);
    assert_eq!((fence.area("floor"), fence.area("{grate")), (FLOOR, 2 * 256 * 128));
    assert!(fence.sees(WEST, EAST));
}

#[test]
fn illusionary_detail_is_drawn_but_blocks_nothing() {
    let illusion = Compiled::fixture("detail_illusionary");
    assert!(!illusion.contents(IN_BLOCK).intersects(Contents::BLOCKS_PLAYER));
    assert_eq!(illusion.area("floor"), FLOOR);
    assert_eq!(illusion.textures_at([8.0, 0.0, 64.0], Vec3::Z), ["block"]);
}

#[test]
fn a_vis_blocker_stops_sight_but_not_players_and_is_drawn_from_both_sides() {
    let curtain = Compiled::fixture("vis_blocker");
    assert!(!curtain.sees(WEST, EAST));
    assert!(!curtain.contents(IN_BLOCK).intersects(Contents::BLOCKS_PLAYER));
    assert_eq!([Vec3::X, -Vec3::X].map(|normal| curtain.textures_at([8.0, 8.0, 32.0], normal)), [["curtain"]; 2]);
}

#[test]
fn lava_beats_slime_beats_water_whatever_their_order() {
    let pool = Compiled::fixture("liquids");
    let places = [([64.0, 64.0], Contents::LAVA), ([64.0, -64.0], Contents::SLIME), ([-64.0, 8.0], Contents::WATER)];
    for (([x, y], contents), texture) in places.into_iter().zip(["*lava", "*slime", "*water"]) {
        assert_eq!(pool.contents([x, y, 16.0]), contents);
        assert_eq!([Vec3::Z, -Vec3::Z].map(|normal| pool.textures_at([x, y, 32.0], normal)), [[texture]; 2]);
    }
    assert_eq!(pool.area("floor"), FLOOR);
}

#[test]
fn sky_seals() {
    let sky = Compiled::fixture("sky");
    assert!(sky.is_sealed());
    assert_eq!([[0.0, 0.0, 136.0], VOID].map(|point| sky.contents(point)), [Contents::SKY, Contents::SOLID]);
    assert_eq!((sky.area("sky"), sky.level.tree.faces.len()), (FLOOR, 6));
}

#[test]
fn clip_leaves_no_trace_in_the_tree() {
    let clip = Compiled::fixture("clip");
    assert_eq!((clip.contents(IN_BLOCK), clip.level.tree.faces.len(), clip.level.tree.leaves.len()), (AIR, 6, 2));
}

#[test]
fn skip_is_solid_but_not_drawn() {
    let skip = Compiled::fixture("skip");
    assert_eq!((skip.contents(IN_BLOCK), skip.area("skip"), skip.area("block")), (Contents::SOLID, 0, BLOCK_SIDE));
}

#[test]
fn a_hint_cuts_the_room_along_its_hint_side_only() {
    let hint = Compiled::fixture("hint");
    let [portal] = &hint.level.tree.portals[..] else { panic!("{:?}", hint.level.tree.portals) };
    assert_eq!(portal.plane.normal * portal.plane.distance, vec3(40.0, 0.0, 0.0));
    assert_eq!((hint.contents([32.0, 0.0, 64.0]), hint.area("hint")), (AIR, 0));
}

#[test]
fn an_origin_brush_moves_its_model_and_vanishes() {
    let door = Compiled::fixture("origin");
    let scene = &door.level.scene;
    let model = door.level.tree.models[1];
    assert_eq!(scene.value(&scene.entities[model.entity.index()], "origin"), Some(&b"64 32 48"[..]));
    assert_eq!((model.bounds.min, model.bounds.max), (vec3(-4.0, 0.0, -48.0), vec3(4.0, 64.0, 48.0)));
    assert_eq!(model.faces.count, 6);
}

#[test]
fn brush_entities_are_solid_models_that_leave_the_world_alone() {
    let level = Compiled::fixture("brush_models");
    let faces: Vec<_> = level.level.tree.models.iter().map(|model| model.faces.count).collect();
    assert_eq!((level.contents(IN_BLOCK), &faces[..2]), (AIR, &[6, 6][..]));
    assert_eq!([IN_BLOCK, WEST].map(|point| level.leaf(1, point).contents), [Contents::SOLID, AIR]);
    assert_eq!(level.leaf(2, [64.0, 64.0, 48.0]).contents, Contents::SOLID);
}

#[test]
fn the_later_brush_wins_where_faces_coincide() {
    let slabs = Compiled::fixture("overlap_order");
    let tops = [-32.0, 0.0, 32.0].map(|x| slabs.textures_at([x, 8.0, 16.0], Vec3::Z));
    assert_eq!(tops, [["earlier"], ["later"], ["later"]]);
}

#[test]
fn the_pvs_hides_what_lies_behind_several_corners() {
    let bends = Compiled::fixture("bends");
    assert!(!bends.sees([-192.0, -96.0, 64.0], [192.0, -96.0, 64.0]));
    assert!(bends.sees([-192.0, 96.0, 64.0], [-64.0, 96.0, 64.0]));
}

#[test]
fn a_narrow_crack_does_not_leak_and_a_grate_shows_through_a_fence() {
    let slab = |[west, east]: [f32; 2], [south, north]: [f32; 2], [low, high]: [f32; 2], texture: &str| {
        let sides = [
            format!("( {west} 0 0 ) ( {west} 1 0 ) ( {west} 0 1 )"),
            format!("( {east} 0 0 ) ( {east} 0 1 ) ( {east} 1 0 )"),
            format!("( 0 {south} 0 ) ( 0 {south} 1 ) ( 1 {south} 0 )"),
            format!("( 0 {north} 0 ) ( 1 {north} 0 ) ( 0 {north} 1 )"),
            format!("( 0 0 {low} ) ( 1 0 {low} ) ( 0 1 {low} )"),
            format!("( 0 0 {high} ) ( 0 1 {high} ) ( 1 0 {high} )"),
        ];
        format!("{{\n{}}}\n", sides.map(|side| format!("{side} {texture} 0 0 0 1 1\n")).concat())
    };
    let level = |crack: f32| {
        let all = [-16.0, 144.0];
        let near = [-16.0, 0.0];
        let far = [128.0, 144.0];
        let walls = [[near, all, all], [far, all, all], [all, near, all], [all, far, all], [all, all, near]];
        let roof = [[[-16.0, 64.0], all, far], [[64.0 + crack, 144.0], all, far]];
        let world: String = walls.into_iter().chain(roof).map(|[x, y, z]| slab(x, y, z, "wall")).collect();
        let [grate, fence] = [([32.0, 48.0], "{grate"), ([48.0, 64.0], "skip")]
            .map(|(x, texture)| slab(x, [32.0, 64.0], [32.0, 64.0], texture));
        Compiled::text(&format!(
            "{{ \"classname\" \"worldspawn\"\n{world}}}\n{{ \"classname\" \"func_detail\"\n{grate}}}\n\
             {{ \"classname\" \"func_detail_fence\"\n{fence}}}\n{{ \"classname\" \"light\" \"origin\" \"96 96 96\" }}\n"
        ))
    };
    let cracked = level(0.125);
    assert!(cracked.is_sealed() && !level(0.5).is_sealed());
    assert_eq!(cracked.textures_at([48.0, 48.0, 48.0], Vec3::X), ["{grate"]);
}
