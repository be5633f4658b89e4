"""The architecture: imports point one way, and heavy libraries stay where they belong."""

import ast
import subprocess
import sys
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import cbrl_ros

PACKAGE = Path(cbrl_ros.__file__).parent
LAYERS = [
    {"learning", "robot"},
    {"worlds"},
    {"navigation", "sim"},
    {"tasks"},
    {"control"},
    {"bags", "report"},
    {"experiments"},
    {"interface", "nodes"},
    {"systems", "tools"},
    {"cli", "__main__", "__init__"},
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS, 1) for name in names}


def imports():
    """(importing layer, its file, imported module), with imports inside functions."""
    for path in PACKAGE.rglob("*.py"):
        file = path.relative_to(PACKAGE)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield file.with_suffix("").parts[0], str(file), prefix + alias.name


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_every_folder_has_its_place_among_the_layers():
    folders = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert folders == set(HEIGHTS) - {"__main__", "__init__", "interface"}


def test_no_module_imports_from_a_layer_above_its_own():
    upward = [
        (file, module)
        for layer, file, module in imports()
        if module.startswith("cbrl_ros.")
        and HEIGHTS.get(module.split(".")[1], 0) > HEIGHTS.get(layer, 0)
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    graph = defaultdict(set)
    for _, file, module in imports():
        for name in (module, module.rpartition(".")[0]):
            path = Path(*name.split(".")[1:])
            if name.startswith("cbrl_ros.") and (PACKAGE / path).with_suffix(".py").exists():
                graph[file].add(f"{path}.py")
    assert len(list(TopologicalSorter(graph).static_order())) > 100


def test_no_two_classes_have_one_name():
    trees = (ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py"))
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.ros
def test_a_robots_nodes_load_no_heavy_library():
    loaded = loaded_by("import cbrl_ros.nodes.agents.critic, cbrl_ros.nodes.guard.node")
    assert not loaded & {"scipy.ndimage", "scipy.special", "scipy.sparse", "matplotlib", "shapely"}


def test_only_the_nodes_and_the_tools_import_rclpy():
    assert {layer for layer, _, module in imports() if module.startswith("rclpy")} == {
        "nodes",
        "tools",
    }


def test_training_loads_neither_torch_nor_ros():
    loaded = loaded_by("import cbrl_ros.experiments.training")
    assert "numpy" in loaded
    assert not loaded & {"torch", "rclpy", "gymnasium"}


def test_help_loads_no_heavy_library():
    loaded = loaded_by("from cbrl_ros.cli.main import main; main(['--help'])")
    assert not loaded & {"numpy", "pydantic", "matplotlib", "torch", "rclpy"}
