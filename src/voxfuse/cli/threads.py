"""More than one BLAS thread, for the few tools that are one large matrix computation."""

from typing import Annotated

from voxfuse.options import Range

NumThreads = Annotated[int, "BLAS threads", Range(1, 1024)]


def use_threads(count: int) -> None:
    if count > 1:
        import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded to be told)
        from threadpoolctl import threadpool_limits

        threadpool_limits(count)
