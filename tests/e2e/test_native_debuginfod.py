"""debuginfod, against a server on loopback that looks at the JVM whenever it is asked."""
import http.server
import threading

import pytest

from harness import binaries, debugger, plugins, procfs, source_lines, stacks

UNNAMED = ["?", "?", "chain_entry"]


class Server(http.server.HTTPServer):
    def __init__(self, pid, files):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pid = pid
        self.files = files
        self.requests = []
        self.requests_during_a_pause = []


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if not procfs.is_free(self.server.pid):
            self.server.requests_during_a_pause.append(self.path)
        content = self.server.files.get(self.path, b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    library = plugins.build(tmp_path_factory.mktemp("plugins") / "libchain.so", "chain.c")
    binaries.split_debug_info(library, library.with_name("served"), link=False)
    return library


@pytest.fixture(scope="module")
def jvm(system_jdk, library):
    with plugins.start(system_jdk, {"chain": (library, "chain_entry")}) as jvm:
        yield jvm


@pytest.fixture
def request_path(library):
    return f"/buildid/{binaries.build_id(library)}/debuginfo"


@pytest.fixture
def server(jvm, library, request_path):
    with Server(jvm.pid, {request_path: library.with_name("served").read_bytes()}) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def environment(server, tmp_path):
    return debugger.environment(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}",
                                DEBUGINFOD_CACHE_PATH=str(tmp_path), no_proxy="127.0.0.1")


def chain_threads(jvm, environment, *args):
    result = debugger.run("stack", jvm.pid, "--format", "json", *args, env=environment)
    return [stacks.thread_named(dump, "chain") for dump in debugger.json_lines(result.stdout)]


def chain_names(jvm, environment, *args):
    (thread,) = chain_threads(jvm, environment, *args)
    return plugins.names_below_java(thread)[:3]


def test_names_and_lines_are_fetched_once_while_the_jvm_runs(jvm, library, server, environment,
                                                             request_path):
    threads = chain_threads(jvm, environment, "--lines", "--count=3", "--interval=1ms")
    assert len(threads) == 3
    for thread in threads:
        assert plugins.names_below_java(thread)[:3] == plugins.CHAIN
        source_lines.assert_equal_addr2line(source_lines.callers_in(thread, library.name),
                                            library.with_name("served"))
    assert server.requests.count(request_path) == 1
    assert not server.requests_during_a_pause


def test_nothing_is_asked_without_lines(jvm, server, environment):
    assert chain_names(jvm, environment) == UNNAMED
    assert not server.requests


def test_nothing_is_used_without_the_variable(jvm, server, environment):
    assert chain_names(jvm, environment, "--lines") == plugins.CHAIN
    server.requests.clear()
    del environment["DEBUGINFOD_URLS"]
    assert chain_names(jvm, environment, "--lines") == UNNAMED
    assert not server.requests


def test_nothing_is_asked_while_the_jvm_is_held(jvm, server, environment):
    result = debugger.run("attach", jvm.pid, "--lines", "-c", "pause", "-c", "stack", "-c",
                          "resume", "-c", "stack", env=environment)
    assert "chain.c:" in result.stdout
    assert server.requests and not server.requests_during_a_pause


@pytest.mark.parametrize("answer", ["missing", "garbage", "another build"])
def test_a_useless_answer_costs_only_the_detail(jvm, server, environment, request_path, tmp_path,
                                                answer):
    other = plugins.build(tmp_path / "other/libchain.so", "chain.c", "-gdwarf-4")
    server.files[request_path] = {"missing": b"", "garbage": b"\x7fELF" + bytes(range(256)),
                                  "another build": other.read_bytes()}[answer]
    assert chain_names(jvm, environment, "--lines") == UNNAMED
    assert request_path in server.requests
