from alm.cli.terminal import show_table


def test_a_wide_table_breaks_no_number(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    amounts = [f"${number},079,748,221" for number in range(1, 9)]
    show_table("Title", ["Origin period", *["Mean net claims"] * 8], [["The first period", *amounts]])
    assert set(amounts) <= set(capsys.readouterr().out.split())
