import pytest

from playalike.core.errors import InputError
from playalike.studies.clips.catalogue import read_catalogue, write_catalogue
from playalike.studies.clips.clip import Clip

HEADER = "clip,condition,player,kind,detector\n"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "clips").mkdir()
    for name, size in {"a.mp4": 4, "b.mp4": 4, "c.mp4": 4, "big.mp4": 5, "d.json.gz": 4}.items():
        (tmp_path / "clips" / name).write_bytes(bytes(size))
    return tmp_path


def test_text_comes_back_as_it_was_and_never_runs_as_a_formula(study):
    clips = [Clip("a.mp4", "=1+1", "007", "human", "1e3", 0.25), Clip("b.mp4", 'NA, "é"', "null", "bot")]
    write_catalogue(study, clips, [{"seat": 0}, {"seat": 1}])
    assert read_catalogue(study) == clips
    assert '"\'=1+1"' in (study / "clips.csv").read_text(encoding="utf-8")


def test_a_spreadsheet_may_save_it_its_own_way(study):
    text = "Kind;Clip;Player;Condition;Detector\r\nPerson ;a.mp4;Zoë;us;0,5\r\n;;;;\r\nBOT;b.mp4;x;it;75%\r\n"
    (study / "clips.csv").write_text(text, encoding="utf-8-sig", newline="")
    assert read_catalogue(study) == [
        Clip("a.mp4", "us", "Zoë", "human", "", 0.5),
        Clip("b.mp4", "it", "x", "bot", "", 0.75),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("gone.mp4,us,bo,human,", 'no file "gone.mp4"'),
        ("../clips/b.mp4,us,bo,human,", "not a clip's name"),
        ("a.mp4,us,bo,human,", "listed twice"),
        ("b.mp4,us,bo,alien,", "not a kind"),
        ("b.mp4,us,bo,bot,", 'condition "us" is of kind bot here and human above'),
        ("b.mp4,it,ana,bot,", 'player "ana" is of kind bot'),
        ("b.mp4,them,ana,human,", "another name"),
        ("b.mp4,Us,bo,human,", "Spell them alike"),
        ("d.json.gz,us,bo,human,", "mixed with videos"),
        ("big.mp4,us,bo,human,", "5 bytes and the others 4"),
        ("b.mp4,,bo,human,", '"condition" is empty'),
        ("b.mp4,us,bo,human,7", "from 0 to 1"),
        ("b.mp4,us,bo,human,0,5", "6 cells"),
    ],
)
def test_a_bad_row_is_named(study, row, cause):
    (study / "clips.csv").write_text(f"{HEADER}a.mp4,us,ana,human,\n{row}\nc.mp4,us,cy,human,\n")
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_catalogue(study)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "There is no"), (HEADER, "lists no clips"), ("clip,kind\na,b", "condition, player")],
)
def test_a_catalogue_without_clips_is_refused(study, text, cause):
    if text:
        (study / "clips.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_catalogue(study)
