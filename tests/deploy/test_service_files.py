"""No container engine or service manager runs here. Each file is checked as far as it can be."""

import json
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from deploy.kafka.broker import POM, fetch_jars
from tests.support import ROOT
from tests.team.members import eventually
from yesterlog.api.cli.main import build_parser
from yesterlog.api.ipc import control

pytestmark = pytest.mark.deploy

DEPLOY = ROOT / "deploy"
ENVIRONMENT = ".config/yesterlog/daemon.env"
PROGRAM = Path(sys.executable).with_name("yesterlog")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def services():
    """As Compose itself reads them."""
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    done = run(*compose, "--file", DEPLOY / "compose.yaml", "config", "--format=json")
    assert done.stderr == ""
    return json.loads(done.stdout)["services"]


def test_compose_joins_two_workers_to_kafka_and_the_trace_viewer(services):
    kafka = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    parse = build_parser().parse_args
    assert f"://{parse(services['topic']['command']).brokers}" in kafka
    for name in ("worker-1", "worker-2"):
        worker = services[name]
        options = parse(worker["command"])
        assert f"://{options.brokers}" in kafka
        assert options.url == f"http://{name}:{options.port}"
        assert [port["target"] for port in worker["ports"]] == [options.port]
        assert [volume["source"] for volume in worker["volumes"]] == [name]
        assert urlsplit(worker["environment"]["OTEL_EXPORTER_OTLP_ENDPOINT"]).hostname in services
        assert Path(worker["build"]["context"], worker["build"]["dockerfile"]).is_file()
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_kafka_accepts_the_settings_that_compose_gives_it(services, tmp_path):
    kafka = services["kafka"]
    assert f"<version>{kafka['image'].partition(':')[2]}</version>" in POM.read_text()
    settings = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): value
        for name, value in kafka["environment"].items()
    }
    assert settings["log.dirs"] == kafka["volumes"][0]["target"]
    lines = (f"{name}={value}\n" for name, value in (settings | {"log.dirs": "data"}).items())
    (tmp_path / "server.properties").write_text("".join(lines))
    tool = ("java", "-cp", f"{fetch_jars()}/*", "kafka.tools.StorageTool")
    run(*tool, "format", f"--cluster-id={'Y' * 21}Q", "--config=server.properties", cwd=tmp_path)
    assert (tmp_path / "data" / "meta.properties").exists()


def test_what_the_dockerfile_copies_installs_a_worker(tmp_path):
    """Its first stage, with this environment's libraries in place of a download."""
    steps = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
    source = tmp_path / "source"
    source.mkdir()
    for line in re.findall(r"^COPY (?!--)(.*)", steps, re.M):
        *paths, target = line.split()
        for path in paths:
            (shutil.copytree if (ROOT / path).is_dir() else shutil.copy)(
                ROOT / path, source / target
            )
    pip = (sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation")
    arguments = shlex.split(re.search(r"pip install (.*)", steps)[1])
    run(*pip, "--dry-run", *arguments, cwd=source)
    run(*pip, "--no-deps", "--no-compile", "--target", tmp_path / "site", ".", cwd=source)
    assert (tmp_path / "site/yesterlog/api/worker/process.py").exists()
    port = build_parser().parse_args(["worker", "--brokers=kafka:9092"]).port
    assert f"EXPOSE {port}\n" in steps
    compile(json.loads(re.search(r"^HEALTHCHECK .*CMD (.*)", steps, re.M)[1])[2], "check", "exec")


@pytest.mark.parametrize("name", ["yesterlog.service", "yesterlog-worker.service"])
def test_systemd_accepts_a_unit_and_yesterlog_its_commands(name, tmp_path):
    text = (DEPLOY / "systemd" / name).read_text()
    # systemd looks for the program, which is installed elsewhere here.
    (tmp_path / name).write_text(re.sub(r"(?<==)\S+/bin/yesterlog ", f"{PROGRAM} ", text))
    done = run("systemd-analyze", "verify", "--man=no", tmp_path / name)
    assert name not in done.stdout + done.stderr  # an unknown key is only a warning
    assert f"EnvironmentFile=-%h/{ENVIRONMENT}" in text or "worker" in name
    example = "".join(re.findall(r"OPTIONS=(.*)", text))
    commands = re.findall(r"^ExecStart\w*=\S+ (.*)", text, re.M)
    assert commands
    for command in commands:
        build_parser().parse_args(command.replace("$OPTIONS", example).split())


def test_the_launch_agents_command_takes_over_from_a_hooks_daemon(scratch_user, home):
    path = DEPLOY / "launchd" / "yesterlog.daemon.plist"
    agent = plistlib.loads(path.read_bytes())
    assert agent["Label"] == path.stem
    for folder in (".local/bin", "Library/Logs", ".config/yesterlog"):
        (scratch_user / folder).mkdir(parents=True)
    (scratch_user / ".local/bin/yesterlog").symlink_to(PROGRAM)
    control.ensure_running(home)
    (scratch_user / ENVIRONMENT).write_text(f"YESTERLOG_HOME={home}\nYESTERLOG_EMBEDDER=none\n")
    bare = {"HOME": str(scratch_user), "PATH": "/usr/bin:/bin"}
    with subprocess.Popen(agent["ProgramArguments"], env=bare) as process:
        try:
            log = scratch_user / "Library/Logs/yesterlog.log"
            eventually(lambda: log.exists() and f"Process {process.pid} serves" in log.read_text())
            assert not (scratch_user / ".yesterlog").exists()
        finally:
            control.stop(home)
            process.terminate()
    assert process.returncode == 0  # so that it stays stopped
