import atexit
import gc


def run() -> None:
    """Imports make only lasting objects, so the collector is spared them, at exit too."""
    gc.disable()
    from migrate.cli import main

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    atexit.register(gc.freeze)
    main(prog_name="migrate")


if __name__ == "__main__":
    run()
