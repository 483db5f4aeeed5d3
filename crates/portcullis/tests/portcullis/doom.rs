//! Doom levels, from WADs that the tests put together.

use glam::{DVec2, DVec3, Vec2, Vec3};
use portcullis::format::stage::{Error, Silent};
use portcullis::format::{Contents, Level, MaterialFlags, Scene, SurfaceFlags, Triangle};
use portcullis::parse::Memory;
use portcullis::runtime::World;
use portcullis::{Options, Stage};
use portcullis_geom::polygon;

type Point = [i16; 2];

const SQUARE: [Point; 4] = [[0, 0], [0, 512], [512, 512], [512, 0]];
const INNER: [Point; 4] = [[128, 128], [128, 256], [256, 256], [256, 128]];

fn words(numbers: &[i16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn name(name: &str) -> Vec<u8> {
    format!("{name:\0<8}").into()
}

fn wad(kind: &str, lumps: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut directory = Vec::new();
    let mut data = Vec::new();
    for (its_name, bytes) in lumps {
        directory.extend([12 + data.len(), bytes.len()].map(|number| (number as u32).to_le_bytes()).concat());
        directory.extend(name(its_name));
        data.extend(bytes);
    }
    let header = [lumps.len(), 12 + data.len()].map(|number| (number as u32).to_le_bytes()).concat();
    [kind.into(), header, data, directory].concat()
}

/// A game with the flat `FLOOR` and the 4 by 100 texture `WALL`, whose last two columns are gaps.
fn game() -> Vec<u8> {
    let patch = [words(&[2, 100, 0, 0, 16, 0, 16, 0]), vec![0, 100, 0], vec![255; 100], vec![0, 255]].concat();
    let texture = [words(&[1, 0, 8, 0]), name("WALL"), words(&[0, 0, 4, 100, 0, 0, 1, 0, 0, 0, 0, 0])].concat();
    let lumps = [
        ("PLAYPAL", (0..=255).flat_map(|shade| [shade; 3]).collect()),
        ("PNAMES", [words(&[1, 0]), name("part")].concat()),
        ("TEXTURE1", texture),
        ("PART", patch),
        ("F_START", vec![]),
        ("FLOOR", vec![7; 4096]),
        ("F_END", vec![]),
    ];
    wad("IWAD", &lumps)
}

#[derive(Clone, Default)]
struct Sketch {
    vertices: Vec<u8>,
    lines: Vec<u8>,
    sides: Vec<u8>,
    sectors: Vec<u8>,
    /// For the lines that follow.
    flags: i16,
    special: i16,
    middle: &'static str,
}

impl Sketch {
    fn sector(mut self, floor: i16, ceiling: i16, above: &str) -> Self {
        self.sectors.extend([words(&[floor, ceiling]), name("FLOOR"), name(above), words(&[160, 0, 0])].concat());
        self
    }

    /// Lines through `points`, with the sector `right` to their right.
    fn path(mut self, points: &[Point], right: i16, left: Option<i16>) -> Self {
        for ends in points.windows(2) {
            let vertex = (self.vertices.len() / 4) as i16;
            self.vertices.extend(words(ends.as_flattened()));
            let middle = if left.is_some() { self.middle } else { "wall" };
            let [right, left] = [Some(right), left].map(|sector| {
                let Some(sector) = sector else { return -1 };
                self.sides
                    .extend([words(&[0, 0]), name("WALL"), name("WALL"), name(middle), words(&[sector])].concat());
                (self.sides.len() / 30 - 1) as i16
            });
            self.lines.extend(words(&[vertex, vertex + 1, self.flags, self.special, 0, right, left]));
        }
        self
    }

    /// `points` run clockwise around `inside`.
    fn ring(self, points: &[Point], inside: i16, outside: Option<i16>) -> Self {
        self.path(&[points, &points[..1]].concat(), inside, outside)
    }

    fn wad(self) -> Vec<u8> {
        let lumps = [
            ("MAP07", vec![]),
            ("THINGS", words(&[200, 200, 0, 1, 7, 32, 32, 90, 1, 7])),
            ("LINEDEFS", self.lines),
            ("SIDEDEFS", self.sides),
            ("VERTEXES", self.vertices),
            ("SECTORS", self.sectors),
        ];
        wad("PWAD", &lumps)
    }

    fn build(self) -> Level<'static> {
        build(self.wad(), None, Stage::Tree).unwrap()
    }
}

fn room() -> Sketch {
    Sketch::default().sector(0, 128, "FLOOR")
}

fn build(wad: Vec<u8>, level: Option<&str>, until: Stage) -> Result<Level<'static>, Error> {
    let mut options = Options { until, ..Options::default() };
    options.parse.assets = vec!["game.wad".into()];
    options.parse.level = level.map(Into::into);
    let files = Memory::default().with("a.wad", wad).with("game.wad", game());
    Ok(portcullis::build("a.wad".as_ref(), &files, &options, &Silent)?.level)
}

fn drawn<'a>(scene: &'a Scene) -> impl Iterator<Item = [DVec3; 3]> + Clone + 'a {
    let is_drawn =
        |triangle: &&Triangle| !scene.surfaces[triangle.surface.index()].flags.contains(SurfaceFlags::NO_DRAW);
    scene.triangles.iter().filter(is_drawn).map(|triangle| triangle.corners.map(|corner| corner.as_dvec3()))
}

/// The area of the floors at `height`.
fn floor(level: &Level, height: f64) -> f64 {
    let level = drawn(&level.scene).filter(|corners| corners.iter().all(|corner| corner.z == height));
    level.map(|corners| polygon::area_vector(&corners).z.max(0.0)).sum::<f64>().round()
}

/// A closed surface that faces inward fills the whole view from inside it, exactly once.
#[track_caller]
fn assert_closed(level: &Level, eye: [f64; 3]) {
    let solid_angle = |corners: [DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| (corner - DVec3::from(eye)).normalize());
        -2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    let share = drawn(&level.scene).map(solid_angle).sum::<f64>() / (4.0 * std::f64::consts::PI);
    assert!((share - 1.0).abs() < 1e-5, "{share}");
}

fn first_hit(level: &Level, from: [f32; 3], to: [f32; 3]) -> Option<Vec3> {
    World::new(level.borrowed()).cast_ray(from.into(), to.into(), Contents::BLOCKS_PLAYER).map(|hit| hit.point.round())
}

#[test]
fn a_shallow_diagonal_is_cut_where_it_lies_and_leaves_no_trail() {
    let mut sketch = room().ring(&[[0, 0], [0, 512], [3001, 512], [3001, 7]], 0, None);
    for x in [301, 1103, 2207] {
        sketch = sketch.ring(&[[x, 100], [x + 50, 100], [x + 13, 171]], 0, None);
    }
    let level = sketch.build();
    let off_the_wall = |corner: &Vec3| DVec2::new(3001.0, 7.0).normalize().perp_dot(corner.truncate().as_dvec2()).abs();
    assert!(level.tree.vertices.iter().filter(|corner| corner.y < 8.0).all(|corner| off_the_wall(corner) < 0.01));
    assert!((floor(&level, 0.0) - (3001.0 * 508.5 - 3.0 * 25.0 * 71.0)).abs() <= 1.0);
    assert_closed(&level, [1500.0, 5.0, 1.0]);
}

#[test]
fn a_self_referencing_sector_is_unseen_and_stood_on_even_in_an_unclosed_one() {
    let bridge = room().sector(24, 128, "FLOOR").ring(&INNER, 1, Some(1));
    for sketch in [bridge.clone().ring(&SQUARE, 0, None), bridge.path(&SQUARE, 0, None)] {
        let level = sketch.build();
        assert_eq!(floor(&level, 0.0), 512.0 * 512.0);
        assert_closed(&level, [200.0, 20.0, 50.0]);
        assert_eq!(first_hit(&level, [200.0, 200.0, 99.0], [200.0, 200.0, -9.0]).unwrap().z, 24.0);
        assert_eq!(first_hit(&level, [200.0, 100.0, 99.0], [200.0, 100.0, -9.0]).unwrap().z, 0.0);
    }
}

#[test]
fn overlapping_lines_give_no_leaf_the_wrong_sector() {
    let step = room().sector(16, 128, "FLOOR").ring(&SQUARE, 0, None).ring(&INNER, 1, Some(0));
    let level = step.path(&[[0, 100], [0, 400]], 1, None).path(&[[128, 140], [128, 240]], 1, Some(0)).build();
    assert_eq!([floor(&level, 0.0), floor(&level, 16.0)], [512.0 * 512.0 - 128.0 * 128.0, 128.0 * 128.0]);
    assert_closed(&level, [20.0, 200.0, 50.0]);
}

#[test]
fn a_wall_may_be_40000_units_long() {
    let level = room().ring(&[[-20000, 0], [-20000, 64], [20000, 65], [20000, 0]], 0, None).build();
    assert_eq!(floor(&level, 0.0), 40000.0 * 64.5);
    assert_closed(&level, [32.0, 32.0, 50.0]);
}

#[test]
fn random_terraces_are_closed_and_have_every_floor() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let mut sketch = room().ring(&SQUARE, 0, None);
        let mut areas = Vec::new();
        for cell in 1..16 {
            let corners = [[0, 0], [0, 64], [64, 64], [64, 0]].map(|[x, y]| [x + cell % 4 * 128, y + cell / 4 * 128]);
            let corners = corners.map(|corner| corner.map(|at| at + 20 + random.i16(0..28)));
            let outline = corners.map(|[x, y]| DVec3::new(x.into(), y.into(), 0.0));
            areas.push((f64::from(cell * 8 - 60), polygon::area(&outline)));
            sketch = sketch.sector(cell * 8 - 60, random.i16(70..200), "FLOOR").ring(&corners, cell, Some(0));
        }
        let level = build(sketch.wad(), None, Stage::Parse).unwrap();
        assert!(areas.iter().all(|&(height, area)| (floor(&level, height) - area).abs() <= 1.0));
        assert_closed(&level, [256.0, 256.0, 64.0]);
    }
}

#[test]
fn no_wall_hangs_between_two_skies() {
    let yard = Sketch::default().sector(0, 256, "F_SKY1").sector(64, 64, "F_SKY1");
    let level = yard.ring(&SQUARE, 0, None).ring(&INNER, 1, Some(0)).build();
    assert_eq!(first_hit(&level, [10.0, 200.0, 100.0], [600.0, 200.0, 100.0]).unwrap().x, 512.0);
    assert_eq!(first_hit(&level, [10.0, 200.0, 50.0], [600.0, 200.0, 50.0]).unwrap().x, 128.0);
    assert_eq!(level.scene.materials.iter().filter(|material| material.flags.contains(MaterialFlags::SKY)).count(), 1);
    assert_closed(&level, [10.0, 10.0, 10.0]);
}

#[test]
fn a_door_stands_open_and_a_pillar_does_not() {
    let reversed: Vec<_> = INNER.into_iter().rev().collect();
    for (special, reach) in [(1, 512.0), (0, 128.0)] {
        let level = Sketch { special, ..room() }
            .sector(0, 0, "FLOOR")
            .ring(&reversed, 0, Some(1))
            .ring(&SQUARE, 0, None)
            .build();
        assert_eq!(first_hit(&level, [10.0, 200.0, 120.0], [600.0, 200.0, 120.0]).unwrap().x, reach);
    }
}

#[test]
fn textures_are_pegged_as_in_the_game() {
    let walls = |flags| {
        let sketch = Sketch { flags, middle: "WALL", ..room() }.sector(8, 120, "FLOOR");
        let scene = sketch.ring(&SQUARE, 0, None).ring(&INNER, 1, Some(0)).build().scene;
        // Of the wall at `x` that faces `way` and spans `height`: its top, and the row of the texture there.
        let row = |(x, way, height): (f32, f64, f32)| {
            let found = scene.triangles.iter().find(|triangle| {
                let heights = triangle.corners.map(|corner| corner.z);
                triangle.corners.iter().all(|corner| corner.x == x)
                    && triangle.plane().unwrap().normal.x == way
                    && heights.iter().any(|&z| z < height) & heights.iter().any(|&z| z > height)
            });
            let top = found.unwrap().corners.into_iter().max_by(|a, b| a.z.total_cmp(&b.z)).unwrap();
            let down = scene.surfaces[found.unwrap().surface.index()].axes[1];
            [top.z, (down.axis.dot(top) + down.offset).round().rem_euclid(100.0)].map(|number| number as i32)
        };
        [(0.0, 1.0, 64.0), (128.0, -1.0, 4.0), (128.0, -1.0, 124.0), (128.0, -1.0, 64.0)].map(row)
    };
    assert_eq!(walls(0), [[128, 0], [8, 0], [128, 92], [120, 0]]);
    assert_eq!(walls(8 | 16), [[128, 72], [8, 20], [128, 0], [108, 0]]);
}

#[test]
fn a_middle_texture_has_holes_and_stops_only_where_its_line_does() {
    for (flags, reach) in [(0, 512.0), (1, 128.0)] {
        let level = Sketch { flags, middle: "WALL", ..room() }.ring(&SQUARE, 0, None).ring(&INNER, 0, Some(0)).build();
        let masked = level.scene.materials.iter().position(|material| material.flags == MaterialFlags::ALPHA_TESTED);
        let (size, texels) = level.scene.texels(portcullis::format::MaterialId::new(masked.unwrap())).unwrap();
        assert_eq!((size, texels[1], texels[2][3]), ([4, 100], [254, 254, 254, 255], 0));
        assert_eq!(first_hit(&level, [10.0, 200.0, 64.0], [600.0, 200.0, 64.0]).unwrap().x, reach);
    }
}

#[test]
fn the_player_starts_on_the_floor_at_the_last_start() {
    let world = World::new(Sketch::default().sector(-40, 128, "FLOOR").ring(&SQUARE, 0, None).build());
    let start = world.player_start().unwrap();
    assert_eq!((start.origin(), start.yaw()), (Vec2::splat(32.0).extend(-16.0), 90.0));
}

#[test]
fn faults_are_named() {
    let good = room().ring(&SQUARE, 0, None).wad();
    let cases = [
        (good.clone(), Some("E1M1")),
        (good[..good.len() - 1].into(), None),
        (room().ring(&SQUARE, 3, None).wad(), None),
        (Sketch { vertices: vec![], ..room().ring(&SQUARE, 0, None) }.wad(), None),
        (room().wad(), None),
        (wad("PWAD", &[("MAP01", vec![]), ("TEXTMAP", vec![])]), None),
        (game(), None),
        (wad("WAD2", &[]), None),
    ];
    let errors = cases.map(|(wad, level)| format!("{}\n", build(wad, level, Stage::Parse).unwrap_err()));
    insta::assert_snapshot!(errors.concat());
}

#[test]
fn a_damaged_wad_gives_an_error_or_a_sound_level() {
    let good = room().sector(8, 99, "F_SKY1").ring(&SQUARE, 0, None).ring(&INNER, 1, Some(0)).wad();
    let mut random = fastrand::Rng::with_seed(2);
    let mut options = Options { until: Stage::Parse, ..Options::default() };
    options.parse.assets = vec!["game.wad".into()];
    for round in 0..1000 {
        let mut wads = [good.clone(), game()];
        let spoilt = &mut wads[round % 2];
        let reach = if round % 2 == 0 { 0..spoilt.len() } else { 780..950 };
        for _ in 0..4 {
            spoilt[random.usize(reach.clone())] = random.u8(..) >> random.u8(..8);
        }
        let files = Memory::default().with("a.wad", &*wads[0]).with("game.wad", &*wads[1]);
        if let Ok(build) = portcullis::build("a.wad".as_ref(), &files, &options, &Silent) {
            build.level.check().unwrap();
        }
    }
}
