"""The code samples and the links of the README and the manual."""

import re
import shlex

import pytest

from homes import has_gpu
from programs import ROOT, STRICT, run
from tilewave import cli

PAGES = {
    str(page.relative_to(ROOT)): page.read_text() for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
}


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGES[page], re.MULTILINE | re.DOTALL)


def needs_a_gpu(sample):
    return re.search(r"""["']cuda|\.cuda\(""", sample)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in sorted(PAGES) if samples(page, language)])


@pages_with("python")
def test_python(page, run_python):
    """A page's samples are one program."""
    run_python(
        "\n".join(sample for sample in samples(page, "python") if has_gpu() or not needs_a_gpu(sample))
    )


@pytest.mark.gpu
def test_python_on_any_gpu(run_python):
    """These need no framework with CUDA, and so run on the emulator too."""
    run_python("\n".join(samples("docs/arrays.md", "python")))


def build(compiler, sample, prefix, folder):
    """A sample with a main function is run. Others are functions for the reader to call."""
    source = folder / "sample"
    source.write_text(sample)
    command = [*compiler, f"-I{prefix}/include", source]
    if "int main(" in sample:
        library = next(prefix.rglob("libtilewave.so")).parent
        run(*command, f"-L{library}", "-ltilewave", "-lm", cwd=folder)
        run(folder / "a.out", LD_LIBRARY_PATH=library)
    else:
        run(*command, "-fsyntax-only")


@pages_with("c")
def test_c(page, installed, tmp_path):
    build(["cc", "-std=c99", *STRICT, "-xc"], "\n".join(samples(page, "c")), installed, tmp_path)


@pages_with("cpp")
def test_cpp(page, installed, tmp_path):
    sample = "\n".join(samples(page, "cpp"))
    cuda = ["-include", "cmath", "-include", ROOT / "tests/emulator/prelude.hpp"]
    device = cuda if "tilewave/tile/" in sample else []
    build(["c++", "-std=c++20", *device, "-xc++"], sample, installed, tmp_path)


@pytest.mark.parametrize(
    "text", [PAGES.get("docs/command.md", ""), cli.explain.__doc__], ids=["manual", "help"]
)
def test_the_explain_commands(text):
    commands = re.findall(r"^ *tilewave (explain .*)", text, re.MULTILINE)
    assert {cli.main([*shlex.split(command, comments=True), "--device=cpu"]) for command in commands} == {0}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", PAGES[page], flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
