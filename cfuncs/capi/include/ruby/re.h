/* All that this header has in CRuby is in ruby/ruby.h. */
#ifndef RUBY_RE_H
#define RUBY_RE_H 1
#include "ruby/ruby.h"
#endif
