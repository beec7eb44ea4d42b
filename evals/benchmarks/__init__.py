"""One loader per benchmark."""

from evals.benchmarks import fact_consolidation, locomo, longmemeval, swe_bench_cl, swe_contextbench

BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        locomo.BENCHMARK,
        longmemeval.BENCHMARK,
        swe_contextbench.BENCHMARK,
        swe_bench_cl.BENCHMARK,
        fact_consolidation.SINGLE_HOP,
        fact_consolidation.MULTI_HOP,
    )
}
