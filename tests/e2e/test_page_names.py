"""How the pages shorten names and paths, tried in Node.js."""

import json
import random
import re

from harness import CHECKOUT, run

FOLDER = CHECKOUT / "user/output/html"


def evaluate(expression, argument):
    modules = "".join((FOLDER / name).read_text() for name in ("common/names.js", "short_paths.js"))
    script = re.sub(r"^import .*", "", modules, flags=re.MULTILINE) + \
        f"const given = {json.dumps(argument)}; console.log(JSON.stringify({expression}));"
    return json.loads(run("node", "--input-type=module", stdin=None, input=script).stdout)


def test_arguments_go_and_what_names_the_function_stays():
    expected = {
        "std::map<int, std::vector<int> >::find": "std::map<…>::find",
        "long Spin.hot(int, java.lang.String)": "long Spin.hot(…)",
        "a::operator<< <char>": "a::operator<< <…>",
        "a<b>::operator()": "a<…>::operator()",
        "a<b>::operator->": "a<…>::operator->",
        "(anonymous namespace)::f<int>": "(anonymous namespace)::f<…>",
        "net/http.(*conn).serve": "net/http.(*conn).serve",
        "<alloc::vec::Vec<T> as core::ops::Drop>::drop":
            "<alloc::vec::Vec<…> as core::ops::Drop>::drop",
        "outer.<locals>.inner": "outer.<locals>.inner",
        "unpaired<a<b>": "unpaired<a<b>",
    }
    assert evaluate("given.map(withoutArguments)", list(expected)) == list(expected.values())


def test_a_fitted_name_fits_and_short_paths_differ():
    dice = random.Random(1)
    cases = [["".join(dice.choices(["a", "bc", "::", "<", ">", "(", ")", " "], k=30)),
              dice.uniform(-2, 50)] for _ in range(500)]
    for (name, room), fitted in zip(cases, evaluate("given.map(it => fitName(...it))", cases)):
        assert fitted == name if len(name) <= room else len(fitted) <= max(room, 0)
    paths = sorted({"/".join(dice.choices(["", "a", "b", "c", "d"], k=dice.randint(1, 4)))
                    for _ in range(60)}) + ["/src/net/mod.rs", "/src/io/mod.rs", "/src/main.rs"]
    short = evaluate("given.map(shortenPaths(given))", paths)
    assert len(set(short)) == len(paths) and all(map(str.endswith, paths, short))
    assert short[-3:] == ["net/mod.rs", "io/mod.rs", "main.rs"]
