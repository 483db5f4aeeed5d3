//! What the runtime assumes of entities by their class. A game that knows better makes its own [`Object`](crate::Object)s.

use crate::EntityView;

/// Brush entities that games neither draw nor collide with, by the start of their class name.
const VOLUMES: [&str; 7] =
    ["trigger", "func_ladder", "func_areaportal", "func_buyzone", "func_bomb_target", "func_monsterclip", "env_"];

/// Brush entities that games draw but let things pass through.
const PASSABLE: [&str; 2] = ["func_illusionary", "func_water"];

/// How good a place the player has to start from: lower is better, and `None` is no start.
pub(crate) fn start_rank(class: &str) -> Option<u8> {
    match class {
        "info_player_start" => Some(0),
        "info_player_deathmatch" => Some(1),
        _ => class.starts_with("info_player_").then_some(2),
    }
}

pub(crate) fn is_drawn(class: &str) -> bool {
    !VOLUMES.iter().any(|start| class.starts_with(start))
}

/// Whether games blend the entity's model, by Quake's key or by Half-Life's.
pub(crate) fn is_see_through(entity: &EntityView) -> bool {
    entity.number("alpha").is_some_and(|alpha| alpha != 0.0 && alpha < 1.0) || entity.flag("rendermode")
}

pub(crate) fn is_solid(class: &str) -> bool {
    is_drawn(class) && !PASSABLE.iter().any(|start| class.starts_with(start))
}
