import numpy as np
import pytest

from oxy_nb.run import Run
from oxy_nb.search import ridge
from oxy_nb.search.embedders import unit
from oxy_nb.search.entries import Entry, rows_of
from oxy_nb.search.index import Search
from oxy_nb.search.scorer import Scorer, fit
from oxy_nb.search.spelling import Spelling

TOOLS = [
    Entry("fx", ("Converts money between currencies, and lists exchange rates.",), "fx"),
    Entry("mail", ("Sends an email.",), "sendMail"),
    Entry("blank", ("  ",)),
]


def clustered(count, common=0.0):
    """Entries whose examples are scattered around a point each, and a question near each point."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(count, 256))
    entries = [Entry(str(n), (), examples=[f"{n} {k}" for k in "abcde"]) for n in range(count)]
    vectors = np.concatenate([np.repeat(points, 5, axis=0), rng.normal(size=(6, 256))])
    vectors, asked = (
        unit((v + rng.normal(size=v.shape) + common).astype(np.float32)) for v in (vectors, points)
    )
    rows = rows_of(entries, restate=False)
    return Scorer(entries, rows, fit(rows, vectors, Run().cancellation)), asked


def test_a_hit_names_the_authors_own_text(files):
    hits = Search(files).matcher(None, TOOLS, None, Run()).rank("dollars to euros", 5)
    assert [(hit.key, hit.text) for hit in hits] == [(tool.key, *tool.texts) for tool in TOOLS[:2]]


def test_no_entries_give_no_hits(files):
    assert Search(files).matcher("empty", TOOLS[2:], None, Run()).rank("anything", 5) == []


def test_spelling_tells_apart_what_the_embedding_blurs(files):
    entries = [Entry(code, (f"stock of part {code}",)) for code in ("XK4471", "XK4417", "XK7144")]
    matcher = Search(files).matcher(None, entries, None, Run())
    assert [matcher.rank(f"{e.key} left", 1)[0].key for e in entries] == [e.key for e in entries]


def test_spelling_agrees_with_its_matrix():
    texts = ["revenue by month", "Monthly revenue!", "", "収益"]
    spelling = Spelling.of(texts)
    matrix = spelling.matrix(len(texts)).toarray()
    for text, expected in zip(texts, matrix @ matrix.T, strict=True):
        assert spelling.similarities(text, len(texts)) == pytest.approx(expected, abs=1e-5)


def test_a_large_collection_is_fitted_in_groups_and_ranks_as_well(monkeypatch):
    monkeypatch.setattr(ridge, "MAX_WHOLE_FIT", 100)
    monkeypatch.setattr(ridge, "GROUP_FIT", 60)
    scorer, asked = clustered(60)
    assert [scorer.rank("", v, 1)[0][0].key for v in asked] == list(map(str, range(60)))


def test_a_model_that_finds_everything_similar_can_still_abstain():
    scorer, asked = clustered(1, common=2.5)
    unrelated = unit(np.random.default_rng(1).normal(size=256).astype(np.float32) + 2)
    assert scorer.rank("", unrelated, 1)[0][0].confidence < 0.5
    assert scorer.rank("", asked[0], 1)[0][0].confidence > 0.5
