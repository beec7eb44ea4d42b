"""One loader per benchmark."""

from evals.benchmarks import (
    fact_consolidation,
    locomo,
    longmemeval,
    real_histories,
    swe_bench_cl,
    swe_contextbench,
)

BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        real_histories.HELD_OUT,
        real_histories.TUNING,
        locomo.BENCHMARK,
        longmemeval.BENCHMARK,
        swe_contextbench.BENCHMARK,
        swe_bench_cl.BENCHMARK,
        fact_consolidation.SINGLE_HOP,
        fact_consolidation.MULTI_HOP,
    )
}
