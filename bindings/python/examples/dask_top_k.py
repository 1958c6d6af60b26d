"""The best 100 of 8 million scores, found shard by shard on a Dask cluster on this machine.

Each worker returns a queue of its shard's best. Merging them in shard order breaks ties as one
process would, by position. Needs `pip install distributed numpy`.
"""

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import sbpq

K, SHARDS, SHARD_SIZE = 100, 8, 1_000_000


def load(shard: int) -> NDArray[np.float64]:
    """Stands for reading a file. The scores are rounded, so that many tie."""
    return np.random.default_rng(shard).random(SHARD_SIZE).round(5)


def best_of(shard: int) -> sbpq.Queue[int]:
    best: sbpq.Queue[int] = sbpq.Queue(K)
    best.push_many(load(shard), range(shard * SHARD_SIZE, (shard + 1) * SHARD_SIZE))
    return best


def main() -> None:
    merged: sbpq.Queue[int] = sbpq.Queue(K)
    with (
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,  # type: ignore[no-untyped-call]
    ):
        for best in client.gather(client.map(best_of, range(SHARDS))):
            merged.merge(best)

    alone: sbpq.Queue[int] = sbpq.Queue(K)
    alone.push_many(np.concatenate([load(shard) for shard in range(SHARDS)]))
    if list(merged) != list(alone):
        raise SystemExit("the cluster's answer differs from one process's")
    for score, position in merged:
        print(score, position)


if __name__ == "__main__":
    main()
