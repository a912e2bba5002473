//! Labels that are dates, as days since the start of 1970.

use itertools::Itertools;
use jiff::civil::{Date, DateTime, date};
use jiff::fmt::strtime::BrokenDownTime;

/// A year of two digits is this one or one of the 99 after it.
const FIRST_SHORT_YEAR: i16 = 1950;
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// How many labels are looked at before a column is taken to hold no dates.
const GLANCE: usize = 16;

/// Why labels give no days, with the index of one that shows it.
pub(super) enum Doubt {
    NoDates,
    EitherWayRound(usize),
    /// Most are dates, but not this one.
    Stray(usize),
}

/// What comes first where only the order tells the parts apart, as in `01/02/03`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum First {
    Day,
    Month,
    Year,
}

/// The day of each label: by `format` if that fits, or else by the one order of day and month that does.
pub(super) fn days(labels: &[impl AsRef<str>], format: Option<&str>) -> Result<Vec<f64>, Doubt> {
    let read = |day: &dyn Fn(&str) -> Option<f64>| {
        let days = || labels.iter().map(|label| day(label.as_ref()));
        days().take(GLANCE).any(|day| day.is_some()).then(|| days().collect_vec())
    };
    let count = |days: &Vec<Option<f64>>| days.iter().flatten().count();
    let mut readings = Vec::from_iter(format.and_then(|format| read(&|label| formatted(label, format))));
    if readings.is_empty() {
        let orders = [First::Day, First::Month, First::Year].into_iter();
        readings = orders.filter_map(|first| read(&|label| spelled(label, first))).max_set_by_key(count);
    }
    let best = readings.first().filter(|best| 2 * count(best) > labels.len()).ok_or(Doubt::NoDates)?;
    if let Some(stray) = best.iter().position(Option::is_none) {
        return Err(Doubt::Stray(stray));
    }
    match (0..labels.len()).find(|&index| readings.iter().any(|other| other[index] != best[index])) {
        Some(index) => Err(Doubt::EitherWayRound(index)),
        None => Ok(best.iter().flatten().copied().collect()),
    }
}

/// Whether it is a date in some order.
pub(super) fn is_date(text: &str) -> bool {
    [First::Day, First::Month].into_iter().any(|first| spelled(text, first).is_some())
}

/// The day that `text` spells in `format`. With no day or month there, it is the first.
pub(super) fn formatted(text: &str, format: &str) -> Option<f64> {
    let mut parts = BrokenDownTime::parse(format, text).ok()?;
    if let Some(instant) = parts.timestamp() {
        return Some(instant.as_duration().as_secs_f64() / 86_400.0);
    }
    if format.contains("%y") {
        parts.set_year(Some(long_year(parts.year()? % 100))).ok()?;
    } else if parts.year().is_some_and(|year| year < 100) {
        return None;
    }
    let day = parts.to_date().or_else(|_| {
        Date::new(parts.year().unwrap_or(i16::MAX), parts.month().unwrap_or(1), parts.day().unwrap_or(1))
    });
    since_1970(day.ok()?, &parts)
}

fn spelled(text: &str, first: First) -> Option<f64> {
    let Some(colon) = text.find(':') else {
        return since_1970(calendar(text, first)?, &BrokenDownTime::default());
    };
    let (day, time) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    // C and the shell's `date` put the year last.
    let (time, year) = time
        .rsplit_once(' ')
        .filter(|(_, year)| year.len() == 4 && year.starts_with(['1', '2']))
        .unwrap_or((time, ""));
    since_1970(calendar(&format!("{} {year}", day.trim_suffix('T')), first)?, &clock(time)?)
}

fn calendar(text: &str, first: First) -> Option<Date> {
    let is_weekday = |word: &&str| !word.starts_with(char::is_numeric) && named(word, ["%A", "%a"]).is_some();
    let pieces = text.split(['-', '/', '.', ',', ' ', '年', '月', '日']);
    let runs =
        pieces.flat_map(|piece| piece.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    let words = runs.flat_map(str::from_utf8).filter(|word| !["st", "nd", "rd", "th"].contains(word));
    let words = words.skip_while(is_weekday).take(4).collect_vec();
    let is_named = |word: &str| word.starts_with(char::is_alphabetic);
    let is_long = |word: &str| word.len() == 4 && !is_named(word);
    let is_padded = || words.iter().all(|word| word.len() == 2);
    let (year, month, day) = match (&words[..], first) {
        (&[year, month, day], _) if is_long(year) => (year, month, day),
        (&[day, month, year], _) | (&[month, day, year], _) if is_named(month) => (year, month, day),
        (&[year, month], _) | (&[month, year], _) if is_long(year) && month.len() >= 2 => (year, month, "1"),
        (&[month, year], _) if is_long(year) && text.contains('/') => (year, month, "1"),
        // Spreadsheets write both January 2020 and January the 20th so. Two readings make it a question.
        (&[month, year], First::Year) if is_named(month) && text.contains('-') => (year, month, "1"),
        (&[month, day], First::Month) if is_named(month) && text.contains('-') && day.len() == 2 => {
            ("2000", month, day)
        }
        // `1.2.10` is a version, and `1-2-10` a score.
        (&[_, _, year], _) if !(is_long(year) || text.contains('/') || is_padded()) => return None,
        (&[day, month, year], First::Day) | (&[month, day, year], First::Month) => (year, month, day),
        (&[year, month, day], First::Year) if text.contains('-') && is_padded() => (year, month, day),
        _ => return None,
    };
    let year = match year.len() {
        2 => long_year(year.parse().ok()?),
        4 => year.parse().ok().filter(|year| (1000..3000).contains(year))?,
        _ => return None,
    };
    let month = match month {
        "Sept" => 9,
        _ if is_named(month) => named(month, ["%B", "%b"])?.month()?,
        _ => month.parse().ok().filter(|_| month.len() <= 2)?,
    };
    Date::new(year, month, day.parse().ok().filter(|_| day.len() <= 2)?).ok()
}

fn named(word: &str, formats: [&str; 2]) -> Option<BrokenDownTime> {
    formats.iter().find_map(|format| BrokenDownTime::parse(format, word).ok())
}

fn clock(text: &str) -> Option<BrokenDownTime> {
    // The name of a zone is passed over, since one name may stand for several.
    let is_zone = |word: &str| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let text = text
        .rsplit_once(' ')
        .filter(|(_, last)| is_zone(last))
        .map_or(text.trim_suffix('Z'), |(time, _)| time);
    let zones: &[&str] = if text.contains(['+', '-']) { &[" %:z", " %z", " %:::z"] } else { &[""] };
    let clocks = &CLOCKS[if text.contains(['M', 'm']) { 0 } else { 2 }..];
    let mut formats = clocks.iter().cartesian_product(zones);
    formats.find_map(|(clock, zone)| BrokenDownTime::parse([*clock, zone].concat(), text).ok())
}

fn long_year(short: i16) -> i16 {
    FIRST_SHORT_YEAR + (short - FIRST_SHORT_YEAR).rem_euclid(100)
}

/// A time with an offset counts as in UTC.
fn since_1970(day: Date, clock: &BrokenDownTime) -> Option<f64> {
    let moment = DateTime::from_parts(day, clock.to_time().ok()?);
    let seconds = moment.duration_since(date(1970, 1, 1).into()).as_secs_f64();
    Some((seconds - f64::from(clock.offset().map_or(0, |offset| offset.seconds()))) / 86_400.0)
}
