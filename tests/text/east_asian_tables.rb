# Every East Asian table converts both ways as CRuby's does. Each line sums up a whole table.
def digest(text) = [text.bytesize, text.b.unpack1("H*").to_i(16) % 1_000_000_007].join(":")

everything = [*0xA0..0xD7FF, *0xE000..0xFFFF, *0x20000..0x2A6FF].pack("U*")
%w[Big5 Big5-HKSCS Big5-UAO CP950 CP951 CP51932 EUC-JP eucJP-ms EUC-JIS-2004 Windows-31J Shift_JIS EUC-KR CP949 GB18030
   GBK GB2312 GB12345 Windows-1255].each do |name|
  written = everything.encode(name, undef: :replace)
  read = written.encode("UTF-8", undef: :replace)
  puts "#{name} #{digest(written)} #{digest(read)}"
end
p "\x81\x40".encode("UTF-8", "Big5-UAO"), "\x8F\xA2\xB7".encode("UTF-8", "EUC-JP")
p "ｶﾞﾊﾟｳﾞﾊ".encode("CP50220").b, "<湿>".encode("ISO-2022-JP").encode("ISO-2022-JP", xml: :text).b
