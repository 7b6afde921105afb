# The sizes and limits of C's types.
require "rbconfig"

module RbConfig
  SIZEOF = {
    "char" => "c", "short" => "s!", "int" => "i!", "long" => "l!", "long long" => "q!", "void*" => "j",
    "size_t" => "j", "time_t" => "q", "off_t" => "q", "float" => "f", "double" => "d", "int8_t" => "c",
    "int16_t" => "s", "int32_t" => "l", "int64_t" => "q", "intptr_t" => "j", "ssize_t" => "j",
    "ptrdiff_t" => "j", "intmax_t" => "q", "uint8_t" => "C", "uint16_t" => "S", "uint32_t" => "L", "uint64_t" => "Q",
    "uintptr_t" => "J"
  }.transform_values { [0].pack(it).bytesize }.freeze

  LIMITS = { "FIXNUM_MAX" => 2**62 - 1, "FIXNUM_MIN" => -2**62, "SIZE_MAX" => 256**SIZEOF["size_t"] - 1 }
  {
    "CHAR" => "char", "SHRT" => "short", "INT" => "int", "LONG" => "long", "LLONG" => "long long", "INT8" => "int8_t",
    "INT16" => "int16_t", "INT32" => "int32_t", "INT64" => "int64_t", "INTMAX" => "intmax_t", "INTPTR" => "intptr_t"
  }.each do |name, type|
    half = 256**SIZEOF[type] / 2
    LIMITS.update("#{name}_MAX" => half - 1, "#{name}_MIN" => -half, "U#{name}_MAX" => 2 * half - 1)
  end
  LIMITS.update("SCHAR_MAX" => 127, "SCHAR_MIN" => -128, "SSIZE_MAX" => LIMITS["INTPTR_MAX"])
  LIMITS.update("PTRDIFF_MAX" => LIMITS["INTPTR_MAX"], "PTRDIFF_MIN" => LIMITS["INTPTR_MIN"])
  LIMITS.freeze
end
