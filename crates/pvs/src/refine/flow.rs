//! The flow from one source portal toward a set of targets.

use super::beam::{Beam, Crossing};
use super::hull::cover;
use super::targets::{Mask, Targets};
use crate::heading::Heading;
use crate::network::DirectedPortal;
use crate::opening::Opening;
use crate::outline::Outline;
use crate::pairs::{BLOCK, bit_of};
use crate::pass::{Corridors, Pass};
use crate::queue::{MOST_VISITS, Queue};
use crate::ray::Sampler;
use crate::simd::ones;
use fearless_simd::prelude::*;
use glam::Vec3;

/// How many rays to try each time a target is reached.
const RAYS: usize = 4;
const UNREACHED: u32 = u32::MAX;

/// Bounds on all the lines from the source that cross one portal.
#[derive(Clone, Copy)]
struct Lines {
    /// Where they cross the source.
    source: Outline,
    /// Where they cross the portal.
    window: Outline,
    heading: Heading,
    /// The targets that they may go on to.
    targets: Mask,
}

struct State {
    lines: Lines,
    portal: u32,
    visits: u8,
    is_queued: bool,
}

/// One thread's working memory.
pub(super) struct Flow<'a> {
    pass: &'a Pass<'a>,
    next_corridors: &'a Corridors,
    /// For each cell, the centre and half size of a box around the ways into it.
    entries: &'a [[Vec3; 2]],
    targets: Targets<'a>,
    /// The targets that are not settled.
    open: Mask,
    /// The targets that lines from the source may reach.
    reached: Mask,
    states: Vec<State>,
    /// For each portal, its place in `states`.
    state_of: Vec<u32>,
    queue: Queue,
    sampler: Sampler,
}

impl<'a> Flow<'a> {
    pub fn new(
        pass: &'a Pass,
        corridors: &'a Corridors,
        next_corridors: &'a Corridors,
        entries: &'a [[Vec3; 2]],
    ) -> Self {
        Self {
            pass,
            next_corridors,
            entries,
            targets: Targets::new(pass.network, corridors),
            open: 0,
            reached: 0,
            states: Vec::new(),
            state_of: vec![UNREACHED; pass.network.portals.len()],
            queue: Queue::default(),
            sampler: Sampler(0),
        }
    }

    /// Looks from `cell` for each of `targets`, and records what it finds.
    #[inline(always)]
    pub fn look_from<S: Simd>(&mut self, simd: S, cell: usize, targets: &'a [u32]) {
        let Pass { network, pairs, is_last, .. } = *self.pass;
        let block = cell / BLOCK;
        self.sampler = Sampler((cell as u64) << 32 | u64::from(targets[0]));
        let all = self.targets.aim_at(targets);
        let mut reached = 0;
        self.open = all;
        for source in network.exits(cell as u32) {
            let sought = self.targets.beyond(simd, source) & self.open;
            self.reached = 0;
            self.flow_from(simd, source, sought);
            for State { portal, lines, .. } in self.states.drain(..) {
                self.state_of[portal as usize] = UNREACHED;
                if !is_last && lines.targets & self.open != 0 {
                    self.next_corridors.set(block, portal as usize, bit_of(cell));
                }
            }
            self.targets.note_dead_end(source, sought & self.open & !self.reached);
            reached |= self.reached;
        }
        for target in ones(all & !self.open) {
            pairs.settle(self.targets.cell(target), block, bit_of(cell));
        }
        for target in ones(reached & self.open) {
            pairs.reach(self.targets.cell(target), block, bit_of(cell));
        }
    }

    /// Takes what it has found to lead nowhere out of the corridors. No flow may be running.
    pub fn close_dead_ends(&mut self) {
        self.targets.close_dead_ends();
    }

    #[inline(always)]
    fn flow_from<S: Simd>(&mut self, simd: S, source_index: usize, targets: Mask) {
        let network = self.pass.network;
        let source = &network.portals[source_index];
        let start = network.opening(source);
        let heading = self.pass.sweep | source.heading;
        if targets == 0 || !heading.is_possible() {
            return;
        }
        self.arrive(
            simd,
            source,
            source_index,
            Lines { source: start.outline, window: start.outline, heading, targets },
        );

        while let Some(index) = self.queue.pop() {
            let state = &mut self.states[index];
            state.is_queued = false;
            state.visits = state.visits.saturating_add(1);
            let mut lines = state.lines;
            let portal = &network.portals[state.portal as usize];
            lines.targets &= self.open & !self.targets.mask_of(portal.to as usize);
            if lines.targets == 0 {
                continue;
            }
            let opening = network.opening(portal);
            let first = Crossing::new(simd, start, source.forward, &lines.source);
            let second = Crossing::new(simd, opening, portal.forward, &lines.window);
            let beam = Beam::new(simd, &first, &second);
            for target in ones(lines.targets) {
                let [centre, extent] = self.entries[self.targets.cell(target)];
                lines.targets ^= Mask::from(!beam.touches(centre, extent)) << target;
            }
            if lines.targets == 0 {
                continue;
            }

            for exit_index in network.exits(portal.to) {
                let targets = self.targets.beyond(simd, exit_index) & lines.targets & self.open;
                if targets == 0 {
                    continue;
                }
                let exit = &network.portals[exit_index];
                let next = network.opening(exit);
                let toward = |from: &DirectedPortal| Heading::between(&from.bounds, &exit.bounds);
                let heading = lines.heading | exit.heading | toward(source) | toward(portal);
                if !heading.is_possible() || !portal.may_lead_to(exit) || source.is_opposite(exit) {
                    continue;
                }
                let Some(window) = beam.narrow(simd, next, &next.outline) else { continue };
                let back = Beam::new(simd, &Crossing::whole(simd, next, -exit.forward), &second.reversed());
                let Some(source_window) = back.narrow(simd, start, &lines.source) else { continue };
                self.arrive(simd, source, exit_index, Lines { source: source_window, window, heading, targets });
            }
        }
    }

    /// Merges `lines` into the state of the portal that they cross.
    #[inline(always)]
    fn arrive<S: Simd>(&mut self, simd: S, source: &DirectedPortal, portal_index: usize, lines: Lines) {
        let network = self.pass.network;
        let portal = &network.portals[portal_index];
        let start = network.opening(source);
        let opening = network.opening(portal);
        let target = self.targets.mask_of(portal.to as usize) & lines.targets;
        if target != 0 {
            self.enter(simd, source, opening, &lines, target);
        }

        let index = &mut self.state_of[portal_index];
        if *index == UNREACHED {
            *index = self.states.len() as u32;
            self.states.push(State { lines, portal: portal_index as u32, visits: 0, is_queued: true });
        } else {
            let State { lines: merged, visits, is_queued, .. } = &mut self.states[*index as usize];
            let heading = merged.heading & lines.heading;
            let targets = merged.targets | lines.targets;
            let mut has_grown = (heading, targets) != (merged.heading, merged.targets);
            merged.heading = heading;
            merged.targets = targets;
            // Past the limit, the windows are whole and have been followed so.
            if *visits <= MOST_VISITS {
                has_grown |= cover(simd, opening, &mut merged.window, &lines.window);
                has_grown |= cover(simd, start, &mut merged.source, &lines.source);
            }
            if has_grown && *visits == MOST_VISITS {
                merged.source = start.outline;
                merged.window = opening.outline;
            }
            if !has_grown || std::mem::replace(is_queued, true) {
                return;
            }
        }
        self.queue.push(*index as usize, start.origin.distance_squared(opening.origin));
    }

    /// `lines` enter the cell of `target` through `opening`.
    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, source: &DirectedPortal, opening: &Opening, lines: &Lines, target: Mask) {
        let network = self.pass.network;
        self.reached |= target;
        if self.pass.is_last {
            self.open &= !target;
        }
        for _ in 0..RAYS {
            if self.open & target == 0 {
                return;
            }
            let start = self.sampler.point_in(network.opening(source), &lines.source);
            let aim = self.sampler.point_in(opening, &lines.window);
            self.pass.tracer.trace(simd, source, start, aim, |cell| self.open &= !self.targets.mask_of(cell));
        }
    }
}
