from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pennylab.server import create_app
from pennylab.workflows import load_tables
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import append_settings, edit_study, make_study


@pytest.fixture
def minimal_study(tmp_path):
    """Twelve conditions, and two screens to answer."""
    senses = ", ".join(f"s{n}: {{A: high, B: high}}" for n in range(12))
    (tmp_path / "study.yaml").write_text(
        "title: t\nnetwork: A -> B\nsteps: [{kind: consent, text: Helo}, {kind: pennies}, {kind: debrief}]\n"
        f"senses: {{{senses}}}\ndomains: {{d: {{variables: {{A: a, B: b}}, mechanisms: {{}}}}}}"
    )
    return tmp_path


def read_assigned_senses(study_directory, database):
    return load_tables(study_directory, database=database)["participants"]["senses"].tolist()


@pytest.mark.slow
def test_people_who_arrive_together_are_balanced(app, tables):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: HttpParticipant(app.test_client()), range(60)))
    participants = tables()["participants"]
    assert set(participants.groupby(["domain", "senses"]).size()) == {5}
    assert set(participants.groupby(["domain", "senses", "order"]).size()) == {2, 3}
    assert abs((participants["order"] == "pennies-ratings").sum() - 30) <= 1


@pytest.mark.slow
def test_300_arrive_30_percent_drop_out_and_replacements_even_the_cells(minimal_study, database):
    app, rng, needed_count = (
        create_app(append_settings(minimal_study, "recruiting: {target: 305}"), database),
        Random(1),
        305,
    )
    while needed_count:
        completes = [rng.random() > 0.3 for _ in range(min(needed_count, 300))]
        with ThreadPoolExecutor(8) as pool:
            participants = list(pool.map(lambda _: HttpParticipant(app.test_client()), completes))
            list(
                pool.map(
                    lambda participant, completes: participant.advance_until(None if completes else "box0"),
                    participants,
                    completes,
                )
            )
        needed_count -= sum(completes)
    assert app.test_client().post("/start", json={"token": "t" * 32}).json["turned_away"] == "full"
    participants = load_tables(minimal_study, database=database)["participants"]
    assert len(participants) > 400 and set(participants.query("usable").groupby("senses").size()) == {25, 26}


def serve_crossed_study(directory, settings=""):
    """12 sets of materials in 2 orders, with a target of 12 and three screens to answer."""
    senses = ", ".join(f"s{n}: {{A: high, B: high}}" for n in range(12))
    (directory / "study.yaml").write_text(
        "title: t\nnetwork: A -> B\nrecruiting: {target: 12}\ncounterbalance: [[a], [b]]\n"
        "steps: [{kind: consent, text: t},"
        " {kind: page, id: a, text: t}, {kind: page, id: b, text: t}, {kind: debrief}]\n"
        f"senses: {{{senses}}}\ndomains: {{d: {{variables: {{A: a, B: b}}, mechanisms: {{}}}}}}"
    )
    return create_app(append_settings(directory, settings)).test_client()


def count_usable(directory):
    """The sorted counts of usable participants in each set of materials, and in each order."""
    usable = load_tables(directory)["participants"].query("usable")
    return [sorted(usable[factor].value_counts()) for factor in ("senses", "order")]


@pytest.mark.slow
@settings(max_examples=8)
@given(order=st.permutations(range(12)), dropout_count=st.integers(1, 11), finished_count=st.integers(0, 3))
@example(order=list(range(12)), dropout_count=3, finished_count=0)
def test_replacements_restore_the_balance_in_any_arrival_order(tmp_path_factory, order, dropout_count, finished_count):
    client = serve_crossed_study(directory := tmp_path_factory.mktemp("study"))
    participants = [HttpParticipant(client) for _ in range(12)]
    remaining = [participants[index] for index in order[dropout_count:]]
    for participant in remaining:
        participant.send({"consent": "1"})
    for participant in remaining[:finished_count]:
        participant.advance_until()
    for participant in remaining + [HttpParticipant(client) for _ in range(dropout_count)]:
        participant.advance_until()
    assert count_usable(directory) == [[1] * 12, [6, 6]]
    assert "Full." in DashboardClient(client, directory).read()


@pytest.mark.slow
@settings(max_examples=8)
@given(seed=st.integers(), arrival_rate=st.floats(0.1, 0.9))
def test_a_study_is_never_full_with_a_condition_short(tmp_path_factory, seed, arrival_rate):
    """Arrivals, answers and dropouts interleave at random, so inactivity does not show who has left."""
    client, rng = serve_crossed_study(directory := tmp_path_factory.mktemp("study")), Random(seed)
    active = []
    for _ in range(1000):
        if "data-refusal" in client.get("/").text:
            break
        if not active or (len(active) < 15 and rng.random() < arrival_rate):
            active.append(HttpParticipant(client))
            continue
        participant = active.pop(rng.randrange(len(active)))
        if rng.random() > 0.1 and not participant.send(participant.build_default_form()).json["ended"]:
            active.append(participant)
    materials, orders = count_usable(directory)
    assert len(materials) == 12 and len(orders) == 2 and min(orders) >= 6
    assert "Full." in DashboardClient(client, directory).read()


@pytest.mark.slow
@pytest.mark.parametrize("dropout", [0, 0.3])
def test_two_factors_are_balanced_with_fewer_people_than_cells(tmp_path, dropout):
    """96 cells: 2 x 2 conditions, 12 sets of materials and 2 orders. The target is 12."""
    factors = "factors: {f: {levels: [x, y]}, g: {levels: [x, y]}}"
    for seed in range(3):
        (directory := tmp_path / str(seed)).mkdir()
        client, rng = serve_crossed_study(directory, factors), Random(seed)
        while "data-refusal" not in client.get("/").text:
            participant = HttpParticipant(client)
            if rng.random() >= dropout:
                participant.advance_until()
        usable = load_tables(directory)["participants"].query("usable")
        counts = usable.groupby(["f", "g"]).size().tolist()
        assert len(counts) == 4 and min(counts) >= 3 and (dropout or len(usable) == 12)


def test_a_crowd_beyond_the_target_is_let_in_evenly(minimal_study, database):
    client = create_app(append_settings(minimal_study, "recruiting: {target: 12}"), database).test_client()
    participants = [HttpParticipant(client) for _ in range(12)]
    for participant in participants[:5]:
        participant.send({"consent": "1"})
    for _ in range(12):
        HttpParticipant(client)
    assert sorted(read_assigned_senses(minimal_study, database)) == sorted(2 * [f"s{n}" for n in range(12)])


@pytest.mark.slow
def test_the_places_of_those_who_leave_fail_idle_or_are_excluded_are_freed(tmp_path, database):
    study_directory = append_settings(make_study(tmp_path / "chain", "chain"), "analysis: {exclude: speeding}")
    client = create_app(study_directory, database).test_client()
    experimenter, participants = (
        DashboardClient(client, study_directory, database),
        [HttpParticipant(client) for _ in range(3)],
    )
    participants[0].advance_until()
    participants[1].advance_until()
    HttpParticipant(client).send({"consent": "0"})
    HttpParticipant(client).fail_quiz()
    HttpParticipant(client, rt_ms=100).advance_until()
    excluded = HttpParticipant(client)
    experimenter.post_action("exclude", id=7, reason="a colleague")
    excluded.send({"consent": "1"})
    HttpParticipant(client).advance_until()
    append_settings(study_directory, "recruiting: {idle_minutes: 0.000001}")
    experimenter.load_edits()
    HttpParticipant(client)
    participants[2].advance_until()
    stored = load_tables(study_directory, database=database)["participants"]
    assigned = (stored["senses"] + stored["order"]).tolist()
    assert len(set(assigned[:4])) == 4 and assigned[3:] == [assigned[3]] * 5 + [assigned[2]]
    assert stored.index[stored["usable"]].tolist() == [0, 1, 2, 7]


@pytest.mark.slow
def test_a_typo_keeps_the_counts_and_a_new_design_starts_its_own(minimal_study, database):
    client = create_app(append_settings(minimal_study, "recruiting: {target: 12}"), database).test_client()
    experimenter = DashboardClient(client, minimal_study, database)
    for number in range(12):
        if number == 6:
            edit_study(minimal_study, {"Helo": "Hello"})
            assert "keep their counts" in experimenter.read("edits")
            experimenter.load_edits()
        participant = HttpParticipant(client)
        assert ("Hello" in participant.html) == (number >= 6)
        participant.advance_until()
    assert len(set(read_assigned_senses(minimal_study, database))) == 12 and "Full." in experimenter.read()
    edit_study(minimal_study, {"kind: pennies": "kind: pennies, count: 30"})
    assert "The design has changed" in experimenter.read("edits")
    experimenter.load_edits()
    HttpParticipant(client).advance_until()
    assert experimenter.read_counts() == {"usable": 1} and "12 who began the earlier design" in experimenter.read()
    stored = load_tables(minimal_study, database=database)
    assert stored["pennies"].groupby("version", sort=False)["pennies"].sum().tolist() == [300, 300, 30]
    assert stored["trials"].groupby("design", sort=False)["participant"].nunique().tolist() == [12, 1]
    assert stored["versions"][["participants", "current"]].to_numpy().tolist() == [[6, False], [6, False], [1, True]]
    edit_study(minimal_study, {"count: 30": "count: many"})
    assert "should be a whole number" in experimenter.read("edits")
    experimenter.post_action("edits", version="any", expect=400)
