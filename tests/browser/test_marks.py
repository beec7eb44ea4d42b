"""What the pages say of guards, track records, amendments, clients and other machines."""

import pytest
from playwright.sync_api import expect

from tests.ledger_support import deliver, remember
from tests.support import day, step
from yesterlog.api import Memory
from yesterlog.api.clients.registry import CLIENTS
from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.sessions import Tool

pytestmark = pytest.mark.browser


def test_a_guard_shows_on_its_rule_and_its_refusal_in_the_session(memory, visit):
    asked, *_ = memory.record([step("Publish the branch, but never by force.", at=day(0))])
    (rule,) = remember(memory, "Do not force a push.", sources=[asked])
    deliver(memory, rule, day(1))
    memory.guard(rule, command="push.*--force")
    call = Tool(name="Bash", input={"command": "git push --force"})
    memory.record_refusal(memory.refusal_of(call, project="shop", session="s1"))
    marks = ("guarded", "delivered 1 time", "refused 1 call")
    card = visit("memories?q=force a push").locator(".memory")
    for words in marks:
        expect(card).to_contain_text(words)
    guards = visit("search").locator("section", has_text="Guards")
    expect(guards).to_contain_text("Refuses commands that match push.*--force")
    main = visit("session?id=s1&view=steps")
    expect(main.locator("[data-kind=refused]")).to_contain_text("git push --force")
    main.get_by_role("link", name="Its rule").click()
    for words in (*marks, "push.*--force"):
        expect(main).to_contain_text(words)
    expect(main.locator(".episode")).to_contain_text("Publish the branch")


def test_a_memory_says_whether_it_had_to_be_said_again(memory, visit, page):
    words = "Remember that prices are in cents."
    memory.record([step(words, session="first", at=day(0))])
    memory.catch_up()
    (rule,) = memory.memories(project="shop")
    expect(visit(f"memory?id={rule.id}")).to_contain_text("Not delivered yet")
    for number, session in enumerate(("second", "third"), 1):
        with Memory.open(memory.home, clock=lambda number=number: day(2 * number)) as then:
            then.record_delivery(then.resume(project="shop", session=session))
        memory.record([step(words, session=session, at=day(2 * number + 1))])
    memory.catch_up()
    memory.dream(project="shop")
    failing = page.locator("section", has_text="you still had to say it")
    card = visit("memories").locator(".memory")
    for part in ("keeps failing", "delivered 2 times", "said again in 2 sessions"):
        expect(card).to_contain_text(part)
    visit("search")
    failing.get_by_role("link", name="prices are in cents").click()
    record = page.locator("section", has_text="Did it help?")
    expect(record).to_contain_text("promote it or guard it")
    record.get_by_role("link", name="third").click()
    expect(page.locator("h1")).to_have_text(words)


def test_amended_and_abandoned_steps_and_a_clients_words_are_told_apart(memory, visit):
    texts = ("Kept.", "Rewound.", "Boilerplate.")
    _, rewound, voiced = memory.record([step(text, at=day(n)) for n, text in enumerate(texts)])
    changes = {rewound: StepAmended(abandoned=True), voiced: StepAmended(origin="tool")}
    place = {"key": "k", "project": "shop", "session": "s1", "at": day(5)}
    memory._home.recorder.append([amend(id, change, **place) for id, change in changes.items()])
    rows = visit("session?id=s1&view=steps").locator(".timeline [data-row]")
    expect(rows.locator("strong")).to_have_text(["User", "User", "From the client"])
    expect(rows.locator(".badge")).to_have_text(["abandoned", "amended: whose words they are"])


def test_what_came_by_sync_says_so(memory, tmp_path, visit):
    with Memory.open(tmp_path / "laptop") as laptop:
        laptop.record([step("Typed on the laptop.", session="there", at=day(1))])
        laptop.remember("Noted on the laptop.", project="shop")
        laptop.sync(tmp_path / "carried")
    memory.record([step("Typed here.", at=day(0))])
    memory.remember("Noted here.", project="shop")
    memory.sync(tmp_path / "carried")
    for place in ("sessions", "memories", "search?q=typed"):
        rows = visit(place).locator(".list > li")
        expect(rows).to_have_count(2)
        expect(rows.filter(has_text="from another machine")).to_have_count(1)
        expect(rows.filter(has_text="from another machine")).to_contain_text("on the laptop")
    expect(visit("status")).to_contain_text(str(tmp_path / "carried"))
    (tmp_path / "carried").rename(tmp_path / "away")
    expect(visit("status").get_by_role("alert")).to_contain_text("The folder is away")


def test_every_client_goes_by_its_own_name(memory, visit):
    memory.record(
        [step("Hi.", session=c.name, agent=c.name, at=day(-n)) for n, c in enumerate(CLIENTS)]
    )
    expect(visit("sessions").locator(".badge")).to_have_text([c.title for c in CLIENTS])
