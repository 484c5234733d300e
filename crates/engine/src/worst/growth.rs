//! Which kind of growth fits the costs at several sizes.

/// How a cost grows with the size of the input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    Constant,
    Logarithmic,
    Linear,
    Linearithmic,
    Quadratic,
    Cubic,
    /// A higher power.
    Steeper,
    Exponential,
    /// No other kind fits.
    Unclear,
}

/// A rise by a higher power of the size than this is more than cubic.
const STEEPEST_POWER: f64 = 3.5;
/// Costs that differ by less than this factor are the same.
const FLAT: f64 = 1.05;
/// A kind fits if its curve is off by no more than this share, as the root of the mean square. It fits exactly within
/// the second share.
const TOLERANCE: f64 = 0.1;
const EXACT: f64 = 0.01;
/// Costs may rise faster than their kind's own curve by this power of the size.
const SPARE_POWER: f64 = 0.2;

impl Growth {
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Logarithmic => "logarithmic",
            Self::Linear => "linear",
            Self::Linearithmic => "n log n",
            Self::Quadratic => "quadratic",
            Self::Cubic => "cubic",
            Self::Steeper => "steeper than cubic",
            Self::Exponential => "exponential",
            Self::Unclear => "unclear",
        }
    }

    fn at(self, size: f64) -> f64 {
        match self {
            Self::Logarithmic => size.ln(),
            Self::Linearithmic => size * size.ln(),
            Self::Quadratic => size.powi(2),
            Self::Cubic => size.powi(3),
            _ => size,
        }
    }

    /// Whether it can account for the whole rise of the costs. A fit alone does not show that: with a large negative
    /// constant, a logarithm follows nearly any three points.
    fn explains_rise(self, (first_size, first): (f64, f64), (last_size, last): (f64, f64)) -> bool {
        // Loops often run over all items but one.
        let own_rise = self.at(last_size) / self.at((first_size - 1.0).max(1.1));
        last / first <= own_rise * (last_size / first_size).powf(SPARE_POWER)
    }

    /// The relative error of the best `a + b * f(size)`, as the root of the mean square.
    fn misfit(self, points: &[(f64, f64)]) -> f64 {
        let rows: Vec<[f64; 2]> =
            points.iter().map(|&(size, cost)| [1.0 / cost, self.at(size) / cost]).collect();
        let sum = |term: &dyn Fn(&[f64; 2]) -> f64| rows.iter().map(term).sum::<f64>();
        // These are the normal equations of least squares, solved by Cramer's rule.
        let uu = sum(&|[u, _]| u * u);
        let uv = sum(&|[u, v]| u * v);
        let vv = sum(&|[_, v]| v * v);
        let u = sum(&|[u, _]| *u);
        let v = sum(&|[_, v]| *v);
        let determinant = uu * vv - uv * uv;
        let a = (u * vv - v * uv) / determinant;
        let b = (v * uu - u * uv) / determinant;
        (sum(&|[u, v]| (a * u + b * v - 1.0).powi(2)) / points.len() as f64).sqrt()
    }
}

/// How far the logarithms of the costs are from a straight line over `scale(size)`.
fn scatter(points: &[(f64, f64)], scale: impl Fn(f64) -> f64) -> f64 {
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        points.iter().map(|&(size, cost)| term(scale(size), cost.ln())).sum::<f64>() / points.len() as f64
    };
    let x = mean(&|x, _| x);
    let y = mean(&|_, y| y);
    mean(&|_, own| (own - y).powi(2))
        - mean(&|a, b| (a - x) * (b - y)).powi(2) / mean(&|own, _| (own - x).powi(2))
}

/// The growth that fits some sizes and their costs, which are in the order of the sizes. If `is_cut_off`, the last cost
/// is only a lower bound. Gives none where the points are too few to tell.
pub fn fit_growth(points: &[(u32, u64)], is_cut_off: bool) -> Option<Growth> {
    let mut points: Vec<(f64, f64)> =
        points.iter().map(|&(size, cost)| (size.into(), cost.max(1) as f64)).collect();
    let power = |pair: &[(f64, f64)]| (pair[1].1 / pair[0].1).ln() / (pair[1].0 / pair[0].0).ln();
    // A call that was stopped may be endless, which is no growth at all.
    points.truncate(points.len().saturating_sub(is_cut_off.into()));
    let [first, _, .., last] = points[..] else { return None };
    if points.windows(2).any(|pair| pair[1].1 * FLAT < pair[0].1) {
        return Some(Growth::Unclear);
    }
    if power(&points[points.len() - 2..]) > STEEPEST_POWER {
        // One jump from a level stretch is a threshold in the code.
        if points[points.len() - 2].1 < first.1 * FLAT {
            return Some(Growth::Unclear);
        }
        // At small sizes a high power with its lower terms looks exponential too, so those are left out.
        let late = &points[(points.len() / 2).min(points.len().saturating_sub(4))..];
        let is_exponential = scatter(late, |size| size) * 2.0 < scatter(late, f64::ln);
        return Some(if is_exponential { Growth::Exponential } else { Growth::Steeper });
    }
    // Over a short range of sizes all kinds look alike.
    if last.0 < 2.0 * first.0 {
        return Some(Growth::Unclear);
    }
    if last.1 < first.1 * FLAT {
        return Some(Growth::Constant);
    }
    let fits = |kind: &Growth| {
        let misfit = kind.misfit(&points);
        let is_exact = misfit < EXACT && *kind != Growth::Logarithmic;
        is_exact || (misfit < TOLERANCE && kind.explains_rise(first, last))
    };
    let kinds = [Growth::Logarithmic, Growth::Linear, Growth::Linearithmic, Growth::Quadratic, Growth::Cubic];
    let best = kinds.into_iter().filter(fits).min_by(|a, b| a.misfit(&points).total_cmp(&b.misfit(&points)));
    Some(best.unwrap_or(Growth::Unclear))
}

#[cfg(test)]
mod tests {
    use super::{Growth, fit_growth};

    fn fit(cost: impl Fn(u64) -> u64) -> Option<Growth> {
        fit_growth(&[8, 16, 32, 64].map(|size| (size, cost(size.into()))), false)
    }

    #[test]
    fn lower_terms_do_not_hide_the_growth() {
        assert_eq!(fit(|_| 12), Some(Growth::Constant));
        assert_eq!(fit(|n| 5 + 3 * u64::from(n.ilog2())), Some(Growth::Logarithmic));
        assert_eq!(fit(|n| 200 + 3 * n), Some(Growth::Linear));
        assert_eq!(fit(|n| 4 * n * u64::from(n.ilog2()) + 3 * n), Some(Growth::Linearithmic));
        assert_eq!(fit(|n| 2 * n * n + 5 * n + 30), Some(Growth::Quadratic));
        assert_eq!(fit(|n| n * n * n + n * n), Some(Growth::Cubic));
        assert_eq!(fit(|n| n.pow(5) + 900), Some(Growth::Steeper));
        assert_eq!(fit(|n| 100 + (1 << (n / 2))), Some(Growth::Exponential));
    }

    #[test]
    fn a_high_power_is_not_exponential_at_small_sizes() {
        let choose_six = |n: u32| (n, (1..=6).fold(40, |ways, k| ways * (u64::from(n) + k) / k));
        assert_eq!(fit_growth(&(3..18).map(choose_six).collect::<Vec<_>>(), false), Some(Growth::Steeper));
    }

    #[test]
    fn a_kind_has_to_account_for_the_whole_rise() {
        let fit = |costs: [u64; 3]| fit_growth(&[(16, costs[0]), (32, costs[1]), (64, costs[2])], false);
        assert_eq!(fit([330, 665, 1130]), Some(Growth::Linear));
        assert_eq!(fit([100, 500, 900]), Some(Growth::Unclear));
        assert_eq!(fit([6, 22, 54]), Some(Growth::Linear));
        assert_eq!(fit([120, 496, 2016]), Some(Growth::Quadratic));
    }

    #[test]
    fn costs_that_follow_no_curve_are_unclear() {
        for costs in [[100, 5000, 100], [900, 500, 100], [100, 100, 90_000], [100, 400, 400]] {
            let points = [(16, costs[0]), (32, costs[1]), (64, costs[2])];
            assert_eq!(fit_growth(&points, false), Some(Growth::Unclear), "{costs:?}");
        }
        assert_eq!(fit_growth(&[(62, 620), (63, 630), (64, 640)], false), Some(Growth::Unclear));
    }

    #[test]
    fn two_finished_sizes_tell_nothing() {
        assert_eq!(fit_growth(&[(8, 100), (16, 400)], false), None);
        assert_eq!(fit_growth(&[(4, 30), (8, 100), (16, 30_000)], true), None);
    }
}
