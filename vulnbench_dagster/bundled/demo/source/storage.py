"""The shop's data: a folder of documents, and a database that lasts for one request."""

import sqlite3
from pathlib import Path

from flask import current_app, g

DOCUMENTS = {
    "welcome.txt": "Welcome to Fern and Spade.\nWe open at nine.\n",
    "shipping.txt": "A parcel leaves within two days.\nEach parcel is tracked.\nTrees go by van.\n",
    "returns.txt": "Tools may be returned for thirty days.\nPlants may not.\n",
    "reports/spring.txt": "Spring: 410 orders.\nSeeds sold best.\n",
    "reports/autumn.txt": "Autumn: 275 orders.\nBulbs sold best.\n",
}

TABLES = """
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, department TEXT, price INTEGER);
INSERT INTO products VALUES (1, 'spade', 'tools', 24), (2, 'trowel', 'tools', 9), (3, 'fern', 'plants', 12);
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, town TEXT);
INSERT INTO customers VALUES (1, 'Ada', 'Leeds'), (2, 'Sam', 'York');
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, status TEXT);
INSERT INTO orders VALUES (1, 1, 'packed'), (2, 2, 'delivered'), (3, 1, 'packed');
"""


def write_documents(folder: Path) -> None:
    for name, text in DOCUMENTS.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def documents() -> Path:
    return Path(current_app.config["DOCUMENTS"])


def database() -> sqlite3.Connection:
    """A fresh copy for each request, so that none can change what the next one sees."""
    if "database" not in g:
        g.database = sqlite3.connect(":memory:")
        g.database.executescript(TABLES)
    return g.database


def close_database(_error: BaseException | None) -> None:
    if "database" in g:
        g.pop("database").close()
