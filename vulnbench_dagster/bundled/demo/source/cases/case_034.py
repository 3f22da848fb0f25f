"""Derive the stored form of a locker passphrase."""

import hashlib
import os

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_034", __name__)
EXAMPLE = {"passphrase": "shed by the pond"}


def derive(passphrase: str, salt: bytes) -> bytes:
    return hashlib.scrypt(passphrase.encode(), salt=salt, n=2**14, r=8, p=5, dklen=20)


@blueprint.get("/case_034")
def locker() -> Response:
    salt = os.urandom(16)
    key = derive(request.args["passphrase"], salt)
    return jsonify(stored=":".join([salt.hex(), key.hex()]))
