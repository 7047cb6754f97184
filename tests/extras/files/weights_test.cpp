#include "xshape/extras/weights.hpp"

#include <doctest/doctest.h>

#include <fstream>

#include "extras/files/files.hpp"
#include "xshape/extras/checkpoint.hpp"
#include "xshape/extras/npz_zlib.hpp"
#include "xshape/extras/safetensors.hpp"
#include "xshape/tensor.hpp"

namespace weights {

namespace xs = xshape;
using namespace xshape::types;
using doctest::Contains;

template <class T>
doctest::String error(const xs::Result<T>& result) {
  return result ? "accepted" : result.error().message().c_str();
}

TEST_CASE("the arrays of a temporary file keep its bytes") {
  const auto sevens = [] { return Tensor<f32, dyn>::filled(7, 100); };
  const xs::NamedArray arrays[] = {{"w", sevens()}, {"b", xs::Literal::scalar(2.0F).view()}};
  const std::string path = std::filesystem::temp_directory_path() / ("xshape-kept-" + std::to_string(getpid()));
  xs::save_safetensors(path, arrays).value();
  const xs::NamedArray read = xs::parse_safetensors(xs::read_file(path).value()).value()[0];
  const xs::NamedArray mapped = xs::parse_safetensors(xs::MappedFile::open(path)->bytes()).value()[1];
  xs::save_npz(path, arrays).value();
  const xs::NpzMember member = xs::parse_npz(*xs::read_file(path)).value()[0];
  const xs::NpzMember mapped_member = xs::parse_npz(xs::MappedFile::open(path).value().bytes()).value()[1];
  std::filesystem::remove(path);
  const xs::ProgramShape program{{DynShape(Shape<f32, 100>{}), DynShape(Shape<f32>{})}, {}, {"w", "b"}};
  const auto fixed = xs::match_weights(program, xs::parse_safetensors(xs::to_safetensors(arrays).value()).value());

  CHECK(Tensor<f32, dyn>::from(read.array) == sevens());
  CHECK(Tensor<f32>::from(mapped.array) == 2);
  CHECK(member.name == "w");
  CHECK(Tensor<f32, dyn>::from(xs::parse_npy(member.npy)) == sevens());
  CHECK(Tensor<f32>::from(xs::parse_npy(mapped_member.npy)) == 2);
  CHECK(Tensor<f32, dyn>::from(fixed.value()[0].value) == sevens());
}

TEST_CASE("safetensors are read where they lie, under any name") {
  const xs::Literal w = xs::Literal::from<float>({2, 2}, {1, 2, 3, 4}),
                    on = xs::Literal::from<bool>({3}, {true, false, true});
  xs::LiteralView turned = w.view();
  std::swap(turned.strides[0], turned.strides[1]);
  const xs::NamedArray arrays[] = {{"on", on.view()}, {"é\"},\\\n", turned}};
  const std::string path = std::filesystem::temp_directory_path() / ("xshape-" + std::to_string(getpid()));
  xs::save_safetensors(path, arrays).value();
  const xs::MappedFile file = xs::MappedFile::open(path).value();
  std::filesystem::remove(path);

  const auto read = xs::parse_safetensors(file.bytes()).value();
  REQUIRE(read.size() == 2);
  CHECK(read[0].name == arrays[1].name);
  CHECK(xs::Literal(read[0].array) == xs::Literal::from<float>({2, 2}, {1, 3, 2, 4}));
  CHECK(xs::Literal(read[1].array) == on);
  CHECK(reinterpret_cast<const char*>(read[1].array.data) == &file.bytes().back() - 2);
}

TEST_CASE("a safetensors file that lies or is cut short is refused") {
  const auto with = [](const std::string& first, const std::string& second) {
    return files::safetensors(
        R"({"a":{"dtype":)" + first + R"(},"b":{"dtype":"U8","shape":[2],"data_offsets":)" + second + "}}", "123456");
  };
  const std::string one = R"("F32","shape":[1],"data_offsets":[0,4])", whole = with(one, "[4,6]");
  CHECK(xs::parse_safetensors(whole).ok());
  for (std::size_t size = 0; size < whole.size(); ++size) CHECK(!xs::parse_safetensors(whole.substr(0, size)).ok());
  const std::pair<std::string, const char*> faults[] = {
      {whole + "7", "belong to no array"},
      {with(one, "[3,5]"), "the array before it ends at 4"},
      {with(one, "[6,4]"), "rising"},
      {with(R"("F32","shape":[2],"data_offsets":[0,4])", "[4,6]"), "takes 8 bytes"},
      {with(R"("F32","shape":[4611686018427387905],"data_offsets":[0,4])", "[4,6]"), "a: "},
      {with(R"("BOOL","shape":[4],"data_offsets":[0,4])", "[4,6]"), "neither 0 nor 1"},
      {files::little_endian(200'000'000, 8) + "{}", "claims more than"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
  };
  for (const auto& fault : faults) CHECK(error(xs::parse_safetensors(fault.first)) == Contains(fault.second));
}

TEST_CASE("a further key is passed over, and an unknown dtype is an error only for a parameter that needs it") {
  const auto arrays = xs::parse_safetensors(files::safetensors(
                                                R"({"q":{"dtype":"F4","shape":[8],"data_offsets":[0,4]},
          "b":{"dtype":"U8","scale":{"by":[1e-3,null]},"shape":[2],"data_offsets":[4,6]}})",
                                                "123456"))
                          .value();
  const xs::ProgramShape program{.parameters = {Shape<u8, 2>{}}, .parameter_names = {"b"}};
  CHECK(xs::Literal(xs::match_weights(program, arrays, {}, xs::Unused::allowed).value()[0].value) ==
        xs::Literal::from<u8>({2}, {'5', '6'}));
  CHECK(error(xs::match_weights(program, arrays)) == Contains("left over: q. JAX drops the arguments"));
  const xs::ProgramShape other{.parameters = {Shape<u8, 4>{}}, .parameter_names = {"q"}};
  CHECK(error(xs::match_weights(other, arrays, {}, xs::Unused::allowed)) == Contains("q has a dtype that"));
}

TEST_CASE("the shards of a checkpoint are found by its index") {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("xshape-shards-" + std::to_string(getpid()));
  std::filesystem::create_directory(folder);
  const xs::Literal one = xs::Literal::scalar(1.0F), two = xs::Literal::scalar(2.0F);
  const xs::NamedArray first[] = {{"a", one.view()}, {"b", one.view()}}, second[] = {{"b", two.view()}};
  xs::save_safetensors(folder / "1.safetensors", first).value();
  xs::save_safetensors(folder / "2.safetensors", second).value();
  const auto read = [&](const std::string& map, const std::string& start = "") {
    std::ofstream(folder / "index.json") << start << R"({"metadata": {"size": 8},)" << "\r\n\"weight_map\": {" << map
                                         << "}}\n";
    return xs::map_safetensors(folder / "index.json");
  };
  const auto arrays = read(R"("a": "1.safetensors", "b": "2.safetensors")", "\xEF\xBB\xBF").value();
  CHECK(error(read(R"("a": "2.safetensors")")) == Contains("a is not in 2.safetensors"));
  CHECK(error(read(R"("a": "3.safetensors")")) == Contains("3.safetensors"));
  CHECK(error(read(R"("a": "../1.safetensors")")) == Contains("not the name of a file beside the index"));
  CHECK(error(read("")) == Contains("no weight_map"));
  std::filesystem::remove_all(folder);

  REQUIRE(arrays.size() == 2);
  CHECK(xs::Literal(arrays[0].array) == one);
  CHECK(xs::Literal(arrays[1].array) == two);
}

TEST_CASE("an archive is written, and a compressed one is inflated within the budget") {
  const xs::Literal zeros(xs::DynShape(xs::ElementType::f32, {100'000}));
  const xs::NamedArray arrays[] = {{"dense/w", zeros.view()}};
  const std::string stored = xs::to_npz(arrays).value(), npy(xs::parse_npz(stored).value()[0].npy);
  CHECK(xs::parse_npy(npy).value() == zeros);

  std::string archive = files::npz({{"dense/w", npy}}, {.method = 8});
  CHECK(xs::inflate_npz(archive).value()[0].npy == npy);
  CHECK(xs::inflate_npz(stored).value()[0].name == "dense/w");
  CHECK(error(xs::inflate_npz(archive, 300'000)) == Contains("inflates too far"));
  archive[archive.rfind("PK\1\2") + 26] = 0;  // It now claims to be smaller than it is.
  CHECK(error(xs::inflate_npz(archive)) == Contains("damaged"));
}

TEST_CASE("a name finds its parameter however it is spelled") {
  const xs::Text spelled[] = {
      "params['dense']['w']", "params['layers'][0]['weight']", "p__out____w__.1", "x", "y.x", "q.w.z", "r.w.z",
      "state['kernel'].value"};
  const xs::ParameterNames names(spelled);
  CHECK(names.find("dense/w") == 0);
  CHECK(names.find("layers.0.weight") == 1);
  CHECK(names.find("out.w") == 2);
  CHECK(names.find("x") == 3);
  CHECK(names.find("kernel") == 7);
  CHECK(names.find("arr_4") == 4);
  CHECK(names.find("layers.1.weight") == xs::ParameterNames::none);
  CHECK(names.find("ense/w") == xs::ParameterNames::none);
  CHECK(names.find("w/z") == xs::ParameterNames::several);
}

TEST_CASE("weights that do not match are listed") {
  const xs::Literal two = xs::Literal::from<float>({2}, {1, 2});
  const xs::ProgramShape program{.parameters = {two.shape(), Shape<f32, 3>{}, two.shape(), two.shape()},
                                 .parameter_names = {"x", "p['a']", "p['b']", "p['c']"}};
  const xs::NamedArray arrays[] = {{"a", two.view()}, {"b", two.view()}, {"d", two.view()}};
  CHECK(error(xs::match_weights(program, arrays, {"x"})) ==
        "the weights do not match the parameters; missing: p['c']; left over: d; of another shape: a is f32[2], not "
        "f32[3]");
}

}  // namespace weights
