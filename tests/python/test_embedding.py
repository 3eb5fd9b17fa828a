"""C and C++ programs outside the tree, against the installed library."""

import re
import shlex
import shutil

import pytest

import tilewave as tw
from programs import ROOT, STRICT, assert_finds_the_pitch, run


@pytest.fixture
def outside(tmp_path):
    for folder in ("examples", "tests/embedding"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def public_headers(prefix):
    """Their code, without comments."""
    headers = [*prefix.glob("include/tilewave/*.h*"), *prefix.glob("include/tilewave/c/*.h")]
    return {header.name: re.sub(r"//.*|/\*.*?\*/", "", header.read_text()) for header in headers}


def exported_symbols(prefix):
    lines = run("nm", "--dynamic", "--defined-only", "--demangle", next(prefix.rglob("libtilewave.so")))
    return [line.split(maxsplit=2)[2] for line in lines.splitlines()]


@pytest.mark.parametrize("project", ["in_c", "in_cpp"])
def test_find_package(installed, outside, project):
    source, build = outside / "tests/embedding" / project, outside / "build"
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installed}")
    run("cmake", "--build", build)
    assert_finds_the_pitch(build / "program")


def test_pkg_config_and_strict_c99(installed, outside):
    folder = next(installed.rglob("tilewave.pc")).parent
    assert run("pkg-config", "--modversion", "tilewave", PKG_CONFIG_PATH=folder).strip() == tw.__version__
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "tilewave", PKG_CONFIG_PATH=folder))
    run("cc", "-std=c99", *STRICT, "examples/find_pitch.c", *flags, "-lm", cwd=outside)
    assert_finds_the_pitch(outside / "a.out", LD_LIBRARY_PATH=folder.parent)


def test_only_public_symbols_are_exported(installed):
    public = set(re.findall(r"\w+", "".join(public_headers(installed).values())))
    for symbol in exported_symbols(installed):
        name = re.sub(r"^(typeinfo|typeinfo name|vtable) for |(\[abi:|\().*", "", symbol)
        assert name.startswith("tilewave"), symbol
        assert set(re.findall(r"\w+", name)) <= public, symbol


def test_every_public_function_is_exported(installed):
    names = [re.sub(r"(\[abi:|\().*", "", symbol).split("::")[-1] for symbol in exported_symbols(installed)]
    declaration = r"^(?!typedef|using|inline|constexpr|static_assert)[\w\[][^(){};=]*?[ *&](\w+)\([^;]*?\);$"
    declared = {
        name
        for code in public_headers(installed).values()
        for found in re.finditer(declaration, code, re.MULTILINE)
        if "\n}" not in found[0] and ") {" not in found[0]
        for name in found.groups()
    }
    assert {"tilewave_fft", "matmul", "kernel_cache"} <= declared
    assert declared - set(names) == set()


def test_c_numbers_the_operations_as_their_table_does(installed):
    headers = public_headers(installed)
    in_table = re.findall(r"^  ROW\((\w+)", headers["operations.hpp"], re.MULTILINE)
    in_c = re.search(r"tilewave_operation;\s*enum \{(.*?)\}", headers["elementwise.h"], re.DOTALL)[1]
    assert re.findall(r"TILEWAVE_(\w+)", in_c) == [name.upper() for name in in_table]
