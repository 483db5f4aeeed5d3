// Draws the level as `look.rs` and the CPU back end do, and the overlays. The constants are put in front by
// `pipelines.rs`.

struct Camera {
    eye: vec3f,
    seconds: f32,
    // The first two are divided by the spread.
    right: vec3f,
    root: u32,
    up: vec3f,
    tint: f32,
    forward: vec3f,
    exposure: f32,
    // Gives the depth, before the division, of an offset from the eye.
    depth: vec4f,
    // 1 if the atlas holds linear light.
    is_physical: u32,
}

struct Node {
    plane: vec4f,
    children: vec2u,
    faces: vec2u,
}

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var filtering: sampler;
@group(0) @binding(2) var<storage> nodes: array<Node>;
@group(0) @binding(3) var<storage> leaf_colours: array<vec4f>;
@group(0) @binding(4) var<storage> styles: array<f32>;
@group(0) @binding(5) var atlas: texture_2d<f32>;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(1) @binding(2) var emission_image: texture_2d<f32>;
@group(1) @binding(3) var emission_sampler: sampler;
@group(1) @binding(4) var<uniform> emission: vec4f;

const TAU = 6.283185307;
const LEAF = 0x80000000u;

struct Point {
    @builtin(position) @invariant place: vec4f,
    @location(0) offset: vec3f,
    @location(1) uv: vec2f,
    @location(2) @interpolate(flat) normal: vec3f,
    @location(3) @interpolate(flat) flags: u32,
    // Where the first layer is, and the step to the next, which is negative in a level without lightmaps.
    @location(4) lightmap: vec3f,
    @location(5) @interpolate(flat) layers: vec4u,
    // The light from the probes, with an alpha of zero where lightmaps apply.
    @location(6) @interpolate(flat) probe: vec4f,
    @location(7) colour: vec4f,
    @location(8) emission_uv: vec2f,
}

// Depth is reversed and has no far end.
fn project(offset: vec3f) -> vec4f {
    let depth = dot(vec4f(offset, 1.0), camera.depth);
    return vec4f(dot(offset, camera.right), dot(offset, camera.up), depth, dot(offset, camera.forward));
}

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

@vertex
fn place_corner(
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) normal: vec4f,
    @location(3) rotation: vec4f,
    @location(4) origin: vec3f,
    @location(5) flags: u32,
    @location(6) lightmap: vec3f,
    @location(7) layers: vec4u,
    @location(8) first_sides: vec3u,
    @location(9) last_sides: vec3u,
    @location(10) colour: vec4f,
    @location(11) emission_uv: vec2f,
) -> Point {
    let offset = rotate(rotation, position) + origin - camera.eye;
    let facing = rotate(rotation, normal.xyz);
    let ahead = vec3u(first_sides.xz, last_sides.y);
    let behind = vec3u(first_sides.y, last_sides.xz);
    let sides = select(ahead, behind, facing < vec3f(0.0));
    let cube = mat3x4f(unpack4x8unorm(sides.x), unpack4x8unorm(sides.y), unpack4x8unorm(sides.z));
    let probe = cube * (facing * facing / max(dot(facing, facing), 1e-6));
    return Point(project(offset), offset, uv, facing, flags, lightmap, layers, probe, colour, emission_uv);
}

fn cell_colour(point: vec3f) -> vec3f {
    var child = camera.root;
    for (var step = 0u; child < LEAF && step < arrayLength(&nodes); step++) {
        let node = nodes[child];
        child = select(node.children.x, node.children.y, dot(node.plane.xyz, point) < node.plane.w);
    }
    return leaf_colours[child ^ LEAF].rgb;
}

fn light_on(point: Point) -> vec3f {
    if point.probe.a > 0.5 {
        return point.probe.rgb * (255.0 / FULL_LIGHT);
    }
    if point.lightmap.z < 0.0 {
        return vec3f(AMBIENT + dot(point.normal, SUN) + SHEEN * point.normal.x * point.normal.x);
    }
    var light = vec3f(0.0);
    for (var layer = 0; layer < 4 && point.layers[layer] != NO_STYLE; layer++) {
        let uv = point.lightmap.xy + vec2f(point.lightmap.z * f32(layer), 0.0);
        light += textureSampleLevel(atlas, filtering, uv, 0.0).rgb * styles[point.layers[layer]];
    }
    return light * select(255.0 / FULL_LIGHT, 1.0, camera.is_physical != 0u);
}

fn has_physical_light(point: Point) -> bool {
    return camera.is_physical != 0u && point.probe.a <= 0.5 && (point.flags & (SKY | UNLIT)) == 0u;
}

fn compressed(light: vec3f) -> vec3f {
    let above = max(light - SHOULDER, vec3f(0.0));
    return min(light, vec3f(SHOULDER)) + above / (1.0 + above / (1.0 - SHOULDER));
}

fn to_linear(colour: vec3f) -> vec3f {
    return select(pow((colour + 0.055) / 1.055, vec3f(2.4)), colour / 12.92, colour <= vec3f(0.04045));
}

fn to_srgb(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
}

fn mip_level(uv: vec2f, size: vec2u) -> f32 {
    let across = dpdx(uv) * vec2f(size);
    let down = dpdy(uv) * vec2f(size);
    return max(0.5 * log2(max(dot(across, across), dot(down, down))) + MIP_BIAS, 0.0);
}

fn shade(point: Point) -> vec4f {
    var level = mip_level(point.uv, textureDimensions(image));
    let emission_level = mip_level(point.emission_uv, textureDimensions(emission_image));
    var light = light_on(point) * camera.exposure;
    var uv = point.uv;
    if (point.flags & SKY) != 0u {
        uv = normalize(point.offset * vec3f(1.0, 1.0, SKY_FLATNESS)).xy * SKY_REPEATS + camera.seconds * 0.03;
        level = 0.01;
        light = vec3f(1.0);
    } else if (point.flags & LIQUID) != 0u {
        uv += sin(uv.yx * TAU + camera.seconds * 1.5) * RIPPLE;
    }
    if (point.flags & UNLIT) != 0u {
        light = vec3f(1.0);
    }

    var texel = textureSampleLevel(image, image_sampler, uv, level);
    if camera.tint > 0.0 {
        let cell = cell_colour(camera.eye + point.offset + point.normal * 0.5);
        texel = vec4f(mix(texel.rgb, cell / camera.exposure, camera.tint), texel.a);
    }
    let emitted = textureSampleLevel(emission_image, emission_sampler, point.emission_uv, emission_level).rgb;
    var reflected = to_linear(texel.rgb * light) * point.colour.rgb;
    if has_physical_light(point) {
        reflected = compressed(to_linear(texel.rgb) * light * point.colour.rgb);
    }
    let linear = reflected + emission.rgb * to_linear(emitted);
    return vec4f(to_srgb(linear), texel.a * point.colour.a);
}

@fragment
fn paint_opaque(point: Point) -> @location(0) vec4f {
    return vec4f(shade(point).rgb, 1.0);
}

// Apart from the opaque one, since a shader that can discard loses the early depth test.
@fragment
fn paint_with_holes(point: Point) -> @location(0) vec4f {
    let colour = shade(point);
    if colour.a < 0.5 {
        discard;
    }
    return vec4f(colour.rgb, 1.0);
}

@fragment
fn paint_translucent(point: Point) -> @location(0) vec4f {
    let colour = shade(point);
    return vec4f(saturate(colour.rgb), colour.a);
}

// The image is what the mirror shows, with left and right swapped.
@fragment
fn paint_mirror(point: Point) -> @location(0) vec4f {
    let pixel = vec2u(point.place.xy);
    return textureLoad(image, vec2u(textureDimensions(image).x - 1u - pixel.x, pixel.y), 0);
}

// Layers add up from dark red through yellow to white.
@fragment
fn count_layer() -> @location(0) vec4f {
    return vec4f(0.2, 0.08, 0.035, 1.0);
}

struct End {
    @builtin(position) place: vec4f,
    @location(0) colour: vec3f,
}

@vertex
fn place_end(@location(0) position: vec3f, @location(1) colour: vec3f) -> End {
    // A little nearer than it is, so that a line shows on the face that it borders.
    return End(project(position - camera.eye) * vec4f(1.0, 1.0, 1.005, 1.0), colour);
}

@fragment
fn paint_seen_line(end: End) -> @location(0) vec4f {
    return vec4f(end.colour, 0.9);
}

@fragment
fn paint_hidden_line(end: End) -> @location(0) vec4f {
    return vec4f(end.colour, 0.2);
}
