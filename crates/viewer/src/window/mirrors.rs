//! The pictures that mirrors show: each is drawn off screen first, from a reflected camera.

use super::pipelines::Pipelines;
use super::upload::{self, CameraUniform};
use portcullis_geom::Plane;
use portcullis_runtime::{MIRROR_DEPTH, MIRRORS_IN_VIEW};
use std::cell::OnceCell;
use wgpu::*;

/// What one mirror shows, as large as the window.
pub(super) struct MirrorImage {
    pub target: TextureView,
    /// The same, for the shader to read.
    pub group: BindGroup,
}

/// For each depth, an image for each mirror in view. Each is made when it is first needed.
#[derive(Default)]
pub(super) struct MirrorImages([[OnceCell<MirrorImage>; MIRRORS_IN_VIEW]; MIRROR_DEPTH]);

impl MirrorImages {
    /// Those for the mirrors of a view that has itself passed `depth` mirrors.
    pub fn at(&self, depth: usize) -> &[OnceCell<MirrorImage>] {
        self.0.get(depth).map_or(&[], |images| images)
    }
}

impl MirrorImage {
    pub fn new(device: &Device, pipelines: &Pipelines, surface: &SurfaceConfiguration) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let texture = device.create_texture(&upload::describe([surface.width, surface.height], surface.format, usage));
        let target = texture.create_view(&Default::default());
        let group = upload::group(device, &pipelines.image_layout, [BindingResource::TextureView(&target)]);
        Self { target, group }
    }
}

/// The camera that sees what a mirror in `plane` shows. Left and right are swapped, so front faces keep their winding.
pub(super) fn reflect(camera: &CameraUniform, plane: Plane) -> CameraUniform {
    let height = plane.distance_to(camera.eye);
    let [right, up, forward] = [-camera.right, camera.up, camera.forward].map(|axis| axis.reflect(plane.normal));
    // The mirror becomes the near plane (Lengyel 2005), scaled so that nothing in view is past the far one.
    let scale = (1.0 + right.length_squared().recip() + up.length_squared().recip()).sqrt().recip();
    CameraUniform {
        eye: camera.eye - 2.0 * height * plane.normal,
        right,
        up,
        forward,
        depth: (forward - scale * plane.normal).extend(scale * height).to_array(),
        ..*camera
    }
}
