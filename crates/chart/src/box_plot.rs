//! Tukey's box plots for an HTML page, one in each row.

use casewright_text::three_digits;

use crate::axes::{self, LABEL_HEIGHT};
use crate::scale::{Scale, Spacing};
use crate::series::{CHARACTER_WIDTH, CHART_WIDTH, ChartSeries, MARGIN, label_width};
use crate::svg::{Pixel, Svg, TextAnchor};

const ROW_HEIGHT: f64 = 18.0;
const BOX_HEIGHT: f64 = 12.0;
/// A whisker reaches the last value within this many lengths of the box. Values beyond it are outliers.
const WHISKER_REACH: f64 = 1.5;
const OUTLIER_RADIUS: f64 = 1.8;

/// The values behind one box, with their quartiles.
pub struct Distribution<'a> {
    pub values: &'a [f64],
    pub lower_quartile: f64,
    pub median: f64,
    pub upper_quartile: f64,
    /// A few words to stand at the right end of the row.
    pub remark: Option<String>,
}

/// Boxes above each other, over one horizontal axis.
pub struct BoxPlot<'a> {
    /// The rows from top to bottom. One without a distribution stays empty.
    pub rows: Vec<ChartSeries<Option<Distribution<'a>>>>,
    /// Whether the values are percentages, which never get a logarithmic axis.
    pub is_percentage: bool,
}

impl Distribution<'_> {
    /// Draws the box, its whiskers and its outliers around the height `y`.
    fn draw(&self, svg: &mut Svg, scale: &Scale, y: f64) {
        let at = |value: f64| Pixel { x: scale.pixel(value), y };
        let reach = WHISKER_REACH * (self.upper_quartile - self.lower_quartile);
        let fences = self.lower_quartile - reach..=self.upper_quartile + reach;
        let (inside, outliers): (Vec<f64>, Vec<f64>) =
            self.values.iter().partition(|value| fences.contains(value));
        let least = inside.iter().copied().fold(self.lower_quartile, f64::min);
        let greatest = inside.iter().copied().fold(self.upper_quartile, f64::max);
        svg.line("whisker", &[at(least), at(self.lower_quartile)]);
        svg.line("whisker", &[at(self.upper_quartile), at(greatest)]);

        let top = y - BOX_HEIGHT / 2.0;
        let left = scale.pixel(self.lower_quartile);
        svg.rectangle(Pixel { x: left, y: top }, scale.pixel(self.upper_quartile) - left, BOX_HEIGHT);
        let x = scale.pixel(self.median);
        svg.line("median", &[Pixel { x, y: top }, Pixel { x, y: top + BOX_HEIGHT }]);
        for outlier in outliers {
            svg.dot(at(outlier), OUTLIER_RADIUS);
        }
    }

    fn describe(&self) -> String {
        let [median, lower, upper] =
            [self.median, self.lower_quartile, self.upper_quartile].map(three_digits);
        format!("median {median}, quartiles {lower} and {upper}")
    }
}

impl BoxPlot<'_> {
    /// Draws the chart, unless it has no values.
    pub fn to_svg(&self) -> Option<Svg> {
        let distributions = self.rows.iter().filter_map(|row| row.data.as_ref());
        let values: Vec<f64> =
            distributions.clone().flat_map(|distribution| distribution.values).copied().collect();
        if values.is_empty() {
            return None;
        }
        let remarks = distributions.filter_map(|distribution| distribution.remark.as_ref());
        let remark_width =
            remarks.map(|remark| remark.chars().count()).max().unwrap_or(0) as f64 * CHARACTER_WIDTH;
        let left = label_width(&self.rows) + 2.0 * MARGIN;
        let bottom = MARGIN + self.rows.len() as f64 * ROW_HEIGHT;
        let spacing = if self.is_percentage { Spacing::Linear } else { Spacing::suiting(&values) };
        let scale = Scale::new(&values, spacing, left, CHART_WIDTH - 3.0 * MARGIN - remark_width);

        let mut chart = Svg::default();
        axes::horizontal(&mut chart, &scale, &scale.ticks(), MARGIN, bottom);
        for (index, row) in self.rows.iter().enumerate() {
            let Some(distribution) = &row.data else { continue };
            let y = MARGIN + (index as f64 + 0.5) * ROW_HEIGHT;
            let mut shapes = Svg::default();
            shapes.tooltip(&format!("{}: {}", row.label, distribution.describe()));
            shapes.text(Pixel { x: left - MARGIN, y }, TextAnchor::End, &row.short_label());
            distribution.draw(&mut shapes, &scale, y);
            if let Some(text) = &distribution.remark {
                let mut remark = Svg::default();
                remark.text(Pixel { x: CHART_WIDTH - MARGIN, y }, TextAnchor::End, text);
                shapes.group("remark", remark);
            }
            row.add_to(&mut chart, shapes);
        }
        Some(chart.into_inline_picture("boxes", CHART_WIDTH, bottom + LABEL_HEIGHT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_beyond_the_whiskers_are_dots() {
        let distribution = Distribution {
            values: &[1.0, 4.0, 5.0, 6.0, 20.0],
            lower_quartile: 4.0,
            median: 5.0,
            upper_quartile: 6.0,
            remark: Some("2 failed".into()),
        };
        let rows = vec![ChartSeries { label: "tabu".into(), class: "c0".into(), data: Some(distribution) }];

        let svg = BoxPlot { rows, is_percentage: false }.to_svg().unwrap().to_string();

        assert_eq!(svg.matches("<circle").count(), 1);
        assert!(svg.contains("tabu: median 5, quartiles 4 and 6") && svg.contains(">2 failed<"));
    }
}
