//! What the name of an object, a mesh or a material asks for.

use crate::map::starts_with;
use portcullis_format::SurfaceFlags;

/// What a name makes of a mesh. Where several names disagree, the last of these wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// Drawn and solid.
    #[default]
    Plain,
    /// The same, and still solid when it is hidden.
    Solid,
    /// Solid, and not drawn.
    Collider,
    /// It divides the rooms, and is neither drawn nor solid.
    Hint,
    /// It is for another program, such as a navigation mesh. Its children stay.
    Foreign,
    /// It is left out, with its children.
    Omitted,
}

/// Godot's import hints.
const SUFFIXES: [(&str, Purpose); 7] = [
    ("noimp", Purpose::Omitted),
    ("navmesh", Purpose::Foreign),
    ("occonly", Purpose::Foreign),
    ("colonly", Purpose::Collider),
    ("convcolonly", Purpose::Collider),
    ("col", Purpose::Solid),
    ("convcol", Purpose::Solid),
];

impl Purpose {
    /// `hint`, `Hint.001` and `hint_door` are hints.
    pub fn of_material(name: &[u8]) -> Self {
        let is_hint = starts_with(name, "hint") && !name.get(4).is_some_and(u8::is_ascii_alphabetic);
        if is_hint { Self::Hint } else { Self::Plain }
    }

    /// As in Godot, a suffix follows `-` or `_` and may have a copy's number after it, or follows `$` anywhere.
    pub fn of_object(name: &[u8]) -> Self {
        let lower = String::from_utf8_lossy(name).to_ascii_lowercase();
        let stem = lower.trim_end_matches(|letter: char| letter.is_ascii_digit() || matches!(letter, '.' | '_' | ' '));
        let has = |suffix: &str| {
            stem.strip_suffix(suffix).is_some_and(|rest| rest.ends_with(['-', '_']))
                || stem.split('$').skip(1).any(|part| part.starts_with(suffix))
        };
        let by_suffix = SUFFIXES.iter().find(|(suffix, _)| has(suffix)).map(|&(_, purpose)| purpose);
        by_suffix.unwrap_or_default().max(Self::of_material(name))
    }

    pub fn is_left_out(self) -> bool {
        self >= Self::Foreign
    }

    pub fn surface_flags(self) -> SurfaceFlags {
        match self {
            Self::Hint => SurfaceFlags::HINT | SurfaceFlags::NO_DRAW,
            Self::Collider => SurfaceFlags::NO_DRAW,
            _ => SurfaceFlags::empty(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Purpose::{self, *};

    #[test]
    fn suffixes_are_read_as_godot_reads_them() {
        let names = [
            ("Wall-col", Solid),
            ("Ramp-ColOnly.001", Collider),
            ("ramp_colonly2", Collider),
            ("a$colonly b", Collider),
            ("Sketch-noimp", Omitted),
            ("hint-noimp", Omitted),
            ("Hint.001", Hint),
            ("protocol", Plain),
            ("wall-column", Plain),
            ("a-noimp-b", Plain),
            ("hinterland", Plain),
        ];
        for (name, purpose) in names {
            assert_eq!(Purpose::of_object(name.as_bytes()), purpose, "{name}");
        }
    }
}
