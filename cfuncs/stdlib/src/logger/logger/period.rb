class Logger
  # The days, weeks and months by which a log is rotated. A week starts on Sunday.
  module Period
    DAY = 86_400
    private_constant :DAY

    # The midnight at which the period that has `time` starts, or one that is `ahead` periods later.
    def self.start_of(time, period, ahead)
      today = Time.utc(time.year, time.month, time.day)
      day = case period.to_s
            when "daily" then today + ahead * DAY
            when "weekly" then today + (7 * ahead - time.wday) * DAY
            when "monthly" then Time.utc(time.year, time.month) + ahead * 31 * DAY
            when "now", "everytime" then return
            else
              known = "daily, weekly, monthly, or everytime"
              raise ArgumentError, "invalid :shift_age #{period.inspect}, should be #{known}"
            end
      Time.local(day.year, day.month, period.to_s == "monthly" ? 1 : day.day)
    end

    module_function

    def next_rotate_time(now, period) = Period.start_of(now, period, 1) || now
    def previous_period_end(now, period) = Period.start_of(now, period, 0)&.-(1) || now
  end
end
