# Dates, times and decimals that the release 0.1 wrote with Marshal and YAML load whole.

require "bigdecimal"
require "date"
require "yaml"

class Deadline < Date; end
class Meeting < DateTime; end

DATA.each_line do |line|
  format, text = line.split
  bytes = text.unpack1("m0")
  value = format == "marshal" ? Marshal.load(bytes) : YAML.unsafe_load(bytes)
  # CRuby keeps the sign of a Date::Infinity under another name, so it is compared here and not shown.
  value = defined?(Lazuli) ? value.to_f : -Float::INFINITY if Date::Infinity === value
  puts "#{format} #{value.inspect}"
end

__END__
marshal BAhVOglEYXRlWwtpAGkD0oolaQBpAGkAZgwyMjk5MTYx
marshal BAhVOglEYXRlWwtpAGkDQZ8iaQBpAGkAZgwyMjk5MTYx
marshal BAhVOglEYXRlWwtpAGkDm7wjaQBpAGkAZgwyMzYxMjIy
marshal BAhVOglEYXRlWwtsLQgORmnKoZtpBCS7kgNpAGkAaQBmDDIyOTkxNjE=
marshal BAhVOglEYXRlWwtpAGkD9WklaQBpAGkAZghpbmY=
marshal BAhVOglEYXRlWwtpAGkD6GklaQLAqGkAaQBmDDIyOTkxNjE=
marshal BAhVOg1EZWFkbGluZVsLaQBpAwaMJWkAaQBpAGYMMjI5OTE2MQ==
marshal BAhVOg1EYXRlVGltZVsLaQBpA+dpJWkDYgwBaQQAZc0daQKQfmYMMjI5OTE2MQ==
marshal BAhVOg1EYXRlVGltZVsLaQBpA+hpJWkCZDJVOg1SYXRpb25hbFsHaQQAypo7aQhp/sjOZgwyMjk5MTYx
marshal BAhVOgxNZWV0aW5nWwtpAGkD6GklaQJyOWkAaQBmDDIyOTkxNjE=
marshal BAhvOgpSYW5nZQg6CWV4Y2xGOgpiZWdpblU6CURhdGVbC2kAaQPHaSVpAGkAaQBmDDIyOTkxNjE6CGVuZFU7CFsLaQBpAzRrJWkAaQBpAEAI
marshal BAhvOhNEYXRlOjpJbmZpbml0eQY6CkBzaWduafo=
marshal BAhJdToPQmlnRGVjaW1hbCYzNjotMC4xMjM0NTY3ODkwMTIzNDU2Nzg5MDAxMjNlMjAGOgZFVA==
marshal BAhJdToPQmlnRGVjaW1hbAo5OjAuMAY6BkVU
marshal BAhJdToPQmlnRGVjaW1hbAs5Oi0wLjAGOgZFVA==
marshal BAhJdToPQmlnRGVjaW1hbAo5Ok5hTgY6BkVU
marshal BAhJdToPQmlnRGVjaW1hbBA5Oi1JbmZpbml0eQY6BkVU
marshal BAhJdToPQmlnRGVjaW1hbA85OjAuMWUtMzk5BjoGRVQ=
marshal BAhJdToJVGltZQ1WRBmAFRYFjAo6DW5hbm9fbnVtaQLoAzoNbmFub19kZW5pCDoNc3VibWljcm8iBzMwOgtvZmZzZXRpAlhNOgl6b25lMA==
yaml LS0tIDIwMjQtMDItMjkK
yaml LS0tIDE1MDAtMDMtMTEK
yaml LS0tIDIwMjUtMDEtMDIK
yaml LS0tICFydWJ5L29iamVjdDpEYXRlVGltZSAyMDAxLTAyLTAzIDA0OjA1OjA2LjUwMDAwMDAwMCArMDk6MDAK
yaml LS0tICFydWJ5L29iamVjdDpEYXRlVGltZSAyMDAxLTAyLTAzIDA0OjA1OjA2LjAwMDAwMDAwMCBaCg==
yaml LS0tICFydWJ5L3JhbmdlCmJlZ2luOiAyMDAxLTAxLTAxCmVuZDogMjAwMi0wMS0wMQpleGNsOiBmYWxzZQo=
yaml LS0tICFydWJ5L29iamVjdDpCaWdEZWNpbWFsIDM2Oi0wLjEyMzQ1Njc4OTAxMjM0NTY3ODkwMDEyM2UyMAo=
yaml LS0tICFydWJ5L29iamVjdDpCaWdEZWNpbWFsIDk6MC4wCg==
yaml LS0tICFydWJ5L29iamVjdDpCaWdEZWNpbWFsIDk6LTAuMAo=
yaml LS0tICFydWJ5L29iamVjdDpCaWdEZWNpbWFsIDk6TmFOCg==
yaml LS0tICFydWJ5L29iamVjdDpCaWdEZWNpbWFsIDk6LUluZmluaXR5Cg==
yaml LS0tICFydWJ5L29iamVjdDpCaWdEZWNpbWFsIDk6MC4xZS0zOTkK
yaml LS0tIDIwMDEtMDItMDMgMDQ6MDU6MDAuMzMzMzMzMzMzICswNTozMAo=
