//! Line plots as SVG: panels above each other, over one horizontal axis.

use html_escape::encode_text;

const WIDTH: f64 = 760.0;
const LEFT: f64 = 80.0;
const RIGHT: f64 = 730.0;
const TOP: f64 = 40.0;
/// A panel's legend, its plot, and the gap below.
const LEGEND: f64 = 24.0;
const PLOT: f64 = 120.0;
const GAP: f64 = 28.0;
const MAX_DOTS: usize = 24;
const MAX_LABEL_CHARS: usize = 44;
/// They differ for every kind of colour vision (Okabe and Ito, 2008).
const COLOURS: [&str; 4] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"];
const STYLE: &str = "text{font:12px sans-serif;fill:#222}.back{fill:#fff}.grid{stroke:#ddd}.mark{stroke:#d55e00;stroke-dasharray:4 3}\
@media(prefers-color-scheme:dark){text{fill:#ddd}.back{fill:#181818}.grid{stroke:#444}}";

pub struct Line {
    pub label: String,
    pub points: Vec<(f64, f64)>,
}

pub struct Plot<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub panels: Vec<Vec<Line>>,
    /// On both axes, so that a power of the size is a straight line.
    pub is_logarithmic: bool,
    /// A place on the horizontal axis, with its label.
    pub mark: Option<(f64, &'a str)>,
}

/// A number to five digits.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.4e}").parse().unwrap_or(value);
    if value != 0.0 && !(1e-4..1e8).contains(&value.abs()) {
        format!("{rounded:e}")
    } else {
        rounded.to_string()
    }
}

fn label(text: &str, most: usize) -> String {
    let kept: String = text.chars().filter(|c| !c.is_control()).take(most).collect();
    encode_text(&kept).into_owned() + if text.chars().count() > most { "..." } else { "" }
}

struct Axis {
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>, is_logarithmic: bool) -> Self {
        let scaled = values
            .map(|value| if is_logarithmic { value.max(1.0).log10() } else { value })
            .filter(|value| value.is_finite());
        let (low, high) = scaled
            .fold(None, |span: Option<(f64, f64)>, value| {
                Some(span.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
            })
            .unwrap_or_default();
        let room = if low == high { low.abs().max(2.0) / 2.0 } else { 0.0 };
        Self { low: low - room, high: high + room, is_logarithmic }
    }

    /// From 0 to 1. Halves keep the span of the largest doubles finite.
    fn share(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.max(1.0).log10() } else { value };
        (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0)
    }

    fn ticks(&self) -> Vec<f64> {
        let rough = self.high / 5.0 - self.low / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(rough);
        let step = if self.is_logarithmic { step.max(1.0) } else { step };
        let ticks = (0..7)
            .map(|count| ((self.low / step).ceil() + f64::from(count)) * step)
            .filter(|&tick| tick <= self.high + step * 1e-9);
        let mut ticks: Vec<f64> = ticks.collect();
        if ticks.len() < 2 {
            ticks = vec![self.low, self.high];
        }
        ticks
            .into_iter()
            .map(|tick| if self.is_logarithmic { 10f64.powf(tick).round() } else { tick + 0.0 })
            .collect()
    }
}

impl Plot<'_> {
    fn panel(&self, lines: &[Line], top: f64, x: &dyn Fn(f64) -> f64) -> String {
        let axis =
            Axis::over(lines.iter().flat_map(|line| &line.points).map(|point| point.1), self.is_logarithmic);
        let y = |value: f64| top + LEGEND + PLOT * (1.0 - axis.share(value));
        let mut svg = String::new();
        for tick in axis.ticks() {
            svg += &format!(
                "<path class=\"grid\" d=\"M{LEFT} {0:.1}H{RIGHT}\"/><text x=\"{1}\" y=\"{0:.1}\" dy=\"4\" text-anchor=\"end\">{2}</text>\n",
                y(tick),
                LEFT - 8.0,
                short(tick)
            );
        }
        for ((line, colour), index) in lines.iter().zip(COLOURS.iter().cycle()).zip(0..) {
            let points: Vec<(f64, f64)> = line
                .points
                .iter()
                .filter(|point| point.1.is_finite())
                .map(|&(at, value)| (x(at), y(value)))
                .collect();
            let path: String = points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
            let start = LEFT + f64::from(index) * (RIGHT - LEFT) / lines.len().max(2) as f64;
            svg += &format!(
                "<g stroke=\"{colour}\" stroke-width=\"2\" fill=\"none\"><polyline points=\"{path}\"/><path d=\"M{start:.1} {0}h16\"/></g><text x=\"{1:.1}\" y=\"{0}\" dy=\"4\">{2}</text>\n",
                top + 8.0,
                start + 22.0,
                label(&line.label, MAX_LABEL_CHARS)
            );
            let dots = points.iter().filter(|_| points.len() <= MAX_DOTS);
            svg.extend(
                dots.map(|(x, y)| format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{colour}\"/>")),
            );
        }
        svg
    }

    pub fn to_svg(&self) -> String {
        let places = || self.panels.iter().flatten().flat_map(|line| &line.points).map(|point| point.0);
        let axis = Axis::over(places(), self.is_logarithmic);
        let x = |value: f64| LEFT + (RIGHT - LEFT) * axis.share(value);
        let bottom = TOP + self.panels.len() as f64 * (LEGEND + PLOT + GAP) - GAP;
        let (height, title) = (bottom + 48.0, label(self.title, 110));
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" role=\"img\">\n<title>{title}</title>\n\
             <style>{STYLE}</style>\n<rect class=\"back\" width=\"100%\" height=\"100%\"/><text x=\"16\" y=\"22\">{title}</text>\n"
        );
        let mut ticks: Vec<f64> = if self.is_logarithmic { places().collect() } else { axis.ticks() };
        ticks.sort_by(f64::total_cmp);
        ticks.dedup();
        for tick in ticks.into_iter().filter(|tick| tick.fract() == 0.0) {
            svg += &format!(
                "<text x=\"{:.1}\" y=\"{}\" text-anchor=\"middle\">{tick}</text>\n",
                x(tick),
                bottom + 20.0
            );
        }
        svg += &format!(
            "<text x=\"{}\" y=\"{}\" text-anchor=\"middle\">{}</text>\n",
            (LEFT + RIGHT) / 2.0,
            bottom + 38.0,
            label(self.x_label, MAX_LABEL_CHARS)
        );
        svg.extend(
            self.panels
                .iter()
                .zip(0..)
                .map(|(lines, index)| self.panel(lines, TOP + f64::from(index) * (LEGEND + PLOT + GAP), &x)),
        );
        if let Some((at, text)) = self.mark {
            svg += &format!(
                "<path class=\"mark\" d=\"M{0:.1} {TOP}V{bottom}\"/><text x=\"{0:.1}\" y=\"{1}\" text-anchor=\"end\">{2}</text>\n",
                x(at),
                TOP - 2.0,
                label(text, MAX_LABEL_CHARS)
            );
        }
        svg + "</svg>\n"
    }
}
