//! Tests on ranks. Where nothing differs, p is 1.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal, StudentsT};

use super::Test;

/// The sizes up to which SciPy counts arrangements: the smaller sample without ties, and pairs without and with them.
const EXACT_SAMPLE: usize = 8;
const EXACT_PAIRS: usize = 50;
const EXACT_TIED_PAIRS: usize = 13;

/// Ranks from 1 for the least, which equal values share, and the sum of t³ - t over each t equal values.
pub fn midranks(values: &[f64]) -> (Vec<f64>, f64) {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut ties, mut below) = (vec![0.0; values.len()], 0.0, 0.0);
    for group in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let size = group.len() as f64;
        group.iter().for_each(|&index| ranks[index] = below + (size + 1.0) / 2.0);
        (ties, below) = (ties + size.powi(3) - size, below + size);
    }
    (ranks, ties)
}

fn normal_p(excess: f64, variance: f64) -> f64 {
    if variance > 0.0 { (2.0 * Normal::standard().sf(excess / variance.sqrt())).min(1.0) } else { 1.0 }
}

/// The chance that U is at most `most`, from the coefficients of the Gaussian binomial.
fn exact_u_tail(small: usize, large: usize, most: usize) -> f64 {
    let (mut counts, mut all) = (vec![0_i128; most + 1], 1.0);
    counts[0] = 1;
    for step in 1..=small {
        (large + step..=most).rev().for_each(|u| counts[u] -= counts[u - large - step]);
        (step..=most).for_each(|u| counts[u] += counts[u - step]);
        all *= (large + step) as f64 / step as f64;
    }
    counts.iter().sum::<i128>() as f64 / all
}

fn u_and_ties(first: &[f64], second: &[f64]) -> (f64, f64) {
    let ((ranks, ties), count) = (midranks(&[first, second].concat()), first.len());
    (ranks[..count].iter().sum::<f64>() - (count * (count + 1) / 2) as f64, ties)
}

/// Mann-Whitney's test on two samples that are not empty. The statistic is the first one's U.
pub fn mann_whitney(first: &[f64], second: &[f64]) -> Test {
    let (u, ties) = u_and_ties(first, second);
    let (small, large) = (first.len().min(second.len()), first.len().max(second.len()));
    let (pairs, all) = ((small * large) as f64, (small + large) as f64);
    let p = if ties == 0.0 && small <= EXACT_SAMPLE {
        (2.0 * exact_u_tail(small, large, u.min(pairs - u) as usize)).min(1.0)
    } else {
        normal_p((u - pairs / 2.0).abs() - 0.5, pairs / 12.0 * (all + 1.0 - ties / (all * (all - 1.0))))
    };
    Test { statistic: u, p }
}

/// Vargha and Delaney's A12: the chance that a value of the first sample is above one of the second. A tie counts half.
pub fn vargha_delaney(first: &[f64], second: &[f64]) -> f64 {
    u_and_ties(first, second).0 / (first.len() * second.len()) as f64
}

/// The chance that the ranks which a coin picks add up to at most `most`.
fn exact_signed_tail(ranks: &[f64], most: f64) -> f64 {
    // Doubled, shared ranks are whole too.
    let most = (2.0 * most) as usize;
    let mut counts = vec![0_u64; most + 1];
    counts[0] = 1;
    for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        (rank..=most).rev().for_each(|sum| counts[sum] += counts[sum - rank]);
    }
    counts.iter().sum::<u64>() as f64 / 2.0_f64.powi(ranks.len() as i32)
}

/// Wilcoxon's signed-rank test on the differences of pairs, with zeros left out. The statistic is the smaller sum
/// of ranks. Also gives whether the positive differences have the larger one.
pub fn wilcoxon(differences: &[f64]) -> (Test, bool) {
    let signed: Vec<f64> = differences.iter().copied().filter(|&difference| difference != 0.0).collect();
    let (ranks, ties) = midranks(&signed.iter().map(|difference| difference.abs()).collect::<Vec<_>>());
    let positive: f64 =
        ranks.iter().zip(&signed).filter(|(_, sign)| **sign > 0.0).map(|(rank, _)| rank).sum();
    let count = signed.len() as f64;
    let total = count * (count + 1.0) / 2.0;
    let statistic = positive.min(total - positive).abs();
    let is_plain = ties == 0.0 && signed.len() == differences.len();
    let p = if differences.len() <= if is_plain { EXACT_PAIRS } else { EXACT_TIED_PAIRS } {
        (2.0 * exact_signed_tail(&ranks, statistic)).min(1.0)
    } else {
        normal_p(total / 2.0 - statistic, (2.0 * total * (2.0 * count + 1.0) - ties / 2.0) / 24.0)
    };
    (Test { statistic, p }, positive > total / 2.0)
}

pub struct Friedman {
    /// For each treatment. The least value of a block has rank 1.
    pub mean_ranks: Vec<f64>,
    pub test: Test,
}

/// Friedman's test on blocks that each have a value for every treatment.
pub fn friedman(blocks: &[Vec<f64>]) -> Friedman {
    let (mut sums, mut ties) = (vec![0.0; blocks.first().map_or(0, Vec::len)], 0.0);
    for (ranks, own_ties) in blocks.iter().map(|block| midranks(block)) {
        sums.iter_mut().zip(ranks).for_each(|(sum, rank)| *sum += rank);
        ties += own_ties;
    }
    let (count, width) = (blocks.len() as f64, sums.len() as f64);
    let spread: f64 = sums.iter().map(|sum| (sum - count * (width + 1.0) / 2.0).powi(2)).sum();
    let scale = count * width * (width + 1.0) - ties / (width - 1.0);
    let statistic = if spread > 0.0 { 12.0 * spread / scale } else { 0.0 };
    let p = ChiSquared::new(width - 1.0).map_or(1.0, |distribution| distribution.sf(statistic));
    Friedman { mean_ranks: sums.iter().map(|sum| sum / count).collect(), test: Test { statistic, p } }
}

/// Spearman's rank correlation. None for fewer than three pairs, or if one side is constant.
pub fn spearman(first: &[f64], second: &[f64]) -> Option<Test> {
    let (middle, freedom) = ((first.len() as f64 + 1.0) / 2.0, first.len() as f64 - 2.0);
    let [first, second] = [first, second].map(|values| midranks(values).0);
    let product =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - middle) * (b - middle)).sum::<f64>();
    let rho = product(&first, &second) / (product(&first, &first) * product(&second, &second)).sqrt();
    let t = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| !rho.is_nan())?;
    let p = if rho.abs() < 1.0 { 2.0 * t.sf(rho.abs() * (freedom / (1.0 - rho * rho)).sqrt()) } else { 0.0 };
    Some(Test { statistic: rho, p })
}
