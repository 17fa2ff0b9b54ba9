"""Padded tensors from each library, by the shortest way that it offers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from loadtest.bench import peers
from loadtest.bench.services.job import Job

Tensors = Callable[[list[str]], dict[str, Any]]


def _with_masks(job: Job, ids: np.ndarray, lengths: np.ndarray) -> dict[str, Any]:
    mask = np.arange(ids.shape[1]) < lengths[:, None]
    tensors = {"input_ids": ids, "attention_mask": mask.view(np.uint8), "lengths": lengths}
    if job.type_ids:
        tensors["token_type_ids"] = np.zeros(ids.shape, np.uint8)
    return tensors


def padded_by_numpy(job: Job, peer: peers.Peer) -> Tensors:
    call = peer.open(job.folder)

    def tensors(texts: list[str]) -> dict[str, Any]:
        flat, counts = call.flatten(call.encode(texts))
        kept = np.minimum(counts, job.max_length - 2)
        columns = np.arange(kept.max())
        inside = columns < kept[:, None]
        if len(columns) == job.max_length - 2:
            flat = flat[((counts.cumsum() - counts)[:, None] + columns)[inside]]
        ids = np.full((len(texts), len(columns) + 2), job.pad_id, np.uint32)
        ids[:, 0] = job.first_id
        ids[:, 1:-1][inside] = flat
        ids[np.arange(len(texts)), kept + 1] = job.last_id
        return _with_masks(job, ids, kept + 2)

    return tensors


def _nanotoken(job: Job) -> Tensors:
    encode = peers.nanotoken_backend(job.folder).encode_batch_padded

    def tensors(texts: list[str]) -> dict[str, Any]:
        outputs = encode(
            texts, max_length=job.max_length, truncation=True, padding="longest", pad_id=job.pad_id, parallel=False
        )
        outputs["lengths"] = outputs["attention_mask"].sum(1)
        return outputs

    return tensors


def _gigatoken(job: Job) -> Tensors:
    from gigatoken.gigatoken_rs import PadTruncate

    encode = peers.gigatoken_backend(job.folder).encode_batch_padded
    options = PadTruncate(job.pad_id, job.max_length, truncate=True, prefix=[job.first_id], suffix=[job.last_id])
    return lambda texts: _with_masks(job, *encode(texts, options, parallel=False))


def _hugging_face_next(job: Job) -> Tensors:
    from tokenizers import Padding, Truncation

    encode = peers.hugging_face(job.folder).compile().encode_batch
    padding, truncation = Padding(pad_id=job.pad_id), Truncation(job.max_length)

    def tensors(texts: list[str]) -> dict[str, Any]:
        rows = encode(texts, padding=padding, truncation=truncation)
        ids = np.array([np.from_dlpack(row.ids_dlpack) for row in rows])
        return _with_masks(job, ids, (ids != job.pad_id).sum(1))

    return tensors


def hugging_face(job: Job) -> Tensors:
    tokenizer = peers.hugging_face(job.folder)
    tokenizer.enable_padding(pad_id=job.pad_id)
    tokenizer.enable_truncation(job.max_length)
    encode = tokenizer.encode_batch if job.offsets else tokenizer.encode_batch_fast

    def tensors(texts: list[str]) -> dict[str, Any]:
        rows = encode(texts)
        ids = np.array([row.ids for row in rows])
        offsets = {"offset_mapping": [row.offsets for row in rows]} if job.offsets else {}
        return _with_masks(job, ids, (ids != job.pad_id).sum(1)) | offsets

    return tensors


def _iree(job: Job) -> Tensors:
    """Its offsets count bytes, and are passed on as they are."""
    encode = peers.iree_tokenizer(job.folder).encode_rich

    def tensors(texts: list[str]) -> dict[str, Any]:
        rows = [encode(text, True) for text in texts]
        row_ids = [row.ids for row in rows]
        lengths = np.fromiter(map(len, row_ids), np.int64)
        inside = np.arange(lengths.max()) < lengths[:, None]
        ids, offsets = np.full(inside.shape, job.pad_id, np.int32), np.zeros((*inside.shape, 2), np.uint32)
        ids[inside] = np.concatenate(row_ids)
        offsets[inside] = np.concatenate([row.offsets for row in rows])
        return _with_masks(job, ids, lengths) | {"offset_mapping": offsets}

    return tensors


# The peers that have a better way than `padded_by_numpy`.
OWN_WAYS: dict[str, Callable[[Job], Tensors]] = {
    "nanotoken encode_batch": _nanotoken,
    "gigatoken encode_batch_padded": _gigatoken,
    "tokenizers-1.0 encode_batch": _hugging_face_next,
    "tokenizers-0.23 encode_batch": hugging_face,
    "IREE encode_rich": _iree,
}
