/* The C API of Ruby, as Lazuli provides it. An extension that is written for CRuby builds against it unchanged. */
#ifndef RUBY_H
#define RUBY_H 1

#define HAVE_RUBY_ATOMIC_H 1
#define HAVE_RUBY_DEFINES_H 1
#define HAVE_RUBY_ENCODING_H 1
#define HAVE_RUBY_INTERN_H 1
#define HAVE_RUBY_IO_H 1
#define HAVE_RUBY_MISSING_H 1
#define HAVE_RUBY_RACTOR_H 1
#define HAVE_RUBY_RE_H 1
#define HAVE_RUBY_RUBY_H 1
#define HAVE_RUBY_ST_H 1
#define HAVE_RUBY_THREAD_H 1
#define HAVE_RUBY_THREAD_NATIVE_H 1
#define HAVE_RUBY_UTIL_H 1
#define HAVE_RUBY_VERSION_H 1
#define HAVE_RUBY_VM_H 1

#include "ruby/ruby.h"

#endif
