//! Pictures drawn with culling, against the same pictures drawn without.

use super::report::{Check, Sampler, Verdict};
use super::sight::hides_on_purpose;
use super::subject::{Line, Subject};
use glam::Vec2;
use portcullis_format::stage::Error;
use portcullis_runtime::{Camera, Culling, World};
use portcullis_viewer::{Renderer, Shot};

const SIZE: [u32; 2] = [320, 180];

/// One viewpoint stands for this many of the other checks' samples.
const SAMPLES_PER_VIEW: usize = 1000;

/// No pixel changes when the PVS, the frustum and back faces are culled.
pub fn culling(subject: &Subject, world: &World, sampler: &Sampler) -> Result<Check, Error> {
    let renderer = Renderer::new(world);
    sampler.check("culled pictures", sampler.options.samples.div_ceil(SAMPLES_PER_VIEW), |_, random| {
        let is_inside =
            |line: &Line| world.cell_at(line.start.as_vec3()).is_some() && subject.clear_length(*line, |_| false) > 0.0;
        let Some(line) = (0..100).filter_map(|_| subject.random_line(random)).find(is_inside) else {
            return Verdict::Skipped;
        };
        let (eye, ahead) = (line.start.as_vec3(), line.direction.as_vec3());
        let (yaw, pitch) = (ahead.truncate().to_angle().to_degrees(), ahead.z.asin().to_degrees());
        let (camera, mut renderer) = (Camera { eye, yaw, pitch, ..Camera::default() }, renderer.clone());
        let [whole, culled] = [Culling::None, Culling::Pvs]
            .map(|culling| renderer.render(&Shot { camera, size: SIZE, samples: 1, culling }).image);

        let changed = whole.enumerate_pixels().filter(|&(x, y, pixel)| pixel != culled.get_pixel(x, y));
        let is_meant =
            |line: &Line| subject.clear_length(*line, hides_on_purpose) < subject.clear_length(*line, |_| false);
        let mut wrong = changed.map(|(x, y, _)| line_through(&camera, x, y)).filter(|line| !is_meant(line));
        let Some(first) = wrong.next() else { return Verdict::Right };
        let message = format!(
            "culling changes {} pixels of `render --eye {},{},{} --angles {yaw},{pitch}`",
            wrong.count() + 1,
            eye.x,
            eye.y,
            eye.z
        );
        Verdict::wrong(first.at(subject.clear_length(first, |_| false)), message, None)
    })
}

fn line_through(camera: &Camera, x: u32, y: u32) -> Line {
    let (size, [right, up, forward]) = (Vec2::from_array(SIZE.map(|side| side as f32)), camera.axes());
    let offset = ((Vec2::new(x as f32, y as f32) + 0.5) / size * 2.0 - 1.0) * camera.spread(size.x / size.y);
    Line {
        start: camera.eye.as_dvec3(),
        direction: (forward + right * offset.x - up * offset.y).as_dvec3().normalize(),
    }
}
