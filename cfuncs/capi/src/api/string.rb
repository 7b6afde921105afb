# Strings and regexps.

def rb_str_concat(string, more) = string.__concat(more)
def rb_str_plus(string, other) = string + other
def rb_str_times(string, count) = string * count
def rb_str_equal(string, other) = string == other
def rb_str_length(string) = string.__size
def rb_str_inspect(string) = string.__inspect
def rb_str_dump(string) = string.__dump
def rb_str_succ(string) = string.__succ
def rb_str_replace(string, other) = string.__replace(other)
def rb_str_scrub(string, replacement) = (string.__scrub(replacement) unless string.__valid_encoding?)

# (VALUE, long, long) -> VALUE
def rb_str_substr(string, start, length) = string.__slice(start, length)

# (VALUE, long) -> VALUE
def rb_str_drop_bytes(string, count) = string.__replace(string.__byteslice(count..) || string.__byteslice(0, 0))

# (VALUE, long, long, VALUE) -> void
def rb_str_update(string, start, length, replacement) = string[start, length] = replacement

# (VALUE, const char *) -> VALUE
def rb_str_split(string, separator) = string.__split(separator)

# (VALUE[], VALUE) -> VALUE
def rb_str_format(values, template) = Kernel.__format(template, *values)

# (VALUE[]) -> VALUE
def rb_f_sprintf(values) = Kernel.__format(*values)

# (char[], int) -> VALUE
def rb_reg_new(source, options) = Regexp.new(source, options)

# (char[], rb_encoding *, int) -> VALUE
def rb_enc_reg_new(source, encoding, options) = Regexp.new(source.force_encoding(encoding), options)

# (VALUE, int) -> VALUE
def rb_reg_new_str(source, options) = Regexp.new(source, options)

# (VALUE) -> int
def rb_reg_options(regexp) = regexp.__options

# (int, VALUE) -> VALUE
def rb_reg_nth_match(index, match) = match && match[index]

def rb_reg_regcomp(source) = Regexp.new(source)
def rb_reg_quote(text) = Regexp.__escape(text)
def rb_reg_match(regexp, string) = regexp.__send__(:=~, string)
def rb_reg_last_match(match) = match && match[0]
def rb_reg_match_pre(match) = match&.pre_match
def rb_reg_match_post(match) = match&.post_match
def lazuli_regexp_source(regexp) = regexp.__source
def rb_reg_match_last(match) = match&.captures&.compact&.last

# (VALUE, VALUE, long, bool) -> long
def rb_reg_search(regexp, string, start, is_backwards)
  string.__send__(is_backwards ? :byterindex : :byteindex, regexp, start) || -1
end

# (char[], char[], rb_encoding *) -> long
def rb_memsearch(wanted, text, _encoding) = text.byteindex(wanted) || -1
