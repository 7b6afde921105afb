/* Uses a function that no Ruby has. */
#include <ruby.h>

VALUE rb_no_such_function(void);

void Init_missing(void) { rb_no_such_function(); }
