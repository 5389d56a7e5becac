"""What works without PyTorch."""

import os
import pickle
import subprocess
import sys

import circlet
import numpy as np
import pytest


def python(*args, **environment):
    command = [sys.executable, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_a_file_converts_without_importing_torch(models):
    script = "import circlet as c, sys; c.convert_from_pt2(sys.argv[1]).inputs; print(*sys.modules)"
    modules = python("-c", script, models / "convnet.pt2").stdout.split()
    assert "circlet" in modules and "torch" not in modules


def test_the_command_writes_the_same_file(models, tmp_path):
    done = python("-m", "circlet", "convert", "-i", models / "convnet.pt2", "-o", tmp_path / "a")
    assert done.returncode == 0, done.stderr
    expected = circlet.convert_from_pt2(models / "convnet.pt2").circle_binary
    assert (tmp_path / "a").read_bytes() == expected


def test_an_error_carries_the_commands_report(models, tmp_path):
    done = python("-m", "circlet", "convert", models / "unsupported.pt2", "-o", tmp_path / "a")
    with pytest.raises(circlet.UnsupportedError) as caught:
        circlet.convert_from_pt2(models / "unsupported.pt2")
    assert (done.returncode, done.stderr) == (1, f"error: {caught.value}\n")
    assert "mine.twist" in pickle.loads(pickle.dumps(caught.value)).operators


@pytest.mark.parametrize(
    ("level", "warns", "logs"), [("1", False, False), ("2", True, False), ("3", True, True)]
)
def test_tico_log(models, warning_rule, tmp_path, level, warns, logs):
    command = ["-m", "circlet", "convert", models / "convnet.pt2", "-o", tmp_path / "a"]
    log = python(*command, "--rules", warning_rule, TICO_LOG=level).stderr
    assert ("warning:" in log, "lower:" in log) == (warns, logs)


def test_warnings_are_pythons(models, warning_rule):
    with pytest.warns(circlet.CircletWarning, match="slow here"):
        circlet.convert_from_pt2(models / "convnet.pt2", rules=warning_rule)


def test_mistakes_raise_their_own_kind(models, tmp_path):
    pt2 = models / "convnet.pt2"
    (tmp_path / "bad.pat").write_text("stage lower\nrule {")
    (tmp_path / "bad.yaml").write_text("version: '1.0'\ncircle_optimise: true")
    with pytest.raises(FileNotFoundError, match="missing.pt2"):
        circlet.convert_from_pt2(tmp_path / "missing.pt2")
    with pytest.raises(circlet.RuleError, match="bad.pat:2"):
        circlet.convert_from_pt2(pt2, rules=tmp_path / "bad.pat")
    with pytest.raises(circlet.OptionError, match="did you mean `onert`"):
        circlet.convert_from_pt2(pt2, target="onnert")
    with pytest.raises(circlet.OptionError, match="did you mean `circle_optimize`"):
        circlet.convert_from_pt2(pt2, tmp_path / "bad.yaml")
    with pytest.raises(TypeError, match="no option 'taget'"):
        circlet.convert_from_pt2(pt2, taget="one")
    with pytest.raises(circlet.CircletError, match="not a valid Circle file"):
        circlet.CircleModel.load(pt2)()


def test_settings_are_checked_as_they_are_set():
    config = circlet.CompileConfigV1.from_dict({"version": "1.0", "circle_optimize": False})
    assert config == circlet.CompileConfigV1(circle_optimize=False) != circlet.get_default_config()
    assert (config.get("circle_optimize"), config.get("other")) == (False, None)
    with pytest.raises(ValueError, match="did you mean `remove_constant_input`"):
        config.remove_constant_inputs = True
    with pytest.raises(ValueError, match="True or False"):
        config.set("circle_optimize", "no")


def test_saving_replaces_the_file_whole(models, tmp_path):
    path = tmp_path / "model.circle"
    path.write_bytes(b"earlier")
    model = circlet.convert_from_pt2(models / "convnet.pt2")
    with path.open("rb") as reader:
        model.save(path)
        assert reader.read() == b"earlier"
    assert path.read_bytes() == model.circle_binary
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "absent" / "model.circle")


def test_a_call_checks_its_inputs(models):
    model = circlet.convert_from_pt2(models / "convnet.pt2")
    image = np.zeros(model.inputs[0].shape, np.float32)
    assert model(image=image).shape == model.outputs[0].shape
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model))(image), model(image))
    with pytest.raises(ValueError, match="the call gives 2"):
        model(image, image)
    with pytest.raises(ValueError, match="'image' is not among the keywords"):
        model(picture=image)
    with pytest.raises(ValueError, match="'image' should be"):
        model(image[0])
    with pytest.raises(TypeError, match="should be float32, but is float64"):
        model(image.astype(np.float64))
