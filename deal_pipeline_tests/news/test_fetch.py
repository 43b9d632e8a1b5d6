"""`fetch sec` against a server on loopback."""

import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import dagster as dg
import pytest

from deal_pipeline import sec
from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.jobs import definitions
from deal_pipeline.warehouse.files import data_files
from deal_pipeline_tests.homes import command
from deal_pipeline_tests.news.indexes import index_of

CONTACT = "Test Desk desk@example.com"
INDEX = index_of("7|QUILL INC|DEFM14A|2020-01-06")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Answers with its `script`, an answer a request, and then with the index. It notes requests and waits."""
    state = SimpleNamespace(script=[], asked=[], agents=set(), waits=[], home=tmp_path)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path.removesuffix("/master.gz"))
            state.agents.add(self.headers["User-Agent"])
            answer = state.script.pop(0) if state.script else INDEX
            body = answer if isinstance(answer, bytes) else INDEX
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Retry-After", "7")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if answer == "cut" else body)

        def log_message(self, *_):
            pass

    def fetch(today=date(2020, 8, 15), contact=CONTACT):
        state.asked.clear()
        return list(sec.fetch_index(tmp_path, contact, range(2020, 2021), state.url, today))

    (tmp_path / "raw").mkdir()
    monkeypatch.setattr(sec, "time", SimpleNamespace(sleep=state.waits.append))
    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{listening.server_port}"
        state.fetch = fetch
        state.files = lambda: {path.name[:9]: path.read_bytes() for path in data_files(tmp_path / "raw")}
        (tmp_path / "pipeline.toml").write_text(f'[events]\nsec_url = "{state.url}"\n')
        yield state
        listening.shutdown()


def test_only_the_open_quarter_is_fetched_again_and_once_more_after_its_end(server):
    server.fetch()
    assert server.files() == dict.fromkeys(["2020-QTR1", "2020-QTR2", "2020-QTR3"], INDEX)
    assert server.agents == {CONTACT} and len(server.waits) == 3 and min(server.waits) >= 0.1
    server.fetch()
    assert server.asked == ["/2020/QTR3"]
    server.fetch(date(2020, 11, 1))
    assert server.asked == ["/2020/QTR3", "/2020/QTR4"]
    server.fetch(date(2020, 11, 2))
    assert server.asked == ["/2020/QTR4"]


def test_a_busy_server_and_a_cut_connection_are_tried_again(server):
    server.script += [429, "cut", b"<html>Try later</html>"]
    server.fetch(date(2020, 2, 1))
    assert server.files() == {"2020-QTR1": INDEX} and 7 in server.waits


@pytest.mark.parametrize(
    ("script", "cause"), [([403], "answered 403"), ([429] * 4, "answered 429"), (["cut"] * 4, "not arrive whole")]
)
def test_a_failure_keeps_what_was_fetched_and_the_next_run_goes_on(server, script, cause):
    server.script += [INDEX, *script]
    with pytest.raises(PipelineError, match=cause):
        server.fetch()
    assert server.files() == {"2020-QTR1": INDEX} and len(server.asked) == 1 + len(script)
    server.fetch()
    assert server.asked == ["/2020/QTR2", "/2020/QTR3"]


def test_an_absent_quarter_is_named_and_the_others_are_fetched(server):
    server.script += [INDEX, 404]
    assert "count as unknown" in server.fetch()[1]
    assert list(server.files()) == ["2020-QTR1", "2020-QTR3"]


@pytest.mark.parametrize("contact", ["", "No Address", "A a@example.com\r\nX-Other: 1"])
def test_nothing_is_asked_without_a_contact(server, contact):
    with pytest.raises(PipelineError, match="email address"):
        server.fetch(contact=contact)
    assert not server.asked


def test_the_command_fetches_the_years_asked_for(server):
    assert "2019-QTR4: fetched" in command("fetch", "sec", server.home, "--contact", CONTACT, "--years", 2019).stdout
    assert len(server.files()) == 4


def test_the_schedule_fetches_only_once_a_contact_is_set(server):
    schedule = definitions(server.home).resolve_schedule_def("daily_fetch")
    assert not schedule.evaluate_tick(dg.build_schedule_context()).run_requests
    with (server.home / "pipeline.toml").open("a") as settings:
        settings.write(f'sec_contact = "{CONTACT}"\n')
    assert schedule.evaluate_tick(dg.build_schedule_context()).run_requests
    assert schedule.job.execute_in_process().success
    assert str(sec.Quarter.of(date.today())) in server.files()
