//! All that has a mesh in the file: the artist's objects, the rooms, and the brush entities.

use crate::shape::Shape;
use crate::{in_metres, rooms, to_map};
use glam::DAffine3;
use portcullis_format::{CellId, FaceId, InstanceFlags, Level, ModelId, Piece, SourceNode};
use portcullis_runtime::World;
use serde_json::{Value, json};
use std::collections::HashMap;

pub struct Objects {
    pub shapes: Vec<Shape>,
    pub all: Vec<Object>,
    /// For each of the source's nodes, its object.
    pub of_nodes: Vec<Option<usize>>,
    /// The node and the object of each room and brush entity.
    pub generated: Vec<(Value, usize)>,
}

/// The mesh of one node.
pub struct Object {
    pub shape: usize,
    pub flags: InstanceFlags,
    pub is_in_world: bool,
    /// It is an artist's, and not a room or a brush entity.
    pub is_instance: bool,
    /// One, unless the node repeats its mesh.
    pub copies: Vec<Occurrence>,
}

/// One copy of an object's shape.
pub struct Occurrence {
    /// From its shape's coordinates to its model's.
    pub placement: DAffine3,
    /// In order.
    pub patches: Vec<Patch>,
    /// In order: every cell that lists one of its faces. It is drawn when any of them is visible.
    pub cells: Vec<CellId>,
}

/// A triangle of the level's mesh, which covers all or part of one side of a shape's triangle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Patch {
    pub triangle: u32,
    pub is_back: bool,
    /// In the level's index buffer.
    pub first_index: u32,
    pub face: FaceId,
}

impl Occurrence {
    /// Those on one side of a triangle of the shape.
    pub fn patches_of(&self, triangle: usize, is_back: bool) -> &[Patch] {
        let key = |patch: &Patch| (patch.triangle as usize, patch.is_back);
        let rest = &self.patches[self.patches.partition_point(|patch| key(patch) < (triangle, is_back))..];
        &rest[..rest.partition_point(|patch| key(patch) == (triangle, is_back))]
    }
}

impl Objects {
    pub fn new(world: &World) -> Self {
        let level = world.level();
        let mut objects = Self { shapes: vec![], all: vec![], of_nodes: vec![], generated: vec![] };
        objects.add_instances(level);

        let mut is_instanced = vec![false; level.tree.faces.len()];
        for patch in objects.all.iter().flat_map(|object| &object.copies).flat_map(|copy| &copy.patches) {
            is_instanced[patch.face.index()] = true;
        }
        let rest = |model| world.model_pieces(model).iter().copied().filter(|piece| !is_instanced[piece.face.index()]);
        for (index, pieces) in rooms::group(level, rest(ModelId::WORLD)).iter().enumerate() {
            objects.add_pieces(level, json!({ "name": format!("room {index}") }), pieces, true);
        }
        let placed = portcullis_runtime::Objects::from_entities(world);
        let drawn: Vec<_> = placed.iter().filter_map(|(_, object)| object.model.filter(|_| object.drawn)).collect();
        for (index, entity) in world.entities().enumerate() {
            if let Some(model) = entity.model().filter(|model| drawn.contains(model)) {
                let node = json!({
                    "name": format!("{} {index}", entity.classname()),
                    "translation": in_metres(level, entity.origin()).to_array(),
                    "extras": { "portcullis": { "entity": index } },
                });
                objects.add_pieces(level, node, &rest(model).collect::<Vec<_>>(), false);
            }
        }
        objects.find_cells(level);
        objects
    }

    fn add_instances(&mut self, level: &Level) {
        let scene = &level.scene;
        let mut is_drawn = vec![false; scene.materials.len()];
        for piece in level.mesh.pieces.iter() {
            is_drawn[piece.material.index()] = true;
        }
        let mut pieces: Vec<_> =
            level.mesh.pieces.iter().map(|piece| (level.tree.faces[piece.face.index()].triangle, piece)).collect();
        pieces.sort_by_key(|&(triangle, _)| triangle);
        let copy = |instance: &portcullis_format::Instance| {
            let range = instance.triangles.range();
            let [first, end] = [range.start, range.end].map(|at| pieces.partition_point(|(id, _)| id.index() < at));
            let mut patches = Vec::new();
            for &(id, piece) in &pieces[first..end] {
                let facing = level.tree.faces[piece.face.index()].plane.normal.as_dvec3();
                let is_back = scene.triangles[id.index()].plane().is_some_and(|plane| plane.normal.dot(facing) < 0.0);
                let triangle = scene.source_triangles[id.index()];
                patches.extend(patches_in(piece).map(|patch| Patch { triangle, is_back, ..patch }));
            }
            patches.sort_unstable();
            Occurrence { placement: instance.placement.into(), patches, cells: Vec::new() }
        };

        let mut known = HashMap::new();
        let mut add = |node: &SourceNode| {
            let instances = node.instances.of(&scene.instances);
            let first = instances.first()?;
            let is_undrawn = first.flags.contains(InstanceFlags::UNDRAWN);
            let shape = *known.entry((first.mesh, is_undrawn)).or_insert_with(|| {
                self.shapes
                    .push(Shape::of_source(scene, first.mesh, |material| is_undrawn || is_drawn[material.index()]));
                self.shapes.len() - 1
            });
            self.shapes[shape].parts.first()?;
            let copies = instances.iter().map(copy).collect();
            self.all.push(Object {
                shape,
                flags: first.flags,
                is_in_world: first.model == ModelId::WORLD,
                is_instance: true,
                copies,
            });
            Some(self.all.len() - 1)
        };
        self.of_nodes = scene.source_nodes.iter().map(&mut add).collect();
    }

    fn add_pieces(&mut self, level: &Level, node: Value, pieces: &[Piece], is_in_world: bool) {
        let shape = Shape::of_pieces(level, node["name"].as_str().unwrap_or_default(), pieces);
        if shape.parts.is_empty() {
            return;
        }
        let patches = pieces.iter().flat_map(patches_in).zip(0..).map(|(patch, triangle)| Patch { triangle, ..patch });
        let copies = vec![Occurrence { placement: to_map(level), patches: patches.collect(), cells: Vec::new() }];
        self.generated.push((node, self.all.len()));
        self.all.push(Object {
            shape: self.shapes.len(),
            flags: InstanceFlags::empty(),
            is_in_world,
            is_instance: false,
            copies,
        });
        self.shapes.push(shape);
    }

    fn find_cells(&mut self, level: &Level) {
        let mut copies: Vec<_> = self.all.iter_mut().flat_map(|object| &mut object.copies).collect();
        let mut owners = vec![usize::MAX; level.tree.faces.len()];
        for (owner, copy) in copies.iter().enumerate() {
            for patch in &copy.patches {
                owners[patch.face.index()] = owner;
            }
        }
        for (cell, face) in rooms::listings(&level.tree) {
            if let Some(copy) = copies.get_mut(owners[face.index()]).filter(|copy| copy.cells.last() != Some(&cell)) {
                copy.cells.push(cell);
            }
        }
    }
}

fn patches_in(piece: &Piece) -> impl Iterator<Item = Patch> {
    let patch = |first: usize| Patch { triangle: 0, is_back: false, first_index: first as u32, face: piece.face };
    piece.indices.range().step_by(3).map(patch)
}
