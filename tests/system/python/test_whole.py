"""The package reaches all of the C interface."""

import ast
import dataclasses
import re
import subprocess

import pytest
from places import BUILD, ROOT

import collizone as cz
from collizone._native import ffi, lib

SOURCE = "\n".join(path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("client/python/collizone/*.py")))

# The structs that the libraries fill, and the fields that their classes have in another form.
COPIES = {
    "cz_contact": ([cz.Contact], {"point_count"}),
    "cz_export_info": ([cz.ExportInfo], set()),
    "cz_impact": ([cz.Impact, cz.Impacts], set()),
    "cz_worker_info": ([cz.WorkerInfo], set()),
    "cz_world_def": ([cz.WorldSettings], set()),
    "cz_world_info": ([cz.WorldInfo], set()),
}
# Sizes and sentinels, which arrays and None make needless.
NEEDLESS = {"CZ_MAX_POINTS", "CZ_LATEST_TICK"}


def exported():
    libraries = [BUILD / "lib/libcollizone.so", BUILD / "lib/libcollizone-scene.so"]
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", *libraries], text=True)
    return set(re.findall(r" T (\w+)", listing))


def member_of_lib(node):
    return node.attr if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "lib" else None


def unused(names, source):
    return set(names) - set(map(member_of_lib, ast.walk(ast.parse(source))))


def fields_of(struct):
    return {name for name, _ in ffi.typeof(struct).fields} - {"struct_size"}


def unsettable(source):
    """A field counts as settable if some definition gives it more than a literal."""
    structs = [name for name in ffi.list_types()[0] if name.endswith("_def")]
    left = {f"{struct}.{field}" for struct in structs for field in fields_of(struct)}
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("define", "define_each"):
            struct = member_of_lib(call.args[0]).removesuffix("_init")
            left -= {f"{struct}.{given.arg}" for given in call.keywords if not isinstance(given.value, ast.Constant)}
            if call.func.id == "define" and "Column(" in ast.unparse(call):
                left.discard(f"{struct}.count")
    return left


def test_every_exported_function_is_used():
    assert {"cz_world_step", "cz_scene_load"} < exported()
    assert unused(exported(), SOURCE) == set()


def test_every_constant_is_used():
    assert unused([name for name in vars(lib) if name.startswith("CZ_")], SOURCE) == NEEDLESS


def test_every_field_of_a_definition_can_be_set():
    assert unsettable(SOURCE) == set()


@pytest.mark.parametrize("struct", COPIES)
def test_every_field_of_a_result_can_be_read(struct):
    classes, otherwise = COPIES[struct]
    assert fields_of(struct) - {field.name for each in classes for field in dataclasses.fields(each)} == otherwise


def test_a_scene_has_every_column_of_a_body():
    assert len(dataclasses.fields(cz.SceneBodies)) == len(fields_of("cz_body_def")) + 1  # a pose is two


def test_a_function_that_is_only_mentioned_is_caught():
    assert unused(exported(), SOURCE.replace("lib.cz_bodies_push,", '"lib.cz_bodies_push",')) == {"cz_bodies_push"}


@pytest.mark.parametrize("replacement", ["", ", lasting=False"])
def test_a_field_that_is_left_out_or_fixed_is_caught(replacement):
    assert unsettable(SOURCE.replace(", lasting=lasting", replacement)) == {"cz_push_def.lasting"}
