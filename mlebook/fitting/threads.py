"""Work on several cores, and lazy attributes, both safe across a fork and while the interpreter exits."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")
MAX_THREADS = 8


class lazy(Generic[T]):
    """A cached_property without Python 3.11's lock, which a forked child could inherit shut."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, _: Any = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        value = owner.__dict__[self.compute.__name__] = self.compute(owner)
        return value


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Loan:
    """BLAS's cores. Large fits take turns, as only the thread that limits them can give them back."""

    def __init__(self) -> None:
        self.turn, self.changing = threading.RLock(), threading.RLock()
        self.limit: ExitStack | None = None
        self.threads = 1

    def begin(self) -> None:
        with self.changing:
            self.threads = min(MAX_THREADS, os.cpu_count() or 1, *[b["num_threads"] for b in _blas().info()])
            self.limit = ExitStack()
            self.limit.enter_context(_blas().limit(limits=1))

    def end(self) -> None:
        with self.changing:
            if self.limit:
                self.limit.close()
            self.limit = None

    def forget_the_parents_fits(self) -> None:
        self.turn, self.changing = threading.RLock(), threading.RLock()
        self.end()


_loan = _Loan()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _loan.changing.acquire(),
        after_in_parent=lambda: _loan.changing.release(),
        after_in_child=_loan.forget_the_parents_fits,
    )


@contextmanager
def own_threads() -> Iterator[int]:
    """Borrow BLAS's cores: a thread for each block is about twice as quick as threads within a product."""
    with _loan.turn, ExitStack() as stack:
        if not _loan.limit:
            stack.callback(_loan.end)
            _loan.begin()
        yield _loan.threads


def map_reduce(function: Callable, items: Sequence, combine: Callable) -> Any:
    """reduce(combine, map(function, items)) on several cores, in order so that sums repeat exactly.

    It starts plain threads, because an executor refuses work once the main thread has ended.
    """
    tasks, lock, waiting = enumerate(items), threading.Lock(), {}
    failures: list[BaseException] = []
    total, combined = None, 0

    @np.errstate(all="ignore")
    def work() -> None:
        nonlocal total, combined
        try:
            for index, item in tasks:
                result = function(item)
                with lock:
                    waiting[index] = result
                    while combined in waiting:
                        result = waiting.pop(combined)
                        total, combined = combine(total, result) if combined else result, combined + 1
                if failures:
                    return
        except BaseException as failure:  # an interrupt too must stop the other threads
            failures.append(failure)

    with own_threads() as threads:
        helpers = []
        with suppress(RuntimeError):  # no new thread is to be had: this one does their share
            for helper in [threading.Thread(target=work) for _ in range(min(threads, len(items)) - 1)]:
                helper.start()
                helpers.append(helper)
        work()
        for helper in helpers:
            helper.join()
    if failures:
        raise failures[0]
    return total
