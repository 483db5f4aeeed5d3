//! Pictures drawn with culling, against the same pictures drawn without.

use crate::geometry::{Line, edges};
use crate::sampler::{Sampler, Verdict, in_cube, on_polygon};
use crate::sight::until_hidden_on_purpose;
use crate::source::Look;
use crate::subject::{Subject, is_open};
use crate::{Check, SHIFT};
use fastrand::Rng;
use glam::{DVec3, Vec2};
use portcullis_format::ModelId;
use portcullis_format::stage::Error;
use portcullis_runtime::{Camera, Culling, World};
use portcullis_viewer::{Renderer, Shot};

const SIZE: [u32; 2] = [320, 180];
const LARGE_SIZE: [u32; 2] = [3840, 2160];

/// One picture stands for this many of the other checks' samples.
const SAMPLES_PER_PICTURE: usize = 1000;
/// One picture in this many is large.
const PICTURES_PER_LARGE_ONE: usize = 100;

/// In degrees. A picture this narrow has the pixels of a screen 30,000 high.
const MAGNIFIED_FIELD: f32 = 0.5;
/// In units. How far from a face an eye is that touches it.
const TOUCHING: f64 = 0.03;

/// The views that pictures take in turn.
#[derive(Clone, Copy, PartialEq)]
enum Viewpoint {
    Anywhere,
    /// A small part of the view, magnified around a face's edge, where a slit would be.
    PastAnEdge,
    /// Along a face, from just above it.
    Grazing,
    Touching,
}

const VIEWPOINTS: [Viewpoint; 4] =
    [Viewpoint::Anywhere, Viewpoint::PastAnEdge, Viewpoint::Grazing, Viewpoint::Touching];

/// No pixel changes when the PVS, the frustum, occlusion and back faces are culled.
pub fn culling(subject: &Subject, world: &World, sampler: &Sampler) -> Result<Check, Error> {
    let renderer = Renderer::new(world);
    sampler.check("culled pictures", sampler.options.samples.div_ceil(SAMPLES_PER_PICTURE), |number, random| {
        let is_large = (number + 1) % PICTURES_PER_LARGE_ONE == 0;
        let viewpoint = if is_large { Viewpoint::Anywhere } else { VIEWPOINTS[number % VIEWPOINTS.len()] };
        let is_inside =
            |line: &Line| is_open(subject.leaf_at(ModelId::WORLD, line.start)) && subject.clear_length(*line) > 0.0;
        // A level may have no face to be near.
        let mut attempts = [viewpoint, Viewpoint::Anywhere].into_iter().flat_map(|viewpoint| [viewpoint; 100]);
        let Some(line) = attempts.find_map(|viewpoint| viewpoint.choose(subject, random).filter(is_inside)) else {
            return Verdict::Skipped;
        };
        let mut renderer = renderer.clone();
        let mut camera = camera_along(line);
        if viewpoint == Viewpoint::PastAnEdge {
            let turn = in_cube(random).as_vec3() * 20.0;
            renderer.frozen = Some(Camera { yaw: camera.yaw + turn.x, pitch: camera.pitch + turn.y, ..camera });
            camera.field_of_view = MAGNIFIED_FIELD;
        }
        let size = if is_large { LARGE_SIZE } else { SIZE };
        compare(subject, &mut renderer, Shot { camera, size, samples: 1, culling: Culling::Occlusion })
    })
}

impl Viewpoint {
    /// The eye and where it looks.
    fn choose(self, subject: &Subject, random: &mut Rng) -> Option<Line> {
        if self == Self::Anywhere {
            return subject.random_line(random);
        }
        let face = random.choice(subject.tree.models.first()?.faces.range())?;
        let corners = subject.faces.get(face).filter(|corners| corners.len() > 2)?;
        let normal = subject.tree.faces.get(face)?.plane.normal.as_dvec3();
        let direction = in_cube(random).try_normalize()?;
        if self == Self::PastAnEdge {
            let (from, to) = edges(corners).nth(random.usize(..corners.len()))?;
            let start = from.lerp(to, random.f64()) + normal * TOUCHING;
            let away = Line { start, direction: direction * direction.dot(normal).signum() };
            let distance = subject.clear_length(away).min(subject.space.size().length().into());
            return Some(Line { start: away.at(distance * random.f64()), direction: -away.direction });
        }
        let direction = if self == Self::Grazing { direction.reject_from(normal).try_normalize()? } else { direction };
        Some(Line { start: on_polygon(corners, random) + normal * TOUCHING, direction })
    }
}

fn camera_along(Line { start, direction }: Line) -> Camera {
    let DVec3 { x, y, z } = direction;
    Camera {
        eye: start.as_vec3(),
        yaw: y.atan2(x).to_degrees() as f32,
        pitch: z.clamp(-1.0, 1.0).asin().to_degrees() as f32,
        ..Camera::default()
    }
}

fn compare(subject: &Subject, renderer: &mut Renderer, shot: Shot) -> Verdict {
    // To the PVS, pieces touch if they are a hairline apart. Occlusion closes no gap at all.
    let culling = if renderer.frozen.is_some() { Culling::Pvs } else { Culling::None };
    let whole = renderer.render(&Shot { culling, ..shot }).image;
    let culled = renderer.render(&shot).image;
    let changed = whole.enumerate_pixels().filter(|&(x, y, pixel)| pixel != culled.get_pixel(x, y));
    let mut wrong = changed.map(|(x, y, _)| line_through(&shot, x, y)).filter(|&line| !is_meant(subject, line));
    let Some(first) = wrong.next() else { return Verdict::Right };
    let count = wrong.count() + 1;
    let Camera { eye, yaw, pitch, .. } = renderer.frozen.unwrap_or(shot.camera);
    let pixels = if renderer.frozen.is_some() { "magnified pixels" } else { "pixels" };
    let message = format!(
        "culling changes {count} {pixels} of `render --eye {},{},{} --angles {yaw},{pitch}`",
        eye.x, eye.y, eye.z
    );
    Verdict::wrong(first.at(subject.clear_length(first)), message, None)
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

fn line_through(Shot { camera, size, .. }: &Shot, x: u32, y: u32) -> Line {
    let size = Vec2::from_array(size.map(|side| side as f32));
    let [right, up, forward] = camera.axes();
    let offset = ((Vec2::new(x as f32, y as f32) + 0.5) / size * 2.0 - 1.0) * camera.spread(size.x / size.y);
    Line {
        start: camera.eye.as_dvec3(),
        direction: (forward + right * offset.x - up * offset.y).as_dvec3().normalize(),
    }
}
