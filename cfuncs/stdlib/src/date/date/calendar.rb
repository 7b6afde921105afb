class Date
  # Converts between Julian day numbers and dates. `start` is the first day of the Gregorian calendar.
  # What converts a date gives nil if there is no such day, and counts a negative field from the end.
  module Calendar
    module_function

    # Years begin in March here, which puts the leap day last.
    def day_number(year, month, day, start)
      year, month = month <= 2 ? [year - 1, month + 9] : [year, month - 3]
      julian = year * 365 + year / 4 + (month * 306 + 5) / 10 + day + 1_721_117
      gregorian = julian - year / 100 + year / 400 + 2
      gregorian < start ? julian : gregorian
    end

    def civil(number, start)
      days, centuries = number - 1_721_118, 0
      if number >= start
        centuries = (4 * (days - 2) + 3) / 146_097
        days -= 2 + 146_097 * centuries / 4
      end
      years = (4 * days + 3) / 1461
      days -= 1461 * years / 4
      month = (5 * days + 2) / 153
      [centuries * 100 + years + month / 10, (month + 2) % 12 + 1, days - (153 * month + 2) / 5 + 1]
    end

    def from_civil(year, month, day, start)
      month += 13 if month < 0
      return unless month.between?(1, 12)
      if day < 0
        number = 31.downto(1).lazy.filter_map { from_civil(year, month, it, start) }.first&.+(day + 1)
        return (number if number && civil(number, start).first(2) == [year, month])
      end
      number = day_number(year, month, day, start)
      number if civil(number, start) == [year, month, day]
    end

    def new_year(year, start) = (1..31).each { |day| from_civil(year, 1, day, start)&.then { return it } }

    def from_ordinal(year, day, start)
      first, following = new_year(year, start), new_year(year + 1, start)
      number = day < 0 ? following + day : first + day - 1
      number if (first...following).cover?(number)
    end

    def first_monday(year, start) = (new_year(year, start) + 3).then { it - it % 7 }

    def from_commercial(year, week, day, start)
      first, following = first_monday(year, start), first_monday(year + 1, start)
      day += 8 if day < 0
      number = (week < 0 ? following + 7 * week : first + 7 * (week - 1)) + day - 1
      number if day.between?(1, 7) && (first...following).cover?(number)
    end

    # Week 1 begins on the year's first `first_day`, where Sunday is 0.
    def from_week(year, week, weekday, first_day, start)
      first = new_year(year, start)
      number = first + (first_day - first - 1) % 7 + 7 * (week - 1) + (weekday - first_day) % 7
      number if civil(number, start)[0] == year
    end
  end
  private_constant :Calendar
end
