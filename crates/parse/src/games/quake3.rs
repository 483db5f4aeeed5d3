//! Quake 3. The names of the `common/` shaders and the detail flag decide.

use super::meaning::{CLIP, Fill, Meaning};
use super::{DefaultFalloff, Rules, quake, quake2};
use crate::lights::keys::{ANY, Keys};
use portcullis_format::lights::Falloff;
use portcullis_format::{Contents, MaterialFlags};

pub const RULES: Rules = Rules {
    meaning_of_name: |path, base| by_name(path.trim_start_matches("textures/"), base),
    with_flags: |named, tail| Meaning { is_detail: quake2::is_detail(tail), ..named },
    first_side_decides: false,
    has_quake_engine: false,
    // Much of the light comes from glowing surfaces that the map alone does not describe.
    default_minimum: 128.0,
    default_falloff,
    ..quake::RULES
};

/// The inverse square, as bright as the game shows it, unless the light is flagged linear.
fn default_falloff(light: Keys) -> Option<DefaultFalloff> {
    let is_linear = light.number("spawnflags", ANY).is_some_and(|flags| flags as u32 & 1 != 0);
    (light.is_class("light") && !is_linear).then_some(DefaultFalloff { falloff: Falloff::InverseSquare, fade: 0.75 })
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
