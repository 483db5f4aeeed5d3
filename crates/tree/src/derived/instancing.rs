//! Finds the meshes that are placed often enough for their instances to share one collision hierarchy.

use super::collider::{Collider, LooseTriangle, Shape};
use glam::{DAffine3, DMat3, DVec3, Vec3};
use portcullis_format::{
    CollisionInstance, Contents, LANES, ModelId, PrototypeId, PrototypeInstance, Run, Scene, TriangleId,
};
use portcullis_geom::Aabb;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// In units. Queries turn and stretch a mesh in single precision, which is too coarse for one that reaches farther.
const MOST_REACH: f64 = 16_384.0;

/// A placement that squashes one axis this many times more than another makes a query's box too large to be of use.
const MOST_DISTORTION: f64 = 1024.0;

/// A prototype whose instances share its triangles.
pub(super) struct SharedMesh {
    /// In its own coordinates.
    pub groups: Vec<Collider>,
    pub instances: Vec<PrototypeInstance>,
}

/// The instances that are in none of these collide as triangles of their models.
pub(super) fn shared_meshes(scene: &Scene) -> Vec<SharedMesh> {
    let mut uses: BTreeMap<PrototypeId, Vec<PrototypeInstance>> = BTreeMap::new();
    for instance in scene.prototype_instances.iter().filter(|instance| is_tame(scene, instance)) {
        uses.entry(instance.prototype).or_default().push(*instance);
    }
    uses.into_par_iter().filter_map(|(_, instances)| share(scene, instances)).collect()
}

fn is_tame(scene: &Scene, instance: &PrototypeInstance) -> bool {
    let matrix = DAffine3::from(instance.placement).matrix3;
    let bounds = scene.prototypes[instance.prototype.index()].bounds;
    let reach = matrix.abs() * bounds.min.abs().max(bounds.max.abs()).as_dvec3();
    let inverse = matrix.inverse();
    let largest = |matrix: DMat3| (matrix.abs() * DVec3::ONE).max_element();
    reach.max_element() <= MOST_REACH
        && inverse.as_mat3().is_finite()
        && largest(matrix) * largest(inverse) <= MOST_DISTORTION
}

/// A prototype's triangle: its corners in its own coordinates, and its contents unless it is intangible.
type OwnTriangle = ([Vec3; 3], Option<Contents>);

fn share(scene: &Scene, mut instances: Vec<PrototypeInstance>) -> Option<SharedMesh> {
    let first = instances.first().filter(|_| instances.len() > 1)?;
    let count = (first.triangles.count + first.gaps.count) as usize;
    let mut triangles: Vec<Option<OwnTriangle>> = vec![None; Some(count).filter(|&count| count > LANES)?];
    instances.retain(|instance| agrees(scene, instance, &mut triangles));

    let tangible = triangles.into_iter().zip(0..).filter_map(|(triangle, number)| {
        let (corners, contents) = triangle?;
        let bounds = Aabb::around(corners);
        Some(LooseTriangle { id: TriangleId(number), corners, bounds, model: ModelId::WORLD, contents: contents? })
    });
    let groups = Collider::of_triangles(tangible.collect());
    (!groups.is_empty()).then_some(SharedMesh { groups, instances })
}

/// Whether `instance` places just these `triangles`, of which it fills in those that are not yet known.
///
/// It does, unless a program has changed the scene's triangles since they were placed.
fn agrees(scene: &Scene, instance: &PrototypeInstance, triangles: &mut [Option<OwnTriangle>]) -> bool {
    let mut gaps = instance.gaps.of(&scene.prototype_gaps).iter().peekable();
    let kept = triangles.iter_mut().zip(0..).filter(|(_, number)| gaps.next_if_eq(&number).is_none());
    for (index, (known, _)) in instance.triangles.range().zip(kept) {
        let Some(triangle) = scene.triangles.get(index) else { return false };
        let Some(placed) = scene.placed_triangle(TriangleId::new(index)) else { return false };
        let corners = instance.placement.wound(placed.vertices).map(|vertex| vertex.position);
        let own = (corners, scene.contents_of(triangle));
        if *known.get_or_insert(own) != own || triangle.corners != placed.corners() || triangle.model != instance.model
        {
            return false;
        }
    }
    true
}

/// One of a shared mesh's instances. `root` is that of its hierarchy, which holds these `contents`.
pub(super) fn collider(scene: &Scene, instance: &PrototypeInstance, root: u32, contents: Contents) -> Collider {
    let corners = instance.triangles.of(&scene.triangles).iter().flat_map(|triangle| triangle.corners);
    let record = CollisionInstance {
        root,
        first_triangle: TriangleId(instance.triangles.first),
        gaps: Run::default(),
        inverse: DAffine3::from(instance.placement).matrix3.inverse().as_mat3(),
        is_mirrored: instance.placement.is_mirrored().into(),
        placement: instance.placement,
    };
    let bounds = Aabb::around(corners).grown(portcullis_format::TRIANGLE_BACKING);
    Collider {
        model: instance.model,
        contents,
        bounds,
        shape: Shape::Instance(Box::new(record), instance.gaps.of(&scene.prototype_gaps).to_vec()),
    }
}
