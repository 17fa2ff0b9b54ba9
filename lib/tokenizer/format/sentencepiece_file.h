/* Unpacks and checks a SentencePiece .model file. */
#pragma once

#include "lib/tokenizer/format/draft.h"
#include "lib/tokenizer/format/sentencepiece.pb-c.h"

/* The file has a trainer, a normalizer and distinct pieces in UTF-8. `ids` gets those, as the file spells them. */
MUST_USE bool sentencepiece_file_read(struct draft *draft, const char *path, Spm__Model **file,
                                      struct string_table *ids);

static inline struct span span_of_bytes(ProtobufCBinaryData bytes) {
    return (struct span){bytes.len ? (const char *)bytes.data : "", bytes.len};
}
