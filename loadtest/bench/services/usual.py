"""The usual service: FastAPI around AutoTokenizer."""

import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from transformers import AutoTokenizer

from loadtest.bench.services.job import parse_job

job = parse_job(sys.argv[1])
tokenizer = AutoTokenizer.from_pretrained(job.model)
app = FastAPI()


class Batch(BaseModel):
    inputs: list[str]


@app.get("/readyz")
async def ready() -> bool:
    return True


@app.post("/v1/pipelines/model")
async def tokenize(batch: Batch) -> dict[str, dict[str, list]]:
    outputs = tokenizer(
        batch.inputs, padding=True, truncation=True, max_length=job.max_length, return_offsets_mapping=job.offsets
    )
    return {"outputs": {**outputs, "lengths": [sum(row) for row in outputs["attention_mask"]]}}


uvicorn.run(app, host="127.0.0.1", port=0, access_log=False)
