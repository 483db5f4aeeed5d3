//! Draws a compiled level.
