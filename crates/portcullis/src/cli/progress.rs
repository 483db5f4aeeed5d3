//! How far a step has come: a bar on a terminal, and now and then a line in a log.

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A step that ends sooner shows no bar, and a bar is redrawn no more often.
const REDRAW: Duration = Duration::from_millis(100);
/// Between lines in a log, such as an editor's compile window.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Bar {
    done: AtomicU64,
    /// The amount at which it is next worth reading the clock.
    next_look: AtomicU64,
    step: Mutex<Option<Step>>,
}

struct Step {
    name: &'static str,
    total: u64,
    start: Instant,
    shown: Instant,
    on_terminal: bool,
    bar: Option<ProgressBar>,
}

impl Bar {
    pub fn begin(&self, name: &'static str, total: u64) {
        let start = Instant::now();
        let on_terminal = std::io::stderr().is_terminal();
        self.replace(Some(Step { name, total: total.max(1), start, shown: start, on_terminal, bar: None }));
    }

    pub fn clear(&self) {
        self.replace(None);
    }

    fn replace(&self, step: Option<Step>) {
        let old = std::mem::replace(&mut *self.step.lock().expect("drawing does not panic"), step);
        if let Some(bar) = old.and_then(|old| old.bar) {
            bar.finish_and_clear();
        }
        self.done.store(0, Relaxed);
        self.next_look.store(0, Relaxed);
    }

    pub fn advance(&self, amount: u64) {
        let done = self.done.fetch_add(amount, Relaxed) + amount;
        if done >= self.next_look.load(Relaxed)
            && let Ok(Some(step)) = self.step.try_lock().as_deref_mut()
        {
            self.next_look.store(done + step.total / 2000, Relaxed);
            step.show(done);
        }
    }
}

impl Step {
    fn show(&mut self, done: u64) {
        if self.shown.elapsed() < if self.on_terminal { REDRAW } else { LOG_INTERVAL } {
            return;
        }
        self.shown = Instant::now();
        let share = (done as f64 / self.total as f64).clamp(1e-6, 1.0);
        let left = self.start.elapsed().mul_f64((1.0 - share) / share);
        // The first hundredth says little about the rest.
        let is_telling = share >= 0.01 && left.as_secs() > 0;
        let estimate =
            if is_telling { format!(", about {:#} left in this step", HumanDuration(left)) } else { String::new() };
        let status = format!("{:3.0}%{estimate}", share * 100.0);
        if !self.on_terminal {
            let _ = writeln!(std::io::stderr(), "{}: {status}", self.name);
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{prefix} {bar:20.cyan/dim} {msg}").expect("a valid template");
            ProgressBar::new(self.total).with_style(style).with_prefix(self.name)
        });
        bar.set_message(status);
        bar.set_position(done);
    }
}
