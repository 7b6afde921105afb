# The sizes and limits of C's types.
require "rbconfig"

module RbConfig
  SIZEOF = {
    "char" => "c", "short" => "s!", "int" => "i!", "long" => "l!", "long long" => "q!", "void*" => "j",
    "size_t" => "j", "time_t" => "q", "off_t" => "q", "float" => "f", "double" => "d", "int8_t" => "c",
    "int16_t" => "s", "int32_t" => "l", "int64_t" => "q"
  }.transform_values { [0].pack(it).bytesize }.freeze

  LIMITS = { "FIXNUM_MAX" => 2**62 - 1, "FIXNUM_MIN" => -2**62, "SIZE_MAX" => 256**SIZEOF["size_t"] - 1 }
  { "CHAR" => "char", "SHRT" => "short", "INT" => "int", "LONG" => "long", "LLONG" => "long long" }.each do |name, type|
    half = 256**SIZEOF[type] / 2
    LIMITS.update("#{name}_MAX" => half - 1, "#{name}_MIN" => -half, "U#{name}_MAX" => 2 * half - 1)
  end
  LIMITS.freeze
end
