//! Buffer views that meshoptimizer has compressed.

use super::extensions::MESHOPT;
use super::file::number;
use meshoptimizer_rs::{Workspace, codec};
use serde_json::Value;

/// What either of the extensions says on a buffer or a view.
pub fn extension(object: &Value) -> Option<&Value> {
    MESHOPT.iter().find_map(|name| object["extensions"].get(name))
}

/// How many bytes [`decode`] gives.
pub fn decoded_length(extension: &Value) -> u64 {
    extension["count"].as_u64().unwrap_or(0).saturating_mul(extension["byteStride"].as_u64().unwrap_or(0))
}

/// `None` if the stream or its description is damaged.
pub fn decode(extension: &Value, buffers: &[impl AsRef<[u8]>]) -> Option<Vec<u8>> {
    let field = |key: &str| number(&extension[key]);
    let buffer = buffers.get(field("buffer")?)?.as_ref();
    let stream = buffer.get(field("byteOffset").unwrap_or(0)..)?.get(..field("byteLength")?)?;
    let count = field("count")?;
    let stride = field("byteStride")?;
    let workspace = &mut Workspace::default();
    let decode = match extension["mode"].as_str()? {
        "ATTRIBUTES" => codec::decode_vertex_buffer,
        "TRIANGLES" => codec::decode_index_buffer,
        "INDICES" => codec::decode_index_sequence,
        _ => return None,
    };
    let mut bytes = decode(count, stride, stream, workspace).ok()?;
    let filter = match extension["filter"].as_str().unwrap_or("NONE") {
        "NONE" => return Some(bytes),
        "OCTAHEDRAL" => codec::decode_filter_oct,
        "QUATERNION" => codec::decode_filter_quat,
        "EXPONENTIAL" => codec::decode_filter_exp,
        "COLOR" => codec::decode_filter_color,
        _ => return None,
    };
    filter(&mut bytes, count, stride, workspace).ok().map(|()| bytes)
}
