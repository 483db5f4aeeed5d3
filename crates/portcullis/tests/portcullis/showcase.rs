//! The showcase level is fit to show.

use crate::levels::{Compiled, showcase_path};
use portcullis::format::MaterialFlags;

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
    let (courtyard, hall) = ([-168.0, -368.0, 110.0], [0.0, 1200.0, 64.0]);
    let (library, cistern) = ([608.0, 864.0, 240.0], [-960.0, 704.0, -64.0]);
    assert!(showcase.sees(courtyard, hall) && showcase.sees(hall, library));
    assert!([courtyard, hall, library].into_iter().all(|room| !showcase.sees(room, cistern)));
}

#[test]
fn its_props_move_through_open_space() {
    use portcullis::runtime::{Contents, World};
    let world = World::new(Compiled::file(&showcase_path()).level);
    let mut props = portcullis_viewer::Tour::new(&world).props;
    let [before, after] = [0.0, 1.0].map(|seconds| {
        props.play(seconds);
        let copies = props.scene.iter().filter(|(_, node)| node.mesh.is_some());
        Vec::from_iter(copies.map(|(id, _)| props.scene.bounds(id).unwrap().centre()))
    });
    assert_eq!(before.len(), 30);
    assert!(before.iter().zip(&after).all(|(before, after)| before.distance(*after) > 16.0));
    assert!(before.iter().chain(&after).all(|&place| !world.contents(place).intersects(Contents::BLOCKS_SHOT)));
}
