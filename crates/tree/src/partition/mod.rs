//! Divides space along the pieces' planes until every leaf has one kind of contents.

mod bsp;
pub(crate) mod cutting;
mod divider;
mod fill;
mod grid;
pub(crate) mod node_tree;
pub(crate) mod piece;
mod policy;
pub(crate) mod polygons;
mod region;
pub(crate) mod snap;

pub(crate) use bsp::{Bsp, Entry, Node};
pub(crate) use divider::Costs;
pub(crate) use fill::{Fill, Zone};
pub(crate) use policy::{Policy, Walls};
pub(crate) use region::Region;

use divider::Chooser;
use glam::DVec3;
use piece::{Drawn, Piece, Rank};
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::exact::{PlaneBox, PlaneId, Planes, Split};
use smallvec::SmallVec;

/// A subtree of fewer pieces is not worth a task of its own.
const TASK_PIECES: usize = 200;

/// What stays the same throughout one tree.
pub(crate) struct Partition<'a> {
    pub planes: &'a Planes,
    /// A box around all the pieces.
    pub outer: PlaneBox,
    /// For dividing a room into leaves.
    pub costs: Costs,
    pub policy: &'a Policy,
    /// What fills the leaf around a point. Without it, every leaf is open.
    pub fill_at: Option<&'a (dyn Fn(DVec3) -> Fill + Sync)>,
    /// Whether every leaf that touches a point is open, which is quicker to learn.
    pub is_open_around: &'a (dyn Fn(DVec3) -> bool + Sync),
    pub progress: &'a dyn Progress,
}

/// A subtree yet to be built.
struct Job {
    pieces: Vec<Piece>,
    region: Region,
    /// A point on the region's surface.
    surface_point: DVec3,
    /// How many nodes are above it, if they all part rooms.
    room_depth: Option<u32>,
}

impl Partition<'_> {
    /// Builds the tree of `pieces`, which are sorted by plane. Structure divides before detail.
    pub fn split(&self, pieces: Vec<Piece>) -> Result<Bsp, Error> {
        let surface_point = DVec3::from_array(self.outer.map(|[_, high]| self.planes.unit(high).distance));
        let entries = self.grow(Job { pieces, region: Region::new(self.outer), surface_point, room_depth: Some(0) })?;
        Ok(Bsp::pruned(entries, self.outer))
    }

    fn grow(&self, job: Job) -> Result<Vec<Entry>, Error> {
        self.progress.checkpoint()?;
        let mut entries = Vec::new();
        let mut chooser = Chooser::default();
        // Each job, with the node that it is the back of.
        let mut stack = vec![(job, None::<usize>)];
        while let Some((mut job, back_of)) = stack.pop() {
            let at = entries.len();
            if let Some(parent) = back_of
                && let Entry::Node(node) = &mut entries[parent]
            {
                node.back = (at - parent) as u32;
            }
            let Some((plane, is_structural)) = self.divider(&mut job, &mut chooser) else {
                entries.push(Entry::Leaf(self.fill(&job).unwrap_or_default()));
                continue;
            };
            let (faces, [front, back]) = self.divide(job, plane);
            let mut node = Node { plane, back: 0, is_structural, faces };
            if front.pieces.len().min(back.pieces.len()) >= TASK_PIECES {
                let (front, back) = rayon::join(|| self.grow(front), || self.grow(back));
                let front = front?;
                let back = back?;
                node.back = 1 + front.len() as u32;
                entries.reserve(1 + front.len() + back.len());
                entries.push(Entry::Node(node));
                entries.extend(front);
                entries.extend(back);
            } else {
                entries.push(Entry::Node(node));
                stack.extend([(back, Some(at)), (front, None)]);
            }
        }
        Ok(entries)
    }

    /// What fills most of the job's region. Slivers that were passed over may hold something else.
    fn fill(&self, job: &Job) -> Option<Fill> {
        let fill_at = self.fill_at.filter(|_| !(self.is_open_around)(job.surface_point))?;
        let fills: SmallVec<Fill, 8> =
            job.region.inner_points(self.planes, job.surface_point).into_iter().map(fill_at).collect();
        fills.iter().copied().max_by_key(|fill| fills.iter().filter(|other| *other == fill).count())
    }

    /// The next plane and whether it is structural; `None` at a leaf.
    fn divider(&self, job: &mut Job, chooser: &mut Chooser) -> Option<(PlaneId, bool)> {
        if let Some(depth) = job.room_depth {
            if let Some(plane) = self.room_divider(job, depth, chooser) {
                return Some((plane, true));
            }
            job.room_depth = None;
            for piece in job.pieces.iter_mut() {
                piece.role.rank = Rank::Detail;
            }
        }
        let plane = chooser.choose(self.planes, &job.pieces, None, &self.costs);
        plane.or_else(|| self.closing_sliver(job, job.pieces.iter())).map(|plane| (plane, false))
    }

    fn room_divider(&self, job: &Job, depth: u32, chooser: &mut Chooser) -> Option<PlaneId> {
        let planes = self.planes;
        let policy = self.policy;
        let pieces = &job.pieces[..];
        if let Some(plane) = policy.first_across(planes, &job.region) {
            return Some(plane);
        } else if policy.is_done(depth, pieces) {
            return None;
        }
        let slivers = pieces.iter().filter(|piece| piece.is_structural() && piece.is_thin && policy.is_exhaustive());
        let wall = chooser.choose(planes, pieces, Some(policy), &policy.costs);
        wall.or_else(|| policy.halving(pieces)).or_else(|| self.closing_sliver(job, slivers)).or_else(|| {
            let is_open = || !self.fill(job).unwrap_or_default().is_opaque();
            policy.shortening(planes, &job.region, is_open)
        })
    }

    /// Slivers are passed over, unless one closes a gap as thin as itself.
    fn closing_sliver<'p>(&self, job: &Job, mut slivers: impl Iterator<Item = &'p Piece>) -> Option<PlaneId> {
        let closing = slivers.find(|piece| job.region.pinches(self.planes, &piece.polygon));
        closing.map(|piece| piece.polygon.plane().positive())
    }

    /// The drawn pieces in `plane`, and the jobs in front of it and behind.
    fn divide(&self, job: Job, plane: PlaneId) -> (Vec<Piece>, [Job; 2]) {
        let rough = self.planes.unit(plane).as_plane();
        let mut faces = Vec::new();
        let mut sides = [(); 2].map(|()| Vec::with_capacity(job.pieces.len() * 2 / 3 + 1));
        let mut largest_in_plane: Option<(f32, DVec3)> = None;
        for piece in job.pieces {
            /// In units, more than single precision can be off by within the coordinate limit.
            const DOUBT: f32 = 0.125;
            let height = rough.distance_to(piece.bounds.centre());
            if height.abs() > rough.normal.abs().dot(piece.bounds.size()) * 0.5 + DOUBT {
                sides[usize::from(height < 0.0)].push(piece);
                continue;
            }
            match piece.polygon.split(self.planes, plane) {
                Split::Front => sides[0].push(piece),
                Split::Back => sides[1].push(piece),
                Split::Across(parts) => {
                    for (side, part) in sides.iter_mut().zip(parts) {
                        side.push(Piece::new(part, piece.role));
                    }
                }
                Split::On => {
                    if largest_in_plane.is_none_or(|(area, _)| piece.area > area) {
                        largest_in_plane = Some((piece.area, piece.polygon.centre()));
                    }
                    if piece.role.drawn != Drawn::Never {
                        faces.push(piece);
                    }
                }
            }
        }
        // Most nodes of a mesh have one, and are kept until the tree is done.
        faces.shrink_to_fit();
        let surface_point = match largest_in_plane {
            Some((_, centre)) => centre,
            None => job.region.section(self.planes, plane).map_or(job.surface_point, |section| section.centre()),
        };
        let room_depth = job.room_depth.map(|depth| depth + 1);
        let half = |pieces, region| Job { pieces, region, surface_point, room_depth };
        let [front, back] = sides;
        let [ahead, behind] = job.region.halves(self.planes, plane);
        (faces, [half(front, ahead), half(back, behind)])
    }
}
