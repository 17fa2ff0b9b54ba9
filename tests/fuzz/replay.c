/* Runs a target on the files that it is given, with any compiler and no libFuzzer. */
#include "tests/fuzz/target.h"

#include <stdio.h>

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++) {
        struct memory memory = {0};
        struct arena arena = {.memory = &memory};
        struct span bytes;
        REQUIRE(file_read(NULL, &arena, arguments[i], &bytes, &bench.err));
        puts(arguments[i]);
        fflush(stdout);
        run_target(bytes);
        arena_release(&arena);
    }
    return count > 1 ? 0 : 2;
}
