#include "lib/tokenizer/regex/regex.h"

#include "lib/tokenizer/stage.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

/* How much work the texts of an encoder may take before one is refused. PCRE2's own limit starts anew with each attempt
 * and overlooks what a repeat reads, so callouts at the metered items count the work of all attempts together. */
enum { STEPS_FREE = 10 * 1000 * 1000, STEPS_PER_CHARACTER = 64 };

struct regex {
    pcre2_code *code;
    bool has_machine_code;
    const struct alphabet *alphabet;
    struct byte_set non_ascii;
};

/* PCRE2 says only that memory was refused; this keeps the reason. */
struct regex_allocator {
    struct memory *memory;
    struct error refusal;
};

struct regex_state {
    struct regex_allocator allocator;
    pcre2_match_data *data;
    pcre2_match_context *context;
    int64_t steps_left;
    size_t attempt, position; /* At the last callout. */
};

static void *allocate(size_t size, void *opaque) {
    struct regex_allocator *allocator = opaque;
    return memory_alloc(allocator->memory, size, &allocator->refusal);
}

static void release(void *block, void *opaque) {
    (void)opaque;
    memory_free(block);
}

static bool fail_as_pcre2(const struct regex_allocator *allocator, int status, enum error_code code, const char *what,
                          struct error *err) {
    if (allocator->refusal.code != ERROR_NONE) {
        *err = allocator->refusal;
        return false;
    }
    PCRE2_UCHAR message[128];
    pcre2_get_error_message(status, message, sizeof message);
    return fail(err, code, "%s: %s", what, (const char *)message);
}

enum { SPELLING_SIZE = SYMBOL_COUNT * 4 + 16 };

static const char *spell_set(const code_set *set, const struct alphabet *alphabet, char spelling[SPELLING_SIZE]) {
    size_t size = 0;
    spelling[size++] = '[';
    for (unsigned symbol = 0; symbol < alphabet->symbol_count; symbol++)
        if (code_set_has(set, alphabet->samples[symbol]))
            size += (size_t)snprintf(spelling + size, SPELLING_SIZE - size, "\\x%02x", symbol);
    snprintf(spelling + size, SPELLING_SIZE - size, "]");
    return size > 1 ? spelling : "[^\\x00-\\xff]";
}

static const char *spell(const struct regex_item *item, const struct alphabet *alphabet, char spelling[SPELLING_SIZE]) {
    if (item->kind != ITEM_REPEAT)
        return item->kind == ITEM_SET ? spell_set(&item->set, alphabet, spelling) : item->syntax;
    if (item->most == UNBOUNDED)
        snprintf(spelling, SPELLING_SIZE, "{%d,}%s", item->least, item->syntax);
    else
        snprintf(spelling, SPELLING_SIZE, "{%d,%d}%s", item->least, item->most, item->syntax);
    return spelling;
}

static void free_code(void *code) {
    pcre2_code_free(code);
}

/* PCRE2 10.42 skips repeats that it has seen fail, which gives wrong matches inside an atomic group. */
static uint32_t options_for(const regex_items *items) {
    for (size_t i = 0; i < items->count; i++) {
        const struct regex_item *item = &items->data[i];
        if ((item->kind == ITEM_SYNTAX && strcmp(item->syntax, "(?>") == 0) ||
            (item->kind == ITEM_REPEAT && *item->syntax == '+' && item[-1].kind != ITEM_SET))
            return PCRE2_NO_START_OPTIMIZE | PCRE2_NO_AUTO_POSSESS;
    }
    return 0;
}

static bool compile(struct regex *regex, struct span source, uint32_t options, struct arena *arena, struct error *err) {
    struct regex_allocator *allocator = arena_zalloc(arena, 1, sizeof *allocator, err);
    if (!allocator)
        return false;
    allocator->memory = arena->memory;
    pcre2_general_context *general = pcre2_general_context_create(allocate, release, allocator);
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    int status = 0;
    size_t offset;
    if (context) {
        pcre2_set_newline(context, PCRE2_NEWLINE_LF);
        regex->code = pcre2_compile((PCRE2_SPTR)source.data, source.size, options, &status, &offset, context);
    }
    pcre2_compile_context_free(context);
    pcre2_general_context_free(general);
    if (!regex->code)
        return fail_as_pcre2(allocator, status, ERROR_UNSUPPORTED, "not supported", err);
    /* Where executable memory is forbidden, the interpreter serves. A passing shortage must not leave us with it. */
    regex->has_machine_code = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
    if (allocator->refusal.code)
        *err = allocator->refusal;
    return arena_defer(arena, free_code, regex->code, err) && !allocator->refusal.code;
}

const struct regex *regex_compile(const regex_items *items, const struct alphabet *alphabet, struct arena *arena,
                                  struct error *err) {
    struct regex *regex = arena_zalloc(arena, 1, sizeof *regex, err);
    if (!regex)
        return NULL;
    regex->alphabet = alphabet;
    byte_set_add(&regex->non_ascii, 0x80, 0xFF);

    struct arena temporary = {.memory = arena->memory};
    byte_vector source = {0};
    char spelling[SPELLING_SIZE];
    bool ok = vector_reserve(&temporary, &source, 0, err);
    for (size_t i = 0; ok && i < items->count; i++)
        ok = bytes_append(&temporary, &source, span_of(spell(&items->data[i], alphabet, spelling)), err) &&
             (!items->data[i].metered || bytes_append(&temporary, &source, SPAN("(?C)"), err));
    ok = ok && compile(regex, bytes_span(&source), options_for(items), arena, err);
    arena_release(&temporary);
    return ok ? regex : NULL;
}

static int count_steps(pcre2_callout_block *block, void *opaque) {
    struct regex_state *state = opaque;
    size_t from = block->start_match == state->attempt ? state->position : block->start_match;
    state->attempt = block->start_match;
    state->position = block->current_position;
    state->steps_left -= 1 + (int64_t)(state->position - size_min(from, state->position));
    return state->steps_left < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static void free_state(void *opaque) {
    struct regex_state *state = opaque;
    pcre2_match_data_free(state->data);
    pcre2_match_context_free(state->context);
}

static bool make_state(struct workspace *workspace) {
    struct regex_state *state = arena_zalloc(workspace->arena, 1, sizeof *state, workspace->err);
    if (!state || !arena_defer(workspace->arena, free_state, state, workspace->err))
        return false;
    state->allocator.memory = workspace->arena->memory;
    pcre2_general_context *general = pcre2_general_context_create(allocate, release, &state->allocator);
    state->data = general ? pcre2_match_data_create(1, general) : NULL;
    state->context = state->data ? pcre2_match_context_create(general) : NULL;
    pcre2_general_context_free(general);
    if (!state->context) {
        *workspace->err = state->allocator.refusal;
        return false;
    }
    pcre2_set_callout(state->context, count_steps, state);
    state->steps_left = STEPS_FREE;
    workspace->regex_state = state;
    return true;
}

/* Machine code has a small, fixed stack. The interpreter's grows, in our memory. */
static int search(const struct regex *regex, struct regex_state *state, struct span symbols, size_t at) {
    PCRE2_SPTR subject = (PCRE2_SPTR)symbols.data;
    int status = PCRE2_ERROR_JIT_STACKLIMIT;
    if (regex->has_machine_code)
        status = pcre2_jit_match(regex->code, subject, symbols.size, at, 0, state->data, state->context);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT)
        status = pcre2_match(regex->code, subject, symbols.size, at, PCRE2_NO_JIT, state->data, state->context);
    return status;
}

/* As in both references, an empty match right at the end of the last one does not count. */
static bool find_in_symbols(const struct regex *regex, struct workspace *workspace, struct span symbols) {
    if (!workspace->regex_state && !make_state(workspace))
        return false;
    struct regex_state *state = workspace->regex_state;
    state->steps_left += (int64_t)(symbols.size * STEPS_PER_CHARACTER);
    state->attempt = SIZE_MAX;
    pcre2_set_match_limit(state->context,
                          (uint32_t)size_min(STEPS_FREE + symbols.size * STEPS_PER_CHARACTER, INT32_MAX));
    const size_t *found = pcre2_get_ovector_pointer(state->data);
    for (size_t at = 0, last_end = SIZE_MAX; at <= symbols.size;) {
        int status = search(regex, state, symbols, at);
        if (status == PCRE2_ERROR_NOMATCH)
            break;
        if (status < 0)
            return fail_as_pcre2(&state->allocator, status, ERROR_INVALID_INPUT,
                                 "the tokenizer's pattern cannot be matched on this text", workspace->err);
        if (found[1] == last_end) {
            at++;
            continue;
        }
        if (!matches_add(workspace, found[0], found[1]))
            return false;
        at = last_end = found[1];
    }
    return true;
}

bool regex_find_all(const struct regex *regex, struct workspace *workspace, struct span text) {
    if (workspace->cpu->find(text, &regex->non_ascii) == text.size)
        return find_in_symbols(regex, workspace, text);

    /* The scratch holds where each character starts, and then the symbols. */
    uint32_t *starts = workspace_scratch(workspace, text.size + 1, sizeof *starts + 1);
    if (!starts)
        return false;
    uint8_t *symbols = (uint8_t *)(starts + text.size + 1);
    size_t count = 0;
    for (size_t at = 0; at < text.size; count++) {
        starts[count] = (uint32_t)at;
        symbols[count] = alphabet_symbol(regex->alphabet, utf8_next(text.data, &at));
    }
    starts[count] = (uint32_t)text.size;

    if (!find_in_symbols(regex, workspace, (struct span){(const char *)symbols, count}))
        return false;
    for (size_t i = 0; i < workspace->matches.count; i++) {
        struct match *match = &workspace->matches.data[i];
        *match = (struct match){starts[match->start], starts[match->end]};
    }
    return true;
}
