//! What the tree says fills a place, against what the source brushes put there.
//!
//! The fill makes solid what no occupant can reach, so a solid leaf in the source's open air proves nothing by
//! itself. It is wrong if an occupant stands in it, or if a clear line leads to it from an open leaf.

use super::SHIFT;
use super::report::{Check, Sampler, Verdict, in_cube, on_polygon};
use super::subject::{Line, Subject, is_open, shown};
use portcullis_format::stage::Error;
use portcullis_format::{Contents, ModelId};

/// No occupant that the source leaves in the open is buried.
pub fn occupants(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let scene = subject.scene;
    sampler.check("occupants", scene.occupants.len(), |number, _| {
        let occupant = scene.occupants[number];
        Verdict::around(occupant.position.as_dvec3(), |point| {
            if subject.source_contents(ModelId::WORLD, point).intersects(Contents::BLOCKS_SHOT) {
                Verdict::Skipped
            } else if subject.leaf_at(ModelId::WORLD, point).contents.intersects(Contents::OPAQUE) {
                let place = scene.entities.get(occupant.entity.index()).map(|entity| scene.place(entity.source));
                Verdict::wrong(point, "the tree is solid where this entity stands in the open", place)
            } else {
                Verdict::Right
            }
        })
    })
}

/// Points near every brush side have the source's contents: no wall is lost, and no liquid moves.
pub fn points(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let count = if subject.flanks.is_empty() { 0 } else { sampler.options.samples };
    sampler.check("contents", count, |number, random| {
        let (solid, flank) = subject.flanks[number * subject.flanks.len() / count];
        let (brush, flank) = (subject.solids[solid].brush, &subject.solids[solid].flanks[flank]);
        let reach = 4.0 * SHIFT * f64::from(1 << random.u32(..7));
        Verdict::around(on_polygon(&flank.corners, random) + in_cube(random) * reach, |point| {
            let source = shown(subject.source_contents(brush.model, point));
            let built = shown(subject.leaf_at(brush.model, point).contents);
            if built == source {
                Verdict::Right
            } else if built == Contents::SOLID && brush.model == ModelId::WORLD {
                Verdict::Skipped
            } else {
                let message = format!("the tree has {} where the source has {}", name(built), name(source));
                Verdict::wrong(point, message, subject.place(brush, flank.side))
            }
        })
    })
}

/// A line from an open leaf meets no solid leaf before it meets a brush.
pub fn open_air(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    sampler.check("open air", sampler.options.samples, |_, random| {
        let Some(line) = subject.random_line(random) else { return Verdict::Skipped };
        Verdict::around(line.start, |start| {
            let line = Line { start, ..line };
            let length = subject.clear_length(line, |_| false);
            if length == 0.0 || !is_open(subject.leaf_at(ModelId::WORLD, start)) {
                return Verdict::Skipped;
            }
            match subject.leaves_along(line, length).find(|(leaf, _)| leaf.contents.intersects(Contents::OPAQUE)) {
                Some((_, point)) => {
                    Verdict::wrong(point, format!("the tree is solid in open air, as seen from {start:.2}"), None)
                }
                None => Verdict::Right,
            }
        })
    })
}

fn name(contents: Contents) -> String {
    contents.iter_names().next().map_or("air", |(name, _)| name).to_lowercase().replace('_', " ")
}
