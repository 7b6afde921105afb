/* The version of Ruby whose API this is. */
#ifndef RUBY_VERSION_H
#define RUBY_VERSION_H 1

#define RUBY_API_VERSION_MAJOR 4
#define RUBY_API_VERSION_MINOR 0
#define RUBY_API_VERSION_TEENY 0
#define RUBY_API_VERSION_CODE 40000

#endif
