//! Guesses at the scene's triangles, and at what goes with each, from the instances that place them.

use super::coder::{Coder, Fresh};
use crate::{Level, PlacedTriangle, Scene, Surface, SurfaceId, TextureAxis, Triangle, TriangleId, VertexColour};
use bytemuck::Pod;
use glam::{DVec2, Vec2};

pub(super) fn triangles(level: &Level, coder: &mut Coder<Triangle>) {
    let scene = &level.scene;
    let mut fresh = Fresh::default();
    // For each triangle of a prototype, the surface that it had when it was last placed.
    let mut last_surfaces = vec![u32::MAX; scene.prototype_indices.len() / 3];
    for index in 0..coder.count() {
        let previous = coder.previous();
        let placed = scene.placed_triangle(TriangleId::new(index));
        let last = placed.and_then(|placed| last_surfaces.get_mut(placed.number));
        let likely = [previous.surface.0, fresh.0, last.as_deref().copied().unwrap_or(u32::MAX)];
        let surface = coder.choice(0, &likely, previous.surface.0, |triangles| triangles[index].surface.0);
        fresh.pass(surface);
        if let Some(last) = last {
            *last = surface;
        }

        let mut guess = Triangle { surface: SurfaceId(surface), ..previous };
        if let Some(placed) = placed {
            guess.corners = placed.corners();
            guess.normals = placed.normals();
            guess.model = placed.instance.model;
            guess.flags = placed.part.flags;
        }
        coder.record(guess);
    }
}

/// Each is fitted to the first triangle that has it.
pub(super) fn surfaces(level: &Level, coder: &mut Coder<Surface>) {
    let scene = &level.scene;
    let mut first_users = vec![TriangleId::NONE; coder.count()];
    for (index, triangle) in scene.triangles.iter().enumerate().rev() {
        if let Some(user) = first_users.get_mut(triangle.surface.index()) {
            *user = TriangleId::new(index);
        }
    }
    for user in first_users {
        let mut guess = coder.previous();
        if let Some(placed) = scene.placed_triangle(user) {
            guess.material = placed.part.material;
            guess.flags = placed.part.surface;
            guess.axes = axes(scene, &scene.triangles[user.index()], &placed).unwrap_or(guess.axes);
        }
        coder.record(guess);
    }
}

fn axes(scene: &Scene, triangle: &Triangle, placed: &PlacedTriangle) -> Option<[TextureAxis; 2]> {
    let size: DVec2 = scene.picture_size(placed.part.material)?;
    let texels = placed.vertices.map(|vertex| vertex.uv.as_dvec2() * size);
    let sampler = scene.finish(placed.part.material).sampler;
    TextureAxis::through(triangle.corners.map(|corner| corner.as_dvec3()), texels, size, sampler)
}

pub(super) fn colours(level: &Level, coder: &mut Coder<[VertexColour; 3]>) {
    from_prototypes(&level.scene, &level.scene.prototype_colours, coder);
}

pub(super) fn emission_uvs(level: &Level, coder: &mut Coder<[Vec2; 3]>) {
    from_prototypes(&level.scene, &level.scene.prototype_emission_uvs, coder);
}

/// `values` has one for each vertex of the prototypes.
fn from_prototypes<T: Pod>(scene: &Scene, values: &[T], coder: &mut Coder<[T; 3]>) {
    for index in 0..coder.count() {
        let placed = scene.placed_triangle(TriangleId::new(index));
        let guess = placed.map(|placed| placed.indices.map(|at| values.get(at).copied().unwrap_or(T::zeroed())));
        coder.record(guess.unwrap_or(coder.previous()));
    }
}

pub(super) fn source_triangles(_: &Level, coder: &mut Coder<u32>) {
    while !coder.is_full() {
        coder.record(coder.previous().wrapping_add(1));
    }
}
