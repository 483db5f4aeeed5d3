//! The shader, and each way in which it is used.

use crate::look;
use portcullis_format::{FULL_LIGHT, LightVertex, MaterialFlags, MeshVertex, NO_STYLE, VertexColour};
use wgpu::*;

pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// What differs from draw to draw.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Instance {
    pub rotation: [f32; 4],
    pub origin: glam::Vec3,
    pub flags: MaterialFlags,
    /// An ambient cube, stored as a probe is. Its alphas are zero where lightmaps apply.
    pub probe: [[u8; 4]; 6],
}

pub(super) struct Pipelines {
    pub level_layout: BindGroupLayout,
    pub material_layout: BindGroupLayout,
    /// For what a mirror shows.
    pub image_layout: BindGroupLayout,
    pub opaque: RenderPipeline,
    pub with_holes: RenderPipeline,
    pub translucent: RenderPipeline,
    pub mirror: RenderPipeline,
    pub overdraw: RenderPipeline,
    pub lines: [RenderPipeline; 2],
}

impl Pipelines {
    pub fn new(device: &Device, format: TextureFormat) -> Self {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let storage = buffer(BufferBindingType::Storage { read_only: true });
        let sampler = BindingType::Sampler(SamplerBindingType::Filtering);
        let image = BindingType::Texture {
            sample_type: TextureSampleType::Float { filterable: true },
            view_dimension: TextureViewDimension::D2,
            multisampled: false,
        };
        let level_layout =
            group_layout(device, &[buffer(BufferBindingType::Uniform), sampler, storage, storage, storage, image]);
        let material_layout =
            group_layout(device, &[image, sampler, image, sampler, buffer(BufferBindingType::Uniform)]);
        let image_layout = group_layout(device, &[image]);
        let module = device
            .create_shader_module(ShaderModuleDescriptor { label: None, source: ShaderSource::Wgsl(source().into()) });

        let records = |size: usize, step_mode, attributes| {
            Some(VertexBufferLayout { array_stride: size as u64, step_mode, attributes })
        };
        let corners = vertex_attr_array![0 => Float32x3, 1 => Float32x2, 2 => Snorm8x4];
        let instances = vertex_attr_array![3 => Float32x4, 4 => Float32x3, 5 => Uint32, 8 => Uint32x3, 9 => Uint32x3];
        let lightmaps = vertex_attr_array![6 => Float32x3, 7 => Uint8x4];
        let colours = vertex_attr_array![10 => Unorm16x4];
        let emission_uvs = vertex_attr_array![11 => Float32x2];
        let ends = vertex_attr_array![0 => Float32x3, 1 => Float32x3];
        let triangles = Primitives {
            topology: PrimitiveTopology::TriangleList,
            entry_point: "place_corner",
            buffers: &[
                records(size_of::<MeshVertex>(), VertexStepMode::Vertex, &corners),
                records(size_of::<Instance>(), VertexStepMode::Instance, &instances),
                records(size_of::<LightVertex>(), VertexStepMode::Vertex, &lightmaps),
                records(size_of::<VertexColour>(), VertexStepMode::Vertex, &colours),
                records(size_of::<glam::Vec2>(), VertexStepMode::Vertex, &emission_uvs),
            ],
            groups: &[Some(&level_layout), Some(&material_layout)],
        };
        let mirrors = Primitives { groups: &[Some(&level_layout), Some(&image_layout)], ..triangles };
        let lines = Primitives {
            topology: PrimitiveTopology::LineList,
            entry_point: "place_end",
            buffers: &[records(size_of::<[glam::Vec3; 2]>(), VertexStepMode::Vertex, &ends)],
            groups: &[Some(&level_layout)],
        };

        let add = BlendComponent { dst_factor: BlendFactor::One, ..BlendComponent::REPLACE };
        let add = Some(BlendState { color: add, alpha: add });
        let blend = Some(BlendState::ALPHA_BLENDING);
        let make = |primitives: &Primitives, paint, blend, test| {
            primitives.pipeline(device, &module, format, paint, blend, test)
        };
        Self {
            opaque: make(&triangles, "paint_opaque", None, CompareFunction::GreaterEqual),
            with_holes: make(&triangles, "paint_with_holes", None, CompareFunction::GreaterEqual),
            translucent: make(&triangles, "paint_translucent", blend, CompareFunction::GreaterEqual),
            mirror: make(&mirrors, "paint_mirror", None, CompareFunction::GreaterEqual),
            overdraw: make(&triangles, "count_layer", add, CompareFunction::Always),
            lines: [
                make(&lines, "paint_hidden_line", blend, CompareFunction::Less),
                make(&lines, "paint_seen_line", blend, CompareFunction::GreaterEqual),
            ],
            level_layout,
            material_layout,
            image_layout,
        }
    }
}

/// The shader with the constants that it shares with the CPU back end.
fn source() -> String {
    use look::*;
    use portcullis_runtime::SHOULDER;
    let sky = MaterialFlags::SKY.bits();
    let liquid = MaterialFlags::LIQUID.bits();
    let unlit = MaterialFlags::UNLIT.bits();
    format!(
        "const SKY = {sky}u; const UNLIT = {unlit}u; const LIQUID = {liquid}u; const MIP_BIAS = {MIP_BIAS:?};
        const AMBIENT = {AMBIENT:?}; const SUN = vec3f{:?}; const SHEEN = {SHEEN:?}; const RIPPLE = {RIPPLE:?};
        const FULL_LIGHT = {FULL_LIGHT:?}; const NO_STYLE = {NO_STYLE}u; const SHOULDER = {SHOULDER:?};
        const SKY_FLATNESS = {SKY_FLATNESS:?}; const SKY_REPEATS = {SKY_REPEATS:?};\n{}",
        (SUN.x, SUN.y, SUN.z),
        include_str!("level.wgsl")
    )
}

fn group_layout(device: &Device, types: &[BindingType]) -> BindGroupLayout {
    let entry = |(&ty, binding)| {
        let is_uniform = matches!(ty, BindingType::Buffer { ty: BufferBindingType::Uniform, .. });
        let visibility = if is_uniform { ShaderStages::VERTEX_FRAGMENT } else { ShaderStages::FRAGMENT };
        BindGroupLayoutEntry { binding, visibility, ty, count: None }
    };
    let entries: Vec<_> = types.iter().zip(0..).map(entry).collect();
    device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
}

/// The vertex half of a pipeline.
struct Primitives<'a> {
    topology: PrimitiveTopology,
    entry_point: &'a str,
    buffers: &'a [Option<VertexBufferLayout<'a>>],
    groups: &'a [Option<&'a BindGroupLayout>],
}

impl Primitives<'_> {
    /// Only what does not blend writes depth.
    fn pipeline(
        &self,
        device: &Device,
        module: &ShaderModule,
        format: TextureFormat,
        paint: &str,
        blend: Option<BlendState>,
        depth_test: CompareFunction,
    ) -> RenderPipeline {
        let layout = PipelineLayoutDescriptor { bind_group_layouts: self.groups, ..Default::default() };
        device.create_render_pipeline(&RenderPipelineDescriptor {
            label: Some(paint),
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: VertexState {
                module,
                entry_point: Some(self.entry_point),
                buffers: self.buffers,
                compilation_options: Default::default(),
            },
            primitive: PrimitiveState { topology: self.topology, cull_mode: Some(Face::Back), ..Default::default() },
            depth_stencil: Some(DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(blend.is_none()),
                depth_compare: Some(depth_test),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(FragmentState {
                module,
                entry_point: Some(paint),
                targets: &[Some(ColorTargetState { format, blend, write_mask: ColorWrites::COLOR })],
                compilation_options: Default::default(),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
