# Bytes are converted first, and only as far as is needed; lines and characters come from the result.
require "tmpdir"

def show(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError => error
  puts "#{label}: #{error.class}: #{error.message}"
end

def piped(bytes, *encodings, **options)
  IO.pipe(*encodings, **options) do |reader, writer|
    writer.binmode.write(bytes)
    writer.close
    yield reader
  end
end

show(:position_follows_lines) do
  Dir.mktmpdir do |folder|
    File.binwrite(path = "#{folder}/text", "é\r\nb\r\nc".encode("UTF-16LE"))
    File.open(path, "rt:utf-16le:utf-8") { |file| [file.gets, file.pos, file.getc, file.pos, file.read, file.eof?] }
  end
end
show(:bytes_after_a_line) { piped("\xE9\nrest\xE9", "iso-8859-1:utf-8") { |io| [io.gets, io.readpartial(9)] } }
show(:new_encoding) do
  piped("\xE9\n\xE9\n", "iso-8859-1:utf-8") { |io| [io.gets, io.set_encoding("iso-8859-5:utf-8").gets] }
end
show(:bytes_after_pushback) { piped("ab", "iso-8859-1:utf-8") { |io| io.ungetc(io.getc) || io.getbyte } }
show(:goes_on_after_an_error) do
  piped("a\xFFb\nc\n", "utf-8:iso-8859-1") { |io| [(io.gets rescue $!.class), io.gets, io.gets] }
end
show(:cut_character) { piped("a\xE3\x81", "utf-8:utf-16le", &:read) }
show(:replacement) { piped("a\xFFb", "utf-8:us-ascii", invalid: :replace, replace: "*", &:read) }
show(:wide_paragraphs) { piped("\n\na\n\n\nb", "utf-8:utf-16be") { |io| io.readlines("").map(&:b) } }
show(:wide_chomp) { piped("a\r\nb\n", "utf-8:utf-16le") { |io| io.readlines(chomp: true).map(&:b) } }
show(:limit_keeps_characters) { piped("\xE9\xE9\xE9", "iso-8859-1:utf-8") { |io| io.readlines(3) } }
show(:wide_separator) { piped("a\xE9b\xE9", "iso-8859-1:utf-8") { |io| io.readlines("é") } }
show(:foreign_separator) { piped("a", "euc-jp") { |io| io.gets("é") } }
show(:line_end_across_buffers) do
  piped("#{"x" * 16_383}\r\ny\r", "utf-8", universal_newline: true) { |io| io.readlines.map(&:size) }
end
show(:mark_does_not_wait) do
  IO.pipe do |reader, writer|
    writer.write("a\n")
    [reader.binmode.set_encoding_by_bom, reader.gets]
  end
end

def written(mode, *texts, **options)
  Dir.mktmpdir do |folder|
    File.open("#{folder}/text", mode, **options) { |file| texts.each { |text| file.write(text) } }
    File.binread("#{folder}/text")
  end
end

show(:one_shift) { written("w:iso-2022-jp", "日", "本".encode("EUC-JP")) }
show(:one_pair_of_quotes) { written("w:us-ascii", "<", "é", xml: :attr) }
show(:wide_line_ends) { written("w:utf-16le", "a\n", newline: :crlf) }
show(:fallback) { written("w:us-ascii", "aé", fallback: { "é" => "e" }) }
show(:undefined) { written("w:us-ascii", "é") }
