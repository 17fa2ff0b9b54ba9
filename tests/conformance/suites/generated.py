"""Every real model on hard text, crossed with random parameters."""

from functools import partial

from ..catalog import MODELS
from ..traffic import compare_random


def jobs(settings):
    return {name: partial(check, make) for name, make in MODELS.items()}


def check(make, job):
    model = make(job)
    with model.serve(job) as session:
        compare_random(job, session, model.reference, job.settings.size(1000, 200))
