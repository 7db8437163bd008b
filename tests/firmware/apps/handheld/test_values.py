"""The meter's arithmetic against the host's, for every pair of an analysis's basis and a model's."""

import pytest

from hhv_codegen.errors import InputError
from hhv_host.apps.handheld.generate_c import handheld_header
from hhv_host.apps.handheld.prompts import prompts_for
from hhv_trainer.chemistry.bases import HYDROGEN_IN_WATER, OXYGEN_IN_WATER, dry_share
from hhv_trainer.chemistry.net_value import net_dry, net_moist
from tests.firmware.apps.handheld.rig import BASES, MODELS, choose, fuel_model

# A synthetic fuel.
DRY = {"C": 62.0, "H": 5.0, "N": 1.2, "O": 22.0, "S": 0.8, "ash": 9.0, "VM": 41.0, "FC": 50.0}
MOISTURE = {"ar": 28.0, "ad": 9.0, "dry": 0.0, "daf": 0.0}
OFFSET = -0.4


def share(basis):
    return float(dry_share(basis, MOISTURE[basis], DRY["ash"]))


def analysis(basis, wet=False):
    parts = {name: value * share(basis) for name, value in DRY.items()}
    parts["H"] += wet * HYDROGEN_IN_WATER * MOISTURE[basis]
    parts["O"] += wet * OXYGEN_IN_WATER * MOISTURE[basis]
    if basis == "daf":
        parts["ash"] = DRY["ash"]
    return parts | {"moisture": MOISTURE[basis], "moisture_ar": MOISTURE["ar"], "moisture_ad": MOISTURE["ad"]}


@pytest.mark.parametrize("skipped", [(), ("O", "FC")], ids=["typed", "by-difference"])
@pytest.mark.parametrize(("basis", "wet"), [*((basis, False) for basis in BASES), ("ar", True), ("ad", True)])
@pytest.mark.parametrize("name", MODELS)
def test_each_value_is_the_hosts(meter, name, basis, wet, skipped):
    model = MODELS[name]
    if name == "proximate":
        skipped = skipped[1:]  # without carbon, the oxygen cannot be had by difference
    native = analysis(model.target.basis)
    answer = model.predict([native[item] for item in model.input_names])[0] + OFFSET
    gross = answer / share(model.target.basis)
    net = net_dry(gross, DRY["H"], DRY["O"], DRY["N"])
    half_width = model.interval.half_width / share(model.target.basis) if model.interval else 0
    expected = {}
    for on in (basis, "ar"):
        expected[f"HHV {on} MJ/kg"] = gross * share(on), half_width * share(on)
        net_value = net_moist(net, MOISTURE[on]) if on != "daf" else net * share(on)
        expected[f"Net {on} MJ/kg"] = net_value, half_width * share(on)

    meter.command(f"offset {name} {OFFSET}")
    typed = analysis(basis, wet)
    keys = "".join(
        "#" if item in skipped else f"{typed[item]:.{2 if typed[item] >= 10 else 3}f}#"
        for item in prompts_for(model, basis).asked
    )
    screen = meter.press(choose(name, basis, wet) + keys)
    for title, (value, width) in expected.items():
        heading, figures = screen.removesuffix(" adj").split(" | ")
        assert heading == title
        # The display's rounding, and that of the four digits typed.
        assert [float(figure) for figure in figures.split("±")] == pytest.approx(
            [value, width] if width else [value], abs=0.01
        )
        screen = meter.press("#")
    assert screen.startswith("Saved: no.1")


@pytest.mark.parametrize(
    ("name", "basis", "required", "optional"),
    [
        ("coal", "ar", "C H N S ash moisture_ar", "O"),
        ("coal", "ad", "C H N S ash moisture_ad moisture_ar", "O"),
        ("wood", "dry", "C H N", "ash moisture_ar"),
        ("wood", "daf", "C H N ash", "moisture_ar"),
        ("pure", "daf", "C H N S", "ash moisture_ar"),
        ("proximate", "ad", "VM ash moisture_ad", "FC H O moisture_ar"),
    ],
)
def test_only_what_the_model_needs_is_required(name, basis, required, optional):
    prompts = prompts_for(MODELS[name], basis)
    assert (prompts.required, prompts.optional) == (set(required.split()), set(optional.split()))


def _changed(model, **fields):
    return type(model).from_builtins(model.to_builtins() | fields)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"gas": _changed(MODELS["wood"], target={"name": "y"})}, "gas is not one"),
        (
            {"odd": _changed(MODELS["wood"], inputs=[{"name": "Cl", "accepted": [0, 1]}])},
            "no prompt for .* 'Cl'",
        ),
        ({"a": MODELS["wood"], "b": MODELS["wood"]}, "a and b are the same model"),
        ({str(n): fuel_model("C", "dry", intercept=n) for n in range(6)}, "at most 5 models, not 6"),
    ],
)
def test_a_model_that_the_meter_cannot_run_is_refused(models, message):
    with pytest.raises(InputError, match=message):
        handheld_header(models)
