"""What a call told its user, what it computed, and what a model learned."""

from contextlib import contextmanager

from aesfeat import Context


@contextmanager
def told():
    with Context() as context:
        yield context.notices


@contextmanager
def computed():
    with Context() as context:
        yield context.work


def learned(model):
    (only,) = model.trained.values()
    return only
