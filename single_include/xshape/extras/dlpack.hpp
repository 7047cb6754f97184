// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"

// ============================================= xshape/extras/dlpack.hpp ==============================================
// Arrays to and from DLPack, which NumPy, PyTorch and JAX exchange, without copies. Needs DLPack's own header.

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace xshape {
namespace detail {

struct DlpackType {
  ElementType type;
  std::uint8_t code;
};

/// The last three are numbers because older versions of dlpack.h have no name for them.
inline constexpr DlpackType dlpack_types[] = {
    {ElementType::s8, kDLInt},      {ElementType::s16, kDLInt},      {ElementType::s32, kDLInt},
    {ElementType::s64, kDLInt},     {ElementType::u8, kDLUInt},      {ElementType::u16, kDLUInt},
    {ElementType::u32, kDLUInt},    {ElementType::u64, kDLUInt},     {ElementType::f16, kDLFloat},
    {ElementType::f32, kDLFloat},   {ElementType::f64, kDLFloat},    {ElementType::bf16, kDLBfloat},
    {ElementType::c64, kDLComplex}, {ElementType::c128, kDLComplex}, {ElementType::pred, 6},
    {ElementType::f8e4m3fn, 10},    {ElementType::f8e5m2, 12},
};

inline ElementType element_type_from(const DLDataType& dtype) {
  for (const auto& [type, code] : dlpack_types)
    if (code == dtype.code && bit_width(type) == dtype.bits && dtype.lanes == 1) return type;
  return ElementType::invalid;
}

/// Whether the distance in bytes between any two elements can be counted.
inline bool strides_fit(const LiteralView& elements) {
  Checked reach = 1;
  for (std::int64_t i = 0; i < elements.rank(); ++i)
    reach += Checked(elements.strides[i]) * (elements.strides[i] < 0 ? -1 : 1) * larger(elements.sizes[i] - 1, 0);
  return !(reach * byte_width(elements.type)).overflowed;
}

inline LiteralView elements_of(const Literal& literal) { return literal.view(); }
inline LiteralView elements_of(const LiteralView& elements) { return elements; }

/// What a managed tensor's deleter frees.
template <class Managed, class Owner>
struct DlpackExport {
  Owner owner;
  LiteralView elements{};
  Managed managed{};
};

template <class Managed = DLManagedTensor, class Owner>
Result<Managed*> export_dlpack(ElementType type, Owner owner) {
  using Export = DlpackExport<Managed, Owner>;
  for (const DlpackType& known : dlpack_types) {
    if (known.type != type) continue;
    auto* held = new Export{std::move(owner)};
    held->elements = elements_of(held->owner);
    DLTensor& tensor = held->managed.dl_tensor;
    tensor.data = held->elements.data;
    tensor.device = {kDLCPU, 0};
    tensor.ndim = static_cast<int>(held->elements.rank());
    tensor.dtype = {known.code, static_cast<std::uint8_t>(bit_width(type)), 1};
    tensor.shape = held->elements.sizes.data();
    tensor.strides = held->elements.strides.data();
    held->managed.manager_ctx = held;
    held->managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
    return &held->managed;
  }
  return error("to_dlpack: DLPack has no element type {}", {type});
}

}  // namespace detail

/// A view of the tensor's memory, which stays its producer's. `TensorView<...>::from` gives the view a type.
inline Result<LiteralView> from_dlpack(const DLTensor& tensor) {
  using detail::error;
  const DLDeviceType device = tensor.device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost && device != kDLCUDAManaged)
    return error("from_dlpack: the tensor is on device type {}; copy it to the CPU", {static_cast<int>(device)});
  const ElementType type = detail::element_type_from(tensor.dtype);
  if (type == ElementType::invalid) {
    return error("from_dlpack: no element type has code {}, {} bits and {} lanes",
                 {tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes});
  }
  if (tensor.ndim < 0 || tensor.ndim > max_rank)
    return error("from_dlpack: the rank is {}, but must be from 0 to {}", {tensor.ndim, max_rank});
  if (tensor.ndim > 0 && tensor.shape == nullptr) return error("from_dlpack: the tensor's shape is a null pointer");

  Dims sizes;
  for (int i = 0; i < tensor.ndim; ++i) {
    if (tensor.shape[i] < 0) return error("from_dlpack: dimension {} has size {}", {i, tensor.shape[i]});
    sizes.push_back(tensor.shape[i]);
  }
  LiteralView elements = LiteralView::row_major(type, static_cast<std::byte*>(tensor.data), sizes);
  if (const Result<void> valid = validate(elements.shape()); !valid) return error("from_dlpack: {}", {valid.error()});
  if (elements.size() == 0) return elements;

  for (int i = 0; i < tensor.ndim && tensor.strides != nullptr; ++i) elements.strides[i] = tensor.strides[i];
  if (!detail::strides_fit(elements))
    return error("from_dlpack: the strides {} of {} overflow 64 bits", {elements.strides, elements.shape()});
  if (elements.data == nullptr) return error("from_dlpack: the data of {} is a null pointer", {elements.shape()});
  elements.data += tensor.byte_offset;
  const int alignment = byte_width(real_type(type));
  if (reinterpret_cast<std::uintptr_t>(elements.data) % static_cast<unsigned>(alignment) != 0)
    return error("from_dlpack: the data of {} is not aligned to {} bytes; copy it", {elements.shape(), alignment});
  return elements;
}

/// Lends a tensor's or a view's memory, which must outlive the result. Whoever gets the result calls its deleter.
inline Result<DLManagedTensor*> to_dlpack(const LiteralView& elements) {
  return detail::export_dlpack(elements.type, elements);
}

/// These two give the value away: the deleter frees it.
template <class T, Dim... sizes>
Result<DLManagedTensor*> to_dlpack(Tensor<T, sizes...>&& tensor) {
  return detail::export_dlpack(element_type_of<T>, std::move(tensor));
}
inline Result<DLManagedTensor*> to_dlpack(Literal&& array) {
  const ElementType type = array.shape().element_type();
  return detail::export_dlpack(type, std::move(array));
}

#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION >= 1

/// What the caller of `from_dlpack` means to do with the elements.
enum class DlpackUse : std::uint8_t { read_and_write, read };

/// DLPack 1.x. A LiteralView cannot be const, so a read-only tensor is viewed only for `DlpackUse::read`.
inline Result<LiteralView> from_dlpack(const DLManagedTensorVersioned& managed,
                                       DlpackUse use = DlpackUse::read_and_write) {
  if (managed.version.major != DLPACK_MAJOR_VERSION) {  // Then no field but the deleter may be touched.
    return detail::error("from_dlpack: the tensor is of DLPack {}.{}, but this program was built for {}.x",
                         {managed.version.major, managed.version.minor, DLPACK_MAJOR_VERSION});
  }
  if ((managed.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0 && use != DlpackUse::read)
    return detail::error(
        "from_dlpack: the tensor is read-only; pass xs::DlpackUse::read, and do not write to the view");
  return from_dlpack(managed.dl_tensor);
}

/// As `to_dlpack`, for DLPack 1.x. What is lent from a const tensor or a view of const elements is marked read-only.
template <class Array>
Result<DLManagedTensorVersioned*> to_dlpack_versioned(Array&& array) {
  using Owner = std::conditional_t<std::is_reference_v<Array>, LiteralView, Array>;
  static_assert(!std::is_const_v<Array>, "to_dlpack_versioned: a const temporary can neither be lent nor given away");
  const ElementType type = detail::elements_of(array).type;
  std::uint64_t flags = 0;
  if constexpr (tensor_like<Array>)
    if (std::is_const_v<std::remove_pointer_t<decltype(array.data())>>) flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  auto exported = detail::export_dlpack<DLManagedTensorVersioned, Owner>(type, std::forward<Array>(array));
  if (!exported) return exported;
  (*exported)->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  (*exported)->flags = flags;
  return exported;
}

#endif

}  // namespace xshape
