// NumPy's own C API, which is several times quicker for each array than the buffer protocol.
#include "frontends/python/NumPy.h"

#include "frontends/arrays/SciPy.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

namespace nb = nanobind;

namespace remx::python {
namespace {

using arrays::DType;
using Code = nb::dlpack::dtype_code;

struct TypeNames {
  DType type;
  int numpyNumber;
  char numpyKind;
  Code dlpackCode;
};

/// In the order of DType.
constexpr std::array<TypeNames, format::dtypes.size()> types{{
    {DType::F32, NPY_FLOAT32, 'f', Code::Float},
    {DType::F64, NPY_FLOAT64, 'f', Code::Float},
    {DType::F16, NPY_FLOAT16, 'f', Code::Float},
    {DType::U8, NPY_UINT8, 'u', Code::UInt},
    {DType::I32, NPY_INT32, 'i', Code::Int},
    {DType::I8, NPY_INT8, 'i', Code::Int},
    {DType::I64, NPY_INT64, 'i', Code::Int},
    {DType::Bool, NPY_BOOL, 'b', Code::Bool},
    {DType::I16, NPY_INT16, 'i', Code::Int},
    {DType::U16, NPY_UINT16, 'u', Code::UInt},
    {DType::U32, NPY_UINT32, 'u', Code::UInt},
    {DType::U64, NPY_UINT64, 'u', Code::UInt},
    {DType::BF16, NPY_NOTYPE, 0, Code::Bfloat},
}};

template <typename Family>
DType findType(Family TypeNames::*family, Family wanted, size_t size, std::string_view name) {
  for (const TypeNames &names : types)
    if (names.*family == wanted && format::dtypeSize(names.type) == size)
      return names.type;
  throwError(REMX_ERROR_INPUT, "input '{}' is not an array of floats, integers or booleans", name);
}

PyArrayObject *asArray(nb::handle object) {
  return reinterpret_cast<PyArrayObject *>(object.ptr());
}

/// With null `data`, NumPy allocates.
nb::object newArray(DType type, std::span<const int64_t> shape, void *data) {
  static_assert(std::is_same_v<npy_intp, int64_t>);
  nb::object array = nb::steal(PyArray_New(&PyArray_Type, static_cast<int>(shape.size()),
                                           shape.data(), types[static_cast<int>(type)].numpyNumber,
                                           nullptr, data, 0, data ? NPY_ARRAY_CARRAY : 0, nullptr));
  if (!array)
    nb::raise_python_error();
  return array;
}

/// Takes the tensor over.
nb::capsule ownerOf(Tensor &tensor) {
  return {tensor.release(),
          [](void *held) noexcept { remx_tensor_free(static_cast<remx_tensor *>(held)); }};
}

} // namespace

void importNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    nb::raise_python_error();
}

Argument::Argument(nb::handle value, std::string_view name) {
  if (PyArray_Check(value.ptr()) ||
      !(borrowFromDlpack(value, name) || borrowFromSciPy(value, name)))
    borrowFromNumPy(value, name);
}

bool Argument::borrowFromSciPy(nb::handle value, std::string_view name) {
  std::string format;
  if (!nb::hasattr(value, "tocsr") ||
      !nb::try_cast(nb::getattr(value, "format", nb::none()), format) ||
      !nb::try_cast(nb::getattr(value, "shape", nb::none()), shape))
    return false;
  if (shape.size() != 2) {
    borrowFromNumPy(value.attr("toarray")(), name);
    return true;
  }
  nb::object matrix = nb::borrow(value);
  if (!arrays::isReadableSciPyFormat(format)) {
    matrix = value.attr("tocsr")();
    format = "csr";
  }
  gathered = withErrorSource(fmt::format("input '{}'", name), [&] {
    return arrays::readSciPy(format, shape, [&](const char *part) {
      return parts.emplace_back(matrix.attr(part), part).toArray();
    });
  });
  return true;
}

arrays::Array Argument::toArray() const {
  arrays::StridedView view{elementType, data, shape, strides};
  if (!arrays::isDense(view))
    return arrays::convert(view, elementType);
  size_t size = arrays::checkedByteSize(elementType, shape);
  return {elementType, shape, {{static_cast<const std::byte *>(data), size}}};
}

/// Only DLPack 1 can lend a read-only array, and older producers refuse to be asked for it.
static nb::object exportFromProxy(nb::handle proxy) {
  try {
    return proxy.attr("__dlpack__")(nb::arg("max_version") = nb::make_tuple(1, 1));
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_TypeError))
      throw;
    return proxy.attr("__dlpack__")();
  }
}

bool Argument::borrowFromDlpack(nb::handle value, std::string_view name) {
  if (!nb::hasattr(value, "__dlpack__"))
    return false;
  // A run follows the legacy default stream. Unless it is named, PyTorch waits for no stream.
  constexpr int legacyStream = 1;
  bool isOnGpu =
      nb::hasattr(value, "__dlpack_device__") &&
      nb::int_(value.attr("__dlpack_device__")()[0]).equal(nb::int_(nb::device::cuda::value));
  // nanobind looks for the method on the type, where a proxy does not have it.
  nb::object source = nb::borrow(value);
  if (isOnGpu)
    source = value.attr("__dlpack__")(nb::arg("stream") = legacyStream);
  else if (!nb::hasattr(value.type(), "__dlpack__"))
    source = exportFromProxy(value);
  if (!nb::try_cast(source, dlpackOwner))
    return false;
  if (dlpackOwner.device_type() == nb::device::cuda::value)
    device = REMX_GPU(dlpackOwner.device_id());
  else if (dlpackOwner.device_type() != nb::device::cpu::value)
    throwError(REMX_ERROR_INPUT, "input '{}' is in the memory of neither the CPU nor a CUDA GPU",
               name);
  elementType = findType(&TypeNames::dlpackCode, static_cast<Code>(dlpackOwner.dtype().code),
                         dlpackOwner.itemsize(), name);
  data = dlpackOwner.data();
  for (size_t axis = 0; axis < dlpackOwner.ndim(); ++axis) {
    shape.push_back(static_cast<int64_t>(dlpackOwner.shape(axis)));
    strides.push_back(dlpackOwner.stride(axis) * static_cast<int64_t>(dlpackOwner.itemsize()));
  }
  if (device != REMX_CPU && !arrays::isDense({elementType, data, shape, strides}))
    throwError(REMX_ERROR_INPUT, "input '{}' is on a GPU, so it must be contiguous", name);
  return true;
}

void Argument::borrowFromNumPy(nb::handle value, std::string_view name) {
  bool isReady = PyArray_Check(value.ptr()) && PyArray_ISNOTSWAPPED(asArray(value));
  numpyOwner = isReady ? nb::borrow(value)
                       : nb::steal(PyArray_CheckFromAny(value.ptr(), nullptr, 0, 0,
                                                        NPY_ARRAY_NOTSWAPPED, nullptr));
  if (!numpyOwner) {
    nb::python_error cause;
    throwError(REMX_ERROR_INPUT, "input '{}' is not an array: {}", name,
               nb::str(cause.value()).c_str());
  }
  PyArrayObject *array = asArray(numpyOwner);
  elementType =
      findType(&TypeNames::numpyKind, PyArray_DESCR(array)->kind, PyArray_ITEMSIZE(array), name);
  data = PyArray_DATA(array);
  shape.assign(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
  if (!PyArray_IS_C_CONTIGUOUS(array))
    strides.assign(PyArray_STRIDES(array), PyArray_STRIDES(array) + PyArray_NDIM(array));
}

remx_input Argument::prepare(DType type) {
  if (gathered.csr)
    return arrays::asInput(gathered);
  arrays::StridedView view{elementType, data, shape, strides};
  if (arrays::isDense(view)) {
    remx_input input = makeInput(static_cast<remx_dtype>(elementType), shape, data);
    input.device = device;
    return input;
  }
  gathered = arrays::convert(view, type);
  return makeInput(static_cast<remx_dtype>(type), shape, gathered.data.bytes.data());
}

nb::object toNumPy(Tensor tensor) {
  auto type = static_cast<DType>(tensor.dtype());
  if (type == DType::BF16)
    return toNumPy({type, tensor.bytes().data(), tensor.shape()});
  nb::object array = newArray(type, tensor.shape(), tensor.bytes().data());
  if (PyArray_SetBaseObject(asArray(array), ownerOf(tensor).release().ptr()) < 0)
    nb::raise_python_error();
  return array;
}

nb::object toDlpack(Tensor tensor) {
  std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  nb::dlpack::dtype type{static_cast<uint8_t>(types[tensor.dtype()].dlpackCode),
                         static_cast<uint8_t>(8 * remx_dtype_size(tensor.dtype())), 1};
  void *data = tensor.bytes().data();
  auto number = static_cast<int>(tensor.device() - REMX_GPU(0));
  return nb::ndarray<nb::array_api>(data, shape.size(), shape.data(), ownerOf(tensor), nullptr,
                                    type, nb::device::cuda::value, number)
      .cast(nb::rv_policy::reference);
}

nb::object toNumPy(const arrays::StridedView &view) {
  DType type = view.type == DType::BF16 ? DType::F32 : view.type;
  nb::object array = newArray(type, view.shape, nullptr);
  arrays::convert(view, type, PyArray_DATA(asArray(array)));
  return array;
}

} // namespace remx::python
