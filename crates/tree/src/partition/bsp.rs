//! A finished partition, and the ways to walk it.

use super::Fill;
use super::Region;
use super::piece::{Drawn, Piece};
use glam::DVec3;
use portcullis_geom::exact::{ExactPlane, ExactPolygon, PlaneBox, PlaneId, Planes, Split};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ops::ControlFlow;

/// A division of space. Its front is the next entry.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// Never negative.
    pub plane: PlaneId,
    /// How many entries later its back is.
    pub back: u32,
    /// Whether it parts cells, not just the leaves of one.
    pub is_structural: bool,
    /// The exposed pieces in its plane.
    pub faces: Vec<Piece>,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Node(Node),
    Leaf(Fill),
}

impl Node {
    fn draws(&self) -> bool {
        self.faces.iter().any(|piece| piece.role.drawn != Drawn::Blank)
    }

    /// Its front and back, given that it is entry `at`.
    pub fn children(&self, at: usize) -> [usize; 2] {
        [at + 1, at + self.back as usize]
    }
}

/// Nodes and leaves in one array, depth first and front first.
#[derive(Clone, Debug)]
pub(crate) struct Bsp {
    pub entries: Vec<Entry>,
    parents: Vec<u32>,
    /// The box that the outermost leaves are cut off at.
    pub outer: PlaneBox,
}

/// What pruning makes of a subtree.
#[derive(Clone, Copy)]
struct Pruning {
    /// The one leaf that replaces it, if it parts nothing.
    leaf: Option<Fill>,
    /// In entries.
    old_size: u32,
    new_size: u32,
}

impl Pruning {
    /// For the subtree below each of `entries`.
    fn of_each(entries: &[Entry]) -> Vec<Self> {
        let mut prunings = vec![Self { leaf: None, old_size: 1, new_size: 1 }; entries.len()];
        for (at, entry) in entries.iter().enumerate().rev() {
            match entry {
                Entry::Leaf(fill) => prunings[at].leaf = Some(*fill),
                Entry::Node(node) => {
                    let [front, back] = node.children(at).map(|child| prunings[child]);
                    let is_idle = |fill: &Fill| fill.is_opaque() || (!node.is_structural && !node.draws());
                    let leaf = front.leaf.filter(|_| front.leaf == back.leaf).filter(is_idle);
                    let new_size = if leaf.is_some() { 1 } else { 1 + front.new_size + back.new_size };
                    prunings[at] = Self { leaf, old_size: 1 + front.old_size + back.old_size, new_size };
                }
            }
        }
        prunings
    }
}

impl Bsp {
    /// Replaces by one leaf every subtree that parts nothing.
    pub fn pruned(entries: Vec<Entry>, outer: PlaneBox) -> Self {
        let prunings = Pruning::of_each(&entries);
        let count = prunings[0].new_size as usize;
        let mut bsp = Self { entries: Vec::with_capacity(count), parents: vec![0; count], outer };
        let mut next = 0;
        for (at, entry) in entries.into_iter().enumerate() {
            if at < next {
                continue;
            }
            if let Some(fill) = prunings[at].leaf {
                bsp.entries.push(Entry::Leaf(fill));
                next = at + prunings[at].old_size as usize;
            } else if let Entry::Node(node) = entry {
                let node = Node { back: 1 + prunings[at + 1].new_size, ..node };
                let here = bsp.entries.len();
                for child in node.children(here) {
                    bsp.parents[child] = here as u32;
                }
                bsp.entries.push(Entry::Node(node));
            }
        }
        bsp
    }

    /// What fills entry `at`, if it is a leaf.
    pub fn fill(&self, at: usize) -> Option<Fill> {
        match self.entries[at] {
            Entry::Leaf(fill) => Some(fill),
            Entry::Node(_) => None,
        }
    }

    pub fn node(&self, at: usize) -> Option<&Node> {
        match &self.entries[at] {
            Entry::Node(node) => Some(node),
            Entry::Leaf(_) => None,
        }
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        (at > 0).then(|| self.parents[at] as usize)
    }

    /// Each node, with its entry.
    pub fn nodes(&self) -> impl Iterator<Item = (usize, &Node)> {
        (0..self.entries.len()).filter_map(|at| Some((at, self.node(at)?)))
    }

    /// For each entry that is a node, how many nodes come before it.
    pub fn node_numbers(&self) -> Vec<Option<u32>> {
        let mut numbers = vec![None; self.entries.len()];
        for ((at, _), number) in self.nodes().zip(0..) {
            numbers[at] = Some(number);
        }
        numbers
    }

    /// For each entry that is not a structural node, the number of the room that it is in.
    pub fn rooms(&self) -> Vec<usize> {
        let parts_rooms = |at: usize| self.node(at).is_some_and(|node| node.is_structural);
        let mut rooms = Vec::with_capacity(self.entries.len());
        let mut count = 0_usize;
        for at in 0..self.entries.len() {
            let starts_room = !parts_rooms(at) && self.parent(at).is_none_or(parts_rooms);
            count += usize::from(starts_room);
            rooms.push(count.saturating_sub(1));
        }
        rooms
    }

    /// A lone leaf as two, so that there is a node for faces to hang on.
    pub fn with_root_node(self, planes: &mut Planes) -> Self {
        let [low, high] = self.outer[2].map(|side| planes.unit(side).distance as i64);
        let plane = planes.insert(ExactPlane::axial(2, (high - low) / 2));
        let node = Entry::Node(Node { plane, back: 2, is_structural: false, faces: Vec::new() });
        Self { entries: vec![node, self.entries[0].clone(), self.entries[0].clone()], parents: vec![0; 3], ..self }
    }

    /// Gives `found` each leaf that reaches the outer box, with the face that it has there.
    pub fn outer_faces(&self, planes: &Planes, mut found: impl FnMut(usize, &ExactPolygon)) {
        let mut visit = |leaf: usize, part: &ExactPolygon| {
            found(leaf, part);
            ControlFlow::Continue(())
        };
        for &side in self.outer.as_flattened() {
            if let Some(face) = ExactPolygon::in_box(planes, side, &self.outer) {
                let _ = self.descend(planes, 0, &face, |_| true, &mut visit);
            }
        }
    }

    /// The volume of entry `at`.
    pub fn region(&self, planes: &Planes, mut at: usize) -> Region {
        let mut region = Region::new(self.outer);
        while let Some(parent) = self.parent(at)
            && let Some(node) = self.node(parent)
        {
            region.tighten(planes, if at == parent + 1 { node.plane.flipped() } else { node.plane });
            at = parent;
        }
        region
    }

    /// The leaves within `reach` of `point`.
    pub fn leaves_at(&self, planes: &Planes, point: DVec3, reach: f64) -> SmallVec<usize, 4> {
        let mut leaves = SmallVec::new();
        let mut stack = SmallVec::<usize, 8>::from([0]);
        while let Some(mut at) = stack.pop() {
            while let Some(node) = self.node(at) {
                let height = planes.unit(node.plane).distance_to(point);
                let children = node.children(at);
                if height.abs() < reach {
                    stack.push(children[usize::from(height >= 0.0)]);
                }
                at = children[usize::from(height < 0.0)];
            }
            leaves.push(at);
        }
        leaves
    }

    /// Cuts `polygon` down from entry `from`, through the nodes that `passes`, and gives `found` each part with the
    /// entry it stops at. A part that lies in a node's plane goes to the side that it faces.
    pub fn descend(
        &self,
        planes: &Planes,
        from: usize,
        polygon: &ExactPolygon,
        passes: impl Fn(&Node) -> bool,
        mut found: impl FnMut(usize, &ExactPolygon) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut stack: SmallVec<(usize, Cow<ExactPolygon>), 8> = SmallVec::new();
        stack.push((from, Cow::Borrowed(polygon)));
        while let Some((mut at, mut part)) = stack.pop() {
            while let Some(node) = self.node(at).filter(|node| passes(node)) {
                let [front, back] = node.children(at);
                at = front;
                match part.split(planes, node.plane) {
                    Split::Front => {}
                    Split::Back => at = back,
                    Split::On if part.plane().is_negative() => at = back,
                    Split::On => {}
                    Split::Across([ahead, behind]) => {
                        stack.push((back, Cow::Owned(behind)));
                        part = Cow::Owned(ahead);
                    }
                }
            }
            found(at, &part)?;
        }
        ControlFlow::Continue(())
    }

    /// Gives `found` each opening in the plane of node `at` with the entries in front of it and behind, which are
    /// reached through the nodes that `passes` and are both `wanted`.
    pub fn openings(
        &self,
        planes: &Planes,
        at: usize,
        passes: impl Fn(&Node) -> bool,
        wanted: impl Fn(usize) -> bool,
        mut found: impl FnMut([usize; 2], &ExactPolygon),
    ) {
        let Some(node) = self.node(at).filter(|node| passes(node)) else { return };
        let [front, back] = node.children(at);
        if [front, back].into_iter().any(|child| !self.node(child).is_some_and(&passes) && !wanted(child)) {
            return;
        }
        let Some(section) = self.region(planes, at).section(planes, node.plane) else { return };
        let _ = self.descend(planes, front, &section, &passes, |ahead, part| {
            if !wanted(ahead) {
                return ControlFlow::Continue(());
            }
            self.descend(planes, back, part, &passes, |behind, opening| {
                if wanted(behind) {
                    found([ahead, behind], opening);
                }
                ControlFlow::Continue(())
            })
        });
    }
}
