//! Times a job, and prints it as a row of a Markdown table.

use std::hint::black_box;
use std::time::Instant;

/// Each figure is the best of this many runs.
const RUNS: usize = 5;

/// How long another library takes for the same job.
#[derive(Clone, Copy)]
pub struct PeerTime {
    pub name: &'static str,
    pub seconds: f64,
}

/// The mean seconds that `answer` takes for one of the `questions`.
pub fn time_each<'q, Q, A>(questions: &'q [Q], mut answer: impl FnMut(&'q Q) -> A) -> f64 {
    let mut least = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        for question in questions {
            black_box(answer(black_box(question)));
        }
        least = least.min(start.elapsed().as_secs_f64());
    }
    least / questions.len() as f64
}

pub fn heading(title: &str) {
    println!("\n{title}");
    print_cells("Job", "Portcullis", "Peer", "Its time", "Ratio");
    println!("|{:-<34}|{:->12}|{:-<18}|{:->12}|{:->8}|", "", ":", "", ":", ":");
}

pub fn row(job: &str, our_seconds: f64, peer: Option<PeerTime>) {
    let ours = duration(our_seconds);
    match peer {
        Some(PeerTime { name, seconds }) => {
            print_cells(job, &ours, name, &duration(seconds), &format!("{:.1}×", seconds / our_seconds));
        }
        None => print_cells(job, &ours, "", "", ""),
    }
}

fn print_cells(job: &str, ours: &str, peer: &str, theirs: &str, ratio: &str) {
    println!("| {job:<32} | {ours:>10} | {peer:<16} | {theirs:>10} | {ratio:>6} |");
}

fn duration(seconds: f64) -> String {
    if seconds < 1e-5 { format!("{:.0} ns", seconds * 1e9) } else { format!("{:.0} µs", seconds * 1e6) }
}
