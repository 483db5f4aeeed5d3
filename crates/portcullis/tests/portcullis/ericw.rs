//! `qbsp`, `vis` and `light`, as scripts for ericw-tools call them.

use crate::desk::Desk;
use crate::levels::{cuboid, entity, png, room_with};
use portcullis::bsp::{Bsp, contents};
use portcullis::glam::vec3;
use std::process::Command;

const LAMP: &str = "\"origin\" \"60 10 90\"\n\"_color\" \"1 0.5 0.2\"\n";

/// A lit room with these entities too, as `level.map`.
pub fn desk_with(entities: &str) -> Desk {
    let desk = Desk::with("tree/room.map");
    let pillar =
        entity("func_detail", &("\"_phong\" \"1\"\n".to_owned() + &cuboid([-16, -16, 0], [16, 16, 64], "pillar")));
    desk.write("level.map", room_with(&(entity("light", LAMP) + &pillar + entities)));
    desk
}

/// Runs each of `commands`, and reads `level.bsp`.
pub fn after(desk: &Desk, commands: &[&str]) -> Bsp {
    for command in commands {
        desk.json(command);
    }
    Bsp::read(&desk.read("level.bsp")).unwrap().0
}

fn entity_text(bsp: &Bsp) -> &str {
    str::from_utf8(&bsp.entities).unwrap()
}

#[test]
fn the_three_in_a_row_give_what_one_build_does() {
    let door = entity("func_door", &("\"_shadow\" \"1\"\n".to_owned() + &cuboid([40, 40, 0], [48, 90, 70], "door")));
    let desk = desk_with(&(door + &entity("light", "\"origin\" \"-60 0 90\"\n\"targetname\" \"switch\"\n")));
    let mut in_turn =
        after(&desk, &["qbsp -bspx level", "vis -noambientsky level.bsp", "light -extra -bounce -dirt level"]);
    let lit = desk.read("level.lit");
    let built =
        after(&desk, &["build level.map -o level.bsp --brush-list --supersample 2 --set _bounce=1 --set _dirt=1"]);
    assert!(entity_text(&in_turn).contains("\"style\" \"32\"") && !entity_text(&in_turn).contains("_dirt"));
    assert_eq!(lit.len(), desk.read("level.lit").len());
    let difference = in_turn.lighting.iter().zip(&built.lighting).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(difference <= Some(2) && built.lighting.iter().any(|&luxel| luxel > 64), "{difference:?}");
    in_turn.entities.clone_from(&built.entities);
    in_turn.lighting.clone_from(&built.lighting);
    assert!(in_turn == built);
    desk.json("verify level.bsp --samples 2000");
}

#[test]
fn a_link_or_a_copy_goes_by_its_name() {
    let desk = desk_with("");
    desk.write(&format!("tools/vis{}", std::env::consts::EXE_SUFFIX), "theirs");
    let refused = desk.run("link tools");
    assert!(refused.status == 1 && refused.messages.contains("another program") && !desk.path("tools/qbsp").exists());
    desk.json("link tools --force");
    desk.json("link tools");
    let tool = |name: &str, flags: &[&str]| {
        Command::new(desk.path("tools").join(name))
            .args(flags)
            .arg("level")
            .current_dir(desk.path(""))
            .output()
            .unwrap()
    };
    let messages = String::from_utf8(tool("qbsp", &["-nopercent"]).stderr).unwrap();
    assert!(messages.contains("WARNING: unable to find texture pillar"), "{messages}");
    assert!(tool("vis", &["-fast"]).status.success());
    assert!(tool("light", &["-sunlight_mangle", "30", "-60", "0", "-minlight", "200", "-soft"]).status.success());
    assert!(after(&desk, &[]).lighting.iter().all(|&luxel| luxel >= 100));
}

#[test]
fn every_option_is_taken_or_refused_as_the_docs_say() {
    let desk = desk_with("");
    let rows =
        include_str!("../../../../docs/ericw-tools.md").split_once("| Tool | Option |").unwrap().1.lines().skip(2);
    let mut count = 0;
    for row in rows {
        let [_, tool, options, effect, _] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        for option in options.split(", ").map(|option| option.trim_matches('`')) {
            let messages = desk.run(&format!("{} {option} 1 absent", tool.replace("All", "vis"))).messages;
            assert!(!messages.contains("has no option") && !messages.contains("unexpected argument"), "{messages}");
            assert_eq!(
                messages.contains(&format!("{option} cannot be honoured")),
                effect.starts_with("Refused"),
                "{option}"
            );
            count += 1;
        }
    }
    assert!(count > 200 && desk.run("light -extra8 level").messages.contains("light has no option -extra8"));
}

#[test]
fn qbsp_honours_its_options() {
    let pool = entity("func_wall", &cuboid([60, 60, 0], [100, 100, 32], "*water"));
    let desk = desk_with(&(pool + &entity("func_group", &cuboid([-100, 60, 0], [-60, 100, 32], "*slime"))));
    desk.write("pictures/pillar.png", png(&[[200, 0, 0]]));
    let with = |flags: &str| after(&desk, &[&format!("qbsp {flags} level")]);
    let plain = with("-wadpath nowhere");
    let contents_at = |bsp: &Bsp, point| bsp.leaves[bsp.leaf_at(point).unwrap()].contents;
    let has_water = |bsp: &Bsp| bsp.leaves.iter().any(|leaf| leaf.contents == contents::WATER);
    let has_unlit = |bsp: &Bsp| bsp.tex_infos.iter().any(|tex_info| tex_info.flags != 0);

    assert_eq!(
        [&plain, &with("-omitdetail")].map(|bsp| contents_at(bsp, vec3(0.0, 0.0, 9.0))),
        [contents::SOLID, contents::EMPTY]
    );
    assert!(with("-noclip").clip_nodes.is_empty() && !plain.clip_nodes.is_empty());
    assert!(with("-subdivide 64").faces.len() > 2 * plain.faces.len());
    assert!(with("-nofill").faces.len() > plain.faces.len());
    assert!(with("-notex").textures.len() < 300 && plain.textures.len() > 1000);
    assert!(with("-xwadpath pictures").textures.len() + 340 == with("-wadpath pictures").textures.len());
    assert!(has_water(&with("-bmodelcontents")) && !has_water(&plain));
    assert!(has_unlit(&with("-litwater 0")) && has_unlit(&with("-nosplitturb")) && !has_unlit(&plain));
    let portals = |flags: &str| desk.json(&format!("qbsp {flags} level"))["stages"][1]["counts"]["portals"].as_u64();
    assert!(portals("-nodetail") > portals("-v"));
    with("-bsp2");
    assert!(desk.read("level.bsp").starts_with(b"BSP2"));
}

#[test]
fn only_the_entities_or_only_the_colours_are_replaced() {
    let desk = desk_with("");
    let lit = after(&desk, &["qbsp level", "light level"]);
    let old_colours = desk.read("level.lit");
    let source = String::from_utf8(desk.read("level.map")).unwrap();
    desk.write("level.map", source.replace("1 0.5 0.2", "0.2 0.5 1"));
    let edited = after(&desk, &["qbsp -onlyents level", "light -onlyents level", "light -litonly level"]);
    assert!(entity_text(&edited).contains("0.2 0.5 1") && Bsp { entities: lit.entities.clone(), ..edited } == lit);
    let swapped: Vec<u8> = old_colours[8..].chunks(3).flat_map(|colour| [colour[2], colour[1], colour[0]]).collect();
    assert!(desk.read("level.lit")[8..] == swapped);

    desk.write("level.map", source + &entity("func_wall", &cuboid([40, 40, 0], [48, 90, 70], "door")));
    assert!(desk.run("qbsp -onlyents level").messages.contains("build the whole level again"));
}

#[test]
fn a_warning_can_fail_a_build() {
    let desk = desk_with("");
    let ran = desk.run("build level.map -o level.bsp --deny-warnings");
    assert!(ran.status == 1 && ran.messages.contains("missing") && desk.names().is_empty());
}

#[test]
fn verify_finds_faults_planted_in_a_bsp() {
    let desk = desk_with("");
    let sound = after(&desk, &["qbsp -nodetail level", "vis level", "light level"]);
    let finds = |message: &str, damage: fn(&mut Bsp)| {
        let mut bsp = sound.clone();
        damage(&mut bsp);
        desk.write("level.bsp", bsp.write(portcullis::bsp::Format::Bsp29).unwrap());
        let ran = desk.run("verify level.bsp --samples 2000");
        assert!(ran.status == 1 && ran.messages.contains(message), "{message}: {}", ran.messages);
    };
    finds("the PVS hides", |bsp| bsp.visibility.fill(1));
    finds("runs past the end", |bsp| bsp.lighting.truncate(10));
    finds("bad plane or child", |bsp| bsp.clip_nodes[1].children[0] = 0);
    finds("a crack", |bsp| {
        // Each face gets corners of its own, a little nearer to its middle.
        for face in bsp.faces.clone() {
            let places = face.first_edge as usize..(face.first_edge + face.edge_count) as usize;
            let start =
                |edge: &i32| bsp.vertices[bsp.edges[edge.unsigned_abs() as usize][usize::from(*edge < 0)] as usize];
            let corners: Vec<_> = bsp.face_edges[places.clone()].iter().map(start).collect();
            let middle = corners.iter().sum::<portcullis::glam::Vec3>() / corners.len() as f32;
            for (place, corner) in places.zip(corners) {
                bsp.face_edges[place] = bsp.edges.len() as i32;
                bsp.edges.push([bsp.vertices.len() as u32; 2]);
                bsp.vertices.push(corner.move_towards(middle, 0.1));
            }
        }
    });
}

#[test]
fn a_damaged_bsp_is_lit_or_refused() {
    let desk = desk_with(&entity(
        "func_wall",
        &("\"_shadow\" \"1\"\n".to_owned() + &cuboid([40, 40, 0], [48, 90, 70], "skip")),
    ));
    after(&desk, &["qbsp -notex level", "vis level"]);
    let sound = desk.read("level.bsp");
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..1500 {
        let mut bytes = sound.clone();
        for _ in 0..3 {
            bytes[random.usize(..sound.len())] = random.u8(..);
        }
        let Ok((mut bsp, _)) = Bsp::read(&bytes) else { continue };
        let Ok(mut relighting) = portcullis::Relighting::new(&bsp, "level.bsp".as_ref(), &Default::default(), &[])
        else {
            refused += 1;
            continue;
        };
        let light =
            relighting.bake(Default::default(), &Default::default(), &portcullis::format::stage::Silent).unwrap();
        bsp.set_light(light.as_ref(), &Default::default());
    }
    assert!((100..1400).contains(&refused), "{refused}");
}
