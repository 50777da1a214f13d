"""The rules on torchvision and torchaudio. `|` stands for a line break."""

from pathlib import Path

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import lines, outcome

RULES = ["removed-companion-api", "pretrained-weights", "changed-companion-call"]
TV = "import torchvision as tv|"
TENSOR = "torchvision.transforms.functional_tensor"
OLD = "from torchvision.ops import _new_empty_tensor"


def run(text, floor=None, ceiling=None, unsafe=False, rules=RULES):
    ends = [
        end and Bound(TorchVersion.parse(end), end, Path("setup.py")) for end in (floor, ceiling)
    ]
    result = outcome(lines(text), "a.py", unsafe, select=rules, target=Target(*ends))
    return [str(finding.level) for finding in result.if_written], result.data.decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"from {TENSOR} import hflip", "from torchvision.transforms.functional import hflip"),
        (
            "from torchvision.models.utils import load_state_dict_from_url as get",
            "from torch.hub import load_state_dict_from_url as get",
        ),
        (
            "from torchvision.models.vgg import VGG, model_urls",
            "from torchvision.models.vgg import VGG",
        ),
    ],
)
def test_a_removal_is_mended_safely(before, after):
    assert run(before) == (["error"], lines(after))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"from {TENSOR} import _blend", f"from {TENSOR} import _blend".replace(".fun", "._fun")),
        (
            f"import {TENSOR} as F|F.pad(x)",
            f"import {TENSOR} as F|F.pad(x)".replace(".fun", "._fun"),
        ),
        (TV + "tv.transforms.Scale(2)", TV + "tv.transforms.Resize(2)"),
        (TV + "tv.utils.make_grid(x, range=r)", TV + "tv.utils.make_grid(x, value_range=r)"),
        (TV + "tv.ops.misc.Conv2d(1)", "import torch|" + TV + "torch.nn.Conv2d(1)"),
        (
            "from torchvision.models.alexnet import model_urls|model_urls[name]",
            'model_urls = {|    "alexnet": "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",'
            "|}|||model_urls[name]",
        ),
        (
            f"from {TENSOR} import adjust_hue",
            "from torchvision.transforms.functional import adjust_hue",
        ),
    ],
)
def test_a_successor_that_can_differ_is_an_unsafe_fix(before, after):
    assert run(before) == (["error"], lines(before))
    assert run(before, unsafe=True) == (["error"], lines(after))


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        ("T.Compose([T.%s(2), T.CenterCrop(2), T.ToTensor()])", "Resize"),
        ("T.Compose([T.ToTensor(), T.%s(2)])", "Scale"),
        ("T.Compose([T.%s(2), T.ToPILImage(), T.ToTensor()])", "Scale"),
        ("T.RandomChoice([T.%s(2), T.ToTensor()])", "Scale"),
    ],
)
def test_scale_is_renamed_safely_only_for_pil_images(steps, name):
    text = f"from torchvision import transforms as T|{steps}"
    assert run(text % "Scale") == (["error"], lines(text % name))


def test_two_keywords_of_one_call_are_renamed():
    call = TV + "tv.transforms.RandomAffine(9, %s=2, %s=0)"
    expected = lines(call % ("interpolation", "fill"))
    assert run(call % ("resample", "fillcolor"), unsafe=True) == (["error", "error"], expected)


def test_choosing_an_audio_backend_is_deleted_unsafely():
    text = "import torchaudio|torchaudio.set_audio_backend('sox_io')|f(torchaudio)"
    assert run(text) == (["error"], lines(text))
    assert run(text, unsafe=True)[1] == lines("import torchaudio|f(torchaudio)")


@pytest.mark.parametrize(
    "text",
    [
        f"try: {OLD}|except ImportError: pass",
        f"try: from torchvision.ops import new|except ImportError: {OLD}",
        TV + f"if int(tv.__version__.split('.')[1]) < 7: {OLD}",
        TV + f"if parse(tv.__version__) < parse('0.7'): {OLD}",
        TV + f"if not hasattr(tv.ops, 'new'): {OLD}",
        f"if not _TORCHVISION_GREATER_EQUAL_0_7: {OLD}",
        "import torchaudio as ta|if hasattr(ta, 'info'): ta.info(path)",
        "import torchaudio as ta|ta.info = mine|ta.info(path)",
        f"import sys|sys.modules['{TENSOR}'] = shim|from {TENSOR} import hflip",
        TV + "tv.transforms.Resize(2)|tv.io.read_image(path)|tv.models.resnet50(weights)",
    ],
)
def test_what_works_is_not_reported(text):
    levels, data = run(text)
    assert data == lines(text)
    assert set(levels) <= {"note"}


def test_having_torchvision_is_no_guard():
    assert run(f"if HAS_TORCHVISION: {OLD}|_new_empty_tensor")[0] == ["error"]


def test_the_supported_torch_decides():
    text = f"from {TENSOR} import _blend"
    assert run(text, ceiling="2.1") == ([], lines(text))
    assert run(text, ceiling="2.2")[0] == ["error"]
    assert run(text, floor="1.13") == (["error"], lines(text))  # the new name is too new


def test_a_misread_version_of_torchvision_is_mended():
    text = TV + f"if %s:|    {OLD}|    f(_new_empty_tensor)"
    fixed = 'tuple(map(int, tv.__version__.split(".")[:2])) < (0, 7)'
    rules = [*RULES, "wrong-version-check"]
    assert run(text % "float(tv.__version__[:3]) < 0.7")[0] == ["error"]
    assert run(text % "float(tv.__version__[:3]) < 0.7", unsafe=True, rules=rules) == (
        ["warning"],
        lines(text % fixed),
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("resnet50(pretrained=True)", 'resnet50(weights="IMAGENET1K_V1")'),
        ("resnet50(True, progress=False)", 'resnet50(weights="IMAGENET1K_V1", progress=False)'),
        ("vgg16(pretrained=False, **more)", "vgg16(weights=None, **more)"),
        ("vgg16(pretrained=not a)", 'vgg16(weights="IMAGENET1K_V1" if not a else None)'),
        (
            "vgg16(pretrained=a if b else c)",
            'vgg16(weights="IMAGENET1K_V1" if (a if b else c) else None)',
        ),
        ("video.r3d_18(pretrained=True)", 'video.r3d_18(weights="KINETICS400_V1")'),
        (
            "detection.ssd300_vgg16(pretrained=False, pretrained_backbone=True)",
            'detection.ssd300_vgg16(weights=None, weights_backbone="IMAGENET1K_FEATURES")',
        ),
    ],
)
def test_pretrained_names_the_same_weights(before, after):
    assert run(f"{TV}tv.models.{before}") == (["warning"], lines(f"{TV}tv.models.{after}"))


def test_pretrained_stays_where_the_weights_are_not_known_or_too_new():
    for call, floor in [("quantization.resnet50", None), ("resnet50", "1.11")]:
        text = f"{TV}tv.models.{call}(pretrained=True)"
        assert run(text, floor) == (["note"], lines(text))


@pytest.mark.parametrize(
    ("steps", "floor", "levels"),
    [
        ("T.ToTensor(), T.Resize(2)", "2.1", ["warning"]),
        ("T.ToTensor(), T.Resize(2)", "2.2", []),
        ("T.ToTensor(), T.Resize(2)", None, []),
        ("T.Resize(2), T.ToTensor()", "2.1", []),
        ("T.ToTensor(), T.ToPILImage(), T.Resize(2)", "2.1", []),
        ("T.ToTensor(), T.Resize(2, T.InterpolationMode.NEAREST)", "2.1", []),
        (
            "T.functional.resize(torch.ones(1), 2), T.functional.resize(image, 2)",
            "2.1",
            ["warning"],
        ),
    ],
)
def test_a_resized_tensor_is_reported_to_older_projects(steps, floor, levels):
    assert run(f"import torch, torchvision.transforms as T|[{steps}]", floor)[0] == levels


def test_audio_files_need_torchcodec(project):
    project.write({"src/a.py": lines("import torchaudio|torchaudio.load(a)|torchaudio.save(a)")})
    assert [finding["line"] for finding in project.report("check")["findings"]] == [2]
    project.write({"requirements.txt": "torchcodec\n"})
    assert project.report("check")["findings"] == []
