/* The tensor view: how the ragged columns that a pipeline gives look to a client. Padding, masks, lengths, dtype and
 * LoD are described here and never stored, and every codec reads the same description.
 *
 * A batch runs as parts, each a range of its rows. The order of calls is `view_select`, `view_measure_part` for each
 * part once it has run, and `view_finish`. */
#pragma once

#include "lib/pipeline/parameters.h"
#include "lib/pipeline/pipeline.h"

enum tensor_source {
    SOURCE_VALUES,  /* The column itself. */
    SOURCE_MASK,    /* 1 for each of its items, 0 for padding. */
    SOURCE_LENGTHS, /* Its rows' lengths. */
    SOURCE_LOD,     /* Where each of its rows ends, after a 0. */
};

struct tensor {
    const char *name;
    enum tensor_source source;
    size_t output;        /* The pipeline's output that it shows. */
    enum element element; /* As sent. */
    bool sequence;
    size_t inner; /* Values an item. */
    bool has_pad; /* `pad` replaces the column's. */
    union value pad;
    bool for_predictor; /* It belongs in the body that `reply_as` asks for. */
    bool binary;        /* The codec's to set. */

    /* Known after `view_finish`. */
    bool padded;
    size_t width;       /* The items of the longest row, with its padding. */
    size_t rows, items; /* Of the column, so without padding. */
};

/* What printing needs to know of one part of one column. */
struct column_summary {
    size_t longest;      /* Row. */
    uint64_t ceiling;    /* Of integers: above them all, or UINT64_MAX if any may be below -1. */
    bool constant;       /* All integers are the same. */
    size_t items_before; /* In earlier parts. */
};

struct part {
    size_t first_row, rows; /* Of the input. */
    struct column *columns; /* For each of the pipeline's outputs; only the wanted ones are set. */
    struct column_summary *summaries;
};

struct view {
    const struct pipeline *pipeline;
    const struct parameters *parameters;
    bool rows_apart; /* Each row is padded as a batch of its own. */
    VECTOR(struct tensor) tensors;
    uint64_t wanted; /* The pipeline's outputs that they show. */
    size_t samples;  /* With windows: the output that maps them to rows. */
    size_t padding;  /* After `view_finish`: the places that pad the first sequence. */
};

/* The outputs that a request names. */
struct selection {
    const struct span *names; /* NULL for the default ones. */
    size_t count;
    bool exact; /* Lengths and flags come only if named. */
};

/* Whether a request could ask for this output. */
MUST_USE bool view_check_name(const struct pipeline *pipeline, const char *name, struct error *err);

/* Fills `tensors` and `wanted`, for a view whose first three fields are set. */
MUST_USE bool view_select(struct view *view, struct selection selection, struct arena *arena, struct error *err);

/* The same, with every output that a request could name. */
MUST_USE bool view_select_all(struct view *view, struct arena *arena, struct error *err);

/* Fills the part's summaries, and refuses its first row that cannot be shown. Parts may be measured at once. */
MUST_USE bool view_measure_part(const struct view *view, const struct part *part, struct run *run, struct error *err);

void view_finish(struct view *view, const struct part *parts, size_t part_count);

/* The items that a padded row of this length takes up. */
size_t view_padded_length(const struct view *view, const struct tensor *tensor, size_t length);

enum { RANK_MAX = 3 };

/* Returns the rank. A ragged tensor has no shape, and gets its longest row's. */
size_t tensor_shape(const struct view *view, const struct tensor *tensor, size_t shape[RANK_MAX]);

static inline bool tensor_is_ragged(const struct view *view, const struct tensor *tensor) {
    return tensor->sequence && !tensor->padded && view->parameters->layout == LAYOUT_ROWS &&
           tensor->items != tensor->rows * tensor->width;
}

static inline bool tensor_is_lod(const struct view *view, const struct tensor *tensor) {
    return tensor->sequence && view->parameters->layout == LAYOUT_LOD;
}
