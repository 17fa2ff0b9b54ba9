/* The routes that run no pipeline. Each gives the call its outcome. */
#pragma once

#include "server/http/call.h"

void page_live(struct call *call);
void page_ready(struct call *call);
void page_metrics(struct call *call);
void page_openapi(struct call *call);
void page_home(struct call *call);
void page_pipelines(struct call *call);
void page_pipeline(struct call *call);

void page_oip_server(struct call *call);
void page_oip_model(struct call *call);
void page_oip_config(struct call *call);
void page_oip_ready(struct call *call);
void page_oip_index(struct call *call);
