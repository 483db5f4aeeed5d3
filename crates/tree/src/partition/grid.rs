//! Evenly spaced planes, for cutting where no polygon offers one.

use glam::{DMat3, DVec3};
use portcullis_geom::exact::{ExactPlane, PlaneBox, PlaneId, Planes};

/// The most planes across one axis.
const STEPS: f64 = 1024.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Grid {
    /// As columns.
    pub axes: DMat3,
    /// Across each axis, in order, with their distances along it.
    planes: [Vec<(f64, PlaneId)>; 3],
}

impl Grid {
    /// Adds its planes, which fill `outer`, to `planes`. They lie `offset` past round distances.
    pub fn new(axes: DMat3, offset: f64, planes: &mut Planes, outer: &PlaneBox) -> Self {
        let [low, high] = [0, 1].map(|side| DVec3::from(outer.map(|sides| planes.unit(sides[side]).distance)));
        let centre = (high - low) / 2.0;
        let planes = [0, 1, 2].map(|axis| {
            let normal = axes.col(axis);
            let reach = normal.abs().dot(high + low) / 2.0;
            let step = ((2.0 * reach / STEPS) as u64).next_power_of_two() as i64;
            let places = (normal.dot(centre) - reach) as i64 / step..(normal.dot(centre) + reach) as i64 / step;
            let plane =
                |distance: f64| (distance, planes.insert(ExactPlane::rounded(normal, normal * distance)).positive());
            places.map(|place| (place * step) as f64 + offset).map(plane).collect()
        });
        Self { axes, planes }
    }

    /// The first plane across `axis` at or past `place`, and its distance.
    pub fn plane_from(&self, axis: usize, place: f32) -> Option<(f64, PlaneId)> {
        let planes = &self.planes[axis];
        planes.get(planes.partition_point(|&(distance, _)| distance < f64::from(place))).copied()
    }
}
