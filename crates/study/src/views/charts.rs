//! Box plots and line charts as SVG, which the page's style sheet colours.

use std::fmt;

use html_escape::encode_text as text;

use super::words::number;
use crate::results::Sample;
use crate::stats::describe;

const WIDTH: f64 = 600.0;
const PLOT_HEIGHT: f64 = 240.0;
const ROW_HEIGHT: f64 = 18.0;
const MARGIN: f64 = 10.0;
/// About the mean, in the charts' type.
const CHARACTER_WIDTH: f64 = 6.8;
const MAX_LABEL: usize = 24;
/// An axis is logarithmic once its ends differ by this factor.
const LOGARITHMIC_FACTOR: f64 = 30.0;
const TICKS: f64 = 5.0;

/// Markup, in which all text is escaped.
pub struct Svg(String);

impl fmt::Display for Svg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub struct Series<T> {
    pub label: String,
    /// One of the style sheet's colours.
    pub class: String,
    pub data: T,
}

struct Scale {
    /// The values at its ends, as powers of ten if it is logarithmic, and where those are drawn.
    ends: [f64; 2],
    pixels: [f64; 2],
    is_logarithmic: bool,
}

impl Scale {
    fn new(
        values: impl Iterator<Item = f64> + Clone,
        may_be_logarithmic: bool,
        pixels: [f64; 2],
    ) -> Option<Self> {
        let (low, high) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
        let is_logarithmic = may_be_logarithmic && low > 0.0 && high >= LOGARITHMIC_FACTOR * low;
        let [low, high] = [low, high].map(|end| if is_logarithmic { end.log10() } else { end });
        let room = if high > low { (high - low) * 0.03 } else { low.abs().max(1.0) * 0.01 };
        Some(Self { ends: [low - room, high + room], pixels, is_logarithmic })
    }

    fn at(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.log10() } else { value };
        let pixel = self.pixels[0]
            + (value - self.ends[0]) / (self.ends[1] - self.ends[0]) * (self.pixels[1] - self.pixels[0]);
        (pixel * 10.0).round() / 10.0
    }

    /// Round values, each with its pixel and its label.
    fn ticks(&self) -> Vec<(f64, String)> {
        let rough = (self.ends[1] - self.ends[0]) / TICKS;
        let power = 10_f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power).into_iter().find(|&step| step >= rough * 0.8);
        let step = step.unwrap_or(rough).max(if self.is_logarithmic { 1.0 } else { 0.0 });
        let tick = |index: i64| {
            let value =
                if self.is_logarithmic { 10_f64.powf(index as f64 * step) } else { index as f64 * step };
            let decimals = -(if self.is_logarithmic { value } else { step }.log10() + 1e-9).floor();
            let label = match value {
                _ if (1.0..=6.0).contains(&decimals) => format!("{value:.*}", decimals as usize),
                1e6..1e12 if self.is_logarithmic || step >= 1e5 => format!("{} M", number(value / 1e6)),
                _ => number(value),
            };
            (self.at(value), label)
        };
        ((self.ends[0] / step).ceil() as i64..=(self.ends[1] / step).floor() as i64).map(tick).collect()
    }

    fn horizontal_axis(&self, bottom: f64) -> String {
        let tick = |(x, label): (f64, String)| {
            format!(
                r#"<line x1="{x}" x2="{x}" y1="{MARGIN}" y2="{bottom}"/><text x="{x}" y="{}" text-anchor="middle">{label}</text>"#,
                bottom + 15.0
            )
        };
        self.ticks().into_iter().map(tick).collect()
    }
}

impl<T> Series<T> {
    fn short_label(&self) -> String {
        let mut label: String = self.label.chars().take(MAX_LABEL).collect();
        label.extend((label != self.label).then_some('…'));
        label
    }

    fn group(&self, hint: &str, shapes: &str) -> String {
        format!(r#"<g class="series {}"><title>{}{hint}</title>{shapes}</g>"#, self.class, text(&self.label))
    }
}

fn label_width<T>(all: &[Series<T>]) -> f64 {
    all.iter().map(|series| series.short_label().chars().count()).max().unwrap_or(0) as f64 * CHARACTER_WIDTH
}

fn frame(class: &str, height: f64, axes: &str, series: &str) -> Svg {
    Svg(format!(
        r#"<svg class="{class}" viewBox="0 0 {WIDTH} {height}" role="img"><g class="axis">{axes}</g>{series}</svg>"#
    ))
}

/// Tukey's box plots, one a row: whiskers reach the last values within one and a half boxes, and the rest are dots.
pub fn boxes(rows: &[Series<&Sample>], is_percentage: bool) -> Option<Svg> {
    let (left, bottom) = (label_width(rows) + 2.0 * MARGIN, MARGIN + rows.len() as f64 * ROW_HEIGHT);
    let values = rows.iter().flat_map(|row| row.data.values.iter().copied());
    let remarks = if rows.iter().any(|row| row.data.censored > 0) { 9.0 * CHARACTER_WIDTH } else { 0.0 };
    let scale = Scale::new(values, !is_percentage, [left, WIDTH - 3.0 * MARGIN - remarks])?;
    let row = |(row, position): (&Series<&Sample>, u32)| {
        let y = MARGIN + (f64::from(position) + 0.5) * ROW_HEIGHT;
        let [_, lower, median, upper, _] = describe(&row.data.values, 0.05)?.quartiles;
        let fences = lower - 1.5 * (upper - lower)..=upper + 1.5 * (upper - lower);
        let (near, far): (Vec<f64>, Vec<f64>) =
            row.data.values.iter().partition(|value| fences.contains(value));
        let whiskers =
            [near.iter().copied().fold(lower, f64::min), near.iter().copied().fold(upper, f64::max)];
        let hint = format!(": median {}, quartiles {} and {}", number(median), number(lower), number(upper));
        let [first, lower, median, upper, last] =
            [whiskers[0], lower, median, upper, whiskers[1]].map(|value| scale.at(value));
        let mut shapes = format!(
            r#"<text x="{:.1}" y="{}" text-anchor="end">{}</text><path class="whisker" d="M{first} {y}H{lower}M{upper} {y}H{last}"/><rect x="{lower}" y="{top}" width="{:.1}" height="12"/><path class="median" d="M{median} {top}v12"/>"#,
            left - MARGIN,
            y + 4.0,
            text(&row.short_label()),
            upper - lower,
            top = y - 6.0,
        );
        shapes.extend(
            far.iter().map(|&value| format!(r#"<circle cx="{}" cy="{y}" r="1.8"/>"#, scale.at(value))),
        );
        if let failed @ 1.. = row.data.censored {
            let (x, y) = (WIDTH - MARGIN, y + 4.0);
            shapes +=
                &format!(r#"<text class="remark" x="{x}" y="{y}" text-anchor="end">{failed} failed</text>"#);
        }
        Some(row.group(&hint, &shapes))
    };
    let series: String = rows.iter().zip(0..).filter_map(row).collect();
    Some(frame("boxes", bottom + 22.0, &scale.horizontal_axis(bottom), &series))
}

/// Lines with a legend. The first is drawn on top. With `is_scattered`, only the points are drawn.
pub fn lines(
    all: &[Series<Vec<(f64, f64)>>],
    x_label: &str,
    is_percentage: bool,
    is_scattered: bool,
) -> Option<Svg> {
    let line_height = 14.0;
    let bottom = MARGIN + PLOT_HEIGHT.max(all.len() as f64 * line_height - 30.0);
    let (left, right) = (62.0, WIDTH - label_width(all) - 44.0);
    let points = all.iter().flat_map(|series| series.data.iter().copied());
    let x_scale = Scale::new(points.clone().map(|(x, _)| x), true, [left, right])?;
    let y_scale = Scale::new(points.map(|(_, y)| y), !is_percentage, [bottom, MARGIN])?;
    let mut axes = x_scale.horizontal_axis(bottom);
    axes.extend(y_scale.ticks().into_iter().map(|(y, label)| {
        format!(
            r#"<line x1="{left}" x2="{right:.1}" y1="{y}" y2="{y}"/><text x="{}" y="{:.1}" text-anchor="end">{label}</text>"#,
            left - 5.0,
            y + 4.0
        )
    }));
    axes += &format!(
        r#"<text x="{:.1}" y="{}" text-anchor="middle">{}</text>"#,
        (left + right) / 2.0,
        bottom + 32.0,
        text(x_label)
    );
    let line = |(position, series): (usize, &Series<Vec<(f64, f64)>>)| {
        let (x, y) = (right.round() + 12.0, MARGIN + 6.0 + position as f64 * line_height);
        let points = series.data.iter().map(|&(x, y)| (x_scale.at(x), y_scale.at(y)));
        let mut shapes = match is_scattered {
            true => points
                .chain([(x + 9.0, y)])
                .map(|(x, y)| format!(r#"<circle cx="{x}" cy="{y}" r="3"/>"#))
                .collect(),
            false => {
                let steps = points
                    .enumerate()
                    .map(|(index, (x, y))| format!("{}{x} {y}", if index == 0 { "M" } else { "L" }));
                format!(r#"<path class="line" d="M{x} {y}h18{}"/>"#, steps.collect::<String>())
            }
        };
        shapes +=
            &format!(r#"<text x="{}" y="{}">{}</text>"#, x + 23.0, y + 4.0, text(&series.short_label()));
        series.group("", &shapes)
    };
    Some(frame("lines", bottom + 40.0, &axes, &all.iter().enumerate().rev().map(line).collect::<String>()))
}
