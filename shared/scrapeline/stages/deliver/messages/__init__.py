"""Messages to people, through Apprise: what each says, and how scraped text is kept harmless in it."""

from scrapeline.stages.deliver.messages.channels import channels_of
from scrapeline.stages.deliver.messages.message import ChatMessage, Listed
from scrapeline.stages.deliver.messages.service import ChatService
from scrapeline.stages.deliver.messages.wording import TEST

__all__ = ["TEST", "ChatMessage", "ChatService", "Listed", "channels_of"]
