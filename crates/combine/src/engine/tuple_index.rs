//! For each set of columns, the rows that share each tuple.
//!
//! In a long table of few columns a tuple has only a few rows, and these lists are much shorter
//! than the bit sets of a [`IndexedTable`](super::Table).

use super::sets::Sets;
use crate::Row;

/// An index from rows to their tuples, and from tuples to the rows that hold them.
pub struct TupleIndex {
    set_count: usize,
    /// Row by row, the number of the row's tuple in each set.
    tuples: Vec<u32>,
    /// The rows of each tuple in turn.
    holders: Vec<u32>,
    /// Where each tuple's rows start in `holders`, and where the last ones end.
    starts: Vec<u32>,
}

impl TupleIndex {
    /// Indexes the tuples that `rows` have in `sets`. The number of rows times that of the sets must fit in
    /// 32 bits.
    pub fn new(sets: &Sets, rows: &[Row]) -> Self {
        let set_count = sets.count();
        let tuples = vec![0; rows.len() * set_count];
        let mut index = Self { set_count, tuples, holders: Vec::new(), starts: Vec::new() };
        let mut sorted: Vec<u32> = (0..rows.len() as u32).collect();
        let mut set = 0;
        for group in sets.prefix_groups() {
            for &suffix in group.suffixes {
                let columns = [group.prefix, &[suffix]].concat();
                let level = |row: u32, column: u16| rows[row as usize][usize::from(column)];
                for &column in &columns {
                    sorted.sort_by_cached_key(|&row| level(row, column));
                }
                let share_tuple =
                    |&a: &u32, &b: &u32| columns.iter().all(|&column| level(a, column) == level(b, column));
                for holders in sorted.chunk_by(share_tuple) {
                    index.add_tuple(set, holders);
                }
                set += 1;
            }
        }
        index.starts.push(index.holders.len() as u32);
        index
    }

    fn add_tuple(&mut self, set: usize, holders: &[u32]) {
        for &row in holders {
            self.tuples[row as usize * self.set_count + set] = self.starts.len() as u32;
        }
        self.starts.push(self.holders.len() as u32);
        self.holders.extend_from_slice(holders);
    }

    pub fn tuple_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn tuples_of(&self, row: usize) -> impl Iterator<Item = usize> {
        self.tuples[row * self.set_count..][..self.set_count].iter().map(|&tuple| tuple as usize)
    }

    pub fn holders_of(&self, tuple: usize) -> impl Iterator<Item = usize> {
        let places = self.starts[tuple] as usize..self.starts[tuple + 1] as usize;
        self.holders[places].iter().map(|&row| row as usize)
    }
}
