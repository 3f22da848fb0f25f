"""Fingerprint a contract, so that a later change to its text shows."""

import base64
import hashlib

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_015", __name__)
EXAMPLE = {"contract": "Forty trays by May"}

PROFILES = {"archive": ("sha", 512), "exchange": ("sha", 1), "billing": ("sha", 256)}


def fingerprint(text: str, profile: str = "exchange") -> str:
    family, variant = PROFILES[profile]
    digest = hashlib.new(f"{family}{variant}", text.encode()).digest()
    return base64.b64encode(digest).decode()


@blueprint.get("/case_015")
def contract() -> Response:
    return jsonify(fingerprint=fingerprint(request.args["contract"]))
