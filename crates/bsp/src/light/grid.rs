//! The BSPX lump `LIGHTGRID_OCTREE`: a grid of light, without the blocks of it that are all in walls.

use bytemuck::bytes_of;
use glam::UVec3;
use portcullis_format::NO_STYLE;
use portcullis_format::target::{GridPoint, LightGrid};

const LEAF: u32 = 1 << 31;
const EMPTY: u32 = 1 << 30;
const IN_A_WALL: u8 = 255;
/// A block that has no more points than this along any side is a leaf.
const LEAF_SIDE: u32 = 8;

struct Octree<'a> {
    grid: &'a LightGrid,
    /// Each is its split and its eight children.
    nodes: Vec<[u32; 11]>,
    leaf_count: u32,
    leaves: Vec<u8>,
}

fn styles(point: &GridPoint) -> impl Iterator<Item = &(u8, [u8; 3])> {
    point.iter().take_while(|(style, _)| *style != NO_STYLE)
}

pub(super) fn lump(grid: &LightGrid) -> Vec<u8> {
    let mut tree = Octree { grid, nodes: Vec::new(), leaf_count: 0, leaves: Vec::new() };
    let root = tree.add(UVec3::ZERO, grid.counts);
    // Engines need one leaf.
    if tree.leaf_count == 0 {
        tree.add_leaf(UVec3::ZERO, UVec3::ONE);
    }
    let most_styles = grid.points.iter().flatten().map(|point| styles(point).count()).fold(1, usize::max) as u8;
    let node_count = tree.nodes.len() as u32;
    let header =
        [bytes_of(&grid.spacing), bytes_of(&grid.counts), bytes_of(&grid.origin), &[most_styles], bytes_of(&root)];
    let tables = [bytes_of(&node_count), bytemuck::cast_slice(&tree.nodes), bytes_of(&tree.leaf_count), &tree.leaves];
    [header.concat(), tables.concat()].concat()
}

impl<'a> Octree<'a> {
    /// From `low` up to `high`, along x first.
    fn points(&self, low: UVec3, high: UVec3) -> impl Iterator<Item = &'a Option<GridPoint>> + use<'a> {
        let LightGrid { counts, points, .. } = self.grid;
        let rows = (low.z..high.z).flat_map(move |z| (low.y..high.y).map(move |y| (z * counts.y + y) * counts.x));
        rows.flat_map(move |row| &points[(row + low.x) as usize..(row + high.x) as usize])
    }

    /// The child that stands for a block.
    fn add(&mut self, low: UVec3, high: UVec3) -> u32 {
        if self.points(low, high).all(Option::is_none) {
            return EMPTY;
        } else if (high - low).max_element() <= LEAF_SIDE {
            return self.add_leaf(low, high);
        }
        let split = (low + high) / 2;
        let index = self.nodes.len();
        self.nodes.push([0; 11]);
        self.nodes[index][..3].copy_from_slice(&split.to_array());
        for child in 0..8 {
            let is_high = glam::BVec3::new(child & 4 != 0, child & 2 != 0, child & 1 != 0);
            self.nodes[index][3 + child] =
                self.add(UVec3::select(is_high, split, low), UVec3::select(is_high, high, split));
        }
        index as u32
    }

    fn add_leaf(&mut self, low: UVec3, high: UVec3) -> u32 {
        self.leaves.extend_from_slice(bytes_of(&[low, high - low]));
        for point in self.points(low, high) {
            self.leaves.push(point.map_or(IN_A_WALL, |point| styles(&point).count() as u8));
            for &(style, [red, green, blue]) in point.iter().flat_map(styles) {
                self.leaves.extend([style, red, green, blue]);
            }
        }
        self.leaf_count += 1;
        LEAF | (self.leaf_count - 1)
    }
}
