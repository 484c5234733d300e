//! Rows, with a bit set for each level of each column that says which rows hold it.
//!
//! The rows that hold a tuple are the intersection of a few bit sets, so coverage needs no
//! storage for each tuple, and the whole state of a search stays in the processor's cache.

use crate::{Cell, Level, OPEN, Row};

/// A table that can tell quickly which of its rows hold a cell.
#[derive(Clone)]
pub struct IndexedTable {
    /// The levels, row by row.
    cells: Vec<Level>,
    rows: usize,
    /// The index of each column's first bit set, which is that of its open cells. Those of its levels follow.
    first_set: Vec<usize>,
    set_count: usize,
    bits: Vec<u64>,
    /// The words reserved for each bit set.
    stride: usize,
}

impl IndexedTable {
    pub fn new(levels: &[usize], rows: &[Row]) -> Self {
        let mut set_count = 0;
        let mut first_set = Vec::new();
        for count in levels {
            first_set.push(set_count);
            set_count += count + 1;
        }
        let stride = rows.len().div_ceil(64).max(1);
        let bits = vec![0; set_count * stride];
        let mut table = Self { cells: Vec::new(), rows: 0, first_set, set_count, bits, stride };
        for row in rows {
            table.push(row);
        }
        table
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.first_set.len()
    }

    /// The number of words in each bit set, which is at least one.
    pub fn words(&self) -> usize {
        self.rows.div_ceil(64).max(1)
    }

    pub fn row(&self, row: usize) -> &[Level] {
        &self.cells[row * self.width()..][..self.width()]
    }

    pub fn to_rows(&self) -> Vec<Row> {
        self.cells.chunks(self.width()).map(<[Level]>::to_vec).collect()
    }

    /// The *symbol* of a cell: a number below `symbol_count` that no other pair of a column and a level has.
    pub fn symbol(&self, (column, level): Cell) -> usize {
        const _: () = assert!(OPEN.wrapping_add(1) == 0);
        self.first_set[column] + usize::from(level.wrapping_add(1))
    }

    pub fn symbol_count(&self) -> usize {
        self.set_count
    }

    /// The rows that hold `cell`, whose level may be `OPEN`.
    pub fn rows_with(&self, cell: Cell) -> &[u64] {
        &self.bits[self.symbol(cell) * self.stride..][..self.words()]
    }

    /// One word of `rows_with`.
    pub fn word(&self, cell: Cell, word: usize) -> u64 {
        self.bits[self.symbol(cell) * self.stride + word]
    }

    /// One word of the set of all rows.
    pub fn word_of_all(&self, word: usize) -> u64 {
        first_rows(self.rows, word)
    }

    /// Writes the set of the rows that hold all of `cells` into `rows`.
    pub fn intersect(&self, cells: impl IntoIterator<Item = Cell>, rows: &mut Vec<u64>) {
        let mut cells = cells.into_iter();
        rows.clear();
        match cells.next() {
            Some(first) => rows.extend_from_slice(self.rows_with(first)),
            None => rows.extend((0..self.words()).map(|word| self.word_of_all(word))),
        }
        for cell in cells {
            for (rows, holders) in rows.iter_mut().zip(self.rows_with(cell)) {
                *rows &= holders;
            }
        }
    }

    fn flip(&mut self, row: usize, cell: Cell) {
        let index = self.symbol(cell) * self.stride + row / 64;
        self.bits[index] ^= 1 << (row % 64);
    }

    pub fn set(&mut self, row: usize, (column, level): Cell) {
        let index = row * self.width() + column;
        let old = std::mem::replace(&mut self.cells[index], level);
        self.flip(row, (column, old));
        self.flip(row, (column, level));
    }

    pub fn push(&mut self, row: &[Level]) {
        if self.rows == self.stride * 64 {
            let padding = std::iter::repeat_n(0, self.stride);
            let widened =
                self.bits.chunks(self.stride).flat_map(|set| set.iter().copied().chain(padding.clone()));
            self.bits = widened.collect();
            self.stride *= 2;
        }
        self.cells.extend_from_slice(row);
        for (column, &level) in row.iter().enumerate() {
            self.flip(self.rows, (column, level));
        }
        self.rows += 1;
    }

    /// Removes `row`; the last row takes its place.
    pub fn swap_remove(&mut self, row: usize) {
        let last = self.rows - 1;
        for column in 0..self.width() {
            let cell = (column, self.row(last)[column]);
            self.set(row, cell);
            self.flip(last, cell);
        }
        self.cells.truncate(last * self.width());
        self.rows = last;
    }
}

/// One word of the set of the first `count` rows.
pub fn first_rows(count: usize, word: usize) -> u64 {
    match count.saturating_sub(word * 64) {
        64.. => u64::MAX,
        rest => (1 << rest) - 1,
    }
}

/// The rows in the `word`th word of a bit set.
pub fn rows_in(word: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(word * 64 + bit)
    })
}
