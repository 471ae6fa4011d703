"""The entry point of `python -m treecraft`."""

from treecraft.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
