"""Which code counts as a sum in the dispatched type."""

import random
from pathlib import Path

import pytest

from migrate.cpp.dispatch.add_dtype.sums import sums_in_dispatch
from migrate.cpp.dispatch.sites.in_file import dispatch_uses
from migrate.cpp.model.unit import CppUnit
from migrate.project.context import Context
from tests.support import lines

CODE = """
template <typename T> void add(T* address, const T& value) { *address += value; }
template <int N, class V, class I = int>
__global__ void __launch_bounds__(256) scatter(V* __restrict__ out, I* counts) {
  atomicAdd(counts, 1);
  gpuAtomicAdd(&out[counts[0]], V(1));
}
template <typename T> void outer(T* data) { auto* row = data + 4; add(row, T(1)); outer(data); }
template <typename T> struct Mean { T total; void operator()(int n) { while (n--) total += 1; } };
template <typename T, typename Acc> void wide(T* in) { Acc sum = 0; for (;;) sum += in[0]; }
#define STEP(value) for (;;) { static scalar_t kept; do kept += value; while (0); }
"""
DATA = "x.data_ptr<scalar_t>()"
ROWS = [
    ("scalar_t a = 0, b = 0; for (int i = 0; i < n; ++i) { b -= x[i]; }", "b -="),
    ("scalar_t a = 0; CUDA_KERNEL_LOOP(i, n) a = a + x[i];", "a ="),
    ("using T = scalar_t; T sums[4]; sums[k] += 1;", "sums +="),
    ("auto out = x.accessor<scalar_t, 2>(); out[i][j] += v;", "out +="),
    ("auto a = static_cast<scalar_t>(0); while (more) a += v;", "a +="),
    ("std::vector<scalar_t> bins(n); bins[k] += v;", "bins +="),
    (f"scalar_t* p = {DATA}; *(p + k) += v;", "p +="),
    ("std::accumulate(p, p + n, scalar_t(0));", "accumulate"),
    (f"scatter<4><<<grid, block, 0, stream()>>>({DATA}, counts);", "gpuAtomicAdd"),
    ("scatter<4, scalar_t><<<grid, block>>>(out, counts);", "gpuAtomicAdd"),
    (f"outer({DATA});", "address +="),
    ("run(Mean<scalar_t>{});", "total +="),
    ("wide<scalar_t, scalar_t>(in);", "sum +="),
    ("STEP(1);", "kept +="),
    ("using A = scalar_t; AT_DISPATCH_ALL_TYPES(u, n, [&] { A s[2]; s[0] += 1; });", "s +="),
    # No sum, or not in that type.
    ("wide<scalar_t, at::opmath_type<scalar_t>>(in);", None),
    (f"wide<scalar_t, float>({DATA});", None),
    ("using acc_t = at::acc_type<scalar_t, true>; acc_t a = 0; for (;;) a += x[i];", None),
    ("at::opmath_type<scalar_t> a[2]; for (;;) a[0] += 1;", None),
    (f"scalar_t* p = {DATA}; for (;;) p += stride;", None),
    ("for (;;) { scalar_t a = x[i]; a += 1; }", None),
    ("{ scalar_t a = 0; } { float a = 0; for (;;) a += 1; }", None),
    ("scatter<4><<<grid, block>>>(x.data_ptr<float>(), counts + sizeof(scalar_t));", None),
    ("std::accumulate(p, p + n, 0.0);", None),
    ("AT_DISPATCH_ALL_TYPES(u, n, [&] { scalar_t s[2]; s[0] += 1; });", None),
]


def sums(text):
    unit = CppUnit(text.encode(), Context(Path("a.cu")))
    uses = dispatch_uses(unit)
    if not uses:
        return []
    return [found.text for found in sums_in_dispatch(unit, uses[0], uses[0].sites[0])]


def dispatch(body):
    return lines(f"void f() {{ AT_DISPATCH_FLOATING_TYPES(t, n, [&] {{ {body} }}); }}")


@pytest.mark.parametrize(("body", "expected"), ROWS)
def test_a_sum_is_found_only_in_the_dispatched_type(body, expected):
    assert sums(CODE + dispatch(body)) == ([expected] if expected else [])


def test_a_sum_in_a_header_is_named_and_only_for_a_small_type(project):
    source = '#include <ATen/Dispatch.h>\n#include "k.cuh"\n' + dispatch(f"outer({DATA});")
    project.write({"k.cuh": CODE, "a.cu": source})
    assert "`address +=` at k.cuh:2" in project.run("add-dtype", "half", "a.cu").stdout
    assert project.run("add-dtype", "int64", "a.cu").exit_code == 0


def test_damaged_code_gives_only_what_it_spells():
    chance = random.Random(14)

    def damaged(text):
        words = text.replace("(", " ( ").replace("<", " < ").replace(";", " ; ").split(" ")
        for _ in range(3):
            at = chance.randrange(len(words))
            words[at : at + chance.choice([1, 1, 3, 99])] = chance.sample(
                words, chance.randrange(2)
            )
            words = words or [""]
        return " ".join(words)

    for _ in range(400):
        text = dispatch(damaged(chance.choice(ROWS)[0])) + damaged(CODE)
        assert all(found.split()[0] in text for found in sums(text))
