"""Give the checksum that is published with a price list."""

import hashlib

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_043", __name__)
EXAMPLE = {"prices": "spade 24, trowel 9", "method": "sha512"}

DIGEST_BITS = {"md5": 128, "sha1": 160, "sha256": 256, "sha512": 512}


@blueprint.get("/case_043")
def checksum() -> Response:
    method = request.args.get("method", "").lower()
    if DIGEST_BITS.get(method, 0) < 256:
        method = "sha256"
    state = hashlib.new(method)
    state.update(request.args["prices"].encode())
    return jsonify(method=method, checksum=state.hexdigest())
