//! What the tree says fills a place, against what the source brushes put there.
//!
//! The fill makes solid what no occupant can reach, so a solid leaf in the source's open air proves nothing by
//! itself. It is wrong if an occupant stands in it, or if a clear line leads to it from an open leaf.

use crate::geometry::Line;
use crate::sampler::{Sampler, Verdict, in_cube, on_polygon};
use crate::source::{SourceBrush, UNSEEN};
use crate::subject::{Subject, is_open};
use crate::{Check, SHIFT};
use portcullis_format::stage::Error;
use portcullis_format::{Contents, ModelId};

/// No occupant that the source leaves in the open is buried.
pub fn occupants(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let scene = subject.scene;
    sampler.check("occupants", scene.occupants.len(), |number, _| {
        let occupant = scene.occupants[number];
        Verdict::around(occupant.position.as_dvec3(), |point| {
            let mut brushes = subject.brushes_at(ModelId::WORLD, point, 0.0);
            let is_in_wall = brushes.any(|brush| brush.record.contents.intersects(Contents::BLOCKS_SHOT));
            if is_in_wall || !subject.leaf_at(ModelId::WORLD, point).contents.intersects(Contents::OPAQUE) {
                return Verdict::Right;
            }
            let place = scene.entities.get(occupant.entity.index()).map(|entity| scene.place(entity.source));
            Verdict::wrong(point, "the tree is solid where this entity stands in the open", place)
        })
    })
}

/// Points near every brush side have the source's contents: no wall is lost, and no liquid moves.
pub fn points(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let sides = subject.brushes.iter().flat_map(|brush| brush.sides.iter().map(|side| (brush.record.model, side)));
    let sides: Vec<_> = sides.collect();
    let count = if sides.is_empty() { 0 } else { sampler.options.samples };
    sampler.check("contents", count, |number, random| {
        let (model, side) = sides[number * sides.len() / count];
        let reach = 4.0 * SHIFT * f64::from(1 << random.u32(..7));
        Verdict::around(on_polygon(&side.corners, random) + in_cube(random) * reach, |point| {
            let brushes: Vec<_> = subject.brushes_at(model, point, 0.0).collect();
            let built = shown(subject.leaf_at(model, point).contents);
            let source = shown(brushes.iter().map(|brush| brush.record.contents).collect());
            if built == source || may_stand_for(built, &brushes) {
                Verdict::Right
            } else if built == Contents::SOLID && model == ModelId::WORLD {
                Verdict::Skipped
            } else {
                let message = format!("the tree has {} where the source has {}", name(built), name(source));
                Verdict::wrong(point, message, Some(subject.scene.place(side.source)))
            }
        })
    })
}

/// Whether `built` stops what opaque `brushes` stop: sky in place of solid, or a fence where an eye can look in.
fn may_stand_for(built: Contents, brushes: &[&SourceBrush]) -> bool {
    match built {
        Contents::SKY => brushes.iter().any(|brush| brush.record.contents == Contents::SKY),
        Contents::FENCE => {
            brushes.iter().any(|brush| brush.is_opaque()) && !brushes.iter().any(|brush| brush.is_blank_wall())
        }
        _ => false,
    }
}

/// A line from an open leaf meets no solid leaf before it meets a brush.
pub fn open_air(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    sampler.check("open air", sampler.options.samples, |_, random| {
        let Some(line) = subject.random_line(random) else { return Verdict::Skipped };
        Verdict::around(line.start, |start| {
            let line = Line { start, ..line };
            let length = subject.clear_length(line);
            if length == 0.0 || !is_open(subject.leaf_at(ModelId::WORLD, start)) {
                return Verdict::Skipped;
            }
            let leaves = subject.leaves_along(line, length);
            let Some(&(_, point)) = leaves.iter().find(|(leaf, _)| leaf.contents.intersects(Contents::OPAQUE)) else {
                return Verdict::Right;
            };
            Verdict::wrong(point, format!("the tree is solid in open air, as seen from {start:.2}"), None)
        })
    })
}

/// The one flag of `contents` that shows, or none.
fn shown(contents: Contents) -> Contents {
    (contents - UNSEEN).iter().next().unwrap_or_default()
}

fn name(contents: Contents) -> String {
    contents.iter_names().next().map_or("air", |(name, _)| name).to_lowercase().replace('_', " ")
}
