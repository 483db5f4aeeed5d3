//! Leaves open what the game would let the player open, since a level's mesh does not move.

use super::level::Level;
use rustc_hash::FxHashSet;

/// A player needs this much height to pass.
const HEADROOM: i32 = 56;
/// An open door stops this far below the lowest ceiling around it.
const LIP: i32 = 4;

/// Line specials that raise the ceiling behind the line.
const OWN_DOORS: [u16; 10] = [1, 26, 27, 28, 31, 32, 33, 34, 117, 118];
/// Those that raise the ceilings of the sectors with the line's tag.
const TAGGED_DOORS: [u16; 24] =
    [2, 4, 29, 40, 46, 61, 63, 86, 90, 99, 103, 105, 106, 108, 109, 111, 112, 114, 115, 133, 134, 135, 136, 137];
/// Boom's generalised doors. The low three bits of those that need no tag are 6 or 7.
const BOOM_DOORS: std::ops::Range<u16> = 0x3800..0x4000;
/// Those that lower the floors of the sectors with the line's tag: bars, and lifts.
const SINKING_FLOORS: [u16; 22] =
    [10, 19, 21, 23, 36, 37, 38, 45, 60, 62, 70, 71, 82, 83, 84, 88, 98, 102, 120, 121, 122, 123];

pub fn open(level: &mut Level) {
    let mut own = FxHashSet::default();
    let mut rising = FxHashSet::default();
    let mut sinking = FxHashSet::default();
    // For each sector, the lowest floor and the lowest open ceiling among its neighbours.
    let mut lowest = vec![[i32::MAX; 2]; level.sectors.len()];
    for line in &level.lines {
        let is_boom = BOOM_DOORS.contains(&line.special);
        if OWN_DOORS.contains(&line.special) || is_boom && line.special & 7 >= 6 {
            own.extend(line.sides[1].map(|side| side.sector));
        } else if line.tag != 0 && (TAGGED_DOORS.contains(&line.special) || is_boom) {
            rising.insert(line.tag);
        } else if line.tag != 0 && SINKING_FLOORS.contains(&line.special) {
            sinking.insert(line.tag);
        }
        if let ([Some(right), Some(left)], false) = (line.sides, line.is_self_referencing()) {
            for (here, there) in
                [(right.sector, level.sectors[left.sector]), (left.sector, level.sectors[right.sector])]
            {
                let [floor, ceiling] = &mut lowest[here];
                *floor = there.floor.min(*floor);
                *ceiling = if there.ceiling > there.floor { there.ceiling.min(*ceiling) } else { *ceiling };
            }
        }
    }
    for (index, (sector, [floor, ceiling])) in level.sectors.iter_mut().zip(lowest).enumerate() {
        if sector.ceiling - sector.floor >= HEADROOM {
            continue;
        }
        if (own.contains(&index) || rising.contains(&sector.tag)) && ceiling != i32::MAX {
            sector.ceiling = sector.ceiling.max(ceiling - LIP);
        } else if sinking.contains(&sector.tag) {
            sector.floor = sector.floor.min(floor);
        }
    }
}
