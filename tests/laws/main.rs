//! Laws: what must hold for every input. All are seeded, so a failure repeats. `LAW_CASES=50` tries 50 times as many.

mod accuracy;
mod algebra;
mod bands;
mod checks;
mod descent;
mod halves;
mod interop;
mod layers;
mod long_sums;
mod machines;
mod masks;
mod operations;
mod oracle;
mod programs;
mod random;
mod recurrent;
mod science;
mod sizes;
mod spread;
mod support;
