//! Stores each model's colliders under a hierarchy of boxes.

use super::collider::Collider;
use portcullis_format::{
    BOX_DEPTH_LIMIT, BoxNode, BrushId, Collision, Contents, LANES, PlaneGroup, Run, Scene, Solid, TriangleId,
};
use portcullis_spatial::{Hierarchy, LEAF, NONE};
use rayon::prelude::*;

/// How far a box stands off its solid, in units, so that rounding in the box test loses no hit.
const PADDING: f32 = 1.0 / 32.0;

/// The convex solids that rays and sweeps are tested against, for each model of `scene`. It needs no tree.
pub fn collision(scene: &Scene) -> Collision<'static> {
    let brushes = (0..scene.brushes.len()).into_par_iter().with_min_len(64);
    let brushes = brushes.filter_map(|brush| Collider::of_brush(scene, BrushId::new(brush)));
    let triangles = (0..scene.triangles.len()).into_par_iter();
    let triangles = triangles.filter_map(|triangle| Collider::behind_triangle(scene, TriangleId::new(triangle)));
    let mut colliders: Vec<Collider> = brushes.chain(triangles).collect();
    colliders.sort_by_key(|collider| collider.model);

    let mut collision = Collision::default();
    let mut rest = &colliders[..];
    for model in 0..scene.model_count() {
        let (own, later) = rest.split_at(rest.partition_point(|collider| collider.model.index() == model));
        let bounds = |index: usize| own[index].bounds.grown(PADDING);
        let hierarchy = Hierarchy::of_single_boxes(own.len(), bounds, BOX_DEPTH_LIMIT).expect("colliders are bounded");
        let (root, _) = add_node(&mut collision, &hierarchy, own, 0);
        collision.roots.to_mut().push(root);
        rest = later;
    }
    collision
}

/// Stores a node of `hierarchy` with all that is below it, and gives its index and all its contents.
fn add_node(collision: &mut Collision, hierarchy: &Hierarchy, colliders: &[Collider], node: usize) -> (u32, Contents) {
    let index = Run::append(collision.nodes.to_mut(), [BoxNode::default()]).first;
    let node = &hierarchy.nodes[node];
    let mut all = Contents::empty();
    let used = (0..LANES).filter(|&lane| node.children[lane] != NONE);
    for (stored_lane, lane) in used.enumerate() {
        let child = node.children[lane];
        let (child, contents) = if child >= LEAF {
            let collider = &colliders[hierarchy.leaf((child - LEAF) as usize)[0] as usize];
            (add_solid(collision, collider) | BoxNode::SOLID, collider.contents)
        } else {
            add_node(collision, hierarchy, colliders, child as usize)
        };
        collision.nodes.to_mut()[index as usize].set(stored_lane, child, node.child_bounds(lane), contents);
        all |= contents;
    }
    (index, all)
}

/// Stores `collider` and gives its index.
fn add_solid(collision: &mut Collision, collider: &Collider) -> u32 {
    let mut groups = collider.planes.chunks(LANES).map(PlaneGroup::new);
    collision.planes.to_mut().extend(groups.next());
    let solid = Solid {
        more_planes: Run::append(collision.more_planes.to_mut(), groups),
        more_sides: collider.side_count.div_ceil(LANES) as u32 - 1,
        points: Run::append(collision.points.to_mut(), collider.corners.iter().copied()),
        contents: collider.contents,
        brush: collider.brush,
        triangle: collider.triangle,
    };
    Run::append(collision.solids.to_mut(), [solid]).first
}
