//! The scene's nodes: those of the artist's files, and one for each room and brush entity.

use crate::document::{Document, LIGHTS, kept};
use crate::meshes::Meshes;
use crate::objects::Objects;
use crate::shape::Attribute;
use crate::{extras, to_map};
use glam::{DAffine3, DMat4};
use portcullis_format::{EntityId, InstanceFlags, Scene, SourceRoot};
use portcullis_runtime::World;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};

struct Writer<'a, 'm> {
    world: &'a World<'a>,
    objects: &'a Objects,
    meshes: &'a mut Meshes<'m>,
    document: &'a mut Document,
    /// The entities' numbers in the file.
    entities: HashMap<EntityId, usize>,
    /// The nodes that have no parent.
    tops: Vec<usize>,
}

/// Writes the nodes with their meshes, and gives the root of the file with its `asset` and its scene.
pub fn write(world: &World, objects: &Objects, meshes: &mut Meshes, document: &mut Document) -> Value {
    let entities = extras::entity_numbers(world);
    let mut writer = Writer { world, objects, meshes, document, entities, tops: Vec::new() };
    for root in world.level().scene.source_roots.iter() {
        writer.add_root(root);
    }
    for (node, object) in &objects.generated {
        let node = writer.add_node(node.clone(), Some(*object), &[]);
        writer.tops.push(node);
    }
    root(&world.level().scene, writer.tops)
}

/// Whether the file that `described` tells of is the level's source, and not a model in it.
fn is_source(scene: &Scene, described: &Value) -> bool {
    described["name"].as_str().map(str::as_bytes) == scene.files.first().map(|name| name.of(&scene.text))
}

fn root(scene: &Scene, tops: Vec<usize>) -> Value {
    let files: Vec<_> = scene.source_roots.iter().map(|root| kept(scene, root.json)).collect();
    let source = files.iter().find(|file| is_source(scene, file)).unwrap_or(&Value::Null);
    let generator = concat!("Portcullis ", env!("CARGO_PKG_VERSION"));
    let mut root = json!({ "asset": { "version": "2.0", "generator": generator } });
    let copyrights: BTreeSet<_> = files.iter().filter_map(|file| file["asset"]["copyright"].as_str()).collect();
    if !copyrights.is_empty() {
        root["asset"]["copyright"] = Vec::from_iter(copyrights).join("; ").into();
    }
    if let Some(extras) = source["asset"].get("extras") {
        root["asset"]["extras"] = extras.clone();
    }
    if let Some(extras) = source.get("extras") {
        root["extras"] = extras.clone();
    }
    if !tops.is_empty() {
        let mut own = source["scene"].as_object().cloned().unwrap_or_default();
        own.insert("nodes".into(), tops.into());
        root["scene"] = 0.into();
        root["scenes"] = json!([own]);
    }
    root
}

impl Writer<'_, '_> {
    fn add_root(&mut self, root: &SourceRoot) {
        let level = self.world.level();
        let scene = &level.scene;
        let described = kept(scene, root.json);
        let placement = to_map(level).inverse() * DAffine3::from(root.placement);
        let is_in_place = is_source(scene, &described) && placement.abs_diff_eq(DAffine3::IDENTITY, 1e-9);
        let holder = (!is_in_place).then(|| {
            let mut node = json!({ "name": described["name"].as_str().unwrap_or_default() });
            if !placement.abs_diff_eq(DAffine3::IDENTITY, 1e-9) {
                node["matrix"] = json!(DMat4::from(placement).to_cols_array());
            }
            self.document.add("nodes", node)
        });
        self.tops.extend(holder);

        let mut numbers = Vec::new();
        for index in root.nodes.range() {
            let source = &scene.source_nodes[index];
            let mut node = kept(scene, source.json);
            self.number_attachments(&mut node);
            if let Some(&entity) = self.entities.get(&source.entity) {
                extras::attach(&mut node, json!({ "entity": entity }));
            }
            let attributes = source.attributes.of(&scene.source_attributes).iter();
            let instancing: Vec<_> = attributes.map(|attribute| Attribute::of_source(scene, attribute)).collect();
            let number = self.add_node(node, self.objects.of_nodes[index], &instancing);
            match numbers.get(source.parent as usize).copied().or(holder) {
                Some(parent) => self.document.add_child(parent, number),
                None => self.tops.push(number),
            }
            numbers.push(number);
        }
    }

    /// Moves a node's camera and light to their arrays.
    fn number_attachments(&mut self, node: &mut Value) {
        for (pointer, array) in [("/camera".into(), "cameras"), (format!("/extensions/{LIGHTS}/light"), "lights")] {
            if let Some(attached) = node.pointer_mut(&pointer) {
                *attached = self.document.add_once(array, attached.take()).into();
            }
        }
    }

    /// Gives the node's number. `instancing` has the attributes that repeat its mesh, if any do.
    fn add_node(&mut self, mut node: Value, object: Option<usize>, instancing: &[Attribute]) -> usize {
        let Some(object) = object else { return self.document.add("nodes", node) };
        let count = self.objects.all[object].copies.len();
        if instancing.is_empty() {
            self.give_mesh(&mut node, object, 0);
            extras::attach(&mut node, self.describe(object, 0));
        } else if self.meshes.is_shared(object) {
            self.give_mesh(&mut node, object, 0);
            let accessors = instancing.iter().map(|each| (each.name.clone(), self.document.add_instances(each)));
            node["extensions"]["EXT_mesh_gpu_instancing"] = json!({ "attributes": Value::from_iter(accessors) });
            let described: Vec<_> = (0..count).map(|copy| self.describe(object, copy)).collect();
            extras::attach(&mut node, json!({ "instances": described }));
        } else {
            return self.add_apart(node, object, instancing);
        }
        self.document.add("nodes", node)
    }

    /// Adds a node with a child for each of its instances.
    fn add_apart(&mut self, node: Value, object: usize, instancing: &[Attribute]) -> usize {
        let parent = self.document.add("nodes", node);
        let is_transform = |attribute: &&Attribute| ["TRANSLATION", "ROTATION", "SCALE"].contains(&&*attribute.name);
        for copy in 0..self.objects.all[object].copies.len() {
            let parts = instancing.iter().filter(is_transform).filter(|attribute| copy < attribute.len());
            let mut child: Value = parts.map(|part| (part.name.to_lowercase(), part.element(copy as u32))).collect();
            self.give_mesh(&mut child, object, copy);
            extras::attach(&mut child, self.describe(object, copy));
            let child = self.document.add("nodes", child);
            self.document.add_child(parent, child);
        }
        parent
    }

    fn give_mesh(&mut self, node: &mut Value, object: usize, copy: usize) {
        let mesh = self.meshes.write(object, copy, self.document);
        let flags = self.objects.all[object].flags;
        if flags.contains(InstanceFlags::UNDRAWN) {
            extras::attach(node, json!({ "mesh": mesh }));
        } else {
            node["mesh"] = mesh.into();
        }
        if self.objects.all[object].is_instance {
            extras::attach(node, json!({ "solid": !flags.contains(InstanceFlags::INTANGIBLE) }));
        }
    }

    /// What is seen of one copy, and where its light is.
    fn describe(&self, object: usize, copy: usize) -> Value {
        let mut described = self.meshes.lightmaps.describe_copy(object, copy);
        let object = &self.objects.all[object];
        if object.is_in_world && !object.flags.contains(InstanceFlags::UNDRAWN) {
            described["cells"] = extras::ranges(object.copies[copy].cells.iter().copied()).into();
        }
        described
    }
}
