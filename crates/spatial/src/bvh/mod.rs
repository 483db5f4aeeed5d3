//! A bounding volume hierarchy over objects that move, come and go.

mod edit;
mod pairs;
mod query;

use crate::build::{Builder, GRAIN, Hierarchy};
use crate::error::check;
use crate::node::{LEAF, NONE, Node, WIDTH};
use crate::{Error, threads};
use fearless_simd::Level;
use portcullis_geom::Aabb;

/// [`Bvh::refit`] builds anew once the nodes' area has grown by this factor. Lower means more builds, and higher
/// slower queries.
const WEAR: f32 = 1.4;

/// A node's index and one of its lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    node: u32,
    lane: u8,
}

impl Place {
    const NOWHERE: Self = Self { node: NONE, lane: 0 };
}

/// Boxes in an eight-way hierarchy that follows them as they move. Its queries are those of
/// [`SpatialIndex`](crate::SpatialIndex).
///
/// The caller numbers the objects, and should keep the numbers small: it holds eight bytes for each up to the highest.
///
/// ```
/// use glam::Vec3;
/// use portcullis_spatial::{Aabb, Builder, Bvh, SpatialIndex};
///
/// let cube = |x: f32| Aabb::around([Vec3::X * x]).grown(1.0);
/// let mut bvh = Bvh::build(&[cube(0.0), cube(10.0)], Builder::Lbvh)?;
/// bvh.refit(&[cube(0.0), cube(5.0)])?;
/// bvh.insert(2, cube(6.0))?;
///
/// let mut pairs = Vec::new();
/// bvh.overlapping_pairs(&mut pairs);
/// assert_eq!(pairs, [[1, 2]]);
/// # Ok::<(), portcullis_spatial::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bvh {
    /// The children of one node are all nodes or all objects, and fill its first lanes.
    nodes: Vec<Node>,
    /// Where each node is a child.
    parents: Vec<Place>,
    /// Where each object is a child.
    places: Vec<Place>,
    /// Nodes that are empty and not in the tree.
    spare: Vec<u32>,
    /// No less than the most nodes from the root to an object.
    depth: usize,
    /// No less than the magnitude of any coordinate.
    extent: f32,
    /// The nodes' total area after the last build.
    fresh_area: f32,
    builder: Builder,
    level: Level,
}

impl Default for Bvh {
    fn default() -> Self {
        Self::empty(Builder::Lbvh)
    }
}

impl Bvh {
    fn empty(builder: Builder) -> Self {
        let nodes = vec![Node::EMPTY];
        let parents = vec![Place::NOWHERE];
        let level = Level::new();
        Self { nodes, parents, places: vec![], spare: vec![], depth: 1, extent: 0.0, fresh_area: 0.0, builder, level }
    }

    /// Arranges `boxes`, numbered by their position. Later builds use the same builder.
    pub fn build(boxes: &[Aabb], builder: Builder) -> Result<Self, Error> {
        let mut bvh = Self { places: vec![Place::NOWHERE; boxes.len()], ..Self::empty(builder) };
        bvh.arrange(boxes.len(), |index| (index as u32, boxes[index]))?;
        Ok(bvh)
    }

    /// Arranges the present objects anew, which speeds up queries after many insertions.
    pub fn rebuild(&mut self) {
        let objects: Vec<_> = self.objects().collect();
        self.arrange(objects.len(), |index| objects[index]).expect("each box was checked when it came");
    }

    /// Gives every present object the box at its number in `boxes`: the fast way to move most of them. When the
    /// arrangement has worn, this builds a new one. An error changes nothing.
    ///
    /// # Panics
    /// If `boxes` ends before the highest number present.
    pub fn refit(&mut self, boxes: &[Aabb]) -> Result<(), Error> {
        let mut present = self.places.iter().enumerate().filter(|(_, place)| place.node != NONE);
        present.try_for_each(|(index, _)| check(index, boxes[index]))?;
        threads::for_each(&mut self.nodes, GRAIN / WIDTH, |node| {
            for (lane, child) in node.used().take_while(|&(_, child)| child >= LEAF) {
                node.set_bounds(lane, boxes[(child & !LEAF) as usize]);
            }
        });
        let area = self.refit_below(0);
        self.extent = self.nodes[0].extent();
        if area > self.fresh_area * WEAR {
            self.rebuild();
        }
        Ok(())
    }

    /// The box of `object`, if it is present.
    pub fn get(&self, object: u32) -> Option<Aabb> {
        let place = self.places.get(object as usize)?;
        Some(self.nodes.get(place.node as usize)?.child_bounds(place.lane.into()))
    }

    /// Every object and its box.
    pub fn objects(&self) -> impl Iterator<Item = (u32, Aabb)> {
        let leaves = self.nodes.iter().filter(|node| holds_objects(node));
        leaves.flat_map(|node| node.used().map(|(lane, child)| (child & !LEAF, node.child_bounds(lane))))
    }

    /// The nodes, as plain data. A leaf's index is an object's number.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    fn arrange(&mut self, count: usize, object: impl Fn(usize) -> (u32, Aabb) + Sync) -> Result<(), Error> {
        let built = Hierarchy::build(count, |index| object(index).1, self.builder)?;
        let inner = built.nodes.len();
        self.nodes.clear();
        self.nodes.extend(&built.nodes);
        for child in self.nodes.iter_mut().flat_map(|node| &mut node.children) {
            *child = if (LEAF..NONE).contains(child) { (*child & !LEAF) + inner as u32 } else { *child };
        }
        threads::extend(&mut self.nodes, built.leaves.len(), GRAIN / WIDTH, |leaf| {
            let mut node = Node::EMPTY;
            for (lane, &index) in built.leaf(leaf).iter().enumerate() {
                let (number, bounds) = object(index as usize);
                node.children[lane] = LEAF | number;
                node.set_bounds(lane, bounds);
            }
            node
        });
        self.parents.resize(self.nodes.len(), Place::NOWHERE);
        for node in 0..self.nodes.len() as u32 {
            for (lane, child) in self.nodes[node as usize].used() {
                self.note(child, Place { node, lane: lane as u8 });
            }
        }
        self.spare.clear();
        self.depth = built.depth + 1;
        self.extent = self.nodes[0].extent();
        self.fresh_area = built.nodes.iter().map(children_area).sum();
        Ok(())
    }

    /// Records where a node or object is.
    #[inline]
    fn note(&mut self, child: u32, place: Place) {
        let list = if child < LEAF { &mut self.parents } else { &mut self.places };
        list[(child & !LEAF) as usize] = place;
    }

    /// Fits the nodes below `index` to the objects, and gives their total area.
    fn refit_below(&mut self, index: usize) -> f32 {
        if holds_objects(&self.nodes[index]) {
            return 0.0;
        }
        let mut area = 0.0;
        for (lane, child) in self.nodes[index].used() {
            area += self.refit_below(child as usize);
            let bounds = self.nodes[child as usize].bounds();
            self.nodes[index].set_bounds(lane, bounds);
        }
        area + children_area(&self.nodes[index])
    }
}

/// Whether the node's children are objects, or it has none.
#[inline(always)]
fn holds_objects(node: &Node) -> bool {
    node.children[0] >= LEAF
}

fn children_area(node: &Node) -> f32 {
    node.used().map(|(lane, _)| node.child_bounds(lane).half_area()).sum()
}
