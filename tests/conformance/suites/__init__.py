"""A suite is a module whose `jobs(settings)` maps model names to functions of a Job. The longest come first."""

from . import corpora, expected, folders, generated, pitfalls, sentencepiece, sentences, trained, unicode, version2

MODULES = (corpora, generated, unicode, sentences, version2, folders, pitfalls, expected, sentencepiece, trained)
SUITES = {module.__name__.rpartition(".")[2]: module for module in MODULES}
