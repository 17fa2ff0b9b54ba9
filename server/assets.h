/* Tokenizers and vocabularies: the large things. Each has its own memory and reference count, so that pipelines share
 * one, and so that a reload keeps those whose files and settings are the same. */
#pragma once

#include "server/config.h"

struct asset {
    const struct loaded_tokenizer *tokenizer; /* One of these two is NULL. */
    const struct vocabulary *vocabulary;
    const char *written;
    const char *commit;    /* NULL unless it is from the hub. */
    struct file_log files; /* Absent ones too. */

    struct digest recipe; /* Of its location and settings. */
    struct arena arena;
    atomic_size_t references;
};

typedef VECTOR(struct asset *) asset_list;

struct asset_loader {
    const struct cpu *cpu;
    struct arena *arena; /* Holds `loaded`. Releasing it gives up the references. */
    asset_list *loaded;
    asset_list previous;
    struct arena *scratch;
    struct file_log *consulted;
};

MUST_USE const struct asset *load_tokenizer_asset(struct asset_loader *loader, const struct asset_source *source,
                                                  struct error *err);
MUST_USE const struct asset *load_vocabulary_asset(struct asset_loader *loader, const struct asset_source *source,
                                                   struct error *err);
