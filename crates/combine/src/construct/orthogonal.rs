//! Orthogonal arrays, which hold each tuple exactly once and so are optimal.

use super::digits;
use super::field::GaloisField;
use crate::{Level, Row};

/// Bush's array: a row for each polynomial of degree below `strength`, a column for each point.
pub fn array(field: &GaloisField, strength: usize, columns: usize) -> Option<Vec<Row>> {
    let unit = |position: usize| (0..strength).map(|index| Level::from(index == position)).collect::<Row>();
    let powers =
        |x| std::iter::successors(Some(1), move |&power| Some(field.multiply(power, x))).take(strength);
    let mut points: Vec<Row> = (0..field.order as Level).map(|x| powers(x).collect()).collect();
    points.push(unit(strength - 1));
    if strength == 3 && field.order.is_multiple_of(2) {
        points.push(unit(1));
    }
    (columns <= points.len()).then(|| span(field, &points[..columns]).collect())
}

/// A row for each vector of the field's space, which holds its dot products with `points`. Columns whose
/// points are independent get every tuple.
pub fn span(field: &GaloisField, points: &[Row]) -> impl Iterator<Item = Row> {
    let dimension = points[0].len();
    (0..field.order.pow(dimension as u32)).map(move |index| {
        let vector = digits(index, field.order, dimension);
        points.iter().map(|point| field.dot(&vector, point)).collect()
    })
}

/// An array whose strength is one less than its number of columns. The last column is the sum of the others.
/// The `levels` may differ, and come largest first.
pub fn zero_sum(levels: &[usize]) -> Vec<Row> {
    let (&last, others) = levels.split_last().expect("there is a column");
    let row = |mut index: usize| {
        let mut row = Row::new();
        for count in others {
            row.push((index % count) as Level);
            index /= count;
        }
        row.push((row.iter().map(|&level| usize::from(level)).sum::<usize>() % last) as Level);
        row
    };
    (0..others.iter().product()).map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::super::{ArrayShape, assert_covers};
    use super::*;

    #[test]
    fn the_widest_arrays_cover() {
        for (strength, columns, levels) in [(2, 10, 9), (3, 6, 4), (3, 10, 8), (3, 8, 7), (4, 6, 5)] {
            let field = GaloisField::new(levels);
            assert_covers(
                &array(&field, strength, columns).unwrap(),
                ArrayShape { strength, columns, levels },
            );
            assert_eq!(array(&field, strength, columns + 1), None);
        }
        assert_covers(&zero_sum(&[6; 4]), ArrayShape { strength: 3, columns: 4, levels: 6 });
    }
}
