//! A tree of things that move, each placed relative to its parent.

mod mesh;
mod motion;
mod update;
mod visible;

pub use mesh::Mesh;
pub use motion::{Motion, Playback, Transform};
pub use visible::{Visible, VisibleCounts};

use crate::{Bvh, Error, Hit, SpatialIndex};
use glam::Affine3A;
use portcullis_geom::{Aabb, Ray};
use std::sync::Arc;

/// Names a scene node until it is removed, and nothing after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    index: u32,
    generation: u32,
}

impl NodeId {
    /// A small number that no other present node has. It is also the node's number in [`SceneTree::bvh`].
    pub fn index(self) -> usize {
        self.index as usize
    }
}

/// How a node's mesh treats what is behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Opacity {
    /// It covers it.
    #[default]
    Opaque,
    /// It covers it, and is large and plain enough to be worth drawing into the occlusion buffer.
    Occluder,
    /// It is blended over it, so it is drawn late and from back to front.
    Translucent,
}

/// What the caller says of a node. `T` is the caller's own, such as a material.
#[derive(Clone, Debug, Default)]
pub struct SceneNode<T = ()> {
    /// Relative to its parent.
    pub transform: Transform,
    /// Without one it only groups its children.
    pub mesh: Option<Mesh>,
    /// Applied before `transform`, so that nodes in different places can share one.
    pub motion: Option<Arc<Motion>>,
    /// Added to the scene's time for its motion.
    pub time_offset: f32,
    /// How it is sorted, and whether it hides others.
    pub opacity: Opacity,
    /// Anything else.
    pub data: T,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    node: SceneNode<T>,
    parent: Option<u32>,
    children: Vec<u32>,
    /// Its position among its parent's children.
    rank: u32,
    /// Where its motion has it now.
    pose: Transform,
    world: Affine3A,
    /// Around its mesh, and around that and all below it.
    own_bounds: Aabb,
    bounds: Aabb,
    /// Its `world` is out of date, and so those below it.
    moved: bool,
    /// Its `bounds` is out of date. Then so are its ancestors'.
    stale: bool,
}

/// Nodes with transforms, shared meshes and motions.
///
/// Changes only mark nodes. [`update`](Self::update) recomputes what they affect, and queries see the scene as of
/// the last update.
///
/// ```
/// use glam::Vec3;
/// use portcullis_spatial::*;
///
/// let mut scene: SceneTree = SceneTree::default();
/// let cart = scene.add(None, SceneNode::default())?;
/// let sail = Mesh::new([[Vec3::X, Vec3::Y, Vec3::Z]])?;
/// let sail = scene.add(Some(cart), SceneNode { mesh: Some(sail), ..SceneNode::default() })?;
/// scene.set_transform(cart, Transform::at(Vec3::splat(10.0)))?;
/// scene.update()?;
/// assert_eq!(scene.closest_hit(Ray::new(Vec3::ZERO, Vec3::ONE)).unwrap().0, sail);
/// assert_eq!(scene.set_parent(cart, Some(sail)), Err(Error::Cycle));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SceneTree<T = ()> {
    entries: Vec<Option<Entry<T>>>,
    generations: Vec<u32>,
    free: Vec<u32>,
    /// Includes every stale node without a parent.
    stale_roots: Vec<u32>,
    /// Over the nodes' own bounds.
    bvh: Bvh,
}

impl<T> Default for SceneTree<T> {
    fn default() -> Self {
        Self { entries: vec![], generations: vec![], free: vec![], stale_roots: vec![], bvh: Bvh::default() }
    }
}

impl<T> SceneTree<T> {
    /// Adds `node` below `parent`, or at the top.
    pub fn add(&mut self, parent: Option<NodeId>, node: SceneNode<T>) -> Result<NodeId, Error> {
        check(&node)?;
        let parent = parent.map(|parent| self.index_of(parent)).transpose()?;
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.generations.push(0);
            self.entries.len() as u32 - 1
        });
        self.entries[index as usize] = Some(Entry {
            node,
            parent: None,
            children: Vec::new(),
            rank: 0,
            pose: Transform::default(),
            world: Affine3A::IDENTITY,
            own_bounds: Aabb::EMPTY,
            bounds: Aabb::EMPTY,
            moved: true,
            stale: false,
        });
        self.attach(index, parent);
        Ok(self.id(index))
    }

    /// Copies a node and all below it to `parent`. The copies share meshes and motions with the originals.
    pub fn clone_subtree(&mut self, id: NodeId, parent: Option<NodeId>) -> Result<NodeId, Error>
    where
        T: Clone,
    {
        let mut copies: Vec<NodeId> = Vec::new();
        for (index, above) in self.subtree(self.index_of(id)?) {
            let copy = self.add(above.map(|above| copies[above]).or(parent), self.entry(index).node.clone())?;
            self.entry_mut(copy.index).pose = self.entry(index).pose;
            copies.push(copy);
        }
        Ok(copies[0])
    }

    /// Removes a node and all below it.
    pub fn remove(&mut self, id: NodeId) -> Result<(), Error> {
        self.detach(self.index_of(id)?);
        for (index, _) in self.subtree(id.index) {
            self.entries[index as usize] = None;
            self.generations[index as usize] = self.generations[index as usize].wrapping_add(1);
            self.bvh.remove(index);
            self.free.push(index);
        }
        Ok(())
    }

    /// Moves a node below `parent`, or to the top. It keeps its relative transform.
    pub fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) -> Result<(), Error> {
        let index = self.index_of(id)?;
        let parent = parent.map(|parent| self.index_of(parent)).transpose()?;
        if std::iter::successors(parent, |&above| self.entry(above).parent).any(|above| above == index) {
            return Err(Error::Cycle);
        }
        self.detach(index);
        self.attach(index, parent);
        Ok(())
    }

    /// Places a node relative to its parent.
    pub fn set_transform(&mut self, id: NodeId, transform: Transform) -> Result<(), Error> {
        transform.check()?;
        self.entry_mut(self.index_of(id)?).node.transform = transform;
        self.mark_moved(id.index);
        Ok(())
    }

    /// Changes anything about a node, and gives what it was.
    pub fn replace(&mut self, id: NodeId, node: SceneNode<T>) -> Result<SceneNode<T>, Error> {
        check(&node)?;
        self.mark_moved(self.index_of(id)?);
        let entry = self.entry_mut(id.index);
        entry.pose = if node.motion.is_some() { entry.pose } else { Transform::default() };
        Ok(std::mem::replace(&mut entry.node, node))
    }

    /// The node, unless it has been removed.
    pub fn get(&self, id: NodeId) -> Option<&SceneNode<T>> {
        Some(&self.find(id)?.node)
    }

    /// Every node.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &SceneNode<T>)> {
        self.entries.iter().zip(0..).filter_map(|(entry, index)| Some((self.id(index), &entry.as_ref()?.node)))
    }

    /// The node above.
    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        Some(self.id(self.find(id)?.parent?))
    }

    /// The nodes just below, in no set order.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.find(id).into_iter().flat_map(|entry| &entry.children).map(|&child| self.id(child))
    }

    /// From a node's coordinates to the world's.
    pub fn world_transform(&self, id: NodeId) -> Option<Affine3A> {
        Some(self.find(id)?.world)
    }

    /// Around the meshes of a node and all below it, in the world's coordinates.
    pub fn bounds(&self, id: NodeId) -> Option<Aabb> {
        Some(self.find(id)?.bounds)
    }

    /// The hierarchy over each mesh's box in the world, for overlap, nearest and pair queries.
    pub fn bvh(&self) -> &Bvh {
        &self.bvh
    }

    /// The node that has this number in [`bvh`](Self::bvh).
    pub fn node_numbered(&self, number: u32) -> Option<NodeId> {
        self.entries.get(number as usize)?.as_ref().map(|_| self.id(number))
    }

    /// The first triangle along `ray`, and its node. A node that is scaled flat is not hit.
    pub fn closest_hit(&self, ray: Ray) -> Option<(NodeId, Hit)> {
        let mut best: Option<(NodeId, Hit)> = None;
        self.bvh.along(ray, |index| {
            let entry = self.entry(index);
            let reach = best.map_or(ray.reach, |best| best.1.distance);
            let back = entry.world.inverse();
            let origin = back.transform_point3(ray.origin);
            let direction = back.transform_vector3(ray.direction);
            let hit =
                entry.node.mesh.as_ref().and_then(|mesh| mesh.bvh().closest_hit(Ray { origin, direction, reach }));
            let Some(hit) = hit else { return reach };
            if best.is_none_or(|(id, best)| (hit.distance, index) < (best.distance, id.index)) {
                best = Some((self.id(index), hit));
            }
            hit.distance
        });
        best
    }

    fn id(&self, index: u32) -> NodeId {
        NodeId { index, generation: self.generations[index as usize] }
    }

    fn find(&self, id: NodeId) -> Option<&Entry<T>> {
        self.entries.get(id.index())?.as_ref().filter(|_| self.id(id.index) == id)
    }

    fn index_of(&self, id: NodeId) -> Result<u32, Error> {
        self.find(id).map(|_| id.index).ok_or(Error::Removed)
    }

    fn entry(&self, index: u32) -> &Entry<T> {
        self.entries[index as usize].as_ref().expect("only present nodes are linked")
    }

    fn entry_mut(&mut self, index: u32) -> &mut Entry<T> {
        self.entries[index as usize].as_mut().expect("only present nodes are linked")
    }

    /// A node and all below it, each with the position of its parent in the list.
    fn subtree(&self, index: u32) -> Vec<(u32, Option<usize>)> {
        let mut list = vec![(index, None)];
        let mut at = 0;
        while let Some(&(index, _)) = list.get(at) {
            list.extend(self.entry(index).children.iter().map(|&child| (child, Some(at))));
            at += 1;
        }
        list
    }

    fn attach(&mut self, index: u32, parent: Option<u32>) {
        if let Some(parent) = parent {
            self.entry_mut(index).rank = self.entry(parent).children.len() as u32;
            self.entry_mut(parent).children.push(index);
        }
        let entry = self.entry_mut(index);
        entry.parent = parent;
        entry.stale = false;
        self.mark_moved(index);
    }

    fn detach(&mut self, index: u32) {
        let &Entry { parent: Some(parent), rank, .. } = self.entry(index) else { return };
        let siblings = &mut self.entry_mut(parent).children;
        siblings.swap_remove(rank as usize);
        if let Some(&sibling) = siblings.get(rank as usize) {
            self.entry_mut(sibling).rank = rank;
        }
        self.mark_stale(parent);
    }
}

fn check<T>(node: &SceneNode<T>) -> Result<(), Error> {
    node.time_offset.is_finite().then_some(()).ok_or(Error::BadTime)?;
    node.transform.check()
}
