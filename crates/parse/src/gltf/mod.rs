//! glTF 2.0, as text or binary.
//!
//! The `gltf` crate reads the JSON. Its own checks and accessors panic on some damaged files, so those are done here.

mod data;
mod extras;
mod lights;
mod materials;
mod nodes;
mod primitives;
mod things;

use crate::Options;
use crate::map::shown;
use crate::mesh::pictures::Companions;
use crate::mesh::{self, Soup, UNITS_PER_METRE};
use data::Data;
use glam::DAffine3;
use gltf::json::root::Get;
use gltf::json::{Index, Root};
use portcullis_format::SurfaceFlags;
use portcullis_format::stage::{Diagnostic, Error};
use std::borrow::Cow;

/// Extensions that a file may require. The rest of the `KHR_materials_` family changes only how light is reflected.
const READ: [&str; 5] =
    ["KHR_lights_punctual", "KHR_materials_", "KHR_mesh_quantization", "KHR_texture_transform", nodes::INSTANCING];

/// What is wrong with the file, and what to do about it.
type Fault = Box<Diagnostic>;

/// The buffer inside a binary file.
type Binary<'a> = Option<Cow<'a, [u8]>>;

fn damaged(what: impl Into<String>) -> Fault {
    Box::new(Diagnostic::error(what).remedy("the file is damaged; export it again"))
}

/// The `kind` of thing at `index`.
fn item<'a, T>(root: &'a Root, index: Index<T>, kind: &str) -> Result<&'a T, Fault>
where
    Root: Get<T>,
{
    root.get(index).ok_or_else(|| damaged(format!("it names {kind} {index}, which does not exist")))
}

pub fn read(source: &[u8], near: &mut Companions, options: &Options, soup: &mut Soup) -> Result<(), Error> {
    fill(source, near, options, soup).map_err(|fault| {
        Diagnostic { message: format!("cannot read {}: {}", soup.file, fault.message), ..*fault }.into()
    })
}

fn fill(source: &[u8], near: &mut Companions, options: &Options, soup: &mut Soup) -> Result<(), Fault> {
    let (root, binary) = open(source)?;
    check_extensions(&root, soup)?;
    let data = Data::load(&root, binary, near)?;
    let own_scale = extras::units_per_metre(&root).unwrap_or(UNITS_PER_METRE);
    let scale = options.scale.unwrap_or(own_scale);
    let placed = nodes::place(&data, DAffine3::from_mat3(options.up.unwrap_or_default().to_map() * scale))?;
    let mut materials = materials::Materials::new(&root);
    let meshes = primitives::read(&data, &placed, &mut materials, soup)?;
    let models = extras::add_entities(&root, &placed, scale / own_scale, soup);
    for place in &placed {
        if let Some(mesh) = place.node.mesh {
            let names = [&place.node.name, &root.meshes[mesh.value()].name].into_iter().flatten();
            let surface: SurfaceFlags = names.map(|name| mesh::named_flags(name.as_bytes())).collect();
            let (model, origin) = place.entity.and_then(|entity| models.get(&entity).copied()).unwrap_or_default();
            let transform = DAffine3::from_translation(-origin) * place.transform;
            let first = soup.facets.len();
            soup.facets.extend(primitives::moved(&meshes[mesh.value()], transform));
            for facet in &mut soup.facets[first..] {
                facet.model = model;
                facet.surface |= surface;
            }
        }
        soup.things.extend(lights::light(&root, place, scale)?);
        soup.things.extend(things::camera(place));
    }
    materials.finish(&data, near, soup)
}

/// Splits the file, and reads its JSON.
fn open(source: &[u8]) -> Result<(Root, Binary<'_>), Fault> {
    let (json, binary) = match source {
        [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..] => return Err(damaged("its header gives no length")),
        [b'g', b'l', b'T', b'F', ..] => {
            let file = gltf::Glb::from_slice(source).map_err(|error| match error {
                gltf::Error::Binary(gltf::binary::Error::Version(version)) => old_version(&version.to_string()),
                error => damaged(format!("it is cut short or malformed: {error}")),
            })?;
            (file.json, file.bin)
        }
        _ => (source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source).into(), None),
    };
    let json = String::from_utf8_lossy(&json);
    let json = json.trim_end_matches('\0');
    Root::from_str(json).map(|root| (root, binary)).map_err(|error| {
        let plain: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
        match plain["asset"]["version"].as_str() {
            Some(version) if !version.starts_with('2') => old_version(version),
            _ if json.contains('\0') => {
                Diagnostic::error("it is not JSON, and may be UTF-16").remedy("save it as UTF-8").into()
            }
            _ => damaged(format!("it is not glTF: {error}")),
        }
    })
}

fn old_version(version: &str) -> Fault {
    Diagnostic::error(format!("its version is {}", shown(version.as_bytes()))).remedy("export it as glTF 2.0").into()
}

fn check_extensions(root: &Root, soup: &mut Soup) -> Result<(), Fault> {
    let unread = |names: &[String]| {
        let names = names.iter().filter(|name| !READ.iter().any(|read| name.starts_with(read)));
        names.map(|name| shown(name.as_bytes())).collect::<Vec<_>>().join(", ")
    };
    let required = unread(&root.extensions_required);
    let used = unread(&root.extensions_used);
    if !required.is_empty() {
        let error = Diagnostic::error(format!("it requires extensions that cannot be read: {required}"));
        return Err(error.remedy("export it without compression, and with PNG or JPEG images").into());
    }
    if !used.is_empty() {
        soup.diagnostics.push(Diagnostic::note(format!("these glTF extensions are ignored: {used}")));
    }
    Ok(())
}
