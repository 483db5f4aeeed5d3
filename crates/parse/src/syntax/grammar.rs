//! Entities, brushes and patches, in every dialect. Each side says by its own form which one it is in.

use super::tokens::{
    Parsed, expected, keyword, number, numbers, quoted, rest_of_line, skip, skip_blanks, symbol, texture_name,
};
use crate::map::{Brush, ControlPoint, Entity, Map, Paint, Patch, Side, Tail};
use crate::projection::Projection;
use glam::{DVec2, DVec3, DVec4};
use nom::Parser;
use nom::combinator::{cut, opt};
use nom::multi::{many_m_n, many0};
use nom::sequence::{delimited, preceded, terminated};
use portcullis_format::{FileId, SIDE_LIMIT, SourceLine};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// No entity may have more keys. Finding repeats takes the square of this.
const KEY_LIMIT: usize = 4096;
/// No file may hold more entities, keys, brushes, sides and control points in all. More would fill the memory.
const PART_LIMIT: usize = 4_000_000;
/// No patch may have more control points each way.
const GRID_LIMIT: usize = 1025;
/// In bytes. Looking farther for a line's end would take quadratic time on a map that is all one line.
const LONGEST_KNOWN_PAINT: usize = 512;

pub struct Grammar<'a, 'm> {
    map: &'m mut Map,
    /// The input from the last place whose line was asked for, and that place.
    counted: (&'a [u8], SourceLine),
    /// Most sides end in the same text as an earlier one, which need not be read again.
    known_paints: FxHashMap<&'a [u8], u32>,
    /// Toward [`PART_LIMIT`].
    parts: usize,
}

fn in_parentheses<'a, T>(inside: impl Fn(&'a [u8]) -> Parsed<'a, T>) -> impl Fn(&'a [u8]) -> Parsed<'a, T> {
    move |input| delimited(symbol(b'('), &inside, symbol(b')')).parse(input)
}

/// A row of `item` in parentheses, each of which opens with a parenthesis too.
fn list<'a, T>(item: impl Fn(&'a [u8]) -> Parsed<'a, T>) -> impl Fn(&'a [u8]) -> Parsed<'a, Vec<T>> {
    move |input| {
        let (rest, items) =
            many_m_n(0, GRID_LIMIT, preceded(symbol(b'('), cut(terminated(&item, symbol(b')'))))).parse(input)?;
        match skip(rest) {
            more @ [b'(', ..] => expected(more, "at most 1025 control points each way in a patch"),
            _ => Ok((rest, items)),
        }
    }
}

impl<'a, 'm> Grammar<'a, 'm> {
    pub fn new(map: &'m mut Map, file: FileId, source: &'a [u8]) -> Self {
        // Editors write about 130 bytes a side, and a new paint for at most every other one.
        let sides = (source.len() / 130).min(PART_LIMIT / 4);
        map.sides.reserve(sides);
        let known_paints = FxHashMap::with_capacity_and_hasher(sides / 2, FxBuildHasher);
        Self { map, counted: (source, SourceLine { file, line: 1 }), known_paints, parts: 0 }
    }

    /// The line on which `rest` starts. Calls must move forward through the file.
    fn line(&mut self, rest: &'a [u8]) -> SourceLine {
        let (from, source) = &mut self.counted;
        source.line += memchr::memchr_iter(b'\n', &from[..from.len() - rest.len()]).count() as u32;
        *from = rest;
        *source
    }

    /// Counts `more` parts, which start at `input`.
    fn count(&mut self, more: usize, input: &'a [u8]) -> Parsed<'a, ()> {
        self.parts += more;
        if self.parts > PART_LIMIT {
            return expected(input, "at most 4 million entities, keys, brushes, sides and control points in a map");
        }
        Ok((input, ()))
    }

    pub fn entity(&mut self, input: &'a [u8]) -> Parsed<'a, Entity> {
        let [b'{', after @ ..] = input else { return expected(input, "`{` to open an entity") };
        let mut entity = Entity { source: self.line(input), ..Entity::default() };
        let mut input = after;
        loop {
            input = self.count(1, skip(input))?.0;
            input = match input {
                [b'}', rest @ ..] => return Ok((rest, entity)),
                [b'"', ..] if entity.properties.len() == KEY_LIMIT => {
                    return expected(input, "at most 4096 keys in an entity");
                }
                [b'"', ..] => self.property(input, &mut entity)?.0,
                [b'{', rest @ ..] => {
                    let source = self.line(input);
                    self.solid(rest, source, &mut entity)?.0
                }
                _ => return expected(input, "a key in double quotes, a brush or `}`"),
            };
        }
    }

    fn property(&mut self, input: &'a [u8], entity: &mut Entity) -> Parsed<'a, ()> {
        let (rest, key) = quoted(input)?;
        if let [b'\r' | b'\n', ..] = skip_blanks(rest) {
            return expected(skip_blanks(rest), "a value in double quotes");
        }
        let (rest, value) = quoted(rest)?;
        let line = self.line(input).line;
        if value.contains(&b'\r') {
            let lines: Vec<_> = value.iter().copied().filter(|&byte| byte != b'\r').collect();
            self.map.set_on_line(entity, key.trim_ascii(), &lines, line);
        } else {
            self.map.set_on_line(entity, key.trim_ascii(), value, line);
        }
        Ok((rest, ()))
    }

    /// A brush or a patch, from after its opening brace.
    fn solid(&mut self, input: &'a [u8], source: SourceLine, entity: &mut Entity) -> Parsed<'a, ()> {
        let input = skip(input);
        if let Ok((rest, ())) = keyword("patchDef2").or(keyword("patchDef3")).parse(input) {
            let patch = |input| self.patch(input, source);
            let (rest, patch) = delimited(symbol(b'{'), patch, (symbol(b'}'), symbol(b'}'))).parse(rest)?;
            let points = patch.as_ref().map_or(0, |patch| patch.points.len());
            entity.patches.extend(patch);
            return self.count(points, rest);
        }
        let (mut input, primitives) = opt((opt(keyword("brushDef")), symbol(b'{'))).parse(input)?;
        let first = self.map.sides.len();
        loop {
            input = skip(input);
            match input {
                [b'(', ..] if self.map.sides.len() - first == SIDE_LIMIT => {
                    return expected(input, "at most 4096 sides in a brush");
                }
                [b'(', ..] => input = self.count(1, input).and_then(|_| self.side(input))?.0,
                [b'}', rest @ ..] => {
                    entity.brushes.push(Brush { sides: (first..self.map.sides.len()).into(), placement: None, source });
                    return if primitives.is_some() { symbol(b'}')(rest) } else { Ok((rest, ())) };
                }
                _ => return expected(input, "`(` to open a side, or `}` to close the brush"),
            }
        }
    }

    fn side(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        let line = self.line(input).line;
        let point = || in_parentheses(numbers::<3>).map(DVec3::from);
        let (input, points) = (point(), point(), point()).parse(input)?;
        let text = rest_of_line(&input[..input.len().min(LONGEST_KNOWN_PAINT)]).0;
        let next_line = &input[text.len()..];
        let (rest, paint) = match self.known_paints.get(text) {
            Some(&known) => (next_line, known),
            None => {
                let (rest, paint) = self.paint(input)?;
                let index = self.map.paints.len() as u32;
                self.map.paints.push(paint);
                let unread = rest.len().checked_sub(next_line.len()).map(|length| &rest[..length]);
                if text.len() < LONGEST_KNOWN_PAINT && unread.is_some_and(|unread| skip(unread).is_empty()) {
                    self.known_paints.insert(text, index);
                }
                (rest, index)
            }
        };
        self.map.sides.push(Side { points: points.into(), paint, line });
        Ok((rest, ()))
    }

    fn paint(&mut self, input: &'a [u8]) -> Parsed<'a, Paint> {
        let row = || in_parentheses(numbers::<3>).map(DVec3::from);
        let (input, matrix) = opt(preceded(
            (symbol(b'('), |rest| symbol(b'(')(rest).map(|_| (rest, ()))),
            cut((row(), row(), symbol(b')'))),
        ))
        .parse(input)?;
        let (input, name) = texture_name(input)?;
        let (input, mut projection) = match (matrix, skip(input)) {
            (Some((across, down, ())), _) => (input, Projection::Primitive([across, down])),
            (None, [b'[', ..]) => {
                let axis = || delimited(symbol(b'['), numbers::<4>, symbol(b']')).map(DVec4::from);
                let (rest, (across, down, [_, x, y])) = (axis(), axis(), numbers).parse(input)?;
                (rest, Projection::Valve { axes: [across, down], scale: DVec2::new(x, y) })
            }
            (None, _) => {
                let (rest, (offset, degrees, scale)) = (numbers::<2>, number, numbers::<2>).parse(input)?;
                (rest, Projection::Standard { offset: offset.into(), degrees, scale: scale.into() })
            }
        };
        let (input, tail) = tail(input)?;
        match skip_blanks(input) {
            [b'/', b'/', b'T', b'X', b'1', ..] => projection = Projection::Quark { across: 2, down: 1 },
            [b'/', b'/', b'T', b'X', b'2', ..] => projection = Projection::Quark { across: 1, down: 2 },
            _ => {}
        }
        Ok((input, Paint { texture: self.map.texture(&name), projection, tail }))
    }

    fn patch(&mut self, input: &'a [u8], source: SourceLine) -> Parsed<'a, Option<Patch>> {
        let size = in_parentheses(|input| terminated(numbers::<2>, many0(number)).parse(input));
        let grid = in_parentheses(list(list(numbers::<5>)));
        let (rest, (name, [height, width], rows)) = (texture_name, size, grid).parse(skip(input))?;
        let fits = |count: usize, stated: f64| count as f64 == stated && count >= 3 && count % 2 == 1;
        let is_finite = rows.iter().flatten().flatten().all(|&number| (number as f32).is_finite());
        if !is_finite || !fits(rows.len(), height) || !rows.iter().all(|row| fits(row.len(), width)) {
            self.map.warn(source, "a patch with a broken grid of points is skipped", "delete it and make it again");
            return Ok((rest, None));
        }
        let point = |&[x, y, z, u, v]: &[f64; 5]| ControlPoint {
            position: DVec3::new(x, y, z).as_vec3(),
            uv: DVec2::new(u, v).as_vec2(),
        };
        let points = rows.iter().flatten().map(point).collect();
        Ok((rest, Some(Patch { texture: self.map.texture(&name), width: width as u32, points, source })))
    }
}

/// Up to three more numbers on the same line: contents, surface flags and a light value.
fn tail(mut input: &[u8]) -> Parsed<'_, Option<Tail>> {
    let mut found = [None; 3];
    for slot in &mut found {
        let [b'0'..=b'9' | b'-' | b'.', ..] = skip_blanks(input) else { break };
        let (rest, number) = number(input)?;
        input = rest;
        *slot = Some(number as i64 as u32);
    }
    let [contents, surface, value] = found.map(Option::unwrap_or_default);
    Ok((input, found[0].is_some().then_some(Tail { contents, surface, value: value as i32 })))
}
