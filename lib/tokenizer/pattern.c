/* Most patterns in real files are a literal or a run of one class, and are scanned here. The rest go to PCRE2. */
#include "lib/tokenizer/pattern.h"

#include "lib/tokenizer/regex/regex.h"
#include "lib/tokenizer/skim.h"

struct run {
    struct alphabet alphabet;
    bool members[SYMBOL_COUNT];
    struct byte_set starts, bytes; /* That may start a member, and that may be part of one. */
    size_t least, most;
};

/* One of the three is set. */
struct pattern {
    struct span literal;
    const struct run *run;
    const struct regex *regex;
    enum seam_effect seam_effect;
};

static bool find_literals(struct span literal, struct workspace *workspace, struct span text) {
    const char *found;
    for (size_t at = 0; (found = memmem(text.data + at, text.size - at, literal.data, literal.size));) {
        at = (size_t)(found - text.data) + literal.size;
        if (!matches_add(workspace, at - literal.size, at))
            return false;
    }
    return true;
}

static bool find_runs(const struct run *run, struct workspace *workspace, struct span text) {
    size_t at = run->least > 1 ? find_pair(workspace->cpu, text, &run->bytes) : 0;
    if (at == text.size)
        return true;
    struct skimmer skimmer = skim_start(workspace->cpu, &run->starts, text);
    for (skim_past(&skimmer, at); skim(&skimmer, &at); skim_past(&skimmer, at)) {
        size_t start = at, end = at, count = 0;
        while (count < run->most && at < text.size &&
               run->members[alphabet_symbol(&run->alphabet, utf8_next(text.data, &at))]) {
            end = at;
            count++;
        }
        if (count >= run->least && !matches_add(workspace, start, end))
            return false;
    }
    return true;
}

bool pattern_find_all(const struct pattern *pattern, struct workspace *workspace, struct span text) {
    workspace->matches.count = 0;
    if (text.size == 0)
        return true;
    if (pattern->regex)
        return regex_find_all(pattern->regex, workspace, text);
    return pattern->run ? find_runs(pattern->run, workspace, text) : find_literals(pattern->literal, workspace, text);
}

enum seam_effect pattern_seam_effect(const struct pattern *pattern) {
    return pattern->seam_effect;
}

static enum seam_effect seam_effect_of(const struct byte_set *bytes, bool matches_lone_space) {
    for (size_t letter = 'a'; letter <= 'z'; letter++)
        if (bytes->members[letter] || bytes->members[letter - 'a' + 'A'])
            return SEAM_UNKNOWN;
    return matches_lone_space ? SEAM_SPACE_MATCHES : SEAM_UNTOUCHED;
}

static bool build_literal(struct pattern *pattern, struct span text, struct arena *arena, struct error *err) {
    struct byte_set bytes = {0};
    for (size_t at = 0; at < text.size; at++)
        byte_set_add(&bytes, (uint8_t)text.data[at], (uint8_t)text.data[at]);
    pattern->seam_effect = seam_effect_of(&bytes, span_is(text, " "));
    pattern->literal = (struct span){arena_copy(arena, text, err), text.size};
    return pattern->literal.data;
}

static bool is_run(const regex_items *items) {
    if (items->count == 0 || items->count > 2 || items->data[0].kind != ITEM_SET)
        return false;
    const struct regex_item *last = &items->data[items->count - 1];
    return items->count == 1 || (last->kind == ITEM_REPEAT && last->least > 0 && *last->syntax != '?');
}

static bool build_run(struct pattern *pattern, const regex_items *items, struct arena *arena, struct error *err) {
    struct run *run = arena_zalloc(arena, 1, sizeof *run, err);
    if (!run || !alphabet_for_items(&run->alphabet, items, arena, err))
        return false;
    const code_set *set = &items->data[0].set;
    for (size_t symbol = 0; symbol < run->alphabet.symbol_count; symbol++)
        run->members[symbol] = code_set_has(set, run->alphabet.samples[symbol]);
    for (size_t i = 0; i < set->count; i++)
        for (uint32_t member = set->data[i].first; member <= set->data[i].last; member = next_start(member))
            byte_set_add_start(&run->starts, member);
    run->bytes = run->starts;
    if (code_set_seek(set, 0x80) < set->count)
        byte_set_add(&run->bytes, 0x80, 0xBF);
    struct regex_item repeat = items->count == 2 ? items->data[1] : (struct regex_item){.least = 1, .most = 1};
    run->least = (size_t)repeat.least;
    run->most = repeat.most == UNBOUNDED ? SIZE_MAX : (size_t)repeat.most;
    pattern->seam_effect = seam_effect_of(&run->starts, run->members[' '] && run->least == 1);
    pattern->run = run;
    return true;
}

static bool build_regex(struct pattern *pattern, const regex_items *items, struct arena *arena, struct error *err) {
    struct alphabet *alphabet = arena_alloc(arena, 1, sizeof *alphabet, err);
    return alphabet && alphabet_for_items(alphabet, items, arena, err) &&
           (pattern->regex = regex_compile(items, alphabet, arena, err));
}

static bool build(struct pattern *pattern, const struct pattern_spec *spec, struct arena *arena, struct error *err) {
    if (utf8_valid_prefix(spec->text) < spec->text.size)
        return fail(err, ERROR_INVALID_FILE, "not UTF-8");
    /* An empty literal matches between all characters, like an empty expression. */
    if (spec->syntax == PATTERN_LITERAL && spec->text.size)
        return build_literal(pattern, spec->text, arena, err);
    struct arena temporary = {.memory = arena->memory};
    regex_items items = {0};
    bool ok = regex_parse(spec, &temporary, &items, err) &&
              (is_run(&items) ? build_run : build_regex)(pattern, &items, arena, err);
    arena_release(&temporary);
    return ok;
}

const struct pattern *pattern_build(const struct pattern_spec *spec, struct arena *arena, struct error *err) {
    struct pattern *pattern = arena_zalloc(arena, 1, sizeof *pattern, err);
    if (pattern && build(pattern, spec, arena, err))
        return pattern;
    error_prefix(err, "pattern '%.*s'", SPAN_ARGS(spec->text));
    return NULL;
}
