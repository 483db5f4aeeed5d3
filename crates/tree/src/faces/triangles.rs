//! Makes faces of a mesh's triangles.

use super::Outline;
use crate::records::Layout;
use crate::tolerance::WELD;
use portcullis_format::{Scene, SideId, Subtree, SurfaceFlags, Triangle, TriangleFlags, TriangleId};
use portcullis_geom::polygon;
use rayon::prelude::*;

/// Hangs each drawn triangle on the deepest node that holds all of it; with `split`, after cutting it between rooms.
pub(crate) fn add_triangles(layout: &mut Layout, scene: &Scene, split: bool) {
    let Layout { tree, outlines, parts_rooms } = layout;
    let hang = |mut hung: Vec<Outline>, (index, triangle): (usize, &Triangle)| {
        let is_drawn = !scene.surfaces[triangle.surface.index()].flags.contains(SurfaceFlags::NO_DRAW);
        let (Some(plane), Subtree::Node(root), true) =
            (triangle.plane(), tree.models[triangle.model.index()].root.get(), is_drawn)
        else {
            return hung;
        };
        let may_split = split && !triangle.flags.contains(TriangleFlags::LOOSE);
        let mut parts = vec![(root, triangle.corners.map(|corner| corner.as_dvec3()).to_vec())];
        while let Some((node, points)) = parts.pop() {
            let (divider, children) = (tree.nodes[node.index()].plane.as_dplane(), tree.nodes[node.index()].children);
            let reaches =
                [divider, divider.flipped()].map(|side| points.iter().any(|&point| side.distance_to(point) > WELD));
            let mut settle = |side: usize, points| match children[side].get() {
                Subtree::Node(child)
                    if reaches[0] != reaches[1] || (reaches[0] && may_split && parts_rooms[node.index()]) =>
                {
                    parts.push((child, points))
                }
                _ => {
                    let (surface, source) = (triangle.surface, TriangleId::new(index));
                    let front = Outline {
                        node,
                        plane: plane.as_plane(),
                        surface,
                        side: SideId::NONE,
                        triangle: source,
                        points,
                    };
                    hung.extend(triangle.flags.contains(TriangleFlags::TWO_SIDED).then(|| front.reversed()));
                    hung.push(front);
                }
            };
            if reaches == [true; 2] && may_split && parts_rooms[node.index()] {
                settle(0, polygon::clip(&points, divider.flipped()));
                settle(1, polygon::clip(&points, divider));
            } else {
                settle(usize::from(reaches[1]), points);
            }
        }
        hung
    };
    if !scene.triangles.is_empty() {
        outlines.par_extend(scene.triangles.par_iter().enumerate().fold(Vec::new, hang).flatten_iter());
        outlines.par_sort_by_cached_key(|outline| outline.node);
    }
}
