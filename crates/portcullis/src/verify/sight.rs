//! Lines of sight through the source brushes, against the PVS and the leaves' face lists.

use super::NEAR;
use super::report::{Check, Sampler, Verdict};
use super::subject::{Line, Subject, covers, is_open};
use portcullis_format::stage::Error;
use portcullis_format::{Brush, BrushFlags, CellId, Contents, ModelId, Visibility};

/// Each cell that a clear line crosses is in the eye's PVS, and each face it meets is listed by a leaf that is.
pub fn lines(subject: &Subject, visibility: &Visibility, sampler: &Sampler) -> Result<Check, Error> {
    let tree = subject.tree;
    let mut listers: Vec<Vec<CellId>> = vec![Vec::new(); tree.faces.len()];
    for leaf in tree.leaves.iter().filter(|leaf| leaf.cell.some().is_some()) {
        for face in leaf.faces.of(&tree.leaf_faces) {
            listers[face.index()].push(leaf.cell);
        }
    }

    sampler.check("sight lines", sampler.options.samples, |_, random| {
        let Some(line) = subject.random_line(random) else { return Verdict::Skipped };
        Verdict::around(line.start, |start| {
            let (line, eye) = (Line { start, ..line }, subject.leaf_at(ModelId::WORLD, start));
            let length = subject.clear_length(line, hides_on_purpose);
            if length == 0.0 || !is_open(eye) {
                return Verdict::Skipped;
            }
            let sees = |cell: CellId| visibility.sees(eye.cell, cell);
            if let Some((_, point)) =
                subject.leaves_along(line, length).find(|(leaf, _)| is_open(leaf) && !sees(leaf.cell))
            {
                return Verdict::wrong(point, format!("the PVS hides this place from {start:.2}"), None);
            }
            // The line stopped a little short of the wall, whose face is the one most worth checking.
            let reach = length + 2.0 * NEAR;
            let nearby = subject.lookups[0].faces.along(start, line.direction, reach);
            for face in nearby.filter(|&face| !listers[face].iter().copied().any(sees)) {
                let plane = tree.faces[face].plane.as_dplane();
                let (height, descent) = (plane.distance_to(start), -plane.normal.dot(line.direction));
                let point = line.at(height / descent);
                if (0.0..descent * reach).contains(&height) && covers(&subject.polygons[face], plane.normal, point, 0.0)
                {
                    return Verdict::wrong(point, format!("no leaf in the PVS of {start:.2} lists this face"), None);
                }
            }
            Verdict::Right
        })
    })
}

/// Whether the PVS is meant to stop at a brush that is not opaque.
pub fn hides_on_purpose(brush: &Brush) -> bool {
    brush.contents.intersects(Contents::VIS_BLOCKER)
        || (brush.contents.intersects(Contents::LIQUID) && !brush.flags.contains(BrushFlags::DETAIL))
}
