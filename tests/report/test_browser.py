import shutil

import pytest

from tests.report.browser import open_tab

# The share of each picture's pixels that are not white.
INK = """[...document.images].map(image => {
    const canvas = new OffscreenCanvas(300, 200).getContext("2d");
    canvas.drawImage(image, 0, 0, 300, 200);
    const pixels = new Uint32Array(canvas.getImageData(0, 0, 300, 200).data.buffer);
    return pixels.filter(pixel => pixel && pixel != 0xffffffff).length / pixels.length;
})"""
LINKS = """[...document.querySelectorAll("a[download]")].map(link =>
    [link.download, atob(link.href.split(",")[1]).length])"""
DEAD_ENDS = (
    """[...document.querySelectorAll("nav a")].filter(a => !document.querySelector(a.hash))"""
)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with open_tab(chromium, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def complaints(tab):
    kinds = "Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"
    return tab.seen(*kinds, "Network.loadingFailed")


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_alone_draws_every_figure_with_no_network(tab, reported, tmp_path, width):
    page = shutil.copy(reported / "report.html", tmp_path / "alone.html")
    tab.visit(page, width)
    ink = tab.evaluate(INK)
    assert len(ink) == len(list(reported.glob("figures/*.svg"))) > 10
    assert min(ink) > 0.01
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.evaluate("document.scripts.length") == 0
    assert tab.evaluate(DEAD_ENDS) == []
    assert complaints(tab) == []
    asked = [each["request"]["url"] for each in tab.seen("Network.requestWillBeSent")]
    assert [url for url in asked if not url.startswith("data:")] == [page.as_uri()]


def test_every_table_and_figure_can_be_downloaded(tab, reported):
    tab.visit(reported / "report.html", 1280)
    files = [*reported.glob("tables/[!.]*"), *reported.glob("figures/[!.]*")]
    assert sorted(tab.evaluate(LINKS)) == sorted([f.name, f.stat().st_size] for f in files)


def test_a_missing_picture_would_be_noticed(tab, tmp_path):
    (tmp_path / "broken.html").write_text('<img src="missing.svg">')
    tab.visit(tmp_path / "broken.html", 375)
    tab.evaluate("0")  # lets the log's events arrive
    assert complaints(tab)
