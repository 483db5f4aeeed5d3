//! Turns the faces into the indexed triangles that a renderer uploads.

use glam::DVec3;
use portcullis_format::{FaceId, Mesh, MeshVertex, Piece, PieceId, Run, Scene, Tree};
use rayon::prelude::*;
use smallvec::SmallVec;

/// Triangulates every face of `tree`. `world_order` has the world's faces with those that lie together side by side.
///
/// Faces of one material that also face the same way and lie together are mostly seen together, and so make one draw.
pub(super) fn mesh(scene: &Scene, tree: &Tree, world_order: &[u32]) -> Mesh<'static> {
    let material = |face: usize| scene.surfaces[tree.faces[face].surface.index()].material;
    let mut places = vec![0; tree.faces.len()];
    for (&face, place) in world_order.iter().zip(0_u32..) {
        places[face as usize] = place;
    }
    let mut vertices = Vec::with_capacity(tree.corners.len());
    let mut colours = Vec::new();
    let mut emission_uvs = Vec::new();
    let mut indices = Vec::new();
    let mut pieces = Vec::with_capacity(tree.faces.len());
    let mut model_pieces = Vec::new();
    let mut face_pieces = vec![PieceId::NONE; tree.faces.len()];
    for model in tree.models.iter() {
        let mut faces: Vec<_> = model
            .faces
            .range()
            .map(|face| (material(face), tree.faces[face].facing(), places[face], face as u32))
            .collect();
        faces.par_sort_unstable();
        let first_piece = pieces.len();
        for (material, _, _, face) in faces {
            let face = face as usize;
            let record = &tree.faces[face];
            let corners = Run::append(&mut vertices, record.mesh_vertices(scene, tree));
            if !scene.colours.is_empty() {
                colours.extend(corners.of(&vertices).iter().map(|vertex| vertex.colour(scene, record)));
            }
            if !scene.emission_uvs.is_empty() {
                emission_uvs.extend(corners.of(&vertices).iter().map(|vertex| vertex.emission_uv(scene, record)));
            }
            let first_index = indices.len();
            triangulate(corners.of(&vertices), |triangle| indices.extend(triangle.map(|at| corners.first + at)));
            face_pieces[face] = PieceId::new(pieces.len());
            pieces.push(Piece { indices: (first_index..indices.len()).into(), material, face: FaceId::new(face) });
        }
        model_pieces.push(Run::from(first_piece..pieces.len()));
    }
    Mesh {
        colours: colours.into(),
        emission_uvs: emission_uvs.into(),
        vertices: vertices.into(),
        indices: indices.into(),
        pieces: pieces.into(),
        model_pieces: model_pieces.into(),
        face_pieces: face_pieces.into(),
    }
}

/// Cuts ears off a convex polygon. Corners along its edges are all used, and none gives a triangle without area.
fn triangulate(corners: &[MeshVertex], mut emit: impl FnMut([u32; 3])) {
    if corners.len() == 3 {
        return emit([0, 1, 2]);
    }
    let mut ring: SmallVec<u32, 16> = (0..corners.len() as u32).collect();
    // How far the ear, and the nearest corners of what it leaves behind, stay clear of the cut.
    let clearance = |ring: &[u32], ear: usize| {
        let corner = |offset: usize| -> DVec3 {
            corners[ring[(ear + ring.len() + offset - 2) % ring.len()] as usize].position.as_dvec3()
        };
        let start = corner(1);
        let cut = corner(3) - corner(1);
        let areas = [0, 2, 4].map(|offset| cut.cross(corner(offset) - start).length_squared());
        areas.into_iter().fold(f64::INFINITY, f64::min) / cut.length_squared().max(f64::MIN_POSITIVE)
    };
    let mut clearances: SmallVec<f64, 16> = (0..ring.len()).map(|ear| clearance(&ring, ear)).collect();
    while ring.len() > 3 {
        let ear = (0..ring.len()).fold(0, |best, ear| if clearances[ear] > clearances[best] { ear } else { best });
        emit([ring.len() - 1, 0, 1].map(|offset| ring[(ear + offset) % ring.len()]));
        ring.remove(ear);
        clearances.remove(ear);
        for near in (0..4).map(|offset| (ear + ring.len() + offset - 2) % ring.len()) {
            clearances[near] = clearance(&ring, near);
        }
    }
    if let [a, b, c] = ring[..] {
        emit([a, b, c]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use portcullis_geom::polygon;

    #[test]
    fn corners_along_edges_give_no_flat_triangle_and_lose_no_area() {
        let mut random = fastrand::Rng::with_seed(1);
        let shapes = [&[(0, 0), (64, 0), (0, 64)][..], &[(0, 0), (640, 0), (640, 32), (0, 32)]];
        for shape in shapes.iter().cycle().take(400) {
            let shape: Vec<_> = shape.iter().map(|&(x, y)| DVec3::new(x.into(), y.into(), 0.0)).collect();
            let mut outline = Vec::new();
            for (from, to) in polygon::edges(&shape) {
                let steps = (0..8).filter(|&step| step == 0 || random.u8(..4) == 0);
                outline.extend(steps.map(|step| from.lerp(to, f64::from(step) / 8.0)));
            }
            let vertex = |corner: &DVec3| MeshVertex { position: corner.as_vec3(), ..MeshVertex::default() };
            let mut areas = Vec::new();
            triangulate(&outline.iter().map(vertex).collect::<Vec<_>>(), |triangle| {
                areas.push(polygon::area_vector(&triangle.map(|corner| outline[corner as usize])).z);
            });
            assert!(areas.len() == outline.len() - 2 && areas.iter().all(|&area| area > 0.0), "{outline:?}");
            assert_eq!(areas.iter().sum::<f64>(), polygon::area(&shape));
        }
    }
}
