"""Public studies, from a folder and from a mirror on loopback. No publisher is contacted."""

import csv
import functools
import http.server
import json
import tarfile
import threading
from urllib.parse import unquote

import pandas as pd
import pytest
from typer.testing import CliRunner

from judgeviz import InputError, read_study
from judgeviz.analysis.audit import ConditionAudit
from judgeviz.cli.main import _app
from judgeviz.ingest.public import PUBLIC_STUDIES, catalogue, llmbar, read_public_study

HANNA = "hanna/hanna_metric_scores_llm.csv"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGEVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("JUDGEVIZ_MIRROR", raising=False)


@pytest.fixture
def serve():
    servers = []

    def start(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(server := http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        return server

    yield start
    for server in servers:
        stop(server)


def stop(server):
    server.shutdown()
    server.server_close()


def test_every_address_and_checksum_is_the_publishers(public_data):
    with (public_data / "sources.tsv").open(encoding="utf-8") as listing:
        sources = {row["file"]: row for row in csv.DictReader(listing, delimiter="\t")}
    as_published = [study for key, study in PUBLIC_STUDIES.items() if key != "llmbar"]
    files = [(p, name) for s in as_published for p in s.published for name in p.sha256]
    assert len(files) == 3 + 2 + 1 + 34 + 12 + 7 + 2
    for published, name in files:
        source = sources[f"{published.folder}/{name}"]
        address = "/".join([catalogue.PUBLISHER, source["repo"], source["commit"], source["path"]])
        assert "#" not in published.url(name)
        fetched, *member = published.archived.get(name, [name])
        ours = "!".join([unquote(published.url(fetched)), *member])
        assert (ours, published.sha256[name]) == (address, source["sha256"])


@pytest.mark.parametrize(
    ("name", "items", "conditions", "decisions", "unscored", "gold"),
    [
        ("essays", 1783 + 1805 + 723, 4 * 8, 47_556 * 4 // 6, 0, 47_556 * 2 // 6),
        ("short_answers", 800, 11 * 3, 800 * 33 * 3, 24, 800 * 3),
        ("llmbar", 419, 6 * 3 * 2, 419 * 36, 46, 419),
        ("HANNA", 1056, 5 * 4 * 6, 1056 * 120, 1051, 19_008),
        ("trec", 4423, 33, 4423 * 33, 3, 4423),
        ("gemba", 34_629, 12, 34_629 * 12, 0, 0),
        ("complex", 917 + 421, 0, 0, 0, 917 + 421),
    ],
)
def test_each_study_has_its_published_size(
    public_data, name, items, conditions, decisions, unscored, gold
):
    study = read_public_study(name, public_data)
    sizes = map(len, (study.items, study.conditions, study.decisions, study.gold))
    assert tuple(sizes) == (items, conditions, decisions, gold)
    assert study.decisions["score"].isna().sum() == unscored
    assert not any(condition.scale_inferred for condition in study.conditions)
    assert "Licence: " in study.description


def test_mlqe_pe_is_taken_from_its_publishers_archives(public_data, tmp_path, serve, monkeypatch):
    (published,), site = PUBLIC_STUDIES["mlqe-pe"].published, tmp_path / "site"
    (folder := site / published.repository / published.commit / published.path).mkdir(parents=True)
    for name, (archive, member) in published.archived.items():
        with tarfile.open(folder / archive, "w:gz", compresslevel=1) as tar:
            tar.add(public_data / "mlqe_pe" / name, member)
    monkeypatch.setattr(catalogue, "PUBLISHER", serve(site).url)

    study = read_public_study("mlqe-pe")

    first = study.gold[study.gold["item"] == "ende-0"]
    assert study.items["languages"].value_counts().tolist() == [1000] * 7
    assert sorted(first["score"]) == [20, 30, 35, 100, 100, 100]


def test_a_download_is_cached_and_opens_offline(public_data, serve):
    mirror = serve(public_data)
    read_public_study("essays", mirror.url)
    stop(mirror)
    study = read_public_study("essays", mirror.url)

    haiku = next(c for c in study.conditions if c.judge == "Claude 3.5 Haiku")
    spearman = ConditionAudit(study, haiku).metrics["spearman"].value
    assert (haiku.criterion, spearman) == ("Set 1", pytest.approx(0.5053, abs=5e-5))
    with pytest.raises(InputError, match="may be offline"):
        read_public_study("hanna", mirror.url)


def test_a_missing_or_altered_file_is_refused_and_not_cached(tmp_path, file, serve, monkeypatch):
    mirror = serve(tmp_path)
    monkeypatch.setattr(catalogue, "PUBLISHER", mirror.url)
    with pytest.raises(InputError, match="its publisher answered 404"):
        read_public_study("hanna")
    with pytest.raises(InputError, match="The mirror has no"):
        read_public_study("hanna", tmp_path)
    file("Model\n", HANNA)
    for source in (tmp_path, mirror.url):
        with pytest.raises(InputError, match="does not match the published checksum"):
            read_public_study("hanna", source)
    assert list((tmp_path / "cache" / "hanna").iterdir()) == []


def test_llmbar_is_gathered_from_its_publishers_layout(public_data, tmp_path, serve, monkeypatch):
    pairs, verdicts = (
        pd.read_csv(public_data / "llmbar" / name, keep_default_na=False)
        for name in ("pairs.csv", "verdicts.csv")
    )
    (published,), number = PUBLIC_STUDIES["llmbar"].published, {"a": 1, "b": 2}
    top = tmp_path / published.repository / published.commit / published.path
    for (judge, prompt), rows in verdicts.groupby(["judge", "variant"]):
        answers = {
            (row.item, row.order): {
                "completion": [row.reasoning, "stop"],
                "winner": str(number[row.verdict]) if row.verdict else None,
            }
            for row in rows.itertuples()
        }
        for place in llmbar.SUBSETS:
            results = [
                {"input": p.instruction, "output_1": p.output_a, "output_2": p.output_b}
                | {"label": number[p.gold]}
                | {"results": [{f"swap = {o == 'ba'}": answers[p.item, o] for o in ("ab", "ba")}]}
                for p in pairs[pairs["subset"] == place.split("/")[-1]].itertuples()
            ]
            path = top / place / "evaluators" / judge / prompt / "result.json"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(results))
    monkeypatch.setattr(catalogue, "PUBLISHER", (publisher := serve(tmp_path)).url)
    whole = path.read_text()
    path.write_text(whole.replace('"winner": "1"', '"winner": "2"', 1))
    with pytest.raises(InputError, match="does not match the published checksum"):
        read_public_study("llmbar")
    path.write_text(whole)
    read_public_study("llmbar")
    stop(publisher)

    study, mirrored = read_public_study("llmbar"), read_public_study("llmbar", public_data)
    assert study.items.equals(mirrored.items)
    assert (
        study.decisions["reasoning"].count() == mirrored.decisions["reasoning"].count() == 4 * 419
    )


def test_fetch_saves_one_copy_and_prints_where(public_data, monkeypatch):
    def fetch(*name):
        return CliRunner().invoke(_app("fetch"), ["fetch", *name])

    monkeypatch.setenv("JUDGEVIZ_MIRROR", str(public_data))
    first, again, listing = fetch("essays"), fetch("essays"), fetch()

    assert (first.stdout, "Licence: MIT" in first.stderr) == (again.stdout, True)
    assert read_study(first.stdout.strip()).name == "Essays"
    assert all(name in listing.stdout for name in PUBLIC_STUDIES)
    assert "They are essays" in str(fetch("nothing").exception)
