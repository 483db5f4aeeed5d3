//! Curved patches, as loose triangles.

use super::Assembly;
use super::role::Role;
use crate::bezier::{self, Point};
use crate::games::meaning::Fill;
use crate::map::{self, Patch};
use crate::mesh;
use portcullis_format::{COORDINATE_LIMIT, Contents, Surface, SurfaceFlags, Triangle, TriangleFlags};

/// How finely each of each entity's patches is divided. Those of different entities may meet, too.
pub fn depths(entities: &[map::Entity]) -> impl Iterator<Item = Vec<u32>> + use<> {
    bezier::depths(&entities.iter().flat_map(|entity| &entity.patches).collect::<Vec<_>>()).into_iter()
}

impl Assembly {
    pub(super) fn add_patch(&mut self, patch: &Patch, depths: &[u32], role: &Role) {
        let mut places = patch.points.iter().map(|point| point.position.as_dvec3() - role.origin);
        if !places.all(|place| place.abs().max_element() <= COORDINATE_LIMIT) {
            let message = format!("a patch that reaches over {COORDINATE_LIMIT} units from the origin is skipped");
            return self.map.warn(patch.source, message, "move it nearer");
        }
        let meaning = self.rules.meaning(&self.map, patch.texture);
        let fill = if meaning.fill == Fill::Backing { Fill::With(Contents::SOLID) } else { meaning.fill };
        let contents = role.shape(fill, true, false).map_or(Contents::empty(), |(contents, _)| contents);
        let mut flags = TriangleFlags::LOOSE;
        flags.set(TriangleFlags::INTANGIBLE, !contents.intersects(Contents::BLOCKS_PLAYER));
        flags.set(TriangleFlags::TWO_SIDED, meaning.is_two_sided);
        let mut surface = meaning.surface | role.surface;
        if contents.intersects(Contents::PLAYER_CLIP | Contents::MONSTER_CLIP) {
            surface |= SurfaceFlags::NO_DRAW;
        }
        if surface.contains(SurfaceFlags::NO_DRAW) && flags.contains(TriangleFlags::INTANGIBLE) {
            return;
        }

        let material = self.library.material(patch.texture, self.look(meaning), surface);
        let plain = Surface { material, flags: surface, keys: role.keys, ..Surface::default() };
        let size = self.library.size(patch.texture).as_uvec2();
        bezier::tessellate(patch, depths, |points: [Point; 3]| {
            let corners = points.map(|point| (point.position - role.origin).as_vec3() + 0.0);
            let triangle = Triangle { corners, model: role.model, flags, source: patch.source, ..Triangle::default() };
            let Some(plane) = triangle.plane() else { return };
            let normals =
                points.map(|point| portcullis_format::pack_normal(point.normal.normalize_or(plane.normal).as_vec3()));
            let uvs = Some(mesh::near_zero(points.map(|point| point.uv)));
            self.triangles.push(Triangle {
                normals,
                surface: self.surfaces.fitted(plain, corners, uvs, size),
                ..triangle
            });
        });
    }
}
