//! Arrays developed from a few starter rows by rotating their columns and their levels
//! (Meagher and Stevens, 2005; Lobb and others, 2012).
//!
//! The rotations sort tuples into orbits, and the array is complete when the starters touch every
//! orbit. That is a far smaller search, done here by simulated annealing. Which symmetry suits a
//! shape cannot be told in advance, so all of them race, and the nearer half goes on each time.

use std::ops::Range;

use casewright_random::Rng;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{ArrayShape, SearchResources, digits};
use crate::engine::SetFamily;
use crate::{Level, Row};

/// A rough count of the operations that sorting one tuple into its orbit takes.
const ORBIT_WORK: f64 = 60.0;
/// The most tuples for which starters are searched. With more, the orbits' tables no longer fit the cache,
/// and starters are out of reach.
const MOST_TUPLES: f64 = 200_000.0;
/// The choices for [`Starters::reluctance`], which are temperatures from about 0.6 to 0.35. The best differs
/// between shapes, so each race draws anew.
const RELUCTANCES: [usize; 4] = [5, 7, 10, 16];
/// The work that each symmetry gets in the first heat of a race.
const FIRST_HEAT: u64 = 200_000;
/// The most work of a first heat. Short heats let a search notice in time that it is to stop.
const LONGEST_HEAT: u64 = 20_000_000;

/// A group of rotations that maps an array onto itself.
#[derive(Debug, Clone, Copy)]
struct Symmetry {
    /// How many of the columns rotate, from the first on. The others stay in place.
    turning_columns: usize,
    columns: usize,
    /// How many of the levels rotate, from the first on. The others stay as they are.
    turning_levels: usize,
    /// Whether the array has a constant row for each turning level.
    has_constants: bool,
}

/// The smallest cyclic array that the search finds with a size in `sizes`.
pub fn array(shape: ArrayShape, sizes: Range<usize>, resources: &mut SearchResources) -> Option<Vec<Row>> {
    let symmetries = symmetries(shape);
    let tuples = SetFamily::of((0..=shape.columns).collect(), shape.strength).count(|_| shape.levels);
    let mut spent = (tuples * ORBIT_WORK) as u64 * symmetries.len() as u64;
    if tuples > MOST_TUPLES || spent > resources.work {
        return None;
    }
    // Tuples of fixed levels alone are left to a small array of their own.
    let mut fixed_rows = vec![Vec::new(), vec![vec![0; shape.columns]]];
    for levels in 2..=most_fixed_levels(shape) {
        let mut resources = SearchResources { work: resources.work / 16, rng: resources.rng, ..*resources };
        fixed_rows.push(resources.smaller_array(ArrayShape { levels, ..shape })?);
    }
    let orbits = |symmetry: &Symmetry| {
        Orbits::new(shape, *symmetry, &fixed_rows[shape.levels - symmetry.turning_levels])
    };
    let all_orbits: Vec<Orbits> = symmetries.par_iter().map(orbits).collect();

    let mut best: Option<Vec<Row>> = None;
    let mut first_heat = FIRST_HEAT;
    while spent < resources.work {
        let to_beat = best.as_ref().map_or(sizes.end, Vec::len);
        let enter = |orbits| Starters::new(orbits, sizes.start..to_beat, resources.rng.fork());
        let mut racers: Vec<Starters> = all_orbits.iter().filter_map(enter).collect();
        if racers.is_empty() {
            break;
        }
        let mut heat = first_heat;
        first_heat = (first_heat * 2).min(LONGEST_HEAT);
        while !racers.is_empty() && spent < resources.work {
            if !(resources.go_on)() {
                return best;
            }
            racers.par_iter_mut().for_each(|racer| racer.anneal(heat));
            spent += heat * racers.len() as u64 / 2;
            racers.sort_by_key(|racer| (racer.fewest_missing, racer.size()));
            if racers[0].missing == 0 {
                best = Some(racers[0].develop());
                first_heat = (first_heat / 4).max(FIRST_HEAT);
                break;
            }
            racers.truncate(racers.len() / 2);
            heat = (heat * 2).min(4 * LONGEST_HEAT);
        }
    }
    best
}

fn most_fixed_levels(shape: ArrayShape) -> usize {
    (shape.levels - 2).clamp(1, 3)
}

/// The symmetries to try. An array with one column too many serves as well, and may have a better symmetry.
fn symmetries(shape: ArrayShape) -> Vec<Symmetry> {
    let width = shape.columns;
    let mut symmetries = Vec::new();
    for (turning_columns, columns) in [(width, width), (width - 1, width), (width + 1, width + 1), (1, width)]
    {
        for turning_levels in (0..=most_fixed_levels(shape)).rev().map(|fixed| shape.levels - fixed) {
            symmetries.extend([true, false].map(|has_constants| Symmetry {
                turning_columns,
                columns,
                turning_levels,
                has_constants,
            }));
        }
    }
    symmetries
}

impl Symmetry {
    /// The number of rotations, which is also the number of rows that one starter develops into.
    fn order(self) -> usize {
        self.turning_columns * self.turning_levels
    }

    /// Where the `turn`th rotation, below `order`, takes a cell.
    fn apply(self, turn: usize, (column, level): (usize, usize)) -> (usize, usize) {
        let rotate = |position, by, count| if position < count { (position + by) % count } else { position };
        (
            rotate(column, turn / self.turning_levels, self.turning_columns),
            rotate(level, turn, self.turning_levels),
        )
    }
}

/// A column's membership in a set of columns.
#[derive(Clone, Copy)]
struct Membership {
    set: usize,
    /// What one level of the column adds to the number of a tuple of that set.
    place_value: usize,
}

/// The tuples of an array, sorted into the orbits of a symmetry.
struct Orbits {
    shape: ArrayShape,
    symmetry: Symmetry,
    /// The orbit of each tuple. Tuples are numbered set by set, with the first column varying fastest. Orbit 0
    /// has all those that the extra rows cover.
    orbit_of_tuple: Vec<u32>,
    /// The number of orbits.
    count: usize,
    /// For each column, the sets that have it.
    sets_of_column: Vec<Vec<Membership>>,
    set_count: usize,
    /// The rows that the array has besides the rotations of its starters.
    extra_rows: Vec<Row>,
}

impl Orbits {
    fn new(shape: ArrayShape, symmetry: Symmetry, fixed_rows: &[Row]) -> Self {
        let mut sets: Vec<Vec<usize>> = Vec::new();
        SetFamily::of((0..symmetry.columns).collect(), shape.strength)
            .for_each(|set| sets.push(set.iter().map(|&column| column.into()).collect()));
        let place_of_set: FxHashMap<&[usize], usize> = sets.iter().map(Vec::as_slice).zip(0..).collect();
        let per_set = shape.levels.pow(shape.strength as u32);
        let mut orbit_of_tuple = vec![u32::MAX; sets.len() * per_set];
        let mut count = 1;
        let mut cells = Vec::new();
        let mut columns = Vec::new();
        for tuple in 0..orbit_of_tuple.len() {
            if orbit_of_tuple[tuple] != u32::MAX {
                continue;
            }
            let levels: Vec<usize> =
                digits(tuple % per_set, shape.levels, shape.strength).into_iter().map(usize::from).collect();
            let is_extra = levels.iter().all(|&level| level >= symmetry.turning_levels)
                || (symmetry.has_constants && levels.iter().all(|&level| level == levels[0]));
            for turn in 0..symmetry.order() {
                cells.clear();
                cells.extend(
                    sets[tuple / per_set]
                        .iter()
                        .zip(&levels)
                        .map(|(&column, &level)| symmetry.apply(turn, (column, level))),
                );
                cells.sort_unstable();
                columns.clear();
                columns.extend(cells.iter().map(|&(column, _)| column));
                let image = cells
                    .iter()
                    .rfold(place_of_set[&columns[..]], |index, &(_, level)| index * shape.levels + level);
                orbit_of_tuple[image] = if is_extra { 0 } else { count as u32 };
            }
            count += usize::from(!is_extra);
        }
        let mut sets_of_column = vec![Vec::new(); symmetry.columns];
        for (index, set) in sets.iter().enumerate() {
            for (position, &column) in (0..).zip(set) {
                sets_of_column[column]
                    .push(Membership { set: index, place_value: shape.levels.pow(position) });
            }
        }
        let turning = symmetry.turning_levels as Level;
        let mut extra_rows: Vec<Row> = Vec::new();
        if symmetry.has_constants {
            extra_rows.extend((0..turning).map(|level| vec![level; shape.columns]));
        }
        extra_rows.extend(fixed_rows.iter().map(|row| row.iter().map(|level| level + turning).collect()));
        Self { shape, symmetry, orbit_of_tuple, count, sets_of_column, set_count: sets.len(), extra_rows }
    }
}

/// The state of one search for starter rows, by simulated annealing.
struct Starters<'a> {
    orbits: &'a Orbits,
    rows: Vec<Vec<usize>>,
    /// For each starter and set, the tuple that it has there.
    tuples: Vec<Vec<usize>>,
    /// For each orbit, how many of the starters' tuples are in it.
    hits: Vec<u32>,
    /// The number of orbits that no starter touches.
    missing: usize,
    fewest_missing: usize,
    rng: Rng,
    /// A step that loses one orbit is taken once in this many times.
    reluctance: usize,
}

impl<'a> Starters<'a> {
    /// A search with as many starters as give an array with a size in `sizes`, if that many could be enough.
    fn new(orbits: &'a Orbits, sizes: Range<usize>, mut rng: Rng) -> Option<Self> {
        let reluctance = RELUCTANCES[rng.below(RELUCTANCES.len())];
        let symmetry = orbits.symmetry;
        let shape = orbits.shape;
        let count = sizes.end.checked_sub(orbits.extra_rows.len() + 1)? / symmetry.order();
        let per_set = shape.levels.pow(shape.strength as u32);
        let zeros: Vec<usize> = (0..orbits.set_count).map(|set| set * per_set).collect();
        let mut hits = vec![0; orbits.count];
        hits[0] = 1;
        for &tuple in &zeros {
            hits[orbits.orbit_of_tuple[tuple] as usize] += count as u32;
        }
        let missing = hits.iter().filter(|&&hits| hits == 0).count();
        let rows = vec![vec![0; symmetry.columns]; count];
        let starters = Self {
            orbits,
            rows,
            tuples: vec![zeros; count],
            hits,
            missing,
            fewest_missing: missing,
            rng,
            reluctance,
        };
        (count * orbits.set_count + 1 >= orbits.count && sizes.contains(&starters.size())).then_some(starters)
    }

    /// The number of rows of the array that these starters develop into.
    fn size(&self) -> usize {
        self.rows.len() * self.orbits.symmetry.order() + self.orbits.extra_rows.len()
    }

    fn set(&mut self, starter: usize, column: usize, level: usize) {
        let old = std::mem::replace(&mut self.rows[starter][column], level);
        for &Membership { set, place_value } in &self.orbits.sets_of_column[column] {
            let tuple = &mut self.tuples[starter][set];
            let left = &mut self.hits[self.orbits.orbit_of_tuple[*tuple] as usize];
            *left -= 1;
            self.missing += usize::from(*left == 0);
            *tuple = *tuple + level * place_value - old * place_value;
            let entered = &mut self.hits[self.orbits.orbit_of_tuple[*tuple] as usize];
            self.missing -= usize::from(*entered == 0);
            *entered += 1;
        }
    }

    /// Changes random cells for about `work` operations, or until no orbit is missing.
    fn anneal(&mut self, work: u64) {
        let levels = self.orbits.shape.levels;
        for _ in 0..work / (20 + 4 * self.orbits.sets_of_column[0].len() as u64) {
            if self.missing == 0 {
                return;
            }
            let starter = self.rng.below(self.rows.len());
            let column = self.rng.below(self.orbits.symmetry.columns);
            let old = self.rows[starter][column];
            let before = self.missing;
            let new = (old + 1 + self.rng.below(levels - 1)) % levels;
            self.set(starter, column, new);
            // Each orbit that is lost needs its own lucky draw, which gives the chance of simulated annealing.
            let is_accepted = (before..self.missing).all(|_| self.rng.one_in(self.reluctance));
            if !is_accepted {
                self.set(starter, column, old);
            }
            self.fewest_missing = self.fewest_missing.min(self.missing);
        }
    }

    /// The whole array: the extra rows, and every rotation of every starter.
    fn develop(&self) -> Vec<Row> {
        let symmetry = self.orbits.symmetry;
        let mut rows = self.orbits.extra_rows.clone();
        for starter in &self.rows {
            for turn in 0..symmetry.order() {
                let mut row = vec![0; symmetry.columns];
                for cell in starter.iter().copied().enumerate() {
                    let (column, level) = symmetry.apply(turn, cell);
                    row[column] = level as Level;
                }
                row.truncate(self.orbits.shape.columns);
                rows.push(row);
            }
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::super::{assert_covers, with_resources};
    use super::*;

    #[test]
    fn starters_are_found_whatever_the_seed() {
        for (strength, columns, levels, size) in [(2, 7, 5, 29), (2, 9, 6, 46), (3, 11, 2, 12)] {
            let shape = ArrayShape { strength, columns, levels };
            for seed in 0..5 {
                let rows = with_resources(seed, |resources| array(shape, size..2 * size, resources)).unwrap();
                assert_covers(&rows, shape);
                assert!(rows.len() <= size + size / 8, "{shape:?}, seed {seed}: {} rows", rows.len());
            }
        }
    }
}
