//! The showcase level is fit to show.

use crate::levels::{Compiled, showcase_path};
use portcullis::format::MaterialFlags;
use portcullis::runtime::{Camera, Contents, Culling, World, glam::Vec3, spatial::Transform};
use portcullis_viewer::{Renderer, Shot, Tour};

#[test]
fn it_builds_sealed_with_no_message_and_all_its_textures() {
    let showcase = Compiled::file(&showcase_path());
    let scene = &showcase.level.scene;
    assert!(showcase.is_sealed());
    assert_eq!(showcase.messages, [""; 0]);
    let mut materials = showcase.level.tree.faces.iter().map(|face| scene.surfaces[face.surface.index()].material);
    assert!(materials.all(|material| !scene.materials[material.index()].flags.contains(MaterialFlags::MISSING)));
}

#[test]
fn its_rooms_are_hidden_from_each_other() {
    let showcase = Compiled::file(&showcase_path());
    let courtyard = [-168.0, -368.0, 110.0];
    let hall = [0.0, 1200.0, 64.0];
    let library = [608.0, 864.0, 240.0];
    let cistern = [-960.0, 704.0, -64.0];
    assert!(showcase.sees(courtyard, hall) && showcase.sees(hall, library));
    assert!([courtyard, hall, library].into_iter().all(|room| !showcase.sees(room, cistern)));
}

#[test]
fn its_props_move_through_open_space() {
    let world = World::new(Compiled::file(&showcase_path()).level);
    let mut props = Tour::new(&world).props;
    let [before, after] = [0.0, 1.0].map(|seconds| {
        props.play(seconds);
        let copies = props.scene.iter().filter(|(_, node)| node.mesh.is_some());
        Vec::from_iter(copies.map(|(id, _)| props.scene.bounds(id).unwrap().centre()))
    });
    assert_eq!(before.len(), 30);
    assert!(before.iter().zip(&after).all(|(before, after)| before.distance(*after) > 16.0));
    assert!(before.iter().chain(&after).all(|&place| !world.contents(place).intersects(Contents::BLOCKS_SHOT)));
}

#[test]
fn culling_props_by_pvs_and_occlusion_never_changes_the_picture() {
    let world = World::new(Compiled::file(&showcase_path()).level);
    let mut random = fastrand::Rng::with_seed(1);
    let all = world.level().tree.models[0].bounds;
    let anywhere = || all.min + all.size() * Vec3::from_array([(); 3].map(|()| random.f32()));
    let mut places = std::iter::repeat_with(anywhere).filter(|&place| world.cell_at(place).is_some());

    let mut renderer = Renderer::new(&world);
    let scene = &mut renderer.props.scene;
    let ring = scene.iter().next().unwrap().0;
    for place in places.by_ref().take(60) {
        let copy = scene.clone_subtree(ring, None).unwrap();
        scene.set_transform(copy, Transform::at(place)).unwrap();
    }
    renderer.props.play(0.0);

    let mut by_pvs = 0;
    let mut by_occlusion = 0;
    for (eye, turn) in places.zip(0..24_u8) {
        let camera = Camera { eye, yaw: f32::from(turn) * 47.0, pitch: -15.0, ..Camera::default() };
        let shot = Shot { camera, size: [320, 180], samples: 1, culling: Culling::Occlusion };
        let culled = renderer.render(&shot).image;
        let counts = renderer.props.visible.counts;
        assert!(culled == renderer.render(&Shot { culling: Culling::None, ..shot }).image, "{shot:?}");
        by_pvs += counts.in_frustum - counts.potentially_visible;
        by_occlusion += counts.potentially_visible - counts.visible;
    }
    assert!(by_pvs > 100 && by_occlusion > 100, "{by_pvs} {by_occlusion}");
}
