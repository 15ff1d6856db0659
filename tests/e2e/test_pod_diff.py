"""Two recordings of a workload's different pods are compared as one service."""

import re

from composed import compose, spin
from harness import truestack

CGROUP = f"/kubepods/pod5f1c0e3a-7b2d-4c1e-9a55-0d6e8f7a9b10/{'ab' * 32}"


def write_recording(path, pod):
    return compose(path, [(*sample, CGROUP, f"crio|app||shop|{pod}")
                          for sample in spin(0, 20, 1, "app", "app:main")]).path


def test_diff_matches_containers_across_a_rollout(tmp_path):
    before = write_recording(tmp_path / "before", "web-7d9f8b6c5d-x2x7q")
    after = write_recording(tmp_path / "after", "web-5c6b47f9d-kq4zn")
    text = truestack("diff", "--sort=cgroup", "--format=json", before, after).stdout
    assert re.findall(r'"cgroup": *"(.*?)"', text) == ["shop/web/app"]
