//! What the book's doctests cannot check for themselves: that they are all run, and that its plots are current.

mod pages;
mod plots;
