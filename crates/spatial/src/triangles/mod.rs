//! A bounding volume hierarchy over triangles, for casting rays.

mod block;
mod cast;
mod packet;

pub use block::{Hit, TriangleBlock};

use crate::build::{self, Builder, GRAIN, Hierarchy};
use crate::error::check;
use crate::node::{self, LEAF, Node, WIDTH};
use crate::{Error, threads};
use fearless_simd::{Level, dispatch};
use glam::Vec3;
use portcullis_geom::{Aabb, Ray, simd::SimdLevel};
use std::borrow::Cow;

/// Triangles, arranged for casting rays.
///
/// No ray passes between triangles that share an edge or a corner. Both sides of a triangle are hit. Of equally
/// near hits, the one with the lowest index is the closest. Answers are the same, bit for bit, at every SIMD level.
///
/// Queries run on the calling thread. Those with an `accept` argument ignore the hits that it refuses, which serves
/// for alpha tests and one-sided triangles; it sees hits in no particular order.
#[derive(Clone, Debug)]
pub struct TriangleBvh<'a> {
    nodes: Cow<'a, [Node]>,
    blocks: Cow<'a, [TriangleBlock]>,
    depth: usize,
    /// The largest magnitude of any coordinate.
    extent: f32,
    level: Level,
}

impl<'a> TriangleBvh<'a> {
    /// Arranges a copy of `triangles`.
    pub fn build(triangles: &[[Vec3; 3]], builder: Builder) -> Result<Self, Error> {
        let built = Hierarchy::build(triangles.len(), |index| build::triangle_bounds(&triangles[index]), builder)?;
        let blocks =
            threads::map(built.leaves.len(), GRAIN / WIDTH, |leaf| TriangleBlock::new(built.leaf(leaf), triangles));
        Ok(Self::assemble(built.nodes.into(), blocks.into(), built.depth))
    }

    /// Uses the [`parts`](Self::parts) of a hierarchy where they lie, as in a mapped file, after checking them.
    pub fn from_parts(nodes: &'a [Node], blocks: &'a [TriangleBlock]) -> Result<Self, Error> {
        let depth = node::checked_depth(nodes, blocks.len())?;
        Ok(Self::assemble(nodes.into(), blocks.into(), depth))
    }

    fn assemble(nodes: Cow<'a, [Node]>, blocks: Cow<'a, [TriangleBlock]>, depth: usize) -> Self {
        Self { extent: nodes[0].extent(), nodes, blocks, depth, level: Level::new() }
    }

    /// Moves the triangles and keeps their arrangement, which suits a mesh that bends. An error changes nothing.
    ///
    /// # Panics
    /// If there are fewer triangles than it was built from.
    pub fn refit(&mut self, triangles: &[[Vec3; 3]]) -> Result<(), Error> {
        triangles
            .iter()
            .map(build::triangle_bounds)
            .enumerate()
            .try_for_each(|(index, bounds)| check(index, bounds))?;
        let nodes = self.nodes.to_mut();
        let blocks = self.blocks.to_mut();
        for index in (0..nodes.len()).rev() {
            for (lane, child) in nodes[index].used() {
                let bounds = match child {
                    LEAF.. => blocks[(child & !LEAF) as usize].refill(triangles),
                    _ => nodes[child as usize].bounds(),
                };
                nodes[index].set_bounds(lane, bounds);
            }
        }
        self.extent = nodes[0].extent();
        Ok(())
    }

    /// All of it, as plain data.
    pub fn parts(&self) -> (&[Node], &[TriangleBlock]) {
        (&self.nodes, &self.blocks)
    }

    /// Limits the instructions that queries use.
    pub fn with_simd(self, level: SimdLevel) -> Self {
        Self { level: level.detect(), ..self }
    }

    /// The box around all triangles.
    pub fn bounds(&self) -> Aabb {
        self.nodes[0].bounds()
    }

    /// The first hit along `ray`.
    pub fn closest_hit(&self, ray: Ray) -> Option<Hit> {
        self.closest_hit_where(ray, |_| true)
    }

    /// The first accepted hit along `ray`.
    pub fn closest_hit_where(&self, ray: Ray, accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        dispatch!(self.level, simd => cast::one(simd, self, &ray, accept))
    }

    /// Whether `ray` hits anything.
    pub fn any_hit(&self, ray: Ray) -> bool {
        self.any_hit_where(ray, |_| true)
    }

    /// Whether `ray` has an accepted hit.
    pub fn any_hit_where(&self, ray: Ray, accept: impl FnMut(&Hit) -> bool) -> bool {
        dispatch!(self.level, simd => cast::one(simd, self, &ray, accept))
    }

    /// The first accepted hit of each ray; `accept` is also given the ray's index. From a few dozen rays up this is
    /// much faster than casting them one by one, however unlike they are.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn closest_hits(&self, rays: &[Ray], hits: &mut [Option<Hit>], accept: impl FnMut(usize, &Hit) -> bool) {
        assert_eq!(rays.len(), hits.len(), "each ray needs a place for its answer");
        dispatch!(self.level, simd => cast::many(simd, self, rays, hits, accept));
    }

    /// Whether each ray has an accepted hit. Otherwise like [`closest_hits`](Self::closest_hits).
    pub fn any_hits(&self, rays: &[Ray], blocked: &mut [bool], accept: impl FnMut(usize, &Hit) -> bool) {
        assert_eq!(rays.len(), blocked.len(), "each ray needs a place for its answer");
        dispatch!(self.level, simd => cast::many(simd, self, rays, blocked, accept));
    }

    /// The same answers as [`any_hits`](Self::any_hits), faster when each sixteen rays in a row run close together,
    /// as from a lamp to a tile of samples.
    pub fn any_hits_coherent(&self, rays: &[Ray], blocked: &mut [bool], accept: impl FnMut(usize, &Hit) -> bool) {
        assert_eq!(rays.len(), blocked.len(), "each ray needs a place for its answer");
        dispatch!(self.level, simd => packet::any_hits(simd, self, rays, blocked, accept));
    }
}
