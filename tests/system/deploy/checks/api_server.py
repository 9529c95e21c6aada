"""A Kubernetes API server and its etcd, on loopback. With no nodes and no controllers, it only judges."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .tools import attempt, child, fetched, need, output


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
    return ports


@contextmanager
def api_server(folder: Path) -> Iterator[list[object]]:
    """Gives the start of a kubectl command that uses it."""
    etcd, server, kubectl = map(fetched, ("etcd", "kube-apiserver", "kubectl"))
    key, tokens, token = folder / "accounts.key", folder / "tokens.csv", secrets.token_hex()
    output(need("openssl"), "genrsa", "-out", key, 2048)
    tokens.write_text(f"{token},tester,1,system:masters\n")
    (folder / "kubeconfig").touch()
    store_port, peer_port, port = free_ports(3)
    store, peer = f"http://127.0.0.1:{store_port}", f"http://127.0.0.1:{peer_port}"
    store_command = [
        etcd, f"--data-dir={folder}/etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}",
    ]
    server_command = [
        server, f"--etcd-servers={store}", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
        f"--secure-port={port}", f"--cert-dir={folder}", f"--token-auth-file={tokens}", "--authorization-mode=RBAC",
        f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}",
        "--service-account-issuer=https://127.0.0.1", "--service-cluster-ip-range=10.96.0.0/24",
        "--endpoint-reconciler-type=none",
        "--disable-admission-plugins=ServiceAccount",  # a controller would make the accounts
    ]
    client: list[object] = [
        kubectl, f"--kubeconfig={folder}/kubeconfig", f"--cache-dir={folder}/cache", f"--token={token}",
        f"--server=https://127.0.0.1:{port}", f"--certificate-authority={folder}/apiserver.crt",
    ]
    with child(*store_command), child(*server_command) as started:
        started.await_that(lambda: attempt(*client, "get", "--raw=/readyz").returncode == 0, "the API server")
        yield client
