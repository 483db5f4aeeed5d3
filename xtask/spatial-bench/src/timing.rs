//! Times a job, and prints Markdown tables.

use std::hint::black_box;
use std::time::Instant;

/// Each figure is the best of this many runs.
const RUNS: usize = 3;
/// A job that takes more seconds than this has averaged out the noise, and runs once.
const SLOW: f64 = 0.5;

/// The last result of `job`, and its least time in seconds.
pub fn time<T>(mut job: impl FnMut() -> T) -> (T, f64) {
    let mut least = f64::INFINITY;
    let mut runs = 0;
    loop {
        let start = Instant::now();
        let result = black_box(job());
        least = least.min(start.elapsed().as_secs_f64());
        runs += 1;
        if runs == RUNS || least > SLOW {
            return (result, least);
        }
    }
}

/// The least time of `job`, in seconds.
pub fn seconds(job: impl FnMut()) -> f64 {
    let ((), seconds) = time(job);
    seconds
}

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {:<30} | {} |", "", columns.join(" | "));
    print!("|{:-<32}|", "");
    for column in columns {
        print!("{:->width$}|", ":", width = column.len() + 2);
    }
    println!();
}

/// Prints one figure under each of the `columns`. NaN stands for one that does not apply.
pub fn row(name: &str, columns: &[&str], figures: &[f64]) {
    print!("| {name:<30} |");
    for (column, figure) in columns.iter().zip(figures) {
        let text = if figure.is_nan() { String::new() } else { format!("{figure:.2}") };
        print!(" {text:>width$} |", width = column.len());
    }
    println!();
}
