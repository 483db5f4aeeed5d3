//! Meshes that are stored once, however often they are placed.

use crate::{MaterialId, ModelId, Placement, PrototypeId, Run, Scene, SurfaceFlags, TriangleFlags, TriangleId};
use glam::{DVec3, I16Vec4, Vec2, Vec3};
use portcullis_geom::Aabb;

record! {
    /// A mesh in its own coordinates.
    pub struct Prototype {
        /// In [`Scene::prototype_parts`]. Their indices follow each other without gaps.
        pub parts: Run,
        /// Around its triangles.
        pub bounds: Aabb,
    }

    /// Triangles of a prototype that are drawn in one call.
    pub struct PrototypePart {
        /// In [`Scene::prototype_indices`]: three to a triangle, counter-clockwise from the front.
        pub indices: Run,
        /// In [`Scene::prototype_vertices`]: the one that index 0 stands for.
        pub first_vertex: u32,
        /// What they show.
        pub material: MaterialId,
        /// Whether they are drawn and lit.
        pub surface: SurfaceFlags,
        /// Whether they are two-sided and tangible.
        pub flags: TriangleFlags,
    }

    /// A corner that a prototype's triangles share.
    pub struct PrototypeVertex {
        /// In the prototype's coordinates.
        pub position: Vec3,
        /// In image widths and heights; zero in a mesh that has none.
        pub uv: Vec2,
        /// Its x, y and z in 32,767ths, then a zero. Eight bits would not bear stretching.
        pub normal: [i16; 4],
    }

    /// One placing of a prototype.
    pub struct PrototypeInstance {
        /// From the prototype's coordinates to its model's.
        pub placement: Placement,
        /// What is placed.
        pub prototype: PrototypeId,
        /// The model it belongs to.
        pub model: ModelId,
        /// In [`Scene::triangles`]: the prototype's, in order, but for the gaps.
        pub triangles: Run,
        /// In [`Scene::prototype_gaps`]: the numbers of the prototype's triangles that have no area here, ascending.
        pub gaps: Run,
    }
}

impl PrototypePart {
    /// Whether it is to be drawn. A collider or a hint is not.
    pub fn is_drawn(&self) -> bool {
        !self.surface.contains(SurfaceFlags::NO_DRAW)
    }
}

/// A triangle of the scene, as one of a prototype's.
#[derive(Clone, Copy, Debug)]
pub struct PlacedTriangle<'s> {
    /// What placed it.
    pub instance: &'s PrototypeInstance,
    /// What it is part of.
    pub part: &'s PrototypePart,
    /// Its place among the triangles of all the prototypes.
    pub number: usize,
    /// In [`Scene::prototype_vertices`], counter-clockwise once they are placed.
    pub indices: [usize; 3],
    /// The vertices at those.
    pub vertices: [&'s PrototypeVertex; 3],
}

impl PlacedTriangle<'_> {
    /// In its model's coordinates.
    #[inline]
    pub fn corners(&self) -> [Vec3; 3] {
        self.vertices.map(|vertex| self.instance.placement.point(vertex.position))
    }

    /// In its model's coordinates, and in 127ths.
    #[inline]
    pub(crate) fn normals(&self) -> [[i8; 4]; 3] {
        let [x, y, z, _] = self.instance.placement.0;
        let sign = if self.instance.placement.is_mirrored() { -1.0 } else { 1.0 };
        let columns = [y.cross(z), z.cross(x), x.cross(y)];
        self.vertices.map(|vertex| {
            let own = I16Vec4::from(vertex.normal).as_dvec4();
            let normal = columns[0] * own.x + columns[1] * own.y + columns[2] * own.z;
            crate::pack_normal((normal * (sign / normal.length())).as_vec3())
        })
    }
}

impl Placement {
    /// Where it takes `point`, rounded once.
    #[inline]
    pub fn point(&self, point: Vec3) -> Vec3 {
        let [x, y, z, origin] = self.0;
        let point: DVec3 = point.as_dvec3();
        (x * point.x + y * point.y + z * point.z + origin).as_vec3() + 0.0
    }

    /// Whether it turns triangles over, so that each must have its last two corners swapped.
    #[inline]
    pub fn is_mirrored(&self) -> bool {
        let [x, y, z, _] = self.0;
        x.cross(y).dot(z) < 0.0
    }

    /// The `corners` of a triangle, in the order that keeps its front once it is placed.
    #[inline]
    pub fn wound<T>(&self, mut corners: [T; 3]) -> [T; 3] {
        if self.is_mirrored() {
            corners.swap(1, 2);
        }
        corners
    }
}

impl Scene<'_> {
    /// The instance that placed `triangle`, and what it was made from; `None` for a patch's.
    #[inline]
    pub fn placed_triangle(&self, triangle: TriangleId) -> Option<PlacedTriangle<'_>> {
        let instances = &*self.prototype_instances;
        let instance = last_from(instances, triangle.0, |instance| instance.triangles.first)?;
        let own = triangle.0.checked_sub(instance.triangles.first).filter(|&own| own < instance.triangles.count)?;
        let own = number_among_all(own, instance.gaps.of(&self.prototype_gaps));
        let parts = self.prototypes.get(instance.prototype.index())?.parts.of(&self.prototype_parts);
        let first_index = parts.first()?.indices.first.checked_add(own.checked_mul(3)?)?;
        let part = last_from(parts, first_index, |part| part.indices.first)?;

        let indices = self.prototype_indices.get(first_index as usize..)?.first_chunk::<3>()?;
        let indices = instance.placement.wound(indices.map(|at| part.first_vertex.wrapping_add(at.into()) as usize));
        let [a, b, c] = indices.map(|at| self.prototype_vertices.get(at));
        Some(PlacedTriangle { instance, part, number: first_index as usize / 3, indices, vertices: [a?, b?, c?] })
    }
}

/// The last of `records` that starts at or before `place`. Their starts ascend.
#[inline]
fn last_from<T>(records: &[T], place: u32, start: impl Fn(&T) -> u32) -> Option<&T> {
    records.get(records.partition_point(|record| start(record) <= place).checked_sub(1)?)
}

/// The number in its prototype of the triangle that has the number `placed` once the `gaps` are left out.
#[inline]
fn number_among_all(placed: u32, gaps: &[u32]) -> u32 {
    let mut passed = 0..gaps.len() as u32;
    while !passed.is_empty() {
        let middle = passed.start.midpoint(passed.end);
        if gaps[middle as usize].wrapping_sub(middle) <= placed {
            passed.start = middle + 1;
        } else {
            passed.end = middle;
        }
    }
    placed.wrapping_add(passed.start)
}
