//! Turns one `.map` file into entities, or says exactly where it is wrong.

mod grammar;
pub mod tokens;

use crate::files::{self, Files};
use crate::map::{Document, Map, shown};
use grammar::Grammar;
use portcullis_format::FileId;
use portcullis_format::stage::{Diagnostic, Error, Place, Progress};
use std::path::Path;
use tokens::{Expected, skip, word};

/// Reads the file `name` in `folder`, adding its sides and text to `map`.
pub fn read(
    map: &mut Map,
    files: &dyn Files,
    folder: &Path,
    name: &Path,
    progress: &dyn Progress,
) -> Result<Document, Error> {
    let path = folder.join(name);
    let bytes = files::read_source(files, &path)?;
    let source = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let name = name.to_string_lossy().replace('\\', "/");
    let file = FileId::new(map.files.len());
    map.files.push(name.clone());

    progress.begin("reading", source.len() as u64);
    let mut input = skip(source);
    let header = String::from_utf8_lossy(&source[..source.len() - input.len()]).into_owned();
    let mut grammar = Grammar::new(map, file, source);
    let mut entities = Vec::new();
    while !input.is_empty() {
        progress.checkpoint()?;
        let (rest, entity) = grammar.entity(input).map_err(|error| match error {
            nom::Err::Error(expected) | nom::Err::Failure(expected) => explain(&expected, source, &name),
            nom::Err::Incomplete(_) => unreachable!("no parser here streams"),
        })?;
        entities.push(entity);
        progress.advance((input.len() - rest.len()) as u64);
        input = skip(rest);
    }

    let world = entities.iter().position(|entity| map.is_class(entity, "worldspawn")).ok_or_else(|| {
        Diagnostic::error("the map has no `worldspawn` entity")
            .at(Place { file: name, line: entities.first().map_or(1, |first| first.source.line), column: None })
            .remedy("a map starts with an entity that holds \"classname\" \"worldspawn\"")
    })?;
    entities[..=world].rotate_right(1);
    Ok(Document { header, entities })
}

fn explain(&Expected { rest, what }: &Expected, source: &[u8], file: &str) -> Diagnostic {
    let before = &source[..source.len() - rest.len()];
    let before = if rest.is_empty() { before.trim_ascii_end() } else { before };
    let line = memchr::memchr_iter(b'\n', before).count() + 1;
    let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |end| end + 1) + 1;
    let token = word(rest).0;
    let found = match (token, rest) {
        (_, []) => "the end of the file".into(),
        ([], _) => "the end of the line".into(),
        _ => shown(token),
    };
    let error = Diagnostic::error(format!("expected {what}, found {found}"));
    let error = error.at(Place { file: file.into(), line: line as u32, column: Some(column as u32) });
    match (source, token) {
        ([0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, 0, ..] | [_, 0, _, 0, ..], _) => {
            error.remedy("this looks like UTF-16; save the map as UTF-8 or plain text")
        }
        _ if rest.is_empty() => error.remedy("the file is cut short or a `}` is missing; save it again"),
        (_, b"Version" | b"brushDef3" | b"3" | b"versioninfo") if !what.contains("number") => {
            error.remedy("Doom 3 and Source maps cannot be read; export a Quake or Valve 220 map")
        }
        _ if what == "a number" && token.contains(&b',') => error.remedy("write decimals with a point"),
        (_, [b'"', ..]) if what.contains("brush") => error.remedy("a `}` is missing above this line"),
        (_, [b'/', b'*', ..]) => error.remedy("comments start with `//` and end with their line"),
        _ => error,
    }
}
