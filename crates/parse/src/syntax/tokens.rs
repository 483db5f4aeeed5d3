//! The words of a `.map` file. Each parser skips the space and comments before its word.

use nom::error::{ErrorKind, ParseError};
use nom::{IResult, Parser};

/// What should have come at the start of `rest`.
#[derive(Debug)]
pub struct Expected<'a> {
    pub rest: &'a [u8],
    pub what: &'static str,
}

impl<'a> ParseError<&'a [u8]> for Expected<'a> {
    fn from_error_kind(rest: &'a [u8], _: ErrorKind) -> Self {
        Self { rest, what: "something else" }
    }

    fn append(_: &'a [u8], _: ErrorKind, other: Self) -> Self {
        other
    }
}

pub type Parsed<'a, T> = IResult<&'a [u8], T, Expected<'a>>;

pub fn expected<'a, T>(rest: &'a [u8], what: &'static str) -> Parsed<'a, T> {
    Err(nom::Err::Error(Expected { rest, what }))
}

/// Splits off what is left of the line, without its ending.
#[inline]
pub fn rest_of_line(input: &[u8]) -> (&[u8], &[u8]) {
    input.split_at(memchr::memchr2(b'\n', b'\r', input).unwrap_or(input.len()))
}

/// Skips spaces and tabs.
#[inline]
pub fn skip_blanks(mut input: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = input {
        input = rest;
    }
    input
}

/// Skips white space and comments.
#[inline]
pub fn skip(mut input: &[u8]) -> &[u8] {
    loop {
        input = match input {
            [0..=b' ', rest @ ..] => rest,
            [b'/', b'/', ..] | [b';', ..] => rest_of_line(input).1,
            _ => return input,
        };
    }
}

/// Splits off everything up to white space.
pub fn word(input: &[u8]) -> (&[u8], &[u8]) {
    input.split_at(input.iter().position(|&byte| byte <= b' ').unwrap_or(input.len()))
}

/// One bracket.
#[inline]
pub fn symbol<'a>(wanted: u8) -> impl Fn(&'a [u8]) -> Parsed<'a, ()> {
    move |input| match skip(input) {
        [first, rest @ ..] if *first == wanted => Ok((rest, ())),
        rest => expected(
            rest,
            match wanted {
                b'(' => "`(`",
                b')' => "`)`",
                b'[' => "`[`",
                b']' => "`]`",
                b'{' => "`{`",
                _ => "`}`",
            },
        ),
    }
}

/// A word of the grammar, in any letter case.
pub fn keyword<'a>(wanted: &'static str) -> impl Fn(&'a [u8]) -> Parsed<'a, ()> {
    move |input| nom::bytes::complete::tag_no_case(wanted).map(drop).parse(skip(input))
}

fn ends_number(byte: u8) -> bool {
    byte <= b' ' || matches!(byte, b')' | b']' | b'(' | b'}' | b'/' | b';')
}

/// A number, correctly rounded.
#[inline]
pub fn number(input: &[u8]) -> Parsed<'_, f64> {
    // Up to 15 digits and their power of ten are both exact in an `f64`, so one division rounds correctly.
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let input = skip(input);
    let negative = input.first() == Some(&b'-');
    let unsigned = &input[usize::from(negative)..];
    let (mut rest, mut mantissa) = digits(unsigned, 0);
    let whole = unsigned.len() - rest.len();
    let mut decimals = 0;
    if let [b'.', fraction @ ..] = rest {
        (rest, mantissa) = digits(fraction, mantissa);
        decimals = fraction.len() - rest.len();
    }
    if !(1..POWERS.len()).contains(&(whole + decimals)) || rest.first().is_some_and(|&next| !ends_number(next)) {
        return unusual_number(input);
    }
    let size = if decimals == 0 { mantissa as f64 } else { mantissa as f64 / POWERS[decimals] };
    Ok((rest, if negative { 0.0 - size } else { size }))
}

/// Appends the leading digits of `input` to `value`.
#[inline]
fn digits(mut input: &[u8], mut value: i64) -> (&[u8], i64) {
    while let [digit @ b'0'..=b'9', rest @ ..] = input {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        input = rest;
    }
    (input, value)
}

/// Long numbers, exponents, and what C libraries print for a value that is not a number.
fn unusual_number(input: &[u8]) -> Parsed<'_, f64> {
    let (text, rest) = input.split_at(input.iter().position(|&byte| ends_number(byte)).unwrap_or(input.len()));
    match str::from_utf8(text).map(|text| (text, text.parse::<f64>())) {
        Ok((_, Ok(number))) => Ok((rest.strip_prefix(b"(ind)").unwrap_or(rest), number + 0.0)),
        Ok((text, _)) if text.trim_start_matches('-').starts_with("1.#") => Ok((rest, f64::NAN)),
        _ => expected(input, "a number"),
    }
}

/// `N` numbers.
#[inline]
pub fn numbers<const N: usize>(mut input: &[u8]) -> Parsed<'_, [f64; N]> {
    let mut numbers = [0.0; N];
    for slot in &mut numbers {
        (input, *slot) = number(input)?;
    }
    Ok((input, numbers))
}

/// The bytes between double quotes, with backslashes as they are.
pub fn quoted(input: &[u8]) -> Parsed<'_, &[u8]> {
    let start = skip(input);
    let [b'"', inside @ ..] = start else { return expected(start, "a value in double quotes") };
    let mut end = 0;
    let mut spans_lines = false;
    loop {
        match &inside[end..] {
            // Text that has lost its closing quote runs on to the quote that opens the next key.
            [b'"', next, ..] if spans_lines && *next > b' ' => break,
            [b'"', rest @ ..] => return Ok((rest, &inside[..end])),
            // A Windows folder ends in a backslash, which escapes nothing.
            [b'\\', b'"', rest @ ..] if matches!(skip_blanks(rest), [] | [b'\r' | b'\n' | b'}', ..]) => end += 1,
            [b'\\', b'"' | b'\\', ..] => end += 2,
            [] | [0, ..] => break,
            [byte, ..] => {
                spans_lines |= *byte == b'\n';
                end += 1;
            }
        }
    }
    expected(start, "text with a closing `\"`")
}

/// A texture's name with `/` between its folders. It is known by its position, so `{` and `*` are ordinary.
pub fn texture_name(input: &[u8]) -> Parsed<'_, Vec<u8>> {
    let input = input.trim_ascii_start();
    let (rest, written) = match word(input) {
        ([], _) => return expected(input, "a texture's name"),
        ([b'"', ..], _) => quoted(input)?,
        (name, rest) => (rest, name),
    };
    let mut name = Vec::with_capacity(written.len());
    let mut bytes = written.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        let escaped = bytes.next_if(|next| byte == b'\\' && matches!(next, b'"' | b'\\')).unwrap_or(byte);
        name.push(if escaped == b'\\' { b'/' } else { escaped });
    }
    Ok((rest, name))
}
