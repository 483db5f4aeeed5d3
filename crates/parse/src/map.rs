//! A map as it is written, before any game's meaning is given to it.

use crate::projection::Projection;
use glam::{DAffine3, DVec3, Vec2, Vec3};
use portcullis_format::stage::{Diagnostic, Place};
use portcullis_format::{COORDINATE_LIMIT, Property, Run, SourceLine};
use portcullis_geom::{Aabb, DPlane, Polyhedron};
use rustc_hash::FxHashMap;

/// The tables that a map and the maps it includes share.
#[derive(Default)]
pub struct Map {
    pub files: Vec<String>,
    /// The bytes of keys and values.
    pub text: Vec<u8>,
    pub sides: Vec<Side>,
    pub paints: Vec<Paint>,
    /// Each distinct texture name, as first spelt.
    pub textures: Vec<Vec<u8>>,
    /// For each of those its shader, in a game that has shaders.
    pub shaders: Vec<Option<crate::shaders::Described>>,
    /// Indices into `textures` by lower-case name.
    texture_ids: FxHashMap<Vec<u8>, usize>,
    pub diagnostics: Vec<Diagnostic>,
}

/// One file's contents.
pub struct Document {
    /// The comments before the first entity.
    pub header: String,
    /// The world first.
    pub entities: Vec<Entity>,
}

#[derive(Clone, Default)]
pub struct Entity {
    /// In [`Map::text`]; no key twice.
    pub properties: Vec<Property>,
    pub brushes: Vec<Brush>,
    pub patches: Vec<Patch>,
    pub source: SourceLine,
}

#[derive(Clone)]
pub struct Brush {
    /// In [`Map::sides`].
    pub sides: Run,
    /// Where an included map's brush goes.
    pub placement: Option<Box<DAffine3>>,
    pub source: SourceLine,
}

#[derive(Clone, Copy)]
pub struct Side {
    pub points: [DVec3; 3],
    /// In [`Map::paints`].
    pub paint: u32,
    pub line: u32,
}

/// All that follows a side's three points.
#[derive(Clone, Copy)]
pub struct Paint {
    /// In [`Map::textures`].
    pub texture: usize,
    pub projection: Projection,
    pub tail: Option<Tail>,
}

/// The flags that Quake 2 and 3 put at the end of a side.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Tail {
    pub contents: u32,
    pub surface: u32,
    pub value: i32,
}

#[derive(Clone)]
pub struct Patch {
    pub texture: usize,
    pub width: u32,
    pub points: Vec<ControlPoint>,
    pub source: SourceLine,
}

#[derive(Clone, Copy)]
pub struct ControlPoint {
    pub position: Vec3,
    /// In image widths and heights.
    pub uv: Vec2,
}

impl Entity {
    pub fn has_geometry(&self) -> bool {
        !self.brushes.is_empty() || !self.patches.is_empty()
    }
}

impl Map {
    /// The index of the texture called `name` in any letter case.
    pub fn texture(&mut self, name: &[u8]) -> usize {
        *self.texture_ids.entry(name.to_ascii_lowercase()).or_insert_with(|| {
            self.textures.push(name.to_vec());
            self.textures.len() - 1
        })
    }

    pub fn paint(&self, side: &Side) -> &Paint {
        &self.paints[side.paint as usize]
    }

    /// The keys and values of `entity`.
    pub fn pairs<'a>(&'a self, entity: &'a Entity) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        entity.properties.iter().map(|property| (property.key.of(&self.text), property.value.of(&self.text)))
    }

    fn position(&self, entity: &Entity, key: &[u8]) -> Option<usize> {
        let is_key = |run: Run| run.count as usize == key.len() && run.of(&self.text) == key;
        entity.properties.iter().position(|property| is_key(property.key))
    }

    pub fn value(&self, entity: &Entity, key: &str) -> Option<&[u8]> {
        Some(entity.properties[self.position(entity, key.as_bytes())?].value.of(&self.text))
    }

    /// Gives `key` a value, in its old position if it had one.
    pub fn set(&mut self, entity: &mut Entity, key: &[u8], value: &[u8]) {
        self.set_on_line(entity, key, value, entity.source.line);
    }

    /// As [`set`](Self::set), for a key that is written on `line`.
    pub fn set_on_line(&mut self, entity: &mut Entity, key: &[u8], value: &[u8], line: u32) {
        let mut store = |bytes: &[u8]| Run::append(&mut self.text, bytes.iter().copied());
        let property = Property { key: store(key), value: store(value), line };
        match self.position(entity, key) {
            Some(index) => entity.properties[index] = property,
            None => entity.properties.push(property),
        }
    }

    pub fn class(&self, entity: &Entity) -> &[u8] {
        self.value(entity, "classname").unwrap_or_default().trim_ascii()
    }

    pub fn is_class(&self, entity: &Entity, class: &str) -> bool {
        self.class(entity).eq_ignore_ascii_case(class.as_bytes())
    }

    /// The value of `key` as exactly `N` finite numbers.
    pub fn numbers<const N: usize>(&self, entity: &Entity, key: &str) -> Option<[f64; N]> {
        let mut words = str::from_utf8(self.value(entity, key)?).ok()?.split_ascii_whitespace();
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = words.next()?.parse().ok().filter(|number: &f64| number.is_finite())?;
        }
        words.next().is_none().then_some(numbers)
    }

    pub fn integer(&self, entity: &Entity, key: &str) -> Option<i64> {
        self.numbers(entity, key).map(|[number]| number as i64)
    }

    pub fn switch(&self, entity: &Entity, key: &str) -> Option<bool> {
        self.integer(entity, key).map(|number| number != 0)
    }

    pub fn origin(&self, entity: &Entity) -> Option<DVec3> {
        self.numbers(entity, "origin").map(DVec3::from)
    }

    /// The box around `brush` where it is placed.
    pub fn bounds(&self, brush: &Brush) -> Aabb {
        let planes = brush.sides.of(&self.sides).iter().map(|side| DPlane::from_clockwise(side.points));
        let corners = Polyhedron::behind(planes, COORDINATE_LIMIT).into_iter().flat_map(|solid| solid.corners);
        let placement = brush.placement.as_deref().unwrap_or(&DAffine3::IDENTITY);
        // Clipping leaves noise far below this grid, which would otherwise reach `origin` keys.
        let snap = |corner: DVec3| -> Vec3 { ((corner * 1024.0).round() / 1024.0).as_vec3() };
        Aabb::around(corners.map(|corner| snap(placement.transform_point3(corner))))
    }

    pub fn place(&self, source: SourceLine) -> Place {
        Place { file: self.files[source.file.index()].clone(), line: source.line, column: None }
    }

    pub fn warn(&mut self, source: SourceLine, message: impl Into<String>, remedy: &str) {
        self.diagnostics.push(Diagnostic::warning(message).at(self.place(source)).remedy(remedy));
    }
}

/// Whether `text` starts with `prefix` in any letter case.
pub fn starts_with(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

/// A texture's name without its folders.
pub fn base_name(name: &[u8]) -> &[u8] {
    name.rsplit(|&byte| byte == b'/').next().unwrap_or(name)
}

/// Source bytes as short text for a message.
pub fn shown(bytes: &[u8]) -> String {
    const LONGEST: usize = 80;
    let ellipsis = if bytes.len() > LONGEST { "..." } else { "" };
    format!("`{}{ellipsis}`", String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]))
}
