//! Clip hulls: trees that tell where a box of one size fits, made by growing every brush by that box.

use super::flood::OnSurface;
use super::kind::BrushKind;
use super::model::ModelBuilder;
use super::solids::{Side, Solid, Solids};
use crate::Options;
use crate::partition::{Bsp, Costs, Policy};
use glam::{DVec3, I64Vec3};
use portcullis_format::stage::{Error, Progress};
use portcullis_format::target::{Hull, HullBox, HullChild, HullNode};
use portcullis_format::{BrushId, ModelId, Scene, SideId, SurfaceFlags};
use portcullis_geom::exact::{ExactPlane, Planes};
use portcullis_geom::{DPlane, bevel};
use rayon::prelude::*;

/// Every brush as its own planes and its bevels, ready to be grown.
#[derive(Default)]
pub(crate) struct BevelledBrushes(Vec<Bevelled>);

struct Bevelled {
    brush: BrushId,
    sides: Vec<(ExactPlane, SurfaceFlags)>,
}

impl BevelledBrushes {
    pub fn of(solids: &Solids) -> Self {
        Self(solids.list.par_iter().map(|solid| bevelled(&solids.planes, solid)).collect())
    }

    /// A hull for each of `boxes`.
    pub fn hulls(
        &self,
        scene: &Scene,
        boxes: &[HullBox],
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Vec<Hull>, Error> {
        let mut hulls = Vec::new();
        // One at a time is a little slower than all at once, but takes a fifth less memory.
        for shape in boxes {
            progress.begin("hull", 1);
            hulls.push(partition(scene, self.grown(scene, shape), options, progress)?);
            progress.advance(1);
        }
        Ok(hulls)
    }

    /// The brushes that stop `shape`, each grown by it.
    fn grown(&self, scene: &Scene, shape: &HullBox) -> Solids {
        let mut planes = Planes::default();
        let mut list = Vec::new();
        for bevelled in &self.0 {
            let brush = &scene.brushes[bevelled.brush.index()];
            if !brush.contents.intersects(shape.stopped_by) || brush.flags.intersects(shape.ignores) {
                continue;
            }
            let mut sides = Vec::with_capacity(bevelled.sides.len());
            for &(plane, flags) in &bevelled.sides {
                let leading = I64Vec3::select(plane.normal().cmpgt(I64Vec3::ZERO), shape.min.into(), shape.max.into());
                let moved = if flags.contains(SurfaceFlags::NO_EXPAND) { plane } else { plane.translated(-leading) };
                sides.push(Side { plane: planes.insert(moved), source: SideId::NONE, flags: SurfaceFlags::NO_DRAW });
            }
            list.push(Solid::unshaped(bevelled.brush, brush.model, BrushKind::SOLID, sides));
        }
        Solids::new(planes, list)
    }
}

fn bevelled(planes: &Planes, solid: &Solid) -> Bevelled {
    let mut sides: Vec<_> = solid.sides.iter().map(|side| (planes.exact(side.plane), side.flags)).collect();
    if solid.sides.iter().any(|side| planes.axis(side.plane).is_none()) {
        let units: Vec<DPlane> = solid.sides.iter().map(|side| planes.unit(side.plane)).collect();
        let corners: Vec<DVec3> = solid.faces.iter().flat_map(|face| face.points()).collect();
        for bevel in bevel::box_bevels(&units, &corners) {
            let anchor = corners[0] - bevel.normal * bevel.distance_to(corners[0]);
            sides.push((ExactPlane::rounded(bevel.normal, anchor), SurfaceFlags::empty()));
        }
    }
    Bevelled { brush: solid.brush, sides }
}

/// The hull of the `grown` brushes.
fn partition(scene: &Scene, mut grown: Solids, options: &Options, progress: &dyn Progress) -> Result<Hull, Error> {
    let outer = grown.enclose(&[]);
    let policy = &Policy::default();
    let builder = ModelBuilder { outer, costs: Costs::NODES, policy, on_surface: OnSurface::Open, progress };
    let partition_model = |model: ModelId| {
        let set = grown.of_model(model);
        if model == ModelId::WORLD && options.fill {
            builder.filled(&set, &scene.occupants).map(|(bsp, _)| bsp)
        } else {
            builder.unfilled(&set)
        }
    };
    let models = (0..scene.model_count()).into_par_iter().map(ModelId::new);
    let mut hull = Hull::default();
    for bsp in models.map(partition_model).collect::<Result<Vec<Bsp>, Error>>()? {
        add_model(&mut hull, &grown.planes, &bsp);
    }
    Ok(hull)
}

fn add_model(hull: &mut Hull, planes: &Planes, bsp: &Bsp) {
    let first = hull.nodes.len() as u32;
    let numbers = bsp.node_numbers();
    let child = |at: usize| match numbers[at] {
        Some(number) => HullChild::Node(first + number),
        None if bsp.fill(at).is_some_and(|fill| fill.is_opaque()) => HullChild::Solid,
        None => HullChild::Open,
    };
    hull.roots.push(child(0));
    for (at, node) in bsp.nodes() {
        hull.nodes.push(HullNode { plane: planes.unit(node.plane).as_plane(), children: node.children(at).map(child) });
    }
}
