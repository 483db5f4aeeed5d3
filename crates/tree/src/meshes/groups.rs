//! Disjoint sets.

/// Items, each in one group, which is named by its lowest item.
#[derive(Clone)]
pub(super) struct Groups(Vec<u32>);

impl Groups {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub fn of(&mut self, mut item: usize) -> usize {
        while self.0[item] as usize != item {
            self.0[item] = self.0[self.0[item] as usize];
            item = self.0[item] as usize;
        }
        item
    }

    pub fn join(&mut self, [a, b]: [usize; 2]) {
        let a = self.of(a);
        let b = self.of(b);
        self.0[a.max(b)] = a.min(b) as u32;
    }
}
