//! Reads the entities' keys into typed lamps, suns and surfaces, so that the light stage knows no key and no game.

mod entities;
pub(crate) mod keys;
mod shading;
mod surfaces;
mod switches;
mod world;

use crate::Game;
use keys::Reader;
use portcullis_format::Scene;
use portcullis_format::lights::Lights;
use portcullis_format::stage::Built;
use world::Defaults;

/// All that the entities of `scene` say about light, by the rules of the game that it was read for.
///
/// A key that cannot be used gets a warning, and its default.
pub fn lights(scene: &Scene) -> Built<Lights> {
    let reader = Reader::new(scene);
    let defaults = Defaults::read(&reader, Game::of(scene).rules());
    let switches = switches::assign(&reader);
    let (shadings, surface_shadings) = shading::of_surfaces(&reader, &defaults);
    let mut lights = Lights {
        settings: world::settings(reader.world(), &defaults),
        lamps: Vec::new(),
        suns: world::suns(reader.world(), &defaults),
        surfaces: Vec::new(),
        shadings,
        surface_shadings,
        models: shading::of_models(&reader, &switches),
        shadowless_brushes: shading::shadowless_brushes(&reader),
        switches,
    };
    entities::add(&reader, &defaults, &mut lights);
    Built { value: lights, diagnostics: reader.finish() }
}
