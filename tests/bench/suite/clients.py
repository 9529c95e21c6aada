"""Many clients in one world, through `collizone load`."""

import json
import subprocess
from typing import Any

from .outcome import Outcome, Table, Target, figure
from .programs import Setup

CLIENTS = 256
WORKERS = 2
TICKS = 6  # times the usual number


def judge(result: dict[str, Any]) -> Outcome:
    errors, mismatches, verified = result["errors"], result["mismatches"], result["verified"]["contacts"]
    reached = f"{errors:,} errors and {mismatches:,} mismatches, in {verified:,} contacts"
    met = errors == 0 and mismatches == 0 and verified > 0
    header = ["Clients", "Bodies", "Ticks", "Ticks a second", "Median ms", "99th percentile"]
    row = [f"{result[count]:,}" for count in ("clients", "bodies", "ticks")]
    row += map(figure, (result["ticks_per_second"], result["latency_ms"]["p50"], result["latency_ms"]["p99"]))
    return Outcome(
        targets=[Target(f"{result['clients']} clients in one world", "no error and no mismatch", reached, met)],
        tables=[Table("The load, and a client's latency:", header, [row], text_columns=0)],
        failures=[*map(str, result["first_errors"] + result["first_mismatches"])],
        runs=result,
    )


def clients(setup: Setup) -> Outcome:
    options = ["--local", WORKERS, "--clients", CLIENTS, "--steps", TICKS * setup.ticks, "--seed", setup.seed]
    command = [setup.command, "load", *options, "--verify", "--json"]
    ended = subprocess.run(list(map(str, command)), check=False, stdout=subprocess.PIPE)
    result = json.loads(ended.stdout or "{}")
    if not result.get("verified"):
        return Outcome(failures=[f"collizone load exited with {ended.returncode} before it had verified"], runs=result)
    outcome = judge(result)
    if ended.returncode:
        outcome.failures.append(f"collizone load exited with {ended.returncode}")
    return outcome
