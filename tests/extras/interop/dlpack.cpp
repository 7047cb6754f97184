#include "xshape/extras/dlpack.hpp"

#include <doctest/doctest.h>

#include <string>

namespace dlpack_test {

namespace xs = xshape;
using namespace xshape::types;

TEST_CASE("every element type of a tensor goes to DLPack and back") {
  for (const char* name : {"pred", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64", "f8e4m3fn", "f8e5m2", "f16",
                           "bf16", "f32", "f64", "c64", "c128"}) {
    const xs::Literal array(xs::parse_shape(std::string(name) + "[2,3]").value());
    DLManagedTensor* lent = xs::to_dlpack(array.view()).value();
    const xs::LiteralView back = xs::from_dlpack(lent->dl_tensor).value();
    lent->deleter(lent);
    CHECK(back.shape() == array.shape());
    CHECK(back.data == array.view().data);
  }
}

TEST_CASE("a tensor that is given away keeps its memory until the deleter runs") {
  auto large = Tensor<f32, dyn>::filled(2, 5000);
  const void* memory = large.data();
  DLManagedTensor* given = xs::to_dlpack(std::move(large)).value();
  CHECK(given->dl_tensor.data == memory);
  CHECK(static_cast<f32*>(given->dl_tensor.data)[4999] == 2);
  given->deleter(given);

  for (DLManagedTensor* small : {xs::to_dlpack(Tensor<s32, 2>::from({3, 4})).value(),
                                 xs::to_dlpack(xs::Literal::from<s32>({2}, {3, 4})).value()}) {
    CHECK(xs::TensorView<s32, 2>::from(xs::from_dlpack(small->dl_tensor).value())(1) == 4);
    small->deleter(small);
  }
  CHECK(xs::to_dlpack(xs::Literal()).error().message() == "to_dlpack: DLPack has no element type tuple");
}

TEST_CASE("a DLTensor is viewed at its offset, and one that cannot be is refused") {
  f32 data[] = {0, 1, 2, 3, 4, 5, 6};
  std::int64_t sizes[] = {2, 3};
  std::int64_t strides[] = {INT64_MAX / 2, 1};
  DLTensor tensor{data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, sizes, nullptr, sizeof(f32)};
  CHECK(xs::TensorView<f32, dyn, 3>::from(xs::from_dlpack(tensor).value())(1, 0) == 4);

  std::string why;
  SUBCASE("device") {
    tensor.device.device_type = kDLCUDA;
    why = "the tensor is on device type 2; copy it to the CPU";
  }
  SUBCASE("lanes") {
    tensor.dtype.lanes = 4;
    why = "no element type has code 2, 32 bits and 4 lanes";
  }
  SUBCASE("rank") {
    tensor.ndim = -1;
    why = "the rank is -1, but must be from 0 to 64";
  }
  SUBCASE("no shape") {
    tensor.shape = nullptr;
    why = "the tensor's shape is a null pointer";
  }
  SUBCASE("negative size") {
    sizes[1] = -3;
    why = "dimension 1 has size -3";
  }
  SUBCASE("huge size") {
    sizes[1] = INT64_MAX;
    why = xs::validate(DynShape(xs::ElementType::f32, xs::Dims{2, INT64_MAX})).error().what();
  }
  SUBCASE("huge stride") {
    tensor.strides = strides;
    why = "the strides {4611686018427387903,1} of f32[2,3] overflow 64 bits";
  }
  SUBCASE("no data") {
    tensor.data = nullptr;
    why = "the data of f32[2,3] is a null pointer";
  }
  SUBCASE("alignment") {
    tensor.byte_offset = 1;
    why = "the data of f32[2,3] is not aligned to 4 bytes; copy it";
  }
  CHECK(xs::from_dlpack(tensor).error().what() == "from_dlpack: " + why);
}

#if defined(DLPACK_MAJOR_VERSION)
TEST_CASE("a versioned tensor keeps its read-only mark") {
  auto x = Tensor<s32, 2>::from({3, 4});
  for (auto* writable : {*xs::to_dlpack_versioned(x), *xs::to_dlpack_versioned(x.view()),
                         *xs::to_dlpack_versioned(x + 0), *xs::to_dlpack_versioned(xs::Literal(x))}) {
    CHECK(TensorView<s32, 2>::from(xs::from_dlpack(*writable).value()) == x);
    writable->deleter(writable);
  }
  DLManagedTensorVersioned* lent = xs::to_dlpack_versioned(std::as_const(x)).value();
  CHECK(xs::from_dlpack(*lent).error().message().starts_with("from_dlpack: the tensor is read-only"));
  CHECK(xs::from_dlpack(*lent, xs::DlpackUse::read)->data == xs::LiteralView(x).data);
  lent->version = {2, 0};
  CHECK(xs::from_dlpack(*lent, xs::DlpackUse::read).error().message().contains("is of DLPack 2.0"));
  lent->deleter(lent);
}
#endif

}  // namespace dlpack_test
