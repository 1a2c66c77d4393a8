"""What a command says when it cannot go on."""

import sys
from importlib.util import find_spec


class CommandError(Exception):
    """A problem that the user can mend, shown without a traceback."""


def require_extra(extra: str, *modules: str) -> None:
    """Name the extra to install if one of its modules is missing."""
    if not all(map(find_spec, modules)):
        raise CommandError(
            f'this needs the "{extra}" extra. Install it with:\n'
            f'{sys.executable} -m pip install "gdutils[{extra}]"'
        )
