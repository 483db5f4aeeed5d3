//! Triangles to pixels, in homogeneous coordinates (Olano and Greer 1997).
//!
//! Nothing is clipped, so there is no near plane to see through. Two triangles that share an edge compute the same
//! line for it, so no pixel falls between them, and none depends on the order in which they are drawn.

use glam::{DVec2, DVec3, Vec2};
use std::ops::Range;

/// Where a pixel is sampled. It is a hair off the middle, where a level's round numbers would put vertices.
pub const SAMPLE: DVec2 = DVec2::new(0.500_618_034, 0.500_414_214);

/// How many rows are drawn by one thread at a time.
pub const BAND: usize = 16;

pub struct Corner {
    /// Divided by its last part, the first two are a column and a row, less [`SAMPLE`].
    pub place: DVec3,
    /// Divided likewise, it is positive, and greater for what is in front.
    pub nearness: f64,
    pub uv: Vec2,
}

/// Each vector here is a linear function of a pixel's column, its row, and 1.
pub struct Triangle {
    edges: [DVec3; 3],
    rows: Range<usize>,
    nearness: DVec3,
    /// Divided by `weight`, the texture coordinates.
    uv: [DVec3; 2],
    weight: DVec3,
}

#[inline]
fn at(function: DVec3, x: usize, y: usize) -> f64 {
    function.x * f64::from(x as i32) + (function.y * f64::from(y as i32) + function.z)
}

impl Triangle {
    /// `None` if it faces away or is off the picture. In a picture that `is_mirrored`, its front runs clockwise.
    pub fn new(corners: [Corner; 3], [width, height]: [usize; 2], is_mirrored: bool) -> Option<Self> {
        let [a, b, c] = corners.each_ref().map(|corner| corner.place);
        let sides = [DVec3::X, DVec3::Y, DVec3::new(-1.0, 0.0, width as f64), DVec3::new(0.0, -1.0, height as f64)];
        let edges = [c.cross(b), a.cross(c), b.cross(a)].map(|edge| if is_mirrored { -edge } else { edge });
        let volume = a.dot(edges[0]);
        let is_off = |side: &DVec3| [a, b, c].iter().all(|corner| corner.dot(*side) < 0.0);
        if !(volume > 0.0 && volume.is_finite()) || sides.iter().any(is_off) {
            return None;
        }
        let mut rows = 0..height;
        if a.z.min(b.z).min(c.z) > 0.0 {
            let levels = DVec3::new(a.y / a.z, b.y / b.z, c.y / c.z);
            rows = levels.min_element() as usize..height.min((levels.max_element() + 1.001) as usize);
        }
        let function =
            |value: fn(&Corner) -> f64| (0..3).map(|at| edges[at] * value(&corners[at])).sum::<DVec3>() / volume;
        Some(Self {
            edges,
            rows,
            nearness: function(|corner| corner.nearness),
            uv: [function(|corner| corner.uv.x.into()), function(|corner| corner.uv.y.into())],
            weight: function(|_| 1.0),
        })
    }

    /// Calls `visit` with the column and row of each pixel that it covers among `rows`.
    #[inline]
    pub fn cover(&self, rows: Range<usize>, width: usize, mut visit: impl FnMut(usize, usize)) {
        for y in rows.start.max(self.rows.start)..rows.end.min(self.rows.end) {
            let mut left = 0.0;
            let mut right = width as f64;
            for edge in self.edges {
                let rest = at(edge, 0, y);
                if edge.x > 0.0 {
                    left = f64::max(left, -rest / edge.x);
                } else if edge.x < 0.0 {
                    right = f64::min(right, -rest / edge.x);
                } else if (rest, edge.y) < (0.0, 0.0) {
                    right = 0.0;
                }
            }
            if left < right {
                for x in left.ceil() as usize..right.ceil() as usize {
                    visit(x, y);
                }
            }
        }
    }

    #[inline]
    pub fn nearness(&self, x: usize, y: usize) -> f32 {
        (at(self.nearness, x, y) as f32).max(0.0)
    }

    /// How much of each corner there is at a pixel.
    #[inline]
    pub fn weights(&self, x: usize, y: usize) -> [f32; 3] {
        let weights = DVec3::from_array(self.edges.map(|edge| at(edge, x, y)));
        (weights / weights.element_sum()).as_vec3().to_array()
    }

    /// The texture coordinates, and how they change to the next column and to the next row.
    #[inline]
    pub fn uv(&self, x: usize, y: usize) -> [Vec2; 3] {
        let [u, v] = self.uv;
        let scale = at(self.weight, x, y).recip();
        let uv = DVec2::new(at(u, x, y), at(v, x, y)) * scale;
        let across = (DVec2::new(u.x, v.x) - uv * self.weight.x) * scale;
        let down = (DVec2::new(u.y, v.y) - uv * self.weight.y) * scale;
        [uv, across, down].map(|vector| vector.as_vec2())
    }
}
