//! From a model to a checked table: what must be covered, in which steps, and whether it was.

mod case;
mod check;
mod cover;
mod demands;
pub(crate) mod explain;
mod layout;
mod results;
mod submodels;

use std::time::{Duration, Instant};

pub use check::{Coverage, check};
use cover::Job;
use demands::Demands;

use crate::engine::Effort;
use crate::logic::Oracle;
use crate::rng::Rng;
use crate::solution::STANDARD_WORK;
use crate::{Error, GivenRow, Model, OPEN, Row, Strength};

/// How the first table is built.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// IPOG and every construction that applies. The best of them is always shrunk.
    #[default]
    Auto,
    /// Shrunk only under a budget.
    Ipog,
    /// Shrunk only under a budget.
    Aetg,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The model's own, or else 2, unless given.
    pub strength: Option<Strength>,
    pub algorithm: Algorithm,
    pub seed: u64,
    /// Without one the effort is fixed, and the table depends on nothing but the input and the seed.
    pub budget: Option<Duration>,
}

/// Follows a search, and may end it.
pub trait Observer {
    /// Called often once a complete table exists. Returning false hands over the best so far.
    fn go_on(&self, rows: usize) -> bool;
}

pub struct Unobserved;

impl Observer for Unobserved {
    fn go_on(&self, _rows: usize) -> bool {
        true
    }
}

/// A table that was checked to be valid and complete.
#[derive(Debug)]
pub struct Suite {
    /// The given rows, then the new ones, best first. A result that the row leaves undecided is open.
    pub(crate) rows: Vec<Row>,
    /// Those of the given rows.
    pub(crate) aliases: Vec<Vec<usize>>,
    pub strength: usize,
    /// The number of valid combinations, all of which are covered.
    pub combinations: u64,
    /// No complete table that keeps the given rows is smaller. Some models have no known bound.
    pub lower_bound: Option<usize>,
}

impl Suite {
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn is_optimal(&self) -> bool {
        self.lower_bound == Some(self.rows.len())
    }
}

/// Builds a table that starts with the `given` rows, on the current rayon pool.
pub fn generate(
    model: &Model,
    given: &[GivenRow],
    options: &Options,
    observer: &dyn Observer,
) -> Result<Suite, Error> {
    let effort = match (options.budget, options.algorithm) {
        (Some(budget), _) => Effort::Until(
            Instant::now()
                .checked_add(budget)
                .ok_or_else(|| Error::Input("the budget is too long".into()))?,
        ),
        (None, Algorithm::Auto) => Effort::Work(STANDARD_WORK),
        (None, _) => Effort::Work(0),
    };
    let demands = Demands::new(model, options.strength)?;
    // Comes first, because it refuses a model that is too large.
    let inspector = check::Inspector::new(model, &demands)?;
    let checker = explain::checker(model);
    let mut explainer = explain::Explainer::new(model, &checker);
    for row in given {
        if let Some(fault) = explainer.fault(&row.levels)? {
            return Err(Error::Input(format!("the row on line {} {fault}", row.line)));
        }
    }
    let mut job = Job { model, algorithm: options.algorithm, effort, observer, rng: Rng::new(options.seed) };
    let starts: Vec<Row> = given.iter().map(|row| row.levels.clone()).collect();
    let mut covered = submodels::cover(&mut job, &demands, starts)?;
    let mut oracle = Oracle::new(&checker);
    let showing_results = results::missing_rows(model, &mut oracle, &covered.rows)?;
    if !showing_results.is_empty() {
        covered.rows.extend(showing_results);
        // In a sub-model the new rows may bring new settings, which must be combined in turn.
        job.effort = Effort::Work(0);
        covered.rows = submodels::cover(&mut job, &demands, covered.rows)?.rows;
    }
    let mut rows = covered.rows.clone();
    results::open_undecided(model, &mut oracle, &mut rows, given)?;
    // The cutoff may keep this from proving again that a combination is impossible. The table stands
    // even so, because its first version could not have been built without that proof.
    let coverage = inspector.measure(&covered.rows, &mut explainer)?;
    let keeps = |(old, new): (&GivenRow, &Row)| {
        old.levels.iter().zip(new).all(|(&old, &new)| old == new || old == OPEN)
    };
    if !coverage.is_complete()
        || covered.rows.len() < given.len()
        || !given.iter().zip(&covered.rows).all(keeps)
    {
        return Err(Error::Internal(
            "the table failed its final check; please report this model as a bug".into(),
        ));
    }
    Ok(Suite {
        rows,
        aliases: given.iter().map(|row| row.aliases.clone()).collect(),
        strength: demands.strength,
        combinations: coverage.covered,
        lower_bound: covered.lower_bound,
    })
}
