# Encodings, and conversions between them.

def encoding_of(object)
  case object
  when String, Symbol, Regexp then object.__encoding
  when IO then object.__internal_encoding || object.__external_encoding
  when Encoding then object
  end
end

def pack_character(code) = [code].pack("U")
def to_internal(string) = __rb_str_conv_enc(string, nil, Encoding.__default_internal)

def rb_obj_encoding(object) = __encoding_of(object) || raise(TypeError, "unknown encoding")
def rb_enc_default_external = Encoding.__default_external
def rb_enc_default_internal = Encoding.__default_internal

# (VALUE, VALUE) -> rb_encoding *
def rb_enc_compatible(left, right) = Encoding.__compatible?(left, right)

# (VALUE, VALUE) -> rb_encoding *
def rb_enc_check(left, right)
  Encoding.__compatible?(left, right) or begin
    names = [left, right].map { |it| __encoding_of(it).inspect[/:(.*?)( \(dummy\))?>/, 1] }
    raise Encoding::CompatibilityError, "incompatible character encodings: #{names.join(" and ")}"
  end
end

# (VALUE) -> void
def rb_must_asciicompat(string)
  return if string.__encoding.ascii_compatible?

  raise Encoding::CompatibilityError, "ASCII incompatible encoding: #{string.__encoding}"
end

# (unsigned int, rb_encoding *) -> VALUE
def rb_enc_uint_chr(code, encoding) = code.chr(encoding)

# (unsigned int, rb_encoding *, const char *) -> bool
def lazuli_is_of_class(code, encoding, name)
  code.chr(encoding).match?(Regexp.new("[[:#{name}:]]".encode(encoding)))
rescue RangeError, EncodingError
  false
end

# The keywords for `String#encode` that the ECONV flags stand for.
def conversion_options(flags, given)
  options = given ? given.dup : {}
  options[:invalid] = :replace if flags & 0xf == 0x2
  options[:undef] = :replace if flags & 0xf0 == 0x20
  options[:xml] = :text if flags & 0xf0 == 0x30
  { 0x100 => :universal, 0x1000 => :crlf, 0x2000 => :cr, 0x4000 => :lf }.each do |bit, name|
    options[:newline] = name if flags.anybits?(bit)
  end
  options
end

# (VALUE, VALUE, int, VALUE) -> VALUE
def rb_str_encode(string, encoding, flags, options) = string.__encode(encoding, **__conversion_options(flags, options))

# (VALUE, rb_encoding *, rb_encoding *) -> VALUE
def rb_str_conv_enc(string, from, to) = __rb_str_conv_enc_opts(string, from, to, 0, nil)

# Gives the String itself where it cannot be converted.
# (VALUE, rb_encoding *, rb_encoding *, int, VALUE) -> VALUE
def rb_str_conv_enc_opts(string, from, to, flags, options)
  from ||= string.__encoding
  return string if !to || from == to

  if Encoding::BINARY == to || (to.ascii_compatible? && string.__ascii_only?)
    return string.__encoding == to ? string : string.__dup.force_encoding(to)
  end

  string.__encode(to, from, **__conversion_options(flags, options))
rescue EncodingError
  string
end

# (VALUE, rb_encoding *) -> VALUE
def rb_str_export_to_enc(string, encoding) = __rb_str_conv_enc(string, nil, encoding)

def rb_str_export(string) = __rb_str_conv_enc(string, nil, Encoding.__default_external)
def rb_str_export_locale(string) = __rb_str_conv_enc(string, nil, Encoding.__find("locale"))

# (const char *) -> int
def rb_define_dummy_encoding(_name) = raise(NotImplementedError, "rb_define_dummy_encoding is not implemented")

# (const char *, const char *) -> int
def rb_enc_alias(_name, _original) = raise(NotImplementedError, "rb_enc_alias is not implemented")

# (VALUE) -> void
def rb_enc_set_default_external(encoding) = Encoding.default_external = encoding

# (VALUE) -> void
def rb_enc_set_default_internal(encoding) = Encoding.default_internal = encoding

def rb_locale_charmap(_receiver) = Encoding.__locale_charmap
