/* The version of Ruby whose API this is. */
#ifndef RUBY_VERSION_H
#define RUBY_VERSION_H 1

#define RUBY_API_VERSION_MAJOR 4
#define RUBY_API_VERSION_MINOR 0
#define RUBY_API_VERSION_TEENY 0
#define RUBY_API_VERSION_CODE 40000

#include "ruby/ruby.h"

#define LAZULI_CONSTANT_TEXT(name) RSTRING_PTR(rb_const_get(rb_cObject, rb_intern(name)))
#define ruby_version LAZULI_CONSTANT_TEXT("RUBY_VERSION")
#define ruby_platform LAZULI_CONSTANT_TEXT("RUBY_PLATFORM")
#define ruby_engine LAZULI_CONSTANT_TEXT("RUBY_ENGINE")
#define ruby_description LAZULI_CONSTANT_TEXT("RUBY_DESCRIPTION")

#endif
