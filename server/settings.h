/* What the flags of `serve` decide. Times are in milliseconds. */
#pragma once

#include "proto/exchange.h"
#include "server/registry.h"

#define DEFAULT_ADDRESS "127.0.0.1:8080"

struct settings {
    struct registry_options registry;
    text_list addresses;
    size_t workers;

    struct exchange_limits limits;
    size_t max_connections, max_queue;
    size_t memory_limit, cache_limit;

    uint64_t queue_timeout, large_queue_timeout;
    uint64_t read_timeout, write_timeout, idle_timeout, max_connection_age;
    uint64_t drain_delay, drain_timeout;

    bool json_log, access_log;
    struct span api_key; /* Empty if none is asked for. */
};

/* Reads the command line and the environment, and fills the gaps from what the machine offers. */
MUST_USE bool settings_read(struct settings *settings, char **arguments, struct arena *arena, struct error *err);
