//! An open town under one sky, all of it structural: the worst case for visibility.

use glam::{DVec2, DVec3};
use std::fmt::Write;

/// The side of one house's lot, streets included.
const LOT: f64 = 384.0;
const SKY_HEIGHT: f64 = 768.0;
const WALL: f64 = 16.0;

/// Brushes in a house's own coordinates, written as `.map` text.
struct Site<'a> {
    map: &'a mut String,
    centre: DVec2,
    /// The direction of its X axis.
    facing: DVec2,
}

impl Site<'_> {
    /// Each side is three of the `corners`, clockwise from outside.
    fn brush(&mut self, corners: &[DVec3], sides: &[[usize; 3]], texture: &str) {
        self.map.push_str("{\n");
        for side in sides {
            for corner in side.map(|index| corners[index]) {
                let DVec2 { x, y } = self.centre + self.facing.rotate(corner.truncate());
                write!(self.map, "( {x:.3} {y:.3} {} ) ", corner.z).expect("a string takes any text");
            }
            self.map.extend([texture, " 0 0 0 4 4\n"]);
        }
        self.map.push_str("}\n");
    }

    fn block(&mut self, min: [f64; 3], max: [f64; 3], texture: &str) {
        let corners: [_; 8] = std::array::from_fn(|i| [0, 1, 2].map(|axis| [min, max][i >> axis & 1][axis]).into());
        self.brush(&corners, &[[0, 2, 4], [1, 5, 3], [0, 4, 1], [2, 3, 6], [0, 1, 2], [4, 6, 5]], texture);
    }

    fn gabled_roof(&mut self, x: f64, y: f64, eaves: f64, ridge: f64) {
        let gable = |x| [DVec3::new(x, -y, eaves), DVec3::new(x, y, eaves), DVec3::new(x, 0.0, ridge)];
        let sides = [[0, 1, 2], [3, 5, 4], [0, 3, 1], [0, 2, 3], [1, 4, 2]];
        self.brush([gable(-x), gable(x)].as_flattened(), &sides, "roof");
    }

    /// A ground floor that is open through one door.
    fn room(&mut self, x: f64, y: f64, ceiling: f64) {
        self.block([-x, -y, 0.0], [WALL - x, y, ceiling], "wall");
        self.block([x - WALL, -y, 0.0], [x, y, ceiling], "wall");
        self.block([-x, y - WALL, 0.0], [x, y, ceiling], "wall");
        self.block([-x, -y, 0.0], [-32.0, WALL - y, ceiling], "wall");
        self.block([32.0, -y, 0.0], [x, WALL - y, ceiling], "wall");
    }
}

/// The `.map` text of a town of `lots` by `lots` houses.
pub fn town(lots: u32) -> String {
    let mut map = String::from("{\n\"classname\" \"worldspawn\"\n");
    let reach = f64::from(lots) * LOT / 2.0;
    let mut shell = Site { map: &mut map, centre: DVec2::ZERO, facing: DVec2::X };
    shell.block([-reach, -reach, -WALL], [reach, reach, 0.0], "ground");
    shell.block([-reach, -reach, SKY_HEIGHT], [reach, reach, SKY_HEIGHT + WALL], "sky1");
    for facing in [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y] {
        shell.facing = facing;
        shell.block([reach, -reach, 0.0], [reach + WALL, reach, SKY_HEIGHT], "sky1");
    }

    let mut random = fastrand::Rng::with_seed(1);
    let mut one_of = |count: u32| f64::from(random.u32(..count));
    for lot in 0..lots * lots {
        let middle = (DVec2::new(f64::from(lot % lots), f64::from(lot / lots)) + 0.5) * LOT - reach;
        let centre = middle + (DVec2::new(one_of(5), one_of(5)) - 2.0) * 8.0;
        let facing = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y, DVec2::new(0.8, 0.6)][one_of(5) as usize];
        let x = 64.0 + 16.0 * one_of(4);
        let y = 64.0 + 16.0 * one_of(4);
        let eaves = 128.0 + 32.0 * one_of(8);
        let mut house = Site { map: &mut map, centre, facing };
        let floor = if one_of(4) == 0.0 { 96.0 } else { 0.0 };
        if floor > 0.0 {
            house.room(x, y, floor);
        }
        house.block([-x, -y, floor], [x, y, eaves], "wall");
        if one_of(2) == 0.0 {
            house.gabled_roof(x, y, eaves, eaves + 64.0);
        }
    }
    map + "}\n{\n\"classname\" \"info_player_start\"\n\"origin\" \"0 0 600\"\n}\n"
}
