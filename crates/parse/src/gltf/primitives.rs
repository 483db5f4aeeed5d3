//! The triangles of meshes.

use super::data::Data;
use super::materials::Materials;
use super::nodes::Placed;
use super::{Fault, damaged, item};
use crate::mesh::{self, Facet, Soup, TRIANGLE_LIMIT};
use glam::{DAffine3, DVec2, DVec3, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};
use portcullis_format::stage::Diagnostic;

/// Each mesh's facets in its own coordinates; none for a mesh that is not placed.
pub fn read(
    data: &Data,
    placed: &[Placed],
    materials: &mut Materials,
    soup: &mut Soup,
) -> Result<Vec<Vec<Facet>>, Fault> {
    let mut uses = vec![0usize; data.root.meshes.len()];
    for mesh in placed.iter().filter_map(|place| place.node.mesh) {
        item(data.root, mesh, "mesh")?;
        uses[mesh.value()] += 1;
    }
    let used = || data.root.meshes.iter().zip(&uses).filter(|&(_, &uses)| uses > 0);
    let mut total = 0usize;
    for (mesh, &uses) in used() {
        for primitive in &mesh.primitives {
            total = total.saturating_add(triangle_count(data, primitive)?.saturating_mul(uses));
        }
    }
    if total > TRIANGLE_LIMIT {
        return Err(mesh::too_many_triangles().into());
    }
    soup.facets.reserve(total);
    let all = || used().flat_map(|(mesh, _)| &mesh.primitives);
    if all().any(|primitive| attribute(primitive, Semantic::Colors(0)).is_some()) {
        soup.diagnostics.push(Diagnostic::note("vertex colours are ignored"));
    }
    if placed.iter().any(|place| place.node.skin.is_some()) || all().any(|primitive| primitive.targets.is_some()) {
        soup.diagnostics.push(Diagnostic::note("skins and morph targets are ignored; their meshes are built unbent"));
    }
    let mut reader = Reader { data, materials, vertices: Vertices::default() };
    let mut meshes = vec![Vec::new(); uses.len()];
    for (index, mesh) in data.root.meshes.iter().enumerate().filter(|&(index, _)| uses[index] > 0) {
        for primitive in &mesh.primitives {
            reader.add(primitive, &mut meshes[index])?;
        }
    }
    Ok(meshes)
}

/// `facets` under `transform`. A mirror would turn them inside out, so it also reverses their corners.
pub fn moved(facets: &[Facet], transform: DAffine3) -> impl Iterator<Item = Facet> {
    let is_mirrored = transform.matrix3.determinant() < 0.0;
    let for_normals = transform.matrix3.inverse().transpose();
    facets.iter().map(move |&facet| {
        let corners = facet.corners.map(|corner| transform.transform_point3(corner.as_dvec3()).as_vec3() + 0.0);
        let normals = facet.normals.map(|normal| (for_normals * normal.as_dvec3()).normalize_or_zero().as_vec3());
        let mut facet = Facet { corners, normals, ..facet };
        if is_mirrored {
            facet.corners.swap(1, 2);
            facet.normals.swap(1, 2);
            for uvs in facet.uvs.iter_mut() {
                uvs.swap(1, 2);
            }
        }
        facet
    })
}

fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<Index<Accessor>> {
    primitive.attributes.get(&Valid(semantic)).copied()
}

/// Points and lines have none.
fn triangle_count(data: &Data, primitive: &Primitive) -> Result<usize, Fault> {
    let Some(positions) = attribute(primitive, Semantic::Positions) else { return Ok(0) };
    let corners = data.count(primitive.indices.unwrap_or(positions))?;
    Ok(match primitive.mode {
        Valid(Mode::Triangles) => corners / 3,
        Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        _ => 0,
    })
}

/// The latest primitive's vertices, which the next often shares.
#[derive(Default)]
struct Vertices {
    accessors: [Option<Index<Accessor>>; 3],
    positions: Vec<[f64; 3]>,
    normals: Vec<[f64; 3]>,
    uvs: Vec<[f64; 2]>,
}

struct Reader<'a, 'r> {
    data: &'a Data<'a>,
    materials: &'a mut Materials<'r>,
    vertices: Vertices,
}

impl Reader<'_, '_> {
    fn add(&mut self, primitive: &Primitive, facets: &mut Vec<Facet>) -> Result<(), Fault> {
        let data = self.data;
        let count = triangle_count(data, primitive)?;
        if count == 0 {
            return Ok(());
        }
        let paint = self.materials.paint(primitive.material)?;
        let uvs = paint.placement.and_then(|(set, _)| attribute(primitive, Semantic::TexCoords(set)));
        let accessors = [attribute(primitive, Semantic::Positions), attribute(primitive, Semantic::Normals), uvs];
        if accessors != self.vertices.accessors {
            let [positions, normals] = [0, 1].map(|at| accessors[at].map_or(Ok(Vec::new()), |index| data.read(index)));
            let uvs = uvs.map_or(Ok(Vec::new()), |index| data.read(index))?;
            self.vertices = Vertices { accessors, positions: positions?, normals: normals?, uvs };
        }
        let Vertices { positions, normals, uvs, .. } = &self.vertices;
        let indices = primitive.indices.map(|indices| data.read::<1>(indices)).transpose()?;
        for triangle in 0..count {
            let corners = match primitive.mode {
                Valid(Mode::TriangleStrip) => [triangle, triangle + 1 + triangle % 2, triangle + 2 - triangle % 2],
                Valid(Mode::TriangleFan) => [triangle + 1, triangle + 2, 0],
                _ => [0, 1, 2].map(|corner| 3 * triangle + corner),
            };
            let corners = corners.map(|corner| indices.as_ref().map_or(corner, |indices| indices[corner][0] as usize));
            if let Some(index) = corners.iter().find(|&&index| index >= positions.len()) {
                return Err(damaged(format!("a triangle names vertex {index}, of only {}", positions.len())));
            }
            let vector =
                |table: &[[f64; 3]], at: usize| table.get(at).map_or(Vec3::ZERO, |&at| DVec3::from(at).as_vec3());
            let uvs = paint.placement.filter(|_| uvs.len() >= positions.len()).map(|(_, placement)| {
                mesh::near_zero(corners.map(|corner| placement.transform_point2(DVec2::from(uvs[corner]))))
            });
            let [corners, normals] = [positions, normals].map(|table| corners.map(|corner| vector(table, corner)));
            facets.push(Facet { corners, normals, uvs, ..paint.plain });
        }
        Ok(())
    }
}
