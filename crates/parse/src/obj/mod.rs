//! Wavefront OBJ.

mod grammar;
mod lines;
mod materials;
mod objects;
mod units;

use crate::mesh::pictures::Companions;
use crate::mesh::{self, Facet, Purpose, Soup, TRIANGLE_LIMIT};
use crate::{Options, Up};
use glam::{DVec2, DVec3, Vec3};
use grammar::{Change, Face, Part, PlacedChange};
use materials::{Mapping, Materials};
use portcullis_format::stage::{Diagnostic, Error, Place};
use portcullis_format::{WHITE, pack_colour, srgb};
use portcullis_geom::{Aabb, polygon};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A file is read in parts of about this many bytes, on every thread.
const PART_SIZE: usize = 128 << 10;

/// What a corner's three numbers count.
const KINDS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

pub fn read(source: &[u8], near: &mut Companions, options: &Options, soup: &mut Soup) -> Result<(), Error> {
    soup.light_physically();
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, 0, ..] | [_, 0, _, 0, ..] = source {
        let error = Diagnostic::error(format!("{} is not plain text, and may be UTF-16", soup.file));
        return Err(error.remedy("save it as UTF-8").into());
    }
    let parts = lines::parts(source, PART_SIZE);
    // Counted first, since so many would fill the memory. A triangle takes two bytes at least.
    if source.len() > 2 * TRIANGLE_LIMIT
        && parts.par_iter().copied().map(grammar::count_triangles).sum::<usize>() > TRIANGLE_LIMIT
    {
        return Err(mesh::too_many_triangles().into());
    }
    let parts: Vec<_> = parts.into_par_iter().map(Part::read).collect();
    let mut faces = Faces::default();
    for part in &parts {
        if let Some((line, message)) = &part.fault {
            return Err(Diagnostic::error(message).at(faces.place(*line, soup)).into());
        }
        for PlacedChange { line, change, .. } in &part.changes {
            if let Change::Library(names) = change {
                faces.materials.read(names, faces.place(*line, soup), near, soup);
            }
        }
        if !part.colours.is_empty() {
            faces.colours.resize(faces.positions.len(), DVec3::ONE);
            faces.colours.extend(&part.colours);
        }
        faces.positions.extend(&part.positions);
        faces.uvs.extend(&part.uvs);
        faces.normals.extend(&part.normals);
        faces.lines += part.lines;
    }
    soup.facets.reserve(parts.iter().map(|part| part.corners.len() - 2 * part.faces.len()).sum());
    faces.convert(source, options, soup);
    faces.lines = 0;
    for part in &parts {
        faces.add_part(part, soup)?;
    }
    faces.smooth(soup);
    faces.materials.finish(near, soup);
    objects::keep(&faces.objects, soup);
    Ok(())
}

/// Turns faces into facets, in the file's order.
#[derive(Default)]
struct Faces<'a> {
    positions: Vec<DVec3>,
    /// In sRGB, for each position up to the last that has one.
    colours: Vec<DVec3>,
    uvs: Vec<DVec2>,
    normals: Vec<DVec3>,
    materials: Materials,
    /// How many lines, and how many of each of [`KINDS`], come before the current part.
    lines: u32,
    counts: [u32; 3],
    /// The current names.
    material: &'a [u8],
    object: &'a [u8],
    group: &'a [u8],
    /// What those of the object and the group ask for.
    purpose: Purpose,
    /// Each object's name and first facet.
    objects: Vec<(&'a [u8], usize)>,
    /// The current material's look, once a face has needed it.
    look: Option<u32>,
    smoothing: i32,
    /// For each smoothing group and position, the sum of the normals around it.
    shared_normals: FxHashMap<(i32, usize), Vec3>,
    /// Each smoothed facet, with its group and positions.
    smoothed: Vec<(usize, i32, [usize; 3])>,
    /// The current face's corners, and where they are.
    corners: Vec<[Option<usize>; 3]>,
    outline: Vec<DVec3>,
}

impl<'a> Faces<'a> {
    fn place(&self, line: u32, soup: &Soup) -> Place {
        Place { file: soup.file.clone(), line: self.lines + line + 1, column: None }
    }

    /// Turns positions and normals into the map's axes and units.
    fn convert(&mut self, source: &[u8], options: &Options, soup: &mut Soup) {
        let up = options.up.unwrap_or_default();
        let scale = options.scale.unwrap_or_else(|| {
            let width = Aabb::around(self.positions.iter().map(|position| position.as_vec3())).size().max_element();
            let (scale, length) = units::guess(source, width.into());
            let axis = if up == Up::Y { "Y" } else { "Z" };
            let note = Diagnostic::note(format!("one unit of the file is taken as {length}, with {axis} up"));
            soup.diagnostics.push(note.remedy(format!("if that is wrong, change `--scale {scale}` or `--up`")));
            scale
        });
        for position in self.positions.iter_mut() {
            *position = up.to_map() * *position * scale + 0.0;
        }
        // Some programs write colours from 0 to 255.
        if self.colours.iter().any(|colour| colour.max_element() > 2.0) {
            for colour in self.colours.iter_mut().filter(|colour| **colour != DVec3::ONE) {
                *colour /= 255.0;
            }
        }
        for normal in self.normals.iter_mut() {
            *normal = up.to_map() * *normal;
        }
    }

    fn add_part(&mut self, part: &'a Part, soup: &mut Soup) -> Result<(), Error> {
        let mut done = 0;
        for PlacedChange { faces_before, line, change } in &part.changes {
            for face in &part.faces[done..*faces_before] {
                self.add_face(face, part, soup)?;
            }
            done = *faces_before;
            match change {
                Change::Material(name) => {
                    self.material = name;
                    self.look = None;
                }
                Change::Object(name) => {
                    self.object = name;
                    self.group = b"";
                    self.objects.push((name, soup.facets.len()));
                }
                Change::Group(name) => self.group = name,
                Change::Smoothing(group) => self.smoothing = *group,
                Change::Curve => {
                    let warning = Diagnostic::warning("a free-form surface is left out").at(self.place(*line, soup));
                    soup.diagnostics.push(warning.remedy("export it as polygons"));
                }
                Change::Library(_) => {}
            }
            self.purpose = Purpose::of_object(self.object).max(Purpose::of_object(self.group));
        }
        for face in &part.faces[done..] {
            self.add_face(face, part, soup)?;
        }
        self.lines += part.lines;
        self.counts = std::array::from_fn(|kind| self.counts[kind] + part.counts()[kind]);
        Ok(())
    }

    /// Where the `number` of a corner of `face` is in the table of its `kind`.
    fn index(&self, number: i32, kind: usize, face: &Face, soup: &Soup) -> Result<Option<usize>, Error> {
        let total = [self.positions.len(), self.uvs.len(), self.normals.len()][kind];
        let before = (self.counts[kind] + face.counts[kind]) as usize;
        let (index, among) = match number {
            0 => return Ok(None),
            1.. => (number as usize - 1, total),
            _ => (before.wrapping_add_signed(number as isize), before),
        };
        if index < among {
            return Ok(Some(index));
        }
        let error = Diagnostic::error(format!("this face names {} {number}, of only {among}", KINDS[kind]));
        Err(error.at(self.place(face.line, soup)).remedy("the file is damaged; export it again").into())
    }

    fn add_face(&mut self, face: &Face, part: &Part, soup: &mut Soup) -> Result<(), Error> {
        if self.purpose.is_left_out() {
            return Ok(());
        }
        self.corners.clear();
        self.outline.clear();
        for corner in face.corners.of(&part.corners) {
            let index = |kind: usize| self.index(corner[kind], kind, face, soup);
            let corner = [index(0)?, index(1)?, index(2)?];
            self.outline.extend(corner[0].map(|position| self.positions[position]));
            self.corners.push(corner);
        }
        let look = *self.look.get_or_insert_with(|| self.materials.look(self.material));
        let mapping = self.materials.mapping(look).filter(|_| self.corners.iter().all(|[_, uv, _]| uv.is_some()));
        let mut plain = Facet { look, line: self.lines + face.line + 1, ..Facet::default() };
        plain.serve(self.purpose.max(Purpose::of_material(self.material)));
        let is_smoothed = self.smoothing != 0 && self.corners.iter().all(|[.., normal]| normal.is_none());
        if is_smoothed {
            let normal = polygon::area_vector(&self.outline).normalize_or_zero().as_vec3();
            for position in self.corners.iter().filter_map(|[position, ..]| *position) {
                *self.shared_normals.entry((self.smoothing, position)).or_default() += normal;
            }
        }
        mesh::triangulate(&self.outline, |triangle| {
            let indices = |kind: usize| triangle.map(|corner| self.corners[corner][kind]);
            let uvs = mapping.map(|Mapping { scale, offset, sampler }| {
                let uvs = indices(1).map(|uv| uv.map_or(DVec2::ZERO, |uv| self.uvs[uv]) * scale + offset);
                mesh::near_zero_for(sampler, uvs)
            });
            let colours = indices(0).map(|position| position.and_then(|at| self.colours.get(at)).map_or(WHITE, colour));
            let colours = Some(colours).filter(|&colours| colours != [WHITE; 3]);
            let normals = indices(2).map(|normal| normal.map_or(Vec3::ZERO, |normal| self.normals[normal].as_vec3()));
            if is_smoothed {
                self.smoothed.push((soup.facets.len(), self.smoothing, indices(0).map(Option::unwrap_or_default)));
            }
            soup.facets.push(Facet {
                corners: triangle.map(|at| self.outline[at].as_vec3()),
                uvs,
                colours,
                normals,
                ..plain
            });
        });
        Ok(())
    }

    fn smooth(&self, soup: &mut Soup) {
        for &(facet, group, positions) in &self.smoothed {
            soup.facets[facet].normals = positions.map(|position| self.shared_normals[&(group, position)]);
        }
    }
}

fn colour(written: &DVec3) -> portcullis_format::VertexColour {
    pack_colour(written.as_vec3().map(|share| srgb::to_linear(mesh::pictures::byte(share))).extend(1.0))
}
