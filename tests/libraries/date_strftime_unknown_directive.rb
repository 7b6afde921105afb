# Date#strftime leaves a directive that it does not know as it is.
require "date"
["100%", "%d %", "%E%", "%-:::z"].each { |form|
  p((DateTime.new(2024, 3, 4, 0, 0, 0, "+02:00").strftime(form) rescue $!.class))
}
