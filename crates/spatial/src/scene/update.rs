//! Recomputing only what has changed.

use super::SceneTree;
use crate::Error;
use crate::error::check;
use glam::Affine3A;
use portcullis_geom::{Aabb, BoundingVolume};

/// When more than one node in this many has moved, refitting the whole hierarchy beats moving each in it.
const REFIT_SHARE: usize = 16;

impl<T> SceneTree<T> {
    /// Puts every node that has a motion where it is at `time`.
    pub fn animate(&mut self, time: f64) -> Result<(), Error> {
        time.is_finite().then_some(()).ok_or(Error::BadTime)?;
        for index in 0..self.entries.len() {
            if let Some(entry) = &mut self.entries[index]
                && let Some(motion) = &entry.node.motion
                && let pose = motion.at(time + f64::from(entry.node.time_offset))
                && pose != entry.pose
            {
                entry.pose = pose;
                self.mark_moved(index as u32);
            }
        }
        Ok(())
    }

    /// Brings transforms and bounds up to date, and says how many nodes' transforms that took.
    ///
    /// If transforms multiply to infinity, that is an error; those nodes are left out of queries, and the rest is done.
    pub fn update(&mut self) -> Result<usize, Error> {
        let mut visited = Vec::new();
        let mut moved = Vec::new();
        let mut outcome = Ok(());
        let is_stale_root =
            |&index: &u32| self.entries[index as usize].as_ref().is_some_and(|one| one.parent.is_none());
        let mut waiting: Vec<_> =
            self.stale_roots.iter().copied().filter(is_stale_root).map(|root| (root, false)).collect();
        self.stale_roots.clear();
        while let Some((index, parent_moved)) = waiting.pop() {
            if !(parent_moved || self.entry(index).stale) {
                continue;
            }
            let above = self.entry(index).parent.map_or(Affine3A::IDENTITY, |parent| self.entry(parent).world);
            let entry = self.entry_mut(index);
            let has_moved = std::mem::take(&mut entry.moved) || parent_moved;
            if has_moved {
                entry.world = above * entry.node.transform.matrix() * entry.pose.matrix();
                let local = entry.node.mesh.as_ref().map_or(Aabb::EMPTY, |mesh| mesh.bvh().bounds());
                entry.own_bounds = local.transformed(entry.world);
                if let (false, Err(error)) = (local.is_empty(), check(index as usize, entry.own_bounds)) {
                    entry.own_bounds = Aabb::EMPTY;
                    outcome = Err(error);
                }
                moved.push(index);
            }
            entry.stale = false;
            waiting.extend(entry.children.iter().map(|&child| (child, has_moved)));
            visited.push(index);
        }
        for &index in visited.iter().rev() {
            let below = self.entry(index).children.iter().map(|&child| self.entry(child).bounds);
            self.entry_mut(index).bounds = below.fold(self.entry(index).own_bounds, Aabb::union);
        }
        self.update_bvh(&moved)?;
        outcome.map(|()| moved.len())
    }

    fn update_bvh(&mut self, moved: &[u32]) -> Result<(), Error> {
        let refits = moved.len() * REFIT_SHARE > self.entries.len();
        let mut added = 0;
        for &index in moved {
            let bounds = self.entry(index).own_bounds;
            let is_new = self.bvh.get(index).is_none();
            if bounds.is_empty() {
                self.bvh.remove(index);
            } else if is_new || !refits {
                self.bvh.insert(index, bounds)?;
                added += usize::from(is_new);
            }
        }
        if refits {
            let boxes = self.entries.iter().map(|entry| entry.as_ref().map_or(Aabb::EMPTY, |entry| entry.own_bounds));
            self.bvh.refit(&boxes.collect::<Vec<_>>())?;
        }
        if 2 * added > self.entries.len() {
            self.bvh.rebuild();
        }
        Ok(())
    }

    pub(super) fn mark_moved(&mut self, index: u32) {
        self.entry_mut(index).moved = true;
        self.mark_stale(index);
    }

    pub(super) fn mark_stale(&mut self, mut index: u32) {
        while !std::mem::replace(&mut self.entry_mut(index).stale, true) {
            match self.entry(index).parent {
                Some(parent) => index = parent,
                None => self.stale_roots.push(index),
            }
        }
    }
}
