from hypothesis import given
from hypothesis import strategies as st

from function.crossplane.world import Selector, Store
from function.objects.kubernetes import Ref
from function.schemas.catalogue import Catalogue
from tests.files import thing

KINDS = Catalogue()
WORD = st.sampled_from("ab")
PLACE = st.sampled_from(["", "a", "b"])
LABELS = st.dictionaries(WORD, WORD)
OBJECTS = st.lists(st.builds(thing, WORD, kind=WORD, namespace=PLACE, labels=LABELS))


@given(OBJECTS, OBJECTS, st.builds(Selector, st.just("example.org/v1"), WORD, PLACE, st.none() | WORD, LABELS))
def test_the_index_finds_what_a_scan_does(below, above, selector):
    latest = {Ref.of(each): each for each in (*below, *above)}
    found = Store(above, Store(below, KINDS)).select(selector)
    assert sorted(map(str, found)) == sorted(map(str, filter(selector.matches, latest.values())))


def test_a_cluster_scoped_kind_is_found_in_any_namespace():
    namespace = thing("a", kind="Namespace", api_version="v1")
    store = Store([namespace], KINDS)
    assert store.select(Selector("v1", "Namespace", "n", "a")) == store.select(Selector("v1", "Namespace", "n"))
    assert store.select(Selector("v1", "Namespace", "n")) == [namespace]
