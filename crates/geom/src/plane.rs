//! Floating-point planes.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

macro_rules! plane {
    ($(#[$doc:meta])* $name:ident, $vector:ty, $scalar:ty) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
        pub struct $name {
            /// Of unit length, pointing to the front.
            pub normal: $vector,
            /// From the origin, along the normal.
            pub distance: $scalar,
        }

        impl $name {
            /// How far `point` lies in front; negative behind.
            #[inline]
            pub fn distance_to(self, point: $vector) -> $scalar {
                self.normal.dot(point) - self.distance
            }

            /// The same plane, facing the other way.
            #[inline]
            pub fn flipped(self) -> Self {
                // Subtracting from zero never gives a negative zero, so equal planes keep equal bytes.
                Self { normal: <$vector>::ZERO - self.normal, distance: 0.0 - self.distance }
            }
        }
    };
}

plane!(
    /// The points where `normal · p = distance`, in single precision.
    Plane,
    Vec3,
    f32
);
plane!(
    /// The points where `normal · p = distance`, in double precision.
    DPlane,
    DVec3,
    f64
);

impl Plane {
    /// Widens to double precision.
    pub fn as_dplane(self) -> DPlane {
        DPlane { normal: self.normal.as_dvec3(), distance: self.distance.into() }
    }
}

impl DPlane {
    /// The plane from whose front the three points run clockwise, or `None` if they lie on one line.
    pub fn from_clockwise([a, b, c]: [DVec3; 3]) -> Option<Self> {
        let normal = (a - b).cross(c - b).try_normalize()?;
        Some(Self { normal, distance: normal.dot(b) })
    }

    /// Rounds to single precision.
    pub fn as_plane(self) -> Plane {
        Plane { normal: self.normal.as_vec3() + 0.0, distance: self.distance as f32 + 0.0 }
    }
}
