"""The program. A hook is told from other commands before anything heavy is imported."""

import gc
import os
import sys


def main() -> None:
    # Starting BLAS threads takes longer than the small products of one command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Looking for some costs a tenth of a short command.
    gc.set_threshold(50_000)
    if "hook" in sys.argv:
        from dreamwell.hooks.thin import run_if_a_hook

        run_if_a_hook(sys.argv[1:])
    from dreamwell import cli

    cli.main()


if __name__ == "__main__":
    main()
