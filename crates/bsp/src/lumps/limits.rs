//! A BSP's counts beside what the original engine and the BSP29 format allow.

use super::{Bsp, Format};
use crate::Engine;
use portcullis_format::stage::{Diagnostic, Error};

/// One count and its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// What is counted.
    pub name: &'static str,
    /// How many the level has.
    pub count: usize,
    /// The most that the original engine loads, if it has a limit.
    pub classic: Option<usize>,
    /// The most that BSP29 can hold, if it has a limit.
    pub bsp29: Option<usize>,
}

impl Limit {
    /// Whether only a limit-raising engine will load the level.
    pub fn is_past_classic(&self) -> bool {
        self.classic.is_some_and(|most| self.count > most)
    }

    /// Whether BSP29 cannot hold the level.
    pub fn needs_bsp2(&self) -> bool {
        self.bsp29.is_some_and(|most| self.count > most)
    }

    /// Whether BSP29's fields cannot even hold the count. Other compilers fill those that engines read as signed.
    pub(crate) fn overflows_bsp29(&self) -> bool {
        let is_read_as_signed = self.classic == self.bsp29 && self.classic == Some(i16::MAX as usize);
        if is_read_as_signed { self.count > usize::from(u16::MAX) } else { self.needs_bsp2() }
    }

    /// The error for a level that must have 16-bit records and is past this limit.
    pub(crate) fn refusal(&self, engine: Engine) -> Error {
        let Self { name, count, bsp29, .. } = self;
        let (format, remedy) = match engine {
            Engine::Quake => ("BSP29", "write it as BSP2"),
            Engine::HalfLife => ("Half-Life's format", "make it simpler, or split it in two"),
        };
        let problem =
            format!("the level does not fit {format}: {name} {count}, where the limit is {}", bsp29.unwrap_or(0));
        Diagnostic::error(problem).remedy(remedy).into()
    }
}

impl Bsp {
    /// Its counts and their limits.
    pub fn limits(&self) -> [Limit; 11] {
        const SIGNED: Option<usize> = Some(i16::MAX as usize);
        const UNSIGNED: Option<usize> = Some(u16::MAX as usize);
        let bounds = self.nodes.iter().map(|node| node.bounds).chain(self.leaves.iter().map(|leaf| leaf.bounds));
        let reach = bounds.map(|bounds| bounds.max.max(-1.0 - bounds.min).max_element()).fold(0.0, f32::max);
        let face_planes = self.faces.iter().map(|face| face.plane as usize + 1).max().unwrap_or(0);
        let (most_models, most_faces) = match self.engine {
            Engine::Quake => (Some(256), SIGNED),
            Engine::HalfLife => (Some(512), UNSIGNED),
        };
        [
            ("models", self.models.len(), most_models, None),
            // Engines read a face's plane and its texinfo as signed.
            ("face planes", face_planes, SIGNED, SIGNED),
            ("vertices", self.vertices.len(), UNSIGNED, UNSIGNED),
            ("nodes", self.nodes.len(), SIGNED, None),
            ("world leaves", self.world_leaves().len(), Some(8192), None),
            // Both kinds of child share one 16-bit field.
            ("nodes and leaves", self.nodes.len() + self.leaves.len(), None, UNSIGNED),
            ("texinfos", self.tex_infos.len(), SIGNED, SIGNED),
            ("faces", self.faces.len(), most_faces, UNSIGNED),
            ("marksurfaces", self.leaf_faces.len(), most_faces, UNSIGNED),
            // The top 16 values of a child stand for contents.
            ("clipnodes", self.clip_nodes.len(), SIGNED, Some(0xfff0)),
            ("units from the origin", reach.ceil() as usize, None, SIGNED),
        ]
        .map(|(name, count, classic, bsp29)| Limit { name, count, classic, bsp29 })
    }

    /// For Quake, BSP29 if it fits, since more engines load that.
    pub fn smallest_format(&self) -> Format {
        match self.engine {
            Engine::HalfLife => Format::HalfLife,
            Engine::Quake if self.limits().iter().any(Limit::needs_bsp2) => Format::Bsp2,
            Engine::Quake => Format::Bsp29,
        }
    }
}
