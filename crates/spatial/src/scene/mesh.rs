//! Geometry that many scene nodes share.

use crate::{Builder, Error, TriangleBvh};
use glam::Vec3;
use std::sync::Arc;

/// Triangles, counter-clockwise from the front, with their hierarchy. A clone is another reference to the same ones.
#[derive(Clone, Debug)]
pub struct Mesh(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    triangles: Box<[[Vec3; 3]]>,
    bvh: TriangleBvh<'static>,
}

impl Mesh {
    /// Takes the triangles and builds their hierarchy.
    pub fn new(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Result<Self, Error> {
        let triangles: Box<[_]> = triangles.into_iter().collect();
        let bvh = TriangleBvh::build(&triangles, Builder::Sah)?;
        Ok(Self(Arc::new(Shared { triangles, bvh })))
    }

    /// In its own coordinates.
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.0.triangles
    }

    /// For casting rays in its own coordinates.
    pub fn bvh(&self) -> &TriangleBvh<'static> {
        &self.0.bvh
    }
}

/// Meshes are equal when one is a clone of the other, and so can be drawn as instances.
impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
