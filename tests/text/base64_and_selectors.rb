# Base64 with a fault at every place, and selectors that are plain lists.
good = ["abcdefghij", "abcdefghijk", "abcdefghijkl"].map { |text| [text].pack("m0") }
good.product([*0...16], ["=", "\n", "*", "A", "/"]) do |text, at, byte|
  changed = [text.dup.tap { |copy| copy[at] = byte }, text.dup.insert(at, byte)]
  strict = changed.map do |candidate|
    candidate.unpack1("m0").sum
  rescue ArgumentError
    nil
  end
  print [*strict, *changed.map { |candidate| candidate.unpack("ma*").map(&:sum) }].flatten.join(","), " "
  puts if byte == "/"
end
p((0..7).map { |size| ["\xff".b * size].pack("m").unpack1("m").size })
p "hello\tw\u00f6rld".delete("l\t"), "hello".count("lo", "o-z"), "hello".squeeze("a-z", "l"), "hello".delete("")
p "hello".tr("ll", "xy"), "hello".tr("el", "ip"), "h\u00e9llo".tr("l", "L"), "hello".tr_s("l", "r")
