"""Lets `python -m gdutils` stand in for `gdutils`."""

from gdutils.commands.main import main

if __name__ == "__main__":
    main()
