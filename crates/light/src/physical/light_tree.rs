//! A hierarchy of light sources, from which each group of points takes a few clusters (Lightcuts, Walter et al. 2005).
//! One source that is picked at random stands for its cluster (Yuksel 2019), so the cost does not grow with their number.

use super::sources::Source;
use glam::Vec3;
use portcullis_geom::Aabb;
use std::ops::Range;

struct Node {
    bounds: Aabb,
    sources: Range<usize>,
    intensity: f32,
    range: f32,
    /// The mean way that its sources face. It is of unit length only if they all agree.
    facing: Vec3,
    /// Its first child follows it. Zero for a single source.
    second_child: usize,
}

pub struct LightTree {
    sources: Vec<Source>,
    /// For each source, the sum of the intensities before it; and then that of all.
    sums: Vec<f64>,
    nodes: Vec<Node>,
}

/// Points that lie together.
pub struct Receivers {
    pub bounds: Aabb,
    /// Their mean normal, and how far any is from it.
    pub normal: Vec3,
    pub spread: f32,
}

/// One node of a cut through the tree.
#[derive(Clone, Copy)]
pub struct Cluster {
    node: usize,
    /// A guess at the light that it gives, which is zero only if it gives none.
    pub importance: f32,
}

impl LightTree {
    pub fn new(sources: Vec<Source>) -> Self {
        let mut tree = Self { sums: vec![0.0], nodes: Vec::with_capacity(2 * sources.len()), sources };
        if !tree.sources.is_empty() {
            tree.add_node(0..tree.sources.len());
        }
        for (index, source) in tree.sources.iter().enumerate() {
            tree.sums.push(tree.sums[index] + f64::from(source.intensity()));
        }
        tree
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    fn add_node(&mut self, range: Range<usize>) {
        let index = self.nodes.len();
        let source = &self.sources[range.start];
        self.nodes.push(Node {
            bounds: source.bounds(),
            sources: range.clone(),
            intensity: source.intensity(),
            range: source.range(),
            facing: source.facing(),
            second_child: 0,
        });
        if range.len() == 1 {
            return;
        }
        let middle = range.start + divide(&mut self.sources[range.clone()]);
        self.add_node(range.start..middle);
        let second_child = self.nodes.len();
        self.add_node(middle..range.end);
        let first = &self.nodes[index + 1];
        let second = &self.nodes[second_child];
        let intensity = first.intensity + second.intensity;
        let facing = first.facing.lerp(second.facing, second.intensity / intensity);
        self.nodes[index] = Node {
            bounds: first.bounds.union(second.bounds),
            sources: range,
            intensity,
            range: first.range.max(second.range),
            facing,
            second_child,
        };
    }

    fn cluster(&self, index: usize, receivers: &Receivers) -> Cluster {
        let node = &self.nodes[index];
        let way = node.bounds.centre() - receivers.bounds.centre();
        // The ways from any receiver to any source fill a box of twice this size.
        let half = (node.bounds.size() + receivers.bounds.size()) / 2.0;
        let nearest = (way.abs() - half).max(Vec3::ZERO).length();
        let distance = way.length().max(half.length() / 2.0).max(1.0);
        let greatest_cosine = |normal: Vec3| (normal.dot(way) + normal.abs().dot(half)) / distance;
        let slack = receivers.spread * (way.length() + half.length()) / distance;
        let taken = (greatest_cosine(receivers.normal) + slack).clamp(0.0, 1.0);
        let agreement =
            if node.second_child == 0 { node.facing.length().round() } else { node.facing.length().min(0.99) };
        let sent = greatest_cosine(-node.facing).clamp(0.0, 1.0) + (1.0 - agreement) / 2.0;
        let importance = if nearest < node.range { node.intensity * taken * sent / (distance * distance) } else { 0.0 };
        Cluster { node: index, importance }
    }

    /// At most `most` clusters that hold every source whose light may reach `receivers`.
    pub fn cut(&self, receivers: &Receivers, most: usize) -> Vec<Cluster> {
        let mut cut = Vec::with_capacity(most);
        let lit = |node: usize| Some(self.cluster(node, receivers)).filter(|cluster| cluster.importance > 0.0);
        if !self.is_empty() {
            cut.extend(lit(0));
        }
        while cut.len() < most {
            let divisible = (0..cut.len()).filter(|&at| self.nodes[cut[at].node].second_child != 0);
            let Some(at) = divisible.max_by(|&a, &b| cut[a].importance.total_cmp(&cut[b].importance)) else { break };
            let parent = cut.swap_remove(at).node;
            cut.extend([parent + 1, self.nodes[parent].second_child].into_iter().filter_map(lit));
        }
        cut
    }

    /// The cluster's only source, if it has no other.
    pub fn only_source(&self, cluster: Cluster) -> Option<&Source> {
        let node = &self.nodes[cluster.node];
        (node.second_child == 0).then(|| &self.sources[node.sources.start])
    }

    /// The source that lies `random` of the way through the cluster's light, and the inverse of its chance.
    #[inline]
    pub fn pick(&self, cluster: Cluster, random: f32) -> (&Source, f32) {
        let node = &self.nodes[cluster.node];
        let Range { start, end } = node.sources;
        let wanted = self.sums[start] + f64::from(random) * (self.sums[end] - self.sums[start]);
        let source = &self.sources[start + self.sums[start + 1..end].partition_point(|&sum| sum <= wanted)];
        (source, (node.intensity / source.intensity()).min(f32::MAX))
    }
}

/// Parts the sources across the middle of their longest side, and gives the number in the first part.
fn divide(sources: &mut [Source]) -> usize {
    let bounds = Aabb::around(sources.iter().map(|source| source.bounds().centre()));
    let axis = bounds.size().max_position();
    let place = |source: &Source| source.bounds().centre()[axis];
    let before = sources.iter().filter(|source| place(source) < bounds.centre()[axis]).count();
    // Neither part is very small, which bounds the depth.
    let least = sources.len().div_ceil(16);
    let count = before.clamp(least, sources.len() - least);
    sources.select_nth_unstable_by(count, |a, b| place(a).total_cmp(&place(b)));
    count
}
