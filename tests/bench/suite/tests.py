"""The benchmarks' checks must be able to fail, and their verdicts to say no."""

import dataclasses
import json
import math
import shutil
import struct
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from . import markdown, queries
from .compare import Comparison, compare
from .outcome import Bars, Lines, Outcome, Table, at_least, at_most, outcome_from_json
from .programs import COLLIZONE, ROOT, Run, check_same_contacts
from .ticks import Measurement


def run_of(ms: float, contacts_hash: str = "a") -> Run:
    return Run("1", ms, ms, 0, 0, 0, contacts_hash, "", [ms])


def compare_one_tick(**found: dict[int, float]) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, name) for name in found}
        for name, depths in found.items():
            files[name].write_bytes(b"".join(struct.pack("=Qd", *row) for row in (*depths.items(), (0, 0))))
        return compare(files)


class Checks(unittest.TestCase):
    def test_a_deep_pair_fails_only_if_collizone_stands_alone(self) -> None:
        both, one = {1: 0.1, 2: 0.1}, {1: 0.1}
        self.assertEqual(len(compare_one_tick(Collizone=one, Coal=both, FCL=both).alone), 1)
        self.assertEqual(len(compare_one_tick(Collizone=both, Coal=one, FCL=one).alone), 1)
        split = compare_one_tick(Collizone=both, Coal=both, FCL=one)
        self.assertEqual((split.alone, split.peers["FCL"].deeper), ([], 1))
        grazing = compare_one_tick(Collizone={1: 0.1, 2: 1e-7}, Coal=one)
        self.assertEqual((grazing.alone, grazing.peers["Coal"].touching), ([], 1))

    def test_a_depth_is_unconfirmed_if_no_peer_has_it(self) -> None:
        comparison = compare_one_tick(Collizone={1: 0.1, 2: 0.1}, Coal={1: 0.1, 2: 0.2}, FCL={1: 0.2, 2: 0.2})
        self.assertEqual((comparison.unconfirmed, comparison.peers["FCL"].wrong), (1, 2))

    def test_the_rival_is_the_fastest_peer_that_is_right(self) -> None:
        comparison = compare_one_tick(Collizone={1: 0.1}, Coal={1: 0.1}, FCL={1: 0.11}, Bullet={1: 0.1})
        runs = {COLLIZONE: [run_of(1)], "Coal": [run_of(5), run_of(3)], "FCL": [run_of(2)], "Bullet": [run_of(8)]}
        target = Measurement(2, runs, comparison, {"exact": 1}).target("a scene")
        self.assertEqual((target.reached, target.met), ("3.00 times Coal", False))

    def test_runs_must_hash_the_same(self) -> None:
        self.assertEqual(check_same_contacts({"one": [run_of(1)], "two": [run_of(2)]}), [])
        self.assertEqual(len(check_same_contacts({"one": [run_of(1)], "two": [run_of(1), run_of(1, "b")]})), 1)

    def test_a_query_counts_only_if_every_pose_is_right(self) -> None:
        ours = queries.Answer(COLLIZONE, "", 1, [0.2, 0.2])
        quick = queries.Answer("FCL", "quick", 2, [0.2, math.inf])
        exact = queries.Answer("FCL", "exact", 9, [0.2, 0.20001])
        self.assertEqual(queries.best_of_each(ours, [quick, exact]), {"FCL": exact})
        self.assertEqual(queries.check("box", ours, [quick, exact]), [])
        self.assertEqual(len(queries.check("box", ours, [quick])), 1)


class Docs(unittest.TestCase):
    def test_a_run_replaces_only_its_own_figures(self) -> None:
        names = ["workers", "still"]
        workers = Outcome([at_least("Two", 1.7, 1.699, "{}x")], [Table("Old:", ["a"], [["b"]])])
        workers.lines = Lines("<Ticks>", "Tick", "ms", [0, 1], {"One & two": [1, 2]})
        still = Outcome([at_most("Few", 5, 4, "{}%")], bars=Bars("Bars", "ms", {"Few": {"<a>": 1}}))
        with tempfile.TemporaryDirectory() as folder:
            page = Path(shutil.copy(ROOT / "docs/performance.md", folder))
            markdown.write_docs(page, names, {"workers": workers, "still": still}, "a machine")
            before = page.read_text()
            workers.tables[0].caption = "New:"
            saved = json.loads(json.dumps(workers, default=dataclasses.asdict))
            markdown.write_docs(page, names, {"workers": outcome_from_json(saved)}, "a machine")
            self.assertEqual(page.read_text(), before.replace("Old:", "New:"))
            self.assertIn("| Two | at least 1.7x | 1.70x | **no** |\n| [still](#still) | Few |", before)
            self.assertIn("<a>", ElementTree.parse(f"{folder}/plots/still.svg").getroot().itertext())
            self.assertIn("One & two", ElementTree.parse(f"{folder}/plots/workers.svg").getroot().itertext())
