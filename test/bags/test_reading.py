import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
from bag_samples import (
    EPOCH,
    Sample,
    header,
    odometry,
    one_range,
    part,
    straight_drive,
    write_folder,
    write_mcap,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType

from cbrl_ros.bags.analysis import analyse
from cbrl_ros.bags.bag import open_bag
from cbrl_ros.bags.drive import read_drive
from cbrl_ros.bags.messages import RANGE, decode, encode, typestore
from cbrl_ros.errors import UserError
from cbrl_ros.robot.motion import ODOMETRY_TYPE
from cbrl_ros.robot.profile import load_profile

DRIVE = straight_drive()
WHOLE = pytest.approx((10.0, 2.0, 0.25))


def figures(path):
    summary = analyse(read_drive(path)).summary
    return summary["duration_s"], summary["distance_m"], summary["min_range_m"]


def notes(path):
    return " ".join(analyse(read_drive(path)).notes)


def timing(path, topic):
    return next(each for each in read_drive(path).timings if each.topic == topic)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
def test_a_bag_reads_the_same_as_a_folder_as_a_file_and_with_no_metadata(
    tmp_path, storage, compression
):
    folder = write_folder(tmp_path / "bag", DRIVE, storage, compression)
    folder = folder.rename(tmp_path / "my bag #1? 100% é")
    (file,) = folder.glob("bag.*")
    for path in (folder, file, folder / "metadata.yaml"):
        assert (figures(path), notes(path)) == (WHOLE, "")
    (folder / "metadata.yaml").write_text("rosbag2_bagfile_information: [")
    assert figures(folder) == WHOLE
    (folder / "metadata.yaml").unlink()
    assert figures(folder) == WHOLE


@pytest.mark.parametrize(
    "options",
    [
        {"compression": CompressionType.LZ4, "chunk_size": 2000},
        {"use_chunking": False},
        {"use_statistics": False},
        {"repeat_channels": False, "repeat_schemas": False},
    ],
    ids=str,
)
def test_every_layout_of_mcap_is_read(tmp_path, options):
    path = write_mcap(tmp_path / "drive.mcap", DRIVE, **options)
    assert (figures(path), notes(path), timing(path, "/scan").messages) == (WHOLE, "", 101)


def test_the_parts_of_a_split_bag_are_read_in_the_order_of_their_numbers(tmp_path):
    for number in range(12):
        write_mcap(tmp_path / f"bag_{number}.mcap", DRIVE[27 * number : 27 * (number + 1)])
    assert (figures(tmp_path), notes(tmp_path)) == (WHOLE, "")


def test_a_result_folder_gives_its_own_bag_whatever_else_lies_in_it(tmp_path):
    write_folder(tmp_path / "bag", DRIVE)
    write_mcap(tmp_path / "excerpt.mcap", DRIVE[:9])
    (tmp_path / "settings.yaml").touch()
    assert figures(tmp_path) == WHOLE


def test_a_missing_part_and_a_stray_file_are_named(tmp_path):
    write_mcap(tmp_path / "bag_0.mcap", DRIVE)
    write_mcap(tmp_path / "other.mcap", straight_drive(start=EPOCH + 100))
    with pytest.raises(UserError, match="several recordings"):
        read_drive(tmp_path)
    listed = "rosbag2_bagfile_information: {relative_file_paths: [old/bag_0.mcap, bag_1.mcap]}"
    (tmp_path / "metadata.yaml").write_text(listed)
    assert figures(tmp_path) == WHOLE
    assert "bag_1.mcap is named in metadata.yaml but is missing" in notes(tmp_path)
    assert "other.mcap belongs to another recording" in notes(tmp_path)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_file_cut_in_the_middle_gives_its_first_half(tmp_path, storage):
    (file,) = write_folder(tmp_path / "bag", DRIVE, storage).glob("bag.*")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 5])
    duration, distance, _ = figures(file)
    assert 4 < duration < 7
    assert distance == pytest.approx(0.2 * duration, abs=0.03)
    assert "cut short" in notes(file)


def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", DRIVE, compression=CompressionType.NONE, chunk_size=5000)
    path.write_bytes(path.read_bytes().replace(DRIVE[60].data, bytes(len(DRIVE[60].data))))
    assert figures(path) == WHOLE
    assert "damaged part" in notes(path)
    assert 90 < timing(path, "/odom").messages < 101


def test_messages_left_in_a_killed_recorders_journal_are_read_and_the_bag_is_unchanged(tmp_path):
    (file,) = write_folder(tmp_path / "bag", DRIVE[:3], "SQLITE3").glob("bag.*")
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        rows = [(index % 3 + 1, sample.ns, sample.data) for index, sample in enumerate(DRIVE)]
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", rows[3:])
        database.commit()
        killed = shutil.copytree(file.parent, tmp_path / "killed")
    before = contents(killed)
    killed.chmod(0o555)
    assert figures(killed) == WHOLE
    assert contents(killed) == before
    killed.chmod(0o755)


@given(
    frame=st.text(max_size=9), reading=st.floats(width=32, allow_nan=False), little=st.booleans()
)
def test_a_range_is_decoded_as_rosbags_decodes_it(frame, reading, little):
    message = typestore().deserialize_cdr(one_range(1, reading, 0.5, 2.0), RANGE)
    message.header.frame_id = frame
    data = bytes(typestore().serialize_cdr(message, RANGE, little_endian=little))
    assert decode(data, RANGE) == (0.5, 2.0, reading)


def test_a_range_from_humble_has_no_variance(tmp_path):
    samples = [Sample("/sonar", RANGE, EPOCH + n, one_range(n, 0.125 + n)[:-4]) for n in range(3)]
    assert figures(write_mcap(tmp_path / "a.mcap", samples)) == (2.0, None, 0.125)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_images_and_vendor_types_are_timed_but_never_decoded(tmp_path, storage):
    no_image = odometry(EPOCH, 0.0)[:12] + bytes([255]) * 100_000
    others = [
        Sample("/camera", "sensor_msgs/msg/Image", EPOCH + 0.5, no_image),
        Sample("/battery", "acme_msgs/msg/Battery", EPOCH, b"?"),
    ]
    folder = write_folder(tmp_path / "bag", others + DRIVE, storage)
    assert figures(folder) == WHOLE
    assert notes(folder) == "Skipped, of a type that is not a standard one: /battery."
    assert timing(folder, "/camera").median_delay_s == pytest.approx(0.5)


def test_messages_that_cannot_be_decoded_are_counted(tmp_path):
    broken = [Sample("/odom", ODOMETRY_TYPE, EPOCH, data) for data in (b"", DRIVE[0].data[:99])]
    path = write_mcap(tmp_path / "a.mcap", broken + DRIVE)
    assert figures(path) == WHOLE
    assert "2 messages on /odom are not valid" in notes(path)


def test_a_create3_is_read_without_its_message_package(tmp_path):
    readings = [
        part("irobot_create_msgs/IrIntensity", part("std_msgs/Header", header(1).stamp, frame), 685)
        for frame in load_profile("create3").sensor_frames
    ]
    kind = "irobot_create_msgs/msg/IrIntensityVector"
    sample = Sample("/ir_intensity", kind, EPOCH, encode(kind, header=header(1), readings=readings))
    assert figures(write_mcap(tmp_path / "a.mcap", [sample]))[2] == pytest.approx(0.06)


@pytest.mark.parametrize(
    ("stamp", "remark", "delay"),
    [
        (lambda now: now - 0.02, "", 0.02),
        (lambda now: 0, "no stamps", None),
        (lambda now: now - EPOCH + 1, "stamped by another clock", None),
        (lambda now: (now - EPOCH) % 6 + 1, "1 backward stamps; stamped by another clock", None),
    ],
)
def test_odd_stamps_change_no_figure_and_are_remarked_on(tmp_path, stamp, remark, delay):
    path = write_mcap(tmp_path / "a.mcap", straight_drive(stamp=stamp))
    found = timing(path, "/odom")
    assert figures(path) == WHOLE
    assert (found.remark, found.median_delay_s) == (remark, pytest.approx(delay))


def test_on_sim_time_the_delay_is_measured_by_the_clock_topic(tmp_path):
    kind = "rosgraph_msgs/msg/Clock"
    ticks = [
        Sample("/clock", kind, EPOCH + n, encode(kind, clock=header(n + 5).stamp))
        for n in range(11)
    ]
    drive = straight_drive(stamp=lambda now: now - EPOCH + 5 - 0.03)
    path = write_mcap(tmp_path / "a.mcap", sorted(ticks + drive, key=lambda each: each.seconds))
    assert timing(path, "/scan").median_delay_s == pytest.approx(0.03)


def test_a_gap_is_found_with_its_length(tmp_path):
    found = timing(write_mcap(tmp_path / "a.mcap", DRIVE[:90] + DRIVE[120:]), "/scan")
    assert (found.gaps, found.longest_interval_s, found.rate_hz) == pytest.approx((1, 1.1, 9.0))


@pytest.mark.parametrize(("first", "second"), [(5.0, 5.0), (EPOCH, 1.0), (20.0, EPOCH)])
def test_a_reset_or_a_clock_being_set_adds_neither_time_nor_distance(tmp_path, first, second):
    rare = [Sample("/rare", "acme_msgs/msg/Rare", second, b"")]
    samples = straight_drive(start=first) + rare * (first == 5) + straight_drive(start=second)
    path = write_mcap(tmp_path / "a.mcap", samples)
    assert figures(path) == pytest.approx((20.0, 4.0, 0.25))
    assert "clock jumped" in notes(path) and "odometry jumped" in notes(path)


def test_messages_logged_before_the_sim_clock_was_heard_add_no_time(tmp_path):
    drive = straight_drive(start=500.0)
    assert figures(write_mcap(tmp_path / "a.mcap", [drive[2]._replace(seconds=0), *drive])) == WHOLE


def test_a_bag_written_topic_by_topic_is_not_taken_for_a_reset(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", sorted(DRIVE, key=lambda sample: sample.topic))
    assert (figures(path), notes(path)) == (WHOLE, "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"#ROSBAG V2.0\n", "rosbags-convert"),
        (b"version https://git-lfs", "git lfs pull"),
        (b"hello", "neither MCAP nor sqlite3"),
        (b"SQLite format 3\0" + bytes(500), "damaged or is not a bag"),
    ],
)
def test_a_file_that_is_no_bag_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "a.db3").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_drive(tmp_path / "a.db3")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    plain = {"compression": CompressionType.NONE, "enable_crcs": False, "chunk_size": 2000}
    return [
        write_mcap(folder / "plain.mcap", DRIVE[:15], **plain),
        write_mcap(folder / "zstd.mcap", DRIVE[:15], chunk_size=2000),
        write_folder(folder / "bag", DRIVE[:15], "SQLITE3") / "bag.db3",
    ]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 2**32))
def test_random_damage_gives_a_result_or_a_message_and_never_more_messages(tmp_path, files, seed):
    random = np.random.default_rng(seed)
    content = np.fromfile(files[seed % len(files)], np.uint8)
    used = np.flatnonzero(content)
    content[random.choice(used, 5)] = random.integers(0, 256, 5)
    (tmp_path / "damaged").write_bytes(content[: random.integers(len(content) * 3)].tobytes())
    with suppress(UserError):
        drive = analyse(read_drive(tmp_path / "damaged")).drive
        assert sum(each.messages for each in drive.timings) <= 15


@pytest.mark.parametrize("numbers", [0, 2, 5])
def test_a_wanted_message_of_the_wrong_length_is_skipped(numbers, request, tmp_path):
    stored = request.path.with_name("run_v2.mcap")
    with open_bag(stored) as bag:
        samples = [Sample(t.name, t.type, ns / 1e9, data) for t, ns, data in bag.messages(())]
    wanted = next(sample for sample in samples if sample.topic.endswith("actor/wanted"))
    layout = part("std_msgs/MultiArrayLayout", [], 0)
    malformed = wanted._replace(data=encode(wanted.type, layout=layout, data=np.ones(numbers)))
    samples.insert(samples.index(wanted), malformed)
    drive = read_drive(write_mcap(tmp_path / "a.mcap", samples))
    assert np.array_equal(drive.wanted.values, read_drive(stored).wanted.values)
    assert f"1 messages on {wanted.topic} are not valid" in " ".join(drive.notes)
