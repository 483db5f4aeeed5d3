//! Computes conservative potentially visible sets from cells and portals.
