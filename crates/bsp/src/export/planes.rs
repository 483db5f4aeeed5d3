//! The plane lump, with each plane stored once.

use crate::lumps;
use portcullis_geom::Plane;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct PlaneLump {
    records: Vec<lumps::Plane>,
    indices: FxHashMap<[u32; 4], u32>,
}

impl PlaneLump {
    /// The index of `plane`. Only one that faces up an axis is marked as axial, since engines assume that of those.
    pub fn index(&mut self, plane: Plane) -> u32 {
        *self.indices.entry(bytemuck::cast(plane)).or_insert_with(|| {
            let Plane { normal, distance } = plane;
            let axis = normal.abs().max_position();
            let kind = if normal == glam::Vec3::AXES[axis] { axis } else { 3 + axis };
            self.records.push(lumps::Plane { normal, distance, kind: kind as i32 });
            self.records.len() as u32 - 1
        })
    }

    pub fn into_records(self) -> Vec<lumps::Plane> {
        self.records
    }
}
