import re
import shutil

import pytest
import yaml

from tests.site.browser import CHROMIUM, Browser
from tests.support import DEMO, SampleProject

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="The browser tests need chromium on PATH.")


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def browser(chromium):
    """After each test: the page has thrown nothing, broken no policy and fetched nothing."""
    yield chromium
    assert chromium.seen("Runtime.exceptionThrown") == chromium.seen("Log.entryAdded") == []
    fetched = [sent["request"]["url"] for sent in chromium.seen("Network.requestWillBeSent")]
    assert [url for url in fetched if not url.startswith("data:") and not url.endswith("/index.html")] == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = SampleProject(tmp_path_factory.mktemp("demo"))
    shutil.copytree(
        DEMO, project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target", "*.duckdb")
    )
    private = {name: str(project.root / "user") for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME")}
    project.cli("build --select +orders", env=private)
    project.cli("docs generate", env=private)
    return (project.root / "target/index.html").as_uri()


def generated(project):
    project.cli("docs generate")
    return (project.root / "target/index.html").as_uri()


def test_a_models_page(browser, demo):
    browser.open(f"{demo}#/model.tea_shop.orders")
    assert browser.texts("[data-column=order_id] > *") == [
        "order_id",
        "bigint",
        "Identifies the order.",
        "uniquenot null",
    ]
    assert "placed" in browser.texts("[data-column=status] code")
    assert "Is one of card, wallet, gift_card" in browser.texts(".test summary span")
    assert {"int_order_lines", "daily_revenue"} <= set(browser.texts(".relatives a"))
    assert browser.texts(".tree [aria-current]") == ["orders"]
    assert "ref('stg_shop__orders')" in browser.texts("#code pre")[1]
    browser.click("#code .switcher button:last-child")
    assert '"dev_staging"."stg_shop__orders"' in browser.texts("#code pre")[1]


def test_search_leads_to_a_column_and_back(browser, demo):
    browser.open(demo)
    browser.press(*"/orders payment_meth", "Enter")
    assert browser.evaluate("location.hash") == "#/model.tea_shop.orders/columns/payment_method"
    assert browser.texts(".chosen th") == ["payment_method"]
    browser.evaluate("new Promise(done => { addEventListener('hashchange', () => done()); history.back() })")
    assert browser.texts("h1") == ["Tea shop"]


@pytest.mark.parametrize(
    ("address", "title"),
    [
        ("#!/model/model.tea_shop.orders#columns", "orders"),
        ("#!/overview", "Tea shop"),
        ("#/gone%", "Not found"),
    ],
)
def test_addresses(browser, demo, address, title):
    browser.open(demo + address)
    assert browser.texts("h1") == [title]


def test_every_page_opens(browser, demo):
    browser.open(demo)
    shown = browser.evaluate(
        """project.nodes.map(node => {
            for (const parts of [["lineage", node.id], [node.id]]) {
                history.replaceState(null, "", address(...parts));
                showPage();
            }
            return document.querySelector("h1").textContent === node.name;
        })"""
    )
    assert len(shown) > 30
    assert all(shown)


def test_the_graph_is_interactive(browser, demo):
    browser.open(f"{demo}#/lineage/model.tea_shop.orders?up=0&down=1")
    names = ".box text:not(.caption)"
    assert len(browser.texts(names)) == 6
    x, y = browser.centre_of(".box[aria-label=customers]")
    browser.mouse("Moved", x, y)
    assert browser.texts(f".lit{names}") == ["customers", "orders"]
    for kind, shift in (("Pressed", 0), ("Moved", 50), ("Released", 50)):
        browser.mouse(kind, x + shift, y, button="left", buttons=1, clickCount=1)
    assert browser.centre_of(".box[aria-label=customers]") == pytest.approx([x + 50, y], abs=1)
    browser.click(".box[aria-label=customers]")
    assert browser.texts(names) == ["buyer_facts", "customers", "email_domains"]


def test_layouts_of_random_graphs_have_no_overlap_and_flow_rightwards(browser, demo):
    browser.open(demo)
    faults = browser.evaluate(
        """{
        let seed = 1;
        const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
        Array.from({length: 60}, (_, size) => {
            const made = [{parents: []}];
            while (made.length <= size) {
                const parents = Array.from({length: random(4)}, () => made[random(made.length)]);
                made.push({parents: [...new Set(parents)]});
            }
            const {boxes, edges} = layOut(made, () => 100);
            const slots = [...new Set([...boxes.values(), ...edges.flat()])];
            const overlap = (a, b) => a !== b && a.x === b.x
                && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
            return slots.filter(a => slots.some(b => overlap(a, b))).length
                + edges.filter(edge => edge.some((s, i) => i && s.layer !== edge[i - 1].layer + 1)).length;
        })}"""
    )
    assert faults == [0] * 60


def test_light_and_dark(browser, demo):
    paper = "getComputedStyle(document.body).backgroundColor"
    browser.prefer("dark")
    browser.open(demo)
    assert browser.evaluate(paper) == "rgb(20, 24, 31)"
    browser.click("#theme")
    assert browser.evaluate(paper) == "rgb(255, 255, 255)"


MARKDOWN = {
    "a_b_c, 2 > 1\n": "<p>a_b_c, 2 &gt; 1</p>",
    "**b** _j_ `<br>` \\* ~~s~~": "<p><strong>b</strong> <em>j</em> <code>&lt;br&gt;</code> * <s>s</s></p>",
    "## T\nx<br>y": "<h2>T</h2><p>x<br>y</p>",
    "2. d": '<ol start="2"><li><p>d</p></li></ol>',
    "a|b\n-|-:\n1|": '<table><thead><tr><th>a</th><th class="right">b</th></tr></thead>'
    '<tbody><tr><td>1</td><td class="right"></td></tr></tbody></table>',
    "```sql\nfrom <x>\n```": '<pre><span class="keyword">from</span> &lt;x&gt;</pre>',
    "[m][1] [f](ftp://x)\n\n[1]: #/x": '<p><a href="#/x">m</a> f</p>',
    "See https://x.test/a.": '<p>See <a href="https://x.test/a" target="_blank" rel="noopener noreferrer">'
    "https://x.test/a</a>.</p>",
}


def test_markdown(browser, project):
    columns = [{"name": f"c{number}", "description": text} for number, text in enumerate(MARKDOWN)]
    properties = yaml.safe_dump({"models": [{"name": "m", "columns": columns}]})
    project.write({"models/m.sql": "select 1", "models/m.yml": properties})
    browser.open(f"{generated(project)}#/model.shop.m")
    shown = browser.evaluate("[...document.querySelectorAll('td .prose')].map(one => one.innerHTML)")
    assert shown == list(MARKDOWN.values())
    assert browser.evaluate("gist('## T\\nx<br>y')") == "x y"


def test_project_text_stays_text(browser, project):
    text = "</script><script>window.ran = 1</script><img src=x onerror=window.ran=1><!-- $content"
    properties = f"""
        models:
          - name: m
            description: "{text} ![p](http://127.0.0.1:9/p.png) ![own](assets/my%20own.svg) ![no](private.svg)
              ![no](assets/../private.svg) ![no](%00.png) [j](javascript:f()) hun*te*r2"
            config: {{tags: ["{text}"], meta: {{link: "javascript:window.ran=1"}}}}
            columns: [{{name: "<b>", description: "{text}"}}]
    """
    picture = '<svg xmlns="http://www.w3.org/2000/svg"/>'
    project.configure({"asset-paths": ["assets"], "vars": {"api_key": "{{ env_var('KEY') }}"}})
    project.write({".env": "KEY=hun*te*r2"})
    project.write({"models/m.yml": properties, "assets/my own.svg": picture, "private.svg": picture})
    project.write({"models/m.sql": f"select '{text}', '{{{{ var('api_key') }}}}'"})
    browser.open(f"{generated(project)}#/model.shop.m")
    assert browser.evaluate("window.ran") is None
    assert browser.texts("article > .prose")[0].startswith(text)
    assert browser.evaluate("[...document.images].map(image => image.alt)") == ["own"]
    assert browser.texts("[href^=javascript], b") == []
    assert (project.root / "target/assets/my own.svg").exists()
    assert not re.search(r'hun\W+te|"r2"', (project.root / "target/index.html").read_text())


def test_inherited_missing_hidden_and_whose_test_it_is(browser, project):
    properties = """
        models:
          - {name: a, config: {docs: {show: false}}, columns: [{name: id, description: The key.}]}
          - {name: b, columns: [{name: gone}]}
        sources:
          - name: raw
            tables:
              - name: t
                columns: [{name: id, data_tests: [{relationships: {arguments: {to: ref('b'), field: id}}}]}]
    """
    project.write(
        {"models/a.sql": "select 1 as id", "models/b.sql": "from {{ ref('a') }}", "models/m.yml": properties}
    )
    project.run("run")
    page = generated(project)
    browser.open(f"{page}#/model.shop.b")
    assert browser.texts(".columns tbody tr") == ["idintegerThe key.", "gonenot built"]
    assert browser.texts(".tree a") == ["b"]
    assert browser.texts(".test") == []
    browser.open(f"{page}#/source.shop.raw.t")
    assert browser.texts(".test summary span") == ["Every value is in b.id"]
