"""Scores a data set on a local Dask cluster. The program travels as MLIR, and each worker compiles it for its CPU."""

import numpy as np
from dask.distributed import Client, LocalCluster

import shale

MODEL = """
func.func @score(%rows: tensor<?x16xf32>, %weights: tensor<16xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %count = tensor.dim %rows, %c0 : tensor<?x16xf32>
  %zeros = tensor.splat %zero[%count] : tensor<?xf32>
  %sums = linalg.matvec ins(%rows, %weights : tensor<?x16xf32>, tensor<16xf32>)
                        outs(%zeros : tensor<?xf32>) -> tensor<?xf32>
  %scores = math.tanh %sums : tensor<?xf32>
  return %scores : tensor<?xf32>
}"""


def main() -> None:
    random = np.random.default_rng(0)
    rows, weights = random.standard_normal((100_000, 16), np.float32), random.standard_normal(16, np.float32)
    program = shale.compile(MODEL, threads=1)

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        on_workers = client.scatter(program, broadcast=True, hash=False)
        parts = client.scatter(np.array_split(rows, 7))
        scores = np.concatenate(
            client.gather([client.submit(shale.Program.__call__, on_workers, part, weights) for part in parts])
        )

    np.testing.assert_allclose(scores, np.tanh(rows @ weights), atol=1e-5)
    print(f"scored {len(scores)} rows")


if __name__ == "__main__":
    main()
