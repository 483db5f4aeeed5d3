//! Where the source says that a ray must meet a face.
//!
//! The compiler may move a face by less than [`SKIN`], so a ray that only grazes something may miss it. A face is
//! due once the ray is that deep in a brush, or has crossed a side or a mesh that far from its outline.

use crate::geometry::{Line, Plane, Span, area_vector, distance_between_segments, edges};
use crate::source::{Look, SourceBrush, SourceSide, SourceTriangle};
use crate::subject::Subject;
use crate::{SHIFT, SKIN};
use glam::DVec3;
use portcullis_format::{BrushFlags, Contents, ModelId, SourceLine};

/// A ray that meets a triangle at a smaller sine than this only grazes it.
const GRAZING: f64 = 0.125;

/// A side or a triangle that a ray goes through.
pub struct Crossing {
    pub what: &'static str,
    pub source: SourceLine,
    pub point: DVec3,
    /// By this distance along the ray, a face must have been met.
    due: f64,
}

/// The first thing on the first `length` units of `line` that should have stopped it.
///
/// A line that has only been skimming the `plane` in which it ends has passed nothing.
pub fn first_passed(
    subject: &Subject,
    model: ModelId,
    line: Line,
    length: f64,
    plane: Option<Plane>,
) -> Option<Crossing> {
    let lookups = &subject.lookups[model.index()];
    let brushes = lookups.brushes.along(line, length).into_iter().map(|at| &subject.brushes[at]);
    let passages: Vec<Passage> = brushes.filter_map(|brush| Passage::new(brush, line)).collect();

    let mut end = length;
    for passage in passages.iter().filter(|passage| passage.brush.is_opaque()) {
        if passage.undrawn_side(subject, passage.entry()) {
            end = end.min(passage.outer.from);
        } else if passage.undrawn_side(subject, passage.exit()) {
            end = end.min(passage.exit().from);
        }
    }
    let mut crossings = Vec::new();
    for (passage, is_entered) in passages.iter().zip(entered_unseen(subject, &passages)) {
        crossings.extend(if is_entered { passage.way_out(subject, &passages) } else { passage.way_in() });
    }
    let triangles = lookups.triangles.along(line, length).into_iter().map(|at| &subject.triangles[at]);
    crossings.extend(triangles.filter_map(|triangle| through_mesh(subject, triangle, line, end)));

    let is_skimmed = |crossing: &Crossing| plane.is_some_and(|plane| plane.height(crossing.point).abs() <= SKIN);
    crossings.retain(|crossing| crossing.due < end && !is_skimmed(crossing));
    crossings.into_iter().min_by(|a, b| a.due.total_cmp(&b.due))
}

/// For each of `passages`, whether the ray rightly gets into that brush without meeting a face.
fn entered_unseen(subject: &Subject, passages: &[Passage]) -> Vec<bool> {
    let is_unseen = |passage: &Passage| passage.outer.from <= 0.0 || passage.undrawn_side(subject, passage.entry());
    let mut is_entered: Vec<bool> = passages.iter().map(is_unseen).collect();
    let mut pending: Vec<usize> = (0..passages.len()).filter(|&at| is_entered[at]).collect();
    while let Some(at) = pending.pop() {
        for (other, passage) in passages.iter().enumerate() {
            if !is_entered[other] && passages[at].hides(passage) {
                is_entered[other] = true;
                pending.push(other);
            }
        }
    }
    is_entered
}

/// A ray's way through or close by a brush.
struct Passage<'a> {
    brush: &'a SourceBrush<'a>,
    line: Line,
    /// Where it is in the brush or within [`SKIN`] of it.
    outer: Span,
    /// Where it is deeper than that.
    core: Option<Span>,
}

impl<'a> Passage<'a> {
    fn new(brush: &'a SourceBrush, line: Line) -> Option<Self> {
        Some(Self { brush, line, outer: brush.span(line, SKIN)?, core: brush.span(line, -SKIN) })
    }

    /// Where it crosses the brush's surface going in.
    fn entry(&self) -> Span {
        Span { from: self.outer.from, to: self.core.map_or(self.outer.to, |core| core.from) }
    }

    /// Where it crosses the brush's surface going out.
    fn exit(&self) -> Span {
        Span { from: self.core.map_or(self.outer.from, |core| core.to), to: self.outer.to }
    }

    /// Whether `other` needs no face where a ray that is in this brush enters it.
    ///
    /// Brushes of one kind make one volume, and of two sides that touch only the more solid is drawn.
    fn hides(&self, other: &Self) -> bool {
        let [own, its] = [self.brush, other.brush].map(solidity);
        let touches = self.entry().overlaps(other.entry()) || self.exit().overlaps(other.entry());
        (own == its && self.outer.overlaps(other.entry())) || (own > its && touches)
    }

    /// The side through which it enters, if it does more than graze the brush.
    fn way_in(&self) -> Option<Crossing> {
        let entry = self.brush.span(self.line, 0.0)?.from;
        let side = self.side_at(entry)?;
        let due = match self.core {
            Some(core) => core.from,
            None => {
                let due = entry + SKIN / side.plane.normal.dot(self.line.direction).abs();
                let path = [self.line.at(2.0 * entry - due), self.line.at(due)];
                let mut rim = edges(&side.corners).map(|edge| distance_between_segments(path, edge.into()));
                rim.all(|distance| distance > SKIN).then_some(due)?
            }
        };
        (side.look != Look::Undrawn || self.core.is_some()).then(|| Crossing {
            what: "side",
            source: side.source,
            point: self.line.at(entry),
            due,
        })
    }

    /// The side through which it leaves for something less solid, if that is drawn from inside.
    fn way_out(&self, subject: &Subject, all: &[Self]) -> Option<Crossing> {
        let may_hide_it = |other: &&Self| solidity(other.brush) >= solidity(self.brush);
        let is_alone = all.iter().filter(may_hide_it).filter(|other| other.outer.overlaps(self.exit())).count() == 1;
        let is_drawn = self.brush.record.flags.contains(BrushFlags::MIRROR_INSIDE) && self.core.is_some();
        if !is_alone || !is_drawn || self.undrawn_side(subject, self.exit()) {
            return None;
        }
        let exit = self.brush.span(self.line, 0.0)?.to;
        Some(Crossing {
            what: "side",
            source: self.side_at(exit)?.source,
            point: self.line.at(exit),
            due: self.outer.to,
        })
    }

    fn side_at(&self, distance: f64) -> Option<&SourceSide> {
        let point = self.line.at(distance);
        self.brush.sides.iter().max_by(|a, b| a.plane.height(point).total_cmp(&b.plane.height(point)))
    }

    /// Whether, within `span`, it passes an undrawn side at a place that no other brush covers.
    fn undrawn_side(&self, subject: &Subject, span: Span) -> bool {
        self.brush.sides.iter().filter(|side| side.look == Look::Undrawn).any(|side| {
            let Some(near) = self.line.beside(span, side.plane, SHIFT) else { return false };
            let from = near.from.max(0.0);
            let half = (near.to - from).clamp(0.0, 64.0) / 2.0;
            // Only opaque faces are welded to what covers their neighbours.
            !self.brush.is_opaque() || self.is_exposed(subject, side, self.line.at(from + half), SHIFT + half)
        })
    }

    /// Whether any of `side` within `reach` of `point` is not pressed against a brush that would stop the ray.
    fn is_exposed(&self, subject: &Subject, side: &SourceSide, point: DVec3, reach: f64) -> bool {
        /// In units, how far in front of the side its cover is looked for.
        const FILM: f64 = 1e-4;
        /// In square units, more than the noise of clipping leaves.
        const DUST: f64 = 1e-7;
        let mut patch = side.plane.square(point, reach);
        for other in self.brush.sides.iter().filter(|other| !std::ptr::eq(*other, side)) {
            patch = other.plane.keep_behind(&patch);
        }
        let mut bare = vec![patch.into_iter().map(|corner| corner + side.plane.normal * FILM).collect::<Vec<_>>()];
        let covers = subject.brushes_at(self.brush.record.model, point, 2.0 * reach);
        for cover in covers.filter(|cover| cover.stops_sight && cover.clearance(self.line.start) > 0.0) {
            for mut part in std::mem::take(&mut bare) {
                for wall in &cover.sides {
                    bare.push(wall.plane.flipped().keep_behind(&part));
                    part = wall.plane.keep_behind(&part);
                }
            }
            bare.retain(|part| area_vector(part).length() > DUST);
        }
        bare.iter().any(|part| area_vector(part).length() > DUST)
    }
}

/// How solid a brush looks.
#[derive(PartialEq, PartialOrd)]
enum Solidity {
    Illusionary,
    Liquid,
    VisBlocker,
    Fence,
    /// Opaque, with a side that an eye can look in through.
    Windowed,
    Blank,
}

fn solidity(brush: &SourceBrush) -> Solidity {
    match brush.record.contents {
        _ if brush.is_blank_wall() => Solidity::Blank,
        _ if brush.is_opaque() => Solidity::Windowed,
        contents if contents.intersects(Contents::LIQUID) => Solidity::Liquid,
        Contents::FENCE => Solidity::Fence,
        Contents::VIS_BLOCKER => Solidity::VisBlocker,
        _ => Solidity::Illusionary,
    }
}

/// Where `line` goes through `triangle` before `end`, if that is well inside the outline of the mesh that faces it.
fn through_mesh(subject: &Subject, triangle: &SourceTriangle, line: Line, end: f64) -> Option<Crossing> {
    const SLACK: f64 = SKIN / GRAZING;
    let squarely_facing = |triangle: &SourceTriangle| {
        triangle.facing(line.direction).filter(|_| triangle.plane.normal.dot(line.direction).abs() > GRAZING)
    };
    let distance = line.meets(&squarely_facing(triangle)?).filter(|&at| SLACK < at && at + SLACK < end)?;

    let path = Line { start: line.at(distance - SLACK), ..line };
    let nearby = subject.lookups[triangle.record.model.index()].triangles.along(path, 2.0 * SLACK);
    let facing: Vec<[DVec3; 3]> = nearby.into_iter().filter_map(|at| squarely_facing(&subject.triangles[at])).collect();
    let is_close =
        |&edge: &(DVec3, DVec3)| distance_between_segments([path.start, path.at(2.0 * SLACK)], edge.into()) <= SKIN;
    let close: Vec<_> = facing.iter().flat_map(|corners| edges(corners)).filter(is_close).collect();
    let crossing =
        Crossing { what: "triangle", source: triangle.record.source, point: line.at(distance), due: distance + SLACK };
    close.iter().all(|&(from, to)| close.contains(&(to, from))).then_some(crossing)
}
