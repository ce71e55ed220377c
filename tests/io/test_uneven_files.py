import json

import playalike


def test_a_file_whose_lists_are_shorter_lacks_nothing_but_one_with_a_shorter_vector_does(tmp_path):
    for name, most in (("a", 1), ("b", 2)):
        rows = (
            {
                "episode": name,
                "step": step,
                "player": "ana",
                "obs": {
                    "place": [step + 0.5] * (most + 1),
                    "foes": [{"id": f"m{n}", "x": n + 0.5} for n in range(step % (most + 1))],
                },
                "act": {"keys": ["W", "A"][: step % (most + 1)]},
            }
            for step in range(30)
        )
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (note,) = (note for note in playalike.read(tmp_path).notes if note.code == "absent-column")
    assert note.message.startswith('"obs.place.2" is not in')
