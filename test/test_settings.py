import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.cli.options import parse_seeds
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.files import write_atomically
from cbrl_ros.results import claim_folder, write_settings
from cbrl_ros.settings import read_settings_file, split_settings

GROUPS = [LearnerSettings, Schedule]
CLEAN = "ridge: 0.001\nlearn_minutes: 3.0\nmirror: false\n"


def read(path, content):
    path.write_bytes(content)
    return split_settings(read_settings_file(path), GROUPS, path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"ridge: 1e-3  # small\nlearn_minutes: 3\nmirror: no",
        b"---\nridge: '0.001'\nlearn_minutes: 3\nmirror: False\n",
        b"/**:\n  ros__parameters:\n    ridge: 1.0e-3\n    learn_minutes: 3\n    mirror: false\n",
    ],
)
def test_settings_as_people_save_them_equal_the_clean_ones(tmp_path, content):
    assert read(tmp_path / "mes réglages.yaml", content) == read(tmp_path / "a", CLEAN.encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"nuerons: 3", "did you mean 'neurons'"),
        (b"discount: 1.5", "allowed: 0 to 0.98"),
        (b"ridge: .nan", "ridge is nan"),
        (b"ridge: 0,1", "ridge is '0,1'"),
        (b"neurons: true", "neurons is True"),
        (b"neurons: 3\nneurons: 4", "line 2"),
        (b"neurons: [3", "not valid YAML"),
        ("seed: 1\nneurons:\xa03".encode(), "no-break spaces"),
        (b"- neurons", "name: value"),
        pytest.param(b"# long\n" * 100_000, "limit", id="huge"),
    ],
)
def test_a_mistake_in_settings_is_named_in_one_line(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause) as error:
        read(tmp_path / "settings.yaml", content)
    assert "\n" not in str(error.value)


def test_written_settings_read_back_the_same(tmp_path):
    groups = [LearnerSettings(ridge=1e-6, rule="rls"), Schedule(learn_minutes=0.5)]
    write_settings(tmp_path, *groups)
    values = read_settings_file(tmp_path / "settings.yaml")
    assert [g.model_dump() for g in split_settings(values, GROUPS)] == [
        g.model_dump() for g in groups
    ]


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 20)), min_size=1))
def test_seed_ranges_give_each_seed_once(spans):
    seeds = parse_seeds(", ".join(f"{first}-{first + more}" for first, more in spans))
    assert sorted(seeds) == sorted({first + i for first, more in spans for i in range(more + 1)})


@pytest.mark.parametrize("text", ["", "5-2", "-1", "a", "0-99999999"])
def test_unusable_seeds_are_refused(text):
    with pytest.raises(UserError, match="--seeds"):
        parse_seeds(text)


def test_a_result_folder_is_claimed_only_once(tmp_path):
    claim_folder(tmp_path / "out", "train")
    with pytest.raises(UserError, match="already holds"):
        claim_folder(tmp_path / "out", "train")


def test_a_write_that_fails_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "disk full")

    path = tmp_path / "policy.npz"
    write_atomically(path, b"old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        write_atomically(path, b"new")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]
