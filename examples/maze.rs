//! One compile stage alone: `portcullis-pvs` on a maze of squares, with no brushes, tree or file.
//!
//! `cargo run -p portcullis-examples --bin maze` marks each square that can be seen from anywhere in the one at `@`.

use glam::Vec3;
use portcullis_format::stage::{Error, Silent};
use portcullis_format::{CellId, Portal, Run};
use portcullis_geom::Plane;
use portcullis_pvs::{Graph, Options, compute};

const MAZE: [&str; 7] = [
    "#####################",
    "#     #       #     #",
    "# @   #  ###  #  #  #",
    "#        #       #  #",
    "#### #####  ######  #",
    "#           #       #",
    "#####################",
];

/// The side of a square, in units.
const SIDE: f32 = 64.0;

fn main() -> Result<(), Error> {
    println!("{}", seen(&MAZE)?.join("\n"));
    Ok(())
}

/// Every square is a cell, and open neighbours have a portal between them.
fn seen(maze: &[&str]) -> Result<Vec<String>, Error> {
    let width = maze[0].len();
    let squares = maze.concat().into_bytes();
    let mut portals = Vec::new();
    let mut points = Vec::new();
    for square in (0..squares.len()).filter(|&square| squares[square] != b'#') {
        let far_corner = Vec3::new((square % width + 1) as f32, (square / width + 1) as f32, 0.0) * SIDE;
        for (next, normal, [u, v]) in
            [(square + 1, Vec3::X, [-Vec3::Y, -Vec3::Z]), (square + width, Vec3::Y, [-Vec3::Z, -Vec3::X])]
        {
            if squares[next] != b'#' {
                portals.push(Portal {
                    plane: Plane { normal, distance: normal.dot(far_corner) },
                    cells: [CellId::new(next), CellId::new(square)],
                    points: Run::append(
                        &mut points,
                        [Vec3::ZERO, u, u + v, v].map(|corner| far_corner + corner * SIDE),
                    ),
                });
            }
        }
    }
    let graph = Graph { cell_count: squares.len(), portals: &portals, points: &points };
    let visibility = compute(&graph, &Options::default(), &Silent)?.value;

    let eye = CellId::new(squares.iter().position(|&square| square == b'@').unwrap_or(0));
    let mark =
        |at: usize| if squares[at] == b' ' && visibility.sees(eye, CellId::new(at)) { '.' } else { squares[at].into() };
    Ok((0..maze.len()).map(|row| (row * width..(row + 1) * width).map(mark).collect()).collect())
}

#[test]
fn the_own_room_is_seen_and_the_farthest_is_not() {
    let seen = seen(&MAZE).unwrap();
    assert!(seen[1].starts_with("#.....#") && seen[5].ends_with("#       #"), "{seen:#?}");
}
