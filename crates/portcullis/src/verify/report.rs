//! What verification found, and the loop that gathers it.

use super::{Options, SHIFT};
use fastrand::Rng;
use glam::{DVec3, Vec3};
use portcullis_format::stage::{Diagnostic, Error, Place, Progress};
use rayon::prelude::*;

/// How many faults of one check are described.
const DESCRIBED: usize = 3;

/// The result of [`verify`](super::verify).
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// In the order they ran.
    pub checks: Vec<Check>,
}

/// One way of looking for faults, and what it found.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// What it looked at.
    pub name: &'static str,
    /// How many samples it could judge.
    pub samples: usize,
    /// How many of those were wrong.
    pub faults: usize,
    /// The first few.
    pub first: Vec<Fault>,
}

/// One place where the level is wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// Where, in the coordinates of the model concerned.
    pub position: Vec3,
    /// What is wrong there.
    pub message: String,
    /// The source line concerned, if there is one.
    pub place: Option<Place>,
}

impl Report {
    /// How many faults all the checks found.
    pub fn faults(&self) -> usize {
        self.checks.iter().map(|check| check.faults).sum()
    }

    /// An error for each fault that is described.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let describe = |fault: &Fault| Diagnostic {
            place: fault.place.clone(),
            ..Diagnostic::error(format!("at {:.2}: {}", fault.position, fault.message))
        };
        self.checks.iter().flat_map(|check| &check.first).map(describe).collect()
    }
}

/// What became of one sample.
pub(super) enum Verdict {
    /// It fell where there is nothing to judge.
    Skipped,
    Right,
    Wrong(Fault),
}

impl Verdict {
    pub fn wrong(position: DVec3, message: impl Into<String>, place: Option<Place>) -> Self {
        Self::Wrong(Fault { position: position.as_vec3(), message: message.into(), place })
    }

    /// Judges `point`, and believes a fault only if there is one at each corner of a small cube around it too.
    pub fn around(point: DVec3, judge: impl Fn(DVec3) -> Self) -> Self {
        let corner = |bits: u32| DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -SHIFT } else { SHIFT }));
        Self::persisting(point, (0..8).map(corner), judge)
    }

    /// Judges `point`, and believes a fault only if there is one at each of `shifts` from it too.
    pub fn persisting(point: DVec3, shifts: impl IntoIterator<Item = DVec3>, judge: impl Fn(DVec3) -> Self) -> Self {
        let is_wrong = |shift| matches!(judge(point + shift), Self::Wrong(_));
        match judge(point) {
            Self::Wrong(_) if !shifts.into_iter().all(is_wrong) => Self::Skipped,
            verdict => verdict,
        }
    }
}

/// Judges samples on all threads, each with random numbers of its own.
pub(super) struct Sampler<'a> {
    pub options: &'a Options,
    pub progress: &'a dyn Progress,
}

impl Sampler<'_> {
    /// Judges the samples numbered below `count`.
    pub fn check(
        &self,
        name: &'static str,
        count: usize,
        judge: impl Fn(usize, &mut Rng) -> Verdict + Sync,
    ) -> Result<Check, Error> {
        let batch_size = count.div_ceil(64).clamp(1, 1024);
        let nothing = || Check { name, samples: 0, faults: 0, first: Vec::new() };
        let batch = |first: usize| {
            self.progress.checkpoint()?;
            let mut random = Rng::with_seed(Rng::with_seed(self.options.seed).u64(..) ^ first as u64).fork();
            let (mut check, numbers) = (nothing(), first..count.min(first + batch_size));
            for number in numbers.clone() {
                match judge(number, &mut random) {
                    Verdict::Skipped => continue,
                    Verdict::Right => {}
                    Verdict::Wrong(fault) => {
                        check.faults += 1;
                        check.first.extend((check.faults <= DESCRIBED).then_some(fault));
                    }
                }
                check.samples += 1;
            }
            self.progress.advance(numbers.len() as u64);
            Ok(check)
        };
        self.progress.begin(name, count as u64);
        (0..count).into_par_iter().step_by(batch_size).map(batch).try_reduce(nothing, |mut all, next| {
            all.samples += next.samples;
            all.faults += next.faults;
            all.first.extend(next.first);
            all.first.truncate(DESCRIBED);
            Ok(all)
        })
    }
}

/// A point of the box from -1 to 1.
pub(super) fn in_cube(random: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.f64() * 2.0 - 1.0))
}

/// A point of a convex polygon, more often near its rim than an even spread would be.
pub(super) fn on_polygon(corners: &[DVec3], random: &mut Rng) -> DVec3 {
    let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
    let edge = random.usize(..corners.len());
    let rim = corners[edge].lerp(corners[(edge + 1) % corners.len()], random.f64());
    rim.lerp(middle, random.f64().powi(2))
}
