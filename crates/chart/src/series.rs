//! The named data of the charts within an HTML page, and the measures that those charts share.

use crate::svg::{Svg, shortened};

/// The width of a chart within a page, before the page scales it.
pub(crate) const CHART_WIDTH: f64 = 600.0;
pub(crate) const MARGIN: f64 = 10.0;
/// The mean width of a character in the charts' type. It stands in for measuring a text.
pub(crate) const CHARACTER_WIDTH: f64 = 6.8;
const MAX_LABEL_CHARACTERS: usize = 24;

/// The data of one line or one box, with its name.
pub struct ChartSeries<T> {
    pub label: String,
    /// The class by which the page's style sheet colours it.
    pub class: String,
    pub data: T,
}

impl<T> ChartSeries<T> {
    /// The label as it is drawn. The tooltip has all of it.
    pub(crate) fn short_label(&self) -> String {
        shortened(&self.label, MAX_LABEL_CHARACTERS)
    }

    /// Adds the shapes of this series to a chart, in its colour.
    pub(crate) fn add_to(&self, chart: &mut Svg, shapes: Svg) {
        chart.group(&format!("series {}", self.class), shapes);
    }
}

/// The width of the longest label.
pub(crate) fn label_width<T>(all: &[ChartSeries<T>]) -> f64 {
    let characters = all.iter().map(|series| series.short_label().chars().count()).max().unwrap_or(0);
    characters as f64 * CHARACTER_WIDTH
}
