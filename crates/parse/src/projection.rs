//! Each dialect's way of laying a texture on a side, turned into two axes.

use glam::{DAffine3, DMat2, DVec2, DVec3, DVec4};
use portcullis_format::TextureAxis;

/// Texels per unit in `xyz` and the texel at the origin in `w`, across and then down the image.
pub type Axes = [DVec4; 2];

/// ericw-tools takes a number this close to a whole one as whole, and a cosine this small as edge-on.
/// Another value would shift textures far from the origin against what mappers have seen.
const NEAR: f64 = 1e-4;

#[derive(Clone, Copy)]
pub enum Projection {
    /// From the nearest world axis.
    Standard { offset: DVec2, degrees: f64, scale: DVec2 },
    /// Valve 220.
    Valve { axes: Axes, scale: DVec2 },
    /// Brush primitives: a matrix from the plane's own coordinates to image widths and heights.
    Primitive([DVec3; 2]),
    /// QuArK: the side's first point is the image's corner, and the two named are 128 texels from it.
    Quark { across: usize, down: usize },
}

impl Projection {
    pub const PLAIN: Self = Self::Standard { offset: DVec2::ZERO, degrees: 0.0, scale: DVec2::ONE };

    /// The axes on the plane through `points`, for an image of `size` texels. They may be unusable.
    pub fn axes(self, points: [DVec3; 3], normal: DVec3, size: DVec2) -> Axes {
        match self {
            Self::Standard { offset, degrees, scale } => {
                let (u, v) = match normal.abs() {
                    n if n.z >= n.x && n.z >= n.y => (DVec3::X, DVec3::Y),
                    n if n.x >= n.y => (DVec3::Y, DVec3::Z),
                    _ => (DVec3::X, DVec3::Z),
                };
                let (sin, cos) = degrees.to_radians().sin_cos();
                scaled([(u * cos + v * sin).extend(offset.x), (u * sin - v * cos).extend(offset.y)], scale)
            }
            Self::Valve { axes, scale } => scaled(axes, scale),
            Self::Primitive(rows) => {
                let level = normal.truncate();
                let heading = if level.abs().max_element() < 1e-6 { DVec2::X } else { level.normalize() };
                let u = heading.perp().extend(0.0);
                let v = (heading * normal.z).extend(-level.length());
                [0, 1].map(|row| (u * rows[row].x + v * rows[row].y).extend(rows[row].z) * size[row])
            }
            Self::Quark { across, down } => {
                let u = (points[across] - points[0]) / 128.0;
                let v = (points[0] - points[down]) / 128.0;
                let dual = DMat2::from_cols_array(&[v.dot(v), -u.dot(v), -u.dot(v), u.dot(u)]);
                [dual.x_axis, dual.y_axis].map(|weights| {
                    let axis = (u * weights.x + v * weights.y) / dual.determinant();
                    axis.extend(-axis.dot(points[0]))
                })
            }
        }
    }
}

fn scaled(axes: Axes, scale: DVec2) -> Axes {
    [0, 1].map(|row| (axes[row].truncate() / if scale[row] == 0.0 { 1.0 } else { scale[row] }).extend(axes[row].w))
}

/// Whether `axes` spread an image over a plane with this normal, rather than smearing a line of it.
pub fn cover(axes: Axes, normal: DVec3) -> bool {
    let [across, down] = axes.map(DVec4::truncate);
    let facing = across.cross(down);
    across.as_vec3().is_finite() && down.as_vec3().is_finite() && facing.dot(normal).abs() > NEAR * facing.length()
}

/// The axes that keep the texture in place on a brush moved by `placement`.
pub fn moved(axes: Axes, placement: &DAffine3) -> Axes {
    let to_source = placement.matrix3.inverse().transpose();
    axes.map(|row| {
        let axis = to_source * row.truncate();
        axis.extend(row.w - axis.dot(placement.translation))
    })
}

/// The axes as the scene stores them.
pub fn rounded(axes: Axes) -> [TextureAxis; 2] {
    axes.map(|row| {
        let whole = row.round();
        let row = DVec4::select((row - whole).abs().cmplt(DVec4::splat(NEAR)), whole, row).as_vec4() + 0.0;
        TextureAxis { axis: row.truncate(), offset: if row.w.is_finite() { row.w } else { 0.0 } }
    })
}
