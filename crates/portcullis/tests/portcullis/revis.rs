//! The BSP container, portal files, and visibility for a BSP from another compiler.

use glam::Vec3;
use portcullis::bsp::{
    Ambience, Bsp, BspxLump, ClipNode, Face, Format, Leaf, Model, Node, PortalFile, TexInfo, TexInfoKeys, contents,
};
use portcullis::{bsp_report, revis};
use portcullis_format::CellId;
use portcullis_format::stage::{Error, Silent};
use portcullis_geom::Aabb;
use portcullis_pvs::Options;

/// Four rooms along X. The middle door is off to the side, so the end rooms are hidden from each other.
const PORTALS: &str = "\
4 0 1 (256 0 0) (256 64 0) (256 64 96) (256 0 96)
4 1 2 (512 200 0) (512 256 0) (512 256 96) (512 200 96)
4 2 3 (768 0 0) (768 64 0) (768 64 96) (768 0 96)
";

/// The rooms as leaves, the first with a sky face and the last with a lava face.
fn rooms() -> Bsp {
    let room = |index: u32| Leaf {
        contents: contents::EMPTY,
        visibility_offset: -1,
        bounds: Aabb::around([0.0, 1.0].map(|far| Vec3::new(index as f32 + far, far, far) * 256.0)),
        first_face: index / 3,
        face_count: u32::from(index.is_multiple_of(3)),
        ambient: [7; 4],
    };
    let header = |name: &str| name.bytes().chain(std::iter::repeat(0)).take(40).collect();
    Bsp {
        entities: b"{}\0".to_vec(),
        textures: [[2_u32, 12, 52].map(u32::to_le_bytes).concat(), header("SKY4"), header("*lava1")].concat(),
        tex_infos: [0, 1].map(|texture| TexInfo { texture, ..TexInfo::default() }).to_vec(),
        faces: [0, 1].map(|tex_info| Face { tex_info, ..Face::default() }).to_vec(),
        nodes: vec![Node { children: [!1, !2], bounds: room(0).bounds, ..Node::default() }],
        clip_nodes: vec![ClipNode { plane: 0, children: [contents::EMPTY, contents::SOLID] }],
        leaves: [1, 0, 1, 2, 3].map(room).to_vec(),
        leaf_faces: vec![0, 1],
        edges: vec![[0, 40_000]],
        lighting: vec![1, 2, 3, 4, 5],
        models: vec![Model { leaf_count: 4, ..Model::default() }],
        bspx: vec![BspxLump::new("ODD", vec![9; 5]), BspxLump::new("EMPTY", Vec::new())],
        ..Bsp::default()
    }
}

fn vised(prt: &str, ambience: &Ambience) -> Result<Bsp, Error> {
    let mut bsp = rooms();
    revis(&mut bsp, &PortalFile::read("a.prt", prt.as_bytes(), 4)?, &Options::default(), ambience, &Silent)?;
    Ok(bsp)
}

fn prt1() -> String {
    format!("PRT1\n4\n3\n{PORTALS}")
}

#[test]
fn a_bsp_reads_back_as_it_was_written() {
    for bsp in [rooms(), Bsp { bspx: Vec::new(), trailer: b"signed".to_vec(), ..rooms() }] {
        for format in [Format::Bsp29, Format::Bsp2] {
            assert_eq!(Bsp::read(&bsp.write(format).unwrap()).unwrap(), (bsp.clone(), format));
        }
    }
}

#[test]
fn a_damaged_bsp_never_panics() {
    let file = rooms().write(Format::Bsp29).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    assert!(Bsp::read(&file[..300]).unwrap_err().to_string().contains("past the end of the file"));
    let portals = PortalFile::read("a.prt", prt1().as_bytes(), 4).unwrap();
    for _ in 0..500 {
        let mut damaged = file.clone();
        for _ in 0..4 {
            damaged[random.usize(..file.len())] = random.u8(..);
        }
        if let Ok((mut bsp, _)) = Bsp::read(&damaged) {
            bsp_report(&bsp);
            let _ = revis(&mut bsp, &portals, &Options::default(), &Ambience::default(), &Silent);
        }
    }
}

#[test]
fn a_level_past_a_limit_needs_bsp2() {
    let bsp = Bsp { vertices: vec![Vec3::ZERO; 70_000], ..rooms() };
    assert_eq!((rooms().smallest_format(), bsp.smallest_format()), (Format::Bsp29, Format::Bsp2));
    assert!(bsp.write(Format::Bsp29).unwrap_err().to_string().contains("vertices 70000"));
}

#[test]
fn only_rows_and_sounds_change() {
    let mut bsp = vised(&prt1(), &Ambience::default()).unwrap();
    assert_eq!(bsp.visibility, [0b0111, 0b1111, 0b1110]);
    assert_eq!(bsp_report(&bsp).visible_pairs, 14);
    let changed: Vec<_> = bsp.world_leaves().iter().map(|leaf| (leaf.visibility_offset, leaf.ambient)).collect();
    assert_eq!(changed, [(0, [0, 255, 0, 0]), (1, [0, 255, 0, 255]), (1, [0, 255, 0, 255]), (2, [0, 0, 0, 255])]);
    bsp.visibility.clear();
    for leaf in bsp.leaves.iter_mut() {
        (leaf.visibility_offset, leaf.ambient) = (-1, [7; 4]);
    }
    assert_eq!(bsp, rooms());
}

#[test]
fn sounds_can_be_silenced_by_kind_and_by_texinfo() {
    let silent_tex_infos =
        TexInfoKeys::read("a.json", br#"{"0": {"phong": 1}, "1": {"noambient": true}}"#).unwrap().silent();
    let heard = |ambience| vised(&prt1(), &ambience).unwrap().leaves[2].ambient;
    assert_eq!(heard(Ambience { silent_tex_infos, ..Ambience::default() }), [0, 255, 0, 0]);
    assert_eq!(heard(Ambience { sky: false, ..Ambience::default() }), [0, 0, 0, 255]);
}

#[test]
fn long_hidden_runs_survive_the_run_length_code() {
    let models = vec![Model { leaf_count: 5000, ..Model::default() }];
    let mut bsp = Bsp { leaves: vec![Leaf::default(); 5001], models, ..Bsp::default() };
    let cells: Vec<_> = (0..5000).map(|leaf| CellId(u32::from(leaf % 4999 != 0))).collect();
    bsp.set_visibility(&portcullis_format::Visibility::from_rows([&[1][..], &[2]]), &cells, &Ambience::default());
    assert!(bsp.cluster_visibility().visible_from(CellId(0), 5000).eq([CellId(0), CellId(4999)]));
}

#[test]
fn every_kind_of_portal_file_gives_the_same_rows() {
    let expected = vised(&prt1(), &Ambience::default()).unwrap();
    for prt in [
        format!("PRT2\n4\n4\n3\n{PORTALS}0 -1\n1 -1\n2 -1\n3 -1\n"),
        format!("PRT1-AM\n4\n3\n4\n{PORTALS}0\n1\n2\n3\n"),
        format!("\u{feff}{}", prt1().replace('\n', " \r\n").replace(')', " )")),
    ] {
        assert_eq!(vised(&prt, &Ambience::default()).unwrap(), expected, "{prt}");
    }
}

#[test]
fn a_sliver_is_open_whichever_way_its_corners_run() {
    for door in
        ["(512 9 0) (512 9.001 0) (512 9 96)", "(512 9 96) (512 9.001 0) (512 9 0)", "(512 9 0) (512 9 9) (512 9 96)"]
    {
        let prt = prt1().replace(PORTALS.lines().nth(1).unwrap(), &format!("3 1 2 {door}"));
        assert_eq!(vised(&prt, &Ambience::default()).unwrap().visibility, [0b1111], "{door}");
    }
}

#[test]
fn bad_portal_files_are_explained() {
    let good = prt1();
    let bad = [
        String::new(),
        good[..good.len() - 3].to_owned(),
        good.replace("\n3\n", "\n4000000000\n"),
        good.replace("PRT1\n4", "PRT1\n5"),
        good.replace("(512 256 0)", "(nan 256 0)"),
        good.replace("4 2 3", "4 2 4"),
        good.replace("(256 ", "(9256 "),
        format!("PRT2\n4\n4\n3\n{PORTALS}0 -1\n1 -1\n1 -1\n3 -1\n"),
        format!("PRT2\n4\n4\n3\n{PORTALS}0 -1\n1 -1\n-1\n3 -1\n"),
    ];
    insta::assert_snapshot!(bad.map(|prt| vised(&prt, &Ambience::default()).unwrap_err().to_string()).join("\n"));
}
