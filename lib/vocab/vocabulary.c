/* Gives a file's entries their ids. Whatever could shift ids unnoticed is refused. */
#include "lib/vocab/vocabulary.h"

#include "lib/base/size.h"
#include "lib/vocab/decimal.h"
#include "lib/vocab/entries.h"

enum format {
    FORMAT_LINES,
    FORMAT_KERAS,
    FORMAT_ID_TOKEN,
    FORMAT_FROM_TO,
    FORMAT_FAIRSEQ,
    FORMAT_JSON,
    FORMAT_UNSTATED
};

static const char *const FORMAT_NAMES[] = {"lines", "keras", "id-token", "from-to", "fairseq", "json", NULL};

/* NULL where the file's extension decides between lines and JSON. */
static entries_reader *const READERS[FORMAT_UNSTATED + 1] = {
    [FORMAT_LINES] = read_lines,     [FORMAT_ID_TOKEN] = read_id_token, [FORMAT_FROM_TO] = read_from_to,
    [FORMAT_FAIRSEQ] = read_fairseq, [FORMAT_JSON] = read_json_entries,
};

static const char *const FIELDS[] = {
    "file",       "format",     "type",        "mask_token", "oov_token", "num_oov_indices",
    "oov_method", "max_tokens", "idf_weights", NULL};
#define ADAPTED_SETTINGS "type", "mask_token", "oov_token", "num_oov_indices", "max_tokens", "idf_weights"
static const char *const ADAPTED_FIELDS[] = {"format", "version",        "steps", "output_mode",
                                             "terms",  ADAPTED_SETTINGS, NULL};
static const char *const ORDERED_FIELDS[] = {"num_oov_indices", "oov_method", "idf_weights", NULL};

enum { FAIRSEQ_PAD = 1, FAIRSEQ_UNKNOWN = 3 };

struct loader {
    struct vocabulary *vocabulary;
    struct entries entries;
    int format;
    const json_t *settings; /* The configuration's, or an adapted file's own. */
    size_t skipped;         /* The entries that spell out special slots. */
    struct arena *arena;
};

/* Rewrites an integer in the one way that lookups spell it. */
static bool normalize_integer(struct span *term, struct arena *arena, struct error *err) {
    int64_t value;
    char digits[DECIMAL_MAX];
    if (!decimal_parse(*term, &value))
        return fail(err, ERROR_INVALID_FILE, "\"%.*s\" is not a 64-bit integer", SPAN_ARGS(*term));
    return span_equal(decimal_format(value, digits), *term) || term_from_integer(value, term, arena, err);
}

static bool read_token(const struct loader *loader, const char *key, struct span *token, struct error *err) {
    const json_t *value = json_object_get(loader->settings, key);
    return json_is_absent(value) ||
           (term_from_json(value, token, loader->arena, err) &&
            (!loader->vocabulary->of_integers || normalize_integer(token, loader->arena, err))) ||
           fail_in(err, "%s", key);
}

/* How many entries from `start` on are `token`, up to `limit`. */
static size_t count_leading(const struct entries *entries, size_t start, struct span token, size_t limit) {
    size_t count = 0;
    while (token.data && count < limit && start + count < entries->count &&
           span_equal(entries->terms[start + count], token))
        count++;
    return count;
}

/* Lines do not say their type, but those that IntegerLookup saved have its OOV token first, or after a mask. */
static bool looks_like_integers(const struct loader *loader) {
    const struct entries *entries = &loader->entries;
    const json_t *mask = json_object_get(loader->settings, "mask_token");
    const json_t *oov = json_object_get(loader->settings, "oov_token");
    if (entries->of_integers || json_is_integer(mask) || json_is_integer(oov))
        return true;
    return entries->are_lines && (loader->format == FORMAT_KERAS || loader->format == FORMAT_UNSTATED) &&
           json_is_absent(mask) && json_is_absent(oov) &&
           (count_leading(entries, 0, SPAN("-1"), 1) ||
            (count_leading(entries, 0, SPAN("0"), 1) && count_leading(entries, 1, SPAN("-1"), 1)));
}

static bool adopt_adapted_settings(struct loader *loader, struct error *err) {
    if (!json_check_fields(loader->entries.adapted, ADAPTED_FIELDS, err))
        return false;
    for (const char *const *key = (const char *const[]){ADAPTED_SETTINGS, NULL}; *key; key++) {
        const json_t *own = json_object_get(loader->entries.adapted, *key),
                     *stated = json_object_get(loader->settings, *key);
        if (!own)
            return fail(err, ERROR_INVALID_FILE, "\"%s\" is missing", *key);
        if (stated && !json_equal(stated, own))
            return fail(err, ERROR_INVALID_PARAMETER, "%s: the file was adapted with another value; leave it out here",
                        *key);
    }
    loader->settings = loader->entries.adapted;
    return true;
}

static bool read_settings(struct loader *loader, struct error *err) {
    static const char *const TYPES[] = {"string", "int64", NULL};
    static const char *const METHODS[] = {"floormod", "farmhash", NULL};
    struct vocabulary *vocabulary = loader->vocabulary;
    int method = 0;
    if (!json_get_choice(loader->settings, "oov_method", METHODS, &method, err) ||
        (loader->entries.adapted && !adopt_adapted_settings(loader, err)))
        return false;
    const json_t *settings = loader->settings;
    int type = looks_like_integers(loader);
    int64_t oov_count = 1;
    int64_t max_tokens = 0;
    if (!json_get_choice(settings, "type", TYPES, &type, err) ||
        !json_get_integer(settings, "num_oov_indices", 0, OOV_INDICES_MAX, &oov_count, err) ||
        !json_get_integer(settings, "max_tokens", 2, INT32_MAX, &max_tokens, err))
        return false;
    vocabulary->of_integers = type;
    vocabulary->hashes_integers = method;
    vocabulary->oov_count = (size_t)oov_count;
    vocabulary->max_tokens = (size_t)max_tokens;
    return read_token(loader, "mask_token", &vocabulary->mask_token, err) &&
           read_token(loader, "oov_token", &vocabulary->oov_token, err);
}

static bool has_tab(struct span line) {
    return memchr(line.data, '\t', line.size);
}

static bool ends_in_count(struct span line) {
    const char *space = memrchr(line.data, ' ', line.size);
    int64_t count;
    return space && decimal_parse(span_slice(line, (size_t)(space - line.data) + 1, line.size), &count);
}

static bool holds_for_all(const struct entries *entries, bool (*holds)(struct span line)) {
    size_t index = 0;
    while (index < entries->count && holds(entries->terms[index]))
        index++;
    return index > 0 && index == entries->count;
}

/* The format that lines seem to have, or NULL. Read as plain terms, such lines would leave every token unknown. */
static const char *likelier_format(const struct entries *entries) {
    if (!entries->are_lines || entries->count == 0)
        return NULL;
    struct span first = entries->terms[0], last = entries->terms[entries->count - 1];
    bool is_object = span_starts_with(first, SPAN("{")) && span_ends_with(last, SPAN("}"));
    bool is_list = (span_is(first, "[") || span_starts_with(first, SPAN("[\""))) && span_ends_with(last, SPAN("]"));
    if (is_object || is_list)
        return "\"json\"";
    if (holds_for_all(entries, has_tab))
        return "\"id-token\" or \"from-to\"";
    return holds_for_all(entries, ends_in_count) ? "\"fairseq\"" : NULL;
}

/* A file of no stated format may neither look like another format nor list a special token. */
static bool check_unambiguous(const struct loader *loader, struct error *err) {
    const struct entries *entries = &loader->entries;
    const char *format = likelier_format(entries);
    if (format)
        return fail(err, ERROR_INVALID_FILE,
                    "does not look like one term a line. Set \"format\" to %s, or to \"lines\" if it is", format);
    for (size_t i = 0; i < entries->count; i++) {
        bool masked = count_leading(entries, i, loader->vocabulary->mask_token, 1);
        if (masked || count_leading(entries, i, loader->vocabulary->oov_token, 1))
            return fail_entry(
                entries, i, err,
                "is the %s token, so the ids are ambiguous. Set \"format\" to \"keras\" if the file lists "
                "the special slots, or to \"%s\" if it lists terms that come after them",
                masked ? "mask" : "OOV", entries->are_lines ? "lines" : "json");
    }
    return true;
}

/* Finds out whether the file starts by spelling out the special slots. */
static bool skip_special_slots(struct loader *loader, struct error *err) {
    struct vocabulary *vocabulary = loader->vocabulary;
    const struct entries *entries = &loader->entries;
    if (loader->format == FORMAT_LINES || entries->adapted)
        return true;
    if (loader->format == FORMAT_UNSTATED)
        return check_unambiguous(loader, err);
    size_t masks = count_leading(entries, 0, vocabulary->mask_token, 1);
    size_t buckets = count_leading(entries, masks, vocabulary->oov_token, SIZE_MAX);
    if (loader->format == FORMAT_JSON && !masks && !buckets)
        return true;
    if (buckets != vocabulary->oov_count)
        return fail_entry(entries, masks, err,
                          "expected the OOV token \"%.*s\" %zu time%s here, and found it %zu times; set mask_token, "
                          "oov_token and num_oov_indices as the Keras layer had them",
                          SPAN_ARGS(vocabulary->oov_token), vocabulary->oov_count,
                          vocabulary->oov_count == 1 ? "" : "s", buckets);
    vocabulary->columns_only = vocabulary->mask_token.data && !masks;
    loader->skipped = masks + buckets;
    return true;
}

static bool index_terms(struct loader *loader, struct error *err) {
    struct vocabulary *vocabulary = loader->vocabulary;
    const struct entries *entries = &loader->entries;
    vocabulary->terms = entries->terms + loader->skipped;
    vocabulary->ids = entries->ids + loader->skipped;
    vocabulary->term_count = entries->count - loader->skipped;
    if (entries->count == entries->implied)
        return fail(err, ERROR_INVALID_FILE, "has no entries");
    for (size_t at = loader->skipped, added; at < entries->count; at++) {
        if (!string_table_add_all(&vocabulary->table, entries->terms + at, entries->ids + at, entries->count - at,
                                  &added, loader->arena, err))
            return false;
        if ((at += added) == entries->count)
            break;
        if (!entries->overwrites || !entries->overwrites[at])
            return fail_entry(entries, at, err, "\"%.*s\" is in the vocabulary already", SPAN_ARGS(entries->terms[at]));
        int32_t *id = string_table_place(&vocabulary->table, entries->terms[at], loader->arena, err);
        if (!id)
            return false;
        *id = entries->ids[at];
    }
    return true;
}

/* There is a weight for each term, and there may be one for each special slot too. Otherwise buckets get the mean. */
static bool read_weights(struct loader *loader, struct error *err) {
    struct vocabulary *vocabulary = loader->vocabulary;
    json_t *list = NULL;
    if (!json_get(loader->settings, "idf_weights", JSON_ARRAY, &list, err))
        return false;
    size_t given = json_array_size(list);
    size_t columns = vocabulary->oov_count + vocabulary->term_count;
    if (!list)
        return true;
    if (given != vocabulary->term_count && given != columns && given != loader->entries.count)
        return fail(err, ERROR_INVALID_PARAMETER, "idf_weights: has %zu weights for %zu terms", given,
                    vocabulary->term_count);
    float *weights = arena_alloc(loader->arena, columns, sizeof *weights, err);
    if (!weights)
        return false;
    double sum = 0;
    for (size_t back = 1; back <= size_min(given, columns); back++) {
        const json_t *weight = json_array_get(list, given - back);
        if (!json_expect(weight, JSON_REAL, err))
            return fail_in(err, "idf_weights[%zu]", given - back);
        if (!(json_number_value(weight) > -0x1p64 && json_number_value(weight) < 0x1p64))
            return fail(err, ERROR_INVALID_PARAMETER, "idf_weights[%zu]: is too large", given - back);
        weights[columns - back] = (float)json_number_value(weight);
        sum += json_number_value(weight);
    }
    for (size_t i = 0; i + given < columns; i++)
        weights[i] = given ? (float)(sum / (double)given) : 0;
    vocabulary->idf_weights = weights;
    digest_add(&vocabulary->digest, (struct span){(const char *)weights, columns * sizeof *weights});
    return true;
}

static bool reserve_mask(struct loader *loader, struct error *err) {
    struct vocabulary *vocabulary = loader->vocabulary;
    int32_t *id = string_table_place(&vocabulary->table, vocabulary->mask_token, loader->arena, err);
    if (!id)
        return false;
    if (*id >= 0 && loader->format != FORMAT_LINES)
        return fail_entry(&loader->entries, (size_t)(*id - vocabulary->ids[0]) + loader->skipped, err,
                          "is the mask token, which can only come first");
    *id = vocabulary->mask_id = 0;
    return true;
}

static bool number_in_order(struct loader *loader, struct error *err) {
    struct vocabulary *vocabulary = loader->vocabulary;
    struct entries *entries = &loader->entries;
    if (!vocabulary->oov_token.data) {
        struct span usual = vocabulary->of_integers ? SPAN("-1") : SPAN("[UNK]");
        vocabulary->oov_token = (struct span){arena_copy(loader->arena, usual, err), usual.size};
    }
    entries->ids = arena_alloc(loader->arena, entries->count, sizeof *entries->ids, err);
    if (!vocabulary->oov_token.data || !entries->ids)
        return false;
    bool blank_start = entries->count && entries->terms[0].size == 0 && entries->are_lines;
    if (blank_start && (loader->format == FORMAT_LINES || !count_leading(entries, 0, vocabulary->mask_token, 1)))
        return fail_entry(entries, 0, err,
                          "is blank. If it is Keras's mask, set \"format\" to \"keras\" and \"mask_token\" to \"\"");
    if (!skip_special_slots(loader, err))
        return false;
    vocabulary->first_column_id = vocabulary->first_oov_id = vocabulary->mask_token.data != NULL;
    vocabulary->size = (size_t)vocabulary->first_oov_id + vocabulary->oov_count;
    if (vocabulary->size + entries->count > INT32_MAX)
        return fail(err, ERROR_TOO_LARGE, "has more ids than 32 bits hold");
    for (size_t i = loader->skipped; i < entries->count; i++)
        entries->ids[i] = (int32_t)vocabulary->size++;
    return index_terms(loader, err) && (!vocabulary->mask_token.data || reserve_mask(loader, err)) &&
           read_weights(loader, err);
}

static bool find_special(const struct vocabulary *vocabulary, const char *key, struct span token, int32_t *id,
                         struct error *err) {
    return !token.data || (*id = string_table_find(&vocabulary->table, token)) >= 0 ||
           fail(err, ERROR_INVALID_PARAMETER, "%s: \"%.*s\" is not in the file, whose entries have their own ids", key,
                SPAN_ARGS(token));
}

static bool number_as_given(struct loader *loader, struct error *err) {
    struct vocabulary *vocabulary = loader->vocabulary;
    for (size_t i = 0; ORDERED_FIELDS[i]; i++)
        if (json_object_get(loader->settings, ORDERED_FIELDS[i]))
            return fail(err, ERROR_INVALID_PARAMETER, "%s: does not apply to a file whose entries have their own ids",
                        ORDERED_FIELDS[i]);
    if (!index_terms(loader, err))
        return false;
    for (size_t i = 0; i < vocabulary->term_count; i++)
        vocabulary->size = size_max(vocabulary->size, (size_t)vocabulary->ids[i] + 1);
    bool fairseq = loader->format == FORMAT_FAIRSEQ;
    if (fairseq && !vocabulary->oov_token.data)
        vocabulary->oov_token = vocabulary->terms[FAIRSEQ_UNKNOWN];
    vocabulary->oov_count = vocabulary->oov_token.data != NULL;
    vocabulary->targets = loader->entries.targets;
    if (!find_special(vocabulary, "oov_token", vocabulary->oov_token, &vocabulary->first_oov_id, err) ||
        !find_special(vocabulary, "mask_token", vocabulary->mask_token, &vocabulary->mask_id, err))
        return false;
    vocabulary->pad_id = vocabulary->mask_id >= 0 ? vocabulary->mask_id : fairseq ? FAIRSEQ_PAD : 0;
    return true;
}

/* Of what the file says and not of its bytes, so that a checkout with CRLF keeps a pinned fingerprint. */
static void finish_digest(struct vocabulary *vocabulary) {
    const int64_t numbers[] = {vocabulary->of_integers,
                               (int64_t)vocabulary->size,
                               vocabulary->mask_id,
                               vocabulary->pad_id,
                               vocabulary->first_oov_id,
                               (int64_t)vocabulary->oov_count,
                               vocabulary->hashes_integers,
                               vocabulary->first_column_id,
                               vocabulary->columns_only,
                               (int64_t)vocabulary->max_tokens,
                               (int64_t)vocabulary->term_count};
    struct digest *digest = &vocabulary->digest;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        digest_add_number(digest, (uint64_t)numbers[i]);
    digest_add(digest, vocabulary->mask_token);
    digest_add(digest, vocabulary->oov_token);
    digest_add(digest, (struct span){(const char *)vocabulary->ids, vocabulary->term_count * sizeof *vocabulary->ids});
    for (size_t i = 0; i < vocabulary->term_count; i++) {
        digest_add(digest, vocabulary->terms[i]);
        if (vocabulary->targets)
            digest_add(digest, vocabulary->targets[i]);
    }
}

static bool load(struct loader *loader, const char *path, struct span content, struct arena *scratch,
                 struct error *err) {
    struct entries *entries = &loader->entries;
    entries_reader *reader = READERS[loader->format];
    if (!reader)
        reader = span_ends_with(span_of(path), SPAN(".json")) ? read_json_entries : read_lines;
    if (!reader(content, entries, loader->arena, scratch, err) || !read_settings(loader, err))
        return false;
    for (size_t i = entries->implied; loader->vocabulary->of_integers && i < entries->count; i++)
        if (!normalize_integer(&entries->terms[i], loader->arena, err))
            return fail_in_entry(entries, i, err);
    return entries->ids ? number_as_given(loader, err) : number_in_order(loader, err);
}

const struct vocabulary *vocabulary_load(const json_t *settings, const char *path, struct file_log *log,
                                         struct arena *arena, struct error *err) {
    struct loader loader = {.format = FORMAT_UNSTATED, .settings = settings, .arena = arena};
    struct span content;
    if (!json_check_fields(settings, FIELDS, err) ||
        !json_get_choice(settings, "format", FORMAT_NAMES, &loader.format, err) ||
        !(loader.vocabulary = arena_alloc(arena, 1, sizeof *loader.vocabulary, err)) ||
        !file_read(log, arena, path, &content, err))
        return NULL;
    *loader.vocabulary = (struct vocabulary){.mask_id = -1};
    struct arena scratch = {.memory = arena->memory};
    bool loaded = load(&loader, path, content, &scratch, err) || fail_in(err, "%s", path);
    arena_release(&scratch);
    if (!loaded)
        return NULL;
    finish_digest(loader.vocabulary);
    return loader.vocabulary;
}
