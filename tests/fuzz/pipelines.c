/* Steps and vocabulary files, each followed by a request. The planner must not change the reply. */
#include "tests/fuzz/target.h"

#include "lib/vocab/vocabulary.h"

static void set_member(json_t *object, const char *key, struct span string, bool flag) {
    struct json_scope scope;
    json_begin(&scope, &bench.arena);
    json_object_set_new(object, key, string.data ? json_stringn(string.data, string.size) : json_boolean(flag));
    REQUIRE(json_end(&scope, &bench.err));
}

static void build_and_run(struct pipeline_description description, const struct fuzz_case *input) {
    static struct named_tokenizer tokenizers[] = {{"bytes"}, {"sp"}};
    if (!tokenizers[0].loaded) {
        tokenizers[0].loaded = load_lasting("byt5", cpu_at(0));
        tokenizers[1].loaded = load_lasting(FIXTURES "unigram.model", cpu_at(0));
    }
    json_t *settings = object_part(input, "pipeline");
    if (!settings)
        return;
    if (case_part(input, "steps").data)
        set_member(settings, "steps", as_text(case_part(input, "steps")), false);
    description.name = "p";
    description.settings = settings;
    description.tokenizers = tokenizers;
    description.tokenizer_count = COUNT_OF(tokenizers);
    description.model = json_object_get(settings, "model") ? tokenizers[0].loaded : NULL;

    struct span replies[2] = {0}, body = case_part(input, "request");
    for (size_t planned = 0; planned < 2; planned++) {
        set_member(settings, "planner", (struct span){0}, planned);
        struct request request = {pipeline_build(&description, &bench.arena, &bench.err)};
        if (!succeeded(request.pipeline))
            return;
        replies[planned] = send_request(request, body);
        request.protocol = PROTOCOL_EXPLAIN;
        if (planned)
            send_request(request, body);
    }
    REQUIRE(!replies[0].data || span_equal(replies[0], replies[1]));
}

static struct named_vocabulary lasting_vocabulary(const char *name, const char *path, struct span settings) {
    const json_t *object = json_parse(&bench.lasting, settings, 0, &bench.err);
    struct named_vocabulary named = {name, vocabulary_load(object, path, NULL, &bench.lasting, &bench.err)};
    REQUIRE(named.vocabulary);
    return named;
}

void fuzz_steps(const struct fuzz_case *input) {
    static struct named_vocabulary vocabularies[4];
    if (!vocabularies[0].name) {
        struct span from_to = SPAN("{\"format\": \"from-to\"}");
        vocabularies[0] = lasting_vocabulary("abc", "deploy/examples/keras/words.json", SPAN("{}"));
        vocabularies[1] = lasting_vocabulary("q2b", "deploy/examples/paddle/q2b.dic", from_to);
        vocabularies[2] = lasting_vocabulary("names", "deploy/examples/paddle/names.tsv", from_to);
        vocabularies[3] =
            lasting_vocabulary("ids", "deploy/examples/torchtext/dict.txt", SPAN("{\"format\": \"fairseq\"}"));
    }
    build_and_run(
        (struct pipeline_description){.vocabularies = vocabularies, .vocabulary_count = COUNT_OF(vocabularies)}, input);
}

/* The first part is the file. Each of its terms must be found, and with its own id unless a later line or the mask took
 * it. */
void fuzz_vocabulary(const struct fuzz_case *input) {
    const json_t *settings = object_part(input, "settings");
    if (!settings)
        return;
    const struct vocabulary *vocabulary =
        vocabulary_load(settings, write_part(&input->parts[0]), NULL, &bench.arena, &bench.err);
    if (!succeeded(vocabulary))
        return;
    for (size_t i = 0; i < vocabulary->term_count; i++) {
        int32_t id;
        vocabulary_find_strings(vocabulary, &vocabulary->terms[i], 1, &id);
        REQUIRE(id >= vocabulary->ids[i] || id == vocabulary->mask_id || vocabulary->targets);
        REQUIRE(id >= 0 && (size_t)id < vocabulary->size);
    }
    struct named_vocabulary named = {"v", vocabulary};
    build_and_run((struct pipeline_description){.vocabularies = &named, .vocabulary_count = 1}, input);
}
