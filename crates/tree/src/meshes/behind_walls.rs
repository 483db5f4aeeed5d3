//! Decides which leaves are behind the walls. A wrong guess costs only culling, never what can be seen.

use super::groups::Groups;
use super::passages::Passage;

/// Connected space that sees backs over less than this share of the fronts it sees is all before the walls.
const STRAY_BACKS: f32 = 0.1;

/// The area of the walls' fronts, and of their backs, that some space touches.
#[derive(Clone, Copy, Default)]
struct Votes {
    fronts: f32,
    backs: f32,
}

/// For each of a tree's `count` entries, whether it is a leaf behind the walls.
///
/// The leaves are joined into components through the passages that are open both ways: once over the whole level, and
/// once within each room. A room's component is behind the walls if it touches more backs than fronts. Within a room,
/// no leaf before the walls sees into one behind them.
pub(super) fn find(count: usize, passages: &[Passage]) -> Vec<bool> {
    let mut in_level = Groups::new(count);
    let mut in_room = Groups::new(count);
    for passage in passages.iter().filter(|passage| is_two_way(passage)) {
        in_level.join(passage.leaves);
        if passage.doorway.is_none() {
            in_room.join(passage.leaves);
        }
    }
    let level_votes = votes(&mut in_level, count, passages);
    let room_votes = votes(&mut in_room, count, passages);
    let mut is_behind: Vec<Option<bool>> =
        (0..count).map(|leaf| verdict(level_votes[in_level.of(leaf)], room_votes[leaf])).collect();

    let mut between_rooms = Vec::new();
    let mut within_rooms = Vec::new();
    for passage in passages {
        let [front, back] = passage.leaves.map(|leaf| in_room.of(leaf));
        for (side, link) in [[front, back], [back, front]].into_iter().enumerate() {
            match passage.doorway {
                Some(_) if is_two_way(passage) => between_rooms.push(link),
                None if passage.open[side] > 0.0 => within_rooms.push(link),
                _ => {}
            }
        }
    }
    // A component that touches no wall takes after its neighbours.
    spread(&mut is_behind, between_rooms, |from, to| from.is_some() && to.is_none());
    // What is seen from before the walls is before them too.
    spread(&mut is_behind, within_rooms, |from, to| from == Some(false) && to != Some(false));
    (0..count).map(|leaf| is_behind[in_room.of(leaf)].unwrap_or(true)).collect()
}

fn is_two_way(passage: &Passage) -> bool {
    passage.open.iter().all(|&area| area > 0.0)
}

/// The votes of each component, at the index of the leaf that names it.
fn votes(components: &mut Groups, count: usize, passages: &[Passage]) -> Vec<Votes> {
    let mut votes = vec![Votes::default(); count];
    for passage in passages {
        for side in 0..2 {
            let votes = &mut votes[components.of(passage.leaves[side])];
            votes.fronts += passage.area - passage.open[side];
            votes.backs += (passage.open[side] - passage.open[1 - side]).max(0.0);
        }
    }
    votes
}

/// Whether a room's component is behind the walls; `None` if it touches none.
fn verdict(in_level: Votes, in_room: Votes) -> Option<bool> {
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
