//! The loop that judges a check's samples, and the random points that they are made of.

use crate::geometry::{centre, edges};
use crate::{Check, Fault, Options, SHIFT};
use fastrand::Rng;
use glam::DVec3;
use portcullis_format::stage::{Error, Place, Progress};
use rayon::prelude::*;

/// How many faults of one check are described.
const DESCRIBED: usize = 3;

/// What became of one sample.
pub enum Verdict {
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
        let is_wrong_at = |bits| matches!(judge(point + corner(bits)), Self::Wrong(_));
        match judge(point) {
            Self::Wrong(_) if !(0..8).all(is_wrong_at) => Self::Right,
            verdict => verdict,
        }
    }

    /// Makes up to `tries` attempts, until `wanted` have been judged or one is wrong.
    pub fn of_several(wanted: usize, tries: usize, mut attempt: impl FnMut() -> Self) -> Self {
        let mut judged = 0;
        for _ in 0..tries {
            match attempt() {
                Self::Skipped => {}
                Self::Right => judged += 1,
                wrong => return wrong,
            }
            if judged == wanted {
                break;
            }
        }
        if judged > 0 { Self::Right } else { Self::Skipped }
    }
}

/// Judges samples on all threads, each with random numbers of its own.
pub struct Sampler<'a> {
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
        let nothing = || Check { name, samples: 0, skipped: 0, faults: 0, first: Vec::new() };
        let batch = |first: usize| {
            self.progress.checkpoint()?;
            let mut random = Rng::with_seed(Rng::with_seed(self.options.seed).u64(..) ^ first as u64).fork();
            let mut check = nothing();
            let numbers = first..count.min(first + batch_size);
            for number in numbers.clone() {
                check.count(judge(number, &mut random));
            }
            self.progress.advance(numbers.len() as u64);
            Ok(check)
        };
        self.progress.begin(name, count as u64);
        (0..count).into_par_iter().step_by(batch_size).map(batch).try_reduce(nothing, |mut all, next| {
            all.samples += next.samples;
            all.skipped += next.skipped;
            all.faults += next.faults;
            all.first.extend(next.first);
            all.first.truncate(DESCRIBED);
            Ok(all)
        })
    }
}

impl Check {
    fn count(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Skipped => self.skipped += 1,
            Verdict::Right => self.samples += 1,
            Verdict::Wrong(fault) => {
                self.samples += 1;
                self.faults += 1;
                if self.first.len() < DESCRIBED {
                    self.first.push(fault);
                }
            }
        }
    }
}

/// A point of the box from -1 to 1.
pub fn in_cube(random: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.f64() * 2.0 - 1.0))
}

/// A point of a convex polygon, more often near its rim than an even spread would be.
pub fn on_polygon(corners: &[DVec3], random: &mut Rng) -> DVec3 {
    let (from, to) = edges(corners).nth(random.usize(..corners.len())).unwrap_or_default();
    from.lerp(to, random.f64()).lerp(centre(corners), random.f64().powi(2))
}
