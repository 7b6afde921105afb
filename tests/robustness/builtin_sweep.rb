# What the sweep of the builtins has found.

require "tmpdir"

# `pread` makes room for what there is, not for what is asked.
Dir.mktmpdir do |folder|
  text = (1..60_000).to_a.join(",")
  File.write("#{folder}/file", text)
  File.open("#{folder}/file") do |file|
    p [1, 65_535, 65_536, 65_537, 131_072, text.size, 1 << 28].map { file.pread(it, 3) == text[3, it] }
    p file.pread(1 << 28, text.size - 2)
  end
end

# Shift_JIS can only be read forwards. Each of these reads the text once, though the needle's bytes are all over it.
shift_jis = ->(bytes) { bytes.dup.force_encoding("Shift_JIS") }
whole, astride = shift_jis.("\x83\x81"), shift_jis.("\x81\x83")
text = whole * 200_000
p text.include?(astride), (text + astride).byteindex(astride), text.split(whole, -1).size
p (whole * 3 + astride + whole).then { [it.index(astride), it.rindex(astride), it.split(whole, -1).size] }
p (whole + astride + whole * 3).then { [it.index(astride, 2), it.rindex(astride), it.partition(astride).map(&:size)] }
