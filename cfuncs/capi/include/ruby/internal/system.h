/* Global variables, descriptors and the end of the process. */

#define rb_stdin rb_gv_get("$stdin")
#define rb_stdout rb_gv_get("$stdout")
#define rb_stderr rb_gv_get("$stderr")
#define rb_defout rb_stdout
#define rb_fs rb_gv_get("$;")
#define rb_rs rb_gv_get("$/")
#define rb_output_fs rb_gv_get("$,")
#define rb_output_rs rb_gv_get("$\\")
#define ruby_verbose rb_gv_get("$VERBOSE")
#define ruby_debug rb_gv_get("$DEBUG")

/* There are no Ractors, so every extension is as safe as it needs to be. */
void rb_ext_ractor_safe(bool is_safe);
#define RB_EXT_RACTOR_SAFE rb_ext_ractor_safe

int rb_cloexec_open(const char *path, int flags, mode_t mode);
int rb_cloexec_dup(int fd);
int rb_cloexec_dup2(int from, int to);
int rb_cloexec_fcntl_dupfd(int fd, int least);
int rb_cloexec_pipe(int fds[2]);
int rb_pipe(int fds[2]);
void rb_fd_fix_cloexec(int fd);
#define rb_fdopen fdopen
#define rb_update_max_fd(fd) ((void)(fd))

/* A set of descriptors that grows as it needs to. */
typedef struct {
    int maxfd;
    fd_set *fdset;
} rb_fdset_t;

void rb_fd_init(rb_fdset_t *set);
void rb_fd_term(rb_fdset_t *set);
void rb_fd_zero(rb_fdset_t *set);
void rb_fd_set(int fd, rb_fdset_t *set);
void rb_fd_clr(int fd, rb_fdset_t *set);
void rb_fd_copy(rb_fdset_t *set, const fd_set *source, int count);
#define rb_fd_dup(set, source) rb_fd_copy(set, rb_fd_ptr(source), rb_fd_max(source))
int rb_fd_isset(int fd, const rb_fdset_t *set);
int rb_fd_select(int count, rb_fdset_t *read, rb_fdset_t *write, rb_fdset_t *except, struct timeval *timeout);
int rb_thread_fd_select(int count, rb_fdset_t *read, rb_fdset_t *write, rb_fdset_t *except, struct timeval *timeout);
#define rb_fd_ptr(set) ((set)->fdset)
#define rb_fd_max(set) ((set)->maxfd)

#define RB_WAITFD_IN 1
#define RB_WAITFD_PRI 2
#define RB_WAITFD_OUT 4
int rb_wait_for_single_fd(int fd, int events, struct timeval *timeout);
int rb_thread_wait_fd(int fd);
int rb_thread_fd_writable(int fd);

typedef void rb_unblock_function_t(void *data);
typedef VALUE rb_blocking_function_t(void *data);
#define RUBY_UBF_IO ((rb_unblock_function_t *)(intptr_t)-1)
#define RUBY_UBF_PROCESS RUBY_UBF_IO

typedef struct rb_vm_struct ruby_vm_t;
void rb_timespec_now(struct timespec *now);

typedef uint32_t rb_event_flag_t;
#define RUBY_EVENT_NONE 0x0
#define RUBY_EVENT_LINE 0x1
#define RUBY_EVENT_CLASS 0x2
#define RUBY_EVENT_END 0x4
#define RUBY_EVENT_CALL 0x8
#define RUBY_EVENT_RETURN 0x10
#define RUBY_EVENT_C_CALL 0x20
#define RUBY_EVENT_C_RETURN 0x40
#define RUBY_EVENT_RAISE 0x80
#define RUBY_EVENT_ALL 0xff
#define RUBY_EVENT_B_CALL 0x100
#define RUBY_EVENT_B_RETURN 0x200
#define RUBY_EVENT_THREAD_BEGIN 0x400
#define RUBY_EVENT_THREAD_END 0x800
#define RUBY_EVENT_FIBER_SWITCH 0x1000
#define RUBY_EVENT_SCRIPT_COMPILED 0x2000
#define RUBY_EVENT_RESCUE 0x4000
