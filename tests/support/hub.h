/* A stand-in for the Hugging Face hub, on loopback. It has one model, org/tiny, whose vocab.txt lies behind a redirect
 * to a second port, as large files lie on another host. Give the suite `.init = hub_start, .fini = hub_stop`. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* "hello" has the id 5 in the old commit and 6 in the new. */
#define OLD_COMMIT "1111111111111111111111111111111111111111"
#define NEW_COMMIT "2222222222222222222222222222222222222222"
#define HUB_REPOSITORY "cache/hub/models--org--tiny"

enum { CUT_WITH_LENGTH = 1, CUT_WITHOUT_LENGTH };

extern struct stand_in_hub {
    atomic_bool main_is_new;

    /* The next `faults` requests whose line contains `faulty` get `fault`: a status, or a cut body. */
    const char *_Atomic faulty;
    atomic_int fault, faults;

    const char *_Atomic etag; /* Replaces every file's, unless NULL. */
    atomic_int requests, requests_with_token, storage_requests, storage_requests_with_token;
} hub;

/* Points the HF_ variables at the stand-in and at a cache in the scratch folder. */
void hub_start(void);
void hub_stop(void);
