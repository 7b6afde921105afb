/* All that this header has in CRuby is in ruby/ruby.h. */
#ifndef RUBY_ST_H
#define RUBY_ST_H 1
#include "ruby/ruby.h"
#endif
