"""A Scrapy add-on that sets the spider's clock to the setting NOW, since saved pages tell of days long past."""

from datetime import datetime

import time_machine


class Clock:
    def update_settings(self, settings) -> None:
        time_machine.travel(datetime.fromisoformat(settings["NOW"])).start()
