//! Makes a large source of ten copies of a small one.

/// In units, from one copy to the next. No level of the corpus is as wide.
const SPACING: f64 = 10_240.0;
const COLUMNS: u32 = 4;
const COPIES: u32 = 10;

fn shift(copy: u32, spacing: f64) -> [f64; 2] {
    [copy % COLUMNS, copy / COLUMNS].map(|place| (f64::from(place) - 1.0) * spacing)
}

/// Copies of the OBJ `text`, side by side and apart. Its Y is up, and its indices must count from the start.
pub fn tiled_obj(text: &str) -> String {
    let numbers = |row: &str| -> Vec<f64> { row.split_whitespace().flat_map(str::parse).collect() };
    let vertices: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("v ")).map(numbers).collect();
    let reach = vertices.iter().flatten().map(|coordinate| coordinate.abs()).fold(0.0, f64::max);
    let spacing = 2.1 * reach;

    let mut lines = vec![text.to_owned()];
    for copy in 1..COPIES {
        // The first copy stays where it is.
        let [x, z] = shift(copy, spacing).map(|shift| shift + spacing);
        lines.extend(vertices.iter().map(|at| format!("v {} {} {}", at[0] + x, at[1], at[2] + z)));
        for line in text.lines() {
            if let Some(corners) = line.strip_prefix("f ") {
                lines.push(renumbered_face(corners, vertices.len() * copy as usize));
            } else if line.starts_with("usemtl ") {
                lines.push(line.to_owned());
            }
        }
    }
    lines.join("\n")
}

/// An OBJ face whose vertices come `offset` later. It keeps its texture coordinates and normals.
fn renumbered_face(corners: &str, offset: usize) -> String {
    let mut line = String::from("f");
    for corner in corners.split_whitespace() {
        let (vertex, rest) = corner.split_at(corner.find('/').unwrap_or(corner.len()));
        let vertex: usize = vertex.parse().expect("indices count from the start");
        line += &format!(" {}{rest}", vertex + offset);
    }
    line
}

/// Copies of the map `text`, side by side. It must have one side or key to a line, as editors write it.
pub fn tiled_map(text: &str) -> String {
    let mut map = String::new();
    for copy in 0..COPIES {
        for line in text.lines() {
            map += &moved(line, shift(copy, SPACING), copy == 0);
            map.push('\n');
        }
    }
    map
}

/// One line of a map, as it stands in a copy.
fn moved(line: &str, shift: [f64; 2], is_first: bool) -> String {
    const ORIGIN: &str = "\"origin\" \"";
    if let Some(value) = line.strip_prefix(ORIGIN) {
        ORIGIN.to_owned() + &with_points_moved(value, &[0], shift)
    } else if line.starts_with('(') {
        with_points_moved(line, &[1, 6, 11], shift)
    } else if is_first {
        line.into()
    } else {
        // The first copy's surface lights already shine on them all.
        line.replace("\"worldspawn\"", "\"func_group\"").replace("\"_surface\"", "\"_was_surface\"")
    }
}

/// `starts` says which words of `text` are the X of a point.
fn with_points_moved(text: &str, starts: &[usize], shift: [f64; 2]) -> String {
    let mut words: Vec<String> = text.split_whitespace().map(String::from).collect();
    for &start in starts {
        for (word, shift) in words.iter_mut().skip(start).zip(shift) {
            if let Ok(coordinate) = word.parse::<f64>() {
                *word = (coordinate + shift).to_string();
            }
        }
    }
    words.join(" ")
}
