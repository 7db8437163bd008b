"""No folder grows into a heap, and the tests mirror the source."""

from collections import defaultdict

from tests.support import ROOT

PACKAGES = {top: ROOT / top / f"hhv_{top}" for top in ("codegen", "trainer", "host", "firmware")}
MAX_MODULES = 15


def test_no_folder_but_the_commands_holds_more_than_15_modules():
    modules = defaultdict(set)
    for package in PACKAGES.values():
        for path in package.rglob("*"):
            if path.suffix in (".py", ".c", ".cpp", ".h") and path.stem != "__init__":
                modules[path.parent].add(path.stem)
    del modules[PACKAGES["host"] / "cli"]
    assert {folder: len(names) for folder, names in modules.items() if len(names) > MAX_MODULES} == {}


def test_each_folder_of_tests_is_named_after_a_folder_of_the_source():
    mirrored = {
        package / test.parent.relative_to(ROOT / "tests" / top)
        for top, package in PACKAGES.items()
        for test in (ROOT / "tests" / top).rglob("test_*.py")
    }
    assert [folder for folder in mirrored if not folder.is_dir()] == []
