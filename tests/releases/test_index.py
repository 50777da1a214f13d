"""What the shipped index says. The expectations were read in torch's wheels, or run on 2.16."""

import gzip
import subprocess
import sys

import pytest

from migrate.core.version import TorchVersion
from migrate.releases import index, shards
from migrate.releases.sets import EVERY, NEWEST, OLDEST, UNKNOWN, Presence, before, since

V = TorchVersion.parse
MODERN = since(V("1.13"))


def ask(question):
    """`a.b` is a name, `a.b(c=)` a keyword, `<a/b.h>` a header and `#A` a macro."""
    if question.startswith("<"):
        return index.header(question.strip("<>"))
    if question.startswith("#"):
        return index.macro(question[1:])
    dotted, _, keyword = f"torch.{question}".removesuffix("=)").partition("(")
    return index.keyword(dotted, keyword) if keyword else index.name(dotted)


def test_no_release_is_missing():
    assert (V("1.0"), V("2.16")) <= (OLDEST, NEWEST)
    assert all(release.previous in EVERY for release in EVERY - {OLDEST})
    assert since(V("2.4")) | before(V("2.4")) == EVERY
    assert min(since(V("2.4"))) == V("2.4")
    assert max(before(V("2.0"))) == V("1.13")
    assert index.name("torch.zeros") == Presence(EVERY, frozenset())


GONE = {
    "1.9": ["_six.container_abcs", "autograd.gradcheck.zero_gradients"],
    "1.8": ["rfft", "irfft"],
    "1.11": ["<ATen/CUDAGeneratorImpl.h>", "<THC/THC.h>", "<TH/TH.h>", "#THCudaCheck"],
    "1.13": ["<c10d/ProcessGroup.hpp>"],
    "2.0": ["distributed.Backend.TCP", "utils.cpp_extension.BUILD_SPLIT_CUDA", "_six"],
    "2.1": ["<ATen/SparseTensorUtils.h>"],
    "2.2": ["distributed.broadcast_multigpu", "<c10/util/variant.h>"],
    "2.3": ["#C10_FALLTHROUGH", "_utils._accumulate"],
    "2.4": [
        "distributed.pipeline",
        "distributed.pipeline.sync.Pipe",
        "autograd.function.traceable",
        "autograd.Function.is_traceable",
        "nested.as_nested_tensor(tensor_list=)",
        "distributed.elastic.agent.server.api.log",
    ],
    "2.5": ["utils.data.dataset.T_co"],
    "2.6": ["utils.cpp_extension.include_paths(cuda=)", "<torch/linalg.h>"],
    "2.7": ["serialization.FILE_LIKE", "optim.lr_scheduler.StepLR(verbose=)"],
    "2.16": ["jit.script", "jit.script_method", "jit.trace", "jit.save", "jit.load"],
}
CAME = {
    "2.1": ["compiler.disable"],
    "2.3": ["nn.attention.sdpa_kernel", "<ATen/DeviceAccelerator.h>", "#AT_DISPATCH_V2"],
    "2.4": ["nn.RMSNorm", "distributed.pipelining", "amp.custom_fwd"],
    "2.5": ["optim.Adafactor", "<c10/core/CachingDeviceAllocator.h>"],
    "2.6": ["accelerator", "utils.cpp_extension.include_paths(device_type=)"],
    "2.15": ["foreach.add"],
}


def rows(table):
    return [(question, V(release)) for release in table for question in table[release]]


@pytest.mark.parametrize(("question", "release"), rows(GONE))
def test_gone(question, release):
    answer = ask(question)
    assert release.previous in answer.present
    assert since(release) <= answer.absent


@pytest.mark.parametrize(("question", "release"), rows(CAME))
def test_came(question, release):
    answer = ask(question)
    assert answer.present == since(release)
    assert before(release) & MODERN <= answer.absent


def test_a_name_that_came_back():
    answer = ask("distributed.tensor.parallel.SequenceParallel")
    assert answer.present == {V("2.1")} | since(V("2.3"))
    assert V("2.2") in answer.absent


@pytest.mark.parametrize(
    "question",
    [
        "nn.Linear.forward",
        "nn.functional.torch.nn.Linear",
        "optim.AdamW.step",  # it left the class for a base
        "nn.MSELoss.__init__",
        "nn.Linear.__name__",
        "Tensor.sum",
        "distributed.group.WORLD",  # from a metaclass
        "autograd.Variable._execution_engine",
        "distributed.ReduceOp.SUM",
        "FloatTensor.dtype",
        "autograd.gradcheck.GradcheckError",  # a function hides the module
        "utils.cpp_extension.BuildExtension",  # from __getattr__
        "backends.cudnn.benchmark",
        "_VF.lstm",
        "distributed.ProcessGroupNCCL",  # only in a CUDA build
        "_C._cuda_getDeviceCount",
        "cuda.HalfTensor",
        "utils.tensorboard.SummaryWriter.add_scalar",  # it needs another package
        "utils.tensorboard.SummaryWriter(log_dir=)",
        "distributed._shard.checkpoint.metadata.Metadata",  # the package stands for another
        "__version__",
        "__file__",
        "cat(axis=)",
        "sum(keepdims=)",
        "mul(x1=)",
        "linalg.norm(axis=)",
        "max(other=)",
        "Tensor.to(device=)",
        "Tensor.new(cdata=)",  # only a hidden overload takes it
        "distributed.TCPStore(world_size=)",
        "<ATen/cuda/CUDAConfig.h>",
        "<torch/fft.h>",
        "<torch/csrc/api/include/torch/fft.h>",
        "#C10_LIKELY",
    ],
)
def test_in_every_modern_release(question):
    assert ask(question).present >= MODERN


@pytest.mark.parametrize(
    "question",
    [
        "nn.Lienar",
        "cdua.synchronize",
        "nn.Linear.weight",  # only an instance has it
        "Tensor.summ",
        "autograd.gradcheck.nothing",
        "_dynamo.config.no_such_key",
        "utils.ffi",  # the file is there, and only raises
        "nn.functional.softmax(axis=)",
        "cat(axes=)",
        "nn.Linear(size=)",
    ],
)
def test_in_no_release(question):
    answer = ask(question)
    assert not answer.present
    assert answer.absent >= MODERN


@pytest.mark.parametrize(
    "question",
    [
        "npu.synchronize",
        "backends.mlu",
        "Tensor.is_musa",
        "xpu.optimize",
        "distributed.ProcessGroupHCCL",
        "distributed.Backend.MINE",  # register_backend adds it
        "distributed.ProcessGroupMPI",  # only in a build from source
        "distributed.group.WORLD.size",
        "ops.mine.pool.default",
        "classes.mine.Queue",
        "backends.cuda.matmul.anything",
        "version.anything",
        "_C._bound_by_another_build",
        "zeros.anything",
        "Tensor.__from_a_later_python__",
        "load(encoding=)",
        "cuda.memory._record_memory_history(trace_alloc_record_context=)",
        "nn.Lienar(bias=)",
        "<ATen/native/npu/Tiles.h>",
        "<pybind11/pybind11.h>",
        "#TORCH_EXTENSION_NAME",
        "#CHECK_EQ",
    ],
)
def test_never_absent(question):
    answer = ask(question)
    assert not answer.absent & since(V("2.1"))
    assert NEWEST in answer.unknown


def test_a_decorator_that_passes_keywords_on_untouched_is_seen_through():
    assert ask("distributed.all_reduce(async_op=)").present >= since(V("2.2"))
    assert not ask("distributed.all_reduce(async_op=)").absent
    assert ask("distributed.all_reduce(asynchronous=)").absent >= since(V("2.2"))


@pytest.mark.parametrize("dotted", ["", "numpy.zeros", "torchvision", ".torch"])
def test_other_packages_are_unknown(dotted):
    assert index.name(dotted) == index.module(dotted) == index.keyword(dotted, "a") == UNKNOWN
    assert index.moved_to(dotted) is index.public_twin(dotted) is None


def test_modules():
    assert index.module("torch.nn.functional").present == EVERY
    assert index.module("torch.autograd.gradcheck").present == EVERY
    assert index.module("torch._C._nn").present >= MODERN
    assert index.module("torch.distributed._shard.checkpoint.metadata").present >= MODERN
    assert index.module("torch.distributed.pipeline.sync").absent >= since(V("2.4"))
    assert index.module("torch.nn.Linear").absent == EVERY
    assert index.module("torch.nn.functional.torch").absent == EVERY
    assert index.module("torch.npu.amp") == UNKNOWN


@pytest.mark.parametrize(
    ("name", "release"),
    [
        ("solve", "1.12"),
        ("eig", "1.13"),
        ("lstsq", "1.13"),
        ("matrix_rank", "1.13"),
        ("symeig", "2.0"),
        ("Tensor.symeig", "2.0"),
        ("qr", "2.14"),
        ("cholesky", "2.14"),
    ],
)
def test_stubs(name, release):
    assert index.stubs(f"torch.{name}") == since(V(release))
    assert index.name(f"torch.{name}").present >= since(V(release))


@pytest.mark.parametrize("name", ["nn.Module.forward", "optim.Optimizer.step", "autograd.variable"])
def test_no_stub(name):
    assert not index.stubs(f"torch.{name}")


@pytest.mark.parametrize(
    ("name", "release"),
    [
        ("cuda.amp.autocast", "2.4"),
        ("cuda.amp.GradScaler", "2.4"),
        ("cuda.amp.custom_fwd", "2.4"),
        ("utils._pytree._register_pytree_node", "2.2"),
        ("has_cuda", "2.1"),
        ("nn.utils.weight_norm", "2.1"),
        ("range", "1.0"),
    ],
)
def test_deprecated(name, release):
    assert index.deprecated(f"torch.{name}") == since(V(release))


@pytest.mark.parametrize(
    "name", ["autograd.Function", "load", "nn.functional.softmax", "jit.ignore"]
)
def test_not_deprecated(name):
    assert not index.deprecated(f"torch.{name}")


def test_script_warns_before_it_goes():
    warns = index.deprecated("torch.jit.script")
    assert {V("2.13"), V("2.15")} <= warns
    assert not {V("2.9"), V("2.16")} & warns


def test_some_warn_without_a_call():
    assert NEWEST in index.warns_when_read("torch.has_cuda")
    assert NEWEST in index.warns_when_read("torch.distributed._shard.checkpoint.FileSystemReader")
    assert not index.warns_when_read("torch.cuda.amp.autocast")


def test_config_modules():
    assert index.is_config("torch._dynamo.config")
    assert index.is_config("torch._inductor.config.triton")
    assert NEWEST in ask("_inductor.config.triton.cudagraphs").present
    for other in ("torch.backends.cudnn", "torch.nn", "torch._dynamo.config.verbose", "torch.no"):
        assert not index.is_config(other)


def test_members():
    assert {"Linear", "functional"} <= {*index.members("torch.nn")}
    assert {"forward", "state_dict"} <= {*index.members("torch.nn.Linear")}
    assert "script" not in index.members("torch.jit")
    assert not index.members("torch.nn.Lienar")


@pytest.mark.parametrize(
    ("private", "public"),
    [
        ("_C.Tag", "torch.Tag"),
        ("_C.Tag.pointwise", "torch.Tag.pointwise"),
        ("_library.infer_schema.infer_schema", "torch.library.infer_schema"),
        ("utils.data._utils.worker.get_worker_info", "torch.utils.data.get_worker_info"),
        ("_dynamo.reset", None),  # compiler.reset only calls it
        ("nn.modules.linear.Linear", None),
    ],
)
def test_public_twin(private, public):
    assert index.public_twin(f"torch.{private}") == public


@pytest.mark.parametrize(
    ("gone", "guess"),
    [
        ("utils.data.dataset.T_co", "torch.utils.data.dataset._T_co"),
        (
            "cuda.amp.grad_scaler._refresh_per_optimizer_state",
            "torch.amp.grad_scaler._refresh_per_optimizer_state",
        ),
        ("distributed.broadcast_multigpu", None),
        ("nn.Lienar", None),
        ("nn.Linear", None),
    ],
)
def test_moved_to(gone, guess):
    assert index.moved_to(f"torch.{gone}") == guess


@pytest.mark.parametrize(
    ("gone", "guess"),
    [
        ("ATen/CUDAGeneratorImpl.h", "ATen/cuda/CUDAGeneratorImpl.h"),
        ("c10d/ProcessGroup.hpp", "torch/csrc/distributed/c10d/ProcessGroup.hpp"),
        ("ATen/SparseTensorUtils.h", "ATen/native/SparseTensorUtils.h"),
        ("c10/util/variant.h", None),
        ("ATen/ATen.h", None),
    ],
)
def test_moved_header(gone, guess):
    assert index.moved_header(gone) == guess


def test_what_changed():
    assert "c10/util/variant.h" in index.changed_headers()
    assert "ATen/ATen.h" not in index.changed_headers()
    assert "C10_FALLTHROUGH" in index.changed_macros()
    assert "AT_ERROR" not in index.changed_macros()


def test_the_data_fits_in_5_mb_and_holds_no_prose():
    files = sorted(shards.FOLDER.glob("*.gz"))
    assert sum(file.stat().st_size for file in files) < 5_000_000
    for file in files:
        assert b" is not " not in gzip.decompress(file.read_bytes())


def test_a_question_opens_few_shards():
    program = (
        "from migrate.releases import index, shards\n"
        "index.keyword('torch.nn.Linear', 'bias')\n"
        "print(shards._shard.cache_info().currsize)"
    )
    opened = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert 1 <= int(opened.stdout) <= 4
