"""Lets FilesPipeline and ImagesPipeline choose their files, which scrapeline then downloads and stores."""

from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.pipelines.media import MediaPipeline
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from scrapeline.extract.files import File

if TYPE_CHECKING:
    from scrapeline.spiders.engine import SpiderEngine


class _FileInfo(File):
    """A pipeline reads it as the result of a download. Its path is itself, and so becomes the stored file."""

    def __getitem__(self, name: str) -> Any:
        return {"url": self.url, "path": self, "checksum": None, "status": "downloaded"}[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in ("url", "path", "checksum", "status") else default


class _WithoutDownloads:
    crawler: Any

    def _get_store(self, uri: str) -> None:
        """FILES_STORE is not written to, so it is not opened either."""

    async def _process_request(self, request: Request, info: object, item: object) -> File:
        engine: SpiderEngine = self.crawler.engine
        if engine.is_offsite(request):
            raise IgnoreRequest
        if request.method != "GET" or request.body:
            engine.page_notes.append(
                "A file that needs more than a GET is left out of its item. Yield its request to a callback."
            )
            raise IgnoreRequest
        if request.headers or request.cookies:
            engine.page_notes.append("A file is requested without headers or cookies of its own.")
        return _FileInfo(request.url)


def is_media_pipeline(pipeline: Any) -> bool:
    return isinstance(kind := load_object(pipeline), type) and issubclass(kind, MediaPipeline)


def replace_media_pipelines(settings: Settings) -> list[str]:
    """Returns their names. A stand-in has its pipeline's name, by which that finds its own settings."""
    pipelines, names = settings["ITEM_PIPELINES"], []
    for pipeline, order in list(pipelines.items()):
        if order is not None and is_media_pipeline(pipeline):
            kind: Any = load_object(pipeline)
            del pipelines[pipeline]
            stand_in = type(kind)(kind.__name__, (_WithoutDownloads, kind), {"__module__": kind.__module__})
            pipelines.set(stand_in, order, "cmdline")
            names.append(kind.__name__)
    return names
