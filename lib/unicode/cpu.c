#include "lib/unicode/cpu.h"

#include "lib/unicode/cpu_variants.h"

/* The fastest first. */
static const struct cpu *const CPUS[] = {
#if defined(__x86_64__)
    &CPU_AVX2,
#elif defined(__aarch64__)
    &CPU_NEON,
#endif
    &CPU_PORTABLE,
};

void byte_set_add(struct byte_set *set, uint8_t first, uint8_t last) {
    for (unsigned byte = first; byte <= last; byte++) {
        set->rows[byte >> 7][byte & 15] |= (uint8_t)(1U << (byte >> 4 & 7));
        set->members[byte] = 1;
    }
}

const struct cpu *cpu_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(CPUS); i++)
        if (CPUS[i]->available() && index-- == 0)
            return CPUS[i];
    return NULL;
}

const struct cpu *cpu_select(const char *name, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(CPUS); i++)
        if (CPUS[i]->available() && (!name || strcmp(CPUS[i]->name, name) == 0))
            return CPUS[i];
    error_set(err, ERROR_INVALID_PARAMETER, "this machine has no CPU variant \"%s\"; use %s%s", name, cpu_at(0)->name,
              cpu_at(0) != &CPU_PORTABLE ? " or portable" : "");
    return NULL;
}
