//! Builds the 2D tree of every level in a Doom WAD, and prints how many segments they hold in all.

use portcullis::parse::doom::{self, Wall};
use portcullis::tree::{Cutting, NodeTree};
use rayon::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let wad = std::fs::read(std::env::args_os().nth(1).ok_or("usage: doom_trees WAD")?)?;
    let segments = |(_, walls): &(String, Vec<Wall>)| {
        let ends: Vec<_> = walls.iter().map(|wall| wall.ends).collect();
        let tree = NodeTree::of_segments(&ends, &Cutting::default());
        // Doom counts each side of a wall as a segment.
        tree.fragments.iter().map(|fragment| walls[fragment.source].sides).sum::<usize>()
    };
    println!("{}", doom::walls(&wad)?.par_iter().map(segments).sum::<usize>());
    Ok(())
}
