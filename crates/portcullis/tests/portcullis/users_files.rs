//! The program harms no file of its user, and publishes none that a stranger's source names.

use crate::desk::Desk;
use crate::levels::{entity, png, room_with};
use serde_json::json;

const RED_LAMP: &str = "\"origin\" \"0 0 64\"\n\"_color\" \"1 0 0\"\n";

/// Saves `NAME.obj`, a triangle whose material shows `picture`.
fn save_mesh(desk: &Desk, name: &str, picture: &str) {
    let file_name = name.rsplit('/').next().unwrap();
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1";
    desk.write(&format!("{name}.obj"), format!("mtllib {file_name}.mtl\nusemtl paint\n{triangle}"));
    desk.write(&format!("{name}.mtl"), format!("newmtl paint\nmap_Kd {picture}"));
}

/// Builds `NAME.obj` for a user whose home is the folder `home`, and tells whether its picture was taken.
fn takes_picture(desk: &Desk, name: &str, flags: &str) -> bool {
    let mut command = desk.command(&format!("build {name}.obj -o out.cull --light none{flags}"));
    let ran = command.env("HOME", desk.path("home")).env("USERPROFILE", desk.path("home")).output().unwrap();
    let is_taken = desk.json("inspect out.cull")["placeholders"] == json!([]);
    assert_eq!(String::from_utf8(ran.stderr).unwrap().contains("is not taken"), !is_taken);
    is_taken
}

#[test]
fn a_picture_is_taken_only_from_near_the_source_or_from_an_asset_folder() {
    let desk = Desk::with("tree/room.map");
    desk.write("game/art/near.png", png(&[[9, 9, 9]]));
    desk.write("private/far.png", png(&[[9, 9, 9]]));

    save_mesh(&desk, "game/levels/hut", "../art/near.png");
    assert!(takes_picture(&desk, "game/levels/hut", ""));
    for far in ["../../private/far.png", desk.path("private/far.png").to_str().unwrap()] {
        save_mesh(&desk, "game/levels/hut", far);
        assert!(!takes_picture(&desk, "game/levels/hut", ""));
        assert!(takes_picture(&desk, "game/levels/hut", " --assets private"));
    }
}

#[cfg(unix)]
#[test]
fn a_link_leads_to_no_picture_that_could_not_be_named() {
    let desk = Desk::with("tree/room.map");
    desk.write("private/far.png", png(&[[9, 9, 9]]));
    save_mesh(&desk, "game/levels/hut", "link.png");
    std::os::unix::fs::symlink(desk.path("private/far.png"), desk.path("game/levels/link.png")).unwrap();
    assert!(!takes_picture(&desk, "game/levels/hut", ""));
}

#[test]
fn the_home_folder_counts_only_as_an_asset_folder() {
    let desk = Desk::with("tree/room.map");
    desk.write("home/photos/me.png", png(&[[9, 9, 9]]));
    save_mesh(&desk, "home/downloads/hut", "../photos/me.png");
    assert!(!takes_picture(&desk, "home/downloads/hut", ""));
    assert!(takes_picture(&desk, "home/downloads/hut", " --assets home"));
}

#[test]
fn no_output_replaces_a_file_that_was_read() {
    let desk = Desk::with("tree/room.map");
    let texture = png(&[[9, 9, 9]]);
    desk.write("hut.png", &texture);
    save_mesh(&desk, "hut", "hut.png");
    desk.json("render hut.obj --size 32x32");
    assert!(desk.path("hut.render.png").exists());
    assert_ne!(desk.run("render hut.obj --size 32x32 -o ./hut.png").status, 0);
    assert!(desk.read("hut.png") == texture);
}

#[test]
fn side_files_that_somebody_else_wrote_survive() {
    let desk = Desk::with("tree/room.map");
    for name in ["level.lit", "level.pts", "level.texinfo.json"] {
        desk.write(name, "somebody's work");
    }
    let ran = desk.run("build level.map -o level.bsp");
    // Tools would load these two unasked, so they step aside.
    for name in ["level.lit.bak", "level.texinfo.json.bak"] {
        assert!(desk.read(name) == b"somebody's work" && ran.messages.contains(name), "{}", ran.messages);
    }
    assert!(desk.read("level.pts") == b"somebody's work");
}

#[test]
fn an_edited_leak_path_is_kept() {
    let desk = Desk::with("tree/leak.map");
    desk.json("build level.map");
    let edited = [&b"0 0 0\n"[..], &desk.read("level.pts")].concat();
    desk.write("level.pts", &edited);
    desk.save("tree/room.map");
    desk.json("build level.map");
    assert!(desk.read("level.pts") == edited);
}

#[test]
fn coloured_light_goes_with_the_level_that_it_was_made_for() {
    let desk = Desk::with("tree/room.map");
    desk.write("level.map", room_with(&entity("light", RED_LAMP)));
    desk.json("build level.map -o level.bsp");
    assert_eq!(desk.names(), ["level.bsp", "level.lit", "level.prt"]);

    desk.write("level.map", room_with(&entity("light", "\"origin\" \"0 0 64\"\n")));
    desk.json("build level.map -o level.bsp");
    assert_eq!(desk.names(), ["level.bsp", "level.prt"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_written_is_a_failure() {
    let desk = Desk::with("tree/room.map");
    desk.json("build level.map");
    for arguments in ["inspect level.cull", "inspect level.cull --json", "completions bash"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let ran = desk.command(arguments).stdout(full).output().unwrap();
        assert!(ran.status.code() == Some(1) && !ran.stderr.is_empty(), "{arguments}");
    }
}
