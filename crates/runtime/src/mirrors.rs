//! The level's mirrors, and what may be seen by way of them.

use crate::{AreaPortals, Volume, World};
use portcullis_format::{CellId, FaceId, MIRROR_LIMIT, Mirror, MirrorId};
use std::ops::ControlFlow::{Break, Continue};

impl World<'_> {
    pub(crate) fn mirrors(&self) -> &[Mirror] {
        let mirrors = &*self.level.mirrors.mirrors;
        &mirrors[..mirrors.len().min(MIRROR_LIMIT)]
    }

    /// The faces of `mirror`, in order. [`piece`](Self::piece) gives the triangles of each.
    pub fn mirror_faces(&self, mirror: MirrorId) -> &[FaceId] {
        self.mirrors().get(mirror.index()).map_or(&[], |mirror| mirror.faces.of(&self.level.mirrors.faces))
    }

    /// The cells that touch the front of `mirror`.
    pub(crate) fn mirror_cells(&self, mirror: MirrorId) -> &[CellId] {
        self.mirrors().get(mirror.index()).map_or(&[], |mirror| mirror.cells.of(&self.level.mirrors.cells))
    }

    /// Whether sight may lead from `from` to `to` by way of any number of mirrors.
    pub(crate) fn may_see_in_mirrors(&self, from: &Volume, to: &Volume, portals: &AreaPortals) -> bool {
        let all = (0..self.mirrors().len()).map(MirrorId::new);
        let sees =
            |eye: CellId, mirror: MirrorId| self.mirror_cells(mirror).iter().any(|&cell| self.sees(eye, cell, portals));
        let mut is_reached = [false; MIRROR_LIMIT];
        let mut pending = [MirrorId::NONE; MIRROR_LIMIT];
        let mut count = 0;
        let mut last: Option<MirrorId> = None;
        loop {
            for mirror in all.clone() {
                let is_seen = || match last {
                    Some(last) => self.mirror_cells(last).iter().any(|&eye| sees(eye, mirror)),
                    None => {
                        let visit = |eye: Option<CellId>| {
                            if eye.is_none_or(|eye| sees(eye, mirror)) { Break(()) } else { Continue(()) }
                        };
                        self.try_each_place(from, visit).is_break()
                    }
                };
                if !is_reached[mirror.index()] && is_seen() {
                    if self.any_sees(self.mirror_cells(mirror), to, portals).is_break() {
                        return true;
                    }
                    is_reached[mirror.index()] = true;
                    pending[count] = mirror;
                    count += 1;
                }
            }
            let Some(top) = count.checked_sub(1) else { return false };
            last = Some(pending[top]);
            count = top;
        }
    }
}
