"""What a program pays for before its first picture."""

import pytest
from support import python

import raylume as rl


def test_importing_leaves_out_what_a_picture_does_not_need():
    heavy = {"gymnasium", "numba", "pygame", "raylume.query.answers", "raylume.formats.quake"}
    assert (
        python("-c", f"import sys, raylume; print({heavy} & set(sys.modules))").stdout == "set()\n"
    )


def test_every_public_name_is_listed_and_there():
    assert set(rl.__all__) <= set(dir(rl))
    assert [name for name in rl.__all__ if not callable(getattr(rl, name))] == []


@pytest.mark.parametrize(
    "imports", ["raylume, gymnasium", "gymnasium, raylume", "raylume.hosts.gym, gymnasium"]
)
def test_environments_register_in_any_order_of_imports(imports):
    result = python(
        "-W", "error", "-c", f"import {imports}; print(gymnasium.spec('raylume/Ski-v0').name)"
    )
    assert result.stdout == "Ski\n", result.stderr
