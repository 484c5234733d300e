//! Which kind of growth fits the costs at several sizes.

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
}

/// A rise by a higher power of the size than this is more than cubic.
const STEEPEST_POWER: f64 = 3.5;
/// Costs that differ by less than this factor are the same.
const FLAT: f64 = 1.05;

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

    /// The squared relative error of the best `a + b * f(size)`.
    fn misfit(self, points: &[(f64, f64)]) -> f64 {
        let rows: Vec<[f64; 2]> =
            points.iter().map(|&(size, cost)| [1.0 / cost, self.at(size) / cost]).collect();
        let sum = |term: &dyn Fn(&[f64; 2]) -> f64| rows.iter().map(term).sum::<f64>();
        let (uu, uv, vv, u, v) = (
            sum(&|[u, _]| u * u),
            sum(&|[u, v]| u * v),
            sum(&|[_, v]| v * v),
            sum(&|[u, _]| *u),
            sum(&|[_, v]| *v),
        );
        let (a, b) = ((u * vv - v * uv) / (uu * vv - uv * uv), (v * uu - u * uv) / (uu * vv - uv * uv));
        sum(&|[u, v]| (a * u + b * v - 1.0).powi(2))
    }
}

/// How far the logarithms of the costs are from a straight line over `scale(size)`.
fn scatter(points: &[(f64, f64)], scale: impl Fn(f64) -> f64) -> f64 {
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        points.iter().map(|&(size, cost)| term(scale(size), cost.ln())).sum::<f64>() / points.len() as f64
    };
    let (x, y) = (mean(&|x, _| x), mean(&|_, y| y));
    mean(&|_, own| (own - y).powi(2))
        - mean(&|a, b| (a - x) * (b - y)).powi(2) / mean(&|own, _| (own - x).powi(2))
}

/// `points` are sizes and costs, in the order of the sizes. If `is_cut_off`, the last cost is only a lower bound.
/// Gives none where they are too few to tell.
pub fn fit_growth(points: &[(u32, u64)], is_cut_off: bool) -> Option<Growth> {
    let mut points: Vec<(f64, f64)> =
        points.iter().map(|&(size, cost)| (size.into(), cost.max(1) as f64)).collect();
    let power = |pair: &[(f64, f64)]| (pair[1].1 / pair[0].1).ln() / (pair[1].0 / pair[0].0).ln();
    // A call that was stopped may be endless, which is no growth at all.
    points.truncate(points.len().saturating_sub(is_cut_off.into()));
    let [(_, first), _, .., (_, last)] = points[..] else { return None };
    if power(&points[points.len() - 2..]) > STEEPEST_POWER {
        // At small sizes a high power with its lower terms looks exponential too, so those are left out.
        let late = &points[(points.len() / 2).min(points.len().saturating_sub(4))..];
        let is_exponential = scatter(late, |size| size) * 2.0 < scatter(late, f64::ln);
        return Some(if is_exponential { Growth::Exponential } else { Growth::Steeper });
    }
    if last < first * FLAT {
        return Some(Growth::Constant);
    }
    let kinds = [Growth::Logarithmic, Growth::Linear, Growth::Linearithmic, Growth::Quadratic, Growth::Cubic];
    kinds.into_iter().min_by(|a, b| a.misfit(&points).total_cmp(&b.misfit(&points)))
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
    fn two_finished_sizes_tell_nothing() {
        assert_eq!(fit_growth(&[(8, 100), (16, 400)], false), None);
        assert_eq!(fit_growth(&[(4, 30), (8, 100), (16, 30_000)], true), None);
    }
}
