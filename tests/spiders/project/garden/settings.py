SPIDER_MODULES = ["garden.spiders"]
USER_AGENT = "garden/1.0"
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html", "Accept-Language": "de"}
ROBOTSTXT_OBEY = True
GREETING = "hello"
