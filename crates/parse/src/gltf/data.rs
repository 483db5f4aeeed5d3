//! Buffers, and the numbers that accessors pick out of them.

use super::{Fault, damaged, item, meshopt};
use crate::files::{self, written_path};
use crate::mesh::TRIANGLE_LIMIT;
use crate::mesh::original::Attribute;
use crate::mesh::pictures::Companions;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::validation::USize64;
use gltf::json::{Accessor, Index, Root};
use portcullis_format::stage::{Diagnostic, Severity};
use rayon::prelude::*;
use serde_json::Value;
use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

/// An accessor with no buffer view, which holds zeros but for its sparse part, may have this many elements.
const BARE_LIMIT: usize = 1 << 20;

/// What a URI leads to.
pub enum Resource<'a> {
    Bytes(Cow<'a, [u8]>),
    File(PathBuf),
}

impl Resource<'_> {
    pub fn of(uri: &str) -> Result<Self, Fault> {
        let Some(data) = uri.strip_prefix("data:") else {
            return Ok(Self::File(written_path(&Cow::from(percent_encoding::percent_decode_str(uri)))));
        };
        let bytes = data.split_once(',').and_then(|(kind, text)| {
            let text = Cow::from(percent_encoding::percent_decode_str(text));
            if kind.ends_with(";base64") { STANDARD_PAD_INDIFFERENT.decode(text).ok() } else { Some(text.into()) }
        });
        bytes.map(|bytes| Self::Bytes(bytes.into())).ok_or_else(|| damaged("a data URI is not in base 64"))
    }
}

pub struct Data<'a> {
    pub root: &'a Root,
    pub document: &'a Value,
    buffers: Vec<Cow<'a, [u8]>>,
    /// For each buffer view, its bytes if they were compressed.
    unpacked: Vec<Option<Vec<u8>>>,
}

/// Some elements in a view.
struct Elements {
    view: Index<View>,
    offset: USize64,
    count: usize,
    /// How many numbers each has.
    width: usize,
    component: ComponentType,
}

impl<'a> Data<'a> {
    pub fn load(
        root: &'a Root,
        document: &'a Value,
        mut binary: Option<Cow<'a, [u8]>>,
        near: &mut Companions,
    ) -> Result<Self, Fault> {
        let mut buffers = Vec::new();
        let mut total = 0;
        for (index, buffer) in root.buffers.iter().enumerate() {
            if meshopt::extension(&document["buffers"][index]).is_some_and(|meshopt| meshopt["fallback"] == true) {
                buffers.push(Cow::default());
                continue;
            }
            let (name, bytes) = match buffer.uri.as_deref().map(Resource::of).transpose()? {
                // One that has no bytes is a fault only if it is used.
                None if index > 0 || binary.is_none() => {
                    buffers.push(Cow::default());
                    continue;
                }
                None => (format!("buffer {index}"), binary.take().unwrap_or_default()),
                Some(Resource::Bytes(bytes)) => (format!("buffer {index}"), bytes),
                Some(Resource::File(path)) => {
                    let found = near.find(&path);
                    if found.is_none()
                        && let Some(refusal) = near.trust.take_warnings().pop()
                    {
                        return Err(Diagnostic { severity: Severity::Error, ..refusal }.into());
                    }
                    let found = found.ok_or_else(|| io::Error::other("it is missing"));
                    let bytes = found.and_then(|found| files::read(near.files, &found)).map_err(|error| {
                        let error = Diagnostic::error(format!("it needs {}, but {error}", path.display()));
                        error.remedy("keep the file beside the .gltf, or export a .glb")
                    })?;
                    (path.display().to_string(), bytes.into())
                }
            };
            let length = bytes.len() as u64;
            let stated = buffer.byte_length.0;
            if length < stated {
                return Err(damaged(format!("{name} is cut short: it has {length} of its {stated} bytes")));
            }
            total += length;
            check_total(total)?;
            buffers.push(bytes);
        }

        let views = 0..root.buffer_views.len();
        let packed: Vec<_> = views.map(|view| meshopt::extension(&document["bufferViews"][view])).collect();
        check_total(
            packed.iter().flatten().map(|view| meshopt::decoded_length(view)).fold(total, u64::saturating_add),
        )?;
        let unpacked: Vec<_> = packed.par_iter().map(|&view| meshopt::decode(view?, &buffers)).collect();
        if let Some(view) = (0..packed.len()).find(|&view| packed[view].is_some() && unpacked[view].is_none()) {
            return Err(damaged(format!("buffer view {view} is not a sound meshopt stream")));
        }
        Ok(Self { root, document, buffers, unpacked })
    }

    pub fn view(&self, index: Index<View>) -> Result<&[u8], Fault> {
        let view = item(self.root, index, "buffer view")?;
        if let Some(bytes) = &self.unpacked[index.value()] {
            return Ok(bytes);
        }
        item(self.root, view.buffer, "buffer")?;
        let from = self.buffers[view.buffer.value()].get(size(view.byte_offset.unwrap_or_default())..);
        let bytes = from.and_then(|from| from.get(..size(view.byte_length)));
        bytes.ok_or_else(|| damaged(format!("buffer view {index} reaches past the end of its buffer")))
    }

    /// How many elements the accessor has. Nothing is made room for that the file could not fill.
    pub fn count(&self, index: Index<Accessor>) -> Result<usize, Fault> {
        let accessor = item(self.root, index, "accessor")?;
        let (most, fault) = match accessor.buffer_view {
            Some(view) => (self.view(view)?.len(), "reaches past the end of its buffer view".into()),
            None => (BARE_LIMIT, format!("has no buffer view, and more than the limit of {BARE_LIMIT} elements")),
        };
        Some(size(accessor.count))
            .filter(|&count| count <= most)
            .ok_or_else(|| damaged(format!("accessor {index} {fault}")))
    }

    /// The accessor's elements, each of `N` numbers.
    pub fn read<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f64; N]>, Fault> {
        let (width, numbers) = self.numbers(index)?;
        if width != N {
            return Err(damaged(format!("accessor {index} has the wrong type for its use")));
        }
        Ok(numbers.as_chunks().0.to_vec())
    }

    pub fn attribute(&self, name: &str, index: Index<Accessor>) -> Result<Attribute, Fault> {
        let (width, numbers) = self.numbers(index)?;
        Ok(Attribute { name: name.into(), width, numbers: numbers.iter().map(|&number| number as f32).collect() })
    }

    /// How many numbers each of the accessor's elements has, and all of them in a row.
    fn numbers(&self, index: Index<Accessor>) -> Result<(usize, Vec<f64>), Fault> {
        let fault = |what: &str| damaged(format!("accessor {index} {what}"));
        let accessor = item(self.root, index, "accessor")?;
        let (Valid(GenericComponentType(component)), Valid(shape)) = (accessor.component_type, accessor.type_) else {
            return Err(fault("has an unknown type"));
        };
        let count = self.count(index)?;
        let width = shape.multiplicity();
        if count > 3 * TRIANGLE_LIMIT {
            return Err(crate::mesh::too_many_triangles().into());
        }
        let too_long = || fault("reaches past the end of its buffer view");
        let offset = accessor.byte_offset.unwrap_or_default();
        let mut values = match accessor.buffer_view {
            Some(view) => self.elements(Elements { view, offset, count, width, component })?.ok_or_else(too_long)?,
            None => vec![0.0; width * count],
        };
        if let Some(sparse) = &accessor.sparse {
            let Valid(IndexComponentType(kind)) = sparse.indices.component_type else {
                return Err(fault("has an unknown type"));
            };
            let count = size(sparse.count);
            let indices = &sparse.indices;
            let new = &sparse.values;
            let indices =
                Elements { view: indices.buffer_view, offset: indices.byte_offset, count, width: 1, component: kind };
            let new = Elements { view: new.buffer_view, offset: new.byte_offset, count, width, component };
            let (indices, new) = self.elements(indices)?.zip(self.elements(new)?).ok_or_else(too_long)?;
            for (at, value) in indices.into_iter().zip(new.chunks(width)) {
                let replaced = values.chunks_mut(width).nth(at as usize);
                replaced.ok_or_else(|| fault("replaces an element that it does not have"))?.copy_from_slice(value);
            }
        }
        normalise(accessor, &mut values);
        Ok((width, values))
    }

    /// `None` if they do not all lie in their view.
    fn elements(&self, elements: Elements) -> Result<Option<Vec<f64>>, Fault> {
        let Elements { view, offset, count, width, component } = elements;
        let bytes = self.view(view)?.get(size(offset)..).unwrap_or_default();
        let length = width * component.size();
        let stride = self.root.buffer_views[view.value()].byte_stride.map_or(0, |stride| stride.0).max(length);
        let elements = bytes.windows(length).step_by(stride).take(count);
        let number = |bytes: &[u8]| match (component, bytes) {
            (ComponentType::F32, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
            (ComponentType::I16, &[a, b]) => i16::from_le_bytes([a, b]).into(),
            (ComponentType::I8, &[a]) => a.cast_signed().into(),
            _ => bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)).into(),
        };
        let is_whole = elements.len() == count;
        Ok(is_whole.then(|| elements.flat_map(|element| element.chunks(component.size())).map(number).collect()))
    }
}

/// The accessor whose number is `value`.
pub fn accessor(value: &Value) -> Option<Index<Accessor>> {
    Some(Index::new(value.as_u64()?.try_into().ok()?))
}

/// Turns the integers of a normalised accessor into fractions.
pub fn normalise(accessor: &Accessor, numbers: &mut [f64]) {
    let Valid(GenericComponentType(component)) = accessor.component_type else { return };
    if accessor.normalized && component != ComponentType::F32 {
        let is_signed = matches!(component, ComponentType::I8 | ComponentType::I16);
        let most = ((1u64 << (8 * component.size() - usize::from(is_signed))) - 1) as f64;
        for number in numbers {
            *number = (*number / most).max(-1.0);
        }
    }
}

fn check_total(bytes: u64) -> Result<(), Fault> {
    if bytes > 4 * files::SIZE_LIMIT {
        let message = format!("its buffers take more than the limit of {} MiB", (4 * files::SIZE_LIMIT) >> 20);
        return Err(Diagnostic::error(message).remedy("divide it into several levels").into());
    }
    Ok(())
}

fn size(size: USize64) -> usize {
    size.0.try_into().unwrap_or(usize::MAX)
}
