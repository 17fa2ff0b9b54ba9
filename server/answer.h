/* One request from start to finish on the calling thread, for the commands that serve nothing. */
#pragma once

#include "proto/exchange.h"

/* The reply, or NULL if it would have been an error's. */
MUST_USE static inline const struct reply *answer(const struct request *request, struct word_caches *caches,
                                                  struct arena *arena, struct error *err) {
    struct exchange *exchange = exchange_open(request, arena, err);
    const struct reply *reply = exchange ? exchange_finish(exchange, caches) : NULL;
    if (reply && reply->error)
        *err = *reply->error;
    return reply && !reply->error ? reply : NULL;
}
