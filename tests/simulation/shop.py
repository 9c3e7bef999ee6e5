"""A generated site, which knows what a faultless run would publish. It takes the place of the network."""

from typing import NamedTuple

from scrapeline.extract.captures.capture import Capture
from scrapeline.fetch.errors import FetchFailure
from scrapeline.fetch.http.transport import Reply
from scrapeline.jobs.states import Failure
from tests.support.nursery import index, plant

ORIGIN = "http://nursery.example"
_HABITS = ("sound",) * 6 + ("flaky", "slow", "busy", "moved", "invalid", "broken", "refused", "gone")
UNLISTED = 99
"""A plant that no page links to, so only a submission can reach it."""
FLOOD = range(100, 140)
"""More of those, for ten seconds of requests."""
HOPELESS = ("broken", "refused")
_WITHOUT_A_NEW_RECORD = ("invalid", *HOPELESS)


class Request(NamedTuple):
    path: str
    start: float
    end: float
    process: object


class Shop:
    def __init__(self, world):
        self._world, self.day, self.log, self.served = world, 0, [], set()
        self.habits, self.dataset, self.links = {}, {}, {}

    def next_day(self):
        """Prices change, a plant is added, another is no longer listed, and pages take up new habits."""
        random, self.day = self._world.random, self.day + 1
        codes = [*list(self.habits)[1:], max(self.habits) + 1] if self.habits else range(random.randint(2, 6))
        self.habits = {code: random.choice(_HABITS) for code in codes}
        self.habits[codes[-1]] = "sound"
        listings = ["/", "/2", "/3"][: random.randint(1, 3)]
        self._pages, self.links, self._visits = {}, {}, {}
        shares = [[] for _ in listings]
        for code in codes:
            random.choice(shares).append(code)
        for number, path in enumerate(listings):
            listed = [*shares[number], *codes[: random.randint(0, 1)]]
            following = listings[(number + 1) % len(listings)]
            self._pages[path] = index(listed, following)
            self.links[path] = {following, *(f"/plants/{code}" for code in listed)}
        self.before = self.dataset
        self.dataset = {
            code: self.before.get(code) if habit in _WITHOUT_A_NEW_RECORD else self.price(code)
            for code, habit in self.habits.items()
            if habit != "gone" and (habit not in _WITHOUT_A_NEW_RECORD or code in self.before)
        }

    def price(self, code):
        return 10 + code + self.day

    def habit_at(self, path):
        is_listed_plant = "/plants/" in path and int(path.rpartition("/")[2]) < UNLISTED
        return self.habits.get(int(path.rpartition("/")[2])) if is_listed_plant else "sound"

    def _answer(self, path, outgoing):
        visit = self._visits[path] = self._visits.get(path, 0) + 1
        if path == "/robots.txt":
            return 200, {}, "User-agent: *\nDisallow: /private"
        if "/plants/" not in path:
            return (200, {}, self._pages[path]) if path in self._pages else (404, {}, "")
        code, habit = int(path.rpartition("/")[2]), self.habit_at(path)
        match habit, visit:
            case ("broken", _) | ("flaky", 1):
                return 500, {}, "Oops"
            case "refused", _:
                return 400, {}, "No"
            case "gone" | None, _:
                return 404, {}, ""
            case "busy", 1:
                return 429, {"Retry-After": self._world.random.choice(("1", "20"))}, ""
            case "slow", 1:
                return None
            case "moved", _ if not path.startswith("/new"):
                return 301, {"Location": f"/new{path}"}, ""
        if outgoing.headers.get("If-None-Match") == (tag := f'"{self.day}"'):
            return 304, {}, ""
        return 200, {"ETag": tag}, plant(code, "Ask us" if habit == "invalid" else f"€{self.price(code)}")

    def send(self, url, outgoing, *, proxy, timeout, max_size, once):
        world, path = self._world, url.removeprefix(ORIGIN)
        answer, began = self._answer(path, outgoing), world.process.now()
        latency = world.random.choice((0.02, 0.1, 0.1, 1.5)) if answer else 5.0
        self.log.append(Request(path, world.now, world.now + latency, world.process))
        world.note(f"GET {path} {answer and answer[0]}")
        world.sleep(latency)
        if answer is None:
            raise FetchFailure(Failure.TIMEOUT, "No answer.")
        status, headers, body = answer
        self.served.add((url, body.encode()))
        headers = (("Content-Type", "text/html; charset=utf-8"), *headers.items())
        return Reply(Capture(url, status, headers, body.encode(), began), False, latency)

    def close(self):
        pass
