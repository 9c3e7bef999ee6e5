"""requests and lxml in a loop on one core, keeping nothing but the titles."""

from collections import deque

import requests
from lxml import etree
from titles import START, recording

with recording() as titles, requests.Session() as session:
    session.trust_env = False
    waiting = deque([START])
    while waiting:
        response = session.get(url := waiting.popleft())
        if response.status_code == 200:
            waiting += titles.read(url, etree.HTML(response.content))
