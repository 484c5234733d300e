//! Searches in which many simple agents follow each other.

mod ants;
mod particles;

pub use ants::Colony;
pub use particles::{Particle, ParticleSwarm, Pull};
