// Makes files of arrays byte by byte, in the forms that others write and the library does not.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace files {

inline std::string little_endian(std::uint64_t value, int width) {
  std::string bytes;
  for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i) & 0xff);
  return bytes;
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy_with_header(const std::string& header, const std::string& data, char version = 1) {
  return std::string("\x93NUMPY") + version + '\0' + little_endian(header.size() + 1, version == 1 ? 2 : 4) + header +
         '\n' + data;
}

/// `shape` is a Python tuple.
inline std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                       bool fortran_order = false, char version = 1) {
  const std::string order = fortran_order ? "True" : "False";
  return npy_with_header("{'descr': '" + descr + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }", data,
                         version);
}

inline std::string safetensors(const std::string& header, const std::string& data) {
  return little_endian(header.size(), 8) + header + data;
}

inline std::uint64_t checksum(const std::string& bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// A zip file leaves out zlib's two bytes before the stream and four after it.
inline std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return stream.substr(2, size - 6);
}

struct ZipOptions {
  bool wide = false;         // Zip64, as for an archive past 4 GB
  std::uint64_t method = 0;  // 8 deflates the members
};

inline std::string npz(const std::vector<std::pair<std::string, std::string>>& members, ZipOptions options = {}) {
  const auto narrow = [&](std::uint64_t value, int width) {
    return little_endian(options.wide ? ~0ULL : value, width);
  };
  std::string archive;
  std::string directory;
  for (const auto& [stem, plain] : members) {
    const std::string data = options.method == 8 ? deflated(plain) : plain;
    const std::string name = stem + ".npy";
    const std::string sizes = little_endian(plain.size(), 8) + little_endian(data.size(), 8);
    std::string extra;
    if (options.wide) extra.append(little_endian(0x180001, 4)).append(sizes).append(little_endian(archive.size(), 8));
    const std::string common = little_endian(45, 4) + little_endian(options.method, 6) +
                               little_endian(checksum(plain), 4) + narrow(data.size(), 4) + narrow(plain.size(), 4) +
                               little_endian(name.size(), 2) + little_endian(extra.size(), 2);
    directory.append("PK\1\2\55\3").append(common).append(10, '\0').append(narrow(archive.size(), 4));
    directory.append(name).append(extra);
    archive.append("PK\3\4").append(common).append(name).append(extra).append(data);
  }
  const std::size_t start = archive.size();
  archive += directory;
  if (options.wide) {
    const std::string locator = "PK\6\7" + little_endian(0, 4) + little_endian(archive.size(), 8) + little_endian(1, 4);
    archive += "PK\6\6" + little_endian(44, 8) + std::string(12, '\0') + little_endian(members.size(), 8) +
               little_endian(members.size(), 8) + little_endian(directory.size(), 8) + little_endian(start, 8) +
               locator;
  }
  return archive + "PK\5\6" + little_endian(0, 4) + narrow(members.size(), 2) + narrow(members.size(), 2) +
         narrow(directory.size(), 4) + narrow(start, 4) + little_endian(0, 2);
}

}  // namespace files
