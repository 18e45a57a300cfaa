"""The tests use the installed wheel, in a temporary folder."""

import signal
from pathlib import Path

import pytest
import smtquery

CHECKOUT = Path(__file__).resolve().parents[2]

# A shell starts a background job with Ctrl-C ignored, and the tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SMTQUERY_DB", raising=False)


@pytest.fixture
def checkout():
    return CHECKOUT


@pytest.fixture
def db(in_temporary_folder):
    database = smtquery.open("store")
    database.ingest(CHECKOUT / "data")
    return database
