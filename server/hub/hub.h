/* Turns a Hugging Face id into a local folder that holds its tokenizer's files, all from one commit. */
#pragma once

#include "lib/base/arena.h"

struct hub_model {
    const char *folder, *commit;
};

/* Whether `model` has the form NAME or ORG/NAME, with an optional @REVISION. No such name can leave the cache. */
bool hub_is_id(const char *model);

/* `commit`, if not NULL, overrides the revision. The network is used, and the cache written, only if the cache cannot
 * say of each file that matters either what it holds or that there is none. The result lives in `arena`. */
MUST_USE bool hub_fetch(const char *model, const char *commit, struct arena *arena, struct hub_model *result,
                        struct error *err);
