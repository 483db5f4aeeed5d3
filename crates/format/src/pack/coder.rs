//! Writes or reads the differences between guesses and records. One guessing function serves for both.

use super::{Codec, Head, Streams};
use crate::Level;
use crate::file::checksum;
use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice};

/// The stream that corrects the records. Those before it hold hints.
const CORRECTIONS: usize = 4;

/// What a guessing function gives its guesses to, record by record, and learns the truth from.
pub(super) enum Coder<'a, T> {
    Packing { records: &'a [T], done: usize, streams: Streams },
    Unpacking { records: Vec<T>, count: usize, streams: [&'a [u8]; CORRECTIONS + 1] },
}

impl<T: Pod, F: Fn(&Level, &mut Coder<T>)> Codec<T> for F {
    fn pack(&self, level: &Level, records: &[T]) -> Streams {
        let mut coder = Coder::Packing { records, done: 0, streams: Streams::default() };
        self(level, &mut coder);
        coder.finish();
        let Coder::Packing { streams, .. } = coder else { unreachable!("a coder keeps its direction") };
        streams
    }

    fn unpack(&self, level: &Level, head: Head, streams: &Streams) -> Option<Vec<T>> {
        // Each record takes a byte at least, so a damaged count cannot ask for much.
        let count = Some(head.count as usize).filter(|&count| count <= streams[CORRECTIONS].len())?;
        let mut records = Vec::new();
        records.try_reserve_exact(count).ok()?;
        let mut coder = Coder::Unpacking { records, count, streams: streams.each_ref().map(Vec::as_slice) };
        self(level, &mut coder);
        coder.finish();
        let Coder::Unpacking { records, .. } = coder else { unreachable!("a coder keeps its direction") };
        (checksum(cast_slice(&records)) == head.checksum).then_some(records)
    }
}

impl<'a, T: Pod> Coder<'a, T> {
    /// How many records the table has.
    #[inline]
    pub fn count(&self) -> usize {
        match self {
            Self::Packing { records, .. } => records.len(),
            Self::Unpacking { count, .. } => *count,
        }
    }

    /// The records so far.
    #[inline]
    pub fn done(&self) -> &[T] {
        match self {
            Self::Packing { records, done, .. } => &records[..*done],
            Self::Unpacking { records, .. } => records,
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.done().len() == self.count()
    }

    /// The last record so far, or zeros.
    #[inline]
    pub fn previous(&self) -> T {
        self.done().last().copied().unwrap_or(T::zeroed())
    }

    /// What `find` makes of the whole table when packing, to take hints from; the default when unpacking.
    pub fn study<R: Default>(&self, find: impl FnOnce(&'a [T]) -> R) -> R {
        match self {
            Self::Packing { records, .. } => find(records),
            Self::Unpacking { .. } => R::default(),
        }
    }

    /// A number that guesses need, which is stored in `stream` less `guess`. When packing, `truth` finds it in the table.
    #[inline]
    pub fn hint(&mut self, stream: usize, guess: u32, truth: impl FnOnce(&[T]) -> u32) -> u32 {
        match self {
            Self::Packing { records, streams, .. } => {
                let truth = truth(records);
                write_number(&mut streams[stream], truth.wrapping_sub(guess));
                truth
            }
            Self::Unpacking { streams, .. } => guess.wrapping_add(read_number(&mut streams[stream])),
        }
    }

    /// A hint that is mostly one of `likely`. If it is not, it goes in the stream after `stream`, less `guess`.
    #[inline]
    pub fn choice(&mut self, stream: usize, likely: &[u32], guess: u32, truth: impl Fn(&[T]) -> u32) -> u32 {
        let place = self.hint(stream, 0, |records| {
            let truth = truth(records);
            likely.iter().take_while(|&&number| number != truth).count() as u32
        });
        likely.get(place as usize).copied().unwrap_or_else(|| self.hint(stream + 1, guess, truth))
    }

    /// The next record, given a guess at it; or the guess, if the table is full.
    #[inline]
    pub fn record(&mut self, mut guess: T) -> T {
        const { assert!(size_of::<T>().is_multiple_of(4) && size_of::<T>() / 4 <= u8::MAX as usize) };
        match self {
            Self::Packing { records, done, streams } => {
                let Some(truth) = records.get(*done) else { return guess };
                write_corrections(&mut streams[CORRECTIONS], bytes_of(&guess), bytes_of(truth));
                *done += 1;
                *truth
            }
            Self::Unpacking { records, count, streams } => {
                if records.len() < *count {
                    read_corrections(&mut streams[CORRECTIONS], bytes_of_mut(&mut guess));
                    records.push(guess);
                }
                guess
            }
        }
    }

    /// Takes each record that is left to be like the one before.
    fn finish(&mut self) {
        while !self.is_full() {
            self.record(self.previous());
        }
    }
}

/// How many 32-bit words are wrong, and then for each its place and what to add to it.
#[inline]
fn write_corrections(stream: &mut Vec<u8>, guess: &[u8], truth: &[u8]) {
    let count_at = stream.len();
    stream.push(0);
    if guess == truth {
        return;
    }
    for (place, (guess, truth)) in guess.as_chunks().0.iter().zip(truth.as_chunks().0).enumerate() {
        if guess != truth {
            stream[count_at] += 1;
            stream.push(place as u8);
            write_number(stream, u32::from_le_bytes(*truth).wrapping_sub(u32::from_le_bytes(*guess)));
        }
    }
}

#[inline]
fn read_corrections(stream: &mut &[u8], guess: &mut [u8]) {
    for _ in 0..read_byte(stream) {
        let place = usize::from(read_byte(stream));
        let difference = read_number(stream);
        if let Some(word) = guess.as_chunks_mut().0.get_mut(place) {
            *word = u32::from_le_bytes(*word).wrapping_add(difference).to_le_bytes();
        }
    }
}

/// A signed difference, by zigzag and LEB128.
#[inline]
fn write_number(stream: &mut Vec<u8>, difference: u32) {
    let mut bits = difference << 1 ^ (difference as i32 >> 31) as u32;
    while bits >= 0x80 {
        stream.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    stream.push(bits as u8);
}

#[inline]
fn read_number(stream: &mut &[u8]) -> u32 {
    let mut bits = 0;
    for shift in (0..u32::BITS).step_by(7) {
        let byte = read_byte(stream);
        bits |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    bits >> 1 ^ (bits & 1).wrapping_neg()
}

/// Zero past the end.
#[inline]
fn read_byte(stream: &mut &[u8]) -> u8 {
    stream.split_off_first().copied().unwrap_or(0)
}

/// A number that counts up from zero as records are first named.
#[derive(Default)]
pub(super) struct Fresh(pub u32);

impl Fresh {
    /// Passes `named`, unless that stands for no record.
    #[inline]
    pub fn pass(&mut self, named: u32) {
        self.0 = self.0.max(named.wrapping_add(1));
    }
}
