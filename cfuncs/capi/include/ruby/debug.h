/* Trace points, whose functions are in ruby/ruby.h. Compiled code keeps no frames for a debug inspector to show. */
#ifndef RB_DEBUG_H
#define RB_DEBUG_H 1
#include "ruby/ruby.h"
#endif
