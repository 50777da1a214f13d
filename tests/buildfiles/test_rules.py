"""In a text here, «old|new» is an error and its fix, and `# note` marks a line with a note."""

# ruff: noqa: E501  (one case to a line)

import random
import re
import subprocess

import pytest

from migrate.buildfiles.rules import old_gpu_target, pinned_cpp_standard
from migrate.core.edit import Edit
from migrate.core.finding import Fix
from migrate.run.buffers import Buffer

FIND = "cmake_minimum_required(VERSION 3.18)\nproject(p CXX)\nfind_package(Torch REQUIRED)\n"
HEADERS_ONLY = (
    "add_library(op op.cpp)\ntarget_include_directories(op PRIVATE ${TORCH_INCLUDE_DIRS})\n"
)
LINKED = 'add_library(op op.cpp)\ntarget_link_libraries(op "${TORCH_LIBRARIES}")\n'
WITH_TORCH = "INCLUDES = -I$(TORCH_HOME)/include\n"
SOURCES = {
    "op.cpp": '#include "op.h"\n',
    "op.h": "#include <ATen/ATen.h>\n",
    "src/deep/kernel.cu": "#include <ATen/ATen.h>\n",
    "plain.cpp": "int main() {}\n",
    "plain.cu": "",
}
CMAKE = [
    "set(CMAKE_CXX_STANDARD «14|20»)\n" + HEADERS_ONLY,
    "set(CMAKE_CXX_STANDARD 14)\n" + LINKED,
    "set(CMAKE_CXX_STANDARD 20)\n" + HEADERS_ONLY,
    'SET(CMAKE_CXX_STANDARD "«17|20»" CACHE STRING "14 at least")\n' + HEADERS_ONLY,
    "set(STD «14|20»)\nset(CMAKE_CXX_STANDARD ${STD})\nset(COUNT 14)\n" + HEADERS_ONLY,
    'set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -std=gnu++«1z|20» -O2")\n' + HEADERS_ONLY,
    'set(CMAKE_CXX_FLAGS "-std=c++14")\n' + LINKED,
    LINKED + "target_compile_options(op PRIVATE -std=c++«14|20»)\n",
    HEADERS_ONLY + "target_compile_features(op PRIVATE cxx_std_«17|20»)\n",
    HEADERS_ONLY + "set_property(TARGET op PROPERTY CXX_STANDARD «14|20»)\n",
    HEADERS_ONLY + "set_target_properties(op PROPERTIES VERSION 14 CXX_STANDARD «14|20»)\n",
    "set(CMAKE_CXX_STANDARD 14)\n"
    + HEADERS_ONLY
    + "set_property(TARGET op PROPERTY CXX_STANDARD 20)",
    LINKED + "add_executable(tool plain.cpp)\nset_property(TARGET tool PROPERTY CXX_STANDARD 11)",
    "set(CMAKE_CXX_STANDARD 14)\n"
    + LINKED
    + "add_executable(b op.cpp)\ntarget_link_libraries(b op)",
    "set(CMAKE_CXX_STANDARD 14)  # note\nadd_executable(b op.cpp)\ntarget_link_libraries(b Vision::Vision)",
    "set(CMAKE_CXX_STANDARD «14|20»)\ninclude_directories(${TORCH_INCLUDE_DIRS})\n"
    + LINKED
    + "add_executable(b op.cpp)",
    "set(CMAKE_CXX_STANDARD 20)\n"
    + HEADERS_ONLY
    + "target_compile_features(op PRIVATE cxx_std_14)",
    "set(ALL 35 80)\nforeach(n ${ALL})\nif(n IN_LIST WANTED)\nlist(APPEND CUDA_NVCC_FLAGS -arch=sm_${n})\nendif()\nendforeach()",
    "set(CMAKE_CXX_STANDARD «14|20»)\ninclude_directories(${TORCH_INCLUDE_DIRS})\nmy_library(a)",
    "set(CMAKE_CXX_STANDARD 14)  # note\nmy_library(a)",
    "set(CMAKE_CUDA_STANDARD «17|20»)\nfile(GLOB_RECURSE KERNELS src/*.cu)\n" + LINKED,
    "set(CMAKE_CUDA_STANDARD 17)\nadd_library(kernels plain.cu)\n" + LINKED,
    "set(CMAKE_CXX_STANDARD 14)\nif(Torch_VERSION VERSION_GREATER_EQUAL 2.1)\n"
    "set(CMAKE_CXX_STANDARD 20)\nendif()\n" + HEADERS_ONLY,
    "if(NOT (${Torch_VERSION} VERSION_LESS 2.1))\nset(CMAKE_CXX_STANDARD «17|20»)\nelse()\n"
    "set(CMAKE_CXX_STANDARD 14)\nendif()\n" + HEADERS_ONLY,
    "if(MSVC)\nadd_compile_options(/std:c++«17|20»)\nendif()\n" + HEADERS_ONLY,
    '#[[ set(CMAKE_CXX_STANDARD 14)\n]]\nmessage("-std=c++14 (sm_50")\n'
    'check_cxx_compiler_flag("-std=c++14" HAS)\n' + HEADERS_ONLY,
    "set(CMAKE_CUDA_ARCHITECTURES «60 |»«70-real |»75 86« 101|»)",
    'set(CMAKE_CUDA_ARCHITECTURES "«52;|»80;75«;61|»" CACHE STRING "not 35")',
    'set(CMAKE_CUDA_ARCHITECTURES "«52;|»«61|75»")',
    'set(CMAKE_CUDA_ARCHITECTURES\n«  "60"\n|»  "75"  # Turing\n«  70\n|»)',
    'set(ENV{TORCH_CUDA_ARCH_LIST} "«Pascal |»«7.0|7.5+PTX» 8.0+PTX")',
    "set(GPUS 75)\n«list(APPEND GPUS 50)\n|»set_property(TARGET a PROPERTY CUDA_ARCHITECTURES ${GPUS})",
    "set(GPUS «35|75» 80)\nforeach(n IN LISTS GPUS)\nlist(APPEND CUDA_NVCC_FLAGS -arch=sm_${n})\nendforeach()",
    'set(CUDA_NVCC_FLAGS -arch=sm_80« "-gencode" "arch=compute_50,code=sm_50"|»)',
    'set(CUDA_NVCC_FLAGS "-O2;«-gencode;arch=compute_50,code=sm_50;|»-arch=sm_80")',
    'set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -arch=sm_75« -gencode=arch=compute_61,code=\\"sm_61,compute_61\\"|»")',
    'add_compile_options(«"SHELL:-gencode arch=compute_50,code=sm_50" |»-arch=sm_80)',
    "if(CUDA_VERSION VERSION_LESS 11.0 AND WIDE)\nlist(APPEND CMAKE_CUDA_ARCHITECTURES 35)\nendif()",
    "if(HAS_CUDA_11)\nlist(APPEND CMAKE_CUDA_ARCHITECTURES 35)  # note\nendif()",
    "list(REMOVE_ITEM CMAKE_CUDA_ARCHITECTURES 35)\nset(KNOWN sm_35 50)",
    'set(TORCH_CUDA_ARCH_LIST "«6.0;|»«7.0+PTX;7.5|7.5+PTX»;8.6")',
    "set(CMAKE_CUDA_ARCHITECTURES «60-real|75»)",
    "set(CMAKE_CUDA_ARCHITECTURES\n  75  # not continued \\\n«  70\n|»)",
    "set(CMAKE_CUDA_ARCHITECTURES 80-real «60-virtual|75-virtual»« 101-real|»)",
    "set(CUDA_NVCC_FLAGS -std c++«14|20»)\nadd_library(k src/deep/kernel.cu)",
]
MAKE = [
    "CXXFLAGS := -O2 -std=c++«14|20» $(INCLUDES)  # -std=c++11 is too old",
    "STD ?= «17|20»\nall:\n\tg++ -std=c++$(STD) $(INCLUDES) a.cpp",
    "STD = c++«11|20»\nall:\n\t@echo -std=c++11\n\tg++ -std=$(STD) $(INCLUDES) a.cpp",
    "FLAGS = -std=c++14\nFLAGS = -std=c++20\nall:\n\tg++ $(FLAGS) $(INCLUDES) a.cpp",
    "op.o: CXXFLAGS += -std=c++«14|20»",
    "TOOL = -std=c++11  # note\nt:\n\tg++ $(TOOL) plain.cpp\nop:\n\tg++ $(INCLUDES) op.cpp",
    "FLAGS := $(filter-out -std=c++14,$(FLAGS))\n$(info -arch=sm_35)",
    "define build\n\tg++ -std=c++«14|20» $(INCLUDES) $(1)\nendef",
    "G = «-gencode arch=compute_61,code=sm_61 |»-gencode arch=compute_86,code=sm_86",
    "G = -O2 \\\n«\t-gencode arch=compute_50,code=sm_50 \\\n|»\t-gencode arch=compute_80,code=sm_80\nA = 1",
    "G = -arch=sm_75« \\\n    -gencode=arch=compute_70,code=[sm_70,compute_70]|»\nA = 1",
    "G = «-gencode arch=compute_35,code=sm_35 \\\n\t|»«-gencode arch=compute_50,code=sm_50 \\\n\t|»-arch=sm_80",
    "«G += -gencode arch=compute_35,code=sm_35\n|»G += -arch=sm_80",
    "all:\n\tnvcc -c k.cu «-arch sm_52|-arch sm_75» -o k.o",
    "SMS ?= «50 |»«70|75» 80\n$(foreach sm,$(SMS),$(eval G += -gencode arch=compute_$(sm),code=sm_$(sm)))",
    "ARCH=«sm_52|sm_75»\nall:\n\tnvcc -arch=$(ARCH) k.cu",
    'all:\n\tTORCH_CUDA_ARCH_LIST="«6.0;|»8.0" python setup.py build',
    "ifeq ($(CUDA_MAJOR),11)\nG += -arch=sm_35  # note\nendif",
    "G = -gencode arch=«compute_61,code=sm_61|compute_75,code=[sm_75,compute_75]»",
    "G = -arch=«compute_60|compute_75» -code=«sm_60|sm_75» -O2",
    "G = «-arch=sm_50|-arch=sm_75»\nifdef NEW\nG += -gencode arch=compute_80,code=sm_80\nendif",
    "A =« -gencode arch=compute_50,code=sm_50|»\nB = -arch=sm_80\nall:\n\tnvcc $(A) $(B) k.cu",
    "all:\n\tnvcc --std c++«14|20» $(INCLUDES) k.cu",
]
EVERY_CASE = [("CMakeLists.txt", FIND + text) for text in CMAKE]
EVERY_CASE += [("Makefile", WITH_TORCH + text) for text in MAKE]


def side(text, number):
    return re.sub(r"(?s)«(.*?)\|(.*?)»", lambda choice: choice[number + 1], text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(("name", "text"), EVERY_CASE, ids=range(len(EVERY_CASE)))
def test_case(project, name, text, newline):
    before, after = (side(text, number).replace("\n", newline) for number in (0, 1))
    project.write({**SOURCES, name: before})
    report = project.report("repair", name)
    levels = [found["level"] for found in report["findings"]]
    assert (report["errors"], project.read(name)) == ([], before)
    assert levels == ["error"] * text.count("«") + ["note"] * text.count("# note")
    result = project.run("repair", name, "--unsafe-fixes")
    assert (result.exit_code, result.stderr, project.read(name)) == (0, "", after)


@pytest.mark.parametrize(
    "flags",
    [
        "-gencode arch=compute_70,code=[sm_70,sm_80]",
        "-arch=compute_60 -code=sm_80",
        "-Xfoo arch=compute_60,code=sm_60",
    ],
)
def test_a_refused_target_that_is_tied_to_others_needs_a_person(project, flags):
    project.write({"Makefile": f"{WITH_TORCH}G = {flags}\n"})
    findings = project.report("repair", "--unsafe-fixes")["findings"]
    assert [(found["level"], found["fix"]) for found in findings] == [("error", None)]


@pytest.mark.parametrize(
    ("files", "flagged"),
    [
        ({"Makefile": "F = -std=c++11 -arch=sm_50\nsetup:\n\tpip install torch  # libtorch"}, []),
        ({"CMakeLists.txt": "set(CMAKE_CXX_STANDARD 11)\nadd_executable(a plain.cpp)"}, []),
        ({"Makefile": "CXXFLAGS = -std=c++11\nop.o: op.cpp"}, ["Makefile"]),
        (
            {
                "Makefile": "CXXFLAGS = -std=c++11 $(shell python -c 'import torch.utils.cpp_extension')"
            },
            ["Makefile"],
        ),
        (
            {"Makefile": f"include mk/flags.mk\n{WITH_TORCH}", "mk/flags.mk": "F = -std=c++11"},
            ["mk/flags.mk"],
        ),
        (
            {
                "CMakeLists.txt": "include(Flags)\nadd_subdirectory(ops)\nadd_subdirectory(zlib)",
                "cmake/Flags.cmake": "set(CMAKE_CXX_STANDARD 14)",
                "ops/CMakeLists.txt": FIND + HEADERS_ONLY,
                "zlib/CMakeLists.txt": "set(CMAKE_CXX_STANDARD 11)\nadd_library(z z.cpp)",
            },
            ["cmake/Flags.cmake"],
        ),
    ],
)
def test_only_a_build_that_uses_torch_is_touched(project, files, flagged):
    project.write(SOURCES | files)
    assert project.flagged("repair") == flagged


def test_the_supported_releases_decide(project):
    text = FIND + "set(CMAKE_CXX_STANDARD 14)\nset(CMAKE_CUDA_ARCHITECTURES 60 80)\n" + LINKED
    project.write({"CMakeLists.txt": text})
    assert project.report("check", "--torch", "2.0")["findings"] == []
    assert project.run("repair", "--torch", "2.4", "--unsafe-fixes").exit_code == 0
    assert project.read("CMakeLists.txt") == text.replace("14", "17")
    findings = project.report("check", "--target-torch", "2.9")["findings"]
    assert [found["level"] for found in findings] == ["note", "error"]


def test_which_commands_read_build_files_and_how_a_finding_is_accepted(project):
    project.write({"Makefile": WITH_TORCH + "CXXFLAGS = -std=c++14"})
    statuses = [project.run(command, ".").exit_code for command in ("py", "cpp", "fix", "check")]
    assert statuses == [0, 1, 1, 1]
    project.write(
        {"Makefile": project.read("Makefile") + "  # migrate: ignore[pinned-cpp-standard]"}
    )
    assert project.report("check")["findings"] == []


@pytest.mark.parametrize(
    ("rule", "sabotage"),
    [
        (pinned_cpp_standard, lambda edit: edit._replace(end=edit.end + 4)),
        (pinned_cpp_standard, lambda edit: edit._replace(text=b"2O")),
        (old_gpu_target, lambda edit: edit._replace(start=edit.start + len("-gencode "))),
        (old_gpu_target, lambda edit: Edit.delete(edit.start, edit.end + 35)),
    ],
)
def test_the_self_check_catches_a_wrong_fix(project, monkeypatch, rule, sabotage):
    class Sabotaged:
        @staticmethod
        def of(edits, *rest):
            return Fix.of(map(sabotage, edits), *rest)

    flags = "-gencode arch=compute_61,code=sm_61 -gencode arch=compute_80,code=sm_80"
    project.write({"Makefile": (text := f"{WITH_TORCH}F = -std=c++14 -O2 {flags}\n")})
    monkeypatch.setattr(rule, "Fix", Sabotaged)
    result = project.run("repair", "--unsafe-fixes")
    assert "would change what the code means" in result.stderr
    assert (result.exit_code, project.read("Makefile")) == (2, text)


def test_cmake_that_does_not_parse_is_one_line(project):
    project.write({"CMakeLists.txt": FIND + 'set(CMAKE_CXX_STANDARD "14)\n'})
    result = project.run("repair")
    assert result.stderr == "error: CMakeLists.txt: a quote or bracket is not closed (line 4)\n"


def damaged(chance, text):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text))
        piece = chance.choice([*"\n\t \"'()[]#\\;=$,:", "\\\n", "#[[", "]]", "if(", "endif()", ""])
        text = text[:at] + piece + text[at + chance.randint(0, 2) :]
    return text


def test_a_damaged_file_is_repaired_or_refused_but_is_no_internal_error(project):
    chance = random.Random(0)
    samples = enumerate(EVERY_CASE * 5)
    project.write({f"{n}/{name}": damaged(chance, side(text, 0)) for n, (name, text) in samples})
    report = project.report("repair", "--unsafe-fixes")
    assert [error for error in report["errors"] if "internal" in error["message"]] == []
    assert report["summary"]["fixed"] > 50
    assert len(report["errors"]) > 20


def test_make_and_cmake_read_the_result_as_it_was_meant(project, tool):
    old = "-gencode arch=compute_50,code=sm_50"
    makefile = f"{WITH_TORCH}G = {old} \\\n  -arch=sm_80 \\\n  {old} {old}\nall:\n\t@echo $(G)\n"
    lists = 'set(TORCH_CUDA_ARCH_LIST "5.0;8.0" 6.1\n  Volta 9.0 7.0)\nmessage("${TORCH_CUDA_ARCH_LIST}")'
    project.write({"Makefile": makefile, "gpus.cmake": lists})
    assert project.run("repair", "--unsafe-fixes").exit_code == 0
    assert subprocess.check_output([tool("make"), "-s"]) == b"-arch=sm_80\n"
    script = [tool("cmake"), "-P", "gpus.cmake"]
    assert subprocess.check_output(script, stderr=subprocess.STDOUT) == b"8.0;7.5+PTX;9.0\n"


@pytest.mark.parametrize(
    "text",
    [
        "STD = 14\nall:\n\t: -std=c++$(STD)'' $(INCLUDES) [$(STD)]\n",
        "F = -O2 \\\n  -std=c++14\nall:\n\t: [$(F)] $(INCLUDES)\n",
        "all:\n\t: $(INCLUDES) -std=c++14\n",
    ],
)
def test_ignoring_in_an_editor_changes_no_value(project, tool, text):
    path = project.root / "Makefile"
    project.write({"Makefile": WITH_TORCH + text})
    before = subprocess.check_output([tool("make")])
    buffer = Buffer(path, {path: WITH_TORCH + text})
    (change,) = buffer.suppress(*buffer.check().diagnostics)
    project.write({"Makefile": change.new})
    assert subprocess.check_output([tool("make")]).split(b"  #")[0].strip() == before.strip()
    assert project.report("check")["findings"] == []


def test_an_editor_writes_no_comment_into_a_define(project):
    path = project.root / "Makefile"
    buffer = Buffer(path, {path: WITH_TORCH + "define F\n-std=c++14\nendef\n"})
    assert "define" in buffer.suppress(*buffer.check().diagnostics).reason


@pytest.mark.parametrize(
    ("head", "is_seen"),
    [
        ("project(p CXX CUDA)\n%s", False),
        ("project(p CXX)\nenable_language(CUDA)\n%s", False),
        ("%sproject(p CXX CUDA)\n", True),
        ("project(p CXX)\n%s", True),
        ("project(p CXX CUDA)\n%sadd_library(first plain.cu)\n", True),
    ],
)
def test_torch_turns_the_architectures_off_unless_cmake_has_used_them(project, head, is_seen):
    setting = "set(GPUS 60)\nset(CMAKE_CUDA_ARCHITECTURES ${GPUS})\n"
    project.write({**SOURCES, "CMakeLists.txt": head % setting + "find_package(Torch)\n" + LINKED})
    assert project.flagged("repair") == ["CMakeLists.txt"] * is_seen


@pytest.mark.parametrize(
    ("before", "after", "is_error"),
    [
        ("set(CMAKE_CXX_STANDARD 17)\n", "", True),
        ("", "set(CMAKE_CXX_STANDARD 17)\n", False),
        ("set(CMAKE_CXX_STANDARD 17)\nset(CMAKE_CUDA_STANDARD 20)\n", "", False),
    ],
)
def test_torch_copies_the_standard_for_nvcc(project, before, after, is_error):
    target = LINKED.replace("op.cpp", "src/deep/kernel.cu")
    project.write({**SOURCES, "CMakeLists.txt": f"{before}find_package(Torch)\n{after}{target}"})
    assert project.run("check").exit_code == is_error


@pytest.mark.parametrize(("standard", "exit_code"), [("14", 1), ("17", 0)])
def test_the_stable_headers_need_only_cpp_17(project, standard, exit_code):
    project.write({"op.cpp": '#include "torch/csrc/stable/library.h"\n'})
    target = "-DTORCH_TARGET_VERSION=0x020a000000000000"
    project.write({"Makefile": f"{WITH_TORCH}CXXFLAGS = -std=c++{standard} {target}\n"})
    assert project.run("check").exit_code == exit_code


@pytest.mark.parametrize(
    ("requirement", "gpu", "message"),
    [
        ("torch", 60, "nvcc 13 refuses GPU targets below sm_75; raise this one to sm_75, or build with CUDA 12 and a torch made for it"),
        ("torch", 35, "nvcc 13 refuses GPU targets below sm_75; raise this one to sm_75"),
        ("torch==2.10.0+cu126", 35, "nvcc 12 refuses GPU targets below sm_50; raise this one to sm_50"),
        ("torch==2.10.0+cu126", 60, None),
        ("torch==2.7.1+cu118", 35, None),
    ],
)  # fmt: skip
def test_the_advice_is_true_for_the_projects_cuda(project, requirement, gpu, message):
    project.write({"pyproject.toml": f'[project]\nname = "p"\ndependencies = ["{requirement}"]\n'})
    project.write({"Makefile": f"{WITH_TORCH}G = -arch=sm_{gpu}\n"})
    findings = project.report("check")["findings"]
    messages = [found["message"].partition(". The fix")[0] for found in findings]
    assert messages == ([message] if message else [])


def gpus_served(text):
    """The GPUs of nvcc 13, and a later one, that can run what `code=` asks for in a text."""
    served = set()
    for kind, number in re.findall(r"(?:code=\[?|,)(sm|compute)_(\d+)", text):
        for gpu in (75, 80, 86, 89, 90, 100, 120, 130):
            if gpu >= int(number) and (kind == "compute" or gpu // 10 == int(number) // 10):
                served.add(gpu)
    return served


@pytest.mark.parametrize("name", ["Makefile", "CMakeLists.txt", "setup.py"])
def test_every_gpu_that_ran_the_build_still_does(project, name):
    chance = random.Random(0)
    frames = {
        "Makefile": WITH_TORCH + "G = %s\n",
        "CMakeLists.txt": FIND + "set(CUDA_NVCC_FLAGS %s)\n",
        "setup.py": "from torch.utils.cpp_extension import load\nload('a', [], [], [%s])\n",
    }
    before = {}
    for number in range(40):
        gpus = chance.sample([35, 52, 60, 70, 72, 75, 80, 86, 90], chance.randint(1, 4))
        kinds = chance.choices(["sm", "sm", "compute"], k=len(gpus))
        flags = [
            f"-gencode=arch=compute_{g},code={k}_{g}" for g, k in zip(gpus, kinds, strict=True)
        ]
        listed = ", ".join(map(repr, flags)) if name == "setup.py" else " ".join(flags)
        before[f"{number}/{name}"] = frames[name] % listed
    project.write(before)
    assert project.run("repair", "--unsafe-fixes").exit_code == 0
    for path, text in before.items():
        assert gpus_served(project.read(path)) >= gpus_served(text), text
        assert gpus_served(project.read(path)), text


@pytest.mark.parametrize(
    "text",
    [
        "G = -arch=sm_75 \\\n\\   -arch=sm_70\nA = 1",
        'G = -arch=sm_75 "-gencode=arch=compute_61,code=\\"sm_61,compute_61"""',
    ],
)
def test_a_target_after_a_stray_backslash_needs_a_person(project, text):
    project.write({"Makefile": WITH_TORCH + text})
    report = project.report("repair", "--unsafe-fixes")
    assert (report["errors"], [found["fix"] for found in report["findings"]]) == ([], [None])
