//! Reads the entities' keys into typed lamps, suns and surfaces, so that the light stage knows no key and no game.

mod entities;
pub(crate) mod keys;
pub(crate) mod physical;
pub(crate) mod q3map;
pub(crate) mod qrad;
pub(crate) mod quake2;
mod rad_files;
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

pub use rad_files::add_texture_lights;

/// What the keys mean to one family of light compilers, and the settings that it starts from.
pub(crate) struct LightModel {
    /// Adds the lamps, suns and glowing surfaces that the entities ask for.
    add_entities: fn(&Reader, &Defaults, &mut Lights),
    /// The default of the world's `_range`.
    range: f32,
    /// The default of `_gamma`.
    gamma: f32,
    /// The default of `_bounce`.
    bounces: u32,
    /// The default of `_bouncescale`.
    bounce_scale: f32,
    /// The share of light that is reflected at a `_bouncescale` of 1, over that in Quake.
    bounce_unit: f32,
    /// The default of `_bouncecolorscale`.
    bounce_colour: f32,
    /// The default of `_bouncestyled`.
    bounces_styles: bool,
    /// The default of `_surflightscale` and `_surflightskyscale`.
    glow_scale: f32,
    /// A glowing surface's light on itself, over its strength.
    own_glow: f32,
    /// In degrees, the width of a spotlight that names none.
    cone: f32,
    /// The default of `_surflight_radiosity`.
    templates_glow: bool,
    /// The light that a `_minlight` of 1 stands for.
    minimum_unit: f32,
    /// The keys in which the world gives its least light.
    world_minimum_keys: &'static str,
    /// Whether textures give light by the `.rad` files beside the map.
    reads_rad_files: bool,
}

/// That of ericw-tools for Quake.
pub(crate) const QUAKE_LIGHT: LightModel = LightModel {
    add_entities: entities::add,
    range: 0.5,
    gamma: 1.0,
    bounces: 0,
    bounce_scale: 1.0,
    bounce_unit: 1.0,
    bounce_colour: 0.0,
    bounces_styles: false,
    glow_scale: 1.0,
    own_glow: 4.0,
    cone: 40.0,
    templates_glow: false,
    minimum_unit: 1.0,
    world_minimum_keys: "light|minlight",
    reads_rad_files: false,
};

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
        physical: None,
    };
    let add_entities = if physical::is_wanted(&reader) { physical::add } else { defaults.rules.light.add_entities };
    add_entities(&reader, &defaults, &mut lights);
    Built { value: lights, diagnostics: reader.finish() }
}
