//! Places the meshes, as the facets and triggers of a soup.

use super::data::Data;
use super::entities::{Membership, Role};
use super::materials::{Mapping, Materials};
use super::nodes::{Hierarchy, Placed};
use super::pose::{self, Pose};
use super::{Fault, primitives};
use crate::mesh::original::{Instance, Mesh, Node, Primitive};
use crate::mesh::volumes::{self, Volume};
use crate::mesh::{self, Facet, Purpose, Soup};
use glam::{DAffine3, Vec2, Vec3, Vec4};
use portcullis_format::{ModelId, WHITE, pack_colour};

/// Adds to `soup` each node's triangles, and keeps the nodes and meshes that they came from.
pub fn place(
    data: &Data,
    hierarchy: &Hierarchy,
    memberships: &[Membership],
    materials: &mut Materials,
    soup: &mut Soup,
) -> Result<(), Fault> {
    let members = || hierarchy.placed.iter().zip(memberships);
    let mut chosen: Vec<_> = members().map(|(place, member)| built_mesh(place, member.role, soup.is_prop)).collect();
    let mut uses = vec![0; data.root.meshes.len()];
    for (place, mesh) in hierarchy.placed.iter().zip(&chosen) {
        if let Some(mesh) = *mesh {
            uses[mesh] += place.instance_count();
        }
    }
    let mut meshes = primitives::read(data, &uses, materials)?;
    for (place, chosen) in hierarchy.placed.iter().zip(&mut chosen) {
        *chosen = chosen.filter(|&mesh| !meshes[mesh].primitives.is_empty());
        if let Some(mesh) = chosen
            && let Some(pose) = Pose::of(data, hierarchy, place, *mesh)?
        {
            meshes.push(pose.bend(&meshes[*mesh]));
            *mesh = meshes.len() - 1;
        }
    }
    meshes.iter_mut().for_each(pose::make_rigid);
    let shapes: Vec<_> = meshes.iter().map(|mesh| facets_of(mesh, materials)).collect();
    if !soup.is_prop {
        give_models(members().zip(&chosen).filter(|(_, mesh)| mesh.is_some()).map(|((_, member), _)| member), soup);
    }

    // For each placed node, its number among those that are kept.
    let mut numbers = Vec::with_capacity(chosen.len());
    for ((place, member), mesh) in members().zip(chosen) {
        numbers.push(soup.original.nodes.len());
        if place.purpose == Purpose::Omitted {
            continue;
        }
        let mut node = Node {
            json: place.kept_json(data.document),
            parent: place.parent.map(|parent| numbers[parent]),
            entity: member.own.filter(|_| !soup.is_prop),
            ..Node::default()
        };
        if let Some(mesh) = mesh {
            let add = |transform| add_instance(place, member, mesh, &shapes[mesh], transform, soup);
            node.instances = place.instances().map(add).collect();
            node.attributes = place.instancing.clone();
        }
        soup.original.nodes.push(node);
    }
    soup.original.meshes = meshes;
    soup.shapes = shapes;
    Ok(())
}

/// The node's mesh, if it is part of the level.
fn built_mesh(place: &Placed, role: Role, is_prop: bool) -> Option<usize> {
    let is_wanted = match role {
        Role::Marker => false,
        Role::Trigger => !is_prop,
        _ => !place.is_hidden || place.purpose != Purpose::Plain,
    };
    place.mesh.filter(|_| is_wanted && !place.purpose.is_left_out())
}

/// Numbers the models of the entities that own the meshes of `members`.
fn give_models<'a>(members: impl Iterator<Item = &'a Membership>, soup: &mut Soup) {
    let with_model = members.filter(|member| matches!(member.role, Role::Model | Role::Trigger));
    let mut owners: Vec<_> = with_model.map(|member| member.owner.index()).filter(|&owner| owner > 0).collect();
    owners.sort_unstable();
    owners.dedup();
    for (owner, number) in owners.into_iter().zip(1..) {
        let thing = std::mem::take(&mut soup.things[owner]);
        soup.things[owner] = thing.with("model", format!("*{number}"));
        soup.things[owner].model = Some(ModelId(number));
    }
}

fn add_instance(
    place: &Placed,
    member: &Membership,
    mesh: usize,
    shape: &[Facet],
    transform: DAffine3,
    soup: &mut Soup,
) -> Instance {
    let owner = &soup.things[member.owner.index()];
    let model = owner.model.unwrap_or(ModelId::WORLD);
    let origin = owner.model.and(owner.origin()).unwrap_or_default();
    let placement = DAffine3::from_translation(-origin.as_dvec3()) * transform;
    let first = soup.facets.len();
    let moved = mesh::moved(shape, placement);
    if member.role == Role::Trigger {
        let sides = volumes::around(&moved.collect::<Vec<_>>(), placement).filter(|_| model != ModelId::WORLD);
        soup.volumes.extend(sides.map(|sides| Volume { sides, look: shape[0].look, model, entity: member.owner }));
        return Instance { mesh, placement, model, facets: first..first };
    }

    let purpose = if place.is_hidden { place.purpose.max(Purpose::Collider) } else { place.purpose };
    soup.facets.extend(moved);
    for facet in &mut soup.facets[first..] {
        facet.model = model;
        facet.serve(purpose);
        if let Role::Merged(flags) = member.role {
            facet.flags |= flags;
        }
        if member.role != Role::World {
            facet.keys = member.owner;
        }
    }
    Instance { mesh, placement, model, facets: first..soup.facets.len() }
}

/// In the mesh's own coordinates.
fn facets_of(mesh: &Mesh, materials: &mut Materials) -> Vec<Facet> {
    let mut facets = Vec::new();
    for primitive in &mesh.primitives {
        let first = facets.len();
        add_facets(primitive, materials, &mut facets);
        let is_faded = |facet: &Facet| facet.colours.iter().flatten().any(|colour| colour[3] < u16::MAX);
        if facets[first..].iter().any(is_faded) {
            materials.set_vertex_alpha(primitive.look);
        }
    }
    facets
}

fn add_facets(primitive: &Primitive, materials: &Materials, facets: &mut Vec<Facet>) {
    let paint = materials.paint(primitive.look);
    let positions = &primitive.attributes[0];
    let normals = primitive.attribute("NORMAL");
    let colours = primitive.attribute("COLOR_0");
    let coordinates = |mapping: Option<Mapping>| {
        mapping.and_then(|mapping| Some((mapping, primitive.attribute(&format!("TEXCOORD_{}", mapping.set))?)))
    };
    let own = coordinates(paint.mapping);
    let of_emission = coordinates(paint.emission_mapping);
    for triangle in primitive.indices.as_chunks::<3>().0 {
        let corners = triangle.map(|corner| corner as usize);
        let vectors = |attribute: &mesh::original::Attribute| corners.map(|at| Vec3::from(attribute.get(at, [0.0; 3])));
        let [uvs, emission_uvs] = [own, of_emission].map(|coordinates| {
            let (mapping, uvs) = coordinates?;
            let uv = |at| mapping.transform.transform_point2(Vec2::from(uvs.get(at, [0.0; 2])).as_dvec2());
            Some(mesh::near_zero_for(mapping.sampler, corners.map(uv)))
        });
        let colours = colours.map(|colours| {
            let colour = |at| Vec4::from(colours.get(at, [1.0; 4]));
            corners.map(|at| pack_colour(if paint.has_alpha { colour(at) } else { colour(at).with_w(1.0) }))
        });
        facets.push(Facet {
            corners: vectors(positions),
            normals: normals.map(vectors).unwrap_or_default(),
            uvs,
            emission_uvs,
            colours: colours.filter(|&colours| colours != [WHITE; 3]),
            number: facets.len() as u32,
            ..paint.plain
        });
    }
}
