//! Fits a unit to a question about one function: what its calls cost, or whether they keep a property.
//!
//! Each module adds its methods to [`UnitBuilder`]. `worst` starts in `costs`, and `falsify` in `property`.

mod assignments;
mod builder;
mod costs;
mod focus;
mod inputs;
mod instructions;
pub mod property;
mod suite_goals;

pub use builder::UnitBuilder;
