//! The search for a plane between two convex solids (Gilbert, Johnson and Keerthi, 1988).

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

/// Round solids converge without end; a gap not found in this many steps is within rounding.
const STEPS: usize = 48;

type Simplex = SmallVec<DVec3, 4>;

/// Whether a plane parts the origin from the convex solid whose farthest points `farthest` gives.
pub(super) fn can_separate(farthest: impl Fn(Vec3) -> Vec3) -> bool {
    let mut nearest = farthest(Vec3::X).as_dvec3();
    let mut simplex: Simplex = SmallVec::from([nearest]);
    for _ in 0..STEPS {
        let Some(away) = nearest.try_normalize() else { break };
        let point = farthest(-away.as_vec3()).as_dvec3();
        if point.dot(away) > 0.0 {
            return true;
        }
        // The nearest part of the grown simplex includes the new point.
        let parts = (0..1_u32 << simplex.len()).filter_map(|chosen| {
            let mut part: Simplex = crate::simd::ones(chosen.into()).map(|at| simplex[at]).collect();
            let foot = foot_within(point, &part)?;
            part.push(point);
            Some((foot, part))
        });
        let Some(best) = parts.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared())) else { break };
        (nearest, simplex) = best;
    }
    false
}

/// The origin's projection on the simplex of `apex` and `others`, if it falls inside.
fn foot_within(apex: DVec3, others: &[DVec3]) -> Option<DVec3> {
    let mut edges = [DVec3::ZERO; 3];
    for (edge, &other) in edges.iter_mut().zip(others) {
        *edge = other - apex;
    }
    let edges = glam::DMat3::from_cols(edges[0], edges[1], edges[2]);
    let mut products = edges.transpose() * edges;
    for unused in others.len()..3 {
        products.col_mut(unused)[unused] = 1.0;
    }
    let weights = products.try_inverse()? * (edges.transpose() * -apex);
    let foot = if others.len() == 3 { DVec3::ZERO } else { apex + edges * weights };
    (weights.min_element() >= 0.0 && weights.element_sum() <= 1.0).then_some(foot)
}
