//! Which nodes are entities, and what that makes of their meshes.

use super::data::Data;
use super::nodes::{self, Placed};
use super::{Fault, extras, lights, things};
use crate::mesh::{ORIGIN_HEIGHT, Purpose, Soup, Thing, short};
use glam::Vec3;
use portcullis_format::{EntityFlags, EntityId, TriangleFlags};

/// What an entity's class makes of the meshes on its node and below it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// They are part of the world.
    #[default]
    World,
    /// They join the world with these flags, and follow the entity's lighting keys.
    Merged(TriangleFlags),
    /// They are the entity's model.
    Model,
    /// Each is a convex volume of the entity's model.
    Trigger,
    /// The node's own mesh only shows the artist where the entity is.
    Marker,
}

impl Role {
    fn of(class: &str) -> Self {
        match class {
            "func_group" => Self::Merged(TriangleFlags::empty()),
            "func_detail_illusionary" => Self::Merged(TriangleFlags::LOOSE | TriangleFlags::INTANGIBLE),
            _ if class.starts_with("func_detail") => Self::Merged(TriangleFlags::LOOSE),
            _ if class.starts_with("trigger") || class == "func_ladder" => Self::Trigger,
            _ if class.starts_with("info_") || class == "path_corner" => Self::Marker,
            _ if class.starts_with("light") || class == "worldspawn" => Self::World,
            _ => Self::Model,
        }
    }
}

/// What a node has to do with entities.
#[derive(Clone, Copy, Default)]
pub struct Membership {
    /// The entity that was made of the node itself.
    pub own: Option<EntityId>,
    /// The entity that its mesh belongs to, and how.
    pub owner: EntityId,
    pub role: Role,
}

/// Adds the entities to `soup`, and gives each node's part in them.
///
/// `scale` is the map units in a metre, and `growth` its ratio to that of the level that the file was exported from.
pub fn read(
    data: &Data,
    placed: &[Placed],
    scale: f64,
    growth: f64,
    soup: &mut Soup,
) -> Result<Vec<Membership>, Fault> {
    let listed: Vec<_> = extras::listed_entities(data.document, growth).collect();
    let listed_count = listed.len();
    if listed.is_empty() {
        add_world_keys(soup, &data.document["scenes"][nodes::scene_number(data.root)]["extras"]);
    } else {
        soup.things = listed;
    }
    let mut memberships: Vec<Membership> = Vec::with_capacity(placed.len());
    for place in placed {
        let own = match extras::entity(place.json).filter(|&entity| entity < listed_count) {
            Some(entity) => Some(EntityId::new(entity)),
            None => add_entity(data, place, scale, soup)?,
        };
        let above = place.parent.map(|parent| memberships[parent]).filter(|above| above.role != Role::Marker);
        let role = own.map(|own| Role::of(soup.things[own.index()].class())).filter(|&role| role != Role::World);
        memberships.push(match own.zip(role) {
            Some((owner, role)) => Membership { own, owner, role },
            None => Membership { own, ..above.unwrap_or_default() },
        });
    }
    Ok(memberships)
}

fn add_world_keys(soup: &mut Soup, properties: &serde_json::Value) {
    soup.things[0] = extras::with_keys(soup.things[0].clone(), properties).with("classname", "worldspawn");
}

/// Adds the node's light, camera or custom properties as an entity, if it has any.
fn add_entity(data: &Data, place: &Placed, scale: f64, soup: &mut Soup) -> Result<Option<EntityId>, Fault> {
    if place.purpose == Purpose::Omitted {
        return Ok(None);
    }
    let light = if place.is_hidden { None } else { lights::light(data.root, place, scale)? };
    // Blender has custom properties on an object and on its mesh.
    let of_mesh = place.mesh.map(|mesh| &data.document["meshes"][mesh]["extras"]);
    let mut authored = [&place.json["extras"]].into_iter().chain(of_mesh).filter_map(|properties| {
        Some((properties["classname"].as_str().map(str::trim).filter(|class| !class.is_empty())?, properties))
    });
    let thing = match authored.next() {
        Some(("worldspawn", properties)) => {
            add_world_keys(soup, properties);
            None
        }
        Some((class, properties)) => Some(authored_entity(place, light, class, properties)),
        None => light.or_else(|| things::camera(place)),
    };
    let id = thing.is_some().then(|| EntityId::new(soup.things.len()));
    soup.things.extend(thing);
    Ok(id)
}

fn authored_entity(place: &Placed, light: Option<Thing>, class: &str, properties: &serde_json::Value) -> Thing {
    let is_start = class.starts_with("info_player_");
    let camera = things::camera(place);
    let origin = match &camera {
        Some(camera) if is_start => camera.origin().unwrap_or_default(),
        // An artist puts a start on the floor, and a player's origin is above its feet.
        None if is_start => place.origin() + Vec3::Z * ORIGIN_HEIGHT,
        _ => place.origin(),
    };
    let has_direction = light.is_some() || camera.is_some();
    let thing = light.or(camera).unwrap_or_else(|| place.thing(class));
    let mut thing = extras::with_keys(thing, properties).with("classname", class).with_vector("origin", origin);
    let role = Role::of(class);
    thing.flags.set(EntityFlags::MERGED, matches!(role, Role::Merged(_)));
    // A model's triangles are turned already, and a door's `angle` is the way that it opens.
    let is_point = role == Role::Marker || place.mesh.is_none() && place.node.children.is_none();
    let ahead = place.transform.matrix3.x_axis.as_vec3();
    let yaw = short(ahead.y.atan2(ahead.x).to_degrees());
    let is_unsaid = thing.value("angle").or(thing.value("angles")).is_none();
    if is_point && is_unsaid && !has_direction && yaw != 0.0 { thing.with("angle", yaw) } else { thing }
}
