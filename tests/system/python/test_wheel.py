"""The wheel that carries all its libraries."""

import os
import platform
import re
import shutil
import subprocess
import sys

import pytest
from places import BUILD, ROOT
from wheels import install_and_step

# CI fetches it with the tools of tests/system/deploy.
AUDITWHEEL = shutil.which("auditwheel", path=f"{BUILD}/deploy-tools/bin:{os.environ['PATH']}")


@pytest.mark.skipif(not AUDITWHEEL, reason="auditwheel is not installed")
def test_the_wheel(tmp_path):
    script = ROOT / "client/python/make_wheel.py"
    subprocess.run([sys.executable, script, tmp_path, "--build", BUILD, "--auditwheel", AUDITWHEEL], check=True)
    [wheel] = tmp_path.glob("*.whl")
    assert re.fullmatch(rf"collizone-[\d.]+-py3-none-manylinux_2_\d+_{platform.machine()}\.whl", wheel.name)
    package, libraries = install_and_step(wheel, tmp_path)
    carried = set((package.parent / "collizone.libs").iterdir())
    assert carried <= set(libraries) and {"libnng", "libassimp"} <= {path.name.split("-")[0] for path in carried}
    [metadata] = package.parent.glob("collizone-*.dist-info")
    originals = ["*/" + re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in carried]
    owners = re.findall(r"^[^:\n]+", subprocess.check_output(["dpkg-query", "--search", *originals], text=True), re.M)
    assert len(owners) == len(carried) and set(owners) < {path.stem for path in metadata.glob("licenses/*.txt")}
    assert "MIT" in (metadata / "LICENSE").read_text() and "licenses/Apache-2.0," in (metadata / "RECORD").read_text()
