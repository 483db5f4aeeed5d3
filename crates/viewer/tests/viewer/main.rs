//! The CPU renderer and the tour, on the sample level. The `portcullis` crate tests the window.

use portcullis_runtime::glam::{Vec3, vec3};
use portcullis_runtime::{Camera, Culling, Level, LevelFile, World};
use portcullis_viewer::image::RgbImage;
use portcullis_viewer::{Renderer, Shot, Tour};

fn sample() -> LevelFile {
    LevelFile::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../formats/sample-1.cull")).unwrap()
}

fn shot(eye: Vec3, yaw: f32, pitch: f32) -> Shot {
    Shot { camera: Camera { eye, yaw, pitch, ..Camera::default() }, size: [64, 24], samples: 1, culling: Culling::Pvs }
}

/// Gives each material one colour, by which [`letters`] knows it.
fn painted(mut level: Level) -> World {
    let scene = &mut level.scene;
    for material in scene.materials.to_mut() {
        let colour = match material.name.of(&scene.text) {
            b"wall" => [200, 0, 0, 255],
            b"floor" => [0, 200, 0, 255],
            b"sky1" => [200, 0, 200, 255],
            b"*water" => [0, 0, 200, 153],
            b"{grate" => [200, 200, 200, 255],
            _ => [200, 200, 0, 255],
        };
        // The grate's lower half is a hole.
        let lower = if colour == [200, 200, 200, 255] { [0; 4] } else { colour };
        let pixels = portcullis_format::Run::append(
            scene.pixels.to_mut(),
            [[colour; 8], [lower; 8]].into_iter().flatten().flatten(),
        );
        let palette = portcullis_format::PaletteId::NONE;
        material.image = portcullis_format::ImageId::new(scene.images.len());
        scene.images.to_mut().push(portcullis_format::Image { width: 1, height: 16, levels: 1, palette, pixels });
    }
    World::new(level)
}

/// `#` wall, `.` floor, blank sky, `~` floor under water, `%` wall under water, `=` grate, `D` door, `!` nothing.
fn letters(image: &RgbImage) -> String {
    let letter = |pixel: &portcullis_viewer::image::Rgb<u8>| match pixel.0.map(|part| part > 36) {
        [true, false, false] => '#',
        [false, true, false] => '.',
        [true, false, true] if pixel[0] == pixel[2] => ' ',
        [true, false, true] => '%',
        [false, _, true] => '~',
        [true, true, true] => '=',
        [true, true, false] => 'D',
        [false, false, false] => '!',
    };
    image.rows().map(|row| format!("|{}|\n", row.map(letter).collect::<String>())).collect()
}

#[test]
fn pictures_show_doors_sky_water_and_holes() {
    let file = sample();
    let world = painted(file.level());
    let mut renderer = Renderer::new(&world);
    let shots = [shot(vec3(48.0, 0.0, 46.0), 0.0, 0.0), shot(vec3(420.0, 0.0, 70.0), 0.0, -15.0)];
    insta::assert_snapshot!(shots.map(|shot| letters(&renderer.render(&shot).image)).join("\n"));
}

#[test]
fn nothing_shows_through_a_wall_or_a_crack_however_near_the_eye_is() {
    let file = sample();
    let world = painted(file.level());
    let mut renderer = Renderer::new(&world);
    for (eye, turn) in [vec3(0.001, 127.999, 0.001), vec3(128.0, 0.0, 64.0), vec3(288.001, -48.0, 112.0)]
        .into_iter()
        .flat_map(|eye| (0..24_u8).map(move |turn| (eye, turn)))
    {
        let shot = Shot { size: [65, 65], ..shot(eye, f32::from(turn % 8) * 45.0, f32::from(turn / 8) * 45.0 - 45.0) };
        let culled = renderer.render(&shot).image;
        assert!(!letters(&culled).contains('!'), "{shot:?}");
        assert_eq!(culled, renderer.render(&Shot { culling: Culling::None, ..shot }).image);
    }
}

#[test]
fn pictures_are_the_same_at_any_thread_count() {
    let file = sample();
    let world = file.world();
    let shot = Shot { size: [96, 80], samples: 2, ..shot(vec3(420.0, 0.0, 70.0), 10.0, -15.0) };
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| [Renderer::new(&world).render(&shot), Renderer::new(&world).plan(&shot)])
    });
    assert!(one == three);
}

#[test]
fn the_plan_colours_what_the_eye_may_see() {
    let file = sample();
    let world = file.world();
    let plan = Renderer::new(&world).plan(&Shot { size: [160, 128], ..Shot::from_start(&world) }).image;
    let is_grey = |x, y| matches!(plan.get_pixel(x, y).0, [red, green, blue] if red == green && green == blue);
    assert!(!is_grey(40, 110) && is_grey(15, 30));
}

#[test]
fn a_door_and_its_area_portal_open_for_a_visitor_and_shut_behind_them() {
    let file = sample();
    let world = file.world();
    let mut tour = Tour::new(&world);
    let rooms = [48.0, 400.0].map(|x| vec3(x, 0.0, 48.0));
    let mut states = Vec::new();
    for _ in 0..180 {
        tour.advance(&world, Vec3::Y, 1.0 / 60.0);
        states.push(world.may_see(rooms[0], rooms[1], &tour.portals));
    }
    states.dedup();
    assert_eq!(
        (states, tour.camera.eye.round(), tour.flying),
        (vec![false, true, false], vec3(624.0, 0.0, 46.0), false)
    );
}
