//! A finished picture, with the words around it.

use std::fmt;
use std::path::Path;

use super::canvas::{CENTRED, FLUSH_LEFT, FONT_SIZE, GREY, Lettering, Point, drawing, label, text_width};
use crate::error::{Error, Result};

const MARGIN: f64 = 12.0;
const LINE: f64 = 18.0;
const TITLE_SIZE: f64 = 15.0;
const LONGEST_TITLE: f64 = 720.0;

/// An SVG picture. [`save`](Picture::save) it, or take its text with `to_string`.
///
/// ```
/// use little_tensor::{plot, tensor};
///
/// let picture = plot::scatter(&tensor![1, 2], &tensor![3, 5])?.titled("Rent").with_axes("rooms", "price");
/// assert!(picture.to_string().starts_with("<svg"));
/// # Ok::<(), little_tensor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use = "a picture is only a value until it is saved"]
pub struct Picture {
    body: String,
    size: Point,
    /// The middle of what is drawn, without its scales. Titles line up with it.
    centre: Point,
    notes: Vec<String>,
    title: String,
    axes: [String; 2],
}

impl Picture {
    pub(super) fn new(body: String, size: Point, centre: Point, notes: Vec<String>) -> Picture {
        Picture { body, size, centre, notes, title: String::new(), axes: Default::default() }
    }

    /// For when there is nothing to draw, and a note says so.
    pub(super) fn empty(note: String) -> Picture {
        Picture::new(String::new(), (0.0, 0.0), (0.0, 0.0), vec![note])
    }

    /// The same picture, under a title. Like every label, it stays text, and is cut short if it is very long.
    ///
    /// ```
    /// # use little_tensor::plot;
    /// assert!(plot::loss_curve([3, 2])?.titled("a < b").to_string().contains("a &lt; b"));
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    pub fn titled(&self, title: impl AsRef<str>) -> Picture {
        Picture { title: label(title.as_ref(), LONGEST_TITLE), ..self.clone() }
    }

    /// The same picture, with names for the horizontal and the vertical axis.
    ///
    /// ```
    /// # use little_tensor::plot;
    /// assert!(plot::loss_curve([3, 2])?.with_axes("epoch", "error").to_string().contains("epoch"));
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    pub fn with_axes(&self, x: impl AsRef<str>, y: impl AsRef<str>) -> Picture {
        Picture { axes: [label(x.as_ref(), self.size.0), label(y.as_ref(), self.size.1)], ..self.clone() }
    }

    /// Writes it to a file.
    ///
    /// ```no_run
    /// little_tensor::plot::loss_curve([3, 2, 1])?.save("loss.svg")?;
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name does not end with `.svg`, or the file cannot be written. An older file is then left whole.
    #[doc(alias = "savefig")]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
            let cause = format!("{}: a picture is SVG, but the name does not say so", path.display());
            return Err(Error::new("save", cause, "end the name with .svg"));
        }
        crate::io::save_text(path, &self.to_string())
    }

    /// Shows it in an evcxr notebook, which calls this by itself.
    ///
    /// ```
    /// little_tensor::plot::loss_curve([3, 2, 1])?.evcxr_display();
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    pub fn evcxr_display(&self) {
        println!("EVCXR_BEGIN_CONTENT image/svg+xml\n{self}EVCXR_END_CONTENT");
    }
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Picture { body, size, centre, notes, title, axes: [x_name, y_name] } = self;
        let room = |text: &str, room: f64| if text.is_empty() { 0.0 } else { room };
        let title_width = text_width(title) * TITLE_SIZE / FONT_SIZE;
        let left = MARGIN + room(y_name, LINE).max(title_width / 2.0 - centre.0);
        let (top, middle) = (MARGIN + room(title, 1.5 * LINE), left + centre.0);
        let notes_top = top + size.1 + room(x_name, LINE) + LINE / 2.0;
        let note_ends = notes.iter().map(|note| MARGIN + text_width(note));
        let width =
            (MARGIN + note_ends.fold((left + size.0).max(middle + title_width / 2.0), f64::max)).ceil();
        let height = (notes_top + LINE * notes.len() as f64 + MARGIN / 2.0).ceil();
        let (words, ()) = drawing((width, height), |canvas| {
            canvas.text(title, (middle, MARGIN + LINE / 2.0), Lettering { size: TITLE_SIZE, ..CENTRED });
            canvas.text(x_name, (middle, top + size.1 + LINE / 2.0), CENTRED);
            canvas.text(y_name, (left - 12.0, top + centre.1), Lettering { reads_upwards: true, ..CENTRED });
            for (row, note) in notes.iter().enumerate() {
                let at = (MARGIN, notes_top + LINE * (row as f64 + 0.5));
                canvas.text(note, at, Lettering { colour: GREY, ..FLUSH_LEFT });
            }
        });
        let frame = format!(r#"width="{width}" height="{height}""#);
        writeln!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" {frame} viewBox="0 0 {width} {height}">"#)?;
        writeln!(f, r#"<rect {frame} fill="white"/>"#)?;
        writeln!(f, "<g transform=\"translate({} {top})\">\n{body}</g>\n{words}</svg>", left.round())
    }
}
