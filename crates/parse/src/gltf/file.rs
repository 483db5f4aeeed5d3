//! Splits a file into its JSON and its binary part.

use super::{Fault, damaged};
use crate::map::shown;
use gltf::json::Root;
use portcullis_format::stage::Diagnostic;
use serde::Deserialize;
use serde_json::{Value, json};
use std::borrow::Cow;

pub struct File<'a> {
    /// All that it says, but for its animations.
    pub document: Value,
    /// The same with types, but for its cameras.
    pub root: Root,
    /// The buffer inside a binary file.
    pub binary: Option<Cow<'a, [u8]>>,
}

pub fn open(source: &[u8]) -> Result<File<'_>, Fault> {
    let (json, binary) = match source {
        [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..] => return Err(damaged("its header gives no length")),
        [b'g', b'l', b'T', b'F', ..] => split(source)?,
        _ => (source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source), None),
    };
    let json = String::from_utf8_lossy(json);
    let json = json.trim_end_matches('\0');
    let not_gltf = |error: serde_json::Error| damaged(format!("it is not glTF: {error}"));
    let mut members: serde_json::Map<String, Value> = serde_json::from_str(json).map_err(|error| {
        if json.contains('\0') {
            return Diagnostic::error("it is not JSON, and may be UTF-16").remedy("save it as UTF-8").into();
        }
        not_gltf(error)
    })?;
    // The types refuse some valid animations and cameras, and a level needs nothing of either.
    members.shift_remove("animations");
    let cameras = members.shift_remove("cameras");
    let mut document = Value::Object(members);
    if let Some(version) = document["asset"]["version"].as_str().filter(|version| !version.starts_with('2')) {
        return Err(old_version(version));
    }
    make_integers(&mut document);
    for scene in document.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten() {
        scene.as_object_mut().map(|scene| scene.entry("nodes").or_insert(json!([])));
    }
    let root = Root::deserialize(&document).map_err(not_gltf)?;
    document["cameras"] = cameras.unwrap_or_default();
    Ok(File { document, root, binary: binary.map(Cow::Borrowed) })
}

/// The JSON and the buffer of a binary file. Chunks of other kinds are passed over.
fn split(source: &[u8]) -> Result<(&[u8], Option<&[u8]>), Fault> {
    let cut_short = || damaged("it is cut short or malformed");
    let [_, version, length] = crate::textures::picture::words(source, 0).map_err(|_| cut_short())?;
    if version != 2 {
        return Err(old_version(&version.to_string()));
    }
    let mut rest = source.get(12..length as usize).ok_or_else(cut_short)?;
    let mut json = None;
    let mut binary = None;
    while let Some((&[a, b, c, d, ref kind @ ..], after)) = rest.split_first_chunk::<8>() {
        let chunk;
        (chunk, rest) = after.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize).ok_or_else(cut_short)?;
        match kind {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
    }
    Ok((json.ok_or_else(cut_short)?, binary))
}

fn old_version(version: &str) -> Fault {
    Diagnostic::error(format!("its version is {}", shown(version.as_bytes()))).remedy("export it as glTF 2.0").into()
}

/// An integer may be written as `5126.0` or `1e3`. Extras are the artist's, and stay as they are.
fn make_integers(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
            if let Some(whole) = whole {
                *value = (whole as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(members) => {
            for (_, member) in members.iter_mut().filter(|(key, _)| *key != "extras") {
                make_integers(member);
            }
        }
        _ => {}
    }
}

/// The member of `array` whose number is `index`, or null.
pub fn at<'a>(array: &'a Value, index: &Value) -> &'a Value {
    number(index).map_or(&Value::Null, |index| &array[index])
}

pub fn number(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

/// The members of `object` that have these keys. What Portcullis put in its extras is left out.
pub fn only(object: &Value, keys: &[&str]) -> Value {
    let mut kept = Value::from_iter(keys.iter().filter_map(|&key| Some((key, object.get(key)?.clone()))));
    if let Some(extras) = kept.get_mut("extras").and_then(Value::as_object_mut) {
        extras.shift_remove("portcullis");
    }
    kept
}
