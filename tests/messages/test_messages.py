import re
import string
import tomllib
from pathlib import Path

import pytest

import flowlab
import flowlab.v1 as tf

PACKAGE = Path(flowlab.__file__).parent
CATALOGUE = {
    f"{path.stem}.{name}": entry
    for path in PACKAGE.glob("messages/*/*.toml")
    for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
SOURCE = "\n".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))


def fields(sentence):
    return {field for _, field, _, _ in string.Formatter().parse(sentence) if field}


def test_no_two_rooms_have_a_topic_of_one_name():
    topics = [path.stem for path in PACKAGE.glob("messages/*/*.toml")]
    assert len(topics) == len(set(topics))


def test_every_sentence_states_the_same_facts_in_both_languages():
    assert [key for key, entry in CATALOGUE.items() if not {"en", "ko"} <= entry.keys()] == []
    assert [key for key, entry in CATALOGUE.items() if fields(entry["en"]) != fields(entry["ko"])] == []


def korean_matching(pattern):
    return {key: found[0] for key, entry in CATALOGUE.items() if (found := re.search(pattern, entry["ko"]))}


def test_no_korean_particle_depends_on_how_an_inserted_name_ends():
    # 은 or 는, 이 or 가, ... is chosen by the sound before it. Put a noun between: "`{x}` 값은".
    particle = "은|는|이|가|을|를|과|와|으로|로|이나|나|이라고|라고|이어야|여야|이어서|여서"
    assert korean_matching(rf"\{{\w+[^{{}}]*\}}[`\"'*]*({particle})(?![가-힣])") == {}


def test_korean_keeps_to_one_register():
    assert korean_matching(r"[가-힣]*(세요|[해어아예에]요)(?![가-힣])") == {}


@pytest.mark.parametrize(
    ("term", "others"),
    [
        ("모양", "형상"),
        ("기울기", "그레디언트|그래디언트(?! 테이프)"),
        ("학습", "훈련"),
        ("인자", "인수(?!분해)"),
        ("학습률", "학습 속도"),
        ("재트레이싱", "리트레이싱"),
        ("TensorFlow", "텐서플로"),
    ],
)
def test_korean_has_one_word_for_one_thing(term, others):
    assert korean_matching(others) == {}, f"Write {term}."


def test_every_sentence_that_the_source_asks_for_exists():
    saying = r"say\(|advice\(|reword\(|suggest(?:_too)?\(|examines\(|fail\(\s*[\w.]+,|warn\(\s*[^,]+,[^,]+,"
    asked = re.findall(rf'(?:\b|_)(?:{saying})\s*"(\w+\.\w+)"', SOURCE)
    assert len(asked) > 100
    assert sorted(set(asked) - CATALOGUE.keys()) == []


def test_errors_speak_the_chosen_language():
    flowlab.set_language("ko")
    with pytest.raises(ValueError, match="브로드캐스팅"):
        tf.ones([2]) + tf.ones([3])


def test_an_unknown_language_is_refused():
    with pytest.raises(ValueError, match="'fr'"):
        flowlab.set_language("fr")
