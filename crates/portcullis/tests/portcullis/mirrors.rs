//! Mirrors, against the same rooms built out where the reflections would be.

use crate::levels::{Compiled, cuboid, entity, png};
use glam::{Vec3, vec3};
use portcullis::format::stage::Silent;
use portcullis::parse::Memory;
use portcullis::runtime::{AreaPortals, Camera, Culling, Frame, MIRROR_DEPTH, Objects, World};
use portcullis::{Options, Stage};
use portcullis_viewer::{Renderer, Shot};

/// Each texture is one colour, which light changes only in brightness.
const COLOURS: [(&str, [u8; 3]); 5] = [
    ("wall", [200, 0, 0]),
    ("floor", [0, 200, 0]),
    ("crate", [0, 0, 200]),
    ("secret", [200, 200, 0]),
    ("mirror", [200, 0, 200]),
];

type Block = ([i32; 3], [i32; 3], &'static str);

/// A room from x = 0 to 512 without its end walls. A screen divides all but its west end.
const ROOM: [Block; 8] = [
    ([0, -16, 0], [512, 0, 128], "wall"),
    ([0, 256, 0], [512, 272, 128], "wall"),
    ([0, 0, -16], [512, 256, 0], "floor"),
    ([0, 0, 128], [512, 256, 144], "floor"),
    ([96, 120, 0], [512, 136, 128], "wall"),
    ([40, 30, 0], [70, 50, 40], "crate"),
    ([200, 90, 60], [230, 120, 80], "crate"),
    ([400, 230, 0], [440, 256, 128], "secret"),
];

const EYE: Vec3 = vec3(150.0, 20.0, 50.0);

fn end_wall(x: i32, texture: &'static str) -> Block {
    ([x, 0, 0], [x + 16, 256, 128], texture)
}

fn reflected(&([x0, y0, z0], [x1, y1, z1], texture): &Block) -> Block {
    ([-x1, y0, z0], [-x0, y1, z1], texture)
}

fn compile(blocks: &[Block]) -> Compiled {
    let brushes: String = blocks.iter().map(|&(min, max, texture)| cuboid(min, max, texture)).collect();
    let source = entity("worldspawn", &brushes) + &entity("info_player_start", "\"origin\" \"150 40 24\"\n");
    let mut files = Memory::default().with("level.map", source);
    for (name, colour) in COLOURS {
        files = files.with(format!("textures/{name}.png"), png(&[colour]));
    }
    let options = Options { until: Stage::Vis, ..Options::default() };
    Compiled::of(portcullis::build("level.map".as_ref(), &files, &options, &Silent).unwrap())
}

fn with_mirror(texture: &'static str) -> Compiled {
    compile(&[&ROOM[..], &[end_wall(-16, texture), end_wall(512, "wall")]].concat())
}

/// The texture at each pixel.
fn surfaces(world: &World, camera: Camera) -> Vec<&'static str> {
    let shot = Shot { camera, size: [160, 90], samples: 1, culling: Culling::Occlusion };
    let channels = |colour: [u8; 3]| colour.map(|part| part > 0);
    let name = |pixel| COLOURS.iter().find(|(_, colour)| channels(*colour) == channels(pixel)).unwrap().0;
    Renderer::new(world).render(&shot).image.pixels().map(|pixel| name(pixel.0)).collect()
}

#[test]
fn a_room_with_a_mirror_wall_looks_as_that_room_doubled() {
    let half = [&ROOM[..], &[end_wall(512, "wall")]].concat();
    let doubled = World::new(compile(&[half.iter().map(reflected).collect(), half].concat()).level);
    let mirrored = with_mirror("mirror");
    assert_eq!(mirrored.faults(), [""; 0]);
    let mirrored = World::new(mirrored.level);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let eye = vec3(random.f32().powi(3) * 500.0, random.f32() * 256.0, random.f32() * 128.0);
        let camera =
            Camera { eye, yaw: 90.0 + random.f32() * 180.0, pitch: random.f32() * 80.0 - 40.0, ..Camera::default() };
        assert!(
            mirrored.cell_at(eye).is_none() || surfaces(&mirrored, camera) == surfaces(&doubled, camera),
            "{camera:?}"
        );
    }
}

#[test]
fn what_is_seen_only_in_a_mirror_is_drawn_and_may_be_seen() {
    let eye = vec3(116.0, 100.0, 50.0);
    let hidden = vec3(500.0, 200.0, 50.0);
    for (texture, is_seen) in [("mirror", true), ("wall", false)] {
        let mut blocks = [&ROOM[..], &[end_wall(-16, texture), end_wall(512, "wall")]].concat();
        blocks.push(([190, 210, 0], [210, 256, 128], "secret"));
        let world = World::new(compile(&blocks).level);
        let shown = surfaces(&world, Camera { eye, yaw: 180.0, ..Camera::default() });
        assert_eq!(shown.contains(&"secret"), is_seen);
        assert_eq!(world.may_see(vec3(500.0, 100.0, 50.0), hidden, &AreaPortals::new(&world)), is_seen);
    }
}

#[test]
fn mirrors_in_mirrors_end_at_the_stated_depth() {
    let world = World::new(compile(&[&ROOM[..], &[end_wall(-16, "mirror"), end_wall(512, "mirror")]].concat()).level);
    let camera = Camera { eye: EYE, yaw: 180.0, ..Camera::default() };
    let objects = Objects::default();
    let portals = AreaPortals::new(&world);
    let mut frame = Frame::new(&world);
    frame.cull(&world, &camera.view(1.5), &objects, &portals);
    let mut eyes = Vec::new();
    while let Some(&reflection) = frame.reflections().first() {
        eyes.push(reflection.view.eye.x);
        frame.cull_reflection(&world, &reflection, &objects, &portals);
    }
    assert_eq!(eyes, [-150.0, 1174.0, -1174.0][..MIRROR_DEPTH]);
    assert!(surfaces(&world, camera).contains(&"mirror"));
}
