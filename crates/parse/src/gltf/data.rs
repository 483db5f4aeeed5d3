//! Buffers, and the numbers that accessors pick out of them.

use super::{Fault, damaged, item};
use crate::files::{self, written_path};
use crate::mesh::TRIANGLE_LIMIT;
use crate::mesh::pictures::Companions;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::validation::USize64;
use gltf::json::{Accessor, Index, Root};
use portcullis_format::stage::{Diagnostic, Severity};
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
        let bytes = data.split_once(";base64,").and_then(|(_, text)| STANDARD_PAD_INDIFFERENT.decode(text).ok());
        bytes.map(|bytes| Self::Bytes(bytes.into())).ok_or_else(|| damaged("a data URI is not in base 64"))
    }
}

pub struct Data<'a> {
    pub root: &'a Root,
    buffers: Vec<Cow<'a, [u8]>>,
}

/// Some elements in a view.
struct Elements {
    view: Index<View>,
    offset: USize64,
    count: usize,
    component: ComponentType,
}

impl<'a> Data<'a> {
    pub fn load(root: &'a Root, mut binary: Option<Cow<'a, [u8]>>, near: &mut Companions) -> Result<Self, Fault> {
        let mut buffers = Vec::new();
        let mut total = 0;
        for (index, buffer) in root.buffers.iter().enumerate() {
            let (name, bytes) = match buffer.uri.as_deref().map(Resource::of).transpose()? {
                // One that has no bytes is a fault only if it is used.
                None if index > 0 => {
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
            if total > 4 * files::SIZE_LIMIT {
                let message = format!("its buffers take more than the limit of {} MiB", (4 * files::SIZE_LIMIT) >> 20);
                return Err(Diagnostic::error(message).remedy("divide it into several levels").into());
            }
            buffers.push(bytes);
        }
        Ok(Self { root, buffers })
    }

    pub fn view(&self, index: Index<View>) -> Result<&[u8], Fault> {
        let view = item(self.root, index, "buffer view")?;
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
        let fault = |what: &str| damaged(format!("accessor {index} {what}"));
        let accessor = item(self.root, index, "accessor")?;
        let (Valid(GenericComponentType(component)), Valid(shape)) = (accessor.component_type, accessor.type_) else {
            return Err(fault("has an unknown type"));
        };
        let count = self.count(index)?;
        if shape.multiplicity() != N {
            return Err(fault("has the wrong type for its use"));
        } else if count > 3 * TRIANGLE_LIMIT {
            return Err(crate::mesh::too_many_triangles().into());
        }
        let too_long = || fault("reaches past the end of its buffer view");
        let offset = accessor.byte_offset.unwrap_or_default();
        let mut values = match accessor.buffer_view {
            Some(view) => self.elements(Elements { view, offset, count, component })?.ok_or_else(too_long)?,
            None => vec![[0.0; N]; count],
        };
        if let Some(sparse) = &accessor.sparse {
            let Valid(IndexComponentType(kind)) = sparse.indices.component_type else {
                return Err(fault("has an unknown type"));
            };
            let count = size(sparse.count);
            let indices = &sparse.indices;
            let new = &sparse.values;
            let indices = Elements { view: indices.buffer_view, offset: indices.byte_offset, count, component: kind };
            let new = Elements { view: new.buffer_view, offset: new.byte_offset, count, component };
            let (indices, new) = self.elements(indices)?.zip(self.elements(new)?).ok_or_else(too_long)?;
            for ([at], value) in indices.into_iter().zip(new) {
                *values.get_mut(at as usize).ok_or_else(|| fault("replaces an element that it does not have"))? = value;
            }
        }
        if accessor.normalized && component != ComponentType::F32 {
            let is_signed = matches!(component, ComponentType::I8 | ComponentType::I16);
            let most = ((1u64 << (8 * component.size() - usize::from(is_signed))) - 1) as f64;
            for value in values.as_flattened_mut().iter_mut() {
                *value = (*value / most).max(-1.0);
            }
        }
        Ok(values)
    }

    /// `None` if they do not all lie in their view.
    fn elements<const N: usize>(&self, elements: Elements) -> Result<Option<Vec<[f64; N]>>, Fault> {
        let Elements { view, offset, count, component } = elements;
        let bytes = self.view(view)?.get(size(offset)..).unwrap_or_default();
        let width = component.size();
        let stride = self.root.buffer_views[view.value()].byte_stride.map_or(0, |stride| stride.0).max(N * width);
        let starts = bytes.windows(N * width).step_by(stride).take(count);
        let number = |bytes: &[u8]| match (component, bytes) {
            (ComponentType::F32, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
            (ComponentType::I16, &[a, b]) => i16::from_le_bytes([a, b]).into(),
            (ComponentType::I8, &[a]) => a.cast_signed().into(),
            _ => bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)).into(),
        };
        let element = |bytes: &[u8]| std::array::from_fn(|part| number(&bytes[part * width..][..width]));
        Ok(Some(starts.map(element).collect::<Vec<_>>()).filter(|values| values.len() == count))
    }
}

fn size(size: USize64) -> usize {
    size.0.try_into().unwrap_or(usize::MAX)
}
