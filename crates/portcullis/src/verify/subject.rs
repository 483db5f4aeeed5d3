//! The level as the checks see it: source brushes as half-spaces, faces as polygons, and the tree as it is stored.

use super::NEAR;
use super::boxes::Boxes;
use super::report::{in_cube, on_polygon};
use super::triangles::Sheet;
use fastrand::Rng;
use glam::DVec3;
use portcullis_format::stage::Place;
use portcullis_format::{
    Brush, BrushFlags, COORDINATE_LIMIT, Contents, Leaf, Level, MaterialFlags, ModelId, Scene, Side, SourceLine,
    Subtree, Surface, SurfaceFlags, Tree,
};
use portcullis_geom::{Aabb, DPlane, polygon};
use rayon::prelude::*;

/// What the tree does not keep.
const UNSEEN: Contents = Contents::PLAYER_CLIP.union(Contents::MONSTER_CLIP).union(Contents::AREA_PORTAL);

pub struct Subject<'a> {
    pub scene: &'a Scene<'a>,
    pub tree: &'a Tree<'a>,
    /// The brushes that fill some space in the tree.
    pub solids: Vec<Solid<'a>>,
    /// For each side of those, the index of its solid and its own.
    pub flanks: Vec<(usize, usize)>,
    /// The triangles of meshes and patches that are drawn.
    pub sheets: Vec<Sheet<'a>>,
    /// The corners of each of the tree's faces.
    pub polygons: Vec<Vec<DVec3>>,
    /// One for each model.
    pub lookups: Vec<Lookup>,
    /// The world's leaves that an eye can be in.
    open_leaves: Vec<&'a Leaf>,
}

/// Finds one model's solids, sheets and faces by place.
pub struct Lookup {
    pub solids: Boxes,
    pub sheets: Boxes,
    pub faces: Boxes,
}

/// A source brush.
pub struct Solid<'a> {
    pub brush: &'a Brush,
    pub contents: Contents,
    pub flanks: Vec<Flank<'a>>,
}

/// A side of a [`Solid`] that touches it.
pub struct Flank<'a> {
    pub side: &'a Side,
    pub surface: &'a Surface,
    pub plane: DPlane,
    pub corners: Vec<DVec3>,
}

/// A straight line from `start`, in a direction of unit length.
#[derive(Clone, Copy)]
pub struct Line {
    pub start: DVec3,
    pub direction: DVec3,
}

impl Line {
    pub fn at(self, distance: f64) -> DVec3 {
        self.start + self.direction * distance
    }
}

impl<'a> Solid<'a> {
    fn new(scene: &'a Scene, brush: &'a Brush) -> Option<Self> {
        if (brush.contents - UNSEEN).is_empty() || brush.flags.contains(BrushFlags::NOT_IN_HULL_0) {
            return None;
        }
        Self::of_any(scene, brush)
    }

    /// The shape of `brush`, whatever fills it.
    pub fn of_any(scene: &'a Scene, brush: &'a Brush) -> Option<Self> {
        let (mut sides, mut planes) = (Vec::new(), Vec::<DPlane>::new());
        for (side, plane) in brush.sides.of(&scene.sides).iter().filter_map(|side| Some((side, side.plane()?))) {
            // Two copies of a plane would clip each other's polygon away.
            let repeats = |other: &DPlane| {
                other.normal.dot(plane.normal) > 0.0 && side.points.iter().all(|&p| other.distance_to(p).abs() < 1e-7)
            };
            if !planes.iter().any(repeats) {
                sides.push(side);
                planes.push(plane);
            }
        }
        let polygons = polygon::solid_faces(&planes, COORDINATE_LIMIT * 4.0);
        let flank = |((side, plane), corners): ((&'a Side, _), Vec<_>)| {
            let surface = scene.surfaces.get(side.surface.index())?;
            (!corners.is_empty()).then_some(Flank { side, surface, plane, corners })
        };
        let flanks = sides.into_iter().zip(planes).zip(polygons).filter_map(flank).collect();
        let solid = Self { brush, contents: contents_of(scene, brush), flanks };
        let is_closed = solid.corners().all(|corner| corner.abs().max_element() <= COORDINATE_LIMIT + 1.0);
        let is_thick = |flank: &Flank| solid.corners().any(|corner| flank.plane.distance_to(corner) < -1e-6);
        (solid.flanks.len() >= 4 && is_closed && solid.flanks.iter().all(is_thick)).then_some(solid)
    }

    fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.flanks.iter().flat_map(|flank| flank.corners.iter().copied())
    }

    /// How far `point` is in front of its foremost side; negative inside.
    pub fn clearance(&self, point: DVec3) -> f64 {
        self.flanks.iter().map(|flank| flank.plane.distance_to(point)).fold(f64::MIN, f64::max)
    }

    /// The distances at which `line` enters and leaves it, once each side is moved out by `margin`.
    fn crossing(&self, line: Line, margin: f64) -> Option<(f64, f64)> {
        let (mut enters, mut leaves) = (f64::MIN, f64::MAX);
        for Flank { plane, .. } in &self.flanks {
            let (height, climb) = (plane.distance_to(line.start) - margin, plane.normal.dot(line.direction));
            if climb < 0.0 {
                enters = enters.max(-height / climb);
            } else if climb > 0.0 {
                leaves = leaves.min(-height / climb);
            } else if height > 0.0 {
                return None;
            }
        }
        (enters <= leaves && leaves > 0.0).then_some((enters, leaves))
    }
}

impl<'a> Subject<'a> {
    pub fn new(level: &'a Level) -> Self {
        let (scene, tree) = (&level.scene, &level.tree);
        let mut solids: Vec<_> = scene.brushes.par_iter().filter_map(|brush| Solid::new(scene, brush)).collect();
        solids.retain(|solid| solid.brush.model.index() < tree.models.len());
        let flanks = solids.iter().enumerate().flat_map(|(at, solid)| (0..solid.flanks.len()).map(move |n| (at, n)));
        let corners = tree.faces.iter().map(|face| face.corners.of(&tree.corners));
        let polygons: Vec<Vec<_>> =
            corners.map(|ids| ids.iter().map(|id| tree.vertices[id.index()].as_dvec3()).collect()).collect();

        let mut sheets: Vec<_> = scene.triangles.iter().filter_map(|triangle| Sheet::new(scene, triangle)).collect();
        sheets.retain(|sheet| sheet.triangle.model.index() < tree.models.len());

        let mut by_model = vec![(Vec::new(), Vec::new()); tree.models.len()];
        for (at, solid) in solids.iter().enumerate() {
            by_model[solid.brush.model.index()].0.push((at, bounds(solid.corners())));
        }
        for (at, sheet) in sheets.iter().enumerate() {
            by_model[sheet.triangle.model.index()].1.push((at, bounds(sheet.corners)));
        }
        let lookups = tree.models.iter().zip(by_model).map(|(model, (solids, sheets))| Lookup {
            solids: Boxes::new(solids),
            sheets: Boxes::new(sheets),
            faces: Boxes::new(model.faces.range().map(|at| (at, bounds(polygons[at].iter().copied())))),
        });
        let (flanks, lookups) = (flanks.collect(), lookups.collect());
        let open_leaves = tree.leaves.iter().filter(|leaf| is_open(leaf)).collect();
        Self { scene, tree, solids, flanks, sheets, polygons, lookups, open_leaves }
    }

    /// The solids of `model` that hold `point`, or would if they were `margin` thicker all round.
    pub fn solids_at(&self, model: ModelId, point: DVec3, margin: f64) -> impl Iterator<Item = &Solid<'a>> {
        let nearby = self.lookups[model.index()].solids.at(point).map(|at| &self.solids[at]);
        nearby.filter(move |solid| solid.clearance(point) <= margin)
    }

    /// Everything that the source puts at `point`. A detail wall gives way to sky.
    pub fn source_contents(&self, model: ModelId, point: DVec3) -> Contents {
        let (mut walls, mut others) = (Contents::empty(), Contents::empty());
        for solid in self.solids_at(model, point, 0.0) {
            *if solid.brush.flags.contains(BrushFlags::DETAIL_WALL) { &mut walls } else { &mut others } |=
                solid.contents;
        }
        if others.contains(Contents::SKY) { others } else { others | walls }
    }

    /// The sides in `model` that pass through `point` and show along `normal`.
    pub fn flanks_at(&self, model: ModelId, point: DVec3, normal: DVec3) -> impl Iterator<Item = &Flank<'a>> {
        self.solids_at(model, point, NEAR).flat_map(move |solid| {
            let is_mirrored = solid.brush.flags.contains(BrushFlags::MIRROR_INSIDE);
            solid.flanks.iter().filter(move |flank| {
                coincides(flank.plane, point, normal) || (is_mirrored && coincides(flank.plane, point, -normal))
            })
        })
    }

    /// How far `line` goes before it comes near an opaque brush or triangle, crosses the surface of a brush that
    /// `also_stops` it, or leaves the world's bounds.
    pub fn clear_length(&self, line: Line, also_stops: impl Fn(&Brush) -> bool) -> f64 {
        let world = self.tree.models[0].bounds;
        let exits = [world.min, world.max].map(|corner| (corner.as_dvec3() - line.start) / line.direction);
        let limit = if world.contains(line.start.as_vec3()) { exits[0].max(exits[1]).min_element() } else { 0.0 };
        let stop = |solid: &Solid| {
            if solid.contents.intersects(Contents::OPAQUE) {
                solid.crossing(line, NEAR / 2.0).map(|(enters, _)| enters)
            } else {
                let (enters, leaves) = also_stops(solid.brush).then(|| solid.crossing(line, 0.0))??;
                Some(if enters > 0.0 { enters } else { leaves } - NEAR)
            }
        };
        let nearby = self.lookups[0].solids.along(line.start, line.direction, limit);
        let limit = nearby.filter_map(|at| stop(&self.solids[at])).fold(limit, f64::min);
        let nearby = self.lookups[0].sheets.along(line.start, line.direction, limit);
        nearby.filter_map(|at| self.sheets[at].stop(line)).fold(limit, f64::min).max(0.0)
    }

    /// The leaf of `model` that holds `point`.
    pub fn leaf_at(&self, model: ModelId, point: DVec3) -> &'a Leaf {
        let mut child = self.tree.models[model.index()].root;
        loop {
            match child.get() {
                Subtree::Leaf(leaf) => return &self.tree.leaves[leaf.index()],
                Subtree::Node(node) => {
                    let node = &self.tree.nodes[node.index()];
                    child = node.children[usize::from(node.plane.as_dplane().distance_to(point) < 0.0)];
                }
            }
        }
    }

    /// The world's leaves on the first `length` units of `line`, in order, each with the middle of its stretch.
    pub fn leaves_along(&self, line: Line, length: f64) -> impl Iterator<Item = (&'a Leaf, DVec3)> {
        let mut pending = vec![(self.tree.models[0].root, 0.0, length)];
        std::iter::from_fn(move || {
            loop {
                let (child, from, to) = pending.pop()?;
                let node = match child.get() {
                    Subtree::Leaf(leaf) => return Some((&self.tree.leaves[leaf.index()], line.at((from + to) / 2.0))),
                    Subtree::Node(node) => &self.tree.nodes[node.index()],
                };
                let heights = [from, to].map(|distance| node.plane.as_dplane().distance_to(line.at(distance)));
                let [near, far] = heights.map(|height| node.children[usize::from(height < 0.0)]);
                if (heights[0] < 0.0) == (heights[1] < 0.0) {
                    pending.push((near, from, to));
                } else {
                    let cut = from + (to - from) * heights[0] / (heights[0] - heights[1]);
                    pending.extend([(far, cut, to), (near, from, cut)]);
                }
            }
        })
    }

    /// A line from somewhere in the open. Half of them run through two portals, where the PVS is decided.
    pub fn random_line(&self, random: &mut Rng) -> Option<Line> {
        let bounds = random.choice(&self.open_leaves)?.bounds;
        let world = self.tree.models[0].bounds;
        let bounds = Aabb { min: bounds.min.max(world.min), max: bounds.max.min(world.max) };
        let mut start = bounds.centre().as_dvec3() + bounds.size().as_dvec3() * in_cube(random) / 2.0;
        let mut direction = in_cube(random);
        let portals = &self.tree.portals;
        if !portals.is_empty() && random.bool() {
            // Portals that are near in the table are mostly near in space.
            let (first, spread) = (random.usize(..portals.len()), 2 << random.usize(..8));
            let mut pair = [first, (first + random.usize(1..spread)) % portals.len()];
            random.shuffle(&mut pair);
            let [from, to] = pair.map(|at| {
                let points = portals[at].points.of(&self.tree.portal_points);
                let corners: Vec<_> = points.iter().map(|point| point.as_dvec3()).collect();
                (!corners.is_empty()).then(|| on_polygon(&corners, random))
            });
            (start, direction) = (from?, to? - from? + direction * NEAR);
        }
        let back = Line { start, direction: -direction.try_normalize()? };
        let start = back.at(self.clear_length(back, |_| false) * (1.0 - random.f64().powi(3)) - 0.5);
        Some(Line { start, direction: -back.direction })
    }

    /// The source line of one side of `brush`.
    pub fn place(&self, brush: &Brush, side: &Side) -> Option<Place> {
        Some(self.scene.place(SourceLine { line: side.line, ..brush.source }))
    }
}

/// What fills `brush`. Solid detail that can be seen through must hide nothing, like a fence: one side has a
/// texture with holes or, on a detail wall, is not drawn.
pub fn contents_of(scene: &Scene, brush: &Brush) -> Contents {
    let is_see_through = |side: &Side| {
        let surface = &scene.surfaces[side.surface.index()];
        let material = scene.materials[surface.material.index()].flags;
        if surface.flags.contains(SurfaceFlags::NO_DRAW) {
            brush.flags.contains(BrushFlags::DETAIL_WALL)
        } else {
            material.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT)
        }
    };
    let is_solid_detail = brush.contents == Contents::SOLID && brush.flags.contains(BrushFlags::DETAIL);
    if is_solid_detail && brush.sides.of(&scene.sides).iter().any(is_see_through) {
        Contents::FENCE
    } else {
        brush.contents
    }
}

/// Whether an eye can be in `leaf`.
pub fn is_open(leaf: &Leaf) -> bool {
    leaf.cell.some().is_some() && !leaf.contents.intersects(Contents::OPAQUE)
}

/// The one flag of `contents` that shows, or none.
pub fn shown(contents: Contents) -> Contents {
    (contents - UNSEEN).iter().next().unwrap_or_default()
}

/// Whether `plane` passes through `point` and faces about along `normal`.
pub fn coincides(plane: DPlane, point: DVec3, normal: DVec3) -> bool {
    plane.distance_to(point).abs() <= NEAR && plane.normal.dot(normal) > 0.9
}

/// Whether `point`, seen along `normal`, is in the convex polygon or within `margin` of it.
pub fn covers(corners: &[DVec3], normal: DVec3, point: DVec3, margin: f64) -> bool {
    // Counts crossings, since welding may leave the polygon a little concave and its short edges askew.
    let (across, up) = normal.any_orthonormal_pair();
    let crosses = |&(a, b): &(DVec3, DVec3)| {
        let (from, to) = (up.dot(a - point), up.dot(b - point));
        (from < 0.0) != (to < 0.0) && across.dot(a.lerp(b, from / (from - to)) - point) > 0.0
    };
    polygon::edges(corners).filter(crosses).count() % 2 == 1
        || polygon::edges(corners).any(|(a, b)| distance_to_segment(point, a, b) <= margin)
}

pub fn distance_to_segment(point: DVec3, a: DVec3, b: DVec3) -> f64 {
    let share = (point - a).dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE);
    point.distance(a.lerp(b, share.clamp(0.0, 1.0)))
}

pub fn bounds(points: impl IntoIterator<Item = DVec3>) -> Aabb {
    Aabb::around(points.into_iter().map(|point| point.as_vec3()))
}
