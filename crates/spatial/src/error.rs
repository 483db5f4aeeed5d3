//! What can be wrong with the input.

/// Why a structure was not built or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The object or triangle at this position has a NaN or infinite number.
    #[error("object {0} has a coordinate that is NaN or infinite")]
    NotFinite(usize),
    /// More objects than an index can name.
    #[error("{0} objects are more than the limit of 2^30")]
    TooMany(usize),
    /// Stored nodes do not form a tree.
    #[error("node {0} of the stored hierarchy is damaged; build it again")]
    Damaged(usize),
}
