"""The bytes that Apprise sends to each service, when the text is a hostile site's."""

import json
import logging
import re
from types import SimpleNamespace

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapeline.errors import ScrapelineError
from scrapeline.stages.deliver.messages import ChatMessage, ChatService, service
from scrapeline.stages.deliver.messages.inert import inert, own_link
from scrapeline.stages.deliver.messages.message import Listed
from tests.support.chat import mail_server
from tests.support.site import Answer, Raw, free_port, moved

TOKEN = "t0kent0kent0kent0kent0ke"
SLACK = f"https://hooks.slack.com/services/T0AAAAAAA/B0BBBBBBB/{TOKEN}"
DISCORD = f"discord://123456789012345678/{TOKEN}"
TELEGRAM = f"tgram://123456789:{TOKEN}/4242"
SERVICES = {
    "slack": (SLACK, 35_000),
    "slack in blocks": (f"{SLACK}?blocks=yes", 3000),
    "slack in markdown": (f"{SLACK}?format=markdown", 35_000),
    "discord": (DISCORD, 2000),
    "discord with all its options": (f"{DISCORD}?format=markdown&emojis=yes&overflow=split", 2000),
    "teams": (f"workflows://teams.test/abcdef0123456789/{TOKEN}", 8000),
    "mattermost": (f"mmosts://mattermost.test/{TOKEN}", 4000),
    "telegram": (TELEGRAM, 4096),
    "telegram in markdown": (f"{TELEGRAM}?format=markdown&mdv=2", 4096),
    "google chat": (f"gchat://space/key/{TOKEN}", 4000),
}
HOSTILE = [
    "<!channel> <@U1> <#C1> <users/all> <at>evil</at> &lt;!here&gt; &#64;all",
    "@everyone @here ~evil #evil /evil $EVIL :smile: ||evil|| `evil` _evil_",
    '[a](https://evil.test) <https://evil.test|b> <a href="//evil.test">c</a>',
    "www.evil.test evil\u200d.test evil.\u200ctest evil\u200b.test evil。test 10.0.0.1 mailto:a@evil.test tg://evil",
    "x\r\nBcc: evil\nNext: evil\u2028Next: evil\x85\\nNext: evil \u202eevil\u2066\x1b",
]
ACTS = re.compile(
    r"<[!@#]|<users|<at>|&(amp;)?(lt;!|#64)|@|[~#/$|`_]evil|:smile:|😄|evil\\?[.。]test|10\\?\.0|://|mailto:"
    r"|[\n\r\u2028\x85](Next: evil|Bcc)|[\u202e\u2066\u200b-\u200d\x1b]",
    re.IGNORECASE,
)
LINK = "https://shop.test/p/1"
COMMAND = "scrapeline changes plants --env prod"


def send(url, *listed, title="plants: news"):
    message = ChatMessage(title=title, tone="info", summary="Some news.", listed=listed, commands=[COMMAND])
    ChatService(SimpleNamespace(get=lambda name: url), "chat").send(message)


def texts_in(payload):
    if isinstance(payload, str):
        return [payload]
    if isinstance(payload, dict):
        payload = [
            value for key, value in payload.items() if key not in ("$schema", "url", "contentType", "color")
        ]
    return [text for each in payload for text in texts_in(each)] if isinstance(payload, list) else []


@pytest.fixture(autouse=True)
def services(site):
    site.pages["/service"] = lambda seen: "ok" if "slack" in seen.headers["X-Meant-For"] else '{"ok": true}'


@pytest.mark.parametrize("name", SERVICES)
def test_scraped_text_mentions_nobody_and_links_nowhere(site, name):
    send(SERVICES[name][0], *map(Listed, HOSTILE), Listed("own", LINK))
    (seen,) = site.log
    text = "\n".join(texts_in(json.loads(seen.body)))
    plain = re.sub(r"\\(?=[-.])", "", text)
    assert (LINK in plain, COMMAND in plain, text.count("•")) == (True, True, len(HOSTILE) + 1)
    assert not ACTS.search(plain.replace(LINK, ""))


def test_the_check_finds_each_hostile_text():
    assert all(ACTS.search(word) for text in HOSTILE[1::2] for word in text.split() if word.isascii())


@pytest.mark.parametrize("name", SERVICES)
def test_one_message_holds_what_fits_and_counts_the_rest(site, name):
    url, limit = SERVICES[name]
    send(
        url,
        *(Listed(f"{n} é & {'x' * 700 if limit > 10_000 else 'y'}", f"{LINK}?n={n}&m=1") for n in range(150)),
    )
    (seen,) = site.log
    text = max(texts_in(json.loads(seen.body)), key=len)
    assert limit / 2 < len(text.encode()) <= limit
    assert text.count("•") + int(re.search(r"And (\d+) more", text)[1]) == 150
    assert "scrapeline changes plants" in text


@pytest.mark.parametrize("options", ["", "&format=text"])
def test_a_mail_has_only_its_own_links_and_headers(options):
    with mail_server() as (url, mails):
        send(url + options, *map(Listed, HOSTILE), Listed("own", LINK), title=HOSTILE[-1])
    (mail,) = mails
    assert (mail["To"], mail["Bcc"], ACTS.search(mail["Subject"])) == ("team@shop.test", None, None)
    for part in (part for part in mail.walk() if not part.is_multipart()):
        text = part.get_content()
        assert COMMAND in text and not ACTS.search(text.replace(LINK, ""))
        if part.get_content_subtype() == "html":
            assert [link for _, _, link, _ in lxml.html.fromstring(text).iterlinks()] == [LINK]


@given(
    st.lists(st.sampled_from([*"<>@#&;:/.\\\n\u200b\u202e _[]()a1", "evil", "www", "test", "smile", "lt"]))
)
def test_no_mixture_of_marks_comes_alive(pieces):
    assert not re.search(r"[<>@\[\]\\\n\u200b\u202e]|\w\.[a-z]|//|:[a-z]|&\w+;|#\S", inert("".join(pieces)))


@pytest.mark.parametrize(
    "text",
    ["£1,299.50 (was $9.99).", "2030-01-31T08:15:00Z", "AT&T, 1/2: SKU_1", "日本。東京", "می\u200cخواهم"],
)
def test_ordinary_values_are_left_alone(text):
    assert inert(text) == text


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("https://shop.test/p/1?a=1&b=%20#/top", "https://shop.test/p/1?a=1&b=%20#/top"),
        ("https://shop.test/a)|@here>?to=http://x", "https://shop.test/a%29%7C%40here%3E?to=http%3A//x"),
        ("https://evil.test/", None),
        ("https://shop.test@evil.test/", None),
        ("https://evil.test\\@shop.test/", None),
        ("javascript://shop.test/%0aalert(1)", None),
    ],
)
def test_a_link_is_on_the_targets_hosts_and_cannot_be_broken_out_of(url, link):
    assert own_link(url, SimpleNamespace(allows="shop.test".__eq__)) == link


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(f"no such hook {TOKEN}", 404), "HTTP 404"),
        (moved("/elsewhere", 307), "HTTP 307"),
        (Raw(f"POST /{TOKEN}\r\n\r\n".encode()), "BadStatusLine"),
        (Answer(after=1), "within 0.3 s"),
    ],
)
def test_a_failure_has_its_cause_but_no_secret_and_nothing_is_logged(
    site, monkeypatch, caplog, capfd, answer, cause
):
    caplog.set_level(logging.DEBUG, "apprise")
    monkeypatch.setattr(service, "TIMEOUT", 0.3 if "within" in cause else 15)
    site.pages["/service"] = answer
    with pytest.raises(ScrapelineError, match=cause) as raised:
        send(SLACK)
    assert TOKEN not in str(raised.value)
    assert ([each for each in caplog.records if each.name == "apprise"], capfd.readouterr()) == ([], ("", ""))


def test_a_refused_connection_and_a_refused_password_are_named():
    with pytest.raises(ScrapelineError, match="Connection refused"):
        send(f"json://127.0.0.1:{free_port()}/{TOKEN}")
    with mail_server() as (url, _), pytest.raises(ScrapelineError, match=r"535, so check the password\.$"):
        send(url.replace("://", f"://robot:{TOKEN}@") + "&mode=insecure")


def test_a_service_that_the_stand_ins_miss_is_not_reached():
    with pytest.raises(ScrapelineError, match="tests reach only loopback"):
        send("mailto://mail.test?from=a@shop.test&to=b@shop.test")


@pytest.mark.parametrize(
    "url", [TOKEN, f"https://chat.test/{TOKEN}", f"slack://{TOKEN}", f"{DISCORD}, {SLACK}"]
)
def test_a_url_that_apprise_cannot_read_is_not_quoted(url, capfd):
    with pytest.raises(ScrapelineError, match="secret 'chat'") as raised:
        send(url)
    assert (TOKEN in str(raised.value), capfd.readouterr()) == (False, ("", ""))
