//! Stores each model's colliders under a hierarchy of boxes.

use super::collider::{Collider, Convex, LooseTriangle, Shape};
use super::instancing;
use glam::Vec3;
use portcullis_format::{
    BOX_DEPTH_LIMIT, BoxNode, BrushId, Collision, CollisionInstance, CollisionTriangle, Contents, LANES, PlaneGroup,
    Run, Scene, Solid, TriangleId,
};
use portcullis_spatial::{Hierarchy, LEAF, NONE};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// How far a box stands off what it holds, in units, so that rounding in the box test loses no hit.
const PADDING: f32 = 1.0 / 32.0;

/// The solids and triangles that rays and sweeps are tested against, for each model of `scene`. It needs no tree.
pub fn collision(scene: &Scene) -> Collision<'static> {
    let brushes = (0..scene.brushes.len()).into_par_iter().with_min_len(64);
    let brushes = brushes.filter_map(|brush| Collider::of_brush(scene, BrushId::new(brush)));
    let mut colliders: Vec<Collider> = brushes.collect();
    let mut store = Store::default();

    let mut is_shared = vec![false; scene.triangles.len()];
    for mesh in instancing::shared_meshes(scene) {
        let (root, contents) = store.add_hierarchy(&mesh.groups, 0.0);
        for instance in &mesh.instances {
            is_shared[instance.triangles.range()].fill(true);
            colliders.push(instancing::collider(scene, instance, root, contents));
        }
    }
    let others = (0..is_shared.len()).into_par_iter().with_min_len(1024).filter(|&index| !is_shared[index]);
    let others = others.filter_map(|index| LooseTriangle::of(scene, TriangleId::new(index)));
    colliders.append(&mut Collider::of_triangles(others.collect()));
    colliders.sort_by_key(|collider| collider.model);

    let mut rest = &colliders[..];
    for model in 0..scene.model_count() {
        let (own, later) = rest.split_at(rest.partition_point(|collider| collider.model.index() == model));
        let (root, _) = store.add_hierarchy(own, PADDING);
        store.collision.roots.to_mut().push(root);
        rest = later;
    }
    store.collision
}

/// The tables, as they are filled.
#[derive(Default)]
struct Store {
    collision: Collision<'static>,
    /// Where each corner of a triangle is among the points, by its bits.
    point_numbers: FxHashMap<[u32; 3], u32>,
}

impl Store {
    /// Stores `colliders` in boxes that stand off them by `padding`, and gives their root and all their contents.
    fn add_hierarchy(&mut self, colliders: &[Collider], padding: f32) -> (u32, Contents) {
        let bounds = |index: usize| colliders[index].bounds.grown(padding);
        let hierarchy =
            Hierarchy::of_single_boxes(colliders.len(), bounds, BOX_DEPTH_LIMIT).expect("colliders are bounded");
        self.add_node(&hierarchy, colliders, 0)
    }

    /// Stores a node of `hierarchy` with all that is below it, and gives its index and all its contents.
    fn add_node(&mut self, hierarchy: &Hierarchy, colliders: &[Collider], node: usize) -> (u32, Contents) {
        let index = Run::append(self.collision.nodes.to_mut(), [BoxNode::default()]).first;
        let node = &hierarchy.nodes[node];
        let mut all = Contents::empty();
        let used = (0..LANES).filter(|&lane| node.children[lane] != NONE);
        for (stored_lane, lane) in used.enumerate() {
            let child = node.children[lane];
            let (child, contents) = if child >= LEAF {
                let collider = &colliders[hierarchy.leaf((child - LEAF) as usize)[0] as usize];
                (self.add_collider(collider), collider.contents)
            } else {
                self.add_node(hierarchy, colliders, child as usize)
            };
            self.collision.nodes.to_mut()[index as usize].set(stored_lane, child, node.child_bounds(lane), contents);
            all |= contents;
        }
        (index, all)
    }

    /// Stores `collider`, and gives the child that stands for it.
    fn add_collider(&mut self, collider: &Collider) -> u32 {
        match &collider.shape {
            Shape::Convex(convex) => self.add_solid(convex, collider.contents) | BoxNode::SOLID,
            Shape::Triangles(triangles) => BoxNode::triangles_child(self.add_triangles(triangles)),
            Shape::Instance(instance, gaps) => {
                let gaps = Run::append(self.collision.gaps.to_mut(), gaps.iter().copied());
                let instance = CollisionInstance { gaps, ..**instance };
                Run::append(self.collision.instances.to_mut(), [instance]).first | BoxNode::INSTANCE
            }
        }
    }

    fn add_solid(&mut self, convex: &Convex, contents: Contents) -> u32 {
        let collision = &mut self.collision;
        let mut groups = convex.planes.chunks(LANES).map(PlaneGroup::new);
        collision.planes.to_mut().extend(groups.next());
        let solid = Solid {
            more_planes: Run::append(collision.more_planes.to_mut(), groups),
            more_sides: convex.side_count.div_ceil(LANES) as u32 - 1,
            points: Run::append(collision.points.to_mut(), convex.corners.iter().copied()),
            contents,
            brush: convex.brush,
            triangle: TriangleId::NONE,
        };
        Run::append(collision.solids.to_mut(), [solid]).first
    }

    fn add_triangles(&mut self, triangles: &[(TriangleId, [Vec3; 3])]) -> Run {
        let first = self.collision.triangles.len();
        for &(triangle, corners) in triangles {
            let corners = corners.map(|corner| self.point_number(corner + 0.0));
            self.collision.triangles.to_mut().push(CollisionTriangle { corners, triangle });
        }
        (first..self.collision.triangles.len()).into()
    }

    fn point_number(&mut self, point: Vec3) -> u32 {
        let known = self.point_numbers.entry(point.to_array().map(f32::to_bits));
        *known.or_insert_with(|| Run::append(self.collision.points.to_mut(), [point]).first)
    }
}
