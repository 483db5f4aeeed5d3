//! Between the sRGB bytes of pictures and linear light, with the same results on every platform.

use glam::Vec3;

/// For each byte, its linear value.
static LINEAR: [f32; 256] = table(0.0);
/// For each byte, the linear value from which the next is nearer.
static BOUNDS: [f32; 256] = table(0.5);

/// The linear value of a byte, from 0 to 1.
#[inline]
pub fn to_linear(byte: u8) -> f32 {
    LINEAR[usize::from(byte)]
}

/// The linear red, green and blue of a texel.
#[inline]
pub fn colour([red, green, blue, _]: [u8; 4]) -> Vec3 {
    Vec3::new(to_linear(red), to_linear(green), to_linear(blue))
}

/// The byte nearest to a linear value. Those outside 0 to 1 are cut off.
#[inline]
pub fn to_byte(linear: f32) -> u8 {
    BOUNDS[..255].partition_point(|&bound| bound <= linear) as u8
}

const fn table(shift: f64) -> [f32; 256] {
    let mut table = [0.0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = decoded((byte as f64 + shift) / 255.0) as f32;
        byte += 1;
    }
    table
}

const fn decoded(encoded: f64) -> f64 {
    if encoded <= 0.04045 {
        return encoded / 12.92;
    }
    // The power 2.4 is the square times the square's fifth root, which Newton's method finds.
    let base = (encoded + 0.055) / 1.055;
    let square = base * base;
    let mut root = 1.0;
    let mut step = 0;
    while step < 16 {
        root = (4.0 * root + square / (root * root * root * root)) / 5.0;
        step += 1;
    }
    square * root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_follows_the_standard_and_comes_back() {
        for byte in 11..=255 {
            assert!((to_linear(byte) - ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4)).abs() < 1e-6);
        }
        assert!((0..=255).all(|byte| to_byte(to_linear(byte)) == byte));
        assert_eq!([-1.0, f32::NAN, 9.0].map(to_byte), [0, 0, 255]);
    }
}
