/* The replies that hold no tensors. Call those that give a `json_t` inside a JSON scope. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/span.h"

#include <jansson.h>

struct pipeline;

enum { ERROR_BODY_SIZE = 6 * sizeof(struct error) + 128 };

/* {"error": ..., "code": ...}, for every protocol. It needs no memory, so that it can report the lack of it. */
struct span error_body(const struct error *err, char buffer[ERROR_BODY_SIZE]);

/* GET /v1/pipelines/NAME: name, fingerprint, inputs, outputs, defaults and special ids. */
json_t *describe_pipeline(const struct pipeline *pipeline);

json_t *oip_server_metadata(const char *version);            /* GET /v2 */
json_t *oip_model_metadata(const struct pipeline *pipeline); /* GET /v2/models/NAME */
json_t *oip_model_config(const struct pipeline *pipeline);   /* GET /v2/models/NAME/config */
json_t *oip_model_ready(const struct pipeline *pipeline);    /* GET /v2/models/NAME/ready */
json_t *oip_index_entry(const struct pipeline *pipeline);    /* An element of POST /v2/repository/index */

/* Every model has this one version, so /v2/models/NAME/versions/1/... equals /v2/models/NAME/... */
#define OIP_MODEL_VERSION "1"

struct span openapi_document(void); /* GET /openapi.json */
struct span page_document(void);    /* GET /, as text/html; charset=utf-8 */
