//! Raises floors, ceilings and walls. Walls stand wherever two regions differ, with a line or without, so the mesh is
//! closed whatever the lines say.

use super::level::{Level, Line, Sector, Side};
use super::plan::{Border, LineSide, Plan};
use super::rooms::Room;
use super::textures::{Key, Textures};
use super::wad::Name;
use crate::mesh::{self, Facet, Soup, Thing};
use glam::{DVec2, DVec3, Vec3Swizzles};
use portcullis_format::{EntityFlags, EntityId, SurfaceFlags, TriangleFlags};
use portcullis_geom::polygon;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A flat repeats after this many units.
const FLAT_SIZE: f64 = 64.0;

/// A stretch of wall as seen from one sector, which is to its right.
#[derive(Clone, Copy)]
struct Stretch {
    ends: [DVec2; 2],
    front: usize,
    /// The sector behind, unless the wall is solid.
    back: Option<usize>,
    /// The line that gives it its textures.
    line: Option<LineSide>,
}

struct MeshBuilder<'a, 'w> {
    level: &'a Level,
    /// For each sector, the height of its ceiling or of its sky.
    tops: Vec<i32>,
    /// For each light level, the entity that holds it.
    lights: FxHashMap<i32, EntityId>,
    textures: &'a mut Textures<'w>,
    soup: &'a mut Soup,
}

pub fn add(level: &Level, plan: &Plan, rooms: &[Option<Room>], textures: &mut Textures, soup: &mut Soup) {
    let stretches = stretches(level, plan, rooms);
    let mut builder =
        MeshBuilder { level, tops: tops(level, &stretches), lights: FxHashMap::default(), textures, soup };
    for (corners, region) in plan.triangles() {
        if let Some(room) = rooms[region] {
            builder.add_floor_and_ceiling(&corners.map(|corner| corner.extend(0.0)), room);
        }
    }
    for stretch in &stretches {
        builder.add_walls(stretch);
    }
}

/// Each side of each border that is inside the level.
fn stretches(level: &Level, plan: &Plan, rooms: &[Option<Room>]) -> Vec<Stretch> {
    let stretch = |border: &Border, side: usize| {
        let front = rooms[border.regions[side]]?.shown;
        let sides = |facing: &LineSide| [facing.side, 1 - facing.side].map(|side| level.lines[facing.line].sides[side]);
        let is_solid = |facing: &LineSide| sides(facing)[1].is_none();
        let is_foreign = |facing: &LineSide| sides(facing)[0].is_some_and(|side| side.sector != front);
        let real = border.lines(side).filter(|facing| !level.lines[facing.line].is_mend && sides(facing)[0].is_some());
        let line = real.min_by_key(|facing| (is_foreign(facing), is_solid(facing)));
        let back =
            rooms[border.regions[1 - side]].map(|room| room.shown).filter(|_| !line.as_ref().is_some_and(is_solid));
        let ends = [border.ends[side], border.ends[1 - side]];
        (line.is_some() || back != Some(front)).then_some(Stretch { ends, front, back, line })
    };
    plan.borders.iter().flat_map(|border| [stretch(border, 0), stretch(border, 1)]).flatten().collect()
}

/// Doom draws no wall between two skies, so neighbouring skies are all raised to the highest.
fn tops(level: &Level, stretches: &[Stretch]) -> Vec<i32> {
    let sectors = &level.sectors;
    let mut neighbours = vec![Vec::new(); sectors.len()];
    for (front, back) in stretches.iter().filter_map(|stretch| Some((stretch.front, stretch.back?))) {
        if sectors[front].has_sky() && sectors[back].has_sky() {
            neighbours[front].push(back);
        }
    }
    let mut tops: Vec<_> = sectors.iter().map(|sector| sector.ceiling).collect();
    let mut waiting: Vec<_> = (0..sectors.len()).collect();
    waiting.sort_by_key(|&sector| tops[sector]);
    while let Some(sector) = waiting.pop() {
        for next in std::mem::take(&mut neighbours[sector]) {
            if tops[next] < tops[sector] {
                tops[next] = tops[sector];
                waiting.push(next);
            }
        }
    }
    tops
}

impl MeshBuilder<'_, '_> {
    /// A facet with the look of `key` and the light of `sector`, and the size of its picture.
    fn plain(&mut self, key: Key, sector: &Sector) -> (Facet, DVec2) {
        let (look, size) = self.textures.look(key, self.soup);
        let keys = *self.lights.entry(sector.light).or_insert_with(|| {
            let group = Thing { flags: EntityFlags::MERGED, ..Thing::new("func_group") };
            self.soup.things.push(group.with("_minlight", sector.light));
            EntityId::new(self.soup.things.len() - 1)
        });
        let surface = if key == Key::Sky { SurfaceFlags::UNLIT } else { SurfaceFlags::empty() };
        (Facet { look, keys, surface, ..Facet::default() }, size)
    }

    fn add_polygon(&mut self, corners: &[DVec3], plain: Facet, uv: impl Fn(DVec3) -> DVec2) {
        mesh::triangulate(corners, |triangle| {
            let corners = triangle.map(|corner| corners[corner]);
            let uvs = Some(mesh::near_zero(corners.map(&uv)));
            let corners = corners.map(|corner| corner.as_vec3());
            if polygon::area(&corners.map(|corner| corner.as_dvec3())) > 0.0 {
                self.soup.facets.push(Facet { corners, uvs, ..plain });
            }
        });
    }

    fn add_floor_and_ceiling(&mut self, outline: &[DVec3], room: Room) {
        let sector = self.level.sectors[room.shown];
        let top = self.tops[room.shown];
        if top == sector.floor {
            return;
        }
        let at = |height: i32| outline.iter().map(move |corner| corner.with_z(height.into()));
        let uv = |corner: DVec3| DVec2::new(corner.x, -corner.y) / FLAT_SIZE;
        let (floor, _) = self.plain(Key::flat(sector.floor_flat), &sector);
        self.add_polygon(&at(sector.floor).collect::<Vec<_>>(), floor, uv);
        let (ceiling, _) = self.plain(Key::flat(sector.ceiling_flat), &sector);
        self.add_polygon(&at(top).rev().collect::<Vec<_>>(), ceiling, uv);
        let bridge = self.level.sectors[room.felt].floor;
        if (sector.floor + 1..top).contains(&bridge) {
            self.add_polygon(&at(bridge).collect::<Vec<_>>(), Facet { surface: SurfaceFlags::NO_DRAW, ..floor }, uv);
        }
    }

    fn add_walls(&mut self, stretch: &Stretch) {
        let front = self.level.sectors[stretch.front];
        let top = self.tops[stretch.front];
        let line = stretch.line.map_or(Line::default(), |facing| self.level.lines[facing.line]);
        let side = stretch.line.and_then(|facing| line.sides[facing.side]).unwrap_or_default();
        let has = |flag| line.flags & flag != 0;
        // Where a texture is missing Doom smears the nearest flat over the gap.
        let or_flat = |texture: Option<Name>, flat| texture.map_or(Key::flat(flat), Key::Wall);
        let Some(back) = stretch.back.map(|back| self.level.sectors[back]) else {
            let peg = if has(Line::LOWER_UNPEGGED) { Peg::Bottom(front.floor) } else { Peg::Top(front.ceiling) };
            self.add_wall(stretch, side, or_flat(side.middle, front.floor_flat), front.floor..front.ceiling, peg);
            return self.add_wall(stretch, side, Key::Sky, front.ceiling..top, peg);
        };

        let shares_sky = front.has_sky() && back.has_sky();
        let lower = front.floor..back.floor.min(if shares_sky { top } else { front.ceiling });
        let peg = Peg::Top(if has(Line::LOWER_UNPEGGED) {
            if shares_sky { back.ceiling } else { front.ceiling }
        } else {
            back.floor
        });
        self.add_wall(stretch, side, or_flat(side.lower, back.floor_flat), lower, peg);
        if !shares_sky {
            let peg = if has(Line::UPPER_UNPEGGED) { Peg::Top(front.ceiling) } else { Peg::Bottom(back.ceiling) };
            let upper = back.ceiling.max(front.floor)..front.ceiling;
            self.add_wall(stretch, side, or_flat(side.upper, back.ceiling_flat), upper, peg);
            self.add_wall(stretch, side, Key::Sky, front.ceiling..top, peg);
        }

        let opening = front.floor.max(back.floor)..front.ceiling.min(back.ceiling);
        if let Some(name) = side.middle.filter(|_| !opening.is_empty()) {
            // It shows once, not repeated up the wall.
            let height = self.textures.look(Key::Masked(name), self.soup).1.y as i32;
            let pegged = if has(Line::LOWER_UNPEGGED) { opening.start + height } else { opening.end };
            let high = pegged + side.offset.y as i32;
            let first = self.soup.facets.len();
            let heights = opening.start.max(high - height)..opening.end.min(high);
            self.add_wall(stretch, side, Key::Masked(name), heights, Peg::Top(pegged));
            for facet in self.soup.facets[first..].iter_mut() {
                facet.flags = TriangleFlags::INTANGIBLE;
            }
        }
        if has(Line::BLOCKING) && stretch.line.is_some_and(|facing| facing.side == 0) {
            let first = self.soup.facets.len();
            let heights = opening.start..top.min(stretch.back.map_or(top, |back| self.tops[back]));
            self.add_wall(stretch, side, Key::flat(front.floor_flat), heights, peg);
            for facet in self.soup.facets[first..].iter_mut() {
                facet.surface = SurfaceFlags::NO_DRAW;
            }
        }
    }

    fn add_wall(&mut self, stretch: &Stretch, side: Side, key: Key, heights: Range<i32>, peg: Peg) {
        if heights.is_empty() {
            return;
        }
        let (plain, size) = self.plain(key, &self.level.sectors[stretch.front]);
        let [start, end] = stretch.line.map_or(stretch.ends, |LineSide { line, side }| {
            [side, 1 - side].map(|end| self.level.lines[line].ends[end])
        });
        let way = (end - start).normalize_or_zero();
        let top = match peg {
            Peg::Top(height) => f64::from(height),
            Peg::Bottom(height) => f64::from(height) + size.y,
        };
        let uv = |corner: DVec3| (DVec2::new((corner.xy() - start).dot(way), top - corner.z) + side.offset) / size;
        let [from, to] = stretch.ends;
        let [low, high] = [heights.start, heights.end].map(f64::from);
        self.add_polygon(&[from.extend(low), to.extend(low), to.extend(high), from.extend(high)], plain, uv);
    }
}

/// The edge of a texture that is fixed, and its height.
#[derive(Clone, Copy)]
enum Peg {
    Top(i32),
    Bottom(i32),
}
