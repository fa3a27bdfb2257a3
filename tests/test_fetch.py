"""`fetch` against a server on the loopback address that follows the vendors' documentation."""

import json
import threading
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from llmbill import fetch as module
from llmbill.errors import LlmbillError
from llmbill.fetch import fetch
from llmbill.invoices.read import read_invoice
from llmbill.money import total
from llmbill.periods import Period

KEY = "sk-admin-Zq81mmT0pLx4Vb77"
PERIOD = Period(date(2026, 11, 1), date(2026, 12, 10))  # 40 days: two pages.
DIGITS = "0.1000000000000000000000000000000001"
RESULTS = {
    "/v1/organization/costs": {"amount": {"value": "DIGITS", "currency": "usd"}, "line_item": "o3, input"},
    "/v1/organization/usage/completions": {"model": "o3", "num_model_requests": 1, "input_tokens": 5},
    "/v1/organizations/cost_report": {"amount": "12.5", "currency": "USD", "model": "claude-opus-4-5"},
    "/v1/organizations/usage_report/messages": {"model": "claude-opus-4-5", "uncached_input_tokens": 5},
}


class Vendor(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        self.server.seen.append((url.path, query, self.headers))
        planned = self.server.script.pop(0) if self.server.script else None
        if planned == "silence":
            self.server.done.wait(5)
        if planned in ("silence", "hang up"):
            return
        status, body, headers = planned or (200, self.report(url.path, query), {})
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def report(self, path, query):
        if "start_time" in query:
            names, write = ("start_time", "end_time"), lambda at: int(at.timestamp())
            start, end = (datetime.fromtimestamp(int(query[name][0]), UTC) for name in names)
        else:
            names, write = ("starting_at", "ending_at"), datetime.isoformat
            start, end = (datetime.fromisoformat(query[name][0]) for name in names)
        first, days = int(query.get("page", [0])[0]), (end - start).days
        last = min(first + int(query["limit"][0]), days)
        data = [
            {name: write(start + timedelta(day + n)) for n, name in enumerate(names)}
            | {"results": [] if self.server.idle else [RESULTS[path]]}
            for day in range(first, last)
        ]
        page = {"data": data, "has_more": last < days, "next_page": str(last) if last < days else None}
        return json.dumps(page).replace('"DIGITS"', DIGITS)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Vendor) as server:
        server.seen, server.script, server.waits, server.idle = [], [], [], False
        server.done, server.out = threading.Event(), tmp_path / "bill.json"
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
        monkeypatch.setenv("ANTHROPIC_ADMIN_KEY", KEY + "\n")
        monkeypatch.setattr(module, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.done.set()
        server.shutdown()


def fetched(server, vendor="openai"):
    fetch(vendor, PERIOD, server.out, server.url)
    return read_invoice([server.out], lambda provider, name: (provider, name))


def failure(server, *script, vendor="openai", period=PERIOD, url=None):
    server.script += script
    server.out.write_text("before")
    with pytest.raises(LlmbillError) as caught:
        fetch(vendor, period, server.out, url or server.url)
    assert [path.read_text() for path in server.out.parent.iterdir()] == ["before"]
    assert KEY[-8:] not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("vendor", "billed", "header", "value", "group"),
    [
        ("openai", "4.000000000000000000000000000000004", "Authorization", f"Bearer {KEY}", "group_by"),
        ("anthropic", "5", "x-api-key", KEY, "group_by[]"),
    ],
)
def test_every_page_of_both_reports(server, vendor, billed, header, value, group):
    invoice = fetched(server, vendor)
    assert total(charge.amount for charge in invoice.charges) == Decimal(billed)
    assert sum(each.count for each in invoice.quantities if each.counter == "input") == 200
    assert [headers[header] for _, _, headers in server.seen] == [value] * 4
    assert {"model", "service_tier"} <= set(server.seen[-1][1][group])


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_an_idle_period(server, vendor):
    server.idle = True
    statements = fetched(server, vendor).statements
    assert [each.has_money for each in statements] == [True, True, False, False]
    assert (statements[0].period.start, statements[1].period.end) == PERIOD.span()


def test_retries_honour_retry_after(server):
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=60), usegmt=True)
    server.script += [(429, "", {"Retry-After": wait}) for wait in ("7", later, "99999", "soon")]
    server.script += [None, "hang up", (503, "", {})]
    assert len(fetched(server).charges) == 40
    assert server.waits == [7, pytest.approx(57, abs=3), 120, 8, 1, 2]


def test_retries_end(server, monkeypatch):
    assert "HTTP 500" in failure(server, None, None, *[(500, "", {})] * 5)
    monkeypatch.setattr(module, "TIMEOUT", 0.02)
    assert "no reply from 127.0.0.1 in 5 attempts" in failure(server, *["silence"] * 5)


def test_an_echoed_key_is_not_printed(server):
    body = json.dumps({"error": {"message": f"Incorrect key {KEY}, or sk-admin-***{KEY[-8:]}."}})
    message = failure(server, (401, body, {}))
    assert "HTTP 401 (Incorrect key [key] or [key]). Check that OPENAI_ADMIN_KEY" in message
    assert len(server.seen) == 1


@pytest.mark.parametrize("key", ["", f"{KEY}\nX: 1", f"{KEY}é", f"Bearer {KEY}"])
def test_a_key_that_cannot_be_sent(server, monkeypatch, key):
    monkeypatch.setenv("OPENAI_ADMIN_KEY", key)
    assert "OPENAI_ADMIN_KEY" in failure(server)
    assert not server.seen


def test_a_redirect_is_not_followed(server):
    assert "Redirects" in failure(server, (302, "", {"Location": f"{server.url}/elsewhere"}))
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"data": [], "has_more": true, "next_page": "same"}', "never end"),
        ('{"data": [], "has_more": true, "next_page": null}', "names no next page"),
        ("<html>", "not a report"),
    ],
)
def test_bad_pages(server, body, message):
    assert message in failure(server, *[(200, body, {})] * 2)


def test_plain_http_is_for_loopback_alone(server, monkeypatch):
    monkeypatch.setattr(module.httpx, "Client", None)  # Nothing can be sent, even if the check fails.
    for url in (
        "http://billing.invalid",
        "http://127.0.0.1.invalid",
        "ftp://127.0.0.1",
        "https://",
        "http://[",
    ):
        assert "https://" in failure(server, url=url)


def test_bad_arguments(server):
    assert "Did you mean openai?" in failure(server, vendor="opnai")
    assert "--month" in failure(server, period=Period())
