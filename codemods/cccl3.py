from functools import partial

from cpprewrite.api import Codemod

from ._cccl3.migration import Migration


class Cccl3(Codemod):
    """A CUB or Thrust API that CCCL 3.0 (CUDA 13) removed.

    The fix compiles on CCCL 2.3 and later, and on 3.x. Where all of them have the new form, it
    is written in place. Where they do not, or where HIP compiles the code too, `cub::Name`
    becomes `cub_compat::Name`, from a new header of version-guarded aliases, `cccl_compat.h`.
    Under HIP that namespace is hipCUB, so nothing changes there.

    Before:

        #include <cub/cub.cuh>

        __device__ float total(cub::WarpReduce<float>& warp, float x, unsigned mask) {
          if (!cub::WARP_ANY(x > 0, mask)) return 0;
          return warp.Reduce(x, cub::Sum());
        }

    After:

        #include <cub/cub.cuh>
        #include <cuda/std/functional>

        __device__ float total(cub::WarpReduce<float>& warp, float x, unsigned mask) {
          if (!__any_sync(mask, x > 0)) return 0;
          return warp.Reduce(x, ::cuda::std::plus<>());
        }

    Reported with no fix: `BaseTraits` and `FpLimits` specialisations, APIs with no successor, and
    a legacy <nvToolsExt.h>, which clashes with CCCL 3. Code under an `#if` that only CCCL 2 or
    only HIP takes is left alone.

    Options, in the config's [options] table:

        cccl-oldest = "2.8"                 # the oldest CCCL to support; fewer aliases are needed
        cccl-header = "src/cccl_compat.h"   # default: the deepest folder above all its users
        cccl-hip = true                     # the sources are translated for HIP at build time
    """

    name = "cccl3"
    group = "migrate"
    needs = (b"cub::", b"cub/", b" cub", b"CUB_", b"thrust", b"THRUST_", b"nvToolsExt", b"cccl/")

    def finish(self) -> None:
        migration = Migration(self.file, self)
        for use in migration.uses:
            message, start = migration.describe(use), use.span[0]
            if self.file.is_parsed(*use.span):
                fix = partial(migration.fix, use) if migration.is_mechanical(use) else None
                self.report(use.span, message, fix)
                continue
            # It breaks the build all the same, so it is reported just above the unparsed code.
            above = max(0, next(first for first, last in self.file.unparsed if start < last) - 1)
            line = self.file.line_of(start)
            self.report((above, above), f"on line {line}, which does not parse: {message}")
