//! How much of a level its visibility leaves to be drawn.

use glam::Vec3;
use portcullis_format::{CellFlags, CellId, Leaf, Tree, Visibility};
use portcullis_geom::Aabb;
use rayon::prelude::*;

const WORST_PLACES: usize = 5;
/// In units. Nearer places are the same trouble spot, and only the worst of them is named.
const PLACE_SPACING: f32 = 256.0;

/// A part of a cell where an eye can be: a leaf.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    /// The cell it belongs to.
    pub cell: CellId,
    /// Around it; empty if it is no place to judge the level from.
    pub bounds: Aabb,
    /// The faces to draw when its cell is visible.
    pub faces: &'a [u32],
}

/// A place from which much is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BusyPlace {
    /// The middle of the largest leaf of its cell.
    pub centre: Vec3,
    /// How many faces are drawn from there, before frustum culling.
    pub faces: usize,
    /// That as a share of the world's faces, from 0 to 1.
    pub share: f64,
}

/// How well a level's visibility works.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The share of the world's faces that is drawn, as a mean over the cells.
    pub mean_share: f64,
    /// The same from the worst cell.
    pub worst_share: f64,
    /// The worst few places that lie apart, worst first.
    pub worst_places: Vec<BusyPlace>,
    /// How many ordered pairs of cells are marked visible.
    pub visible_pairs: u64,
    /// What the visibility takes in its file.
    pub bytes: usize,
}

impl Report {
    /// The report for a compiled level. Eyes behind a mesh's walls, which see everything, are not counted.
    pub fn of_tree(tree: &Tree, visibility: &Visibility) -> Self {
        let leaves = tree.leaves.iter().filter(|leaf| leaf.cell.index() < tree.cells.len());
        let leaf_faces = bytemuck::cast_slice(&tree.leaf_faces);
        let place = |leaf: &Leaf| {
            if tree.cells[leaf.cell.index()].flags.contains(CellFlags::BEHIND_WALLS) {
                Aabb::EMPTY
            } else {
                leaf.bounds
            }
        };
        let regions: Vec<_> = leaves
            .map(|leaf| Region { cell: leaf.cell, bounds: place(leaf), faces: leaf.faces.of(leaf_faces) })
            .collect();
        Self::new(&regions, tree.faces.len(), visibility)
    }

    /// The report for any cells, whose regions list faces numbered below `face_count`.
    pub fn new(regions: &[Region], face_count: usize, visibility: &Visibility) -> Self {
        let cell_count =
            regions.iter().filter_map(|region| region.cell.some()).max().map_or(0, |last| last.index() + 1);
        let mut cells = vec![Vec::new(); cell_count];
        for region in regions {
            cells.get_mut(region.cell.index()).into_iter().for_each(|cell| cell.push(region));
        }
        let cell_faces: Vec<_> = cells.iter().map(|regions| face_words(regions, face_count)).collect();
        let count_faces = |cells: &mut dyn Iterator<Item = usize>| {
            let (mut drawn, mut cell_count) = (vec![0_u64; face_count.div_ceil(64)], 0);
            for cell in cells {
                cell_faces[cell].iter().for_each(|&(word, bits)| drawn[word] |= bits);
                cell_count += 1;
            }
            (drawn.iter().map(|word| word.count_ones() as usize).sum::<usize>(), cell_count)
        };
        let (world_faces, _) = count_faces(&mut (0..cell_count));

        let place = |(cell, regions): (usize, &Vec<&Region>)| {
            let volume = |bounds: &Aabb| bounds.size().element_product();
            let places = regions.iter().map(|region| region.bounds).filter(|bounds| !bounds.is_empty());
            let largest = places.max_by(|a, b| volume(a).total_cmp(&volume(b)))?;
            let (faces, seen) =
                count_faces(&mut visibility.visible_from(CellId::new(cell), cell_count).map(CellId::index));
            Some((BusyPlace { centre: largest.centre(), faces, share: faces as f64 / world_faces.max(1) as f64 }, seen))
        };
        let (mut places, seen): (Vec<_>, Vec<u64>) = cells.par_iter().enumerate().filter_map(place).unzip();
        places.sort_by_key(|place| std::cmp::Reverse(place.faces));

        let mut worst_places: Vec<BusyPlace> = Vec::new();
        for place in &places {
            let is_apart = worst_places.iter().all(|worse| worse.centre.distance(place.centre) > PLACE_SPACING);
            if is_apart && worst_places.len() < WORST_PLACES {
                worst_places.push(*place);
            }
        }
        Self {
            mean_share: places.iter().fold(0.0, |sum, place| sum + place.share) / places.len().max(1) as f64,
            worst_share: places.first().map_or(0.0, |place| place.share),
            worst_places,
            visible_pairs: seen.iter().sum(),
            bytes: visibility.byte_size(),
        }
    }
}

/// The faces of a cell, as the bits that they set in the words of a set of all faces.
fn face_words(regions: &[&Region], face_count: usize) -> Vec<(usize, u64)> {
    let faces = regions.iter().flat_map(|region| region.faces).map(|&face| face as usize);
    let mut faces: Vec<_> = faces.filter(|&face| face < face_count).collect();
    faces.sort_unstable();
    let word = |faces: &[usize]| (faces[0] / 64, faces.iter().fold(0, |bits, face| bits | 1 << (face % 64)));
    faces.chunk_by(|a, b| a / 64 == b / 64).map(word).collect()
}
