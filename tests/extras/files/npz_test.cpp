#include "xshape/extras/npz.hpp"

#include <doctest/doctest.h>

#include "extras/files/files.hpp"

TEST_CASE("an archive gives its members in order, in the 64-bit form too") {
  for (const bool wide : {false, true}) {
    const std::string archive = files::npz({{"weights", "first"}, {"arr_0", "PK\5\6 second"}}, {.wide = wide});
    const auto members = xshape::parse_npz(archive).value();
    REQUIRE(members.size() == 2);
    CHECK(members[0].name == "weights");
    CHECK(members[0].npy == "first");
    CHECK(members[1].name == "arr_0");
    CHECK(members[1].npy == "PK\5\6 second");
  }
  CHECK(xshape::parse_npz(files::npz({})).value().empty());
}

TEST_CASE("a compressed archive is refused with the remedy") {
  CHECK(xshape::parse_npz(files::npz({{"x", "data"}}, {.method = 8})).error().message() ==
        "the .npz archive is compressed; save it with np.savez in place of np.savez_compressed");
}

TEST_CASE("a truncated or altered archive is refused") {
  std::string archive = files::npz({{"x", "data"}});
  for (std::size_t size = 0; size < archive.size(); ++size) CHECK(!xshape::parse_npz(archive.substr(0, size)));
  archive[archive.find("data")] = 'D';
  CHECK(xshape::parse_npz(archive).error().message().contains("truncated or damaged"));
}
