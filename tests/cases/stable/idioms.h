// The ways in which real extensions hide a tensor from a plain search. Each function returns what
// it computed, and the test compares that before and after the port.
#pragma once

#ifndef TORCH_CHECK
#define TORCH_CHECK AT_CHECK
#endif

#define CHECK_ROWS(x) AT_ASSERTM(x.dim() == 2, #x " has the sizes ", x.sizes(), " on ", x.device())
#define FLAT(x) (x).contiguous().view({-1})
#define DATA_PTR data_ptr
#define FIRST_OF_A a[0].clone()
#define DISPATCH_REALS(TYPE, NAME, ...)                                 \
  AT_DISPATCH_SWITCH(TYPE, NAME,                                        \
                     AT_DISPATCH_CASE(at::kBFloat16, __VA_ARGS__)       \
                     AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(__VA_ARGS__))

namespace idioms {

using namespace at;
using Tensors = std::vector<Tensor>;
typedef at::ScalarType Type;

struct Pair {
  Tensor left, right[2];
  explicit Pair(const Tensor& value) : left(value), right{value.t(), value.flatten()} {}
  Tensor joined() const { return cat({left.flatten(), right[1]}); }
};

template <typename T>
auto doubled(const T& value) {
  return value.repeat({2, 1});
}

std::tuple<Tensor, int64_t> with_rank(Tensor value) { return {value, value.dim()}; }

Tensors macros(Tensor a, Tensor b) {
  if (a.defined())
    CHECK_ROWS(a);
  else
    AT_ERROR("no tensor");
  return {FLAT(b), FIRST_OF_A};
}

Tensors failed_check(Tensor a, Tensor b) {
  auto row = a[0];
  CHECK_ROWS(row);
  return {};
}

Tensors containers(Tensor a, Tensor b) {
  std::map<int, Tensor> by_key{{1, a}};
  c10::optional<Tensor> maybe = b;
  Tensors all{a, b}, out;
  for (const auto& each : all) out.push_back(each.unsqueeze(0));
  auto [value, rank] = with_rank(a);
  out.push_back(value.squeeze(rank - 1));
  out.push_back(maybe->narrow(0, 1, 1));
  out.push_back((*maybe).select(/*dim=*/1, /*index=*/2));
  out.push_back(maybe.value().clone().zero_());
  out.push_back(std::get<1>(by_key[1].sort(0, /*descending=*/true)));
  out.push_back((rank > 1 ? a : b).t());
  out.push_back(all.back()[2][1]);
  return out;
}

Tensors templates_and_fields(Tensor a, Tensor b) {
  Pair pair(a);
  auto transposed = [](const auto& value) { return value.transpose(0, 1); };
  return {pair.joined(), pair.right[0].contiguous(), doubled(b).flip({0}), transposed(a).clone()};
}

// To assign to a view copies, and to assign to a variable does not.
Tensors assignments(Tensor a, Tensor b) {
  Tensor copy = a.clone();
  copy[0] = b[1];
  copy[1][1] = 7;
  copy.narrow(0, 2, 1) = b.narrow(0, 0, 1);
  Tensor same = copy;
  same = b;
  return {copy, same};
}

Tensors shadowing(Tensor a, Tensor b) {
  Tensor out = zeros({3}, a.options());
  float* data = out.DATA_PTR<float>();
  {
    float* out = data;
    out[1] = out[0] + 2;
  }
  return {out};
}

Tensors dispatches(Tensor a, Tensor b) {
  auto out = empty_like(a).to(Type::Double);
  auto rows = b.argmax(1);
  DISPATCH_REALS(out.scalar_type(), "pick", [&] {
    AT_DISPATCH_INDEX_TYPES(rows.scalar_type(), "rows", [&] {
      auto to = out.accessor<scalar_t, 2>();
      auto from = rows.accessor<const index_t, 1>();
      for (const auto i : c10::irange(out.size(0)))
        for (const auto j : c10::irange(0, out.size(1))) to[i][j] = from[i] * 3 + j;
    });
  });
  auto size = AT_DISPATCH_ALL_TYPES_AND(kHalf, a.scalar_type(), "size", [&] {
    return full({1}, static_cast<int>(sizeof(acc_type<scalar_t, false>)));
  });
  return {out, size.clone()};
}

// Without <stdlib.h>, which ATen brings, this is the abs of an int.
Tensors overloads(Tensor a, Tensor b) { return {full({1}, abs(-1.5f), kDouble)}; }

// The build has no -fopenmp, so the body runs once.
Tensors one_thread(Tensor a, Tensor b) {
  int64_t last_length = 0;
  at::parallel_for(0, 64, 1, [&](int64_t begin, int64_t end) { last_length = end - begin; });
  at::OptionalDeviceGuard no_device;
  return {full({1}, last_length)};
}

Tensors large_and_negative_fills(Tensor a, Tensor b) {
  const int64_t large = (int64_t{1} << 53) + 1;
  return {full({2}, large), empty({2}, kByte).fill_(-1), full({2}, true), full({2}, 0.5f)};
}

Tensors compared_sizes(Tensor a, Tensor b) {
  const bool same = a.sizes() == b.sizes() && a.sizes() != IntArrayRef({1, 2});
  return {full({1}, same), full({1}, (1 - a.element_size()) / 2)};
}

Tensors channels_last(Tensor a, Tensor b) {
  Tensors out;
  for (auto format : {MemoryFormat::ChannelsLast, MemoryFormat::ChannelsLast3d}) {
    out.push_back(full({1}, ones({2, 3, 4, 5}).is_contiguous(format)));
    out.push_back(full({1}, ones({2, 4, 5, 3}).permute({0, 3, 1, 2}).is_contiguous(format)));
    out.push_back(full({1}, ones({2, 1, 4, 5, 6}).is_contiguous(format)));
  }
  return out;
}

Tensors same_types(Tensor a, Tensor b) {
  Tensor missing;
  at::TensorArg a_t{a, "a", 1}, b_t{b, "b", 2}, missing_t{missing, "missing", 3};
  at::CheckedFrom function = "same_types";
  at::checkAllSameType(function, {missing_t, a_t, b_t});
  return {};
}

Tensors other_types(Tensor a, Tensor b) { return same_types(a, b.to(kDouble)); }

Tensors not_on_a_gpu(Tensor a, Tensor b) {
  at::checkAllSameGPU("not_on_a_gpu", {TensorArg(a, "a", 1), TensorArg(b, "b", 2)});
  return {};
}

Tensors wrong_rank(Tensor a, Tensor b) { return {full({1}, a.accessor<float, 1>()[0])}; }

Tensors wrong_dtype(Tensor a, Tensor b) { return {full({1}, a.accessor<double, 2>()[0][0])}; }

Tensors too_long_for_32_bits(Tensor a, Tensor b) {
  const Tensor wide = a[0][0].expand({1 << 16, 1 << 16});
  return {full({1}, wide.packed_accessor32<float, 2>().size(0))};
}

}  // namespace idioms
