//! Orders rows so that each covers the most tuples that the rows before it do not.

use std::cmp::Reverse;

use super::problem::CoveringProblem;
use super::table::IndexedTable;
use super::tuple_index::TupleIndex;
use crate::Row;

/// The most operations to spend. After them, the remaining rows are ranked by the gains known by then.
const MOST_WORK: usize = 2_000_000_000;
/// The most rows times sets that are indexed, at up to 12 bytes each.
const LARGEST_INDEX: usize = 10_000_000;

/// A row's place in the order.
pub struct RankedRow {
    /// The index of the row in the table.
    pub row: usize,
    /// The number of tuples that it adds to the rows before it.
    pub gain: usize,
}

/// The rows after the given ones, best first.
pub fn by_gain(problem: &CoveringProblem, rows: &[Row]) -> Vec<RankedRow> {
    let set_count = problem.sets.count();
    let words = rows.len().div_ceil(64).max(1);
    if set_count == 1 {
        // Every row adds one tuple.
        return (problem.given.len()..rows.len()).map(|row| RankedRow { row, gain: 1 }).collect();
    }
    if set_count < words && set_count * rows.len() <= LARGEST_INDEX {
        let index = TupleIndex::new(&problem.sets, rows);
        let mut is_taken = vec![false; index.tuple_count()];
        return rank(problem, rows.len(), rows.len(), |row, gains| {
            for tuple in index.tuples_of(row) {
                if !is_taken[tuple] {
                    is_taken[tuple] = true;
                    for holder in index.holders_of(tuple) {
                        gains[holder] -= 1;
                    }
                }
            }
        });
    }
    let mut ranking = BitSetRanking::new(problem, rows);
    let work_per_row = rows.len() / 4 + set_count + problem.sets.prefix_groups().len() * words;
    rank(problem, rows.len(), MOST_WORK / work_per_row, |row, gains| ranking.take(row, gains))
}

/// Takes the `affordable` best rows one by one. `take` deducts a row's new tuples from the gains of
/// the rows that hold them.
fn rank(
    problem: &CoveringProblem,
    row_count: usize,
    affordable: usize,
    mut take: impl FnMut(usize, &mut [u32]),
) -> Vec<RankedRow> {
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
                order.push(RankedRow { row, gain: most as usize });
                take(row, &mut gains);
            } else {
                waiting.push(row);
            }
        }
    }
    waiting.sort_by_key(|&row| Reverse(gains[row]));
    order.extend(waiting.into_iter().map(|row| RankedRow { row, gain: gains[row] as usize }));
    order
}

/// Finds the rows that hold a tuple by bit sets, which suits tables with many sets of columns.
struct BitSetRanking<'a> {
    problem: &'a CoveringProblem,
    table: IndexedTable,
    /// The rows ranked so far. The first few hold most tuples, so a look-up seldom goes far.
    taken: IndexedTable,
    /// For each word of rows, the gain that they are about to lose.
    losses: Vec<RowCounters>,
}

impl<'a> BitSetRanking<'a> {
    fn new(problem: &'a CoveringProblem, rows: &[Row]) -> Self {
        let table = IndexedTable::new(&problem.levels, rows);
        let taken = IndexedTable::new(&problem.levels, &[]);
        Self { problem, losses: vec![RowCounters::default(); table.words()], table, taken }
    }

    /// Takes a row as the next in the order, and deducts its new tuples from the gains of all rows that hold
    /// them.
    fn take(&mut self, row: usize, gains: &mut [u32]) {
        let Self { problem, table, taken, losses } = self;
        let cell = |&column: &u16| (usize::from(column), table.row(row)[usize::from(column)]);
        let taken_with: Vec<&[u64]> =
            (0..table.width() as u16).map(|column| taken.rows_with(cell(&column))).collect();
        let mut taken_holders = Vec::new();
        let mut holders = Vec::new();
        for group in problem.sets.prefix_groups() {
            taken.intersect(group.prefix.iter().map(cell), &mut taken_holders);
            holders.clear();
            for suffix in group.suffixes {
                if taken_holders
                    .iter()
                    .zip(taken_with[usize::from(*suffix)])
                    .any(|(prefix, suffix)| prefix & suffix != 0)
                {
                    continue;
                }
                if holders.is_empty() {
                    table.intersect(group.prefix.iter().map(cell), &mut holders);
                }
                for (word, (prefix, suffix)) in holders.iter().zip(table.rows_with(cell(suffix))).enumerate()
                {
                    if prefix & suffix == 0 {
                        continue;
                    }
                    losses[word].add(prefix & suffix);
                    if losses[word].is_full() {
                        losses[word].deduct_from(&mut gains[word * 64..]);
                    }
                }
            }
        }
        for (counters, gains) in losses.iter_mut().zip(gains.chunks_mut(64)) {
            if counters.added > 0 {
                counters.deduct_from(gains);
            }
        }
        taken.push(table.row(row));
    }
}

/// Counters for 64 rows, of one byte each. Adding to eight at once is several times faster than bit by bit.
#[derive(Clone, Default)]
struct RowCounters {
    /// Byte `b` of word `w` counts for row `8 * b + w`.
    bytes: [u64; 8],
    added: u8,
}

impl RowCounters {
    /// Counts one for each row whose bit is set in `rows`.
    fn add(&mut self, rows: u64) {
        const LOW_BIT_OF_EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        for (shift, bytes) in self.bytes.iter_mut().enumerate() {
            *bytes += (rows >> shift) & LOW_BIT_OF_EACH_BYTE;
        }
        self.added += 1;
    }

    /// Whether one more addition could overflow a counter.
    fn is_full(&self) -> bool {
        self.added == u8::MAX
    }

    /// Subtracts the counts from `gains`, and starts again from zero.
    fn deduct_from(&mut self, gains: &mut [u32]) {
        for (word, bytes) in std::mem::take(self).bytes.into_iter().enumerate() {
            for (byte, count) in bytes.to_le_bytes().into_iter().enumerate() {
                gains[8 * byte + word] -= u32::from(count);
            }
        }
    }
}
