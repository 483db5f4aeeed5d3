//! Scenes of bumpy closed pieces, whose PVS comes from cuts through them.

use crate::levels::Compiled;
use fastrand::Rng;
use glam::{IVec3, Quat, Vec3, vec3};
use portcullis::format::stage::Silent;
use portcullis::parse::Memory;
use portcullis::{Options, Stage};
use std::collections::HashMap;
use std::fmt::Write;

/// In units, the size of a bump across and out.
const GRAIN: f32 = 32.0;
const BUMP: f32 = 2.0;

/// An OBJ file under construction, in map units.
struct Kit {
    text: String,
    random: Rng,
    turn: Quat,
}

impl Kit {
    /// Adds a box whose two largest sides are bumpy. It lacks the side `open`, which is an axis and an end.
    fn add(&mut self, min: Vec3, max: Vec3, open: Option<(usize, i32)>) {
        let steps = ((max - min) / GRAIN).ceil().as_ivec3();
        let thin = (max - min).min_position();
        let mut places = HashMap::new();
        for (axis, end) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]).filter(|&side| Some(side) != open) {
            let [across, up] = [1, 2].map(|step| IVec3::AXES[(axis + step) % 3]);
            for (x, y) in (0..steps.dot(across)).flat_map(|x| (0..steps.dot(up)).map(move |y| (x, y))) {
                let start = IVec3::AXES[axis] * steps * end + across * x + up * y;
                for corner in [start, start + across, start + across + up, start + up] {
                    let bump = Vec3::AXES[thin] * self.random.f32() * if corner[thin] == 0 { -BUMP } else { BUMP };
                    let place = min + (max - min) * corner.as_vec3() / steps.as_vec3() + bump;
                    let Vec3 { x, y, z } = self.turn * *places.entry(corner).or_insert(place);
                    writeln!(self.text, "v {x} {y} {z}").unwrap();
                }
                self.text += if end == 1 { "f -4 -3 -2\nf -4 -2 -1\n" } else { "f -4 -2 -3\nf -4 -1 -2\n" };
            }
        }
    }
}

/// Two rooms side by side. The wall between them ends `gap` short of the north wall, and lacks its side `open`.
fn two_rooms(seed: u64, turn: Quat, gap: f32, open: Option<(usize, i32)>) -> Compiled {
    let mut kit = Kit { text: String::new(), random: Rng::with_seed(seed), turn };
    for x in [0.0, 256.0] {
        kit.add(vec3(x, 0.0, -12.0), vec3(x + 256.0, 256.0, 2.0), None);
        kit.add(vec3(x, 0.0, 126.0), vec3(x + 256.0, 256.0, 140.0), None);
        for y in [0.0, 256.0] {
            kit.add(vec3(x, y - 8.0, 0.0), vec3(x + 256.0, y + 8.0, 128.0), None);
        }
        kit.add(vec3(2.0 * x - 8.0, 0.0, 0.0), vec3(2.0 * x + 8.0, 256.0, 128.0), None);
    }
    kit.add(vec3(248.0, 0.0, 0.0), vec3(264.0, 256.0 - gap, 128.0), open);
    let mut options = Options { until: Stage::Vis, ..Options::default() };
    options.parse.scale = Some(1.0);
    options.parse.up = Some(portcullis::parse::Up::Z);
    let files = Memory::default().with("kit.obj", kit.text);
    Compiled::of(portcullis::build("kit.obj".as_ref(), &files, &options, &Silent).unwrap())
}

fn sees(level: &Compiled, turn: Quat, from: Vec3, to: Vec3) -> bool {
    level.sees((turn * from).into(), (turn * to).into())
}

const WEST: Vec3 = vec3(100.0, 100.0, 60.0);
const EAST: Vec3 = vec3(400.0, 100.0, 60.0);

#[test]
fn a_bumpy_wall_hides_the_next_room_however_the_kit_is_turned() {
    for seed in 0..4 {
        let turn = Quat::from_axis_angle(vec3(0.2, 0.1, 1.0).normalize(), seed as f32 * 0.7);
        let level = two_rooms(seed, turn, 0.0, None);
        assert!(!sees(&level, turn, WEST, EAST) && !sees(&level, turn, EAST, WEST), "seed {seed}");
        assert_eq!(level.faults(), [""; 0]);
    }
}

#[test]
fn an_eye_inside_a_wall_sees_both_rooms() {
    let level = two_rooms(1, Quat::IDENTITY, 0.0, None);
    for x in [247.9, 252.0, 260.0, 264.1] {
        assert!([WEST, EAST].iter().all(|&room| sees(&level, Quat::IDENTITY, vec3(x, 100.0, 60.0), room)));
    }
}

#[test]
fn a_gap_lets_sight_through() {
    let level = two_rooms(2, Quat::IDENTITY, 11.0, None);
    assert!(sees(&level, Quat::IDENTITY, WEST.with_y(240.0), EAST.with_y(240.0)));
    assert_eq!(level.faults(), [""; 0]);
}

#[test]
fn an_opening_counts_only_where_it_is_not_buried() {
    let buried = two_rooms(3, Quat::IDENTITY, 0.0, Some((2, 0)));
    assert!(!sees(&buried, Quat::IDENTITY, WEST, EAST));
    assert_eq!(buried.faults(), [""; 0]);

    // A line enters the wall by its open end, and leaves through the back of its east side.
    let exposed = two_rooms(3, Quat::IDENTITY, 64.0, Some((1, 1)));
    assert!(sees(&exposed, Quat::IDENTITY, vec3(236.0, 240.0, 60.0), vec3(300.0, 60.0, 60.0)));
    assert_eq!(exposed.faults(), [""; 0]);
}
