"""The `%%kenaz` cell of IPython and Jupyter."""

from typing import Any

from ._native import Error
from ._program import compile


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext kenaz`."""
    from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

    @magic_arguments()
    @argument("name", nargs="?", help="bind the program to this name, and not its entry points")
    @argument("--backend", default="multicore", help="c, multicore, cuda, hip or opencl")
    @argument("--safe", action="store_true", help="keep the checks that #[unsafe] would omit")
    def kenaz(line: str, cell: str) -> None:
        """Compile the cell as Futhark. Each entry point becomes a Python function."""
        options = parse_argstring(kenaz, line)
        try:
            # With the first line blank, errors give the cell's own line numbers.
            program = compile("\n" + cell, options.backend, safe=options.safe)
        except Error as error:
            # IPython shows this in place of a traceback.
            vars(error)["_render_traceback_"] = str(error).splitlines
            raise
        shell.push({options.name: program} if options.name else {f: program[f] for f in program})

    shell.register_magic_function(kenaz, "cell")
