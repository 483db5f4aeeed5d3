//! Exact geometry on planes with integer coefficients.
//!
//! A polygon is its plane and its edge planes, and a corner is where three of those meet, so cutting makes no new
//! plane and no error builds up (Sugihara and Iri 1989; Nehring-Wirxel, Trettner and Kobbelt 2021).

mod plane;
mod polygon;
mod table;

pub use plane::ExactPlane;
pub use polygon::{Corner, ExactPoint, ExactPolygon, Position, Split};
pub use table::{PlaneBox, PlaneId, Planes};

#[cfg(test)]
mod tests;
