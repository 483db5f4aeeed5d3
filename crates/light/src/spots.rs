//! Where on the surface each luxel of a chart is sampled.

use crate::chart::{Chart, Rim};
use crate::surface::{Surface, SurfacePoint};
use glam::Vec2;
use smallvec::SmallVec;

/// The face that a luxel is sampled on.
#[derive(Clone, Copy)]
struct Owner {
    face: Option<usize>,
    /// In luxels, how far outside that face it lies.
    outside: f32,
}

/// `side` by `side` spots for each luxel that a face reads, each with its number, counted luxel by luxel.
pub fn of_chart(surface: &Surface, chart: &Chart, side: u32) -> Vec<(u32, SurfacePoint)> {
    let cell = |index: u32, width: u32| Vec2::new((index % width) as f32, (index / width) as f32);
    let mut spots = Vec::with_capacity(chart.luxel_count());
    let mut mapping = None;
    for (luxel, owner) in (0..).zip(owners(surface, chart)) {
        let Some(face) = owner.face else { continue };
        mapping.take_if(|(mapped, _)| *mapped != face);
        let (_, onto) = mapping.get_or_insert_with(|| (face, chart.onto(surface.plane(face))));
        for part in 0..side * side {
            let position = onto(cell(luxel, chart.size[0]) + (cell(part, side) + 0.5) / side as f32 - 0.5);
            let position = if position.is_finite() { position } else { surface.centre(face) };
            spots.push((luxel * side * side + part, surface.settle(SurfacePoint { face, position })));
        }
    }
    spots
}

/// For each luxel, the nearest of the chart's faces among those whose filtering reads it.
fn owners(surface: &Surface, chart: &Chart) -> Vec<Owner> {
    let mut owners = vec![Owner { face: None, outside: 0.999 }; chart.luxel_count()];
    let last = Vec2::from_array(chart.size.map(|side| side as f32)) - 1.0;
    for face in chart.faces.iter().map(|face| face.index()) {
        let corners: SmallVec<Vec2, 16> = surface.corners(face).iter().map(|at| chart.place(at.position)).collect();
        let rim = Rim::new(&corners);
        let (low, high) = corners.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let [low, high] = [low.floor(), high.ceil()].map(|at| at.max(Vec2::ZERO).min(last).as_usizevec2());
        for y in low.y..=high.y {
            for x in low.x..=high.x {
                let outside = rim.outside(Vec2::new(x as f32, y as f32));
                let owner = &mut owners[y * chart.size[0] as usize + x];
                if outside < owner.outside {
                    *owner = Owner { face: Some(face), outside };
                }
            }
        }
    }
    owners
}
