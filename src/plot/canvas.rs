//! Shapes and text, placed in pixels from the top left, and their SVG.

use plotters::prelude::{Color, DrawingBackend, IntoFont, RGBColor, SVGBackend};
use plotters::style::FontTransform;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(super) type Point = (f64, f64);

pub(super) const INK: RGBColor = RGBColor(34, 34, 34);
pub(super) const GREY: RGBColor = RGBColor(102, 102, 102);
pub(super) const FAINT: RGBColor = RGBColor(226, 226, 226);
pub(super) const FONT_SIZE: f64 = 12.0;

/// plotters takes whole coordinates, which make curves ragged, so it is given this many to a pixel.
const FINENESS: f64 = 4.0;
/// plotters divides the size of a font by this.
const FONT_SHRINKAGE: f64 = 1.24;

/// How a piece of text is set.
#[derive(Clone, Copy)]
pub(super) struct Lettering {
    pub anchor: HPos,
    pub size: f64,
    pub colour: RGBColor,
    pub reads_upwards: bool,
}

pub(super) const CENTRED: Lettering =
    Lettering { anchor: HPos::Center, size: FONT_SIZE, colour: INK, reads_upwards: false };
pub(super) const FLUSH_LEFT: Lettering = Lettering { anchor: HPos::Left, ..CENTRED };
pub(super) const FLUSH_RIGHT: Lettering = Lettering { anchor: HPos::Right, ..CENTRED };

/// A generous guess at the width of text of the usual size. Only the viewer knows the font.
pub(super) fn text_width(text: &str) -> f64 {
    let ems = |c| match c {
        '\u{2e80}'.. | 'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
        'A'..='Z' | '<' | '>' | '&' | '=' | '+' | '#' => 0.78,
        ' ' | '.' | ',' | ':' | ';' | '\'' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' => 0.38,
        _ => 0.64,
    };
    FONT_SIZE * text.chars().map(ems).sum::<f64>()
}

/// A user's text, cut to `width`. plotters escapes markup, but not the characters that XML cannot hold at all.
pub(super) fn label(text: &str, width: f64) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c {
            '\u{fffe}' | '\u{ffff}' => shown.extend(c.escape_default()),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
        if text_width(&shown) > width {
            shown.pop();
            shown.pop();
            return shown + "…";
        }
    }
    shown
}

pub(super) struct Canvas<'a>(SVGBackend<'a>);

/// The SVG of what `draw` draws within `size`, and what `draw` gives.
pub(super) fn drawing<R>(size: Point, draw: impl FnOnce(&mut Canvas<'_>) -> R) -> (String, R) {
    let mut svg = format!("<g transform=\"scale({})\" stroke-linejoin=\"round\">\n", 1.0 / FINENESS);
    let (width, height) = fine(size);
    // The backend closes its element when it is dropped.
    let result = draw(&mut Canvas(SVGBackend::with_string(&mut svg, (width as u32, height as u32))));
    (svg + "</g>\n", result)
}

fn fine((x, y): Point) -> (i32, i32) {
    ((x * FINENESS).round() as i32, (y * FINENESS).round() as i32)
}

const INFALLIBLE: &str = "drawing into a string cannot fail";

impl Canvas<'_> {
    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, colour: impl Color, width: f64) {
        let style = colour.stroke_width((width * FINENESS) as u32);
        self.0.draw_path(points.into_iter().map(fine), &style).expect(INFALLIBLE);
    }

    pub fn outline(&mut self, (left, top): Point, (right, bottom): Point) {
        self.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], GREY, 1.0);
    }

    pub fn dot(&mut self, at: Point, radius: f64, colour: impl Color) {
        self.0.draw_circle(fine(at), (radius * FINENESS) as u32, &colour.filled(), true).expect(INFALLIBLE);
    }

    pub fn cross(&mut self, (x, y): Point, colour: RGBColor) {
        for slope in [-3.0, 3.0] {
            self.line([(x - 3.0, y - slope), (x + 3.0, y + slope)], colour, 1.5);
        }
    }

    pub fn text(&mut self, text: &str, at: Point, lettering: Lettering) {
        let Lettering { anchor, size, colour, reads_upwards } = lettering;
        let turn = if reads_upwards { FontTransform::Rotate270 } else { FontTransform::None };
        let font = ("sans-serif", size * FINENESS * FONT_SHRINKAGE).into_font().transform(turn);
        let style = font.color(&colour).pos(Pos::new(anchor, VPos::Center));
        if !text.is_empty() {
            self.0.draw_text(text, &style, fine(at)).expect(INFALLIBLE);
        }
    }
}
