"""Runs `points.fut` through the clients on PyPI, in a folder that holds what was made of it."""

import subprocess
import sys

import futhark_data
import futhark_server
import numpy as np
from futhark_ffi import Futhark

XS = np.array([3, 5, 1], dtype=np.float32)
YS = np.array([4, 12, 0], dtype=np.float32)
NORMS = [5, 13, 1]


def message_of(failing, kind):
    try:
        failing()
    except kind as error:
        return str(error)
    raise AssertionError("it did not fail")


def data_formats():
    data = futhark_data.dumpb(XS) + futhark_data.dumpb(YS)
    for options in [["-b"], []]:
        output = subprocess.check_output(["./executable", "-e", "norms", *options], input=data)
        assert [value.tolist() for value in futhark_data.loadb(output)] == [NORMS]


def server():
    with futhark_server.Server("./server") as running:
        running.put_value("xs", XS)
        running.put_value("ys", YS)
        running.put_value("far", np.int64(3))
        failure = message_of(
            lambda: running.cmd_call("element", "none", "xs", "far"), futhark_server.Failure
        )
        assert "out of bounds" in failure
        running.cmd_call("norms", "norms", "xs", "ys")
        assert running.get_value("norms").tolist() == NORMS
        assert running.cmd_output("extremes") == ["(f32, f32)"]
        running.cmd_call("extremes", "both", "xs")
        assert running.get_value("both") == (1, 5)
        running.cmd_call("centre", "centre", "xs", "ys")
        running.cmd_project("x", "centre", "x")
        assert running.get_value("x") == 3


def ffi():
    sys.path.insert(0, ".")
    import _points

    points = Futhark(_points)
    assert "out of bounds" in message_of(lambda: points.element(XS, 3), ValueError)
    assert points.from_futhark(points.norms(XS, YS)).tolist() == NORMS
    assert points.extremes(XS) == (1, 5)
    stored = points.store_point(points.centre(XS, YS))
    assert points.across(points.restore_point(stored)) == 3


for client in [data_formats, server, ffi]:
    client()
