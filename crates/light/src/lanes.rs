//! Sixteen samples' worth of a number, in loops that the compiler vectorises.

use glam::Vec3;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const LANES: usize = 16;

/// One bit for each lane.
pub type Mask = u16;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

/// A vector or a colour in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lanes3(pub [Lanes; 3]);

/// The lanes in `mask`, lowest first.
#[inline(always)]
pub fn each(mask: Mask) -> impl Iterator<Item = usize> {
    portcullis_geom::simd::ones(mask.into()).map(|lane| lane % LANES)
}

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; LANES])
    }
}

impl Lanes {
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = Self::default();
        for (lane, slot) in lanes.0.iter_mut().enumerate() {
            *slot = value(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
        Self::from_fn(|lane| change(self.0[lane]))
    }

    #[inline(always)]
    pub fn zip(self, other: impl Into<Self>, join: impl Fn(f32, f32) -> f32) -> Self {
        let other = other.into();
        Self::from_fn(|lane| join(self.0[lane], other.0[lane]))
    }

    /// `floor` where `self` is NaN.
    #[inline(always)]
    pub fn at_least(self, floor: impl Into<Self>) -> Self {
        self.zip(floor, |value, floor| if value > floor { value } else { floor })
    }

    #[inline(always)]
    pub fn at_most(self, ceiling: impl Into<Self>) -> Self {
        self.zip(ceiling, |value, ceiling| if value < ceiling { value } else { ceiling })
    }

    #[inline(always)]
    pub fn above(self, floor: f32) -> Mask {
        (0..LANES).fold(0, |mask, lane| mask | Mask::from(self.0[lane] > floor) << lane)
    }

    /// Zero outside `mask`.
    #[inline(always)]
    pub fn only(self, mask: Mask) -> Self {
        Self::from_fn(|lane| if u32::from(mask) & 1 << lane != 0 { self.0[lane] } else { 0.0 })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident,)+) => {$(
        impl<T: Into<Lanes>> $name<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, f32::$method)
            }
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul, Div div,);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl From<Vec3> for Lanes3 {
    #[inline(always)]
    fn from(value: Vec3) -> Self {
        Self([value.x.into(), value.y.into(), value.z.into()])
    }
}

impl Lanes3 {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: Vec3) {
        [self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane]] = value.to_array();
    }

    #[inline(always)]
    pub fn map(&self, change: impl Fn(Lanes) -> Lanes) -> Self {
        Self([change(self.0[0]), change(self.0[1]), change(self.0[2])])
    }

    #[inline(always)]
    pub fn zip(&self, other: impl Into<Self>, join: impl Fn(Lanes, Lanes) -> Lanes) -> Self {
        let Self(other) = other.into();
        Self([join(self.0[0], other[0]), join(self.0[1], other[1]), join(self.0[2], other[2])])
    }

    #[inline(always)]
    pub fn dot(&self, other: impl Into<Self>) -> Lanes {
        let Self([x, y, z]) = self.zip(other, Lanes::mul);
        x + y + z
    }
}
