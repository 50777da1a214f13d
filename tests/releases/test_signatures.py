"""What the shipped index says of signatures, results, bases and instance attributes."""

import pytest

from migrate.core.version import TorchVersion
from migrate.releases import index, shards
from migrate.releases.facts import DETAILS_PREFIX, Kind
from migrate.releases.parameters import Binding, Parameter, ParameterKind, Result, ResultKind
from migrate.releases.sets import EVERY, NEWEST, UNKNOWN, before, since
from migrate.releases.signature_text import format_result, format_signatures, parse_signatures

V = TorchVersion.parse
PLATEAU = "optim.lr_scheduler.ReduceLROnPlateau"
DDP = "nn.parallel.DistributedDataParallel"


def signatures(name, release):
    return index.signatures(f"torch.{name}", release)


def positional(name, release):
    [signature] = signatures(name, release)
    return [parameter.name for parameter in signature.parameters if parameter.has_position]


def parameter(name, parameter_name, release):
    by_name = {one.name: one for one in signatures(name, release)[0].parameters}
    return by_name[parameter_name]


@pytest.mark.parametrize(
    ("name", "position", "old", "new", "release"),
    [
        (PLATEAU, 4, "verbose", "threshold", "1.7"),
        (DDP, 5, "process_group", "init_sync", "2.7"),
        ("nn.LayerNorm", 3, "device", "bias", "2.1"),
    ],
)
def test_a_position_changed_hands(name, position, old, new, release):
    assert positional(name, V(release).previous)[position] == old
    for later in since(V(release)):
        assert positional(name, later)[position] == new


@pytest.mark.parametrize(
    ("name", "option", "release"),
    [("autograd.gradcheck", "eps", "1.10"), ("onnx.export", "verbose", "2.5")],
)
def test_an_option_became_keyword_only(name, option, release):
    assert option in positional(name, V(release).previous)
    for later in since(V(release)):
        assert parameter(name, option, later).kind is ParameterKind.KEYWORD_ONLY


def test_parameters_became_required():
    assert parameter("linspace", "steps", V("1.10")).default is not None
    for release in since(V("1.11")):
        assert parameter("linspace", "steps", release).default is None
    assert positional("nn.Conv2d._conv_forward", V("1.7")) == ["input", "weight"]
    for release in since(V("1.8")):
        assert positional("nn.Conv2d._conv_forward", release) == ["input", "weight", "bias"]


@pytest.mark.parametrize("name", ["utils.data.Sampler", "utils.data.Sampler.__init__"])
def test_a_class_that_lost_its_constructor_takes_nothing(name):
    assert parameter(name, "data_source", V("2.0")).default is None
    assert parameter(name, "data_source", V("2.9")).default == "None"
    for release in since(V("2.10")):
        assert positional(name, release) == []


def test_stft_gained_return_complex():
    assert "return_complex" not in positional("stft", V("1.6"))
    assert parameter("stft", "return_complex", NEWEST).default == "None"


@pytest.mark.parametrize("release", sorted(EVERY))
def test_a_function_and_its_method_have_their_own_overloads(release):
    def shapes(name):
        overloads = signatures(name, release)
        return [([one.name for one in each.parameters], each.is_deprecated) for each in overloads]

    assert shapes("Tensor.add_") == [(["other", "alpha"], False), (["alpha", "other"], True)]
    assert shapes("add") == [
        (["input", "other", "alpha", "out"], False),
        (["input", "alpha", "other", "out"], True),
    ]
    assert release in index.keyword("torch.add", "out").present
    assert release in index.keyword("torch.Tensor.add", "out").absent


def test_the_fields_of_a_parameter():
    assert signatures("Tensor.add_", NEWEST)[0].parameters == (
        Parameter("other", type="Tensor", aliases=("x2",)),
        Parameter("alpha", ParameterKind.KEYWORD_ONLY, "1", "Scalar"),
    )
    assert parameter("optim.Adam", "betas", NEWEST) == Parameter("betas", default="(0.9, 0.999)")
    assert parameter("cuda.amp.autocast", "dtype", NEWEST).default == "torch.float16"
    assert parameter("distributed.all_reduce", "op", NEWEST).default == "..."


@pytest.mark.parametrize(
    ("name", "release", "names"),
    [
        ("solve", "1.7", ["input", "A"]),
        ("linalg.solve", "2.16", ["A", "B"]),
        ("rfft", "1.7", ["input", "signal_ndim", "normalized", "onesided"]),
        ("fft.rfft", "2.16", ["input", "n", "dim", "norm"]),
        ("_foreach_abs", "2.16", ["self"]),
        ("foreach.abs", "2.16", ["inputs"]),
        ("nn.functional.linear", "2.16", ["input", "weight", "bias"]),
        ("nn.functional.adaptive_max_pool2d", "2.16", ["input", "output_size", "return_indices"]),
        ("Tensor.dim", "1.0", []),
        ("Tensor.new_tensor", "1.0", ["data"]),
        ("optim.SGD.zero_grad", "2.16", ["set_to_none"]),
        ("distributed.FileStore", "2.16", ["file_name", "world_size"]),
        ("nn.Embedding.from_pretrained", "1.0", ["embeddings", "freeze", "sparse"]),
    ],
)
def test_positions(name, release, names):
    assert positional(name, V(release)) == names


def test_loose_ints():
    assert any(overload.takes_loose_ints for overload in signatures("Tensor.view", NEWEST))
    assert not any(overload.takes_loose_ints for overload in signatures("reshape", NEWEST))


@pytest.mark.parametrize(
    "name", ["nn.Lienar", "nn", "jit.script", "device", "Tensor.new", "Tensor.T", "Size.__init__"]
)
def test_no_known_signature(name):
    assert signatures(name, NEWEST) == ()


def test_a_release_beyond_the_index_is_unknown():
    later = TorchVersion(9, 0)
    assert signatures("add", later) == index.bases("torch.nn.Linear", later) == ()
    assert index.returns("torch.add", later) is None
    assert index.is_subclass("torch.nn.Linear", "torch.nn.Module", later) is None


@pytest.mark.parametrize(
    ("name", "binding"),
    [
        ("nn.Linear.forward", Binding.INSTANCE),
        ("Tensor.add_", Binding.INSTANCE),
        ("nn.Embedding.from_pretrained", Binding.CLASS),
        ("autograd.Function.forward", Binding.STATIC),
        ("add", None),
        ("Tensor.T", None),
    ],
)
def test_binding(name, binding):
    assert index.binding(f"torch.{name}", NEWEST) is binding


@pytest.mark.parametrize(
    ("name", "release", "result"),
    [
        ("add", "1.0", "tensor"),
        ("Tensor.to", "2.16", "tensor"),
        ("Tensor.float", "2.16", "tensor"),
        ("nn.functional.relu", "1.4", "tensor"),
        ("nn.functional.relu", "2.16", "tensor"),
        ("sort", "1.0", "tuple 2"),
        ("sort", "2.16", "tuple 2 values indices"),
        ("solve", "1.7", "tuple 2 solution LU"),
        ("linalg.qr", "2.16", "tuple 2 Q R"),
        ("Tensor.chunk", "2.16", "tensors"),
        ("equal", "2.16", "bool"),
        ("Tensor.numel", "2.16", "int"),
        ("Tensor.q_scale", "2.16", "float"),
        ("Tensor.item", "2.16", "other"),
        ("Tensor.size", "2.7", "other"),
        ("Tensor.size", "2.16", "other"),
        ("result_type", "2.16", "other"),
        ("Tensor.T", "2.16", "property tensor"),
        ("nn.Parameter.data", "1.0", "property tensor"),
        ("Tensor.grad", "2.16", "property tensor?"),
        ("Tensor.shape", "2.16", "property other"),
    ],
)
def test_returns(name, release, result):
    assert format_result(index.returns(f"torch.{name}", V(release))) == result


@pytest.mark.parametrize("name", ["max", "where", "nonzero", "unique", "nn.Linear", "load"])
def test_no_one_result(name):
    assert index.returns(f"torch.{name}", NEWEST) is None


def test_each_overload_has_its_result():
    pair = Result(ResultKind.TUPLE, 2, ("values", "indices"))
    tensor = Result(ResultKind.TENSOR)
    results = [overload.result for overload in signatures("Tensor.max", NEWEST)]
    assert results == [tensor, tensor, pair]


def test_bases():
    assert index.bases("torch.nn.Conv2d", NEWEST) == (
        "torch.nn.modules.conv._ConvNd",
        "torch.nn.Module",
    )
    assert index.bases("torch.utils.data.TensorDataset", NEWEST) == (
        "torch.utils.data.Dataset",
        "typing.Generic",
    )
    assert index.bases("torch.nn.Module", NEWEST) == index.bases("torch.add", NEWEST) == ()


@pytest.mark.parametrize(
    ("cls", "base", "release", "answer"),
    [
        ("nn.Linear", "torch.nn.modules.module.Module", "1.0", True),
        ("nn.modules.linear.Linear", "torch.nn.Linear", "2.16", True),
        ("nn.Module", "torch.nn.Linear", "2.16", False),
        ("optim.lr_scheduler.StepLR", "torch.optim.lr_scheduler._LRScheduler", "1.13", True),
        ("optim.lr_scheduler.StepLR", "torch.optim.lr_scheduler._LRScheduler", "2.0", False),
        (PLATEAU, "torch.optim.lr_scheduler.LRScheduler", "2.0", False),
        (PLATEAU, "torch.optim.lr_scheduler.LRScheduler", "2.16", True),
        (PLATEAU, "torch.optim.lr_scheduler.LRScheduler", "1.13", None),
        ("FloatTensor", "torch.Tensor", "2.16", False),
        ("Size", "builtins.tuple", "2.16", True),
        ("Size", "collections.abc.Sequence", "2.16", None),
        ("utils.tensorboard.SummaryWriter", "torch.nn.Module", "2.16", None),  # it was only read
        ("add", "torch.nn.Module", "2.16", None),
    ],
)
def test_is_subclass(cls, base, release, answer):
    assert index.is_subclass(f"torch.{cls}", base, V(release)) is answer


@pytest.mark.parametrize(
    ("cls", "attribute"),
    [
        ("nn.Linear", "weight"),
        ("nn.Linear", "_parameters"),
        ("nn.Linear", "forward"),
        ("nn.BatchNorm2d", "running_mean"),
        ("optim.Adam", "param_groups"),
        ("optim.lr_scheduler.StepLR", "base_lrs"),
        ("distributions.Normal", "_batch_shape"),
    ],
)
def test_instances_always_had(cls, attribute):
    assert index.has_instance_attribute(f"torch.{cls}", attribute).present == EVERY


@pytest.mark.parametrize(
    ("cls", "attribute", "release"),
    [
        (PLATEAU, "is_better", "2.9"),
        ("nn.LSTMCell", "check_forward_input", "1.9"),
        (DDP, "_sync_params", "1.11"),
        ("optim.lr_scheduler.StepLR", "verbose", "2.7"),
    ],
)
def test_instances_lost(cls, attribute, release):
    answer = index.has_instance_attribute(f"torch.{cls}", attribute)
    assert V(release).previous in answer.present
    assert answer.absent >= since(V(release))


def test_instances_gained():
    answer = index.has_instance_attribute("torch.optim.Adam", "_optimizer_step_pre_hooks")
    assert (answer.present, answer.absent) == (since(V("2.0")), before(V("2.0")))


@pytest.mark.parametrize(("cls", "attribute"), [("nn.Linear", "mine"), ("nn.Lienar", "weight")])
def test_an_attribute_that_no_release_had_is_unknown(cls, attribute):
    assert index.has_instance_attribute(f"torch.{cls}", attribute) == UNKNOWN


def test_every_signature_reads_back_as_it_was_written():
    count = 0
    for number, first_owner in enumerate(shards.MANIFEST["shards"]):
        if not first_owner.startswith(DETAILS_PREFIX):
            continue
        for lines in shards.read_shard(shards.FOLDER, number).values():
            for cells in shards.split_members(lines).values():
                for kind, detail in shards.parse_facts(cells):
                    if kind is Kind.SIGNATURES:
                        written = format_signatures(parse_signatures(detail))
                        # A parameter that follows one with a default is read as having one.
                        assert written.replace("=...", "") == detail.replace("=...", "")
                        assert written.count("=...") >= detail.count("=...")
                        count += 1
    assert count > 50_000
