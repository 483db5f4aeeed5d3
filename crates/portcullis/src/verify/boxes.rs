//! A plain hierarchy of boxes, so that a sample meets only the brushes, faces or edges near it.

use glam::{DVec3, Vec3};
use portcullis_geom::Aabb;

/// Units added around every box: more than any tolerance of the checks, and than `f32` rounding.
const MARGIN: f32 = 0.5;

/// Numbered boxes, halved again and again along their longest axis.
pub struct Boxes {
    /// Depth first: a subtree of `n` boxes takes `2n - 1` entries.
    entries: Vec<Entry>,
}

struct Entry {
    bounds: Aabb,
    /// How many entries its subtree takes.
    size: u32,
    /// The box's number, where the size is 1.
    number: u32,
}

impl Boxes {
    pub fn new(boxes: impl IntoIterator<Item = (usize, Aabb)>) -> Self {
        let mut boxes: Vec<_> = boxes.into_iter().filter(|(_, bounds)| !bounds.is_empty()).collect();
        let mut hierarchy = Self { entries: Vec::with_capacity(boxes.len() * 2) };
        if !boxes.is_empty() {
            hierarchy.add(&mut boxes);
        }
        hierarchy
    }

    fn add(&mut self, boxes: &mut [(usize, Aabb)]) {
        let bounds = boxes.iter().fold(Aabb::EMPTY, |all, (_, bounds)| all.union(*bounds)).grown(MARGIN);
        self.entries.push(Entry { bounds, size: boxes.len() as u32 * 2 - 1, number: boxes[0].0 as u32 });
        if boxes.len() > 1 {
            let axis = Aabb::around(boxes.iter().map(|(_, bounds)| bounds.centre())).size().max_position();
            let half = boxes.len() / 2;
            boxes.select_nth_unstable_by(half, |a, b| a.1.centre()[axis].total_cmp(&b.1.centre()[axis]));
            let (low, high) = boxes.split_at_mut(half);
            self.add(low);
            self.add(high);
        }
    }

    /// The numbers of the boxes that `point` is in or near.
    pub fn at(&self, point: DVec3) -> impl Iterator<Item = usize> {
        let point = point.as_vec3();
        self.matching(move |bounds| bounds.contains(point))
    }

    /// The numbers of the boxes that the line passes through or near, within `length` of `start`.
    pub fn along(&self, start: DVec3, direction: DVec3, length: f64) -> impl Iterator<Item = usize> {
        self.swept(Vec3::ZERO, start, direction, length)
    }

    /// The same for a box that reaches `half` each way from the line.
    pub fn swept(&self, half: Vec3, start: DVec3, direction: DVec3, length: f64) -> impl Iterator<Item = usize> {
        let (start, rate) = (start.as_vec3(), direction.as_vec3().recip().clamp(Vec3::MIN, Vec3::MAX));
        self.matching(move |bounds| {
            let (low, high) = ((bounds.min - half - start) * rate, (bounds.max + half - start) * rate);
            low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(length as f32)
        })
    }

    fn matching(&self, test: impl Fn(Aabb) -> bool) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let entry = self.entries.get(next)?;
                let matches = test(entry.bounds);
                next += if matches { 1 } else { entry.size as usize };
                if matches && entry.size == 1 {
                    return Some(entry.number as usize);
                }
            }
        })
    }
}
