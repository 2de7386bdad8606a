"""One browser, one page and one table for all the tests of a file, since opening them costs more than most tests."""

import pytest
from pages import PATIENCE, PHONE, chromium, device, settle
from tables import begin, table_at


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=1000 * PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    with device(browser) as page:
        yield page


@pytest.fixture
def page(tab):
    tab.set_viewport_size(PHONE)
    yield tab
    tab.goto("about:blank")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with table_at(tmp_path_factory.mktemp("games")) as site:
        yield site


@pytest.fixture
def sit(page, site):
    """Begins a game, and shows it to the host. Returns a function that counts the actions which have been saved."""

    def sit(start, players=("person",), **how):
        table = begin(site.api.saves.folder, start, players, **how)
        site.host.post("open", name=table.name).raise_for_status()
        page.goto("about:blank")
        page.goto(site.address)
        settle(page)

        def actions_saved():
            record, _ = table.saves.read(table.name)
            return sum(len(turn.parts) for turn in record.turns) + len(record.parts)

        return actions_saved

    return sit
