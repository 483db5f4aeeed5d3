//! The light on one packet, style by style.

use crate::lanes::{Lanes, Lanes3};
use glam::Vec3;

#[derive(Clone, Default)]
pub struct StyledLight {
    pub layers: Vec<(u8, Lanes3)>,
}

impl StyledLight {
    #[inline]
    pub fn get(&self, style: u8, lane: usize) -> Vec3 {
        self.layers.iter().find(|&&(own, _)| own == style).map_or(Vec3::ZERO, |(_, light)| light.get(lane))
    }

    #[inline]
    pub fn layer(&mut self, style: u8) -> &mut Lanes3 {
        let at = self.layers.iter().position(|&(own, _)| own == style).unwrap_or_else(|| {
            self.layers.reserve_exact(1);
            self.layers.push((style, Lanes3::default()));
            self.layers.len() - 1
        });
        &mut self.layers[at].1
    }

    #[inline]
    pub fn add(&mut self, style: u8, colour: Vec3, amount: Lanes) {
        let layer = self.layer(style);
        *layer = layer.zip(colour, |light, colour| light + colour * amount);
    }

    pub fn add_scaled(&mut self, other: &Self, scale: Lanes) {
        for (style, light) in &other.layers {
            let layer = self.layer(*style);
            *layer = layer.zip(*light, |own, light| own + light * scale);
        }
    }
}
