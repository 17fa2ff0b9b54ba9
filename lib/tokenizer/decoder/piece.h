/* How SentencePiece, and the vocabularies that came from it, spell a byte. */
#pragma once

#include "lib/base/span.h"

#include <ctype.h>
#include <stdlib.h>

/* The byte that a piece such as <0x0A> stands for, or -1. */
static inline int byte_piece_value(struct span piece) {
    if (piece.size != 6 || !span_starts_with(piece, SPAN("<0x")) || !isxdigit((unsigned char)piece.data[3]) ||
        !isxdigit((unsigned char)piece.data[4]) || piece.data[5] != '>')
        return -1;
    return (int)strtol(piece.data + 3, NULL, 16);
}
