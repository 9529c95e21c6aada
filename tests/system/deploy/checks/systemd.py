"""The units, as `cmake --install` leaves them."""

import re
import shlex
import shutil
import unittest
from pathlib import Path

from .rehearsal import Process, probe_by_curl, rehearse
from .tools import BUILD, attempt, make_secrets, need, output, scratch_folder

UNITS = ["collizone.service", "collizone-worker.service"]
HOST = "first.example.org"
USER = "990:990"  # as systemd-sysusers might pick
MOST_EXPOSURE = 15  # out of 100; most of it is the price of using the network


def setting(text: str, pattern: str) -> list[str]:
    return re.findall(f"^{pattern}(.*)$", text, re.MULTILINE)


class Units(unittest.TestCase):
    root: Path
    units: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.root = scratch_folder(cls)
        cls.units = cls.root / "usr/local/lib/systemd/system"
        # The folder alone, which leaves the manifest of the user's own install as it is.
        output("cmake", "--install", BUILD / "deploy", "--prefix", cls.root / "usr/local")

    def verify(self, *names: str) -> str:
        """Some mistakes, such as an unknown key, leave the exit status at 0."""
        done = attempt(need("systemd-analyze"), "verify", f"--root={self.root}", *names)
        return done.stderr + done.stdout + (f"exit {done.returncode}" if done.returncode else "")

    def test_systemd_takes_them_and_would_not_take_a_mistake(self) -> None:
        need("systemd-analyze")
        shutil.copytree("/lib/systemd/system", self.root / "lib/systemd/system", symlinks=True,
                        ignore=lambda _, names: [name for name in names if not name.endswith(".target")])
        (self.root / "usr/bin").mkdir()
        shutil.copy(need("kill"), self.root / "usr/bin")
        self.assertEqual(self.verify(*UNITS), "")
        (self.units / "wrong.service").write_text((self.units / UNITS[0]).read_text().replace("UMask", "Umask"))
        self.assertIn("Umask", self.verify("wrong.service"))

    def test_they_expose_little_and_a_laxer_one_would_be_found(self) -> None:
        judge = [need("systemd-analyze"), "security", "--offline=true", f"--threshold={MOST_EXPOSURE}"]
        for name in UNITS:
            output(*judge, self.units / name)
        lax = self.units / "lax.service"
        lax.write_text((self.units / UNITS[0]).read_text().replace("CapabilityBoundingSet=", ""))
        verdict = attempt(*judge, lax)
        self.assertTrue(verdict.returncode and "Overall exposure" in verdict.stdout, verdict.stderr)

    def test_their_user_is_made(self) -> None:
        (self.root / "etc").mkdir(exist_ok=True)
        made = attempt(need("systemd-sysusers"), "--dry-run", f"--root={self.root}").stderr
        for name in UNITS:
            (user,) = setting((self.units / name).read_text(), "User=")
            self.assertIn(f"Creating user '{user}'", made)

    def describe(self, name: str, secrets: Path) -> Process:
        unit = (self.units / name).read_text()
        command = shlex.split(setting(unit, "ExecStart=")[0])
        place = command[command.index("--config") + 1]
        config = self.root / "usr/local/share/collizone/systemd" / Path(place).name
        named = {path: secrets / Path(path).name for path in re.findall(r": (/etc/\S+)", config.read_text())}
        (http,) = setting(config.read_text(), "http: ")
        return Process(command, USER, files={place: config, **named},
                       volumes=[f"/var/lib/{folder}" for folder in setting(unit, "StateDirectory=")],
                       probes=[probe_by_curl(f"{http.replace('0.0.0.0', '127.0.0.1')}/healthz")])

    def test_their_commands_and_settings_make_a_service(self) -> None:
        secrets = self.root / "secrets"
        make_secrets(secrets, HOST)
        for file in secrets.iterdir():
            file.chmod(0o644)
        coordinator, worker = (self.describe(name, secrets) for name in UNITS)
        rehearse(HOST, 7460, secrets, lambda _: coordinator, lambda _: worker)
