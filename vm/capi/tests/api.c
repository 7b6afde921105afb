/* Calls every function of the C API, rightly and wrongly. */
#include <lazuli.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == LAZULI_OK)

static lazuli_status run(lazuli_vm vm, const char *source) { return lazuli_eval(vm, source, "test.rb", NULL); }

static lazuli_value eval(lazuli_vm vm, const char *source) {
    lazuli_value value;
    OK(lazuli_eval(vm, source, "test.rb", &value));
    return value;
}

static bool shows(lazuli_vm vm, lazuli_value value, const char *expected) {
    const char *text;
    OK(lazuli_call(vm, value, "inspect", NULL, 0, &value));
    OK(lazuli_to_string(vm, value, &text, NULL));
    return strcmp(text, expected) == 0;
}

static void values_and_calls(lazuli_vm vm) {
    lazuli_value items[7], list, keywords, block = eval(vm, "proc { it * 2 }"), result;
    OK(lazuli_new_nil(vm, &items[0]));
    OK(lazuli_new_bool(vm, true, &items[1]));
    OK(lazuli_new_int(vm, INT64_MIN, &items[2]));
    OK(lazuli_new_float(vm, 1.5, &items[3]));
    OK(lazuli_new_string(vm, "\xff\0", 2, &items[4]));
    OK(lazuli_new_symbol(vm, "key", &items[5]));
    OK(lazuli_new_string(vm, "é", 2, &items[6]));
    OK(lazuli_new_array(vm, items, 7, &list));
    CHECK(shows(vm, list, "[nil, true, -9223372036854775808, 1.5, \"\\xFF\\x00\", :key, \"é\"]"));

    bool truth;
    int64_t whole;
    double real;
    const char *bytes;
    size_t length;
    CHECK(lazuli_is_nil(vm, items[0], &truth) == LAZULI_OK && truth);
    CHECK(lazuli_to_bool(vm, items[0], &truth) == LAZULI_OK && !truth);
    CHECK(lazuli_to_int(vm, items[2], &whole) == LAZULI_OK && whole == INT64_MIN);
    CHECK(lazuli_to_float(vm, items[3], &real) == LAZULI_OK && real == 1.5);
    CHECK(lazuli_to_string(vm, items[4], &bytes, &length) == LAZULI_OK && length == 2 && !memcmp(bytes, "\xff\0", 3));
    CHECK(lazuli_to_int(vm, items[3], &whole) == LAZULI_EXCEPTION);

    OK(lazuli_new_hash(vm, &keywords));
    OK(lazuli_call(vm, keywords, "[]=", &items[5], 2, NULL));
    lazuli_value self = eval(vm, "def all(first, key:) = [first, key, yield(4)]; self");
    OK(lazuli_call_with(vm, self, "all", &items[3], 1, &keywords, &block, &result));
    CHECK(shows(vm, result, "[1.5, \"é\", 8]"));
    OK(lazuli_call_function(vm, "Integer", &items[3], 1, &result));

    lazuli_script script;
    OK(lazuli_set_global(vm, "$n", result));
    OK(lazuli_set_constant(vm, "App::STEP", result));
    OK(lazuli_compile(vm, "$n += App::STEP", "step.rb", &script));
    OK(lazuli_run(vm, script, NULL));
    OK(lazuli_run(vm, script, NULL));
    CHECK(lazuli_get_global(vm, "$n", &result) == LAZULI_OK && shows(vm, result, "3"));
    CHECK(lazuli_get_constant(vm, "App::STEP", &result) == LAZULI_OK && shows(vm, result, "1"));
}

static void errors(lazuli_vm vm) {
    lazuli_error error;
    CHECK(run(vm, "def f = raise(KeyError, 'gone')\nf") == LAZULI_EXCEPTION);
    OK(lazuli_last_error(vm, &error));
    CHECK(error.status == LAZULI_EXCEPTION && !strcmp(error.class_name, "KeyError") && !strcmp(error.message, "gone"));
    CHECK(!strcmp(error.backtrace, "test.rb:1:in 'Object#f'\ntest.rb:2:in '<main>'"));
    CHECK(shows(vm, error.exception, "#<KeyError: gone>"));
    CHECK(run(vm, "1 +") == LAZULI_SYNTAX);
    CHECK(run(vm, "exit 5") == LAZULI_EXIT && lazuli_last_error(vm, &error) == LAZULI_OK && error.exit_status == 5);
    CHECK(run(vm, "'\xff'") == LAZULI_INVALID);
}

static void bad_handles(lazuli_vm vm) {
    lazuli_vm other, none = {0};
    lazuli_value null = {0}, kept, inside;
    lazuli_scope outer, inner;
    OK(lazuli_open(NULL, &other));
    CHECK(run(none, "1") == LAZULI_NULL && run(vm, NULL) == LAZULI_NULL);
    CHECK(lazuli_to_int(vm, null, NULL) == LAZULI_NULL && lazuli_new_array(vm, NULL, 1, NULL) == LAZULI_NULL);
    CHECK(lazuli_to_int(vm, eval(other, "1"), NULL) == LAZULI_FOREIGN);
    OK(lazuli_close(other));
    CHECK(run(other, "1") == LAZULI_STALE && lazuli_close(other) == LAZULI_STALE);
    CHECK(lazuli_interrupt(other) == LAZULI_STALE);

    OK(lazuli_scope_begin(vm, &outer));
    OK(lazuli_scope_begin(vm, &inner));
    OK(lazuli_keep(vm, inside = eval(vm, "[1]"), &kept));
    OK(lazuli_scope_end(vm, outer));
    OK(run(vm, "GC.start"));
    CHECK(lazuli_is_nil(vm, inside, NULL) == LAZULI_STALE && lazuli_scope_end(vm, inner) == LAZULI_STALE);
    CHECK(shows(vm, kept, "[1]"));
    OK(lazuli_release(vm, kept));
    CHECK(lazuli_release(vm, kept) == LAZULI_STALE);
}

static lazuli_value last_argument;

/* Yields its arguments and then gives the first, which must have outlasted whatever the block did. */
static lazuli_status relay(lazuli_vm vm, void *data, const lazuli_value *args, size_t count, const lazuli_value *block,
                           lazuli_value *result) {
    ++*(int *)data;
    CHECK(lazuli_close(vm) == LAZULI_BUSY);
    if (!block) return lazuli_raise(vm, "ArgumentError", "no block");
    *result = last_argument = args[0];
    return lazuli_call(vm, *block, "call", args, count, NULL);
}

static void negate(void *data) { *(int *)data *= -1; }

static void host_functions(void) {
    lazuli_vm vm;
    int calls = 0;
    OK(lazuli_open(NULL, &vm));
    OK(lazuli_define_function(vm, "relay", relay, &calls, negate));
    CHECK(shows(vm, eval(vm, "[relay(1) {}, relay(2) { break it * 10 }, (relay rescue $!)]"),
                "[1, 20, #<ArgumentError: no block>]"));
    CHECK(lazuli_is_nil(vm, last_argument, NULL) == LAZULI_STALE);
    CHECK(shows(vm, eval(vm, "%w[a b].map { |s| Thread.new { relay(s) { Thread.pass } } }.map(&:value)"),
                "[\"a\", \"b\"]"));
    OK(lazuli_close(vm));
    CHECK(calls == -5);
}

static void *interrupt_once_busy(void *data) {
    lazuli_vm vm = *(lazuli_vm *)data;
    CHECK(run(vm, "1") == LAZULI_BUSY);
    OK(lazuli_interrupt(vm));
    return NULL;
}

static lazuli_vm limited;
static pthread_t interrupter;

static void start_interrupter(void *data, int stream, const char *bytes, size_t length) {
    CHECK(data == &limited && stream == 2 && length == 3 && !memcmp(bytes, "now", 3));
    CHECK(pthread_create(&interrupter, NULL, interrupt_once_busy, data) == 0);
}

static void limits(void) {
    lazuli_options options = {.size = sizeof options, .memory_limit = 16 << 20, .stack_limit = 1 << 20,
                              .time_limit_us = 20000, .write = start_interrupter, .write_data = &limited};
    OK(lazuli_open(&options, &limited));
    CHECK(run(limited, "loop {}") == LAZULI_TIME_LIMIT);
    OK(lazuli_set_time_limit(limited, 0));
    CHECK(run(limited, "'x' * 99_000_000") == LAZULI_MEMORY_LIMIT);
    CHECK(run(limited, "def f = (f rescue 0); f") == LAZULI_STACK_LIMIT);
    CHECK(run(limited, "$stderr.write 'now'; loop {}") == LAZULI_INTERRUPTED);
    CHECK(pthread_join(interrupter, NULL) == 0);
    CHECK(run(limited, "Dir.pwd") == LAZULI_EXCEPTION);
    OK(lazuli_close(limited));

    options = (lazuli_options){.size = sizeof options, .grants = LAZULI_GRANT_FILES, .no_jit = true};
    OK(lazuli_open(&options, &limited));
    OK(run(limited, "Dir.pwd"));
    OK(lazuli_close(limited));
    options.grants = 1 << 20;
    CHECK(lazuli_open(&options, &limited) == LAZULI_INVALID);
}

int main(void) {
    lazuli_vm vm;
    OK(lazuli_open(NULL, &vm));
    values_and_calls(vm);
    errors(vm);
    bad_handles(vm);
    OK(lazuli_close(vm));
    host_functions();
    limits();
    puts("passed");
    return 0;
}
