from clickchange.doctor import diagnose


def test_a_broken_part_is_named_and_the_rest_still_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKCHANGE_WEIGHTS", str(tmp_path))
    monkeypatch.setenv("HTTPS_PROXY", "http://ana:open-sesame@127.0.0.1:1")
    text = diagnose()
    parts = dict(line.split(": ", 1) for line in text.splitlines())
    assert [name for name, said in parts.items() if said.startswith("FAILED")] == ["Weights"]
    assert str(tmp_path) in parts["Weights"]
    assert "ran a tensor operation" in parts["Device"]
    assert "rasterio 1." in parts["Libraries"]
    assert "sesame" not in text
