/* IO objects. */
#ifndef RUBY_IO_H
#define RUBY_IO_H 1

#include <fcntl.h>
#include <poll.h>

#include "ruby/encoding.h"

#define FMODE_READABLE 0x1
#define FMODE_WRITABLE 0x2
#define FMODE_READWRITE (FMODE_READABLE | FMODE_WRITABLE)
#define FMODE_BINMODE 0x4
#define FMODE_SYNC 0x8
#define FMODE_TTY 0x10
#define FMODE_DUPLEX 0x20
#define FMODE_APPEND 0x40
#define FMODE_CREATE 0x80
#define FMODE_EXCL 0x400
#define FMODE_TRUNC 0x800
#define FMODE_TEXTMODE 0x1000
#define FMODE_EXTERNAL 0x10000

typedef enum rb_io_event {
    RUBY_IO_READABLE = RB_WAITFD_IN,
    RUBY_IO_PRIORITY = RB_WAITFD_PRI,
    RUBY_IO_WRITABLE = RB_WAITFD_OUT
} rb_io_event_t;
#define RUBY_IO_TIMEOUT_DEFAULT Qnil

enum rb_io_wait_readwrite { RB_IO_WAIT_READABLE, RB_IO_WAIT_WRITABLE };
#define rb_readwrite_sys_fail(direction, message) rb_readwrite_syserr_fail(direction, errno, message)

#define RB_IO_POINTER(io, variable) ((variable) = lazuli_open_file(io))
#define GetOpenFile RB_IO_POINTER

RUBY_SYMBOL_EXPORT_BEGIN
int rb_io_wait_readable(int fd);
int rb_io_wait_writable(int fd);
FILE *rb_io_stdio_file(rb_io_t *file);
ssize_t rb_io_bufwrite(VALUE io, const void *bytes, size_t length);
void rb_io_set_nonblock(rb_io_t *file);
RUBY_SYMBOL_EXPORT_END

#endif
