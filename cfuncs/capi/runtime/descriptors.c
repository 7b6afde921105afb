/* Opening descriptors, and waiting for ones that have no IO object. */

#include "runtime.h"

#define BITS_IN_WORD (CHAR_BIT * (int)sizeof(unsigned long))

int rb_cloexec_open(const char *path, int flags, mode_t mode) { return open(path, flags | O_CLOEXEC, mode); }

int rb_cloexec_fcntl_dupfd(int fd, int least) { return fcntl(fd, F_DUPFD_CLOEXEC, least < 3 ? 3 : least); }

int rb_cloexec_dup(int fd) { return rb_cloexec_fcntl_dupfd(fd, 3); }

int rb_cloexec_dup2(int from, int to) { return from == to ? to : dup3(from, to, to > 2 ? O_CLOEXEC : 0); }

int rb_cloexec_pipe(int fds[2]) { return pipe2(fds, O_CLOEXEC | O_NONBLOCK); }

int rb_pipe(int fds[2]) { return rb_cloexec_pipe(fds); }

/* The standard streams are the ones that a child inherits. */
void rb_fd_fix_cloexec(int fd) { fcntl(fd, F_SETFD, fd > 2 ? FD_CLOEXEC : 0); }

void rb_io_set_nonblock(rb_io_t *file) {
    int flags = fcntl(file->fd, F_GETFL);
    if (flags < 0 || fcntl(file->fd, F_SETFL, flags | O_NONBLOCK) < 0) rb_sys_fail_str(file->pathv);
}

/* The stream shares its position with the IO. It is unbuffered, so nothing is owed when the IO is closed. */
FILE *rb_io_stdio_file(rb_io_t *file) {
    if (file->stdio_file && fileno(file->stdio_file) == file->fd) return file->stdio_file;
    const char *mode = !(file->mode & FMODE_WRITABLE) ? "r" : file->mode & FMODE_READABLE ? "r+" : "w";
    if (file->mode & FMODE_WRITABLE) rb_io_flush(file->self);
    file->stdio_file = fdopen(file->fd, mode);
    if (!file->stdio_file) rb_sys_fail_str(file->pathv);
    setvbuf(file->stdio_file, NULL, _IONBF, 0);
    return file->stdio_file;
}

ssize_t rb_io_bufwrite(VALUE io, const void *bytes, size_t length) {
    return NUM2SSIZET(rb_io_write(io, rb_str_new(bytes, (long)length)));
}

void rb_timespec_now(struct timespec *now) { clock_gettime(CLOCK_REALTIME, now); }

static size_t bytes_for(int count) {
    size_t bytes = ((size_t)count / BITS_IN_WORD + 1) * sizeof(unsigned long);
    return bytes < sizeof(fd_set) ? sizeof(fd_set) : bytes;
}

static unsigned long *word_for(int fd, const rb_fdset_t *set) {
    return (unsigned long *)set->fdset + fd / BITS_IN_WORD;
}

static unsigned long bit_for(int fd) { return 1UL << (fd % BITS_IN_WORD); }

/* Gives its bits, with room for `count` descriptors. */
static fd_set *grown(rb_fdset_t *set, int count) {
    if (!set) return NULL;
    size_t before = bytes_for(set->maxfd), after = bytes_for(count);
    if (after > before) {
        set->fdset = ruby_xrealloc(set->fdset, after);
        memset((char *)set->fdset + before, 0, after - before);
    }
    if (count > set->maxfd) set->maxfd = count;
    return set->fdset;
}

void rb_fd_init(rb_fdset_t *set) { *set = (rb_fdset_t){0, ZALLOC(fd_set)}; }

void rb_fd_term(rb_fdset_t *set) {
    ruby_xfree(set->fdset);
    *set = (rb_fdset_t){0, NULL};
}

void rb_fd_zero(rb_fdset_t *set) {
    if (set->fdset) memset(set->fdset, 0, bytes_for(set->maxfd));
}

void rb_fd_set(int fd, rb_fdset_t *set) {
    grown(set, fd + 1);
    *word_for(fd, set) |= bit_for(fd);
}

void rb_fd_clr(int fd, rb_fdset_t *set) {
    if (fd < set->maxfd) *word_for(fd, set) &= ~bit_for(fd);
}

void rb_fd_copy(rb_fdset_t *set, const fd_set *source, int count) {
    rb_fd_zero(set);
    memcpy(grown(set, count), source, bytes_for(count));
}

int rb_fd_isset(int fd, const rb_fdset_t *set) { return fd < set->maxfd && (*word_for(fd, set) & bit_for(fd)); }

int rb_fd_select(int count, rb_fdset_t *read, rb_fdset_t *write, rb_fdset_t *except, struct timeval *timeout) {
    return select(count, grown(read, count), grown(write, count), grown(except, count), timeout);
}

struct selection {
    int count;
    rb_fdset_t *read, *write, *except;
    struct timeval *timeout;
};

static void *run_selection(void *data) {
    const struct selection *wanted = data;
    return (void *)(intptr_t)rb_fd_select(wanted->count, wanted->read, wanted->write, wanted->except, wanted->timeout);
}

/* When Linux interrupts the call, it leaves the sets as they were, and the time that is left in the timeout. */
int rb_thread_fd_select(int count, rb_fdset_t *read, rb_fdset_t *write, rb_fdset_t *except, struct timeval *timeout) {
    struct timeval left = timeout ? *timeout : (struct timeval){0, 0};
    struct selection wanted = {count, read, write, except, timeout ? &left : NULL};
    int ready;
    do {
        ready = (int)(intptr_t)rb_thread_call_without_gvl(run_selection, &wanted, RUBY_UBF_IO, NULL);
    } while (ready < 0 && errno == EINTR);
    return ready;
}

int rb_wait_for_single_fd(int fd, int events, struct timeval *timeout) {
    return lazuli_wait_for_descriptor(fd, events, rb_fiber_scheduler_make_timeout(timeout));
}

int rb_thread_wait_fd(int fd) { return rb_wait_for_single_fd(fd, RB_WAITFD_IN, NULL); }

int rb_thread_fd_writable(int fd) { return rb_wait_for_single_fd(fd, RB_WAITFD_OUT, NULL); }

/* Tells whether the call that has just failed should be made again. */
static int wait_after_failure(int fd, int events) {
    int code = errno;
    if (fd < 0) rb_raise(rb_eIOError, "closed stream");
    if (code == EINTR) rb_thread_check_ints();
    if (code == EAGAIN) rb_wait_for_single_fd(fd, events, NULL);
    return code == EINTR || code == EAGAIN;
}

int rb_io_wait_readable(int fd) { return wait_after_failure(fd, RB_WAITFD_IN); }

int rb_io_wait_writable(int fd) { return wait_after_failure(fd, RB_WAITFD_OUT); }

void *rb_thread_call_with_gvl(void *(*function)(void *), void *data) {
    return ruby_thread_has_gvl_p() ? function(data) : lazuli_call_from_helper(function, data);
}
