//! Brushes, their sides and their surfaces.

use super::role::Role;
use super::{Assembly, MapBrush};
use crate::games::meaning::{self, BrushFill, Fill};
use crate::map;
use crate::projection::{self, Axes, Projection};
use glam::{DAffine3, DVec3};
use portcullis_format::{Brush, Contents, MaterialFlags, ModelId, Side, SourceLine, Surface, SurfaceFlags};
use portcullis_geom::DPlane;

impl Assembly {
    /// What the sides of `brush` say that it holds, and whether they disagree.
    pub(super) fn fill(&self, brush: &map::Brush) -> BrushFill {
        let sides = brush.sides.of(&self.map.sides).iter();
        meaning::brush_fill(self.rules, sides.map(|side| self.meanings[side.paint as usize].fill))
    }

    pub(super) fn add_brush(&mut self, brush: &map::Brush, role: &Role) {
        let sides = brush.sides.of(&self.map.sides);
        if sides.is_empty() || !sides.iter().flat_map(|side| side.points).all(DVec3::is_finite) {
            let message = "a brush with no sides, or with a point that is not a number, is skipped";
            return self.map.warn(brush.source, message, "delete it and make it again");
        }
        let meanings = sides.iter().map(|side| &self.meanings[side.paint as usize]);
        let is_detail = meanings.clone().any(|meaning| meaning.is_detail);
        let is_two_sided = meanings.clone().any(|meaning| meaning.is_two_sided);
        let game_contents = meanings.fold(0, |all, meaning| all | meaning.tail.contents);
        let BrushFill { fill, is_mixed } = self.fill(brush);
        let Some((contents, flags)) = role.shape(fill, is_detail, is_two_sided) else { return };
        // A model is solid whatever its textures say.
        if is_mixed && (role.model == ModelId::WORLD || contents != Contents::SOLID) {
            let message = "this brush's textures ask for different contents; its first side decides";
            self.map.warn(brush.source, message, "keep liquid, sky and clip textures on brushes of their own");
        }

        let model = if contents == Contents::AREA_PORTAL { ModelId::WORLD } else { role.model };
        let mut placement = brush.placement.as_deref().copied();
        if model != ModelId::WORLD && role.origin != DVec3::ZERO {
            placement = Some(DAffine3::from_translation(-role.origin) * placement.unwrap_or_default());
        }
        let first = self.sides.len();
        for index in brush.sides.range() {
            let side = self.map.sides[index];
            let source = SourceLine { line: side.line, ..brush.source };
            let Some(plane) = DPlane::from_clockwise(side.points) else {
                self.map.warn(source, "a side whose three points lie on one line is dropped", "make the brush again");
                continue;
            };
            let flags = self.surface_flags(&side, contents, role);
            let mut axes = self.axes(&side, plane.normal, flags, source);
            let mut points = side.points;
            if let Some(placement) = &placement {
                axes = projection::moved(axes, placement);
                points = points.map(|point| placement.transform_point3(point));
                if placement.matrix3.determinant() < 0.0 {
                    points.reverse();
                }
            }
            let look = self.look(self.meanings[side.paint as usize]);
            let material = self.library.material(self.map.paint(&side).texture, look, flags);
            let surface =
                self.surfaces.add(Surface { axes: projection::rounded(axes), material, flags, keys: role.keys });
            self.sides.push(Side { points, surface, line: side.line });
        }
        let sides = (first..self.sides.len()).into();
        let brush = Brush { sides, contents, flags, model, entity: role.entity, source: brush.source };
        self.brushes.push(MapBrush { brush, chop_order: role.chop_order, game_contents });
    }

    fn surface_flags(&self, side: &map::Side, contents: Contents, role: &Role) -> SurfaceFlags {
        let meaning = self.meanings[side.paint as usize];
        let unseen = Contents::PLAYER_CLIP | Contents::MONSTER_CLIP | Contents::AREA_PORTAL;
        let mut flags = meaning.surface | role.surface;
        flags.set(SurfaceFlags::HINT, contents.is_empty() && meaning.fill == Fill::Hint);
        if unseen.contains(contents) {
            flags |= SurfaceFlags::NO_DRAW;
        }
        if meaning.material.contains(MaterialFlags::LIQUID) && !role.lit_liquids {
            flags |= SurfaceFlags::UNLIT;
        }
        flags
    }

    /// The side's texture axes as written, or mended with a warning if anyone would see them.
    fn axes(&mut self, side: &map::Side, normal: DVec3, flags: SurfaceFlags, source: SourceLine) -> Axes {
        let paint = self.map.paint(side);
        let size = self.library.size(paint.texture);
        let written = paint.projection.axes(side.points, normal, size);
        let covers = projection::cover(written, normal);
        if !(covers && written.iter().all(|row| row.is_finite()) || flags.contains(SurfaceFlags::NO_DRAW)) {
            let message = "a texture alignment that is edge-on, zero or not a number is reset";
            self.map.warn(source, message, "align the texture again in the editor");
        }
        if covers { written } else { Projection::PLAIN.axes(side.points, normal, size) }
    }
}
