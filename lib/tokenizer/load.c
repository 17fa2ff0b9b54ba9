/* A format's reader fills a draft in a temporary arena; then the engine and the decoder are built from it. */
#include "lib/tokenizer/load.h"

#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/side_files.h"
#include "lib/tokenizer/format/stages.h"

#include <malloc.h>

static bool check_options(const json_t *options, struct error *err) {
    bool flag;
    int64_t limit;
    bool ok = !options || json_check_fields(options, OPTION_NAMES, err);
    for (int i = 0; ok && i < OVERRIDE_COUNT; i++)
        ok = json_get_bool(options, OPTION_NAMES[i], &flag, err);
    return (ok && json_get_integer(options, "model_max_length", 1, INT32_MAX, &limit, err)) || fail_in(err, "options");
}

/* An option that nothing heeds would give other ids than its user expects. */
static bool check_all_heeded(const struct draft *draft, const struct format *format, const char *name) {
    const struct load_options *options = draft->options;
    const char *unheeded = NULL;
    for (int i = 0; i < OVERRIDE_SENTENCE_TRANSFORMERS; i++)
        if (!draft->overridden[i] && !json_is_absent(json_object_get(options->options, OPTION_NAMES[i])))
            unheeded = OPTION_NAMES[i];
    if (!draft->side && json_is_true(json_object_get(options->options, "sentence_transformers")))
        unheeded = "sentence_transformers";
    if (draft->spec.dialect != DIALECT_SENTENCEPIECE && options->tokensets)
        unheeded = "tokensets";
    if (format->read != read_tiktoken && (options->pattern || options->special_tokens))
        unheeded = options->pattern ? "pattern" : "special_tokens";
    return !unheeded || fail(draft->err, ERROR_INVALID_PARAMETER, "%s: this tokenizer has no stage that %s applies to",
                             name, unheeded);
}

static bool read_source(struct draft *draft, const struct source *source) {
    const struct format *format = source->format;
    if ((format->has_side_files || source->is_folder) && !side_files_read(draft, source->folder))
        return false;
    if (!format->read(draft, source->paths) || (draft->side && !side_files_apply(draft)))
        return false;
    const json_t *limit = json_object_get(draft->options->options, "model_max_length");
    if (limit)
        draft->result.max_length = (size_t)json_number_value(limit);
    const struct template_item none = {0};
    return draft->result.templates.single.count || stages_set_templates(draft, "A", "A|B", none, none);
}

/* Copies a template out of the draft, and makes its twin without tokens. */
static bool keep_template(struct loaded_tokenizer *loaded, template_items *items, template_items *bare,
                          struct arena *arena, struct error *err) {
    template_items drafted = *items;
    *items = (template_items){0};
    for (size_t i = 0; i < drafted.count; i++) {
        struct template_item item = drafted.data[i];
        if (item.source != TEMPLATE_TOKEN) {
            if (!vector_push(arena, bare, err, (struct template_item){item.source, item.type_id}))
                return false;
        } else {
            if (!item.text.data && !(item.text = tokenizer_token(loaded->tokenizer, item.id)).data)
                return fail(err, ERROR_INVALID_FILE, "the template has the id %d, which no token has", item.id);
            if (!(item.text.data = arena_copy(arena, item.text, err)))
                return false;
        }
        if (!vector_push(arena, items, err, item))
            return false;
    }
    return true;
}

static void digest_template(struct digest *digest, const template_items *items) {
    digest_add_number(digest, items->count);
    for (size_t i = 0; i < items->count; i++) {
        digest_add_number(digest, items->data[i].source);
        digest_add_number(digest, (uint32_t)items->data[i].type_id);
        digest_add_number(digest, (uint32_t)items->data[i].id);
        digest_add_number(digest, items->data[i].types_every_window);
        digest_add(digest, items->data[i].text);
    }
}

static struct digest digest_of(const struct loaded_tokenizer *loaded) {
    struct digest digest = tokenizer_digest(loaded->tokenizer), decoder = decoder_digest(loaded->decoder);
    const uint64_t settings[] = {decoder.high,
                                 decoder.low,
                                 loaded->max_length,
                                 loaded->pads_left,
                                 (uint32_t)loaded->pad_type_id,
                                 loaded->ends_once,
                                 loaded->truncates_left,
                                 loaded->has_token_type_ids,
                                 loaded->split_special_tokens};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        digest_add_number(&digest, settings[i]);
    for (int role = 0; role < ROLE_COUNT; role++)
        digest_add_number(&digest, (uint32_t)loaded->role_ids[role]);
    digest_template(&digest, &loaded->templates.single);
    digest_template(&digest, &loaded->templates.pair);
    return digest;
}

static bool build(const struct draft *draft, const struct cpu *cpu, struct arena *arena,
                  struct loaded_tokenizer *loaded) {
    struct error *err = draft->err;
    struct templates *templates = &loaded->templates;
    *loaded = draft->result;
    if (!(loaded->tokenizer = tokenizer_build(&draft->spec, cpu, arena, err)) ||
        !(loaded->decoder =
              decoder_build(draft->decoders.data, draft->decoders.count, &draft->spec, cpu, arena, err)) ||
        !keep_template(loaded, &templates->single, &templates->bare_single, arena, err) ||
        !keep_template(loaded, &templates->pair, &templates->bare_pair, arena, err))
        return false;
    int32_t pad = loaded->role_ids[ROLE_PAD], end = loaded->role_ids[ROLE_EOS];
    loaded->pad_id = pad != NO_ID ? pad : end != NO_ID ? end : 0;
    int32_t unknown = loaded->role_ids[ROLE_UNK];
    loaded->unknown_id = unknown == end || unknown == pad ? NO_ID : unknown;
    loaded->digest = digest_of(loaded);
    return true;
}

static bool load(struct draft *draft, const char *name, const struct cpu *cpu, struct arena *arena,
                 struct loaded_tokenizer *loaded) {
    struct source source;
    draft->spec.model.unknown_id = NO_ID;
    for (size_t byte = 0; byte < COUNT_OF(draft->spec.model.byte_ids); byte++)
        draft->spec.model.byte_ids[byte] = NO_ID;
    for (int role = 0; role < ROLE_COUNT; role++)
        draft->result.role_ids[role] = NO_ID;
    if (!check_options(draft->options->options, draft->err) || !source_find(draft, name, &source) ||
        !read_source(draft, &source) || !check_all_heeded(draft, source.format, name))
        return false;
    draft->result.format = source.format->name;
    return build(draft, cpu, arena, loaded) || fail_in_file(draft, source.paths[0] ? source.paths[0] : name);
}

const struct loaded_tokenizer *tokenizer_load(const char *source, const struct load_options *options,
                                              const struct cpu *cpu, struct file_log *log, struct arena *arena,
                                              struct error *err) {
    static const struct load_options NO_OPTIONS = {0};
    struct arena temporary = {.memory = arena->memory};
    struct draft draft = {.arena = &temporary, .err = err, .log = log, .options = options ? options : &NO_OPTIONS};
    struct loaded_tokenizer *loaded = arena_alloc(arena, 1, sizeof *loaded, err);
    bool ok = loaded && load(&draft, source, cpu, arena, loaded);
    arena_release(&temporary);
    malloc_trim(0); /* The temporaries are many times the size of the result, and lie below it in the heap. */
    return ok ? loaded : NULL;
}

bool tokenizer_decode(const struct loaded_tokenizer *loaded, const int32_t *ids, size_t count, bool skip_special_tokens,
                      struct arena *arena, struct span *text, struct error *err) {
    return decoder_run(loaded->decoder, loaded->tokenizer, ids, count, skip_special_tokens, arena, text, err);
}
