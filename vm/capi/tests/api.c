/* Calls every function of the C API, rightly and wrongly. */
#define _POSIX_C_SOURCE 200809L
#include <arpa/inet.h>
#include <lazuli.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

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

static bool fails_with(lazuli_vm vm, const char *source, const char *class_name) {
    lazuli_error error;
    if (run(vm, source) != LAZULI_EXCEPTION) return false;
    OK(lazuli_last_error(vm, &error));
    return strcmp(error.class_name, class_name) == 0;
}

static void options_of_each_version(void) {
    lazuli_vm vm;
    lazuli_options options = {.size = offsetof(lazuli_options, cpu_time_limit_us), .time_zone = "Not/Read"};
    OK(lazuli_open(&options, &vm));
    OK(lazuli_close(vm));
    options.size = sizeof options;
    CHECK(lazuli_open(&options, &vm) == LAZULI_INVALID);
    options = (lazuli_options){.size = sizeof options + 8};
    CHECK(lazuli_open(&options, &vm) == LAZULI_INVALID);

    options = (lazuli_options){.size = sizeof options, .cpu_time_limit_us = 100000, .time_zone = "JST-9"};
    OK(lazuli_open(&options, &vm));
    CHECK(shows(vm, eval(vm, "Time.at(0)"), "1970-01-01 09:00:00 +0900"));
    OK(run(vm, "sleep 0.2"));
    CHECK(run(vm, "loop {}") == LAZULI_TIME_LIMIT);
    OK(lazuli_set_cpu_time_limit(vm, 0));
    OK(lazuli_close(vm));
}

static void folders(void) {
    char path[] = "/tmp/lazuli-api-XXXXXX";
    CHECK(mkdtemp(path));
    lazuli_vm vm;
    lazuli_value name;
    lazuli_folder folder = {.path = path};
    lazuli_options options = {.size = sizeof options, .folders = &folder, .folder_count = 1};
    for (int round = 0; round < 2; round++) {
        folder.is_writable = round == 1;
        OK(lazuli_open(&options, &vm));
        OK(lazuli_new_string(vm, path, strlen(path), &name));
        OK(lazuli_set_global(vm, "$folder", name));
        CHECK(shows(vm, eval(vm, "Dir.children($folder)"), "[]"));
        CHECK(fails_with(vm, "Dir.children($folder + '/..')", "SecurityError"));
        const char *write = "File.write($folder + '/note', 'x'); File.delete($folder + '/note')";
        CHECK(folder.is_writable ? run(vm, write) == LAZULI_OK : fails_with(vm, write, "SecurityError"));
        OK(lazuli_close(vm));
    }
    CHECK(rmdir(path) == 0 && lazuli_open(&options, &vm) == LAZULI_FAILED);
    options.folders = NULL;
    CHECK(lazuli_open(&options, &vm) == LAZULI_NULL);
}

static uint16_t listen_on_any_port(int server) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    CHECK(bind(server, (struct sockaddr *)&address, size) == 0 && listen(server, 1) == 0);
    CHECK(getsockname(server, (struct sockaddr *)&address, &size) == 0);
    return ntohs(address.sin_port);
}

static void hosts(void) {
    int granted = socket(AF_INET, SOCK_STREAM, 0), other = socket(AF_INET, SOCK_STREAM, 0);
    uint16_t port = listen_on_any_port(granted);
    lazuli_host host = {"127.0.0.1", port, port};
    lazuli_options options = {.size = sizeof options, .hosts = &host, .host_count = 1};
    lazuli_vm vm;
    char source[80];
    OK(lazuli_open(&options, &vm));
    sprintf(source, "require 'socket'; TCPSocket.new('127.0.0.1', %d).close", port);
    OK(run(vm, source));
    sprintf(source, "TCPSocket.new('127.0.0.1', %d)", listen_on_any_port(other));
    CHECK(fails_with(vm, source, "SecurityError"));
    OK(lazuli_close(vm));
    CHECK(close(granted) == 0 && close(other) == 0);
}

static lazuli_status load(void *data, const char *name, const char **source) {
    if (!strcmp(name, "lib/tax")) *source = data;
    if (!strcmp(name, "garbled")) *source = "\xff";
    return strcmp(name, "broken") ? LAZULI_OK : LAZULI_FAILED;
}

static void loader(void) {
    lazuli_options options = {.size = sizeof options, .load = load, .load_data = "RATE = 20"};
    lazuli_vm vm;
    OK(lazuli_open(&options, &vm));
    CHECK(shows(vm, eval(vm, "require 'lib/tax'; require 'json'; [RATE].to_json"), "\"[20]\""));
    CHECK(fails_with(vm, "require 'missing'", "LoadError"));
    CHECK(run(vm, "require 'broken'") == LAZULI_EXCEPTION && run(vm, "require 'garbled'") == LAZULI_EXCEPTION);
    OK(lazuli_close(vm));
}

static void *interrupt_span(void *data) {
    OK(lazuli_interrupt_span(*(lazuli_span *)data));
    return NULL;
}

static lazuli_status sleep_in_span(lazuli_vm vm, void *data, lazuli_span span) {
    *(lazuli_span *)data = span;
    CHECK(lazuli_close(vm) == LAZULI_BUSY);
    CHECK(pthread_create(&interrupter, NULL, interrupt_span, data) == 0);
    CHECK(run(vm, "sleep") == LAZULI_INTERRUPTED);
    CHECK(pthread_join(interrupter, NULL) == 0);
    return run(vm, "1");
}

static void spans(lazuli_vm vm) {
    lazuli_span span = {0};
    CHECK(lazuli_interrupt_span(span) == LAZULI_NULL && lazuli_interruptible(vm, NULL, NULL) == LAZULI_NULL);
    CHECK(lazuli_interruptible(vm, sleep_in_span, &span) == LAZULI_INTERRUPTED);
    CHECK(lazuli_interrupt_span(span) == LAZULI_STALE);
    OK(run(vm, "1"));
}

static lazuli_class counter_class;
static int live_counters;

static int64_t *make_counter(int64_t start) {
    int64_t *counter = malloc(sizeof *counter);
    CHECK(counter);
    *counter = start;
    live_counters++;
    return counter;
}

static void free_counter(void *object) {
    live_counters--;
    free(object);
}

/* A counter claims as many bytes as it has counted. */
static size_t counter_bytes(const void *object) { return (size_t)*(const int64_t *)object; }

static lazuli_status counter_new(lazuli_vm vm, void *data, const lazuli_value *args, size_t count,
                                 const lazuli_value *block, void **object) {
    int64_t start = 0;
    ++*(int *)data;
    if (block) return lazuli_raise(vm, "ArgumentError", "a block");
    lazuli_status status = count ? lazuli_to_int(vm, args[0], &start) : LAZULI_OK;
    if (status == LAZULI_OK) *object = make_counter(start);
    return status;
}

static lazuli_status counter_dozen(lazuli_vm vm, void *data, const lazuli_value *args, size_t count,
                                   const lazuli_value *block, lazuli_value *result) {
    CHECK(!data && args && !count && !block);
    return lazuli_new_object(vm, counter_class, make_counter(12), result);
}

/* Adds other counters and gives itself, or with none gives its count. */
static lazuli_status counter_add(lazuli_vm vm, void *data, lazuli_value self, void *object, const lazuli_value *args,
                                 size_t count, const lazuli_value *block, lazuli_value *result) {
    CHECK(!data && !block);
    if (!count) return lazuli_new_int(vm, *(int64_t *)object, result);
    for (size_t index = 0; index < count; index++) {
        void *other;
        lazuli_status status = lazuli_to_object(vm, counter_class, args[index], &other);
        if (status != LAZULI_OK) return status;
        *(int64_t *)object += *(int64_t *)other;
    }
    *result = self;
    return LAZULI_OK;
}

static void host_classes(void) {
    lazuli_options options = {.size = sizeof options, .memory_limit = 16 << 20};
    lazuli_vm vm;
    lazuli_class token_class, none = {0};
    lazuli_value token;
    void *object;
    int constructions = 0;
    OK(lazuli_open(&options, &vm));
    OK(lazuli_define_class(vm, "Counter", free_counter, counter_bytes, &counter_class));
    OK(lazuli_define_constructor(vm, counter_class, counter_new, &constructions, negate));
    OK(lazuli_define_class_method(vm, counter_class, "dozen", counter_dozen, NULL, NULL));
    OK(lazuli_define_method(vm, counter_class, "add", counter_add, NULL, NULL));
    CHECK(shows(vm, eval(vm, "Counter.new(30).add(Counter.dozen, Counter.new).add"), "42"));
    OK(run(vm, "class Twice < Counter; def initialize(of:) = super(2 * of); end; class Lazy < Counter; def initialize; end; end"));
    CHECK(shows(vm, eval(vm, "[Twice.new(of: 4).add, Counter.dozen.add(Twice.new(of: 1)).add]"), "[8, 14]"));
    CHECK(fails_with(vm, "Counter.new('x')", "TypeError") && fails_with(vm, "Counter.new {}", "ArgumentError"));
    CHECK(fails_with(vm, "Lazy.new.add", "TypeError") && fails_with(vm, "Counter.dozen.dup", "TypeError"));
    CHECK(fails_with(vm, "Counter.dozen.send(:initialize)", "TypeError"));

    OK(lazuli_define_class(vm, "App::Token", NULL, NULL, &token_class));
    OK(lazuli_new_object(vm, token_class, &options, &token));
    OK(lazuli_set_global(vm, "$token", token));
    CHECK(lazuli_to_object(vm, token_class, token, &object) == LAZULI_OK && object == &options);
    CHECK(fails_with(vm, "Counter.dozen.add($token)", "TypeError") && fails_with(vm, "Counter.dozen.add(1)", "TypeError"));
    CHECK(fails_with(vm, "App::Token.new", "TypeError"));
    CHECK(lazuli_new_object(vm, none, NULL, NULL) == LAZULI_NULL);
    CHECK(lazuli_define_class(vm, "lower", NULL, NULL, NULL) == LAZULI_EXCEPTION);

    OK(run(vm, "100.times { Counter.new(1 << 20) }"));
    CHECK(constructions == 107 && live_counters < 50);
    CHECK(run(vm, "Array.new(100) { Counter.new(1 << 20) }") == LAZULI_MEMORY_LIMIT);
    OK(lazuli_close(vm));
    CHECK(live_counters == 0 && constructions < 0);
}

int main(void) {
    lazuli_vm vm;
    OK(lazuli_open(NULL, &vm));
    values_and_calls(vm);
    errors(vm);
    bad_handles(vm);
    spans(vm);
    OK(lazuli_close(vm));
    host_functions();
    host_classes();
    limits();
    options_of_each_version();
    folders();
    hosts();
    loader();
    puts("passed");
    return 0;
}
