"""pip installs the package from the checkout."""

import platform

from places import BUILD, ROOT
from wheels import install_and_step


def test_pip_install(tmp_path):
    source = ROOT / "client/python"
    before = set(source.iterdir())
    package, _ = install_and_step(source, tmp_path, COLLIZONE_BUILD_DIR=str(BUILD))
    [description] = package.parent.glob("collizone-*.dist-info/WHEEL")
    assert f"Tag: py3-none-linux_{platform.machine()}\n" in description.read_text()
    assert set(source.iterdir()) == before
