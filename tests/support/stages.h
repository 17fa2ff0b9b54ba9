/* What a test of one tokenizer stage needs. */
#pragma once

#include "lib/tokenizer/stage.h"

struct stage_rig {
    struct memory memory;
    struct arena arena;
    struct error err;
    struct workspace workspace;
};

void stage_rig_open(struct stage_rig *rig, const struct cpu *cpu);

/* Asserts that all memory came back. */
void stage_rig_close(struct stage_rig *rig);

/* A copy in the rig's arena, with its traits. */
struct text rig_text(struct stage_rig *rig, struct span bytes);
struct text rig_repeated(struct stage_rig *rig, const char *unit, size_t count);
