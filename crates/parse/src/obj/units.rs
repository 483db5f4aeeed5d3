//! Works out the size of an OBJ file's unit, which the format does not record.

use crate::mesh::UNITS_PER_METRE;

/// A scene wider than this many of its units is unlikely to be in metres.
const WIDEST_IN_METRES: f64 = 1000.0;
/// One wider than this is unlikely to be in centimetres.
const WIDEST_IN_CENTIMETRES: f64 = 20_000.0;

/// In metres, the widest that a level can be.
const WIDEST_LEVEL: f64 = 2.0 * portcullis_format::COORDINATE_LIMIT / UNITS_PER_METRE;

/// Words that programs put in the comments at the top, and the metres in the unit that they mean.
const HEADERS: [(&str, &str, f64); 7] = [
    ("cube 2", "an eighth of a metre", 0.125),
    ("millimet", "a millimetre", 0.001),
    ("centimet", "a centimetre", 0.01),
    ("meters", "a metre", 1.0),
    ("metres", "a metre", 1.0),
    ("inches", "an inch", 0.0254),
    ("feet", "a foot", 0.3048),
];

/// The map units in one of the file's, and that length in words. `width` is the scene's, in the file's units.
pub fn guess(source: &[u8], width: f64) -> (f64, &'static str) {
    let top = String::from_utf8_lossy(&source[..source.len().min(1024)]).to_lowercase();
    let comments = top.trim_start_matches('\u{feff}').lines().filter(|line| line.starts_with('#'));
    let is_from_blender = comments.clone().any(|line| line.starts_with("# blender"));
    let mut telling = comments.filter(|line| line.contains("unit") || line.contains("level"));
    let stated = telling.find_map(|line| HEADERS.iter().find(|(word, ..)| line.contains(word)));
    let by_width = if width <= WIDEST_IN_METRES || is_from_blender && width <= WIDEST_LEVEL {
        3
    } else if width <= WIDEST_IN_CENTIMETRES {
        2
    } else {
        1
    };
    let &(_, name, metres) = stated.unwrap_or(&HEADERS[by_width]);
    (metres * UNITS_PER_METRE, name)
}
