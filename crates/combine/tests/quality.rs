//! The sizes that the fixed effort reaches, over many seeds.

use std::collections::BTreeSet;

use casewright_combine::covering_array;

fn is_complete(rows: &[Vec<usize>], levels: &[usize], chosen: &[usize], strength: usize) -> bool {
    if chosen.len() == strength {
        let held: BTreeSet<Vec<usize>> =
            rows.iter().map(|row| chosen.iter().map(|&column| row[column]).collect()).collect();
        return held.len() == chosen.iter().map(|&column| levels[column]).product::<usize>();
    }
    let next = chosen.last().map_or(0, |last| last + 1);
    (next..levels.len()).all(|column| is_complete(rows, levels, &[chosen, &[column]].concat(), strength))
}

fn size(levels: &[usize], strength: usize, seed: u64) -> usize {
    let rows = covering_array(levels, strength, seed).unwrap();
    assert!(is_complete(&rows, levels, &[], strength), "{levels:?} at strength {strength}, seed {seed}");
    rows.len()
}

#[test]
fn proven_optima_are_reached_whatever_the_seed() {
    let cases: [(&[usize], usize, usize); 9] = [
        (&[2; 3], 2, 4),
        (&[2; 126], 2, 10),
        (&[9; 10], 2, 81),
        (&[4; 6], 3, 64),
        (&[5; 6], 4, 625),
        (&[6, 6, 5, 4], 3, 180),
        (&[2; 7], 6, 64),
        (&[5, 3, 3, 3, 3, 3, 3, 3, 3, 2, 2], 2, 15),
        (&[7, 1, 3], 1, 7),
    ];
    for (levels, strength, optimum) in cases {
        for seed in 0..10 {
            assert_eq!(
                size(levels, strength, seed),
                optimum,
                "{levels:?} at strength {strength}, seed {seed}"
            );
        }
    }
}

/// The best known sizes are from Colbourn's tables. A greedy table is a quarter to a half larger.
#[test]
fn searches_come_close_to_the_best_known_sizes() {
    let cases: [(&[usize], usize, usize); 4] =
        [(&[3; 6], 2, 12), (&[4; 6], 2, 19), (&[3; 13], 2, 15), (&[3; 6], 3, 33)];
    for (levels, strength, best) in cases {
        let sizes: Vec<usize> = (0..8).map(|seed| size(levels, strength, seed)).collect();
        assert!(
            sizes.iter().filter(|&&size| size <= best).count() >= 6,
            "{levels:?} at strength {strength}: {sizes:?}"
        );
    }
}

#[test]
fn a_strength_above_the_number_of_columns_gives_every_row() {
    assert_eq!(covering_array(&[2, 3], 5, 0).unwrap().len(), 6);
}

#[test]
fn impossible_shapes_are_errors() {
    for (levels, strength) in
        [(&[][..], 2), (&[2, 0], 2), (&[2, 2], 0), (&[2; 9], 7), (&[usize::MAX], 1), (&[50; 50], 5)]
    {
        assert!(covering_array(levels, strength, 0).is_err(), "{levels:?} at strength {strength}");
    }
}
