//! Numbers as coloured cells.

use std::collections::BTreeMap;

use itertools::Itertools;
use plotters::prelude::{RGBColor, WHITE};

use super::canvas::{CENTRED, Canvas, INK, Lettering, Point};
use super::not_finite;

const BLUES: [[f64; 3]; 3] = [[250.0, 251.0, 253.0], [107.0, 174.0, 214.0], [8.0, 58.0, 122.0]];
const REDS: [[f64; 3]; 3] = [BLUES[0], [239.0, 138.0, 98.0], [140.0, 16.0, 32.0]];

/// From dark red at -1, through white at 0, to dark blue at 1.
pub(super) fn shade(strength: f64) -> RGBColor {
    let (stops, along) = (if strength < 0.0 { REDS } else { BLUES }, 2.0 * strength.abs());
    let first = usize::from(along > 1.0);
    let (from, to, share) = (stops[first], stops[first + 1], along - first as f64);
    let [red, green, blue] = std::array::from_fn(|k| (from[k] + share * (to[k] - from[k])).round() as u8);
    RGBColor(red, green, blue)
}

/// A colour that is on no scale, for a number that is not finite.
pub(super) fn warning(value: f64) -> Option<RGBColor> {
    (!value.is_finite()).then_some(if value.is_nan() { RGBColor(255, 0, 255) } else { RGBColor(0, 220, 0) })
}

pub(super) fn warning_note(values: &[f64]) -> Option<String> {
    let counts = not_finite(values.iter().copied())?;
    Some(counts.replace("NaN", "NaN (magenta)").replace("infinite", "infinite (green)"))
}

/// Writes in a cell, in whichever of black and white stands out.
pub(super) fn write_on(canvas: &mut Canvas<'_>, text: &str, at: Point, RGBColor(red, green, blue): RGBColor) {
    let brightness = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue);
    canvas.text(text, at, Lettering { colour: if brightness < 128.0 { WHITE } else { INK }, ..CENTRED });
}

/// The SVG of rows of `columns` cells, each of the size `cell`, from the corner `at`.
///
/// One path for each colour is a tenth the size of the rectangle for each cell that plotters would write.
pub(super) fn raster(colours: &[RGBColor], columns: usize, at: Point, cell: Point) -> String {
    let mut paths = BTreeMap::<_, String>::new();
    for (y, row) in colours.chunks(columns.max(1)).enumerate() {
        let mut x = 0;
        for (len, &RGBColor(red, green, blue)) in row.iter().dedup_with_count() {
            paths.entry([red, green, blue]).or_default().push_str(&format!("M{x} {y}h{len}"));
            x += len;
        }
    }
    let path = |([r, g, b], runs): ([u8; 3], String)| {
        format!("<path stroke=\"#{r:02X}{g:02X}{b:02X}\" d=\"{runs}\"/>\n")
    };
    let place = format!("matrix({} 0 0 {} {} {})", cell.0, cell.1, at.0, at.1 + cell.1 / 2.0);
    let paths = paths.into_iter().map(path).join("");
    format!("<g transform=\"{place}\" shape-rendering=\"crispEdges\">\n{paths}</g>\n")
}
