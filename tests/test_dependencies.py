"""`pyproject.toml` asks for what the code imports and no more, and `environment.yml` agrees with it."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

TOP = Path(__file__).parents[1]
PROJECT = tomllib.loads((TOP / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CONDA_NAMES = {"graphviz": "python-graphviz", "nbconvert": "nbconvert-core"}


def named(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


def imported(*folders):
    """The packages that the folders' code imports, at the top of a file or anywhere else."""
    paths = [path for folder in folders for path in (TOP / folder).rglob("*.py")]
    modules = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            modules.update(alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module.split(".")[0])
    modules -= {"flowlab", "tests", "workloads", *sys.stdlib_module_names}  # The third is in benchmarks/.
    packages = packages_distributions() | {"google": ["protobuf"]}  # Many packages share that name.
    return {canonicalize_name(packages.get(module, [module])[0]) for module in modules}


def test_the_package_declares_just_what_it_uses():
    used_without_import = {"crc32c", "plotly", "pydot"}
    assert imported("flowlab") | used_without_import == named(
        PROJECT["dependencies"] + PROJECT["optional-dependencies"]["figures"]
    )


def test_the_tests_and_benchmarks_declare_what_they_import():
    declared = named(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"])
    # There, "tensorflow" is flowlab under that name, or the reference whose answers are being recorded.
    assert imported("tests", "benchmarks") - declared - {"tensorflow"} == set()


def test_conda_is_asked_for_the_same_versions_as_pip():
    asked = {"pip", "python" + PROJECT["requires-python"]}
    for each in map(Requirement, PROJECT["dependencies"]):
        asked.add(f"{CONDA_NAMES.get(each.name, each.name)}{each.specifier}")

    *from_conda, from_pip = yaml.safe_load((TOP / "environment.yml").read_bytes())["dependencies"]
    assert set(from_conda) - asked == set()
    assert from_pip == {"pip": ["."]}
