#include "lib/tokenizer/format/formats.h"

#include "lib/tokenizer/format/side_files.h"
#include "lib/tokenizer/format/sources.h"

#include <errno.h>
#include <sys/stat.h>

/* A folder is read as the first of these that it holds. */
static const struct format FORMATS[] = {
    {"tokenizer.json", read_tokenizer_json, {"tokenizer.json"}, ".json", .has_side_files = true},
    {"vocab.json", read_vocab_and_merges, {"vocab.json", "merges.txt"}, .has_side_files = true},
    {"encoder.json", read_vocab_and_merges, {"encoder.json", "vocab.bpe"}, .has_side_files = true},
    {"vocab.txt", read_vocab_txt, {"vocab.txt"}, ".txt", .has_side_files = true},
    {"tiktoken", read_tiktoken, {NULL}, ".tiktoken"},
    {"sentencepiece", read_sentencepiece, {"tokenizer.model"}, ".model"},
    {"sentencepiece", read_sentencepiece, {"spiece.model"}, ".spm"},
    {"sentencepiece", read_sentencepiece, {"sentencepiece.bpe.model"}},
    {"sentencepiece", read_sentencepiece, {"spm.model"}},
};

static const struct format BUILT_IN = {"byt5", read_byt5};

bool tokenizer_is_built_in(const char *source) {
    return strcmp(source, BUILT_IN.name) == 0;
}

static const struct format *format_in_folder(bool (*holds)(const char *name, void *context), void *context) {
    for (const struct format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (format->files[0] && holds(format->files[0], context) &&
            (!format->files[1] || holds(format->files[1], context)))
            return format;
    return NULL;
}

size_t tokenizer_folder_files(bool (*holds)(const char *name, void *context), void *context,
                              const char *names[FOLDER_FILES_MAX]) {
    const struct format *format = format_in_folder(holds, context);
    size_t count = 0;
    for (; format && count < COUNT_OF(format->files) && format->files[count]; count++)
        names[count] = format->files[count];
    for (int i = 0; format && i < SIDE_FILE_COUNT; i++)
        if (holds(SIDE_FILE_NAMES[i], context))
            names[count++] = SIDE_FILE_NAMES[i];
    return count;
}

static bool set_paths(struct draft *draft, struct span prefix, struct source *source) {
    for (size_t i = 0; i < COUNT_OF(source->paths) && source->format->files[i]; i++)
        if (!(source->paths[i] = arena_printf(draft->arena, draft->err, "%.*s%s", (int)prefix.size, prefix.data,
                                              source->format->files[i])))
            return false;
    return true;
}

struct search {
    struct draft *draft;
    const char *folder;
    bool failed;
};

/* An absent file is logged, since it would change the choice if it appeared. */
static bool folder_holds(const char *name, void *context) {
    struct search *search = context;
    struct draft *draft = search->draft;
    const char *path = search->failed ? NULL : arena_printf(draft->arena, draft->err, "%s%s", search->folder, name);
    struct stat status;
    struct span content;
    if (path && stat(path, &status) == 0)
        return true;
    search->failed = !path || !file_read_optional(draft->log, draft->arena, path, &content, draft->err);
    return false;
}

static bool find_in_folder(struct draft *draft, const char *name, struct source *source) {
    const char *slash = span_ends_with(span_of(name), SPAN("/")) ? "" : "/";
    struct search search = {draft, arena_printf(draft->arena, draft->err, "%s%s", name, slash)};
    if (!search.folder)
        return false;
    *source =
        (struct source){format_in_folder(folder_holds, &search), .folder = span_of(search.folder), .is_folder = true};
    if (search.failed)
        return false;
    if (!source->format)
        return fail(draft->err, ERROR_NOT_FOUND,
                    "%s: the folder has no tokenizer.json, vocab.txt, vocab.json with merges.txt, or SentencePiece "
                    "model; name any other tokenizer file directly",
                    name);
    return set_paths(draft, source->folder, source);
}

static bool find_by_file_name(struct draft *draft, const char *name, struct source *source) {
    struct span path = span_of(name);
    const char *slash = strrchr(name, '/'), *last_part = slash ? slash + 1 : name;
    *source = (struct source){.paths = {name}, .folder = span_slice(path, 0, (size_t)(last_part - name))};
    for (const struct format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
        /* Llama 3's rank file is called tokenizer.model, so a pattern counts for more than a name. */
        if ((format->read == read_tiktoken && draft->options->pattern) ||
            (!source->format && format->mark && strstr(last_part, format->mark)))
            source->format = format;
        for (size_t i = 0; format->files[1] && i < COUNT_OF(format->files); i++) {
            if (span_ends_with(path, span_of(format->files[i]))) {
                source->format = format;
                return set_paths(draft, span_slice(path, 0, path.size - strlen(format->files[i])), source);
            }
        }
    }
    return source->format ||
           fail(draft->err, ERROR_UNSUPPORTED,
                "%s: the name does not tell the format; expected .json, .txt, .model, .spm or .tiktoken", name);
}

bool source_find(struct draft *draft, const char *name, struct source *source) {
    struct stat status;
    if (tokenizer_is_built_in(name)) {
        *source = (struct source){&BUILT_IN};
        return true;
    }
    if (stat(name, &status) != 0)
        return fail(draft->err, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, "%s: %s", name, strerror(errno));
    return S_ISDIR(status.st_mode) ? find_in_folder(draft, name, source) : find_by_file_name(draft, name, source);
}
