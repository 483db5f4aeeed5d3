//! Work that is shared among threads with the `parallel` feature, and done in turn without it.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// Runs both.
pub(crate) fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    #[cfg(feature = "parallel")]
    return rayon::join(a, b);
    #[cfg(not(feature = "parallel"))]
    (a(), b())
}

/// `each` of `0..count`, in order. A thread takes at least `grain` of them.
pub(crate) fn map<T: Send>(count: usize, grain: usize, each: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    let mut all = Vec::new();
    extend(&mut all, count, grain, each);
    all
}

/// Like [`map`], onto the end of `list`.
pub(crate) fn extend<T: Send>(list: &mut Vec<T>, count: usize, grain: usize, each: impl Fn(usize) -> T + Sync + Send) {
    if count > grain {
        #[cfg(feature = "parallel")]
        return list.par_extend((0..count).into_par_iter().with_min_len(grain).map(each));
    }
    list.extend((0..count).map(each));
}

/// Changes each of `items`. A thread takes at least `grain` of them.
pub(crate) fn for_each<T: Send>(items: &mut [T], grain: usize, each: impl Fn(&mut T) + Sync + Send) {
    if items.len() > grain {
        #[cfg(feature = "parallel")]
        return items.par_iter_mut().with_min_len(grain).for_each(each);
    }
    items.iter_mut().for_each(each);
}

/// `each` of `items`, in order, on several threads if they are `large`.
pub(crate) fn map_owned<T: Send, U: Send>(items: Vec<T>, large: bool, each: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if large {
        #[cfg(feature = "parallel")]
        return items.into_par_iter().map(each).collect();
    }
    items.into_iter().map(each).collect()
}
