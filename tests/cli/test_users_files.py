"""No command writes over an input, or over a file in a folder that it did not write itself."""

import os
import shutil
import stat
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aleator.core.errors import InputError
from aleator.core.outputs import OutputFolder
from project import ROOT, small_study

FIT = ("fit", "t.csv", "--target", "strength", "--model", "bayesian_ridge")
COMPARE = ("compare", "t.csv", "--target", "strength", "--model", "constant", "--cores", "1")
STUDY = ("--configfile", str(ROOT / "config/test.yaml"), "--config")
TO_FILE = [FIT, ("predict", "m", "t.csv"), ("suggest", "m", "t.csv")]
TO_FILE += [("solve", "m", "t.csv", "--for", "thickness", "--require", "strength>=150")]
# Names that the commands use themselves, or that lie in their folders.
THEIRS = [
    *("report.html", "scores.csv", "config.json", "work/scores.csv", "work/config.json"),
    *("exports/claims.csv", "exports/paper.tex", "stamps/2024", "store/ab/mine.npz"),
    *("plans/house.json", "partial/uci.csv", "logs/report/report.log", "config/config.yaml"),
]
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def files(folder):
    paths = [Path(root, name) for root, _, names in os.walk(folder) for name in names]
    return {path: (path.read_bytes(), path.stat().st_mode) for path in paths}


def put(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"my own {name}")


@st.composite
def spellings(draw):
    """A function that gives another path to a file or folder in the working folder."""
    steps = draw(st.lists(st.sampled_from(["./", "new/../", "a/b/../../", "here/"]), max_size=3))
    link, absolute = draw(st.sampled_from([None, os.symlink, os.link])), draw(st.booleans())

    def spell(name):
        Path("here").symlink_to(".")
        if link and (link is os.symlink or Path(name).is_file()):
            link(name, name := "link")
        return f"{Path.cwd()}/" * absolute + "".join(steps) + name

    return spell


@pytest.fixture
def fresh(run, tmp_path, tmp_path_factory):
    """Gives a new folder with a table and a model."""
    run(*FIT, "--out", "m")
    return lambda: shutil.copytree(tmp_path, tmp_path_factory.mktemp("user") / "folder")


@in_one_folder
@given(st.sampled_from(TO_FILE), st.sampled_from(["t.csv", "m"]), spellings())
def test_no_spelling_of_an_input_is_written_over(run, fresh, command, name, spell):
    with chdir(folder := fresh()):
        out = spell(name if name in command else "t.csv")
        before = files(folder)
        assert "would overwrite the input" in run(*command, "--out", out)[0]
        assert files(folder) == before


@settings(in_one_folder, max_examples=8)
@given(spell=spellings(), theirs=st.sets(st.sampled_from(THEIRS), min_size=2))
@pytest.mark.parametrize("command", ["explain", "report", "clean", "init"])
def test_other_files_in_a_folder_are_unchanged(run, fresh, command, spell, theirs):
    with chdir(folder := fresh()):
        put(folder, theirs - ({"config/config.yaml"} if command in ("report", "clean") else set()))
        put(folder, ["config/notes.txt"])  # or clean would plan every config that Aleator ships
        out = spell(".")
        arguments = {
            "explain": ("m", "--out", out),
            "report": (*STUDY, f"results={out}"),
            "clean": (*STUDY, f"results={out}", "--remove"),
        }
        before = files(folder)
        said = run(command, *arguments.get(command, ()))[0]
        assert before.items() <= files(folder).items()
        in_the_way = {"explain": {"report.html"}, "report": {"report.html", "scores.csv"}}
        if theirs & in_the_way.get(command, set()):
            assert "Aleator did not write it" in said
        else:
            assert said == 0


@settings(in_one_folder, max_examples=3)
@given(spell=spellings(), theirs=st.sets(st.sampled_from(THEIRS[:2]), min_size=1))
@pytest.mark.parametrize("command", ["compare", "run"])
def test_a_workflow_leaves_other_files_unchanged(project, run, fresh, command, spell, theirs):
    """It is refused for those in its way. Without them it runs, and again finds its own."""
    with chdir(folder := fresh()):
        put(folder, {*theirs, *THEIRS[2:-1]})
        out = spell(".")
        project.configure(small_study(models="constant", seeds=1), results=str(folder / out))
        before = files(folder)

        def start(succeeds):
            if command == "run":
                return project.aleator("run", "--configfile", "run.yaml", succeeds=succeeds)
            return run(*COMPARE, "--out", out)[0]

        assert "Aleator did not write it" in start(succeeds=False)
        if not (project.folder / "has run").exists():  # once, as it takes a while
            (project.folder / "has run").touch()
            for name in theirs:
                del before[folder / name]
                (folder / name).unlink()
            start(succeeds=True)
            OutputFolder(folder).check(["report.html", "scores.csv"])
            assert (folder / "scores.csv").read_text().startswith("study,")
        assert before.items() <= files(folder).items()


def test_a_replaced_file_keeps_its_permissions_and_a_link_stays_one(run):
    run(*FIT, "--out", "m")
    run("explain", "m", "--out", "e")
    Path("latest").symlink_to("m")
    for path in ("m", "e/report.html"):
        Path(path).chmod(0o600)
    assert run(*FIT, "--out", "latest")[0] == run("explain", "m", "--out", "e")[0] == 0
    assert Path("latest").is_symlink()
    assert {stat.S_IMODE(Path(path).stat().st_mode) for path in ("m", "e/report.html")} == {0o600}


@pytest.mark.slow
def test_a_new_report_of_the_workflow_keeps_the_permissions_of_the_last(trained):
    trained.aleator("report", "--configfile", "run.yaml")
    (trained.results / "scores.csv").chmod(0o600)
    trained.run()
    assert stat.S_IMODE((trained.results / "scores.csv").stat().st_mode) == 0o600


def test_a_pipe_is_not_replaced_by_a_file(run):
    os.mkfifo("pipe")
    assert "a device or a pipe" in run(*FIT, "--out", "pipe")[0]


def test_a_second_command_on_one_folder_is_refused(run, tmp_path):
    run(*FIT, "--out", "m")
    with OutputFolder(tmp_path / "out").reserved():
        for command in (COMPARE, ("explain", "m"), ("basis", "t.csv", "--target", "strength")):
            assert "Another command is writing" in run(*command, "--out", "new/../out")[0]
    assert run("explain", "m", "--out", "out")[0] == 0


def test_only_unchanged_exports_of_the_last_report_are_removed_or_replaced(tmp_path):
    folder = OutputFolder(tmp_path)
    folder.write({"exports/old.svg": b"1", "exports/edited.svg": b"2", "scores.csv": b"3"})
    put(tmp_path, ["exports/edited.svg", "exports/paper.tex"])
    before = files(tmp_path)
    with pytest.raises(InputError, match=r"edited\.svg would be replaced.*changed since"):
        folder.write({"scores.csv": b"4", "exports/edited.svg": b"5"}, clearing="exports")
    assert files(tmp_path) == before
    folder.write({"exports/new.svg": b"6"}, clearing="exports")
    assert {p.name for p in tmp_path.glob("exports/*")} == {"paper.tex", "edited.svg", "new.svg"}
    with pytest.raises(InputError, match="would overwrite the input"):
        OutputFolder(tmp_path, [tmp_path / "scores.csv"]).check(["scores.csv"])


def test_the_report_in_results_of_format_2_is_known_without_a_record(tmp_path):
    results = shutil.copytree(ROOT / "tests/released/format2/results", tmp_path / "results")
    put(results, ["report.html"])
    OutputFolder(results).check(["scores.csv"])
    with pytest.raises(InputError, match="did not write it"):
        OutputFolder(results).check(["report.html"])
