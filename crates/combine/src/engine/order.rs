//! Orders rows so that each covers the most tuples that the rows before it do not.

use std::cmp::Reverse;

use super::problem::Problem;
use super::table::Table;
use crate::Row;

/// Past this many operations the remaining rows are ranked by the gains known by then.
const MOST_WORK: usize = 2_000_000_000;

/// The rows after the given ones, best first, each with the number of tuples that it adds.
pub fn by_gain(problem: &Problem, rows: &[Row]) -> Vec<(usize, usize)> {
    let mut ranking = Ranking::new(problem, rows);
    let work_per_row =
        rows.len() / 4 + problem.sets.count() + problem.sets.fans().len() * ranking.table.words();
    // With one set every row adds one tuple.
    let affordable = if problem.sets.count() > 1 { MOST_WORK / work_per_row } else { 0 };
    (0..problem.given.len().min(affordable)).for_each(|row| ranking.take(row));
    let mut waiting: Vec<usize> = (problem.given.len()..rows.len()).collect();
    let mut order = Vec::new();
    let mut next = 0;
    let mut most = u32::MAX;
    while order.len() < affordable && !waiting.is_empty() {
        // Gains only fall, so the search for a row with the top gain goes on from the last one found.
        match waiting[next..].iter().position(|&row| ranking.gains[row] == most) {
            Some(offset) => {
                next += offset;
                let row = waiting.remove(next);
                order.push((row, most as usize));
                ranking.take(row);
            }
            None => (next, most) = (0, waiting.iter().map(|&row| ranking.gains[row]).max().unwrap_or(0)),
        }
    }
    waiting.sort_by_key(|&row| Reverse(ranking.gains[row]));
    order.extend(waiting.into_iter().map(|row| (row, ranking.gains[row] as usize)));
    order
}

struct Ranking<'a> {
    problem: &'a Problem,
    table: Table,
    /// The rows ranked so far. The first few hold most tuples, so a look-up seldom goes far.
    taken: Table,
    /// For each row, its tuples that no taken row holds.
    gains: Vec<u32>,
    /// For each word of rows, the gain that they are about to lose.
    losses: Vec<Tally>,
}

impl<'a> Ranking<'a> {
    fn new(problem: &'a Problem, rows: &[Row]) -> Self {
        let (table, taken) = (Table::new(&problem.levels, rows), Table::new(&problem.levels, &[]));
        let gains = vec![problem.sets.count() as u32; table.words() * 64];
        Self { problem, losses: vec![Tally::default(); table.words()], table, taken, gains }
    }

    fn take(&mut self, row: usize) {
        let Self { problem, table, taken, gains, losses } = self;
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
