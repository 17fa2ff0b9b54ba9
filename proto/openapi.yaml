# Below this comment, keep to the part of YAML that is JSON: the binary serves it unchanged at /openapi.json.
{
  "openapi": "3.1.0",
  "info": {
    "title": "tokserve",
    "version": "1",
    "description": "Turns batches of text into the tensors that a model expects. Bodies may be sent with gzip or deflate."
  },
  "security": [{}, {"bearer": []}, {"apiKey": []}],
  "paths": {
    "/v1/pipelines/{name}": {
      "parameters": [{"$ref": "#/components/parameters/name"}],
      "post": {
        "operationId": "run",
        "summary": "Run a batch",
        "requestBody": {
          "required": true,
          "content": {
            "application/json": {
              "schema": {"$ref": "#/components/schemas/Request"},
              "example": {"inputs": ["Hello world!", "Hi"]}
            }
          }
        },
        "responses": {
          "200": {
            "description": "The outputs, or with reply_as alone the predictor's request.",
            "headers": {
              "Tokserve-Fingerprint": {"$ref": "#/components/headers/Tokserve-Fingerprint"},
              "Tokserve-Truncated-Rows": {"$ref": "#/components/headers/Tokserve-Truncated-Rows"}
            },
            "content": {
              "application/json": {
                "schema": {
                  "anyOf": [{"$ref": "#/components/schemas/Reply"}, {"$ref": "#/components/schemas/PredictorRequest"}]
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      },
      "get": {
        "operationId": "describe",
        "summary": "Describe a pipeline",
        "responses": {
          "200": {
            "description": "Its inputs, outputs, defaults and files.",
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Pipeline"}}}
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v1/pipelines/{name}/decode": {
      "parameters": [{"$ref": "#/components/parameters/name"}],
      "post": {
        "operationId": "decode",
        "summary": "Turn ids back into text",
        "requestBody": {
          "required": true,
          "content": {
            "application/json": {
              "schema": {"$ref": "#/components/schemas/DecodeRequest"},
              "example": {"ids": [[75, 108, 1]]}
            }
          }
        },
        "responses": {
          "200": {
            "description": "A text for each row.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["pipeline", "fingerprint", "outputs"],
                  "additionalProperties": false,
                  "properties": {
                    "pipeline": {"type": "string"},
                    "fingerprint": {"type": "string"},
                    "outputs": {
                      "type": "object",
                      "required": ["text"],
                      "additionalProperties": false,
                      "properties": {"text": {"type": "array", "items": {"type": "string"}}}
                    }
                  }
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v1/pipelines/{name}/explain": {
      "parameters": [{"$ref": "#/components/parameters/name"}],
      "post": {
        "operationId": "explain",
        "summary": "Show what each step does with a batch",
        "requestBody": {
          "required": true,
          "content": {
            "application/json": {"schema": {"$ref": "#/components/schemas/Request"}, "example": {"inputs": "Hello"}}
          }
        },
        "responses": {
          "200": {
            "description": "JSON, or aligned text for Accept: text/plain.",
            "content": {
              "application/json": {"schema": {"$ref": "#/components/schemas/Explanation"}},
              "text/plain": {}
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v1/pipelines": {
      "get": {
        "operationId": "list",
        "summary": "Describe every pipeline",
        "responses": {
          "200": {
            "description": "The pipelines.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["pipelines"],
                  "additionalProperties": false,
                  "properties": {"pipelines": {"type": "array", "items": {"$ref": "#/components/schemas/Pipeline"}}}
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/healthz": {
      "get": {
        "operationId": "health",
        "summary": "Liveness",
        "security": [],
        "responses": {
          "200": {
            "description": "The process answers.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["live"],
                  "additionalProperties": false,
                  "properties": {"live": {"type": "boolean"}}
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/readyz": {
      "get": {
        "operationId": "ready",
        "summary": "Readiness",
        "security": [],
        "responses": {
          "200": {
            "description": "It takes requests. While it drains, the answer is 503.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["live", "ready"],
                  "additionalProperties": false,
                  "properties": {"live": {"type": "boolean"}, "ready": {"type": "boolean"}}
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/metrics": {
      "get": {
        "operationId": "metrics",
        "summary": "Prometheus metrics",
        "responses": {
          "200": {"description": "The text format.", "content": {"text/plain": {}}},
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/openapi.json": {
      "get": {
        "operationId": "openapi",
        "summary": "This document",
        "security": [],
        "responses": {
          "200": {"description": "OpenAPI 3.1.", "content": {"application/json": {"schema": {"type": "object"}}}},
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/": {
      "get": {
        "operationId": "page",
        "summary": "A page for trying the pipelines",
        "security": [],
        "responses": {
          "200": {"description": "HTML with no outside assets.", "content": {"text/html": {}}},
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2": {
      "get": {
        "operationId": "oipServer",
        "summary": "Server metadata",
        "responses": {
          "200": {
            "description": "Its name, version and extensions.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["name", "version", "extensions"],
                  "additionalProperties": false,
                  "properties": {
                    "name": {"type": "string"},
                    "version": {"type": "string"},
                    "extensions": {"type": "array", "items": {"type": "string"}}
                  }
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2/health/live": {
      "get": {
        "operationId": "oipLive",
        "summary": "Liveness",
        "security": [],
        "responses": {
          "200": {
            "description": "The same as /healthz.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["live"],
                  "additionalProperties": false,
                  "properties": {"live": {"type": "boolean"}}
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2/health/ready": {
      "get": {
        "operationId": "oipReady",
        "summary": "Readiness",
        "security": [],
        "responses": {
          "200": {
            "description": "The same as /readyz.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["live", "ready"],
                  "additionalProperties": false,
                  "properties": {"live": {"type": "boolean"}, "ready": {"type": "boolean"}}
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2/models/{name}": {
      "parameters": [{"$ref": "#/components/parameters/name"}],
      "get": {
        "operationId": "oipModel",
        "summary": "Model metadata",
        "responses": {
          "200": {
            "description": "The pipeline's tensors.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["name", "versions", "platform", "inputs", "outputs"],
                  "additionalProperties": false,
                  "properties": {
                    "name": {"type": "string"},
                    "versions": {"type": "array", "items": {"type": "string"}},
                    "platform": {"type": "string"},
                    "inputs": {"type": "array", "items": {"$ref": "#/components/schemas/TensorMetadata"}},
                    "outputs": {"type": "array", "items": {"$ref": "#/components/schemas/TensorMetadata"}}
                  }
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2/models/{name}/config": {
      "parameters": [{"$ref": "#/components/parameters/name"}],
      "get": {
        "operationId": "oipConfig",
        "summary": "Model configuration, as Triton writes it",
        "responses": {
          "200": {
            "description": "The pipeline's tensors.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["name", "platform", "backend", "max_batch_size", "input", "output"],
                  "additionalProperties": false,
                  "properties": {
                    "name": {"type": "string"},
                    "platform": {"type": "string"},
                    "backend": {"type": "string"},
                    "max_batch_size": {"type": "integer"},
                    "input": {"type": "array", "items": {"$ref": "#/components/schemas/TensorConfig"}},
                    "output": {"type": "array", "items": {"$ref": "#/components/schemas/TensorConfig"}}
                  }
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2/models/{name}/ready": {
      "parameters": [{"$ref": "#/components/parameters/name"}],
      "get": {
        "operationId": "oipModelReady",
        "summary": "Model readiness",
        "responses": {
          "200": {
            "description": "The pipeline takes requests.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "object",
                  "required": ["name", "ready"],
                  "additionalProperties": false,
                  "properties": {"name": {"type": "string"}, "ready": {"type": "boolean"}}
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2/models/{name}/infer": {
      "parameters": [{"$ref": "#/components/parameters/name"}],
      "post": {
        "operationId": "oipInfer",
        "summary": "Run a batch of tensors",
        "description": "With the header Inference-Header-Content-Length, that many bytes are JSON and binary tensors follow.",
        "requestBody": {
          "required": true,
          "content": {
            "application/json": {
              "schema": {"$ref": "#/components/schemas/InferenceRequest"},
              "example": {"inputs": [{"name": "text", "shape": [1], "datatype": "BYTES", "data": ["Hi"]}]}
            }
          }
        },
        "responses": {
          "200": {
            "description": "JSON, followed by any binary tensors.",
            "headers": {
              "Tokserve-Fingerprint": {"$ref": "#/components/headers/Tokserve-Fingerprint"},
              "Tokserve-Truncated-Rows": {"$ref": "#/components/headers/Tokserve-Truncated-Rows"},
              "Inference-Header-Content-Length": {"$ref": "#/components/headers/Inference-Header-Content-Length"}
            },
            "content": {
              "application/json": {
                "schema": {
                  "anyOf": [
                    {"$ref": "#/components/schemas/InferenceReply"},
                    {"$ref": "#/components/schemas/PredictorRequest"}
                  ]
                }
              },
              "application/octet-stream": {}
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    },
    "/v2/repository/index": {
      "post": {
        "operationId": "oipIndex",
        "summary": "List the models",
        "responses": {
          "200": {
            "description": "An entry for each pipeline.",
            "content": {
              "application/json": {
                "schema": {
                  "type": "array",
                  "items": {
                    "type": "object",
                    "required": ["name", "version", "state", "reason"],
                    "additionalProperties": false,
                    "properties": {
                      "name": {"type": "string"},
                      "version": {"type": "string"},
                      "state": {"type": "string"},
                      "reason": {"type": "string"}
                    }
                  }
                }
              }
            }
          },
          "4XX": {"$ref": "#/components/responses/Refusal"},
          "503": {"$ref": "#/components/responses/Unavailable"}
        }
      }
    }
  },
  "components": {
    "securitySchemes": {
      "bearer": {"type": "http", "scheme": "bearer"},
      "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"}
    },
    "parameters": {
      "name": {"name": "name", "in": "path", "required": true, "schema": {"type": "string"}, "example": "byt5"}
    },
    "headers": {
      "Tokserve-Fingerprint": {
        "description": "A hash of all that decides the pipeline's results.",
        "required": true,
        "schema": {"type": "string"}
      },
      "Tokserve-Truncated-Rows": {
        "description": "How many rows lost text. Sent if any did, and with reply_as.",
        "schema": {"type": "integer"}
      },
      "Inference-Header-Content-Length": {
        "description": "The size of the JSON, if binary tensors follow it.",
        "schema": {"type": "integer"}
      }
    },
    "responses": {
      "Refusal": {
        "description": "400, 401, 404, 405, 408, 409, 413 or 422, by the error's code.",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
      },
      "Unavailable": {
        "description": "Overloaded or draining. Try again.",
        "headers": {"Retry-After": {"schema": {"type": "integer"}}},
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
      }
    },
    "schemas": {
      "Error": {
        "type": "object",
        "required": ["error", "code"],
        "additionalProperties": false,
        "properties": {
          "error": {"description": "What is wrong, where, and what to do.", "type": "string"},
          "code": {
            "enum": [
              "malformed_json",
              "bad_request",
              "unauthorized",
              "not_found",
              "method_not_allowed",
              "timeout",
              "fingerprint_mismatch",
              "too_large",
              "invalid_input",
              "invalid_parameter",
              "unknown_field",
              "row_too_long",
              "unsupported",
              "invalid_file",
              "system",
              "draining",
              "out_of_memory",
              "overloaded"
            ]
          }
        }
      },
      "Request": {
        "type": "object",
        "required": ["inputs"],
        "additionalProperties": false,
        "properties": {
          "inputs": {
            "description": "Columns by name, or the first column alone.",
            "anyOf": [
              {"$ref": "#/components/schemas/Column"},
              {
                "type": "object",
                "additionalProperties": {"anyOf": [{"$ref": "#/components/schemas/Column"}, {"type": "null"}]}
              }
            ]
          },
          "parameters": {"$ref": "#/components/schemas/Parameters"},
          "outputs": {
            "description": "Replaces the default outputs, for which \"default\" stands.",
            "type": ["array", "null"],
            "items": {"type": "string"},
            "minItems": 1
          },
          "fingerprint": {"$ref": "#/components/schemas/Pin"}
        }
      },
      "Column": {
        "description": "An entry for each row, or one value for every row. A row of an optional column may be null.",
        "anyOf": [
          {"$ref": "#/components/schemas/Value"},
          {
            "type": "array",
            "items": {
              "anyOf": [
                {"$ref": "#/components/schemas/Value"},
                {"type": "array", "items": {"$ref": "#/components/schemas/Value"}},
                {"type": "null"}
              ]
            }
          }
        ]
      },
      "Value": {"type": ["string", "number", "boolean"]},
      "Pin": {
        "description": "The request is refused with 409 if the pipeline has another fingerprint.",
        "type": ["string", "null"]
      },
      "Parameters": {
        "type": ["object", "null"],
        "additionalProperties": false,
        "properties": {
          "padding": {
            "description": "false gives ragged rows.",
            "enum": ["longest", true, "max_length", false, "do_not_pad"]
          },
          "max_length": {
            "description": "A longer row is refused, unless truncation is on.",
            "type": ["integer", "null"],
            "minimum": 1,
            "maximum": 2147483647
          },
          "pad_to_multiple_of": {"type": ["integer", "null"], "minimum": 1, "maximum": 2147483647},
          "pad_to_lengths": {
            "description": "Pads to the smallest that fits.",
            "type": ["array", "null"],
            "items": {"type": "integer", "minimum": 1, "maximum": 2147483647},
            "minItems": 1,
            "maxItems": 32
          },
          "padding_side": {"enum": ["right", "left"]},
          "pad_id": {"type": ["integer", "null"], "minimum": 0, "maximum": 2147483647},
          "truncation": {"enum": [false, true, "longest_first", "only_first", "only_second", "do_not_truncate"]},
          "truncation_side": {"enum": ["right", "left"]},
          "stride": {
            "description": "The tokens that neighbouring windows share.",
            "type": "integer",
            "minimum": 0,
            "maximum": 2147483647
          },
          "return_overflowing_tokens": {
            "description": "With truncation, a long row becomes several windows.",
            "type": "boolean"
          },
          "add_special_tokens": {"type": "boolean"},
          "is_split_into_words": {"description": "Each row is an array of words.", "type": "boolean"},
          "split_special_tokens": {
            "description": "true guarantees that no text yields a control id.",
            "type": ["boolean", "null"]
          },
          "offset_unit": {"enum": ["char", "byte", "utf16"]},
          "layout": {"enum": ["rows", "lod"]},
          "dtype": {"enum": ["int64", "int32"]},
          "reply_as": {
            "description": "Answer with that predictor's request body.",
            "enum": [null, "oip", "tfserving", "paddle"]
          }
        }
      },
      "Reply": {
        "type": "object",
        "required": ["pipeline", "fingerprint", "outputs"],
        "additionalProperties": false,
        "properties": {
          "pipeline": {"type": "string"},
          "fingerprint": {"type": "string"},
          "offset_unit": {"enum": ["char", "byte", "utf16"]},
          "outputs": {"type": "object", "additionalProperties": {"type": "array"}},
          "request": {"$ref": "#/components/schemas/PredictorRequest"}
        }
      },
      "PredictorRequest": {
        "anyOf": [
          {
            "type": "object",
            "title": "oip",
            "required": ["inputs"],
            "additionalProperties": false,
            "properties": {"inputs": {"type": "array", "items": {"$ref": "#/components/schemas/OutputTensor"}}}
          },
          {
            "type": "object",
            "title": "tfserving",
            "required": ["inputs"],
            "additionalProperties": false,
            "properties": {"inputs": {"type": "object", "additionalProperties": {"type": "array"}}}
          },
          {
            "type": "object",
            "title": "paddle",
            "required": ["tensor"],
            "additionalProperties": false,
            "properties": {
              "tensor": {
                "type": "array",
                "items": {
                  "type": "object",
                  "required": ["name", "alias_name", "elem_type", "shape"],
                  "properties": {
                    "name": {"type": "string"},
                    "alias_name": {"type": "string"},
                    "elem_type": {"type": "integer"},
                    "shape": {"type": "array", "items": {"type": "integer"}},
                    "lod": {"type": "array", "items": {"type": "integer"}}
                  }
                }
              }
            }
          }
        ]
      },
      "DecodeRequest": {
        "type": "object",
        "required": ["ids"],
        "additionalProperties": false,
        "properties": {
          "ids": {
            "anyOf": [
              {"type": "array", "items": {"type": "array", "items": {"type": "integer"}}},
              {"type": "array", "items": {"type": "integer"}}
            ]
          },
          "parameters": {
            "type": ["object", "null"],
            "additionalProperties": false,
            "properties": {"skip_special_tokens": {"type": ["boolean", "null"]}}
          },
          "fingerprint": {"$ref": "#/components/schemas/Pin"}
        }
      },
      "Explanation": {
        "type": "object",
        "required": ["pipeline", "fingerprint", "parameters", "outputs", "plan", "steps"],
        "additionalProperties": false,
        "properties": {
          "pipeline": {"type": "string"},
          "fingerprint": {"type": "string"},
          "parameters": {"$ref": "#/components/schemas/Parameters"},
          "outputs": {"type": "array", "items": {"type": "string"}},
          "plan": {
            "type": "array",
            "items": {
              "type": "object",
              "required": ["step", "depth", "fate"],
              "additionalProperties": false,
              "properties": {"step": {"type": "string"}, "depth": {"type": "integer"}, "fate": {"type": "string"}}
            }
          },
          "steps": {
            "type": "array",
            "items": {
              "type": "object",
              "required": ["step", "depth", "rows", "nanoseconds", "columns", "abridged"],
              "additionalProperties": false,
              "properties": {
                "step": {"type": "string"},
                "depth": {"type": "integer"},
                "rows": {"type": "integer"},
                "nanoseconds": {"type": "integer"},
                "columns": {"type": "object"},
                "abridged": {"type": "boolean"}
              }
            }
          }
        }
      },
      "Pipeline": {
        "type": "object",
        "required": [
          "name",
          "fingerprint",
          "inputs",
          "outputs",
          "default_outputs",
          "parameters",
          "tokenizer",
          "model",
          "revision",
          "files",
          "reload_error"
        ],
        "additionalProperties": false,
        "properties": {
          "name": {"type": "string"},
          "fingerprint": {"type": "string"},
          "inputs": {"type": "array", "items": {"$ref": "#/components/schemas/Port"}},
          "outputs": {"type": "array", "items": {"$ref": "#/components/schemas/Port"}},
          "default_outputs": {"type": "array", "items": {"type": "string"}},
          "parameters": {"$ref": "#/components/schemas/Parameters"},
          "tokenizer": {
            "type": ["object", "null"],
            "required": ["format", "vocabulary_size", "special_tokens"],
            "additionalProperties": false,
            "properties": {
              "format": {"type": "string"},
              "vocabulary_size": {"type": "integer"},
              "special_tokens": {
                "type": "object",
                "additionalProperties": {
                  "type": "object",
                  "required": ["id", "text"],
                  "additionalProperties": false,
                  "properties": {"id": {"type": "integer"}, "text": {"type": "string"}}
                }
              }
            }
          },
          "model": {"type": ["string", "null"]},
          "revision": {"type": ["string", "null"]},
          "files": {
            "type": "array",
            "items": {
              "type": "object",
              "required": ["path", "size", "hash"],
              "additionalProperties": false,
              "properties": {"path": {"type": "string"}, "size": {"type": "integer"}, "hash": {"type": "string"}}
            }
          },
          "reload_error": {"type": ["string", "null"]}
        }
      },
      "Port": {
        "type": "object",
        "required": ["name", "type"],
        "additionalProperties": false,
        "properties": {
          "name": {"type": "string"},
          "type": {"description": "Such as string, int64[] or bool?.", "type": "string"},
          "width": {"description": "Values an item, if more than 1.", "type": "integer"}
        }
      },
      "TensorMetadata": {
        "type": "object",
        "required": ["name", "datatype", "shape"],
        "additionalProperties": false,
        "properties": {
          "name": {"type": "string"},
          "datatype": {"enum": ["BYTES", "BOOL", "INT32", "INT64", "FP32"]},
          "shape": {"type": "array", "items": {"type": "integer"}}
        }
      },
      "TensorConfig": {
        "type": "object",
        "required": ["name", "data_type", "dims"],
        "additionalProperties": false,
        "properties": {
          "name": {"type": "string"},
          "data_type": {"type": "string"},
          "dims": {"type": "array", "items": {"type": "integer"}},
          "optional": {"type": "boolean"}
        }
      },
      "InferenceRequest": {
        "type": "object",
        "required": ["inputs"],
        "additionalProperties": false,
        "properties": {
          "id": {"type": ["string", "null"]},
          "model_name": {},
          "model_version": {},
          "parameters": {
            "description": "Those of Parameters, and fingerprint and binary_data_output.",
            "type": ["object", "null"]
          },
          "inputs": {"type": "array", "items": {"$ref": "#/components/schemas/InputTensor"}},
          "outputs": {
            "type": ["array", "null"],
            "items": {
              "type": "object",
              "required": ["name"],
              "additionalProperties": false,
              "properties": {
                "name": {"type": "string"},
                "parameters": {
                  "type": ["object", "null"],
                  "additionalProperties": false,
                  "properties": {"binary_data": {"type": ["boolean", "null"]}, "content_type": {}}
                }
              }
            }
          }
        }
      },
      "InputTensor": {
        "type": "object",
        "required": ["name", "datatype", "shape"],
        "additionalProperties": false,
        "properties": {
          "name": {"type": "string"},
          "datatype": {"type": "string"},
          "shape": {"type": "array", "items": {"type": "integer", "minimum": 0}, "maxItems": 2},
          "data": {"type": ["array", "null"]},
          "parameters": {
            "type": ["object", "null"],
            "additionalProperties": false,
            "properties": {"binary_data_size": {"type": ["integer", "null"], "minimum": 0}, "content_type": {}}
          }
        }
      },
      "OutputTensor": {
        "type": "object",
        "required": ["name", "datatype", "shape"],
        "additionalProperties": false,
        "properties": {
          "name": {"type": "string"},
          "datatype": {"enum": ["BYTES", "BOOL", "INT32", "INT64", "FP32"]},
          "shape": {"type": "array", "items": {"type": "integer"}},
          "data": {"type": "array", "items": {"$ref": "#/components/schemas/Value"}},
          "parameters": {
            "type": "object",
            "required": ["binary_data_size"],
            "additionalProperties": false,
            "properties": {"binary_data_size": {"type": "integer"}}
          }
        }
      },
      "InferenceReply": {
        "type": "object",
        "required": ["model_name", "model_version", "parameters", "outputs"],
        "additionalProperties": false,
        "properties": {
          "model_name": {"type": "string"},
          "model_version": {"type": "string"},
          "id": {"type": "string"},
          "parameters": {
            "type": "object",
            "required": ["fingerprint"],
            "additionalProperties": false,
            "properties": {"fingerprint": {"type": "string"}, "offset_unit": {"enum": ["char", "byte", "utf16"]}}
          },
          "outputs": {"type": "array", "items": {"$ref": "#/components/schemas/OutputTensor"}}
        }
      }
    }
  }
}
