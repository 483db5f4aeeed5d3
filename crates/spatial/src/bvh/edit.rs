//! Adding, moving and removing one object. Full nodes split upwards as in an R-tree, so no order of insertion
//! makes the tree deep.

use super::{Bvh, Place, holds_objects};
use crate::Error;
use crate::error::check;
use crate::node::{LEAF, MAX_DEPTH, NONE, Node, WIDTH};
use glam::Vec3;
use portcullis_geom::Aabb;
use smallvec::SmallVec;

impl Bvh {
    /// Adds `object`, or moves it if it is present.
    pub fn insert(&mut self, object: u32, bounds: Aabb) -> Result<(), Error> {
        check(object as usize, bounds)?;
        self.places.resize(self.places.len().max(object as usize + 1), Place::NOWHERE);
        self.extent = self.extent.max((-bounds.min).max(bounds.max).max_element());
        let place = self.places[object as usize];
        if let Some(node) = self.nodes.get_mut(place.node as usize).filter(|node| node.bounds().encloses(bounds)) {
            node.set_bounds(place.lane.into(), bounds);
            self.refit_above(place.node);
            return Ok(());
        }
        self.remove(object);
        let mut at = 0;
        while let node = &self.nodes[at as usize]
            && !holds_objects(node)
        {
            let cost = |lane: usize| {
                let before = node.child_bounds(lane).half_area();
                let after = node.child_bounds(lane).union(bounds);
                // Mostly the growth; among boxes that need none, the smallest.
                after.half_area() - 0.99 * before
            };
            let costs = node.used().map(|(lane, child)| (cost(lane), child));
            at = costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(NONE, |(_, child)| child);
        }
        self.adopt(at, LEAF | object, bounds);
        if self.depth > MAX_DEPTH {
            self.rebuild();
        }
        Ok(())
    }

    /// Takes `object` out and gives its box, if it is present.
    pub fn remove(&mut self, object: u32) -> Option<Aabb> {
        let bounds = self.get(object)?;
        let mut place = std::mem::replace(&mut self.places[object as usize], Place::NOWHERE);
        loop {
            let mut children = self.children(place.node);
            children.remove(place.lane.into());
            self.fill(place.node, &children);
            if !children.is_empty() || place.node == 0 {
                self.refit_above(place.node);
                return Some(bounds);
            }
            self.spare.push(place.node);
            place = self.parents[place.node as usize];
        }
    }

    /// Gives `node` one more child, and splits it if that is too many.
    fn adopt(&mut self, node: u32, child: u32, bounds: Aabb) {
        let mut children = self.children(node);
        children.push((child, bounds));
        if children.len() <= WIDTH {
            self.fill(node, &children);
            return self.refit_above(node);
        }
        let axis = Aabb::around(children.iter().map(|(_, bounds)| bounds.centre())).size().max_position();
        children.sort_by(|a, b| a.1.centre()[axis].total_cmp(&b.1.centre()[axis]));
        let (low, high) = children.split_at(WIDTH / 2);
        let (sibling, sibling_bounds) = self.add_node(high);
        if node == 0 {
            let first = self.add_node(low);
            self.fill(0, &[first, (sibling, sibling_bounds)]);
            self.depth += 1;
        } else {
            self.fill(node, low);
            self.refit_above(node);
            self.adopt(self.parents[node as usize].node, sibling, sibling_bounds);
        }
    }

    fn children(&self, node: u32) -> SmallVec<(u32, Aabb), { WIDTH + 1 }> {
        let node = &self.nodes[node as usize];
        node.used().map(|(lane, child)| (child, node.child_bounds(lane))).collect()
    }

    fn add_node(&mut self, children: &[(u32, Aabb)]) -> (u32, Aabb) {
        let node = self.spare.pop().unwrap_or_else(|| {
            self.nodes.push(Node::EMPTY);
            self.parents.push(Place::NOWHERE);
            self.nodes.len() as u32 - 1
        });
        self.fill(node, children);
        (node, self.nodes[node as usize].bounds())
    }

    fn fill(&mut self, index: u32, children: &[(u32, Aabb)]) {
        let mut node = Node::EMPTY;
        for (lane, &(child, bounds)) in children.iter().enumerate() {
            node.children[lane] = child;
            node.set_bounds(lane, bounds);
            self.note(child, Place { node: index, lane: lane as u8 });
        }
        if !holds_objects(&node) {
            node.orders = std::array::from_fn(|octant| {
                let heading = Aabb { min: Vec3::ONE, max: Vec3::NEG_ONE }.corners()[octant];
                let depth = |lane: u32| children.get(lane as usize).map_or(0.0, |child| child.1.centre().dot(heading));
                let mut lanes = [0, 1, 2, 3, 4, 5, 6, 7];
                lanes.sort_unstable_by(|&a, &b| depth(a).total_cmp(&depth(b)));
                lanes.into_iter().fold(0, |order, lane| order << 4 | lane)
            });
        }
        self.nodes[index as usize] = node;
    }

    fn refit_above(&mut self, mut node: u32) {
        while node != 0 {
            let bounds = self.nodes[node as usize].bounds();
            let Place { node: parent, lane } = self.parents[node as usize];
            if self.nodes[parent as usize].child_bounds(lane.into()) == bounds {
                break;
            }
            self.nodes[parent as usize].set_bounds(lane.into(), bounds);
            node = parent;
        }
    }
}
