import json
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1100,1150"):
        options.add_argument(argument)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as opened:
        yield opened


@pytest.fixture
def page(browser, address):
    browser.get(f"http://{address}/")
    wait_for(browser, lambda: texts(browser, ".token"))
    return browser


def wait_for(page, condition):
    WebDriverWait(page, 30, poll_frequency=0.05).until(lambda _: condition())


def texts(page, selector):
    return page.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)


def type_into(page, field, text):
    page.find_element(By.ID, field).clear()
    page.find_element(By.ID, field).send_keys(text)


def test_shows_tokens_ids_offsets_and_the_padded_tensor(page, address, scratch):
    page.save_screenshot(scratch / "page.png")
    type_into(page, "text", "The cat\na")
    wait_for(page, lambda: texts(page, ".token span") == ["[CLS]", "the", "cat", "[SEP]", "[CLS]", "a", "[SEP]"])
    assert texts(page, ".token small")[4:6] == ["189", "4\N{EN DASH}7"]
    assert texts(page, ".tensor td")[:8] == ["2", "108", "189", "3", "2", "35", "3", "0"]
    fetched = page.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert fetched and all(url.startswith(f"http://{address}/") for url in fetched)


def test_the_curl_line_works(page):
    type_into(page, "text", "a'$x")
    Select(page.find_element(By.ID, "pipeline")).select_by_visible_text("byt5")
    wait_for(page, lambda: "byt5" in texts(page, "#curl")[0])
    reply = subprocess.run(texts(page, "#curl")[0], shell=True, check=True, capture_output=True).stdout
    assert json.loads(reply)["outputs"]["input_ids"] == [[byte + 3 for byte in b"a'$x"] + [1]]


def test_typed_markup_stays_text(page):
    markup = "<img src=x onerror=alert(1)>"
    type_into(page, "text", markup)
    type_into(page, "parameters", json.dumps({markup: 1}))
    wait_for(page, lambda: markup in texts(page, "#error")[0])
    assert markup in texts(page, "#curl")[0]
    type_into(page, "parameters", "{}")
    Select(page.find_element(By.ID, "pipeline")).select_by_visible_text("byt5")
    wait_for(page, lambda: "".join(texts(page, ".token span")) == markup + "</s>")
    assert not page.find_elements(By.TAG_NAME, "img")


def test_other_inputs_are_typed_as_json(page):
    Select(page.find_element(By.ID, "pipeline")).select_by_visible_text("echo")
    type_into(page, "text", "[[7, 8], [9]]")
    wait_for(page, lambda: texts(page, ".tensor td") == ["7", "8", "9", "0", "2", "1"])


def test_asks_for_the_api_key(browser, guarded_address):
    browser.get(f"http://{guarded_address}/")
    wait_for(browser, lambda: browser.find_element(By.ID, "key").is_displayed())
    type_into(browser, "key", "open-sesame\t")
    wait_for(browser, lambda: texts(browser, ".token"))
    assert "open-sesame" not in texts(browser, "#curl")[0]
