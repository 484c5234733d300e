//! Orders rows so that each covers the most tuples that the rows before it do not.

use std::cmp::Reverse;

use super::problem::Problem;
use super::table::Table;
use super::tuple_index::TupleIndex;
use crate::Row;

/// Past this many operations the remaining rows are ranked by the gains known by then.
const MOST_WORK: usize = 2_000_000_000;
/// The most rows times sets that are indexed, at up to 12 bytes each.
const LARGEST_INDEX: usize = 10_000_000;

/// The rows after the given ones, best first, each with the number of tuples that it adds.
pub fn by_gain(problem: &Problem, rows: &[Row]) -> Vec<(usize, usize)> {
    let set_count = problem.sets.count();
    let words = rows.len().div_ceil(64).max(1);
    if set_count == 1 {
        // Every row adds one tuple.
        return (problem.given.len()..rows.len()).map(|row| (row, 1)).collect();
    }
    if set_count < words && set_count * rows.len() <= LARGEST_INDEX {
        let index = TupleIndex::new(&problem.sets, rows);
        let mut is_taken = vec![false; index.tuple_count()];
        return rank(problem, rows.len(), rows.len(), |row, gains| {
            for tuple in index.tuples_of(row) {
                if !is_taken[tuple] {
                    is_taken[tuple] = true;
                    index.holders_of(tuple).for_each(|holder| gains[holder] -= 1);
                }
            }
        });
    }
    let mut ranking = Ranking::new(problem, rows);
    let work_per_row = rows.len() / 4 + set_count + problem.sets.fans().len() * words;
    rank(problem, rows.len(), MOST_WORK / work_per_row, |row, gains| ranking.take(row, gains))
}

/// Takes the `affordable` best rows one by one. `take` deducts a row's new tuples from the gains of
/// the rows that hold them.
fn rank(
    problem: &Problem,
    row_count: usize,
    affordable: usize,
    mut take: impl FnMut(usize, &mut [u32]),
) -> Vec<(usize, usize)> {
    // For each row, its tuples that no taken row holds; padded to whole words of rows.
    let mut gains = vec![problem.sets.count() as u32; row_count.next_multiple_of(64)];
    for row in 0..problem.given.len().min(affordable) {
        take(row, &mut gains);
    }
    let mut waiting: Vec<usize> = (problem.given.len()..row_count).collect();
    let mut order = Vec::new();
    while order.len() < affordable && !waiting.is_empty() {
        // Gains only fall, so one pass finds every row that has the top gain when its turn comes.
        let most = waiting.iter().map(|&row| gains[row]).max().unwrap_or(0);
        for row in std::mem::take(&mut waiting) {
            if gains[row] == most && order.len() < affordable {
                order.push((row, most as usize));
                take(row, &mut gains);
            } else {
                waiting.push(row);
            }
        }
    }
    waiting.sort_by_key(|&row| Reverse(gains[row]));
    order.extend(waiting.into_iter().map(|row| (row, gains[row] as usize)));
    order
}

/// Finds the rows that hold a tuple by bit sets, which suits tables with many sets of columns.
struct Ranking<'a> {
    problem: &'a Problem,
    table: Table,
    /// The rows ranked so far. The first few hold most tuples, so a look-up seldom goes far.
    taken: Table,
    /// For each word of rows, the gain that they are about to lose.
    losses: Vec<Tally>,
}

impl<'a> Ranking<'a> {
    fn new(problem: &'a Problem, rows: &[Row]) -> Self {
        let (table, taken) = (Table::new(&problem.levels, rows), Table::new(&problem.levels, &[]));
        Self { problem, losses: vec![Tally::default(); table.words()], table, taken }
    }

    fn take(&mut self, row: usize, gains: &mut [u32]) {
        let Self { problem, table, taken, losses } = self;
        let cell = |&column: &u16| (usize::from(column), table.row(row)[usize::from(column)]);
        let taken_with: Vec<&[u64]> =
            (0..table.width() as u16).map(|column| taken.rows_with(cell(&column))).collect();
        let (mut rivals, mut holders) = (Vec::new(), Vec::new());
        for fan in problem.sets.fans() {
            taken.intersect(fan.stem.iter().map(cell), &mut rivals);
            holders.clear();
            for tip in fan.tips {
                if rivals.iter().zip(taken_with[usize::from(*tip)]).any(|(stem, tip)| stem & tip != 0) {
                    continue;
                }
                if holders.is_empty() {
                    table.intersect(fan.stem.iter().map(cell), &mut holders);
                }
                for (word, (stem, tip)) in holders.iter().zip(table.rows_with(cell(tip))).enumerate() {
                    if stem & tip != 0 && losses[word].add(stem & tip) {
                        losses[word].deduct_from(&mut gains[word * 64..]);
                    }
                }
            }
        }
        for (tally, gains) in losses.iter_mut().zip(gains.chunks_mut(64)).filter(|(tally, _)| tally.added > 0)
        {
            tally.deduct_from(gains);
        }
        taken.push(table.row(row));
    }
}

/// Counts for 64 rows at once, in one byte each, which is several times faster than bit by bit.
#[derive(Clone, Default)]
struct Tally {
    /// Byte `b` of word `w` counts for row `8 * b + w`.
    bytes: [u64; 8],
    added: u8,
}

impl Tally {
    /// Counts one for each of `rows`, and tells whether the tally is now full.
    fn add(&mut self, rows: u64) -> bool {
        self.bytes
            .iter_mut()
            .zip(0..)
            .for_each(|(bytes, shift)| *bytes += rows >> shift & 0x0101_0101_0101_0101);
        self.added += 1;
        self.added == u8::MAX
    }

    fn deduct_from(&mut self, gains: &mut [u32]) {
        for (word, bytes) in std::mem::take(self).bytes.into_iter().enumerate() {
            bytes
                .to_le_bytes()
                .into_iter()
                .enumerate()
                .for_each(|(byte, count)| gains[8 * byte + word] -= u32::from(count));
        }
    }
}
