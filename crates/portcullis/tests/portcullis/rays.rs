//! Visibility from sampled rays, held against the conservative kind.

use crate::levels::{Compiled, fixtures, showcase_path};
use portcullis::format::stage::Silent;
use portcullis::format::{CellId, Level};
use portcullis::parse::Disk;
use portcullis::pvs::Rays;
use portcullis::{Options, Stage, Vis};

fn showcase(vis: Vis) -> Compiled {
    let options = Options { vis, until: Stage::Vis, ..Options::default() };
    Compiled::of(portcullis::build(&showcase_path(), &Disk, &options, &Silent).unwrap())
}

fn pairs(level: &Level) -> usize {
    let count = level.tree.cells.len();
    (0..count).map(|cell| level.visibility.visible_from(CellId::new(cell), count).count()).sum()
}

#[test]
fn more_rays_find_more_and_verify_reports_what_few_miss() {
    let few = showcase(Vis::Rays(Rays { spacing: 512.0, resolution: 1, ..Rays::default() }));
    let many = showcase(Vis::Rays(Rays::default()));
    let all = showcase(Vis::default());
    assert!(pairs(&few.level) < pairs(&many.level) && pairs(&many.level) < pairs(&all.level));
    assert!(2 * pairs(&many.level) > pairs(&all.level));
    assert!(few.faults().iter().any(|fault| fault.contains("PVS")));
}

#[test]
fn level_rays_stop_at_walls_and_see_whole_columns() {
    let path = fixtures().join("tree/bends.map");
    let build = |heights: &[f32]| {
        let vis = Vis::Rays(Rays {
            heights: heights.into(),
            spacing: 16.0,
            resolution: if heights.is_empty() { 4 } else { 128 },
        });
        Compiled::of(portcullis::build(&path, &Disk, &Options { vis, ..Options::default() }, &Silent).unwrap())
    };
    // Every wall runs from floor to ceiling, so one layer finds all that the whole volume does.
    let layer = build(&[40.0]);
    let volume = build(&[]);
    let cells = Compiled::file(&path).level.tree.cells.len();
    assert!(pairs(&volume.level) <= pairs(&layer.level) && pairs(&layer.level) < cells * cells);
    assert_eq!(layer.faults(), [""; 0]);
    // A cell that no layer passes through sees everything.
    assert_eq!(pairs(&build(&[9000.0]).level), cells * cells);
}
