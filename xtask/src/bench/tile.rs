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
    let rows = |keyword: &'static str| {
        let rows = text.lines().filter_map(move |line| line.strip_prefix(keyword));
        rows.map(|row| row.split_whitespace().flat_map(str::parse).collect::<Vec<f64>>())
    };
    let count = rows("v ").count();
    let spacing = 2.1 * rows("v ").flatten().map(f64::abs).fold(0.0, f64::max);
    let mut obj = text.to_owned();
    for copy in 1..COPIES {
        let [x, z] = [0, 1].map(|axis| shift(copy, spacing)[axis] + spacing);
        obj.extend(rows("v ").map(|at| format!("\nv {} {} {}", at[0] + x, at[1], at[2] + z)));
        for line in text.lines().filter(|line| line.starts_with("f ") || line.starts_with("usemtl ")) {
            obj.push('\n');
            for word in line.split_whitespace() {
                let (first, rest) = word.split_at(word.find('/').unwrap_or(word.len()));
                let moved =
                    first.parse().ok().filter(|_| line.starts_with('f')).map(|at: usize| at + count * copy as usize);
                obj += &format!("{}{rest} ", moved.map_or(first.into(), |at| at.to_string()));
            }
        }
    }
    obj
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

fn moved(line: &str, shift: [f64; 2], is_first: bool) -> String {
    let (before, numbers, xs): (_, _, &[usize]) = match line.strip_prefix("\"origin\" \"") {
        Some(value) => ("\"origin\" \"", value, &[0]),
        None if line.starts_with('(') => ("", line, &[1, 6, 11]),
        None if is_first => return line.into(),
        // The first copy's surface lights already shine on them all.
        None => return line.replace("\"worldspawn\"", "\"func_group\"").replace("\"_surface\"", "\"_was_surface\""),
    };
    let mut words: Vec<String> = numbers.split_whitespace().map(String::from).collect();
    for &x in xs {
        for (word, shift) in words.iter_mut().skip(x).zip(shift) {
            *word = word.parse().map_or(word.clone(), |coordinate: f64| (coordinate + shift).to_string());
        }
    }
    before.to_owned() + &words.join(" ")
}
