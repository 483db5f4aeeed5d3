//! A grid of luxels laid over faces.

use glam::{Mat3, Vec2, Vec3, Vec4};
use portcullis_format::FaceId;
use portcullis_geom::{Plane, polygon};
use smallvec::SmallVec;

/// A grid of luxels over one face, or over several of one model that face nearly the same way.
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    /// The faces that it covers. The first one's shading says how all take light.
    pub faces: Vec<FaceId>,
    /// A point's column and row are `axis · (x, y, z, 1)`, in its model's coordinates. Luxels lie at whole numbers.
    pub axes: [Vec4; 2],
    /// How many columns and rows there are.
    pub size: [u32; 2],
}

impl Chart {
    /// The column and row of `point`.
    #[inline]
    pub fn place(&self, point: Vec3) -> Vec2 {
        Vec2::from_array(self.axes.map(|axis| axis.truncate().dot(point) + axis.w))
    }

    /// About how many units apart its luxels are.
    pub(crate) fn luxel_size(&self) -> f32 {
        self.axes[0].truncate().length_recip()
    }

    /// In units, the shorter side of a luxel; zero if it is only one luxel wide.
    pub(crate) fn narrowest_luxel(&self) -> f32 {
        let [across, down] = self.axes.map(|axis| axis.truncate().length_recip());
        if self.size.contains(&1) { 0.0 } else { across.min(down) }
    }

    pub(crate) fn luxel_count(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// From a column and a row to the point there on `plane`; not finite if the grid is edge-on to it.
    pub(crate) fn onto(&self, plane: Plane) -> impl Fn(Vec2) -> Vec3 + use<> {
        let [across, down] = self.axes;
        let matrix = Mat3::from_cols(across.truncate(), down.truncate(), plane.normal).transpose();
        let inverse = matrix.try_inverse().unwrap_or(Mat3::NAN);
        move |place| inverse * (place - Vec2::new(across.w, down.w)).extend(plane.distance)
    }
}

/// The edges of a convex face, in a chart's columns and rows.
pub(crate) struct Rim {
    /// For each edge, a point on it and its outward normal.
    lines: SmallVec<(Vec2, Vec2), 16>,
}

impl Rim {
    pub fn new(corners: &[Vec2]) -> Self {
        let winding =
            polygon::edges(corners).map(|(a, b)| (a - corners[0]).perp_dot(b - corners[0])).sum::<f32>().signum();
        let line = |(a, b): (Vec2, Vec2)| (a, (a - b).perp() * winding / (a - b).abs().element_sum().max(1e-3));
        Self { lines: polygon::edges(corners).map(line).collect() }
    }

    /// How far `luxel` lies outside the face. Filtering at an edge reads the luxels between -1 and 1.
    pub fn outside(&self, luxel: Vec2) -> f32 {
        self.lines.iter().map(|&(on, out)| out.dot(luxel - on)).fold(f32::MIN, f32::max)
    }
}
