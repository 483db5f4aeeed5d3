//! Pictures drawn with culling, against the same pictures drawn without.

use crate::geometry::Line;
use crate::sampler::{Sampler, Verdict};
use crate::sight::until_hidden_on_purpose;
use crate::source::Look;
use crate::subject::{Subject, is_open};
use crate::{Check, SHIFT};
use glam::Vec2;
use portcullis_format::ModelId;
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
            |line: &Line| is_open(subject.leaf_at(ModelId::WORLD, line.start)) && subject.clear_length(*line) > 0.0;
        let Some(line) = (0..100).filter_map(|_| subject.random_line(random)).find(is_inside) else {
            return Verdict::Skipped;
        };
        let eye = line.start.as_vec3();
        let yaw = line.direction.truncate().to_angle().to_degrees() as f32;
        let pitch = line.direction.z.asin().to_degrees() as f32;
        let camera = Camera { eye, yaw, pitch, ..Camera::default() };
        let mut renderer = renderer.clone();
        let [whole, culled] = [Culling::None, Culling::Pvs]
            .map(|culling| renderer.render(&Shot { camera, size: SIZE, samples: 1, culling }).image);

        let changed = whole.enumerate_pixels().filter(|&(x, y, pixel)| pixel != culled.get_pixel(x, y));
        let mut wrong = changed.map(|(x, y, _)| line_through(&camera, x, y)).filter(|&line| !is_meant(subject, line));
        let Some(first) = wrong.next() else { return Verdict::Right };
        let count = wrong.count() + 1;
        let message = format!(
            "culling changes {count} pixels of `render --eye {},{},{} --angles {yaw},{pitch}`",
            eye.x, eye.y, eye.z
        );
        Verdict::wrong(first.at(subject.clear_length(first)), message, None)
    })
}

/// Whether `line` meets something that shows no face and yet stops the PVS, such as an undrawn side of a wall.
fn is_meant(subject: &Subject, line: Line) -> bool {
    let length = subject.stopped_length(line);
    let nearby = subject.lookups[0].brushes.along(line, length + SHIFT).into_iter().map(|at| &subject.brushes[at]);
    let mut walls = nearby.filter(|brush| brush.stops_sight);
    until_hidden_on_purpose(subject, line, length) < length
        || walls.any(|brush| {
            let Some(span) = brush.span(line, SHIFT) else { return false };
            let clear = brush.sides.iter().filter(|side| side.look != Look::Opaque);
            clear.filter_map(|side| line.beside(span, side.plane, SHIFT)).any(|near| near.from <= length + SHIFT)
        })
}

fn line_through(camera: &Camera, x: u32, y: u32) -> Line {
    let size = Vec2::from_array(SIZE.map(|side| side as f32));
    let [right, up, forward] = camera.axes();
    let offset = ((Vec2::new(x as f32, y as f32) + 0.5) / size * 2.0 - 1.0) * camera.spread(size.x / size.y);
    Line {
        start: camera.eye.as_dvec3(),
        direction: (forward + right * offset.x - up * offset.y).as_dvec3().normalize(),
    }
}
