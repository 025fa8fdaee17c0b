import pytest

# The smallest scale at which a box is drawn, and how many boxes are not wholly in view.
LOOKS = """{
    const room = document.querySelector(".graph > svg").getBoundingClientRect();
    const boxes = [...document.querySelectorAll(".box")].map(one => one.getBoundingClientRect());
    const isCut = (box) => box.left < room.left || box.right > room.right || box.top < room.top
        || box.bottom > room.bottom;
    [document.querySelector(".graph > svg > g").getCTM().a, boxes.filter(isCut).length]
}"""


def assert_fitted_and_legible(browser):
    scale, cut_off = browser.evaluate(LOOKS)
    assert scale > 0.79
    assert cut_off == 0


@pytest.fixture
def large(project, generated):
    """A hub with 400 children: half in one flat folder, and half in 40 folders that feed each other."""
    files = {"models/core/hub.sql": "select 1"}
    for number in range(200):
        files[f"models/flat/flat_{number}.sql"] = "from {{ ref('hub') }}"
        other = f"{{{{ ref('deep_{number - 1}') }}}}" if number % 7 else ""
        files[f"models/deep/part_{number % 40}/deep_{number}.sql"] = "from {{ ref('hub') }} " + other
    project.write(files)
    return generated("--no-compile --empty-catalog")


@pytest.mark.parametrize("size", [(1440, 900), (390, 800)], ids=["desktop", "phone"])
def test_every_graph_is_fitted_and_legible(browser, demo, large, size):
    browser.resize(*size)
    for address in (
        f"{demo}#/lineage",
        f"{demo}#/lineage/model.tea_shop.orders",
        f"{demo}#/model.tea_shop.orders",
        f"{large}#/lineage",
        f"{large}#/lineage?in=Models&in=deep",
        f"{large}#/lineage?in=Models&in=flat",
        f"{large}#/lineage/model.shop.hub",
        f"{large}#/model.shop.hub",
    ):
        browser.open(address)
        assert_fitted_and_legible(browser)


def test_the_overview_leads_down_to_one_model(browser, large):
    browser.open(f"{large}#/lineage")
    browser.click("[aria-label='Models / deep: 200 models']")
    assert browser.texts("h1") == ["Lineage / Models / deep"]
    folders = browser.texts(".box:not(.outside, .mixed) text:not(.caption), aside .node-link span:not(.dot)")
    assert sorted(folders) == sorted(f"part_{number}" for number in range(40))
    browser.click("aside [title=part_9], .box[aria-label*=part_9]")
    browser.click(".box[aria-label=deep_9]")
    assert browser.texts("h1") == ["Lineage of deep_9"]
    browser.open(f"{large}#/lineage?in=Models&in=flat")
    assert len(browser.texts("aside .node-link")) == 200
    browser.click("header .button[href*=unfolded]")
    assert len(browser.texts(".box:not(.outside)")) == 200


def test_what_is_folded_around_a_node_is_listed(browser, large):
    browser.open(f"{large}#/lineage/model.shop.hub")
    assert len(browser.texts(".box:not(.group), aside .node-link")) == 401


def test_folders_that_feed_each_other_get_both_arrows(browser, project, generated):
    files = {"a/first": "select 1", "b/second": "{{ ref('first') }}", "a/third": "{{ ref('second') }}"}
    project.write({f"models/{name}.sql": sql for name, sql in files.items()})
    browser.open(f"{generated()}#/lineage?in=Models&in=b")
    assert len(browser.texts(".edge")) == len(browser.texts(".edge[marker-start][marker-end]")) == 1


def test_keys_move_the_graph_and_the_view_follows_the_focus(browser, demo):
    browser.open(f"{demo}#/lineage")
    x, y = browser.centre_of(".box")
    browser.press("ArrowLeft", "ArrowDown")
    assert browser.centre_of(".box") == pytest.approx([x + 80, y - 80], abs=1)
    browser.press(*"+++")
    assert browser.evaluate(LOOKS)[1] > 10
    browser.press(*["Tab"] * 25)
    x, y = browser.centre_of(".box:focus")
    assert browser.evaluate(f"document.elementFromPoint({x}, {y}).closest('.box') === document.activeElement")
    browser.press("0")
    assert_fitted_and_legible(browser)


def test_two_fingers_zoom(browser, demo):
    browser.resize(390, 800)
    browser.open(f"{demo}#/lineage")
    before = browser.evaluate(LOOKS)[0]
    browser.touch("Start", (150, 250), (200, 250))
    browser.touch("Move", (125, 250), (225, 250))
    browser.touch("End")
    assert browser.evaluate(LOOKS)[0] == pytest.approx(2 * before, rel=0.05)


def test_going_back_keeps_the_zoom(browser, demo):
    browser.open(f"{demo}#/lineage")
    browser.press("+")
    place = browser.centre_of(".box[aria-label=sessions]")
    browser.click(".box[aria-label=sessions]")
    browser.go_back()
    assert browser.centre_of(".box[aria-label=sessions]") == place


def test_the_graph_is_interactive(browser, demo):
    browser.open(f"{demo}#/lineage/model.tea_shop.orders?up=0&down=1")
    names = ".box text:not(.caption)"
    assert len(browser.texts(names)) == 6
    x, y = browser.centre_of(".box[aria-label=customers]")
    browser.mouse("Moved", x, y)
    assert browser.texts(f".lit{names}") == ["orders", "customers"]
    for kind, shift in (("Pressed", 0), ("Moved", 50), ("Released", 50)):
        browser.mouse(kind, x + shift, y, button="left", buttons=1, clickCount=1)
    assert browser.centre_of(".box[aria-label=customers]") == pytest.approx([x + 50, y], abs=1)
    browser.click(".box[aria-label=customers]")
    assert sorted(browser.texts(names)) == ["buyer_facts", "customers", "email_domains"]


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
            const {boxes, edges} = layOut(made, () => ({width: 100, height: 40 + random(40)}), 60);
            const slots = [...new Set([...boxes.values(), ...edges.flat()])];
            const overlap = (a, b) => a !== b && a.x === b.x
                && Math.abs(a.y - b.y) < (a.height + b.height) / 2 - 0.01;
            return slots.filter(a => slots.some(b => overlap(a, b))).length
                + edges.filter(edge => edge.some((s, i) => i && s.layer !== edge[i - 1].layer + 1)).length;
        })}"""
    )
    assert faults == [0] * 60
