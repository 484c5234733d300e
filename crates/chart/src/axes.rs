//! Draws axes: a grid line and a label for each tick, all in groups of the class `axis`.

use crate::scale::{Scale, Tick};
use crate::svg::{Pixel, Svg, TextAnchor};

/// The height that the labels of a horizontal axis take below it, and so does its title.
pub(crate) const LABEL_HEIGHT: f64 = 20.0;
/// The gap between a vertical axis and its labels.
const LABEL_GAP: f64 = 6.0;

/// Draws a horizontal axis at `bottom`, with grid lines that reach up to `top`.
pub(crate) fn horizontal(svg: &mut Svg, scale: &Scale, ticks: &[Tick], top: f64, bottom: f64) {
    let mut axis = Svg::default();
    for tick in ticks {
        let x = scale.pixel(tick.value);
        axis.line("grid", &[Pixel { x, y: top }, Pixel { x, y: bottom }]);
        axis.text(Pixel { x, y: bottom + 0.6 * LABEL_HEIGHT }, TextAnchor::Middle, &tick.label);
    }
    svg.group("axis", axis);
}

/// Writes what a horizontal axis at `bottom` measures, below its labels.
pub(crate) fn horizontal_title(svg: &mut Svg, scale: &Scale, bottom: f64, title: &str) {
    let mut axis = Svg::default();
    let x = f64::midpoint(scale.low_pixel, scale.high_pixel);
    axis.text(Pixel { x, y: bottom + 1.5 * LABEL_HEIGHT }, TextAnchor::Middle, title);
    svg.group("axis", axis);
}

/// Draws a vertical axis at the left end of `across`, with grid lines that reach to its right end.
pub(crate) fn vertical(svg: &mut Svg, scale: &Scale, across: &Scale) {
    let mut axis = Svg::default();
    for tick in scale.ticks() {
        let y = scale.pixel(tick.value);
        axis.line("grid", &[Pixel { x: across.low_pixel, y }, Pixel { x: across.high_pixel, y }]);
        axis.text(Pixel { x: across.low_pixel - LABEL_GAP, y }, TextAnchor::End, &tick.label);
    }
    svg.group("axis", axis);
}
