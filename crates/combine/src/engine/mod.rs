//! Builds and shrinks tables of numbered levels. It knows no names, files or formats.

pub mod aetg;
pub mod bound;
mod draft;
pub mod exhaustive;
mod factors;
pub mod ipog;
mod ledger;
pub mod order;
mod problem;
mod sets;
pub mod shrink;
mod table;
mod tabu;
mod tuple_index;
mod walk;
pub mod weights;

pub use problem::Problem;
pub use sets::Block;
pub use shrink::Effort;
pub use table::Table;
pub use walk::find_missing;
