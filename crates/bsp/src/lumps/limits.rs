//! A BSP's counts beside what the original engine and its format allow.

use super::{Bsp, Format};
use crate::Engine;
use portcullis_format::stage::{Diagnostic, Error};

const SIGNED: Option<usize> = Some(i16::MAX as usize);
const UNSIGNED: Option<usize> = Some(u16::MAX as usize);

/// One count and its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// What is counted.
    pub name: &'static str,
    /// How many the level has.
    pub count: usize,
    /// The most that the original engine loads, if it has a limit.
    pub classic: Option<usize>,
    /// The most that the engine's [narrow format](Engine::narrow_format) can hold, if it has a limit.
    pub narrow: Option<usize>,
}

impl Limit {
    fn new(name: &'static str, count: usize, classic: Option<usize>, narrow: Option<usize>) -> Self {
        Self { name, count, classic, narrow }
    }

    /// Whether only a limit-raising engine will load the level.
    pub fn is_past_classic(&self) -> bool {
        self.classic.is_some_and(|most| self.count > most)
    }

    /// Whether the narrow format cannot hold the level.
    pub fn needs_wide_format(&self) -> bool {
        self.narrow.is_some_and(|most| self.count > most)
    }

    /// Whether 16 bits cannot even hold the count. Other compilers fill the fields that engines read as signed.
    pub(crate) fn overflows_narrow_format(&self) -> bool {
        let is_read_as_signed = self.classic == SIGNED && self.narrow == SIGNED;
        if is_read_as_signed { self.count > usize::from(u16::MAX) } else { self.needs_wide_format() }
    }

    /// The error for a level that must have 16-bit records and is past this limit.
    pub(crate) fn refusal(&self, engine: Engine) -> Error {
        let Self { name, count, narrow, .. } = self;
        let format = engine.narrow_format().name();
        let problem =
            format!("the level does not fit {format}: {name} {count}, where the limit is {}", narrow.unwrap_or(0));
        let remedy = match engine.wide_format() {
            Some(wide) => format!("write it as {}", wide.name()),
            None => "make it simpler, or split it in two".into(),
        };
        Diagnostic::error(problem).remedy(remedy).into()
    }
}

impl Bsp {
    /// Its counts and their limits.
    pub fn limits(&self) -> Vec<Limit> {
        let bounds = self.nodes.iter().map(|node| node.bounds).chain(self.leaves.iter().map(|leaf| leaf.bounds));
        let reach = bounds.map(|bounds| bounds.max.max(-1.0 - bounds.min).max_element()).fold(0.0, f32::max);
        let mut limits = if self.engine == Engine::Quake2 { self.quake2_limits() } else { self.quake_limits() };
        limits.push(Limit::new("units from the origin", reach.ceil() as usize, None, SIGNED));
        limits
    }

    fn quake_limits(&self) -> Vec<Limit> {
        let face_planes = self.faces.iter().map(|face| face.plane as usize + 1).max().unwrap_or(0);
        let is_half_life = self.engine == Engine::HalfLife;
        let most_faces = if is_half_life { UNSIGNED } else { SIGNED };
        vec![
            Limit::new("models", self.models.len(), Some(if is_half_life { 512 } else { 256 }), None),
            // Engines read a face's plane and its texinfo as signed.
            Limit::new("face planes", face_planes, SIGNED, SIGNED),
            Limit::new("vertices", self.vertices.len(), UNSIGNED, UNSIGNED),
            Limit::new("nodes", self.nodes.len(), SIGNED, None),
            Limit::new("world leaves", self.world_leaves().len(), Some(8192), None),
            // Both kinds of child share one 16-bit field.
            Limit::new("nodes and leaves", self.nodes.len() + self.leaves.len(), None, UNSIGNED),
            Limit::new("texinfos", self.tex_infos.len(), SIGNED, SIGNED),
            Limit::new("faces", self.faces.len(), most_faces, UNSIGNED),
            Limit::new("marksurfaces", self.leaf_faces.len(), most_faces, UNSIGNED),
            // The top 16 values of a child stand for contents.
            Limit::new("clipnodes", self.clip_nodes.len(), SIGNED, Some(0xfff0)),
        ]
    }

    /// The odd limits leave room for a box that the engine adds.
    fn quake2_limits(&self) -> Vec<Limit> {
        let own = &self.quake2;
        vec![
            Limit::new("models", self.models.len(), Some(256), None),
            Limit::new("planes", self.planes.len(), Some(65_524), UNSIGNED),
            Limit::new("vertices", self.vertices.len(), UNSIGNED, UNSIGNED),
            Limit::new("nodes", self.nodes.len(), Some(65_530), None),
            Limit::new("leaves", self.leaves.len(), UNSIGNED, None),
            Limit::new("clusters", self.cluster_count(), SIGNED, SIGNED),
            Limit::new("texinfos", self.tex_infos.len(), Some(8192), SIGNED),
            Limit::new("faces", self.faces.len(), UNSIGNED, UNSIGNED),
            Limit::new("marksurfaces", self.leaf_faces.len(), UNSIGNED, UNSIGNED),
            Limit::new("edges", self.edges.len(), Some(128_000), None),
            Limit::new("surfedges", self.face_edges.len(), Some(256_000), None),
            Limit::new("brushes", own.brushes.len(), Some(8191), UNSIGNED),
            Limit::new("brush sides", own.brush_sides.len(), Some(65_530), None),
            Limit::new("leaf brushes", own.leaf_brushes.len(), UNSIGNED, UNSIGNED),
            Limit::new("areas", own.areas.len(), Some(256), SIGNED),
            Limit::new("area portals", own.area_portals.len(), Some(256), None),
            Limit::new("bytes of entities", self.entities.len(), Some(256 << 10), None),
            Limit::new("bytes of visibility", self.visibility.len(), Some(1 << 20), None),
            Limit::new("bytes of light", self.lighting.len(), Some(2 << 20), None),
        ]
    }

    /// The narrow format if it fits, since more engines load that, or if the engine has no other.
    pub fn smallest_format(&self) -> Format {
        let wide = self.engine.wide_format().filter(|_| self.limits().iter().any(Limit::needs_wide_format));
        wide.unwrap_or(self.engine.narrow_format())
    }
}
