//! The `.texinfo.json` that tells ericw-tools' `light` and `vis` the keys of the brushes that each face came from.

use portcullis_format::stage::{Diagnostic, Error, Place};
use portcullis_format::{Contents, Entity, Scene, Surface, SurfaceFlags};
use serde_json::{Map, Value, json};

/// How a key's text becomes a value.
#[derive(Clone, Copy)]
enum Reading {
    Number,
    Whole,
    Switch,
    /// True when the key is -1, and absent otherwise.
    Refusal,
    Colour,
    Text,
}

/// Each key, and its name in the file.
const KEYS: [(&str, &str, Reading); 25] = [
    ("_phong_angle_concave", "phong_angle_concave", Reading::Number),
    ("_phong_group", "phong_group", Reading::Whole),
    ("_minlight", "minlight", Reading::Number),
    ("_minlight", "no_minlight", Reading::Refusal),
    ("_maxlight", "maxlight", Reading::Number),
    ("_mincolor", "minlight_color", Reading::Colour),
    ("_minlight_color", "minlight_color", Reading::Colour),
    ("_shadow", "no_shadow", Reading::Refusal),
    ("_dirt", "no_dirt", Reading::Refusal),
    ("_bounce", "no_bounce", Reading::Refusal),
    ("_lightignore", "light_ignore", Reading::Switch),
    ("_light_twosided", "light_twosided", Reading::Switch),
    ("_light_alpha", "light_alpha", Reading::Number),
    ("_lightcolorscale", "lightcolorscale", Reading::Number),
    ("_minlight_mottle", "minlightMottle", Reading::Switch),
    ("_lmscale", "lmscale", Reading::Number),
    ("_world_units_per_luxel", "world_units_per_luxel", Reading::Number),
    ("_surflight_atten", "surflight_atten", Reading::Number),
    ("_surflight_rescale", "surflight_rescale", Reading::Switch),
    ("_surflight_color", "surflight_color", Reading::Colour),
    ("_surflight_style", "surflight_style", Reading::Whole),
    ("_surflight_targetname", "surflight_targetname", Reading::Text),
    ("_surflight_minlight_scale", "surflight_minlight_scale", Reading::Number),
    ("_surflight_group", "surflight_group", Reading::Whole),
    ("_object_channel_mask", "object_channel_mask", Reading::Whole),
];

/// Our own key, on the first texinfo. It says that the PVS will hide places that light reaches.
const VIS_BLOCKERS: &str = "level_has_vis_blockers";

/// In degrees, the sharpest crease that `_phong` alone smooths.
const PHONG_ANGLE: f64 = 89.0;

impl Reading {
    fn of(self, text: &str) -> Option<Value> {
        let numbers: Vec<f64> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
        let number = numbers.first().copied().filter(|number| number.is_finite());
        Some(match self {
            Self::Number => json!(number?.max(0.0)),
            Self::Whole => json!(number? as i32),
            Self::Switch => json!(number? != 0.0),
            Self::Refusal => number.filter(|&number| number == -1.0).map(|_| json!(true))?,
            Self::Colour => {
                let colour: &[f64; 3] = numbers.first_chunk()?;
                let scale = if colour.iter().all(|&channel| channel <= 1.0) { 255.0 } else { 1.0 };
                json!(colour.map(|channel| (channel * scale) as u8))
            }
            Self::Text => json!(text),
        })
    }
}

/// The file for texinfos made from `surfaces`; `None` if it would be empty.
pub(super) fn json<'a>(scene: &Scene, surfaces: impl Iterator<Item = &'a Surface>) -> Option<Vec<u8>> {
    let entries = surfaces.enumerate().map(|(index, surface)| (index.to_string(), keys(scene, surface)));
    let mut file: Map<_, _> =
        entries.filter(|(_, keys)| !keys.is_empty()).map(|(index, keys)| (index, keys.into())).collect();
    if scene.brushes.iter().any(|brush| brush.contents.contains(Contents::VIS_BLOCKER)) {
        file.entry("0").or_insert(json!({}))[VIS_BLOCKERS] = true.into();
    }
    (!file.is_empty()).then(|| Value::from(file).to_string().into_bytes())
}

/// A `.texinfo.json`, read. The default stands for a level that has none.
#[derive(Clone, Debug, Default)]
pub struct TexInfoKeys(Option<Map<String, Value>>);

impl TexInfoKeys {
    /// `name` is for messages.
    ///
    /// # Errors
    /// If `json` is not an object.
    pub fn read(name: &str, json: &[u8]) -> Result<Self, Error> {
        let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json);
        serde_json::from_slice(json).map(Self).map_err(|error| {
            let place = Place { file: name.to_owned(), line: error.line() as u32, column: None };
            Diagnostic::error(error.to_string()).at(place).remedy("compile the map again, or delete this file").into()
        })
    }

    /// The texinfos that make no ambient sound.
    pub fn silent(&self) -> Vec<u32> {
        let silent = self.0.iter().flatten().filter(|(_, keys)| is_set(&keys["noambient"]));
        silent.filter_map(|(index, _)| index.parse().ok()).collect()
    }

    pub(crate) fn has_vis_blockers(&self) -> bool {
        self.0.as_ref().and_then(|file| file.get("0")).is_some_and(|keys| is_set(&keys[VIS_BLOCKERS]))
    }

    /// The keys of a texinfo, as a map has them.
    pub(crate) fn of(&self, tex_info: u32, is_world_smooth: bool) -> Vec<(&'static str, String)> {
        let Some(file) = &self.0 else { return Vec::new() };
        let own = file.get(&tex_info.to_string()).unwrap_or(&Value::Null);
        let mut keys = Vec::new();
        for &(key, name, reading) in &KEYS {
            let value = match (reading, &own[name]) {
                (_, Value::Null) => continue,
                (Reading::Refusal, value) if !is_set(value) => continue,
                (Reading::Refusal, _) => "-1".to_owned(),
                (Reading::Switch, value) => u8::from(is_set(value)).to_string(),
                (_, Value::String(text)) => text.clone(),
                (_, value) => value.to_string().replace(['[', ',', ']'], " "),
            };
            keys.push((key, value));
        }
        // The file has the world's smoothing wherever that applies.
        if let Some(angle) = own["phong_angle"].as_f64().or(is_world_smooth.then_some(0.0)) {
            keys.extend([("_phong", "0".to_owned()), ("_phong_angle", angle.to_string())]);
        }
        keys
    }
}

fn is_set(value: &Value) -> bool {
    *value == true || *value == 1
}

fn keys(scene: &Scene, surface: &Surface) -> Map<String, Value> {
    let world = &scene.entities[0];
    let entity = &scene.entities[surface.keys.index()];
    let read = |entity: &Entity, key, reading: Reading| reading.of(&String::from_utf8_lossy(scene.value(entity, key)?));
    let number = |entity, key| read(entity, key, Reading::Number).and_then(|value| value.as_f64());
    // On the world, those keys are settings for the whole level.
    let own_keys = if surface.keys.0 == 0 { &[][..] } else { &KEYS };
    let mut keys: Map<_, _> = own_keys
        .iter()
        .filter_map(|&(key, name, reading)| Some((name.to_owned(), read(entity, key, reading)?)))
        .collect();

    let smoothing = |entity| {
        let angle = number(entity, "_phong_angle").filter(|&angle| angle > 0.0);
        angle.or(number(entity, "_phong").map(|phong| if phong > 0.0 { PHONG_ANGLE } else { 0.0 }))
    };
    let name = scene.materials[surface.material.index()].name.of(&scene.text);
    let mut properties = entity.properties.of(&scene.properties).iter();
    let is_excluded = properties.any(|property| {
        property.key.of(&scene.text).starts_with(b"_minlight_exclude")
            && property.value.of(&scene.text).eq_ignore_ascii_case(name)
    });
    let is_illusionary =
        scene.value(entity, "classname").is_some_and(|class| class.eq_ignore_ascii_case(b"func_detail_illusionary"));
    let derived = [
        ("no_shadow", (is_illusionary && number(entity, "_shadow") != Some(1.0)).then_some(Value::Bool(true))),
        ("phong_angle", smoothing(entity).or(smoothing(world)).filter(|&angle| angle > 0.0).map(Value::from)),
        ("no_minlight", is_excluded.then_some(Value::Bool(true))),
        ("noambient", surface.flags.contains(SurfaceFlags::NO_AMBIENT).then_some(Value::Bool(true))),
    ];
    keys.extend(derived.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
    keys
}
