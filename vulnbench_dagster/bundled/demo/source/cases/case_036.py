"""Seal a delivery note, so that the depot can check its text."""

import hashlib

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_036", __name__)
EXAMPLE = {"note": "Two pallets of compost"}

FORMAT_VERSION = 3


def seal(content: bytes, version: int) -> str:
    if version < 2:
        return hashlib.md5(content).hexdigest()
    return hashlib.sha256(content).hexdigest()


@blueprint.get("/case_036")
def delivery_note() -> Response:
    return jsonify(version=FORMAT_VERSION, seal=seal(request.args["note"].encode(), FORMAT_VERSION))
