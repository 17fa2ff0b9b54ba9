/* Replays requests and compares the outputs with those that training saw. */
#pragma once

#include "server/registry.h"

/* Each line of the file is a request with two more fields: "expected", an object of outputs, and "pipeline", unless
 * there is only one. Prints the first difference of each line that has one, and fails if any does. */
MUST_USE bool check_expectations(const struct registry *registry, const char *path, struct arena *arena,
                                 struct error *err);
