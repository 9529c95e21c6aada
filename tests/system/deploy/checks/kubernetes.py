"""The manifests, as an API server takes them."""

import base64
import copy
import json
import re
import shutil
import unittest
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from . import image
from .api_server import api_server
from .rehearsal import Process, probe_by_curl, rehearse
from .tools import ROOT, attempt, make_secrets, output, scratch_folder

STRICT = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--namespace=collizone"]


def variable(entry: Any, container: Any, address: str) -> str:
    if "value" in entry:
        return str(entry["value"])
    source = entry["valueFrom"]
    if "fieldRef" in source:
        return {"status.podIP": address}[source["fieldRef"]["fieldPath"]]
    kind, resource = source["resourceFieldRef"]["resource"].split(".")
    return str(container["resources"][kind][resource])


def probe(description: Any, ports: dict[str, int], address: str) -> list[str]:
    if get := description.get("httpGet"):
        return probe_by_curl(f"{get['scheme']}://{address}:{ports[get['port']]}{get['path']}")
    return ["bash", "-c", f": </dev/tcp/{address}/{ports[description['tcpSocket']['port']]}"]


class Manifests(unittest.TestCase):
    folder: Path
    kubectl: list[object]
    objects: dict[tuple[str, str], Any]

    @classmethod
    def setUpClass(cls) -> None:
        scratch = scratch_folder(cls)
        cls.folder = shutil.copytree(ROOT / "deploy/kubernetes", scratch / "manifests",
                                     ignore=shutil.ignore_patterns("secrets"))
        make_secrets(cls.folder / "secrets", "collizone")
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.kubectl = stack.enter_context(api_server(scratch))
        output(*cls.kubectl, "apply", "-f", cls.folder / "namespace.yaml")
        taken = json.loads(output(*cls.kubectl, "apply", *STRICT, "-k", cls.folder, "-o", "json"))
        cls.objects = {(each["kind"], each["metadata"]["name"]): each for each in taken["items"]}

    def refusal(self, thing: Any) -> str:
        return attempt(*self.kubectl, "create", *STRICT, "-f", "-", text=json.dumps(thing)).stderr

    def pod(self, kind: str, name: str) -> Any:
        """As its controller would make it."""
        spec = self.objects[kind, name]["spec"]
        pod = copy.deepcopy(spec["template"]) | {"apiVersion": "v1", "kind": "Pod"}
        pod["metadata"]["name"] = name
        for claim in (each["metadata"]["name"] for each in spec.get("volumeClaimTemplates", [])):
            pod["spec"]["volumes"].append({"name": claim, "persistentVolumeClaim": {"claimName": claim}})
        return pod

    def test_the_pods_are_admitted_as_restricted_and_mistakes_would_not_be(self) -> None:
        for pod in (self.pod("StatefulSet", "coordinator"), self.pod("Deployment", "worker")):
            self.assertEqual(self.refusal(pod), "")
            del pod["spec"]["securityContext"]["seccompProfile"]
            self.assertIn('violates PodSecurity "restricted', self.refusal(pod))
            pod["spec"]["volume"] = []
            self.assertIn("unknown field", self.refusal(pod))

    def test_each_selector_finds_its_pods(self) -> None:
        coordinator, worker = self.pod("StatefulSet", "coordinator"), self.pod("Deployment", "worker")
        policy = self.objects["NetworkPolicy", "worker"]["spec"]
        wanted = [
            (self.objects["Service", "collizone"]["spec"]["selector"], [coordinator]),
            (self.objects["PodDisruptionBudget", "worker"]["spec"]["selector"]["matchLabels"], [worker]),
            (policy["podSelector"]["matchLabels"], [worker]),
            (policy["ingress"][0]["from"][0]["podSelector"]["matchLabels"], [coordinator, worker]),
        ]
        for labels, pods in wanted:
            found = [pod for pod in (coordinator, worker) if labels.items() <= pod["metadata"]["labels"].items()]
            self.assertEqual(found, pods)

    def mount_secret(self, source: Any, group: int) -> Path:
        folder = self.folder / str(source["secretName"])
        folder.mkdir(exist_ok=True)
        for name, content in self.objects["Secret", source["secretName"]]["data"].items():
            (folder / name).write_bytes(base64.b64decode(content))
            (folder / name).chmod(source["defaultMode"])
            shutil.chown(folder / name, group=group)
        return folder

    def describe(self, pod: Any, address: str) -> Process:
        (container,) = pod["spec"]["containers"]
        self.assertTrue(container["image"].endswith(f":{output('collizone', '--version').split()[1]}"))
        who = pod["spec"]["securityContext"]
        process = Process(image.ENTRYPOINT + container["args"], f"{who['runAsUser']}:{who['runAsGroup']}")
        process.volume_owner = f"0:{who['fsGroup']}"
        for entry in container["env"]:
            text = variable(entry, container, address)
            process.environment[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda it: process.environment[it[1]], text)
        volumes = {each["name"]: each for each in pod["spec"]["volumes"]}
        for mount in container["volumeMounts"]:
            if source := volumes[mount["name"]].get("secret"):
                process.files[mount["mountPath"]] = self.mount_secret(source, who["fsGroup"])
            else:
                process.volumes.append(mount["mountPath"])
        ports = {each["name"]: each["containerPort"] for each in container["ports"]}
        process.probes = [probe(value, ports, address) for key, value in container.items() if key.endswith("Probe")]
        return process

    def test_their_commands_and_settings_make_a_service(self) -> None:
        coordinator, worker = self.pod("StatefulSet", "coordinator"), self.pod("Deployment", "worker")
        ports = self.objects["Service", "collizone"]["spec"]["ports"]
        # With no proxy here, each of the service's ports must be the container's own.
        opened = {each["name"]: each["containerPort"] for each in coordinator["spec"]["containers"][0]["ports"]}
        self.assertEqual({each["targetPort"]: each["port"] for each in ports}, opened)
        rehearse("collizone", opened["service"], self.folder / "secrets",
                 partial(self.describe, coordinator), partial(self.describe, worker))
