//! Joins convex polygons that share an edge into larger convex ones.

use glam::{DVec3, I64Vec3};
use portcullis_geom::polygon;
use rustc_hash::FxHashMap;

/// In units, how far a corner may stand off a line and still count as on it: the noise of rounding planes.
const STRAIGHT: f64 = 1e-5;
/// Corners that round to the same step of this grid, in steps per unit, are the same.
const GRID: f64 = 1024.0;

type Edge = (I64Vec3, I64Vec3);

fn edges(points: &[DVec3]) -> impl Iterator<Item = (usize, Edge)> {
    // The offset keeps the grid's steps away from the fractions that mappers use.
    let key = |point: DVec3| (point * GRID + (GRID * 1e6 + 0.37)).as_i64vec3();
    polygon::edges(points).map(move |(from, to)| (key(from), key(to))).enumerate()
}

/// Merges `polygons`, which share a plane with this `normal`, wherever two that `may_join` make a convex one.
///
/// Each result comes with the index of one of the polygons it was made of.
pub fn merge_polygons(
    polygons: Vec<Vec<DVec3>>,
    normal: DVec3,
    may_join: impl Fn(&[DVec3], &[DVec3]) -> bool,
) -> Vec<(usize, Vec<DVec3>)> {
    if polygons.len() == 1 {
        return polygons.into_iter().enumerate().collect();
    }
    let mut done: Vec<(usize, Vec<DVec3>)> = Vec::with_capacity(polygons.len());
    let mut owners: FxHashMap<Edge, (usize, usize)> = FxHashMap::default();
    for (source, mut points) in polygons.into_iter().enumerate() {
        loop {
            let joined = edges(&points).find_map(|(edge, (from, to))| {
                let &(owner, theirs) = owners.get(&(to, from))?;
                let other = &done[owner].1;
                let is_wanted = !other.is_empty() && may_join(&points, other);
                is_wanted.then(|| join([(&points, edge), (other, theirs)], normal)).flatten().map(|both| (owner, both))
            });
            let Some((owner, both)) = joined else { break };
            done[owner].1.clear();
            points = both;
        }
        owners.extend(edges(&points).map(|(edge, key)| (key, (done.len(), edge))));
        done.push((source, points));
    }
    done.retain(|(_, points)| !points.is_empty());
    done
}

/// The union of two polygons, each with the index of the edge that they share, if it is convex.
fn join(pair: [(&[DVec3], usize); 2], normal: DVec3) -> Option<Vec<DVec3>> {
    let corner = |which: usize, step: usize| pair[which].0[(pair[which].1 + step) % pair[which].0.len()];
    let mut both = Vec::with_capacity(pair[0].0.len() + pair[1].0.len() - 2);
    for which in 0..2 {
        let (before, seam, after) =
            (corner(1 - which, pair[1 - which].0.len() - 1), corner(which, 1), corner(which, 2));
        let (bulge, slack) = ((seam - before).cross(after - before).dot(normal), STRAIGHT * before.distance(after));
        if bulge < -slack || (bulge <= slack && (seam - before).dot(after - seam) < 0.0) {
            return None;
        }
        both.extend((if bulge > slack { 1 } else { 2 }..pair[which].0.len()).map(|step| corner(which, step)));
    }
    Some(both).filter(|both| both.len() >= 3)
}
