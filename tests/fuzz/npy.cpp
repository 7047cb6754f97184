// Any bytes as an .npy file or an .npz archive.
#include "extras/npy/files.hpp"
#include "fuzz/targets.hpp"
#include "xshape/extras/npz.hpp"

namespace fuzz {
namespace {

bool check_array(std::string_view bytes) {
  using enum xshape::ElementType;
  for (const xshape::ElementType type : {invalid, bf16, f8e4m3fn}) {
    const auto array = xshape::parse_npy(bytes, type);
    if (!accepted(array)) continue;
    const std::string written = xshape::to_npy(array->view()).value();
    require(xshape::parse_npy(written, array->shape().element_type()).value() == *array,
            "an array is read back as it was written");
    return true;
  }
  return false;
}

bool check_array_or_archive(std::string_view bytes) {
  const auto members = xshape::parse_npz(bytes);
  if (!accepted(members)) return check_array(bytes);
  for (const xshape::NpzMember& member : *members) check_array(member.npy);
  return true;
}

std::vector<std::string> array_seeds() {
  const std::string data = "0123456789abcdefghijklmnopqrstuv";
  std::vector<std::string> seeds = {
      files::npy("<f4", "(2, 4)", data),           files::npy(">i2", "(2, 4, 2)", data, true, 2),
      files::npy(">c16", "(2L,)", data, false, 3), files::npy("|b1", "(32,)", data),
      files::npy("<V2", "(4, 1, 4)", data, true),  files::npy("|V1", "(32,)", data),
      files::npy("<u8", "()", data.substr(0, 8)),  files::npy("<f8", "(4000000000, 0, 3)", "", true),
  };
  seeds.push_back(files::npz({{"x", seeds[0]}, {"arr_1", seeds[1]}}));
  seeds.push_back(files::npz({{"x", seeds[6]}, {"y", seeds[7]}}, {.wide = true}));
  return seeds;
}

}  // namespace

const Target npy = {check_array_or_archive, array_seeds};

}  // namespace fuzz
