//! A level's records, with every reference checked.

use super::wad::{Name, Wad, signed, word};
use glam::DVec2;
use portcullis_format::stage::{Diagnostic, Error};
use std::collections::BTreeMap;

/// A level may have this many lines. No more can have a side of their own.
const LINE_LIMIT: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Sector {
    pub floor: i32,
    pub ceiling: i32,
    pub floor_flat: Name,
    pub ceiling_flat: Name,
    pub light: i32,
    pub tag: u16,
}

impl Sector {
    pub fn has_sky(&self) -> bool {
        self.ceiling_flat.is("F_SKY1")
    }
}

#[derive(Clone, Copy, Default)]
pub struct Side {
    pub offset: DVec2,
    pub upper: Option<Name>,
    pub lower: Option<Name>,
    pub middle: Option<Name>,
    pub sector: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Line {
    pub ends: [DVec2; 2],
    /// To its right, and to its left.
    pub sides: [Option<Side>; 2],
    pub flags: u16,
    pub special: u16,
    pub tag: u16,
    /// It is not in the file, but closes a gap in its sector's outline.
    pub is_mend: bool,
}

impl Line {
    pub const BLOCKING: u16 = 1;
    pub const UPPER_UNPEGGED: u16 = 8;
    pub const LOWER_UNPEGGED: u16 = 16;

    /// Whether it names one sector on both sides.
    pub fn is_self_referencing(&self) -> bool {
        matches!(self.sides, [Some(right), Some(left)] if right.sector == left.sector)
    }
}

pub struct Thing {
    pub place: DVec2,
    pub angle: i32,
    pub kind: u16,
    pub flags: u16,
}

pub struct Level {
    pub sectors: Vec<Sector>,
    pub lines: Vec<Line>,
    pub things: Vec<Thing>,
}

impl Level {
    /// The level that the lump `marker` names.
    pub fn read(wad: &Wad, marker: usize) -> Result<Self, Error> {
        let fault = |what: String, remedy: &str| -> Error {
            Diagnostic::error(format!("cannot read the level {}: {what}", wad.lumps[marker].name)).remedy(remedy).into()
        };
        let damaged = |what: String| fault(what, "save it again in the editor");
        let end = wad.levels().find(|&next| next > marker).unwrap_or(wad.lumps.len());
        let lump = |name: &str| wad.lumps[marker + 1..end].iter().take(11).find(|lump| lump.name.is(name));
        if let Some((_, format)) =
            [("TEXTMAP", "UDMF"), ("BEHAVIOR", "Hexen's")].iter().find(|(name, _)| lump(name).is_some())
        {
            return Err(fault(format!("its format is {format}"), "save it in Doom's own format"));
        }
        let records = |name: &str, size: usize| match lump(name) {
            Some(lump) if lump.bytes.len() % size == 0 => Ok(lump.bytes.chunks_exact(size)),
            Some(_) => Err(damaged(format!("its {name} lump is cut short"))),
            None => Err(damaged(format!("it has no {name} lump"))),
        };
        let point = |record: &[u8]| DVec2::new(signed(record, 0).into(), signed(record, 1).into());
        let vertices: Vec<_> = records("VERTEXES", 4)?.map(point).collect();
        let sectors: Vec<_> = records("SECTORS", 26)?.map(sector).collect();
        let sides: Vec<_> = records("SIDEDEFS", 30)?.map(|record| side(record, point(record))).collect();
        let line = |(index, record): (usize, &[u8])| {
            let absent = |kind: &str, number: usize| {
                damaged(format!("line {index} names {kind} {number}, which does not exist"))
            };
            let end = |at| usize::from(word(record, at));
            let end = |at| vertices.get(end(at)).copied().ok_or_else(|| absent("vertex", end(at)));
            let side = |at| match (word(record, at), sides.get(usize::from(word(record, at)))) {
                (u16::MAX, _) => Ok(None),
                (number, None) => Err(absent("side", number.into())),
                (_, Some(side)) if side.sector >= sectors.len() => Err(absent("sector", side.sector)),
                (_, Some(&side)) => Ok(Some(side)),
            };
            let [flags, special, tag] = [2, 3, 4].map(|at| word(record, at));
            Ok(Line { ends: [end(0)?, end(1)?], sides: [side(5)?, side(6)?], flags, special, tag, is_mend: false })
        };
        let lines = records("LINEDEFS", 14)?;
        if lines.len() > LINE_LIMIT {
            return Err(fault(format!("it has more than the limit of {LINE_LIMIT} lines"), "divide it"));
        }
        let mut lines = lines.enumerate().map(line).collect::<Result<Vec<_>, Error>>()?;
        lines.retain(|line| line.ends[0] != line.ends[1] && line.sides.iter().any(Option::is_some));
        let thing = |record: &[u8]| Thing {
            place: point(record),
            angle: signed(record, 2),
            kind: word(record, 3),
            flags: word(record, 4),
        };
        Ok(Self { things: records("THINGS", 10)?.map(thing).collect(), sectors, lines })
    }

    /// Joins each loose end of a sector's outline to the nearest loose start, so that no floor runs out through a gap.
    pub fn close_sectors(&mut self) -> Option<Diagnostic> {
        /// Only so many starts are compared, which bounds the time on a level that is all gaps.
        const COMPARED: usize = 256;
        let mut arrivals = BTreeMap::<_, i32>::new();
        for line in &self.lines {
            for (side, turn) in line.sides.iter().zip([1, -1]) {
                for (end, count) in line.ends.iter().zip([-turn, turn]) {
                    let key = side.map(|side| (side.sector, end.as_ivec2().to_array()));
                    if let Some(key) = key {
                        *arrivals.entry(key).or_default() += count;
                    }
                }
            }
        }
        let loose = |sign: i32| {
            let each = |(&(sector, at), &count): (&(usize, [i32; 2]), &i32)| {
                std::iter::repeat_n((sector, DVec2::from(at.map(f64::from))), (count * sign).max(0) as usize)
            };
            arrivals.iter().flat_map(each).collect::<Vec<_>>()
        };
        // A sector has as many of one as of the other, so the two lists stay in step.
        let ends = loose(1);
        let mut starts = loose(-1);
        for (at, &(sector, end)) in ends.iter().enumerate() {
            let own = (at..starts.len()).take(COMPARED).take_while(|&other| starts[other].0 == sector);
            let nearest = own.min_by_key(|&other| starts[other].1.distance_squared(end) as u64).unwrap_or(at);
            starts.swap(at, nearest);
            let sides = [Some(Side { sector, ..Side::default() }), None];
            self.lines.push(Line { ends: [end, starts[at].1], sides, is_mend: true, ..Line::default() });
        }
        let &(sector, at) = ends.first()?;
        let count = ends.chunk_by(|a, b| a.0 == b.0).count();
        Some(Diagnostic::note(format!(
            "unclosed sectors are mended: {count}, such as sector {sector} at {} {}",
            at.x, at.y
        )))
    }
}

fn sector(record: &[u8]) -> Sector {
    let floor = signed(record, 0);
    let ceiling = signed(record, 1);
    let [floor_flat, ceiling_flat] = [4, 12].map(|at| Name::new(&record[at..]));
    let light = signed(record, 10).clamp(0, 255);
    Sector { floor, ceiling: ceiling.max(floor), floor_flat, ceiling_flat, light, tag: word(record, 12) }
}

fn side(record: &[u8], offset: DVec2) -> Side {
    let [upper, lower, middle] = [4, 12, 20].map(|at| Name::new(&record[at..]).some());
    Side { offset, upper, lower, middle, sector: word(record, 14).into() }
}
