"""The Python examples run, and find what they should."""

import importlib.util
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from programs import run

SENTENCE = "Good morning. It is a nice day, and we are going to the market."


def example(name):
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[2] / "examples" / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def printed_with_picture(name, folder, capsys):
    image = pytest.importorskip("matplotlib.image")
    example(name).main([str(folder / "picture.png")])
    assert image.imread(folder / "picture.png").std() > 0.1
    return capsys.readouterr().out


def test_pulse_compression_finds_the_targets_and_nothing_else(tmp_path, capsys):
    printed = printed_with_picture("pulse_compression", tmp_path, capsys)
    found = re.findall(r"delay (\d+), Doppler bin (-?\d+)", printed)
    assert found == [("600", "0"), ("1480", "11"), ("1500", "-7"), ("2600", "-20")]


def test_deconvolution_restores_the_photograph(tmp_path, capsys):
    shaken, restored = map(
        float, re.findall(r"([\d.]+) dB", printed_with_picture("deconvolve", tmp_path, capsys))
    )
    assert shaken < 20
    assert restored > 30


@pytest.fixture(scope="module")
def transcribe():
    for needed in ("soundfile", "torch", "transformers"):
        pytest.importorskip(needed)
    return example("transcribe")


@pytest.fixture(scope="module")
def whisper(transcribe):
    try:
        return transcribe.Whisper("openai/whisper-tiny", "cpu")
    except OSError as error:
        pytest.skip(f"openai/whisper-tiny cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    """A WAV file of int16 at 22050 Hz."""
    if shutil.which("espeak-ng") is None:
        pytest.skip("espeak-ng is not installed")
    path = tmp_path_factory.mktemp("speech") / "speech.wav"
    run("espeak-ng", "-v", "en-us", "-s", "140", "-w", path, SENTENCE)
    return path


def assert_understood(text):
    """The smallest Whisper mishears a word of this voice now and then."""
    heard, said = (set(re.findall(r"\w+", words.lower())) for words in (text, SENTENCE))
    assert len(said - heard) <= 2, text


def test_whisper_hears_what_the_stock_path_hears(transcribe, whisper, speech, monkeypatch):
    samples = transcribe.read_audio(speech)
    stock = whisper.transcribe(samples, on_tilewave=False)
    features = whisper.processor(samples, sampling_rate=16000, return_tensors="pt").input_features
    for name in ("torch.stft", "torch.nn.functional.scaled_dot_product_attention"):
        monkeypatch.delattr(name)
    ours = whisper.transcribe(samples, on_tilewave=True)
    assert (ours.features - features).abs().max() <= 1e-4
    assert ours.text == stock.text
    assert_understood(ours.text)


def test_the_features_of_a_long_recording(transcribe, whisper, speech):
    samples = np.tile(transcribe.read_audio(speech), 9)
    ours, stock = (whisper.features(samples, on_tilewave) for on_tilewave in (True, False))
    assert ours.shape[-1] == len(samples) // 160 > 3000
    assert (ours - stock).abs().max() <= 1e-4


def test_the_program_on_a_stereo_flac_at_another_rate(transcribe, whisper, speech, tmp_path, capsys):
    samples = np.repeat(transcribe.soundfile.read(speech)[0], 2)
    transcribe.soundfile.write(tmp_path / "right.flac", np.stack([0 * samples, samples], axis=1), 44100)
    transcribe.main([str(tmp_path / "right.flac")])
    text, table, verdict = capsys.readouterr().out.split("\n\n")
    assert_understood(text)
    assert re.findall(r"^(\w+) +[\d.]+ +[\d.]+$", table, re.MULTILINE) == ["features", "encoder", "decoder"]
    assert "The transcripts are identical." in verdict


def test_a_file_that_is_no_sound_is_refused_with_the_reason(transcribe, tmp_path):
    (tmp_path / "text.wav").write_text("not a sound")
    transcribe.soundfile.write(tmp_path / "empty.wav", np.zeros(0), 8000)
    transcribe.soundfile.write(tmp_path / "nan.wav", np.full(9, np.nan), 8000, "FLOAT")
    reasons = {"missing": "No such file", "text": "not recognised", "empty": "no samples", "nan": "NaN"}
    for name, reason in reasons.items():
        with pytest.raises(SystemExit, match=rf"cannot read .*{name}\.wav: .*{reason}"):
            transcribe.main([str(tmp_path / f"{name}.wav")])
