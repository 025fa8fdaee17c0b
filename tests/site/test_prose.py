import msgspec

from tui_transform.site.prose import image_sources, trees


def test_endless_emphasis_keeps_its_content():
    [tree] = trees(["*" * 3000 + "deep ![](a.png)x" + "*" * 3000]).values()
    assert list(image_sources(tree)) == ["a.png"]
    assert b'"deep "' in msgspec.json.encode(tree)
