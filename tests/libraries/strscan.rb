require_relative "show"
require "strscan"

scanner = StringScanner.new("héllo wörld 0x1f -12\nend")
p scanner, scanner.scan(/(?<first>h)(?<none>x)?(?<rest>\S+)/), scanner.named_captures, scanner.captures, scanner[-1], scanner.charpos
show { scanner[:missing] }
p scanner.check(/\A /), scanner.match?(/(?<=o) /), scanner.skip(" "), scanner.scan_until("l"), scanner.pre_match, scanner.post_match
p scanner.unscan.pos, scanner.exist?(/d/), scanner.getch, scanner.get_byte, scanner.peek_byte, scanner.scan_byte, scanner
p scanner.skip_until(/ /), scanner.scan_integer(base: 16), scanner.getch, scanner.scan_integer, scanner.scan_integer, scanner.matched?
show { scanner.unscan }
show { scanner.pos = 99 }
p scanner.getch, scanner.bol?, scanner.dup.terminate.eos?, scanner.rest, (scanner << "!").peek(9)
p StringScanner.allocate

fixed = StringScanner.new("ab", fixed_anchor: true)
p fixed.getch, fixed.check(/\Ab/), fixed.check(/(?<=a)b/)

shrunk = StringScanner.new(+"abcdef")
shrunk.scan(/abc(de)/)
shrunk.string.replace("ab")
p shrunk.matched, shrunk[1], shrunk.rest, shrunk.scan(//), shrunk.getch, shrunk.eos?, shrunk.post_match

counts, words = Hash.new(0), StringScanner.new("sum = 12 + café\n" * 300)
counts[words.scan(/\d+/) ? :number : words.scan(/\p{L}+/) ? :word : words.getch] += 1 until words.eos?
p counts
