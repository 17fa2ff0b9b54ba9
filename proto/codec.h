/* What the protocols share. A codec reads a body into the exchange's batch, and drafts the reply from its view. */
#pragma once

#include "proto/draft.h"
#include "proto/exchange.h"
#include "proto/input.h"

enum phase { PHASE_OPEN, PHASE_READ, PHASE_RUN, PHASE_DRAFT, PHASE_PRINT, PHASE_DONE };

struct exchange {
    struct request request;
    struct arena *arena;
    const struct codec *codec;
    void *state; /* The codec's own. */

    /* What `read` fills. */
    const struct pipeline *pipeline; /* The request's, but for decoding. */
    struct parameters parameters;
    struct selection selection;
    struct input *inputs;   /* For each of the pipeline's. */
    struct column *columns; /* The same, once bound. */
    size_t rows;
    struct view view;

    struct part *parts;
    struct range *ranges;
    size_t part_count;
    size_t weight; /* Of running the batch, in bytes of text. */
    struct run_limit limit;
    atomic_size_t failed_range; /* The lowest, or SIZE_MAX. */

    struct reply_draft draft;
    size_t binary_size; /* What follows the JSON. */
    bool has_binary;
    struct span *pieces;

    enum phase phase;
    struct reply reply;
    struct error *err;
};

struct codec {
    /* Ends with `exchange_bind`. */
    bool (*read)(struct exchange *exchange);
    bool (*run)(const struct exchange *exchange, struct run *run, struct column *outputs, struct error *err);
    bool (*draft)(struct exchange *exchange);
    bool one_range;
    /* If not NULL, turns "row N" in a message into what the sender calls that row. */
    void (*rename_row)(struct error *err, size_t row);
};

extern const struct codec JSON_CODEC, DECODE_CODEC, EXPLAIN_CODEC, OIP_CODEC, LINES_CODEC;

/* All of these report to `exchange->err`. */

/* exchange.c: the usual `run`. */
MUST_USE bool exchange_run_pipeline(const struct exchange *exchange, struct run *run, struct column *outputs,
                                    struct error *err);

/* batch.c */
MUST_USE bool exchange_start_inputs(struct exchange *exchange, const struct pipeline *pipeline);
MUST_USE struct input *exchange_find_input(struct exchange *exchange, struct span name);
MUST_USE bool exchange_check_fingerprint(struct exchange *exchange, struct span pinned);

/* Whether each row of this input is an array, under the parameters. */
bool exchange_input_is_list(const struct exchange *exchange, size_t index);

/* Checks the parameters and the inputs against each other, and makes the columns and the view. */
MUST_USE bool exchange_bind(struct exchange *exchange);

/* inflate.c: replaces the request's body, if it is compressed. */
MUST_USE bool exchange_inflate(struct exchange *exchange);

/* json_request.c */
typedef bool field_reader(struct exchange *exchange, struct reader *reader, enum token token);

/* Reads the one value of `text` with `read`. An error of syntax outranks any that it reports. */
MUST_USE bool read_document(struct exchange *exchange, char *text, size_t size, field_reader *read);

struct field {
    const char *name;
    field_reader *read;
};

/* Reads an object with these fields, of which there are fewer than FIELDS_MAX. A null counts as absent. */
enum { FIELDS_MAX = 8 };
MUST_USE bool read_fields(struct exchange *exchange, struct reader *reader, enum token token,
                          const struct field *fields, size_t count);

/* Reads an object of parameters. */
typedef bool setting_taker(struct exchange *exchange, struct span name, struct setting *setting);
MUST_USE bool read_settings(struct exchange *exchange, struct reader *reader, enum token token, setting_taker *take);

/* Reads an object of the pipeline's inputs, or the first input's value alone. */
typedef bool column_reader(struct exchange *exchange, struct input *input, struct reader *reader, enum token token);
MUST_USE bool read_columns(struct exchange *exchange, struct reader *reader, enum token token, column_reader *read);

enum { OUTPUT_NAMES_MAX = 1024 };

field_reader read_fingerprint, skip_field;
field_reader read_options; /* A request without its inputs. */
MUST_USE bool read_json_request(struct exchange *exchange);

/* json_reply.c */
MUST_USE bool draft_json_reply(struct exchange *exchange);
void draft_name(struct reply_draft *draft, const char *name);
void draft_tensor_object(struct exchange *exchange, bool for_predictor); /* From names to nested arrays. */
void draft_offset_unit(struct exchange *exchange); /* One more member, if the reply has offsets. */

/* predictor.c: the body that `reply_as` asks for. */
MUST_USE bool draft_predictor_request(struct exchange *exchange);
