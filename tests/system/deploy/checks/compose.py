"""The Compose file, as docker-compose understands it, and the image that it builds."""

import json
import re
import shutil
import unittest
from pathlib import Path
from typing import Any

from . import image
from .rehearsal import Process, rehearse
from .tools import BUILD, ROOT, attempt, fetched, make_secrets, need, output, scratch_folder


class Image(unittest.TestCase):
    def test_it_has_every_library_that_the_command_needs(self) -> None:
        dynamic_section = output(need("readelf"), "--dynamic", BUILD / "bin/collizone")
        libraries = re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic_section)
        self.assertIn("libc.so.6", libraries)
        for library in libraries:
            owners = set(re.findall(r"^([^:\s]+):", output(need("dpkg-query"), "-S", f"*/{library}"), re.MULTILINE))
            self.assertTrue(owners & {"libc6", "libgcc-s1", *image.instruction("RUN").split()}, owners)


class Compose(unittest.TestCase):
    file: Path
    model: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.file = Path(shutil.copy(ROOT / "deploy/compose.yaml", scratch_folder(cls)))
        cls.model = json.loads(output(fetched("docker-compose"), "--file", cls.file, "config", "--format", "json"))

    def test_a_mistake_would_be_refused(self) -> None:
        wrong = self.file.with_name("wrong.yaml")
        wrong.write_text(self.file.read_text().replace("read_only", "readonly"))
        self.assertIn("readonly", attempt(fetched("docker-compose"), "--file", wrong, "config", "--quiet").stderr)

    def test_both_services_use_the_image_that_is_built(self) -> None:
        version = output("collizone", "--version").split()[1]
        self.assertEqual({each["image"] for each in self.model["services"].values()}, {f"collizone:{version}"})
        self.assertTrue((ROOT / self.model["services"]["coordinator"]["build"]["dockerfile"]).is_file())

    def describe(self, name: str) -> Process:
        service = self.model["services"][name]
        files = {each["target"]: Path(self.model["secrets"][each["source"]]["file"]) for each in service["secrets"]}
        volumes = [each["target"] for each in service.get("volumes", [])]
        # A new volume gets the owner that its folder has in the image. Debian's /tmp is everyone's.
        for volume in set(volumes) - {"/tmp"}:
            self.assertRegex(image.instruction("RUN"), f"install -d -o {image.USER.split(':')[0]} [^&]*{volume}")
        kind, *probe = service["healthcheck"]["test"]
        self.assertEqual(kind, "CMD")
        return Process(image.ENTRYPOINT + service["command"], image.USER, service["environment"], files, volumes,
                       probes=[probe])

    def test_its_commands_and_settings_make_a_service(self) -> None:
        secrets = self.file.with_name("secrets")
        make_secrets(secrets, "coordinator")
        for file in secrets.iterdir():
            file.chmod(0o644)
        port = self.model["services"]["coordinator"]["ports"][0]["target"]
        coordinator, worker = map(self.describe, ("coordinator", "worker"))
        rehearse("coordinator", port, secrets, lambda _: coordinator, lambda _: worker)
