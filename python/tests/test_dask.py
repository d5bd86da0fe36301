"""The Dask helpers, on worker processes that listen on loopback only."""

import os
import signal
import time

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import kenaz
import kenaz.dask

WORKERS, MEMORY_LIMIT = 2, 300 * 10**6


@pytest.fixture(scope="module")
def blocks(programs):
    return kenaz.load(programs / "blocks.fut")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            processes=True,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def noise(blocks, height, width, rows):
    numbers = da.arange(height, chunks=rows)
    return kenaz.dask.map_blocks(blocks.noise, width, numbers, row_shape=[width])


@pytest.mark.usefixtures("client")
def test_results_are_those_of_one_call(blocks):
    whole, offsets = blocks.noise(30, range(50)), np.arange(50)
    assert np.array_equal(noise(blocks, 50, 30, 7).compute(), whole)
    tiled, other = da.from_array(whole, (9, 11)), da.from_array(offsets, 20)
    sums = kenaz.dask.map_blocks(blocks.add_rows, tiled, offsets=other)
    assert sums.dtype == np.uint32
    assert np.array_equal(sums.compute(), blocks.add_rows(whole, offsets))
    smoothed = kenaz.dask.stencil(blocks.smooth, tiled, depth=1)
    assert np.array_equal(smoothed.compute(), blocks.smooth(whole))
    digest = kenaz.dask.reduce(blocks.digest, blocks.join, da.from_array(whole, (7, -1)))
    assert digest.compute() == blocks.digest(whole)


@pytest.mark.usefixtures("client")
def test_faults_reach_the_caller(blocks):
    numbers = da.arange(9, chunks=3)
    with pytest.raises(kenaz.RunError, match=r"(?s)out of bounds.*blocks\.fut:23"):
        kenaz.dask.map_blocks(blocks.look_up, range(8), numbers).compute()
    assert kenaz.dask.map_blocks(blocks.look_up, range(9), numbers).sum().compute() == 36
    with pytest.raises(ValueError, match=r"shape \(3, 2\), not \(3, 5\)"):
        kenaz.dask.map_blocks(blocks.noise, 2, numbers, row_shape=[5]).compute()
    with pytest.raises(TypeError, match="row_shape"):
        kenaz.dask.map_blocks(blocks.noise, 2, numbers)
    with pytest.raises(TypeError, match="must return one array"):
        kenaz.dask.map_blocks(blocks.digest, numbers)
    with pytest.raises(ValueError, match="different numbers of rows"):
        kenaz.dask.map_blocks(blocks.add_rows, numbers[:, None], numbers[1:])


def test_a_worker_keeps_to_its_threads(client, program):
    def new_threads(total):
        before = set(os.listdir("/proc/self/task"))
        total(np.ones(2_000_000, np.int64))
        return set(os.listdir("/proc/self/task")) - before

    client.restart()
    assert client.submit(new_threads, program.total).result() == set()


def test_more_data_than_memory_survives_a_killed_worker(client, blocks):
    height, width = 16_000, 10_000
    expected = blocks.digest(blocks.smooth.on_device(blocks.noise(width, range(height))))
    grid = noise(blocks, height, width, 100)
    assert grid.nbytes > WORKERS * MEMORY_LIMIT
    smoothed = kenaz.dask.stencil(blocks.smooth, grid, depth={0: 1})
    address, victim = next(iter(client.run(os.getpid).items()))
    done_before = tasks_done(client, address)
    future = client.compute(kenaz.dask.reduce(blocks.digest, blocks.join, smoothed))
    while tasks_done(client, address) < done_before + 40 and not future.done():
        time.sleep(0.01)
    assert not future.done()
    os.kill(victim, signal.SIGKILL)
    assert future.result(timeout=300) == expected
    assert address not in client.nthreads()


def tasks_done(client, address):
    counts = client.run(lambda dask_worker: dask_worker.state.executed_count, workers=[address])
    return counts[address]
