//! The classic tree that keeps its polygons in its nodes.

use super::piece::{Drawn, Rank, Role};
use crate::Cutting;
use crate::partition::polygons::{self, Polygon};
use crate::partition::{Costs, Partition, Policy};
use glam::{DVec2, DVec3, I64Vec3};
use portcullis_format::stage::Silent;
use portcullis_geom::DPlane;
use portcullis_geom::exact::Planes;
use std::ops::Range;

/// The input is scaled by a power of two to reach at most this far, so that what counts as thin suits its size.
const REACH: f64 = 32768.0;

/// Polygons or 2D segments, arranged so that they can be walked in order of depth from any eye.
///
/// Polygons that cross a divider are split. A sliver under a millionth of the scene's reach may be left out.
///
/// ```
/// use glam::{DVec2, DVec3};
/// use portcullis_tree::{Cutting, NodeTree, Order};
///
/// let wall = |x| [DVec2::new(x, 0.0), DVec2::new(x, 1.0)];
/// let tree = NodeTree::of_segments(&[wall(2.0), wall(1.0), wall(3.0)], &Cutting::default());
/// let painted: Vec<usize> = tree.walk(DVec3::ZERO, Order::BackToFront).map(|part| part.source).collect();
/// assert_eq!(painted, [2, 0, 1]);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeTree {
    /// The root first, if there is one. A child's index is above its parent's.
    pub nodes: Vec<TreeNode>,
    /// Node by node, each node's in the order of their sources.
    pub fragments: Vec<Fragment>,
}

/// A divider, and what lies in it.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeNode {
    /// Its normal's largest component is positive, whichever way its fragments face.
    pub plane: DPlane,
    /// In [`NodeTree::nodes`]: what is in front, and what is behind.
    pub children: [Option<usize>; 2],
    /// In [`NodeTree::fragments`].
    pub fragments: Range<usize>,
}

/// A polygon or segment, or part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Fragment {
    /// The index of what it is part of.
    pub source: usize,
    /// Running the same way as the source's. A segment has its two ends, at a height of zero.
    pub points: Vec<DVec3>,
}

/// Which end a walk starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Nothing hides what comes after it, so painting in this order needs no depth buffer.
    BackToFront,
    /// Nothing hides what came before it, so no pixel need be drawn twice.
    FrontToBack,
}

impl NodeTree {
    /// The tree of flat convex `polygons`. Any without an area, or with a corner that is not finite, is left out.
    pub fn of_polygons(polygons: &[impl AsRef<[DVec3]>], cutting: &Cutting) -> Self {
        Self::new(polygons.iter().map(|points| points.as_ref().to_vec()).collect(), cutting)
    }

    /// The tree of 2D `segments`, whose dividers are upright planes. Any without a length is left out.
    pub fn of_segments(segments: &[[DVec2; 2]], cutting: &Cutting) -> Self {
        let finite = segments.as_flattened().iter().filter(|end| end.is_finite());
        let height = REACH / 64.0 / scale_for(finite.map(|end| end.abs().max_element()));
        let wall =
            |&[from, to]: &[DVec2; 2]| vec![from.extend(0.0), to.extend(0.0), to.extend(height), from.extend(height)];
        let mut tree = Self::new(segments.iter().map(wall).collect(), cutting);
        for Fragment { source, points } in &mut tree.fragments {
            let along = (segments[*source][1] - segments[*source][0]).extend(0.0);
            points.sort_unstable_by(|a, b| a.dot(along).total_cmp(&b.dot(along)));
            *points = [points[0], points[points.len() - 1]].map(|end| end.with_z(0.0)).into();
        }
        tree
    }

    fn new(mut sources: Vec<Vec<DVec3>>, cutting: &Cutting) -> Self {
        for points in &mut sources {
            if !points.iter().all(|point| point.is_finite()) {
                points.clear();
            }
        }
        let scale = scale_for(sources.iter().flatten().map(|point| point.abs().max_element()));
        let polygons = sources.into_iter().zip(0..).map(|(mut points, source)| {
            for point in points.iter_mut() {
                *point *= scale;
            }
            Polygon { points, role: Role::of_polygon(source, Rank::Structure, Drawn::Front) }
        });
        let mut planes = Planes::default();
        let reach = I64Vec3::splat(REACH as i64 + 1024);
        let outer = planes.insert_box(-reach, reach);
        let pieces = polygons::pieces(&mut planes, &outer, polygons.collect(), false);
        let scaled = Cutting {
            first: cutting.first.iter().map(|plane| DPlane { distance: plane.distance * scale, ..*plane }).collect(),
            room_size: cutting.room_size.map(|size| size * scale as f32),
            ..*cutting
        };
        let policy = &Policy::new(&scaled, Costs::FRAGMENTS, None, &mut planes, &outer);
        let costs = Costs::FRAGMENTS;
        let partition = Partition {
            planes: &planes,
            outer,
            costs,
            policy,
            fill_at: None,
            is_open_around: &|_| false,
            progress: &Silent,
        };
        let Ok(bsp) = partition.split(pieces) else { return Self::default() };

        let mut tree = Self::default();
        let numbers = bsp.node_numbers();
        for (at, node) in bsp.nodes() {
            let first = tree.fragments.len();
            tree.fragments.extend(node.faces.iter().map(|piece| Fragment {
                source: piece.role.source as usize,
                points: piece.polygon.points().map(|point| point / scale + 0.0).collect(),
            }));
            tree.fragments[first..].sort_by_key(|fragment| fragment.source);
            let plane = planes.unit(node.plane);
            tree.nodes.push(TreeNode {
                plane: DPlane { distance: plane.distance / scale, ..plane },
                children: node.children(at).map(|child| numbers[child].map(|number| number as usize)),
                fragments: first..tree.fragments.len(),
            });
        }
        tree
    }

    /// Every fragment, in order of depth from `eye`. Of those in one plane, a later source counts as nearer.
    pub fn walk(&self, eye: DVec3, order: Order) -> impl Iterator<Item = &Fragment> {
        let mut waiting: Vec<&TreeNode> = Vec::new();
        let mut next = self.nodes.first();
        let child = move |node: &TreeNode, is_earlier: bool| {
            let front_is_earlier = (node.plane.distance_to(eye) >= 0.0) == (order == Order::FrontToBack);
            self.nodes.get(node.children[usize::from(front_is_earlier != is_earlier)]?)
        };
        let nodes = std::iter::from_fn(move || {
            waiting.extend(std::iter::successors(next, |node| child(node, true)));
            let node = waiting.pop()?;
            next = child(node, false);
            Some(node)
        });
        nodes.flat_map(move |node| {
            let Range { start, end } = node.fragments;
            (start..end)
                .map(move |at| &self.fragments[if order == Order::BackToFront { at } else { start + end - 1 - at }])
        })
    }
}

/// The power of two that brings the largest of `reaches` closest under [`REACH`].
fn scale_for(reaches: impl Iterator<Item = f64>) -> f64 {
    let ratio = REACH / reaches.fold(1e-100, f64::max);
    // Clearing the mantissa leaves the power of two.
    f64::from_bits(ratio.to_bits() >> 52 << 52)
}
