# Reading and replacing parts of strings, by character and by byte.
Encoding.default_external = "UTF-8"

def attempt
  p yield
rescue => e
  puts "#{e.class}: #{e.message}"
end

["lazuli", "läzülî", "läzülî".encode("UTF-16LE"), "l\xE4z\xFCl\xEE"].each do |text|
  [0, 2, 5, 6, 7, -1, -6, -7].each do |at|
    p [text[at], text[at, 2], text[at, 0], text[at..], text[..at], text[1...at], text[at..-2], text.byteslice(at, 3)]
  end
  p [text.size, text.bytesize, text.reverse, text.chars, text.chop, text.chr, text[1, -1]]
end

attempt { "größe".dup.tap { it[2] = "oe" } }
attempt { "größe".dup.tap { it[-2..] = "" } }
attempt { "größe".dup.tap { it[/(ö)(ß)/, 2] = "ss" } }
attempt { "größe".dup.tap { it["öß"] = "-" } }
attempt { "größe".dup[6] = "" }
attempt { "größe".dup[6..7] = "" }
attempt { "größe".dup[1, -1] = "" }
attempt { "größe".dup[/x/] = "" }
attempt { "größe".dup.insert(-2, "|").insert(0, "<").insert(-1, ">") }
attempt { "größe".dup.then { [it.slice!(0, 3), it.slice!(/e/), it] } }
attempt { "größe".dup.bytesplice(2, 2, "o") }
attempt { "größe".dup.bytesplice(2, 1, "o") }
attempt { "größe".dup.bytesplice(0..1, "abcd", 2..) }
attempt { "größe".freeze << "n" }
attempt { "größe".dup << "\xFF".b }
attempt { "".dup.force_encoding("US-ASCII").concat(65, 200).encoding }
attempt { "ab".dup.then { it.concat(it, it).prepend("é", "-") } }
attempt { "ab".dup.append_as_bytes("\xFF".b, 0x141, -1) }
attempt { "ab" * -1 }
attempt { ["é" * 3, "é".center(6, "ab"), "é".ljust(3, "ü"), "é".rjust(-1)] }

# The bookmark in a long string must not outlive a change to it.
long = "aé€" * 2000
p (0...long.size).count { long[it] == "€" }, long.size.downto(0).sum { long[it, 2].bytesize }
long[3000] = "€"
p long[2999, 3], long.index("€é", 2000), long.rindex("aé"), long.size
long.setbyte(1, 97)
long.setbyte(2, 97)
p long[2999, 3], long.size

# A Range is measured against the size from before its ends are converted.
Changer = Struct.new(:change) { def to_int = (change.call; 1) }
[->(it) { it.concat(it.dup) }, ->(it) { it.replace(it[0, 2]) }, :clear.to_proc].each do |change|
  open = ->(whole) { Changer.new(-> { change.(whole) }).. }
  p [(whole = +"abcd").byteslice(open.(whole)), (whole = +"abcd")[open.(whole)], (whole = [1, 2, 3, 4])[open.(whole)]]
end
p "aéb"[1.5..], "aéb"[4.0..], "aéb"[3.0..], "aéb"[-2.5...-1], "aéb".byteslice(9.0..)
