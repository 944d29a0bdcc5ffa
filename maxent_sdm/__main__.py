"""Where the `sdm` command starts."""

import sys


def start() -> None:
    try:
        from maxent_sdm.cli.main import main  # inside the `try`, since Ctrl-C may come while it loads

        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted.")


if __name__ == "__main__":
    start()
