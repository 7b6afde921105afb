/* A host in C: it gives Ruby a function, calls a Ruby method, and survives an exception and an endless loop.
 *
 *     cargo build --release -p lazuli-c
 *     cc examples/host.c -I vm/capi/include target/release/liblazuli_c.a -pthread -lm -ldl -o host && ./host
 */
#include <lazuli.h>
#include <stdio.h>

static lazuli_status read_sensor(lazuli_vm vm, void *data, const lazuli_value *args, size_t count,
                                 const lazuli_value *block, lazuli_value *result) {
    const double *sensors = data;
    int64_t index;
    (void)block;
    if (count != 1 || lazuli_to_int(vm, args[0], &index) != LAZULI_OK || index < 0 || index > 1) {
        return lazuli_raise(vm, "ArgumentError", "no such sensor");
    }
    return lazuli_new_float(vm, sensors[index], result);
}

static void show_error(lazuli_vm vm) {
    lazuli_error error;
    if (lazuli_last_error(vm, &error) == LAZULI_OK) printf("%s (%s)\n", error.message, error.class_name);
}

/* The scope releases every handle that is made here, whichever step fails. */
static void report(lazuli_vm vm, int64_t sensor) {
    lazuli_scope scope;
    lazuli_value argument, line;
    const char *text;
    if (lazuli_scope_begin(vm, &scope) != LAZULI_OK) return;
    if (lazuli_new_int(vm, sensor, &argument) == LAZULI_OK &&
        lazuli_call_function(vm, "report", &argument, 1, &line) == LAZULI_OK &&
        lazuli_to_string(vm, line, &text, NULL) == LAZULI_OK) {
        puts(text);
    } else {
        show_error(vm);
    }
    lazuli_scope_end(vm, scope);
}

int main(void) {
    const char *source = "def report(n) = read_sensor(n).then { format('%.1f C is %.1f F', it, it * 1.8 + 32) }";
    double sensors[] = {19.0, 21.5};
    lazuli_options options = {.size = sizeof options, .memory_limit = 32 << 20};
    lazuli_vm vm;
    if (lazuli_open(&options, &vm) != LAZULI_OK) return 1;
    if (lazuli_define_function(vm, "read_sensor", read_sensor, sensors, NULL) != LAZULI_OK ||
        lazuli_eval(vm, source, "report.rb", NULL) != LAZULI_OK) {
        show_error(vm);
        return 1;
    }
    report(vm, 1);
    report(vm, 7);

    lazuli_set_time_limit(vm, 50000);
    if (lazuli_eval(vm, "loop {}", "endless.rb", NULL) == LAZULI_TIME_LIMIT) show_error(vm);
    return lazuli_close(vm);
}
