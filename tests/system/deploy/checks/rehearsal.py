"""Runs a coordinator and workers as a deployment describes them. Each has a network namespace for a machine, and a
read-only root with nothing but the system's programs and the mounts that it is given."""

import json
import shlex
import shutil
import tempfile
import unittest
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from .tools import BUILD, PATIENCE_SECONDS, ROOT, Child, attempt, child, need, output

SCENE = ROOT / "config/scenes/carousel.yaml"
CLIENT, COORDINATOR, *WORKERS = (f"10.0.0.{number}" for number in range(1, 5))


@dataclass
class Process:
    command: list[str]
    user: str  # UID:GID
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)  # where it sees each, read-only
    volumes: list[str] = field(default_factory=list)  # folders that it may write, and that outlast it
    volume_owner: str = ""  # UID:GID, if that is not the user
    probes: list[list[str]] = field(default_factory=list)  # commands on its machine, which succeed once it is well


Describe = Callable[[str], Process]  # given its machine's address


def probe_by_curl(url: str) -> list[str]:
    return ["curl", "--fail", "--silent", "--insecure", url]


class Site:
    """The clients' machine has the bridge, and the coordinator's is called `host`."""

    def __init__(self, stack: ExitStack, host: str) -> None:
        if attempt("unshare", "--net", "--mount", need("ip"), "link", "add", "type", "bridge").returncode:
            raise unittest.SkipTest("making namespaces needs root")
        need("curl")
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost\n{COORDINATOR} {host}\n")
        self.machines: dict[str, int] = {}
        for port, address in enumerate([CLIENT, COORDINATOR, *WORKERS]):
            self.add_machine(address, f"port{port}")

    def add_machine(self, address: str, port: str) -> None:
        script = f"mount --bind {shlex.quote(str(self.folder))}/hosts /etc/hosts && echo held && exec cat"
        holder = self.stack.enter_context(child("unshare", "--net", "--mount", "sh", "-c", script))
        holder.await_that(lambda: "held" in holder.log.read_text(), "a namespace")
        pid = self.machines[address] = holder.process.pid
        cable = f"link add name {port} type veth peer name wire netns {pid}\nlink set {port} master wire up"
        wiring = "link add name wire type bridge" if address == CLIENT else cable
        output(*self.on(CLIENT), "ip", "-batch", "-", text=wiring)
        settings = f"link set lo up\naddress add {address}/24 dev wire\nlink set wire up"
        output(*self.on(address), "ip", "-batch", "-", text=settings)

    def on(self, address: str) -> list[object]:
        return ["nsenter", "--net", "--mount", "--target", self.machines[address], "env", "no_proxy=*"]

    def start(self, address: str, process: Process) -> Child:
        root = self.folder / "root"
        root.mkdir(exist_ok=True)
        steps: list[list[object]] = [["mount", "-t", "tmpfs", "-o", "mode=755", "root", root]]

        def bind(source: Path, place: str, options: str) -> None:
            target = root / place[1:]
            steps.append(["mkdir", "-p", target] if source.is_dir() else ["install", "-D", "/dev/null", target])
            steps.append(["mount", "-o", options, source, target])

        for place in filter(lambda path: Path(path).exists(), ["/usr", "/lib", "/lib64", "/proc", "/dev/null"]):
            bind(Path(place), place, "bind,ro")
        given = {"/opt/collizone": BUILD / "bin/collizone", "/etc/hosts": self.folder / "hosts", **process.files}
        for place, source in given.items():
            bind(source, place, "bind,ro")
        for place in process.volumes:
            volume = self.folder / address / place[1:]
            (volume / "lost+found").mkdir(0o700, parents=True, exist_ok=True)  # as on a disk of its own
            shutil.chown(volume, *map(int, (process.volume_owner or process.user).split(":")))
            volume.chmod(0o2775)
            bind(volume, place, "bind")
        steps.append(["mount", "-o", "remount,ro", root])
        variables = [f"{name}={value}" for name, value in process.environment.items()]
        steps.append(["exec", "chroot", f"--userspec={process.user}", root, "/usr/bin/env", "-i", "PATH=/opt",
                      *variables, *process.command])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        return self.stack.enter_context(child(*self.on(address), "unshare", "--mount", "sh", "-ec", script))

    def await_health(self, address: str, process: Process, started: Child) -> None:
        assert process.probes
        for probe in process.probes:
            started.await_that(lambda: attempt(*self.on(address), *probe).returncode == 0, " ".join(probe))


def stop(started: Child) -> None:
    started.process.terminate()
    assert started.process.wait(PATIENCE_SECONDS) == 0, started.log.read_text()


def rehearse(host: str, port: int, secrets: Path, coordinator: Describe, worker: Describe) -> None:
    with ExitStack() as stack:
        site = Site(stack, host)
        processes = {**{address: worker(address) for address in WORKERS}, COORDINATOR: coordinator(COORDINATOR)}
        started = {address: site.start(address, process) for address, process in processes.items()}
        for address in reversed(processes):
            site.await_health(address, processes[address], started[address])

        stranger = [*site.on(CLIENT), f"COLLIZONE_TLS_CA={secrets}/ca.crt"]
        client = [*stranger, f"COLLIZONE_TOKEN_FILE={secrets}/admin.token", "collizone"]
        connect = ["--connect", f"tls+tcp://{host}:{port}"]
        refusal = attempt(*stranger, "collizone", "status", *connect)
        assert refusal.returncode and "token" in refusal.stderr, refusal

        run = ["run", SCENE, "--steps", 40, "--contacts", "-"]
        expected = output("collizone", *run)
        assert "begin" in expected and output(*client, *run, *connect, "--spread", "--keep") == expected
        before = json.loads(output(*client, "status", "--json", *connect))
        advertised = {each["address"].split(":")[1].lstrip("/") for each in before["workers"]}
        assert advertised == set(WORKERS), advertised

        stop(started[COORDINATOR])
        started[COORDINATOR] = site.start(COORDINATOR, processes[COORDINATOR])
        site.await_health(COORDINATOR, processes[COORDINATOR], started[COORDINATOR])
        after = json.loads(output(*client, "status", "--json", *connect))
        was, now = ([(each["name"], each["tick"], each["bodies"]) for each in it["worlds"]] for it in (before, after))
        assert was and now == was, (was, now)
        assert output(*client, *run, *connect, "--spread", "--world", "again") == expected
        for each in started.values():
            stop(each)
