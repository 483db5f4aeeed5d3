//! Makes a large map of copies of a small one.

/// In units, from one copy to the next. No level of the corpus is as wide.
const SPACING: f64 = 10_240.0;
const COLUMNS: u32 = 4;

/// `copies` of the map `text`, side by side. It must have one side or key to a line, as editors write it.
pub fn tiled(text: &str, copies: u32) -> String {
    let mut map = String::new();
    for copy in 0..copies {
        let shift = [copy % COLUMNS, copy / COLUMNS].map(|place| (f64::from(place) - 1.0) * SPACING);
        for line in text.lines() {
            map += &moved(line, shift, copy == 0);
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
        None => return line.replace("\"worldspawn\"", "\"func_group\""),
    };
    let mut words: Vec<String> = numbers.split_whitespace().map(String::from).collect();
    for &x in xs {
        for (word, shift) in words.iter_mut().skip(x).zip(shift) {
            *word = word.parse().map_or(word.clone(), |coordinate: f64| (coordinate + shift).to_string());
        }
    }
    before.to_owned() + &words.join(" ")
}
