//! Meshes that a skin or morph targets bend, as they are at rest.

use super::data::Data;
use super::nodes::{Hierarchy, Placed};
use super::{Fault, item};
use crate::mesh::original::{Mesh, Primitive};
use glam::{DAffine3, DMat4, DVec3, Vec3};

/// How a node bends its mesh.
pub struct Pose {
    /// For each morph target.
    weights: Vec<f32>,
    /// For each joint, from the mesh's coordinates to the node's.
    joints: Vec<DMat4>,
}

impl Pose {
    /// `None` if the node shows its mesh as it is.
    pub fn of(data: &Data, hierarchy: &Hierarchy, place: &Placed, mesh: usize) -> Result<Option<Self>, Fault> {
        let weights = place.node.weights.as_ref().or(data.root.meshes[mesh].weights.as_ref());
        let weights = weights.filter(|weights| weights.iter().any(|&weight| weight != 0.0));
        let mut joints = Vec::new();
        // A skin takes no notice of its node's transform, so that is undone.
        let to_node = place.transform.inverse();
        if let Some(skin) = place.node.skin.filter(|_| to_node.is_finite()) {
            let skin = item(data.root, skin, "skin")?;
            let binds = skin.inverse_bind_matrices.map(|matrices| data.read::<16>(matrices)).transpose()?;
            let bind = |index: usize| Some(DMat4::from_cols_array(binds.as_ref()?.get(index)?));
            for (index, joint) in skin.joints.iter().enumerate() {
                let moved = hierarchy.transform_of(*joint).map(|joint| DMat4::from(to_node * joint));
                joints.push(moved.map_or(DMat4::IDENTITY, |moved| moved * bind(index).unwrap_or_default()));
            }
        }
        Ok((weights.is_some() || !joints.is_empty())
            .then(|| Self { weights: weights.cloned().unwrap_or_default(), joints }))
    }

    pub fn bend(&self, mesh: &Mesh) -> Mesh {
        let mut mesh = mesh.clone();
        for primitive in &mut mesh.primitives {
            self.morph(primitive);
            self.skin(primitive);
        }
        mesh
    }

    fn morph(&self, primitive: &mut Primitive) {
        let (targets, mut own): (Vec<_>, Vec<_>) =
            primitive.attributes.drain(..).partition(|attribute| attribute.name.contains('/'));
        for target in &targets {
            let Some((number, name)) = target.name.split_once('/') else { continue };
            let weight = number.parse().ok().and_then(|number: usize| self.weights.get(number));
            let Some((weight, attribute)) = weight.zip(own.iter_mut().find(|own| own.name == name)) else { continue };
            let elements = attribute.numbers.chunks_mut(attribute.width).zip(target.numbers.chunks(target.width));
            for (number, change) in elements.flat_map(|(element, change)| element.iter_mut().zip(change)) {
                *number += weight * change;
            }
        }
        primitive.attributes = own;
    }

    fn skin(&self, primitive: &mut Primitive) {
        let transforms = self.vertex_transforms(primitive);
        for attribute in primitive.attributes.iter_mut().filter(|attribute| attribute.width >= 3) {
            let bend: fn(&DAffine3, DVec3) -> DVec3 = match attribute.name.as_str() {
                "POSITION" => |transform, point| transform.transform_point3(point),
                "NORMAL" => |transform, normal| (transform.matrix3.inverse().transpose() * normal).normalize_or_zero(),
                "TANGENT" => |transform, tangent| (transform.matrix3 * tangent).normalize_or_zero(),
                _ => continue,
            };
            for (element, transform) in attribute.numbers.chunks_mut(attribute.width).zip(&transforms) {
                bend(transform, Vec3::from_slice(element).as_dvec3()).as_vec3().write_to_slice(element);
            }
        }
    }

    /// For each vertex, the weighted mean of its joints.
    fn vertex_transforms(&self, primitive: &Primitive) -> Vec<DAffine3> {
        let set =
            |set| primitive.attribute(&format!("JOINTS_{set}")).zip(primitive.attribute(&format!("WEIGHTS_{set}")));
        let sets: Vec<_> = (0..).map_while(set).collect();
        let of_vertex = |vertex: usize| {
            let mut sum = DMat4::ZERO;
            for (joints, weights) in &sets {
                for (joint, weight) in joints.get(vertex, [0.0; 4]).into_iter().zip(weights.get(vertex, [0.0; 4])) {
                    sum += self.joints.get(joint as usize).map_or(DMat4::ZERO, |&joint| joint * f64::from(weight));
                }
            }
            let total = sum.w_axis.w;
            if total > 0.0 { DAffine3::from_mat4(sum / total) } else { DAffine3::IDENTITY }
        };
        (0..primitive.attributes[0].len()).map(of_vertex).collect()
    }
}

/// Drops the attributes that only say how a mesh bends.
pub fn make_rigid(mesh: &mut Mesh) {
    let bends = |name: &str| name.contains('/') || name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
    for primitive in &mut mesh.primitives {
        primitive.attributes.retain(|attribute| !bends(&attribute.name));
    }
}
