//! Geometry that has broken other compilers. `verify` checks each of these maps too, with all the other fixtures.

use crate::levels::{AIR, Compiled, fixtures};
use glam::{DVec3, Vec3};
use portcullis::format::Contents;
use portcullis_geom::polygon;

/// The area that the faces with these textures present to the sky. With no overhang it equals the floor's.
fn area_from_above(level: &Compiled, textures: &[&str]) -> f64 {
    let faces = textures.iter().flat_map(|texture| level.faces(texture));
    faces.map(|face| polygon::area_vector(&level.corners(face)).z).sum()
}

#[track_caller]
fn assert_covers_the_floor(level: &Compiled, textures: &[&str]) {
    let area = area_from_above(level, textures);
    assert!((area - 256.0 * 256.0).abs() < 1.0, "{area}");
}

/// `source` with every brush point moved.
fn shifted(source: &str, shift: DVec3) -> String {
    let shift_line = |line: &str| {
        let mut words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        if line.starts_with('(') {
            for (point, axis) in (0..3).flat_map(|point| (0..3).map(move |axis| (point, axis))) {
                let word = &mut words[point * 5 + 1 + axis];
                *word = (word.parse::<f64>().unwrap() + shift[axis]).to_string();
            }
        }
        words.join(" ") + "\n"
    };
    source.lines().map(shift_line).collect()
}

#[test]
fn spikes_keep_their_faces_and_contents_at_any_fractional_offset() {
    let source = std::fs::read_to_string(fixtures().join("tree/spikes.map")).unwrap();
    for step in 0..6 {
        let spikes = Compiled::text(&shifted(&source, DVec3::new(0.137, -0.291, 0.413) * f64::from(step)));
        assert_covers_the_floor(&spikes, &["floor", "spike"]);
        assert_eq!(spikes.faults(), [""; 0], "step {step}");
    }
}

#[test]
fn off_grid_brushes_that_overlap_lose_no_face() {
    assert_covers_the_floor(&Compiled::fixture("off_grid_overlap"), &["floor", "block"]);
}

#[test]
fn almost_axial_neighbours_lose_no_face_and_no_contents() {
    let blocks = Compiled::fixture("almost_axial");
    assert_covers_the_floor(&blocks, &["floor", "block"]);
    assert_eq!([-64.0, 0.0, 64.0].map(|x| blocks.contents([x, 0.0, 32.0])), [Contents::SOLID; 3]);
    assert_eq!(blocks.area("block"), 11 * 64 * 64, "the hairline gaps between them are closed");
}

#[test]
fn two_sides_a_tiny_angle_apart_make_one_whole_side() {
    assert_eq!(Compiled::fixture("near_coplanar_sides").area("block"), 5 * 64 * 64);
}

#[test]
fn a_cell_reached_only_through_a_sliver_stays_open_and_visible() {
    let level = Compiled::fixture("sliver_portal");
    assert_eq!(level.textures_at([96.0, 8.0, 0.0], Vec3::Z), ["floor"]);
    assert!(level.sees([-96.0, 0.2, 120.0], [96.0, 0.2, 120.0]));
}

#[test]
fn a_many_sided_rock_far_from_the_origin_keeps_every_side() {
    let rock = Compiled::fixture("many_sided_rock");
    let upright = rock.faces("rock").filter(|face| face.plane.normal.z == 0.0);
    let mut sides: Vec<_> = upright.map(|face| face.side).collect();
    sides.sort();
    sides.dedup();
    assert_eq!(sides.len(), 100);
    assert_covers_the_floor(&rock, &["floor", "rock"]);
}

#[test]
fn a_map_of_nothing_but_illusionary_detail_builds() {
    assert_eq!(Compiled::fixture("only_illusionary").area("block"), 6 * 64 * 64);
}

#[test]
fn the_origin_of_a_brush_entity_is_no_occupant() {
    assert!(Compiled::fixture("origin_in_void").is_sealed());
}

#[test]
fn a_very_thin_cell_does_not_block_sight() {
    let level = Compiled::fixture("thin_leaf");
    let [west, east] = [[-96.0, 0.0, 64.0], [96.0, 0.0, 64.0]];
    assert_ne!(level.leaf(0, west).cell, level.leaf(0, east).cell);
    assert!(level.sees(west, east) && level.sees(east, west));
}

#[test]
fn sight_passes_through_water_and_down_a_flooded_corridor() {
    let level = Compiled::fixture("water_corridor");
    let places = [-192.0, 0.0, 192.0].map(|x| [[x, 0.0, 16.0], [x, 0.0, 96.0]]).concat();
    assert!(places.iter().all(|&from| places.iter().all(|&to| level.sees(from, to))));
}

#[test]
fn detail_far_from_the_origin_makes_no_portals() {
    let tree = Compiled::fixture("far_pillar").level.tree;
    assert_eq!((tree.cells.len(), tree.portals.len()), (1, 0));
}

#[test]
fn a_block_is_seen_through_a_slit() {
    let level = Compiled::fixture("slit");
    assert_eq!(level.contents([0.0, 0.0, 64.0]), AIR);
    assert!(level.sees([-96.0, 0.0, 54.0], [95.0, 0.0, 54.0]));
}

#[test]
fn model_bounds_hold_clip_brushes_too() {
    let bounds = Compiled::fixture("clip_past_solid").level.tree.models[1].bounds;
    assert_eq!((bounds.min, bounds.max), (Vec3::new(-32.0, -32.0, 0.0), Vec3::new(96.0, 32.0, 96.0)));
}

#[test]
fn t_junctions_are_mended_in_brush_models() {
    let level = Compiled::fixture("model_t_junction");
    let top = level.faces("long").find(|face| face.plane.normal == Vec3::Z).unwrap();
    assert!(level.corners(top).contains(&DVec3::new(0.0, 0.0, 32.0)));
}

#[test]
fn a_sliver_whose_vertices_weld_together_leaves_no_face() {
    let level = Compiled::fixture("welded_sliver");
    assert!(level.level.tree.faces.iter().all(|face| polygon::area(&level.corners(face)) > 1.0));
    assert!(level.faces("block").all(|face| face.plane.normal.abs().max_element() == 1.0));
}
