//! What was made for one level is refused by the next.

use crate::{SAMPLE, bytes_of, world};
use portcullis_runtime::{AreaPortals, Camera, Frame, LevelFile, LoadError, Objects, World};
use std::panic::{AssertUnwindSafe, catch_unwind};

fn refusal(misuse: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(misuse)).unwrap_err().downcast::<String>().unwrap()
}

fn cull(mut frame: Frame, world: &World, objects: &Objects, portals: &AreaPortals) {
    frame.cull(world, &Camera::default().view(1.0), objects, portals);
}

#[test]
fn what_is_left_over_from_another_level_says_so() {
    let old = world(SAMPLE);
    let new = world("fixtures/tree/bends.map");
    let no_objects = Objects::default();
    let open = AreaPortals::default();
    assert!(refusal(|| cull(Frame::new(&old), &new, &no_objects, &open)).contains("`Frame` was made for another"));
    assert!(refusal(|| cull(Frame::new(&new), &new, &Objects::from_entities(&old), &open)).contains("`Objects`"));
    assert!(refusal(|| cull(Frame::new(&new), &new, &no_objects, &AreaPortals::new(&old))).contains("`AreaPortals`"));
    assert!(refusal(|| _ = new.with(&Objects::from_entities(&old))).contains("`Objects`"));
}

#[test]
fn a_level_is_the_same_one_after_it_is_saved() {
    let built = world(SAMPLE);
    let file = LevelFile::from_bytes(&bytes_of(built.level())).unwrap();
    assert_eq!(file.level().fingerprint(), built.level().fingerprint());
    cull(Frame::new(&built), &file.world(), &Objects::from_entities(&built), &AreaPortals::new(&built));
}

#[test]
fn a_file_that_cannot_be_opened_is_named() {
    let error = LevelFile::open("absent.cull").unwrap_err();
    assert!(matches!(&error, LoadError::Io { path, .. } if path.as_os_str() == "absent.cull"), "{error}");
}
