//! The table of distinct surfaces, and the axes that give a triangle its texture coordinates.

use crate::projection::{self, Projection};
use glam::{DVec2, DVec3, UVec2, Vec2, Vec3};
use portcullis_format::{Sampler, Surface, SurfaceId, TextureAxis};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A triangle takes the surface before it if that moves no corner by more than this many texels.
const SLACK: f64 = 1.0 / 64.0;

/// How an image covers a plane.
#[derive(Clone, Copy)]
pub struct Tiling {
    /// In texels.
    pub size: UVec2,
    /// That of the largest image that follows the same coordinates.
    pub finest: UVec2,
    pub sampler: Sampler,
}

impl From<UVec2> for Tiling {
    fn from(size: UVec2) -> Self {
        Self { size, finest: size, sampler: Sampler::empty() }
    }
}

impl Tiling {
    /// The whole repeats that are nearest to `texel`, in texels.
    fn nearest_repeats(self, texel: DVec2) -> DVec2 {
        let size = self.size.as_dvec2();
        self.sampler.whole_repeats(texel / size + 0.5) * size
    }
}

#[derive(Default)]
pub struct Surfaces {
    table: Vec<Surface>,
    ids: FxHashMap<[u32; size_of::<Surface>() / 4], SurfaceId>,
    latest: Option<SurfaceId>,
}

impl Surfaces {
    pub fn with_capacity(count: usize) -> Self {
        Self { ids: FxHashMap::with_capacity_and_hasher(count, FxBuildHasher), ..Self::default() }
    }

    /// A table that starts with these.
    pub fn after(table: Vec<Surface>) -> Self {
        Self { table, ..Self::default() }
    }

    pub fn add(&mut self, surface: Surface) -> SurfaceId {
        *self.ids.entry(bytemuck::cast(surface)).or_insert_with(|| {
            self.table.push(surface);
            SurfaceId::new(self.table.len() - 1)
        })
    }

    /// `plain` with axes that put `uvs` of an image at `corners`, give or take whole repeats.
    pub fn fitted(
        &mut self,
        plain: Surface,
        corners: [Vec3; 3],
        uvs: Option<[Vec2; 3]>,
        tiling: impl Into<Tiling>,
    ) -> SurfaceId {
        let tiling = tiling.into();
        let corners = corners.map(|corner| corner.as_dvec3());
        let size = tiling.size.as_dvec2();
        let texels = uvs.map(|uvs| uvs.map(|uv| uv.as_dvec2() * size));
        let fits = |id: &SurfaceId| {
            let known = self.table[id.index()];
            known == Surface { axes: known.axes, ..plain }
                && texels.is_some_and(|texels| reproduces(known.axes, corners, texels, tiling))
        };
        let id = self.latest.filter(fits).unwrap_or_else(|| {
            let axes = texels
                .and_then(|texels| TextureAxis::through(corners, texels, size, tiling.sampler))
                .unwrap_or_else(|| {
                    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
                    projection::rounded(Projection::PLAIN.axes(corners, normal, size))
                });
            self.add(Surface { axes, ..plain })
        });
        *self.latest.insert(id)
    }

    pub fn get(&self, id: SurfaceId) -> &Surface {
        &self.table[id.index()]
    }

    pub fn into_table(self) -> Vec<Surface> {
        self.table
    }
}

fn reproduces(axes: [TextureAxis; 2], corners: [DVec3; 3], texels: [DVec2; 3], tiling: Tiling) -> bool {
    let texel = |corner| DVec2::from(axes.map(|axis| axis.axis.as_dvec3().dot(corner) + f64::from(axis.offset)));
    let errors = [0, 1, 2].map(|corner| texel(corners[corner]) - texels[corner]);
    let repeats = tiling.nearest_repeats(errors[0]);
    let slack = SLACK * tiling.size.as_dvec2() / tiling.finest.as_dvec2();
    errors.iter().all(|&error| (error - repeats).abs().cmple(slack).all())
}
