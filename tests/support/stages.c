#include "tests/support/stages.h"

#include <criterion/criterion.h>

void stage_rig_open(struct stage_rig *rig, const struct cpu *cpu) {
    *rig = (struct stage_rig){.arena = {.memory = &rig->memory}};
    rig->workspace = (struct workspace){&rig->arena, cpu, &rig->err, .tracks_origins = true};
}

void stage_rig_close(struct stage_rig *rig) {
    arena_release(&rig->arena);
    cr_assert_eq(rig->memory.used, 0);
}

struct text rig_text(struct stage_rig *rig, struct span bytes) {
    struct text text = {arena_copy(&rig->arena, bytes, &rig->err), bytes.size};
    cr_assert_not_null(text.data);
    for (size_t at = 0; at < bytes.size;)
        text.traits |= unicode_traits(utf8_next(bytes.data, &at));
    return text;
}

struct text rig_repeated(struct stage_rig *rig, const char *unit, size_t count) {
    byte_vector bytes = {0};
    bool ok = true;
    while (ok && count--)
        ok = bytes_append(&rig->arena, &bytes, span_of(unit), &rig->err);
    cr_assert(ok);
    return rig_text(rig, bytes_span(&bytes));
}
