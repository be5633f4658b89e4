import resource
from threading import Event

import pytest
from bag_samples import one_range, straight_drive
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from cbrl_ros.bags import background, writer
from cbrl_ros.bags.background import BackgroundWriter
from cbrl_ros.bags.bag import open_bag
from cbrl_ros.bags.messages import RANGE
from cbrl_ros.bags.writer import BagWriter

DRIVE = [(sample.topic, sample.type, sample.ns, sample.data) for sample in straight_drive()]


def read_by_others(folder):
    """By rosbags, which decodes each message from the bag's own definitions."""
    with AnyReader([folder]) as reader:
        messages = [(c.topic, c.msgtype, time, bytes(data)) for c, time, data in reader.messages()]
        for _, type_name, _, data in messages:
            reader.deserialize(data, type_name)
        assert reader.message_count == len(messages)
    return sorted(messages, key=DRIVE.index)


def write(bag, messages):
    for message in messages:
        bag.write(*message)


def test_after_every_flush_other_libraries_read_all_that_was_written(tmp_path):
    bag = BagWriter(tmp_path / "bag")
    for end in (100, 200):
        write(bag, DRIVE[end - 100 : end])
        bag.flush()
        assert read_by_others(tmp_path / "bag") == DRIVE[:end]
        with (tmp_path / "bag" / "bag_0.mcap").open("rb") as file:
            assert len(list(make_reader(file, validate_crcs=True).iter_messages())) == end
    write(bag, DRIVE[200:])
    bag.close()
    assert read_by_others(tmp_path / "bag") == DRIVE


def test_a_long_recording_is_split_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FLUSHES_PER_FILE", 10)
    bag = BagWriter(tmp_path / "bag")
    for message in DRIVE:
        bag.write(*message)
        bag.flush()
    bag.close()
    assert len(list((tmp_path / "bag").glob("*.mcap"))) > 10
    assert read_by_others(tmp_path / "bag") == DRIVE
    with open_bag(tmp_path) as ours:
        assert [data for _, _, data in ours.messages(())] == [data for *_, data in DRIVE]


@pytest.fixture
def limit_files_to():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size or before[0], before[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_write_that_runs_out_of_room_leaves_the_bag_whole(tmp_path, limit_files_to):
    bag = BagWriter(tmp_path / "bag")
    write(bag, DRIVE[:100])
    bag.flush()
    write(bag, DRIVE[100:])
    limit_files_to((tmp_path / "bag" / "bag_0.mcap").stat().st_size + 100)
    with pytest.raises(OSError, match="No space left"):
        bag.flush()
    limit_files_to(None)
    assert read_by_others(tmp_path / "bag") == DRIVE[:100]


def test_a_nearly_full_disk_stops_the_recording_with_one_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "RESERVE_BYTES", 10**18)
    warnings = []
    bag = BackgroundWriter(tmp_path / "bag", warnings.append)
    write(bag, DRIVE)
    bag.close()
    write(bag, DRIVE)
    assert len(warnings) == 1 and "has stopped" in warnings[0]


def test_a_stalled_disk_holds_up_no_caller_and_takes_bounded_memory(tmp_path, monkeypatch):
    disk_answers, flush = Event(), BagWriter.flush
    monkeypatch.setattr(BagWriter, "flush", lambda bag: disk_answers.wait() and flush(bag))
    monkeypatch.setattr(background, "MAX_WAITING", 200)
    warnings = []
    bag = BackgroundWriter(tmp_path / "bag", warnings.append)
    write(bag, DRIVE)
    disk_answers.set()
    bag.close()
    assert len(warnings) == 1 and "too slow" in warnings[0]
    assert read_by_others(tmp_path / "bag") == DRIVE[:200]


def test_a_bag_recorded_on_humble_describes_humbles_range(tmp_path, monkeypatch, request):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    writer._description.cache_clear()
    request.addfinalizer(writer._description.cache_clear)
    bag = BagWriter(tmp_path / "bag")
    bag.write("/ir0", RANGE, 1, one_range(1, 0.1)[:-4])
    bag.close()
    with AnyReader([tmp_path / "bag"]) as reader:
        [(_, _, stored)] = reader.messages()
        assert not hasattr(reader.deserialize(stored, RANGE), "variance")
