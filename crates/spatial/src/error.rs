//! What can be wrong with the input.

use portcullis_geom::Aabb;

/// Why a structure was not built or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The object or triangle at this position has a NaN or infinite number.
    #[error("object {0} has a coordinate that is NaN or infinite")]
    NotFinite(usize),
    /// The box at this position has its lowest corner above its highest.
    #[error("object {0} has an empty box")]
    Empty(usize),
    /// A scene node's transform or keyframe has a NaN or infinite number, or a rotation that is not of unit length.
    #[error("a transform is not finite, or its rotation is not of unit length")]
    BadTransform,
    /// A time is not finite, or a motion has no keyframes or has them out of order.
    #[error("times must be finite, and a motion needs one or more keyframes in order of time")]
    BadTime,
    /// A scene node would be below itself.
    #[error("a scene node cannot be put below itself")]
    Cycle,
    /// The scene node has been removed.
    #[error("the scene node has been removed")]
    Removed,
    /// More objects than an index can name.
    #[error("{0} objects are more than the limit of 2^30")]
    TooMany(usize),
    /// Stored nodes do not form a tree.
    #[error("node {0} of the stored hierarchy is damaged; build it again")]
    Damaged(usize),
}

/// The most objects in a structure.
pub(crate) const MAX_OBJECTS: usize = 1 << 30;

/// Whether `bounds` will do as the box of the object at `index`.
#[inline(always)]
pub(crate) fn check(index: usize, bounds: Aabb) -> Result<(), Error> {
    match bounds {
        _ if index >= MAX_OBJECTS => Err(Error::TooMany(index + 1)),
        _ if !bounds.centre().is_finite() => Err(Error::NotFinite(index)),
        _ if bounds.is_empty() => Err(Error::Empty(index)),
        _ => Ok(()),
    }
}
