//! Quake 3. Shader scripts and the detail flag decide, and names stand in for the scripts that are missing.

use super::meaning::{CLIP, Fill, Meaning};
use super::{DefaultFalloff, Rules, quake, quake2};
use crate::lights::keys::{ANY, Keys};
use crate::lights::q3map;
use crate::shaders::Shader;
use portcullis_format::lights::Falloff;
use portcullis_format::{Contents, MaterialFlags, SurfaceFlags};

pub const RULES: Rules = Rules {
    meaning_of_name: |path, base| by_name(path.trim_start_matches("textures/"), base),
    with_flags: |named, tail| Meaning { is_detail: named.is_detail || quake2::is_detail(tail), ..named },
    meaning_of_shader: Some(by_shader),
    first_side_decides: false,
    has_quake_engine: false,
    light: &q3map::LIGHT,
    // Much of the light comes from shaders, and their scripts may be missing.
    default_minimum: 128.0,
    default_falloff,
    ..quake::RULES
};

/// The inverse square, as bright as the game shows it, unless the light is flagged linear.
fn default_falloff(light: Keys) -> Option<DefaultFalloff> {
    let is_linear = light.number("spawnflags", ANY).is_some_and(|flags| flags as u32 & 1 != 0);
    (light.is_class("light") && !is_linear).then_some(DefaultFalloff { falloff: Falloff::InverseSquare, fade: 0.75 })
}

fn by_shader(shader: &Shader) -> Meaning {
    let is_drawn = !shader.has("nodraw");
    let fill = fill(shader, is_drawn);
    let mut meaning = match fill {
        Fill::With(Contents::SKY) => Meaning::sky(),
        Fill::With(contents) if is_drawn && !(CLIP | Contents::AREA_PORTAL).intersects(contents) => {
            Meaning::drawn(contents, look(shader, contents))
        }
        _ => Meaning::hidden(fill),
    };
    if shader.has("nolightmap") && !shader.stages.iter().any(|stage| stage.is_lit_by_vertex) {
        meaning.surface |= SurfaceFlags::UNLIT;
    }
    meaning.is_detail = shader.has("detail");
    meaning.is_two_sided = shader.is_two_sided && is_drawn;
    meaning
}

/// What a brush with this shader holds.
fn fill(shader: &Shader, is_drawn: bool) -> Fill {
    let has_any = |parameters: &[&str]| parameters.iter().any(|parameter| shader.has(parameter));
    let mut clip = Contents::empty();
    clip.set(Contents::PLAYER_CLIP, shader.has("playerclip"));
    clip.set(Contents::MONSTER_CLIP, has_any(&["monsterclip", "botclip"]));

    if shader.has("origin") {
        Fill::Origin
    } else if shader.has("hint") {
        Fill::Hint
    } else if shader.has("areaportal") {
        Fill::With(Contents::AREA_PORTAL)
    } else if has_any(&["water", "slime", "lava"]) {
        Meaning::liquid(|word| shader.has(word)).fill
    } else if has_any(&["skip", "fog", "nodrop", "clusterportal", "donotenter", "antiportal", "lightgrid"]) {
        Fill::Silent
    } else if shader.has("sky") {
        Fill::With(Contents::SKY)
    } else if !clip.is_empty() && !is_drawn {
        Fill::With(clip)
    } else if clip.contains(Contents::PLAYER_CLIP) {
        // A grate that is seen and stops players.
        Fill::With(Contents::FENCE)
    } else if shader.has("nonsolid") || !clip.is_empty() {
        if is_drawn { Fill::With(Contents::ILLUSIONARY) } else { Fill::Open }
    } else if shader.has("trans") {
        Fill::With(Contents::FENCE)
    } else if is_drawn {
        Fill::With(Contents::SOLID)
    } else {
        Fill::Backing
    }
}

/// How a side of a brush with these `contents` is drawn. Only the first stage can let what lies behind show.
fn look(shader: &Shader, contents: Contents) -> MaterialFlags {
    let mut flags = MaterialFlags::empty();
    flags.set(MaterialFlags::LIQUID, contents.intersects(Contents::LIQUID));
    match shader.stages.first() {
        Some(stage) if stage.is_alpha_tested => flags | MaterialFlags::ALPHA_TESTED,
        // Behind a solid wall there is nothing to show.
        Some(stage) if stage.is_blended && contents != Contents::SOLID => flags | MaterialFlags::TRANSLUCENT,
        _ => flags,
    }
}

/// What the usual shader scripts say of these names.
fn by_name(path: &str, base: &str) -> Meaning {
    if path.starts_with("common/") {
        return Meaning::hidden(match base {
            "origin" => Fill::Origin,
            "hint" | "hintlocal" | "subtlehint" => Fill::Hint,
            "areaportal" => Fill::With(Contents::AREA_PORTAL),
            "botclip" | "monsterclip" => Fill::With(Contents::MONSTER_CLIP),
            "weapclip" | "missileclip" | "invisible" | "slick" | "cushion" | "nodrawsolid" => {
                Fill::With(Contents::FENCE)
            }
            "skip" | "hintskip" | "clusterportal" | "donotenter" | "antiportal" | "lightgrid" | "nodrop" => {
                Fill::Silent
            }
            "nodraw" | "nodrawnonsolid" | "trigger" => Fill::Open,
            "watercaulk" | "slimecaulk" | "lavacaulk" => Meaning::liquid(|word| base.contains(word)).fill,
            _ if base.contains("clip") || base.contains("ladder") => Fill::With(CLIP),
            _ if base.contains("caulk") => Fill::Backing,
            _ => return Meaning::wall(base),
        });
    }
    let has_word = |words: &[&str]| path.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.contains(&word));
    if path.starts_with("liquids") {
        Meaning::liquid(|word| base.contains(word))
    } else if has_word(&["sky", "skies", "skybox"]) {
        Meaning::sky()
    } else if path.starts_with("sfx/") && base.contains("fog") {
        Meaning::hidden(Fill::Silent)
    } else if base.contains("glass") {
        Meaning::drawn(Contents::FENCE, MaterialFlags::TRANSLUCENT)
    } else {
        Meaning::wall(base)
    }
}
