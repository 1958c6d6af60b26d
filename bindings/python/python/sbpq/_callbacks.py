"""Tells the callables whose body a call does not run."""

import functools
import inspect

_DEFERRED = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


def is_deferred(callback: object) -> bool:
    while isinstance(callback, functools.partial):
        callback = callback.func
    code = getattr(callback, "__code__", None) or getattr(type(callback).__call__, "__code__", None)
    return inspect.iscode(code) and bool(code.co_flags & _DEFERRED)
