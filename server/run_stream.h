/* Turns a stream of lines into JSON Lines on standard output, in order, on several threads. */
#pragma once

#include "proto/exchange.h"
#include "server/line_reader.h"

struct stream_plan {
    struct request request; /* All but the body. */
    bool detects_json;      /* Input that starts like JSON is taken for JSON Lines, whatever the request says. */
    struct line_reader *reader;
    size_t workers;
};

/* Fails with the earliest error in the input. A reader that has had enough, such as `head`, is no error. */
MUST_USE bool run_stream(const struct stream_plan *plan, struct arena *arena, struct error *err);
