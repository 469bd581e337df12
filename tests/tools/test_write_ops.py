from tools.write_ops import PAGE, render


def test_the_page_of_ops_is_current():
    assert PAGE.read_text("utf-8") == render(), "Run `python -m tools.write_ops`."
