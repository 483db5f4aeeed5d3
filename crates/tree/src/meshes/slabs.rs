//! The walls, floors and arches of a kit: closed pieces with bevels and bumps, for which a few flat cuts stand in.
//!
//! A line from outside a piece passes its surface before it reaches a cut through its inside, so the cut stops sight.
//! That fails for an eye inside the piece, and for a line that enters by an opening. So each piece also gives its box,
//! from within which everything counts as seen, and its openings.

use super::section;
use super::shells::Shell;
use crate::partition::piece::{Drawn, Rank, Role};
use crate::partition::polygons::Polygon;
use crate::tolerance::THIN;
use glam::{DMat3, DVec2, DVec3, Vec3};
use portcullis_geom::{Aabb, polygon};
use rustc_hash::FxHashMap;

/// A piece of no more triangles than this is as simple as its cuts.
const PLAIN_TRIANGLES: usize = 48;
/// In square units: the least that a piece hides, and the least of a flat end.
const LEAST_CUT: f64 = 32.0 * 64.0;
const LEAST_END: f64 = 16.0;
/// In square units: the least piece that parts rooms.
const LEAST_WALL: f64 = 96.0 * 96.0;
/// A piece with corners at more heights than this is bumpy, and has no ledges.
const MOST_LEDGES: usize = 24;
/// In units. The box of a thicker piece would take in too many places where an eye may be.
const THICKEST: f64 = 96.0;
/// A piece's largest cut fills at least this share of its box's cross-section.
const LEAST_FILL: f64 = 0.4;
/// How many heights are tried in the search for the largest cut.
const TRIED_HEIGHTS: usize = 7;
/// A piece has a flat side where its cut shrinks to this share all at once.
const FLAT_SIDE: f64 = 0.8;
/// In units. A cut lies this far inside a flat side, so that rounding cannot put corners on the wrong side of it.
const INSET: f64 = THIN / 4.0;

/// A piece that is thin along some axis.
pub(super) struct Slab {
    /// Its own axes, as columns.
    pub axes: DMat3,
    /// The lowest and the highest corner of its box, along those.
    extent: [DVec3; 2],
    /// Its cuts, its openings and the sides of its box.
    pub polygons: Vec<Polygon>,
}

impl Slab {
    /// `None` if `shell` is no such piece of `mesh`.
    pub fn new(mesh: &[[Vec3; 3]], shell: &Shell) -> Option<Self> {
        let corners = shell.triangles.iter().map(|&triangle| mesh[triangle]);
        let size = Aabb::around(corners.clone().flatten()).size();
        if shell.triangles.len() <= PLAIN_TRIANGLES || f64::from(size.length_squared()) < 2.0 * LEAST_CUT {
            return None;
        }
        let surface: Vec<_> = corners.map(|corners| corners.map(|corner| corner.as_dvec3())).collect();
        let axes = own_axes(&surface)?;
        let to_own = |corners: &[DVec3; 3]| corners.map(|corner| axes.transpose_mul_vec3(corner));
        let mut closed: Vec<_> = surface.iter().map(to_own).collect();
        let mut slab = Self { axes, extent: extent(&closed), polygons: Vec::new() };
        if slab.size().min_element() > THICKEST {
            return None;
        }

        // For each axis, whether the low and the high side of the box has an opening.
        let mut is_open = [[false; 2]; 3];
        for lid in shell.lids() {
            let own: Vec<_> = lid.iter().map(to_own).collect();
            if own.iter().any(|blade| !is_hairline(blade)) {
                let (axis, side) = slab.side_holding(extent(&own))?;
                is_open[axis][side] = true;
                slab.polygons.extend(lid.iter().map(|blade| stand_in(blade.to_vec(), Rank::Detail, Drawn::Blank)));
            }
            closed.extend(own);
        }
        let hides = [0, 1, 2].map(|axis| slab.add_cuts(&closed, axis, is_open[axis]));
        hides.contains(&true).then_some(slab)
    }

    /// Of the largest side of its box.
    pub fn area(&self) -> f64 {
        self.size().element_product() / self.size().min_element()
    }

    /// Of its box.
    fn corners(&self) -> impl Iterator<Item = DVec3> {
        (0..8).map(|bits: usize| self.axes * DVec3::from([0, 1, 2].map(|axis| self.extent[bits >> axis & 1][axis])))
    }

    /// Of its box.
    fn size(&self) -> DVec3 {
        self.extent[1] - self.extent[0]
    }

    /// Whether `point` is in its box.
    pub fn holds(&self, point: DVec3) -> bool {
        let own = self.axes.transpose_mul_vec3(point);
        own.cmpge(self.extent[0]).all() && own.cmple(self.extent[1]).all()
    }

    /// Around its box.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.corners().map(|corner| corner.as_vec3())).grown(THIN as f32)
    }

    /// The axis and the end of the box's side that all of `extent` lies in.
    fn side_holding(&self, extent: [DVec3; 2]) -> Option<(usize, usize)> {
        let mut sides = (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]);
        sides.find(|&(axis, side)| extent.iter().all(|end| (end[axis] - self.extent[side][axis]).abs() <= THIN))
    }

    /// Adds what lies across `axis`, and says whether it hides much.
    ///
    /// A neighbour may touch either face or overlap it, so there is a cut at each end of the range where the piece is
    /// widest. Flat ends close the step to the next piece's cuts. Rooms are parted at flat sides, or else in the middle.
    fn add_cuts(&mut self, closed: &[[DVec3; 3]], axis: usize, is_open: [bool; 2]) -> bool {
        let upright = |point: DVec3| DVec3::new(point[(axis + 1) % 3], point[(axis + 2) % 3], point[axis]);
        let triangles: Vec<_> = closed.iter().map(|corners| corners.map(upright)).collect();
        let [low, high] = self.extent.map(upright);
        let ends = [low.z + INSET, high.z - INSET];
        let cross_section = (high - low).truncate().element_product();
        let widest = widest_range(&triangles, ends, LEAST_CUT.max(LEAST_FILL * cross_section));

        let [x, y, z] = [1, 2, 0].map(|step| self.axes.col((axis + step) % 3));
        let lift = |corners: &[DVec2], height: f64| corners.iter().map(|at| x * at.x + y * at.y + z * height).collect();
        let area = |height: f64| section::area(&triangles, height);
        let is_broadside = axis == self.size().min_position() || cross_section >= LEAST_WALL;
        let mut cuts = Vec::new();
        for (side, outward) in [-1.0, 1.0].into_iter().enumerate() {
            if let Some(height) = widest.map(|range| range[side]) {
                // Bumpy neighbours are cut at heights of their own, which would each part a sliver of a room.
                let is_flat_side = area(height + outward * THIN) < FLAT_SIDE * area(height);
                if is_flat_side || is_broadside {
                    cuts.push((height, if is_flat_side { Rank::Structure } else { Rank::Detail }));
                }
            }
            if area(ends[side]) >= LEAST_END {
                cuts.push((ends[side], Rank::Detail));
            }
            cuts.dedup_by(|a, b| (a.0 - b.0).abs() <= THIN);
            // A cut in an opening would seem to close it.
            cuts.retain(|(height, _)| !is_open[side] || (height - ends[side]).abs() > 4.0 * THIN);
            let rim = [low, low.with_x(high.x), high, low.with_y(high.y)].map(DVec3::truncate);
            self.polygons.push(stand_in(lift(&rim, [low.z, high.z][side]), Rank::Detail, Drawn::Never));
        }
        if let Some(range) = widest.filter(|_| is_broadside) {
            if !cuts.iter().any(|&(_, rank)| rank == Rank::Structure) {
                cuts.push((roundest_within(range), Rank::Structure));
            }
            if axis == self.size().min_position() {
                cuts.extend(ledges(&triangles, range, ends).into_iter().map(|height| (height, Rank::Detail)));
            }
        }
        for (height, rank) in cuts {
            let rank = if cross_section >= LEAST_WALL { rank } else { Rank::Detail };
            for corners in section::polygons(&triangles, height) {
                self.polygons.push(stand_in(lift(&corners, height), rank, Drawn::Both));
            }
        }
        widest.is_some()
    }
}

/// The heights of the corners between the `widest` range and the `ends`, unless there are many.
///
/// A dent in a wall's top is a gap in its widest cut, and has closed at one of these.
fn ledges(triangles: &[[DVec3; 3]], widest: [f64; 2], ends: [f64; 2]) -> Vec<f64> {
    let mut heights: Vec<f64> = triangles.as_flattened().iter().map(|corner| corner.z).collect();
    heights.sort_unstable_by(f64::total_cmp);
    heights.dedup_by(|next, last| *next - *last <= THIN);
    if heights.len() > MOST_LEDGES {
        return Vec::new();
    }
    let below = heights.iter().filter(|&&height| ends[0] + THIN < height && height < widest[0] - THIN);
    let above = heights.iter().filter(|&&height| widest[1] + THIN < height && height < ends[1] - THIN);
    below.map(|height| height + INSET).chain(above.map(|height| height - INSET)).collect()
}

/// The number in the middle half of a range that has the fewest binary digits, which neighbours are likely to share.
fn roundest_within([low, high]: [f64; 2]) -> f64 {
    let middle = low.midpoint(high);
    let steps = std::iter::successors(Some(64.0), |step| Some(step / 2.0)).take(16);
    let mut rounded = steps.map(|step| (middle / step).round() * step);
    rounded.find(|number| (number - middle).abs() <= (high - low) / 4.0).unwrap_or(middle)
}

fn stand_in(points: Vec<DVec3>, rank: Rank, drawn: Drawn) -> Polygon {
    Polygon { points, role: Role::of_polygon(0, rank, drawn) }
}

fn is_hairline(corners: &[DVec3; 3]) -> bool {
    crate::tolerance::polygon_width(corners) <= THIN
}

fn extent(triangles: &[[DVec3; 3]]) -> [DVec3; 2] {
    triangles.as_flattened().iter().fold([DVec3::MAX, DVec3::MIN], |[low, high], &at| [low.min(at), high.max(at)])
}

/// Along the direction that most of the surface faces, and the one at right angles to it that most of the rest does.
fn own_axes(triangles: &[[DVec3; 3]]) -> Option<DMat3> {
    /// Directions in one bucket differ by about its inverse, in radians.
    const BUCKETS: f64 = 512.0;
    let mut totals = FxHashMap::default();
    for corners in triangles {
        let facing = polygon::area_vector(corners);
        let bucket = (facing.normalize_or_zero() * BUCKETS).round().as_ivec3();
        let is_flipped = bucket.to_array() < (-bucket).to_array();
        let (bucket, facing) = if is_flipped { (-bucket, -facing) } else { (bucket, facing) };
        *totals.entry(bucket.to_array()).or_insert(DVec3::ZERO) += facing;
    }
    let most = |is_allowed: &dyn Fn(DVec3) -> bool| {
        let allowed = totals.iter().filter(|(_, total)| total.try_normalize().is_some_and(is_allowed));
        let largest = allowed.max_by(|a, b| a.1.length().total_cmp(&b.1.length()).then(a.0.cmp(b.0)));
        largest.map(|(_, total)| total.normalize())
    };
    let first = most(&|_| true)?;
    let second = most(&|direction| direction.dot(first).abs() < 1.0 / BUCKETS)?.reject_from(first).normalize();
    Some(DMat3::from_cols(first, second, first.cross(second)))
}

/// The lowest and the highest cut between `ends` that are as large as any; `None` if that is less than `least`.
fn widest_range(triangles: &[[DVec3; 3]], ends: [f64; 2], least: f64) -> Option<[f64; 2]> {
    let tried =
        (0..TRIED_HEIGHTS).map(|step| ends[0] + (ends[1] - ends[0]) * (step as f64 + 0.5) / TRIED_HEIGHTS as f64);
    let cuts = tried.map(|height| (height, section::area(triangles, height)));
    let (best, _) = cuts.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, area)| area >= least)?;
    // The cut stays whole as far as the nearest triangle that is not upright.
    let [mut low, mut high] = ends;
    for corners in triangles.iter().filter(|corners| !is_hairline(&corners.map(|corner| corner.with_z(0.0)))) {
        let heights = DVec3::from(corners.map(|corner| corner.z));
        if heights.max_element() < best {
            low = low.max(heights.max_element() + INSET);
        } else if heights.min_element() > best {
            high = high.min(heights.min_element() - INSET);
        }
    }
    Some([low.min(best), high.max(best)])
}
