//! Brushes as exact convex solids.

use crate::matter::{Fill, Matter};
use crate::snap;
use glam::{DVec3, I64Vec3};
use portcullis_format::stage::Diagnostic;
use portcullis_format::{
    BrushFlags, BrushId, COORDINATE_LIMIT, Contents, ModelId, SIDE_LIMIT, Scene, SideId, SurfaceFlags, Triangle,
};
use portcullis_geom::exact::{ExactPlane, ExactPolygon, PlaneBox, PlaneId, Planes};
use portcullis_geom::{Aabb, BoxTree};
use rayon::prelude::*;
use smallvec::SmallVec;

/// One bounding plane of a solid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall {
    pub plane: PlaneId,
    /// `NONE` for a bevel.
    pub side: SideId,
    pub flags: SurfaceFlags,
}

/// A convex solid.
#[derive(Clone, Debug)]
pub(crate) struct Solid {
    pub brush: BrushId,
    pub model: ModelId,
    pub matter: Matter,
    /// Once it is shaped, only those that have a face, axial ones first.
    pub walls: Vec<Wall>,
    /// One for each wall; none if the walls enclose nothing.
    pub faces: Vec<ExactPolygon>,
    pub bounds: Aabb,
}

/// Solids in the order of their brushes, and the planes they are made of.
pub(crate) struct Solids {
    pub planes: Planes,
    pub list: Vec<Solid>,
}

impl Solid {
    pub fn unshaped(brush: BrushId, model: ModelId, matter: Matter, walls: Vec<Wall>) -> Self {
        Self { brush, model, matter, walls, faces: Vec::new(), bounds: Aabb::EMPTY }
    }

    /// Finds its faces within `universe`, and drops the walls that have none.
    pub fn shape(&mut self, planes: &Planes, universe: &PlaneBox) {
        let mut walls: SmallVec<[Wall; 16]> = SmallVec::new();
        for &wall in &self.walls {
            if !walls.iter().any(|known| known.plane == wall.plane) {
                walls.push(wall);
            }
        }
        walls.sort_by_key(|wall| planes.axis(wall.plane).is_none());
        let is_flat = walls.iter().any(|wall| walls.iter().any(|other| other.plane == wall.plane.flipped()));
        let mut region = crate::partition::Region::new(*universe);
        let has_room = !is_flat && walls.iter().all(|wall| region.tighten(planes, wall.plane));
        self.walls.clear();
        self.faces = Vec::with_capacity(walls.len());
        for wall in walls.into_iter().filter(|_| has_room) {
            if let Some(face) = region.section(planes, wall.plane) {
                self.walls.push(wall);
                self.faces.push(face);
            }
        }
        self.bounds = self.faces.iter().fold(Aabb::EMPTY, |bounds, face| bounds.union(face.bounds()));
    }

    fn contains(&self, planes: &Planes, point: DVec3) -> bool {
        self.walls.iter().all(|wall| planes.unit(wall.plane).distance_to(point) <= 0.0)
    }
}

impl Solids {
    /// Shapes `list`, making one plane of those that nearly coincide.
    pub fn new(mut planes: Planes, mut list: Vec<Solid>) -> Self {
        let reach = I64Vec3::splat(2 * COORDINATE_LIMIT as i64);
        let universe = planes.insert_box(-reach, reach);
        list.par_iter_mut().for_each(|solid| solid.shape(&planes, &universe));
        snap::unite_planes(&mut planes, &mut list, &universe);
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
        let unshaped = scene.brushes.iter().enumerate().map(|(index, brush)| {
            let sides = brush.sides.range().filter(|_| brush.sides.count as usize <= SIDE_LIMIT);
            let walls = sides.filter_map(|side| {
                let flags = scene.surfaces[scene.sides[side].surface.index()].flags;
                Some(Wall { plane: planes.insert(exact[side]?), side: SideId::new(side), flags })
            });
            Solid::unshaped(BrushId::new(index), brush.model, Matter::of(brush, scene), walls.collect())
        });
        let list = unshaped.collect();
        let mut solids = Self::new(planes, list);
        solids.list.retain(|solid| {
            let fault = fault(solid, scene);
            let place = || scene.place(scene.brushes[solid.brush.index()].source);
            let is_sound = fault.is_none();
            diagnostics.extend(fault.map(|fault| fault.at(place())));
            is_sound
        });
        solids
    }

    /// The box around each of `count` models' solids and `triangles`. Hints are left out.
    pub fn model_bounds(&self, triangles: &[Triangle], count: usize) -> Vec<Aabb> {
        let mut bounds = vec![Aabb::EMPTY; count];
        let solids =
            self.list.iter().filter(|solid| !solid.matter.contents.is_empty()).map(|solid| (solid.model, solid.bounds));
        for (model, part) in
            solids.chain(triangles.iter().map(|triangle| (triangle.model, Aabb::around(triangle.corners))))
        {
            bounds[model.index()] = bounds[model.index()].union(part);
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

    /// Drops the solids that only collide.
    pub fn drop_unseen(&mut self) {
        let clip = Contents::PLAYER_CLIP | Contents::MONSTER_CLIP;
        self.list.retain(|Solid { matter, .. }| {
            !matter.contents.intersects(clip) && !matter.flags.contains(BrushFlags::NOT_IN_HULL_0)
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

    /// Those of `model` among `solids`, which are sorted by model.
    pub fn of_model(planes: &'a Planes, solids: &'a [Solid], model: ModelId) -> Self {
        let [first, end] = [model.0, model.0 + 1].map(|id| solids.partition_point(|solid| solid.model.0 < id));
        Self::new(planes, &solids[first..end])
    }

    /// The indices of the solids whose boxes touch `bounds`, in order.
    pub fn near(&self, bounds: Aabb) -> Vec<usize> {
        let mut found = Vec::new();
        self.boxes.overlapping(bounds, |index| found.push(index));
        found.sort_unstable();
        found
    }

    pub fn fill_at(&self, point: DVec3) -> Fill {
        let mut around: SmallVec<[Matter; 8]> = SmallVec::new();
        self.boxes.overlapping(Aabb::around([point.as_vec3()]), |index| {
            let solid = &self.solids[index];
            if !solid.matter.contents.is_empty() && solid.contains(self.planes, point) {
                around.push(solid.matter);
            }
        });
        Fill::of(&around)
    }
}
