//! Every listing of the README and the book is a doctest that runs.

use std::fs;
use std::path::Path;

/// Paths are from the root of the package, where Cargo runs tests.
fn pages_in(folder: &str) -> Vec<String> {
    let within = |entry: std::io::Result<fs::DirEntry>| {
        let path = format!("{folder}/{}", entry.unwrap().file_name().display());
        if Path::new(&path).is_dir() { pages_in(&path) } else { vec![path] }
    };
    fs::read_dir(folder).unwrap().flat_map(within).filter(|path| path.ends_with(".md")).collect()
}

fn book_pages() -> Vec<String> {
    let pages: Vec<_> =
        pages_in("book/src").into_iter().filter(|page| page != "book/src/SUMMARY.md").collect();
    assert!(pages.len() > 20, "the book is missing");
    pages
}

fn all_pages() -> impl Iterator<Item = String> {
    book_pages().into_iter().chain(["README.md".into()])
}

#[test]
fn every_page_is_a_doctest() {
    let listed = include_str!("../../src/pages.rs");
    for page in all_pages() {
        let names_it = |line: &str| !line.contains("//") && line.ends_with(&format!(": \"{page}\","));
        assert!(listed.lines().any(names_it), "add {page} to src/pages.rs");
    }
}

#[test]
fn every_page_is_in_the_summary() {
    let summary = include_str!("../../book/src/SUMMARY.md");
    for page in book_pages() {
        assert!(summary.contains(&page.replace("book/src/", "](")), "add {page} to book/src/SUMMARY.md");
    }
}

#[test]
fn no_listing_is_passed_over() {
    // Any other tag, such as `rust,ignore` or `rs`, would show code that rustdoc does not run.
    let known = ["rust", "rust,should_panic", "sh", "console", "toml", "json", "text"];
    for page in all_pages() {
        let text = fs::read_to_string(&page).unwrap();
        for tag in text.lines().filter_map(|line| line.trim_start().strip_prefix("```")).step_by(2) {
            assert!(known.contains(&tag), "{page} has a listing tagged {tag:?}; use one of {known:?}");
        }
    }
}

#[test]
fn every_chapter_has_questions_with_folded_answers() {
    let is_chapter =
        |page: &String| page.rsplit('/').next().unwrap().starts_with(|c: char| c.is_ascii_digit());
    let chapters: Vec<_> = book_pages().into_iter().filter(is_chapter).collect();
    assert!(chapters.len() > 30, "the chapters are missing");
    for chapter in chapters {
        let text = fs::read_to_string(&chapter).unwrap();
        let questions = text.split_once("\n## Questions").map_or("", |(_, rest)| rest);
        assert!(
            questions.matches("<summary>Answer</summary>").count() >= 3,
            "{chapter} needs three questions"
        );
    }
}

#[test]
fn the_reading_path_can_be_read_at_a_sitting() {
    let page = fs::read_to_string("book/src/reference/architecture.md").unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("A reading path")).unwrap();
    let files: Vec<_> = section.split('`').filter(|quoted| quoted.starts_with("src/")).collect();
    let is_code = |line: &&str| !["///", "//!"].iter().any(|doc| line.trim_start().starts_with(doc));
    let lines: usize =
        files.iter().map(|file| fs::read_to_string(file).unwrap().lines().filter(is_code).count()).sum();
    assert!(files.len() > 5 && lines <= 1500, "{} files have {lines} lines", files.len());
}
