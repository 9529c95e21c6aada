"""Checks the files of deploy/ with the real tools, and then runs the command as they describe it.

It exits with 77 if a check was skipped, for want of a tool or of root."""

import argparse
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

KINDS = ["systemd", "compose", "kubernetes"]
CONDA_PACKAGES = ["auditwheel", "docker-compose", "etcd", "kubernetes-client", "kubernetes-server", "patchelf"]
EXIT_SKIPPED = 77


def fetch(prefix: Path) -> int:
    if not shutil.which("micromamba"):
        sys.exit("--fetch needs micromamba")
    verb = "install" if (prefix / "conda-meta").is_dir() else "create"
    channel = ["--override-channels", "--channel", "conda-forge"]
    return subprocess.call(["micromamba", verb, "--yes", "--quiet", "--prefix", prefix, *channel, *CONDA_PACKAGES])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    parser.add_argument("kind", nargs="?", choices=KINDS, help="all by default")
    parser.add_argument("--fetch", action="store_true",
                        help="only fetch Compose, Kubernetes and auditwheel from conda-forge into the build folder")
    options = parser.parse_args()
    tools = options.build.resolve() / "deploy-tools"
    if options.fetch:
        return fetch(tools)
    # The user's own settings, credentials and clusters must not take part.
    for name in [name for name in os.environ if name.startswith(("COLLIZONE_", "KUBE", "COMPOSE_", "DOCKER_", "ETCD"))]:
        del os.environ[name]
    os.environ["PATH"] = f"{options.build.resolve() / 'bin'}:{os.environ['PATH']}:/usr/sbin"
    os.environ["DEPLOY_BUILD"] = str(options.build.resolve())
    os.environ["DEPLOY_TOOLS"] = str(tools)
    names = [f"checks.{kind}" for kind in KINDS if options.kind in (None, kind)]
    result = unittest.TextTestRunner(verbosity=2).run(unittest.defaultTestLoader.loadTestsFromNames(names))
    return 1 if not result.wasSuccessful() else EXIT_SKIPPED if result.skipped else 0


if __name__ == "__main__":
    sys.exit(main())
