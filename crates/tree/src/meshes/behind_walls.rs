//! Decides which leaves are behind the walls. A wrong guess costs only culling, never what can be seen.

use super::groups::Groups;
use super::passages::Passage;
use crate::partition::{Bsp, Zone};
use std::collections::BTreeMap;

/// Connected space that sees backs over less than this share of the fronts it sees is all before the walls.
const STRAY_BACKS: f32 = 0.1;

/// Space that sees more than this share is the outside of the level, or the inside of something in it.
const MANY_BACKS: f32 = 0.25;
/// Connected space that touches less than this share of what the main space does is a nook, such as the inside of a prop.
const NOOK: f32 = 0.01;
/// In square units, the walls of a cupboard.
const LARGEST_NOOK: f32 = 128.0 * 128.0;
/// In square units: an opening that nobody would call a way out.
const CHINK: f32 = 256.0;

/// The area of the walls' fronts, and of their backs, that some space touches.
#[derive(Clone, Copy, Default)]
struct Votes {
    fronts: f32,
    backs: f32,
    /// Whether it reaches the opening of a slab, which counts as a back.
    sees_into_slab: bool,
    /// Whether any of it is outside the slabs' boxes.
    is_in_the_open: bool,
}

impl Votes {
    fn surplus(self) -> f32 {
        self.fronts - self.backs
    }

    fn is_nook(self, main: f32) -> bool {
        self.fronts + self.backs < (NOOK * main).min(LARGEST_NOOK)
    }

    /// Only space that is much smaller than the level's main one, which has the surplus `main`, can be.
    fn is_full_of_backs(self, main: f32) -> bool {
        self.backs > MANY_BACKS * self.fronts && self.fronts < main / 2.0
    }
}

/// For each of the entries of `bsp` that is a leaf, its part of its room. No zone before the walls sees into another
/// of its room.
pub(super) fn zones(bsp: &Bsp, passages: &[Passage]) -> Vec<Zone> {
    let is_behind = find(bsp, passages);
    let mut spaces = Groups::new(is_behind.len());
    for passage in passages.iter().filter(|passage| passage.doorway.is_none() && passage.open != [0.0; 2]) {
        if passage.leaves.iter().all(|&leaf| !is_behind[leaf]) {
            spaces.join(passage.leaves);
        }
    }
    // Each cell costs time in vis, so a room's small spaces are one.
    let space_votes = votes(&mut spaces, bsp, passages);
    let rooms = bsp.rooms();
    let mut gathered = BTreeMap::new();
    for leaf in (0..is_behind.len()).filter(|&leaf| !is_behind[leaf]) {
        let Votes { fronts, backs, .. } = space_votes[spaces.of(leaf)];
        if spaces.of(leaf) == leaf && fronts + backs < LARGEST_NOOK {
            spaces.join([leaf, *gathered.entry(rooms[leaf]).or_insert(leaf)]);
        }
    }
    let zone = |(leaf, is_behind)| if is_behind { Zone::Behind } else { Zone::Before(spaces.of(leaf) as u32) };
    is_behind.into_iter().enumerate().map(zone).collect()
}

/// For each entry, whether it is a leaf behind the walls.
///
/// The leaves are joined into components through the passages that are open both ways: once within each room, and once
/// over all but the level's outside. A room's component is behind the walls if it touches more backs than fronts.
fn find(bsp: &Bsp, passages: &[Passage]) -> Vec<bool> {
    let count = bsp.entries.len();
    let mut in_room = Groups::new(count);
    for passage in passages.iter().filter(|passage| passage.doorway.is_none() && is_two_way(passage)) {
        in_room.join(passage.leaves);
    }
    let room_votes = votes(&mut in_room, bsp, passages);
    let is_outside = outside(districts(in_room.clone(), passages), bsp, passages);
    let mut in_level = in_room.clone();
    for passage in passages.iter().filter(|passage| is_two_way(passage)) {
        if passage.leaves.iter().all(|&leaf| !is_outside[leaf]) {
            in_level.join(passage.leaves);
        }
    }
    let level_votes = votes(&mut in_level, bsp, passages);
    let main = largest_surplus(&level_votes);
    let verdict = |leaf| {
        if is_outside[leaf] { Some(true) } else { verdict(level_votes[in_level.of(leaf)], room_votes[leaf], main) }
    };
    let mut is_behind: Vec<Option<bool>> = (0..count).map(verdict).collect();

    let mut between_rooms = Vec::new();
    let mut within_rooms = Vec::new();
    let mut into_nooks = Vec::new();
    for passage in passages {
        let [front, back] = passage.leaves.map(|leaf| in_room.of(leaf));
        for (side, link) in [[front, back], [back, front]].into_iter().enumerate() {
            match passage.doorway {
                Some(_) if is_two_way(passage) => between_rooms.push(link),
                None if passage.open[side] > 0.0 => within_rooms.push(link),
                _ => {}
            }
            if passage.open[side] > 0.0 && level_votes[in_level.of(link[1])].is_nook(main) && !is_outside[link[1]] {
                into_nooks.push(link);
            }
        }
    }
    // A component that touches no wall takes after its neighbours.
    spread(&mut is_behind, between_rooms, |from, to| from.is_some() && to.is_none());
    // What is seen from before the walls is before them too. A nook that is not would be a hole.
    spread(&mut is_behind, [&within_rooms[..], &into_nooks].concat(), |from, to| {
        from == Some(false) && to != Some(false)
    });
    // A slab's cuts do not stop a line that enters by its opening, so whatever sees one is behind the walls.
    let mut sees_into_slab: Vec<bool> = room_votes.iter().map(|votes| votes.sees_into_slab).collect();
    let seen_from = within_rooms.into_iter().map(|[from, to]| [to, from]).collect();
    spread(&mut sees_into_slab, seen_from, |from, to| from && !to);
    (0..count).map(|leaf| in_room.of(leaf)).map(|at| sees_into_slab[at] || is_behind[at].unwrap_or(true)).collect()
}

/// Joins the rooms' components wherever more than a chink lies between them.
fn districts(mut districts: Groups, passages: &[Passage]) -> Groups {
    let mut areas: BTreeMap<[usize; 2], f32> = BTreeMap::new();
    for passage in passages.iter().filter(|passage| passage.doorway.is_some() && is_two_way(passage)) {
        *areas.entry(passage.leaves.map(|leaf| districts.of(leaf))).or_default() += passage.open[0];
    }
    for (components, _) in areas.into_iter().filter(|&(_, area)| area > CHINK) {
        districts.join(components);
    }
    districts
}

/// For each leaf, whether it is in a large district that is full of backs.
fn outside(mut districts: Groups, bsp: &Bsp, passages: &[Passage]) -> Vec<bool> {
    let votes = votes(&mut districts, bsp, passages);
    let main = largest_surplus(&votes);
    let is_outside = |votes: Votes| votes.is_full_of_backs(main) && votes.backs > STRAY_BACKS * main;
    (0..votes.len()).map(|leaf| is_outside(votes[districts.of(leaf)])).collect()
}

/// That of the level's main space.
fn largest_surplus(votes: &[Votes]) -> f32 {
    votes.iter().map(|votes| votes.surplus()).fold(0.0, f32::max)
}

fn is_two_way(passage: &Passage) -> bool {
    passage.open.iter().all(|&area| area > 0.0)
}

/// The votes of each component, at the index of the leaf that names it.
fn votes(components: &mut Groups, bsp: &Bsp, passages: &[Passage]) -> Vec<Votes> {
    let mut votes = vec![Votes::default(); bsp.entries.len()];
    for passage in passages {
        for side in 0..2 {
            let votes = &mut votes[components.of(passage.leaves[side])];
            votes.fronts += passage.area - passage.open[side];
            votes.backs += (passage.open[side] - passage.open[1 - side]).max(passage.into_slabs[side]);
            votes.sees_into_slab |= passage.into_slabs[side] > 0.0;
            votes.is_in_the_open |= bsp.fill(passage.leaves[side]).is_some_and(|fill| !fill.is_in_slab);
        }
    }
    votes
}

/// Whether a room's component is behind the walls; `None` if it touches none.
fn verdict(in_level: Votes, in_room: Votes, main: f32) -> Option<bool> {
    if in_level.is_full_of_backs(main) || in_level.is_nook(main) || !in_level.is_in_the_open {
        return Some(true);
    }
    if in_level.backs < STRAY_BACKS * in_level.fronts {
        return Some(false);
    }
    (in_room.fronts + in_room.backs > 0.0).then_some(in_room.backs > in_room.fronts)
}

/// Copies values along `links`, nearest first, for as long as one `overrules` the next.
fn spread<T: Copy>(values: &mut [T], mut links: Vec<[usize; 2]>, overrules: impl Fn(T, T) -> bool) {
    links.retain(|[from, to]| from != to);
    links.sort_unstable();
    links.dedup();
    let mut queue: std::collections::VecDeque<[usize; 2]> =
        links.iter().copied().filter(|&[from, to]| overrules(values[from], values[to])).collect();
    while let Some([from, to]) = queue.pop_front() {
        if overrules(values[from], values[to]) {
            values[to] = values[from];
            let first = links.partition_point(|link| link[0] < to);
            queue.extend(links[first..].iter().take_while(|link| link[0] == to));
        }
    }
}
