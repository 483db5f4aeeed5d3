//! Which extensions are read, which make no difference to a level, and which a file cannot do without.

use super::Fault;
use crate::map::shown;
use portcullis_format::stage::Diagnostic;
use serde_json::Value;

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const LIGHTS: &str = "KHR_lights_punctual";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
pub const PICTURES: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];
pub const TRANSFORM: &str = "KHR_texture_transform";
pub const VISIBILITY: &str = "KHR_node_visibility";

/// The starts of the names of some that may be on a mesh, but change neither where a triangle is nor its colour.
const HARMLESS: [&str; 7] = [
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "KHR_animation_",
    "KHR_interactivity",
    "KHR_xmp",
    "OMI_",
];

/// The arrays that hold the triangles.
const GEOMETRY: [&str; 4] = ["buffers", "bufferViews", "accessors", "meshes"];

fn is_read(name: &str) -> bool {
    // Those of this family that are not read change only how light is reflected.
    name.starts_with("KHR_materials_")
        || [DRACO, INSTANCING, LIGHTS, TRANSFORM, VISIBILITY, "KHR_mesh_quantization"].contains(&name)
        || MESHOPT.contains(&name)
        || PICTURES.contains(&name)
}

/// Refuses a file that requires an unknown extension for its geometry. Says which are ignored.
pub fn check(document: &Value) -> Result<Option<Diagnostic>, Fault> {
    let unread = |list: &str| {
        let names = document[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        names.filter(|name| !is_read(name)).collect::<Vec<_>>()
    };
    let listed = |names: Vec<&str>| names.iter().map(|name| shown(name.as_bytes())).collect::<Vec<_>>().join(", ");
    let mut required = unread("extensionsRequired");
    let is_any_required = !required.is_empty();
    if is_any_required {
        let mut on_geometry = Names::default();
        let mut anywhere = Names::default();
        for array in GEOMETRY {
            collect(&document[array], &mut on_geometry);
        }
        collect(document, &mut anywhere);
        // One that is attached to nothing changes what the rest of the file means.
        let matters = |name: &str| on_geometry.contains(name) || !anywhere.contains(name);
        required.retain(|name| !HARMLESS.iter().any(|start| name.starts_with(start)) && matters(name));
    }
    if !required.is_empty() {
        let error = Diagnostic::error(format!("it requires extensions that cannot be read: {}", listed(required)));
        return Err(error.remedy("export it without them").into());
    }
    let ignored = Some(unread("extensionsUsed")).filter(|names| !names.is_empty());
    let report = if is_any_required { Diagnostic::warning } else { Diagnostic::note };
    Ok(ignored.map(|names| report(format!("these glTF extensions are ignored: {}", listed(names)))))
}

type Names<'a> = rustc_hash::FxHashSet<&'a str>;

/// Adds the names of the extensions on `value` and on all that is in it.
fn collect<'a>(value: &'a Value, names: &mut Names<'a>) {
    names.extend(value["extensions"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
    let members = value.as_object().into_iter().flatten().map(|(_, member)| member);
    for inner in members.chain(value.as_array().into_iter().flatten()) {
        collect(inner, names);
    }
}
