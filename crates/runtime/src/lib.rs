//! Visibility and collision queries on a memory-mapped level.
