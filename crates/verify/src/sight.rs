//! Lines of sight through the source, against the PVS and the leaves' face lists.

use crate::geometry::Line;
use crate::sampler::{Sampler, Verdict};
use crate::source::SourceBrush;
use crate::subject::{Subject, is_open};
use crate::{Check, SHIFT, SKIN};
use fastrand::Rng;
use portcullis_format::stage::Error;
use portcullis_format::{BrushFlags, CellId, Contents, ModelId, Portal};

/// How many lines go to a hidden cell that sees the eye's own, which is suspect since sight is mutual.
const SUSPECT_LINES: usize = 400;

/// Random lines: each cell that one crosses is in the eye's PVS, and each face it meets is listed by a leaf that is.
pub fn lines(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let judge = SightJudge::new(subject);
    sampler.check("sight lines", sampler.options.samples, |_, random| {
        subject.random_line(random).map_or(Verdict::Skipped, |line| judge.line(line))
    })
}

/// The same for lines from every cell to the portals at which its PVS ends.
pub fn borders(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let judge = SightJudge::new(subject);
    let visibility = &subject.level.visibility;
    let cell_count = if visibility.is_empty() { 0 } else { subject.tree.cells.len() };
    let mut portals: Vec<Vec<&Portal>> = vec![Vec::new(); subject.tree.cells.len()];
    for portal in subject.tree.portals.iter() {
        for cell in portal.cells {
            portals[cell.index()].push(portal);
        }
    }

    sampler.check("PVS borders", cell_count, |number, random| {
        let eye = CellId::new(number);
        let mut border = Vec::new();
        let mut suspects = Vec::new();
        for &portal in visibility.visible_from(eye, cell_count).flat_map(|cell| &portals[cell.index()]) {
            if let Some(&hidden) = portal.cells.iter().find(|&&cell| !visibility.sees(eye, cell)) {
                if visibility.sees(hidden, eye) { &mut suspects } else { &mut border }.push(portal);
            }
        }
        let lines = sampler.options.samples.div_ceil(cell_count);
        for (targets, lines) in [(suspects, SUSPECT_LINES), (border, lines)] {
            let verdict = Verdict::of_several(lines, lines, || {
                line_between(subject, eye, &portals[number], &targets, random)
                    .map_or(Verdict::Skipped, |line| judge.line(line))
            });
            if let Verdict::Wrong(_) = verdict {
                return verdict;
            }
        }
        Verdict::Right
    })
}

/// A line from just inside one of the `exits` of the cell `eye` to one of `targets`.
fn line_between(
    subject: &Subject,
    eye: CellId,
    exits: &[&Portal],
    targets: &[&Portal],
    random: &mut Rng,
) -> Option<Line> {
    let target = subject.on_portal(random.choice(targets)?, random)?;
    let exit = random.choice(exits)?;
    let inward = exit.plane.normal.as_dvec3() * if exit.cells[0] == eye { 1.0 } else { -1.0 };
    let start = subject.on_portal(exit, random)? + inward * 4.0 * SHIFT;
    Some(Line { start, direction: (target - start).try_normalize()? })
}

struct SightJudge<'a> {
    subject: &'a Subject<'a>,
    /// For each face, the cells of the leaves that list it.
    listers: Vec<Vec<CellId>>,
}

impl<'a> SightJudge<'a> {
    fn new(subject: &'a Subject) -> Self {
        let tree = subject.tree;
        let mut listers = vec![Vec::new(); tree.faces.len()];
        for leaf in tree.leaves.iter().filter(|leaf| leaf.cell.some().is_some()) {
            for face in leaf.faces.of(&tree.leaf_faces) {
                listers[face.index()].push(leaf.cell);
            }
        }
        Self { subject, listers }
    }

    fn line(&self, line: Line) -> Verdict {
        Verdict::around(line.start, |start| self.exact_line(Line { start, ..line }))
    }

    fn exact_line(&self, line: Line) -> Verdict {
        let subject = self.subject;
        let start = line.start;
        let eye = subject.leaf_at(ModelId::WORLD, start);
        let length = until_hidden_on_purpose(subject, line, subject.clear_length(line));
        if length <= 0.0 || !is_open(eye) {
            return Verdict::Skipped;
        }
        let sees = |cell: CellId| subject.level.visibility.sees(eye.cell, cell);
        let leaves = subject.leaves_along(line, length);
        if let Some(&(_, point)) = leaves.iter().find(|(leaf, _)| is_open(leaf) && !sees(leaf.cell)) {
            return Verdict::wrong(point, format!("the PVS hides this place from {start:.2}"), None);
        }
        // The line stopped a little short of the wall, whose face is the one most worth checking.
        let reach = length + 2.0 * SKIN;
        let nearby = subject.lookups[0].faces.along(line, reach).into_iter();
        let unlisted = nearby.filter(|&face| !self.listers[face].iter().copied().any(sees));
        let mut met = unlisted.filter_map(|face| line.meets(&subject.faces[face]));
        match met.find(|distance| (0.0..reach).contains(distance)) {
            Some(distance) => {
                Verdict::wrong(line.at(distance), format!("no leaf in the PVS of {start:.2} lists this face"), None)
            }
            None => Verdict::Right,
        }
    }
}

/// How much of the first `length` units of `line` comes before the surface of a brush that is meant to stop the PVS.
pub fn until_hidden_on_purpose(subject: &Subject, line: Line, length: f64) -> f64 {
    let stop = |brush: &SourceBrush| {
        let contents = brush.record.contents;
        let is_opaque_liquid =
            contents.intersects(Contents::LIQUID) && !brush.record.flags.contains(BrushFlags::DETAIL);
        if !contents.intersects(Contents::VIS_BLOCKER) && !is_opaque_liquid {
            return None;
        }
        let span = brush.span(line, 0.0)?;
        Some(if span.from > 0.0 { span.from } else { span.to } - SKIN)
    };
    let nearby = subject.lookups[0].brushes.along(line, length).into_iter();
    nearby.filter_map(|at| stop(&subject.brushes[at])).fold(length, f64::min)
}
