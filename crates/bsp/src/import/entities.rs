//! The entity lump, read as engines read it.

use crate::lumps::Bsp;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{Entity, EntityFlags, FileId, ModelId, Property, Run, Scene, SourceLine};

/// Adds the entities of `bsp`. The lines that messages name are those of the lump.
pub(super) fn read(scene: &mut Scene, name: &str, bsp: &Bsp) -> Result<(), Error> {
    let file = Run::append(scene.text.to_mut(), format!("the entities of {name}").bytes());
    scene.files.to_mut().push(file);
    let text = bsp.entities.split(|&byte| byte == 0).next().unwrap_or_default();
    let mut source = SourceLine { file: FileId(0), line: 1 };
    let mut start = None;
    let mut key = None;
    let mut rest = text;
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        match (byte, start) {
            (b'\n', _) => source.line += 1,
            (b'/', _) => rest = &rest[rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())..],
            (b'{', None) => start = Some((scene.properties.len(), source)),
            (b'"', Some(_)) => {
                let string = quoted(&mut rest);
                source.line += string.iter().filter(|&&byte| byte == b'\n').count() as u32;
                let string = Run::append(scene.text.to_mut(), string.iter().copied());
                match key.take() {
                    Some(key) => scene.properties.to_mut().push(Property { key, value: string, line: source.line }),
                    None => key = Some(string),
                }
            }
            (b'}', Some((first, source))) if key.is_none() => {
                let properties = (first..scene.properties.len()).into();
                let mut entity = Entity { properties, model: ModelId::NONE, flags: EntityFlags::empty(), source };
                entity.model = if scene.entities.is_empty() { ModelId::WORLD } else { model_of(scene, &entity, bsp) };
                scene.entities.to_mut().push(entity);
                start = None;
            }
            _ if byte <= b' ' => {}
            _ => break,
        }
    }
    if rest.is_empty() && start.is_none() && !scene.entities.is_empty() {
        return Ok(());
    }
    let error = Diagnostic::error("the entities cannot be read").at(scene.place(source));
    Err(error.remedy("compile the map again, with no double quote in any key or value").into())
}

/// Takes a string and its closing quote from `rest`. A quote after a backslash ends it only at the end of a line.
fn quoted<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let text = *rest;
    let is_end = |&at: &usize| {
        text[at] == b'"' && (!text[..at].ends_with(b"\\") || matches!(text[at + 1..], [] | [b'\r' | b'\n', ..]))
    };
    let end = (0..text.len()).find(is_end).unwrap_or(text.len());
    *rest = text.get(end + 1..).unwrap_or_default();
    &text[..end]
}

fn model_of(scene: &Scene, entity: &Entity, bsp: &Bsp) -> ModelId {
    let number = || str::from_utf8(scene.value(entity, "model")?.strip_prefix(b"*")?).ok()?.parse::<usize>().ok();
    number().filter(|number| (1..bsp.models.len()).contains(number)).map_or(ModelId::NONE, ModelId::new)
}
