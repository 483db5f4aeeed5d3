//! The common queries, on a tree of cells.

use super::{Cell, Partition};
use crate::walk::Slabs;
use crate::{SpatialIndex, threads};
use glam::Vec3;
use portcullis_geom::{Aabb, Crossed, Frustum, Ray};
use smallvec::SmallVec;

impl SpatialIndex for Partition {
    fn overlapping(&self, query: Aabb, mut found: impl FnMut(u32)) {
        self.root.overlapping(query, &mut found);
    }

    fn in_frustum(&self, frustum: &Frustum, mut found: impl FnMut(u32)) {
        self.root.in_frustum(frustum, frustum.all_planes(), &mut found);
    }

    fn overlapping_pairs(&self, pairs: &mut Vec<[u32; 2]>) {
        let mut cells = Vec::new();
        self.root.for_each(0, &mut |cell, _| cells.push(cell));
        let chunks: Vec<_> = cells.chunks(256).collect();
        let parts = threads::map(chunks.len(), 1, |chunk| {
            let mut pairs = Vec::new();
            for cell in chunks[chunk].iter() {
                cell.pairs(&mut pairs);
            }
            pairs
        });
        pairs.clear();
        pairs.extend(parts.iter().flatten());
    }

    fn along(&self, ray: Ray, mut visit: impl FnMut(u32) -> f32) {
        let slabs = Slabs::new(&ray, self.extent);
        self.root.nearest_first(&|bounds| slabs.entry(bounds), &mut { slabs.reach }, &mut visit);
    }

    fn around(&self, point: Vec3, reach: f32, mut visit: impl FnMut(u32) -> f32) {
        if point.is_finite() && reach >= 0.0 {
            self.root.nearest_first(&|bounds| bounds.distance_to(point), &mut { reach }, &mut visit);
        }
    }

    fn for_each_node(&self, mut visit: impl FnMut(Aabb, usize)) {
        if !self.root.filled.is_empty() {
            self.root.for_each(0, &mut |cell, depth| visit(cell.filled, depth));
        }
    }
}

impl Cell {
    fn for_each<'a>(&'a self, depth: usize, visit: &mut impl FnMut(&'a Self, usize)) {
        visit(self, depth);
        for child in self.children.iter() {
            child.for_each(depth + 1, visit);
        }
    }

    fn overlapping(&self, query: Aabb, found: &mut impl FnMut(u32)) {
        self.entries_overlapping(0, query, found);
        self.children_overlapping(query, found);
    }

    #[inline]
    fn entries_overlapping(&self, first: usize, query: Aabb, found: &mut impl FnMut(u32)) {
        for entry in &self.entries[first..] {
            if entry.bounds.overlaps(query) && self.answers_for(entry.bounds.min.max(query.min)) {
                found(entry.object);
            }
        }
    }

    #[inline]
    fn children_overlapping(&self, query: Aabb, found: &mut impl FnMut(u32)) {
        for child in self.children.iter().filter(|child| child.filled.overlaps(query)) {
            child.overlapping(query, found);
        }
    }

    /// The pairs of its own entries with each other and with those below.
    fn pairs(&self, pairs: &mut Vec<[u32; 2]>) {
        for (index, entry) in self.entries.iter().enumerate() {
            let mut found = |other: u32| pairs.push([entry.object.min(other), entry.object.max(other)]);
            self.entries_overlapping(index + 1, entry.bounds, &mut found);
            self.children_overlapping(entry.bounds, &mut found);
        }
    }

    fn in_frustum(&self, frustum: &Frustum, planes: Crossed, found: &mut impl FnMut(u32)) {
        let Some(planes) = frustum.narrow(self.owned, planes).filter(|_| !self.owned.is_empty()) else { return };
        for entry in &self.entries {
            if self.answers_for(entry.bounds.min) && frustum.narrow(entry.bounds, planes).is_some() {
                found(entry.object);
            }
        }
        for child in self.children.iter() {
            child.in_frustum(frustum, planes, found);
        }
    }

    fn nearest_first(&self, distance: &impl Fn(Aabb) -> f32, reach: &mut f32, visit: &mut impl FnMut(u32) -> f32) {
        let mut children: SmallVec<_, 8> = SmallVec::new();
        children.extend(
            self.children.iter().map(|child| (distance(child.filled), child)).filter(|child| child.0 <= *reach),
        );
        children.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (distance_to_child, child) in children {
            if distance_to_child <= *reach {
                child.nearest_first(distance, reach, visit);
            }
        }
        for entry in &self.entries {
            if distance(entry.bounds) <= *reach {
                *reach = reach.min(visit(entry.object));
            }
        }
    }
}
