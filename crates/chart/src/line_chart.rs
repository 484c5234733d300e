//! Line charts and scatter plots for an HTML page, and the drawing of lines that `plot` shares.

use crate::axes::{self, LABEL_HEIGHT};
use crate::scale::{Scale, Spacing};
use crate::series::{CHART_WIDTH, ChartSeries, MARGIN, label_width};
use crate::svg::{Pixel, Svg, TextAnchor};

const PLOT_HEIGHT: f64 = 240.0;
/// The room for the labels of the vertical axis.
const LEFT: f64 = 62.0;
const LEGEND_ROW_HEIGHT: f64 = 14.0;
/// The length of the piece of line that stands before a label in a legend.
const SWATCH_WIDTH: f64 = 18.0;
const DOT_RADIUS: f64 = 3.0;

/// How the points of a series are drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum LineStyle {
    Line,
    Dots,
    LineAndDots,
}

impl LineStyle {
    pub(crate) fn draw(self, svg: &mut Svg, points: &[Pixel]) {
        if self != Self::Dots {
            svg.line("line", points);
        }
        if self != Self::Line {
            for &point in points {
                svg.dot(point, DOT_RADIUS);
            }
        }
    }

    /// Draws an entry of a legend, which starts at `at`: a sample of this style, and then the label.
    pub(crate) fn draw_legend_entry(self, svg: &mut Svg, at: Pixel, label: &str) {
        let after = |distance: f64| Pixel { x: at.x + distance, ..at };
        if self == Self::Dots {
            svg.dot(after(SWATCH_WIDTH / 2.0), DOT_RADIUS);
        } else {
            svg.line("line", &[at, after(SWATCH_WIDTH)]);
        }
        svg.text(after(SWATCH_WIDTH + 5.0), TextAnchor::Start, label);
    }
}

/// Where points of the form `(x, y)` are drawn. Those that are not finite have no place, and are left out.
pub(crate) fn pixels(points: &[(f64, f64)], x_scale: &Scale, y_scale: &Scale) -> Vec<Pixel> {
    let finite = points.iter().filter(|(x, y)| x.is_finite() && y.is_finite());
    finite.map(|&(x, y)| Pixel { x: x_scale.pixel(x), y: y_scale.pixel(y) }).collect()
}

/// Several series of points over the same two axes, with a legend on the right.
pub struct LineChart<'a> {
    /// The points of each series, as `(x, y)`. The first series is drawn on top.
    pub series: Vec<ChartSeries<Vec<(f64, f64)>>>,
    pub x_label: &'a str,
    /// Whether the heights are percentages, which never get a logarithmic axis.
    pub is_percentage: bool,
    pub style: LineStyle,
}

impl LineChart<'_> {
    /// Draws the chart, unless it has no points.
    pub fn to_svg(&self) -> Option<Svg> {
        let (xs, ys): (Vec<f64>, Vec<f64>) =
            self.series.iter().flat_map(|series| &series.data).copied().unzip();
        if xs.is_empty() {
            return None;
        }
        // A long legend may reach down beside the labels of the axis, before it makes the chart taller.
        let legend_height = self.series.len() as f64 * LEGEND_ROW_HEIGHT;
        let bottom = MARGIN + PLOT_HEIGHT.max(legend_height - 1.5 * LABEL_HEIGHT);
        let legend_left = CHART_WIDTH - label_width(&self.series) - SWATCH_WIDTH - 1.5 * MARGIN;
        let x_scale = Scale::new(&xs, Spacing::suiting(&xs), LEFT, legend_left - MARGIN);
        let y_spacing = if self.is_percentage { Spacing::Linear } else { Spacing::suiting(&ys) };
        let y_scale = Scale::new(&ys, y_spacing, bottom, MARGIN);

        let mut chart = Svg::default();
        axes::horizontal(&mut chart, &x_scale, &x_scale.ticks(), MARGIN, bottom);
        axes::horizontal_title(&mut chart, &x_scale, bottom, self.x_label);
        axes::vertical(&mut chart, &y_scale, &x_scale);
        for (index, series) in self.series.iter().enumerate().rev() {
            let mut shapes = Svg::default();
            shapes.tooltip(&series.label);
            self.style.draw(&mut shapes, &pixels(&series.data, &x_scale, &y_scale));
            let entry = Pixel { x: legend_left, y: MARGIN + (index as f64 + 0.5) * LEGEND_ROW_HEIGHT };
            self.style.draw_legend_entry(&mut shapes, entry, &series.short_label());
            series.add_to(&mut chart, shapes);
        }
        Some(chart.into_inline_picture("lines", CHART_WIDTH, bottom + 2.0 * LABEL_HEIGHT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(points: &[(f64, f64)], style: LineStyle) -> Option<String> {
        let series = vec![ChartSeries { label: "a<b".into(), class: "c0".into(), data: points.to_vec() }];
        let chart = LineChart { series, x_label: "runs", is_percentage: false, style };
        chart.to_svg().map(|svg| svg.to_string())
    }

    #[test]
    fn a_scatter_plot_has_a_dot_for_each_point_and_one_in_its_legend() {
        let svg = drawn(&[(1.0, 2.0), (3.0, 4.0)], LineStyle::Dots).unwrap();
        assert_eq!(svg.matches("<circle").count(), 3);
        assert!(svg.contains("<title>a&lt;b</title>") && !svg.contains(r#"class="line""#));
    }

    #[test]
    fn a_chart_without_points_is_not_drawn() {
        assert_eq!(drawn(&[], LineStyle::Line), None);
    }
}
