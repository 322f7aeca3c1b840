from functools import partial

from cpprewrite.api import Codemod

from ._cccl3.finder import may_use_cccl
from ._cccl3.imports import inherited_imports
from ._cccl3.messages import describe
from ._cccl3.migration import Migration


class Cccl3(Codemod):
    """A CUB, Thrust or libcu++ API that CCCL 3 (CUDA 13) removed or changed.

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

    A class is replaced only if the new one has every member that the project uses of it.

    Reported with what to do, but no fix: every other header, macro, name, member and parameter
    that CCCL 2 had and a release of CCCL 3 lacks, and a legacy <nvToolsExt.h>, which clashes with
    CCCL 3. Code under an `#if` that only CCCL 2 or only HIP takes is left alone.

    Options, in the config's [options] table:

        cccl-oldest = "2.8"                 # the oldest CCCL to support; fewer aliases are needed
        cccl-header = "src/cccl_compat.h"   # default: the deepest folder above all its users
        cccl-hip = true                     # the sources are translated for HIP at build time
    """

    name = "cccl3"
    group = "migrate"

    def finish(self) -> None:
        if not may_use_cccl(self.file.data) and not inherited_imports(self.file, self.facts):
            return
        migration = Migration(self.file, self)
        for use in migration.uses:
            message, start = describe(use), use.span[0]
            if self.file.is_parsed(*use.span):
                fix = partial(migration.fix, use) if migration.is_mechanical(use) else None
                self.report(use.span, message, fix)
                continue
            # It breaks the build all the same, so it is reported just above the unparsed code.
            above = max(0, next(first for first, last in self.file.unparsed if start < last) - 1)
            line = self.file.line_of(start)
            self.report((above, above), f"on line {line}, which does not parse: {message}")
