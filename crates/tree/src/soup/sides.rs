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
/// Within a room, no leaf before the walls sees into one behind them.
pub(super) fn behind_walls(count: usize, passages: &[Passage]) -> Vec<bool> {
    let is_clear = |passage: &&Passage| passage.open.iter().all(|&area| area > 0.0);
    // Spaces are what is connected anywhere, and nooks what is connected within one room.
    let mut spaces = Groups::new(count);
    let mut nooks = Groups::new(count);
    for passage in passages.iter().filter(is_clear) {
        spaces.join(passage.leaves);
        if passage.doorway.is_none() {
            nooks.join(passage.leaves);
        }
    }
    let [space_votes, nook_votes] = [&mut spaces, &mut nooks].map(|groups| {
        let mut votes = vec![Votes::default(); count];
        for (passage, side) in passages.iter().flat_map(|passage| [(passage, 0), (passage, 1)]) {
            let votes = &mut votes[groups.of(passage.leaves[side])];
            votes.fronts += passage.area - passage.open[side];
            votes.backs += (passage.open[side] - passage.open[1 - side]).max(0.0);
        }
        votes
    });
    let mut is_behind: Vec<Option<bool>> = (0..count)
        .map(|nook| {
            let space = space_votes[spaces.of(nook)];
            let own = nook_votes[nook];
            let is_plain = space.backs < STRAY_BACKS * space.fronts;
            (is_plain || own.fronts + own.backs > 0.0).then_some(!is_plain && own.backs > own.fronts)
        })
        .collect();

    // A nook with no wall takes after its neighbours.
    let mut ways = |wanted: &dyn Fn(&Passage, usize) -> bool| {
        let both_ways = passages.iter().flat_map(|passage| [(passage, 0), (passage, 1)]);
        let wanted = both_ways.filter(|&(passage, side)| wanted(passage, side));
        wanted.map(|(passage, side)| [side, 1 - side].map(|side| nooks.of(passage.leaves[side]))).collect()
    };
    let doorways = ways(&|passage, _| passage.doorway.is_some() && is_clear(&passage));
    let inner = ways(&|passage, side| passage.doorway.is_none() && passage.open[side] > 0.0);
    spread(&mut is_behind, doorways, |from, to| from.is_some() && to.is_none());
    spread(&mut is_behind, inner, |from, to| from == Some(false) && to != Some(false));
    (0..count).map(|leaf| is_behind[nooks.of(leaf)].unwrap_or(true)).collect()
}

/// Copies values along `ways`, nearest first, for as long as one `overrules` the next.
fn spread<T: Copy>(values: &mut [T], mut ways: Vec<[usize; 2]>, overrules: impl Fn(T, T) -> bool) {
    ways.retain(|[from, to]| from != to);
    ways.sort_unstable();
    ways.dedup();
    let mut queue: std::collections::VecDeque<[usize; 2]> =
        ways.iter().copied().filter(|&[from, to]| overrules(values[from], values[to])).collect();
    while let Some([from, to]) = queue.pop_front() {
        if overrules(values[from], values[to]) {
            values[to] = values[from];
            queue.extend(ways[ways.partition_point(|way| way[0] < to)..].iter().take_while(|way| way[0] == to));
        }
    }
}
