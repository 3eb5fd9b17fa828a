"""Each way of getting tilewave, in a clean environment outside the checkout, for `make test-packages`."""

import os
import re
import shlex
import sys
import tarfile
import zipfile

import pytest

from programs import ROOT, assert_finds_the_pitch, run

MAIN_JOB = """
import sys, wave
import numpy as np
import tilewave as tw

assert tw.__file__.startswith(sys.prefix)
x = np.random.default_rng(0).standard_normal((2, 8, 101), np.float32)
np.testing.assert_allclose(tw.fuse(lambda x: tw.abs(tw.fft.rfft(x)))(x), abs(np.fft.rfft(x)), atol=1e-4)
np.testing.assert_allclose(tw.matmul(x, x.mT), x @ x.mT, atol=1e-4)
np.testing.assert_allclose(tw.attention(x, x, x, scale=0)[:, 0], x.mean(axis=1), atol=1e-6)
loaded = open("/proc/self/maps").read()
assert not any(name in loaded for name in ("libhwy", "libcuda", "libnvrtc"))

with wave.open("noise.wav", "wb") as file:
    file.setparams((1, 2, 8000, 0, "NONE", ""))
    file.writeframes((1000 * x).astype("<i2").tobytes())
"""
# Every Linux that runs Python has these.
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|stdc\+\+))\.so\.\d"


def building_in(source_parent):
    """With these, ccache takes each of the builds for the one that `make test` made."""
    return {"CCACHE_BASEDIR": source_parent, "SKBUILD_BUILD_DIR": "build/package"}


class Environment:
    def __init__(self, folder):
        self.folder = folder
        run(sys.executable, "-m", "venv", folder / "venv")

    def run(self, program, *arguments, **variables):
        clean = dict.fromkeys(["PYTHONPATH", "LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH"])
        return run(self.folder / "venv/bin" / program, *arguments, cwd=self.folder, **clean | variables)

    def install(self, requirement):
        self.run(
            "pip", "install", "--no-compile", requirement, TMPDIR=self.folder, **building_in(self.folder)
        )

    def check(self):
        self.run("python", "-c", MAIN_JOB)
        assert "1000" in self.run("tilewave", "explain", "fft", "1000")
        packages = self.run("pip", "list", "--format=freeze")
        assert set(re.findall(r"(\S+)==", packages)) - {"pip", "setuptools"} == {"numpy", "tilewave"}


@pytest.fixture
def clean(tmp_path):
    return Environment(tmp_path)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT, **building_in(ROOT))
    return next(folder.glob("*.whl"))


def test_the_wheel_is_small_typed_and_self_contained(wheel, tmp_path):
    assert wheel.stat().st_size < 15e6
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    package = tmp_path / "tilewave"
    assert {"py.typed", "_core.pyi"} <= {file.name for file in package.iterdir()}
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".dist-info"] == ["tilewave"]
    dynamic = run("readelf", "--dynamic", *package.glob("*.so"))
    assert set(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", dynamic)) <= {"$ORIGIN"}
    for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
        assert re.fullmatch(SYSTEM_LIBRARIES, needed) or (package / needed).exists()


def test_the_wheel_and_its_extras(wheel, clean):
    clean.install(wheel)
    clean.check()

    clean.install(f"{wheel}[cli,cuda]")
    clean.run("tilewave", "spectrogram", "noise.wav", "noise.png")
    assert (clean.folder / "noise.png").read_bytes().startswith(b"\x89PNG")
    assert "SciPy" in clean.run("tilewave", "bench", "dct_cpu", "dst 4 of 32x512")
    # Without its cache the loader knows of no toolkit, as on a machine that has none.
    python = clean.folder / "venv/bin/python"
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "--segments", python))[1]
    assert re.search(
        rf"NVRTC +13\.\d+, {re.escape(str(clean.folder))}/venv/",
        clean.run(loader, "--inhibit-cache", python, "-m", "tilewave", "info"),
    )


def test_the_sdist(clean):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", clean.folder, ROOT)
    sdist = next(clean.folder.glob("*.tar.gz"))
    with tarfile.open(sdist) as archive:
        assert not [name for name in archive.getnames() if re.search(r"/(build|\.venv|__pycache__)/", name)]
    clean.install(sdist)
    clean.check()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_git(clean):
    """This installs the last commit, not the working tree."""
    clean.install(f"git+{ROOT.as_uri()}")
    clean.check()


def test_add_subdirectory():
    build = ROOT / "build/parent"
    options = [
        f"-DTILEWAVE_SOURCE={ROOT}",
        "-DCMAKE_BUILD_TYPE=Release",
        *shlex.split(os.environ.get("CMAKE_ARGS", "")),
    ]
    run("cmake", "-S", ROOT / "tests/embedding/in_cpp", "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build, CCACHE_BASEDIR=ROOT)
    assert_finds_the_pitch(build / "program")
    assert not (build / "tilewave/tests").exists()
