//! What each quality costs.

use crate::{Options, Quality};

/// A level of more luxels has large ones, between which records would be too many and show little more.
const MANY_LUXELS: usize = 1_000_000;

/// How many rays are spent.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The most clusters of lights that a luxel tells apart, and about how many rays it aims at them.
    pub clusters: usize,
    /// A luxel at the edge of a shadow is the mean of this many samples across by as many down.
    pub edge_side: u32,
    /// How many rays a record casts at first. They measure its surroundings, and carry the light between records.
    pub first_rays: u32,
    /// The least cosine between the normals of a sample and its record.
    pub alike: f32,
    /// Whether noise is taken out of the light that is reflected last.
    pub smooths_bounces: bool,
    /// A record's radius, over the harmonic mean of its rays' lengths; and the least, in luxels.
    pub reach: f32,
    pub least_radius: f32,
    /// The noise that one record may have, as a share of its light. A luxel blends several.
    pub noise: f32,
    /// The most rays that are spent to come near that.
    pub more_rays: u64,
}

impl Effort {
    /// For a level with this many `luxels`.
    pub fn new(options: &Options, luxels: usize) -> Self {
        let side = options.side();
        let full = Self {
            clusters: 24 * side as usize,
            edge_side: side + 1,
            first_rays: 32,
            alike: 0.85,
            smooths_bounces: true,
            reach: 0.3,
            least_radius: 2.0,
            noise: 0.03 / side as f32,
            more_rays: 3_000_000 * u64::from(side * side),
        };
        let sparse =
            Self { first_rays: 16, alike: 0.75, smooths_bounces: false, reach: 0.9, least_radius: 4.0, ..full };
        match options.quality {
            Quality::Draft => Self { clusters: 8, edge_side: side, noise: 0.2, more_rays: 300_000, ..sparse },
            Quality::Full if luxels > MANY_LUXELS && side == 1 => Self { more_rays: sparse.more_rays / 2, ..sparse },
            Quality::Full => full,
        }
    }
}
