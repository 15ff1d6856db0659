"""`report -g`, `-S` and `-n`, against the folded stacks of the same recording."""

import json
import re
from collections import Counter

import pytest
from harness import record, total, truestack


def tree_of(recording, *args):
    events = json.loads(recording.read("report", "--no-inline", *args, "--format=json"))["events"]
    return events[0]["tree"]


def paths(nodes, above=()):
    """Each node, with the names that lead to it."""
    for node in nodes:
        path = (*above, node.get("sym", node.get("comm")))
        yield path, node
        yield from paths(node["children"], path)


def folded(recording):
    return Counter({(stack.comm, *stack.user, *(name[:-4] for name in stack.kernel)): stack.samples
                    for stack in recording.stacks()})


def test_the_tree_holds_every_stack(chain):
    nodes = dict(paths(tree_of(chain, "-g", "graph,0")))
    assert +Counter({path: node["samples"] for path, node in nodes.items()}) == folded(chain)
    for node in nodes.values():
        totals = [child["total"] for child in node["children"]]
        assert node["total"] == node["samples"] + sum(totals) and totals == sorted(totals)[::-1]


@pytest.mark.parametrize("args", [["-g", "callee,0"], ["-g0", "--no-children"],
                                  ["--call-graph=fractal,0,callee,function,count"]])
def test_from_the_callee_the_hottest_function_comes_first(chain, args):
    nodes = dict(paths(tree_of(chain, *args)))
    assert list(nodes)[3] == ("inner_hot", "middle", "outer", "main")
    assert nodes["inner_hot",]["samples"] == chain.rows("sym", sym="inner_hot")[0]["samples"]
    assert sum(node["total"] for path, node in nodes.items() if len(path) == 1) == \
        total(chain.stacks())


@pytest.mark.parametrize("args, last", [(["-g", "50"], "inner_hot"),
                                        (["-g", "graph,10,1"], "inner_hot"),
                                        (["-g", "--percent-limit", "80"], "outer"),
                                        (["-g", "10", "--depth", "1"], "_start"),
                                        (["-g", "10", "-S", "side_hot"], "side_hot")])
def test_limits_leave_one_chain(chain, args, last):
    found = [path for path, _ in paths(tree_of(chain, *args))]
    assert found[-1][-1] == last and len(found) == len(found[-1])


def test_sort_keys_group_the_tree(chain):
    [group] = tree_of(chain, "-g", "--sort", "pid,sym")
    assert group["pid"] == chain.pid_of("chain-pie") and "comm" not in group


def share(text, function):
    return float(re.search(rf"^ *([\d.]+)%.* {function}$", text, re.M)[1])


def test_text(chain):
    stacks = chain.stacks()
    middle, outer = (total(stack for stack in stacks if name in stack.user)
                     for name in ("middle", "outer"))
    text = truestack("report", "-g", chain.path).stdout
    assert re.search(r"outer\n.*\|- middle\n.*\|  inner_hot\n(.*\n)*.*[|`]- side_hot\n", text)
    assert share(text, "middle") == pytest.approx(100 * middle / total(stacks), abs=0.01)
    assert share(chain.read("report", "-g", "fractal"), "middle") == \
        pytest.approx(100 * middle / outer, abs=0.01)
    assert re.search(r"main;outer;middle;inner_hot\n.*main;outer;side_hot\n$",
                     chain.read("report", "-g", "folded,10"))
    assert re.search(r"side_hot\n +outer\n +main\n", chain.read("report", "-g", "flat,callee"))
    assert chain.read("report", "-g", "none") == chain.read("report")


def test_symbols_keep_their_share_of_the_whole(chain):
    text = chain.read("report", "--children", "-S", "middle,side_hot")
    everything = chain.read("report", "--children")
    assert re.findall(r"%.*  (\w+)$", text, re.M) == ["middle", "side_hot"]
    assert share(text, "side_hot") == share(everything, "side_hot")
    assert "No row has a function that -S names" in chain.read("report", "-S", "side")


def test_n_adds_samples_beside_other_amounts(data):
    result = record(data, "--off-cpu", "-e", "syscalls:sys_enter_clock_nanosleep", "--", "sleep",
                    0.02)
    for args in (["-n"], ["-n", "--sort=comm"], ["-n", "-g"]):
        text = result.read("report", *args)
        assert re.search(r"Hits +Samples .*\n100.00%\s+1 +1 ", text)
        assert re.search(r"Blocked +Samples .*\n.* ms +\d+ ", text)


@pytest.mark.parametrize("args", [["-g", "branch"], ["-g", "graph,101"], ["-g", "1,2,3"],
                                  ["-g", "--stats"], ["-S", ""]])
def test_wrong_usage(chain, args):
    error = truestack("report", "-i", chain.path, *args, status=2).stderr
    assert f"error: {args[0]} " in error
