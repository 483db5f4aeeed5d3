//! The level as the checks see it: its source, its faces as polygons, and its tree as it is stored.

use crate::geometry::{Line, Lookup, Plane, bounds, centre};
use crate::sampler::{in_cube, on_polygon};
use crate::source::{Look, SourceBrush, SourceTriangle};
use crate::{SHIFT, SKIN};
use fastrand::Rng;
use glam::DVec3;
use portcullis_format::geom::Aabb;
use portcullis_format::{Contents, Leaf, Level, ModelId, Portal, Scene, Subtree, SurfaceId, Tree, TriangleId};
use rayon::prelude::*;

pub struct Subject<'a> {
    pub level: &'a Level<'a>,
    pub scene: &'a Scene<'a>,
    pub tree: &'a Tree<'a>,
    /// The brushes that fill space in the tree that is drawn.
    pub brushes: Vec<SourceBrush<'a>>,
    /// For each of the scene's sides, whether its brush stops sight.
    pub is_side_opaque: Vec<bool>,
    pub triangles: Vec<SourceTriangle<'a>>,
    /// The corners of each of the tree's faces.
    pub faces: Vec<Vec<DVec3>>,
    /// One for each model.
    pub lookups: Vec<ModelLookups>,
    /// Around the world's open leaves.
    pub space: Aabb,
    /// The world's leaves that an eye can be in.
    open_leaves: Vec<&'a Leaf>,
}

/// Finds one model's brushes, triangles and faces by place.
pub struct ModelLookups {
    pub brushes: Lookup,
    pub triangles: Lookup,
    pub faces: Lookup,
}

impl<'a> Subject<'a> {
    pub fn new(level: &'a Level) -> Self {
        let Level { scene, tree, .. } = level;
        let is_built = |model: ModelId| model.index() < tree.models.len();
        let brushes = scene.brushes.par_iter().filter(|brush| is_built(brush.model));
        let brushes: Vec<_> =
            brushes.filter_map(|brush| SourceBrush::new(scene, brush)).filter(SourceBrush::is_seen).collect();
        let triangles = (0..scene.triangles.len()).filter_map(|at| SourceTriangle::new(scene, TriangleId::new(at)));
        let triangles: Vec<_> = triangles.filter(|triangle| is_built(triangle.record.model)).collect();
        let windings = tree.faces.iter().map(|face| face.corners.of(&tree.corners));
        let faces: Vec<Vec<_>> =
            windings.map(|ids| ids.iter().map(|id| tree.vertices[id.index()].as_dvec3()).collect()).collect();

        let mut brush_boxes = vec![Vec::new(); tree.models.len()];
        for (at, brush) in brushes.iter().enumerate() {
            brush_boxes[brush.record.model.index()].push((at, bounds(brush.corners())));
        }
        let mut triangle_boxes = vec![Vec::new(); tree.models.len()];
        for (at, triangle) in triangles.iter().enumerate() {
            triangle_boxes[triangle.record.model.index()].push((at, bounds(triangle.corners)));
        }
        let lookups = tree.models.iter().zip(brush_boxes).zip(triangle_boxes).map(|((model, brushes), triangles)| {
            let faces = model.faces.range().map(|at| (at, bounds(faces[at].iter().copied())));
            ModelLookups { brushes: Lookup::new(brushes), triangles: Lookup::new(triangles), faces: Lookup::new(faces) }
        });
        let lookups = lookups.collect();
        let open_leaves: Vec<_> = tree.leaves.iter().filter(|leaf| is_open(leaf)).collect();
        let space = open_leaves.iter().fold(Aabb::EMPTY, |space, leaf| space.union(leaf.bounds)).grown(-SKIN as f32);
        let is_side_opaque = vec![false; scene.sides.len()];
        let mut subject =
            Self { level, scene, tree, brushes, is_side_opaque, triangles, faces, lookups, space, open_leaves };
        for at in 0..subject.brushes.len() {
            subject.brushes[at].stops_sight &= !subject.is_window(&subject.brushes[at]);
            let brush = &subject.brushes[at];
            subject.is_side_opaque[brush.record.sides.range()].fill(brush.stops_sight);
        }
        subject
    }

    /// Whether the tree lets sight through a solid brush that has a clear or undrawn side. It may or may not.
    fn is_window(&self, brush: &SourceBrush) -> bool {
        let middle = centre(&brush.corners().collect::<Vec<_>>());
        let mut inside = brush.sides.iter().map(|side| centre(&side.corners).lerp(middle, 0.5));
        !brush.is_blank_wall()
            && inside.any(|point| {
                brush.clearance(point) < -SKIN
                    && self.leaf_at(brush.record.model, point).contents.contains(Contents::FENCE)
            })
    }

    /// The brushes of `model` that hold `point`, or would if they were `margin` thicker all round.
    pub fn brushes_at(&self, model: ModelId, point: DVec3, margin: f64) -> impl Iterator<Item = &SourceBrush<'a>> {
        let nearby = self.lookups[model.index()].brushes.at(point).into_iter().map(|at| &self.brushes[at]);
        nearby.filter(move |brush| brush.clearance(point) <= margin)
    }

    /// Whether the source of `model` draws `surface` within a [`SHIFT`] of `point`.
    pub fn draws_at(&self, model: ModelId, surface: SurfaceId, point: DVec3) -> bool {
        let mut sides = self.brushes_at(model, point, SHIFT).flat_map(|brush| &brush.sides);
        let mut triangles = self.lookups[model.index()].triangles.at(point).into_iter().map(|at| &self.triangles[at]);
        sides.any(|side| {
            side.surface == surface && side.look != Look::Undrawn && side.plane.height(point).abs() <= SHIFT
        }) || triangles.any(|triangle| triangle.record.surface == surface && triangle.distance_to(point) <= SHIFT)
    }

    /// How far `line` goes through the world before it comes near something opaque, or leaves the open space.
    pub fn clear_length(&self, line: Line) -> f64 {
        /// In units, the first stretch that is searched. Most lines end soon.
        const FIRST_STRETCH: f64 = 256.0;
        let world = self.space;
        if !world.contains(line.start.as_vec3()) {
            return 0.0;
        }
        let [low, high] = [world.min, world.max].map(|corner| (corner.as_dvec3() - line.start) / line.direction);
        let limit = low.max(high).min_element().max(0.0);
        let mut stretch = FIRST_STRETCH;
        loop {
            let length = self.first_stop(line, stretch.min(limit), SKIN / 2.0);
            if length < stretch {
                return length.max(0.0);
            }
            stretch *= 4.0;
        }
    }

    /// How far `line` goes before it is surely inside, or through, something opaque.
    pub fn stopped_length(&self, line: Line) -> f64 {
        self.first_stop(line, self.space.size().length().into(), -SKIN / 2.0)
    }

    /// The lesser of `limit` and the distance at which `line` comes within `margin` of something opaque.
    fn first_stop(&self, line: Line, limit: f64, margin: f64) -> f64 {
        let lookups = &self.lookups[0];
        let brushes = lookups.brushes.along(line, limit).into_iter().filter(|&at| self.brushes[at].stops_sight);
        let limit = brushes.filter_map(|at| Some(self.brushes[at].span(line, margin)?.from)).fold(limit, f64::min);
        let stop = |triangle: &SourceTriangle| {
            triangle.facing(line.direction).filter(|_| triangle.look == Look::Opaque)?;
            let climb = triangle.plane.normal.dot(line.direction);
            let distance = -triangle.plane.height(line.start) / climb;
            (distance > 0.0 && triangle.distance_to(line.at(distance)) <= margin.max(0.0))
                .then(|| distance - margin / climb.abs())
        };
        lookups
            .triangles
            .along(line, limit)
            .into_iter()
            .filter_map(|at| stop(&self.triangles[at]))
            .fold(limit, f64::min)
    }

    /// The leaf of `model` that holds `point`.
    pub fn leaf_at(&self, model: ModelId, point: DVec3) -> &'a Leaf {
        let mut child = self.tree.models[model.index()].root;
        loop {
            match child.get() {
                Subtree::Leaf(leaf) => return &self.tree.leaves[leaf.index()],
                Subtree::Node(node) => {
                    let node = &self.tree.nodes[node.index()];
                    child = node.children[usize::from(Plane::stored(node.plane).height(point) < 0.0)];
                }
            }
        }
    }

    /// The world's leaves on the first `length` units of `line`, in order, each with the middle of its stretch.
    pub fn leaves_along(&self, line: Line, length: f64) -> Vec<(&'a Leaf, DVec3)> {
        let mut leaves = Vec::new();
        let mut pending = vec![(self.tree.models[0].root, 0.0, length)];
        while let Some((child, from, to)) = pending.pop() {
            let node = match child.get() {
                Subtree::Node(node) => &self.tree.nodes[node.index()],
                Subtree::Leaf(leaf) => {
                    leaves.push((&self.tree.leaves[leaf.index()], line.at((from + to) / 2.0)));
                    continue;
                }
            };
            let heights = [from, to].map(|distance| Plane::stored(node.plane).height(line.at(distance)));
            let [near, far] = heights.map(|height| node.children[usize::from(height < 0.0)]);
            if (heights[0] < 0.0) == (heights[1] < 0.0) {
                pending.push((near, from, to));
            } else {
                let cut = from + (to - from) * heights[0] / (heights[0] - heights[1]);
                pending.extend([(far, cut, to), (near, from, cut)]);
            }
        }
        leaves
    }

    /// A point of `portal`.
    pub fn on_portal(&self, portal: &Portal, random: &mut Rng) -> Option<DVec3> {
        let corners: Vec<_> = portal.points.of(&self.tree.portal_points).iter().map(|point| point.as_dvec3()).collect();
        (!corners.is_empty()).then(|| on_polygon(&corners, random))
    }

    /// A line from somewhere in the open. Half of them run through two portals, where the PVS is decided.
    pub fn random_line(&self, random: &mut Rng) -> Option<Line> {
        let bounds = random.choice(&self.open_leaves)?.bounds;
        let mut start = bounds.centre().as_dvec3() + bounds.size().as_dvec3() * in_cube(random) / 2.0;
        let mut direction = in_cube(random);
        let portals = &self.tree.portals;
        if !portals.is_empty() && random.bool() {
            // Portals that are near in the table are mostly near in space.
            let first = random.usize(..portals.len());
            let spread = 2 << random.usize(..8);
            let mut pair = [first, (first + random.usize(1..spread)) % portals.len()];
            random.shuffle(&mut pair);
            start = self.on_portal(&portals[pair[0]], random)?;
            direction = self.on_portal(&portals[pair[1]], random)? - start + direction * SKIN;
        }
        let back = Line { start, direction: -direction.try_normalize()? };
        let start = back.at(self.clear_length(back) * (1.0 - random.f64().powi(3)) - 0.5);
        Some(Line { start, direction: -back.direction })
    }
}

/// Whether an eye can be in `leaf`, which is the world's.
pub fn is_open(leaf: &Leaf) -> bool {
    leaf.cell.some().is_some() && !leaf.contents.intersects(Contents::OPAQUE)
}
