/* Starts VMs from a template on several threads, and uses a template wrongly. */
#include <lazuli.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == LAZULI_OK)

enum { TENANTS = 4 };

static const lazuli_source SOURCES[] = {
    {"require 'json'; ORDERS = [tenant]", "setup.rb"},
    {"def order(item) = JSON.generate(ORDERS << item)", "orders.rb"},
};

static lazuli_template shop;

static lazuli_status tenant(lazuli_vm vm, void *number, const lazuli_value *args, size_t count, const lazuli_value *block,
                            lazuli_value *result) {
    (void)args, (void)count, (void)block;
    return lazuli_new_int(vm, *(int *)number, result);
}

static lazuli_vm open_for(int *number) {
    lazuli_vm vm;
    OK(lazuli_open(NULL, &vm));
    OK(lazuli_define_function(vm, "tenant", tenant, number, NULL));
    return vm;
}

static bool gives(lazuli_vm vm, const char *source, const char *expected) {
    lazuli_value value;
    const char *text;
    OK(lazuli_eval(vm, source, "test.rb", &value));
    OK(lazuli_to_string(vm, value, &text, NULL));
    return strcmp(text, expected) == 0;
}

static void *serve(void *number) {
    char expected[32];
    lazuli_vm vm = open_for(number);
    OK(lazuli_warm_up(vm, shop));
    sprintf(expected, "[%d,\"tea\"]", *(int *)number);
    CHECK(gives(vm, "order(:tea)", expected));
    OK(lazuli_release_memory(vm));
    sprintf(expected, "[%d,\"tea\",\"jam\"]", *(int *)number);
    CHECK(gives(vm, "order(:jam)", expected));
    OK(lazuli_close(vm));
    return NULL;
}

static void failures(void) {
    lazuli_vm vm;
    lazuli_error error;
    lazuli_template none = {0}, untouched = {0};
    lazuli_source broken = {"def", "broken.rb"}, nameless = {"1", NULL};
    OK(lazuli_open(NULL, &vm));
    CHECK(lazuli_prepare(vm, &broken, 1, &untouched) == LAZULI_SYNTAX && untouched.id == 0);
    CHECK(lazuli_prepare(vm, &nameless, 1, NULL) == LAZULI_NULL && lazuli_prepare(vm, NULL, 1, NULL) == LAZULI_NULL);
    OK(lazuli_prepare(vm, NULL, 0, NULL));
    CHECK(lazuli_warm_up(vm, none) == LAZULI_NULL && lazuli_release_template(none) == LAZULI_NULL);

    /* This VM lacks the host function. */
    CHECK(lazuli_warm_up(vm, shop) == LAZULI_EXCEPTION);
    OK(lazuli_last_error(vm, &error));
    CHECK(strcmp(error.class_name, "NameError") == 0 && strstr(error.backtrace, "setup.rb:1"));
    OK(lazuli_close(vm));
    CHECK(lazuli_warm_up(vm, shop) == LAZULI_STALE && lazuli_release_memory(vm) == LAZULI_STALE);
}

int main(void) {
    int numbers[TENANTS] = {0, 1, 2, 3};
    pthread_t threads[TENANTS];
    lazuli_vm vm = open_for(&numbers[0]);
    OK(lazuli_prepare(vm, SOURCES, 2, &shop));
    OK(lazuli_close(vm));

    for (int i = 0; i < TENANTS; i++) CHECK(pthread_create(&threads[i], NULL, serve, &numbers[i]) == 0);
    for (int i = 0; i < TENANTS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    failures();

    vm = open_for(&numbers[3]);
    OK(lazuli_warm_up(vm, shop));
    OK(lazuli_release_template(shop));
    CHECK(lazuli_release_template(shop) == LAZULI_STALE && lazuli_warm_up(vm, shop) == LAZULI_STALE);
    CHECK(gives(vm, "order(1)", "[3,1]"));
    OK(lazuli_close(vm));
    puts("passed");
    return 0;
}
