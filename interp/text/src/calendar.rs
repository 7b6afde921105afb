//! The Julian and Gregorian calendars, and the change from one to the other.
//!
//! Days are Julian day numbers. Years must be within ±2^40, so that nothing overflows. A caller reaches further by
//! counting whole [cycles](CYCLE_DAYS) apart.

/// The day number of 1970-01-01.
pub const UNIX_EPOCH: i64 = 2_440_588;

/// After this many days, the dates and weekdays of both calendars repeat. Marshal counts a Date's days in these too.
pub const CYCLE_DAYS: i64 = 213_447_717;

pub const DAY_NAMES: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[rustfmt::skip]
pub const MONTH_NAMES: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

/// A date as people write it. The month and the day count from 1.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

/// Julian before the day of the reform, and Gregorian from then on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Calendar {
    pub reform: i64,
}

/// Sunday is 0.
#[inline]
pub fn weekday(day: i64) -> i64 {
    (day + 1).rem_euclid(7)
}

pub fn is_gregorian_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

// The arithmetic starts a year in March, which puts the leap day last. These are March 1 of the year 0.
const GREGORIAN_ORIGIN: i64 = 1_721_120;
const JULIAN_ORIGIN: i64 = 1_721_118;

impl Calendar {
    pub const GREGORIAN: Calendar = Calendar { reform: i64::MIN };

    #[inline]
    pub fn is_julian(self, day: i64) -> bool {
        day < self.reform
    }

    /// The years in a cycle, by the calendar that holds on `day`.
    pub fn cycle_years(self, day: i64) -> i64 {
        if self.is_julian(day) { 584_388 } else { 584_400 }
    }

    /// A day past the end of the month runs on into the next.
    #[inline]
    pub fn day_number(self, year: i64, month: i64, day: i64) -> i64 {
        let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
        let days = year * 365 + year.div_euclid(4) + (month * 153 + 2) / 5 + day - 1;
        let gregorian = GREGORIAN_ORIGIN + days - year.div_euclid(100) + year.div_euclid(400);
        if self.is_julian(gregorian) { JULIAN_ORIGIN + days } else { gregorian }
    }

    #[inline]
    pub fn civil(self, day: i64) -> Civil {
        let (centuries, days) = if self.is_julian(day) {
            (0, day - JULIAN_ORIGIN)
        } else {
            let quarters = 4 * (day - GREGORIAN_ORIGIN) + 3;
            (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) / 4)
        };
        let quarters = 4 * days + 3;
        let (year, days) = (centuries * 100 + quarters.div_euclid(1461), quarters.rem_euclid(1461) as u32 / 4);
        let month = (5 * days + 2) / 153;
        let day = i64::from(days - (153 * month + 2) / 5 + 1);
        let month = i64::from(month);
        if month < 10 { Civil { year, month: month + 3, day } } else { Civil { year: year + 1, month: month - 9, day } }
    }

    /// The day with this date, if there is one. Here and below, a negative field counts from the end.
    #[inline]
    pub fn find_civil(self, year: i64, month: i64, day: i64) -> Option<i64> {
        let month = if month < 0 { month + 13 } else { month };
        if !(1..=12).contains(&month) || !(-31..=31).contains(&day) {
            return None;
        }
        if day < 0 {
            let found = self.last_of_month(year, month)? + day + 1;
            return (self.civil(found).month == month).then_some(found);
        }
        let found = self.day_number(year, month, day);
        (self.civil(found) == Civil { year, month, day }).then_some(found)
    }

    fn last_of_month(self, year: i64, month: i64) -> Option<i64> {
        (1..=31).rev().find_map(|day| self.find_civil(year, month, day))
    }

    /// A reform may have skipped January 1, and then the year starts with the reform.
    pub fn new_year(self, year: i64) -> i64 {
        self.find_civil(year, 1, 1).unwrap_or(self.reform)
    }

    /// From 1.
    pub fn day_of_year(self, day: i64) -> i64 {
        day - self.new_year(self.civil(day).year) + 1
    }

    pub fn find_ordinal(self, year: i64, day: i64) -> Option<i64> {
        let (first, next) = (self.new_year(year), self.new_year(year + 1));
        let found = if day < 0 { next + day } else { first + day - 1 };
        (first..next).contains(&found).then_some(found)
    }

    /// The Monday of the week that has the year's fourth day.
    fn first_monday(self, year: i64) -> i64 {
        let fourth = self.new_year(year) + 3;
        fourth - fourth.rem_euclid(7)
    }

    /// The year and the week of ISO 8601.
    pub fn commercial(self, day: i64) -> (i64, i64) {
        let year = self.civil(day).year;
        let year = [year + 1, year].into_iter().find(|&year| self.first_monday(year) <= day).unwrap_or(year - 1);
        (year, (day - self.first_monday(year)) / 7 + 1)
    }

    /// Monday is day 1.
    pub fn find_commercial(self, year: i64, week: i64, day: i64) -> Option<i64> {
        let day = if day < 0 { day + 8 } else { day };
        let (first, next) = (self.first_monday(year), self.first_monday(year + 1));
        let monday = if week < 0 { next + week * 7 } else { first + (week - 1) * 7 };
        ((first..next).contains(&monday) && (1..=7).contains(&day)).then_some(monday + day - 1)
    }

    /// The week of the year, where week 1 starts on the first day that is the weekday `first`.
    pub fn week_number(self, day: i64, first: i64) -> i64 {
        (self.day_of_year(day) + 6 - weekday(day - first)) / 7
    }

    /// The inverse of `week_number`, for the day that is `days` into its week.
    pub fn find_week_number(self, year: i64, week: i64, days: i64, first: i64) -> Option<i64> {
        let seventh = self.new_year(year) + 6;
        let found = seventh - weekday(seventh - first) + (week - 1) * 7 + days;
        (self.civil(found).year == year).then_some(found)
    }
}
