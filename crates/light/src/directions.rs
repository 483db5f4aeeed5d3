//! Evenly spread directions and points, from Fibonacci spirals, and how many of each are used.

use crate::Quality;
use glam::{Vec2, Vec3};

/// The golden angle.
const TURN: f32 = 2.399_963_2;

/// How many rays stand for each kind of light. Those over a sphere send half to any one sample.
pub struct RayCounts {
    pub penumbra: usize,
    pub dome: usize,
    pub dirt_sphere: usize,
    /// For the light that a sample shows.
    pub bounce_sphere: usize,
    /// For the light that it passes on, which is averaged over many samples.
    pub relay_sphere: usize,
    /// The most lamps that stand for one that is spread over a ball.
    pub ball: usize,
}

impl RayCounts {
    pub fn of(quality: Quality) -> Self {
        match quality {
            Quality::Draft => {
                Self { penumbra: 4, dome: 16, dirt_sphere: 20, bounce_sphere: 24, relay_sphere: 6, ball: 2 }
            }
            Quality::Full => {
                Self { penumbra: 32, dome: 96, dirt_sphere: 96, bounce_sphere: 160, relay_sphere: 12, ball: usize::MAX }
            }
        }
    }
}

fn at_height(index: usize, height: f32) -> Vec3 {
    (Vec2::from_angle(index as f32 * TURN) * (1.0 - height * height).sqrt()).extend(height)
}

/// Each index with the middle of its share of 0 to 1.
fn shares(count: usize) -> impl Iterator<Item = (usize, f32)> {
    (0..count).map(move |index| (index, (index as f32 + 0.5) / count as f32))
}

pub fn on_sphere(count: usize) -> impl Iterator<Item = Vec3> {
    shares(count).map(|(index, share)| at_height(index, 1.0 - 2.0 * share))
}

/// Even in elevation up to 72 degrees, and one straight up: the spread that ericw-tools gives the sky's light.
pub fn on_dome(count: usize) -> impl Iterator<Item = Vec3> {
    shares(count - 1).map(|(index, share)| at_height(index, (share * 72_f32.to_radians()).sin())).chain([Vec3::Z])
}

/// Within a radius of 1.
pub fn in_disc(count: usize) -> impl Iterator<Item = Vec2> {
    shares(count).map(|(index, share)| Vec2::from_angle(index as f32 * TURN) * share.sqrt())
}

/// Within a radius of 1.
pub fn in_ball(count: usize) -> impl Iterator<Item = Vec3> {
    let radius = |index: usize| (0.5 + index as f32 * std::f32::consts::SQRT_2).fract().cbrt();
    on_sphere(count).enumerate().map(move |(index, direction)| direction * radius(index))
}
