//! Cuts a shader script into words.

/// A word, a quoted string or a brace.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    /// Counted from 1.
    pub line: u32,
}

/// The words of a script, without its comments.
#[derive(Clone)]
pub struct Words<'a> {
    rest: &'a str,
    line: u32,
}

impl<'a> Words<'a> {
    pub fn new(script: &'a str) -> Self {
        Self { rest: script.trim_start_matches('\u{feff}'), line: 1 }
    }

    /// The next word, if it is on the same line as the last and is no brace.
    pub fn argument(&mut self) -> Option<&'a str> {
        let mut ahead = self.clone();
        // Nothing past the line is searched, so that asking costs little however long the next comment is.
        ahead.rest = ahead.rest.trim_start_matches([' ', '\t']);
        if ahead.rest.starts_with(['\r', '\n']) || ahead.rest.starts_with("//") {
            return None;
        }
        let word = ahead.next().filter(|word| word.line == self.line && !matches!(word.text, "{" | "}"))?;
        *self = ahead;
        Some(word.text)
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count() as u32;
        self.rest = rest;
        taken
    }

    fn skip_space_and_comments(&mut self) {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start_matches(is_space).len());
            let end = if self.rest.starts_with("//") {
                self.rest.find('\n')
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                comment.find("*/").map(|at| at + "/**/".len())
            } else {
                return;
            };
            self.advance(end.unwrap_or(self.rest.len()));
        }
    }
}

/// The game takes every control character for a space.
fn is_space(letter: char) -> bool {
    letter <= ' '
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        self.skip_space_and_comments();
        let line = self.line;
        let length = match self.rest.chars().next()? {
            '{' | '}' => 1,
            // A quote that is left open ends with its line.
            '"' => self.rest[1..].find(['"', '\n']).map_or(self.rest.len(), |at| at + 2),
            _ => self.rest.find(|letter| is_space(letter) || matches!(letter, '{' | '}')).unwrap_or(self.rest.len()),
        };
        Some(Word { text: self.advance(length).trim_matches(['"', '\r', '\n']), line })
    }
}
