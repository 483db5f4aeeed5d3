//! The statements of OBJ and MTL files: one to a line, unless a backslash carries it on.

use crate::syntax::tokens::{rest_of_line, word};
use std::borrow::Cow;

pub struct Statement<'a> {
    text: Cow<'a, [u8]>,
    /// How many lines come before it.
    pub line: u32,
}

impl Statement<'_> {
    /// Its first word, and the rest.
    pub fn parts(&self) -> (&[u8], &[u8]) {
        let (keyword, rest) = word(&self.text);
        (keyword, rest.trim_ascii_start())
    }
}

pub struct Statements<'a> {
    rest: &'a [u8],
    /// How many lines have been read.
    pub lines: u32,
}

impl<'a> Statements<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self { rest: source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source), lines: 0 }
    }

    fn line(&mut self) -> &'a [u8] {
        let (line, rest) = rest_of_line(self.rest);
        self.rest = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
        self.lines += 1;
        line.trim_ascii()
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            let line = self.lines;
            let mut text = Cow::Borrowed(self.line());
            if let [] | [b'#', ..] = *text {
                continue;
            }
            while text.ends_with(b"\\") {
                let joined = text.to_mut();
                joined.pop();
                joined.push(b' ');
                joined.extend(self.line());
            }
            return Some(Statement { text, line });
        }
        None
    }
}

/// `source` in parts of about `size` bytes, each of whole statements.
pub fn parts(mut source: &[u8], size: usize) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while !source.is_empty() {
        let mut ends = memchr::memchr_iter(b'\n', source.get(size..).unwrap_or_default()).map(|end| size + end);
        let end =
            ends.find(|&end| !matches!(source[..end], [.., b'\\' | b' ' | b'\t'] | [.., b'\\' | b' ' | b'\t', b'\r']));
        let part;
        (part, source) = source.split_at(end.map_or(source.len(), |end| end + 1));
        parts.push(part);
    }
    parts
}
