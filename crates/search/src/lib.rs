//! Metaheuristics behind one ask/tell interface. Nothing here knows test cases, C or clocks.

mod aim;
mod baseline;
mod gene;
mod genetic;
mod goal_by_goal;
mod guided;
mod hybrid;
mod local;
mod many;
mod pareto;
mod problem;
mod rng;
pub mod settings;
mod start;
mod strategy;
mod swarm;

pub use gene::{Gene, Number};
pub use problem::{Algorithm, Fitness, Goal, Problem, Scores, Standing};
pub use rng::Rng;
pub use strategy::{AlgorithmName, FitnessFunction, Quest, Strategy};
