/* What `embedding start` is compared with. It needs mruby's library: cc -O2 mrb_open.c -lmruby -lm && ./a.out */
#include <mruby.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 1000 };

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

int main(void) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = microseconds();
        mrb_state *state = mrb_open();
        times[round] = microseconds() - start;
        mrb_close(state);
    }
    qsort(times, ROUNDS, sizeof *times, ascending);
    printf("mrb_open: median %.0f us\n", times[ROUNDS / 2]);
    return 0;
}
