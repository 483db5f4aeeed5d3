//! Where things are in the tree, and what they may see.

use crate::{AreaPortals, World};
use glam::Vec3;
use portcullis_format::{CellFlags, CellId, Child, Contents, Leaf, LeafId, ModelId, Node, Subtree, Tree};
use portcullis_geom::{Aabb, Sphere};
use std::ops::ControlFlow::{self, Break, Continue};

/// A volume counts as touching what is this many units away, to cover the planes' rounding.
const TOUCHING: f32 = 1.0 / 32.0;

/// A point, a box or a sphere. Make one with `into`.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    centre: Vec3,
    half: Vec3,
    radius: f32,
}

impl From<Vec3> for Volume {
    fn from(centre: Vec3) -> Self {
        Self { centre, half: Vec3::ZERO, radius: TOUCHING }
    }
}

impl From<Aabb> for Volume {
    fn from(bounds: Aabb) -> Self {
        Self { half: bounds.size() * 0.5, ..bounds.centre().into() }
    }
}

impl From<Sphere> for Volume {
    fn from(sphere: Sphere) -> Self {
        Self { radius: sphere.radius + TOUCHING, ..sphere.centre.into() }
    }
}

impl Volume {
    fn bounds(&self) -> Aabb {
        Aabb { min: self.centre - self.half, max: self.centre + self.half }.grown(self.radius)
    }

    fn reaches(&self, bounds: Aabb) -> bool {
        let gap = (bounds.min - self.centre).max(self.centre - bounds.max) - self.half;
        gap.max(Vec3::ZERO).length_squared() <= self.radius * self.radius
    }
}

/// What a descent of the tree meets.
pub(crate) enum Met<'t> {
    /// A node whose plane passes through the volume.
    Plane(&'t Node),
    Leaf(&'t Leaf),
}

/// Visits the parts of a model's tree that `volume` touches, leaves in the order of their numbers.
pub(crate) fn descend<'t>(
    tree: &'t Tree,
    model: ModelId,
    volume: &Volume,
    mut visit: impl FnMut(Met<'t>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let Some(model) = tree.models.get(model.index()) else { return Continue(()) };
    descend_from(tree, model.root, volume, &mut tree.nodes.len(), &mut visit)
}

/// `budget` ends the descent of a damaged file, whose nodes may not be a tree.
fn descend_from<'t>(
    tree: &'t Tree,
    mut child: Child,
    volume: &Volume,
    budget: &mut usize,
    visit: &mut impl FnMut(Met<'t>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut waiting = [child; 64];
    let mut count = 0;
    loop {
        match child.get() {
            Subtree::Node(node) => {
                let Some(node) = tree.nodes.get(node.index()).filter(|_| *budget > 0) else { return Continue(()) };
                *budget -= 1;
                let distance = node.plane.distance_to(volume.centre);
                child = node.children[usize::from(distance < 0.0)];
                if distance.abs() <= node.plane.normal.abs().dot(volume.half) + volume.radius {
                    visit(Met::Plane(node))?;
                    let [front, back] = node.children;
                    if let Some(slot) = waiting.get_mut(count) {
                        *slot = back;
                        count += 1;
                        child = front;
                    } else {
                        descend_from(tree, front, volume, budget, visit)?;
                        child = back;
                    }
                }
            }
            Subtree::Leaf(leaf) => {
                tree.leaves.get(leaf.index()).map_or(Continue(()), |leaf| visit(Met::Leaf(leaf)))?;
                let Some(last) = count.checked_sub(1) else { return Continue(()) };
                child = waiting[last];
                count = last;
            }
        }
    }
}

impl World<'_> {
    /// The leaf of `model` that holds `point`, which is in the model's coordinates.
    pub fn leaf_at(&self, model: ModelId, point: Vec3) -> LeafId {
        let tree = &self.level.tree;
        tree.models.get(model.index()).map_or(LeafId::SOLID, |model| tree.leaf_below(model.root, point))
    }

    /// The cell that holds `point`; `None` in a wall and outside the level's bounds, from where every cell is seen.
    pub fn cell_at(&self, point: Vec3) -> Option<CellId> {
        let tree = &self.level.tree;
        tree.models.first().filter(|world| world.bounds.contains(point))?;
        tree.leaves.get(self.leaf_at(ModelId::WORLD, point).index())?.cell.some()
    }

    /// What fills the tree at `point`. Clip brushes are not in the tree.
    pub(crate) fn leaf_contents(&self, model: ModelId, point: Vec3) -> Contents {
        self.level.tree.leaves.get(self.leaf_at(model, point).index()).map_or(Contents::SOLID, |leaf| leaf.contents)
    }

    /// Calls `visit` once for each cell that `volume` touches, in order. A cell that it only nearly touches can be one.
    pub fn for_each_cell(&self, volume: impl Into<Volume>, mut visit: impl FnMut(CellId)) {
        let _ = self.try_each_place(&volume.into(), |place| {
            place.map(&mut visit);
            Continue(())
        });
    }

    /// Like [`for_each_cell`](Self::for_each_cell), with `None` for open space that the PVS does not speak of.
    pub(crate) fn try_each_place(
        &self,
        volume: &Volume,
        mut visit: impl FnMut(Option<CellId>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let tree = &self.level.tree;
        let Aabb { min, max } = volume.bounds();
        let is_within =
            tree.models.first().is_some_and(|world| world.bounds.contains(min) && world.bounds.contains(max));
        // A cell's leaves are consecutive, so a repeat always follows at once.
        let mut last = CellId::NONE;
        descend(tree, ModelId::WORLD, volume, |met| {
            let Met::Leaf(leaf) = met else { return Continue(()) };
            let Some(cell) = tree.cells.get(leaf.cell.index()) else {
                return if leaf.contents.intersects(Contents::OPAQUE) { Continue(()) } else { visit(None) };
            };
            if !is_within && cell.flags.contains(CellFlags::UNBOUNDED) {
                visit(None)?;
            } else if !volume.reaches(leaf.bounds) {
                return Continue(());
            }
            if std::mem::replace(&mut last, leaf.cell) == leaf.cell { Continue(()) } else { visit(Some(leaf.cell)) }
        })
    }

    /// The cells that may be seen from `from`, in order, with every area portal open.
    pub fn visible_cells(&self, from: CellId) -> impl Iterator<Item = CellId> {
        self.level.visibility.visible_from(from, self.level.tree.cells.len())
    }

    pub(crate) fn sees(&self, eye: CellId, cell: CellId, portals: &AreaPortals) -> bool {
        self.level.visibility.sees(eye, cell) && portals.joins(self, eye, cell)
    }

    /// Breaks if any of `eyes` may see any part of `to` directly.
    pub(crate) fn any_sees(&self, eyes: &[CellId], to: &Volume, portals: &AreaPortals) -> ControlFlow<()> {
        let is_seen = |cell| eyes.iter().any(|&eye| self.sees(eye, cell, portals));
        self.try_each_place(to, |place| if place.is_none_or(is_seen) { Break(()) } else { Continue(()) })
    }

    /// Whether any part of `to` may be seen from any part of `from`, directly or in mirrors. `false` is certain and
    /// `true` is not.
    ///
    /// What lies wholly in a wall sees everything and is seen by nothing.
    pub fn may_see(&self, from: impl Into<Volume>, to: impl Into<Volume>, portals: &AreaPortals) -> bool {
        let [from, to] = [from.into(), to.into()];
        self.may_see_directly(&from, &to, portals)
            || (!self.mirrors().is_empty() && self.may_see_in_mirrors(&from, &to, portals))
    }

    fn may_see_directly(&self, from: &Volume, to: &Volume, portals: &AreaPortals) -> bool {
        let any_sees = |eyes: &[CellId]| self.any_sees(eyes, to, portals);
        let mut eyes = [CellId::NONE; 32];
        let mut count = 0;
        let early = self.try_each_place(from, |place| {
            let Some(eye) = place else { return Break(()) };
            if count == eyes.len() {
                any_sees(&eyes)?;
                count = 0;
            }
            eyes[count] = eye;
            count += 1;
            Continue(())
        });
        early.is_break() || count == 0 || any_sees(&eyes[..count]).is_break()
    }
}
