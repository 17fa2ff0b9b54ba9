/* What a protocol says of a tensor before its data. */
#pragma once

#include "proto/codec.h"

const char *oip_datatype(enum element element);

/* Fails for a ragged tensor. */
MUST_USE bool check_shape(struct exchange *exchange, const struct tensor *tensor);

/* `,"shape":[...]` */
void draft_shape(struct exchange *exchange, const struct tensor *tensor);

/* A tensor's name, datatype and shape as the Open Inference Protocol writes them, with the object left open. */
MUST_USE bool draft_oip_heading(struct exchange *exchange, const struct tensor *tensor);
