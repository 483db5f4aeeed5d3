//! The light that newer engines read, as an independent reader finds it.

use crate::ericw::{after, desk_with};
use crate::levels::entity;
use portcullis::bsp::Bsp;
use portcullis::glam::{Vec3, Vec4, vec3};
use qbsp::{BspData, BspParseInput};

fn lump<'a>(bsp: &'a Bsp, name: &str) -> &'a [u8] {
    &bsp.bspx.iter().find(|lump| lump.name.starts_with(name.as_bytes())).expect(name).bytes
}

/// The colour of each sample, from the shared exponent.
fn radiance(bytes: &[u8]) -> impl Iterator<Item = Vec3> {
    let unpack = |word: u32| {
        Vec3::from([0, 9, 18].map(|shift| (word >> shift & 511) as f32)) * 2_f32.powi((word >> 27) as i32 - 24)
    };
    bytes.as_chunks().0.iter().map(move |&word| unpack(u32::from_le_bytes(word)) * 128.0)
}

#[test]
fn another_reader_takes_every_lump() {
    let desk = desk_with("");
    let bsp = after(&desk, &["qbsp -bspx level", "light -world_units_per_luxel 8 -lightgrid -bspx -wrnormals level"]);
    let file = desk.read("level.bsp");
    let settings = qbsp::BspParseSettings { use_bspx_rgb_lighting: false, ..Default::default() };
    let read = BspData::parse(BspParseInput { bsp: &file, lit: None, settings }).unwrap().bspx;
    assert!(read.rgb_lighting.is_some() && read.brush_list.is_some() && read.face_normals.is_some());
    assert_eq!(read.decoupled_lm.unwrap().len(), bsp.faces.len());
    assert!(!read.light_grid_octree.unwrap().leafs.is_empty());

    // Lighting it again plainly leaves no stale lump.
    assert_eq!(after(&desk, &["light level"]).bspx.len(), 1);
}

#[test]
fn finer_lightmaps_hold_the_light_of_their_place_and_the_usual_ones_stay() {
    let desk = desk_with("");
    let usual = after(&desk, &["qbsp level", "light level"]);
    let both = after(&desk, &["light -world_units_per_luxel 4 level"]);
    assert!(both.lighting.starts_with(&usual.lighting) && both.lighting.len() > 8 * usual.lighting.len());

    // Under the lamp, which is 89 units above the sample.
    let place = vec3(60.0, 12.0, 0.0);
    let luxel = |(record, face): (&[u8; 40], &portcullis::bsp::Face)| {
        let size: [u16; 2] = bytemuck::pod_read_unaligned(&record[..4]);
        let offset: i32 = bytemuck::pod_read_unaligned(&record[4..8]);
        let [x, y] = bytemuck::pod_read_unaligned::<[Vec4; 2]>(&record[8..]).map(|axis| axis.dot(place.extend(1.0)));
        let plane = both.planes[face.plane as usize];
        let is_here = plane.normal.z == 1.0
            && plane.distance == 0.0
            && x >= 1.0
            && y >= 1.0
            && x + 1.0 < size[0].into()
            && y + 1.0 < size[1].into();
        is_here.then(|| both.lighting[offset as usize + y as usize * usize::from(size[0]) + x as usize])
    };
    assert_eq!(lump(&both, "DECOUPLED_LM").as_chunks().0.iter().zip(&both.faces).filter_map(luxel).max(), Some(105));

    let scaled = after(&desk, &["light -lmscale 8 level"]);
    assert!(lump(&scaled, "LMSHIFT").iter().all(|&shift| shift == 3) && scaled.lighting.starts_with(&usual.lighting));
    let modern = after(&desk, &["light -world_units_per_luxel 4 -novanilla level"]);
    assert!(modern.lighting.is_empty() && !desk.path("level.lit").exists());
    assert_eq!(lump(&modern, "RGBLIGHTING").len(), 3 * (both.lighting.len() - usual.lighting.len()));
}

#[test]
fn high_dynamic_range_goes_past_what_a_byte_holds() {
    let desk = desk_with(&entity("light", "\"origin\" \"-80 80 20\"\n\"light\" \"2000\"\n"));
    let bsp = after(&desk, &["qbsp level", "light -hdr -bspxhdr level"]);
    assert!(desk.read("level.lit")[8..] == *lump(&bsp, "LIGHTING_E5BGR9"));
    let peaks: Vec<f32> = radiance(lump(&bsp, "LIGHTING_E5BGR9")).map(Vec3::max_element).collect();
    assert!(peaks.iter().zip(&bsp.lighting).all(|(peak, &byte)| (peak.min(255.0) - f32::from(byte)).abs() < 1.5));
    assert!(peaks.iter().any(|&peak| peak > 900.0));
}

#[test]
fn directions_lead_to_the_lamp() {
    let desk = desk_with("");
    let bsp = after(&desk, &["qbsp -omitdetail level", "light -lux -bspxlux level"]);
    let directions = lump(&bsp, "LIGHTINGDIR");
    assert!(desk.read("level.lux")[8..] == *directions);
    let on_floor = |face: &&portcullis::bsp::Face| {
        let plane = bsp.planes[face.plane as usize];
        plane.normal.z == 1.0 && plane.distance == 0.0
    };
    // The first luxel is in the north-west corner, since the texture's second axis runs south.
    let first = bsp.faces.iter().find(on_floor).unwrap().light_offset as usize;
    let stored = Vec3::from(directions.as_chunks().0[first].map(f32::from)) / 128.0 - 1.0;
    assert!(stored.distance((vec3(60.0, 10.0, 90.0) - vec3(-127.0, 127.0, 1.0)).normalize()) < 0.03, "{stored}");
}
