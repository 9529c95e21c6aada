"""Checks the files of deploy/ with the real tools, and then runs the command as they describe it.

docker-compose, kubectl, kube-apiserver and etcd are taken from the PATH, or else fetched from conda-forge into the
build folder if micromamba is there. It exits with 77 if a check was skipped, for want of a tool or of root."""

import argparse
import os
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

KINDS = ["systemd", "compose", "kubernetes"]
EXIT_SKIPPED = 77


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    parser.add_argument("kind", nargs="?", choices=KINDS, help="all by default")
    options = parser.parse_args()
    # The user's own settings, credentials and clusters must not take part.
    for name in [name for name in os.environ if name.startswith(("COLLIZONE_", "KUBE", "COMPOSE_", "DOCKER_", "ETCD"))]:
        del os.environ[name]
    os.environ["PATH"] = f"{options.build.resolve() / 'bin'}:{os.environ['PATH']}:/usr/sbin"
    os.environ["DEPLOY_BUILD"] = str(options.build.resolve())
    names = [f"checks.{kind}" for kind in KINDS if options.kind in (None, kind)]
    result = unittest.TextTestRunner(verbosity=2).run(unittest.defaultTestLoader.loadTestsFromNames(names))
    return 1 if not result.wasSuccessful() else EXIT_SKIPPED if result.skipped else 0


if __name__ == "__main__":
    sys.exit(main())
