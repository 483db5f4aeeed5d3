//! The vertices and triangles of meshes.

use super::data::{Data, accessor};
use super::extensions::DRACO;
use super::materials::Materials;
use super::{Fault, damaged, draco, file, item};
use crate::mesh::original::{Attribute, Mesh, Primitive};
use crate::mesh::{self, TRIANGLE_LIMIT};
use gltf::json::mesh::Mode;
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use rayon::prelude::*;
use serde_json::Value;

/// A primitive that has triangles.
struct Declared<'a> {
    mesh: usize,
    json: &'a Value,
    typed: &'a json::mesh::Primitive,
    triangles: usize,
}

/// The file's meshes, with no primitives in those that have no `uses`.
///
/// A morph target's attributes are named with its number, as in `0/POSITION`.
pub fn read(data: &Data, uses: &[usize], materials: &mut Materials) -> Result<Vec<Mesh>, Fault> {
    let mut declared = Vec::new();
    for (mesh, typed) in data.root.meshes.iter().enumerate().filter(|&(mesh, _)| uses[mesh] > 0) {
        for (index, typed) in typed.primitives.iter().enumerate() {
            let json = &data.document["meshes"][mesh]["primitives"][index];
            declared.push(Declared { mesh, json, typed, triangles: triangle_count(data, json, typed)? });
        }
    }
    declared.retain(|primitive| primitive.triangles > 0);
    let placed = declared.iter().map(|primitive| primitive.triangles.saturating_mul(uses[primitive.mesh]));
    if placed.fold(0, usize::saturating_add) > TRIANGLE_LIMIT {
        return Err(mesh::too_many_triangles().into());
    }

    let share_vertices = |a: &Declared, b: &Declared| {
        ["attributes", "targets", "extensions"].iter().all(|&key| a.json[key] == b.json[key])
    };
    let groups: Vec<Result<_, Fault>> =
        declared.par_chunk_by(share_vertices).map(|group| read_group(data, group)).collect();
    let primitives = groups.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
    let named = |index: usize| Mesh {
        json: file::only(&data.document["meshes"][index], &["name", "extras"]).to_string(),
        primitives: Vec::new(),
    };
    let mut meshes: Vec<_> = (0..uses.len()).map(named).collect();
    for (primitive, declared) in primitives.zip(&declared) {
        let look = materials.look(declared.typed.material)?;
        meshes[declared.mesh].primitives.push(Primitive { look, ..primitive });
    }
    Ok(meshes)
}

/// Points and lines have none.
fn triangle_count(data: &Data, json: &Value, typed: &json::mesh::Primitive) -> Result<usize, Fault> {
    let Some(positions) = accessor(&json["attributes"]["POSITION"]) else { return Ok(0) };
    let counted = typed.indices.unwrap_or(positions);
    let corners = if json["extensions"][DRACO].is_null() {
        data.count(counted)?
    } else {
        item(data.root, counted, "accessor")?.count.0.try_into().unwrap_or(usize::MAX)
    };
    Ok(match typed.mode {
        Valid(Mode::Triangles) => corners / 3,
        Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        _ => 0,
    })
}

/// Primitives that share their vertices. Each keeps only those that it uses.
fn read_group(data: &Data, group: &[Declared]) -> Result<Vec<Primitive>, Fault> {
    let first = &group[0];
    let compressed = first.json["extensions"].get(DRACO);
    let compressed = compressed.map(|extension| draco::Decoded::new(data, extension, first.triangles)).transpose()?;
    let attributes = read_attributes(data, first.json, compressed.as_ref())?;
    let count = attributes[0].len();
    let read = |declared: &Declared| {
        let mut indices = match &compressed {
            Some(compressed) => compressed.indices(),
            None => corners(data, declared)?,
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
            return Err(damaged(format!("a triangle names vertex {index}, of only {count}")));
        }
        let mut used = indices.clone();
        used.sort_unstable();
        used.dedup();
        if used.len() < count {
            for index in &mut indices {
                *index = used.partition_point(|used| used < index) as u32;
            }
        }
        let attributes = attributes.iter().map(|attribute| attribute.picked(&used)).collect();
        Ok(Primitive { json: file::only(declared.json, &["extras"]).to_string(), look: 0, indices, attributes })
    };
    group.iter().map(read).collect()
}

/// With the positions first. One that has fewer elements than those is left out.
fn read_attributes(data: &Data, json: &Value, compressed: Option<&draco::Decoded>) -> Result<Vec<Attribute>, Fault> {
    fn members(object: &Value, prefix: String) -> impl Iterator<Item = (String, Index<json::Accessor>)> {
        let members = object.as_object().into_iter().flatten();
        members.filter_map(move |(name, index)| Some((format!("{prefix}{name}"), accessor(index)?)))
    }
    let targets = json["targets"].as_array().into_iter().flatten().enumerate();
    let targets = targets.flat_map(|(number, target)| members(target, format!("{number}/")));
    let mut named: Vec<_> = members(&json["attributes"], String::new()).chain(targets).collect();
    named.sort_by_key(|(name, _)| name != "POSITION");

    let mut attributes: Vec<Attribute> = Vec::new();
    for (name, index) in named {
        let unpacked = compressed.map(|compressed| compressed.attribute(data, &name, index)).transpose()?.flatten();
        let attribute = unpacked.map_or_else(|| data.attribute(&name, index), Ok)?;
        match attributes.first() {
            None if attribute.width != 3 => {
                return Err(damaged(format!("accessor {index} has the wrong type for its use")));
            }
            Some(positions) if attribute.len() < positions.len() || attribute.width > 4 => {}
            _ => attributes.push(attribute),
        }
    }
    Ok(attributes)
}

/// Three vertices for each triangle.
fn corners(data: &Data, declared: &Declared) -> Result<Vec<u32>, Fault> {
    let indices = declared.typed.indices.map(|indices| data.read::<1>(indices)).transpose()?;
    let of_triangle = |triangle: usize| match declared.typed.mode {
        Valid(Mode::TriangleStrip) => [triangle, triangle + 1 + triangle % 2, triangle + 2 - triangle % 2],
        Valid(Mode::TriangleFan) => [triangle + 1, triangle + 2, 0],
        _ => [0, 1, 2].map(|corner| 3 * triangle + corner),
    };
    let vertex = |corner: usize| indices.as_ref().map_or(corner as u32, |indices| indices[corner][0] as u32);
    Ok((0..declared.triangles).flat_map(of_triangle).map(vertex).collect())
}
