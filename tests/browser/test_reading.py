import json
import re
from datetime import datetime, timedelta
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser import shop
from tests.daemons import daemon_of
from tests.processors.learning.lessons.support import lesson
from tests.processors.why.shop import Shop
from tests.support import ROOT, day, files_containing, step
from yesterlog.api.ipc import control
from yesterlog.api.ipc.endpoint import endpoint
from yesterlog.events.bodies.sessions import Tool

pytestmark = pytest.mark.browser

EMPTY_PAGES = (
    *("Nothing waits", "No memories", "No sessions", "Ask about some code"),
    *("No sessions to replay", "No dreams", "No conflicts"),
)
MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


def test_the_link_of_ui_signs_one_browser_in_and_the_token_stays_out(
    cli, home, memory, page, browser
):
    memory.remember("Prices are in cents.", project="shop")
    requests = []
    page.on("request", lambda request: requests.append(request))
    with daemon_of(home):
        ui = cli.json("ui")
        page.goto(ui["url"])
        expect(page.get_by_text("Prices are in cents.")).to_be_visible()
        ticket, token = ui["url"].rpartition("=")[2], endpoint(home).token
        assert ticket not in page.url
        assert all(request.url.startswith(ui["address"] + "/") for request in requests)
        seen = str([(request.url.partition("#")[0], request.headers) for request in requests])
        assert (seen.count(ticket), seen.count(token)) == (1, 0)
        assert token not in str(page.context.storage_state())
        assert page.context.cookies() == []
        assert [file.name for file in files_containing(home, token)] == ["token"]

        with browser.new_context() as stranger:
            other = stranger.new_page()
            other.goto(ui["url"])
            expect(other.get_by_text("This browser is not signed in")).to_be_visible()

        control.stop(home)
        page.get_by_role("link", name="Memories", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("The daemon does not answer")
        control.ensure_running(home)
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_text("Prices are in cents.")).to_be_visible()


def test_a_hit_explains_itself_and_leads_to_its_place_in_the_session(home, visit, page):
    shop.fill(home)
    main = visit("search")
    page.keyboard.insert_text("VAT rounded")
    expect(main.locator(".hit mark").first).to_have_text("VAT")
    expect(main.locator(".plan")).to_contain_text("vat (1)")
    for key in ("ArrowDown", "e"):
        page.keyboard.press(key)
    expect(
        main.get_by_role("row", name=re.compile("it has your words.*helps")).first
    ).to_be_visible()
    page.keyboard.press("Enter")
    expect(main.locator("[aria-current=step]")).to_contain_text("VAT is rounded")
    told = main.locator("[data-row]").first
    expect(told).to_contain_text("Told at the start")
    expect(told).to_contain_text("We pin httpx to 0.27")
    expect(main.locator(".learned").last).to_contain_text("we install packages with npm")
    page.go_back()
    expect(page.get_by_label("Search", exact=True)).to_have_value("VAT rounded")
    page.get_by_label("Search", exact=True).fill("zeppelin")
    expect(main).to_contain_text("Nothing is known")


def test_memory_as_of_a_date_and_its_lineage(home, visit, page):
    shop.fill(home)
    main = visit("memories?q=npm")
    texts = main.locator(".memory > .text")
    expect(texts).to_have_text(["bun replaces pnpm."])
    page.get_by_label("As of").fill("2026-06-09")
    expect(texts).to_have_text(["we moved from npm to pnpm."])
    page.get_by_label("Days from today").press("ArrowLeft")
    expect(texts).to_have_text(["we install packages with npm."])
    page.reload()
    texts.click()
    picture = main.locator(".lineage svg")
    expect(picture.locator("[data-status=superseded]")).to_have_count(3)
    expect(picture.locator(".decision")).to_have_count(3)
    expect(picture.locator("[aria-current]")).to_contain_text("we install packages with npm.")
    picture.locator("[data-status=current]").click()
    expect(main.locator("h1")).to_have_text("bun replaces pnpm.")
    picture.get_by_role("link", name="coupons").click()
    expect(main.locator("[aria-current=step]")).to_contain_text("Told at the start")


def test_a_hit_shows_the_passage_that_matched(memory, visit):
    filler = "".join(f"## Part {number}\n\nNothing to see.\n\n" for number in range(60))
    reply = f"{filler}The courier bills by volumetric weight.\n\n{filler}"
    memory.record([step(reply, role="assistant")])
    hit = visit("search?q=volumetric").locator(".hit > .text")
    expect(hit.locator("mark")).to_be_in_viewport()
    expect(hit).to_contain_text("The courier bills by volumetric weight.")
    assert len(hit.inner_text()) < 500


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati"])
def test_a_date_means_what_it_does_on_the_command_line(cli, memory, visit):
    midnight = datetime(2026, 3, 3).astimezone()
    for text, minutes in (("Kiwis ship by air.", -1), ("Kiwis need cooling.", 1)):
        memory.remember(text, project="shop", at=midnight + timedelta(minutes=minutes))
    printed = cli("memories", "--project", "shop", "--as-of", "2026-03-02").out
    assert ("by air" in printed, "cooling" in printed) == (True, False)
    for place in ("memories?", "search?q=kiwis&"):
        texts = visit(f"{place}date=2026-03-02").locator(".list > li > .text")
        expect(texts).to_have_text(["Kiwis ship by air."])


def test_what_was_true_differs_from_what_was_known(memory, visit):
    memory.remember("Prices are in cents.", project="shop", at=day(0))
    main = visit("memories?date=2026-03-02")
    expect(main).to_contain_text("Prices are in cents.")
    main.get_by_text("Known then").click()
    expect(main).to_contain_text("No memories then")


def test_recorded_text_stays_text_on_every_page(memory, visit, page):
    labels = dict.fromkeys(("project", "session", "agent", "author"), MARKUP)
    tool = {"name": MARKUP, "input": {"command": MARKUP}, "exit_code": 1}
    said, _ = memory.record(
        [step(f"{MARKUP} \u202e", **labels), step(MARKUP, role="tool", tool=tool, **labels)]
    )
    notes = [
        memory.remember(
            f"{MARKUP} The api port is {port}.",
            branch=branch,
            tags=[MARKUP],
            sources=[said],
            **labels,
        )
        for branch, port in (("main", 8080), (MARKUP, 9090))
    ]
    memory.dream(project=MARKUP)
    reply = json.dumps({"lessons": [lesson(f"Never write {MARKUP}", (said, MARKUP))]})
    memory.learn_reply(memory.learn_batch(project=MARKUP).batch, reply)
    memory.record_delivery(memory.resume(project=MARKUP, session=MARKUP), agent=MARKUP)
    pages = ["search", "search?q=onerror", "sessions", "memories", "dreams", "conflicts"]
    pages += ["review", "backtest", f"session?{urlencode({'id': MARKUP})}"]
    for place in (*pages, f"memory?id={notes[0]}", f"event?id={said}"):
        main = visit(place)
        expect(main).to_contain_text(MARKUP)
        assert main.locator("img, script").count() == 0
    expect(main).to_contain_text("\\u202e")
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b></b>'")


def test_code_commands_and_guards_stay_text(memory, tmp_path, visit):
    work, name = Shop(memory, tmp_path / "shop"), "<img src=x onerror=alert(1)>.py"
    failed = {"name": "Bash", "input": {"command": f"pytest -k '{MARKUP}'"}, "exit_code": 1}
    for session in ("s1", "s2"):
        work.say(session, f"Please add the banner {MARKUP} to the page.")
        work.say(session, f"It is needed because of {MARKUP}", "assistant")
        work.write(session, name, f"banner_of_{session} = {MARKUP}\n")
        work.say(session, f"ValueError: bad {MARKUP}", "tool", tool=failed)
    commit = work.commit(MARKUP)
    rule = memory.remember(f"Never write `{MARKUP}`", project=work.folder)
    memory.guard(rule, command=MARKUP)
    project = memory.projects()[0].name
    call = Tool(name="Bash", input={"command": MARKUP})
    memory.record_refusal(memory.refusal_of(call, project=project, session="s2"))
    file = f"file?{urlencode({'path': name, 'line': 1})}"
    for place, part, words in [
        ("search", "section:has-text('You keep asking')", "<img src=x"),
        ("search", "section:has-text('Errors that keep')", "<img src=x"),
        ("search", "section:has-text('Guards') .meta code", MARKUP),
        ("memories", ".memory > .text code", MARKUP),
        ("session?id=s2", ".outcome", name),
        ("session?id=s2&view=changes", ".diff", MARKUP),
        ("session?id=s2&view=steps", "[data-kind=refused]", MARKUP),
        ("why", ".list", name),
        (f"why?target={commit}", ".answer", MARKUP),
        (file, ".code", MARKUP),
        (file, ".answer", MARKUP),
    ]:
        main = visit(place)
        expect(main.locator(part).first).to_contain_text(words)
        assert main.locator("img, script").count() == 0


def test_each_signal_of_the_ranker_has_a_reason_of_its_kind(visit, page):
    """A new signal would otherwise be explained by the reason of last resort."""
    weights = json.loads((ROOT / "projections/recall/weights.json").read_text())
    signals = sorted({name for part in ("steps", "sessions", "answers") for name in weights[part]})
    visit("search")
    reasons = page.evaluate(
        """async (signals) => {
          const { explained } = await import("/viewer/scores.js");
          return signals.map((name) => explained({ [name]: 1 }).querySelector("th").textContent);
        }""",
        signals,
    )
    general = [s for s, r in zip(signals, reasons, strict=True) if r == "it reads like an answer"]
    assert general == ["first_person", "reports"]


def test_long_lists_are_paged_and_a_link_finds_its_step(memory, visit, page):
    ids = memory.record([step(f"Step {number}.", at=day(number)) for number in range(250)])
    memory.record([step("Other.", session=f"other-{number}", at=day(0)) for number in range(60)])
    main = visit(f"event?id={ids[180]}")
    expect(main.locator("[aria-current=step]")).to_contain_text("Step 180.")
    expect(main.locator("[aria-current=step]")).to_be_in_viewport()
    expect(main.locator("[data-row]")).to_have_count(100)
    page.keyboard.press("]")
    expect(main.locator(".pager").first).to_contain_text("201–250 of 250")
    page.keyboard.press("4")
    expect(main.locator(".list > li")).to_have_count(50)
    page.keyboard.press("]")
    expect(main.locator(".list > li")).to_have_count(11)


def test_projects_are_apart_and_private_text_is_shown_on_request(memory, visit, page):
    memory.remember("Posts are in Markdown.", project="blog")
    memory.remember("Prices are in cents.", project="shop")
    hidden = memory.remember("The margin is thin.", project="shop", privacy_tags=["private"])
    expect(visit(f"memory?id={hidden}")).to_contain_text("This memory is private")
    page.keyboard.press("3")
    texts = page.locator(".memory > .text")
    expect(texts).to_have_text(["Prices are in cents."])
    page.get_by_label("Show private").check()
    expect(texts).to_have_text(["The margin is thin.", "Prices are in cents."])
    page.get_by_label("Project", exact=True).select_option("blog")
    expect(texts).to_have_text(["Posts are in Markdown."])


def test_an_empty_home_and_a_wrong_link_say_what_to_do(visit, page):
    expect(visit("search")).to_contain_text("yesterlog import")
    page.keyboard.press("Escape")
    for key, words in zip("2345678", EMPTY_PAGES, strict=True):
        page.keyboard.press(key)
        expect(page.locator(".empty h2")).to_contain_text(words)
        page.keyboard.press("Escape")
    expect(visit("memory?id=missing")).to_contain_text("no event has the id")
    expect(visit("memories?date=soon")).to_contain_text("'soon'")
    expect(visit("nowhere")).to_contain_text("No such page")


def test_lag_is_shown_until_it_is_gone(memory, visit, page):
    memory.record([step(f"Step {number}.") for number in range(3)])
    main = visit("status")
    expect(main.get_by_role("row", name="extraction")).to_contain_text("3 behind")
    expect(page.locator(".lag")).to_have_text("3 behind")
    memory.catch_up()
    page.reload()
    expect(page.locator(".lag")).to_have_text("Up to date")


def test_the_theme_follows_the_system_until_chosen_and_narrow_windows_fit(
    home, memory, visit, page
):
    def expect_dark(wanted):
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.search(r"\d+", colour)[0]) < 128) == wanted

    shop.fill(home)
    long = memory.remember("x" * 400, project="shop")
    page.set_viewport_size({"width": 360, "height": 700})
    pages = [
        "search?q=httpx",
        "session?id=tax",
        "memories",
        f"memory?id={long}",
        "search",
        "session?id=tax&view=steps",
        "backtest",
        "dreams",
        "status",
    ]
    for place in pages:
        visit(place)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, place
    expect_dark(False)
    page.emulate_media(color_scheme="dark")
    expect_dark(True)
    page.keyboard.press("t")
    page.reload()
    expect_dark(False)
