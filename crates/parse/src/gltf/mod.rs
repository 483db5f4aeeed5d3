//! glTF 2.0, as text or binary.
//!
//! The `gltf` crate reads the JSON. Its own checks and accessors panic on some damaged files, so those are done here.

mod data;
mod draco;
mod entities;
mod extensions;
mod extras;
mod facets;
mod file;
mod lights;
mod materials;
mod meshopt;
mod nodes;
mod pose;
mod primitives;
mod textures;
mod things;

use crate::Options;
use crate::mesh::pictures::Companions;
use crate::mesh::{Soup, UNITS_PER_METRE};
use data::Data;
use file::File;
use glam::DAffine3;
use gltf::json::root::Get;
use gltf::json::{Index, Root};
use nodes::Hierarchy;
use portcullis_format::stage::{Diagnostic, Error};

/// What is wrong with the file, and what to do about it.
type Fault = Box<Diagnostic>;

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
    let File { document, root, binary } = file::open(source)?;
    soup.diagnostics.extend(extensions::check(&document)?);
    lights::set_units(&root, soup);
    let data = Data::load(&root, &document, binary, near)?;
    let own_scale = extras::units_per_metre(&document).filter(|_| !soup.is_prop).unwrap_or(UNITS_PER_METRE);
    let scale = options.scale.unwrap_or(own_scale);
    let to_map = DAffine3::from_mat3(options.up.unwrap_or_default().to_map() * scale);
    let hierarchy = Hierarchy::new(&data, to_map)?;
    let memberships = entities::read(&data, &hierarchy.placed, scale, scale / own_scale, soup)?;
    let mut materials = materials::Materials::new(&data);
    facets::place(&data, &hierarchy, &memberships, &mut materials, soup)?;

    let mut kept = file::only(&document, &["asset", "extras"]);
    kept["name"] = soup.file.clone().into();
    kept["scene"] = file::only(&document["scenes"][nodes::scene_number(&root)], &["name", "extras"]);
    soup.original.json = kept.to_string();
    soup.original.placement = to_map;
    materials.finish(near, soup)
}
