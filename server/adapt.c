/* `tokserve adapt`: streams a corpus through the same ops that will serve it, and counts what comes out. */
#include "lib/base/file.h"
#include "lib/base/saved_text.h"
#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "lib/pipeline/parameters.h"
#include "lib/pipeline/pipeline.h"
#include "lib/vocab/census.h"
#include "lib/vocab/decimal.h"
#include "lib/vocab/entries.h"
#include "server/commands.h"
#include "server/flags.h"
#include "server/line_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BATCH_BYTES = 1 << 16, TERMINAL_PROGRESS_SECONDS = 1, LOGGED_PROGRESS_SECONDS = 10 };
enum layer { LAYER_TEXT, LAYER_STRING, LAYER_INTEGER };

static const char *const LAYERS[] = {"text_vectorization", "string_lookup", "integer_lookup", NULL};
static const char *const MODES[] = {"int", "one_hot", "multi_hot", "count", "tf_idf", NULL};
static const char *const STANDARDIZATIONS[] = {"lower_and_strip_punctuation", "lower", "strip_punctuation", "none",
                                               NULL};
static const char *const SPLITS[] = {"whitespace", "character", "none", NULL};

struct adapt_flags {
    text_list files;
    const char *output, *field, *layer, *mode, *standardize, *split, *ngrams, *mask_token, *oov_token;
    size_t oov_count, max_tokens;
};

struct adaptation {
    const char *field;
    const char *steps;               /* For TextVectorization; otherwise rows hold their tokens already. */
    const struct pipeline *pipeline; /* Of those steps. */
    struct census census;
    time_t reported;
    bool on_terminal;
};

/* The rows of one run of lines. */
struct batch {
    struct arena arena;
    VECTOR(struct span) strings;
    VECTOR(size_t) offsets;
};

static bool read_flags(char **arguments, struct adapt_flags *settings, struct arena *arena, struct error *err) {
    const struct flag flags[] = {
        {"output", "FILE", "Where the vocabulary goes, as JSON. Required.", .text = &settings->output},
        {"field", "NAME", "Read JSON Lines, and take each row from this field.", .text = &settings->field},
        {"layer", "NAME",
         "text_vectorization, string_lookup or integer_lookup. For the last two, a line is one token and a field may "
         "be a list.",
         LAYERS[0], .text = &settings->layer},
        {"standardize", "RULE", "lower_and_strip_punctuation (the default), lower, strip_punctuation or none.",
         .text = &settings->standardize},
        {"split", "RULE", "whitespace (the default), character or none.", .text = &settings->split},
        {"ngrams", "WIDTHS", "A number for every width up to it, or a list such as 1,3 or 2, for those widths.",
         .text = &settings->ngrams},
        {"output-mode", "MODE", "int, one_hot, multi_hot, count or tf_idf, which adds weights.", MODES[0],
         .text = &settings->mode},
        {"max-tokens", "N", "The largest size of the vocabulary, special slots included.",
         .count = &settings->max_tokens, .minimum = 2},
        {"mask-token", "TOKEN", "The token that pads. text_vectorization has the empty string, the others none.",
         .text = &settings->mask_token},
        {"oov-token", "TOKEN", "The name of unknown tokens: [UNK], or -1 for integers.", .text = &settings->oov_token},
        {"num-oov-indices", "N", "How many ids unknown tokens share.", "1", .count = &settings->oov_count},
    };
    const struct syntax syntax = {"adapt",
                                  "[FILE ...] --output FILE [FLAGS]",
                                  "Builds the vocabulary that a Keras layer's adapt() would from a corpus, with one "
                                  "row a line. Without a FILE it reads standard input.",
                                  flags,
                                  COUNT_OF(flags),
                                  &settings->files};
    return flags_parse(&syntax, arguments, arena, err) &&
           (settings->output || fail(err, ERROR_BAD_REQUEST, "--output is required"));
}

/* A flag that was not given has the first of its choices. */
static bool choose(const char *flag, const char *value, const char *const *names, int *index, struct error *err) {
    *index = value ? name_index(span_of(value), names) : 0;
    return *index >= 0 || fail(err, ERROR_BAD_REQUEST, "--%s: unknown value \"%s\"; did you mean \"%s\"?", flag, value,
                               nearest_name(span_of(value), names));
}

static bool read_integer(struct span text, struct span *term, struct arena *arena, struct error *err) {
    int64_t integer;
    return decimal_parse(text, &integer)
               ? term_from_integer(integer, term, arena, err)
               : fail(err, ERROR_INVALID_INPUT, "\"%.*s\" is not a 64-bit integer", SPAN_ARGS(text));
}

static bool read_token(const char *flag, const char *text, int layer, struct span *token, struct arena *arena,
                       struct error *err) {
    *token = text ? span_of(text) : (struct span){0};
    return !text ||
           (layer == LAYER_INTEGER ? read_integer(*token, token, arena, err)
                                   : utf8_valid_prefix(*token) == token->size) ||
           fail(err, ERROR_BAD_REQUEST, "--%s: expected %s", flag, layer == LAYER_INTEGER ? "an integer" : "UTF-8");
}

static bool read_options(const struct adapt_flags *settings, int layer, struct adapt_options *options,
                         struct arena *arena, struct error *err) {
    const char *mask = settings->mask_token || layer != LAYER_TEXT ? settings->mask_token : "";
    const char *oov = settings->oov_token ? settings->oov_token : layer == LAYER_INTEGER ? "-1" : "[UNK]";
    int mode;
    if (!choose("output-mode", settings->mode, MODES, &mode, err))
        return false;
    *options = (struct adapt_options){.oov_count = settings->oov_count,
                                      .max_tokens = settings->max_tokens,
                                      .output_mode = MODES[mode],
                                      .mask_has_id = strcmp(MODES[mode], "int") == 0,
                                      .weighs = strcmp(MODES[mode], "tf_idf") == 0};
    if (!read_token("mask-token", mask, layer, &options->mask_token, arena, err) ||
        !read_token("oov-token", oov, layer, &options->oov_token, arena, err))
        return false;
    if (options->oov_count > OOV_INDICES_MAX || options->max_tokens > INT32_MAX)
        return fail(err, ERROR_BAD_REQUEST, "--num-oov-indices and --max-tokens must leave ids within 32 bits");
    return !options->max_tokens || options->max_tokens > adapt_special_slots(options) ||
           fail(err, ERROR_BAD_REQUEST, "--max-tokens leaves no room for terms after the %zu special slots",
                adapt_special_slots(options));
}

static const char *rule_literal(const char *const *names, int index, struct arena *arena, struct error *err) {
    return names[index + 1] ? arena_printf(arena, err, "'%s'", names[index]) : "None";
}

static bool build_steps(const struct adapt_flags *settings, struct adaptation *adaptation, struct arena *arena,
                        struct error *err) {
    const char *widths = settings->ngrams;
    int standardize;
    int split;
    if (!choose("standardize", settings->standardize, STANDARDIZATIONS, &standardize, err) ||
        !choose("split", settings->split, SPLITS, &split, err))
        return false;
    if (widths && (!*widths || widths[strspn(widths, "0123456789,")]))
        return fail(err, ERROR_BAD_REQUEST, "--ngrams: expected a number, or numbers with commas between them");
    const char *standardize_rule = rule_literal(STANDARDIZATIONS, standardize, arena, err);
    const char *split_rule = rule_literal(SPLITS, split, arena, err);
    const char *ngrams =
        widths ? arena_printf(arena, err, strchr(widths, ',') ? "|ngrams((%s))" : "|ngrams(%s)", widths) : "";
    if (!standardize_rule || !split_rule || !ngrams ||
        !(adaptation->steps =
              arena_printf(arena, err, "standardize(%s)|split(%s)%s", standardize_rule, split_rule, ngrams)))
        return false;
    struct json_scope scope;
    json_begin(&scope, arena);
    struct pipeline_description description = {"adapt", json_pack("{s:s}", "steps", adaptation->steps)};
    if (!json_end(&scope, err))
        return false;
    adaptation->pipeline = pipeline_build(&description, arena, err);
    return adaptation->pipeline || fail(err, ERROR_BAD_REQUEST, "--ngrams: each width must be from 1 to %d", INT32_MAX);
}

static bool add_json_value(const struct adaptation *adaptation, const json_t *value, struct batch *batch,
                           struct error *err) {
    bool list = json_is_array(value) && !adaptation->pipeline;
    for (size_t i = 0; i < (list ? json_array_size(value) : 1); i++) {
        const json_t *token = list ? json_array_get(value, i) : value;
        struct span text;
        if (!json_expect(token, adaptation->census.of_integers ? JSON_INTEGER : JSON_STRING, err) ||
            !term_from_json(token, &text, &batch->arena, err) ||
            !vector_push(&batch->arena, &batch->strings, err, text))
            return fail_in(err, "%s", adaptation->field);
    }
    return true;
}

static bool add_line(const struct adaptation *adaptation, struct span line, struct batch *batch, struct error *err) {
    if (utf8_valid_prefix(line) < line.size)
        return fail(err, ERROR_INVALID_INPUT, "is not UTF-8; save the file in that encoding");
    if (!adaptation->field)
        return (!adaptation->census.of_integers || read_integer(line, &line, &batch->arena, err)) &&
               vector_push(&batch->arena, &batch->strings, err, line);
    const json_t *row = json_parse_line(&batch->arena, line, 0, err);
    return row && json_expect(row, JSON_OBJECT, err) && json_require(row, adaptation->field, err) &&
           add_json_value(adaptation, json_object_get(row, adaptation->field), batch, err);
}

static bool count_lines(struct adaptation *adaptation, struct lines lines, struct batch *batch, struct error *err) {
    if (!vector_push(&batch->arena, &batch->offsets, err, 0))
        return false;
    for (struct span rest = {lines.data, lines.size}, line; next_line(&rest, &line);) {
        if (!add_line(adaptation, line, batch, err) ||
            !vector_push(&batch->arena, &batch->offsets, err, batch->strings.count))
            return fail_in(err, "line %zu", lines.before + batch->offsets.count);
    }
    struct column tokens = {
        .rows = batch->offsets.count - 1, .offsets = batch->offsets.data, .width = 1, .strings = batch->strings.data};
    if (adaptation->pipeline) {
        struct column texts = {.rows = tokens.rows, .width = 1, .strings = tokens.strings};
        struct run run = {.arena = &batch->arena, .parameters = &PARAMETER_DEFAULTS, .rows = texts.rows};
        if (!pipeline_run(adaptation->pipeline, &texts, 1, &run, &tokens, err))
            return false;
    }
    for (size_t row = 0; row < tokens.rows; row++)
        if (!census_add_row(&adaptation->census, tokens.strings + tokens.offsets[row], column_row_size(&tokens, row),
                            err))
            return false;
    return true;
}

static void report(struct adaptation *adaptation, bool last) {
    const struct census *census = &adaptation->census;
    time_t now = time(NULL);
    if (!last &&
        now - adaptation->reported < (adaptation->on_terminal ? TERMINAL_PROGRESS_SECONDS : LOGGED_PROGRESS_SECONDS))
        return;
    adaptation->reported = now;
    fprintf(stderr, "read %" PRIu64 " rows: %" PRIu64 " tokens, %zu distinct%c", census->rows, census->tokens,
            census->tallies.count, adaptation->on_terminal && !last ? '\r' : '\n');
}

static bool count_file(struct adaptation *adaptation, const char *path, struct error *err) {
    if (path && !adaptation->field && span_ends_with(span_of(path), SPAN(".jsonl")))
        return fail(err, ERROR_BAD_REQUEST, "%s is JSON Lines; say with --field which field holds the rows", path);
    struct arena arena = {.memory = adaptation->census.arena->memory};
    struct line_reader reader;
    bool counted = line_reader_open(&reader, path, &arena, err);
    for (struct lines lines = {.size = 1}; counted && lines.size; report(adaptation, false)) {
        struct batch batch = {.arena = {.memory = arena.memory}};
        counted = line_reader_next(&reader, BATCH_BYTES, &batch.arena, &lines, err) &&
                  (!lines.size || count_lines(adaptation, lines, &batch, err) || fail_in(err, "%s", reader.name));
        arena_release(&batch.arena);
    }
    arena_release(&arena);
    return counted;
}

/* Before the corpus is read, which can take long. */
static bool check_output(const struct adapt_flags *settings, struct arena *arena, struct error *err) {
    char *folder = arena_copy(arena, span_of(settings->output), err);
    if (!folder)
        return false;
    if (access(dirname(folder), W_OK) != 0)
        return fail(err, ERROR_SYSTEM, "%s: %s", settings->output, strerror(errno));
    struct stat output, input;
    if (stat(settings->output, &output) != 0)
        return true;
    if (!S_ISREG(output.st_mode))
        return fail(err, ERROR_BAD_REQUEST, "--output: %s is not a regular file", settings->output);
    for (size_t i = 0; i < size_max(settings->files.count, 1); i++) {
        int failed = settings->files.count ? stat(settings->files.data[i], &input) : fstat(STDIN_FILENO, &input);
        if (!failed && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return fail(err, ERROR_BAD_REQUEST, "--output: %s is part of the corpus", settings->output);
    }
    return true;
}

bool adapt_command(char **arguments, struct arena *arena, struct error *err) {
    struct adapt_flags settings = {0};
    struct adapt_options options;
    int layer;
    if (!read_flags(arguments, &settings, arena, err) || !choose("layer", settings.layer, LAYERS, &layer, err) ||
        !read_options(&settings, layer, &options, arena, err) || !check_output(&settings, arena, err))
        return false;
    if (layer != LAYER_TEXT && (settings.standardize || settings.split || settings.ngrams))
        return fail(err, ERROR_BAD_REQUEST, "--standardize, --split and --ngrams are only for text_vectorization");
    struct adaptation adaptation = {.field = settings.field,
                                    .census = {arena, layer == LAYER_INTEGER},
                                    .reported = time(NULL),
                                    .on_terminal = isatty(STDERR_FILENO)};
    if ((layer == LAYER_TEXT && !build_steps(&settings, &adaptation, arena, err)) ||
        (settings.files.count == 0 && !count_file(&adaptation, NULL, err)))
        return false;
    for (size_t i = 0; i < settings.files.count; i++)
        if (!count_file(&adaptation, settings.files.data[i], err))
            return false;
    report(&adaptation, true);
    options.steps = adaptation.steps;
    struct span file;
    char link_target[PATH_MAX];
    if (!census_write(&adaptation.census, &options, &file, err) ||
        !file_replace(realpath(settings.output, link_target) ? link_target : settings.output, file, err))
        return false;
    fprintf(stderr, "wrote %zu terms to %s\n", adaptation.census.tallies.count, settings.output);
    if (adaptation.steps)
        fprintf(stderr, "put these steps before its lookup: %s\n", adaptation.steps);
    return true;
}
