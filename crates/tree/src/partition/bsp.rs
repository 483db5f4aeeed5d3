//! A finished partition, and the ways to walk it.

use super::Region;
use crate::matter::Fill;
use crate::piece::{Drawn, Piece};
use glam::DVec3;
use portcullis_geom::exact::{ExactPlane, ExactPolygon, PlaneBox, PlaneId, Planes, Split};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ops::ControlFlow;

/// A division of space. Its front is the next entry.
#[derive(Clone, Debug)]
pub(crate) struct Fork {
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
    Fork(Fork),
    Leaf(Fill),
}

impl Fork {
    fn draws(&self) -> bool {
        self.faces.iter().any(|piece| piece.role.drawn != Drawn::Blank)
    }

    /// Its front and back, given that it is entry `at`.
    pub fn children(&self, at: usize) -> [usize; 2] {
        [at + 1, at + self.back as usize]
    }
}

/// Forks and leaves in one array, depth first and front first.
#[derive(Clone, Debug)]
pub(crate) struct Bsp {
    pub entries: Vec<Entry>,
    parents: Vec<u32>,
    /// The box that the outermost leaves are cut off at.
    pub outer: PlaneBox,
}

impl Bsp {
    /// Replaces by one leaf every subtree that parts nothing.
    pub fn pruned(entries: Vec<Entry>, outer: PlaneBox) -> Self {
        // For each subtree: the leaf it comes to, if it does, and its size before and after.
        let mut summary: Vec<(Option<Fill>, u32, u32)> = vec![(None, 1, 1); entries.len()];
        for (at, entry) in entries.iter().enumerate().rev() {
            summary[at] = match entry {
                Entry::Leaf(fill) => (Some(*fill), 1, 1),
                Entry::Fork(fork) => {
                    let [front, back] = fork.children(at).map(|child| summary[child]);
                    let is_idle = |fill: &Fill| fill.is_opaque() || (!fork.is_structural && !fork.draws());
                    let leaf = front.0.filter(|_| front.0 == back.0).filter(is_idle);
                    (leaf, 1 + front.1 + back.1, if leaf.is_some() { 1 } else { 1 + front.2 + back.2 })
                }
            };
        }
        let count = summary[0].2 as usize;
        let mut bsp = Self { entries: Vec::with_capacity(count), parents: vec![0; count], outer };
        let mut next = 0;
        for (at, entry) in entries.into_iter().enumerate() {
            if at < next {
                continue;
            }
            match (summary[at], entry) {
                ((Some(fill), size, _), _) => {
                    bsp.entries.push(Entry::Leaf(fill));
                    next = at + size as usize;
                }
                (_, Entry::Fork(fork)) => {
                    let fork = Fork { back: 1 + summary[at + 1].2, ..fork };
                    let here = bsp.entries.len();
                    for child in fork.children(here) {
                        bsp.parents[child] = here as u32;
                    }
                    bsp.entries.push(Entry::Fork(fork));
                }
                (_, leaf) => bsp.entries.push(leaf),
            }
        }
        bsp
    }

    /// What fills entry `at`, if it is a leaf.
    pub fn fill(&self, at: usize) -> Option<Fill> {
        match self.entries[at] {
            Entry::Leaf(fill) => Some(fill),
            Entry::Fork(_) => None,
        }
    }

    pub fn fork(&self, at: usize) -> Option<&Fork> {
        match &self.entries[at] {
            Entry::Fork(fork) => Some(fork),
            Entry::Leaf(_) => None,
        }
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        (at > 0).then(|| self.parents[at] as usize)
    }

    /// Each fork, with its entry.
    pub fn forks(&self) -> impl Iterator<Item = (usize, &Fork)> {
        (0..self.entries.len()).filter_map(|at| Some((at, self.fork(at)?)))
    }

    /// For each entry that is a fork, how many forks come before it.
    pub fn fork_numbers(&self) -> Vec<Option<u32>> {
        let mut numbers = 0..;
        (0..self.entries.len()).map(|at| self.fork(at).and_then(|_| numbers.next())).collect()
    }

    /// For each entry that is not a structural fork, the number of the room that it is in.
    pub fn rooms(&self) -> Vec<usize> {
        let parts_rooms = |at: usize| self.fork(at).is_some_and(|fork| fork.is_structural);
        let mut count = 0_usize;
        let room = |at: usize| {
            count += usize::from(!parts_rooms(at) && self.parent(at).is_none_or(parts_rooms));
            count.saturating_sub(1)
        };
        (0..self.entries.len()).map(room).collect()
    }

    /// A lone leaf as two, so that there is a node for faces to hang on.
    pub fn forked(self, planes: &mut Planes) -> Self {
        let [low, high] = self.outer[2].map(|side| planes.unit(side).distance as i64);
        let plane = planes.insert(ExactPlane::axial(2, (high - low) / 2));
        let fork = Entry::Fork(Fork { plane, back: 2, is_structural: false, faces: Vec::new() });
        Self { entries: vec![fork, self.entries[0].clone(), self.entries[0].clone()], parents: vec![0; 3], ..self }
    }

    /// Gives `found` each leaf that reaches the outer box, with the face that it has there.
    pub fn outer_faces(&self, planes: &Planes, mut found: impl FnMut(usize, &ExactPolygon)) {
        for face in self.outer.as_flattened().iter().filter_map(|&side| ExactPolygon::in_box(planes, side, &self.outer))
        {
            let _ = self.descend(
                planes,
                (0, &face),
                |_| true,
                |leaf, part| {
                    found(leaf, part);
                    ControlFlow::Continue(())
                },
            );
        }
    }

    /// The volume of entry `at`.
    pub fn region(&self, planes: &Planes, mut at: usize) -> Region {
        let mut region = Region::new(self.outer);
        while let Some(parent) = self.parent(at)
            && let Some(fork) = self.fork(parent)
        {
            region.tighten(planes, if at == parent + 1 { fork.plane.flipped() } else { fork.plane });
            at = parent;
        }
        region
    }

    /// The leaves within `reach` of `point`.
    pub fn leaves_at(&self, planes: &Planes, point: DVec3, reach: f64) -> SmallVec<[usize; 4]> {
        let mut leaves = SmallVec::new();
        let mut stack = SmallVec::<[usize; 8]>::from_slice(&[0]);
        while let Some(mut at) = stack.pop() {
            while let Some(fork) = self.fork(at) {
                let height = planes.unit(fork.plane).distance_to(point);
                let children = fork.children(at);
                if height.abs() < reach {
                    stack.push(children[usize::from(height >= 0.0)]);
                }
                at = children[usize::from(height < 0.0)];
            }
            leaves.push(at);
        }
        leaves
    }

    /// Cuts `polygon` down from entry `from`, through the forks that `passes`, and gives `found` each part with the
    /// entry it stops at. A part that lies in a fork's plane goes to the side that it faces.
    pub fn descend(
        &self,
        planes: &Planes,
        (from, polygon): (usize, &ExactPolygon),
        passes: impl Fn(&Fork) -> bool,
        mut found: impl FnMut(usize, &ExactPolygon) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut stack: SmallVec<[(usize, Cow<ExactPolygon>); 8]> = SmallVec::new();
        stack.push((from, Cow::Borrowed(polygon)));
        while let Some((mut at, mut part)) = stack.pop() {
            while let Some(fork) = self.fork(at).filter(|fork| passes(fork)) {
                let [front, back] = fork.children(at);
                at = front;
                match part.split(planes, fork.plane) {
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

    /// Gives `found` each opening in the plane of fork `at` with the entries in front of it and behind, which are
    /// reached through the forks that `passes` and are both `wanted`.
    pub fn openings(
        &self,
        planes: &Planes,
        at: usize,
        passes: impl Fn(&Fork) -> bool,
        wanted: impl Fn(usize) -> bool,
        mut found: impl FnMut([usize; 2], &ExactPolygon),
    ) {
        let Some(fork) = self.fork(at).filter(|fork| passes(fork)) else { return };
        let [front, back] = fork.children(at);
        if [front, back].into_iter().any(|child| !self.fork(child).is_some_and(&passes) && !wanted(child)) {
            return;
        }
        let Some(section) = self.region(planes, at).section(planes, fork.plane) else { return };
        let _ = self.descend(planes, (front, &section), &passes, |ahead, part| {
            if !wanted(ahead) {
                return ControlFlow::Continue(());
            }
            self.descend(planes, (back, part), &passes, |behind, opening| {
                if wanted(behind) {
                    found([ahead, behind], opening);
                }
                ControlFlow::Continue(())
            })
        });
    }
}
