//! Puts rectangles side by side, in rows.

use glam::UVec2;

pub struct Packing {
    /// For each rectangle, its page and its lowest corner there.
    pub places: Vec<(usize, UVec2)>,
    /// The size of each page.
    pub pages: Vec<UVec2>,
}

/// A page is about square. No side of one is longer than `longest`, unless a rectangle's is.
pub fn pack(sizes: &[UVec2], longest: u32) -> Packing {
    let area: u64 = sizes.iter().map(|size| size.as_u64vec2().element_product()).sum();
    let width = ((area + area / 8).isqrt() as u32 + 1).min(longest);
    let width = sizes.iter().map(|size| size.x).fold(width, u32::max);
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse((sizes[index].y, sizes[index].x)));

    let mut packing = Packing { places: vec![Default::default(); sizes.len()], pages: Vec::new() };
    let mut page = UVec2::ZERO;
    let mut corner = UVec2::ZERO;
    for index in order {
        let size = sizes[index];
        if corner.x + size.x > width {
            corner = UVec2::new(0, page.y);
        }
        if corner.x == 0 && corner.y > 0 && corner.y + size.y > longest {
            packing.pages.push(std::mem::take(&mut page));
            corner = UVec2::ZERO;
        }
        packing.places[index] = (packing.pages.len(), corner);
        page = page.max(corner + size);
        corner.x += size.x;
    }
    packing.pages.extend(Some(page).filter(|&page| page != UVec2::ZERO));
    packing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rectangles_lie_apart_and_within_their_pages() {
        let sizes: Vec<_> = (0..200).map(|at| UVec2::new(1 + at * 7 % 23, 1 + at * 11 % 17)).collect();
        let Packing { places, pages } = pack(&sizes, 64);
        assert!(pages.len() > 1 && pages.iter().all(|page| page.max_element() <= 64));
        let mut taken = std::collections::HashSet::new();
        for (size, (page, corner)) in sizes.iter().zip(places) {
            assert!((corner + size).cmple(pages[page]).all());
            assert!((0..size.element_product()).all(|at| taken.insert((
                page,
                corner.x + at % size.x,
                corner.y + at / size.x
            ))));
        }
    }
}
