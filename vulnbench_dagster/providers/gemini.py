"""Gemini, with a key of Google's developer API or on Vertex AI."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.clouds import GOOGLE_CREDENTIALS, credential_failures, google_login, need
from vulnbench_dagster.providers.endpoint import sorted_failures, timeout_of
from vulnbench_dagster.providers.failures import ErrorEvent
from vulnbench_dagster.providers.wire import generate_content

if TYPE_CHECKING:
    from google import genai


class Gemini(Provider):
    prefix = "api:gemini"
    sdk = "google.genai"
    settings = ("max_tokens", "temperature", "effort")
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh")
    price_list = "google"
    usual_key = "GEMINI_API_KEY"
    address_variable = "GOOGLE_GEMINI_BASE_URL"

    def _login(self) -> dict[str, Any]:
        key = self.key() or (self.keys.get("GOOGLE_API_KEY") if self.key_variable == self.usual_key else None)
        if not (key or self.options.base_url):
            raise ModelUnavailable(f"No API key: set {self.usual_key}.")
        # Given no key at all, the SDK would look for one in the environment.
        return {"vertexai": False, "api_key": key or "none"}

    @cached_property
    def client(self) -> "genai.Client":
        login = self._login()
        need("google.genai", "google")
        import httpx2
        from google import genai

        # The SDK's own `timeout` is also sent to the server, as a deadline for the whole reply.
        limits = timeout_of(self.options).as_dict()
        http: Any = httpx2.Client(
            event_hooks={"request": [lambda request: request.extensions.update(timeout=limits)]},
            limits=httpx2.Limits(max_connections=None),
        )
        address = self.server() or None
        return genai.Client(
            **login, http_options=genai.types.HttpOptions(base_url=address, httpx_client=http)
        )

    def models(self) -> dict[str, str]:
        with self.failures():
            return {
                model.name.removeprefix("models/"): ""
                for model in self.client.models.list(config={"page_size": 1000})
                if model.name and "generateContent" in (model.supported_actions or ())
            }

    def complete(self, request: Request, repeat: int) -> Completion:
        with self.failures():
            return generate_content.completion(self._chunks(request), request)

    def _chunks(self, request: Request) -> Iterator[dict[str, Any]]:
        from google.genai import errors, types

        # By way of JSON, in which a signature's bytes are kept as text.
        contents: Any = [
            types.Content.model_validate_json(json.dumps(each)) for each in generate_content.contents(request)
        ]
        config = types.GenerateContentConfig(**generate_content.config(self.options, request))
        begun = False
        try:
            for chunk in self.client.models.generate_content_stream(
                model=self.name, contents=contents, config=config
            ):
                begun = True
                yield chunk.model_dump(
                    mode="json", exclude_none=True, exclude={"sdk_http_response", "parsed"}
                )
        except errors.APIError as error:
            if getattr(error.response, "is_error", False):
                raise
            raise ErrorEvent(error.details, begun=begun) from None

    @contextmanager
    def failures(self) -> Iterator[None]:
        _ = self.client  # a fault in making it is no fault of a reply
        hint = self.key_hint if self.usual_key else GOOGLE_CREDENTIALS
        with sorted_failures(self.server() or "Google", hint), credential_failures(GOOGLE_CREDENTIALS):
            yield


class VertexGemini(Gemini):
    prefix = "api:vertex-gemini"
    usual_key = ""
    address_variable = "GOOGLE_VERTEX_BASE_URL"
    lists_models = False

    def _login(self) -> dict[str, Any]:
        credentials, project = google_login(self)
        region = self.options.region or os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
        return {"vertexai": True, "credentials": credentials, "project": project, "location": region}
