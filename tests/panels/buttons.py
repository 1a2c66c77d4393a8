"""Press every button of a descent's panel, on whatever page it is shown."""

from playwright.sync_api import expect

CELL = """import gdutils as gd
line = gd.LeastSquares([1, 2, 3], [3, 5, 7])
gd.explore(gd.Problem(line.loss, line.gradient, line.names), [0, 0], 0.001, 20)"""


def enter(panel, label, text):
    box = panel.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.press("Enter")


def press_every_button(panel, scrolls=True):
    """If the page must not scroll, as on a slide, each button has to be in sight as it is."""
    caption, eta = (
        panel.locator(".gd-caption"),
        panel.get_by_role("textbox", name="eta", exact=True),
    )
    expect(caption).to_contain_text("Out of steps after 20 steps")
    tools = panel.locator(".gd-tools button")

    def places():
        top = panel.bounding_box()["y"]
        return [(box["x"], box["y"] - top) for box in (b.bounding_box() for b in tools.all())]

    def button(name):
        found = panel.get_by_role("button", name=name, exact=True)
        expect(found).to_be_enabled()
        if not scrolls:
            expect(found).to_be_in_viewport(ratio=1)
        return found

    button("+1").click()
    expect(caption).to_contain_text("after 21 steps")
    opening = places()
    button("Keep").click()
    expect(panel.locator(".gd-still .line.orange").first).to_be_attached()

    button("Why?").click()
    expect(caption).to_contain_text("eta is too small")
    expect(panel).to_contain_text("limit 0.1803")
    assert places() == opening
    button("Try it").press("Enter")
    expect(caption).to_contain_text("Converged")
    expect(eta).to_have_value("0.16")
    expect(panel.locator(":focus")).to_have_count(1)
    expect(panel).to_contain_text("eta 0.001, 21 steps")
    button("Clear").click()
    expect(panel.locator(".gd-still .line.orange")).to_have_count(0)

    start = panel.get_by_role("slider", name="start: intercept")
    expect(start).to_be_hidden()
    button("Move the start").click()
    expect(start).to_be_visible()
    button("Back to the start").click()
    expect(caption).to_contain_text("At the start, the loss is 27.67")
    start.press("End")
    expect(caption).not_to_contain_text("27.67")
    button("Move the start").click()
    expect(start).to_be_hidden()

    enter(panel, "eta", "1e-9")
    expect(panel.locator(".gd-refusal span")).to_have_count(0)
    button("Play or pause").click()
    expect(caption).to_contain_text("Out of steps after")
    button("Play or pause").click()
    enter(panel, "n_iters", "5e6")
    button("Stop").click()
    expect(caption).to_contain_text("Stopped")
    enter(panel, "n_iters", "7")
    expect(caption).to_contain_text("after 7 steps")
    expect(panel.get_by_role("button", name="Stop")).to_be_hidden()
