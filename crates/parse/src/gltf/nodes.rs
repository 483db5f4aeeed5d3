//! Flattens the hierarchy.

use super::data::{Data, accessor};
use super::extensions::{INSTANCING, LIGHTS, VISIBILITY};
use super::{Fault, damaged, extras, file, item};
use crate::mesh::Purpose;
use crate::mesh::original::Attribute;
use glam::{DAffine3, DMat4, DQuat, DVec3};
use gltf::json::{Index, Node, Root};
use portcullis_format::stage::Diagnostic;
use serde_json::Value;

/// A scene may have this many nodes and instances.
const NODE_LIMIT: usize = 2_000_000;

/// A node of the scene.
pub struct Placed<'a> {
    pub node: &'a Node,
    pub json: &'a Value,
    /// In [`Hierarchy::placed`].
    pub parent: Option<usize>,
    /// To the map's coordinates.
    pub transform: DAffine3,
    /// It, or a node above it, is not visible.
    pub is_hidden: bool,
    /// What its name, and its mesh's, ask for.
    pub purpose: Purpose,
    pub mesh: Option<usize>,
    /// Those that repeat its mesh, all of one length.
    pub instancing: Vec<Attribute>,
}

/// The nodes of the file's scene.
pub struct Hierarchy<'a> {
    /// Parents first.
    pub placed: Vec<Placed<'a>>,
    /// For each of the file's nodes, its transform to the map's coordinates if it is in the scene.
    transforms: Vec<Option<DAffine3>>,
}

/// A node that is still to be placed.
struct Waiting {
    index: Index<Node>,
    parent: Option<usize>,
    depth: usize,
}

impl<'a> Hierarchy<'a> {
    pub fn new(data: &Data<'a>, to_map: DAffine3) -> Result<Self, Fault> {
        let root = data.root;
        let top = |index| Waiting { index, parent: None, depth: 0 };
        let mut waiting: Vec<Waiting> = tops(root)?.into_iter().rev().map(top).collect();
        let mut placed: Vec<Placed> = Vec::new();
        let mut transforms = vec![None; root.nodes.len()];
        let mut path: Vec<usize> = Vec::new();
        let mut is_on_path = vec![false; root.nodes.len()];
        let mut count = 0;
        while let Some(Waiting { index, parent, depth }) = waiting.pop() {
            let place = Placed::new(data, index, parent.map(|parent| &placed[parent]), to_map)?;
            for left in path.drain(depth..) {
                is_on_path[left] = false;
            }
            if std::mem::replace(&mut is_on_path[index.value()], true) {
                return Err(damaged(format!("node {index} is its own ancestor")));
            }
            path.push(index.value());
            transforms[index.value()] = Some(place.transform);
            let children = place.node.children.iter().flatten().rev();
            waiting.extend(children.map(|&index| Waiting { index, parent: Some(placed.len()), depth: depth + 1 }));
            count += place.instance_count();
            placed.push(Placed { parent, ..place });
            if count + waiting.len() > NODE_LIMIT {
                return Err(too_many_nodes());
            }
        }
        Ok(Self { placed, transforms })
    }

    pub fn transform_of(&self, node: Index<Node>) -> Option<DAffine3> {
        *self.transforms.get(node.value())?
    }
}

impl<'a> Placed<'a> {
    fn new(data: &Data<'a>, index: Index<Node>, parent: Option<&Self>, to_map: DAffine3) -> Result<Self, Fault> {
        let node = item(data.root, index, "node")?;
        let json = &data.document["nodes"][index.value()];
        let mesh = node.mesh.or_else(|| extras::undrawn_mesh(json));
        let mesh_name = mesh.map(|mesh| item(data.root, mesh, "mesh")).transpose()?.and_then(|mesh| mesh.name.as_ref());
        let named = |name: Option<&String>| name.map_or(Purpose::Plain, |name| Purpose::of_object(name.as_bytes()));
        let inherited = parent.map(|parent| parent.purpose).filter(|&purpose| purpose == Purpose::Omitted);
        let purpose = named(node.name.as_ref()).max(named(mesh_name).min(Purpose::Foreign));
        Ok(Self {
            node,
            json,
            parent: None,
            transform: parent.map_or(to_map, |parent| parent.transform) * own_transform(node),
            is_hidden: parent.is_some_and(|parent| parent.is_hidden)
                || json["extensions"][VISIBILITY]["visible"] == false,
            purpose: inherited.unwrap_or(purpose),
            mesh: mesh.map(|mesh| mesh.value()),
            instancing: instancing(data, json)?,
        })
    }

    pub fn instance_count(&self) -> usize {
        self.instancing.first().map_or(1, Attribute::len)
    }

    /// From its mesh's coordinates to the map's, for each time that the mesh is drawn.
    pub fn instances(&self) -> impl Iterator<Item = DAffine3> {
        (0..self.instance_count()).map(|index| {
            let column = |name: &str, plain: [f32; 4]| {
                let found = self.instancing.iter().find(|attribute| attribute.name == name);
                found.map_or(plain, |found| found.get(index, plain))
            };
            let vector = |name: &str, plain: f32| glam::Vec3::from_slice(&column(name, [plain; 4])).to_array();
            let rotation = column("ROTATION", [0.0, 0.0, 0.0, 1.0]);
            self.transform * transform(vector("SCALE", 1.0), rotation, vector("TRANSLATION", 0.0))
        })
    }

    /// What an export keeps of it.
    pub fn kept_json(&self, document: &Value) -> String {
        let mut kept = file::only(self.json, &["name", "translation", "rotation", "scale", "matrix", "extras"]);
        let camera = file::at(&document["cameras"], &self.json["camera"]);
        if camera.is_object() {
            kept["camera"] = camera.clone();
        }
        let light = file::at(&document["extensions"][LIGHTS]["lights"], &self.json["extensions"][LIGHTS]["light"]);
        if light.is_object() && !self.is_hidden {
            kept["extensions"][LIGHTS]["light"] = light.clone();
        }
        if self.json["extensions"][VISIBILITY]["visible"] == false {
            kept["extensions"][VISIBILITY]["visible"] = false.into();
        }
        kept.to_string()
    }
}

fn too_many_nodes() -> Fault {
    let error = Diagnostic::error(format!("it has more than the limit of {NODE_LIMIT} nodes and instances"));
    error.remedy("divide it into several levels, or leave out its smallest props").into()
}

/// The number of the default scene, or of the first.
pub fn scene_number(root: &Root) -> usize {
    root.scene.map_or(0, |scene| scene.value())
}

/// The nodes of that scene, or else all that have no parent.
fn tops(root: &Root) -> Result<Vec<Index<Node>>, Fault> {
    if let Some(scene) = root.scene.map(|scene| item(root, scene, "scene")).transpose()?.or(root.scenes.first()) {
        return Ok(scene.nodes.clone());
    }
    let mut is_top = vec![true; root.nodes.len()];
    for child in root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
        if let Some(is_top) = is_top.get_mut(child.value()) {
            *is_top = false;
        }
    }
    Ok((0..).zip(is_top).filter(|&(_, is_top)| is_top).map(|(index, _)| Index::new(index)).collect())
}

fn own_transform(node: &Node) -> DAffine3 {
    match node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(&matrix.map(f64::from))),
        None => {
            let rotation = node.rotation.unwrap_or_default().0;
            transform(node.scale.unwrap_or([1.0; 3]), rotation, node.translation.unwrap_or_default())
        }
    }
}

fn transform(scale: [f32; 3], rotation: [f32; 4], translation: [f32; 3]) -> DAffine3 {
    // Rounded quaternions are not of unit length, which would tilt walls that were turned by a right angle.
    let rotation = DQuat::from_vec4(glam::Vec4::from(rotation).as_dvec4().normalize_or(glam::DVec4::W));
    let [scale, translation] = [scale, translation].map(|vector| DVec3::from(vector.map(f64::from)));
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

/// The attributes that repeat a node's mesh.
fn instancing(data: &Data, node: &Value) -> Result<Vec<Attribute>, Fault> {
    let mut attributes: Vec<Attribute> = Vec::new();
    for (name, index) in node["extensions"][INSTANCING]["attributes"].as_object().into_iter().flatten() {
        let Some(index) = accessor(index) else { continue };
        if data.count(index)? > NODE_LIMIT {
            return Err(too_many_nodes());
        }
        let attribute = data.attribute(name, index)?;
        if attributes.first().is_some_and(|first| first.len() != attribute.len()) {
            return Err(damaged(format!("accessor {index} has the wrong number of instances")));
        }
        attributes.extend(Some(attribute).filter(|attribute| attribute.width <= 4));
    }
    Ok(attributes)
}
