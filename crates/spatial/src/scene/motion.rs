//! Transforms, and how they change with time.

use crate::Error;
use glam::{Affine3A, Quat, Vec3};

/// Scales, then turns, then moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Where the origin goes.
    pub position: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// Along its own axes.
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}

impl Transform {
    /// Only moves.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// The same as a matrix.
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let sound = self.position.is_finite() && self.scale.is_finite() && self.rotation.is_normalized();
        sound.then_some(()).ok_or(Error::BadTransform)
    }
}

/// What a motion does outside its keyframes' times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Playback {
    /// It rests at the first or last.
    Once,
    /// It starts again.
    Loop,
}

/// Keyframes. Between two of them, position and scale change evenly and rotation takes the shorter way.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    keyframes: Box<[(f32, Transform)]>,
    playback: Playback,
}

impl Motion {
    /// From keyframes in order of their times.
    pub fn new(keyframes: impl IntoIterator<Item = (f32, Transform)>, playback: Playback) -> Result<Self, Error> {
        let keyframes: Box<[_]> = keyframes.into_iter().collect();
        keyframes.iter().try_for_each(|(_, transform)| transform.check())?;
        let rising = keyframes.is_sorted_by(|a, b| a.0 < b.0);
        match (keyframes.first(), keyframes.last()) {
            (Some(first), Some(last)) if rising && (last.0 - first.0).is_finite() => Ok(Self { keyframes, playback }),
            _ => Err(Error::BadTime),
        }
    }

    /// The transform at `time`.
    pub fn at(&self, time: f64) -> Transform {
        let [start, end] = [0, self.keyframes.len() - 1].map(|at| f64::from(self.keyframes[at].0));
        let looping = self.playback == Playback::Loop && start < end;
        let time = if looping { start + (time - start).rem_euclid(end - start) } else { time } as f32;
        let next = self.keyframes.partition_point(|keyframe| keyframe.0 <= time);
        let (from_time, from) = self.keyframes[next.saturating_sub(1)];
        let Some(&(to_time, to)) = self.keyframes.get(next).filter(|_| next > 0) else { return from };
        let share = (time - from_time) / (to_time - from_time);
        Transform {
            position: from.position.lerp(to.position, share),
            rotation: from.rotation.slerp(to.rotation, share).normalize(),
            scale: from.scale.lerp(to.scale, share),
        }
    }
}
