/* Lazuli: Ruby 4.0 for C hosts. Link with liblazuli_c.
 *
 * VMs, values, scripts, scopes, classes and spans are handles, passed by value. One that is all zeros is null. Using one
 * that is null, stale or from another VM is an error code, and so is a null pointer, except where a comment allows it. A
 * `result` may always be null, and is written only on success. Names and sources are UTF-8, and end in a NUL.
 *
 * A VM may be used from any thread, by one at a time. Do not leave a callback with longjmp or a C++ exception.
 */
#ifndef LAZULI_H
#define LAZULI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct { uint64_t id; } lazuli_vm;
typedef struct { uint64_t vm, id; } lazuli_value;
typedef struct { uint64_t vm, id; } lazuli_script;
typedef struct { uint64_t vm, id; } lazuli_scope;
typedef struct { uint64_t vm, id; } lazuli_class;
typedef struct { uint64_t vm, id; } lazuli_span;

/* Later versions may add codes. */
typedef int32_t lazuli_status;
enum {
    LAZULI_OK = 0,
    LAZULI_EXCEPTION = 1,    /* Ruby raised, or a value is of the wrong class or size */
    LAZULI_SYNTAX = 2,
    LAZULI_EXIT = 3,         /* the script called exit, exit! or abort */
    LAZULI_TIME_LIMIT = 4,
    LAZULI_MEMORY_LIMIT = 5,
    LAZULI_STACK_LIMIT = 6,
    LAZULI_INTERRUPTED = 7,
    LAZULI_UNWINDING = 8,    /* break, throw or return is leaving through the host function: return this to let it */
    LAZULI_NULL = 9,         /* a handle or a pointer is null */
    LAZULI_STALE = 10,       /* a handle was released, or its VM closed */
    LAZULI_FOREIGN = 11,     /* a handle belongs to another VM */
    LAZULI_BUSY = 12,        /* another thread is using the VM, or it cannot do this from inside a callback */
    LAZULI_INVALID = 13,     /* a text is not UTF-8, or an option is unknown */
    LAZULI_FAILED = 14       /* the system has refused memory, a thread or a folder, or Lazuli has a fault */
};

/* ---- VMs and limits ---- */

enum {
    LAZULI_GRANT_FILES = 1,
    LAZULI_GRANT_PROCESSES = 2,
    LAZULI_GRANT_ENVIRONMENT = 4,
    LAZULI_GRANT_NETWORK = 8,
    LAZULI_GRANT_SIGNALS = 16,
    LAZULI_GRANT_NATIVE_CODE = 32
};

/* Scripts can reach all that is in it, under its own path. No link and no ".." leads out of it. */
typedef struct {
    const char *path;
    bool is_writable;
} lazuli_folder;

/* Scripts can connect and send to these ports of a name or an IP address. */
typedef struct {
    const char *name;
    uint16_t first_port, last_port;
} lazuli_host;

/* Start from `{.size = sizeof(lazuli_options)}`. Zero is each field's default: no limit, no grant, and the JIT. Later
 * versions may add fields at the end, and grants. */
typedef struct {
    size_t size;
    size_t memory_limit;    /* bytes */
    size_t stack_limit;     /* bytes */
    uint64_t time_limit_us; /* for each call from the host */
    uint32_t grants;
    bool no_jit;
    /* Takes standard output (stream 1) and error (2) in place of the process's. It must not use the VM. */
    void (*write)(void *data, int stream, const char *bytes, size_t length);
    void *write_data;
    uint64_t cpu_time_limit_us; /* for each call from the host */
    const lazuli_folder *folders;
    size_t folder_count;
    const lazuli_host *hosts;
    size_t host_count;
    const char *time_zone; /* a name such as "Asia/Tokyo", or a rule as in TZ */
    /* Supplies the source for `require` and `load`, which is copied as it returns. It gets a name such as "lib/tax", and
     * leaves `*source` null to let the search go on. Any status but LAZULI_OK raises. It must not use the VM. */
    lazuli_status (*load)(void *data, const char *name, const char **source);
    void *load_data;
} lazuli_options;

/* `options` may be null. Its lists and texts are copied. */
lazuli_status lazuli_open(const lazuli_options *options, lazuli_vm *result);
/* Frees everything in the VM. All its handles are stale afterwards. */
lazuli_status lazuli_close(lazuli_vm vm);
/* Zero lifts the limit. */
lazuli_status lazuli_set_time_limit(lazuli_vm vm, uint64_t microseconds);
/* The same for the CPU time of the calling thread, which does not run while a script waits. */
lazuli_status lazuli_set_cpu_time_limit(lazuli_vm vm, uint64_t microseconds);
/* Ends the call that is running, or else the next. Any thread may call it at any time, but no signal handler. */
lazuli_status lazuli_interrupt(lazuli_vm vm);
/* Calls `work` and gives its status. The span stands for the calls that it makes, and is stale afterwards. */
lazuli_status lazuli_interruptible(lazuli_vm vm, lazuli_status (*work)(lazuli_vm vm, void *data, lazuli_span span),
                                   void *data);
/* Ends the calls of a span, and no later ones. It may be called as lazuli_interrupt may. */
lazuli_status lazuli_interrupt_span(lazuli_span span);

/* ---- Running Ruby ---- */

/* `name` is the file that backtraces show. */
lazuli_status lazuli_eval(lazuli_vm vm, const char *source, const char *name, lazuli_value *result);
lazuli_status lazuli_compile(lazuli_vm vm, const char *source, const char *name, lazuli_script *result);
lazuli_status lazuli_run(lazuli_vm vm, lazuli_script script, lazuli_value *result);

/* `args` may be null if `count` is zero. To call a Proc, call its method "call". */
lazuli_status lazuli_call(lazuli_vm vm, lazuli_value receiver, const char *name, const lazuli_value *args, size_t count,
                          lazuli_value *result);
/* `keywords` points to a Hash and `block` to a Proc. Either may be null. */
lazuli_status lazuli_call_with(lazuli_vm vm, lazuli_value receiver, const char *name, const lazuli_value *args,
                               size_t count, const lazuli_value *keywords, const lazuli_value *block,
                               lazuli_value *result);
/* Calls a method that was defined at the top level. */
lazuli_status lazuli_call_function(lazuli_vm vm, const char *name, const lazuli_value *args, size_t count,
                                   lazuli_value *result);

/* A global's name has its "$", and a constant's may be a path such as "Math::PI". */
lazuli_status lazuli_get_global(lazuli_vm vm, const char *name, lazuli_value *result);
lazuli_status lazuli_set_global(lazuli_vm vm, const char *name, lazuli_value value);
lazuli_status lazuli_get_constant(lazuli_vm vm, const char *path, lazuli_value *result);
lazuli_status lazuli_set_constant(lazuli_vm vm, const char *path, lazuli_value value);

/* ---- Host functions ---- */

/* Keywords arrive as a last Hash, `block` is null without one, and the result is nil unless it is set. Any status but
 * LAZULI_OK raises the VM's last error in Ruby. The call is a scope, and has at least 256 KiB of stack. */
typedef lazuli_status (*lazuli_function)(lazuli_vm vm, void *data, const lazuli_value *args, size_t count,
                                         const lazuli_value *block, lazuli_value *result);

/* Defines a method that Ruby can call from anywhere. `release` may be null. Otherwise it gets `data` exactly once: when
 * the method is gone, with the VM at the latest, or after this call has failed. */
lazuli_status lazuli_define_function(lazuli_vm vm, const char *name, lazuli_function function, void *data,
                                     void (*release)(void *data));
/* Sets the last error and gives LAZULI_EXCEPTION, for a host function to return. */
lazuli_status lazuli_raise(lazuli_vm vm, const char *class_name, const char *message);

/* ---- Host classes ---- */

/* Defines a class whose instances each own a pointer of the host. `name` may be a path such as "Game::Player". The
 * handle lasts as long as the VM. Scripts can reopen and subclass the class, but not copy its instances.
 *
 * `release` gets each pointer once: when its instance is garbage, or with the VM. `owned_bytes` tells what an object
 * counts towards the memory limit, and is asked after each of its methods. Either may be null, and neither may use the
 * VM. A handle that an object keeps is a root, so a cycle through it is not collected. */
lazuli_status lazuli_define_class(lazuli_vm vm, const char *name, void (*release)(void *object),
                                  size_t (*owned_bytes)(const void *object), lazuli_class *result);

/* These are called as a lazuli_function is. The instance owns `*object` if the constructor gives LAZULI_OK. */
typedef lazuli_status (*lazuli_constructor)(lazuli_vm vm, void *data, const lazuli_value *args, size_t count,
                                            const lazuli_value *block, void **object);
typedef lazuli_status (*lazuli_method)(lazuli_vm vm, void *data, lazuli_value self, void *object,
                                       const lazuli_value *args, size_t count, const lazuli_value *block,
                                       lazuli_value *result);

/* `data` and `release` are as for lazuli_define_function. Without a constructor, only the host makes instances. */
lazuli_status lazuli_define_constructor(lazuli_vm vm, lazuli_class owner, lazuli_constructor constructor, void *data,
                                        void (*release)(void *data));
lazuli_status lazuli_define_method(lazuli_vm vm, lazuli_class owner, const char *name, lazuli_method method, void *data,
                                   void (*release)(void *data));
lazuli_status lazuli_define_class_method(lazuli_vm vm, lazuli_class owner, const char *name, lazuli_function function,
                                         void *data, void (*release)(void *data));

/* The instance owns `object`, unless this fails. */
lazuli_status lazuli_new_object(lazuli_vm vm, lazuli_class owner, void *object, lazuli_value *result);
/* The pointer in an instance of the class or of a subclass. It is not released while the value's handle lasts. */
lazuli_status lazuli_to_object(lazuli_vm vm, lazuli_class owner, lazuli_value value, void **result);

/* ---- Values ---- */

lazuli_status lazuli_new_nil(lazuli_vm vm, lazuli_value *result);
lazuli_status lazuli_new_bool(lazuli_vm vm, bool truth, lazuli_value *result);
lazuli_status lazuli_new_int(lazuli_vm vm, int64_t number, lazuli_value *result);
lazuli_status lazuli_new_float(lazuli_vm vm, double number, lazuli_value *result);
/* The String is binary unless the bytes are valid UTF-8. */
lazuli_status lazuli_new_string(lazuli_vm vm, const char *bytes, size_t length, lazuli_value *result);
lazuli_status lazuli_new_symbol(lazuli_vm vm, const char *name, lazuli_value *result);
lazuli_status lazuli_new_array(lazuli_vm vm, const lazuli_value *items, size_t count, lazuli_value *result);
/* It is empty. Fill and read Hashes and Arrays with lazuli_call. */
lazuli_status lazuli_new_hash(lazuli_vm vm, lazuli_value *result);

lazuli_status lazuli_is_nil(lazuli_vm vm, lazuli_value value, bool *result);
/* Whether it is neither nil nor false. */
lazuli_status lazuli_to_bool(lazuli_vm vm, lazuli_value value, bool *result);
lazuli_status lazuli_to_int(lazuli_vm vm, lazuli_value value, int64_t *result);
/* It takes an Integer too. */
lazuli_status lazuli_to_float(lazuli_vm vm, lazuli_value value, double *result);
/* A copy of a String's bytes, with a NUL after them. It lasts until the handle is released or given here again. */
lazuli_status lazuli_to_string(lazuli_vm vm, lazuli_value value, const char **result, size_t *length);

/* ---- Scopes ---- */

/* A handle lasts until it is released, the scope that it was made in ends, or the VM is closed. */
lazuli_status lazuli_scope_begin(lazuli_vm vm, lazuli_scope *result);
/* It ends the scopes inside it too. A host function can end only those that it began. */
lazuli_status lazuli_scope_end(lazuli_vm vm, lazuli_scope scope);
/* Another handle to the value, which no scope owns. */
lazuli_status lazuli_keep(lazuli_vm vm, lazuli_value value, lazuli_value *result);
lazuli_status lazuli_release(lazuli_vm vm, lazuli_value value);

/* ---- Many VMs ---- */

/* Sources that many VMs run, compiled once. It belongs to no VM, and any number of threads may use it at once. */
typedef struct { uint64_t id; } lazuli_template;
/* `name` is the file that backtraces show. This struct will not grow. */
typedef struct { const char *source, *name; } lazuli_source;

/* Runs the sources in order, and makes a template of them and of all that they have required. Use a new VM, since a
 * library that is loaded already is not compiled again. `sources` may be null if `count` is zero. */
lazuli_status lazuli_prepare(lazuli_vm vm, const lazuli_source *sources, size_t count, lazuli_template *result);
/* Runs a template's sources without compiling them, under this VM's limits and grants. The VMs share no state. Define the
 * host functions that the sources call first. */
lazuli_status lazuli_warm_up(lazuli_vm vm, lazuli_template prepared);
/* The VMs that it has warmed up go on working. */
lazuli_status lazuli_release_template(lazuli_template prepared);
/* Collects garbage, and gives the system back what the VM keeps only to be faster. It is for one that will be idle. */
lazuli_status lazuli_release_memory(lazuli_vm vm);

/* ---- Errors ---- */

/* The texts last until the VM's next failure, or until it runs Ruby again. This struct will not grow. */
typedef struct {
    lazuli_status status;
    int32_t exit_status;    /* for LAZULI_EXIT */
    const char *class_name;
    const char *message;
    const char *backtrace;  /* a line for each call, newest first */
    lazuli_value exception; /* a new handle, or null if Ruby raised nothing */
} lazuli_error;

/* Describes the VM's latest failure. If there is none, the status is LAZULI_OK and the texts are empty. */
lazuli_status lazuli_last_error(lazuli_vm vm, lazuli_error *result);

#ifdef __cplusplus
}
#endif

#endif
