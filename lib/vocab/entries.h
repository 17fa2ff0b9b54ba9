/* What a vocabulary file says, before any rule about special slots applies. One reader for each format. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/vector.h"

/* The `format` of a file that `tokserve adapt` wrote, and the latest `version`. */
#define ADAPTED_FORMAT "tokserve-vocabulary"
enum { ADAPTED_VERSION = 1 };

enum { OOV_INDICES_MAX = 1 << 30 };

struct entries {
    struct span *terms;
    size_t count;
    int32_t *ids;         /* NULL where the order decides them. */
    struct span *targets; /* from-to */
    bool *overwrites;     /* fairseq: the entries that may repeat a term. */
    size_t implied;       /* fairseq: how many come before the file's first. */
    bool are_lines;       /* They are not from JSON. */
    bool of_integers;     /* JSON gave numbers. */
    json_t *adapted;      /* The whole document, if `tokserve adapt` wrote it. */
};

/* `content` and the entries lie in `arena`; a JSON document goes in `scratch`. */
typedef bool entries_reader(struct span content, struct entries *entries, struct arena *arena, struct arena *scratch,
                            struct error *err);

entries_reader read_lines, read_id_token, read_from_to, read_fairseq, read_json_entries;

/* A string, or an integer's decimal text, copied to `arena`. */
MUST_USE bool term_from_json(const json_t *value, struct span *term, struct arena *arena, struct error *err);
MUST_USE bool term_from_integer(int64_t value, struct span *term, struct arena *arena, struct error *err);

/* `return fail_entry(entries, index, err, "...")` names the entry's place in the file. */
#define fail_entry(entries, index, err, ...)                                                                           \
    (error_set(err, ERROR_INVALID_FILE, __VA_ARGS__), fail_in_entry(entries, index, err))

#define fail_in_entry(entries, index, err)                                                                             \
    fail_in(err, "%s %zu", (entries)->are_lines ? "line" : "entry", (size_t)(index) + 1 - (entries)->implied)
