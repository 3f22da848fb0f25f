"""Make the stored form of a new password."""

import hashlib
import secrets

from flask import Blueprint, Response, abort, jsonify, request

blueprint = Blueprint("case_040", __name__)
EXAMPLE = {"password": "green wellies"}

MIN_LENGTH = 8


@blueprint.get("/case_040")
def password_record() -> Response:
    password = request.args["password"]
    if len(password) < MIN_LENGTH:
        abort(400)
    salt = secrets.token_hex(8)
    digest = hashlib.md5((salt + password).encode()).hexdigest()
    return jsonify(record=f"{salt}${digest}")
