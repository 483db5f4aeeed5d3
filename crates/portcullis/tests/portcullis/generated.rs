//! Seeded maps of awkward brushes. Each must build sealed and pass `verify`.

use crate::levels::Compiled;
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3};
use portcullis::pvs::Mode;
use std::f64::consts::TAU;
use std::fmt::Write;
use std::ops::Range;

/// What is awkward about a map.
#[derive(Clone, Copy)]
struct Style {
    /// Whether the room itself is turned off the axes.
    is_turned: bool,
    /// From the origin.
    distance: f64,
    /// How many lie about in the room.
    brushes: usize,
    /// The most sides around a brush.
    sides: usize,
    /// The least thickness of a brush.
    thinnest: f64,
    /// The most by which a brush is turned in the room, in radians.
    tilt: f64,
    /// How many decimals a coordinate is saved with.
    decimals: usize,
    /// Whether every brush is opaque and cuts what it touches, so that the faces form a closed surface.
    is_all_solid: bool,
    vis: Mode,
}

const OFF_GRID: Style = Style {
    is_turned: false,
    distance: 0.0,
    brushes: 24,
    sides: 4,
    thinnest: 8.0,
    tilt: TAU,
    decimals: 3,
    is_all_solid: false,
    vis: Mode::Full,
};

const FAR: Style = Style { is_turned: true, distance: 60_000.0, ..OFF_GRID };
const MANY_SIDES: Style = Style { sides: 48, ..OFF_GRID };
const NEARLY_COPLANAR: Style = Style { tilt: 0.001, decimals: 5, ..OFF_GRID };

/// An upright prism around the unit circle, from -1 to 1, put in place by `transform`.
fn prism(sides: usize, transform: DAffine3, texture: &str, decimals: usize) -> String {
    let flank = |side: usize| {
        let out = DQuat::from_rotation_z(TAU * side as f64 / sides as f64) * DVec3::X;
        [out - DVec3::Z, out + DVec3::Z, out + DVec3::Z.cross(out)]
    };
    let caps = [1.0, -1.0].map(|z| [DVec3::new(0.0, 0.0, z), DVec3::new(0.0, z, z), DVec3::new(1.0, 0.0, z)]);
    let mut text = "{\n".to_owned();
    for points in (0..sides).map(flank).chain(caps) {
        for DVec3 { x, y, z } in points.map(|point| transform.transform_point3(point)) {
            write!(text, "( {x:.decimals$} {y:.decimals$} {z:.decimals$} ) ").unwrap();
        }
        writeln!(text, "{texture} 0 0 0 1 1").unwrap();
    }
    text + "}\n"
}

/// A room of six overlapping walls, strewn with brushes of every kind.
fn map(style: Style, seed: u64) -> String {
    let random = &mut Rng::with_seed(seed).fork();
    let vector = |random: &mut Rng| DVec3::from([(); 3].map(|()| random.f64() * 2.0 - 1.0));
    let turn = |random: &mut Rng, most: f64| DQuat::from_axis_angle(vector(random).normalize(), random.f64() * most);
    let rotation = turn(random, if style.is_turned { TAU } else { 0.0 });
    let room = DAffine3::from_rotation_translation(rotation, vector(random).signum() * style.distance);

    let mut world = String::new();
    let mut entities = String::new();
    for out in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let wall = DAffine3::from_scale_rotation_translation(288.0 - out.abs() * 272.0, DQuat::IDENTITY, out * 272.0);
        world += &prism(4, room * wall, "wall", style.decimals);
    }
    for _ in 0..style.brushes {
        let thickness = style.thinnest * (96.0 / style.thinnest).powf(random.f64());
        let size = (vector(random) * 32.0 + 48.0).with_z(thickness / 2.0);
        let mut centre = vector(random) * 240.0;
        let (size, rotation) = if style.tilt < 1.0 {
            // On a coarse grid, so that sides nearly coincide.
            centre = (centre / 128.0).round() * 64.0;
            ((size / 32.0).ceil() * 32.0, turn(random, style.tilt))
        } else {
            (size, turn(random, style.tilt))
        };
        let place = room * DAffine3::from_scale_rotation_translation(size, rotation, centre);
        let texture = ["stone", "brick", "stone", "brick", "*water", "sky"]
            [random.usize(..if style.is_all_solid { 4 } else { 6 })];
        let brush = prism(random.usize(4..=style.sides), place, texture, style.decimals);
        let classes = ["func_detail", "func_detail_wall", "func_detail_fence", "func_detail_illusionary", "func_wall"];
        let classes = if style.is_all_solid { &classes[..1] } else { &classes };
        match classes.get(random.usize(..10)).filter(|_| !["*water", "sky"].contains(&texture)) {
            Some(class) => write!(entities, "{{\n\"classname\" \"{class}\"\n{brush}}}\n").unwrap(),
            None => world += &brush,
        }
    }
    for _ in 0..4 {
        let DVec3 { x, y, z } = room.transform_point3(vector(random) * 240.0);
        write!(entities, "{{\n\"classname\" \"light\"\n\"origin\" \"{x:.0} {y:.0} {z:.0}\"\n}}\n").unwrap();
    }
    format!("{{\n\"classname\" \"worldspawn\"\n{world}}}\n{entities}")
}

/// A few seeds, or `PORTCULLIS_SEEDS` from `PORTCULLIS_FIRST_SEED` on.
fn seeds() -> Range<u64> {
    let number = |variable, default: u64| std::env::var(variable).map_or(default, |number| number.parse().unwrap());
    let first = number("PORTCULLIS_FIRST_SEED", 0);
    first..first + number("PORTCULLIS_SEEDS", 4)
}

/// Builds and verifies a map for each seed. One that fails is saved.
fn check(name: &str, style: Style) {
    let failure = |seed| {
        let source = map(style, seed);
        let level = Compiled::with_vis(&source, style.vis);
        let faults = if level.is_sealed() { level.faults() } else { vec!["it leaks".to_owned()] };
        let fault = faults.first()?;
        let path = format!("{}/{name}_{seed}.map", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, source).unwrap();
        Some(format!("{path}: {fault}\n"))
    };
    let failures: String = seeds().filter_map(failure).collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn off_grid() {
    check("off_grid", OFF_GRID);
}

#[test]
fn rotated() {
    check("rotated", Style { is_turned: true, decimals: 6, ..OFF_GRID });
}

#[test]
fn paper_thin() {
    check("paper_thin", Style { thinnest: 0.001, decimals: 8, ..OFF_GRID });
}

#[test]
fn flush_but_turned_and_rounded() {
    check("flush_but_turned_and_rounded", Style { is_turned: true, tilt: 0.0, ..OFF_GRID });
}

#[test]
fn far_from_the_origin() {
    check("far_from_the_origin", FAR);
}

#[test]
fn many_sides() {
    check("many_sides", MANY_SIDES);
}

#[test]
fn hundreds_of_sides() {
    check("hundreds_of_sides", Style { sides: 400, brushes: 4, decimals: 6, vis: Mode::Fast, ..OFF_GRID });
}

#[test]
fn nearly_coplanar() {
    check("nearly_coplanar", NEARLY_COPLANAR);
}

#[test]
fn seeds_that_once_opened_a_hole() {
    let nearly_coplanar = [104, 132, 10_794, 10_987, 20_776].map(|seed| (NEARLY_COPLANAR, seed));
    for (style, seed) in nearly_coplanar.into_iter().chain([(MANY_SIDES, 10_064)]) {
        assert_eq!(Compiled::text(&map(style, seed)).faults(), [""; 0], "seed {seed}");
    }
}

#[test]
fn rounding_does_not_push_a_wedged_walker_into_a_wall() {
    assert_eq!(Compiled::text(&map(FAR, 10_065)).faults(), [""; 0]);
}

#[test]
fn every_edge_between_solid_brushes_has_a_twin() {
    let styles = [
        NEARLY_COPLANAR,
        Style { sides: 32, ..NEARLY_COPLANAR },
        Style { is_turned: true, tilt: 0.0, ..OFF_GRID },
        Style { thinnest: 0.001, decimals: 8, ..OFF_GRID },
    ];
    for (number, style) in styles.into_iter().enumerate() {
        for seed in seeds() {
            let level = Compiled::text(&map(Style { is_all_solid: true, ..style }, seed));
            let open = level.open_edges();
            assert!(open.is_empty(), "style {number}, seed {seed}: {open:?}");
        }
    }
}
