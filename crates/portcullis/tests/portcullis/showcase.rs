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
