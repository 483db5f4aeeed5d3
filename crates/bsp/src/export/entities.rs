//! The entity lump.

use portcullis_format::stage::Diagnostic;
use portcullis_format::{EntityFlags, EntityId, Scene, SourceLine};

/// In bytes, the longest key and the longest value that fit the engines' buffers.
const KEY_LIMIT: usize = 255;
const VALUE_LIMIT: usize = 1023;

/// Each of `area_portals` gets its number among those, from 1, as its `style`.
pub(super) fn lump(scene: &Scene, area_portals: &[EntityId], diagnostics: &mut Vec<Diagnostic>) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, entity) in scene.entities.iter().enumerate() {
        // A game would try to load a model's file. It removes an `info_null`, and passes over keys that start with `_`.
        let is_merged = entity.flags.contains(EntityFlags::MERGED);
        let is_model = scene.value(entity, "classname").is_some_and(|class| class.eq_ignore_ascii_case(b"misc_model"));
        if is_merged && !is_model {
            continue;
        }
        let portal = area_portals.binary_search(&EntityId::new(index)).ok();
        text.extend(b"{\n");
        if is_merged {
            text.extend(b"\"classname\" \"info_null\"\n");
        }
        for property in entity.properties.of(&scene.properties) {
            let mut key = engine_text(property.key.of(&scene.text), false);
            if portal.is_some() && key == b"style" {
                continue;
            }
            if is_merged && !key.starts_with(b"_") {
                key.insert(0, b'_');
            }
            let value = property.value.of(&scene.text);
            let mut value = engine_text(value, !names_a_file(&key, value));
            if key.len() > KEY_LIMIT || value.len() > VALUE_LIMIT {
                key.truncate(KEY_LIMIT);
                value.truncate(VALUE_LIMIT);
                let message = format!(
                    "`{}` is cut short, since engines hold {KEY_LIMIT} bytes of a key and {VALUE_LIMIT} of a value",
                    key[..key.len().min(64)].escape_ascii()
                );
                let place = scene.place(SourceLine { line: property.line, ..entity.source });
                diagnostics.push(Diagnostic::warning(message).at(place).remedy("shorten it"));
            }
            text.extend([&b"\""[..], &key, b"\" \"", &value, b"\"\n"].concat());
        }
        if let Some(place) = portal {
            text.extend(format!("\"style\" \"{}\"\n", place + 1).bytes());
        }
        text.extend(b"}\n");
    }
    text.push(0);
    text
}

/// Whether a backslash in this value parts folders, and so starts no escape.
fn names_a_file(key: &[u8], value: &[u8]) -> bool {
    let has_extension = matches!(value, [.., b'.', a, b, _] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
    key != b"message" && (has_extension || key.starts_with(b"_") || key == b"wad")
}

/// `written` as engines can read it. They know no escape but `\n`: a quote would end the string, and a zero the lump.
///
/// In text that `is_shown` to players, `\b` switches to and from the gold letters, which have their high bit set.
fn engine_text(mut written: &[u8], is_shown: bool) -> Vec<u8> {
    let mut text = Vec::with_capacity(written.len());
    let mut gold = 0;
    loop {
        written = match written {
            [] => return text,
            [b'\\', b'b', rest @ ..] if is_shown => {
                gold ^= 0x80;
                rest
            }
            [b'\\', second @ (b'\\' | b'n'), rest @ ..] => {
                text.extend([b'\\', *second]);
                rest
            }
            [b'\\', b'"', rest @ ..] | [b'"', rest @ ..] => {
                text.push(b'\'' | gold);
                rest
            }
            [byte, rest @ ..] => {
                text.push(if *byte == 0 { b' ' } else { byte | gold });
                rest
            }
        };
    }
}
