//! The plain-data records, grouped by the stage that makes them.

/// Declares a struct that is cast straight to and from the file's bytes.
macro_rules! record {
    ($($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* })+) => {$(
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $($fields)* }
    )+};
}

/// Declares a 32-bit set of flags that is cast straight to and from the file's bytes.
macro_rules! flags {
    ($($(#[$meta:meta])* pub struct $name:ident { $($flags:tt)* })+) => {$(
        bitflags::bitflags! {
            $(#[$meta])*
            #[repr(transparent)]
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name: u32 { $($flags)* }
        }
    )+};
}

mod areas;
mod collision;
mod finishes;
mod ids;
mod light;
mod mesh;
mod mirrors;
mod occlusion;
mod prototypes;
mod scene;
mod source;
mod textures;
mod tree;
mod visibility;

pub use areas::*;
pub use collision::*;
pub use finishes::*;
pub use ids::*;
pub use light::*;
pub use mesh::*;
pub use mirrors::*;
pub use occlusion::*;
pub use prototypes::*;
pub use scene::*;
pub use source::*;
pub use textures::*;
pub use tree::*;
pub use visibility::*;
