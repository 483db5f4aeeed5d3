//! Arrays of records: borrowed from a file, owned by a stage, or packed until they are first read.

use crate::pack::Packed;
use bytemuck::Pod;
use std::fmt;

/// An array of records: borrowed from a file, or owned by the stage that made it.
pub type Table<'a, T> = std::borrow::Cow<'a, [T]>;

/// A [`Table`] that a file may hold packed. It is then unpacked when it is first read, and kept.
///
/// One that is damaged reads as empty, which [`Level::check`](crate::Level::check) reports.
#[derive(Clone)]
pub struct LazyTable<'a, T: Pod>(pub(crate) Storage<'a, T>);

#[derive(Clone)]
pub(crate) enum Storage<'a, T: Pod> {
    Plain(Table<'a, T>),
    Packed(Packed<'a, T>),
}

impl<T: Pod> LazyTable<'_, T> {
    /// How many records it has, without unpacking them.
    pub fn count(&self) -> usize {
        match &self.0 {
            Storage::Plain(table) => table.len(),
            Storage::Packed(packed) => packed.count(),
        }
    }

    /// Its records, unless they have yet to be unpacked.
    pub fn at_hand(&self) -> Option<&[T]> {
        match &self.0 {
            Storage::Plain(table) => Some(table),
            Storage::Packed(packed) => packed.at_hand(),
        }
    }

    /// Its records for changing, which are copied first unless it owns them.
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if let Storage::Packed(packed) = &self.0 {
            *self = packed.records().to_vec().into();
        }
        let Storage::Plain(table) = &mut self.0 else { unreachable!("it has just been unpacked") };
        table.to_mut()
    }

    /// Its records, which are copied unless it owns them.
    pub fn into_owned(mut self) -> Vec<T> {
        std::mem::take(self.to_mut())
    }
}

impl<T: Pod> std::ops::Deref for LazyTable<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Plain(table) => table,
            Storage::Packed(packed) => packed.records(),
        }
    }
}

impl<T: Pod> AsRef<[T]> for LazyTable<'_, T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Pod> Default for LazyTable<'_, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Pod> From<Vec<T>> for LazyTable<'_, T> {
    fn from(records: Vec<T>) -> Self {
        Self(Storage::Plain(records.into()))
    }
}

impl<'a, T: Pod> From<&'a [T]> for LazyTable<'a, T> {
    fn from(records: &'a [T]) -> Self {
        Self(Storage::Plain(records.into()))
    }
}

impl<T: Pod> FromIterator<T> for LazyTable<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(records: I) -> Self {
        Vec::from_iter(records).into()
    }
}

impl<T: Pod + PartialEq> PartialEq for LazyTable<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.count() == other.count() && **self == **other
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for LazyTable<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// What both kinds of table can do without unpacking.
pub(crate) trait AnyTable {
    type Record: Pod;
    type Borrowed<'b>
    where
        Self: 'b;

    fn record_count(&self) -> usize;

    /// `None` until they are unpacked.
    fn records_at_hand(&self) -> Option<&[Self::Record]>;

    /// The section that it was opened from, if that is packed.
    fn packed_bytes(&self) -> Option<&[u8]>;

    fn borrowed(&self) -> Self::Borrowed<'_>;
}

impl<T: Pod> AnyTable for Table<'_, T> {
    type Record = T;
    type Borrowed<'b>
        = Table<'b, T>
    where
        Self: 'b;

    #[inline]
    fn record_count(&self) -> usize {
        self.len()
    }

    fn records_at_hand(&self) -> Option<&[T]> {
        Some(self)
    }

    fn packed_bytes(&self) -> Option<&[u8]> {
        None
    }

    fn borrowed(&self) -> Table<'_, T> {
        Table::Borrowed(self)
    }
}

impl<T: Pod> AnyTable for LazyTable<'_, T> {
    type Record = T;
    type Borrowed<'b>
        = LazyTable<'b, T>
    where
        Self: 'b;

    #[inline]
    fn record_count(&self) -> usize {
        self.count()
    }

    fn records_at_hand(&self) -> Option<&[T]> {
        self.at_hand()
    }

    fn packed_bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Storage::Plain(_) => None,
            Storage::Packed(packed) => Some(packed.bytes),
        }
    }

    fn borrowed(&self) -> LazyTable<'_, T> {
        match &self.0 {
            Storage::Plain(table) => table.as_ref().into(),
            Storage::Packed(packed) => LazyTable(Storage::Packed(packed.clone())),
        }
    }
}
