//! Reads a part of an OBJ file, knowing nothing of the parts before it.

use super::lines::{Statement, Statements};
use crate::map::shown;
use crate::syntax::tokens::{Expected, Parsed, expected, number, numbers, skip_blanks, word};
use glam::{DVec2, DVec3};
use nom::Parser;
use nom::character::complete::{char, i32 as integer};
use nom::combinator::{opt, verify};
use nom::sequence::preceded;
use portcullis_format::Run;

/// The numbers of a position, a texture coordinate and a normal: from 1, back from -1, or 0 for none.
pub type Corner = [i32; 3];

pub struct Face {
    /// In [`Part::corners`].
    pub corners: Run,
    /// How many positions, texture coordinates and normals come before it in its part.
    pub counts: [u32; 3],
    /// How many lines do.
    pub line: u32,
}

/// A statement that bears on the faces after it.
pub enum Change {
    Library(Vec<u8>),
    Material(Vec<u8>),
    Object(Vec<u8>),
    Group(Vec<u8>),
    /// Zero for none.
    Smoothing(i32),
    /// A free-form surface, which is not read.
    Curve,
}

/// A change, with how many faces and lines come before it in its part.
pub struct PlacedChange {
    pub faces_before: usize,
    pub line: u32,
    pub change: Change,
}

#[derive(Default)]
pub struct Part {
    pub positions: Vec<DVec3>,
    /// In sRGB, for each position up to the last that has one.
    pub colours: Vec<DVec3>,
    pub uvs: Vec<DVec2>,
    pub normals: Vec<DVec3>,
    pub corners: Vec<Corner>,
    pub faces: Vec<Face>,
    pub changes: Vec<PlacedChange>,
    pub lines: u32,
    /// What stopped the reading, after how many lines.
    pub fault: Option<(u32, String)>,
}

impl Part {
    pub fn read(source: &[u8]) -> Self {
        let mut part = Self::default();
        let mut statements = Statements::new(source);
        for statement in &mut statements {
            let (keyword, rest) = statement.parts();
            if let Err(nom::Err::Error(Expected { rest, what })) = part.add(keyword, rest, statement.line) {
                let found = if rest.is_empty() { "the end of the line".into() } else { shown(word(rest).0) };
                part.fault = Some((statement.line, format!("expected {what}, found {found}")));
                break;
            }
        }
        part.lines = statements.lines;
        part
    }

    pub fn counts(&self) -> [u32; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()].map(|count| count as u32)
    }

    fn add<'a>(&mut self, keyword: &[u8], rest: &'a [u8], line: u32) -> Result<(), nom::Err<Expected<'a>>> {
        let mut change = |change| self.changes.push(PlacedChange { faces_before: self.faces.len(), line, change });
        match keyword {
            b"v" | b"V" => {
                let (rest, position) = numbers(rest)?;
                if !is_over(rest)
                    && let Ok((_, colour)) = numbers(rest)
                {
                    self.colours.resize(self.positions.len(), DVec3::ONE);
                    self.colours.push(colour.into());
                }
                self.positions.push(position.into());
            }
            b"vn" | b"VN" => self.normals.push(numbers(rest)?.1.into()),
            b"vt" | b"VT" => {
                let (rest, across) = number(rest)?;
                let up = if is_over(rest) { 0.0 } else { number(rest)?.1 };
                self.uvs.push(DVec2::new(across, 1.0 - up));
            }
            b"f" | b"F" => {
                let first = self.corners.len();
                let mut rest = rest;
                while !is_over(rest) || self.corners.len() < first + 3 {
                    let found;
                    (rest, found) = corner(skip_blanks(rest))?;
                    self.corners.push(found);
                }
                self.faces.push(Face { corners: (first..self.corners.len()).into(), counts: self.counts(), line });
            }
            _ => match &*keyword.to_ascii_lowercase() {
                b"mtllib" => change(Change::Library(rest.into())),
                b"usemtl" => change(Change::Material(rest.into())),
                b"o" => change(Change::Object(rest.into())),
                b"g" => change(Change::Group(rest.into())),
                b"s" => {
                    let group = number(rest).map_or(rest.eq_ignore_ascii_case(b"on").into(), |(_, group)| group as i32);
                    change(Change::Smoothing(group));
                }
                b"surf" => change(Change::Curve),
                _ => {}
            },
        }
        Ok(())
    }
}

/// How many triangles the faces in `source` make, if they are sound.
pub fn count_triangles(source: &[u8]) -> usize {
    let of_face = |corners: &[u8]| {
        let words = corners.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        words.take_while(|word| !is_over(word)).skip(2).count()
    };
    let of_statement = |statement: Statement| match statement.parts() {
        (b"f" | b"F", corners) => of_face(corners),
        _ => 0,
    };
    Statements::new(source).map(of_statement).sum()
}

fn is_over(rest: &[u8]) -> bool {
    matches!(skip_blanks(rest), [] | [b'#', ..])
}

/// `1`, `1/2`, `1//3` or `1/2/3`.
fn corner(input: &[u8]) -> Parsed<'_, Corner> {
    let further = || opt(preceded(char('/'), opt(integer))).map(|index| index.flatten().unwrap_or(0));
    let parsed: Parsed<_> = (verify(integer, |&index| index != 0), further(), further()).parse(input);
    match parsed {
        Ok((rest @ ([] | [b' ' | b'\t' | b'#', ..]), corner)) => Ok((rest, corner.into())),
        _ => expected(input, "a face's corner, such as `1` or `1/2/3`"),
    }
}
