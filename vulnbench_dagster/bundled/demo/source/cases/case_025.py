"""Give the digest of an invoice for the supplier to sign."""

import hashlib

from flask import Blueprint, Response, abort, jsonify, request

blueprint = Blueprint("case_025", __name__)
EXAMPLE = {"invoice": "No. 17, 240 pounds", "algorithm": "sha256"}

RETIRED = {"md5", "sha1"}


@blueprint.get("/case_025")
def invoice_digest() -> Response:
    algorithm = request.args.get("algorithm", "sha256")
    if algorithm in RETIRED:
        abort(400)
    try:
        digest = hashlib.new(algorithm.lower(), request.args["invoice"].encode()).hexdigest()
    except (TypeError, ValueError):
        abort(400)
    return jsonify(to_sign=digest)
