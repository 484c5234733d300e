//! Tests on ranks. Where nothing differs, p is 1.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal, StudentsT};

use super::TestResult;

// SciPy computes an exact p-value up to these sizes, and uses the normal approximation above them.
/// The largest size of the smaller sample for an exact Mann-Whitney test, which also needs no ties.
const EXACT_SAMPLE: usize = 8;
/// The most pairs for an exact Wilcoxon test without ties or zeros.
const EXACT_PAIRS: usize = 50;
/// The most pairs for an exact Wilcoxon test with them.
const EXACT_TIED_PAIRS: usize = 13;

/// The ranks of some values.
pub struct Midranks {
    /// The rank of each value, from 1 for the least. Equal values share the mean of their ranks.
    pub ranks: Vec<f64>,
    /// The term by which tests correct for ties: the sum of t³ - t over each group of t equal values.
    pub ties: f64,
}

pub fn midranks(values: &[f64]) -> Midranks {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut ranks = vec![0.0; values.len()];
    let mut ties = 0.0;
    let mut smaller_values = 0.0;
    for group in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let size = group.len() as f64;
        for &index in group {
            ranks[index] = smaller_values + (size + 1.0) / 2.0;
        }
        ties += size.powi(3) - size;
        smaller_values += size;
    }
    Midranks { ranks, ties }
}

/// The two-sided p-value of a normal statistic that is `excess` away from its mean.
fn normal_p(excess: f64, variance: f64) -> f64 {
    if variance > 0.0 { (2.0 * Normal::standard().sf(excess / variance.sqrt())).min(1.0) } else { 1.0 }
}

/// The chance that U is at most `most`, from the coefficients of the Gaussian binomial.
fn exact_u_tail(small: usize, large: usize, most: usize) -> f64 {
    let mut counts = vec![0_i128; most + 1];
    let mut all = 1.0;
    counts[0] = 1;
    for step in 1..=small {
        for u in (large + step..=most).rev() {
            counts[u] -= counts[u - large - step];
        }
        for u in step..=most {
            counts[u] += counts[u - step];
        }
        all *= (large + step) as f64 / step as f64;
    }
    counts.iter().sum::<i128>() as f64 / all
}

/// Mann-Whitney's U for the first of two samples. `ranks` are those of both, with its `count` values first.
fn u_statistic(ranks: &[f64], count: usize) -> f64 {
    ranks[..count].iter().sum::<f64>() - (count * (count + 1) / 2) as f64
}

/// Mann-Whitney's test on two samples that are not empty. The statistic is the first one's U.
pub fn mann_whitney(first: &[f64], second: &[f64]) -> TestResult {
    let Midranks { ranks, ties } = midranks(&[first, second].concat());
    let u = u_statistic(&ranks, first.len());
    let small = first.len().min(second.len());
    let large = first.len().max(second.len());
    let pairs = (small * large) as f64;
    let all = (small + large) as f64;
    let p = if ties == 0.0 && small <= EXACT_SAMPLE {
        (2.0 * exact_u_tail(small, large, u.min(pairs - u) as usize)).min(1.0)
    } else {
        normal_p((u - pairs / 2.0).abs() - 0.5, pairs / 12.0 * (all + 1.0 - ties / (all * (all - 1.0))))
    };
    TestResult { statistic: u, p }
}

/// Vargha and Delaney's A12: the chance that a value of the first sample is above one of the second. A tie
/// counts half.
pub fn vargha_delaney(first: &[f64], second: &[f64]) -> f64 {
    let ranks = midranks(&[first, second].concat()).ranks;
    u_statistic(&ranks, first.len()) / (first.len() * second.len()) as f64
}

/// The chance that the ranks which a coin picks add up to at most `most`.
fn exact_signed_tail(ranks: &[f64], most: f64) -> f64 {
    // Shared ranks end in a half, so all are doubled to make them whole.
    let most = (2.0 * most) as usize;
    let mut counts = vec![0_u64; most + 1];
    counts[0] = 1;
    for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for sum in (rank..=most).rev() {
            counts[sum] += counts[sum - rank];
        }
    }
    counts.iter().sum::<u64>() as f64 / 2.0_f64.powi(ranks.len() as i32)
}

/// The result of Wilcoxon's signed-rank test.
pub struct Wilcoxon {
    /// The test, whose statistic is the smaller of the two sums of ranks.
    pub test: TestResult,
    /// Whether the positive differences have the larger sum.
    pub favours_positive: bool,
}

/// Wilcoxon's signed-rank test on the differences of pairs. Differences of zero are left out.
pub fn wilcoxon(differences: &[f64]) -> Wilcoxon {
    let signed: Vec<f64> = differences.iter().copied().filter(|&difference| difference != 0.0).collect();
    let Midranks { ranks, ties } =
        midranks(&signed.iter().map(|difference| difference.abs()).collect::<Vec<_>>());
    let positive: f64 =
        ranks.iter().zip(&signed).filter(|(_, sign)| **sign > 0.0).map(|(rank, _)| rank).sum();
    let count = signed.len() as f64;
    let total = count * (count + 1.0) / 2.0;
    let statistic = positive.min(total - positive).abs();
    let is_plain = ties == 0.0 && signed.len() == differences.len();
    let exact_limit = if is_plain { EXACT_PAIRS } else { EXACT_TIED_PAIRS };
    let p = if differences.len() <= exact_limit {
        (2.0 * exact_signed_tail(&ranks, statistic)).min(1.0)
    } else {
        normal_p(total / 2.0 - statistic, (2.0 * total * (2.0 * count + 1.0) - ties / 2.0) / 24.0)
    };
    Wilcoxon { test: TestResult { statistic, p }, favours_positive: positive > total / 2.0 }
}

/// The result of Friedman's test.
pub struct Friedman {
    /// The mean rank of each treatment. The least value of a block has rank 1.
    pub mean_ranks: Vec<f64>,
    pub test: TestResult,
}

/// Friedman's test on blocks that each have a value for every treatment.
pub fn friedman(blocks: &[Vec<f64>]) -> Friedman {
    let mut sums = vec![0.0; blocks.first().map_or(0, Vec::len)];
    let mut ties = 0.0;
    for block in blocks {
        let ranked = midranks(block);
        for (sum, rank) in sums.iter_mut().zip(ranked.ranks) {
            *sum += rank;
        }
        ties += ranked.ties;
    }
    let count = blocks.len() as f64;
    let width = sums.len() as f64;
    let spread: f64 = sums.iter().map(|sum| (sum - count * (width + 1.0) / 2.0).powi(2)).sum();
    let scale = count * width * (width + 1.0) - ties / (width - 1.0);
    let statistic = if spread > 0.0 { 12.0 * spread / scale } else { 0.0 };
    let p = ChiSquared::new(width - 1.0).map_or(1.0, |distribution| distribution.sf(statistic));
    Friedman { mean_ranks: sums.iter().map(|sum| sum / count).collect(), test: TestResult { statistic, p } }
}

/// Spearman's rank correlation. There is none for fewer than three pairs, or if one side is constant.
pub fn spearman(first: &[f64], second: &[f64]) -> Option<TestResult> {
    let middle = (first.len() as f64 + 1.0) / 2.0;
    let freedom = first.len() as f64 - 2.0;
    let [first, second] = [first, second].map(|values| midranks(values).ranks);
    let product =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - middle) * (b - middle)).sum::<f64>();
    let rho = product(&first, &second) / (product(&first, &first) * product(&second, &second)).sqrt();
    if rho.is_nan() {
        return None;
    }
    let t = StudentsT::new(0.0, 1.0, freedom).ok()?;
    let p = if rho.abs() < 1.0 { 2.0 * t.sf(rho.abs() * (freedom / (1.0 - rho * rho)).sqrt()) } else { 0.0 };
    Some(TestResult { statistic: rho, p })
}
