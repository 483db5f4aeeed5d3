//! Visibility found by casting rays. Small things can hide others, but what falls between the rays is missed.

use glam::{IVec3, Vec3};
use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::{Cell, CellFlags, CellId, Child, Face, Subtree, Tree, Visibility};
use portcullis_geom::{Aabb, Ray};
use portcullis_spatial::{Builder, TriangleBvh};
use rayon::prelude::*;

/// The most eyes along each axis of one cell, whatever the spacing.
const EYES_PER_AXIS: i32 = 16;

/// Where rays are cast from, and how many.
#[derive(Clone, Debug, PartialEq)]
pub struct Rays {
    /// In units, between the eyes in a cell.
    pub spacing: f32,
    /// Rays across each quarter turn of an eye's view.
    pub resolution: u32,
    /// If there are any, eyes stand only at these heights and look only level, and a cell is seen whenever one above
    /// or below it is.
    pub heights: Vec<f32>,
}

impl Default for Rays {
    fn default() -> Self {
        Self { spacing: 96.0, resolution: 12, heights: Vec::new() }
    }
}

impl Rays {
    /// Points spread over `bounds`.
    fn eyes(&self, bounds: Aabb) -> Vec<Vec3> {
        let counts = (bounds.size() / self.spacing).ceil().as_ivec3().clamp(IVec3::ONE, IVec3::splat(EYES_PER_AXIS));
        let places = |axis: usize| {
            (0..counts[axis])
                .map(move |step| bounds.min[axis] + bounds.size()[axis] * (step as f32 + 0.5) / counts[axis] as f32)
        };
        let heights = if self.heights.is_empty() { places(2).collect() } else { self.heights.clone() };
        let columns = places(0).flat_map(|x| places(1).map(move |y| (x, y)));
        columns.flat_map(|(x, y)| heights.iter().map(move |&z| Vec3::new(x, y, z))).collect()
    }

    /// Through a grid on each side of a cube, shifted by `shift` of a step so that no two eyes look the same ways.
    fn directions(&self, shift: f32) -> impl Iterator<Item = Vec3> {
        let count = self.resolution.max(1);
        let is_level = !self.heights.is_empty();
        let steps = move || (0..count).map(move |step| (step as f32 + shift) / count as f32 * 2.0 - 1.0);
        let (axes, rows) = if is_level { (2, 1) } else { (3, count as usize) };
        let side = move |(axis, sign): (usize, f32)| {
            let [ahead, right, up] = [axis, (axis + 1) % axes, (axis + 2) % 3].map(|axis| Vec3::AXES[axis]);
            let up = if is_level { Vec3::ZERO } else { up };
            steps().take(rows).flat_map(move |row| steps().map(move |column| ahead * sign + right * column + up * row))
        };
        (0..axes).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]).flat_map(side)
    }
}

/// Finds the cells that rays from each cell reach, stopping at the fronts of the world's faces that are `opaque`.
///
/// Unlike [`of_tree`](crate::of_tree), this can hide what is visible. A cell that no eye falls in sees everything.
pub fn by_rays(
    tree: &Tree,
    opaque: impl Fn(&Face) -> bool,
    rays: &Rays,
    progress: &dyn Progress,
) -> Result<Built<Visibility<'static>>, Error> {
    let Some(world) = tree.models.first() else {
        return Ok(Built { value: Visibility::default(), diagnostics: Vec::new() });
    };
    let mut triangles = Vec::new();
    for face in world.faces.of(&tree.faces).iter().filter(|face| opaque(face)) {
        let corners = face.corners.of(&tree.corners);
        let fan = (2..corners.len()).map(|at| [0, at - 1, at].map(|corner| tree.vertices[corners[corner].index()]));
        triangles.extend(fan);
    }
    let walls = TriangleBvh::build(&triangles, Builder::Sah).map_err(|error| Diagnostic::error(error.to_string()))?;

    progress.begin("rays", tree.cells.len() as u64);
    let row = |cell: usize| {
        progress.checkpoint()?;
        let mut seen = seen_from(tree, &walls, rays, cell);
        if !rays.heights.is_empty() {
            seen = with_columns(tree, &seen);
        }
        let word = |cells: &[bool]| cells.iter().rfold(0, |word, &is_seen| word << 1 | u64::from(is_seen));
        progress.advance(1);
        Ok(seen.chunks(64).map(word).collect())
    };
    let rows = (0..tree.cells.len()).into_par_iter().map(row).collect::<Result<Vec<Vec<u64>>, Error>>()?;
    Ok(Built { value: Visibility::from_rows(rows.iter().map(Vec::as_slice)), diagnostics: Vec::new() })
}

/// For each cell, whether a ray from the cell at `index` reaches it.
fn seen_from(tree: &Tree, walls: &TriangleBvh, rays: &Rays, index: usize) -> Vec<bool> {
    let world = &tree.models[0];
    let cell = &tree.cells[index];
    let is_inside = |eye: &Vec3| tree.leaves[tree.leaf_below(world.root, *eye).index()].cell.index() == index;
    let mut eyes: Vec<Vec3> = rays.eyes(cell.bounds).into_iter().filter(is_inside).collect();
    if eyes.is_empty() && rays.heights.is_empty() {
        eyes.extend(cell.leaves.of(&tree.leaves).iter().map(|leaf| leaf.bounds.centre()).filter(is_inside));
    }
    if eyes.is_empty() || cell.flags.contains(CellFlags::BEHIND_WALLS) {
        return vec![true; tree.cells.len()];
    }

    let reach = world.bounds.size().element_sum() + 256.0;
    let mut seen = vec![false; tree.cells.len()];
    let mut stack = Vec::new();
    for (number, &eye) in eyes.iter().enumerate() {
        for direction in rays.directions(((index + number) as f32 * 0.618_034).fract()) {
            let ray = Ray { origin: eye, direction, reach };
            let end = walls.closest_hit_where(ray, |hit| hit.front).map_or(reach, |hit| hit.distance - 0.01);
            stack.push((world.root, [0.0, end.max(0.0)]));
            cross(tree, ray, &mut stack, |cell| seen[cell.index()] = true);
        }
    }
    seen
}

/// The cells that are `seen`, and all that lie above or below one of those.
fn with_columns(tree: &Tree, seen: &[bool]) -> Vec<bool> {
    let footprint = |cell: &Cell| Aabb { min: cell.bounds.min.with_z(0.0), max: cell.bounds.max.with_z(0.0) };
    let cells = || tree.cells.iter().zip(seen);
    let columns: Vec<Aabb> =
        cells().filter(|(_, is_seen)| **is_seen).map(|(cell, _)| footprint(cell).grown(-0.5)).collect();
    let is_in_column = |cell| columns.iter().any(|column| column.overlaps(footprint(cell).grown(0.5)));
    cells().map(|(cell, &is_seen)| is_seen || is_in_column(cell)).collect()
}

/// Gives `found` the cell of each leaf that the stretches of `ray` on `stack` pass through.
fn cross(tree: &Tree, ray: Ray, stack: &mut Vec<(Child, [f32; 2])>, mut found: impl FnMut(CellId)) {
    while let Some((child, [start, end])) = stack.pop() {
        match child.get() {
            Subtree::Leaf(leaf) => {
                if let Some(cell) = tree.leaves[leaf.index()].cell.some() {
                    found(cell);
                }
            }
            Subtree::Node(node) => {
                let node = &tree.nodes[node.index()];
                let height = node.plane.distance_to(ray.origin);
                let rate = node.plane.normal.dot(ray.direction);
                let [first, last] = [start, end].map(|time| usize::from(height + rate * time < 0.0));
                let middle = if first == last { end } else { (-height / rate).max(start).min(end) };
                stack.push((node.children[first], [start, middle]));
                stack.extend((first != last).then_some((node.children[last], [middle, end])));
            }
        }
    }
}
