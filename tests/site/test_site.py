import re

import pytest
import yaml


def test_a_models_page(browser, demo):
    browser.open(f"{demo}#/model.tea_shop.orders")
    assert browser.texts("[data-column=order_id] > *") == [
        "order_id",
        "bigint",
        "Identifies the order.",
        "✓ unique✓ not null",
    ]
    assert "placed" in browser.texts("[data-column=status] code")
    assert "Should be one of card, wallet, gift_card" in browser.texts(".test summary span")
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
    browser.go_back()
    assert browser.texts("h1") == ["Tea shop"]


@pytest.mark.parametrize(
    ("address", "title"),
    [
        ("#!/model/model.tea_shop.orders#columns", "orders"),
        ("#!/overview", "Tea shop"),
        ("#/gone%", "Not found"),
        ("#!/source_list/shop", "shop"),
        ("#!/source_list/gone", "Not found"),
        ("#!/model/model.tea_shop.orders?g_v=1", "Lineage of orders"),
        ("#!/test/test.tea_shop.unique_orders_order_id.0123456789", "orders"),
    ],
)
def test_addresses(browser, demo, address, title):
    browser.open(demo + address)
    assert browser.texts("h1") == [title]


def test_every_page_opens(browser, demo):
    browser.open(demo)
    shown = browser.evaluate(
        """project.nodes.map(node => [["lineage", node.id], [node.id]].every(parts => {
            const made = pageFor({parts, node, settings: new URLSearchParams()});
            return made.querySelector("h1").textContent.endsWith(node.name);
        }))"""
    )
    assert len(shown) > 30
    assert all(shown)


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
    "## T\nx<br>y": '<h2 data-anchor="T">T</h2><p>x<br>y</p>',
    "2. d": '<ol start="2"><li><p>d</p></li></ol>',
    "a|b\n-|-:\n1|": '<table><thead><tr><th>a</th><th class="right">b</th></tr></thead>'
    '<tbody><tr><td>1</td><td class="right"></td></tr></tbody></table>',
    "```sql\nfrom <x>\n```": '<pre><span class="keyword">from</span> &lt;x&gt;</pre>',
    "[m][1] [f](ftp://x)\n\n[1]: #/x": '<p><a href="#/x">m</a> f</p>',
    "See https://x.test/a.": '<p>See <a href="https://x.test/a" target="_blank" rel="noopener noreferrer">'
    "https://x.test/a</a>.</p>",
}


def test_markdown(browser, project, generated):
    columns = [{"name": f"c{number}", "description": text} for number, text in enumerate(MARKDOWN)]
    properties = yaml.safe_dump({"models": [{"name": "m", "columns": columns}]})
    project.write({"models/m.sql": "select 1", "models/m.yml": properties})
    browser.open(f"{generated()}#/model.shop.m")
    shown = browser.evaluate("[...document.querySelectorAll('td .prose')].map(one => one.innerHTML)")
    assert shown == list(MARKDOWN.values())
    assert browser.evaluate("gist('## T\\nx<br>y')") == "x y"


def test_project_text_stays_text(browser, project, generated):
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
    browser.open(f"{generated()}#/model.shop.m")
    assert browser.evaluate("window.ran") is None
    assert browser.texts("article > .prose")[0].startswith(text)
    assert browser.evaluate("[...document.images].map(image => image.alt)") == ["own"]
    assert browser.texts("[href^=javascript], b") == []
    assert (project.root / "target/assets/my own.svg").exists()
    assert not re.search(r'hun\W+te|"r2"', (project.root / "target/index.html").read_text())


def test_inherited_missing_hidden_and_whose_test_it_is(browser, project, generated):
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
    page = generated()
    browser.open(f"{page}#/model.shop.b")
    assert browser.texts(".columns tbody tr") == ["idintegerThe key.", "gonenot built"]
    assert browser.texts(".tree a") == ["b"]
    assert browser.texts(".test") == []
    browser.open(f"{page}#/source.shop.raw.t")
    assert browser.texts(".test summary span") == ["Every value should be in b.id"]
