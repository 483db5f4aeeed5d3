//! Makes one plane of those that nearly coincide, so that no hairline crack is left between them.

use crate::tolerance::THIN;
use glam::{DVec3, I64Vec3, IVec4};
use portcullis_geom::DPlane;
use portcullis_geom::exact::{ExactPlane, ExactPolygon, PlaneId, Planes};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// In radians, the most that a plane turns to join another.
const TILT: f64 = 1e-3;
/// A plane whose normal has no larger component was drawn on the grid, and outranks those that were not.
const SIMPLE: i64 = 1 << 10;
/// Buckets per unit of a normal's component, and per unit of distance.
const NORMAL_STEPS: f64 = 32.0;
const DISTANCE_STEPS: f64 = 1.0 / 32.0;

/// A polygon in a known plane.
pub(crate) trait Flat: Sync {
    fn plane(&self) -> PlaneId;
    fn points(&self) -> impl Iterator<Item = DVec3>;
    fn area(&self) -> f64;
}

impl Flat for ExactPolygon {
    fn plane(&self) -> PlaneId {
        self.plane()
    }

    fn points(&self) -> impl Iterator<Item = DVec3> {
        self.points()
    }

    fn area(&self) -> f64 {
        self.area()
    }
}

/// A plane with every face that lies in it.
struct Sheet<'a, F> {
    plane: PlaneId,
    faces: &'a [&'a F],
    /// A point on one of them.
    anchor: DVec3,
    area: f64,
    is_simple: bool,
}

impl<F: Flat> Sheet<'_, F> {
    fn lies_within(&self, distance: f64, plane: DPlane) -> bool {
        self.faces.iter().flat_map(|face| face.points()).all(|point| plane.distance_to(point).abs() <= distance)
    }
}

/// The planes that were kept, by their rough direction and distance.
#[derive(Default)]
struct Kept(FxHashMap<IVec4, SmallVec<PlaneId, 4>>);

impl Kept {
    fn key(normal: DVec3, distance: f64) -> IVec4 {
        (normal * NORMAL_STEPS).extend(distance * DISTANCE_STEPS).round().as_ivec4()
    }

    fn insert(&mut self, planes: &Planes, id: PlaneId) {
        for facing in [id, id.flipped()] {
            let plane = planes.unit(facing);
            self.0.entry(Self::key(plane.normal, plane.distance)).or_default().push(facing);
        }
    }

    fn holding(&self, planes: &Planes, sheet: &Sheet<impl Flat>) -> Option<PlaneId> {
        let DPlane { normal, distance } = planes.unit(sheet.plane);
        let anchor = sheet.anchor;
        let reach = TILT * anchor.length() + THIN;
        let low = Self::key(normal - TILT, distance - reach);
        let high = Self::key(normal + TILT, distance + reach);
        let span = move |axis: usize| low[axis]..=high[axis];
        let directions = span(0).flat_map(|x| span(1).flat_map(move |y| span(2).map(move |z| (x, y, z))));
        let keys = directions.flat_map(|(x, y, z)| span(3).map(move |w| IVec4::new(x, y, z, w)));
        keys.filter_map(|key| self.0.get(&key)).flatten().copied().find(|&id| {
            let other = planes.unit(id);
            other.distance_to(anchor).abs() <= THIN
                && other.normal.distance(normal) <= TILT
                && sheet.lies_within(THIN, other)
        })
    }
}

/// For each pair of planes, where its positive one goes.
pub(crate) struct Moves(Vec<Option<PlaneId>>);

impl Moves {
    /// Where `plane` goes, if it moves.
    pub fn of(&self, plane: PlaneId) -> Option<PlaneId> {
        self.0[plane.pair()].map(|to| if plane.is_negative() { to.flipped() } else { to })
    }

    /// Moves each plane onto a simpler or larger one that stays within [`THIN`] of all its `faces`.
    pub fn find(planes: &mut Planes, mut faces: Vec<&impl Flat>) -> Self {
        faces.par_sort_by_cached_key(|face| face.plane().pair() as u32);
        let sheets = faces.par_chunk_by(|a, b| a.plane().pair() == b.plane().pair()).map(|faces| {
            let plane = faces[0].plane().positive();
            let is_simple = planes.exact(plane).normal().abs().cmple(I64Vec3::splat(SIMPLE)).all();
            let anchor = faces[0].points().next().unwrap_or_default();
            Sheet { plane, faces, anchor, area: faces.iter().map(|face| face.area()).sum(), is_simple }
        });
        let mut sheets: Vec<_> = sheets.collect();
        sheets.sort_by(|a, b| b.is_simple.cmp(&a.is_simple).then(b.area.total_cmp(&a.area)));

        let mut moves = vec![None; planes.pair_count()];
        let mut kept = Kept::default();
        for sheet in &sheets {
            let target = kept.holding(planes, sheet).unwrap_or_else(|| {
                let plane = simplified(planes, sheet).map_or(sheet.plane, |plane| planes.insert(plane));
                kept.insert(planes, plane);
                plane
            });
            moves[sheet.plane.pair()] = (target != sheet.plane).then_some(target);
        }
        Self(moves)
    }
}

/// The plane on the grid that an off-grid sheet was meant to be, before single-precision noise crept in.
fn simplified(planes: &Planes, sheet: &Sheet<impl Flat>) -> Option<ExactPlane> {
    if sheet.is_simple {
        return None;
    }
    let plane = ExactPlane::simplest(planes.unit(sheet.plane).normal, sheet.anchor, TILT / 8.0, THIN / 4.0);
    sheet.lies_within(THIN / 4.0, plane.as_dplane()).then_some(plane)
}
