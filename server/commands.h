/* The commands of the `tokserve` binary.
 *
 * `arguments` follow the command's name and end in NULL. `arena` lasts as long as the command and has no limit. On
 * failure `main` prints the error and exits with 1, or with 2 for ERROR_BAD_REQUEST. SIGPIPE is ignored. */
#pragma once

#include "lib/base/arena.h"

MUST_USE bool serve_command(char **arguments, struct arena *arena, struct error *err);
MUST_USE bool run_command(char **arguments, struct arena *arena, struct error *err);
MUST_USE bool check_command(char **arguments, struct arena *arena, struct error *err);
MUST_USE bool adapt_command(char **arguments, struct arena *arena, struct error *err);
MUST_USE bool probe_command(char **arguments, struct arena *arena, struct error *err);
