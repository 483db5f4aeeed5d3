//! Light in small rooms whose answers can be worked out by hand.

mod atlas;
mod bounce;
mod direct;
mod half_life;
mod keys;
mod looks;
mod meshes;
mod quake3;
mod room;
mod shadows;
mod stage_set;
