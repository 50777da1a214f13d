"""`torch.load`. In each body, `|` stands for a line break."""

from pathlib import Path

import pytest

from migrate.core.observations import Expression, Failure, Observations
from tests.support import lines, outcome

HEADER = "import argparse, io, os, tempfile, numpy as np, torch\n"
OPENED = "weights_only=False"
REFUSAL = Failure("UnpicklingError", "Weights only load failed. This file can still be loaded")


def repaired(body, **options):
    indented = "".join(f"    {line}\n" for line in body.split("|"))
    text = f"{HEADER}def f(p, q, net: torch.nn.Module, **options):\n{indented}"
    return outcome(text, "a.py", select=["refused-checkpoint"], **options)


def levels(body):
    return [str(finding.level) for finding in repaired(body).if_unwritten]


@pytest.mark.parametrize(
    "body",
    [
        "torch.load(p).eval()",
        "m = torch.load(p).to(q)|return m(q)",
        "c = torch.load(p, map_location='cpu')|return c['args'].depth",
        "c = torch.load(p)|m = c['model']|net.load_state_dict(m.state_dict())",
        "for x in q:|    m = torch.serialization.load(x)|    m.train()",
    ],
)
def test_a_result_that_is_used_as_an_object_is_opened_only_on_request(body):
    assert levels(body) == ["error"]
    assert OPENED.encode() not in repaired(body, unsafe=True).data
    assert OPENED.encode() in repaired(body, trusts_checkpoints=True).data


@pytest.mark.parametrize(
    "body",
    [
        "net.load_state_dict(torch.load(p))",
        "return torch.load(p).cuda().mean()",
        "c = torch.load(p)|return c.get('a'), c.items(), c['w'].shape, c._metadata",
        "c = torch.load(p)|if not isinstance(c, dict):|    c = c.state_dict()",
        "c = torch.load(p)|if isinstance(c, dict):|    return c|return c.state_dict()",
        "return torch.load(p).most_common()",
        "c = torch.load(p)|c = q(c)|c.eval()",
        "t = q()|t.tag = 1|return torch.load(p).tag",
        "torch.load(p, weights_only=True).eval()",
        "torch.load(p, pickle_module=q).eval()",
        "torch.serialization.add_safe_globals([q])|torch.load(p).eval()",
        "try:|    torch.load(p).eval()|except Exception:|    pass",
        "np.load(p).eval()",
        "b = io.BytesIO()|torch.save(net.state_dict(), b)|b.seek(0)|return torch.load(b)",
    ],
)
def test_a_load_that_may_well_work_is_left_alone(body):
    assert repaired(body, unsafe=True, trusts_checkpoints=True).if_unwritten == ()


@pytest.mark.parametrize(
    "body",
    [
        "b = io.BytesIO()|torch.save(net, b)|q()|b.seek(0)|return torch.load(b)",
        "b = io.BytesIO()|torch.save(net, b)|return torch.load(io.BytesIO(b.getvalue()))",
        "with tempfile.TemporaryFile() as b:|  torch.save(net, b)|  b.seek(0)|  torch.load(b)",
        "torch.save(net, p)|return torch.load(p)",
        "torch.save(net, os.path.join(p, 'a'))|return torch.load(os.path.join(p, 'a'))",
        "with open(p, 'wb') as b:|  torch.save(net, b)|with open(p, 'rb') as b:|  torch.load(b)",
    ],
)
def test_bytes_that_the_function_has_just_saved_need_no_trust(body):
    assert OPENED.encode() in repaired(body).data


@pytest.mark.parametrize(
    "body",
    [
        "torch.save(net, p)|return torch.load(q)",
        "torch.save(net, p)|p = q|return torch.load(p)",
        "torch.save(net, 'a.pt')|q('a.pt')|return torch.load('a.pt')",
        "if q:|    torch.save(net, p)|return torch.load(p)",
        "torch.save(net, q())|return torch.load(q())",
        "torch.save(net, p)|p.seek(0)|return torch.load(p)",
        "with open(p, 'ab') as b:|    torch.save(net, b)|torch.load(p)",
        "b = io.BytesIO(q)|torch.save(net, b)|b.seek(0)|return torch.load(b)",
        "b = io.BytesIO()|b.write(q)|torch.save(net, b)|b.seek(0)|return torch.load(b)",
        "b = io.BytesIO()|torch.save(net, b)|q(b)|b.seek(0)|return torch.load(b)",
        "b = io.BytesIO()|torch.save(net, b)|b = io.BytesIO(q)|return torch.load(b)",
    ],
)
def test_bytes_that_may_come_from_elsewhere_are_not_trusted(body):
    assert OPENED.encode() not in repaired(body, unsafe=True).data


def test_the_option_goes_before_those_that_are_passed_on():
    result = repaired("torch.load(p, **options).eval()", trusts_checkpoints=True)
    assert b"torch.load(p, weights_only=False, **options)" in result.data


def test_options_that_may_have_chosen_already_are_left_to_a_person():
    body = "options.setdefault('weights_only', q)|torch.load(p, **options).eval()"
    (finding,) = repaired(body, trusts_checkpoints=True).if_written
    assert not finding.fixed
    assert "by hand" in finding.message


def test_only_the_load_that_a_run_saw_fail_is_reported():
    seen = Observations(failures={Expression("f", "torch.load(p)"): frozenset([REFUSAL])})
    result = repaired("torch.load(p)|torch.load(q)", observations=seen, trusts_checkpoints=True)
    assert result.data.endswith(b"torch.load(p, weights_only=False)\n    torch.load(q)\n")


@pytest.mark.parametrize(
    ("save", "load", "is_reported"),
    [
        ("torch.save({'w': w, 'args': args}, out)", "torch.load(p)['w']", True),
        ("torch.save(dict(w=w, best=np.mean(w)), out)", "torch.load(p)['w']", True),
        ("torch.save(args, 'runs/args.pt')", "torch.load(p + '/args.pt')", True),
        ("torch.save(w, 'w.pt', pickle_protocol=4)", "torch.load('w.pt')", True),
        ("torch.save({'w': w, 'args': vars(args)}, out)", "torch.load(p)['w']", False),
        ("torch.save({'w': w, 'args': args}, out)", "torch.load(p)['other']", False),
        ("torch.save({'w': w, 'args': args}, 'a.pt')", "torch.load('b.pt')['w']", False),
        ("torch.save(args, out)", "net.load_state_dict(torch.load(p))", False),
    ],
)
def test_what_another_module_saves(project, save, load, is_reported):
    trainer = HEADER + lines(f"args = argparse.ArgumentParser().parse_args()|{save}")
    project.write({"train.py": trainer, "use.py": HEADER + lines(load)})
    found = [(item["path"], item["level"]) for item in project.report("check")["findings"]]
    assert found == [("use.py", "warning")] * is_reported


def test_what_a_test_saves_is_no_evidence_for_a_load_in_the_package(project):
    save = lines("torch.save({'model': torch.nn.Linear(1, 1)}, out)")
    project.write({"tests/test_a.py": HEADER + save, "use.py": HEADER + "torch.load(p)['model']\n"})
    assert project.report("check")["findings"] == []


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [("torch==1.4.0", ["warning"]), ("torch>=1.0", ["note"]), ("torch>=1.6", []), ("torch", [])],
)
def test_a_project_from_before_the_zip_format(project, requirement, expected):
    project.write({"requirements.txt": requirement, "a.py": lines("import torch|torch.load(p)")})
    findings = project.report("check", "--torch", "2.16")["findings"]
    assert [finding["level"] for finding in findings] == expected


def test_trust_is_no_setting_and_the_summary_says_what_it_risks(project):
    project.write({"a.py": lines("import torch|torch.load(p).eval()")})
    Path("migrate.toml").write_text("trust-checkpoints = true\n")
    assert project.run("repair").exit_code == 2
    Path("migrate.toml").unlink()
    said = project.run("repair", "--trust-checkpoints").stdout
    assert "1 checkpoint load can then run any code" in said


def test_the_fix_needs_the_first_torch_whose_load_has_the_option():
    (finding,) = repaired("torch.load(p).eval()", trusts_checkpoints=True).if_unwritten
    assert str(finding.needs) == "1.13"
