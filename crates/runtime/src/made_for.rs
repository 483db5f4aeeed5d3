//! Keeps what was made for one level from being used with another.

use crate::World;

/// The level that something belongs to. The default belongs to none yet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MadeFor(Option<u64>);

impl MadeFor {
    pub fn new(world: &World) -> Self {
        Self(Some(world.fingerprint()))
    }

    pub fn is_unset(self) -> bool {
        self.0.is_none()
    }

    /// Panics if it belongs to another level than `world`. `what` is the name of its owner's type.
    #[inline]
    #[track_caller]
    pub fn check(self, world: &World, what: &str) {
        assert!(
            self.0.is_none_or(|fingerprint| fingerprint == world.fingerprint()),
            "this `{what}` was made for another level; make a new one whenever the level changes"
        );
    }
}
