//! What is collided with besides the artist's own meshes, as meshes that no node draws.

use crate::document::Document;
use crate::shape::Attribute;
use crate::{extras, in_metres};
use glam::Vec3;
use portcullis_format::{BoxNode, COORDINATE_LIMIT, Collision, Contents, LANES, Level, ModelId};
use portcullis_geom::Polyhedron;
use portcullis_runtime::World;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};

/// What the triangles of one mesh have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    model: ModelId,
    contents: u32,
    is_convex: bool,
}

#[derive(Default)]
struct Collider {
    points: Vec<Vec3>,
    indices: Vec<u32>,
    /// How many points each convex solid has.
    solids: Vec<usize>,
    /// The numbers of the points that the next may share.
    known: HashMap<[u32; 3], u32>,
}

impl Collider {
    fn add(&mut self, corners: [Vec3; 3]) {
        for corner in corners {
            self.indices.push(*self.known.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
                self.points.push(corner);
                self.points.len() as u32 - 1
            }));
        }
    }

    fn add_solid(&mut self, solid: &Polyhedron) {
        let nearest = |point: glam::DVec3| {
            let distance = |corner: &&glam::DVec3| corner.distance_squared(point);
            solid.corners.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(&point).as_vec3()
        };
        self.known.clear();
        for side in &solid.sides {
            let mut corners: Vec<_> = side.winding.iter().map(|&point| nearest(point)).collect();
            corners.dedup();
            for pair in corners.windows(2).skip(1).filter(|pair| !pair.contains(&corners[0])) {
                self.add([corners[0], pair[0], pair[1]]);
            }
        }
        self.solids.extend(Some(self.known.len()).filter(|&count| count > 0));
    }
}

/// Writes the meshes, and gives the list of them.
pub fn write(world: &World, document: &mut Document) -> Value {
    let level = world.level();
    let mut colliders: BTreeMap<Kind, Collider> = BTreeMap::new();
    for (model, &root) in level.collision.roots.iter().enumerate() {
        for (contents, solid) in brushes(&level.collision, root) {
            let kind = Kind { model: ModelId::new(model), contents: contents.bits(), is_convex: true };
            colliders.entry(kind).or_default().add_solid(&solid);
        }
    }
    add_triangles(level, &mut colliders);

    let entities = extras::entity_numbers(world);
    let describe = |(kind, collider): (Kind, Collider)| {
        let points = collider.points.iter().map(|&point| in_metres(level, point).into());
        let positions = document.add_vertices(&Attribute::new("POSITION", points));
        let primitive =
            json!({ "attributes": { "POSITION": positions }, "indices": document.add_indices(&collider.indices) });
        let names: Vec<_> =
            Contents::from_bits_retain(kind.contents).iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let entity = entities.get(&level.tree.models[kind.model.index()].entity).copied().unwrap_or(0);
        let name = format!("collision {entity} {}", names.join(" "));
        let mesh = document.add("meshes", json!({ "name": name, "primitives": [primitive] }));
        let mut described = json!({ "entity": entity, "contents": names, "mesh": mesh });
        if kind.is_convex {
            described["solids"] = collider.solids.into();
        }
        described
    };
    colliders.into_iter().filter(|(_, collider)| !collider.indices.is_empty()).map(describe).collect()
}

/// The brushes below a node of the hierarchy.
fn brushes(collision: &Collision, root: u32) -> Vec<(Contents, Polyhedron)> {
    let mut found = Vec::new();
    let mut waiting = vec![root];
    while let Some(child) = waiting.pop() {
        if let Some(node) = collision.nodes.get(child as usize) {
            waiting.extend((0..LANES).filter(|&lane| !node.contents[lane].is_empty()).map(|lane| node.children[lane]));
            continue;
        }
        let index = (child ^ BoxNode::SOLID) as usize;
        let Some(solid) = collision.solids.get(index).filter(|solid| solid.brush.some().is_some()) else { continue };
        let more = solid.more_planes.of(&collision.more_planes).iter().take(solid.more_sides as usize);
        let groups = [&collision.planes[index]].into_iter().chain(more);
        let planes = groups.flat_map(|group| (0..LANES).map(|lane| Some(group.plane(lane).as_dplane())));
        found.extend(Polyhedron::behind(planes, 2.0 * COORDINATE_LIMIT).map(|shape| (solid.contents, shape)));
    }
    found
}

/// Adds the tangible triangles that are part of no instance.
fn add_triangles(level: &Level, colliders: &mut BTreeMap<Kind, Collider>) {
    let scene = &level.scene;
    let mut is_instanced = vec![false; scene.triangles.len()];
    for instance in scene.instances.iter() {
        is_instanced[instance.triangles.range()].fill(true);
    }
    for (triangle, _) in scene.triangles.iter().zip(is_instanced).filter(|&(_, is_instanced)| !is_instanced) {
        if let Some(contents) = scene.contents_of(triangle) {
            let kind = Kind { model: triangle.model, contents: contents.bits(), is_convex: false };
            colliders.entry(kind).or_default().add(triangle.corners);
        }
    }
}
