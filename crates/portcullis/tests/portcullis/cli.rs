//! The program, as a user or an editor runs it.

use crate::desk::Desk;
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

fn stages(report: &Value) -> Vec<&str> {
    report["stages"].as_array().unwrap().iter().map(|stage| stage["name"].as_str().unwrap()).collect()
}

#[test]
fn stages_run_alone_give_the_bytes_of_one_build() {
    let desk = Desk::with("tree/bends.map");
    let lamp =
        b"{\n\"classname\" \"light\"\n\"origin\" \"-192 -96 80\"\n\"targetname\" \"lamp\"\n\"_color\" \"1 0 0\"\n}\n";
    desk.write("level.map", [&desk.read("level.map")[..], lamp].concat());
    assert_eq!(stages(&desk.json("build level.map --light none")), ["parse", "tree", "runtime", "vis"]);
    assert_eq!(stages(&desk.json("build level.map")), ["parse", "tree", "runtime", "vis", "light"]);
    for step in [
        "build level.map --until parse -o steps.cull",
        "tree steps.cull --threads 1",
        "vis steps --threads 8",
        "light steps.cull",
    ] {
        desk.json(step);
    }
    assert!(desk.read("steps.cull") == desk.read("level.cull"));

    assert_eq!(stages(&desk.json("build level.map -o built.bsp")), ["parse", "tree", "vis", "light", "bsp"]);
    desk.json("export level.cull -o exported.bsp");
    assert!(desk.read("built.bsp") == desk.read("exported.bsp"));
    assert!(desk.read("built.lit").len() > 8 && desk.read("built.lit") == desk.read("exported.lit"));
}

#[test]
fn a_new_tree_drops_the_old_pvs() {
    let desk = Desk::with("tree/bends.map");
    desk.json("build level.map");
    assert!(desk.json("inspect level.cull")["pvs"]["mean_share"].as_f64().unwrap() < 1.0);
    desk.json("tree level.cull");
    assert_eq!(desk.json("inspect level.cull")["pvs"], Value::Null);
}

#[test]
fn a_syntax_error_shows_its_line_and_costs_no_output() {
    let desk = Desk::with("tree/leak.map");
    desk.json("build level.map -o level.bsp");
    let before = desk.outputs();
    desk.save("parse/errors/bad_number.map");
    let ran = desk.run("build level.map -o level.bsp --json");
    assert_eq!(ran.status, 1);
    assert!(desk.outputs() == before);
    insta::assert_snapshot!(ran.messages, @r"
    error: expected a number, found `0,5`
     --> level.map:5:45
      |
    5 | ( 0 0 0 ) ( 0 16 0 ) ( 0 0 16 ) stone 0 0 0 0,5 1
      |                                             ^^^
      |
      = help: write decimals with a point
    ");
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((&report["ok"], &report["diagnostics"][0]["column"]), (&false.into(), &45.into()));
}

#[test]
fn a_side_file_that_cannot_be_written_costs_no_output() {
    let desk = Desk::with("tree/room.map");
    desk.json("build level.map");
    let before = desk.outputs();
    desk.save("tree/leak.map");
    fs::create_dir(desk.path("level.pts")).unwrap();
    assert_eq!(desk.run("build level.map").status, 1);
    fs::remove_dir(desk.path("level.pts")).unwrap();
    assert!(desk.outputs() == before);
}

#[test]
fn a_leak_leaves_a_path_until_it_is_mended() {
    let desk = Desk::with("tree/leak.map");
    assert_eq!(desk.run("build level.map --deny-leaks").status, 1);
    assert_eq!(desk.names(), ["level.pts"]);
    assert!(desk.read("level.pts").starts_with(b"-96 -96 32\n"));

    assert!(desk.run("build level.map").messages.contains("info_player_start"));
    assert_eq!(desk.json("inspect level.cull")["leaks"], true);
    desk.save("tree/room.map");
    desk.json("build level.map --deny-leaks");
    assert_eq!(desk.names(), ["level.cull"]);
}

#[test]
fn the_draft_of_a_killed_build_is_removed_and_that_of_a_running_one_is_not() {
    let desk = Desk::with("tree/room.map");
    desk.write(".level.cull.killed.portcullis-draft", "half");
    desk.write(".level.pts.killed.portcullis-draft", "of a file that is no longer written");
    let running = fs::File::create(desk.path(".level.cull.running.portcullis-draft")).unwrap();
    running.lock().unwrap();
    desk.json("build level.map");
    drop(running);
    assert_eq!(desk.names(), [".level.cull.running.portcullis-draft", "level.cull"]);
}

#[cfg(unix)]
#[test]
fn output_has_ordinary_permissions_and_goes_through_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::with("tree/room.map");
    let mode = |name| desk.path(name).metadata().unwrap().permissions().mode() & 0o777;
    desk.json("build level.map");
    assert_eq!(mode("level.cull"), mode("level.map"));

    desk.write("real.cull", "old");
    fs::set_permissions(desk.path("real.cull"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.cull", desk.path("link.cull")).unwrap();
    desk.json("build level.map -o link.cull");
    assert!(desk.read("real.cull") == desk.read("level.cull") && mode("real.cull") == 0o640);
}

#[test]
fn wrong_usage_is_2_and_bad_input_is_1() {
    let desk = Desk::with("tree/room.map");
    desk.json("build level.map --until parse -o scene.cull");
    desk.json("build level.map --strip -o stripped.cull");
    desk.write("cut.cull", &desk.read("scene.cull")[..2000]);
    desk.write("art.glb", "an artist's work");
    desk.write("text.bsp", "not a level");
    let before = desk.outputs();
    for (arguments, status, says) in [
        ("build level.map -o level.map", 2, "must end in .cull, .bsp or .glb"),
        ("build art.glb -o ./art.glb", 2, "would replace the source"),
        ("build level.map --brush-list", 2, "NAME.bsp"),
        ("build level.map -o x.bsp --until parse", 2, "needs a tree"),
        ("build level.map --assets absent", 2, "not a folder"),
        ("vis scene.cull -unknown", 2, "vis has no option -unknown"),
        ("build absent.map", 1, "cannot read absent.map"),
        ("build scene.cull", 1, "not a source"),
        ("tree level.map", 1, "portcullis build"),
        ("tree stripped.cull", 1, "stripped"),
        ("vis scene.cull", 1, "no tree"),
        ("export scene.cull -o x.bsp", 1, "no tree yet"),
        ("verify scene.cull", 1, "no tree"),
        ("inspect cut.cull", 1, "damaged"),
        ("inspect text.bsp", 1, "cannot read text.bsp"),
    ] {
        let ran = desk.run(arguments);
        assert!(ran.status == status && ran.messages.contains(says), "{arguments}: {} {}", ran.status, ran.messages);
    }
    assert!(desk.outputs() == before);
}

#[test]
fn a_maps_text_cannot_steer_the_terminal() {
    let desk = Desk::with("tree/room.map");
    desk.write("level.map", "{ \"classname\" \"worldspawn\" } { \"origin\" \"\u{1b}]0;x\u{7}\u{9b}2J\" }");
    let ran = desk.run("build level.map");
    assert!(ran.messages.contains("cannot read the origin") && !ran.messages.contains(['\u{1b}', '\u{7}', '\u{9b}']));
}

#[test]
fn vis_takes_a_bare_name_and_the_quake_tools_flags() {
    let desk = Desk::with("tree/bends.map");
    desk.json("build level.map -o level.bsp --vis none --bsp-format bsp2 --brush-list");
    assert_eq!(desk.json("inspect level.bsp")["pvs"], Value::Null);
    desk.json("vis -nolog -level 4 -threads 2 -lowpriority 0 -noambientsky -v level");
    let report = desk.json("inspect level.bsp");
    assert!(report["pvs"]["mean_share"].as_f64().unwrap() < 1.0);
    assert_eq!((&report["format"], &report["bspx"][0]), (&"bsp2".into(), &"BRUSHLIST".into()));

    desk.write("level.prt", &desk.read("level.prt")[..40]);
    let before = desk.outputs();
    let ran = desk.run("vis -fast level.map");
    assert!(ran.status == 1 && ran.messages.contains("level.prt") && desk.outputs() == before, "{}", ran.messages);
}

#[test]
fn verify_passes_a_sound_level_and_fails_a_wrong_one() {
    use portcullis::format::{AlignedBytes, Contents, Level};
    let desk = Desk::with("tree/bends.map");
    desk.json("build level.map");
    desk.json("verify level.cull --samples 2000");

    let bytes = AlignedBytes::new(&desk.read("level.cull"));
    let mut wrong = Vec::new();
    let mut level = Level::open(&bytes).unwrap();
    level.scene.brushes.to_mut().last_mut().unwrap().contents = Contents::WATER;
    level.write(&mut wrong).unwrap();
    desk.write("level.cull", wrong);
    let ran = desk.run("verify level.cull --samples 2000");
    assert!(ran.status == 1 && ran.messages.contains("fails verification"), "{}", ran.messages);
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn watch_reuses_the_tree_only_where_a_new_one_would_be_the_same() {
    let desk = Desk::with("tree/fill.map");
    let source = String::from_utf8(desk.read("level.map")).unwrap();
    let mut command = desk.command("build level.map --watch --json");
    let mut watcher = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut reports = BufReader::new(watcher.0.stdout.take().unwrap()).lines();
    let mut after_saving = |source: Option<&str>| {
        if let Some(source) = source {
            desk.write("saving", source);
            fs::rename(desk.path("saving"), desk.path("level.map")).unwrap();
        }
        let report: Value = serde_json::from_str(&reports.next().unwrap().unwrap()).unwrap();
        if report["ok"] == true {
            desk.json("build level.map -o fresh.cull");
            assert!(desk.read("level.cull") == desk.read("fresh.cull"));
        }
        stages(&report).join(" ")
    };
    let with_light = |origin: &str| {
        let light =
            format!("}}\n{{\n\"classname\" \"light\"\n\"origin\" \"{origin}\"\n}}\n{{\n\"classname\" \"info_player");
        source.replace("}\n{\n\"classname\" \"info_player", &light).replace("func_detail", "func_wall")
    };

    assert_eq!(after_saving(None), "parse tree runtime vis light");
    assert_eq!(after_saving(Some(&source.replace("func_detail", "func_wall"))), "parse tree runtime vis light");
    assert_eq!(after_saving(Some(&with_light("-90 -90 40"))), "parse reuse runtime light");
    assert_eq!(after_saving(Some("{")), "");
    assert_eq!(after_saving(Some(&with_light("-90 -80 40.5"))), "parse reuse runtime light");
    // This one opens the room that was filled.
    assert_eq!(after_saving(Some(&with_light("96 0 64"))), "parse tree runtime vis light");
}

#[test]
fn names_match_as_they_do_on_windows_and_macos() {
    let desk = Desk::with("tree/bends.map");
    // The source spells the accent as one capital letter, and the disk as a small one and a mark.
    fs::create_dir(desk.path("mes cartes")).unwrap();
    desk.write("mes cartes/e\u{301}te\u{301} 2.mtl", "newmtl red\nKd 1 0 0");
    let mesh = "mtllib C:\\Mes Cartes\\\u{c9}T\u{c9} 2.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    desk.write("mes cartes/forêt noire.OBJ", mesh);
    assert!(desk.command("build").arg("mes cartes/forêt noire.OBJ").output().unwrap().status.success());
    let report = desk.command("inspect --json").arg("mes cartes/forêt noire.cull").output().unwrap().stdout;
    assert_eq!(serde_json::from_slice::<Value>(&report).unwrap()["placeholders"], serde_json::json!([]));
}

#[test]
fn every_command_has_examples_and_is_completed() {
    let desk = Desk::with("tree/bends.map");
    let script = desk.run("completions bash").out;
    for command in ["build", "tree", "vis", "light", "export", "inspect", "verify", "render", "view", "completions"] {
        assert!(desk.run(&format!("{command} --help")).out.contains(&format!("  portcullis {command} ")), "{command}");
        assert!(script.contains(&format!("portcullis,{command})")), "{command}");
    }
}
