//! Small levels whose answer can be told by eye, and the stage's edges: bad input, progress and cancelling.

use glam::Vec3;
use portcullis_format::stage::{Error, Progress, Silent};
use portcullis_format::{CellId, Portal, Run, Visibility};
use portcullis_geom::{Aabb, Plane};
use portcullis_pvs::{Graph, Options, Region, Report, compute};
use std::sync::Mutex;

const TILE: f32 = 64.0;
const PLAN: [&str; 7] = [
    "....#......", //
    ".##.#.####.",
    ".#....#..#.",
    ".#.####..#.",
    "...#.......",
    "##.#.###.##",
    "...#...#.#.",
];

#[derive(Default)]
struct Level {
    portals: Vec<Portal>,
    points: Vec<Vec3>,
}

impl Level {
    /// A cell for every tile of the plan; those of the walls have no portal.
    fn from_plan() -> Self {
        let mut level = Self::default();
        let tiles = PLAN.concat().into_bytes();
        let width = PLAN[0].len();
        for tile in (0..tiles.len()).filter(|&tile| tiles[tile] == b'.') {
            let corner = Vec3::new((tile % width + 1) as f32, (tile / width + 1) as f32, 0.0) * TILE;
            if (tile + 1) % width != 0 && tiles[tile + 1] == b'.' {
                level.door([tile + 1, tile], Vec3::X, corner - Vec3::Y * TILE, corner);
            }
            if tiles.get(tile + width) == Some(&b'.') {
                level.door([tile + width, tile], Vec3::Y, corner, corner - Vec3::X * TILE);
            }
        }
        level
    }

    fn door(&mut self, cells: [usize; 2], normal: Vec3, from: Vec3, to: Vec3) {
        let points = Run::append(&mut self.points, [from, to, to + Vec3::Z * TILE, from + Vec3::Z * TILE]);
        let plane = Plane { normal, distance: normal.dot(from) };
        self.portals.push(Portal { plane, cells: cells.map(CellId::new), points });
    }

    fn compute(&self, cell_count: usize, progress: &dyn Progress) -> Result<Visibility<'static>, Error> {
        let graph = Graph { cell_count, portals: &self.portals, points: &self.points };
        Ok(compute(&graph, &Options::default(), progress)?.value)
    }
}

/// Four rooms in a row, with these spans of doors along Y between them.
fn ends_see_each_other(walls: [&[(f32, f32)]; 3]) -> bool {
    let mut level = Level::default();
    for (room, doors) in walls.into_iter().enumerate() {
        let at = |y| Vec3::new(256.0 * room as f32, y, 0.0);
        for &(from, to) in doors.iter() {
            level.door([room + 1, room], Vec3::X, at(from), at(to));
        }
    }
    level.compute(4, &Silent).unwrap().sees(CellId(0), CellId(3))
}

#[test]
fn a_maze_from_three_places() {
    let tiles = PLAN.concat().into_bytes();
    let width = PLAN[0].len();
    let visibility = Level::from_plan().compute(tiles.len(), &Silent).unwrap();
    let mark = |eye: usize, tile: usize| match visibility.sees(CellId::new(eye), CellId::new(tile)) {
        true if eye == tile => '@',
        true => 'o',
        false => char::from(tiles[tile]),
    };
    let row =
        |y: usize| [0, 25, 52].map(|eye| (0..width).map(|x| mark(eye, y * width + x)).collect::<String>()).join("   ");
    insta::assert_snapshot!((0..PLAN.len()).map(row).collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_portal_without_width_lets_sight_through() {
    assert!(ends_see_each_other([&[(0.0, 64.0)], &[(32.0, 32.0)], &[(0.0, 64.0)]]));
    assert!(ends_see_each_other([&[(0.0, 64.0)], &[(64.0, 64.0)], &[(0.0, 64.0)]]));
    assert!(!ends_see_each_other([&[(0.0, 64.0)], &[(65.0, 65.0)], &[(0.0, 64.0)]]));
}

#[test]
fn a_line_that_only_grazes_three_walls_is_no_sight_line() {
    assert!(!ends_see_each_other([&[(0.0, 64.0)], &[(64.0, 128.0)], &[(0.0, 64.0)]]));
    assert!(ends_see_each_other([&[(0.0, 64.0)], &[(63.999, 128.0)], &[(0.0, 64.0)]]));
}

#[test]
fn every_piece_of_a_portal_counts() {
    assert!(ends_see_each_other([&[(0.0, 64.0)], &[(100.0, 200.0), (60.0, 100.0)], &[(0.0, 64.0)]]));
}

#[test]
fn cells_without_portals_see_themselves() {
    assert!(Level::default().compute(0, &Silent).unwrap().is_empty());
    let visibility = Level::default().compute(70, &Silent).unwrap();
    assert!((0..70).map(CellId).all(|cell| visibility.visible_from(cell, 70).eq([cell])));
}

#[test]
fn bad_portals_are_named() {
    let message = |spoil: fn(&mut Level)| {
        let mut level = Level::from_plan();
        spoil(&mut level);
        level.compute(77, &Silent).unwrap_err().to_string()
    };
    assert_eq!(message(|level| level.portals[2].cells[1] = CellId(77)), "portal 2 joins a cell that does not exist");
    assert_eq!(message(|level| level.portals[1].points.first = 9999), "portal 1 has no corners");
    assert!(message(|level| level.points[4].y = f32::NAN).starts_with("portal 1 has a corner that is not a number"));
    assert!(message(|level| level.portals[0].plane.normal = Vec3::ZERO).contains("normal"));
}

#[test]
fn each_step_reports_exactly_its_total() {
    struct Steps(Mutex<Vec<(u64, u64)>>);
    impl Progress for Steps {
        fn begin(&self, _: &'static str, total: u64) {
            self.0.lock().unwrap().push((0, total));
        }
        fn advance(&self, amount: u64) {
            self.0.lock().unwrap().last_mut().unwrap().0 += amount;
        }
    }
    let steps = Steps(Mutex::default());
    Level::from_plan().compute(77, &steps).unwrap();
    let steps = steps.0.into_inner().unwrap();
    assert!(steps.len() == 3 && steps.iter().all(|(done, total)| done == total), "{steps:?}");
}

#[test]
fn it_can_be_cancelled() {
    struct Cancelled;
    impl Progress for Cancelled {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    assert!(matches!(Level::from_plan().compute(77, &Cancelled), Err(Error::Cancelled)));
}

#[test]
fn the_report_counts_a_shared_face_once() {
    let faces: [&[u32]; 3] = [&[0, 1], &[1, 2], &[3, 4]];
    let regions = [0, 1, 2].map(|cell| Region {
        cell: CellId::new(cell),
        bounds: Aabb::around([Vec3::X * 1000.0 * cell as f32]),
        faces: faces[cell],
    });
    let visibility = Visibility::from_rows([&[0b011][..], &[0b111], &[0b110]]);
    let report = Report::new(&regions, 9, &visibility, |eye| Some(CellId::new((eye.x / 1000.0).round() as usize)));
    let places: Vec<_> = report.worst_places.iter().map(|place| (place.centre.x, place.faces)).collect();
    assert_eq!(places, [(1000.0, 5), (2000.0, 4), (0.0, 3)]);
    assert_eq!((report.worst_share, report.visible_pairs), (1.0, 7));
    assert!((report.mean_share - 0.8).abs() < 1e-9);
}
