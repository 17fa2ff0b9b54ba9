/* Fails the Nth allocation for every N. Small allocations share a block, except under AddressSanitizer, so it is
 * `make sanitize` that fails each alone. --verbose prints the counts. */
#include "server/registry.h"
#include "tests/support/exchange.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

TestSuite(allocation, .init = rig_open, .fini = rig_close);

#define EXAMPLES "deploy/examples/"

static const char TEXTS[] = "{'inputs': {'text': ['The caf\\u00e9  <s> [SEP] 中', ''], 'text_pair': 'b c'}, 'outputs': "
                            "['default', 'tokens', 'offset_mapping', 'word_ids'], 'parameters': {'truncation': true, "
                            "'max_length': 16, 'return_overflowing_tokens': true, 'pad_id': 0}}";

static int lowest_free_descriptor(void) {
    int descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    close(descriptor);
    return descriptor;
}

/* An explanation has timings, so there the digits and the spaces that align them do not count. */
static struct digest digest_of_body(const struct span *pieces, size_t count, enum protocol protocol) {
    bool is_timed = protocol == PROTOCOL_EXPLAIN || protocol == PROTOCOL_EXPLAIN_TEXT;
    struct arena arena = {.memory = &rig.memory};
    byte_vector body = {0};
    for (size_t i = 0; i < count; i++)
        cr_assert(bytes_append(&arena, &body, pieces[i], &rig.err));
    size_t kept = is_timed ? 0 : body.count;
    for (size_t i = kept; i < body.count; i++)
        if (!strchr("0123456789 ", body.data[i]))
            body.data[kept++] = body.data[i];
    struct digest digest = {0};
    digest_add(&digest, (struct span){body.data, kept});
    arena_release(&arena);
    return digest;
}

/* Whether the request got `expected`. All else must be a refusal for lack of memory. */
static bool is_answered(struct request request, struct span body, struct word_caches *caches, struct digest expected) {
    struct arena arena = {.memory = caches->budget};
    request.cpu = rig.cpu;
    request.body = arena_copy(&arena, body, &rig.err);
    request.body_size = body.size;
    struct exchange *exchange = request.body ? exchange_open(&request, &arena, &rig.err) : NULL;
    const struct reply *reply = exchange ? exchange_finish(exchange, caches) : NULL;
    const struct error *refusal = reply ? reply->error : &rig.err;
    if (refusal)
        cr_assert(refusal->code == ERROR_OUT_OF_MEMORY && (!reply || reply->status == 503), "%s", refusal->message);
    else
        cr_assert_eq(digest_of_body(reply->pieces, reply->piece_count, request.protocol).low, expected.low,
                     "a failed allocation changed the reply");
    arena_release(&arena);
    return !refusal;
}

/* The next request uses the word caches as the failed one left them. */
static void fail_each_in_request(struct request request, struct span body) {
    struct answer answer = wire_send(request, body);
    cr_assert_eq(answer.code, ERROR_NONE, "%s", answer.message);
    struct digest expected = digest_of_body(&answer.body, 1, request.protocol);
    size_t nth = 0, refusals = 0;
    for (size_t unspent = 0; !unspent;) {
        struct memory memory = {.fail_countdown = ++nth};
        struct word_caches caches = {&memory};
        refusals += !is_answered(request, body, &caches, expected);
        unspent = atomic_exchange(&memory.fail_countdown, 0);
        cr_assert(is_answered(request, body, &caches, expected), "after allocation %zu failed", nth);
        word_caches_release(&caches);
        cr_assert_eq(memory.used, 0, "a leak when allocation %zu fails", nth);
    }
    cr_assert_gt(refusals, 0);
    cr_log_info("failed %zu allocations in a request", nth - 1);
}

static void release_registry(void *registry) {
    registry_release(registry);
}

/* Gives the pipeline of the first load that is left alone. */
static const struct pipeline *fail_each_in_load(struct registry_options options) {
    int descriptor = lowest_free_descriptor();
    struct memory *memory = arena_zalloc(&rig.arena, 1, sizeof *memory, &rig.err);
    cr_assert(memory);
    for (size_t nth = 1;; nth++) {
        memory->fail_countdown = nth;
        rig.err = (struct error){0};
        const struct registry *registry = registry_load(&(struct registry_load){&options, memory}, &rig.err);
        if (atomic_exchange(&memory->fail_countdown, 0) > 0) {
            cr_assert(registry && nth > 1, "%s", rig.err.message);
            cr_assert(arena_defer(&rig.arena, release_registry, (void *)registry, &rig.err));
            cr_log_info("failed %zu allocations in a load", nth - 1);
            return registry->entries[0].pipeline;
        }
        cr_assert(!registry && rig.err.code == ERROR_OUT_OF_MEMORY, "allocation %zu: %s", nth, rig.err.message);
        cr_assert(memory->used == 0 && lowest_free_descriptor() == descriptor, "a leak at allocation %zu", nth);
    }
}

static void fail_each_with_model(const char *model, const char *option) {
    struct registry_options options = {.models = {&model, 1}, .model_options = {&option, option != NULL}};
    const struct pipeline *pipeline = fail_each_in_load(options);
    fail_each_in_request((struct request){pipeline}, wire_text(TEXTS));
    fail_each_in_request((struct request){pipeline, .protocol = PROTOCOL_DECODE}, wire_text("{'ids': [[1, 30, 40]]}"));
}

Test(allocation, tokenizer_json) {
    fail_each_with_model(FIXTURES "bert", NULL);
    fail_each_with_model(FIXTURES "roberta", NULL);
    fail_each_with_model(FIXTURES "unigram", NULL);
}

Test(allocation, vocab_files) {
    fail_each_with_model(FIXTURES "bert-vocab", NULL);
    fail_each_with_model(FIXTURES "gpt2-vocab", NULL);
}

Test(allocation, sentencepiece) {
    fail_each_with_model(FIXTURES "unigram.model", NULL);
    fail_each_with_model(FIXTURES "bpe.model", NULL);
    rig_copy("spiece.model", "unigram.model");
    rig_write_json("tokenizer_config.json", "{'tokenizer_class': 'T5Tokenizer', 'extra_ids': 2}");
    fail_each_with_model(rig.folder, NULL);
}

Test(allocation, tiktoken_with_a_pattern_for_pcre2) {
    fail_each_with_model(FIXTURES "tiny.tiktoken", "pattern=\\p{L}+|\\s(?!\\S)|.");
}

Test(allocation, byt5) {
    fail_each_with_model("byt5", NULL);
}

static void fail_each_in_example(const char *folder, const char *name) {
    const char *config = arena_printf(&rig.arena, &rig.err, EXAMPLES "%s/config.json", folder);
    const char *request = arena_printf(&rig.arena, &rig.err, EXAMPLES "%s/%s.request.json", folder, name);
    fail_each_in_request((struct request){fail_each_in_load((struct registry_options){.config = config, .only = name})},
                         rig_read(request));
}

Test(allocation, examples) {
    fail_each_in_example("keras", "lookup");
    fail_each_in_example("keras", "vectorize");
    fail_each_in_example("paddle", "chinese");
    fail_each_in_example("paddle", "records");
    fail_each_in_example("cond", "search");
}

Test(allocation, vocabularies_that_the_examples_lack) {
    rig_write("keras.txt", SPAN("0\n-1\n07\n"));
    rig_write("dict.txt", SPAN("a 9\nb 8\na 3 #fairseq:overwrite\n"));
    rig_write_json("list.json", "['a', 'b']");
    rig_write_json("ids.json", "{'a': 3, 'b': 0}");
    const char *config = rig_write_json(
        "config.json", "{'vocabularies': {'k': {'file': 'keras.txt', 'format': 'keras', 'mask_token': 0}, 'f': {'file':"
                       " 'dict.txt', 'format': 'fairseq'}, 'l': {'file': 'list.json', 'idf_weights': [1, 2]}, 'i': "
                       "{'file': 'ids.json'}}, 'pipelines': {'p': {'inputs': {'text': 'string[]'}, 'steps': "
                       "'lookup(`f`)|lookup(`k`)|lookup(`l`, invert=True)|lookup(`l`, output_mode=`tf_idf`)'}}}");
    fail_each_in_request((struct request){fail_each_in_load((struct registry_options){.config = config})},
                         wire_text("{'inputs': [['a', 'c']]}"));
}

Test(allocation, every_protocol) {
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    fail_each_in_request((struct request){bert, .protocol = PROTOCOL_EXPLAIN}, wire_text(TEXTS));
    fail_each_in_request((struct request){bert, .protocol = PROTOCOL_EXPLAIN_TEXT}, wire_text(TEXTS));
    fail_each_in_request((struct request){bert, .protocol = PROTOCOL_LINES}, SPAN("a\nb\n"));
    fail_each_in_request((struct request){bert, .protocol = PROTOCOL_OIP, .json_size = "0"}, SPAN("a b"));
    fail_each_in_request((struct request){bert}, wire_text("{'inputs': ['a'], 'parameters': {'reply_as': 'oip'}}"));
    struct span plain = wire_text(TEXTS);
    Bytef packed[sizeof TEXTS];
    uLongf size = sizeof packed;
    cr_assert_eq(compress(packed, &size, (const Bytef *)plain.data, plain.size), Z_OK);
    fail_each_in_request((struct request){bert, .content_encoding = "deflate"}, (struct span){(char *)packed, size});
}

/* Four rows of 100 kB make more than one range, and 900 rows make every list grow. */
Test(allocation, large_requests) {
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    const char *row = wire_repeat("'", "a", 100000, "',").data;
    fail_each_in_request((struct request){bert},
                         wire_repeat("{'outputs': ['tokens', 'offset_mapping'], 'inputs': {'text': 'a', 'text_pair': [",
                                     row, 4, "'a']}}"));
    fail_each_in_request((struct request){bert, .protocol = PROTOCOL_OIP},
                         wire_repeat("{'inputs': [{'name': 'text', 'datatype': 'BYTES', 'shape': [901], 'data': [",
                                     "'a',", 900, "'a']}]}"));
    fail_each_in_request((struct request){bert, .protocol = PROTOCOL_JSON_LINES},
                         wire_repeat("", "{'text': 'a'}\n", 900, ""));
    fail_each_in_request((struct request){bert, .protocol = PROTOCOL_DECODE},
                         wire_repeat("{'ids': [", "[35, 36],", 900, "[]]}"));
}
