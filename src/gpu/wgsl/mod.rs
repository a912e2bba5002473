//! The functions that shaders call. A shader is given only those that it needs.
//!
//! In the `.wgsl` files a blank line ends an item. One whose name ends in `_T` is written once for both float types.

mod fitted;

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

const FILES: [&str; 5] = [
    include_str!("bits.wgsl"),
    include_str!("integers.wgsl"),
    include_str!("floats.wgsl"),
    include_str!("special.wgsl"),
    include_str!("random.wgsl"),
];

static ITEMS: LazyLock<FxHashMap<String, String>> = LazyLock::new(|| {
    let written = FILES.iter().flat_map(|file| file.split("\n\n")).map(|item| {
        item.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    });
    let for_each_type = |item: String| ["f32", "f64"].map(|float| typed(&item, float, float));
    let named = |item: String| {
        let name = names_in(&item)
            .find(|word| !["fn", "const", "alias", "var", "private"].contains(word))?
            .to_owned();
        Some((name, item))
    };
    written.flat_map(for_each_type).chain(fitted::polynomials()).filter_map(named).collect()
});

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_name(letter)).filter(|word| !word.is_empty())
}

/// `text`, with `ty` for each `T`, and `suffix` for the `T` that ends a name.
pub(super) fn typed(text: &str, ty: &str, suffix: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for piece in text.split_inclusive(|letter| !is_in_name(letter)) {
        let word = piece.trim_end_matches(|letter| !is_in_name(letter));
        match word.strip_suffix('T') {
            Some("") => result += ty,
            Some(stem) if stem.ends_with('_') => result.extend([stem, suffix]),
            _ => result += word,
        }
        result += &piece[word.len()..];
    }
    result
}

/// The items that `text` names, and those that they do.
fn needed_by(text: &str) -> Vec<(&'static String, &'static String)> {
    let (mut needed, mut seen, mut unread) = (Vec::new(), FxHashSet::default(), vec![text]);
    while let Some(text) = unread.pop() {
        for (name, item) in names_in(text).filter_map(|name| ITEMS.get_key_value(name)) {
            if seen.insert(name) {
                needed.push((name, item));
                unread.push(item);
            }
        }
    }
    needed
}

/// A shader, with all that it needs.
pub(super) fn linked(source: String) -> String {
    let whole: String = needed_by(&source).into_iter().map(|(_, item)| &**item).chain([&*source]).collect();
    if names_in(&whole).any(|name| name == "f64") { format!("enable wgpu_f64;\n{whole}") } else { whole }
}

/// Whether an expression may have no right answer, which `report` must then tell.
pub(super) fn may_go_wrong(expression: &str) -> bool {
    needed_by(expression).iter().any(|(name, _)| *name == "went_wrong")
}
