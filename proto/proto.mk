$(call objects,proto/embedded.c): proto/openapi.yaml proto/page.html
