"""`tilewave spectrogram`, on files as people have them."""

import os
import re

import numpy as np
import pytest

from tilewave import cli
from tilewave.cli import spectra
from tilewave.cli.spectrogram import read_audio

soundfile = pytest.importorskip("soundfile")
image = pytest.importorskip("matplotlib.image")

HALF_SCALE = 20 * np.log10(0.5)


def tone(hertz, rate, count):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(count) / rate)


def spectrogram(*arguments):
    return cli.main(["spectrogram", *map(str, arguments)])


def write(path, *arguments, **options):
    with path.open("wb") as file:
        soundfile.write(file, *arguments, **options, format=path.suffix[1:])


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "samples"),
    [
        ("stereo $1_{ é 音.wav", "PCM_24", 96000, np.stack([tone(440, 96000, 9000)] * 2, axis=1)),
        (os.fsdecode(b"shorter than a frame \xe9.flac"), "PCM_16", 44100, tone(440, 44100, 100)),
        ("one sample.wav", "PCM_U8", 8000, [0.5]),
        ("silent and slow.wav", "FLOAT", 10, np.zeros(500)),
    ],
    ids=["stereo", "short", "one sample", "silent"],
)
@pytest.mark.filterwarnings("error")
def test_a_picture_is_drawn(tmp_path, capfd, name, subtype, rate, samples):
    write(tmp_path / name, samples, rate, subtype)
    assert spectrogram(tmp_path / name, tmp_path / "ö t.png", "--compare") == 0
    errors = [float(error) for error in re.findall(r"relative error (\S+)", capfd.readouterr().out)]
    assert len(errors) == 2
    assert max(errors) < 1e-6
    assert image.imread(tmp_path / "ö t.png").std() > 0.05
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "form",
    [*(f"wav:{kind}" for kind in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")), "flac:PCM_24"],
)
def test_a_tone_in_opposite_phases_peaks_at_its_pitch_and_level(tmp_path, form):
    suffix, subtype = form.split(":")
    write(tmp_path / f"in.{suffix}", np.outer(tone(1000, 8000, 8000), [1, -1]), 8000, subtype)
    levels = spectra.Analysis(*read_audio(tmp_path / f"in.{suffix}"), "cpu").decibels()
    middle = levels[:, levels.shape[1] // 2]
    assert middle.argmax() == 1000 * 400 // 8000
    assert middle.max() == pytest.approx(HALF_SCALE, abs=0.15)


def test_a_flac_that_was_streamed_and_does_not_know_its_length(tmp_path):
    write(tmp_path / "whole.flac", tone(440, 8000, 100_000), 8000)
    data = bytearray((tmp_path / "whole.flac").read_bytes())
    data[22:26] = bytes(4)  # The count of samples in STREAMINFO.
    (tmp_path / "streamed.flac").write_bytes(data)
    np.testing.assert_array_equal(
        read_audio(tmp_path / "streamed.flac")[0], read_audio(tmp_path / "whole.flac")[0]
    )


def test_floats_far_beyond_full_scale_keep_their_level():
    levels = spectra.Analysis(np.float32([1e30 * tone(1000, 8000, 8000)]), 8000, "cpu").decibels()
    assert levels[:, levels.shape[1] // 2].max() == pytest.approx(600 + HALF_SCALE, abs=0.01)


def test_a_long_recording_is_the_same_in_pieces(monkeypatch):
    samples = np.random.default_rng(0).uniform(-1, 1, (2, 100_003)).astype(np.float32)
    whole = spectra.Analysis(samples, 320, "cpu").decibels()
    monkeypatch.setattr(spectra, "PIECE_POINTS", 50_000)
    assert whole.shape[1] <= spectra.MOST_COLUMNS
    np.testing.assert_allclose(spectra.Analysis(samples, 320, "cpu").decibels(), whole, atol=1e-3)


@pytest.mark.gpu
def test_a_gpu_gives_what_the_cpu_does():
    samples = np.float32([tone(1000, 8000, 800)])
    on_cpu, on_gpu = (spectra.Analysis(samples, 8000, device).decibels() for device in ("cpu", "cuda:0"))
    np.testing.assert_allclose(10 ** (on_gpu / 20), 10 ** (on_cpu / 20), atol=1e-6)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "Is a directory"),
        (lambda path: path.touch(), "Format not recognised"),
        (lambda path: path.write_text("not audio" * 20), "Format not recognised"),
        (lambda path: write(path, [], 8000), "no samples"),
        (lambda path: write(path, [np.nan], 8000, "FLOAT"), "NaN"),
    ],
    ids=["missing", "folder", "no bytes", "text", "empty", "NaN"],
)
def test_an_unreadable_file_gets_one_line(tmp_path, capfd, make, cause):
    make(tmp_path / "in.wav")
    assert spectrogram(tmp_path / "in.wav", tmp_path / "picture.png") == 1
    assert re.fullmatch(
        rf"tilewave spectrogram: cannot read .*in\.wav: .*{cause}.*\n", capfd.readouterr().err
    )
    assert not (tmp_path / "picture.png").exists()


@pytest.mark.parametrize(
    ("picture", "cause"),
    [("in.wav", "must end in .png"), ("missing/out.png", "no folder"), ("folder.png", "Is a directory")],
)
def test_an_unwritable_picture_gets_one_line_and_costs_nothing(tmp_path, capfd, picture, cause):
    write(tmp_path / "in.wav", [0.5], 8000)
    (tmp_path / "folder.png").mkdir()
    assert spectrogram(tmp_path / "in.wav", tmp_path / picture) == 1
    assert re.fullmatch(rf"tilewave spectrogram: cannot write .*{cause}.*\n", capfd.readouterr().err)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.png", "in.wav"]
    assert read_audio(tmp_path / "in.wav")[0].tolist() == [[0.5]]
