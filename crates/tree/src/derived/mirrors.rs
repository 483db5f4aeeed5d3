//! Groups the world's reflecting faces by their planes.

use portcullis_format::stage::{Built, Diagnostic};
use portcullis_format::{CellId, FaceId, MIRROR_LIMIT, MaterialFlags, Mirror, Mirrors, Run, Scene, Tree};
use portcullis_geom::{Plane, polygon};
use rustc_hash::FxHashMap;

/// In units, how far a face's corners may be off a mirror's plane.
const FLAT: f32 = 1.0 / 16.0;

/// Finds the mirrors of `tree`, and warns of the faces that will not reflect.
pub fn mirrors(scene: &Scene, tree: &Tree) -> Built<Mirrors<'static>> {
    let corners =
        |face: FaceId| tree.faces[face.index()].corners.of(&tree.corners).iter().map(|at| tree.vertices[at.index()]);
    let area = |face: FaceId| polygon::area(&corners(face).map(|corner| corner.as_dvec3()).collect::<Vec<_>>());
    let reflects = |face: &FaceId| {
        let flags = scene.material_of(tree.faces[face.index()].surface).flags;
        flags.contains(MaterialFlags::MIRROR) && flags.is_opaque()
    };
    let mut faces: Vec<FaceId> = (0..tree.faces.len()).map(FaceId::new).filter(reflects).collect();
    faces.sort_by_cached_key(|&face| std::cmp::Reverse(area(face).to_bits()));

    let world_faces = tree.models.first().map_or(0..0, |world| world.faces.range());
    let mut planes: Vec<Plane> = Vec::new();
    let mut mirror_of = FxHashMap::default();
    for &face in faces.iter().filter(|face| world_faces.contains(&face.index())) {
        let own = tree.faces[face.index()].plane;
        let holds = |plane: &Plane| {
            plane.normal.dot(own.normal) > 0.99 && corners(face).all(|corner| plane.distance_to(corner).abs() <= FLAT)
        };
        let mirror = planes.iter().position(holds).unwrap_or(planes.len());
        if mirror == planes.len() && mirror < MIRROR_LIMIT {
            planes.push(own);
        }
        if mirror < MIRROR_LIMIT {
            mirror_of.insert(face, mirror);
        }
    }

    let mut diagnostics = Vec::new();
    if mirror_of.len() < faces.len() {
        let left_out = faces.len() - mirror_of.len();
        let warning = Diagnostic::warning(format!("{left_out} faces named mirror are drawn as ordinary walls"));
        let remedy =
            format!("a mirror must be part of the world, and a level has them in at most {MIRROR_LIMIT} planes");
        diagnostics.push(warning.remedy(remedy));
    }
    Built { value: store(tree, &planes, &mirror_of), diagnostics }
}

fn store(tree: &Tree, planes: &[Plane], mirror_of: &FxHashMap<FaceId, usize>) -> Mirrors<'static> {
    let mut faces = vec![Vec::new(); planes.len()];
    let mut cells = vec![Vec::new(); planes.len()];
    for (&face, &mirror) in mirror_of {
        faces[mirror].push(face);
    }
    for leaf in tree.leaves.iter().filter(|leaf| !planes.is_empty() && leaf.cell != CellId::NONE) {
        for &mirror in leaf.faces.of(&tree.leaf_faces).iter().filter_map(|face| mirror_of.get(face)) {
            cells[mirror].push(leaf.cell);
        }
    }
    let mut mirrors = Mirrors::default();
    for ((&plane, mut faces), mut cells) in planes.iter().zip(faces).zip(cells) {
        faces.sort_unstable();
        cells.sort_unstable();
        cells.dedup();
        let faces = Run::append(mirrors.faces.to_mut(), faces);
        let cells = Run::append(mirrors.cells.to_mut(), cells);
        mirrors.mirrors.to_mut().push(Mirror { plane, faces, cells });
    }
    mirrors
}
