//! Brushes as exact convex solids.

use super::kind::{self, BrushKind};
use crate::partition::snap::Moves;
use crate::partition::{Fill, Region};
use glam::{DVec3, I64Vec3};
use portcullis_format::stage::Diagnostic;
use portcullis_format::{
    BrushFlags, BrushId, COORDINATE_LIMIT, Contents, ModelId, SIDE_LIMIT, Scene, SideId, SurfaceFlags, Triangle,
};
use portcullis_geom::Aabb;
use portcullis_geom::exact::{ExactPlane, ExactPolygon, PlaneBox, PlaneId, Planes};
use portcullis_spatial::BoxTree;
use rayon::prelude::*;
use smallvec::SmallVec;

/// One bounding plane of a solid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side {
    pub plane: PlaneId,
    /// The side in the scene; `NONE` for a bevel.
    pub source: SideId,
    pub flags: SurfaceFlags,
}

/// A convex solid.
#[derive(Clone, Debug)]
pub(crate) struct Solid {
    pub brush: BrushId,
    pub model: ModelId,
    pub kind: BrushKind,
    /// Once it is shaped, only those that have a face, axial ones first.
    pub sides: Vec<Side>,
    /// One for each side; none if the sides enclose nothing.
    pub faces: Vec<ExactPolygon>,
    pub bounds: Aabb,
}

/// Solids in the order of their brushes, and the planes they are made of.
pub(crate) struct Solids {
    pub planes: Planes,
    pub list: Vec<Solid>,
}

impl Solid {
    pub fn unshaped(brush: BrushId, model: ModelId, kind: BrushKind, sides: Vec<Side>) -> Self {
        Self { brush, model, kind, sides, faces: Vec::new(), bounds: Aabb::EMPTY }
    }

    /// Finds its faces within `universe`, and drops the sides that have none.
    pub fn shape(&mut self, planes: &Planes, universe: &PlaneBox) {
        let mut sides: SmallVec<Side, 16> = SmallVec::new();
        for &side in &self.sides {
            if !sides.iter().any(|known| known.plane == side.plane) {
                sides.push(side);
            }
        }
        sides.sort_by_key(|side| planes.axis(side.plane).is_none());
        let is_flat = sides.iter().any(|side| sides.iter().any(|other| other.plane == side.plane.flipped()));
        let mut region = Region::new(*universe);
        let has_room = !is_flat && sides.iter().all(|side| region.tighten(planes, side.plane));
        self.sides.clear();
        self.faces = Vec::with_capacity(sides.len());
        for side in sides.into_iter().filter(|_| has_room) {
            if let Some(face) = region.section(planes, side.plane) {
                self.sides.push(side);
                self.faces.push(face);
            }
        }
        self.bounds = self.faces.iter().fold(Aabb::EMPTY, |bounds, face| bounds.union(face.bounds()));
    }

    /// Shapes it again on the planes that its own were moved onto.
    fn move_planes(&mut self, planes: &Planes, moves: &Moves, universe: &PlaneBox) {
        if self.sides.iter().all(|side| moves.of(side.plane).is_none()) {
            return;
        }
        let mut moved = Self::unshaped(self.brush, self.model, self.kind, self.sides.clone());
        for side in &mut moved.sides {
            side.plane = moves.of(side.plane).unwrap_or(side.plane);
        }
        moved.shape(planes, universe);
        // A paper-thin brush would vanish, so it stays as it was drawn.
        if !moved.faces.is_empty() {
            *self = moved;
        }
    }

    fn contains(&self, planes: &Planes, point: DVec3) -> bool {
        self.sides.iter().all(|side| planes.unit(side.plane).distance_to(point) <= 0.0)
    }
}

impl Solids {
    /// Shapes `list`, making one plane of those that nearly coincide.
    pub fn new(mut planes: Planes, mut list: Vec<Solid>) -> Self {
        let reach = I64Vec3::splat(2 * COORDINATE_LIMIT as i64);
        let universe = planes.insert_box(-reach, reach);
        list.par_iter_mut().for_each(|solid| solid.shape(&planes, &universe));
        let moves = Moves::find(&mut planes, list.iter().flat_map(|solid| &solid.faces).collect());
        list.par_iter_mut().for_each(|solid| solid.move_planes(&planes, &moves, &universe));
        Self { planes, list }
    }

    /// The scene's brushes, less those that enclose nothing or too much, of which it warns.
    pub fn of_scene(scene: &Scene, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let exact = |side: &portcullis_format::Side| {
            let is_in_range =
                side.points.iter().all(|point| point.abs().cmple(DVec3::splat(8.0 * COORDINATE_LIMIT)).all());
            is_in_range.then(|| ExactPlane::from_clockwise(side.points)).flatten()
        };
        let exact: Vec<Option<ExactPlane>> = scene.sides.par_iter().map(exact).collect();
        let mut planes = Planes::default();
        let mut list = Vec::with_capacity(scene.brushes.len());
        for (index, brush) in scene.brushes.iter().enumerate() {
            let mut sides = Vec::new();
            for side in brush.sides.range().filter(|_| brush.sides.count as usize <= SIDE_LIMIT) {
                if let Some(plane) = exact[side] {
                    let flags = scene.surfaces[scene.sides[side].surface.index()].flags;
                    sides.push(Side { plane: planes.insert(plane), source: SideId::new(side), flags });
                }
            }
            list.push(Solid::unshaped(BrushId::new(index), brush.model, BrushKind::of(brush, scene), sides));
        }
        let mut solids = Self::new(planes, list);
        solids.list.retain(|solid| {
            let Some(fault) = fault(solid, scene) else { return true };
            diagnostics.push(fault.at(scene.place(scene.brushes[solid.brush.index()].source)));
            false
        });
        solids
    }

    /// The box around each of `count` models' solids and `triangles`. Hints are left out.
    pub fn model_bounds(&self, triangles: &[Triangle], count: usize) -> Vec<Aabb> {
        let mut bounds = vec![Aabb::EMPTY; count];
        for solid in self.list.iter().filter(|solid| !solid.kind.contents.is_empty()) {
            bounds[solid.model.index()] = bounds[solid.model.index()].union(solid.bounds);
        }
        for triangle in triangles {
            bounds[triangle.model.index()] = bounds[triangle.model.index()].union(Aabb::around(triangle.corners));
        }
        bounds
    }

    /// A box of planes that holds every solid and all of `others`, with room to spare.
    pub fn enclose(&mut self, others: &[Aabb]) -> PlaneBox {
        const MARGIN: f32 = 64.0;
        let all =
            self.list.iter().map(|solid| solid.bounds).chain(others.iter().copied()).fold(Aabb::EMPTY, Aabb::union);
        let bounds = if all.is_empty() { Aabb::around([glam::Vec3::ZERO]) } else { all }.grown(MARGIN);
        self.planes.insert_box(bounds.min.floor().as_i64vec3(), bounds.max.ceil().as_i64vec3())
    }

    /// Those of one model.
    pub fn of_model(&self, model: ModelId) -> SolidSet<'_> {
        let first = self.list.partition_point(|solid| solid.model < model);
        let end = self.list.partition_point(|solid| solid.model <= model);
        SolidSet::new(&self.planes, &self.list[first..end])
    }

    /// Drops the solids that only collide.
    pub fn drop_unseen(&mut self) {
        let clip = Contents::PLAYER_CLIP | Contents::MONSTER_CLIP;
        self.list.retain(|Solid { kind, .. }| {
            !kind.contents.intersects(clip) && !kind.flags.contains(BrushFlags::NOT_IN_HULL_0)
        });
    }
}

fn fault(solid: &Solid, scene: &Scene) -> Option<Diagnostic> {
    let sides = scene.brushes[solid.brush.index()].sides.count as usize;
    let reach = solid.bounds.min.abs().max(solid.bounds.max.abs()).max_element();
    let (problem, remedy) = if sides > SIDE_LIMIT {
        (format!("has {sides} sides, and the limit is {SIDE_LIMIT}"), "cut it into several brushes")
    } else if solid.faces.is_empty() {
        ("encloses no volume".to_owned(), "delete it or rebuild it in the editor")
    } else if f64::from(reach) > COORDINATE_LIMIT {
        (format!("is open on one side or reaches past ±{COORDINATE_LIMIT} units"), "close it or move it")
    } else {
        return None;
    };
    Some(Diagnostic::warning(format!("skipped a brush that {problem}")).remedy(remedy))
}

/// The solids of one model, arranged for searching.
pub(crate) struct SolidSet<'a> {
    pub planes: &'a Planes,
    pub solids: &'a [Solid],
    boxes: BoxTree,
}

impl<'a> SolidSet<'a> {
    pub fn new(planes: &'a Planes, solids: &'a [Solid]) -> Self {
        Self { planes, solids, boxes: BoxTree::new(solids.iter().map(|solid| solid.bounds)) }
    }

    /// The indices of the solids whose boxes touch `bounds`, in order.
    pub fn near(&self, bounds: Aabb) -> Vec<usize> {
        let mut found = Vec::new();
        self.boxes.overlapping(bounds, |index| found.push(index));
        found.sort_unstable();
        found
    }

    pub fn fill_at(&self, point: DVec3) -> Fill {
        let mut around: SmallVec<BrushKind, 8> = SmallVec::new();
        self.boxes.overlapping(Aabb::around([point.as_vec3()]), |index| {
            let solid = &self.solids[index];
            if !solid.kind.contents.is_empty() && solid.contains(self.planes, point) {
                around.push(solid.kind);
            }
        });
        kind::fill_inside(&around)
    }
}
