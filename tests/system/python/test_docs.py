"""The manual's Python examples run and print what it shows, and the reference is whole."""

import inspect
import re
from enum import Enum

import pytest
from places import ROOT

import collizone as cz

# The output of an example is a block with no language, or `text`, straight after it.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n*```(?:text)?\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()]
REFERENCE = (ROOT / "docs/python.md").read_text(encoding="utf-8").split("\n## Reference\n")[1]


def run_examples(text, name, capsys):
    namespace = {"__name__": "example"}
    examples = list(EXAMPLE.finditer(text))
    assert len(examples) == text.count("```python"), "an example is indented, or has no end"
    try:
        for example in examples:
            exec(compile("\n" * text.count("\n", 0, example.start(1)) + example[1], name, "exec"), namespace)
            printed = capsys.readouterr().out
            assert example[2] is None or printed == example[2]
    finally:
        namespace.clear()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, url, tmp_path, monkeypatch, capsys):
    """They run as in the checkout, but write elsewhere and dial a service of the test's own."""
    for folder in "client", "config", "docs", "proto":
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    run_examples(page.read_text(encoding="utf-8").replace("tcp://127.0.0.1:7460", url), str(page), capsys)


def test_wrong_output_is_caught(capsys):
    with pytest.raises(AssertionError):
        run_examples("```python\nx = 1\n```\n\n```python\nprint(x)\n```\n\n```\n2\n```\n", "page", capsys)


def parameters(function):
    return set(inspect.signature(function).parameters) - {"self"} if inspect.isfunction(function) else set()


def public_names(thing):
    """A function's parameters, or a class's members and theirs, but for those of a public base."""
    if not inspect.isclass(thing):
        return parameters(thing)
    if issubclass(thing, Enum):
        return set(thing.__members__)
    inherited = {base for public in thing.__mro__[1:] if public.__name__ in cz.__all__ for base in public.__mro__}
    names = set()
    for base in set(thing.__mro__) - inherited:
        if base.__module__.startswith("collizone"):
            for name in {*vars(base), *vars(base).get("__annotations__", ())}:
                names |= set() if name.startswith("_") else {name} | parameters(vars(base).get(name))
    made_by_users = cz.Service, cz.Scene, cz.MeshFile, cz.Trajectory
    return names | parameters(thing.__init__) if thing in made_by_users else names


def undocumented(reference):
    """Each name needs one section that has it and all its members, as code."""
    sections = [set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", each)))) for each in reference.split("\n### ")]
    missing = set()
    for name in cz.__all__:
        lacks = [public_names(getattr(cz, name)) - words for words in sections if name in words]
        missing |= {f"{name}.{member}" for member in min(lacks, key=len)} if lacks else {name}
    return missing


def test_the_reference_has_every_public_name():
    assert {name for name in vars(cz) if not name.startswith("_")} == set(cz.__all__)
    assert undocumented(REFERENCE) == set()


@pytest.mark.parametrize("name", ["check_pose", "World.heed", "Report.kept_tick", "Service.tls_name"])
def test_a_missing_name_is_caught(name):
    assert name in undocumented(REFERENCE.replace(name.split(".")[-1], ""))


def test_every_public_name_has_a_docstring():
    things = [thing for thing in map(vars(cz).get, cz.__all__) if callable(thing)]
    members = [getattr(thing, name, None) for thing in things for name in public_names(thing)]
    described = things + [each for each in members if inspect.isfunction(each) or inspect.isdatadescriptor(each)]
    assert [each for each in described if not each.__doc__] == []
