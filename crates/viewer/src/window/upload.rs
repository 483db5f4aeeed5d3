//! The level on the GPU. Its vertices, indices and nodes go there straight from the file.

use super::pipelines::Pipelines;
use crate::look;
use crate::texture::{Mip, Texture, Textures};
use glam::Vec3;
use portcullis_format::{Leaf, LightVertex, MaterialId, Table, WHITE, Wrap};
use portcullis_runtime::{LightStyles, World};
use rayon::prelude::*;
use std::collections::HashMap;
use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::*;

/// The shader's `Camera`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct CameraUniform {
    pub eye: Vec3,
    pub seconds: f32,
    pub right: Vec3,
    pub root: u32,
    pub up: Vec3,
    pub tint: f32,
    pub forward: Vec3,
    pub exposure: f32,
    pub depth: [f32; 4],
    pub is_physical: u32,
    pub padding: [u32; 3],
}

pub(super) struct Uploaded {
    pub exposure: f32,
    pub background: Vec3,
    /// Whether the atlas holds linear light.
    pub is_physical: bool,
    pub camera: Buffer,
    pub vertices: Buffer,
    pub light_vertices: Buffer,
    pub colours: Buffer,
    pub emission_uvs: Buffer,
    pub styles: Buffer,
    pub indices: Buffer,
    pub group: BindGroup,
    /// For each material.
    pub materials: Vec<BindGroup>,
}

impl Uploaded {
    pub fn new(device: &Device, queue: &Queue, pipelines: &Pipelines, world: &World) -> Self {
        let scene = &world.level().scene;
        let tree = &world.level().tree;
        let camera = buffer(device, &[0; size_of::<CameraUniform>()], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let sampler = sampler(device, portcullis_format::Sampler::SMOOTH);
        let colour = |leaf: &Leaf| leaf.cell.some().map_or(Vec3::splat(0.3), look::cell_colour).extend(1.0);
        let colours: Vec<_> = tree.leaves.iter().map(colour).collect();
        let nodes = buffer(device, bytemuck::cast_slice(&tree.nodes), BufferUsages::STORAGE);
        let colours = buffer(device, bytemuck::cast_slice(&colours), BufferUsages::STORAGE);
        let styles = buffer(device, &[0; size_of::<LightStyles>()], BufferUsages::STORAGE | BufferUsages::COPY_DST);
        let light = &world.level().light;
        let limit = device.limits().max_texture_dimension_2d;
        let atlas = Mip::atlas(light).filter(|atlas| atlas.width.max(atlas.height) <= limit);
        let unlit =
            || vec![LightVertex { layer_step: -1.0, ..LightVertex::default() }; world.level().mesh.vertices.len()];
        let light_vertices = if atlas.is_some() { light.vertices[..].into() } else { Table::from(unlit()) };
        let atlas = atlas.unwrap_or(Mip { width: 1, height: 1, texels: vec![[0; 4]] });
        let is_physical = !light.hdr_atlas.is_empty();
        let format = if is_physical { TextureFormat::Rgb9e5Ufloat } else { TextureFormat::Rgba8Unorm };
        let atlas = view_as(device, queue, &[atlas], format);
        let resources = [
            camera.as_entire_binding(),
            BindingResource::Sampler(&sampler),
            nodes.as_entire_binding(),
            colours.as_entire_binding(),
            styles.as_entire_binding(),
            BindingResource::TextureView(&atlas),
        ];

        let mesh = &world.level().mesh;
        let mut vertex_colours = world.vertex_colours().to_vec();
        vertex_colours.resize(mesh.vertices.len(), WHITE);
        let mut emission_uvs = world.emission_uvs().to_vec();
        emission_uvs.extend(mesh.vertices.iter().skip(emission_uvs.len()).map(|vertex| vertex.uv));
        Self {
            group: group(device, &pipelines.level_layout, resources),
            exposure: look::exposure(world.level()),
            background: look::background(world.level()),
            is_physical,
            camera,
            styles,
            light_vertices: buffer(device, bytemuck::cast_slice(&light_vertices), BufferUsages::VERTEX),
            vertices: buffer(device, world.vertex_bytes(), BufferUsages::VERTEX),
            indices: buffer(device, world.index_bytes(), BufferUsages::INDEX),
            colours: buffer(device, bytemuck::cast_slice(&vertex_colours), BufferUsages::VERTEX),
            emission_uvs: buffer(device, bytemuck::cast_slice(&emission_uvs), BufferUsages::VERTEX),
            materials: materials(device, queue, &pipelines.material_layout, scene),
        }
    }
}

fn materials(
    device: &Device,
    queue: &Queue,
    layout: &BindGroupLayout,
    scene: &portcullis_format::Scene,
) -> Vec<BindGroup> {
    let all: Vec<_> =
        (0..scene.materials.len()).into_par_iter().map(|at| Textures::new(scene, MaterialId::new(at))).collect();
    let white = view(device, queue, &[Mip::white()]);
    let mut samplers = HashMap::new();
    let mut sampler_of =
        |texture: &Texture| samplers.entry(texture.sampler).or_insert_with(|| sampler(device, texture.sampler)).clone();
    let of_material = |Textures { base, emission, emission_texture }: &Textures| {
        let emitted = emission_texture.as_ref();
        let emission_view = emitted.map(|texture| view(device, queue, &texture.levels));
        let emission = buffer(device, bytemuck::bytes_of(&emission.extend(0.0)), BufferUsages::UNIFORM);
        let resources = [
            BindingResource::TextureView(&view(device, queue, &base.levels)),
            BindingResource::Sampler(&sampler_of(base)),
            BindingResource::TextureView(emission_view.as_ref().unwrap_or(&white)),
            BindingResource::Sampler(&sampler_of(emitted.unwrap_or(base))),
            emission.as_entire_binding(),
        ];
        group(device, layout, resources)
    };
    all.iter().map(of_material).collect()
}

fn sampler(device: &Device, sampler: portcullis_format::Sampler) -> Sampler {
    let [address_mode_u, address_mode_v] = sampler.wraps().map(|wrap| match wrap {
        Wrap::Repeat => AddressMode::Repeat,
        Wrap::Mirror => AddressMode::MirrorRepeat,
        Wrap::Clamp => AddressMode::ClampToEdge,
    });
    let is_smooth = sampler.contains(portcullis_format::Sampler::SMOOTH);
    device.create_sampler(&SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if is_smooth { FilterMode::Linear } else { FilterMode::Nearest },
        min_filter: FilterMode::Linear,
        mipmap_filter: MipmapFilterMode::Linear,
        ..Default::default()
    })
}

/// An empty buffer cannot be bound, so it gets a record of zeros.
pub(super) fn buffer(device: &Device, contents: &[u8], usage: BufferUsages) -> Buffer {
    let contents = if contents.is_empty() { &[0; 64] } else { contents };
    device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

pub(super) fn group<const N: usize>(
    device: &Device,
    layout: &BindGroupLayout,
    resources: [BindingResource; N],
) -> BindGroup {
    let entries: Vec<_> =
        resources.into_iter().zip(0..).map(|(resource, binding)| BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// A plain two-dimensional texture.
pub(super) fn describe(
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: None,
        size: Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

fn view(device: &Device, queue: &Queue, levels: &[Mip]) -> TextureView {
    view_as(device, queue, levels, TextureFormat::Rgba8Unorm)
}

/// Levels too large for the GPU are left out.
fn view_as(device: &Device, queue: &Queue, levels: &[Mip], format: TextureFormat) -> TextureView {
    let limit = device.limits().max_texture_dimension_2d;
    let levels = &levels[levels.partition_point(|level| level.width.max(level.height) > limit)..];
    let texels = levels.iter().map(|level| level.texels.as_flattened()).collect::<Vec<_>>().concat();
    let descriptor = TextureDescriptor {
        mip_level_count: levels.len() as u32,
        ..describe([levels[0].width, levels[0].height], format, TextureUsages::TEXTURE_BINDING)
    };
    device
        .create_texture_with_data(queue, &descriptor, TextureDataOrder::MipMajor, &texels)
        .create_view(&Default::default())
}
