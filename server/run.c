/* `tokserve run`: its command line. */
#include "lib/base/size.h"
#include "lib/pipeline/pipeline.h"
#include "server/answer.h"
#include "server/commands.h"
#include "server/config.h"
#include "server/machine.h"
#include "server/run_stream.h"

struct run_options {
    struct registry_options load;
    text_list operands, given_flags, parameters, outputs;
    const char *format, *file;
    size_t workers;
};

static void append_names(json_t *array, const char *names) {
    for (size_t size; *names; names += size + (names[size] == ',')) {
        size = strcspn(names, ",");
        json_array_append_new(array, json_stringn_nocheck(names, size));
    }
}

/* The flags, as the `parameters` and `outputs` of a request. */
static bool print_request_options(const struct run_options *options, struct arena *arena, struct span *text,
                                  struct error *err) {
    struct json_scope scope;
    json_begin(&scope, arena);
    json_t *parameters = json_object(), *outputs = options->outputs.count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < options->outputs.count; i++)
        append_names(outputs, options->outputs.data[i]);
    const json_t *request = json_pack("{sOsO*}", "parameters", parameters, "outputs", outputs);
    if (!json_end(&scope, err))
        return false;
    for (size_t i = 0; i < options->parameters.count; i++)
        if (!assign_json(parameters, options->parameters.data[i], arena, err))
            return fail_in(err, "--parameter");
    return json_print(arena, request, JSON_COMPACT, text, err) || fail_in(err, "--outputs");
}

static bool choose_format(const char *format, struct stream_plan *plan, struct error *err) {
    static const char *const FORMATS[] = {"auto", "lines", "jsonl", NULL};
    if (name_index(span_of(format), FORMATS) < 0)
        return fail(err, ERROR_BAD_REQUEST, "--format: expected auto, lines or jsonl, got \"%s\"", format);
    const struct pipeline *pipeline = plan->request.pipeline;
    bool takes_text = pipeline->input_count > 0 && pipeline->inputs[0].type.element == ELEMENT_STRING &&
                      !pipeline->inputs[0].type.sequence;
    struct span name = span_of(plan->reader->name);
    bool has_json_name = span_ends_with(name, SPAN(".jsonl")) || span_ends_with(name, SPAN(".ndjson"));
    bool is_auto = strcmp(format, "auto") == 0;
    bool is_json = is_auto ? has_json_name || !takes_text : strcmp(format, "jsonl") == 0;
    plan->request.protocol = is_json ? PROTOCOL_JSON_LINES : PROTOCOL_LINES;
    plan->detects_json = is_auto && !is_json;
    return true;
}

static bool run_pipeline(const struct run_options *options, const struct registry *registry, struct arena *arena,
                         struct error *err) {
    if (registry->entry_count > 1)
        return fail(err, ERROR_BAD_REQUEST, "there are %zu pipelines; choose one, as in --pipeline %s",
                    registry->entry_count, registry->entries[0].name);
    struct stream_plan plan = {
        .request = {.pipeline = registry->entries[0].pipeline, .cpu = registry->cpu},
        .reader = arena_alloc(arena, 1, sizeof *plan.reader, err),
        .workers = size_min(options->workers, MAX_WORKERS),
    };
    if (!plan.reader || !line_reader_open(plan.reader, options->file, arena, err) ||
        !choose_format(options->format, &plan, err) ||
        !print_request_options(options, arena, &plan.request.options, err))
        return false;

    /* A request of no lines finds a wrong flag before any input is waited for. */
    if (!answer(&plan.request, NULL, arena, err))
        return fail(err, ERROR_BAD_REQUEST, "%s", err->message);
    return run_stream(&plan, arena, err);
}

/* Variables do not count, so that they cannot turn a MODEL argument into the FILE. */
static bool flags_name_what_to_run(const struct run_options *options) {
    const text_list *given = &options->given_flags;
    return text_list_has(given, "model") || text_list_has(given, "config") ||
           (text_list_has(given, "pipeline") && options->load.config);
}

static bool place_operands(struct run_options *options, struct arena *arena, struct error *err) {
    size_t next = 0;
    bool needs_model = !flags_name_what_to_run(options);
    if (needs_model && options->operands.count > 0) {
        options->load.config = NULL;
        options->load.models.count = 0;
        if (!vector_push(arena, &options->load.models, err, options->operands.data[next++]))
            return false;
    }
    if (next < options->operands.count)
        options->file = options->operands.data[next++];
    if (next < options->operands.count)
        return fail(err, ERROR_BAD_REQUEST, "unexpected argument \"%s\": %s", options->operands.data[next],
                    needs_model ? "give one MODEL and one FILE" : "--config or --model already names what to run");
    return true;
}

bool run_command(char **arguments, struct arena *arena, struct error *err) {
    struct run_options options = {.workers = machine_cores("")};
    const struct flag flags[] = {
        {"pipeline", "NAME", "The pipeline to run, if the configuration has several.", .text = &options.load.only},
        {"parameter", "KEY=VALUE", "A request parameter, such as truncation=true.", .list = &options.parameters},
        {"outputs", "NAME,...", "The outputs, such as default,offset_mapping.", .list = &options.outputs},
        {"format", "auto|lines|jsonl", "auto means jsonl for a .jsonl file, or if the input opens a JSON object.",
         "auto", .text = &options.format},
        {"workers", "N", "Threads. Default: the CPU quota, or the cores up to 8.", .count = &options.workers,
         .minimum = 1},
        REGISTRY_FLAGS(&options.load),
    };
    const struct syntax syntax = {
        "run",
        "[MODEL | --config FILE --pipeline NAME] [FILE] [FLAGS]",
        "Reads a row from each line of FILE or standard input, and writes a JSON object of its outputs, in order.",
        flags,
        COUNT_OF(flags),
        &options.operands,
        &options.given_flags,
    };
    if (!flags_parse(&syntax, arguments, arena, err) || !place_operands(&options, arena, err))
        return false;
    const struct registry *registry = registry_load(&(struct registry_load){&options.load, arena->memory}, err);
    bool succeeded = registry && run_pipeline(&options, registry, arena, err);
    registry_release(registry);
    return succeeded;
}
