/* The file formats, and a reader for each. `paths` has one path for each file of the format. */
#pragma once

#include "lib/tokenizer/format/draft.h"

typedef bool format_reader(struct draft *draft, const char *const *paths);

format_reader read_tokenizer_json, read_vocab_txt, read_vocab_and_merges, read_sentencepiece,
    read_converted_sentencepiece, read_tiktoken, read_byt5;

struct format {
    const char *name;
    format_reader *read;
    const char *files[2]; /* Their names in a folder. A file that ends with one of them is of this format too. */
    const char *mark;     /* So is a file whose name holds this, if no earlier format claims it. */
    bool has_side_files;
};

/* Where a tokenizer's files are. */
struct source {
    const struct format *format;
    const char *paths[2];
    struct span folder; /* Empty, or ends with a slash. */
    bool is_folder;
};

/* Finds the format and the files of a folder, a file or a built-in name. */
MUST_USE bool source_find(struct draft *draft, const char *name, struct source *source);
