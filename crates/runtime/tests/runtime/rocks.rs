//! A seeded glTF scene: one lumpy, textured rock, placed many times, turned, stretched and mirrored.

use crate::compile;
use fastrand::Rng;
use portcullis_format::pictures::{ImageFormat, RgbaImage};
use portcullis_format::stage::Silent;
use portcullis_parse::{Memory, Options};
use portcullis_runtime::Level;
use portcullis_runtime::bytemuck::cast_slice;
use portcullis_runtime::glam::{Quat, Vec3};

/// Of the rock's grid of vertices, each way.
const SIDE: u16 = 7;
pub const TRIANGLES: usize = 2 * (SIDE as usize - 1).pow(2);
pub const PICTURE_SIDE: u32 = 128;

pub fn vector(random: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| 2.0 * random.f32() - 1.0))
}

/// `count` rocks around `centre`, which is in metres.
pub fn rocks(seed: u64, count: usize, centre: Vec3) -> Level<'static> {
    rocks_with(seed, count, centre, false)
}

/// With a `sliver`, the first two vertices are so close that rounding makes them one in some places.
pub fn rocks_with(seed: u64, count: usize, centre: Vec3, sliver: bool) -> Level<'static> {
    let mut random = Rng::with_seed(seed);
    let buffer = buffer(&mut random, sliver);
    let mut node = |_| {
        let translation = centre + vector(&mut random) * 2.0 * (count as f32).cbrt();
        let rotation = Quat::from_scaled_axis(vector(&mut random) * 3.0);
        let scale = vector(&mut random).map(|share| share + 0.2_f32.copysign(share));
        format!(r#"{{"mesh":0,"translation":{translation},"rotation":{rotation},"scale":{scale}}}"#)
    };
    let nodes = (0..count).map(&mut node).collect::<Vec<_>>().join(",");
    let vertices = usize::from(SIDE * SIDE);
    let gltf = format!(
        r#"{{"asset":{{"version":"2.0"}},"nodes":[{nodes}],
        "meshes":[{{"primitives":[{{"attributes":{{"POSITION":0,"TEXCOORD_0":1,"COLOR_0":2}},"indices":3,"material":0}}]}}],
        "materials":[{{"doubleSided":{two_sided},"pbrMetallicRoughness":
            {{"baseColorFactor":[1,0.5,1,1],"baseColorTexture":{{"index":0}}}}}}],
        "textures":[{{"source":0}}],"images":[{{"uri":"rock.png"}}],
        "accessors":[
            {{"bufferView":0,"componentType":5126,"count":{vertices},"type":"VEC3","min":[-3,-3,-3],"max":[3,3,3]}},
            {{"bufferView":0,"byteOffset":12,"componentType":5126,"count":{vertices},"type":"VEC2"}},
            {{"bufferView":0,"byteOffset":20,"componentType":5126,"count":{vertices},"type":"VEC3"}},
            {{"bufferView":1,"componentType":5123,"count":{indices},"type":"SCALAR"}}],
        "bufferViews":[{{"buffer":0,"byteLength":{vertex_bytes},"byteStride":32}},
            {{"buffer":0,"byteOffset":{vertex_bytes},"byteLength":{index_bytes}}}],
        "buffers":[{{"uri":"rock.bin","byteLength":{length}}}]}}"#,
        two_sided = seed % 2 == 1,
        indices = 3 * TRIANGLES,
        vertex_bytes = 32 * vertices,
        index_bytes = 6 * TRIANGLES,
        length = buffer.len(),
    );
    let files = Memory::default().with("rocks.gltf", gltf).with("rock.bin", buffer).with("rock.png", picture());
    let scene = portcullis_parse::parse("rocks.gltf".as_ref(), &files, &Options::default(), &Silent).unwrap().value;
    compile(Level { scene, ..Level::default() }).unwrap()
}

/// Each vertex's position, texture coordinates and colour, and then the indices.
fn buffer(random: &mut Rng, sliver: bool) -> Vec<u8> {
    let mut numbers: Vec<f32> = Vec::new();
    let mut indices: Vec<u16> = Vec::new();
    for vertex in 0..SIDE * SIDE {
        let [u, v] = [vertex % SIDE, vertex / SIDE].map(|step| f32::from(step) / f32::from(SIDE - 1));
        let on_dome = Vec3::new(2.0 * u - 1.0, 0.4, 1.0 - 2.0 * v).normalize();
        numbers.extend((on_dome * 2.0 + vector(random) * 0.2).to_array());
        numbers.extend([3.0 * u, v, u, v, random.f32()]);
        if u < 1.0 && v < 1.0 {
            indices.extend([0, 1, SIDE + 1, 0, SIDE + 1, SIDE].map(|offset| vertex + offset));
        }
    }
    if sliver {
        numbers.copy_within(..3, 8);
        numbers[8] += 3e-7;
    }
    [cast_slice::<_, u8>(&numbers), cast_slice(&indices)].concat()
}

pub fn picture() -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = RgbaImage::from_fn(PICTURE_SIDE, PICTURE_SIDE, |x, y| [x as u8, y as u8, 200, 255].into());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}
