from vulnbench_dagster.analysis.cwe_catalog import catalog, top_25


def test_an_entry_has_its_name_level_and_parents():
    sql_injection = catalog()[89]
    assert "SQL Injection" in sql_injection.name
    assert "SQL command" in sql_injection.description
    assert (sql_injection.abstraction, sql_injection.parents) == ("Base", (943,))


def test_every_weakness_but_a_pillar_has_a_parent_in_the_catalog():
    assert len(catalog()) > 900
    for weakness in catalog().values():
        assert bool(weakness.parents) == (weakness.abstraction != "Pillar")
        assert set(weakness.parents) <= catalog().keys()


def test_top_25():
    numbers = {weakness.id for weakness in top_25()}
    assert len(numbers) == 25
    assert {787, 79, 89, 918} <= numbers
