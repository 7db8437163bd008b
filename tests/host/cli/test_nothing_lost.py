"""No command replaces a file that is not its own kind of output, or a read-only one, without --force."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import xlsxwriter

import hhv_trainer
from hhv_codegen.errors import InputError
from hhv_codegen.model_file import load_model, save_model
from hhv_trainer.studies import biomass
from tests.support import ROOT, hhv, require
from tests.support.devices import AVR_TOOLS

LAB, NEW = ROOT / "examples" / "biomass-lab.csv", ROOT / "examples" / "biomass-new.csv"
RELEASED = ROOT / "tests" / "releases" / "0.1.0"
TRAIN = ("train", NEW, "--model", "linear", "--inputs", "C,H")
VERIFY = ("verify", "biomass", "--port", "sim", "--board", "native", "--vectors", 3)
EXPORT = ("export", "coal-daf", "--library", "-o", "lib")
SKETCH = Path("lib/examples/coal_daf_example/coal_daf_example.ino")

# A file, and a command that writes it.
WRITERS = {
    "model.json": (*TRAIN, "-o", "model.json"),
    "training.html": (*TRAIN, "-o", "other.json", "--report", "training.html"),
    "out.csv": ("predict", "biomass", NEW, "--explain", "-o", "out.csv"),
    "out.tsv": ("predict", "biomass", NEW, "-o", "out.tsv"),
    "out.xlsx": ("predict", "biomass", NEW, "-o", "out.xlsx"),
    "check.html": ("check", "biomass", NEW, "--report", "check.html"),
    "models/biomass-mars.json": ("study", "biomass", NEW, "--inputs", "C,H", "--jobs", 1, "--save", "models"),
    "c/coal.h": ("export", "coal", "-o", "c"),
    str(SKETCH): EXPORT,
    "image.elf": ("build", "coal", "--board", "native", "-o", "image.elf"),
    "sheet.html": (*VERIFY, "--report", "sheet.html"),
    "log.csv": ("log", "--port", "sim", "-o", "log.csv"),
    "kept/coal-daf.json": ("demo", "-o", "kept"),
    "kept/model_biomass_ann.c": ("demo", "-o", "kept"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def kept(path, command, reason=""):
    before = Path(path).read_bytes()
    message = hhv(*command, status=2).stderr.splitlines()[-1]
    assert str(path) in message and reason in message and "--force" in message
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_users_file_is_kept_until_forced_and_the_commands_own_is_replaced(name, monkeypatch):
    require("cc", *AVR_TOOLS)
    path, command = Path(name), WRITERS[name]
    monkeypatch.setattr(biomass, "_HIDDEN", range(2, 3))
    if command[0] == "demo":
        monkeypatch.setattr("hhv_host.api.demo.BOARDS", ["native"])
        monkeypatch.setattr("hhv_host.api.demo.VECTORS", 3)
        model = hhv_trainer.load("biomass")
        monkeypatch.setattr("hhv_trainer.train", lambda *given, **keywords: SimpleNamespace(model=model))
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(LAB, path)
    kept(path, command)
    hhv(*command, "--force")
    assert path.read_bytes() != LAB.read_bytes()
    hhv(*command)
    path.chmod(0o444)
    kept(path, command, "read-only")


def test_one_commands_output_is_foreign_to_the_others():
    require("cc")
    model, image, log = RELEASED / "models/linear.json", RELEASED / "images/uno-serial.hex", "log.csv"
    for source in (model, image):
        shutil.copy(source, "out.csv")
        kept("out.csv", WRITERS["out.csv"])
    shutil.copy(model, "image.elf")
    kept("image.elf", WRITERS["image.elf"])
    shutil.copy(RELEASED / "eeprom/handheld-log.csv", log)
    kept(log, ("predict", "biomass", NEW, "-o", log))
    shutil.copy(ROOT / "tests/trainer/reference/biomass-trees.json", "model.json")
    kept("model.json", WRITERS["model.json"])
    hhv(*WRITERS["sheet.html"])
    kept("sheet.html", ("check", "biomass", NEW, "--report", "sheet.html"), "sign-off sheet")
    Path("image.elf").write_text(":020000000C945E\n:00000001FF\n")
    kept("image.elf", WRITERS["image.elf"])


def test_predictions_that_someone_has_added_to_are_kept():
    hhv(*WRITERS["out.csv"])
    hhv("predict", "biomass", LAB, "-o", "out.csv")
    header, *rows = Path("out.csv").read_text().splitlines()
    Path("out.csv").write_text("\n".join([f"{header},bomb", *(f"{row},19.1" for row in rows)]))
    kept("out.csv", WRITERS["out.csv"], "'bomb'")
    with xlsxwriter.Workbook("out.xlsx") as book:
        book.add_worksheet().write_row(0, 0, header.split(","))
        book.add_worksheet().write(0, 0, "my notes")
    kept("out.xlsx", WRITERS["out.xlsx"], "other sheets")


@pytest.mark.parametrize(
    "name", [SKETCH, "lib/src/coal_daf.c", "lib/src/coal_daf.h", "lib/src/hhv_basis.c", "lib/library.json"]
)
def test_an_edited_export_is_kept_whole(name):
    hhv(*EXPORT)
    path = Path(name)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))  # as git does on Windows
    hhv(*EXPORT)
    path.write_text(path.read_text().replace("0", "1", 1) + " ")
    before = {file: file.read_bytes() for file in Path("lib").rglob("*.*")}
    kept(path, (*EXPORT, "--tolerance", 0.1), "edited")
    assert before == {file: file.read_bytes() for file in Path("lib").rglob("*.*")}


def test_what_0_1_0_wrote_is_replaced_unless_it_was_edited():
    require("cc")
    shutil.copy(RELEASED / "models/ann.json", "model.json")
    hhv(*WRITERS["model.json"])
    for image in (RELEASED / "images").iterdir():
        shutil.copy(image, "image.elf")
        hhv(*WRITERS["image.elf"])
    sketch = (Path(__file__).parent / "written-by-0.1.0" / SKETCH.name).read_text()
    SKETCH.parent.mkdir(parents=True)
    SKETCH.write_text(sketch.replace("115200)", "9600)"))
    kept(SKETCH, EXPORT, "edited")
    SKETCH.write_text(sketch)
    hhv(*EXPORT)


def test_force_never_replaces_an_input():
    shutil.copy(NEW, "lab.csv")
    Path("link.csv").symlink_to("lab.csv")
    assert "is an input" in hhv("predict", "biomass", "lab.csv", "-o", "link.csv", "--force", status=2).stderr


def test_the_calls_that_save_are_guarded_too():
    shutil.copy(LAB, "lab.csv")
    model = hhv_trainer.load("biomass")
    for save in (hhv_trainer.predict(model, NEW).save, lambda path: save_model(model, path)):
        with pytest.raises(InputError, match="was kept"):
            save("lab.csv")
    save_model(model, "lab.csv", force=True)
    Path("sorted.json").write_text(json.dumps(json.loads(Path("lab.csv").read_text()), sort_keys=True))
    save_model(model, "sorted.json")
    assert load_model("sorted.json").id == model.id
