//! How much of a level its visibility leaves to be drawn.

use glam::Vec3;
use portcullis_format::{CellFlags, CellId, Contents, Leaf, Tree, Visibility};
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
    /// A point in its cell, near the middle of the largest leaf.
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
            let is_behind_walls = tree.cells[leaf.cell.index()].flags.contains(CellFlags::BEHIND_WALLS);
            if is_behind_walls || leaf.contents.intersects(Contents::BLOCKS_SHOT) { Aabb::EMPTY } else { leaf.bounds }
        };
        let regions: Vec<_> = leaves
            .map(|leaf| Region { cell: leaf.cell, bounds: place(leaf), faces: leaf.faces.of(leaf_faces) })
            .collect();
        let cell_at = |point| {
            let leaf = tree.leaves.get(tree.leaf_below(tree.models.first()?.root, point).index())?;
            leaf.cell.some().filter(|_| !leaf.contents.intersects(Contents::BLOCKS_SHOT))
        };
        Self::new(&regions, tree.faces.len(), visibility, cell_at)
    }

    /// The report for any cells, whose regions list faces numbered below `face_count`.
    ///
    /// `cell_at` gives the cell of an eye, or `None` where no eye can be.
    pub fn new(
        regions: &[Region],
        face_count: usize,
        visibility: &Visibility,
        cell_at: impl Fn(Vec3) -> Option<CellId>,
    ) -> Self {
        let last_cell = regions.iter().filter_map(|region| region.cell.some()).max();
        let cell_count = last_cell.map_or(0, |last| last.index() + 1);
        let mut cells = vec![Vec::new(); cell_count];
        for region in regions.iter().filter(|region| region.cell != CellId::NONE) {
            cells[region.cell.index()].push(region);
        }
        let cell_faces: Vec<_> = cells.iter().map(|regions| face_words(regions, face_count)).collect();
        let count_faces = |cells: &[CellId]| {
            let mut drawn = vec![0_u64; face_count.div_ceil(64)];
            for &(word, bits) in cells.iter().flat_map(|cell| &cell_faces[cell.index()]) {
                drawn[word] |= bits;
            }
            drawn.iter().map(|word| word.count_ones() as usize).sum::<usize>()
        };
        let world_faces = count_faces(&(0..cell_count).map(CellId::new).collect::<Vec<_>>());

        let view = |(cell, regions): (usize, &Vec<&Region>)| {
            let volume = |bounds: &Aabb| bounds.size().element_product();
            let places = regions.iter().map(|region| region.bounds).filter(|bounds| !bounds.is_empty());
            let bounds = places.max_by(|a, b| volume(a).total_cmp(&volume(b)))?;
            let seen: Vec<CellId> = visibility.visible_from(CellId::new(cell), cell_count).collect();
            Some(View { cell: CellId::new(cell), bounds, cells: seen.len(), faces: count_faces(&seen) })
        };
        let mut views: Vec<View> = cells.par_iter().enumerate().filter_map(view).collect();
        views.sort_by_key(|view| std::cmp::Reverse(view.faces));
        let share = |view: &View| view.faces as f64 / world_faces.max(1) as f64;

        let mut worst_places: Vec<BusyPlace> = Vec::new();
        for view in &views {
            if worst_places.len() == WORST_PLACES {
                break;
            }
            if let Some(centre) = view.eye(&cell_at)
                && worst_places.iter().all(|worse| worse.centre.distance(centre) > PLACE_SPACING)
            {
                worst_places.push(BusyPlace { centre, faces: view.faces, share: share(view) });
            }
        }
        Self {
            mean_share: views.iter().map(share).fold(0.0, |sum, share| sum + share) / views.len().max(1) as f64,
            worst_share: views.first().map_or(0.0, share),
            worst_places,
            visible_pairs: views.iter().map(|view| view.cells as u64).sum(),
            bytes: visibility.byte_size(),
        }
    }
}

/// What is drawn from one cell.
struct View {
    cell: CellId,
    /// Around its largest region.
    bounds: Aabb,
    /// How many cells and faces it sees.
    cells: usize,
    faces: usize,
}

impl View {
    /// A point of whole coordinates in the cell. A region is seldom a box, so the middle of its box may be outside it.
    fn eye(&self, cell_at: impl Fn(Vec3) -> Option<CellId>) -> Option<Vec3> {
        const OFFSETS: [f32; 5] = [0.0, -0.2, 0.2, -0.4, 0.4];
        let offsets = (0..125).map(|number| Vec3::from([1, 5, 25].map(|unit| OFFSETS[number / unit % 5])));
        let mut points = offsets.map(|offset| (self.bounds.centre() + self.bounds.size() * offset).round());
        points.find(|&point| [-0.25, 0.0, 0.25].iter().all(|&shift| cell_at(point + shift) == Some(self.cell)))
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
