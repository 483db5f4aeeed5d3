//! Quake BSP output, read back by an independent reader and held to the rules of the engines.

use crate::levels::{Compiled, every_map};
use portcullis::bsp::{ExportOptions, Format, export, quake_target};
use portcullis::format::stage::Silent;
use portcullis::{Build, Options};
use qbsp::data::nodes::{BspLeafContentFlags as Leaf, BspNodeRef};
use qbsp::data::{BspFace, texture::BspTexFlags};
use qbsp::glam::{Vec2, Vec3};
use qbsp::{BspData, BspParseInput};
use std::collections::HashSet;

const PLAYER: usize = 1;
const LARGE: usize = 2;

fn read_back(Compiled { level, .. }: &Compiled, format: Format) -> BspData {
    let options = ExportOptions { format: Some(format), ..ExportOptions::default() };
    let mut build = Build::from(level.borrowed());
    build.fit(&Options { target: quake_target(), ..Options::default() }, &Silent).unwrap();
    let file = export(&build.level, &build.target_data, &options).unwrap().value.bsp;
    BspData::parse(BspParseInput { bsp: &file, lit: None, settings: Default::default() }).unwrap()
}

fn bsp(fixture: &str) -> BspData {
    read_back(&Compiled::fixture(fixture), Format::Bsp29)
}

fn edges<'a>(bsp: &'a BspData, face: &BspFace) -> &'a [i32] {
    &bsp.surface_edges[face.first_edge as usize..][..face.num_edges.0 as usize]
}

fn texture(bsp: &BspData, face: &BspFace) -> String {
    bsp.get_texture_name(&bsp.tex_info[face.texture_info_idx.0 as usize]).unwrap().to_string()
}

/// Whether the box of a clip hull collides with `model` when it is at `point`.
fn collides(bsp: &BspData, model: usize, hull: usize, point: [f32; 3]) -> bool {
    let hulls = bsp.models[model].hulls.for_size.unwrap();
    let mut child = if hull == PLAYER { hulls.small } else { hulls.large };
    while let BspNodeRef::Node(node) = child {
        let node = &bsp.clip_nodes[node as usize];
        child =
            *if bsp.planes[node.plane_idx as usize].point_side(point.into()) >= 0.0 { node.front } else { node.back };
    }
    // The reader takes the contents for a leaf's number: -1, empty, is 0, and -2, solid, is 1.
    child == BspNodeRef::Leaf(1)
}

/// A face's lightmap along one axis, as its first and last luxel, in the arithmetic of a compiler and of an engine.
fn luxels(bsp: &BspData, face: &BspFace, axis: Vec3, offset: f32) -> [[i32; 2]; 2] {
    let span = |texel: &dyn Fn(Vec3) -> f32| {
        let (low, high) = face.vertices(bsp).map(texel).fold((f32::MAX, f32::MIN), |(a, b), it| (a.min(it), b.max(it)));
        [(low / 16.0).floor() as i32, (high / 16.0).ceil() as i32]
    };
    let in_double = |point: Vec3| (point.as_dvec3().dot(axis.as_dvec3()) + f64::from(offset)) as f32;
    [span(&in_double), span(&|point| point.dot(axis) + offset)]
}

fn assert_engine_rules(bsp: &BspData, name: &str) {
    assert_eq!(bsp.leaves[0].contents.0, Leaf::SOLID, "{name}");
    assert!(bsp.nodes.iter().all(|node| node.front != node.back), "{name}: DarkPlaces refuses equal children");
    let mut used = HashSet::new();
    for face in &bsp.faces {
        let corners: Vec<_> = face.vertices(bsp).collect();
        assert!((3..=64).contains(&corners.len()), "{name}: {corners:?}");
        assert!(edges(bsp, face).iter().all(|&edge| edge != 0 && used.insert(edge)), "{name}: {corners:?}");
        let info = &bsp.tex_info[face.texture_info_idx.0 as usize];
        if info.flags.texture_flags == Some(BspTexFlags::Normal) {
            let axes = info.projection;
            let spans = [luxels(bsp, face, axes.u_axis, axes.u_offset), luxels(bsp, face, axes.v_axis, axes.v_offset)];
            assert!(spans.as_flattened().iter().all(|[low, high]| high - low <= 16), "{name}: {corners:?}");
        }
    }
    let listed: HashSet<_> = bsp.mark_surfaces.iter().map(|face| face.0).collect();
    assert!((0..bsp.models[0].num_faces).all(|face| listed.contains(&face)), "{name}: a face is in no leaf");
}

#[test]
fn every_fixture_keeps_the_rules_of_the_engines() {
    for path in every_map() {
        let level = Compiled::file(&path);
        let format =
            if level.level.tree.models[0].bounds.max.max_element() > 32_000.0 { Format::Bsp2 } else { Format::Bsp29 };
        assert_engine_rules(&read_back(&level, format), &path.display().to_string());
    }
}

#[test]
fn both_formats_hold_the_same_level() {
    let level = Compiled::fixture("spikes");
    let [small, large] = [Format::Bsp29, Format::Bsp2].map(|format| read_back(&level, format));
    assert_engine_rules(&large, "BSP2");
    assert_eq!((small.vertices, small.surface_edges), (large.vertices, large.surface_edges));
}

#[test]
fn a_sky_that_meets_a_hundred_walls_is_cut_into_faces_that_engines_take() {
    let bsp = bsp("sky_over_many_walls");
    let sky = bsp.faces.iter().filter(|face| texture(&bsp, face) == "sky");
    let counts: Vec<_> = sky.map(|face| face.num_edges.0).collect();
    assert!(counts.iter().sum::<u32>() > 100 && counts.iter().all(|&count| count <= 64), "{counts:?}");
}

#[test]
fn cubes_that_share_one_edge_get_a_copy_each() {
    let bsp = bsp("cubes_on_one_edge");
    let is_on_axis = |vertex: u32| bsp.vertices[vertex as usize].truncate() == Vec2::ZERO;
    assert!(bsp.edges[1..].iter().filter(|edge| is_on_axis(edge.a.0) && is_on_axis(edge.b.0)).count() >= 2);
}

#[test]
fn the_two_sides_of_water_share_no_edge() {
    let bsp = bsp("water_corridor");
    let facing = |side| {
        let faces = bsp.faces.iter().filter(|face| texture(&bsp, face) == "*water" && face.plane_side.0 == side);
        faces.flat_map(|face| edges(&bsp, face)).map(|edge| edge.abs()).collect::<HashSet<_>>()
    };
    assert!(!facing(0).is_empty() && !facing(1).is_empty() && facing(0).is_disjoint(&facing(1)));
}

#[test]
fn compilers_and_engines_round_lightmap_extents_alike() {
    let bsp = bsp("lightmap_extents");
    for face in &bsp.faces {
        let axes = bsp.tex_info[face.texture_info_idx.0 as usize].projection;
        for (axis, offset) in [(axes.u_axis, axes.u_offset), (axes.v_axis, axes.v_offset)] {
            let [compiler, engine] = luxels(&bsp, face, axis, offset);
            assert_eq!(compiler, engine, "{:?}", face.vertices(&bsp).collect::<Vec<_>>());
        }
    }
}

#[test]
fn each_kind_of_brush_collides_as_it_should() {
    let solid = ["detail", "detail_wall", "detail_fence", "clip", "skip"].map(|name| (name, true));
    let open = ["detail_illusionary", "only_illusionary", "vis_blocker", "hint", "liquids"].map(|name| (name, false));
    for (name, is_solid) in solid.into_iter().chain(open) {
        let bsp = bsp(name);
        assert_eq!([PLAYER, LARGE].map(|hull| collides(&bsp, 0, hull, [0.0, 0.0, 28.0])), [is_solid; 2], "{name}");
    }
}

#[test]
fn hulls_keep_their_boxes_clear_of_walls_and_sky() {
    let bsp = bsp("sky");
    for (hull, [side, top]) in [(PLAYER, [112.0, 96.0]), (LARGE, [96.0, 64.0])] {
        for (past, is_solid) in [(-0.1, false), (0.1, true)] {
            let points = [[side + past, 0.0, 40.0], [0.0, 0.0, top + past], [0.0, 0.0, 24.0 - past]];
            assert_eq!(points.map(|point| collides(&bsp, 0, hull, point)), [is_solid; 3]);
        }
    }
}

#[test]
fn the_clip_brush_of_a_model_collides_and_is_within_its_bounds() {
    let bsp = bsp("clip_past_solid");
    assert_eq!(bsp.models[1].bound.max, Vec3::new(95.0, 31.0, 95.0));
    assert_eq!([111.0, 113.0].map(|x| collides(&bsp, 1, PLAYER, [x, 0.0, 64.0])), [true, false]);
}

#[test]
fn a_model_with_an_origin_brush_collides_around_its_origin() {
    let bsp = bsp("origin");
    assert_eq!([[0.0, 32.0, 0.0], [64.0, 64.0, 48.0]].map(|point| collides(&bsp, 1, PLAYER, point)), [true, false]);
}

#[test]
fn the_bevel_of_a_long_almost_axial_edge_follows_it() {
    let bsp = bsp("long_edge");
    for x in [12_150.0, 13_000.0, 13_850.0] {
        // The box rests on the ridge, and then touches the foot of the ramp, which drifts by a unit along its length.
        let drift = (x - 12_100.0) / 1800.0;
        assert_eq!([87.9, 88.1].map(|z| collides(&bsp, 0, PLAYER, [x, 64.0, z])), [true, false]);
        assert_eq!([-15.8, -16.1].map(|y| collides(&bsp, 0, PLAYER, [x, y + drift, 24.05])), [true, false]);
    }
}

#[test]
fn an_engine_reads_the_same_pvs() {
    let bsp = bsp("bends");
    let sees = |from: [f32; 3], to: [f32; 3]| {
        let mut leaves = bsp.potentially_visible_set_at(0, from.into()).unwrap().into_leaf_indices().ok().unwrap();
        leaves.any(|leaf| leaf == bsp.leaf_at_point(0, to.into()))
    };
    assert!(sees([-192.0, 96.0, 64.0], [-64.0, 96.0, 64.0]));
    assert!(!sees([-192.0, -96.0, 64.0], [192.0, -96.0, 64.0]));
}
