#include "tests/support/tokenizer.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

struct rig rig;

#define MUST(call) cr_assert(call, "%s", rig.err.message)

static const char *join(const char *first, const char *second) {
    const char *joined = arena_printf(&rig.arena, &rig.err, "%s%s", first, second);
    MUST(joined);
    return joined;
}

static void empty_folder(void) {
    DIR *folder = opendir(rig.folder);
    cr_assert(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

void rig_open(void) {
    rig = (struct rig){.arena.memory = &rig.memory, .folder = "/tmp/tokserve-test-XXXXXX"};
    MUST(rig.cpu = cpu_select(NULL, &rig.err));
    cr_assert(mkdtemp(rig.folder));
}

void rig_close(void) {
    empty_folder();
    rmdir(rig.folder);
    arena_release(&rig.arena);
}

static struct span requote(const char *text) {
    char *copy = arena_copy(&rig.arena, span_of(text), &rig.err);
    MUST(copy);
    for (char *c = copy; *c; c++)
        *c = (char)(*c == '\'' ? '"' : *c == '`' ? '\'' : *c);
    return span_of(copy);
}

static json_t *parse(struct span text) {
    json_t *value = json_parse(&rig.arena, text, 0, &rig.err);
    MUST(value);
    return value;
}

static struct span print(const json_t *value) {
    struct span text;
    MUST(json_print(&rig.arena, value, JSON_COMPACT, &text, &rig.err));
    return text;
}

json_t *rig_json(const char *text) {
    return text ? parse(requote(text)) : NULL;
}

struct span rig_read(const char *path) {
    struct span content;
    MUST(file_read(NULL, &rig.arena, path, &content, &rig.err));
    return content;
}

const char *rig_write(const char *name, struct span content) {
    const char *path = join(join(rig.folder, "/"), name);
    FILE *file = fopen(path, "wb");
    cr_assert(file);
    cr_assert_eq(fwrite(content.data, 1, content.size, file), content.size);
    cr_assert_eq(fclose(file), 0);
    return path;
}

const char *rig_write_json(const char *name, const char *text) {
    return rig_write(name, requote(text));
}

const char *rig_copy(const char *name, const char *fixture) {
    return rig_write(name, rig_read(join(FIXTURES, fixture)));
}

static const char *write_patched(const char *fixture, json_t *patch) {
    json_t *document = parse(fixture ? rig_read(join(FIXTURES, fixture)) : SPAN("{}"));
    struct json_scope scope;
    json_begin(&scope, &rig.arena);
    json_object_update(document, patch);
    MUST(json_end(&scope, &rig.err));
    return rig_write("tokenizer.json", print(document));
}

const char *rig_patch(const char *fixture, const char *patch) {
    return write_patched(fixture, rig_json(patch));
}

static const struct loaded_tokenizer *load(const char *source, const struct load_options *options) {
    const struct loaded_tokenizer *loaded = tokenizer_load(source, options, rig.cpu, NULL, &rig.arena, &rig.err);
    MUST(loaded);
    return loaded;
}

const struct loaded_tokenizer *rig_load(const char *source, const char *options) {
    return load(source, &(struct load_options){.options = rig_json(options)});
}

void expect_refusal(const char *source, const struct load_options *options, enum error_code code, const char *words) {
    cr_assert_null(tokenizer_load(source, options, rig.cpu, NULL, &rig.arena, &rig.err), "no \"%s\"", words);
    cr_expect(rig.err.code == code && strstr(rig.err.message, words), "expected %s with \"%s\", got %s: %s",
              error_name(code), words, error_name(rig.err.code), rig.err.message);
}

static struct tokens encode(const struct loaded_tokenizer *loaded, struct span text, bool split_special_tokens) {
    struct encode_options options = {split_special_tokens, .spans = true, .words = true};
    struct encoder *encoder = encoder_open(loaded->tokenizer, &options, NULL, &rig.arena, &rig.err);
    struct tokens tokens = {0};
    MUST(encoder && (text.data = arena_copy(&rig.arena, text, &rig.err)));
    MUST(encoder_run(encoder, text, &tokens, &rig.err));
    return tokens;
}

static const char *spell(const struct loaded_tokenizer *loaded, struct tokens tokens, bool with_spans) {
    const char *text = "";
    for (size_t i = 0; i < tokens.ids.count; i++) {
        struct span token = tokenizer_token(loaded->tokenizer, tokens.ids.data[i]);
        char span[32] = "";
        if (with_spans)
            snprintf(span, sizeof span, "(%d,%d)", tokens.spans.data[i].start, tokens.spans.data[i].end);
        MUST(text = arena_printf(&rig.arena, &rig.err, "%s%s%.*s%s", text, i ? " " : "", SPAN_ARGS(token), span));
    }
    return text;
}

const char *rig_tokens(const struct loaded_tokenizer *loaded, struct span text, bool split_special_tokens) {
    return spell(loaded, encode(loaded, text, split_special_tokens), false);
}

const char *rig_spans(const struct loaded_tokenizer *loaded, struct span text) {
    return spell(loaded, encode(loaded, text, loaded->split_special_tokens), true);
}

/* One line of an expected file, and the tokenizer that it is about. */
struct replay {
    const char *name;
    size_t number;
    json_t *line;
    const struct loaded_tokenizer *loaded;
};

/* Compares the field, if the line has it, with `actual`, which it frees. */
static void compare(const struct replay *replay, const char *key, json_t *actual) {
    const json_t *expected = json_object_get(replay->line, key);
    cr_assert(actual, "%s.jsonl:%zu: %s is not valid", replay->name, replay->number, key);
    cr_expect(!expected || json_equal(expected, actual), "%s.jsonl:%zu: %s is %s, not %s", replay->name, replay->number,
              key, print(actual).data, print(expected).data);
    json_decref(actual);
}

static json_t *array_of(const int32_t *numbers, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(numbers[i]));
    return array;
}

static void replay_source(struct replay *replay, json_t *source) {
    const char *path = rig.folder, *name = json_string_value(source);
    json_t *patch = json_object_get(replay->line, "patch"), *content;
    empty_folder();
    if (name)
        path = patch ? write_patched(name, patch) : tokenizer_is_built_in(name) ? name : join(FIXTURES, name);
    json_object_foreach(source, name, content) {
        rig_write(name,
                  json_is_string(content) ? rig_read(join(FIXTURES, json_string_value(content))) : print(content));
    }
    struct load_options options = {json_object_get(replay->line, "options"), json_object_get(replay->line, "tokensets"),
                                   json_string_value(json_object_get(replay->line, "pattern")),
                                   json_object_get(replay->line, "special_tokens")};
    replay->loaded = load(path, &options);
}

static void replay_roles(struct replay *replay, json_t *roles) {
    const struct loaded_tokenizer *loaded = replay->loaded;
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const json_t *id = json_array_get(roles, role);
        cr_expect_eq(loaded->role_ids[role], json_is_null(id) ? NO_ID : json_integer_value(id),
                     "%s.jsonl:%zu: %s is %d", replay->name, replay->number, TOKEN_ROLE_NAMES[role],
                     loaded->role_ids[role]);
    }
    compare(replay, "max_length", json_integer((json_int_t)loaded->max_length));
    compare(replay, "left", json_pack("[bb]", loaded->pads_left, loaded->truncates_left));
}

static void replay_encode(struct replay *replay, json_t *text) {
    bool split = replay->loaded->split_special_tokens;
    MUST(json_get_bool(replay->line, "split", &split, &rig.err));
    struct tokens tokens = encode(replay->loaded, json_span(text), split);
    json_t *spans = json_array();
    for (size_t i = 0; i < tokens.spans.count; i++)
        json_array_append_new(spans, json_pack("[ii]", tokens.spans.data[i].start, tokens.spans.data[i].end));
    compare(replay, "ids", array_of(tokens.ids.data, tokens.ids.count));
    compare(replay, "spans", spans);
    compare(replay, "words", array_of(tokens.words.data, tokens.words.count));
}

static void replay_assemble(struct replay *replay, json_t *texts) {
    const struct templates *templates = &replay->loaded->templates;
    const template_items *items = json_array_size(texts) == 2 ? &templates->pair : &templates->single;
    json_t *ids = json_array(), *types = json_array();
    for (struct template_item *item = items->data; item < items->data + items->count; item++) {
        struct tokens tokens = {.ids = {&item->id, 1}};
        if (item->source != TEMPLATE_TOKEN)
            tokens = encode(replay->loaded, json_span(json_array_get(texts, item->source == TEMPLATE_SECOND)), false);
        for (size_t i = 0; i < tokens.ids.count; i++) {
            json_array_append_new(ids, json_integer(tokens.ids.data[i]));
            json_array_append_new(types, json_integer(item->type_id));
        }
    }
    compare(replay, "ids", ids);
    compare(replay, "types", types);
}

static void replay_decode(struct replay *replay, json_t *numbers) {
    size_t count = json_array_size(numbers);
    int32_t *ids = arena_alloc(&rig.arena, count, sizeof *ids, &rig.err);
    MUST(ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (int32_t)json_integer_value(json_array_get(numbers, i));
    struct span text;
    bool skip = json_is_true(json_object_get(replay->line, "skip"));
    MUST(tokenizer_decode(replay->loaded, ids, count, skip, &rig.arena, &text, &rig.err));
    compare(replay, "text", json_stringn(text.data, text.size));
}

void expect_reference_results(const char *name) {
    static const char *const KINDS[] = {"source", "roles", "encode", "assemble", "decode", NULL};
    static void (*const REPLAYS[])(struct replay *, json_t *) = {replay_source, replay_roles, replay_encode,
                                                                 replay_assemble, replay_decode};
    struct replay replay = {name};
    const char *next = rig_read(join(join(FIXTURES "expected/", name), ".jsonl")).data;
    for (const char *end; (end = strchr(next, '\n')); next = end + 1) {
        replay.number++;
        replay.line = parse((struct span){next, (size_t)(end - next)});
        void *first = json_object_iter(replay.line);
        int kind = name_index(span_of(json_object_iter_key(first)), KINDS);
        cr_assert(kind == 0 || (kind > 0 && replay.loaded));
        REPLAYS[kind](&replay, json_object_iter_value(first));
    }
    cr_assert_gt(replay.number, 1);
}
