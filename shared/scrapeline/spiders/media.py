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


class _Path(str):
    """Where Scrapy would store a file. Later pipelines read it as text, and in a record it becomes the file."""

    url: str


def file_for(value: object) -> File | None:
    """The file, if the value is a media pipeline's result or the path in one."""
    path = value.get("path") if isinstance(value, dict) and "checksum" in value else value
    return File(path.url) if isinstance(path, _Path) else None


class _WithoutDownloads:
    crawler: Any
    file_path: Any

    def _get_store(self, uri: str) -> None:
        """FILES_STORE is not written to, so it is not opened either."""

    async def _process_request(self, request: Request, info: object, item: object) -> dict[str, str]:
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
        path = _Path(self.file_path(request, info=info, item=item))
        path.url = request.url
        return {"url": request.url, "path": path, "checksum": "", "status": "downloaded"}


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
