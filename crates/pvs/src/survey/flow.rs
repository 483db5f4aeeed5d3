//! The flows from the portals of one block of cells, a packet at a time.

use super::packet::{Beams, FAR, LANES, Packet, Rectangles, cluster};
use crate::heading::Heading;
use crate::network::DirectedPortal;
use crate::pairs::{BLOCK, bit_of};
use crate::pass::{Corridors, Pass};
use crate::queue::{MOST_VISITS, Queue};
use crate::ray::Sampler;
use crate::simd::{inlined, ones};
use fearless_simd::{f32x16, mask32x16, prelude::*};
use glam::{Vec2, Vec3};

/// How many rays to try for each source that reaches a portal into a cell not yet seen.
const RAYS: usize = 2;
const UNREACHED: u32 = u32::MAX;

/// Where each source's lines cross one portal, in the layout of [`Rectangles`].
#[repr(align(64))]
struct Windows([[f32; LANES]; 4]);

impl Windows {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Rectangles<S> {
        let side = inlined!(|side: usize| f32x16::load_array_ref(simd, &self.0[side]));
        [side(0), side(1), side(2), side(3)]
    }
}

#[derive(Clone, Copy)]
struct State {
    portal: u32,
    /// The sources whose lines may cross it.
    lanes: u16,
    /// The sources whose windows have grown since it was last followed. It is queued if there are any.
    grown: u16,
    /// The sources whose windows cannot grow.
    whole: u16,
    visits: u8,
}

/// One thread's working memory.
pub(super) struct Flow<'a> {
    pass: &'a Pass<'a>,
    corridors: &'a Corridors,
    states: Vec<State>,
    /// One for each state.
    windows: Vec<Windows>,
    /// For each portal, its place in `states`.
    state_of: Vec<u32>,
    queue: Queue,
    /// The middle of the sources.
    centre: Vec3,
    /// For each cell, the cells of the block that may reach it.
    reached: Vec<u32>,
    /// For each cell, the cells of the block that have a ray to it.
    seen: Vec<u32>,
}

impl<'a> Flow<'a> {
    pub fn new(pass: &'a Pass, corridors: &'a Corridors) -> Self {
        Self {
            pass,
            corridors,
            states: Vec::new(),
            windows: Vec::new(),
            state_of: vec![UNREACHED; pass.network.portals.len()],
            queue: Queue::default(),
            centre: Vec3::ZERO,
            reached: vec![0; pass.network.cell_count()],
            seen: vec![0; pass.network.cell_count()],
        }
    }

    /// Looks from each cell of `block`, records what it finds, and returns the number of their portals.
    #[inline(always)]
    pub fn look_from<S: Simd>(&mut self, simd: S, block: usize) -> u64 {
        let Pass { network, pairs, sweep, is_last, .. } = *self.pass;
        let cells = (0..network.cell_count() as u32).skip(block * BLOCK).take(BLOCK);
        let mut sources: Vec<_> = cells.flat_map(|cell| &network.portals[network.exits(cell)]).collect();
        let portal_count = sources.len();
        sources.retain(|source| (source.heading | sweep).is_possible());
        cluster(network, &mut sources);

        let mut sampler = Sampler(block as u64);
        for sources in sources.chunks(LANES) {
            self.flow_from(simd, sources);
            self.record(simd, block, sources, &mut sampler);
        }
        for (cell, (reached, seen)) in self.reached.iter_mut().zip(&mut self.seen).enumerate() {
            let reached = std::mem::take(reached);
            let seen = std::mem::take(seen);
            if reached | seen != 0 {
                pairs.settle(cell, block, if is_last { reached } else { seen });
                pairs.reach(cell, block, if is_last { 0 } else { reached & !seen });
            }
        }
        portal_count as u64
    }

    #[inline(always)]
    fn flow_from<S: Simd>(&mut self, simd: S, sources: &[&DirectedPortal]) {
        let Pass { network, sweep, .. } = *self.pass;
        let packet = Packet::new(simd, network, sources);
        self.centre = sources.iter().map(|source| network.opening(source).origin).sum::<Vec3>() / sources.len() as f32;
        for (lane, source) in sources.iter().enumerate() {
            let [right, top, left, bottom] = network.opening(source).rectangle;
            let splat = inlined!(|value| f32x16::splat(simd, value));
            let index = network.portals[source.reverse as usize].reverse as usize;
            self.arrive(simd, index, [splat(right), splat(top), splat(left), splat(bottom)], 1 << lane);
        }

        let mut beams = Beams::new(simd);
        while let Some(index) = self.queue.pop() {
            let state = &mut self.states[index];
            state.visits = state.visits.saturating_add(1);
            let lanes = std::mem::take(&mut state.grown);
            let portal = &network.portals[state.portal as usize];
            let opening = network.opening(portal);
            beams.aim(simd, &packet, portal, opening, &self.windows[index].load(simd));
            for exit_index in network.exits(portal.to) {
                let exit = &network.portals[exit_index];
                let next = network.opening(exit);
                let heading = sweep | portal.heading | exit.heading | Heading::between(&portal.bounds, &exit.bounds);
                if !heading.is_possible() || !portal.may_lead_to(exit) {
                    continue;
                }
                let whole = self.states.get(self.state_of[exit_index] as usize).map_or(0, |state| state.whole);
                let lanes = lanes & !whole & packet.facing(simd, heading, exit, next);
                if lanes == 0 {
                    continue;
                }
                let (windows, are_open) = beams.narrow(simd, portal, opening, next);
                let lanes = lanes & are_open.to_bitmask() as u16;
                if lanes != 0 {
                    self.arrive(simd, exit_index, windows, lanes);
                }
            }
        }
    }

    /// Merges some `lanes` of `windows` into the state of a portal.
    #[inline(always)]
    fn arrive<S: Simd>(&mut self, simd: S, portal_index: usize, windows: Rectangles<S>, lanes: u16) {
        let opening = self.pass.network.opening(&self.pass.network.portals[portal_index]);
        let index = &mut self.state_of[portal_index];
        if *index == UNREACHED {
            *index = self.states.len() as u32;
            self.states.push(State { portal: portal_index as u32, lanes: 0, grown: 0, whole: 0, visits: 0 });
            self.windows.push(Windows([[-FAR; LANES]; 4]));
        }
        let state = &mut self.states[*index as usize];
        let merged = &mut self.windows[*index as usize];
        let is_arriving = mask32x16::from_bitmask(simd, lanes.into());
        let mut has_grown = mask32x16::splat(simd, false);
        let mut is_whole = is_arriving;
        for (side, old) in merged.load(simd).into_iter().enumerate() {
            let limit = opening.rectangle[side];
            let new = if state.visits < MOST_VISITS { windows[side] } else { f32x16::splat(simd, limit) };
            let grows = is_arriving & new.simd_gt(old);
            let side_reach = grows.select(new, old);
            side_reach.store_array(&mut merged.0[side]);
            has_grown |= grows;
            is_whole &= side_reach.simd_ge(limit);
        }
        let grown = has_grown.to_bitmask() as u16;
        if state.grown == 0 && grown != 0 {
            let nearest = self.centre.max(opening.around.min).min(opening.around.max);
            self.queue.push(*index as usize, self.centre.distance_squared(nearest));
        }
        state.lanes |= lanes;
        state.grown |= grown;
        state.whole |= is_whole.to_bitmask() as u16;
    }

    /// Notes the portals and cells that the flow reached, and tries rays to the cells. It clears the flow.
    #[inline(always)]
    fn record<S: Simd>(&mut self, simd: S, block: usize, sources: &[&DirectedPortal], sampler: &mut Sampler) {
        let Pass { network, is_last, .. } = *self.pass;
        // The cells of the sources, for each value of either byte of the lanes.
        let mut cells_of = [[0; 256]; 2];
        for (half, cells) in cells_of.iter_mut().enumerate() {
            for lanes in 1..256_usize {
                let source = sources.get(8 * half + lanes.trailing_zeros() as usize);
                cells[lanes] = cells[lanes & (lanes - 1)] | source.map_or(0, |source| bit_of(source.from as usize));
            }
        }

        // A ray to a far cell proves the nearer ones on its way.
        for (state, windows) in self.states.drain(..).zip(self.windows.drain(..)).rev() {
            self.state_of[state.portal as usize] = UNREACHED;
            let portal = &network.portals[state.portal as usize];
            let cells = cells_of[0][usize::from(state.lanes & 0xff)] | cells_of[1][usize::from(state.lanes >> 8)];
            self.reached[portal.to as usize] |= cells;
            if is_last {
                continue;
            }
            self.corridors.add_alone(block, state.portal as usize, cells);
            if cells & !self.seen[portal.to as usize] == 0 {
                continue;
            }
            for lane in ones(state.lanes.into()) {
                let source = sources[lane];
                let [right, top, left, bottom] = windows.0.each_ref().map(|side| side[lane]);
                let start = network.opening(source);
                let bit = bit_of(source.from as usize);
                self.seen[source.to as usize] |= bit;
                for _ in 0..RAYS {
                    if self.seen[portal.to as usize] & bit != 0 {
                        break;
                    }
                    let aim = Vec2::new(right + left, top + bottom) * sampler.shares() - Vec2::new(left, bottom);
                    let start = sampler.point_in(start, &start.outline);
                    let aim = network.opening(portal).point(aim);
                    self.pass.tracer.trace(simd, source, start, aim, |cell| self.seen[cell] |= bit);
                }
            }
        }
    }
}
