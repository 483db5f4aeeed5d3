//! A level of meshes is stored small, comes back whole, and is unpacked only when it must be.

use crate::counting::{allocations_in, allocations_in_queries};
use crate::rocks::{PICTURE_SIDE, TRIANGLES, picture, rocks, rocks_with};
use crate::{SAMPLE, bytes_of, random_point, world};
use portcullis_format::{AlignedBytes, FaceId, Section, TriangleId};
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::*;

#[test]
fn a_packed_level_comes_back_the_same() {
    for seed in 0..4 {
        let mut level = rocks(seed, 5, Vec3::splat(seed as f32 * 100.0));
        if seed >= 2 {
            level.strip();
        }
        let bytes = AlignedBytes::new(&bytes_of(&level));
        let opened = Level::open(&bytes).unwrap();
        assert!(opened.sections().iter().filter(|section| section.is_packed()).count() > 12);
        assert_eq!(opened.fingerprint(), level.fingerprint());
        assert!(opened.tree.faces.at_hand().is_none());
        assert!(opened == level && opened.check().is_ok() && bytes_of(&opened) == *bytes);
    }
}

#[test]
fn packing_keeps_what_no_guess_foresees() {
    let bytes = AlignedBytes::new(&bytes_of(&rocks(1, 3, Vec3::ZERO)));
    let mut level = Level::open(&bytes).unwrap();
    level.scene.prototype_vertices.to_mut()[0].position.x += 1.0;
    level.scene.triangles.to_mut().reverse();
    level.scene.pixels.to_mut()[5] ^= 1;
    level.tree.corners.to_mut().rotate_left(7);
    level.mesh.vertices.to_mut()[3].uv.x = 1e30;
    level.occlusion.nodes.to_mut().pop();
    level.occlusion.edges.to_mut().push(Default::default());
    assert!(Level::open_trusted(&AlignedBytes::new(&bytes_of(&level))).unwrap() == level);
}

#[test]
fn a_mesh_and_its_picture_are_stored_once() {
    let level = rocks(2, 30, Vec3::ZERO);
    let scene = &level.scene;
    assert_eq!((scene.prototype_indices.len(), level.collision.triangles.len()), (3 * TRIANGLES, TRIANGLES));
    assert_eq!(*scene.picture_files, picture());

    let bytes = AlignedBytes::new(&bytes_of(&level));
    let opened = Level::open(&bytes).unwrap();
    let packed: usize = opened.sections().into_iter().filter(Section::is_packed).map(|it| it.bytes.len()).sum();
    assert!(packed < 16 * scene.triangles.len(), "{packed}");
    let (size, texels) = opened.scene.texels(MaterialId(0)).unwrap();
    assert_eq!((size, texels[100]), ([PICTURE_SIDE; 2], [100, 0, 200, 255]));
}

#[test]
fn instances_give_the_same_triangles_as_the_whole_level() {
    let world = World::new(rocks(2, 8, Vec3::ZERO));
    let buffers = world.prototype_buffers();
    let mut mirrored = 0;
    for instance in world.instances() {
        let [part] = world.prototype_parts(instance.prototype) else { panic!("a rock has one material") };
        let own = part.indices.of(buffers.indices).as_chunks::<3>().0;
        assert!(part.is_drawn() && own.len() == TRIANGLES);
        for (indices, triangle) in own.iter().zip(instance.triangles.of(&world.level().scene.triangles)) {
            let order = if instance.is_mirrored { [0, 2, 1] } else { [0, 1, 2] };
            for (at, corner) in order.into_iter().zip(triangle.corners) {
                let vertex = buffers.vertices[part.first_vertex as usize + usize::from(indices[at])];
                assert!(instance.transform.transform_point3(vertex.position).distance(corner) < 1e-3);
                assert!(instance.bounds.contains(corner));
            }
        }
        mirrored += usize::from(instance.is_mirrored);
    }
    assert!(world.instances().len() == 8 && (1..8).contains(&mirrored));
    assert_eq!(buffers.colours.len(), buffers.vertices.len());
}

#[test]
fn only_the_faces_need_unpacking_and_only_once() {
    let level = rocks(1, 6, Vec3::ZERO);
    let file = LevelFile::from_bytes(&bytes_of(&level)).unwrap();
    let world = file.world();
    let (objects, portals) = (Objects::from_entities(&world), AreaPortals::new(&world));
    let mut random = fastrand::Rng::with_seed(1);
    let queries = || {
        for _ in 0..100 {
            let [from, to] = [(); 2].map(|()| random_point(&world, &mut random));
            let _ = world.with(&objects).cast_ray(from, to, Contents::SOLID).map(|hit| hit.material());
            world.sweep(Shape::Sphere { radius: 8.0 }, from, to, Contents::SOLID);
            let _ = (world.contents(from), world.may_see(from, to, &portals), world.instances().last());
        }
    };
    assert_eq!(allocations_in(queries), 0);
    assert!(world.level().scene.triangles.at_hand().is_none() && world.level().scene.pixels.at_hand().is_none());
    assert!(file.bytes().as_ptr_range().contains(&world.prototype_buffers().vertices.as_ptr().cast()));

    assert_eq!(allocations_in_queries(&world), 0);
    assert_eq!(world.vertex_bytes(), bytemuck::cast_slice::<_, u8>(&level.mesh.vertices));
    assert_eq!(allocations_in(|| assert!(file.world().piece(FaceId(0)).is_some())), 0);
    assert_eq!(file.world().vertex_bytes().as_ptr(), world.vertex_bytes().as_ptr());
}

#[test]
fn a_level_of_brushes_is_still_version_1() {
    let bytes = AlignedBytes::new(&bytes_of(world(SAMPLE).level()));
    assert!(bytes[8] == 1 && !Level::open(&bytes).unwrap().sections().iter().any(Section::is_packed));
}

#[test]
fn a_mesh_whose_slivers_vanish_in_some_places_is_still_stored_once() {
    let level = rocks_with(1, 16, Vec3::new(0.0, 0.0, 8.0), true);
    let instances = &level.scene.prototype_instances;
    assert!(instances.iter().any(|it| it.gaps.count > 0) && instances.iter().any(|it| it.gaps.count == 0));
    assert_eq!((level.scene.prototypes.len(), level.collision.instances.len()), (1, 16));
    let world = World::new(level);
    let scene = &world.level().scene;
    let mut struck = 0;
    for (index, triangle) in scene.triangles.iter().enumerate() {
        assert_eq!(scene.placed_triangle(TriangleId::new(index)).unwrap().corners(), triangle.corners);
        let middle = triangle.corners.iter().sum::<Vec3>() / 3.0;
        let normal = triangle.plane().unwrap().normal.as_vec3();
        let hit = world.cast_ray(middle + normal / 8.0, middle - normal, Contents::SOLID).unwrap();
        struck += usize::from(hit.struck.triangle.index() == index);
    }
    assert!(struck > scene.triangles.len() * 9 / 10, "{struck}");
}
