//! Two axes, and the lines and marks between them.

use itertools::Itertools;
use plotters::prelude::{Color, RGBColor};

use super::Picture;
use super::axis::Axis;
use super::canvas::{CENTRED, Canvas, FAINT, FLUSH_LEFT, FLUSH_RIGHT, Point, drawing, text_width};

pub(super) const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 320.0;
/// The strip above the chart, where what is not finite is marked.
const TOP: f64 = 14.0;
const LEGEND_LINE: f64 = 18.0;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and then three more.
const COLOURS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(136, 136, 136),
];

pub(super) fn colour(series: usize) -> RGBColor {
    COLOURS[series % COLOURS.len()]
}

pub(super) struct Chart<'a, 'b> {
    canvas: &'a mut Canvas<'b>,
    axes: [Axis; 2],
    left: f64,
}

/// The picture of what `draw` draws between the axes, with the notes that it gives and a name for each colour.
pub(super) fn chart(
    axes: [Axis; 2],
    legend: &[&str],
    draw: impl FnOnce(&mut Chart<'_, '_>) -> Vec<String>,
) -> Picture {
    let widest = |ticks: &[(f64, String)]| ticks.iter().map(|(_, name)| text_width(name)).fold(0.0, f64::max);
    let x_ticks = axes[0].ticks((WIDTH / (widest(&axes[0].ticks(8.0)) + 20.0)).clamp(3.0, 8.0));
    let (y_ticks, overhang) = (axes[1].ticks(8.0), widest(&x_ticks) / 2.0);
    let left = (widest(&y_ticks) + 8.0).max(overhang).ceil() + 0.5;
    let (right, bottom) = (left + WIDTH, TOP + HEIGHT);
    let legend_width = legend.iter().map(|name| text_width(name) + 42.0).fold(overhang, f64::max);
    let size = (right + legend_width, (bottom + 22.0).max(TOP + LEGEND_LINE * legend.len() as f64));
    let (body, notes) = drawing(size, |canvas| {
        for (place, name) in &x_ticks {
            let x = left + place * WIDTH;
            canvas.line([(x, TOP), (x, bottom)], FAINT, 1.0);
            canvas.text(name, (x, bottom + 12.0), CENTRED);
        }
        for (place, name) in &y_ticks {
            let y = bottom - place * HEIGHT;
            canvas.line([(left, y), (right, y)], FAINT, 1.0);
            canvas.text(name, (left - 6.0, y), FLUSH_RIGHT);
        }
        canvas.outline((left, TOP), (right, bottom));
        for (series, name) in legend.iter().enumerate() {
            let y = TOP + LEGEND_LINE * (series as f64 + 0.5);
            canvas.line([(right + 12.0, y), (right + 32.0, y)], colour(series), 3.0);
            canvas.text(name, (right + 38.0, y), FLUSH_LEFT);
        }
        draw(&mut Chart { canvas, axes, left })
    });
    Picture::new(body, size, (left + WIDTH / 2.0, TOP + HEIGHT / 2.0), notes)
}

impl Chart<'_, '_> {
    fn pixel(&self, (x, y): Point) -> Point {
        (self.left + self.axes[0].place(x) * WIDTH, TOP + (1.0 - self.axes[1].place(y)) * HEIGHT)
    }

    /// A line through the points, broken wherever one is not finite.
    pub fn curve(&mut self, points: &[Point], colour: impl Color + Copy, width: f64) {
        for piece in points.split(|(_, y)| !y.is_finite()) {
            let pixels = piece.iter().map(|&point| self.pixel(point)).collect_vec();
            match pixels[..] {
                [] => {}
                [alone] => self.canvas.dot(alone, 2.0, colour),
                _ => self.canvas.line(pixels, colour, width),
            }
        }
    }

    /// A dot for each finite point. Those that would hide each other are drawn once.
    pub fn dots(&mut self, points: &[Point], colour: RGBColor) {
        let (radius, opacity) = if points.len() <= 300 { (3.5, 0.8) } else { (2.0, 0.45) };
        let finite = points.iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        let spot = |&(x, y): &Point| ((x / 2.0) as i32, (y / 2.0) as i32);
        for pixel in finite.map(|&point| self.pixel(point)).unique_by(spot).collect_vec() {
            self.canvas.dot(pixel, radius, colour.mix(opacity));
        }
    }

    /// A cross above the chart wherever a point has an x, but no finite y.
    pub fn crosses(&mut self, points: impl IntoIterator<Item = Point>, colour: RGBColor) {
        let lost = points.into_iter().filter(|(x, y)| x.is_finite() && !y.is_finite());
        let places = lost.map(|(x, _)| self.pixel((x, 1.0)).0).unique_by(|x| (x / 8.0) as i32);
        for x in places.collect_vec() {
            self.canvas.cross((x, TOP / 2.0 - 1.0), colour);
        }
    }
}
