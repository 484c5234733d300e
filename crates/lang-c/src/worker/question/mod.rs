//! Fits a unit to a question about one function: what its calls cost, or whether they keep a property.

mod builder;
mod costs;
mod focus;
mod inputs;
mod instructions;
pub mod property;
mod stores;

pub use builder::UnitBuilder;
use inputs::{Asked, Source};
use stores::Stores;
