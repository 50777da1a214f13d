from migrate.core.catalogue import RULES_FOLDER, rules


def test_each_rule_has_a_text_and_each_text_a_rule():
    texts = {path.stem for path in RULES_FOLDER.glob("texts/*.toml")}
    assert texts == set(rules())
