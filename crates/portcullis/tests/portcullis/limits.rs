//! Input past a limit is refused with the limit's name, and what is deep or tangled ends.

use portcullis::bsp::{Bsp, Face, Format, PortalFile, TexInfo};
use portcullis::format::stage::Silent;
use portcullis::parse::Memory;
use portcullis::{Options, Stage};

fn refusal(name: &str, source: impl Into<Vec<u8>>) -> String {
    let files = Memory::default().with(name, source);
    let options = Options { until: Stage::Parse, ..Options::default() };
    portcullis::build(name.as_ref(), &files, &options, &Silent).map(drop).unwrap_err().to_string()
}

#[test]
fn too_much_is_refused() {
    let triangles = "v 0 0 0\n".to_owned() + &format!("f{}\n", " 1".repeat(1003)).repeat(20_000);
    let gltf = |accessor: &str| {
        format!(
            r#"{{"asset":{{"version":"2.0"}},"nodes":[{{"mesh":0}}],"meshes":[{{"primitives":[{{"attributes":{{"POSITION":0}}}}]}}],
            "buffers":[{{"byteLength":3,"uri":"data:;base64,AAAA"}}],"bufferViews":[{{"buffer":0,"byteLength":3}}],
            "accessors":[{{"componentType":5126,"type":"VEC3","count":50000000{accessor}}}]}}"#
        )
    };
    let billions = u32::MAX.to_le_bytes();
    let mut bsp = [&b"BSP2"[..], &[0; 120]].concat();
    bsp[16..20].copy_from_slice(&billions);
    let refusals = [
        refusal("a.map", format!("{{{}}}", "{}".repeat(4_000_001))),
        refusal("a.map", format!("{{{{{}}}}}", "(0 0 0)(0 1 0)(0 0 1) a 0 0 0 1 1\n".repeat(4097))),
        refusal("a.map", "{".repeat(1_000_000)),
        refusal("a.map", format!("{{{{ patchDef2 {{ a ( 3 3 0 0 0 ) (({}", "(0 0 0 0 0)".repeat(1026))),
        refusal("a.obj", triangles),
        refusal("a.obj", "# File units = meters\nv 0 0 0\nv 1 0 0\nv 0 5000 0\nf 1 2 3"),
        refusal("a.gltf", gltf("")),
        refusal("a.gltf", gltf(r#","bufferView":0"#)),
        refusal("a.gltf", format!(r#"{{"extensions":{{"a":{}"#, "[".repeat(1_000_000))),
        refusal("a.wad", [*b"PWAD", billions, [12, 0, 0, 0]].concat()),
        Bsp::read(&bsp).unwrap_err().to_string(),
        PortalFile::read("a.prt", b"PRT1\n2\n4000000000\n", 2).unwrap_err().to_string(),
        PortalFile::read("a.prt", b"PRT1\n2\n1\n4000000000 0 1 (0 0 0)", 2).unwrap_err().to_string(),
    ];
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn too_many_texels_are_refused_before_any_is_decoded() {
    // Only the header of a TGA of 8,192 texels each way.
    let header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32, 0, 32, 32, 8];
    let source = r#"{ "classname" "worldspawn" { (0 0 0)(0 1 0)(0 0 1) a 0 0 0 1 1
        (0 0 0)(0 0 1)(1 0 0) b 0 0 0 1 1 } }"#;
    let files = Memory::default().with("a.map", source).with("a.tga", header).with("b.tga", header);
    let error = portcullis::build("a.map".as_ref(), &files, &Options::default(), &Silent).unwrap_err();
    assert!(error.to_string().starts_with("the textures take more than the limit"), "{error}");
}

/// No plane of a convex solid parts any two of its other sides, so its tree is one chain.
#[test]
fn a_tree_thousands_deep_needs_little_stack() {
    const SIDES: usize = 2000;
    let side = |side: usize| {
        let [(y, x), (next_y, next_x)] =
            [side, side + 1].map(|at| (at as f64 * std::f64::consts::TAU / SIDES as f64).sin_cos());
        let [x, y, next_x, next_y] = [x, y, next_x, next_y].map(|part| part * 60_000.0);
        format!("( {x} {y} 0 ) ( {x} {y} 64 ) ( {next_x} {next_y} 0 ) stone 0 0 0 1 1\n")
    };
    let caps = "( 0 0 64 ) ( 0 1 64 ) ( 1 0 64 ) stone 0 0 0 1 1\n( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) stone 0 0 0 1 1\n";
    let source = format!("{{ \"classname\" \"worldspawn\" {{ {}{caps} }} }}", (0..SIDES).map(side).collect::<String>());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).stack_size(192 << 10).build().unwrap();
    pool.install(|| {
        let files = Memory::default().with("a.map", source);
        let options = Options { until: Stage::Tree, ..Options::default() };
        let level = portcullis::build("a.map".as_ref(), &files, &options, &Silent).unwrap().level;
        assert!(level.tree.nodes.len() > SIDES);
        let world = portcullis::runtime::World::new(level);
        let mut cells = 0;
        let everywhere = world.level().tree.models[0].bounds;
        world.for_each_cell(everywhere, |_| cells += 1);
        assert!(cells > SIDES);
    });
}

#[test]
fn bsp2_is_chosen_before_an_index_turns_negative() {
    let format_with = |plane, tex_infos| {
        let mut bsp = Bsp::default();
        bsp.faces.push(Face { plane, ..Face::default() });
        bsp.tex_infos.resize(tex_infos, TexInfo::default());
        bsp.smallest_format()
    };
    assert_eq!(format_with(32_766, 32_767), Format::Bsp29);
    assert_eq!([format_with(32_768, 1), format_with(0, 32_769)], [Format::Bsp2; 2]);
}
