//! Which engine loads the maps of which game.

use crate::bsp::Engine;
use crate::parse::Game;

const ENGINES: [(Game, Engine); 3] =
    [(Game::Quake, Engine::Quake), (Game::HalfLife, Engine::HalfLife), (Game::Quake2, Engine::Quake2)];

/// The engine that loads the maps of `game`; `None` if its BSP cannot be written.
pub fn engine_of(game: Game) -> Option<Engine> {
    ENGINES.into_iter().find(|&(own, _)| own == game).map(|(_, engine)| engine)
}

/// The game whose conventions a BSP for `engine` follows.
pub fn game_of(engine: Engine) -> Game {
    ENGINES.into_iter().find(|&(_, own)| own == engine).map_or(Game::Quake, |(game, _)| game)
}
