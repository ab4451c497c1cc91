import configparser
import contextlib
import tarfile
import zipfile

import pytest

from gitkb import __version__
from tests.world import PROJECT

SHIPPED = {
    "gitkb": "gitkb",
    "lenses": "gitkb_data/lenses",
    "hooks": "gitkb_data/hooks",
    "man": f"gitkb-{__version__}.data/data/share/man/man1",
}


def test_a_wheel_built_from_the_sdist_holds_all_that_runs_and_nothing_else(tmp_path):
    build = pytest.importorskip("hatchling.build", reason="needs hatchling, from the dev extra")
    with contextlib.chdir(PROJECT), tarfile.open(tmp_path / build.build_sdist(tmp_path)) as sdist:
        sdist.extractall(tmp_path, filter="data")
    with contextlib.chdir(tmp_path / f"gitkb-{__version__}"):
        built = build.build_wheel(str(tmp_path))
    expected = {
        f"{there}/{path.relative_to(PROJECT / here).as_posix()}"
        for here, there in SHIPPED.items()
        for path in (PROJECT / here).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    scripts = configparser.ConfigParser()
    with zipfile.ZipFile(tmp_path / built) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        scripts.read_string(wheel.read(f"gitkb-{__version__}.dist-info/entry_points.txt").decode())
    assert built.endswith("-py3-none-any.whl")
    assert set(scripts["console_scripts"]) == {"git-kb", "gitkb"}
