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
    /// `texel` less as many whole repeats as bring it nearest above `least`, which is in image sizes.
    fn reduced(self, texel: DVec2, least: f64) -> DVec2 {
        let size = self.size.as_dvec2();
        texel - self.sampler.whole_repeats(texel / size - least) * size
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
            let axes = texels.and_then(|texels| axes_through(corners, texels, tiling)).unwrap_or_else(|| {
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
    let repeats = errors[0] - tiling.reduced(errors[0], -0.5);
    let slack = SLACK * tiling.size.as_dvec2() / tiling.finest.as_dvec2();
    errors.iter().all(|&error| (error - repeats).abs().cmple(slack).all())
}

/// `None` if a coordinate is not a number.
fn axes_through(corners: [DVec3; 3], texels: [DVec2; 3], tiling: Tiling) -> Option<[TextureAxis; 2]> {
    let first = corners[1] - corners[0];
    let second = corners[2] - corners[0];
    let normal = first.cross(second);
    // Each grows by one along its own edge, and not at all along the other.
    let duals = [second.cross(normal), normal.cross(first)].map(|dual| dual / normal.length_squared());
    let axes = [0, 1].map(|row| {
        let [start, along_first, along_second] = texels.map(|texel| texel[row]);
        let axis = (duals[0] * (along_first - start) + duals[1] * (along_second - start)).as_vec3() + 0.0;
        // Taken from the axis as it is stored, and kept small, so that rounding moves nothing far from the origin.
        let offset = tiling.reduced(DVec2::splat(start - axis.as_dvec3().dot(corners[0])), 0.0)[row];
        TextureAxis { axis, offset: offset as f32 + 0.0 }
    });
    axes.iter().all(|axis| axis.axis.is_finite() && axis.offset.is_finite()).then_some(axes)
}
