//! `portcullis view` in a real window. `.ci/run` installs what this needs and runs it under Xvfb.

use crate::levels::{cuboid, entity};
use portcullis::runtime::glam::Vec3;
use portcullis::runtime::{Camera, LevelFile};
use portcullis_viewer::image::{Rgb, RgbImage};
use portcullis_viewer::{Renderer, Shot};
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

const SIZE: [u32; 2] = [640, 400];

/// Two pictures agree if no larger share of their pixels differs visibly. Edges do, and the water and sky move.
const AGREEMENT: f64 = 0.02;

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../formats/sample-1.map")
}

fn portcullis() -> Command {
    Command::new(env!("CARGO_BIN_EXE_portcullis"))
}

struct Viewer {
    process: Child,
    messages: Lines<BufReader<ChildStderr>>,
    window: String,
}

impl Viewer {
    fn open(map: &Path) -> Self {
        let size = format!("{}x{}", SIZE[0], SIZE[1]);
        let mut process =
            portcullis().arg("view").arg(map).args(["--size", &size]).stderr(Stdio::piped()).spawn().unwrap();
        let messages = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut viewer = Self { process, messages, window: String::new() };
        let id = viewer.process.id().to_string();
        viewer.until("the window opens", |viewer| {
            assert_eq!(viewer.process.try_wait().unwrap(), None, "{:?}", viewer.messages.by_ref().collect::<Vec<_>>());
            viewer.window =
                String::from_utf8(run("xdotool", &["search", "--onlyvisible", "--pid", &id])).unwrap().trim().into();
            !viewer.window.is_empty()
        });
        run("xdotool", &["windowfocus", "--sync", &viewer.window]);
        viewer
    }

    fn until(&mut self, what: &str, mut is_so: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_so(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "timed out before {what}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn camera(&mut self) -> Camera {
        run("xdotool", &["key", "p"]);
        let line = self.messages.by_ref().map(Result::unwrap).find(|line| line.starts_with("--eye")).unwrap();
        let numbers: Vec<f32> = line.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        Camera { eye: Vec3::from_slice(&numbers), yaw: numbers[3], pitch: numbers[4], ..Camera::default() }
    }

    fn hold(&mut self, key: &str, is_there: impl Fn(Camera) -> bool) {
        run("xdotool", &["keydown", key]);
        self.until(&format!("{key} has its effect"), |viewer| is_there(viewer.camera()));
        run("xdotool", &["keyup", key]);
    }

    /// An X window dump is a header of big-endian words, a colour map, and rows of blue, green, red and a spare byte.
    fn screenshot(&self) -> RgbImage {
        let dump = run("xwd", &["-silent", "-nobdrs", "-id", &self.window]);
        let word = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]);
        let width = word(4);
        let height = word(5);
        let row = word(12);
        let start = word(0) + word(19) * 12;
        assert_eq!([width, height], SIZE);
        RgbImage::from_fn(width, height, |x, y| {
            Rgb([2, 1, 0].map(|part| dump[(start + y * row + x * word(11) / 8 + part) as usize]))
        })
    }

    fn until_it_shows(&mut self, map: &Path) {
        let cull = map.with_extension("cull");
        assert!(portcullis().arg("build").arg(map).output().unwrap().status.success());
        let file = LevelFile::open(cull).unwrap();
        let world = file.world();
        self.until("the window agrees with the CPU's picture", |viewer| {
            let shot = Shot { camera: viewer.camera(), size: SIZE, samples: 1, ..Shot::from_start(&world) };
            let share = difference(&viewer.screenshot(), &Renderer::new(&world).render(&shot).image);
            println!("{:.2}% of the pixels differ", share * 100.0);
            share < AGREEMENT
        });
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn run(program: &str, arguments: &[&str]) -> Vec<u8> {
    Command::new(program)
        .args(arguments)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program}: {error}"))
        .stdout
}

fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    let differs = |(a, b): &(&Rgb<u8>, &Rgb<u8>)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 8);
    a.pixels().zip(b.pixels()).filter(differs).count() as f64 / a.pixels().len() as f64
}

#[test]
#[ignore = "needs an X display, a Vulkan driver, xdotool and xwd"]
fn a_walk_to_another_room_looks_as_it_does_on_the_cpu() {
    let folder = tempfile::tempdir().unwrap();
    let map = folder.path().join("level.map");
    // The sky drifts, so it is made a ceiling. Two mirrors stand at the end of the walk.
    let mirrors =
        cuboid([560, 120, 0], [636, 122, 100], "mirror") + &cuboid([560, -122, 0], [636, -120, 100], "mirror");
    let source =
        std::fs::read_to_string(sample()).unwrap().replace("sky1", "ceiling") + &entity("func_detail", &mirrors);
    std::fs::write(&map, &source).unwrap();
    let mut viewer = Viewer::open(&map);
    let start = viewer.camera();
    run("xdotool", &["key", "h"]);
    viewer.until_it_shows(&map);

    // Through the door, which has to open, up to the far wall, and round to face the passage.
    viewer.hold("w", |camera| camera.eye.x > 620.0);
    viewer.hold("Left", |camera| camera.yaw > 70.0);
    viewer.until_it_shows(&map);
    let there = viewer.camera();
    let plain = viewer.screenshot();
    assert!(start.eye.x < 256.0 && there.eye.z.round() == 46.0);

    for key in ["1", "2", "3", "4", "6", "k", "h"] {
        run("xdotool", &["key", key]);
        viewer.until(&format!("key {key} shows"), |viewer| difference(&viewer.screenshot(), &plain) > 0.002);
        run("xdotool", &["key", key]);
        viewer.until_it_shows(&map);
    }

    // A broken save leaves the window running, and a good one replaces the level with the camera kept.
    std::fs::write(&map, "{ broken").unwrap();
    assert!(viewer.messages.by_ref().any(|line| line.unwrap().starts_with("error")));
    std::fs::write(&map, source.replace(" 0 0 0 1 1", " 0 0 0 3 3")).unwrap();
    viewer.until_it_shows(&map);
    assert!(
        difference(&viewer.screenshot(), &plain) > 10.0 * AGREEMENT && viewer.camera().eye.distance(there.eye) < 1.0
    );

    run("xdotool", &["key", "Escape"]);
    viewer.until("it quits", |viewer| viewer.process.try_wait().unwrap().is_some_and(|status| status.success()));
}

#[test]
fn without_a_display_it_points_to_render() {
    let output = portcullis().arg("view").arg(sample()).env_clear().output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && messages.contains("no display") && messages.contains("portcullis render"),
        "{messages}"
    );
}
