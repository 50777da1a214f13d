// torch-migrate stable ABI header, format 1
// What this extension uses of ATen that torch's stable ABI lacks. `migrate stable` adds to this
// file, and leaves what is here as it is. It knows the parts by their labels in square brackets.
#ifndef STABLE_COMPAT_H
#define STABLE_COMPAT_H

#include <torch/csrc/stable/device.h>
#include <torch/csrc/stable/pyobject.h>
#include <torch/csrc/stable/tensor.h>
#include <torch/headeronly/core/TensorAccessor.h>
#include <array>
#include <optional>

// [COMPAT_CHECK]
// Newer headers put torch's own message in the exception.
#ifdef STABLE_TORCH_ERROR_CODE_CHECK
#define COMPAT_CHECK STABLE_TORCH_ERROR_CODE_CHECK
#else
#define COMPAT_CHECK TORCH_ERROR_CODE_CHECK
#endif

// [getCurrentCUDAStream]
typedef struct CUstream_st* cudaStream_t;
extern "C" AOTI_TORCH_EXPORT AOTITorchError aoti_torch_get_current_cuda_stream(int32_t, void**);

HIDDEN_NAMESPACE_BEGIN(compat)

using torch::headeronly::ScalarType;
using torch::stable::Tensor;
using IntArrayRef = torch::headeronly::IntHeaderOnlyArrayRef;

// [checked_pointer]
// The data of a tensor that must have the dtype T and N dimensions.
template <typename T, size_t N>
T* checked_pointer(const Tensor& tensor) {
  STD_TORCH_CHECK(
      tensor.dim() == N, "TensorAccessor expected ", N, " dims but tensor has ", tensor.dim());
  if constexpr (std::is_const_v<T>) {
    return tensor.const_data_ptr<std::remove_const_t<T>>();
  } else {
    return tensor.mutable_data_ptr<T>();
  }
}

// [accessor]
// It points into the tensor's sizes and strides, so the tensor must outlive it.
template <typename T, size_t N>
torch::headeronly::HeaderOnlyTensorAccessor<T, N> accessor(const Tensor& tensor) {
  return {compat::checked_pointer<T, N>(tensor), tensor.sizes().data(), tensor.strides().data()};
}

// [getCurrentCUDAStream]
// The index -1 means the current device.
inline cudaStream_t getCurrentCUDAStream(int32_t device_index = -1) {
  void* stream = nullptr;
  COMPAT_CHECK(aoti_torch_get_current_cuda_stream(device_index, &stream));
  return static_cast<cudaStream_t>(stream);
}

// [call_operator]
// Calls an operator through the dispatcher. Its results come back in place of its arguments.
template <typename... Args>
auto call_operator(const char* name, const char* overload, const Args&... args) {
  std::array<StableIValue, sizeof...(Args) + 1> stack{torch::stable::detail::from(args)...};
  COMPAT_CHECK(torch_call_dispatcher(name, overload, stack.data(), TORCH_ABI_VERSION));
  return stack;
}

// [TensorOptions]
class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(ScalarType dtype) : dtype_(dtype) {}
  TensorOptions(torch::stable::Device device) : device_(device) {}
  TensorOptions(torch::headeronly::DeviceType type) : device_(type) {}

  TensorOptions dtype(ScalarType dtype) const {
    return with(&TensorOptions::dtype_, dtype);
  }
  template <typename T>
  TensorOptions dtype() const {
    return dtype(torch::headeronly::CppTypeToScalarType<T>::value);
  }
  template <typename... Args>
  TensorOptions device(const Args&... args) const {
    return with(&TensorOptions::device_, torch::stable::Device(args...));
  }
  TensorOptions layout(torch::headeronly::Layout layout) const {
    return with(&TensorOptions::layout_, layout);
  }
  TensorOptions pinned_memory(bool pinned) const {
    return with(&TensorOptions::pinned_, pinned);
  }

  std::optional<ScalarType> dtype_;
  std::optional<torch::headeronly::Layout> layout_;
  std::optional<torch::stable::Device> device_;
  std::optional<bool> pinned_;

 private:
  template <typename T>
  TensorOptions with(std::optional<T> TensorOptions::*field, T value) const {
    TensorOptions copy = *this;
    copy.*field = value;
    return copy;
  }
};

// [zeros]
inline Tensor zeros(IntArrayRef size, TensorOptions options = {}) {
  const auto stack = compat::call_operator(
      "aten::zeros",
      "",
      size,
      options.dtype_, options.layout_, options.device_, options.pinned_);
  return torch::stable::detail::to<Tensor>(stack[0]);
}

HIDDEN_NAMESPACE_END(compat)

#endif  // STABLE_COMPAT_H

// [pybind11]
#ifdef STABLE_COMPAT_PYBIND11
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace py = pybind11;
#endif

// [tensor_caster]
#if defined(STABLE_COMPAT_PYBIND11) && !defined(STABLE_COMPAT_TENSOR_CASTER)
#define STABLE_COMPAT_TENSOR_CASTER
namespace pybind11::detail {
template <>
struct type_caster<torch::stable::Tensor> {
  PYBIND11_TYPE_CASTER(torch::stable::Tensor, _("torch.Tensor"));

  bool load(handle source, bool) {
    static handle tensor_class;  // never released, as Python may be gone by then
    if (!tensor_class) {
      tensor_class = object(module::import("torch").attr("Tensor")).release();
    }
    if (!isinstance(source, tensor_class)) {
      return false;
    }
    value = torch::stable::tensor_from_pyobject(source.ptr());
    return true;
  }

  static handle cast(const torch::stable::Tensor& tensor, return_value_policy, handle) {
    if (!tensor.defined()) {
      return none().release();
    }
    return static_cast<PyObject*>(torch::stable::tensor_to_pyobject(tensor));
  }
};
}  // namespace pybind11::detail
#endif
