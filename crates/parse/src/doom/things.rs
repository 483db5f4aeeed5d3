//! Things as entities.

use super::level::Level;
use super::plan::Plan;
use super::rooms::Room;
use crate::mesh::{ORIGIN_HEIGHT, Soup, Thing};

const PLAYER: u16 = 1;

pub fn add(level: &Level, plan: &Plan, rooms: &[Option<Room>], soup: &mut Soup) {
    // The game puts the player at the last of several starts, and dolls at the others.
    let start = level.things.iter().rposition(|thing| thing.kind == PLAYER);
    for (index, thing) in level.things.iter().enumerate() {
        let room = plan.regions_at(thing.place).into_iter().find_map(|region| rooms[region]);
        let floor = room.map_or(0, |room| level.sectors[room.felt].floor.max(level.sectors[room.shown].floor));
        let class = match thing.kind {
            PLAYER if start == Some(index) => "info_player_start",
            2..=4 => "info_player_coop",
            11 => "info_player_deathmatch",
            14 => "info_teleport_destination",
            _ => "doom_thing",
        };
        let entity =
            Thing::new(class).with_vector("origin", thing.place.as_vec2().extend(floor as f32 + ORIGIN_HEIGHT));
        soup.things.push(entity.with("angle", thing.angle).with("type", thing.kind).with("spawnflags", thing.flags));
    }
}
