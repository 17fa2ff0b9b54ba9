/* Unigram scores as the reference reads them. It rounds twice: the digits to a double, and then their quotient by a
 * power of ten. That leaves a quarter of T5's scores one step from what jansson gives, and ties between paths turn on
 * that step. */
#pragma once

#include "lib/base/json.h"

/* `text` is the rest of the document that `score` came from, and moves past it. Call this in the document's order. */
double reread_score(const json_t *score, struct span *text);
