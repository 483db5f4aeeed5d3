//! Trees that tell where a box of one size fits, by growing every brush by that box.

use crate::fill::OnSurface;
use crate::matter::Matter;
use crate::model::Plan;
use crate::partition::{Bsp, Costs, Policy};
use crate::solids::{Solid, SolidSet, Solids, Wall};
use crate::{Options, records};
use glam::{DVec3, I64Vec3, IVec3};
use portcullis_format::stage::{Error, Progress};
use portcullis_format::{BrushFlags, BrushId, Contents, ModelId, Scene, SideId, SurfaceFlags};
use portcullis_geom::exact::{ExactPlane, Planes};
use portcullis_geom::{DPlane, Plane, bevel};
use rayon::prelude::*;

/// A box that moves through the level, and what stops it.
#[derive(Clone, Copy, Debug)]
pub struct HullBox {
    /// Its lowest corner, from the point that is tested.
    pub min: IVec3,
    /// Its highest corner.
    pub max: IVec3,
    /// The contents that stop it.
    pub stopped_by: Contents,
    /// A brush with any of these flags is left out.
    pub ignores: BrushFlags,
}

/// What is on one side of a [`HullNode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HullChild {
    /// Indexes [`Hull::nodes`].
    Node(u32),
    /// The box fits.
    Open,
    /// It does not.
    Solid,
}

/// A division of space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HullNode {
    /// The divider. Its normal's largest component is positive.
    pub plane: Plane,
    /// What is in front, and what is behind.
    pub children: [HullChild; 2],
}

/// Where one box fits, in every model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hull {
    /// A child's index is above its parent's.
    pub nodes: Vec<HullNode>,
    /// The top of each model's tree.
    pub roots: Vec<HullChild>,
}

/// A brush as its own planes and its bevels, ready to be grown.
struct Bevelled {
    brush: BrushId,
    walls: Vec<(ExactPlane, SurfaceFlags)>,
}

/// Builds a [`Hull`] for each of `boxes`. In the world, what the box cannot reach from an occupant is solid.
///
/// # Errors
/// Only when `progress` cancels it.
pub fn hulls(scene: &Scene, boxes: &[HullBox], options: &Options, progress: &dyn Progress) -> Result<Vec<Hull>, Error> {
    progress.begin("hulls", boxes.len() as u64);
    let Solids { planes, list } = Solids::of_scene(scene, &mut Vec::new());
    let brushes: Vec<Bevelled> = list.into_par_iter().map(|solid| bevelled(&planes, &solid)).collect();
    drop(planes);
    let hull = |shape: &HullBox| {
        let mut solids = grown(scene, &brushes, shape);
        let outer = solids.enclose(&[]);
        let partition = |model: usize| {
            let occupants = (model == 0 && options.fill).then_some(&scene.occupants[..]);
            let set = SolidSet::of_model(&solids.planes, &solids.list, ModelId::new(model));
            Ok(Plan { outer, costs: Costs::NODES, policy: &Policy::default(), on_surface: OnSurface::Open, progress }
                .partition(&set, occupants)?
                .0)
        };
        let models = (0..records::model_entities(scene).len()).into_par_iter().map(partition);
        let mut hull = Hull::default();
        for bsp in models.collect::<Result<Vec<Bsp>, Error>>()?.iter() {
            hull.add_model(&solids.planes, bsp);
        }
        progress.advance(1);
        Ok(hull)
    };
    // One at a time is a little slower than all at once, but takes a fifth less memory.
    boxes.iter().map(hull).collect()
}

fn bevelled(planes: &Planes, solid: &Solid) -> Bevelled {
    let mut walls: Vec<_> = solid.walls.iter().map(|wall| (planes.exact(wall.plane), wall.flags)).collect();
    if solid.walls.iter().any(|wall| planes.axis(wall.plane).is_none()) {
        let units: Vec<DPlane> = solid.walls.iter().map(|wall| planes.unit(wall.plane)).collect();
        let faces: Vec<Vec<DVec3>> = solid.faces.iter().map(|face| face.points().collect()).collect();
        walls.extend(bevel::box_bevels(&units, &faces).into_iter().map(|bevel| {
            let anchor = faces[0][0] - bevel.normal * bevel.distance_to(faces[0][0]);
            (ExactPlane::rounded(bevel.normal, anchor), SurfaceFlags::empty())
        }));
    }
    Bevelled { brush: solid.brush, walls }
}

fn grown(scene: &Scene, brushes: &[Bevelled], shape: &HullBox) -> Solids {
    let mut planes = Planes::default();
    let list = brushes.iter().filter_map(|bevelled| {
        let brush = &scene.brushes[bevelled.brush.index()];
        if !brush.contents.intersects(shape.stopped_by) || brush.flags.intersects(shape.ignores) {
            return None;
        }
        let walls = bevelled.walls.iter().map(|&(plane, flags)| {
            let leading = I64Vec3::select(plane.normal().cmpgt(I64Vec3::ZERO), shape.min.into(), shape.max.into());
            let moved = if flags.contains(SurfaceFlags::NO_EXPAND) { plane } else { plane.translated(-leading) };
            Wall { plane: planes.insert(moved), side: SideId::NONE, flags: SurfaceFlags::NO_DRAW }
        });
        Some(Solid::unshaped(bevelled.brush, brush.model, Matter::SOLID, walls.collect()))
    });
    let list = list.collect();
    Solids::new(planes, list)
}

impl Hull {
    fn add_model(&mut self, planes: &Planes, bsp: &Bsp) {
        let first = self.nodes.len() as u32;
        let numbers = bsp.fork_numbers();
        let child = |at: usize| match numbers[at] {
            Some(number) => HullChild::Node(first + number),
            None if bsp.fill(at).is_some_and(|fill| fill.is_opaque()) => HullChild::Solid,
            None => HullChild::Open,
        };
        self.roots.push(child(0));
        self.nodes.extend(bsp.forks().map(|(at, fork)| HullNode {
            plane: planes.unit(fork.plane).as_plane(),
            children: fork.children(at).map(child),
        }));
    }
}
