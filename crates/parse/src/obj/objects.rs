//! Keeps an OBJ file's objects, with their names, for export.

use crate::Up;
use crate::mesh::original::{Attribute, Instance, Mesh, Node, Primitive};
use crate::mesh::{Facet, Soup, UNITS_PER_METRE};
use glam::{DAffine3, Vec3};
use portcullis_format::{ModelId, WHITE, unpack_colour};
use rustc_hash::FxHashMap;
use serde_json::json;

/// `objects` has each one's name and first facet. A level that is all one object is exported by rooms.
pub fn keep(objects: &[(&[u8], usize)], soup: &mut Soup) {
    if objects.len() < 2 && !soup.is_prop {
        return;
    }
    let objects = [&[(b"object".as_slice(), 0)], objects].concat();
    let placement = DAffine3::from_mat3(Up::Y.to_map() * UNITS_PER_METRE);
    soup.original.json = json!({ "name": soup.file }).to_string();
    soup.original.placement = placement;
    let ends = objects.iter().map(|&(_, first)| first).skip(1).chain([soup.facets.len()]);
    for (&(name, first), end) in objects.iter().zip(ends).filter(|&(&(_, first), end)| first < end) {
        let facets = &mut soup.facets[first..end];
        facets.sort_by_key(|facet| facet.look);
        for (facet, number) in facets.iter_mut().zip(0..) {
            facet.number = number;
        }
        let json = json!({ "name": String::from_utf8_lossy(name) }).to_string();
        let primitives = facets.chunk_by(|a, b| a.look == b.look).map(primitive).collect();
        let mesh = soup.original.meshes.len();
        let instances = vec![Instance { mesh, placement, model: ModelId::WORLD, facets: first..end }];
        soup.original.meshes.push(Mesh { json: json.clone(), primitives });
        soup.original.nodes.push(Node { json, instances, ..Node::default() });
    }
}

/// In glTF's axes and units.
fn primitive(facets: &[Facet]) -> Primitive {
    let y_up = |vector: Vec3| Vec3::new(vector.x, vector.z, 0.0 - vector.y);
    let mut attributes = [("POSITION", 3), ("NORMAL", 3), ("TEXCOORD_0", 2), ("COLOR_0", 4)]
        .map(|(name, width)| Attribute { name: name.into(), width, numbers: Vec::new() });
    let mut known = FxHashMap::default();
    let mut indices = Vec::with_capacity(3 * facets.len());
    for facet in facets {
        let [a, b, c] = facet.corners;
        let flat = (b - a).cross(c - a).normalize_or(Vec3::Z);
        for corner in 0..3 {
            let position = y_up(facet.corners[corner]) / UNITS_PER_METRE as f32;
            let normal = y_up(facet.normals[corner].normalize_or(flat));
            let uv = facet.uvs.unwrap_or_default()[corner];
            let colour = facet.colours.map_or(WHITE, |colours| colours[corner]);
            let key = (
                position.to_array().map(f32::to_bits),
                normal.to_array().map(f32::to_bits),
                uv.to_array().map(f32::to_bits),
                colour,
            );
            let next = known.len() as u32;
            indices.push(*known.entry(key).or_insert_with(|| {
                attributes[0].numbers.extend(position.to_array());
                attributes[1].numbers.extend(normal.to_array());
                attributes[2].numbers.extend(uv.to_array());
                attributes[3].numbers.extend(unpack_colour(colour).to_array());
                next
            }));
        }
    }
    let count = 3 + usize::from(facets.iter().any(|facet| facet.colours.is_some()));
    Primitive {
        json: "{}".into(),
        look: facets[0].look,
        indices,
        attributes: attributes.into_iter().take(count).collect(),
    }
}
