//! Lists in each leaf the brushes that reach into it, for engines that collide with those.

use super::areas::all_areas;
use super::fragment::Fragment;
use glam::Vec3;
use portcullis_format::stage::Built;
use portcullis_format::target::{BevelledBrush, BrushLeaf, BrushNode, BrushTree};
use portcullis_format::{Brush, BrushId, Child, Contents, LeafId, NodeId, Scene, SideId, Subtree, Tree};
use portcullis_geom::{Aabb, DPlane, Plane, Polyhedron, PolyhedronSide};
use rayon::prelude::*;

const CLIP: Contents = Contents::PLAYER_CLIP.union(Contents::MONSTER_CLIP);
/// A part of the tree with fewer fragments than this is not worth a task of its own.
const FEW_FRAGMENTS: usize = 32;

/// The brushes of `scene`, bevelled and sorted into the leaves of `tree`, and the areas. It warns as [`areas`](super::areas) does.
pub fn brush_tree(scene: &Scene, tree: &Tree) -> Built<BrushTree> {
    let shaped = |(index, brush): (usize, &Brush)| {
        let solid = scene.polyhedron(brush).filter(|_| !brush.contents.is_empty())?;
        Some((bevelled(BrushId::new(index), brush, &solid), solid))
    };
    let (brushes, solids): (Vec<_>, Vec<_>) = scene.brushes.par_iter().enumerate().filter_map(shaped).unzip();
    let sources: Vec<&Brush> = brushes.iter().map(|bevelled| &scene.brushes[bevelled.brush.index()]).collect();

    let mut fragments = vec![Vec::new(); tree.models.len()];
    for (number, solid) in solids.into_iter().enumerate() {
        fragments[sources[number].model.index()].push(Fragment::whole(number as u32, solid));
    }
    let sorter = Sorter { tree, sources: &sources };
    let models = tree.models.par_iter().zip(fragments);
    let roots = models.map(|(model, fragments)| sorter.sort(model.root, fragments, &mut Vec::new())).collect();
    let Built { value: areas, diagnostics } = all_areas(scene, tree);
    Built { value: BrushTree { brushes, roots, areas }, diagnostics }
}

fn bevelled(id: BrushId, brush: &Brush, solid: &Polyhedron) -> BevelledBrush {
    let nearest_side = |plane: DPlane| {
        let alignment = |side: &&PolyhedronSide| side.plane.normal.dot(plane.normal);
        let nearest = solid.sides.iter().max_by(|a, b| alignment(a).total_cmp(&alignment(b)));
        SideId::new(brush.sides.first as usize + nearest.map_or(0, |side| side.index))
    };
    let mut sides: Vec<_> =
        solid.bevelled_planes().into_iter().map(|plane| (plane.as_plane(), nearest_side(plane))).collect();
    // Some engines take a brush's box from its first six sides, in this order.
    let axial = [Vec3::NEG_X, Vec3::X, Vec3::NEG_Y, Vec3::Y, Vec3::NEG_Z, Vec3::Z];
    sides.sort_by_key(|(plane, _)| axial.iter().position(|axis| axis.dot(plane.normal) >= 1.0).unwrap_or(axial.len()));
    BevelledBrush { brush: id, sides }
}

/// Takes fragments of brushes down a tree. In its methods, `walls` bound the region at hand and face out of it.
struct Sorter<'a> {
    tree: &'a Tree<'a>,
    /// The brush of each fragment's number.
    sources: &'a [&'a Brush],
}

impl Sorter<'_> {
    fn sort(&self, child: Child, fragments: Vec<Fragment>, walls: &mut Vec<DPlane>) -> BrushNode {
        match child.get() {
            Subtree::Leaf(leaf) => self.divide(leaf, fragments, walls),
            Subtree::Node(id) => {
                let node = &self.tree.nodes[id.index()];
                let sort = |side: usize, fragments, walls: &mut _| self.sort(node.children[side], fragments, walls);
                let children = on_both_sides(node.plane, fragments, walls, sort);
                BrushNode::Split { plane: node.plane, node: id, children: children.into() }
            }
        }
    }

    /// Divides an open `leaf` until each part has the same clip contents throughout.
    fn divide(&self, leaf: LeafId, fragments: Vec<Fragment>, walls: &mut Vec<DPlane>) -> BrushNode {
        let mut contents = self.tree.leaves[leaf.index()].contents;
        let clip_of = |fragment: &Fragment| self.sources[fragment.brush as usize].contents & CLIP;
        let mut dividers = Vec::new();
        for fragment in fragments.iter().filter(|fragment| !clip_of(fragment).is_empty()) {
            match fragment.inner_plane(walls).filter(|_| !contents.intersects(Contents::OPAQUE)) {
                Some(plane) => dividers.push((plane, clip_of(fragment))),
                None => contents |= clip_of(fragment),
            }
        }
        dividers.retain(|&(_, clip)| !contents.contains(clip));
        // Brushes that follow each other in a map tend to lie together, so the middle one keeps the tree shallow.
        let Some(&(plane, _)) = dividers.get(dividers.len() / 2) else {
            let brushes = fragments.iter().map(|fragment| fragment.brush).collect();
            let brush_bounds = fragments.iter().map(Fragment::bounds).fold(Aabb::EMPTY, Aabb::union);
            return BrushNode::Leaf(BrushLeaf { leaf, contents, brushes, brush_bounds });
        };
        let is_positive = plane.normal[plane.normal.abs().max_position()] > 0.0;
        let plane = if is_positive { plane } else { plane.flipped() }.as_plane();
        let children =
            on_both_sides(plane, fragments, walls, |_, fragments, walls| self.divide(leaf, fragments, walls));
        joined(plane, children)
    }
}

/// What `work` makes of the fragments in front of `plane`, which is side 0, and of those behind it.
fn on_both_sides(
    plane: Plane,
    fragments: Vec<Fragment>,
    walls: &mut Vec<DPlane>,
    work: impl Fn(usize, Vec<Fragment>, &mut Vec<DPlane>) -> BrushNode + Sync,
) -> [BrushNode; 2] {
    let plane = plane.as_dplane();
    let is_small = fragments.len() < FEW_FRAGMENTS;
    let mut in_front = Vec::new();
    let mut behind = Vec::new();
    for fragment in fragments {
        let [front, back] = fragment.split(plane);
        in_front.extend(front);
        behind.extend(back);
    }
    let on_side = |side: usize, fragments, walls: &mut Vec<DPlane>| {
        walls.push([plane.flipped(), plane][side]);
        let node = work(side, fragments, walls);
        walls.pop();
        node
    };
    if is_small {
        return [on_side(0, in_front, walls), on_side(1, behind, walls)];
    }
    let mut other_walls = walls.clone();
    rayon::join(|| on_side(0, in_front, walls), || on_side(1, behind, &mut other_walls)).into()
}

/// The two parts of a leaf on each side of `plane`, as one if they hold the same.
fn joined(plane: Plane, children: [BrushNode; 2]) -> BrushNode {
    match children {
        [BrushNode::Leaf(mut front), BrushNode::Leaf(back)] if front.contents == back.contents => {
            front.brushes.extend(back.brushes);
            front.brushes.sort_unstable();
            front.brushes.dedup();
            front.brush_bounds = front.brush_bounds.union(back.brush_bounds);
            BrushNode::Leaf(front)
        }
        children => BrushNode::Split { plane, node: NodeId::NONE, children: children.into() },
    }
}
