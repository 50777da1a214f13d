"""The hand-kept tables of Python names agree with the index."""

import re

from migrate.releases import index
from migrate.releases.keywords import removed_keyword
from migrate.releases.replacements import DEPRECATED, PRIVATE, REMOVED, deprecation, stubs
from migrate.releases.sets import NEWEST, before, since
from migrate.releases.tables import named_rows


def test_each_removed_name_was_there_and_is_gone():
    for name, row in named_rows("removed-py").items():
        where = index.name(name)
        if "removed" in row:
            assert not where.present & since(REMOVED[name].removed) or name == "torch.utils.ffi"
        else:
            assert where.present, name
            assert NEWEST in where.absent | stubs(name), name


def test_each_replacement_is_there_from_its_first_release_on():
    for table in (PRIVATE, REMOVED, DEPRECATED):
        for twin in (twin for twin in table.values() if twin.public.startswith("torch.")):
            assert index.name(twin.public).present >= since(twin.since), twin.public


def test_no_twin_waits_for_longer_than_it_must():
    for twin in (twin for twin in PRIVATE.values() if twin.safety in ("same", "forwards")):
        earlier = max(before(twin.since), default=None)
        assert earlier not in index.name(twin.public).present, twin.public


def test_each_deprecated_name_warns():
    assert [name for name in DEPRECATED if NEWEST not in deprecation(name)] == []


def test_the_advice_for_a_deprecated_name_names_only_what_torch_has():
    for row in named_rows("deprecated-py").values():
        for name in re.findall(r"\btorch(?:\.\w+)+", row.get("advice", "")):
            assert NEWEST in index.name(name).present - deprecation(name), name


def test_each_removed_keyword_was_taken_and_is_not():
    for function in named_rows("keywords-py"):
        taken = index.keyword(function, removed_keyword(function).keyword)
        assert taken.present, function
        assert NEWEST in taken.absent, function
