"""Claude on Amazon Bedrock and Google's Vertex AI."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers.anthropic_api import Claude
from vulnbench_dagster.providers.clouds import (
    GOOGLE_CREDENTIALS,
    credential_failures,
    google_login,
    may_use_chain,
    need,
)
from vulnbench_dagster.providers.endpoint import sorted_failures, timeout_of
from vulnbench_dagster.providers.failures import ErrorEvent
from vulnbench_dagster.providers.wire import unfinished

if TYPE_CHECKING:
    import anthropic


class _OnCloud(Claude):
    lists_models = False
    credentials: ClassVar[str]

    @abstractmethod
    def _client(self, **common: Any) -> "anthropic.AnthropicBedrock | anthropic.AnthropicVertex": ...

    @cached_property
    def client(self) -> "anthropic.AnthropicBedrock | anthropic.AnthropicVertex":
        with credential_failures(self.credentials):
            return self._client(
                base_url=self.server() or None, max_retries=0, timeout=timeout_of(self.options)
            )

    def events(self, body: dict[str, Any]) -> Iterator[Mapping[str, Any]]:
        from anthropic import APIStatusError, Stream

        # The SDK signs the request and decodes the cloud's stream. Untyped, it takes far less CPU.
        with self.client.post(
            "/v1/messages", body=body, cast_to=object, stream=True, stream_cls=Stream[Any]
        ) as stream:
            begun = False
            try:
                for event in stream:
                    begun = True
                    yield event
            except APIStatusError as error:
                raise ErrorEvent(error.body if isinstance(error.body, dict) else {}, begun=begun) from None

    @contextmanager
    def failures(self) -> Iterator[None]:
        hint = self.credentials if may_use_chain(self) else self.key_hint
        with sorted_failures(self.client.base_url, hint), credential_failures(self.credentials):
            yield


class Bedrock(_OnCloud):
    prefix = "api:bedrock"
    price_list = "aws"
    usual_key = "AWS_BEARER_TOKEN_BEDROCK"
    address_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    credentials = "your AWS credentials"

    def events(self, body: dict[str, Any]) -> Iterator[Mapping[str, Any]]:
        from botocore.eventstream import ParserError

        try:
            yield from super().events(body)
        except ParserError:
            raise unfinished() from None

    def _client(self, **common: Any) -> "anthropic.AnthropicBedrock":
        need("boto3", "bedrock")
        from anthropic import AnthropicBedrock

        if (key := self.key()) or not may_use_chain(self):
            common["api_key"] = key or "none"
        else:
            common["aws_access_key"] = self.keys.get("AWS_ACCESS_KEY_ID")
            common["aws_secret_key"] = self.keys.get("AWS_SECRET_ACCESS_KEY")
            common["aws_session_token"] = self.keys.get("AWS_SESSION_TOKEN")
        try:
            return AnthropicBedrock(aws_region=self.options.region, **common)
        except ValueError as error:
            raise ModelUnavailable(str(error).replace("`aws_region` argument", "model's `region`")) from None


class Vertex(_OnCloud):
    prefix = "api:vertex"
    price_list = "google"
    address_variable = "ANTHROPIC_VERTEX_BASE_URL"
    credentials = GOOGLE_CREDENTIALS

    def _client(self, **common: Any) -> "anthropic.AnthropicVertex":
        from anthropic import AnthropicVertex

        if not (region := self.options.region or os.environ.get("CLOUD_ML_REGION")):
            raise ModelUnavailable("No region: set CLOUD_ML_REGION, or the model's `region`, such as global.")
        credentials, project = google_login(self, "ANTHROPIC_VERTEX_PROJECT_ID")
        return AnthropicVertex(region=region, project_id=project, credentials=credentials, **common)
