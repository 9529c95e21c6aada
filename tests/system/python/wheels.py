"""Installs a wheel outside the checkout, and uses it there."""

import json
import os
import subprocess
import venv
from pathlib import Path

from places import SCENES

import collizone as cz

PROGRAM = """
import importlib.metadata, json, sys, collizone
with collizone.Service() as service, service.create_world(scene=collizone.Scene(sys.argv[1])) as world:
    world.advance(3)
    distances = world.step().distances.tolist()
mapped = sorted({line.split()[-1] for line in open("/proc/self/maps") if ".so" in line})
print(json.dumps([collizone.__file__, importlib.metadata.version("collizone"), distances, mapped]))
"""
PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation", "--no-compile"]


def install_and_step(what, folder, **settings):
    """NumPy and cffi are the system's. It gives the installed package, and the libraries that were loaded."""
    venv.create(folder / "venv", system_site_packages=True)
    python = folder / "venv/bin/python"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | settings
    subprocess.run([python, *PIP_INSTALL, what], cwd=folder, env=environment, check=True)
    scene = SCENES / "stack.yaml"
    said = subprocess.check_output([python, "-c", PROGRAM, scene], cwd=folder, env=environment)
    module, version, distances, mapped = json.loads(said)

    world = cz.Service().create_world(scene=cz.Scene(scene))
    world.advance(3)
    assert distances and distances == world.step().distances.tolist()
    package, libraries = Path(module).parent, [Path(path) for path in mapped]
    assert package.is_relative_to(folder) and (package / "py.typed").exists() and version == cz.__version__
    assert [path.parent for path in libraries if path.name.startswith("libcollizone")] == [package] * 2
    return package, libraries
