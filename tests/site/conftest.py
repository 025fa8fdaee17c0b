import pytest

from tests.site.browser import CHROMIUM, Browser
from tests.support import SampleProject, copy_demo


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("The browser tests need chromium on PATH.")
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def browser(chromium):
    """After each test: the page has thrown nothing, broken no policy and fetched nothing."""
    chromium.resize(1440, 900)
    yield chromium
    assert chromium.seen("Runtime.exceptionThrown") == chromium.seen("Log.entryAdded") == []
    fetched = [sent["request"]["url"] for sent in chromium.seen("Network.requestWillBeSent")]
    assert [url for url in fetched if not url.startswith("data:") and not url.endswith("/index.html")] == []


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    project = SampleProject(tmp_path_factory.mktemp("demo"))
    copy_demo(project.root)
    private = {name: str(project.root / "user") for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME")}
    project.cli("build --select +orders", env=private)
    project.cli("docs generate", env=private)
    return (project.root / "target/index.html").as_uri()


@pytest.fixture
def generated(project):
    def generate(*flags):
        project.cli(" ".join(["docs generate", *flags]))
        return (project.root / "target/index.html").as_uri()

    return generate
