/* What a server says when it is ready: where it listens, and a curl line that works. */
#pragma once

#include "server/http/listener.h"

void print_banner(const struct listeners *listeners, const struct registry *registry);
