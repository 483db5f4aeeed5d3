//! The device, the window's surface, and the passes of a frame.

use super::mirrors::{self, MirrorImage, MirrorImages};
use super::pipelines::{DEPTH, Instance, Pipelines};
use super::upload::{self, CameraUniform, Uploaded};
use super::{Error, session::Session};
use crate::draws::{Draw, DrawList};
use crate::look;
use crate::sight::Sight;
use portcullis_format::{FULL_LIGHT, MaterialFlags, MaterialId, MirrorId, Scene};
use portcullis_runtime::{LightStyles, World};
use std::sync::{Arc, OnceLock};
use wgpu::*;
use winit::window::Window;

/// How many frames of an animated material show in a second.
const FRAME_RATE: f32 = 5.0;

pub(super) struct Gpu {
    surface: Surface<'static>,
    config: SurfaceConfiguration,
    device: Device,
    queue: Queue,
    /// `None` until the surface is configured for the window's size.
    depth: Option<TextureView>,
    mirror_images: MirrorImages,
    pipelines: Pipelines,
    level: Uploaded,
    egui: egui_wgpu::Renderer,
    failure: Arc<OnceLock<String>>,
}

/// The camera's view, or one in a mirror.
struct ViewToDraw<'s> {
    sight: &'s Sight,
    camera: CameraUniform,
    mirrors_passed: usize,
}

impl Gpu {
    pub fn new(window: Arc<Window>, world: &World) -> Result<Self, Error> {
        let no_gpu = |error: &dyn std::fmt::Display| Error::NoGpu(error.to_string().into());
        let instance = wgpu::Instance::new(InstanceDescriptor::new_without_display_handle_from_env());
        let surface = instance.create_surface(window).map_err(|error| no_gpu(&error))?;
        let options = RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|error| no_gpu(&error))?;
        let descriptor = DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| no_gpu(&error))?;
        let failure = Arc::new(OnceLock::new());
        let first_failure = failure.clone();
        device.on_uncaptured_error(Arc::new(move |error| drop(first_failure.set(error.to_string()))));

        let mut config =
            surface.get_default_config(&adapter, 1, 1).ok_or_else(|| no_gpu(&"it cannot draw in this window"))?;
        // Colours are blended as they are stored, as on the CPU.
        let is_plain = |format: &TextureFormat| matches!(format, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm);
        config.format = surface.get_capabilities(&adapter).formats.into_iter().find(is_plain).unwrap_or(config.format);
        config.present_mode = PresentMode::AutoVsync;

        let pipelines = Pipelines::new(&device, config.format);
        let level = Uploaded::new(&device, &queue, &pipelines, world);
        let egui = egui_wgpu::Renderer::new(&device, config.format, Default::default());
        Ok(Self {
            surface,
            config,
            device,
            queue,
            depth: None,
            mirror_images: MirrorImages::default(),
            pipelines,
            level,
            egui,
            failure,
        })
    }

    pub fn load(&mut self, world: &World) {
        self.level = Uploaded::new(&self.device, &self.queue, &self.pipelines, world);
    }

    pub fn draw(
        &mut self,
        session: &Session,
        size: [u32; 2],
        context: &egui::Context,
        mut panel: egui::FullOutput,
    ) -> Result<(), Error> {
        for (id, changes) in panel.textures_delta.set.drain() {
            for change in changes.iter() {
                self.egui.update_texture(&self.device, &self.queue, id, change);
            }
        }
        if let Some((target, depth)) = self.next_target(size) {
            let view = target.texture.create_view(&Default::default());
            self.draw_level(&view, &depth, session);

            let mut encoder = self.device.create_command_encoder(&Default::default());
            let shapes = context.tessellate(std::mem::take(&mut panel.shapes), panel.pixels_per_point);
            let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point: panel.pixels_per_point };
            let uploads = self.egui.update_buffers(&self.device, &self.queue, &mut encoder, &shapes, &screen);
            self.egui.render(&mut begin(&mut encoder, &view, LoadOp::Load, None), &shapes, &screen);
            self.queue.submit(uploads.into_iter().chain([encoder.finish()]));
            self.queue.present(target);
        }
        for id in panel.textures_delta.free.drain() {
            self.egui.free_texture(&id);
        }
        self.failure.get().map_or(Ok(()), |failure| Err(Error::Gpu(failure.clone())))
    }

    /// `None` where this frame is to be skipped.
    fn next_target(&mut self, size: [u32; 2]) -> Option<(SurfaceTexture, TextureView)> {
        if self.depth.is_none() || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
            self.mirror_images = MirrorImages::default();
            let depth = self.device.create_texture(&upload::describe(size, DEPTH, TextureUsages::RENDER_ATTACHMENT));
            self.depth = Some(depth.create_view(&Default::default()));
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(target) => Some((target, self.depth.clone()?)),
            CurrentSurfaceTexture::Suboptimal(target) => Some((target, self.depth.take()?)),
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => None,
            _ => {
                self.depth = None;
                None
            }
        }
    }

    fn draw_level(&self, target: &TextureView, depth: &TextureView, session: &Session) {
        let world = session.level.world();
        let mut styles = LightStyles::new(&world);
        styles.animate(session.seconds);
        self.queue.write_buffer(&self.level.styles, 0, bytemuck::cast_slice(&styles.0));
        let view = ViewToDraw { sight: &session.sight, camera: self.camera(&world, session), mirrors_passed: 0 };
        self.draw_view(&view, target, depth, session);
    }

    /// Draws the views in its mirrors first.
    fn draw_view(&self, view: &ViewToDraw, target: &TextureView, depth: &TextureView, session: &Session) {
        let mut images = Vec::new();
        for ((reflection, sight), image) in view.sight.mirrors.iter().zip(self.mirror_images.at(view.mirrors_passed)) {
            let image = image.get_or_init(|| MirrorImage::new(&self.device, &self.pipelines, &self.config));
            let camera = mirrors::reflect(&view.camera, reflection.plane);
            let inner = ViewToDraw { sight, camera, mirrors_passed: view.mirrors_passed + 1 };
            self.draw_view(&inner, &image.target, depth, session);
            images.push((reflection.mirror, image));
        }

        self.queue.write_buffer(&self.level.camera, 0, bytemuck::bytes_of(&view.camera));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let [r, g, b] = self.level.background.as_dvec3().to_array();
        let mut pass = begin(&mut encoder, target, LoadOp::Clear(Color { r, g, b, a: 1.0 }), Some(depth));
        pass.set_bind_group(0, &self.level.group, &[]);
        self.draw_triangles(&mut pass, &view.sight.list, &images, session);
        if view.mirrors_passed == 0 {
            let lines = &session.lines.0;
            pass.set_vertex_buffer(0, self.vertex_buffer(bytemuck::cast_slice(lines)).slice(..));
            for pipeline in &self.pipelines.lines {
                pass.set_pipeline(pipeline);
                pass.draw(0..lines.len() as u32, 0..1);
            }
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    fn vertex_buffer(&self, bytes: &[u8]) -> Buffer {
        upload::buffer(&self.device, bytes, BufferUsages::VERTEX)
    }

    fn draw_triangles(
        &self,
        pass: &mut RenderPass,
        list: &DrawList,
        mirrors: &[(MirrorId, &MirrorImage)],
        session: &Session,
    ) {
        let world = session.level.world();
        let stored = |light: glam::Vec3| (light * FULL_LIGHT + 0.5).extend(255.0).to_array().map(|part| part as u8);
        let instance = |draw: &Draw| Instance {
            rotation: draw.pose.rotation.to_array(),
            origin: draw.pose.position,
            flags: draw.flags,
            probe: draw.probe.map(|cube| cube.0.map(stored)).unwrap_or_default(),
        };
        let instances: Vec<_> = list.draws.iter().map(instance).collect();
        pass.set_vertex_buffer(0, self.level.vertices.slice(..));
        pass.set_vertex_buffer(1, self.vertex_buffer(bytemuck::cast_slice(&instances)).slice(..));
        pass.set_vertex_buffer(2, self.level.light_vertices.slice(..));
        pass.set_vertex_buffer(3, self.level.colours.slice(..));
        pass.set_vertex_buffer(4, self.level.emission_uvs.slice(..));
        pass.set_index_buffer(self.level.indices.slice(..), IndexFormat::Uint32);
        let mut copies = 0..0;
        let mut draw_call = |pass: &mut RenderPass, call: &[Draw]| {
            let draw = &call[0];
            copies = copies.end..copies.end + call.len() as u32;
            let material = animated(&world.level().scene, draw.material, (session.seconds * FRAME_RATE) as usize);
            pass.set_pipeline(self.pipeline(draw, session));
            pass.set_bind_group(1, self.level.materials.get(material.index()), &[]);
            pass.draw_indexed(draw.indices.first..draw.indices.range().end as u32, 0, copies.clone());
        };
        let mut calls = list.calls().peekable();
        while let Some(call) = calls.next_if(|call| !call[0].is_translucent()) {
            draw_call(pass, call);
        }
        // Each mirror is painted over its own wall. The first instance is the world's, since a mirror is part of it.
        for (mirror, image) in mirrors.iter().filter(|_| !session.overlays.overdraw) {
            pass.set_pipeline(&self.pipelines.mirror);
            pass.set_bind_group(1, &image.group, &[]);
            for piece in world.mirror_faces(*mirror).iter().filter_map(|&face| world.piece(face)) {
                pass.draw_indexed(piece.indices.first..piece.indices.range().end as u32, 0, 0..1);
            }
        }
        for call in calls {
            draw_call(pass, call);
        }
    }

    fn pipeline(&self, draw: &Draw, session: &Session) -> &RenderPipeline {
        if session.overlays.overdraw {
            &self.pipelines.overdraw
        } else if draw.is_translucent() {
            &self.pipelines.translucent
        } else if draw.flags.contains(MaterialFlags::ALPHA_TESTED) {
            &self.pipelines.with_holes
        } else {
            &self.pipelines.opaque
        }
    }

    fn camera(&self, world: &World, session: &Session) -> CameraUniform {
        let camera = &session.tour.camera;
        let [right, up, forward] = camera.axes();
        let spread = camera.spread(self.config.width as f32 / self.config.height as f32);
        CameraUniform {
            eye: camera.eye,
            seconds: session.seconds,
            right: right / spread.x,
            root: world.level().tree.models.first().map_or(0, |model| model.root.0),
            up: up / spread.y,
            tint: if session.overlays.cell_colours { 0.7 } else { 0.0 },
            forward,
            exposure: self.level.exposure,
            is_physical: self.level.is_physical.into(),
            padding: [0; 3],
            depth: [0.0, 0.0, 0.0, look::NEAR],
        }
    }
}

/// The frame that `material` shows after `ticks` changes.
fn animated(scene: &Scene, material: MaterialId, ticks: usize) -> MaterialId {
    let next =
        |frame: &MaterialId| scene.materials.get(frame.index())?.next_frame.some().filter(|&next| next != material);
    let frames = || std::iter::successors(Some(material), next).take(scene.materials.len().max(1));
    frames().nth(ticks % frames().count()).unwrap_or(material)
}

fn begin(
    encoder: &mut CommandEncoder,
    view: &TextureView,
    load: LoadOp<Color>,
    depth: Option<&TextureView>,
) -> RenderPass<'static> {
    let colour = RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Operations { load, store: StoreOp::Store },
    };
    let depth_ops = Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Discard });
    let descriptor = RenderPassDescriptor {
        color_attachments: &[Some(colour)],
        depth_stencil_attachment: depth.map(|view| RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    };
    encoder.begin_render_pass(&descriptor).forget_lifetime()
}
