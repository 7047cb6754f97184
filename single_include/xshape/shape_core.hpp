// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#ifndef XSHAPE_SHAPE_CORE_HPP
#define XSHAPE_SHAPE_CORE_HPP

// ============================================= xshape/core/compiler.hpp ==============================================
// All that <xshape/shapes.hpp> asks of a compiler beyond standard C++, each with a standard fallback. Defining
// XSHAPE_STANDARD_CPP selects the fallbacks on any compiler. nvcc gets them too.

#include <cstdint>

#if (defined(__GNUC__) || defined(__clang__)) && !defined(XSHAPE_STANDARD_CPP) && !defined(__NVCC__)

#define XSHAPE_COLD [[gnu::cold]]
#define XSHAPE_NOINLINE [[gnu::noinline]]

namespace xshape::detail {

// Each gives true if the result does not fit, and then stores it wrapped.
constexpr bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) {
  return __builtin_add_overflow(a, b, &sum);
}
constexpr bool subtract_overflows(std::int64_t a, std::int64_t b, std::int64_t& rest) {
  return __builtin_sub_overflow(a, b, &rest);
}
constexpr bool multiply_overflows(std::int64_t a, std::int64_t b, std::int64_t& all) {
  return __builtin_mul_overflow(a, b, &all);
}

template <class To, class From>
constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

/// As a default argument, `current()` is the caller's line.
struct SourceLine {
  static constexpr SourceLine current(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file;
  int line;
};

}  // namespace xshape::detail

#else

#include <bit>
#include <source_location>

#define XSHAPE_COLD
#define XSHAPE_NOINLINE

namespace xshape::detail {

constexpr bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) {
  sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  return (sum < a) != (b < 0);
}
constexpr bool subtract_overflows(std::int64_t a, std::int64_t b, std::int64_t& rest) {
  rest = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
  return (rest > a) != (b < 0);
}
constexpr bool multiply_overflows(std::int64_t a, std::int64_t b, std::int64_t& all) {
  all = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  return a == -1 ? b == INT64_MIN : a != 0 && all / a != b;
}

using std::bit_cast;

struct SourceLine {
  static constexpr SourceLine current(std::source_location here = std::source_location::current()) {
    return {here.file_name(), static_cast<int>(here.line())};
  }

  const char* file;
  int line;
};

}  // namespace xshape::detail

#endif

// On a parameter, or after a member function: the result refers to that object. clang then warns if it outlives it.
#if defined(__clang__) && !defined(XSHAPE_STANDARD_CPP)
#define XSHAPE_LIFETIMEBOUND [[clang::lifetimebound]]
#else
#define XSHAPE_LIFETIMEBOUND
#endif

// Before a statement. `flatten` makes g++ inline calls at any depth, but clang only those in the function itself.
// Before version 17, clang crashes on this in a template.
#if defined(__clang__) && __clang_major__ >= 17 && !defined(XSHAPE_STANDARD_CPP)
#define XSHAPE_INLINE_CALLS [[clang::always_inline]]
#else
#define XSHAPE_INLINE_CALLS
#endif

#if defined(__CUDACC__)
#define XSHAPE_HOST_DEVICE __host__ __device__
#else
#define XSHAPE_HOST_DEVICE
#endif

// nvcc would warn of each assignment to such a class.
#if defined(__NVCC__)
#define XSHAPE_NODISCARD
#else
#define XSHAPE_NODISCARD [[nodiscard]]
#endif

// Where a message has nowhere to go, not even the code that words it is linked.
#if defined(__CUDA_ARCH__)
#define XSHAPE_RAISE_OR_TRAP(failure) __trap()
#elif defined(__GNUC__) && !defined(__cpp_exceptions) && !defined(__unix__) && !defined(__APPLE__) && !defined(_WIN32)
#define XSHAPE_RAISE_OR_TRAP(failure) __builtin_trap()
#else
#define XSHAPE_RAISE_OR_TRAP(failure) ::xshape::detail::raise(failure)
#endif

// MSVC ignores the standard attribute.
#if defined(_MSC_VER)
#define XSHAPE_NO_UNIQUE_ADDRESS [[msvc::no_unique_address]]
#else
#define XSHAPE_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif

// =========================================== xshape/core/small_vector.hpp ============================================
// A list of plain values that allocates only past eight of them.

#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace xshape {
namespace detail {

/// Room for eight values.
template <class T>
struct Slots {
  constexpr explicit Slots(bool /*may be unset*/ = false) {}
#if defined(__NVCC__)
  constexpr Slots(const T (&values)[8]) {
    for (int i = 0; i < 8; ++i) of[i] = values[i];
  }
#endif

  T of[8]{};
};

#if !defined(__NVCC__)
/// A large T that asks for it is set only in constant evaluation. At run time that would take longer than a shape rule.
template <class T>
  requires T::leaves_slots_unset
struct Slots<T> {
  constexpr Slots() : of{} {}
  explicit Slots(bool /*may be unset*/) {}

  union {
    T of[8];
  };
};
#endif

}  // namespace detail

/// The members are public only so that a list can be a template argument.
template <class T>
struct SmallVector {
  using value_type = T;
  static constexpr std::int64_t inline_capacity = 8;

  constexpr SmallVector() = default;
  constexpr SmallVector(std::initializer_list<T> values) { append(values); }

#if defined(__NVCC__)
  /// nvcc hands a template argument to the host's compiler as the list of its members.
  constexpr SmallVector(const detail::Slots<T>& values, std::int64_t size, std::int64_t, const T*)
      : local(values), count(size) {}
#endif

  /// From any other list whose values convert: a std::vector, a std::array, a Span.
  template <class Range>
    requires std::is_convertible_v<decltype(*std::declval<const Range&>().begin()), T> &&
             (!std::is_floating_point_v<std::remove_cvref_t<decltype(*std::declval<const Range&>().begin())>>)
  constexpr SmallVector(const Range& values) {
    append(values);
  }

  static constexpr SmallVector filled(std::int64_t count, T value) {
    SmallVector result;
    result.resize(count, value);
    return result;
  }

  constexpr SmallVector(const SmallVector& other) { copy(other); }
  constexpr SmallVector(SmallVector&& other) noexcept { other.heap_capacity == 0 ? copy(other) : take(other); }
  constexpr SmallVector& operator=(const SmallVector& other) {
    if (this != &other) copy(other);
    return *this;
  }
  constexpr SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) other.heap_capacity == 0 ? copy(other) : take(other);
    return *this;
  }
  constexpr ~SmallVector() {
    if (heap_capacity != 0) delete[] heap;
  }

  constexpr std::int64_t size() const { return count; }
  constexpr bool empty() const { return count == 0; }
  constexpr T* data() { return heap_capacity != 0 ? heap : local.of; }
  constexpr const T* data() const { return heap_capacity != 0 ? heap : local.of; }
  constexpr T* begin() { return data(); }
  constexpr const T* begin() const { return data(); }
  constexpr T* end() { return data() + count; }
  constexpr const T* end() const { return data() + count; }
  constexpr T& operator[](std::int64_t i) { return heap_capacity != 0 ? heap[i] : local.of[i]; }
  constexpr const T& operator[](std::int64_t i) const { return heap_capacity != 0 ? heap[i] : local.of[i]; }
  constexpr T& back() { return (*this)[count - 1]; }
  constexpr const T& back() const { return (*this)[count - 1]; }

  /// The position of the first `value`, or -1.
  XSHAPE_NOINLINE constexpr std::int64_t index_of(const T& value) const {
    for (std::int64_t i = 0; i < count; ++i)
      if ((*this)[i] == value) return i;
    return -1;
  }
  constexpr bool contains(const T& value) const { return index_of(value) >= 0; }

  constexpr void push_back(T value) {
    if (count >= inline_capacity) reserve(count + 1);
    (heap_capacity != 0 ? heap : local.of)[count++] = value;
  }
  constexpr void pop_back() { --count; }
  constexpr void clear() { count = 0; }

  template <class Range>
  XSHAPE_NOINLINE constexpr void append(const Range& values) {
    for (const auto& value : values) push_back(static_cast<T>(value));
  }
  XSHAPE_NOINLINE constexpr void resize(std::int64_t size, T value = T{}) {
    reserve(size);
    while (count < size) (*this)[count++] = value;
    count = size;
  }
  XSHAPE_NOINLINE constexpr void insert(std::int64_t position, T value) {
    push_back(value);
    for (std::int64_t i = count - 1; i > position; --i) (*this)[i] = (*this)[i - 1];
    (*this)[position] = value;
  }
  constexpr void erase(std::int64_t position) {
    for (std::int64_t i = position + 1; i < count; ++i) (*this)[i - 1] = (*this)[i];
    --count;
  }

  constexpr void reserve(std::int64_t size) {
    if (size > inline_capacity && size > heap_capacity) grow(size);
  }

  XSHAPE_NOINLINE friend constexpr bool operator==(const SmallVector& lhs, const SmallVector& rhs) {
    if (lhs.count != rhs.count) return false;
    const T *left = lhs.data(), *right = rhs.data();
    std::int64_t i = 0;
    while (i < lhs.count && left[i] == right[i]) ++i;
    return i == lhs.count;
  }

  detail::Slots<T> local = std::is_constant_evaluated() ? detail::Slots<T>() : detail::Slots<T>(true);
  std::int64_t count = 0;
  std::int64_t heap_capacity = 0;  // 0 while the values are in `local`
  T* heap = nullptr;

 private:
  // These are out of line, since lists are everywhere and their code would be most of a build.
  XSHAPE_COLD XSHAPE_NOINLINE constexpr void grow(std::int64_t size) {
    const auto room = static_cast<std::uint64_t>(size > 2 * count ? size : 2 * count);
    // Compilers quote the next line when a longer list is used as a template argument.
    T* larger = new T[room]{};  // a list in a static attribute holds at most 8 entries; pass a longer one at run time
    for (std::int64_t i = 0; i < count; ++i) larger[i] = (*this)[i];
    if (heap_capacity != 0) delete[] heap;
    heap = larger;
    heap_capacity = static_cast<std::int64_t>(room);
  }

  XSHAPE_NOINLINE constexpr void copy(const SmallVector& other) {
    if (other.count > inline_capacity) reserve(other.count);
    count = other.count;
    T* const to = heap_capacity != 0 ? heap : local.of;
    const T* const from = other.heap_capacity != 0 ? other.heap : other.local.of;
    for (std::int64_t i = 0; i < other.count; ++i) to[i] = from[i];
  }
  XSHAPE_NOINLINE constexpr void take(SmallVector& other) {
    if (heap_capacity != 0) delete[] heap;
    heap = other.heap;
    heap_capacity = other.heap_capacity;
    count = other.count;
    other.heap = nullptr;
    other.heap_capacity = other.count = 0;
  }
};

/// Dimension numbers, indices, strides and known sizes.
using Dims = SmallVector<std::int64_t>;

}  // namespace xshape

// =============================================== xshape/core/span.hpp ================================================
// A run of elements that somebody else owns. Sizes are signed throughout the library, as XLA's are.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace xshape {

template <class T>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(T* data, std::int64_t size) : data_(data), size_(size) {}

  template <class U, std::size_t size>
    requires std::is_convertible_v<U (*)[], T (*)[]>
  constexpr Span(U (&array)[size]) : Span(array, static_cast<std::int64_t>(size)) {}

  template <class Range>
    requires std::is_convertible_v<std::remove_pointer_t<decltype(std::declval<Range&>().data())> (*)[], T (*)[]>
  constexpr Span(Range&& range) : Span(range.data(), static_cast<std::int64_t>(range.size())) {}

  /// For arguments only: a braced list lives until the end of the call.
  constexpr Span(const std::initializer_list<std::remove_const_t<T>>& list)
    requires std::is_const_v<T>
      : Span(list.begin(), static_cast<std::int64_t>(list.size())) {}

  constexpr T* data() const { return data_; }
  constexpr std::int64_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr T& operator[](std::int64_t i) const { return data_[i]; }
  constexpr T& back() const { return data_[size_ - 1]; }

  constexpr Span first(std::int64_t count) const { return {data_, count}; }
  constexpr Span subspan(std::int64_t start) const { return {data_ + start, size_ - start}; }
  constexpr Span subspan(std::int64_t start, std::int64_t count) const { return {data_ + start, count}; }

 private:
  T* data_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace xshape

// ============================================== xshape/core/vector.hpp ===============================================
// A growing list that works in constant evaluation and costs a tenth of <vector> to compile.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace xshape {
namespace detail {

/// std::move without <utility>.
template <class T>
constexpr T&& move(T& value) noexcept {
  return static_cast<T&&>(value);
}

}  // namespace detail

/// T needs a default constructor, and may be incomplete where the list is declared.
template <class T>
class Vector {
 public:
  using value_type = T;

  constexpr Vector() = default;
  constexpr Vector(std::initializer_list<T> values) { append(values); }

  static constexpr Vector filled(std::int64_t count, const T& value) {
    Vector result;
    result.reserve(count);
    result.size_ = count;
    for (T& each : result) each = value;
    return result;
  }

  constexpr Vector(const Vector& other) {
    if (other.size_ != 0) append(other);
  }
  constexpr Vector(Vector&& other) noexcept : data_(other.data_), size_(other.size_), capacity_(other.capacity_) {
    other.data_ = nullptr;
    other.size_ = other.capacity_ = 0;
  }
  /// `other` may be a list that one of this list's own elements holds. Two empty lists, the common case, cost constant
  /// evaluation next to nothing.
  constexpr Vector& operator=(const Vector& other) {
    return this == &other || (size_ | other.size_) == 0 ? *this : *this = Vector(other);
  }
  constexpr Vector& operator=(Vector&& other) noexcept {
    return (capacity_ | other.capacity_) == 0 ? *this : replace(other);
  }
  constexpr ~Vector() {
    if (capacity_ != 0) release();
  }

  constexpr std::int64_t size() const { return size_; }
  constexpr std::int64_t capacity() const { return capacity_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* data() { return data_; }
  constexpr const T* data() const { return data_; }
  constexpr T* begin() { return data_; }
  constexpr const T* begin() const { return data_; }
  constexpr T* end() { return data_ + size_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr T& operator[](std::int64_t i) { return data_[i]; }
  constexpr const T& operator[](std::int64_t i) const { return data_[i]; }
  constexpr T& back() { return data_[size_ - 1]; }
  constexpr const T& back() const { return data_[size_ - 1]; }

  XSHAPE_NOINLINE constexpr T& push_back(T value) {
    if (size_ == capacity_) reserve(size_ + 1);
    return data_[size_++] = detail::move(value);
  }
  constexpr void pop_back() { data_[--size_] = T(); }
  constexpr void clear() { resize(0); }

  /// `values` must not be part of this list.
  template <class Range>
  XSHAPE_NOINLINE constexpr void append(const Range& values) {
    reserve(size_ + static_cast<std::int64_t>(values.size()));
    T* to = data_ + size_;  // not through the members, which a store of a byte might change
    for (const auto& value : values) *to++ = value;
    size_ += static_cast<std::int64_t>(values.size());
  }

  /// New elements are T(), which every slot past the end holds.
  constexpr void resize(std::int64_t size) {
    reserve(size);
    while (size_ > size && size_ > 0) pop_back();  // without the second test, g++ warns of negative sizes
    size_ = size;
  }

  constexpr void reserve(std::int64_t size) {
    if (size > capacity_) grow(size);
  }

  friend constexpr bool operator==(const Vector& lhs, const Vector& rhs) {
    if (lhs.size_ != rhs.size_) return false;
    for (std::int64_t i = 0; i < lhs.size_; ++i)
      if (!(lhs.data_[i] == rhs.data_[i])) return false;
    return true;
  }

 private:
  // These are out of line, since lists are everywhere and their code would be most of a build.
  XSHAPE_NOINLINE constexpr void release() { delete[] data_; }

  XSHAPE_COLD XSHAPE_NOINLINE constexpr void grow(std::int64_t size) {
    const std::int64_t room = size > 2 * capacity_ ? size : 2 * capacity_;
    // Where size_t has 32 bits, a count that it cannot hold must not wrap to one that succeeds.
    T* larger = new T[static_cast<std::size_t>(sizeof(std::size_t) < 8 && room > PTRDIFF_MAX ? PTRDIFF_MAX : room)]();
    for (std::int64_t i = 0; i < size_; ++i) larger[i] = static_cast<T&&>(data_[i]);
    if (capacity_ != 0) release();
    data_ = larger;
    capacity_ = room;
  }

  XSHAPE_NOINLINE constexpr Vector& replace(Vector& other) {
    const std::int64_t size = other.size_, capacity = other.capacity_;
    T* const data = other.data_;
    other.data_ = nullptr;
    other.size_ = other.capacity_ = 0;
    if (capacity_ != 0) release();
    data_ = data;
    size_ = size;
    capacity_ = capacity;
    return *this;
  }

  T* data_ = nullptr;
  std::int64_t size_ = 0;
  std::int64_t capacity_ = 0;
};

}  // namespace xshape

// =============================================== xshape/core/text.hpp ================================================
// A string that works in constant evaluation on every supported compiler and converts to std::string.

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace xshape {
namespace detail {

/// std::string, recognised without including <string>.
template <class String>
concept standard_string = std::is_same_v<typename String::traits_type, std::char_traits<char>> &&
                          requires(const String& string) { string.c_str(); };

/// For each other pair of argument types, the constructor would have the compiler work through the iterator concepts.
constexpr std::string_view view_of(const char* first, std::size_t count) { return {first, count}; }

}  // namespace detail

class Text {
 public:
  static constexpr std::size_t npos = std::string_view::npos;

  constexpr Text() = default;
  XSHAPE_NOINLINE constexpr Text(std::string_view text) {
    const auto count = static_cast<std::int64_t>(text.size());
    if (count == 0) return;
    characters_.resize(count + 1);
    char* const to = characters_.data();
    const char* const from = text.data();
    for (std::int64_t i = 0; i < count; ++i) to[i] = from[i];
  }
  constexpr Text(const char* text) : Text(std::string_view(text)) {}
  template <detail::standard_string String>
  constexpr Text(const String& text) : Text(std::string_view(text)) {}

  constexpr std::size_t size() const { return empty() ? 0 : static_cast<std::size_t>(characters_.size() - 1); }
  constexpr std::size_t length() const { return size(); }
  constexpr bool empty() const { return characters_.empty(); }
  constexpr const char* data() const { return empty() ? "" : characters_.data(); }
  constexpr const char* c_str() const XSHAPE_LIFETIMEBOUND { return data(); }
  constexpr const char* begin() const { return view().data(); }
  constexpr const char* end() const { return view().data() + size(); }
  constexpr char operator[](std::size_t i) const { return data()[i]; }

  constexpr std::string_view view() const XSHAPE_LIFETIMEBOUND {
    return {empty() ? nullptr : characters_.data(), size()};
  }
  constexpr operator std::string_view() const XSHAPE_LIFETIMEBOUND { return view(); }
  template <detail::standard_string String>
  constexpr operator String() const {
    return String(data(), size());
  }

  constexpr std::size_t find(std::string_view part, std::size_t from = 0) const {
    // Not string_view::find: g++ 12 rejects its null test of a heap pointer in constant evaluation.
    for (std::size_t i = from; i <= size() && part.size() <= size() - i; ++i)
      if (view().substr(i, part.size()) == part) return i;
    return npos;
  }
  constexpr std::size_t find(char character, std::size_t from = 0) const {
    return find(detail::view_of(&character, 1), from);
  }
  constexpr std::size_t rfind(std::string_view part, std::size_t from = npos) const { return view().rfind(part, from); }
  /// Empty if `start` is past the end.
  constexpr Text substr(std::size_t start, std::size_t count = npos) const {
    return view().substr(start < size() ? start : size(), count);
  }
  constexpr bool contains(std::string_view part) const { return find(part) != npos; }
  constexpr bool starts_with(std::string_view part) const { return view().starts_with(part); }
  constexpr bool ends_with(std::string_view part) const { return view().ends_with(part); }

  constexpr Text& operator+=(char character) { return *this += detail::view_of(&character, 1); }
  constexpr Text& operator+=(std::string_view text) {
    if (text.empty()) return *this;
    const auto start = static_cast<std::int64_t>(size());
    const std::int64_t needed = start + static_cast<std::int64_t>(text.size()) + 1;
    // `text` may be a part of this string, so the old characters live until it has been copied.
    Vector<char> larger;
    if (needed > characters_.capacity()) {
      larger.reserve(needed > 2 * start ? needed : 2 * start);
      larger.append(view());
    }
    Vector<char>& target = larger.capacity() != 0 ? larger : characters_;
    target.resize(needed);
    char* to = target.data() + start;
    for (const char character : text) *to++ = character;
    if (larger.capacity() != 0) characters_ = detail::move(larger);
    return *this;
  }

  friend constexpr bool operator==(const Text& lhs, const Text& rhs) { return lhs.view() == rhs.view(); }
  template <class Other>
    requires(std::is_convertible_v<const Other&, std::string_view> && !std::is_same_v<Other, Text>)
  friend constexpr bool operator==(const Text& lhs, const Other& rhs) {
    return lhs.view() == std::string_view(rhs);
  }
  friend constexpr Text operator+(Text lhs, const Text& rhs) {
    lhs += rhs.view();
    return lhs;
  }
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Text& text) {
    return out << std::basic_string_view<char, Traits>(text.data(), text.size());
  }

 private:
  Vector<char> characters_;  // empty, or ends with '\0'
};

}  // namespace xshape

// ============================================== xshape/core/format.hpp ===============================================
// Formatting in constant evaluation. A type joins by overloading `operator<<(Writer&, const T&)` in `detail`.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace xshape::detail {

struct Writer {
  Text text;
};

constexpr Writer& operator<<(Writer& out, std::string_view text) {
  out.text += text;
  return out;
}
constexpr Writer& operator<<(Writer& out, const char* text) { return out << std::string_view(text); }
constexpr Writer& operator<<(Writer& out, const Text& text) { return out << text.view(); }
template <standard_string String>
constexpr Writer& operator<<(Writer& out, const String& text) {
  return out << std::string_view(text);
}

constexpr Writer& write_integer(Writer& out, bool negative, std::uint64_t magnitude) {
  char digits[21]{};
  std::size_t start = sizeof digits;
  do {
    digits[--start] = static_cast<char>('0' + magnitude % 10);
    magnitude /= 10;
  } while (magnitude != 0);
  if (negative) digits[--start] = '-';
  return out << view_of(digits + start, sizeof digits - start);
}

template <class Integer>
  requires std::is_integral_v<Integer>
constexpr Writer& operator<<(Writer& out, Integer value) {
  if constexpr (std::is_same_v<Integer, bool>) {
    return out << (value ? "true" : "false");
  } else if constexpr (std::is_same_v<Integer, char>) {
    return out << view_of(&value, 1);
  } else if constexpr (std::is_signed_v<Integer>) {
    const auto bits = static_cast<std::uint64_t>(std::int64_t{value});
    return write_integer(out, value < 0, value < 0 ? 0 - bits : bits);
  } else {
    return write_integer(out, false, value);
  }
}

template <class Range>
constexpr Writer& write_joined(Writer& out, const Range& values, std::string_view separator) {
  std::string_view before;
  for (const auto& value : values) {
    out << before << value;
    before = separator;
  }
  return out;
}

/// As HLO writes a list: {1,0}.
template <class T>
constexpr Writer& operator<<(Writer& out, const SmallVector<T>& values) {
  return write_joined(out << '{', values, ",") << '}';
}

/// Writes `pattern` up to its next {}, and drops that much of it.
constexpr Writer& write_until_field(Writer& out, std::string_view& pattern) {
  std::size_t end = 0;
  while (end < pattern.size() && !(pattern[end] == '{' && end + 1 < pattern.size() && pattern[end + 1] == '}')) ++end;
  out << pattern.substr(0, end);
  pattern.remove_prefix(end < pattern.size() ? end + 2 : end);
  return out;
}

/// `pattern` with each {} replaced by the next argument. Other braces stand for themselves.
/// An object, so that argument-dependent lookup never finds std::format instead.
inline constexpr auto format = [](std::string_view pattern, const auto&... arguments) -> Text {
  Writer out;
  ((write_until_field(out, pattern) << arguments), ...);
  out << pattern;
  return detail::move(out.text);
};

}  // namespace xshape::detail

// =============================================== xshape/core/error.hpp ===============================================
// Error, and what happens to one where there is no Result to return it in.

#include <exception>
#include <iosfwd>
#include <string_view>

#if !defined(__cpp_exceptions)
#include <cstdio>
#include <cstdlib>
#endif

namespace xshape {

/// One sentence that names the cause. When thrown, it can be caught as a std::exception too.
class Error {
 public:
  constexpr Error() = default;
  constexpr explicit Error(Text message) : message_(detail::move(message)) {}

  constexpr const Text& message() const& XSHAPE_LIFETIMEBOUND { return message_; }
  constexpr Text message() && { return message_; }
  constexpr const char* what() const noexcept XSHAPE_LIFETIMEBOUND { return message_.c_str(); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Error& error) {
    return out << error.message_;
  }

 private:
  Text message_;
};

using ErrorHandler = void (*)(const Error&);

namespace detail {

constexpr Writer& operator<<(Writer& out, const Error& failure) { return out << failure.message(); }

/// Error cannot derive from std::exception itself, which would keep it out of constant evaluation.
struct Exception final : Error, std::exception {
  explicit Exception(const Error& failure) : Error(failure) {}
  const char* what() const noexcept override { return Error::what(); }
};

inline ErrorHandler error_handler = nullptr;

#if defined(__cpp_exceptions)
[[noreturn]] XSHAPE_NOINLINE inline void raise(const Error& failure) { throw Exception(failure); }
#else
inline namespace without_exceptions {  // a name of its own, so that files built both ways link
[[noreturn]] XSHAPE_NOINLINE inline void raise(const Error& failure) {
  if (error_handler != nullptr) error_handler(failure);
  std::fprintf(stderr, "xshape: %s\n", failure.what());
  std::abort();
}
}  // namespace without_exceptions
#endif

}  // namespace detail

/// With -fno-exceptions, `handler` is called in place of a throw. If it returns, the error is printed and the program
/// ends.
inline void set_error_handler(ErrorHandler handler) { detail::error_handler = handler; }

}  // namespace xshape

// ============================================= xshape/core/indexable.hpp =============================================
// The members that index a tensor, for shapes and traced values too, so that a generic function may use them.

#include <cstdint>

/// A namespace of its own, since a base class brings its namespace into argument-dependent lookup.
namespace xshape::detail::indexable {

/// Defined in everyday/indexing.hpp.
template <class Self>
struct Parts;

template <class Self>
struct Members {  // NOLINT(bugprone-crtp-constructor-accessibility): a Shape is an aggregate
  constexpr auto operator[](auto index) const { return Parts<Self>::template take<0>(self(), index); }

  template <std::int64_t axis>
  constexpr auto take(auto index) const {
    return Parts<Self>::template take<axis>(self(), index);
  }

  template <std::int64_t axis, std::int64_t start, std::int64_t limit, std::int64_t step = 1>
  constexpr auto slice() const {
    return Parts<Self>::template slice<axis, start, limit, step>(self());
  }

  template <std::int64_t... bounds>
  constexpr auto block() const {
    return Parts<Self>::template block<bounds...>(self());
  }

 private:
  constexpr const Self& self() const { return static_cast<const Self&>(*this); }
};

struct NoMembers {};

}  // namespace xshape::detail::indexable

// ============================================== xshape/core/result.hpp ===============================================
// A value, or the Error that explains why there is none.

#include <type_traits>

// Not `if (auto status = ...; !status)`: in constant evaluation, nvcc 13 ends such a variable with the condition.
#define XSHAPE_RETURN_IF_ERROR(...)                   \
  do {                                                \
    const auto xshape_status = __VA_ARGS__;           \
    if (!xshape_status) return xshape_status.error(); \
  } while (false)

namespace xshape {

namespace detail {
struct InPlace {};
}  // namespace detail

template <class T>
class Result;

template <>
class XSHAPE_NODISCARD Result<void> {
 public:
  constexpr Result() = default;
  XSHAPE_NOINLINE constexpr Result(Error failure) : error_(detail::move(failure)), ok_(false) {}

  constexpr bool ok() const { return ok_; }
  constexpr explicit operator bool() const { return ok_; }

  /// Empty if all is well.
  constexpr const Error& error() const& XSHAPE_LIFETIMEBOUND { return error_; }
  constexpr Error error() && { return error_; }

  /// Throws the error, if there is one.
  constexpr void value() const {
    if (!ok_) detail::raise(error_);
  }

 private:
  Error error_;
  bool ok_ = true;
};

/// T needs a default constructor. If it can be indexed as a tensor can, so can the Result.
template <class T>
class XSHAPE_NODISCARD Result
    : public std::conditional_t<std::is_convertible_v<T*, const detail::indexable::Members<T>*>,
                                detail::indexable::Members<Result<T>>, detail::indexable::NoMembers> {
 public:
  using value_type = T;

  constexpr Result(const T& value) : value_(value) {}
  constexpr Result(T&& value) : value_(detail::move(value)) {}
  /// For the library's own use: the value is made where it stays.
  template <class A, class B>
  constexpr Result(detail::InPlace, const A& a, const B& b) : value_(a, b) {}
  XSHAPE_NOINLINE constexpr Result(Error failure) : error_(detail::move(failure)), ok_(false) {}

  constexpr bool ok() const { return ok_; }
  constexpr explicit operator bool() const { return ok_; }

  /// Empty if there is a value.
  constexpr const Error& error() const& XSHAPE_LIFETIMEBOUND { return error_; }
  constexpr Error error() && { return error_; }

  /// Each of these throws the error, if there is one.
  constexpr const T& value() const& XSHAPE_LIFETIMEBOUND {
    if (!ok_) detail::raise(error_);
    return value_;
  }
  constexpr T& value() & XSHAPE_LIFETIMEBOUND {
    if (!ok_) detail::raise(error_);
    return value_;
  }
  constexpr T value() && { return detail::move(value()); }
  constexpr const T& operator*() const& { return value(); }
  constexpr T& operator*() & { return value(); }
  constexpr T operator*() && { return detail::move(value()); }
  constexpr const T* operator->() const XSHAPE_LIFETIMEBOUND { return &value(); }
  constexpr T* operator->() XSHAPE_LIFETIMEBOUND { return &value(); }

 private:
  T value_{};
  Error error_;
  bool ok_ = true;
};

}  // namespace xshape

// ============================================= xshape/shape/scanner.hpp ==============================================
// A cursor over HLO text. Every method but `peek_raw` and `advance` first skips blanks and comments.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xshape::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// text == word, in a fraction of the steps of constant evaluation.
constexpr bool spells(std::string_view text, const char* word) {
  const char* next = text.data();
  const char* const end = next + text.size();
  for (; next != end && *word != '\0' && *next == *word; ++next) ++word;
  return next == end && *word == '\0';
}

/// The kinds of character, as bits.
struct Characters {
  enum Kind : std::uint8_t { blanks = 1, digits = 2, letters = 4, joiners = 8 };

  constexpr Characters() {
    for (char c = 0; c <= 'z'; ++c) {
      if (is_blank(c)) kinds[+c] = blanks;
      if (is_digit(c)) kinds[+c] = digits;
      if (is_letter(c)) kinds[+c] = letters;
    }
    kinds[+'.'] = kinds[+'-'] = joiners;
  }

  Kind kinds[256]{};
};
inline constexpr Characters characters;

/// Cheap to copy, which is how to look ahead. Compilers limit the calls and statements of a constant evaluation, so the
/// common paths here have few of them.
class Scanner {
 public:
  constexpr explicit Scanner(std::string_view text) : data_(text.data()), size_(text.size()) {}

  constexpr std::string_view text() const { return {data_, size_}; }
  constexpr std::size_t position() const { return position_; }
  constexpr void seek(std::size_t position) { position_ = position < size_ ? position : size_; }
  constexpr void advance(std::size_t count = 1) { seek(position_ + count); }

  /// 0 past the end.
  constexpr char peek_raw(std::size_t ahead = 0) const {
    return position_ + ahead < size_ ? data_[position_ + ahead] : '\0';
  }

  /// Stops at a comment that is never closed, which nothing then accepts.
  constexpr void skip_blanks() { peek(); }

  constexpr char peek() {
    return position_ < size_ && data_[position_] > ' ' && data_[position_] != '/' ? data_[position_] : peek_further();
  }
  constexpr bool at_end() { return peek() == '\0' && position_ == size_; }

  /// Each of these two moves past its argument, if that comes next. It is printable, and starts no comment.
  constexpr bool accept(char wanted) {
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): one statement is one step
    return ((position_ < size_ && data_[position_] == wanted) || peek() == wanted) && ++position_ != 0;
  }
  constexpr bool accept(std::string_view wanted) {
    skip_blanks();
    for (std::size_t i = 0; i < wanted.size(); ++i)
      if (peek_raw(i) != wanted[i]) return false;
    advance(wanted.size());
    return true;
  }

  /// A run of letters, digits and underscores, which may be empty.
  constexpr std::string_view word() {
    peek();
    return run_of(Characters::letters | Characters::digits);
  }

  /// The characters from here on that are of these kinds.
  constexpr std::string_view run_of(int kinds) {
    const std::size_t start = position_;
    while (position_ < size_ && (characters.kinds[data_[position_] & 0xff] & kinds) != 0) ++position_;
    return {data_ + start, position_ - start};
  }

  /// Decimal digits with an optional minus sign. Stays put and gives false if there are none, or too many for 64 bits.
  constexpr bool integer(std::int64_t& value) {
    const bool negative = peek() == '-';
    const std::size_t first = position_ + (negative ? 1 : 0);
    std::size_t end = first;
    std::int64_t sum = 0;
    for (; end < size_ && data_[end] >= '0' && data_[end] <= '9'; ++end)
      if (multiply_overflows(sum, 10, sum) || add_overflows(sum, negative ? '0' - data_[end] : data_[end] - '0', sum))
        return false;
    if (end == first) return false;
    position_ = end;
    value = sum;
    return true;
  }

 private:
  constexpr char peek_further() {
    do {
      while (position_ < size_ && (characters.kinds[data_[position_] & 0xff] & Characters::blanks) != 0) ++position_;
    } while (position_ < size_ && data_[position_] == '/' && skip_comment());
    return position_ < size_ ? data_[position_] : '\0';
  }

  constexpr bool skip_comment() {
    if (peek_raw(1) == '/') {
      while (position_ < size_ && data_[position_] != '\n') ++position_;
      return true;
    }
    if (peek_raw(1) != '*') return false;
    for (std::size_t i = position_ + 2; i + 1 < size_; ++i) {
      if (data_[i] == '*' && data_[i + 1] == '/') {
        position_ = i + 2;
        return true;
      }
    }
    return false;
  }

  const char* data_;
  std::size_t size_;
  std::size_t position_ = 0;
};

}  // namespace xshape::detail

// ============================================== xshape/core/checked.hpp ==============================================
// Integer arithmetic that remembers an overflow, so that a formula is written once and tested once, at its end.

#include <cstdint>

namespace xshape::detail {

struct Checked {
  constexpr Checked(std::int64_t start = 0) : value(start) {}

  friend constexpr Checked operator+(Checked lhs, Checked rhs) {
    Checked sum;
    sum.overflowed = add_overflows(lhs.value, rhs.value, sum.value) || lhs.overflowed || rhs.overflowed;
    return sum;
  }
  friend constexpr Checked operator-(Checked lhs, Checked rhs) {
    Checked rest;
    rest.overflowed = subtract_overflows(lhs.value, rhs.value, rest.value) || lhs.overflowed || rhs.overflowed;
    return rest;
  }
  friend constexpr Checked operator*(Checked lhs, Checked rhs) {
    Checked all;
    all.overflowed = multiply_overflows(lhs.value, rhs.value, all.value) || lhs.overflowed || rhs.overflowed;
    return all;
  }
  constexpr Checked& operator+=(Checked other) { return *this = *this + other; }
  constexpr Checked& operator*=(Checked other) { return *this = *this * other; }

  std::int64_t value;
  bool overflowed = false;
};

constexpr std::int64_t smaller(std::int64_t a, std::int64_t b) { return a < b ? a : b; }
constexpr std::int64_t larger(std::int64_t a, std::int64_t b) { return a < b ? b : a; }

/// Never negative. Neither may be INT64_MIN.
constexpr std::int64_t greatest_common_divisor(std::int64_t a, std::int64_t b) {
  if (b != 0) return greatest_common_divisor(b, a % b);
  return a < 0 ? -a : a;
}

/// For n >= 0 and divisor > 0. Never overflows.
constexpr std::int64_t divide_up(std::int64_t n, std::int64_t divisor) {
  return n / divisor + (n % divisor != 0 ? 1 : 0);
}

}  // namespace xshape::detail

// ============================================= xshape/shape/formula.hpp ==============================================
// The arithmetic of named sizes: polynomials with integer coefficients. A factor is a name, or a quotient that was
// rounded down, which counts as a name that is spelled `(H/2)`.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xshape::detail {

/// A coefficient times some factors.
struct Term {
  static constexpr bool leaves_slots_unset = true;

  /// Where the name that starts at `start` ends.
  constexpr std::size_t end_of(std::size_t start) const {
    while (letters[start] != ' ') ++start;
    return start;
  }
  constexpr std::string_view name_at(std::size_t start) const { return {letters + start, end_of(start) - start}; }

  constexpr bool is_one_quotient() const { return degree == 1 && letters[0] == '('; }

  /// False if there is no room.
  constexpr bool multiply(std::string_view name) {
    const std::size_t width = name.size() + 1;
    if (length + width > sizeof letters) return false;
    std::size_t place = 0;
    while (place < length && name_at(place) < name) place = end_of(place) + 1;
    for (std::size_t i = length; i > place; --i) letters[i - 1 + width] = letters[i - 1];
    for (std::size_t i = 0; i < width; ++i) letters[place + i] = i < name.size() ? name[i] : ' ';
    length += width;
    ++degree;
    return true;
  }

  /// False if the name is not among its own.
  constexpr bool divide(std::string_view name) {
    std::size_t place = 0;
    while (place < length && name_at(place) != name) place = end_of(place) + 1;
    if (place == length) return false;
    for (length -= name.size() + 1; place < length; ++place) letters[place] = letters[place + name.size() + 1];
    --degree;
    return true;
  }

  /// Negative if this term is written before the other: by falling degree, and then alphabetically.
  constexpr int compare(const Term& other) const {
    if (degree != other.degree) return other.degree - degree;
    return std::string_view(letters, length).compare({other.letters, other.length});
  }

  std::int64_t coefficient = 0;
  int degree = 0;
  std::size_t length = 0;
  char letters[96]{};  // the factors in alphabetical order, each followed by a blank
};

/// What cannot be held is unknown, and so is all that follows from it.
class Formula {
 public:
  constexpr Formula(std::int64_t number = 0) { add({number}); }
  constexpr explicit Formula(const Term& term) { add(term); }

  static constexpr Formula unknown() {
    Formula result;
    result.is_known_ = false;
    return result;
  }

  static constexpr Formula named(std::string_view name) {
    Term term{1};
    return term.multiply(name) ? Formula(term) : unknown();
  }

  constexpr bool is_known() const { return is_known_; }
  constexpr bool is_number() const { return is_known_ && (terms_.empty() || terms_[0].degree == 0); }
  constexpr bool is_zero() const { return is_known_ && terms_.empty(); }
  /// Its value when every name is 0.
  constexpr std::int64_t constant() const {
    return terms_.empty() || terms_.back().degree != 0 ? 0 : terms_.back().coefficient;
  }
  /// Whether no values of the names make it positive, and some make it negative.
  constexpr bool is_negative() const {
    for (const Term& term : terms_)
      if (term.coefficient > 0) return false;
    return is_known_ && !terms_.empty();
  }
  constexpr const SmallVector<Term>& terms() const { return terms_; }

  /// The greatest that divides `number`, and each coefficient but the constant.
  constexpr std::int64_t common_divisor(std::int64_t number = 0) const {
    for (const Term& term : terms_)
      if (term.degree != 0) number = greatest_common_divisor(number, term.coefficient);
    return number;
  }
  /// As 2*n+1 never is of 2. `divisor` is not 0.
  constexpr bool is_never_multiple_of(std::int64_t divisor) const {
    return is_known_ && constant() % common_divisor(divisor) != 0;
  }

  friend constexpr Formula operator+(Formula lhs, const Formula& rhs) {
    lhs.add_product({1}, rhs);
    return lhs;
  }
  friend constexpr Formula operator-(Formula lhs, const Formula& rhs) {
    lhs.add_product({-1}, rhs);
    return lhs;
  }
  friend constexpr Formula operator*(const Formula& lhs, const Formula& rhs) {
    Formula product;
    product.is_known_ = lhs.is_known_ && rhs.is_known_;
    for (const Term& term : lhs.terms_) product.add_product(term, rhs);
    return product;
  }

  /// Unknown unless it is exact. This is long division, which takes the first term away until none is left.
  friend constexpr Formula operator/(Formula rest, const Formula& divisor) {
    if (!divisor.is_known_ || divisor.terms_.empty()) return unknown();
    const Term& lead = divisor.terms_[0];
    Formula quotient;
    while (rest.is_known_ && quotient.is_known_ && !rest.terms_.empty()) {
      Term term = rest.terms_[0];
      bool divides = term.coefficient % lead.coefficient == 0;
      for (std::size_t i = 0; divides && i < lead.length; i = lead.end_of(i) + 1)
        divides = term.divide(lead.name_at(i));
      if (!divides) return unknown();
      term.coefficient /= lead.coefficient;
      quotient.add(term);
      term.coefficient = -term.coefficient;
      rest.add_product(term, divisor);
    }
    quotient.is_known_ = quotient.is_known_ && rest.is_known_;
    return quotient;
  }

  /// With what is left of each coefficient, from 0 to `divisor` - 1.
  constexpr Formula remainders(std::int64_t divisor) const {
    Formula rest;
    for (Term term : terms_) {
      term.coefficient %= divisor;
      if (term.coefficient < 0) term.coefficient += divisor;
      rest.add(term);
    }
    return rest;
  }

  /// The same value, given that `zero` is 0, with no multiple of its first term left. `zero` has a name.
  constexpr Formula given(const Formula& zero) const {
    Formula rest = *this;
    for (std::int64_t i = 0; rest.is_known_ && i < rest.terms_.size(); ++i) {
      const Formula times = Formula(rest.terms_[i]) / Formula(zero.terms_[0]);
      if (times.is_known_) {
        rest = rest - times * zero;
        --i;
      }
    }
    return rest;
  }

 private:
  static constexpr std::int64_t most_terms = 32;

  constexpr void add(const Term& term) {
    if (term.coefficient == 0 || !is_known_) return;
    std::int64_t place = 0;
    while (place < terms_.size() && terms_[place].compare(term) < 0) ++place;
    const bool is_new = place == terms_.size() || terms_[place].compare(term) != 0;
    const Checked sum = Checked(is_new ? 0 : terms_[place].coefficient) + term.coefficient;
    if (is_new) terms_.insert(place, term);
    terms_[place].coefficient = sum.value;
    is_known_ = !sum.overflowed && sum.value != INT64_MIN && terms_.size() <= most_terms;
    if (sum.value == 0) terms_.erase(place);
  }

  constexpr void add_product(const Term& factor, const Formula& other) {
    is_known_ = is_known_ && other.is_known_;
    for (Term term : other.terms_) {
      if (multiply_overflows(term.coefficient, factor.coefficient, term.coefficient)) is_known_ = false;
      for (std::size_t i = 0; i < factor.length; i = factor.end_of(i) + 1)
        if (!term.multiply(factor.name_at(i))) is_known_ = false;
      add(term);
    }
  }

  SmallVector<Term> terms_;  // in the order of Term::compare, and none is 0
  bool is_known_ = true;
};

}  // namespace xshape::detail

// ============================================== xshape/shape/limits.hpp ==============================================
// The largest shapes that are valid. The limits keep recursion shallow and memory small whatever the input.

#include <cstdint>

namespace xshape {

inline constexpr std::int64_t max_rank = 64;

/// `f32[]` has depth 0 and `(f32[])` depth 1.
inline constexpr std::int64_t max_tuple_depth = 64;

/// Counted at all depths. Without it, each `tuple(t, t)` in a row would double the memory that a shape takes.
inline constexpr std::int64_t max_tuple_elements = 65536;

/// The characters of a named size in its one spelling, which leave a Dim 64 bytes; and how deep its parentheses nest.
inline constexpr std::int64_t max_formula_length = 55;
inline constexpr std::int64_t max_formula_depth = 16;

}  // namespace xshape

// ========================================== xshape/shape/write_formula.hpp ===========================================
// The one spelling of a formula.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xshape::detail {

/// Without its sign.
constexpr void write_term(Writer& out, const Term& term) {
  const std::int64_t count = term.coefficient < 0 ? -term.coefficient : term.coefficient;
  if (count == 1 && term.is_one_quotient()) {
    out << view_of(term.letters + 1, term.length - 3);  // It needs no parentheses.
    return;
  }
  const bool shows_count = count != 1 || term.degree == 0;
  if (shows_count) out << count;
  for (std::size_t i = 0; i < term.length; i = term.end_of(i) + 1)
    out << (shows_count || i != 0 ? "*" : "") << term.name_at(i);
}

/// Multiplied out, with the terms that are taken away last: 2*a*b+c-1.
constexpr Writer& operator<<(Writer& out, const Formula& formula) {
  const char* plus = "";
  for (const Term& term : formula.terms()) {
    if (term.coefficient < 0) continue;
    write_term(out << plus, term);
    plus = "+";
  }
  for (const Term& term : formula.terms())
    if (term.coefficient < 0) write_term(out << '-', term);
  return formula.terms().empty() ? out << '0' : out;
}

/// formula = factor * times + rest, for the first factor that most of its terms have.
struct Factoring {
  constexpr explicit Factoring(const Formula& formula) {
    for (const Term& term : formula.terms()) {
      for (std::size_t i = 0; i < term.length; i = term.end_of(i) + 1) {
        Formula others;
        for (Term each : formula.terms())
          if (each.divide(term.name_at(i))) others = others + Formula(each);
        if (others.terms().size() <= times.terms().size()) continue;
        factor = Formula::named(term.name_at(i));
        times = others;
      }
    }
    rest = formula - factor * times;
  }

  Formula factor;
  Formula times;
  Formula rest;
};

/// With common factors taken out: a*(b+c), (a+1)*(b-2). Text has no sign in front, so the formula is not negative.
XSHAPE_COLD constexpr Text factored(const Formula& formula, bool is_operand = false) {
  const auto [factor, times, rest] = Factoring(formula);
  const std::int64_t sign = times.is_negative() ? -1 : 1;
  const Formula more = rest / times;
  Text text;
  if (times.terms().size() < 2) {
    text = format("{}", formula);
    if (formula.terms().size() == 1 && !formula.terms()[0].is_one_quotient()) return text;
  } else if (more.is_known()) {
    return format("{}*{}", factored((factor + more) * sign, true), factored(times * sign, true));
  } else if (sign < 0) {
    text = format("{}-{}", factored(rest), factored(0 - factor * times));
  } else if (rest.is_negative()) {
    text = format("{}-{}", factored(factor * times), factored(0 - rest, true));
  } else {
    text = format("{}+{}", factored(factor * times), factored(rest));
  }
  if (is_operand) return format("({})", text);
  return text;
}

/// Multiplied out, unless that is too long for a size.
constexpr Text spelling_of(const Formula& formula) {
  Text text = format("{}", formula);
  if (text.size() > max_formula_length) return factored(formula);
  return text;
}

}  // namespace xshape::detail

// =========================================== xshape/shape/read_formula.hpp ===========================================
// Reads a named size, and divides one. Each needs the other, since a quotient is kept as its text.
//
//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/") factor}
//   factor  = name | number | "(" sum ")"
//   name    = (letter | "_") {letter | digit | "_"}

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xshape::detail {

constexpr bool is_one_name(std::string_view text) {
  Scanner in(text);
  return is_letter(in.peek_raw()) && in.word().size() == text.size();
}

constexpr Formula rounded_down(const Formula& dividend, std::int64_t divisor);

/// What `/` means in a size. A divisor that has a name must divide exactly.
constexpr Formula quotient_of(const Formula& dividend, const Formula& divisor) {
  if (divisor.is_number() && divisor.constant() > 0) return rounded_down(dividend, divisor.constant());
  return dividend / divisor;
}

/// The first fault stays in `failure`, and the scanner stays at it.
struct FormulaReader {
  Scanner& in;
  const char* failure = nullptr;
  bool has_names = false;

  constexpr Formula sum(std::int64_t depth = 0) {
    Formula result = product(depth);
    while (failure == nullptr && (in.peek() == '+' || in.peek() == '-')) {
      const std::int64_t sign = in.peek() == '+' ? 1 : -1;
      in.advance();
      result = result + product(depth) * sign;
    }
    return result;
  }

  constexpr Formula product(std::int64_t depth) {
    Formula result = factor(depth);
    while (failure == nullptr && (in.peek() == '*' || in.peek() == '/')) {
      const bool divides = in.peek() == '/';
      in.advance();
      const Formula next = factor(depth);
      const bool were_known = result.is_known() && next.is_known();
      if (divides) result = quotient_of(result, next);
      if (!divides) result = result * next;
      if (divides && were_known && !result.is_known()) fail("a divisor must be a positive number, or divide exactly");
    }
    return result;
  }

  constexpr Formula factor(std::int64_t depth) {
    if (in.accept('(')) {
      if (depth == max_formula_depth) return fail("the parentheses of a size nest too deep");
      Formula inner = sum(depth + 1);
      if (failure == nullptr && !in.accept(')')) fail("expected ) in the size");
      return inner;
    }
    if (is_letter(in.peek())) {
      has_names = true;
      return Formula::named(in.word());
    }
    std::int64_t number = 0;
    if (!is_digit(in.peek())) return fail("expected a name, a number or ( in the size");
    if (!in.integer(number)) return fail("this number does not fit in 64 bits");
    return number;
  }

  constexpr Formula fail(const char* why) {
    if (failure == nullptr) failure = why;
    return Formula::unknown();
  }
};

/// A factor such as `((H+1)/2)`, taken apart.
struct Quotient {
  constexpr explicit Quotient(std::string_view factor) {
    std::size_t slash = factor.size() - 1;
    while (factor[slash] != '/') --slash;
    Scanner above(factor.substr(1, slash - 1));
    dividend = FormulaReader{above}.sum();
    Scanner(factor.substr(slash + 1)).integer(divisor);
  }

  Formula dividend;
  std::int64_t divisor = 1;
};

/// Since x/2 + (x+1)/2 is x, a half can be written in two ways. This takes the one with fewer terms, or else x/2.
XSHAPE_COLD constexpr Formula with_plainest_halves(const Formula& formula) {
  if (formula.terms().size() < 2) return formula;
  for (const Term& term : formula.terms()) {
    if (!term.is_one_quotient()) continue;
    const Quotient half(term.name_at(0));
    if (half.divisor != 2) continue;
    const Formula other_way = half.dividend - rounded_down(half.dividend + 1, 2);
    const Formula rewritten = formula - Formula(term) + other_way * term.coefficient;
    const std::int64_t saved = formula.terms().size() - rewritten.terms().size();
    if (rewritten.is_known() && saved + half.dividend.constant() > 0) return with_plainest_halves(rewritten);
  }
  return formula;
}

/// What divides exactly stands outside, and a quotient of a quotient is one. So (H-1)/2 is (H+1)/2-1, and H/2/2 is H/4.
/// `divisor` is positive.
XSHAPE_COLD constexpr Formula rounded_down(const Formula& dividend, std::int64_t divisor) {
  if (!dividend.is_known() || divisor == 1) return dividend;
  const Formula plain = with_plainest_halves(dividend);
  const Formula rest = plain.remainders(divisor);
  Formula whole = (plain - rest) / divisor;
  if (rest.is_number()) return whole;
  if (!whole.is_zero()) return whole + rounded_down(rest, divisor);

  if (const std::int64_t common = rest.common_divisor(divisor); common > 1)
    return rounded_down(rounded_down(rest, common), divisor / common);
  for (const Term& term : rest.terms()) {
    if (!term.is_one_quotient() || term.coefficient != 1) continue;
    const Quotient inner(term.name_at(0));
    const Checked both = Checked(inner.divisor) * divisor;
    if (both.overflowed) return Formula::unknown();
    return rounded_down(inner.dividend + (rest - Formula(term)) * inner.divisor, both.value);
  }
  return Formula::named(format(rest.terms().size() == 1 ? "({}/{})" : "(({})/{})", rest, divisor));
}

}  // namespace xshape::detail

// =============================================== xshape/shape/dim.hpp ================================================
// The size of one dimension: known, at most a bound, named, or unknown until run time.

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace xshape {
namespace detail {

// These are not constexpr, so a compiler refuses the size and names the function.
[[noreturn]] inline void a_size_cannot_be_negative(const Formula& size) {
  raise(Error(format("size {} is negative", size)));
}
[[noreturn]] inline void a_named_size_is_a_formula_in_names_of_at_most_55_characters(std::string_view text,
                                                                                     const char* why) {
  raise(Error(format("size {}: {}", text.substr(0, 60), why)));
}

}  // namespace detail

struct Dim {
 private:
  // First, since clang instantiates no template in constant evaluation that was used before its body was read.
#if defined(__clang__)
  /// clang shows the array as a string only if it was initialised with just its letters and one 0.
  template <class... Letters>
  constexpr Dim(std::nullptr_t, Letters... letters) : code(-1), spelling{letters...} {}
  template <class... Letters>
  static constexpr Dim spelled(std::string_view text, Letters... letters) {
    if constexpr (sizeof...(letters) < max_formula_length)
      if (sizeof...(letters) < text.size()) return spelled(text, letters..., text[sizeof...(letters)]);
    return {nullptr, letters..., '\0'};
  }
#else
  static constexpr Dim spelled(std::string_view text) {
    Dim result;
    result.code = -1;
    for (std::size_t i = 0; i < text.size(); ++i) result.spelling[i] = text[i];
    return result;
  }
#endif

 public:
  constexpr Dim() = default;

  template <class Integer>
    requires(std::is_integral_v<Integer> && !std::is_same_v<Integer, bool>)
  constexpr Dim(Integer size) : code(static_cast<std::int64_t>(size)) {
    if (code < 0) detail::a_size_cannot_be_negative(code);
  }

  /// A name, or a formula in names such as "2*past+1". Throws if the text is neither.
  constexpr Dim(const char* text) : Dim(std::string_view(text)) {}
  constexpr explicit Dim(std::string_view text) {
    if (detail::is_one_name(text) && text.size() <= max_formula_length) {
      *this = spelled(text);
      return;
    }
    detail::Scanner in(text);
    detail::FormulaReader reader{in};
    read(reader);
    if (!in.at_end()) reader.fail("expected + - * or /");
    if (reader.failure != nullptr)
      detail::a_named_size_is_a_formula_in_names_of_at_most_55_characters(text, reader.failure);
  }

  constexpr bool is_static() const { return code >= 0; }
  constexpr bool is_bounded() const { return code < -1; }
  /// True of a named size too.
  constexpr bool is_unbounded() const { return code == -1; }
  constexpr bool is_named() const { return code == -1 && spelling[0] != '\0'; }

  /// The size, or the bound of a bounded one; -1 for `dyn` and for a named one.
  constexpr std::int64_t size() const {
    if (code >= -1) return code;
    return code == INT64_MIN ? INT64_MAX : -2 - code;
  }

  /// The name or the formula in its one spelling; empty for any other size.
  constexpr std::string_view name() const { return spelling; }

  /// Whether an array whose dimension has this actual size fits.
  constexpr bool admits(std::int64_t actual) const {
    return actual >= 0 && (is_static() ? actual == code : is_unbounded() || actual <= size());
  }

  friend constexpr bool operator==(const Dim& lhs, const Dim& rhs) {
    if (lhs.code != -1 || rhs.code != -1) return lhs.code == rhs.code;
    std::size_t i = 0;
    while (lhs.spelling[i] != '\0' && lhs.spelling[i] == rhs.spelling[i]) ++i;
    return lhs.spelling[i] == rhs.spelling[i];
  }
  template <class Integer>
    requires std::is_integral_v<Integer>
  friend constexpr bool operator==(const Dim& lhs, Integer rhs) {
    return lhs.code >= 0 && lhs.code == static_cast<std::int64_t>(rhs);
  }

  /// Division rounds down. With `dyn` these give `dyn`. So does a bounded operand, an inexact division by a name, or a
  /// result too long to hold; but no Shape or Tensor takes such a result, so that it cannot pass for a checked size.
  friend constexpr Dim operator+(const Dim& a, const Dim& b) { return written(a.formula() + b.formula(), a, b); }
  friend constexpr Dim operator-(const Dim& a, const Dim& b) { return written(a.formula() - b.formula(), a, b); }
  friend constexpr Dim operator*(const Dim& a, const Dim& b) { return written(a.formula() * b.formula(), a, b); }
  friend constexpr Dim operator/(const Dim& a, const Dim& b) {
    return written(detail::quotient_of(a.formula(), b.formula()), a, b);
  }

  // The rest is for the library's own use. The data is public only so that a Dim can be a template argument.

  static constexpr bool leaves_slots_unset = true;

#if defined(__NVCC__)
  /// nvcc hands a template argument to the host's compiler as the list of its members.
  constexpr Dim(std::int64_t its_code, const char (&letters)[max_formula_length + 1]) : code(its_code) {
    for (std::size_t i = 0; letters[i] != '\0'; ++i) spelling[i] = letters[i];
  }
#endif

  constexpr detail::Formula formula() const {
    if (is_static()) return code;
    if (!is_named()) return detail::Formula::unknown();
    detail::Scanner in(name());
    return detail::FormulaReader{in}.sum();
  }

  /// `dyn` if no Dim can hold it.
  static constexpr Dim of(const detail::Formula& formula) {
    if (formula.is_number() && !formula.is_negative()) return formula.constant();
    const detail::Formula plain = detail::with_plainest_halves(formula);
    if (!plain.is_known() || plain.is_negative()) return spelled("");
    if (plain.is_number()) return plain.constant();
    const Text text = detail::spelling_of(plain);
    return spelled(text.size() <= max_formula_length ? text.view() : "");
  }

  /// Becomes the formula that comes next, unless the reader fails.
  constexpr void read(detail::FormulaReader& reader) {
    const detail::Formula formula = reader.sum();
    if (formula.is_negative()) reader.fail("a size cannot be negative");
    *this = of(formula);
    if (!is_static() && !is_named()) reader.fail("a named size has at most 55 characters, and 32 terms");
  }

  /// Whether it is a `dyn` that an operator gave in place of a formula.
  constexpr bool has_decayed() const { return code == -1 && spelling[0] == '\0' && spelling[1] != '\0'; }

  std::int64_t code = 0;                    // n for a known size, -1 for `?` and for a name, -2 - n for `<=n`
  char spelling[max_formula_length + 1]{};  // as text, so that compilers and debuggers show it

 private:
  static constexpr Dim written(const detail::Formula& formula, const Dim& a, const Dim& b) {
    if (formula.is_negative()) detail::a_size_cannot_be_negative(formula);
    const auto is_plain_dyn = [](const Dim& dim) { return dim.code == -1 && !dim.is_named() && !dim.has_decayed(); };
    Dim result = of(formula);
    if (is_plain_dyn(result) && !is_plain_dyn(a) && !is_plain_dyn(b)) result.spelling[1] = '!';
    return result;
  }
};

/// A size that is unknown until run time: `?`.
inline constexpr Dim dyn = [] {
  Dim unknown;
  unknown.code = -1;
  return unknown;
}();

/// A run-time size of at most `bound`: `<=bound`. There is one code too few, so 2^63 - 2 loosens to 2^63 - 1.
constexpr Dim bounded(std::int64_t bound) {
  Dim result = bound;
  result.code = bound == INT64_MAX ? INT64_MIN : -2 - bound;
  return result;
}

/// A name with the size that it is to have.
struct Axis {
  Dim name;
  Dim size;
};

/// The sizes of a shape.
using Sizes = SmallVector<Dim>;

namespace detail {

/// Whether one is `dyn` or named.
XSHAPE_NOINLINE constexpr bool has_unbounded(const Sizes& sizes) {
  for (const Dim& size : sizes)
    if (size.is_unbounded()) return true;
  return false;
}

constexpr Writer& operator<<(Writer& out, const Dim& dim) {
  if (dim.is_unbounded()) return out << (dim.is_named() ? dim.spelling : "?");
  return out << (dim.is_bounded() ? "<=" : "") << dim.size();
}

}  // namespace detail

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Dim dim) {
  return out << detail::format("{}", dim);
}

}  // namespace xshape

// ============================================ xshape/shape/dyn_layout.hpp ============================================
// How an array lies in memory, as a run-time value.

#include <cstdint>

namespace xshape {

/// The `*` of a tile, which merges its dimension into the next.
inline constexpr std::int64_t combine = INT64_MIN;

struct DynLayout {
  Dims minor_to_major{};
  Vector<Dims> tiles{};
  std::int64_t element_bits = 0;  // 0: the element type's own, in whole bytes
  std::int64_t memory_space = 0;
  std::int64_t tail_padding = 1;  // the count of slots is rounded up to a multiple of this

  static constexpr DynLayout row_major(std::int64_t rank) {
    DynLayout layout;
    for (std::int64_t i = rank - 1; i >= 0; --i) layout.minor_to_major.push_back(i);
    return layout;
  }

  friend constexpr bool operator==(const DynLayout&, const DynLayout&) = default;
};

}  // namespace xshape

// =========================================== xshape/shape/element_type.hpp ===========================================
// XLA's element types, and what is known of each.

#include <cstdint>
#include <string_view>

namespace xshape {

/// The values are those of XLA's PrimitiveType, which protos store.
enum class ElementType : std::uint8_t {
  // clang-format off
  invalid, pred, s8, s16, s32, s64, u8, u16, u32, u64, f16, f32, f64, tuple, opaque, c64, bf16, token, c128,
  f8e5m2, f8e4m3fn, s4, u4, f8e4m3b11fnuz, f8e5m2fnuz, f8e4m3fnuz, s2, u2, f8e4m3, f8e3m4, s1, u1, f4e2m1fn,
  f8e8m0fnu, f6e3m2fn = 35, f6e2m3fn
  // clang-format on
};

namespace detail {

/// Bits, so that an op can name the kinds that it takes.
enum Kinds : std::uint8_t {
  no_kind = 0,
  pred_kind = 1,
  signed_kind = 2,
  unsigned_kind = 4,
  float_kind = 8,
  complex_kind = 16,
  integer_kinds = signed_kind | unsigned_kind,
  logical_kinds = pred_kind | integer_kinds,
  inexact_kinds = float_kind | complex_kind,
  real_number_kinds = integer_kinds | float_kind,
  number_kinds = integer_kinds | inexact_kinds,
  all_kinds = pred_kind | number_kinds,
};

struct ElementInfo {
  const char* name = "invalid";
  Kinds kind = no_kind;
  int bits = 0;
  int exponent_bits = 0;
  int mantissa_bits = 0;  // those stored, without the leading one
};

/// Indexed by ElementType.
inline constexpr ElementInfo element_table[] = {
    {},
    {"pred", pred_kind, 8},
    {"s8", signed_kind, 8},
    {"s16", signed_kind, 16},
    {"s32", signed_kind, 32},
    {"s64", signed_kind, 64},
    {"u8", unsigned_kind, 8},
    {"u16", unsigned_kind, 16},
    {"u32", unsigned_kind, 32},
    {"u64", unsigned_kind, 64},
    {"f16", float_kind, 16, 5, 10},
    {"f32", float_kind, 32, 8, 23},
    {"f64", float_kind, 64, 11, 52},
    {"tuple"},
    {"opaque"},
    {"c64", complex_kind, 64},
    {"bf16", float_kind, 16, 8, 7},
    {"token"},
    {"c128", complex_kind, 128},
    {"f8e5m2", float_kind, 8, 5, 2},
    {"f8e4m3fn", float_kind, 8, 4, 3},
    {"s4", signed_kind, 4},
    {"u4", unsigned_kind, 4},
    {"f8e4m3b11fnuz", float_kind, 8, 4, 3},
    {"f8e5m2fnuz", float_kind, 8, 5, 2},
    {"f8e4m3fnuz", float_kind, 8, 4, 3},
    {"s2", signed_kind, 2},
    {"u2", unsigned_kind, 2},
    {"f8e4m3", float_kind, 8, 4, 3},
    {"f8e3m4", float_kind, 8, 3, 4},
    {"s1", signed_kind, 1},
    {"u1", unsigned_kind, 1},
    {"f4e2m1fn", float_kind, 4, 2, 1},
    {"f8e8m0fnu", float_kind, 8, 8, 0},
    {},
    {"f6e3m2fn", float_kind, 6, 3, 2},
    {"f6e2m3fn", float_kind, 6, 2, 3},
};
inline constexpr int element_type_count = sizeof element_table / sizeof(ElementInfo);

constexpr const ElementInfo& info(ElementType type) {
  return element_table[static_cast<int>(type) < element_type_count ? static_cast<int>(type) : 0];
}

constexpr bool is_one_of(ElementType type, Kinds kinds) { return (info(type).kind & kinds) != 0; }

constexpr Writer& operator<<(Writer& out, ElementType type) { return out << info(type).name; }

}  // namespace detail

constexpr std::string_view name_of(ElementType type) { return detail::info(type).name; }

/// ElementType::invalid if there is no such type.
constexpr ElementType element_type_named(std::string_view name) {
  const char first = name.empty() ? '\0' : *name.data();
  for (int i = 1; i < detail::element_type_count; ++i)
    if (detail::element_table[i].name[0] == first && detail::spells(name, detail::element_table[i].name))
      return static_cast<ElementType>(i);
  return ElementType::invalid;
}

constexpr bool is_integer(ElementType type) { return detail::is_one_of(type, detail::integer_kinds); }
constexpr bool is_signed_integer(ElementType type) { return detail::is_one_of(type, detail::signed_kind); }
constexpr bool is_floating(ElementType type) { return detail::is_one_of(type, detail::float_kind); }
constexpr bool is_complex(ElementType type) { return detail::is_one_of(type, detail::complex_kind); }

/// pred counts as 8 bits.
constexpr int bit_width(ElementType type) { return detail::info(type).bits; }
constexpr int byte_width(ElementType type) { return (bit_width(type) + 7) / 8; }

/// The type of a complex number's parts; any other type is its own.
constexpr ElementType real_type(ElementType type) {
  if (type == ElementType::c64) return ElementType::f32;
  return type == ElementType::c128 ? ElementType::f64 : type;
}

/// The complex type whose parts are f32 or f64; ElementType::invalid for any other.
constexpr ElementType complex_type(ElementType part) {
  if (part == ElementType::f32) return ElementType::c64;
  return part == ElementType::f64 ? ElementType::c128 : ElementType::invalid;
}

}  // namespace xshape

// ============================================ xshape/shape/dyn_shape.hpp =============================================
// A shape as a run-time value: an array, a tuple of shapes, a token or an opaque handle.

#include <cstdint>
#include <initializer_list>

namespace xshape {

class DynShape : public detail::indexable::Members<DynShape> {
 public:
  /// The empty tuple.
  constexpr DynShape() {}  // not `= default`, or `DynShape()` would first zero the room for eight sizes

  /// A row-major array; or, with no sizes, a token or an opaque handle.
  constexpr explicit DynShape(ElementType type) : type_(type) {}
  constexpr DynShape(ElementType type, const Sizes& dims) : type_(type), dims_(dims) {}
  constexpr DynShape(ElementType type, std::initializer_list<Dim> dims) : type_(type), dims_(dims) {}

  // Out of line, since every function that passes a shape on would hold this code several times.
  XSHAPE_NOINLINE constexpr DynShape(const DynShape&) = default;
  XSHAPE_NOINLINE constexpr DynShape(DynShape&&) noexcept = default;
  XSHAPE_NOINLINE constexpr DynShape& operator=(const DynShape&) = default;
  XSHAPE_NOINLINE constexpr DynShape& operator=(DynShape&&) noexcept = default;
  XSHAPE_NOINLINE constexpr ~DynShape() {}  // not `= default`, which g++ 12 would want before the class is complete

  static constexpr DynShape tuple(Span<const DynShape> elements) {
    DynShape result;
    result.elements_.append(elements);
    return result;
  }

  /// The same without a copy.
  static constexpr DynShape tuple_of(Vector<DynShape> elements) {
    DynShape result;
    result.elements_ = detail::move(elements);
    return result;
  }

  constexpr ElementType element_type() const { return type_; }
  constexpr bool is_array() const { return detail::info(type_).kind != detail::no_kind; }
  constexpr bool is_scalar() const { return is_array() && dims_.empty(); }
  constexpr bool is_tuple() const { return type_ == ElementType::tuple; }
  constexpr bool is_token() const { return type_ == ElementType::token; }
  constexpr bool is_opaque() const { return type_ == ElementType::opaque; }

  constexpr std::int64_t rank() const { return dims_.size(); }
  constexpr const Sizes& dims() const& XSHAPE_LIFETIMEBOUND { return dims_; }
  constexpr Sizes dims() && { return dims_; }
  constexpr Dim dim(std::int64_t i) const {
    if (i < 0 || i >= dims_.size())
      detail::raise(Error(detail::format("a shape of rank {} has no dimension {}", rank(), i)));
    return dims_[i];
  }

  /// Dim::size() of each dimension.
  XSHAPE_NOINLINE constexpr Dims sizes() const {
    Dims result;
    for (const Dim& dim : dims_) result.push_back(dim.size());
    return result;
  }

  /// Whether every size is known, in every element of a tuple too.
  XSHAPE_NOINLINE constexpr bool is_static() const {
    for (const Dim& dim : dims_)
      if (!dim.is_static()) return false;
    for (const DynShape& element : elements_)
      if (!element.is_static()) return false;
    return true;
  }

  /// The members of a tuple; none for any other shape.
  constexpr Span<const DynShape> elements() const& XSHAPE_LIFETIMEBOUND { return {elements_.data(), elements_.size()}; }
  constexpr Vector<DynShape> elements() && { return elements_; }

  /// For a tuple: whether all its arrays have one.
  XSHAPE_NOINLINE constexpr bool has_layout() const {
    for (const DynShape& element : elements_)
      if (!element.has_layout()) return false;
    return has_layout_;
  }
  constexpr bool has_default_layout() const { return has_layout_ && layout_.empty(); }

  /// Row-major where none is set.
  constexpr DynLayout layout() const {
    if (layout_.empty()) return DynLayout::row_major(rank());
    return layout_[0];
  }

  /// Each of these two gives a row-major array.
  constexpr DynShape with_dims(const Sizes& dims) const { return {type_, dims}; }
  constexpr DynShape with_element_type(ElementType type) const { return {type, dims_}; }

  /// `validate` tells whether the layout suits the shape.
  constexpr DynShape with_layout(const DynLayout& layout) const {
    DynShape result = with_default_layout();
    if (layout != DynLayout::row_major(rank())) result.layout_.push_back(layout);
    return result;
  }
  constexpr DynShape with_default_layout() const { return reset_layout(true); }
  constexpr DynShape without_layout() const { return reset_layout(false); }

  /// Exact: layouts and dynamic marks count.
  friend constexpr bool operator==(const DynShape& lhs, const DynShape& rhs) {
    return lhs.type_ == rhs.type_ && lhs.has_layout_ == rhs.has_layout_ && lhs.dims_ == rhs.dims_ &&
           lhs.layout_ == rhs.layout_ && lhs.elements_ == rhs.elements_;
  }

 private:
  XSHAPE_NOINLINE constexpr DynShape reset_layout(bool has_layout) const {
    DynShape result(type_, dims_);
    result.has_layout_ = has_layout || !is_array();
    for (const DynShape& element : elements_) result.elements_.push_back(element.reset_layout(has_layout));
    return result;
  }

  ElementType type_ = ElementType::tuple;
  bool has_layout_ = true;
  Sizes dims_;
  Vector<DynLayout> layout_;  // holds the layout only if it is not row-major, which keeps the common case cheap
  Vector<DynShape> elements_;
};

namespace detail {

/// As messages show a shape: without layouts.
constexpr Writer& operator<<(Writer& out, const DynShape& shape) {
  if (!shape.is_tuple()) return write_joined(out << shape.element_type() << '[', shape.dims(), ",") << ']';
  out << '(';
  for (std::int64_t i = 0; i < shape.elements().size(); ++i) out << (i > 0 ? ", " : "") << shape.elements()[i];
  return out << ')';
}

}  // namespace detail
}  // namespace xshape

// ============================================= xshape/shape/message.hpp ==============================================
// The wording of errors. `error` is no template, so hundreds of messages cost little to compile.

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

namespace xshape::detail {

/// What converts to a type that Quoted keeps as it is.
template <class T>
concept plain_to_quote = std::is_same_v<T, int> || std::is_convertible_v<const T&, const char*>;

/// One value in a message. It borrows what it is made from.
class Quoted {
 public:
  constexpr Quoted(std::int64_t number) : kind_(Kind::number), number_(number) {}
  constexpr Quoted(const Dim& dim) : kind_(Kind::dim), dim_(&dim) {}
  constexpr Quoted(const Formula& formula) : kind_(Kind::formula), formula_(&formula) {}
  constexpr Quoted(const char* words) : kind_(Kind::words), words_(words) {}
  constexpr Quoted(ElementType type) : Quoted(info(type).name) {}
  constexpr Quoted(const Text& text) : kind_(Kind::text), text_(&text) {}
  constexpr Quoted(const Dims& list) : kind_(Kind::list), list_(&list) {}
  constexpr Quoted(const DynShape& shape) : kind_(Kind::shape), shape_(&shape) {}
  constexpr Quoted(const Error& cause) : Quoted(cause.message()) {}

  /// Any other value is written into `room`, which lasts until the end of the call.
  template <class T>
    requires(!plain_to_quote<T>)
  XSHAPE_COLD XSHAPE_NOINLINE constexpr Quoted(const T& value, Text&& room = {}) : Quoted(room = format("{}", value)) {}

  constexpr Writer& write(Writer& out) const {
    switch (kind_) {
      case Kind::number: return out << number_;
      case Kind::dim: return out << *dim_;
      case Kind::formula: return out << *formula_;
      case Kind::words: return out << words_;
      case Kind::text: return out << *text_;
      case Kind::list: return out << *list_;
      case Kind::shape: return out << *shape_;
    }
    return out;
  }

 private:
  enum class Kind : std::uint8_t { number, dim, formula, words, text, list, shape };

  Kind kind_;
  union {
    std::int64_t number_;
    const Dim* dim_;
    const Formula* formula_;
    const char* words_;
    const Text* text_;
    const Dims* list_;
    const DynShape* shape_;
  };
};

/// `pattern` with each {} replaced by the next value.
XSHAPE_COLD XSHAPE_NOINLINE constexpr Error error(const char* pattern, std::initializer_list<Quoted> values = {}) {
  Writer out;
  std::string_view rest = pattern;
  for (const Quoted& value : values) value.write(write_until_field(out, rest));
  out << rest;
  return Error(detail::move(out.text));
}

}  // namespace xshape::detail

// ============================================= xshape/shape/subshape.hpp =============================================
// The parts of a shape: those of a nested tuple, named by their paths, and an array less one dimension.

#include <cstdint>

namespace xshape {

/// A path into nested tuples: {} is the whole shape, and {1, 0} is element 0 of its element 1.
using ShapeIndex = Dims;

namespace detail {

template <class Visit>
constexpr void visit_subshapes(const DynShape& shape, ShapeIndex& path, Visit& visit) {
  visit(shape, static_cast<const ShapeIndex&>(path));
  for (std::int64_t i = 0; i < shape.elements().size(); ++i) {
    path.push_back(i);
    visit_subshapes(shape.elements()[i], path, visit);
    path.pop_back();
  }
}

constexpr void append_leaves(const DynShape& shape, Vector<DynShape>& found) {
  if (!shape.is_tuple()) found.push_back(shape);
  for (const DynShape& element : shape.elements()) append_leaves(element, found);
}

/// The arrays, tokens and opaque handles, depth first.
constexpr Vector<DynShape> leaves(const DynShape& shape) {
  Vector<DynShape> found;
  append_leaves(shape, found);
  return found;
}

/// The path from position `depth` on must exist in `shape`.
constexpr DynShape replace_at(const DynShape& shape, const ShapeIndex& path, std::int64_t depth, const DynShape& part) {
  if (depth == path.size()) return part;
  Vector<DynShape> elements;
  elements.append(shape.elements());
  elements[path[depth]] = replace_at(shape.elements()[path[depth]], path, depth + 1, part);
  return DynShape::tuple_of(detail::move(elements));
}

}  // namespace detail

constexpr Result<DynShape> subshape(const DynShape& shape, const ShapeIndex& path) {
  const DynShape* part = &shape;
  for (const std::int64_t i : path) {
    if (i < 0 || i >= part->elements().size())
      return detail::error("subshape: path {} is not in {}, since {} has no element {}", {path, shape, *part, i});
    part = &part->elements()[i];
  }
  return *part;
}

/// subshape(with_subshape(shape, path, part), path) == part.
constexpr Result<DynShape> with_subshape(const DynShape& shape, const ShapeIndex& path, const DynShape& part) {
  XSHAPE_RETURN_IF_ERROR(subshape(shape, path));
  return detail::replace_at(shape, path, 0, part);
}

/// The array without one of its dimensions. The layout keeps the order of the others, and all else.
constexpr Result<DynShape> delete_dimension(const DynShape& shape, std::int64_t dimension) {
  if (!shape.is_array()) return detail::error("delete_dimension: {} is not an array", {shape});
  if (dimension < 0 || dimension >= shape.rank())
    return detail::error("delete_dimension: {} has rank {}, so it has no dimension {}",
                         {shape, shape.rank(), dimension});
  Sizes dims = shape.dims();
  dims.erase(dimension);
  if (!shape.has_layout()) return shape.with_dims(dims).without_layout();
  DynLayout layout = shape.layout();
  Dims order;
  for (const std::int64_t each : layout.minor_to_major)
    if (each != dimension) order.push_back(each > dimension ? each - 1 : each);
  layout.minor_to_major = order;
  return shape.with_dims(dims).with_layout(layout);
}

/// Calls visit(part, path) for the shape and everything in it, each tuple before its elements.
template <class Visit>
constexpr void for_each_subshape(const DynShape& shape, Visit visit) {
  ShapeIndex path;
  detail::visit_subshapes(shape, path, visit);
}

/// How many arrays, tokens and opaque handles there are.
constexpr std::int64_t leaf_count(const DynShape& shape) {
  std::int64_t count = shape.is_tuple() ? 0 : 1;
  for (const DynShape& element : shape.elements()) count += leaf_count(element);
  return count;
}

namespace detail {

constexpr std::int64_t leaves_before(const DynShape& tuple, std::int64_t index) {
  std::int64_t count = 0;
  for (const DynShape& element : tuple.elements().first(index)) count += leaf_count(element);
  return count;
}

}  // namespace detail
}  // namespace xshape

// =============================================== xshape/core/dims.hpp ================================================
// Arithmetic on lists of dimension numbers.

#include <cstdint>

namespace xshape::detail {

/// {start, ..., end - 1}.
XSHAPE_NOINLINE constexpr Dims range(std::int64_t start, std::int64_t end) {
  Dims result;
  for (std::int64_t i = start; i < end; ++i) result.push_back(i);
  return result;
}

/// The dimensions below `rank` that are not in `dims`, in order.
XSHAPE_NOINLINE constexpr Dims complement(const Dims& dims, std::int64_t rank) {
  Dims result;
  for (std::int64_t i = 0; i < rank; ++i)
    if (!dims.contains(i)) result.push_back(i);
  return result;
}

constexpr bool is_permutation(const Dims& dims, std::int64_t rank) {
  return dims.size() == rank && complement(dims, rank).empty();
}

/// result[i] == values[positions[i]].
template <class T>
XSHAPE_NOINLINE constexpr SmallVector<T> permute(const SmallVector<T>& values, const Dims& positions) {
  SmallVector<T> result;
  for (const std::int64_t position : positions) result.push_back(values[position]);
  return result;
}

/// permute(permute(values, p), inverse_permutation(p)) == values.
constexpr Dims inverse_permutation(const Dims& permutation) {
  Dims result = permutation;
  for (std::int64_t i = 0; i < permutation.size(); ++i) result[permutation[i]] = i;
  return result;
}

template <class T>
XSHAPE_NOINLINE constexpr SmallVector<T> joined(SmallVector<T> first, const SmallVector<T>& second) {
  first.append(second);
  return first;
}

/// For the sizes of a valid shape, whose product fits unless one of them is 0; then it is 0.
constexpr std::int64_t product(const Dims& sizes) {
  std::uint64_t result = 1;
  for (const std::int64_t size : sizes) result *= static_cast<std::uint64_t>(size);
  return static_cast<std::int64_t>(result);
}

/// In elements, for the sizes of a valid shape.
XSHAPE_NOINLINE constexpr Dims row_major_strides(const Dims& sizes) {
  Dims strides = sizes;
  std::uint64_t stride = 1;
  for (std::int64_t i = sizes.size() - 1; i >= 0; --i) {
    strides[i] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(sizes[i]);
  }
  return strides;
}

/// Steps `index` to the next one in row-major order. After the last it gives false, and all zeros again.
constexpr bool advance(Dims& index, const Dims& sizes) {
  for (std::int64_t i = sizes.size() - 1; i >= 0; --i) {
    if (++index[i] < sizes[i]) return true;
    index[i] = 0;
  }
  return false;
}

}  // namespace xshape::detail

// ============================================= xshape/shape/validate.hpp =============================================
// What makes a shape valid, and how large a valid one is.

#include <cstdint>

namespace xshape {
namespace detail {

/// Whether an array keeps to the rank limit and its bytes can be counted in 64 bits. Sizes of 0 and `?` count as 1, so
/// that no product of some of the sizes overflows either.
constexpr bool is_within_limits(ElementType type, const Sizes& dims) {
  std::int64_t bytes = (info(type).bits + 7) / 8;
  const Dim* each = dims.data();
  for (std::int64_t i = 0; i < dims.count; ++i) {
    const std::int64_t size = each[i].code >= 0 ? each[i].code : each[i].size();
    if (size > 1 && multiply_overflows(bytes, size, bytes)) return false;
  }
  return dims.count <= max_rank;
}
constexpr bool is_within_limits(const DynShape& array) { return is_within_limits(array.element_type(), array.dims()); }

/// Why `is_within_limits` is false.
constexpr Error beyond_limits(const DynShape& array) {
  if (array.rank() > max_rank) return error("rank {} is above the limit of {}", {array.rank(), max_rank});
  return error("{} is too large: its size in bytes overflows 64 bits", {array});
}

constexpr Error nested_too_deep() { return error("tuples are nested more than {} deep", {max_tuple_depth}); }
constexpr Error too_many_elements() { return error("a tuple has more than {} elements in all", {max_tuple_elements}); }

constexpr Result<void> validate_layout(const DynShape& array, const DynLayout& layout) {
  if (!is_permutation(layout.minor_to_major, array.rank()))
    return error("layout {} is not a permutation of the {} dimensions of {}",
                 {layout.minor_to_major, array.rank(), array});
  if (layout.tiles.size() > max_rank) return error("the layout of {} has more than {} tiles", {array, max_rank});
  for (const Dims& tile : layout.tiles) {
    if (tile.empty() || tile.size() > max_rank)
      return error("a tile of {} has {} sizes, but needs 1 to {}", {array, tile.size(), max_rank});
    for (const std::int64_t size : tile)
      if (size < 1 && size != combine) return error("tile size {} of {} is not positive", {size, array});
    if (tile.back() == combine) return error("a tile of {} ends in *, which has nothing to merge into", {array});
  }
  if (layout.element_bits < 0) return error("element size {} of {} is negative", {layout.element_bits, array});
  if (layout.memory_space < 0) return error("memory space {} of {} is negative", {layout.memory_space, array});
  if (layout.tail_padding < 1) return error("tail padding {} of {} is not positive", {layout.tail_padding, array});
  return {};
}

/// `elements` counts the tuple elements seen so far.
constexpr Result<void> validate_at(const DynShape& shape, std::int64_t depth, std::int64_t& elements) {
  if (shape.is_array()) {
    if (!is_within_limits(shape)) return beyond_limits(shape);
    for (const Dim& size : shape.dims())
      if (size.has_decayed()) return error("a size of {} is a formula that is inexact or too long to hold", {shape});
    if (shape.has_default_layout() || !shape.has_layout()) return {};
    return validate_layout(shape, shape.layout());
  }
  if (!shape.is_tuple() && !shape.is_token() && !shape.is_opaque()) return error("the element type is invalid");
  if (shape.rank() != 0) return error("{} shapes have no dimensions", {shape.element_type()});
  if (!shape.has_default_layout()) return error("{} shapes have no layout", {shape.element_type()});
  if (shape.is_tuple() && depth >= max_tuple_depth) return nested_too_deep();
  elements += shape.elements().size();
  if (elements > max_tuple_elements) return too_many_elements();
  for (const DynShape& element : shape.elements()) XSHAPE_RETURN_IF_ERROR(validate_at(element, depth + 1, elements));
  return {};
}

/// The elements of all the arrays, or their bytes; -1 if that is unknown or overflows.
constexpr std::int64_t total_size(const DynShape& shape, bool in_bytes) {
  Checked total = 0;
  if (shape.is_array()) total = in_bytes ? byte_width(shape.element_type()) : 1;
  if (shape.dims().contains(0)) return 0;
  if (has_unbounded(shape.dims())) return -1;
  for (const Dim& dim : shape.dims()) total *= dim.size();
  for (const DynShape& element : shape.elements()) {
    const std::int64_t part = total_size(element, in_bytes);
    if (part < 0) return -1;
    total += part;
  }
  return total.overflowed ? -1 : total.value;
}

}  // namespace detail

/// The shapes that the readers and the rules give are valid; one made by hand may not be.
constexpr Result<void> validate(const DynShape& shape) {
  std::int64_t elements = 0;
  return detail::validate_at(shape, 0, elements);
}

/// Summed over a tuple. A bounded size counts as its bound. -1 if a `?` leaves it unknown, or if it overflows.
constexpr std::int64_t element_count(const DynShape& shape) { return detail::total_size(shape, false); }

/// Likewise in bytes, with whole bytes for each element and no padding. `stored_byte_size` heeds the layout.
constexpr std::int64_t byte_size(const DynShape& shape) { return detail::total_size(shape, true); }

}  // namespace xshape

// ============================================ xshape/typed/diagnostic.hpp ============================================
// Turns a rule's sentence into one compiler error.
//
// A function that refuses its arguments says, in its own body so that the compiler lists no other frame,
//
//     return Refuse{}.operator shape_error<sentence<Source>>*();
//
// Refuse has no such member, and the compiler says so, quoting the type and with it the sentence. The name of a
// conversion function is the one place where clang prints a long string whole, and g++ would print an alias of that
// type in place of it.

#include <cstddef>

namespace xshape {

template <std::size_t size>
struct Say {
  char text[size];
};

template <Say sentence>
struct shape_error;

namespace detail {

struct Refuse {};

template <class Source>
constexpr auto sentence_of() {
  constexpr std::size_t size = [] {
    const auto result = Source::get();
    return result.error().message().size();
  }();
  const auto result = Source::get();
  Say<size + 1> said{};
  // With the closing 0, or clang prints a sentence of 64 or 128 letters as numbers.
  for (std::size_t i = 0; i <= size; ++i) said.text[i] = result.error().message()[i];
  return said;
}

/// Source::get() is a constexpr function that gives a Result holding an error.
template <class Source>
inline constexpr auto sentence = sentence_of<Source>();

}  // namespace detail
}  // namespace xshape

// =========================================== xshape/shape/native_types.hpp ===========================================
// The C++ type of each element type, and the way back.

#include <cstdint>
#include <type_traits>

// A shape needs only the name of std::complex, and <complex> costs more to compile than all of <xshape/shapes.hpp>.
#if defined(__GLIBCXX__) && !_GLIBCXX_INLINE_VERSION
namespace std {  // NOLINT(cert-dcl58-cpp)
template <class>
class complex;
}
#else
#include <complex>
#endif

namespace xshape {

/// A float narrower than f32; defined with the tensors.
template <ElementType type>
class NarrowFloat;

/// An element type that shapes can have and tensors cannot.
template <ElementType type>
struct ShapeOnly;

using pred = bool;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;
using c64 = std::complex<float>;
using c128 = std::complex<double>;
using f16 = NarrowFloat<ElementType::f16>;
using bf16 = NarrowFloat<ElementType::bf16>;
using f8e5m2 = NarrowFloat<ElementType::f8e5m2>;
using f8e4m3fn = NarrowFloat<ElementType::f8e4m3fn>;
using s1 = ShapeOnly<ElementType::s1>;
using s2 = ShapeOnly<ElementType::s2>;
using s4 = ShapeOnly<ElementType::s4>;
using u1 = ShapeOnly<ElementType::u1>;
using u2 = ShapeOnly<ElementType::u2>;
using u4 = ShapeOnly<ElementType::u4>;
using f4e2m1fn = ShapeOnly<ElementType::f4e2m1fn>;
using f6e2m3fn = ShapeOnly<ElementType::f6e2m3fn>;
using f6e3m2fn = ShapeOnly<ElementType::f6e3m2fn>;
using f8e3m4 = ShapeOnly<ElementType::f8e3m4>;
using f8e4m3 = ShapeOnly<ElementType::f8e4m3>;
using f8e4m3b11fnuz = ShapeOnly<ElementType::f8e4m3b11fnuz>;
using f8e4m3fnuz = ShapeOnly<ElementType::f8e4m3fnuz>;
using f8e5m2fnuz = ShapeOnly<ElementType::f8e5m2fnuz>;
using f8e8m0fnu = ShapeOnly<ElementType::f8e8m0fnu>;
using token = ShapeOnly<ElementType::token>;
using opaque = ShapeOnly<ElementType::opaque>;

namespace detail {

// clang-format off
template <ElementType type> struct Native { using Type = ShapeOnly<type>; };
template <> struct Native<ElementType::pred> { using Type = pred; };
template <> struct Native<ElementType::s8> { using Type = s8; };
template <> struct Native<ElementType::s16> { using Type = s16; };
template <> struct Native<ElementType::s32> { using Type = s32; };
template <> struct Native<ElementType::s64> { using Type = s64; };
template <> struct Native<ElementType::u8> { using Type = u8; };
template <> struct Native<ElementType::u16> { using Type = u16; };
template <> struct Native<ElementType::u32> { using Type = u32; };
template <> struct Native<ElementType::u64> { using Type = u64; };
template <> struct Native<ElementType::f32> { using Type = f32; };
template <> struct Native<ElementType::f64> { using Type = f64; };
template <> struct Native<ElementType::c64> { using Type = c64; };
template <> struct Native<ElementType::c128> { using Type = c128; };
template <> struct Native<ElementType::f16> { using Type = f16; };
template <> struct Native<ElementType::bf16> { using Type = bf16; };
template <> struct Native<ElementType::f8e5m2> { using Type = f8e5m2; };
template <> struct Native<ElementType::f8e4m3fn> { using Type = f8e4m3fn; };
// clang-format on

/// By size and sign, so that `long` and `long long` both have one.
template <class T>
constexpr ElementType integer_type() {
  if constexpr (std::is_integral_v<T>) {
    for (int i = 0; i < element_type_count; ++i)
      if (element_table[i].kind == (std::is_signed_v<T> ? signed_kind : unsigned_kind) &&
          element_table[i].bits == 8 * sizeof(T))
        return static_cast<ElementType>(i);
  }
  return ElementType::invalid;
}

}  // namespace detail

template <ElementType type>
using native_t = typename detail::Native<type>::Type;

// clang-format off
/// ElementType::invalid for a type that is no element type.
template <class T> inline constexpr ElementType element_type_of = detail::integer_type<T>();
template <class T> inline constexpr ElementType element_type_of<const T> = element_type_of<T>;
template <> inline constexpr ElementType element_type_of<pred> = ElementType::pred;
template <> inline constexpr ElementType element_type_of<f32> = ElementType::f32;
template <> inline constexpr ElementType element_type_of<f64> = ElementType::f64;
template <> inline constexpr ElementType element_type_of<c64> = ElementType::c64;
template <> inline constexpr ElementType element_type_of<c128> = ElementType::c128;
template <ElementType type> inline constexpr ElementType element_type_of<NarrowFloat<type>> = type;
template <ElementType type> inline constexpr ElementType element_type_of<ShapeOnly<type>> = type;
// clang-format on

template <class T>
concept element = element_type_of<T> != ElementType::invalid;

}  // namespace xshape

// ============================================== xshape/typed/layout.hpp ==============================================
// Layouts as types.

#include <cstdint>
#include <type_traits>

namespace xshape {

/// One level of tiling. A size may be `combine`.
template <std::int64_t... sizes>
struct Tile {
  constexpr operator Dims() const { return {sizes...}; }
};

template <std::int64_t... minor_to_major>
struct Layout;

namespace detail {

template <class Order, std::int64_t element_bits, std::int64_t memory_space, std::int64_t tail_padding, class... Tiles>
struct FullLayout;

/// Each layout has one type: a plain Layout where the other fields have their defaults.
template <class Order, std::int64_t bits, std::int64_t space, std::int64_t tail, class... Tiles>
using layout_t = std::conditional_t<bits == 0 && space == 0 && tail == 1 && sizeof...(Tiles) == 0, Order,
                                    FullLayout<Order, bits, space, tail, Tiles...>>;

template <std::int64_t... order, std::int64_t bits, std::int64_t space, std::int64_t tail, class... Tiles>
struct FullLayout<Layout<order...>, bits, space, tail, Tiles...> {
  template <class... NewTiles>
  using with_tiles = layout_t<Layout<order...>, bits, space, tail, NewTiles...>;
  template <std::int64_t element_bits>
  using with_element_bits = layout_t<Layout<order...>, element_bits, space, tail, Tiles...>;
  template <std::int64_t memory_space>
  using with_memory_space = layout_t<Layout<order...>, bits, memory_space, tail, Tiles...>;
  template <std::int64_t tail_padding>
  using with_tail_padding = layout_t<Layout<order...>, bits, space, tail_padding, Tiles...>;

  constexpr operator DynLayout() const {
    DynLayout layout{{order...}, {}, bits, space, tail};
    (layout.tiles.push_back(Tiles{}.operator Dims()), ...);
    return layout;
  }
};

}  // namespace detail

/// The dimensions from the one that varies fastest in memory to the slowest: Layout<1, 0> is a row-major matrix.
template <std::int64_t... minor_to_major>
struct Layout : detail::FullLayout<Layout<minor_to_major...>, 0, 0, 1> {};

}  // namespace xshape

// ============================================== xshape/typed/shape.hpp ===============================================
// Shapes as types.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

// Defined in bridge.hpp.
template <class Source>
constexpr auto expand_or_refuse();
template <class Array, class NewLayout>
struct WithLayout;
template <class Array, std::int64_t dimension>
struct WithoutDimension;

template <std::size_t i, class T>
struct Numbered {
  using Type = T;
};
template <class Numbers, class... Types>
struct AllNumbered;
template <std::size_t... i, class... Types>
struct AllNumbered<std::index_sequence<i...>, Types...> : Numbered<i, Types>... {};

template <std::size_t i, class T>
Numbered<i, T> numbered(const Numbered<i, T>*);
template <std::size_t i>
indexable::NoMembers numbered(...);

/// With no recursion, so that to ask for each of many costs no more than in proportion.
template <std::size_t i, class... Types>
struct Nth : decltype(numbered<i>(static_cast<AllNumbered<std::index_sequence_for<Types...>, Types...>*>(nullptr))) {};
template <class First, class... Rest>
struct Nth<0, First, Rest...> {
  using Type = First;
};
template <class First, class Second, class... Rest>
struct Nth<1, First, Second, Rest...> {
  using Type = Second;
};
template <std::size_t i, class... Types>
using nth_t = typename Nth<i, Types...>::Type;

}  // namespace detail

/// A row-major array. Its functions are DynShape's, and it converts to one, so whatever takes a DynShape takes it.
template <class T, Dim... sizes>
struct Shape : detail::indexable::Members<Shape<T, sizes...>> {
  static_assert(element<T>, "the first argument of Shape must be an element type, such as f32, s32 or pred");
  static_assert(!(sizes.has_decayed() || ...),
                "a size is a formula that is inexact or too long to hold; write xs::dyn if that is meant");

  using value_type = T;

  template <class NewLayout>
  using with_layout = decltype(detail::expand_or_refuse<detail::WithLayout<Shape, NewLayout>>());
  template <class U>
  using with_element_type = Shape<U, sizes...>;
  template <std::int64_t dimension>
  using without_dimension = decltype(detail::expand_or_refuse<detail::WithoutDimension<Shape, dimension>>());

  static constexpr ElementType element_type() { return element_type_of<T>; }
  static constexpr std::int64_t rank() { return sizeof...(sizes); }
  static constexpr Sizes dims() { return {sizes...}; }
  static constexpr Dim dim(std::int64_t i) { return DynShape(Shape{}).dim(i); }
  static constexpr bool is_static() { return (sizes.is_static() && ...); }
  static constexpr DynLayout layout() { return DynLayout::row_major(rank()); }

  constexpr operator DynShape() const { return {element_type_of<T>, {sizes...}}; }
};

/// What `with_layout` gives for any layout but the default.
template <class RowMajor, class ItsLayout>
struct ShapeWithLayout : detail::indexable::Members<ShapeWithLayout<RowMajor, ItsLayout>> {
  using value_type = typename RowMajor::value_type;

  template <class NewLayout>
  using with_layout = typename RowMajor::template with_layout<NewLayout>;
  template <class U>
  using with_element_type = typename RowMajor::template with_element_type<U>;
  template <std::int64_t dimension>
  using without_dimension = decltype(detail::expand_or_refuse<detail::WithoutDimension<ShapeWithLayout, dimension>>());

  static constexpr ElementType element_type() { return RowMajor::element_type(); }
  static constexpr std::int64_t rank() { return RowMajor::rank(); }
  static constexpr Sizes dims() { return RowMajor::dims(); }
  static constexpr Dim dim(std::int64_t i) { return RowMajor::dim(i); }
  static constexpr bool is_static() { return RowMajor::is_static(); }
  static constexpr DynLayout layout() { return ItsLayout{}; }

  constexpr operator DynShape() const { return DynShape(RowMajor{}).with_layout(layout()); }
};

template <class... Shapes>
struct Tuple;

namespace detail {

template <class T>
inline constexpr bool is_static_array = false;
template <class T, Dim... sizes>
inline constexpr bool is_static_array<Shape<T, sizes...>> = true;
template <class RowMajor, class ItsLayout>
inline constexpr bool is_static_array<ShapeWithLayout<RowMajor, ItsLayout>> = true;

template <class T>
inline constexpr bool is_static_tuple = false;
template <class... Shapes>
inline constexpr bool is_static_tuple<Tuple<Shapes...>> = true;

}  // namespace detail

/// A Shape, with any layout.
template <class T>
concept static_array_shape = detail::is_static_array<std::remove_cvref_t<T>>;

/// A Shape or a Tuple. Its sizes may still be `dyn`.
template <class T>
concept static_shape = static_array_shape<T> || detail::is_static_tuple<std::remove_cvref_t<T>>;

template <class... Shapes>
struct Tuple {
  static_assert((static_shape<Shapes> && ...), "each member of a Tuple must be a Shape or a Tuple");

  static constexpr std::int64_t size() { return sizeof...(Shapes); }
  static constexpr bool is_static() { return (Shapes::is_static() && ...); }

  template <std::size_t i>
  static constexpr detail::nth_t<i, Shapes...> get() {
    return {};
  }

  constexpr operator DynShape() const {
    Vector<DynShape> elements;
    elements.reserve(size());
    static_cast<void>(std::initializer_list<const DynShape*>{&elements.push_back(Shapes{})...});
    return DynShape::tuple_of(detail::move(elements));
  }
};

namespace detail {

template <std::size_t i, std::size_t count>
struct NoSuchMember {
  static constexpr Result<void> get() {
    return error("get: a tuple of {} has no member {}; they are counted from 0", {count, i});
  }
};

}  // namespace detail

/// Member i of any tuple: of shapes, of traced values, or a std::tuple of tensors.
template <std::size_t i, class AnyTuple, std::size_t count = std::tuple_size<std::remove_cvref_t<AnyTuple>>::value>
constexpr decltype(auto) get(AnyTuple&& tuple) {
  if constexpr (i >= count) {
    return detail::Refuse{}.operator shape_error<detail::sentence<detail::NoSuchMember<i, count>>>*();
  } else if constexpr (requires { tuple.template get<i>(); }) {
    return std::forward<AnyTuple>(tuple).template get<i>();
  } else {
    using std::get;  // which is the more specialised
    return get<i>(std::forward<AnyTuple>(tuple));
  }
}

/// Exact, as for DynShape: each shape has one type.
template <static_shape Lhs, static_shape Rhs>
constexpr bool operator==(Lhs, Rhs) {
  return std::is_same_v<Lhs, Rhs>;
}

/// An error equals no shape.
template <class Outcome, class Other>
  requires std::is_base_of_v<Result<DynShape>, Outcome> && (static_shape<Other> || std::is_same_v<Other, DynShape>)
constexpr bool operator==(const Outcome& lhs, const Other& rhs) {
  return lhs.ok() && *lhs == DynShape(rhs);
}
template <class Outcome>
  requires std::is_base_of_v<Result<DynShape>, Outcome>
constexpr bool operator==(const Outcome& lhs, const Outcome& rhs) {
  return rhs.ok() && lhs == *rhs;
}

}  // namespace xshape

template <class... Shapes>
struct std::tuple_size<xshape::Tuple<Shapes...>> : std::integral_constant<std::size_t, sizeof...(Shapes)> {};

template <std::size_t i, class... Shapes>
struct std::tuple_element<i, xshape::Tuple<Shapes...>> {
  using type = xshape::detail::nth_t<i, Shapes...>;
};

// ============================================== xshape/typed/bridge.hpp ==============================================
// From values to types. A Source is a type whose `static constexpr Result<DynShape> get()` runs a rule; its answer is
// kept in a struct without heap memory, and that is expanded into a Shape or a Tuple.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace xshape::detail {

/// Most shapes fit in the first summary. Only a higher rank, a tuple or a layout makes the rule run again.
template <std::size_t capacity = 8>
struct Summary {
  bool ok = false;
  ElementType type = ElementType::invalid;
  bool row_major = true;
  std::size_t count = 0;  // of sizes, or of a tuple's members
  std::size_t parts = 0;  // of a tuple, at all depths
  Dim sizes[capacity]{};
};

/// The shape and all that is in it, level by level, so that the members of a tuple follow each other.
constexpr Vector<const DynShape*> parts_of(const DynShape& shape) {
  Vector<const DynShape*> parts{&shape};
  for (std::int64_t i = 0; i < parts.size(); ++i)
    for (const DynShape& member : parts[i]->elements()) parts.push_back(&member);
  return parts;
}

template <std::size_t capacity>
constexpr Summary<capacity> summarize(const DynShape& shape) {
  Summary<capacity> brief{true, shape.element_type(), shape.has_default_layout() || !shape.has_layout()};
  brief.count = static_cast<std::size_t>(shape.is_tuple() ? shape.elements().size() : shape.rank());
  const Dim* sizes = shape.dims().data();
  if (!shape.is_tuple())
    for (std::size_t i = 0; i < brief.count && i < capacity; ++i) brief.sizes[i] = sizes[i];
  return brief;
}

template <std::size_t capacity>
constexpr Summary<capacity> summarize(const Result<DynShape>& result) {
  if (!result.ok()) return {};
  Summary<capacity> brief = summarize<capacity>(*result);
  if (brief.type == ElementType::tuple) brief.parts = static_cast<std::size_t>(parts_of(*result).size());
  return brief;
}

template <class Source, std::size_t capacity = 8>
inline constexpr Summary<capacity> summary = summarize<capacity>(Source::get());

/// One more run of the rule serves all the parts of a tuple.
template <class Source>
struct TupleSummary {
  constexpr TupleSummary() {
    const Result<DynShape> whole = Source::get();
    std::size_t k = 0;
    std::size_t next = 1;
    for (const DynShape* part : parts_of(*whole)) {
      parts[k] = summarize<8>(*part);
      first_members[k++] = next;
      next += static_cast<std::size_t>(part->elements().size());
    }
  }

  Summary<> parts[summary<Source>.parts]{};
  std::size_t first_members[summary<Source>.parts]{};
};
template <class Source>
inline constexpr TupleSummary<Source> tuple_summary{};

/// A Source for part k of another.
template <class Source, std::size_t k>
struct PartOfTuple {
  static constexpr Result<DynShape> get() {
    const Result<DynShape> whole = Source::get();
    return *parts_of(*whole)[k];
  }
};
template <class Source, std::size_t k>
inline constexpr Summary<8> summary<PartOfTuple<Source, k>, 8> = tuple_summary<Source>.parts[k];

template <class Source, std::size_t i>
struct MemberOf {
  using Type = PartOfTuple<Source, 1 + i>;
};
template <class Source, std::size_t k, std::size_t i>
struct MemberOf<PartOfTuple<Source, k>, i> {
  using Type = PartOfTuple<Source, tuple_summary<Source>.first_members[k] + i>;
};

/// Layouts are rare, so each of their numbers is simply asked for.
template <class Source>
struct LayoutOf {
  template <class Read>
  static constexpr std::int64_t ask(Read read) {
    const Result<DynShape> shape = Source::get();
    const DynLayout layout = shape->layout();
    return read(layout);
  }
  static constexpr std::int64_t order(std::int64_t i) {
    return ask([i](const DynLayout& layout) { return layout.minor_to_major[i]; });
  }
  /// Of tile `t`: its size `i`, or its length for an `i` of -1.
  static constexpr std::int64_t tile(std::int64_t t, std::int64_t i) {
    return ask([t, i](const DynLayout& layout) { return i < 0 ? layout.tiles[t].size() : layout.tiles[t][i]; });
  }
  static constexpr std::int64_t tile_count = ask([](const DynLayout& layout) { return layout.tiles.size(); });
  static constexpr std::int64_t bits = ask([](const DynLayout& layout) { return layout.element_bits; });
  static constexpr std::int64_t space = ask([](const DynLayout& layout) { return layout.memory_space; });
  static constexpr std::int64_t tail = ask([](const DynLayout& layout) { return layout.tail_padding; });
};

template <class Read, std::size_t t, std::size_t... i>
auto expand_tile(std::index_sequence<i...>) -> Tile<Read::tile(t, i)...>;

template <class Read, std::size_t... i, std::size_t... t>
auto expand_layout(std::index_sequence<i...>, std::index_sequence<t...>)
    -> layout_t<Layout<Read::order(i)...>, Read::bits, Read::space, Read::tail,
                decltype(expand_tile<Read, t>(std::make_index_sequence<Read::tile(t, -1)>{}))...>;

template <class Source, class Indices = std::make_index_sequence<summary<Source>.count>,
          bool is_tuple = summary<Source>.type == ElementType::tuple, bool row_major = summary<Source>.row_major>
struct Expand;

/// The type of the shape that Source gives.
template <class Source>
using expand_t = typename Expand<Source>::Type;

template <class Source, std::size_t... i>
struct Expand<Source, std::index_sequence<i...>, false, true> {
  static constexpr std::size_t capacity = sizeof...(i) > 8 ? sizeof...(i) : 8;
  using Type = Shape<native_t<summary<Source>.type>, summary<Source, capacity>.sizes[i]...>;
};

template <class Source, class Indices>
struct Expand<Source, Indices, false, false> {
  using Read = LayoutOf<Source>;
  using Type = ShapeWithLayout<typename Expand<Source, Indices, false, true>::Type,
                               decltype(expand_layout<Read>(Indices{}, std::make_index_sequence<Read::tile_count>{}))>;
};

template <class Source, std::size_t... i, bool row_major>
struct Expand<Source, std::index_sequence<i...>, true, row_major> {
  using Type = Tuple<expand_t<typename MemberOf<Source, i>::Type>...>;
};

// clang remembers how a type was written, and an editor shows that. These write a result as a user would.
template <class T, int... sizes>
constexpr auto with_plain_numbers() {
  return Shape<T, sizes...>{};
}
template <class S>
constexpr auto as_users_write(S shape) {
  return shape;
}
#if defined(__clang__)
template <class T, Dim... sizes>
  requires((sizes.code >= 0 && sizes.code <= INT32_MAX) && ...)
constexpr auto as_users_write(Shape<T, sizes...>) {
  return with_plain_numbers<T, static_cast<int>(sizes.code)...>();
}
#endif

/// The shape that Source gives, or one compiler error.
template <class Source>
constexpr auto expand_or_refuse() {
  if constexpr (summary<Source>.ok) {
    return expand_t<Source>{};
  } else {
    Refuse{}.operator shape_error<sentence<Source>>*();
    return Shape<f32>{};  // or g++ adds that the alias names no type
  }
}

template <class Array, class NewLayout>
struct WithLayout {
  static constexpr Result<DynShape> get() {
    DynShape shape = DynShape(Array{}).with_layout(NewLayout{});
    XSHAPE_RETURN_IF_ERROR(validate(shape));
    return shape;
  }
};

template <class Array, std::int64_t dimension>
struct WithoutDimension {
  static constexpr Result<DynShape> get() { return delete_dimension(Array{}, dimension); }
};

}  // namespace xshape::detail

// ============================================= xshape/core/sameness.hpp ==============================================
// What `==` and `!=` give for whole arrays.

namespace xshape::detail {

/// A bool to everything but an op, which would take it for the elementwise answer that NumPy gives.
class Sameness {
 public:
  constexpr explicit Sameness(bool holds) : holds_(holds ? 1 : 0) {}

  constexpr operator bool() const { return holds_ != 0; }

  constexpr Sameness& operator=(bool holds) { return *this = Sameness(holds); }
  constexpr Sameness& operator&=(bool holds) { return *this = *this && holds; }
  constexpr Sameness& operator|=(bool holds) { return *this = *this || holds; }

  // Masks are combined with these, so they must not turn it into a number.
  constexpr Sameness operator!() const { return Sameness(holds_ == 0); }
  constexpr Sameness operator~() const { return !*this; }
  friend constexpr Sameness operator&(Sameness a, Sameness b) { return Sameness(a && b); }
  friend constexpr Sameness operator|(Sameness a, Sameness b) { return Sameness(a || b); }
  friend constexpr Sameness operator^(Sameness a, Sameness b) { return Sameness(a.holds_ != b.holds_); }

 private:
  int holds_;  // as printf takes a bool
};

}  // namespace xshape::detail

// ============================================= xshape/shape/bindings.hpp =============================================
// The values that names take in one call, learnt from the sizes that its arguments have.

#include <cstdint>
#include <string_view>

namespace xshape::detail {

/// Whether it has a named size, at any depth.
XSHAPE_NOINLINE constexpr bool has_names(const DynShape& shape) {
  for (const Dim& size : shape.dims())
    if (size.is_named()) return true;
  for (const DynShape& element : shape.elements())
    if (has_names(element)) return true;
  return false;
}

/// A value is a number, or while the compiler checks a signature, a formula in the arguments' own names.
class Bindings {
 public:
  /// The places that are no argument's: the result, and a shape that stands alone.
  static constexpr std::int64_t in_result = -1;
  static constexpr std::int64_t alone = -2;

  /// Errors call the arguments by `role`.
  constexpr explicit Bindings(const char* role = "operand") : role_(role) {}

  /// Argument number `place` was declared with the first shape, and has the second.
  constexpr Result<void> learn(const DynShape& declared, const DynShape& actual, std::int64_t place) {
    for (std::int64_t i = 0; i < declared.rank() && i < actual.rank(); ++i)
      if (declared.dims()[i].is_named()) XSHAPE_RETURN_IF_ERROR(learn(declared.dims()[i], actual.dims()[i], place));
    for (std::int64_t i = 0; i < declared.elements().size() && i < actual.elements().size(); ++i)
      XSHAPE_RETURN_IF_ERROR(learn(declared.elements()[i], actual.elements()[i], place));
    return {};
  }

  /// `dyn` and a bounded value tell nothing.
  constexpr Result<void> learn(const Dim& size, const Dim& value, std::int64_t place) {
    if (!value.is_static() && !value.is_named()) return {};
    if (const std::int64_t i = sizes_.index_of(size); i >= 0) {
      if (values_[i] == value) return {};
      if (place == places_[i]) return error("{} is both {} and {}{}", {size, values_[i], value, where(place)});
      return error("{} is {}{}, but {}{}", {size, values_[i], where(places_[i]), value, where(place)});
    }
    sizes_.push_back(size);
    values_.push_back(value);
    places_.push_back(place);
    for (std::int64_t i = 0; i < sizes_.size(); ++i)
      if (!is_one_name(sizes_[i].name())) XSHAPE_RETURN_IF_ERROR(solve(i));
    return {};
  }

  /// `dyn` for a named size that does not follow from what was learnt. Any other size stays as it is.
  constexpr Dim value_of(const Dim& size) const {
    if (!size.is_named()) return size;
    if (const std::int64_t i = sizes_.index_of(size); i >= 0) return values_[i];
    const Line line = line_of(size.formula(), sizes_.size());
    return line.unknown == dyn ? Dim::of(line.offset) : dyn;
  }

  constexpr Sizes value_of(Sizes sizes) const {
    for (Dim& size : sizes) size = value_of(size);
    return sizes;
  }

  constexpr DynShape value_of(const DynShape& shape) const {
    if (!has_names(shape)) return shape;
    if (!shape.has_layout() && shape.is_array()) return shape.with_dims(value_of(shape.dims())).without_layout();
    if (shape.is_array()) return shape.with_dims(value_of(shape.dims())).with_layout(shape.layout());
    Vector<DynShape> elements;
    for (const DynShape& element : shape.elements()) elements.push_back(value_of(element));
    return DynShape::tuple_of(detail::move(elements));
  }

 private:
  /// slope * unknown + offset. With more than one factor that has no value, or its square, the offset is not known.
  struct Line {
    Dim unknown = dyn;
    Formula slope{};
    Formula offset{};
  };

  constexpr Text where(std::int64_t place) const {
    if (place < 0) return place == alone ? "" : " in the result";
    return error(" in {} {}", {role_, place}).message();
  }

  /// What a formula that was learnt tells: from 2*h*d+1 = 129, that h*d is 64.
  struct Equation {
    Formula left;
    Formula value;
  };

  constexpr Equation equation(std::int64_t i) const {
    const Formula size = sizes_[i].formula();
    const std::int64_t times = size.common_divisor();
    return {(size - size.constant()) / times, (values_[i].formula() - size.constant()) / times};
  }

  /// It uses the value of each name, and of the first `count` sizes even where their names have none.
  XSHAPE_COLD constexpr Line line_of(Formula formula, std::int64_t count) const {
    // A value may have names too, which are not these. So until the end, the factor ~i stands for that of equation i.
    for (std::int64_t i = 0; i < count; ++i) {
      if (is_one_name(sizes_[i].name())) continue;
      const Equation known = equation(i);
      const Formula zero = known.left - Formula::named(format("~{}", i));
      if (known.value.is_known() && zero.is_known()) formula = formula.given(zero);
    }
    if (!formula.is_known()) return {dyn, 0, formula};

    Line line;
    for (const Term& term : formula.terms()) {
      Formula product = term.coefficient;
      Formula* sum = &line.offset;
      for (std::size_t i = 0; i < term.length; i = term.end_of(i) + 1) {
        const std::string_view factor = term.name_at(i);
        const Formula value = value_of_factor(factor, count);
        if (value.is_known()) {
          product = product * value;
        } else if (sum == &line.offset && (line.unknown == dyn || line.unknown == Dim(factor))) {
          line.unknown = Dim(factor);
          sum = &line.slope;
        } else {
          return {dyn, 0, Formula::unknown()};
        }
      }
      *sum = *sum + product;
    }
    return line;
  }

  constexpr Formula value_of_factor(std::string_view factor, std::int64_t count) const {
    if (factor[0] == '(') return value_of_quotient(Quotient(factor), count);
    if (std::int64_t i = 0; factor[0] == '~' && Scanner(factor.substr(1)).integer(i)) return equation(i).value;
    for (std::int64_t i = 0; i < sizes_.size(); ++i)
      if (sizes_[i].name() == factor) return values_[i].formula();
    return Formula::unknown();
  }

  /// From its dividend, or as H/4 follows from H/2.
  constexpr Formula value_of_quotient(const Quotient& sought, std::int64_t count) const {
    const Line line = line_of(sought.dividend, count);
    if (line.unknown == dyn && line.offset.is_known()) return rounded_down(line.offset, sought.divisor);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto [left, value] = equation(i);
      if (left.terms().size() != 1 || !left.terms()[0].is_one_quotient()) continue;
      const Quotient known(left.terms()[0].name_at(0));
      const Formula more = (sought.dividend - known.dividend) / known.divisor;
      if (more.is_number() && sought.divisor % known.divisor == 0)
        return rounded_down(value * left.terms()[0].coefficient + more, sought.divisor / known.divisor);
    }
    return Formula::unknown();
  }

  /// Checks formula i if its names have values, or gives one to the only factor that has none.
  XSHAPE_COLD constexpr Result<void> solve(std::int64_t i) {
    const Line line = line_of(sizes_[i].formula(), i);
    const Formula rest = values_[i].formula() - line.offset;
    if (!rest.is_known() || (line.slope.is_zero() && rest.is_zero())) return {};
    if (line.slope.is_zero())
      return error("{} is {}{}, but its names make it {}", {sizes_[i], values_[i], where(places_[i]), line.offset});
    const Dim solution = Dim::of(rest / line.slope);
    const bool is_fraction = line.slope.is_number() && rest.is_never_multiple_of(line.slope.constant());
    if (is_fraction || (solution == dyn && rest.is_number() && line.slope.is_number()))
      return error("{} is {}{}, which no size {} gives", {sizes_[i], values_[i], where(places_[i]), line.unknown});
    return learn(line.unknown, solution, places_[i]);
  }

  const char* role_;
  Sizes sizes_;  // names and formulas
  Sizes values_;
  Dims places_;
};

/// What one array tells of its own names.
constexpr Bindings bindings_of(const DynShape& declared, const DynShape& actual) {
  Bindings names;
  static_cast<void>(names.learn(declared, actual, 0));
  return names;
}

/// With `dyn` for each named size.
constexpr DynShape without_names(const DynShape& shape) { return Bindings().value_of(shape); }

/// Whether the name stands in one of its sizes.
constexpr bool mentions(const DynShape& shape, std::string_view name) {
  for (const Dim& size : shape.dims()) {
    for (Scanner in(size.name()); !in.at_end(); in.advance())
      if (in.word() == name) return true;
  }
  for (const DynShape& element : shape.elements())
    if (mentions(element, name)) return true;
  return false;
}

}  // namespace xshape::detail

// ============================================= xshape/shape/equality.hpp =============================================
// Comparing shapes while ignoring chosen parts of them, and hashing them.

#include <cstddef>
#include <cstdint>

namespace xshape {

/// With nothing set, `equal` is `==`.
struct Equality {
  bool ignore_layout = false;
  bool ignore_tiles = false;
  bool ignore_element_bits = false;
  bool ignore_memory_space = false;
  bool ignore_tail_padding = false;
  bool minor_to_major_only = false;  // the four above at once
  bool ignore_element_type = false;
  bool ignore_float_precision = false;
  bool ignore_dynamic_marks = false;  // 8 and <=8 are the same, and ? is the same as any size or name
};

namespace detail {

constexpr bool same_but_for_precision(ElementType a, ElementType b) {
  return a == b || (is_floating(a) && is_floating(b));
}

/// A name is the same only as itself and as `?`.
constexpr bool same_but_for_marks(const Dim& a, const Dim& b) {
  if (a.code != -1 && b.code != -1) return a.code == b.code || a.size() == b.size();
  return a == dyn || b == dyn || a == b;
}

constexpr bool equal_layouts(const DynLayout& a, const DynLayout& b, const Equality& options) {
  if (a.minor_to_major != b.minor_to_major) return false;
  if (options.minor_to_major_only) return true;
  return (options.ignore_tiles || a.tiles == b.tiles) &&
         (options.ignore_element_bits || a.element_bits == b.element_bits) &&
         (options.ignore_memory_space || a.memory_space == b.memory_space) &&
         (options.ignore_tail_padding || a.tail_padding == b.tail_padding);
}

constexpr std::uint64_t mix_hash(std::uint64_t state, std::int64_t value) {
  state = (state ^ static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
  return state ^ (state >> 32);
}

constexpr std::uint64_t mix_hash(std::uint64_t state, const DynShape& shape) {
  state = mix_hash(mix_hash(state, static_cast<std::int64_t>(shape.element_type())), shape.elements().size());
  for (const Dim& dim : shape.dims()) {
    state = mix_hash(state, dim.code);
    for (const char letter : dim.name()) state = mix_hash(state, letter);
  }
  for (const DynShape& element : shape.elements()) state = mix_hash(state, element);
  if (shape.has_default_layout()) return mix_hash(state, shape.rank());
  const DynLayout layout = shape.layout();
  for (const std::int64_t dimension : layout.minor_to_major) state = mix_hash(state, dimension);
  for (const Dims& tile : layout.tiles)
    for (const std::int64_t size : tile) state = mix_hash(state, size);
  return mix_hash(mix_hash(mix_hash(state, layout.element_bits), layout.memory_space), layout.tail_padding);
}

}  // namespace detail

constexpr bool equal(const DynShape& a, const DynShape& b, const Equality& options = {}) {
  if (!a.is_array() || !b.is_array()) {
    if (a.element_type() != b.element_type() || a.elements().size() != b.elements().size()) return false;
    for (std::int64_t i = 0; i < a.elements().size(); ++i)
      if (!equal(a.elements()[i], b.elements()[i], options)) return false;
    return true;
  }
  const bool types_agree = options.ignore_float_precision
                               ? detail::same_but_for_precision(a.element_type(), b.element_type())
                               : a.element_type() == b.element_type();
  if (!(types_agree || options.ignore_element_type) || a.rank() != b.rank()) return false;
  for (std::int64_t i = 0; i < a.rank(); ++i)
    if (options.ignore_dynamic_marks ? !detail::same_but_for_marks(a.dims()[i], b.dims()[i])
                                     : a.dims()[i] != b.dims()[i])
      return false;
  if (options.ignore_layout || (a.has_default_layout() && b.has_default_layout())) return true;
  return a.has_layout() == b.has_layout() && detail::equal_layouts(a.layout(), b.layout(), options);
}

/// Equal but for layouts and dynamic marks: whether a value of one shape can stand for a value of the other.
constexpr bool compatible(const DynShape& a, const DynShape& b) {
  return equal(a, b, {.ignore_layout = true, .ignore_dynamic_marks = true});
}

/// a == b implies hash(a) == hash(b).
constexpr std::size_t hash(const DynShape& shape) { return static_cast<std::size_t>(detail::mix_hash(0, shape)); }

}  // namespace xshape

/// <string_view> declares the primary template.
template <>
struct std::hash<xshape::DynShape> {
  constexpr std::size_t operator()(const xshape::DynShape& shape) const { return xshape::hash(shape); }
};

// ========================================== xshape/shape/program_shape.hpp ===========================================
// The signature of a computation.

namespace xshape {

struct ProgramShape {
  Vector<DynShape> parameters{};
  DynShape result{};
  Vector<Text> parameter_names{};  // may be shorter than `parameters`
  Vector<Text> result_names{};     // of the result's arrays, depth first; empty if they have none

  friend constexpr bool operator==(const ProgramShape&, const ProgramShape&) = default;
};

}  // namespace xshape

// ============================================== xshape/infer/checks.hpp ==============================================
// Constraints and messages that several rules share. `op` is always the name that a message starts with.

#include <cstdint>

namespace xshape::detail::rules {

using Shapes = Span<const DynShape>;

struct NamedShape {
  const char* role;
  const DynShape& shape;
};

constexpr Error not_an_array(const char* op, const char* role, const DynShape& shape) {
  return error("{}: {} {} is not an array", {op, role, shape});
}

constexpr Error prefixed(const char* op, const Error& cause) { return error("{}: {}", {op, cause.message()}); }

/// The last step of a rule whose result may be larger than its operands.
constexpr Result<DynShape> array_result(const char* op, ElementType type, const Sizes& dims) {
  if (!is_within_limits(type, dims)) return prefixed(op, beyond_limits({type, dims}));
  return {InPlace{}, type, dims};
}

constexpr Result<DynShape> tuple_result(const char* op, Shapes elements) {
  if (elements.size() > max_tuple_elements) return prefixed(op, too_many_elements());
  std::int64_t count = elements.size();
  Vector<DynShape> results;
  results.reserve(elements.size());
  for (const DynShape& element : elements) {
    const Result<void> valid = validate_at(element, 1, count);
    if (!valid) return prefixed(op, valid.error());
    results.push_back(element.with_default_layout());
  }
  return DynShape::tuple_of(detail::move(results));
}

/// A variadic op gives a tuple only if it has several results.
constexpr Result<DynShape> one_or_tuple(const char* op, Shapes results) {
  if (results.size() == 1) return array_result(op, results[0].element_type(), results[0].dims());
  return tuple_result(op, results);
}

// Element types

/// Orders types as XLA does: complex before real, then by range, by precision, by width and by sign.
constexpr int precision_rank(ElementType type) {
  const ElementInfo& real = info(real_type(type));
  int largest_exponent = real.exponent_bits == 0 ? 0 : 1 << (real.exponent_bits - 1);
  if (type == ElementType::f8e4m3fn || (real.kind == float_kind && real.bits < 8)) ++largest_exponent;  // no infinity
  if (type == ElementType::f8e4m3b11fnuz) largest_exponent = 5;
  const int width = real.kind == pred_kind ? 0 : 2 * real.bits + (real.kind == signed_kind ? 1 : 0);
  return (is_complex(type) ? 1 << 28 : 0) + (largest_exponent << 16) + (real.mantissa_bits << 8) + width;
}

constexpr ElementType wider_type(ElementType a, ElementType b) {
  return a == b || precision_rank(a) >= precision_rank(b) ? a : b;
}

constexpr Error types_differ(const char* op, const char* role, const DynShape& shape, const char* other_role,
                             const DynShape& other) {
  return error("{}: {} {} and {} {} have different element types; convert one of them",
               {op, role, shape, other_role, other});
}

constexpr Error wrong_kind(const char* op, const char* role, const DynShape& shape, Kinds kinds) {
  const char* wanted = "numeric";
  if (kinds == float_kind) wanted = "floating-point";
  if (kinds == complex_kind) wanted = "complex";
  if (kinds == integer_kinds) wanted = "integer";
  if (kinds == logical_kinds) wanted = "pred or integer";
  if (kinds == real_number_kinds) wanted = "integer or floating-point";
  if (kinds == inexact_kinds) wanted = "floating-point or complex";
  if (kinds == (signed_kind | inexact_kinds)) wanted = "signed integer, floating-point or complex";
  if (!shape.is_array()) return not_an_array(op, role, shape);
  return error("{}: {} {} must have {} elements", {op, role, shape, wanted});
}

// Sizes

/// What is known of two sizes that must be equal: `?` yields to anything, and a known size to a bound.
constexpr Dim merged(const Dim& a, const Dim& b) { return a == dyn || b.is_bounded() ? b : a; }

/// For sizes that must be equal, where XLA keeps the first: a `?` among them takes the other's name.
constexpr void adopt_names(Sizes& sizes, const Sizes& others) {
  for (std::int64_t i = 0; i < sizes.count && i < others.count; ++i)
    if (others[i].is_named() && sizes[i] == dyn) sizes[i] = others[i];
}

/// Of arrays of the same sizes.
constexpr Sizes common_sizes(Shapes operands) {
  Sizes sizes = operands[0].dims();
  for (const DynShape& operand : operands.subspan(1)) adopt_names(sizes, operand.dims());
  return sizes;
}

/// `size`, as dynamic as `model`.
constexpr Dim marked_like(const Dim& model, std::int64_t size) {
  if (model.is_static()) return size;
  return model.is_bounded() ? bounded(size) : dyn;
}

/// The formula of a size, or its bound.
constexpr Formula largest(const Dim& size) { return (size.is_bounded() ? Dim(size.size()) : size).formula(); }

/// Whether a dimension cannot hold `part` elements, whatever its names stand for.
constexpr bool exceeds(const Dim& part, const Dim& whole) {
  if (part.code != -1 && whole.code != -1) return part.size() > whole.size();
  if (part == dyn || whole == dyn) return false;
  return (largest(whole) - largest(part)).is_negative();
}
constexpr bool exceeds(std::int64_t size, const Dim& whole) {
  return whole.code == -1 ? size > 0 && exceeds(Dim(size), whole) : size > whole.size();
}

/// Whether the size can be a multiple of `count`, which is positive.
constexpr bool divides(std::int64_t count, const Dim& size) {
  if (size.is_named()) return count == 1 || !size.formula().is_never_multiple_of(count);
  return size == dyn || size.size() % count == 0;
}

constexpr Error sizes_differ(const char* op, const char* role, const DynShape& shape, std::int64_t dimension,
                             const char* other_role, const DynShape& other, std::int64_t other_dimension) {
  const Dim& size = shape.dims()[dimension];
  const Dim& other_size = other.dims()[other_dimension];
  if (size.is_named() || other_size.is_named())
    return error("{}: {} dimension {} is {}, but {} dimension {} is {}",
                 {op, shape, dimension, size, other, other_dimension, other_size});
  return error("{}: {} {} dimension {} has size {}, but {} {} dimension {} has size {}",
               {op, role, shape, dimension, size, other_role, other, other_dimension, other_size});
}

constexpr Error ranks_differ(const char* op, const char* role, const DynShape& shape, const char* other_role,
                             const DynShape& other) {
  return error("{}: {} {} has rank {}, but {} {} has rank {}",
               {op, role, shape, shape.rank(), other_role, other, other.rank()});
}

constexpr Result<void> check_same_sizes(const char* op, const char* role, const DynShape& shape, const char* other_role,
                                        const DynShape& other) {
  if (shape.rank() != other.rank()) return ranks_differ(op, role, shape, other_role, other);
  for (std::int64_t i = 0; i < shape.rank(); ++i)
    if (!same_but_for_marks(shape.dims()[i], other.dims()[i]))
      return sizes_differ(op, role, shape, i, other_role, other, i);
  return {};
}

constexpr Result<void> check_arrays(const char* op, Shapes operands, const char* role = "operand") {
  if (operands.empty()) return error("{}: needs at least one {}", {op, role});
  for (const DynShape& operand : operands)
    if (!operand.is_array()) return not_an_array(op, role, operand);
  return {};
}

/// At least one array, and all of the same sizes.
constexpr Result<void> check_alike(const char* op, Shapes operands, const char* role = "operand") {
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands, role));
  for (const DynShape& operand : operands.subspan(1))
    if (operand.rank() != operands[0].rank()) return ranks_differ(op, role, operands[0], role, operand);
  for (std::int64_t i = 0; i < operands[0].rank(); ++i) {
    const DynShape* model = operands.data();  // the first, until a name has taken the place of its `?`
    for (const DynShape& operand : operands.subspan(1)) {
      if (!same_but_for_marks(model->dims()[i], operand.dims()[i]))
        return sizes_differ(op, role, *model, i, role, operand, i);
      if (operand.dims()[i].is_named()) model = &operand;
    }
  }
  return {};
}

// Dimension numbers

constexpr bool has_dimension(const DynShape& shape, std::int64_t dimension) {
  return dimension >= 0 && dimension < shape.rank();
}

constexpr Error no_such_dimension(const char* op, const DynShape& shape, std::int64_t dimension) {
  return error("{}: {} has rank {}, so it has no dimension {}", {op, shape, shape.rank(), dimension});
}

/// A set of dimensions is a word, since no rank is above 64. It is empty for a dimension that `rank` does not have.
constexpr std::uint64_t dimension_bit(std::int64_t dimension, std::int64_t rank) {
  return dimension >= 0 && dimension < rank && dimension < max_rank ? std::uint64_t{1} << dimension : 0;
}

/// Whether each is below `rank`, and none is negative or repeated.
constexpr bool are_dimensions(const Dims& list, std::int64_t rank) {
  const std::int64_t* each = list.data();
  for (std::int64_t i = 0; i < list.count; ++i) {
    if (each[i] < 0 || each[i] >= rank) return false;
    for (std::int64_t j = 0; j < i; ++j)
      if (each[j] == each[i]) return false;
  }
  return true;
}

/// Why `are_dimensions` is false. `owner` says whose dimensions they are.
constexpr Error bad_dimensions(const char* op, const char* name, const Dims& list, std::int64_t rank, Quoted owner) {
  std::int64_t repeated = 0;
  for (std::int64_t i = 0; i < list.size(); ++i) {
    if (list[i] < 0 || list[i] >= rank)
      return error("{}: {} {} names dimension {}, but {} has rank {}", {op, name, list, list[i], owner, rank});
    repeated = list[i];
    if (list.index_of(repeated) < i) break;
  }
  return error("{}: {} {} names dimension {} of {} twice", {op, name, list, repeated, owner});
}

constexpr bool is_increasing(const Dims& list) {
  for (std::int64_t i = 1; i < list.size(); ++i)
    if (list[i - 1] >= list[i]) return false;
  return true;
}

constexpr Error not_increasing(const char* op, const char* name, const Dims& list) {
  return error("{}: {} {} must be in increasing order", {op, name, list});
}

/// For a list that needs one entry for each dimension of `shape`.
constexpr Error wrong_length(const char* op, const char* name, const Dims& list, const DynShape& shape) {
  return error("{}: {} {} has length {}, but {} has rank {}", {op, name, list, list.size(), shape, shape.rank()});
}

// Called computations

constexpr Error wrong_parameter_count(const char* op, const char* role, const ProgramShape& callee,
                                      std::int64_t count) {
  return error("{}: the parameter count of the {} is {}, but must be {}", {op, role, callee.parameters.size(), count});
}

/// Whether parameter `number` can receive one element of `array` at a time.
constexpr bool takes_element(const ProgramShape& callee, std::int64_t number, const DynShape& array) {
  const DynShape& parameter = callee.parameters[number];
  return parameter.is_scalar() && same_but_for_precision(parameter.element_type(), array.element_type());
}

/// Why `takes_element` is false.
constexpr Error wrong_parameter(const char* op, const char* role, const ProgramShape& callee, std::int64_t number,
                                const DynShape& array) {
  return error("{}: parameter {} of the {} is {}, but must be {}[] to take an element of {}",
               {op, number, role, callee.parameters[number], array.element_type(), array});
}

constexpr bool is_scalar_of(const DynShape& shape, ElementType type) {
  return shape.element_type() == type && shape.rank() == 0;
}

constexpr Result<void> check_gives_pred(const char* op, const char* role, const ProgramShape& callee) {
  if (is_scalar_of(callee.result, ElementType::pred)) return {};
  return error("{}: the {} gives {}, but must give pred[]", {op, role, callee.result});
}

}  // namespace xshape::detail::rules

// ============================================== xshape/infer/opcode.hpp ==============================================
// The opcodes, and the one table of what is known of each.

#include <cstdint>
#include <string_view>

namespace xshape {

/// HLO's names in snake_case; `bit_` or `_loop` is added where that is a C++ keyword.
enum class Opcode : std::uint8_t {
  // clang-format off
  abs, acos, acosh, asin, asinh, atanh, cbrt, ceil, cosh, cosine, count_leading_zeros, erf, exponential,
  exponential_minus_one, floor, imag, is_finite, log, log_plus_one, logistic, negate, bit_not, popcnt, real,
  round_nearest_afz, round_nearest_even, rsqrt, sign, sine, sinh, sqrt, tan, tanh,

  add, bit_and, atan2, complex, divide, maximum, minimum, mulhi, multiply, bit_or, power, remainder, shift_left,
  shift_right_arithmetic, shift_right_logical, subtract, bit_xor,

  clamp, compare, convert, reduce_precision, select,

  after_all, all_gather, all_reduce, all_to_all, batch_norm_grad, batch_norm_inference, batch_norm_training, bitcast,
  bitcast_convert, broadcast, call, cholesky, collective_permute, concatenate, conditional, constant, convolution,
  copy, custom_call, dot, dynamic_slice, dynamic_update_slice, fft, fusion, gather, get_dimension_size,
  get_tuple_element, infeed, iota, map, opt_barrier, outfeed, pad, parameter, partition_id, reduce, reduce_scatter,
  reduce_window, replica_id, reshape, reverse, rng_bit_generator, scatter, select_and_scatter, set_dimension_size,
  slice, sort, topk, transpose, triangular_solve, tuple, while_loop,
  atan, exp2, log2,  // A new one comes last, so that the others keep their numbers.
  // clang-format on
};

namespace detail {

enum class Key : std::uint8_t {
  // clang-format off
  none,

  // Attributes under their names in HLO text. A compound one (window, dim_labels, slice, padding, replica_groups) keeps
  // its first field here. Called computations are listed in the order that an instruction keeps them in.
  algorithm, backend_config, batch_group_count, body, branch_computations, calls, collapsed_slice_dims, condition,
  custom_call_target, dim_labels, dimensions, direction, dynamic_slice_sizes, epsilon, exponent_bits,
  feature_group_count, feature_index, fft_length, fft_type, index, index_vector_dim, input_batching_dims,
  inserted_window_dims, iota_dimension, is_stable, k, kind, largest, left_side, lhs_batch_dims, lhs_contracting_dims,
  lower, mantissa_bits, offset_dims, operand_batching_dims, padding, replica_groups, rhs_batch_dims,
  rhs_contracting_dims, scatter, scatter_dims_to_operand_dims, scatter_indices_batching_dims, select, slice,
  slice_sizes, source_target_pairs, start_index_map, start_indices_batching_dims, to_apply, transpose_a, type,
  unit_diagonal, update_window_dims, window,

  // The other fields of the compound attributes.
  window_strides, window_padding_low, window_padding_high, window_base_dilation, window_dilation, window_reversal,
  input_feature, input_spatial, kernel_input_feature, kernel_output_feature, kernel_spatial, output_batch,
  output_feature, output_spatial, slice_limits, slice_strides, padding_high, padding_interior, replica_group_size,

  // Only a builder sets this one: where a binary op's operand of lower rank lies in the other.
  broadcast_dimensions,
  // A Meaning.
  meaning,
  // Of a derivative that waits for its sizes: its kind, and the arguments that it is by.
  derivative, by_arguments,
  // In a plan: the bits of a small literal, or else its address.
  literal,
  // On tensors: a call to LAPACK as numbers, since its text would need the heap.
  routine,
  // clang-format on
};

/// The function that an instruction stands for, where there is more to know of it than its ops tell: a quicker way to
/// run it, or its true derivative. The instruction gives the right values without.
enum class Meaning : std::uint8_t { none, relu, stop_gradient, solve, det, pinv, lstsq };

/// Every unary op shares one rule, and so does every binary op. The other elementwise ops have their own.
enum class Family : std::uint8_t { unary, binary, elementwise, other };

inline constexpr int variadic = -1;

struct OpInfo {
  Opcode opcode;
  const char* name;
  int arity;
  Family family;
  Kinds operand_kinds;  // for the unary and binary rules
  Key keys[7]{};
};

/// Indexed by Opcode.
inline constexpr OpInfo op_table[] = {
    // clang-format off
    {Opcode::abs, "abs", 1, Family::unary, Kinds(signed_kind | inexact_kinds)},
    {Opcode::acos, "acos", 1, Family::unary, inexact_kinds},
    {Opcode::acosh, "acosh", 1, Family::unary, inexact_kinds},
    {Opcode::asin, "asin", 1, Family::unary, inexact_kinds},
    {Opcode::asinh, "asinh", 1, Family::unary, inexact_kinds},
    {Opcode::atanh, "atanh", 1, Family::unary, inexact_kinds},
    {Opcode::cbrt, "cbrt", 1, Family::unary, float_kind},
    {Opcode::ceil, "ceil", 1, Family::unary, float_kind},
    {Opcode::cosh, "cosh", 1, Family::unary, inexact_kinds},
    {Opcode::cosine, "cosine", 1, Family::unary, inexact_kinds},
    {Opcode::count_leading_zeros, "count-leading-zeros", 1, Family::unary, integer_kinds},
    {Opcode::erf, "erf", 1, Family::unary, float_kind},
    {Opcode::exponential, "exponential", 1, Family::unary, inexact_kinds},
    {Opcode::exponential_minus_one, "exponential-minus-one", 1, Family::unary, inexact_kinds},
    {Opcode::floor, "floor", 1, Family::unary, float_kind},
    {Opcode::imag, "imag", 1, Family::unary, inexact_kinds},
    {Opcode::is_finite, "is-finite", 1, Family::unary, float_kind},
    {Opcode::log, "log", 1, Family::unary, inexact_kinds},
    {Opcode::log_plus_one, "log-plus-one", 1, Family::unary, inexact_kinds},
    {Opcode::logistic, "logistic", 1, Family::unary, inexact_kinds},
    {Opcode::negate, "negate", 1, Family::unary, number_kinds},
    {Opcode::bit_not, "not", 1, Family::unary, logical_kinds},
    {Opcode::popcnt, "popcnt", 1, Family::unary, integer_kinds},
    {Opcode::real, "real", 1, Family::unary, inexact_kinds},
    {Opcode::round_nearest_afz, "round-nearest-afz", 1, Family::unary, float_kind},
    {Opcode::round_nearest_even, "round-nearest-even", 1, Family::unary, float_kind},
    {Opcode::rsqrt, "rsqrt", 1, Family::unary, inexact_kinds},
    {Opcode::sign, "sign", 1, Family::unary, Kinds(signed_kind | inexact_kinds)},
    {Opcode::sine, "sine", 1, Family::unary, inexact_kinds},
    {Opcode::sinh, "sinh", 1, Family::unary, inexact_kinds},
    {Opcode::sqrt, "sqrt", 1, Family::unary, inexact_kinds},
    {Opcode::tan, "tan", 1, Family::unary, inexact_kinds},
    {Opcode::tanh, "tanh", 1, Family::unary, inexact_kinds},
    {Opcode::add, "add", 2, Family::binary, all_kinds},
    {Opcode::bit_and, "and", 2, Family::binary, logical_kinds},
    {Opcode::atan2, "atan2", 2, Family::binary, inexact_kinds},
    {Opcode::complex, "complex", 2, Family::binary, float_kind},
    {Opcode::divide, "divide", 2, Family::binary, number_kinds},
    {Opcode::maximum, "maximum", 2, Family::binary, all_kinds},
    {Opcode::minimum, "minimum", 2, Family::binary, all_kinds},
    {Opcode::mulhi, "mulhi", 2, Family::binary, integer_kinds},
    {Opcode::multiply, "multiply", 2, Family::binary, all_kinds},
    {Opcode::bit_or, "or", 2, Family::binary, logical_kinds},
    {Opcode::power, "power", 2, Family::binary, number_kinds},
    {Opcode::remainder, "remainder", 2, Family::binary, number_kinds},
    {Opcode::shift_left, "shift-left", 2, Family::binary, integer_kinds},
    {Opcode::shift_right_arithmetic, "shift-right-arithmetic", 2, Family::binary, integer_kinds},
    {Opcode::shift_right_logical, "shift-right-logical", 2, Family::binary, integer_kinds},
    {Opcode::subtract, "subtract", 2, Family::binary, number_kinds},
    {Opcode::bit_xor, "xor", 2, Family::binary, logical_kinds},
    {Opcode::clamp, "clamp", 3, Family::elementwise, all_kinds},
    {Opcode::compare, "compare", 2, Family::elementwise, all_kinds, {Key::direction, Key::type}},
    {Opcode::convert, "convert", 1, Family::elementwise, all_kinds},
    {Opcode::reduce_precision, "reduce-precision", 1, Family::elementwise, all_kinds, {Key::exponent_bits,
     Key::mantissa_bits}},
    {Opcode::select, "select", 3, Family::elementwise, all_kinds},
    {Opcode::after_all, "after-all", variadic, Family::other, all_kinds},
    {Opcode::all_gather, "all-gather", variadic, Family::other, all_kinds, {Key::replica_groups, Key::dimensions}},
    {Opcode::all_reduce, "all-reduce", variadic, Family::other, all_kinds, {Key::replica_groups, Key::to_apply}},
    {Opcode::all_to_all, "all-to-all", variadic, Family::other, all_kinds, {Key::replica_groups, Key::dimensions}},
    {Opcode::batch_norm_grad, "batch-norm-grad", 5, Family::other, all_kinds, {Key::epsilon, Key::feature_index}},
    {Opcode::batch_norm_inference, "batch-norm-inference", 5, Family::other, all_kinds, {Key::epsilon,
     Key::feature_index}},
    {Opcode::batch_norm_training, "batch-norm-training", 3, Family::other, all_kinds, {Key::epsilon,
     Key::feature_index}},
    {Opcode::bitcast, "bitcast", 1, Family::other, all_kinds},
    {Opcode::bitcast_convert, "bitcast-convert", 1, Family::other, all_kinds},
    {Opcode::broadcast, "broadcast", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::call, "call", variadic, Family::other, all_kinds, {Key::to_apply}},
    {Opcode::cholesky, "cholesky", 1, Family::other, all_kinds, {Key::lower}},
    {Opcode::collective_permute, "collective-permute", variadic, Family::other, all_kinds, {Key::source_target_pairs}},
    {Opcode::concatenate, "concatenate", variadic, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::conditional, "conditional", variadic, Family::other, all_kinds, {Key::branch_computations}},
    {Opcode::constant, "constant", 0, Family::other, all_kinds},
    {Opcode::convolution, "convolution", 2, Family::other, all_kinds, {Key::window, Key::dim_labels,
     Key::feature_group_count, Key::batch_group_count}},
    {Opcode::copy, "copy", 1, Family::other, all_kinds},
    {Opcode::custom_call, "custom-call", variadic, Family::other, all_kinds, {Key::custom_call_target,
     Key::backend_config}},
    {Opcode::dot, "dot", 2, Family::other, all_kinds, {Key::lhs_batch_dims, Key::lhs_contracting_dims,
     Key::rhs_batch_dims, Key::rhs_contracting_dims}},
    {Opcode::dynamic_slice, "dynamic-slice", variadic, Family::other, all_kinds, {Key::dynamic_slice_sizes}},
    {Opcode::dynamic_update_slice, "dynamic-update-slice", variadic, Family::other, all_kinds},
    {Opcode::fft, "fft", 1, Family::other, all_kinds, {Key::fft_type, Key::fft_length}},
    {Opcode::fusion, "fusion", variadic, Family::other, all_kinds, {Key::kind, Key::calls}},
    {Opcode::gather, "gather", 2, Family::other, all_kinds, {Key::offset_dims, Key::collapsed_slice_dims,
     Key::start_index_map, Key::operand_batching_dims, Key::start_indices_batching_dims, Key::index_vector_dim,
     Key::slice_sizes}},
    {Opcode::get_dimension_size, "get-dimension-size", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::get_tuple_element, "get-tuple-element", 1, Family::other, all_kinds, {Key::index}},
    {Opcode::infeed, "infeed", 1, Family::other, all_kinds},
    {Opcode::iota, "iota", 0, Family::other, all_kinds, {Key::iota_dimension}},
    {Opcode::map, "map", variadic, Family::other, all_kinds, {Key::dimensions, Key::to_apply}},
    {Opcode::opt_barrier, "opt-barrier", 1, Family::other, all_kinds},
    {Opcode::outfeed, "outfeed", 2, Family::other, all_kinds},
    {Opcode::pad, "pad", 2, Family::other, all_kinds, {Key::padding}},
    {Opcode::parameter, "parameter", 0, Family::other, all_kinds},
    {Opcode::partition_id, "partition-id", 0, Family::other, all_kinds},
    {Opcode::reduce, "reduce", variadic, Family::other, all_kinds, {Key::dimensions, Key::to_apply}},
    {Opcode::reduce_scatter, "reduce-scatter", variadic, Family::other, all_kinds, {Key::replica_groups,
     Key::dimensions, Key::to_apply}},
    {Opcode::reduce_window, "reduce-window", variadic, Family::other, all_kinds, {Key::window, Key::to_apply}},
    {Opcode::replica_id, "replica-id", 0, Family::other, all_kinds},
    {Opcode::reshape, "reshape", 1, Family::other, all_kinds},
    {Opcode::reverse, "reverse", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::rng_bit_generator, "rng-bit-generator", 1, Family::other, all_kinds, {Key::algorithm}},
    {Opcode::scatter, "scatter", variadic, Family::other, all_kinds, {Key::update_window_dims,
     Key::inserted_window_dims, Key::scatter_dims_to_operand_dims, Key::input_batching_dims,
     Key::scatter_indices_batching_dims, Key::index_vector_dim, Key::to_apply}},
    {Opcode::select_and_scatter, "select-and-scatter", 3, Family::other, all_kinds, {Key::window, Key::select,
     Key::scatter}},
    {Opcode::set_dimension_size, "set-dimension-size", 2, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::slice, "slice", 1, Family::other, all_kinds, {Key::slice}},
    {Opcode::sort, "sort", variadic, Family::other, all_kinds, {Key::dimensions, Key::is_stable, Key::to_apply}},
    {Opcode::topk, "topk", 1, Family::other, all_kinds, {Key::k, Key::largest}},
    {Opcode::transpose, "transpose", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::triangular_solve, "triangular-solve", 2, Family::other, all_kinds, {Key::left_side, Key::lower,
     Key::unit_diagonal, Key::transpose_a}},
    {Opcode::tuple, "tuple", variadic, Family::other, all_kinds},
    {Opcode::while_loop, "while", 1, Family::other, all_kinds, {Key::condition, Key::body}},
    {Opcode::atan, "atan", 1, Family::unary, inexact_kinds},
    {Opcode::exp2, "exp2", 1, Family::unary, inexact_kinds},
    {Opcode::log2, "log2", 1, Family::unary, inexact_kinds},
    // clang-format on
};

constexpr const OpInfo& info(Opcode opcode) { return op_table[static_cast<int>(opcode)]; }

constexpr bool is_elementwise(Opcode opcode) { return info(opcode).family != Family::other; }

constexpr Writer& operator<<(Writer& out, Opcode opcode) { return out << info(opcode).name; }

}  // namespace detail

/// As HLO text spells it.
constexpr std::string_view name_of(Opcode opcode) { return detail::info(opcode).name; }

}  // namespace xshape

// ============================================== xshape/ops/structs.hpp ===============================================
// Takes a user's struct apart, and names the same struct of other arrays:
//
//     template <template <class, xs::Dim...> class Array>
//     struct Dense { Array<f32, 784, 10> w; Array<f32, 10> b; };

#include <cstddef>
#include <type_traits>
#include <utility>

namespace xshape::detail {

template <template <class, Dim...> class Array>
struct ArrayTemplate {
  template <class T, Dim... sizes>
  using Of = Array<T, sizes...>;
};

/// After the arrays, the struct may have parameters that are values, or a type and then values.
template <class T>
struct StructTemplate {};

template <template <template <class, Dim...> class> class Struct, template <class, Dim...> class Array>
struct StructTemplate<Struct<Array>> {
  using Arrays = ArrayTemplate<Array>;
  template <template <class, Dim...> class Other>
  using With = Struct<Other>;
};
template <template <template <class, Dim...> class, auto, auto...> class Struct, template <class, Dim...> class Array,
          auto first, auto... rest>
struct StructTemplate<Struct<Array, first, rest...>> {
  using Arrays = ArrayTemplate<Array>;
  template <template <class, Dim...> class Other>
  using With = Struct<Other, first, rest...>;
};
template <template <template <class, Dim...> class, class, auto...> class Struct, template <class, Dim...> class Array,
          class T, auto... values>
struct StructTemplate<Struct<Array, T, values...>> {
  using Arrays = ArrayTemplate<Array>;
  template <template <class, Dim...> class Other>
  using With = Struct<Other, T, values...>;
};

template <class Struct, template <class, Dim...> class Array>
using struct_of_t = typename StructTemplate<Struct>::template With<Array>;

inline constexpr std::size_t most_fields = 26;

struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, class... Fields>
constexpr std::size_t count_fields() {
  if constexpr (sizeof...(Fields) <= most_fields && requires { Struct{Fields{}..., AnyField{}}; }) {
    return count_fields<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// Gives `visit(fields...)`.
template <std::size_t count, class Struct, class Visit>
constexpr decltype(auto) with_fields(Struct& whole, Visit visit) {
#define XSHAPE_FIELDS(number, ...)   \
  if constexpr (count == (number)) { \
    auto& [__VA_ARGS__] = whole;     \
    return visit(__VA_ARGS__);       \
  }
  XSHAPE_FIELDS(1, a)
  XSHAPE_FIELDS(2, a, b)
  XSHAPE_FIELDS(3, a, b, c)
  XSHAPE_FIELDS(4, a, b, c, d)
  XSHAPE_FIELDS(5, a, b, c, d, e)
  XSHAPE_FIELDS(6, a, b, c, d, e, f)
  XSHAPE_FIELDS(7, a, b, c, d, e, f, g)
  XSHAPE_FIELDS(8, a, b, c, d, e, f, g, h)
  XSHAPE_FIELDS(9, a, b, c, d, e, f, g, h, i)
  XSHAPE_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  XSHAPE_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  XSHAPE_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  XSHAPE_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  XSHAPE_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  XSHAPE_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  XSHAPE_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  XSHAPE_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  XSHAPE_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  XSHAPE_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  XSHAPE_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  XSHAPE_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  XSHAPE_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  XSHAPE_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  XSHAPE_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  XSHAPE_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
  XSHAPE_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
#undef XSHAPE_FIELDS
}

}  // namespace xshape::detail

// ============================================== xshape/ops/operand.hpp ===============================================
// The one customisation point: a type becomes an operand by specialising Operand, and a new way to apply ops (to data,
// or to a graph) by specialising Backend.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

/// What an op does with its operands. Where they differ the later one wins: a tensor among traced values becomes a
/// constant, and anything among shapes counts as its shape.
/// A `dual` is a small tensor with its derivatives.
enum class Use : std::uint8_t { scalar, tensor, traced, dual, shape };

constexpr bool is_data(Use use) { return use == Use::tensor || use == Use::dual; }

template <class... Uses>
constexpr Use strongest(Use use, Uses... others) {
  ((use = others > use ? others : use), ...);
  return use;
}

// An operand's Form is what its type tells of its shape: a static shape, nothing, or only how its tuples nest.
struct Unknown {};
template <class... Members>
struct Nest {};

template <class Form>
constexpr auto erased(Form) {
  return Unknown{};
}
template <class... Members>
constexpr auto erased(Nest<Members...> nest) {
  return nest;
}
template <class... Members>
constexpr auto erased(Tuple<Members...>) {
  return Nest<decltype(erased(Members{}))...>{};
}

/// The form of a tuple with members of these forms.
template <class... Forms>
constexpr auto tuple_form(Forms...) {
  if constexpr ((static_shape<Forms> && ...)) {
    return Tuple<Forms...>{};
  } else {
    return Nest<decltype(erased(Forms{}))...>{};
  }
}

/// -1 unless the type tells that it is a tuple.
template <class Form>
inline constexpr int member_count = -1;
template <class... Members>
inline constexpr int member_count<Tuple<Members...>> = sizeof...(Members);
template <class... Members>
inline constexpr int member_count<Nest<Members...>> = sizeof...(Members);

/// With the default layouts.
template <class Form>
struct InDefaultLayout {
  using Type = Form;
};
template <class Form>
using default_layout_t = typename InDefaultLayout<Form>::Type;
template <class Plain, class ItsLayout>
struct InDefaultLayout<ShapeWithLayout<Plain, ItsLayout>> : InDefaultLayout<Plain> {};
template <class... Members>
struct InDefaultLayout<Tuple<Members...>> {
  using Type = Tuple<default_layout_t<Members>...>;
};

/// A specialisation has `use`, `Form`, and `shape(value)`, which gives the sizes as they are at run time.
template <class T>
struct Operand {};

/// A specialisation has
///   erase(operand)      any operand of this use as a value whose form is Unknown,
///   element(tuple, i)   a member of such a value,
///   tuple_of(n, make)   the tuple of such values make(0) to make(n - 1),
///   dress<Form>(value)  such a value as the type for Form,
///   run<Call>(where, rule, functions, operands...),
/// and may have is_direct<Call, Operands...> and run_directly<Call>(operands...), for calls whose types tell all.
template <Use use>
struct Backend;

}  // namespace detail

/// What an op takes: a shape, a tensor, a traced value, a C++ scalar, a Result of one, or a tuple, a struct or a
/// std::array of them.
template <class T>
concept operand = requires { detail::Operand<std::remove_cvref_t<T>>::use; };

namespace detail {

template <class T>
using form_t = typename Operand<T>::Form;

template <class T>
inline constexpr Use use_of = Operand<T>::use;

/// A tuple whose shape is known only at run time, but whose members can be counted, so structured bindings work on it.
template <class Dynamic, class Form>
struct Unpackable;

template <class Dynamic, class... Members>
struct Unpackable<Dynamic, Nest<Members...>> : Dynamic {
  template <std::size_t i>
  constexpr auto get() const {
    using Own = Backend<use_of<Dynamic>>;
    return Own::template dress<nth_t<i, Members...>>(Own::element(*this, i));
  }
};

/// What Backend::dress gives for the forms that are no static shape.
template <class Dynamic, class Form>
using unshaped_t = std::conditional_t<std::is_same_v<Form, Unknown>, Dynamic, Unpackable<Dynamic, Form>>;

template <Use its_use, class ItsForm>
struct StaticOperand {
  static constexpr Use use = its_use;
  using Form = ItsForm;

  template <class T>
  static constexpr Result<DynShape> shape(const T&) {
    return DynShape(Form{});
  }
};

template <static_shape T>
struct Operand<T> : StaticOperand<Use::shape, T> {};

template <element T>
struct Operand<T> : StaticOperand<Use::scalar, Shape<native_t<element_type_of<T>>>> {};

/// A scalar that stands for the lowest or the highest value of whichever element type it takes.
struct Extreme {
  bool is_highest;
};
template <>
struct Operand<Extreme> : StaticOperand<Use::scalar, Shape<pred>> {};

template <>
struct Operand<DynShape> {
  static constexpr Use use = Use::shape;
  using Form = Unknown;
  static constexpr Result<DynShape> shape(const DynShape& value) { return value; }
};

template <operand T>
struct Operand<Result<T>> {
  static constexpr Use use = use_of<T>;
  using Form = Unknown;
  static constexpr Result<DynShape> shape(const Result<T>& value) {
    if (!value.ok()) return value.error();
    return Operand<T>::shape(*value);
  }
};

template <class Dynamic, class ItsForm>
struct Operand<Unpackable<Dynamic, ItsForm>> : Operand<Dynamic> {
  using Form = ItsForm;
};

constexpr bool keep_shape(Result<DynShape> shape, DynShape& to, Result<void>& status) {
  if (shape.ok()) to = detail::move(*shape);
  if (!shape.ok()) status = shape.error();
  return shape.ok();
}

/// Stores the shape of each operand, or gives the first error that one holds.
template <class... Operands>
constexpr Result<void> read_shapes([[maybe_unused]] DynShape* shapes, const Operands&... operands) {
  Result<void> status;
  static_cast<void>((keep_shape(Operand<Operands>::shape(operands), *shapes++, status) && ...));
  return status;
}

/// What `read_shapes` gives. Its code is shared by all ops.
template <std::size_t count>
struct ShapesOf {
  template <class... Operands>
  XSHAPE_NOINLINE constexpr explicit ShapesOf(const Operands&... operands) : status(read_shapes(shapes, operands...)) {}
  XSHAPE_NOINLINE constexpr ~ShapesOf() {}

  DynShape shapes[count];
  Result<void> status;
};

/// A std::tuple or std::pair of operands.
template <class T>
inline constexpr bool is_standard_tuple = false;
template <template <class...> class List, class... Members>
  requires requires { std::tuple_size<List<Members...>>::value; } && (!static_shape<List<Members...>>) &&
               (operand<Members> && ...)
inline constexpr bool is_standard_tuple<List<Members...>> = true;

/// An operand that is no C++ scalar. Structs and lists of those are attributes.
template <class T>
concept tree_operand = operand<T> && !element<std::remove_cvref_t<T>>;

/// The `Members` of a tree whose type is the user's own, as a Nest.
template <class T>
struct OwnTree {};

template <template <class, std::size_t> class Array, tree_operand Member, std::size_t count>
  requires(count > 0 && std::tuple_size<Array<Member, count>>::value == count)
struct OwnTree<Array<Member, count>> {
  template <std::size_t... i>
  static auto repeated(std::index_sequence<i...>) -> Nest<typename Numbered<i, Member>::Type...>;
  using Members = decltype(repeated(std::make_index_sequence<count>{}));
};

struct TypesOfFields {
  template <class... Fields>
  constexpr auto operator()(const Fields&...) const {
    return std::conditional_t<(tree_operand<Fields> && ...), Nest<Fields...>, Unknown>{};
  }
};

template <class T>
inline constexpr std::size_t field_count = count_fields<struct_of_t<T, Shape>>();
template <class T>
using fields_t = decltype(with_fields<field_count<T>>(std::declval<T&>(), TypesOfFields{}));

template <class T>
concept struct_of_arrays = requires { typename struct_of_t<T, Shape>; } && std::is_aggregate_v<T> &&
                           field_count<T> > 0 && field_count<T> <= most_fields && !std::is_same_v<fields_t<T>, Unknown>;

template <struct_of_arrays T>
struct OwnTree<T> {
  using Members = fields_t<T>;
};

/// Such a struct or std::array.
template <class T>
concept own_tree = requires { typename OwnTree<T>::Members; };

/// An operand whose members are C++ objects.
template <class T>
concept has_members = is_standard_tuple<T> || own_tree<T>;

template <class T>
struct MembersOf : OwnTree<T> {};
template <template <class...> class List, class... Each>
  requires is_standard_tuple<List<Each...>>
struct MembersOf<List<Each...>> {
  using Members = Nest<std::remove_cvref_t<Each>...>;
};
template <class... Each>
struct MembersOf<Nest<Each...>> {
  using Members = Nest<Each...>;
};
template <class T>
using members_t = typename MembersOf<T>::Members;

/// Gives `visit(members...)`.
template <class T, class Visit>
constexpr decltype(auto) with_members(T&& tree, Visit visit) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (struct_of_arrays<Plain>) {
    return with_fields<field_count<Plain>>(tree, visit);
  } else {
    return [&]<std::size_t... i>(std::index_sequence<i...>) -> decltype(auto) {
      return visit(xshape::get<i>(tree)...);
    }(std::make_index_sequence<std::tuple_size_v<Plain>>{});
  }
}

template <class T, class Members>
struct TreeOperand;

template <class T, class... Members>
struct TreeOperand<T, Nest<Members...>> {
  static constexpr Use use = strongest(Use::tensor, use_of<Members>...);
  using Form = decltype(tuple_form(form_t<Members>{}...));

  static constexpr Result<DynShape> shape(const T& tree) {
    Vector<DynShape> shapes = Vector<DynShape>::filled(sizeof...(Members), {});
    const auto read = [&](const auto&... members) { return read_shapes(shapes.data(), members...); };
    XSHAPE_RETURN_IF_ERROR(with_members(tree, read));
    return DynShape::tuple_of(detail::move(shapes));
  }
};

template <template <class...> class List, class... Members>
  requires is_standard_tuple<List<Members...>>
struct Operand<List<Members...>> : TreeOperand<List<Members...>, Nest<std::remove_cvref_t<Members>...>> {};

template <own_tree T>
struct Operand<T> : TreeOperand<T, members_t<T>> {};

template <std::size_t i, class First, class... Rest>
constexpr const auto& nth([[maybe_unused]] const First& first, [[maybe_unused]] const Rest&... rest) {
  if constexpr (i == 0) {
    return first;
  } else {
    return nth<i - 1>(rest...);
  }
}

template <std::size_t i>
struct NthField {
  template <class... Fields>
  constexpr const auto& operator()(const Fields&... fields) const {
    return nth<i>(fields...);
  }
};

/// Member i of any tree whose type tells how many it has.
template <std::size_t i, class T>
constexpr decltype(auto) member_at(T&& tree) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (struct_of_arrays<Plain>) {
    const auto& found = with_members(tree, NthField<i>{});
    using Field = std::conditional_t<std::is_const_v<std::remove_reference_t<T>>,
                                     std::remove_reference_t<decltype(found)>, std::remove_cvref_t<decltype(found)>>;
    return const_cast<std::conditional_t<std::is_reference_v<T>, Field&, Field&&>>(found);
  } else {
    return xshape::get<i>(std::forward<T>(tree));
  }
}

}  // namespace detail

/// The shape of any operand, with the sizes that it has now.
template <operand T>
constexpr Result<DynShape> shape_of(const T& value) {
  return detail::Operand<T>::shape(value);
}

/// An operand whose type tells its shape.
template <class T>
concept static_operand = operand<T> && static_shape<detail::form_t<std::remove_cvref_t<T>>>;

/// The Shape or Tuple of such an operand.
template <static_operand T>
using shape_of_t = detail::form_t<std::remove_cvref_t<T>>;

}  // namespace xshape

template <class Dynamic, class... Members>
struct std::tuple_size<xshape::detail::Unpackable<Dynamic, xshape::detail::Nest<Members...>>>
    : std::integral_constant<std::size_t, sizeof...(Members)> {};

template <std::size_t i, class Dynamic, class Form>
struct std::tuple_element<i, xshape::detail::Unpackable<Dynamic, Form>> {
  using type = decltype(std::declval<xshape::detail::Unpackable<Dynamic, Form>>().template get<i>());
};

// ================================================ xshape/ops/rule.hpp ================================================
// What stands behind an op object: a struct that holds the op's attributes as run-time values.
//
// A Primitive is one HLO instruction. It has `infer(operands[, functions])`, which calls the rule in infer/, and
// `describe(map, operands)`, which lists its attributes.
//
// A Composite is made of other ops. Its `compose(operands...)` is written once and serves every use: a static result
// type comes from running it on shapes in constant evaluation, and tensors keep their types through it.
// It may have a `check(operands)`, which runs first, or an `infer` of its own.
//
// One with an `indexed_axis` has indices along that axis of its first operand as its second. On data they are checked.
//
// A rule whose attributes hold sizes has `resolve(declared, actual)`. Given the shape of an operand's type and that of
// its data, it puts numbers for its own open sizes, and says whether they all follow.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

namespace xshape::detail {

using Shapes = Span<const DynShape>;
using Signatures = Span<const ProgramShape>;

struct RuleDefaults {
  /// How many functions the op takes, and how many of its last run-time arguments are integer attributes.
  static constexpr int function_count = 0;
  static constexpr int integer_attributes = 0;

  /// What a braced run-time attribute makes.
  using Braced = Dims;

  /// Whether the op cannot be recorded until its operands' `dyn` sizes are known.
  static constexpr bool needs_sizes = false;
  /// Whether a run must repeat `check` on the first operand, once a bounded size of it has its actual value.
  static constexpr bool checks_actual_sizes = false;

  /// Of a composite: whether its steps are elementwise ops, moves and reductions, which on tensors run as fused loops.
  static constexpr bool is_fused = false;
  /// And whether they may be on f64, whatever floats it is given.
  static constexpr bool works_in_f64 = false;

  /// Whether `result_form` tells all of a static result, and the rule need see only one array of each tuple. A model's
  /// weights are then never taken through constant evaluation.
  static constexpr bool passes_trees_on = false;

  /// For a variadic op: whether it can take this many operands and functions.
  static constexpr bool takes(int operands, int /*functions*/) { return operands > 0; }
  static constexpr const char* usage = "at least one operand";

  /// A C++ scalar takes the element type of the other operands in its group.
  static constexpr int type_group(int position, int /*operands*/) { return position; }

  /// How many parameters each function has; which operand gives one its shape; and whether it is a scalar of that
  /// operand's type, rather than the whole operand.
  static constexpr int parameter_count(int operands) { return operands; }
  static constexpr int parameter_source(int /*function*/, int parameter, int /*operands*/) { return parameter; }
  static constexpr bool calls_on_scalars = true;

  /// How the result's tuples nest, from the forms of the operands and of the functions' results.
  template <class Operands, class Functions>
  static constexpr Unknown result_form(Operands, Functions) {
    return {};
  }

  constexpr void describe(auto& /*map*/, Shapes /*operands*/) const {}
};

template <Opcode code>
struct Primitive : RuleDefaults {
  static constexpr Opcode opcode = code;
  static constexpr const char* name = info(code).name;
  static constexpr int arity = info(code).arity;
};

template <int its_arity>
struct Composite : RuleDefaults {
  static constexpr int arity = its_arity;
  static constexpr bool needs_sizes = true;

  constexpr Result<void> check(Shapes /*operands*/) const { return {}; }
};

template <int arity>
struct FusedComposite : Composite<arity> {
  static constexpr bool is_fused = true;
};

template <class Rule>
concept primitive = requires { Rule::opcode; };

template <std::size_t count>
constexpr auto flat_tuple_form() {
  return []<std::size_t... i>(std::index_sequence<i...>) {
    return Nest<decltype(erased(i))...>{};
  }(std::make_index_sequence<count>{});
}

/// The form of a result that is one array, or a flat tuple of several.
template <std::size_t count>
constexpr auto results_form() {
  if constexpr (count == 1) {
    return Unknown{};
  } else {
    return flat_tuple_form<count>();
  }
}

/// A list in a template argument, of any length.
template <auto... values>
struct List {
  template <class T>
  constexpr operator SmallVector<T>() const {
    return {T(values)...};
  }
};

/// A size or a bound as a caller gives it. A negative one is kept, so that the op can use it or say what is wrong.
struct GivenSize {
  constexpr GivenSize(const Dim& size = {}, std::int64_t below_zero = 0) : dim(size), negative(below_zero) {}
  constexpr GivenSize(const char* formula) : dim(formula) {}
  template <class Integer>
    requires(std::is_convertible_v<Integer, std::int64_t> && !std::is_floating_point_v<Integer>)
  constexpr GivenSize(Integer size)
      : dim(larger(static_cast<std::int64_t>(size), 0)), negative(smaller(static_cast<std::int64_t>(size), 0)) {}

  /// Of one that is static.
  constexpr std::int64_t number() const { return dim.size() + negative; }

  Dim dim;
  std::int64_t negative = 0;
};

template <std::int64_t least>
struct NegativeSize {};

constexpr std::int64_t least_of(std::initializer_list<std::int64_t> numbers) {
  std::int64_t least = 0;
  for (const std::int64_t number : numbers) least = smaller(least, number);
  return least;
}

/// The static attribute for those sizes.
template <GivenSize... sizes>
using sizes_t =
    std::conditional_t<((sizes.negative == 0) && ...), List<sizes.dim...>, NegativeSize<least_of({sizes.negative...})>>;

struct GivenSizes {
  constexpr void append(const auto& range) {
    for (const auto& each : range) {
      const GivenSize given = each;
      sizes.push_back(given.dim);
      negative = smaller(negative, given.negative);
    }
  }

  constexpr GivenSizes() = default;
  constexpr GivenSizes(std::initializer_list<GivenSize> given) { append(given); }
  template <auto... values>
  constexpr GivenSizes(List<values...>) : sizes{values...} {}
  template <std::int64_t least>
  constexpr GivenSizes(NegativeSize<least>) : negative(least) {}
  template <class Range>
    requires requires(const Range& range) { GivenSize(*range.begin()); }
  constexpr GivenSizes(const Range& range) {
    append(range);
  }

  constexpr Error complaint(const char* op) const {
    return error("{}: size {} is negative; xs::dyn stands for an unknown size", {op, negative});
  }

  Sizes sizes;
  std::int64_t negative = 0;
};

/// RuleDefaults::type_group.
using TypeGroup = int (*)(int position, int operands);

/// Gives each C++ scalar the element type of its group.
XSHAPE_NOINLINE constexpr Result<void> adopt_scalar_types(const char* op, TypeGroup group, Span<DynShape> shapes,
                                                          Span<const Use> uses) {
  Dims groups;
  Dims scalars;
  for (const Use use : uses) {
    if (use == Use::scalar) scalars.push_back(groups.size());
    groups.push_back(group(static_cast<int>(groups.size()), static_cast<int>(uses.size())));
  }
  for (const std::int64_t i : scalars) {
    // The first array of the group decides; among scalars alone, the first of the widest kind.
    const auto width = [&](std::int64_t j) {
      const ElementType type = shapes[j].element_type();
      if (!scalars.contains(j)) return 4;
      if (is_complex(type)) return 3;
      if (is_floating(type)) return 2;
      return is_integer(type) ? 1 : 0;
    };
    std::int64_t peer = -1;
    for (std::int64_t j = 0; j < shapes.size(); ++j)
      if (groups[j] == groups[i] && shapes[j].is_array() && (peer < 0 || width(j) > width(peer))) peer = j;
    if (peer < 0) continue;
    const ElementType own = shapes[i].element_type();
    const ElementType wanted = shapes[peer].element_type();
    if ((is_floating(own) && !is_one_of(wanted, inexact_kinds)) || (is_complex(own) && !is_complex(wanted)))
      return error("{}: a {} scalar cannot take the element type of {}; convert the array first",
                   {op, is_complex(own) ? "complex" : "floating", shapes[peer]});
    shapes[i] = DynShape(wanted);
  }
  return {};
}

/// Whether the op stretches its operands to the sizes of its result.
constexpr bool broadcasts(Opcode opcode) { return is_elementwise(opcode) && info(opcode).arity > 1; }

/// `failure` under another op's name.
constexpr Error renamed(const char* op, const Error& failure) {
  const std::size_t colon = failure.message().find(": ");
  return error("{}: {}", {op, failure.message().substr(colon == Text::npos ? 0 : colon + 2)});
}

/// Runs any rule on `count` operands.
template <std::size_t count, class Rule>
constexpr Result<DynShape> infer_with(const Rule& rule, Shapes operands, Signatures functions) {
  if constexpr (Rule::function_count != 0) {
    return rule.infer(operands, functions);
  } else if constexpr (requires { rule.infer(operands); }) {
    return rule.infer(operands);
  } else {
    for (const DynShape& each : operands)
      if (!each.is_array()) return error("{}: operand {} is not an array", {Rule::name, each});
    const Result<void> checked = rule.check(operands);
    if (!checked) return renamed(Rule::name, checked.error());
    Result<DynShape> result = [&]<std::size_t... i>(std::index_sequence<i...>) -> Result<DynShape> {
      return rule.compose(Result<DynShape>(operands[i].with_default_layout())...);
    }(std::make_index_sequence<count>{});
    if (!result.ok()) return renamed(Rule::name, result.error());
    return result;
  }
}

template <class Rule>
concept holds_sizes = requires { &Rule::resolve; };

/// Data has no trace around it to tell a size, so each must follow from the operand.
template <holds_sizes Rule>
constexpr Result<DynShape> infer_for_data(Rule rule, const DynShape& operand) {
  Result<DynShape> result = infer_with<1>(rule, {&operand, 1}, {});
  if (!result || result->is_static()) return result;
  Sizes sample = operand.dims();
  for (Dim& size : sample) size = size == dyn || size.is_bounded() ? 1 : size;
  if (rule.resolve(operand, operand.with_dims(sample))) return result;
  return error("{}: the sizes of {} do not follow from those of a tensor {}", {Rule::name, *result, operand});
}

/// A rule whose attributes have names, which on data take their values from the operands.
template <class Rule>
concept takes_names = requires { &Rule::take_names; };

/// The type of what ops give when they are applied to a T with run-time attributes.
template <class T>
using dynamic_t = decltype(Backend<use_of<T>>::erase(std::declval<const T&>()));

/// Any operand as that type.
template <class T>
constexpr dynamic_t<T> dynamic(const T& value) {
  return Backend<use_of<T>>::erase(value);
}

}  // namespace xshape::detail

// ============================================== xshape/ops/function.hpp ==============================================
// The functions that ops such as reduce and while_loop take: their parameters, and their static signatures.

#include <cstddef>
#include <type_traits>
#include <utility>

namespace xshape {
class DynValue;
}

namespace xshape::detail {

/// The function arguments of one call.
template <class... Fs>
struct Functions {
  template <std::size_t>
  void get() const;  // only named, where a pack turns out to be empty
};

template <class First, class... Rest>
struct Functions<First, Rest...> {
  constexpr explicit Functions(const First& head, const Rest&... tail) : first(head), rest{tail...} {}

  template <std::size_t i>
  constexpr const auto& get() const {
    if constexpr (i == 0) {
      return first;
    } else {
      return rest.template get<i - 1>();
    }
  }

  const First& first;
  Functions<Rest...> rest;
};

template <class F>
concept op_object = requires { typename F::Rule; };

/// The shapes of a call's operands, with the types that its C++ scalars adopt.
template <class Rule, class... Operands>
struct OperandShapes : ShapesOf<sizeof...(Operands)> {
  using Read = ShapesOf<sizeof...(Operands)>;
  static constexpr int count = sizeof...(Operands);

  /// From the operands' types.
  constexpr OperandShapes() : Read(form_t<Operands>{}...) { adopt(); }

  /// As they are at run time.
  constexpr explicit OperandShapes(const Operands&... operands) : Read(operands...) { adopt(); }

  constexpr void adopt() {
    if constexpr (((use_of<Operands> == Use::scalar) || ...))
      if (this->status.ok())
        this->status = adopt_scalar_types(Rule::name, Rule::type_group, this->shapes, {use_of<Operands>...});
  }
};

/// Of parameter `j` of a call's function `f`.
template <class Rule>
constexpr DynShape parameter_shape(Shapes operands, int f, int j) {
  const DynShape& source = operands[Rule::parameter_source(f, j, static_cast<int>(operands.size()))];
  if (!Rule::calls_on_scalars) return source.with_default_layout();
  // The rule will refuse an operand that is no array; until then any scalar will do.
  return DynShape(source.is_array() ? source.element_type() : ElementType::f32);
}

template <class Rule, int f, int j, class... Operands>
struct Parameter {
  static constexpr Result<DynShape> get() {
    const OperandShapes<Rule, Operands...> inputs;
    return parameter_shape<Rule>(inputs.shapes, f, j);
  }

  static constexpr auto form() {
    using Source = form_t<nth_t<Rule::parameter_source(f, j, sizeof...(Operands)), Operands...>>;
    if constexpr ((static_shape<form_t<Operands>> && ...) && !Rule::calls_on_scalars && is_static_tuple<Source>) {
      return default_layout_t<Source>{};
    } else if constexpr ((static_shape<form_t<Operands>> && ...)) {
      return expand_t<Parameter>{};
    } else if constexpr (Rule::calls_on_scalars) {
      return Unknown{};
    } else {
      return erased(Source{});
    }
  }
};

template <class Form>
using shape_argument_t = std::conditional_t<static_shape<Form>, Form, unshaped_t<Result<DynShape>, Form>>;

template <class F, class... Forms>
concept takes_shapes = requires(const F& function) {
  { function(std::declval<shape_argument_t<Forms>>()...) } -> operand;
};

/// A function F applied to parameters of these forms.
template <class F, class... Forms>
struct Applied {
  static constexpr int arity = sizeof...(Forms);

  /// A function that is only ever traced may name DynValue, and then use what only a recorded value has.
  template <Use use>
  static constexpr bool is_callable() {
    if constexpr (takes_shapes<F, Forms...> || use != Use::traced) {
      return takes_shapes<F, Forms...>;
    } else {
      return std::is_invocable_v<const F&, std::conditional_t<true, const DynValue&, Forms>...>;
    }
  }

  static constexpr auto result_form() {
    if constexpr (takes_shapes<F, Forms...>) {
      return form_t<std::remove_cvref_t<std::invoke_result_t<const F&, shape_argument_t<Forms>...>>>{};
    } else {
      return Unknown{};
    }
  }
  static constexpr bool is_static = static_shape<decltype(result_form())> && (static_shape<Forms> && ...);
  static constexpr Result<DynShape> result() { return DynShape(result_form()); }
};

/// An op object is asked, not called, so that its refusal becomes the outer op's.
template <op_object F, static_shape... Forms>
struct Applied<F, Forms...> {
  static constexpr int arity = sizeof...(Forms);
  static constexpr bool is_static = true;

  template <Use>
  static constexpr bool is_callable() {
    return true;
  }
  static constexpr Unknown result_form() { return {}; }
  static constexpr Result<DynShape> result() { return F::template Call<Forms...>::get(); }
};

/// Calls `function` with `make(form, j)` for each parameter j.
template <class F, class... Forms, class Make>
constexpr auto invoke(Applied<F, Forms...>, const F& function, Make make) {
  return [&]<int... j>(std::integer_sequence<int, j...>) {
    return function(make(Forms{}, std::integral_constant<int, j>{})...);
  }(std::make_integer_sequence<int, sizeof...(Forms)>{});
}

/// A function that takes only run-time shapes gets those. So does one in whose body the compiler has just reported a
/// mistake, which therefore stays the only error.
template <class F, class... Forms>
auto apply_to(Forms...) {
  if constexpr (op_object<F>) {
    return Applied<F, Forms...>{};
  } else if constexpr (takes_shapes<F, Forms...>) {
    return Applied<F, Forms...>{};
  } else {
    return Applied<F, decltype(erased(Forms{}))...>{};
  }
}

template <class Rule, int f, class F, class... Operands, int... j>
auto applied(std::integer_sequence<int, j...>) -> decltype(apply_to<F>(Parameter<Rule, f, j, Operands...>::form()...));

/// F as function number `f` of a call.
template <class Rule, int f, class F, class... Operands>
using applied_t = decltype(applied<Rule, f, F, Operands...>(
    std::make_integer_sequence<int, Rule::parameter_count(sizeof...(Operands))>{}));

}  // namespace xshape::detail

// =============================================== xshape/ops/models.hpp ===============================================
// Ops and rules know only tuples. A *model* is the type of a tree as its user gave it, and gives a result its structs
// and std::arrays back:
//
//     like<Dense<Tensor>>(a traced tuple)   is a Dense of traced values
//
// A struct fixes the shapes of its members. So where a result has others, it stays a tuple.

#include <cstddef>
#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

template <std::size_t i, class T>
struct BundleMember {
  T value;
};

template <class Numbers, class... Members>
struct BundleMembers;
template <std::size_t... i, class... Members>
struct BundleMembers<std::index_sequence<i...>, Members...> : BundleMember<i, Members>... {};

/// A tuple that has a struct in it. <tuple> would make the shapes slower to include.
template <class... Members>
struct Bundle : BundleMembers<std::index_sequence_for<Members...>, Members...> {
  template <std::size_t i>
  using Member = BundleMember<i, nth_t<i, Members...>>;

  template <std::size_t i>
  constexpr auto& get() & {
    return static_cast<Member<i>&>(*this).value;
  }
  template <std::size_t i>
  constexpr const auto& get() const& {
    return static_cast<const Member<i>&>(*this).value;
  }
  template <std::size_t i>
  constexpr auto&& get() && {
    return detail::move(get<i>());
  }
};

}  // namespace detail
}  // namespace xshape

template <class... Members>
struct std::tuple_size<xshape::detail::Bundle<Members...>> : std::integral_constant<std::size_t, sizeof...(Members)> {};

template <std::size_t i, class... Members>
struct std::tuple_element<i, xshape::detail::Bundle<Members...>> {
  using type = xshape::detail::nth_t<i, Members...>;
};

namespace xshape {
namespace detail {

/// Whether a model has a struct or a std::array, at any depth. A Nest of models is one too.
template <class Model>
inline constexpr bool has_own_tree = own_tree<Model>;
template <class... Models>
inline constexpr bool has_own_tree<Nest<Models...>> = (has_own_tree<Models> || ...);
template <template <class...> class List, class... Members>
  requires is_standard_tuple<List<Members...>>
inline constexpr bool has_own_tree<List<Members...>> = (has_own_tree<std::remove_cvref_t<Members>> || ...);

// A kind of array has `Of<S>`, its type for a shape.

struct ShapeKind {
  template <class S>
  using Of = S;
};

/// Of arrays whose type X tells no shape.
template <class X>
struct UntypedKind {
  template <class>
  using Of = X;
};

/// `In<Struct>` is the struct of such arrays.
template <class Kind>
struct ArraysOf {
  template <class T, Dim... sizes>
  using Array = typename Kind::template Of<Shape<T, sizes...>>;
  template <class Struct>
  using In = struct_of_t<Struct, Array>;
};
template <>
struct ArraysOf<ShapeKind> {
  template <class Struct>
  using In = struct_of_t<Struct, Shape>;
};

template <class Kind, class Struct>
using struct_in_t = typename ArraysOf<Kind>::template In<Struct>;

/// The kind of a tree's first array.
template <class X>
struct KindOf {
  using Type = UntypedKind<X>;
};
template <static_array_shape X>
struct KindOf<X> {
  using Type = ShapeKind;
};
template <class Tree>
  requires(has_members<Tree> || is_static_tuple<Tree>)
struct KindOf<Tree> : KindOf<std::remove_cvref_t<decltype(member_at<0>(std::declval<Tree&>()))>> {};

/// For a model whose arrays change the shapes that it asks for, as a stack of layers does.
template <class Kind, class Arrays>
struct InShapesOf {
  template <class S>
  struct Changed;
  template <class T, Dim... sizes>
  struct Changed<Shape<T, sizes...>> {
    using Type = form_t<typename Arrays::template Of<T, sizes...>>;
  };
  template <class S>
  using Of = typename Kind::template Of<typename Changed<S>::Type>;
};

/// The first of the structs that has these members.
template <class Members, class... Structs>
struct FirstWith {};
template <class Members, class First, class... Rest>
struct FirstWith<Members, First, Rest...> : FirstWith<Members, Rest...> {};
template <class Members, class First, class... Rest>
  requires std::is_same_v<members_t<First>, Members>
struct FirstWith<Members, First, Rest...> {
  using Type = First;
};

/// What takes the place of a model, given its new members. It has no `Type` unless that is a struct or a std::array.
template <class Model, class... Members>
struct Refilled {};

template <struct_of_arrays Model, tree_operand First, class... Rest>
struct Refilled<Model, First, Rest...>
    : FirstWith<Nest<First, Rest...>, struct_in_t<typename KindOf<First>::Type, Model>, Model,
                struct_in_t<InShapesOf<typename KindOf<First>::Type, typename StructTemplate<Model>::Arrays>, Model>> {
};

template <template <class, std::size_t> class Array, class Old, std::size_t count, tree_operand First, class... Rest>
  requires(own_tree<Array<Old, count>> && (std::is_same_v<First, Rest> && ...))
struct Refilled<Array<Old, count>, First, Rest...> {
  using Type = Array<First, count>;
};

template <class Model, class... Members>
concept refills = requires { typename Refilled<Model, Members...>::Type; };

/// The members, in the model's own type if they fit it.
template <class Model, class... Members>
constexpr auto joined_like(Members... members) {
  if constexpr (refills<Model, Members...>) {
    return typename Refilled<Model, Members...>::Type{detail::move(members)...};
  } else {
    return Bundle<Members...>{{{detail::move(members)}...}};
  }
}

/// `tree`, whose tuples nest as the model's do, with the model's structs. If it has none, an lvalue is not copied.
template <class Model, class Tree>
constexpr decltype(auto) like(Tree&& tree) {
  if constexpr (!has_own_tree<Model>) {
    return static_cast<Tree>(std::forward<Tree>(tree));
  } else {
    return [&]<class... Models, std::size_t... i>(Nest<Models...>, std::index_sequence<i...>) {
      // NOLINTNEXTLINE(bugprone-use-after-move): each member is moved once
      return joined_like<Model>(like<Models>(member_at<i>(std::forward<Tree>(tree)))...);
    }(members_t<Model>{}, std::make_index_sequence<member_count<members_t<Model>>>{});
  }
}

/// A function that is given its arguments with the structs of the models.
template <class Function, class... Models>
class OnModels {
 public:
  constexpr explicit OnModels(const Function& function) : function_(function) {}
  constexpr auto operator()(const auto&... x) const { return function_(like<Models>(x)...); }

 private:
  XSHAPE_NO_UNIQUE_ADDRESS Function function_;
};

}  // namespace detail

/// Trees of static shapes, of which one has a struct.
template <class A, class B>
  requires(detail::has_own_tree<detail::Nest<A, B>> && static_operand<A> && static_operand<B> &&
           detail::use_of<A> == detail::Use::shape && detail::use_of<B> == detail::Use::shape)
constexpr bool operator==(const A&, const B&) {
  return std::is_same_v<shape_of_t<A>, shape_of_t<B>>;
}

}  // namespace xshape

// ================================================ xshape/ops/call.hpp ================================================
// One call of an op, as a type: whether the compiler refuses it, the form of its result, and who runs it.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace xshape::detail {

/// The line that called an op, for a Builder's errors.
class Location {
 public:
  constexpr Location() = default;

  static constexpr Location current(SourceLine caller = SourceLine::current()) {
    Location here;
    here.file_ = caller.file;
    here.line_ = caller.line;
    return here;
  }

  constexpr const char* file() const { return file_; }
  constexpr int line() const { return line_; }  // 0 if unknown

 private:
  const char* file_ = "";
  int line_ = 0;
};

/// A rule whose attributes are template arguments.
template <class ItsRule, auto... attributes>
struct Fixed {
  using Rule = ItsRule;
  static constexpr bool is_fixed = true;
  static constexpr bool is_written = true;  // by the caller, and not worked out in a composite
  /// Whether no attribute was given, so that run-time ones may be.
  static constexpr bool is_open =
      !std::is_empty_v<Rule> && (std::is_same_v<std::remove_const_t<decltype(attributes)>, List<>> && ...);
  static constexpr Rule rule() { return {{}, attributes...}; }
};

/// A rule whose attributes come with the call.
template <class ItsRule>
struct Open {
  using Rule = ItsRule;
  static constexpr bool is_fixed = false;
};

template <class Rule>
constexpr bool takes(int operands, int functions) {
  return (Rule::function_count == variadic || functions == Rule::function_count) &&
         (Rule::arity == variadic ? Rule::takes(operands, functions) : operands == Rule::arity);
}

/// A call with the wrong number or kind of arguments.
template <class Rule, int operand_count, int function_count>
struct Miscounted {
  static constexpr bool refused = true;

  static constexpr Result<DynShape> get() {
    std::int64_t operands = operand_count;
    std::int64_t functions = function_count;
    if (Rule::function_count == 0 && functions > 0)
      return error("{}: an argument is not a shape, a tensor, a traced value or a scalar", {Rule::name});
    if constexpr (requires { Rule::why_not(operands); }) return Rule::why_not(operands);
    if (Rule::arity == variadic || Rule::function_count != 0)
      return error("{}: takes {}, but was given {} operands and {} functions",
                   {Rule::name, Rule::usage, operands, functions});
    return error("{}: takes {} operands, but was given {}", {Rule::name, std::int64_t{Rule::arity}, operands});
  }
};

/// A call whose last argument would have to be an integer attribute.
template <class Rule>
struct LacksDimension {
  static constexpr bool refused = true;

  static constexpr Result<DynShape> get() {
    return error("{}: the dimension is missing; give it in the angle brackets, or as the last argument", {Rule::name});
  }
};

/// A call that was given `a == b`.
template <class Rule>
struct GivenSameness {
  static constexpr bool refused = true;

  static constexpr Result<DynShape> get() {
    return error("{}: == and != compare whole arrays; write xs::eq(a, b) or xs::ne(a, b) to compare each element",
                 {Rule::name});
  }
};

template <class Form>
struct FirstArray {
  using Type = Form;
};
template <class First, class... Rest>
struct FirstArray<Tuple<First, Rest...>> : FirstArray<First> {};

/// What a rule that `passes_trees_on` sees of an operand: its first array, if that is of floats.
template <class Rule, class Given>
struct SeenBy {
  using Type = Given;
};
template <class Rule, static_operand Given>
  requires(Rule::passes_trees_on && is_static_tuple<form_t<Given>> &&
           is_floating(FirstArray<form_t<Given>>::Type::element_type()))
struct SeenBy<Rule, Given> : FirstArray<form_t<Given>> {};

/// `Applieds` are the call's functions, each an Applied.
template <class Maker, class Applieds, class... Operands>
struct Call;

template <class ItsMaker, class... Applieds, class... Operands>
struct Call<ItsMaker, Nest<Applieds...>, Operands...> {
  using Maker = ItsMaker;
  using Rule = typename Maker::Rule;
  using Inputs = OperandShapes<Rule, Operands...>;
  template <std::size_t f>
  using Function = nth_t<f, Applieds...>;

  static constexpr int function_count = sizeof...(Applieds);
  static constexpr Use use = strongest(Use::tensor, use_of<Operands>...);
  static constexpr bool has_static_operands = (static_shape<form_t<Operands>> && ...);
  static constexpr bool is_callable = (Applieds::template is_callable<use>() && ...);
  static constexpr bool is_static = Maker::is_fixed && has_static_operands && (Applieds::is_static && ...);

  /// The result's shape, from the types alone.
  static constexpr Result<DynShape> get() {
    if constexpr (!is_callable) {
      return error("{}: each function must take its arguments ({} of them) as auto, and return a value",
                   {Rule::name, Rule::parameter_count(Inputs::count)});
    } else {
      const OperandShapes<Rule, typename SeenBy<Rule, Operands>::Type...> inputs;
      if (!inputs.status.ok()) return inputs.status.error();
      if constexpr (use == Use::tensor && holds_sizes<Rule> && requires { Maker::is_written; }) {
        return infer_for_data(Maker::rule(), inputs.shapes[0]);
      } else if constexpr (is_data(use) && takes_names<Rule>) {
        const DynShape all = DynShape::tuple(inputs.shapes);
        XSHAPE_RETURN_IF_ERROR(Maker::rule().take_names(all, all));
        return Maker::rule().infer(inputs.shapes);
      } else if constexpr (function_count == 0) {
        return infer_with<Inputs::count>(Maker::rule(), inputs.shapes, {});
      } else {
        const Result<DynShape> results[] = {Applieds::result()...};
        return infer(Maker::rule(), inputs.shapes, results);
      }
    }
  }

  /// The result's shape, given what each function returns.
  static constexpr Result<DynShape> infer(const Rule& rule, Shapes operands, Span<const Result<DynShape>> results) {
    Vector<ProgramShape> signatures;
    for (int f = 0; f < function_count; ++f) {
      if (!results[f].ok()) return results[f].error();
      ProgramShape& signature = signatures.push_back({.result = *results[f]});
      for (int j = 0; j < Rule::parameter_count(Inputs::count); ++j)
        signature.parameters.push_back(parameter_shape<Rule>(operands, f, j));
    }
    return infer_with<Inputs::count>(rule, operands, signatures);
  }

  /// Whether the compiler has checked all that there is to check.
  static constexpr bool is_settled() {
    if constexpr (is_static) {
      return (form_t<Operands>::is_static() && ...) && decltype(form())::is_static();
    } else {
      return false;
    }
  }

  static constexpr auto form() {
    using Nested =
        decltype(Rule::result_form(Nest<form_t<Operands>...>{}, Nest<decltype(Applieds::result_form())...>{}));
    if constexpr (!is_static) {
      return erased(Nested{});
    } else if constexpr (Rule::passes_trees_on && static_shape<Nested>) {
      return default_layout_t<Nested>{};
    } else {
      return expand_t<Call>{};
    }
  }
};

template <class C, bool is_static = C::is_static>
inline constexpr bool breaks_rule = false;
template <class C>
inline constexpr bool breaks_rule<C, true> = !summary<C>.ok;

/// One that needs no rule at run time, and is spared the making of it.
template <class C, class... Operands>
concept direct_call = C::use == Use::tensor && Backend<C::use>::template is_direct<C, Operands...>;

/// A call whose arguments are all operands.
template <class Maker, class... Operands>
struct PlainCall : Call<Maker, Nest<>, Operands...> {
  using Base = Call<Maker, Nest<>, Operands...>;
  static constexpr bool refused = breaks_rule<Base>;

  static constexpr auto run([[maybe_unused]] Location where, [[maybe_unused]] const Operands&... operands) {
    if constexpr (Maker::Rule::passes_trees_on && has_own_tree<Nest<Operands...>>) {
      return like<Nest<Operands...>>(run_with(Maker::rule(), where, operands...));
    } else if constexpr (Base::is_static && Base::use == Use::shape) {
      return as_users_write(Base::form());
    } else if constexpr (direct_call<Base, Operands...>) {
      return Backend<Base::use>::template run_directly<Base>(operands...);
    } else {
      return Backend<Base::use>::template run<Base>(where, Maker::rule(), Functions<>{}, operands...);
    }
  }

  static constexpr auto run_with(const typename Maker::Rule& rule, Location where, const Operands&... operands) {
    return Backend<Base::use>::template run<Base>(where, rule, Functions<>{}, operands...);
  }
};

/// A static array without its layout, which rules ignore. It costs less to instantiate than a conversion to DynShape.
struct PlainArray {
  ElementType type;
  std::initializer_list<Dim> sizes;
};
template <class Array>
inline constexpr PlainArray plain_array{};
template <class T, Dim... sizes>
inline constexpr PlainArray plain_array<Shape<T, sizes...>> = {element_type_of<T>, {sizes...}};
template <class RowMajor, class ItsLayout>
inline constexpr PlainArray plain_array<ShapeWithLayout<RowMajor, ItsLayout>> = plain_array<RowMajor>;

template <class Maker, class... Plain>
constexpr Result<DynShape> infer_on(const Plain&... arrays) {
  const DynShape shapes[sizeof...(Plain) == 0 ? 1 : sizeof...(Plain)] = {{arrays.type, arrays.sizes}...};
  return infer_with<sizeof...(Plain)>(Maker::rule(), {shapes, sizeof...(Plain)}, {});
}

template <class Maker, class... Arrays>
struct ShapeCall;

/// Not through `get`: g++ would run the rule once more when it instantiates that.
template <class Maker, class... Arrays>
inline constexpr Summary<8> summary<ShapeCall<Maker, Arrays...>, 8> =
    summarize<8>(infer_on<Maker>(plain_array<Arrays>...));

/// A call on static array shapes alone. A file may have thousands, so it takes the fewest instantiations.
template <class Maker, class... Arrays>
struct ShapeCall {
  static constexpr Result<DynShape> get() { return infer_on<Maker>(plain_array<Arrays>...); }
  static constexpr bool refused = !summary<ShapeCall>.ok;

  static constexpr auto run(Location, const Arrays&...) { return as_users_write(expand_t<ShapeCall>{}); }
};

template <class T>
constexpr decltype(auto) as_attribute(const T& value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    return static_cast<std::int64_t>(value);
  } else {
    return (value);
  }
}

/// A call whose `Arguments` have its operands at the positions `o`, its functions at `f` and its attributes at `a`.
template <class Maker, class O, class F, class A, class... Arguments>
struct MixedCall;

template <class Maker, std::size_t... o, std::size_t... f, std::size_t... a, class... Arguments>
struct MixedCall<Maker, std::index_sequence<o...>, std::index_sequence<f...>, std::index_sequence<a...>, Arguments...> {
  using Rule = typename Maker::Rule;

  template <int... number>
  static auto functions(std::integer_sequence<int, number...>)
      -> Nest<applied_t<Rule, number, nth_t<f, Arguments...>, nth_t<o, Arguments...>...>...>;

  using Applieds = decltype(functions(std::make_integer_sequence<int, sizeof...(f)>{}));
  using Base = Call<Maker, Applieds, nth_t<o, Arguments...>...>;
  static constexpr bool refused = !Base::is_callable || breaks_rule<Base>;

  static constexpr Result<DynShape> get() { return Base::get(); }

  static constexpr auto run([[maybe_unused]] Location where, const Arguments&... arguments) {
    if constexpr (direct_call<Base, nth_t<o, Arguments...>...>) {
      return Backend<Base::use>::template run_directly<Base>(nth<o>(arguments...)...);
    } else if constexpr (Maker::is_fixed) {
      return run_with(Maker::rule(), where, arguments...);
    } else {
      return run_with(Rule{{}, as_attribute(nth<a>(arguments...))...}, where, arguments...);
    }
  }

  static constexpr auto run_with(const Rule& rule, Location where, const Arguments&... arguments) {
    return Backend<Base::use>::template run<Base>(
        where, rule, Functions<nth_t<f, Arguments...>...>{nth<f>(arguments...)...}, nth<o>(arguments...)...);
  }
};

}  // namespace xshape::detail

// ============================================ xshape/infer/attributes.hpp ============================================
// The attributes that ops take. Each struct is an aggregate that can be a template argument.

#include <cstdint>

namespace xshape {

/// The result's dimensions are the batch ones, then lhs's other ones, then rhs's.
struct DotDims {
  Dims lhs_contracting{};
  Dims rhs_contracting{};
  Dims lhs_batch{};
  Dims rhs_batch{};
};

/// One dimension of a Window, with the defaults filled in.
struct WindowDim {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t padding_low = 0;
  std::int64_t padding_high = 0;
  std::int64_t base_dilation = 1;
  std::int64_t window_dilation = 1;
  bool reversed = false;
};

/// Each list has an entry for each windowed dimension, or is empty for the default. A convolution's `sizes` default to
/// its kernel's.
struct Window {
  Dims sizes{};
  Dims strides{};
  Dims padding_low{};  // negative padding crops
  Dims padding_high{};
  Dims base_dilation{};    // HLO's lhs_dilate
  Dims window_dilation{};  // HLO's rhs_dilate
  Dims reversal{};         // 1 where the window is reversed

  constexpr WindowDim operator[](std::int64_t i) const {
    const auto at = [i](const Dims& list, std::int64_t otherwise) { return list.empty() ? otherwise : list[i]; };
    return {at(sizes, 1),         at(strides, 1),         at(padding_low, 0),  at(padding_high, 0),
            at(base_dilation, 1), at(window_dilation, 1), at(reversal, 0) != 0};
  }
};

/// Which dimension of each operand, and of the result, plays which part in a convolution.
struct ConvDims {
  std::int64_t input_batch = 0;
  std::int64_t input_feature = 0;
  Dims input_spatial{};
  std::int64_t kernel_input_feature = 0;
  std::int64_t kernel_output_feature = 0;
  Dims kernel_spatial{};
  std::int64_t output_batch = 0;
  std::int64_t output_feature = 0;
  Dims output_spatial{};
};

/// Channels last, with HWIO kernels; channels first, with OIHW kernels.
inline constexpr ConvDims nhwc = {0, 3, {1, 2}, 2, 3, {0, 1}, 0, 3, {1, 2}};
inline constexpr ConvDims nchw = {0, 1, {2, 3}, 1, 0, {2, 3}, 0, 1, {2, 3}};

struct ConvGroups {
  std::int64_t feature = 1;
  std::int64_t batch = 1;
};

/// Empty `strides` are all 1.
struct Slice {
  Dims starts{};
  Dims limits{};
  Dims strides{};
};

/// An empty list is all 0. Negative `low` and `high` crop.
struct Padding {
  Dims low{};
  Dims high{};
  Dims interior{};
};

struct GatherDims {
  Dims offset_dims{};
  Dims collapsed_slice_dims{};
  Dims start_index_map{};
  std::int64_t index_vector_dim = 0;
  Dims slice_sizes{};
  Dims operand_batching_dims{};
  Dims start_indices_batching_dims{};
};

struct ScatterDims {
  Dims update_window_dims{};
  Dims inserted_window_dims{};
  Dims scatter_dims_to_operand_dims{};
  std::int64_t index_vector_dim = 0;
  Dims input_batching_dims{};
  Dims scatter_indices_batching_dims{};
};

enum class Direction : std::uint8_t { eq, ne, lt, le, gt, ge };

/// HLO's `type=` of a comparison. `natural` is the one that the element type implies.
enum class Ordering : std::uint8_t { natural, floating, total, signed_integer, unsigned_integer };

enum class FftType : std::uint8_t { fft, ifft, rfft, irfft };

enum class Transposition : std::uint8_t { none, transpose, adjoint };

struct TriangularSolveOptions {
  bool left_side = true;
  bool lower = true;
  bool unit_diagonal = false;
  Transposition transpose_a = Transposition::none;
};

/// Groups of `size` replicas each, one after another in `ids`. No ids: one group of all replicas.
struct ReplicaGroups {
  Dims ids{};
  std::int64_t size = 0;
};

enum class RngAlgorithm : std::uint8_t { standard, three_fry, philox };

}  // namespace xshape

// ============================================= xshape/infer/algebra.hpp ==============================================
// The rules of transforms, factorisations, batch normalisation and random bits.

#include <cstdint>

namespace xshape::detail::rules {

/// How many complex numbers the spectrum of `length` real ones has.
constexpr std::int64_t half_spectrum(std::int64_t length) { return length == 0 ? 0 : length / 2 + 1; }

/// Transforms the last one to three dimensions, whose sizes in the time domain are `lengths`.
constexpr Result<DynShape> fft(const DynShape& operand, FftType type, const Dims& lengths) {
  ElementType element = operand.element_type();
  if (type != FftType::rfft && !is_complex(element)) return wrong_kind("fft", "operand", operand, complex_kind);
  if (type == FftType::rfft && element != ElementType::f32 && element != ElementType::f64)
    return error("fft: operand {} of a real transform must have f32 or f64 elements", {operand});
  if (lengths.empty() || lengths.size() > 3 || lengths.size() > operand.rank())
    return error("fft: lengths {} must have 1 to 3 entries, and no more than the rank of {}", {lengths, operand});
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 0) return error("fft: length {} for {} is negative", {lengths[i], operand});
    const std::int64_t dimension = dims.size() - lengths.size() + i;
    const bool is_spectrum = type == FftType::irfft && i + 1 == lengths.size();
    const std::int64_t wanted = is_spectrum ? half_spectrum(lengths[i]) : lengths[i];
    if (!same_but_for_marks(dims[dimension], wanted) && !(is_spectrum && wanted == 0 && dims[dimension].size() == 1))
      return error("fft: operand {} dimension {} has size {}, but lengths {} call for {}",
                   {operand, dimension, dims[dimension], lengths, wanted});
  }
  if (type == FftType::rfft || type == FftType::irfft) {
    const std::int64_t last = type == FftType::rfft ? half_spectrum(lengths.back()) : lengths.back();
    dims.back() = dims.back().is_bounded() ? bounded(last) : Dim(last);
    element = type == FftType::irfft ? real_type(element) : complex_type(element);
  }
  return array_result("fft", element, dims);
}

/// A batch of square matrices of floats or complex numbers.
constexpr Result<void> check_square(const char* op, const DynShape& a) {
  if (!is_one_of(a.element_type(), inexact_kinds)) return wrong_kind(op, "matrix", a, inexact_kinds);
  if (a.rank() < 2) return error("{}: matrix {} has rank {}, but needs at least 2", {op, a, a.rank()});
  if (!same_but_for_marks(a.dims()[a.rank() - 2], a.dims().back()))
    return error("{}: matrix {} must be square, but is {} by {}", {op, a, a.dims()[a.rank() - 2], a.dims().back()});
  return {};
}

constexpr Result<DynShape> cholesky(const DynShape& a) {
  XSHAPE_RETURN_IF_ERROR(check_square("cholesky", a));
  return a.with_default_layout();
}

/// Solves a x = b, or x a = b. The result has b's shape.
constexpr Result<DynShape> triangular_solve(const DynShape& a, const DynShape& b,
                                            const TriangularSolveOptions& options = {}) {
  const char* op = "triangular-solve";
  XSHAPE_RETURN_IF_ERROR(check_square(op, a));
  if (!b.is_array()) return not_an_array(op, "rhs", b);
  if (a.element_type() != b.element_type()) return types_differ(op, "matrix", a, "rhs", b);
  if (a.rank() != b.rank()) return ranks_differ(op, "matrix", a, "rhs", b);
  for (std::int64_t i = 0; i < a.rank(); ++i) {
    const std::int64_t in_b = i < a.rank() - 2 ? i : a.rank() - (options.left_side ? 2 : 1);
    if (!same_but_for_marks(a.dims()[i], b.dims()[in_b])) return sizes_differ(op, "matrix", a, i, "rhs", b, in_b);
  }
  return b.with_default_layout();
}

/// The operand is of floats, and each of `vectors` has a float for each of its features.
constexpr Result<void> check_features(const char* op, const DynShape& operand, std::int64_t feature,
                                      std::initializer_list<NamedShape> vectors) {
  if (!is_floating(operand.element_type())) return wrong_kind(op, "operand", operand, float_kind);
  if (!has_dimension(operand, feature)) return no_such_dimension(op, operand, feature);
  for (const auto& [role, vector] : vectors) {
    if (!is_floating(vector.element_type())) return wrong_kind(op, role, vector, float_kind);
    if (vector.rank() != 1)
      return error("{}: {} {} has rank {}, but must be a vector", {op, role, vector, vector.rank()});
    if (!same_but_for_marks(vector.dims()[0], operand.dims()[feature]))
      return sizes_differ(op, role, vector, 0, "operand", operand, feature);
  }
  return {};
}

constexpr Result<DynShape> with_two_vectors(const char* op, const DynShape& operand, std::int64_t feature) {
  const DynShape vector = operand.with_dims({operand.dims()[feature]});
  return tuple_result(op, {operand, vector, vector});
}

/// Gives (output, mean, variance).
constexpr Result<DynShape> batch_norm_training(const DynShape& operand, const DynShape& scale, const DynShape& offset,
                                               std::int64_t feature) {
  const char* op = "batch-norm-training";
  XSHAPE_RETURN_IF_ERROR(check_features(op, operand, feature, {{"scale", scale}, {"offset", offset}}));
  return with_two_vectors(op, operand, feature);
}

constexpr Result<DynShape> batch_norm_inference(const DynShape& operand, const DynShape& scale, const DynShape& offset,
                                                const DynShape& mean, const DynShape& variance, std::int64_t feature) {
  const Result<void> fit =
      check_features("batch-norm-inference", operand, feature,
                     {{"scale", scale}, {"offset", offset}, {"mean", mean}, {"variance", variance}});
  if (!fit) return fit.error();
  return operand.with_default_layout();
}

/// Gives the gradients of (operand, scale, offset).
constexpr Result<DynShape> batch_norm_grad(const DynShape& operand, const DynShape& scale, const DynShape& mean,
                                           const DynShape& variance, const DynShape& gradient, std::int64_t feature) {
  const char* op = "batch-norm-grad";
  XSHAPE_RETURN_IF_ERROR(
      check_features(op, operand, feature, {{"scale", scale}, {"mean", mean}, {"variance", variance}}));
  if (!is_floating(gradient.element_type())) return wrong_kind(op, "gradient", gradient, float_kind);
  XSHAPE_RETURN_IF_ERROR(check_same_sizes(op, "operand", operand, "gradient", gradient));
  return with_two_vectors(op, operand, feature);
}

/// Gives (new state, bits). The state is a key and a counter of one word, or for Philox of two.
constexpr Result<DynShape> rng_bit_generator(const DynShape& state, const DynShape& bits,
                                             RngAlgorithm algorithm = RngAlgorithm::standard) {
  const char* op = "rng-bit-generator";
  const bool takes_three = algorithm != RngAlgorithm::three_fry;
  const Dim words = state.element_type() == ElementType::u64 && state.rank() == 1 ? state.dims()[0] : Dim(0);
  if (!same_but_for_marks(words, 2) && !(takes_three && words == 3))
    return error("{}: state {} must be u64[2]{}", {op, state, takes_three ? " or u64[3]" : ""});
  if (!is_one_of(bits.element_type(), real_number_kinds)) return wrong_kind(op, "result", bits, real_number_kinds);
  return tuple_result(op, {state, bits});
}

}  // namespace xshape::detail::rules

// ============================================== xshape/infer/window.hpp ==============================================
// How many places a sliding window has, and the usual ways to pad for one.

#include <cstdint>

namespace xshape {
namespace detail::rules {

/// The span of `size` elements that stand `dilation` apart.
constexpr Checked dilated(std::int64_t size, std::int64_t dilation) {
  return size == 0 ? Checked(0) : Checked(size - 1) * dilation + 1;
}

/// Whether the list is empty, or has `count` entries from `least` to `most`.
constexpr bool suits_window(const Dims& list, std::int64_t count, std::int64_t least, std::int64_t most) {
  for (std::int64_t i = 0; i < list.count; ++i)
    if (list[i] < least || list[i] > most) return false;
  return list.count == 0 || list.count == count;
}

/// The window slides over `count` dimensions of `operand`.
constexpr Result<void> check_window(const char* op, const Window& window, std::int64_t count, Quoted operand) {
  const struct {
    const char* name;
    const Dims& list;
    std::int64_t least = 1;
    std::int64_t most = INT64_MAX;
  } fields[] = {{"sizes", window.sizes},
                {"strides", window.strides},
                {"padding_low", window.padding_low, INT64_MIN},
                {"padding_high", window.padding_high, INT64_MIN},
                {"base_dilation", window.base_dilation},
                {"window_dilation", window.window_dilation},
                {"reversal", window.reversal, 0, 1}};
  for (const auto& field : fields) {
    if (suits_window(field.list, count, field.least, field.most)) continue;
    if (field.list.size() != count)
      return error("{}: window {} {} has length {}, but the window slides over {} dimensions of {}",
                   {op, field.name, field.list, field.list.size(), count, operand});
    return error("{}: window {} {} over {} must all be {}",
                 {op, field.name, field.list, operand, field.most == 1 ? "0 or 1" : "positive"});
  }
  return {};
}

/// How many places the window has along `size` elements; 0 if it does not fit, and -1 if the arithmetic overflows.
constexpr std::int64_t window_places(std::int64_t size, const WindowDim& window) {
  const Checked padded = dilated(size, window.base_dilation) + window.padding_low + window.padding_high;
  const Checked span = dilated(window.size, window.window_dilation);
  if (padded.overflowed || span.overflowed) return -1;
  if (padded.value < span.value) return 0;
  return window.stride == 1 ? padded.value - span.value + 1 : (padded.value - span.value) / window.stride + 1;
}

/// `window_places` where the size or the window's `extent` is named. It is right wherever it is not negative, unless a
/// base dilation meets an empty operand. A run refuses those two cases.
XSHAPE_COLD constexpr Dim named_places(const Dim& size, const Dim& extent, const WindowDim& window) {
  const Formula padded = (size.formula() - 1) * window.base_dilation + 1 + window.padding_low + window.padding_high;
  const Formula span = (extent.formula() - 1) * window.window_dilation + 1;
  return Dim::of(rounded_down(padded - span, window.stride) + 1);
}

constexpr Error window_overflows(const char* op, const DynShape& operand, std::int64_t dimension) {
  return error("{}: the window or the padded size overflows 64 bits in dimension {} of {}", {op, dimension, operand});
}

/// An element of `type` for each place of a window that slides over every dimension.
constexpr Result<DynShape> windowed(const char* op, const DynShape& operand, const Window& window, ElementType type) {
  XSHAPE_RETURN_IF_ERROR(check_window(op, window, operand.rank(), operand));
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    if (dims[i].is_named()) dims[i] = named_places(dims[i], window[i].size, window[i]);
    if (operand.dims()[i].is_unbounded()) continue;
    const std::int64_t places = window_places(dims[i].size(), window[i]);
    if (places < 0) return window_overflows(op, operand, i);
    dims[i] = marked_like(dims[i], places);
  }
  return array_result(op, type, dims);
}

constexpr Window padded_to_same(const Dims& sizes, Window window, bool odd_one_first) {
  const char* op = "same_padding";
  window.padding_low = window.padding_high = {};
  check_window(op, window, sizes.size(), sizes).value();
  if (window.sizes.size() != sizes.size()) raise(error("{}: the window over {} needs its sizes", {op, sizes}));
  Padding padding;
  for (std::int64_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < 0) raise(error("{}: the sizes {} must be known, and not negative", {op, sizes}));
    const WindowDim dim = window[i];
    const Checked base = dilated(sizes[i], dim.base_dilation);
    const Checked span = dilated(dim.size, dim.window_dilation);
    if (base.overflowed || span.overflowed) raise(error("{}: dilating {} overflows 64 bits", {op, sizes}));
    const std::int64_t from_last_place = base.value == 0 ? span.value : (base.value - 1) % dim.stride + 1;
    const std::int64_t total = larger(span.value - from_last_place, 0);
    padding.low.push_back(odd_one_first ? total - total / 2 : total / 2);
    padding.high.push_back(total - padding.low.back());
  }
  window.padding_low = padding.low;
  window.padding_high = padding.high;
  return window;
}

}  // namespace detail::rules

// By value, or clang 14 and 16 refuse the call as a template argument.
// NOLINTBEGIN(performance-unnecessary-value-param)

/// SAME: `window`, padded so that it has ceil(size / stride) places along each of `input_sizes`. An odd element of
/// padding goes last. The window needs its `sizes`; one that is not valid is thrown as an Error.
constexpr Window same_padding(Dims input_sizes, Window window) {
  return detail::rules::padded_to_same(input_sizes, detail::move(window), false);
}

/// SAME_LOWER: likewise, but an odd element of padding goes first.
constexpr Window same_lower_padding(Dims input_sizes, Window window) {
  return detail::rules::padded_to_same(input_sizes, detail::move(window), true);
}

// NOLINTEND(performance-unnecessary-value-param)

/// VALID: `window` with no padding, so that it stays inside the input.
constexpr Window valid_padding(Window window) {
  window.padding_low = window.padding_high = {};
  return window;
}

}  // namespace xshape

// ============================================== xshape/infer/reduce.hpp ==============================================
// The rules of ops that apply a function of scalars: to combine elements, to map them or to order them.

#include <cstdint>

namespace xshape::detail::rules {

/// Of a function that `check_reducer` has accepted for `count` operands.
constexpr const DynShape& accumulator(const ProgramShape& reducer, std::int64_t count, std::int64_t i) {
  return count == 1 ? reducer.result : reducer.result.elements()[i];
}

/// A function from n accumulators and an element of each of the n `inputs` to n accumulators. Those start from elements
/// of `starts`, which may differ from them in float precision, as the inputs may.
constexpr Result<void> check_reducer(const char* op, const char* role, const ProgramShape& reducer, Shapes starts,
                                     Shapes inputs) {
  const std::int64_t count = inputs.size();
  if (reducer.parameters.size() != 2 * count) return wrong_parameter_count(op, role, reducer, 2 * count);
  if (count > 1 && reducer.result.elements().size() != count)
    return error("{}: the {} gives {}, but must give a tuple of {} scalars", {op, role, reducer.result, count});
  for (std::int64_t i = 0; i < count; ++i) {
    const DynShape& sum = accumulator(reducer, count, i);
    if (!sum.is_scalar()) return error("{}: the {} gives {} where it must give a scalar", {op, role, sum});
    if (!is_scalar_of(reducer.parameters[i], sum.element_type()))
      return error("{}: the {} accumulates in parameter {}, which is {}, but gives {} for it",
                   {op, role, i, reducer.parameters[i], sum});
    if (!takes_element(reducer, i, starts[i])) return wrong_parameter(op, role, reducer, i, starts[i]);
    if (!takes_element(reducer, count + i, inputs[i])) return wrong_parameter(op, role, reducer, count + i, inputs[i]);
    if (!same_but_for_precision(starts[i].element_type(), inputs[i].element_type()))
      return error("{}: the {} cannot accumulate elements of {} in {}; convert one of them",
                   {op, role, inputs[i], sum});
  }
  return {};
}

constexpr Result<void> check_reduction(const char* op, Shapes operands, Shapes initial, const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_alike(op, operands));
  if (initial.size() != operands.size())
    return error("{}: {} operands need as many initial values, not {}", {op, operands.size(), initial.size()});
  for (const DynShape& value : initial)
    if (!value.is_scalar()) return error("{}: initial value {} is not a scalar", {op, value});
  return check_reducer(op, "reducer", reducer, initial, operands);
}

/// Each result has the operands' other dimensions, and its accumulator's element type.
constexpr Result<DynShape> reduce(Shapes operands, Shapes initial, const Dims& dimensions,
                                  const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_reduction("reduce", operands, initial, reducer));
  const DynShape& first = operands[0];
  if (!are_dimensions(dimensions, first.rank()))
    return bad_dimensions("reduce", "dimensions", dimensions, first.rank(), first);
  Sizes kept = common_sizes(operands);
  for (std::int64_t i = first.rank() - 1; i >= 0; --i)
    if (dimensions.contains(i)) kept.erase(i);
  if (operands.size() == 1) return array_result("reduce", reducer.result.element_type(), kept);
  Vector<DynShape> results;
  for (const DynShape& sum : reducer.result.elements()) results.push_back(sum.with_dims(kept));
  return tuple_result("reduce", results);
}

/// Each result has an element for each place of the window, of its initial value's type.
constexpr Result<DynShape> reduce_window(Shapes operands, Shapes initial, const Window& window,
                                         const ProgramShape& reducer) {
  const char* op = "reduce-window";
  XSHAPE_RETURN_IF_ERROR(check_reduction(op, operands, initial, reducer));
  Vector<DynShape> results;
  for (std::int64_t i = 0; i < operands.size(); ++i) {
    Result<DynShape> result = windowed(op, operands[i], window, initial[i].element_type());
    if (!result || operands.size() == 1) return result;
    results.push_back(*result);
  }
  return tuple_result(op, results);
}

/// A function from two elements of each operand in turn to a pred.
constexpr Result<void> check_comparator(const char* op, const char* role, const ProgramShape& callee, Shapes operands) {
  if (callee.parameters.size() != 2 * operands.size())
    return wrong_parameter_count(op, role, callee, 2 * operands.size());
  for (std::int64_t i = 0; i < 2 * operands.size(); ++i)
    if (!takes_element(callee, i, operands[i / 2])) return wrong_parameter(op, role, callee, i, operands[i / 2]);
  return check_gives_pred(op, role, callee);
}

/// The source has an element for each place of the window. The result has the operand's shape.
constexpr Result<DynShape> select_and_scatter(const DynShape& operand, const DynShape& source, const DynShape& initial,
                                              const Window& window, const ProgramShape& select,
                                              const ProgramShape& scatter) {
  const char* op = "select-and-scatter";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!source.is_array()) return not_an_array(op, "source", source);
  if (!initial.is_scalar()) return error("{}: initial value {} is not a scalar", {op, initial});
  if (!same_but_for_precision(operand.element_type(), source.element_type()))
    return types_differ(op, "operand", operand, "source", source);
  XSHAPE_RETURN_IF_ERROR(check_comparator(op, "select function", select, {&operand, 1}));
  XSHAPE_RETURN_IF_ERROR(check_reducer(op, "scatter function", scatter, {&initial, 1}, {&source, 1}));
  Result<DynShape> places = windowed(op, operand, window, operand.element_type());
  if (!places) return places;
  XSHAPE_RETURN_IF_ERROR(check_same_sizes(op, "source", source, "the windowed operand", *places));
  return operand.with_default_layout();
}

/// `dimensions` lists all of the operands' dimensions, in order.
constexpr Result<DynShape> map(Shapes operands, const ProgramShape& function, const Dims& dimensions) {
  XSHAPE_RETURN_IF_ERROR(check_alike("map", operands));
  const DynShape& first = operands[0];
  if (dimensions != range(0, first.rank()))
    return error("map: dimensions {} must list all {} dimensions of {} in order", {dimensions, first.rank(), first});
  if (function.parameters.size() != operands.size())
    return wrong_parameter_count("map", "function", function, operands.size());
  for (std::int64_t i = 0; i < operands.size(); ++i)
    if (!takes_element(function, i, operands[i])) return wrong_parameter("map", "function", function, i, operands[i]);
  if (!function.result.is_scalar())
    return error("map: the function gives {}, but must give a scalar", {function.result});
  return array_result("map", function.result.element_type(), common_sizes(operands));
}

constexpr Result<DynShape> sort(Shapes operands, std::int64_t dimension, const ProgramShape& comparator) {
  XSHAPE_RETURN_IF_ERROR(check_alike("sort", operands));
  if (!has_dimension(operands[0], dimension)) return no_such_dimension("sort", operands[0], dimension);
  XSHAPE_RETURN_IF_ERROR(check_comparator("sort", "comparator", comparator, operands));
  return one_or_tuple("sort", operands);
}

/// k values along the last dimension, and their s32 indices.
constexpr Result<DynShape> topk(const DynShape& operand, std::int64_t k) {
  if (!operand.is_array()) return not_an_array("topk", "operand", operand);
  if (operand.rank() == 0) return error("topk: operand {} is a scalar, but needs a last dimension", {operand});
  Sizes dims = operand.dims();
  if (k < 0 || exceeds(k, dims.back()))
    return error("topk: k is {}, but must be from 0 to {}, the last size of {}", {k, dims.back(), operand});
  if (dims.back().size() - 1 > INT32_MAX)
    return error("topk: the indices along the last dimension of {} do not fit in s32", {operand});
  dims.back() = k;
  return tuple_result("topk", {operand.with_dims(dims), DynShape(ElementType::s32, dims)});
}

}  // namespace xshape::detail::rules

// ============================================ xshape/infer/collective.hpp ============================================
// The rules of ops that exchange data between replicas. `count` is how many replicas a group has.

#include <cstdint>

namespace xshape::detail::rules {

constexpr Result<void> check_combines_each(const char* op, Shapes operands, const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  for (const DynShape& operand : operands)
    XSHAPE_RETURN_IF_ERROR(check_reducer(op, "reducer", reducer, {&operand, 1}, {&operand, 1}));
  return {};
}

/// Each operand, with its size in `dimension` divided by `pieces` and multiplied by `copies`.
constexpr Result<DynShape> resharded(const char* op, Shapes operands, std::int64_t dimension, std::int64_t pieces,
                                     std::int64_t copies) {
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  if (pieces < 1 || copies < 1)
    return error("{}: a group of {} replicas cannot share {}", {op, smaller(pieces, copies), operands[0]});
  Vector<DynShape> results;
  for (const DynShape& operand : operands) {
    if (!has_dimension(operand, dimension)) return no_such_dimension(op, operand, dimension);
    Sizes dims = operand.dims();
    const Dim dim = dims[dimension];
    if (!divides(pieces, dim))
      return error("{}: {} dimension {} has size {}, which does not divide among {} replicas",
                   {op, operand, dimension, dim, pieces});
    const Checked size = Checked(dim.size() / pieces) * copies;
    if (size.overflowed)
      return error("{}: {} times the size of {} dimension {} overflows 64 bits", {op, copies, operand, dimension});
    dims[dimension] = dim.is_named() ? Dim::of(dim.formula() * copies / pieces) : marked_like(dim, size.value);
    results.push_back(operand.with_dims(dims));
  }
  return one_or_tuple(op, results);
}

/// The one reducer serves each operand by itself.
constexpr Result<DynShape> all_reduce(Shapes operands, const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_combines_each("all-reduce", operands, reducer));
  return one_or_tuple("all-reduce", operands);
}

constexpr Result<DynShape> all_gather(Shapes operands, std::int64_t dimension, std::int64_t count) {
  return resharded("all-gather", operands, dimension, 1, count);
}

constexpr Result<DynShape> reduce_scatter(Shapes operands, const ProgramShape& reducer, std::int64_t dimension,
                                          std::int64_t count) {
  XSHAPE_RETURN_IF_ERROR(check_combines_each("reduce-scatter", operands, reducer));
  return resharded("reduce-scatter", operands, dimension, count, 1);
}

/// Cuts the operand into `count` pieces along one dimension, and joins as many along another.
constexpr Result<DynShape> all_to_all(const DynShape& operand, std::int64_t split_dimension,
                                      std::int64_t concat_dimension, std::int64_t count) {
  for (const Dim& dim : operand.dims())
    if (dim.is_bounded()) return error("all-to-all: operand {} cannot have a bounded size", {operand});
  Result<DynShape> piece = resharded("all-to-all", {&operand, 1}, split_dimension, count, 1);
  if (!piece) return piece;
  if (!has_dimension(operand, concat_dimension)) return no_such_dimension("all-to-all", operand, concat_dimension);
  return resharded("all-to-all", {&*piece, 1}, concat_dimension, 1, count);
}

/// An operand for each replica of a group, all of one shape. The result is always a tuple.
constexpr Result<DynShape> all_to_all_tuple(Shapes operands) {
  XSHAPE_RETURN_IF_ERROR(check_alike("all-to-all", operands));
  for (const DynShape& operand : operands)
    if (operand.element_type() != operands[0].element_type())
      return types_differ("all-to-all", "operand", operands[0], "operand", operand);
  return tuple_result("all-to-all", operands);
}

/// `pairs` is source, target, source, target, ... No replica sends twice or receives twice.
constexpr Result<DynShape> collective_permute(Shapes operands, const Dims& pairs = {}) {
  const char* op = "collective-permute";
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  if (pairs.size() % 2 != 0) return error("{}: {} is not a list of sources and targets", {op, pairs});
  // An open-addressed set of positions in `pairs`, since the ids may be any numbers.
  Dims seen = Dims::filled(2 * pairs.size(), -1);
  for (std::int64_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i] < 0) return error("{}: replica {} is negative", {op, pairs[i]});
    auto slot = static_cast<std::int64_t>(mix_hash(0, pairs[i]) >> 1) % seen.size();
    for (; seen[slot] >= 0; slot = (slot + 1) % seen.size())
      if (pairs[seen[slot]] == pairs[i] && seen[slot] % 2 == i % 2)
        return error("{}: replica {} is a {} twice", {op, pairs[i], i % 2 == 0 ? "source" : "target"});
    seen[slot] = i;
  }
  return one_or_tuple(op, operands);
}

/// The groups are equally large, and hold each replica from 0 up once.
constexpr Result<void> check_replica_groups(const char* op, const ReplicaGroups& groups) {
  const std::int64_t count = groups.ids.size();
  if (count == 0) return {};
  if (groups.size < 1 || count % groups.size != 0)
    return error("{}: {} replicas do not divide into groups of {}", {op, count, groups.size});
  Dims seen = Dims::filled(count, 0);
  for (const std::int64_t id : groups.ids) {
    if (id < 0 || id >= count)
      return error("{}: the groups name replica {}, but must hold those from 0 to {}", {op, id, count - 1});
    if (seen[id]++ != 0) return error("{}: the groups name replica {} twice", {op, id});
  }
  return {};
}

}  // namespace xshape::detail::rules

// ============================================= xshape/infer/control.hpp ==============================================
// The rules of tuples and of control flow.

#include <cstdint>

namespace xshape::detail::rules {

constexpr Result<DynShape> tuple(Shapes elements) { return tuple_result("tuple", elements); }

constexpr Result<DynShape> get_tuple_element(const DynShape& operand, std::int64_t index) {
  const Shapes elements = operand.elements();
  if (!operand.is_tuple()) return error("get-tuple-element: operand {} is not a tuple", {operand});
  if (index < 0 || index >= elements.size())
    return error("get-tuple-element: {} has length {}, so it has no element {}", {operand, elements.size(), index});
  return elements[index].with_default_layout();
}

/// For compatible shapes: `first`, without the names that `second` lacks. With `bounds`, a known size also becomes a
/// bound where it is dynamic in `second`.
constexpr DynShape either_of(const DynShape& first, const DynShape& second, bool bounds = true) {
  if (first.is_tuple()) {
    Vector<DynShape> elements;
    for (const DynShape& element : first.elements())
      elements.push_back(either_of(element, second.elements()[elements.size()], bounds));
    return DynShape::tuple_of(detail::move(elements));
  }
  Sizes dims = first.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    if (bounds && dims[i].is_static() && !second.dims()[i].is_static()) dims[i] = bounded(dims[i].size());
    if (dims[i].is_named() && dims[i] != second.dims()[i]) dims[i] = dyn;
  }
  return first.with_dims(dims);
}

/// Chooses one of two whole values, of any shape.
constexpr Result<DynShape> tuple_select(const DynShape& predicate, const DynShape& on_true, const DynShape& on_false) {
  if (!is_scalar_of(predicate, ElementType::pred))
    return error("tuple-select: predicate {} must be pred[]", {predicate});
  if (!compatible(on_true, on_false))
    return error("tuple-select: on_true {} and on_false {} must have the same shape", {on_true, on_false});
  return either_of(on_true, on_false);
}

constexpr Result<void> check_arguments(const char* op, const char* role, const ProgramShape& callee, Shapes arguments) {
  if (callee.parameters.size() != arguments.size()) return wrong_parameter_count(op, role, callee, arguments.size());
  for (std::int64_t i = 0; i < arguments.size(); ++i)
    if (!compatible(callee.parameters[i], arguments[i]))
      return error("{}: parameter {} of the {} is {}, but it is given {}",
                   {op, i, role, callee.parameters[i], arguments[i]});
  return {};
}

constexpr Result<DynShape> call(Shapes operands, const ProgramShape& function) {
  XSHAPE_RETURN_IF_ERROR(check_arguments("call", "function", function, operands));
  return function.result.with_default_layout();
}

/// For a state of shape T: the condition is T -> pred[], the body is T -> T, and the result is T.
constexpr Result<DynShape> while_loop(const ProgramShape& condition, const ProgramShape& body,
                                      const DynShape& initial) {
  XSHAPE_RETURN_IF_ERROR(check_arguments("while", "condition", condition, {&initial, 1}));
  XSHAPE_RETURN_IF_ERROR(check_arguments("while", "body", body, {&initial, 1}));
  XSHAPE_RETURN_IF_ERROR(check_gives_pred("while", "condition", condition));
  for (const DynShape* state : {&initial, body.parameters.data(), condition.parameters.data()})
    if (!compatible(body.result, *state))
      return error("while: the body gives {}, but must give the shape of the state, {}", {body.result, *state});
  return either_of(initial, body.result, false);
}

/// A pred[] chooses between two branches, the true one first; an s32[] among any number.
constexpr Result<DynShape> conditional(const DynShape& selector, Span<const ProgramShape> branches, Shapes operands) {
  const char* op = "conditional";
  const bool is_predicate = is_scalar_of(selector, ElementType::pred);
  if (!is_predicate && !is_scalar_of(selector, ElementType::s32))
    return error("{}: selector {} must be pred[] or s32[]", {op, selector});
  if (is_predicate ? branches.size() != 2 : branches.empty())
    return error("{}: selector {} cannot choose among {} branches", {op, selector, branches.size()});
  if (operands.size() != branches.size())
    return error("{}: {} branches need as many operands, not {}", {op, branches.size(), operands.size()});
  DynShape result = branches[0].result;
  for (std::int64_t i = 0; i < branches.size(); ++i) {
    const ProgramShape& branch = branches[i];
    if (branch.parameters.size() != 1)
      return error("{}: the parameter count of branch {} is {}, but must be 1", {op, i, branch.parameters.size()});
    if (!compatible(branch.parameters[0], operands[i]))
      return error("{}: branch {} takes {}, but it is given {}", {op, i, branch.parameters[0], operands[i]});
    if (!compatible(branch.result, result))
      return error("{}: branch 0 gives {}, but branch {} gives {}", {op, branches[0].result, i, branch.result});
    result = either_of(result, branch.result);
  }
  return result;
}

}  // namespace xshape::detail::rules

// =============================================== xshape/infer/dot.hpp ================================================
// The rules of matrix products.

#include <cstdint>

namespace xshape::detail::rules {

/// 0 for pred, then integers, floats and complex numbers. Each tier can hold the values of those before it.
constexpr int tier_of(ElementType type) {
  if (is_complex(type)) return 3;
  if (is_floating(type)) return 2;
  return is_integer(type) ? 1 : 0;
}

/// The element type of a dot or a convolution: `preferred` if there is one, else the wider of the operands' types.
constexpr Result<ElementType> product_type(const char* op, const DynShape& lhs, const DynShape& rhs,
                                           ElementType preferred) {
  const ElementType wider = wider_type(lhs.element_type(), rhs.element_type());
  if (preferred == ElementType::invalid) {
    if (tier_of(lhs.element_type()) != tier_of(rhs.element_type())) return types_differ(op, "lhs", lhs, "rhs", rhs);
    return wider;
  }
  const bool is_narrower_integer =
      is_integer(preferred) && is_integer(wider) && bit_width(preferred) < bit_width(wider);
  if (!is_one_of(preferred, all_kinds) || tier_of(preferred) < tier_of(wider) || is_narrower_integer)
    return error("{}: result type {} cannot hold the products of lhs {} and rhs {}", {op, preferred, lhs, rhs});
  return preferred;
}

/// `product_type`'s common case needs no Result, which is costly in constant evaluation.
constexpr Result<DynShape> product_result(const char* op, const DynShape& lhs, const DynShape& rhs,
                                          ElementType preferred, const Sizes& dims) {
  const ElementType type = lhs.element_type();
  if (preferred == ElementType::invalid && type == rhs.element_type()) return array_result(op, type, dims);
  const Result<ElementType> mixed = product_type(op, lhs, rhs, preferred);
  if (!mixed) return mixed.error();
  return array_result(op, *mixed, dims);
}

/// Appends the operand's sizes that are neither batch nor contracting. False unless those two lists name distinct
/// dimensions of it.
constexpr bool append_free_sizes(Sizes& result, const Sizes& operand, const Dims& batch, const Dims& contracting) {
  std::int64_t named = batch.count + contracting.count;
  for (std::int64_t i = 0; i < operand.count; ++i) {
    if (contracting.index_of(i) >= 0 || batch.index_of(i) >= 0) {
      --named;
    } else {
      result.push_back(operand[i]);
    }
  }
  return named == 0;
}

XSHAPE_COLD constexpr Error bad_dot_dimensions(const char* side, const DynShape& operand, const Dims& batch,
                                               const Dims& contracting) {
  const std::int64_t rank = operand.rank();
  const Text name = side;
  if (!are_dimensions(batch, rank)) return bad_dimensions("dot", (name + "_batch").c_str(), batch, rank, operand);
  if (!are_dimensions(contracting, rank))
    return bad_dimensions("dot", (name + "_contracting").c_str(), contracting, rank, operand);
  return error("dot: {} {} has a dimension that is both in its batch list {} and in its contracting list {}",
               {side, operand, batch, contracting});
}

/// The result has the batch dimensions, then lhs's free ones, then rhs's.
constexpr Result<DynShape> dot_general(const DynShape& lhs, const DynShape& rhs, const DotDims& dims,
                                       ElementType preferred = ElementType::invalid) {
  if (!lhs.is_array()) return not_an_array("dot", "lhs", lhs);
  if (!rhs.is_array()) return not_an_array("dot", "rhs", rhs);
  const std::int64_t batch_count = dims.lhs_batch.size();
  const std::int64_t contracting_count = dims.lhs_contracting.size();
  if (contracting_count != dims.rhs_contracting.size())
    return error("dot: lhs {} contracts dimensions {} and rhs {} contracts {}, but the lists must be equally long",
                 {lhs, dims.lhs_contracting, rhs, dims.rhs_contracting});
  if (batch_count != dims.rhs_batch.size())
    return error("dot: lhs {} has batch dimensions {} and rhs {} has {}, but the lists must be equally long",
                 {lhs, dims.lhs_batch, rhs, dims.rhs_batch});

  const Sizes& left = lhs.dims();
  const Sizes& right = rhs.dims();
  Sizes result;
  result.resize(batch_count);
  if (!append_free_sizes(result, left, dims.lhs_batch, dims.lhs_contracting))
    return bad_dot_dimensions("lhs", lhs, dims.lhs_batch, dims.lhs_contracting);
  if (!append_free_sizes(result, right, dims.rhs_batch, dims.rhs_contracting))
    return bad_dot_dimensions("rhs", rhs, dims.rhs_batch, dims.rhs_contracting);

  for (std::int64_t i = 0; i < contracting_count + batch_count; ++i) {
    const std::int64_t batch = i - contracting_count;
    const std::int64_t in_lhs = batch < 0 ? dims.lhs_contracting[i] : dims.lhs_batch[batch];
    const std::int64_t in_rhs = batch < 0 ? dims.rhs_contracting[i] : dims.rhs_batch[batch];
    if (!same_but_for_marks(left[in_lhs], right[in_rhs]))
      return sizes_differ("dot", "lhs", lhs, in_lhs, "rhs", rhs, in_rhs);
    if (batch >= 0) result[batch] = right[in_rhs].is_named() ? right[in_rhs] : left[in_lhs];
  }
  return product_result("dot", lhs, rhs, preferred, result);
}

constexpr Error not_a_matrix(const char* side, const DynShape& operand) {
  if (!operand.is_array()) return not_an_array("dot", side, operand);
  return error("dot: {} {} has rank {}, but must be a vector or a matrix; use dot_general",
               {side, operand, operand.rank()});
}

/// For vectors and matrices: contracts the last dimension of lhs with the first of rhs.
constexpr Result<DynShape> dot(const DynShape& lhs, const DynShape& rhs) {
  const Sizes& left = lhs.dims();
  const Sizes& right = rhs.dims();
  if (left.count != 1 && left.count != 2) return not_a_matrix("lhs", lhs);
  if (right.count != 1 && right.count != 2) return not_a_matrix("rhs", rhs);
  if (!same_but_for_marks(left[left.count - 1], right[0]))
    return sizes_differ("dot", "lhs", lhs, left.count - 1, "rhs", rhs, 0);
  Sizes result;
  if (left.count == 2) result.push_back(left[0]);
  if (right.count == 2) result.push_back(right[1]);
  return product_result("dot", lhs, rhs, ElementType::invalid, result);
}

}  // namespace xshape::detail::rules

// =========================================== xshape/infer/convolution.hpp ============================================
// The rule of convolution.

#include <cstdint>

namespace xshape::detail::rules {

/// Whether the two numbers and the list name each of the dimensions below `rank` once.
constexpr bool label_all(std::int64_t first, std::int64_t second, const Dims& spatial, std::int64_t rank) {
  if (spatial.count + 2 != rank || rank > max_rank) return false;
  std::uint64_t seen = dimension_bit(first, rank) | dimension_bit(second, rank);
  for (std::int64_t i = 0; i < spatial.count; ++i) seen |= dimension_bit(spatial[i], rank);
  return seen == ~std::uint64_t{0} >> (64 - rank);
}

constexpr Error bad_labels(const char* role, Quoted owner, std::int64_t rank, std::int64_t first, std::int64_t second,
                           const Dims& spatial) {
  return error("convolution: {} {} has rank {}, so {}, {} and spatial {} do not name each of its dimensions once",
               {role, owner, rank, first, second, spatial});
}

constexpr Error not_divisible(const char* role, const DynShape& shape, std::int64_t dimension, const char* what,
                              const char* kind, std::int64_t count) {
  return error("convolution: {} {} has {} {} in dimension {}, which do not divide into {} {} groups",
               {role, shape, shape.dims()[dimension], what, dimension, count, kind});
}

constexpr Result<void> check_groups(const DynShape& input, const DynShape& kernel, const ConvDims& dims,
                                    const ConvGroups& groups) {
  if (groups.feature < 1 || groups.batch < 1 || (groups.feature > 1 && groups.batch > 1))
    return error(
        "convolution: input {} has {} feature groups and {} batch groups, but one must be 1 and the other "
        "positive",
        {input, groups.feature, groups.batch});
  const Dim& features = input.dims()[dims.input_feature];
  const Dim& taken = kernel.dims()[dims.kernel_input_feature];
  if (!divides(groups.feature, features))
    return not_divisible("input", input, dims.input_feature, "features", "feature", groups.feature);
  if (!divides(groups.batch, input.dims()[dims.input_batch]))
    return not_divisible("input", input, dims.input_batch, "batch elements", "batch", groups.batch);
  if (!divides(groups.feature * groups.batch, kernel.dims()[dims.kernel_output_feature]))
    return not_divisible("kernel", kernel, dims.kernel_output_feature, "output features",
                         groups.batch > 1 ? "batch" : "feature", groups.feature * groups.batch);
  if (features == dyn || taken == dyn) return {};
  if (groups.feature > 1 && (features.is_named() || taken.is_named())) {
    if ((features.formula() - taken.formula() * groups.feature).is_zero()) return {};
    return error("convolution: input {} has {} features in {} groups, but kernel {} takes {} in each",
                 {input, features, groups.feature, kernel, taken});
  }
  if (groups.feature == 1 && !same_but_for_marks(features, taken))
    return error("convolution: input {} has {} features in dimension {}, but kernel {} takes {} in dimension {}",
                 {input, features, dims.input_feature, kernel, taken, dims.kernel_input_feature});
  if (groups.feature > 1 && features.size() / groups.feature != taken.size())
    return error("convolution: input {} has {} features in each of {} groups, but kernel {} takes {} in dimension {}",
                 {input, features.size() / groups.feature, groups.feature, kernel, taken, dims.kernel_input_feature});
  return {};
}

/// The result has batch / groups.batch batch elements, the kernel's output features, and a spatial element for each
/// place of the window.
constexpr Result<DynShape> convolution(const DynShape& input, const DynShape& kernel, const Window& window = {},
                                       const ConvDims& dims = nhwc, const ConvGroups& groups = {},
                                       ElementType preferred = ElementType::invalid) {
  const char* op = "convolution";
  if (!input.is_array()) return not_an_array(op, "input", input);
  if (!kernel.is_array()) return not_an_array(op, "kernel", kernel);
  const std::int64_t rank = input.rank();
  if (kernel.rank() != rank) return ranks_differ(op, "input", input, "kernel", kernel);
  if (!label_all(dims.input_batch, dims.input_feature, dims.input_spatial, rank))
    return bad_labels("input", input, rank, dims.input_batch, dims.input_feature, dims.input_spatial);
  if (!label_all(dims.kernel_input_feature, dims.kernel_output_feature, dims.kernel_spatial, rank))
    return bad_labels("kernel", kernel, rank, dims.kernel_input_feature, dims.kernel_output_feature,
                      dims.kernel_spatial);
  if (!label_all(dims.output_batch, dims.output_feature, dims.output_spatial, rank))
    return bad_labels("the result for", input, rank, dims.output_batch, dims.output_feature, dims.output_spatial);
  XSHAPE_RETURN_IF_ERROR(check_window(op, window, rank - 2, input));
  XSHAPE_RETURN_IF_ERROR(check_groups(input, kernel, dims, groups));
  if (kernel.dims()[dims.kernel_output_feature].is_bounded())
    return error("{}: the output features of kernel {} cannot have a bounded size", {op, kernel});

  Sizes result = input.dims();
  const Dim& batch = input.dims()[dims.input_batch];
  Dim& group = result[dims.output_batch] = batch;
  if (groups.batch != 1)
    group =
        batch.is_named() ? Dim::of(batch.formula() / groups.batch) : marked_like(batch, batch.size() / groups.batch);
  result[dims.output_feature] = kernel.dims()[dims.kernel_output_feature];
  for (std::int64_t i = 0; i < rank - 2; ++i) {
    const Dim& size = input.dims()[dims.input_spatial[i]];
    const Dim& extent = kernel.dims()[dims.kernel_spatial[i]];
    WindowDim along = window[i];
    if (window.sizes.empty()) along.size = extent.size();
    if (along.size == 0 || (along.size != extent.size() && !extent.is_unbounded()))
      return error("{}: kernel {} dimension {} has size {}, but the window {} {}",
                   {op, kernel, dims.kernel_spatial[i], extent, along.size == 0 ? "needs at least" : "has size",
                    larger(along.size, 1)});
    Dim& places = result[dims.output_spatial[i]];
    places = dyn;
    if (size.is_named() || (extent.is_named() && along.size < 0))
      places = named_places(size, along.size < 0 || extent.is_bounded() ? extent : along.size, along);
    if (size.is_unbounded() || along.size < 0) continue;
    const std::int64_t count = window_places(size.size(), along);
    if (count < 0) return window_overflows(op, input, dims.input_spatial[i]);
    places = size.is_bounded() || extent.is_bounded() ? bounded(count) : Dim(count);
  }
  return product_result(op, input, kernel, preferred, result);
}

}  // namespace xshape::detail::rules

// =========================================== xshape/infer/elementwise.hpp ============================================
// The rules of ops that work on each element by itself.

#include <cstdint>

namespace xshape::detail::rules {

constexpr bool is_in_family(Opcode opcode, Family family) {
  return static_cast<std::size_t>(opcode) < sizeof op_table / sizeof(OpInfo) && info(opcode).family == family;
}

/// `abs`, `real` and `imag` give real numbers, and `is-finite` gives pred.
constexpr Result<DynShape> unary(Opcode opcode, const DynShape& operand) {
  if (!is_in_family(opcode, Family::unary)) return error("unary: the opcode is not that of a unary op");
  const OpInfo& op = info(opcode);
  const ElementType type = operand.element_type();
  if (!is_one_of(type, op.operand_kinds)) return wrong_kind(op.name, "operand", operand, op.operand_kinds);
  if (opcode == Opcode::is_finite) return operand.with_element_type(ElementType::pred);
  const bool gives_real = opcode == Opcode::abs || opcode == Opcode::real || opcode == Opcode::imag;
  return operand.with_element_type(gives_real ? real_type(type) : type);
}

/// Where the dimensions of the operand of lower rank lie in the other. None are needed at equal rank or for a scalar.
constexpr Result<void> check_placement(const char* op, const DynShape& lhs, const DynShape& rhs,
                                       const Dims& placement) {
  const DynShape& lower = rhs.rank() < lhs.rank() ? rhs : lhs;
  const DynShape& higher = rhs.rank() < lhs.rank() ? lhs : rhs;
  if (placement.empty())
    return error("{}: lhs {} has rank {}, but rhs {} has rank {}; broadcast one, or give broadcast dimensions",
                 {op, lhs, lhs.rank(), rhs, rhs.rank()});
  if (placement.size() != lower.rank()) return wrong_length(op, "broadcast_dimensions", placement, lower);
  if (!are_dimensions(placement, higher.rank()))
    return bad_dimensions(op, "broadcast_dimensions", placement, higher.rank(), higher);
  if (!is_increasing(placement)) return not_increasing(op, "broadcast_dimensions", placement);
  return {};
}

/// Two arrays side by side, giving elements of `type`. A size 1 stretches, on either side.
constexpr Result<DynShape> broadcast_together(const char* op, const DynShape& lhs, const DynShape& rhs,
                                              const Dims& placement, ElementType type) {
  if (placement.empty() && lhs.dims() == rhs.dims()) return array_result(op, type, lhs.dims());
  const bool rhs_is_lower = rhs.rank() <= lhs.rank();
  const Sizes& lower = rhs_is_lower ? rhs.dims() : lhs.dims();
  Sizes dims = rhs_is_lower ? lhs.dims() : rhs.dims();
  if (!placement.empty() || (lower.size() != dims.size() && !lower.empty()))
    XSHAPE_RETURN_IF_ERROR(check_placement(op, lhs, rhs, placement));

  for (std::int64_t i = 0; i < lower.size(); ++i) {
    const std::int64_t place = placement.empty() ? i : placement[i];
    Dim& dim = dims[place];
    const Dim& other = lower[i];
    if (other == dim || other == 1) continue;
    if (dim.size() == 1 && other.size() != 1) {
      dim = other;
    } else if (same_but_for_marks(dim, other) && (other.size() != 1 || dim.size() == 1)) {
      dim = merged(dim, other);
    } else if (other.size() != 1) {
      return sizes_differ(op, "lhs", lhs, rhs_is_lower ? place : i, "rhs", rhs, rhs_is_lower ? i : place);
    }
  }
  return array_result(op, type, dims);
}

/// The element types must match, except that the wider of two floats wins.
constexpr Result<DynShape> binary(Opcode opcode, const DynShape& lhs, const DynShape& rhs,
                                  const Dims& broadcast_dimensions = {}) {
  if (!is_in_family(opcode, Family::binary)) return error("binary: the opcode is not that of a binary op");
  const OpInfo& op = info(opcode);
  const ElementType left = lhs.element_type();
  const ElementType right = rhs.element_type();
  if (!lhs.is_array()) return not_an_array(op.name, "lhs", lhs);
  if (!rhs.is_array()) return not_an_array(op.name, "rhs", rhs);
  if (!same_but_for_precision(left, right)) return types_differ(op.name, "lhs", lhs, "rhs", rhs);
  if (!is_one_of(left, op.operand_kinds)) return wrong_kind(op.name, "lhs", lhs, op.operand_kinds);
  ElementType type = wider_type(left, right);
  if (opcode == Opcode::complex) {
    type = complex_type(type);
    if (left != right || type == ElementType::invalid)
      return error("complex: lhs {} and rhs {} must both be f32 or both be f64", {lhs, rhs});
  }
  return broadcast_together(op.name, lhs, rhs, broadcast_dimensions, type);
}

constexpr bool suits(Ordering ordering, ElementType type) {
  switch (ordering) {
    case Ordering::natural: return true;
    case Ordering::floating: return is_one_of(type, inexact_kinds);
    case Ordering::total: return is_floating(type);
    case Ordering::signed_integer: return is_signed_integer(type);
    case Ordering::unsigned_integer: return is_one_of(type, unsigned_kind) || type == ElementType::pred;
  }
  return false;
}

constexpr Result<DynShape> compare(const DynShape& lhs, const DynShape& rhs, Direction direction,
                                   const Dims& broadcast_dimensions = {}, Ordering ordering = Ordering::natural) {
  const ElementType type = lhs.element_type();
  if (!lhs.is_array()) return not_an_array("compare", "lhs", lhs);
  if (!rhs.is_array()) return not_an_array("compare", "rhs", rhs);
  if (!same_but_for_precision(type, rhs.element_type())) return types_differ("compare", "lhs", lhs, "rhs", rhs);
  if (is_complex(type) && direction != Direction::eq && direction != Direction::ne)
    return error("compare: {} and {} are complex and so have no order; only eq and ne apply", {lhs, rhs});
  if (!suits(ordering, type)) return error("compare: the comparison type does not suit the elements of {}", {lhs});
  return broadcast_together("compare", lhs, rhs, broadcast_dimensions, ElementType::pred);
}

/// The three operands of select or clamp are arrays, and those that are not scalars have the same sizes.
constexpr Result<void> check_ternary(const char* op, Span<const char* const> roles,
                                     Span<const DynShape* const> operands) {
  for (std::int64_t i = 0; i < 3; ++i) {
    if (!operands[i]->is_array()) return not_an_array(op, roles[i], *operands[i]);
    for (std::int64_t j = 0; j < i; ++j) {
      if (operands[i]->is_scalar() || operands[j]->is_scalar()) continue;
      XSHAPE_RETURN_IF_ERROR(check_same_sizes(op, roles[j], *operands[j], roles[i], *operands[i]));
    }
  }
  return {};
}

/// A scalar stretches, in any of the three places.
constexpr Result<DynShape> select(const DynShape& predicate, const DynShape& on_true, const DynShape& on_false) {
  XSHAPE_RETURN_IF_ERROR(
      check_ternary("select", {"predicate", "on_true", "on_false"}, {&predicate, &on_true, &on_false}));
  if (predicate.element_type() != ElementType::pred)
    return error("select: predicate {} must have pred elements", {predicate});
  if (!same_but_for_precision(on_true.element_type(), on_false.element_type()))
    return types_differ("select", "on_true", on_true, "on_false", on_false);

  const DynShape& branch = on_true.is_scalar() ? on_false : on_true;
  const DynShape& first = branch.is_scalar() ? predicate : branch;
  const DynShape& second = on_false.is_scalar() ? first : on_false;
  Sizes dims;
  for (std::int64_t i = 0; i < first.rank(); ++i) {
    // As in XLA, the predicate can make a size more dynamic, but never less, and only where both choices have one.
    const Dim dim = merged(first.dims()[i], second.dims()[i]);
    const bool choices_have_size = !first.dims()[i].is_unbounded() && !second.dims()[i].is_unbounded();
    const bool follows_predicate = choices_have_size && !predicate.is_scalar() && !predicate.dims()[i].is_static();
    dims.push_back(follows_predicate ? predicate.dims()[i] : dim);
  }
  adopt_names(dims, predicate.dims());
  return array_result("select", wider_type(on_true.element_type(), on_false.element_type()), dims);
}

/// A scalar stretches, in any of the three places. The result has the operand's element type.
constexpr Result<DynShape> clamp(const DynShape& min, const DynShape& operand, const DynShape& max) {
  const ElementType type = operand.element_type();
  XSHAPE_RETURN_IF_ERROR(check_ternary("clamp", {"min", "operand", "max"}, {&min, &operand, &max}));
  if (!same_but_for_precision(min.element_type(), type)) return types_differ("clamp", "min", min, "operand", operand);
  if (!same_but_for_precision(max.element_type(), type)) return types_differ("clamp", "operand", operand, "max", max);
  const DynShape& bound = min.is_scalar() ? max : min;
  Sizes dims = (operand.is_scalar() ? bound : operand).dims();
  adopt_names(dims, min.dims());
  adopt_names(dims, max.dims());
  return array_result("clamp", type, dims);
}

constexpr Result<DynShape> convert(const DynShape& operand, ElementType type) {
  if (!operand.is_array()) return not_an_array("convert", "operand", operand);
  if (!is_one_of(type, all_kinds)) return error("convert: {} cannot become {}, which no array holds", {operand, type});
  return array_result("convert", type, operand.dims());
}

/// A narrower type adds a last dimension whose size is the ratio of the widths; a wider type takes one away.
constexpr Result<DynShape> bitcast_convert(const DynShape& operand, ElementType type) {
  const char* op = "bitcast-convert";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!is_one_of(type, all_kinds)) return error("{}: {} cannot become {}, which no array holds", {op, operand, type});
  if (is_complex(type) != is_complex(operand.element_type()))
    return error("{}: {} cannot become {}, since only one of them is complex", {op, operand, type});
  const int from = bit_width(operand.element_type());
  const int to = bit_width(type);
  if (from % to != 0 && to % from != 0)
    return error("{}: {} has elements of {} bits and {} has {}, and neither divides the other",
                 {op, operand, from, type, to});
  Sizes dims = operand.dims();
  if (from > to) dims.push_back(from / to);
  if (from < to) {
    if (dims.empty() || !same_but_for_marks(dims.back(), to / from))
      return error("{}: {} needs a last dimension of size {} to become {}", {op, operand, to / from, type});
    dims.pop_back();
  }
  return array_result(op, type, dims);
}

constexpr Result<DynShape> reduce_precision(const DynShape& operand, std::int64_t exponent_bits,
                                            std::int64_t mantissa_bits) {
  const char* op = "reduce-precision";
  if (!is_floating(operand.element_type())) return wrong_kind(op, "operand", operand, float_kind);
  if (exponent_bits < 1) return error("{}: {} needs at least 1 exponent bit, not {}", {op, operand, exponent_bits});
  if (mantissa_bits < 0) return error("{}: {} cannot have {} mantissa bits", {op, operand, mantissa_bits});
  return operand.with_default_layout();
}

}  // namespace xshape::detail::rules

// ============================================== xshape/infer/slice.hpp ===============================================
// The rules of ops that cut arrays and put them together.

#include <cstdint>

namespace xshape::detail::rules {

/// Takes every strides[i]-th element from starts[i] up to, and without, limits[i].
constexpr Result<DynShape> slice(const DynShape& operand, const Slice& ranges) {
  if (!operand.is_array()) return not_an_array("slice", "operand", operand);
  if (ranges.starts.size() != operand.rank()) return wrong_length("slice", "starts", ranges.starts, operand);
  if (ranges.limits.size() != operand.rank()) return wrong_length("slice", "limits", ranges.limits, operand);
  if (!ranges.strides.empty() && ranges.strides.size() != operand.rank())
    return wrong_length("slice", "strides", ranges.strides, operand);
  Sizes dims;
  for (std::int64_t i = 0; i < operand.rank(); ++i) {
    const Dim dim = operand.dims()[i];
    const std::int64_t start = ranges.starts[i];
    const std::int64_t limit = ranges.limits[i];
    const std::int64_t stride = ranges.strides.empty() ? 1 : ranges.strides[i];
    if (start < 0) return error("slice: start {} in dimension {} of {} is negative", {start, i, operand});
    if (start > limit)
      return error("slice: start {} is past limit {} in dimension {} of {}", {start, limit, i, operand});
    if (exceeds(limit, dim))
      return error("slice: limit {} is past the end of {} dimension {}, which has size {}", {limit, operand, i, dim});
    if (stride < 1) return error("slice: stride {} in dimension {} of {} is not positive", {stride, i, operand});
    const std::int64_t size = divide_up(limit - start, stride);
    dims.push_back(dim.is_bounded() && size != 1 ? bounded(size) : Dim(size));
  }
  return array_result("slice", operand.element_type(), dims);
}

/// One integer scalar for each dimension, all of one type; or one integer vector of them.
constexpr Result<void> check_starts(const char* op, const DynShape& operand, Shapes starts) {
  for (const DynShape& start : starts)
    if (!is_integer(start.element_type())) return wrong_kind(op, "start", start, integer_kinds);
  if (starts.size() == 1 && starts[0].rank() == 1) {
    if (same_but_for_marks(starts[0].dims()[0], operand.rank())) return {};
    return error("{}: start vector {} needs size {}, the rank of {}", {op, starts[0], operand.rank(), operand});
  }
  for (const DynShape& start : starts) {
    if (!start.is_scalar()) return error("{}: start {} must be a scalar, or else one vector of all", {op, start});
    if (start.element_type() != starts[0].element_type()) return types_differ(op, "start", starts[0], "start", start);
  }
  if (starts.size() != operand.rank())
    return error("{}: {} has rank {}, but the number of starts is {}", {op, operand, operand.rank(), starts.size()});
  return {};
}

constexpr Error slice_is_too_large(const char* op, const Dim& size, const DynShape& operand, std::int64_t dimension) {
  return error("{}: slice size {} is larger than {} dimension {}, which has size {}",
               {op, size, operand, dimension, operand.dims()[dimension]});
}

constexpr Result<void> check_slice_sizes(const char* op, const DynShape& operand, const Dims& sizes) {
  if (sizes.size() != operand.rank()) return wrong_length(op, "slice sizes", sizes, operand);
  for (std::int64_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < 0) return error("{}: slice size {} in dimension {} of {} is negative", {op, sizes[i], i, operand});
    if (exceeds(sizes[i], operand.dims()[i])) return slice_is_too_large(op, sizes[i], operand, i);
  }
  return {};
}

/// A slice of all of a bounded dimension is bounded too.
constexpr Dim sliced(Dim dim, std::int64_t size) { return dim.is_bounded() && dim.size() == size ? dim : Dim(size); }

constexpr Result<DynShape> dynamic_slice(const DynShape& operand, Shapes starts, const Dims& sizes) {
  const char* op = "dynamic-slice";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  XSHAPE_RETURN_IF_ERROR(check_starts(op, operand, starts));
  XSHAPE_RETURN_IF_ERROR(check_slice_sizes(op, operand, sizes));
  Sizes dims;
  for (std::int64_t i = 0; i < sizes.size(); ++i)
    dims.push_back(sizes[i] > 1 ? sliced(operand.dims()[i], sizes[i]) : Dim(sizes[i]));
  return array_result(op, operand.element_type(), dims);
}

constexpr Result<DynShape> dynamic_update_slice(const DynShape& operand, const DynShape& update, Shapes starts) {
  const char* op = "dynamic-update-slice";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!update.is_array()) return not_an_array(op, "update", update);
  if (update.rank() != operand.rank()) return ranks_differ(op, "operand", operand, "update", update);
  if (!same_but_for_precision(operand.element_type(), update.element_type()))
    return types_differ(op, "operand", operand, "update", update);
  XSHAPE_RETURN_IF_ERROR(check_starts(op, operand, starts));
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    const Dim part = update.dims()[i];
    if (exceeds(part, dims[i]))
      return error("{}: update {} dimension {} has size {}, but operand {} has only {} there",
                   {op, update, i, part, operand, dims[i]});
    if (part.is_bounded() && part.size() == dims[i].size()) dims[i] = part;
  }
  return operand.with_dims(dims);
}

/// Puts interior[i] values between neighbours, then low[i] before and high[i] after.
constexpr Result<DynShape> pad(const DynShape& operand, const DynShape& value, const Padding& padding) {
  if (!operand.is_array()) return not_an_array("pad", "operand", operand);
  if (!value.is_scalar()) return error("pad: padding value {} is not a scalar", {value});
  if (!same_but_for_precision(operand.element_type(), value.element_type()))
    return types_differ("pad", "operand", operand, "padding value", value);
  for (const Dims* list : {&padding.low, &padding.high, &padding.interior})
    if (!list->empty() && list->size() != operand.rank()) return wrong_length("pad", "padding", *list, operand);
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    const std::int64_t low = padding.low.empty() ? 0 : padding.low[i];
    const std::int64_t high = padding.high.empty() ? 0 : padding.high[i];
    const std::int64_t interior = padding.interior.empty() ? 0 : padding.interior[i];
    if (interior < 0)
      return error("pad: interior padding {} in dimension {} of {} is negative", {interior, i, operand});
    if (dims[i].is_named()) {
      const WindowDim each{.padding_low = low, .padding_high = high, .base_dilation = smaller(interior, INT32_MAX) + 1};
      dims[i] = interior <= INT32_MAX ? named_places(dims[i], 1, each) : dyn;
    }
    if (operand.dims()[i].is_unbounded()) continue;
    const Checked size = Checked(larger(dims[i].size() - 1, 0)) * interior + dims[i].size() + low + high;
    if (size.overflowed) return error("pad: the padded size of {} dimension {} overflows 64 bits", {operand, i});
    if (size.value < 0)
      return error("pad: low {} and high {} leave {} dimension {} with size {}", {low, high, operand, i, size.value});
    dims[i] = marked_like(dims[i], size.value);
  }
  return array_result("pad", wider_type(operand.element_type(), value.element_type()), dims);
}

/// One of the operands must have a size other than `?` there.
constexpr const DynShape& first_with_size(Shapes operands, std::int64_t dimension) {
  const DynShape* operand = operands.data();
  while (operand->dims()[dimension] == dyn) ++operand;
  return *operand;
}

/// The operands' sizes add up along `dimension`, and match along every other.
constexpr Result<DynShape> concatenate(Shapes operands, std::int64_t dimension) {
  const char* op = "concatenate";
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  const DynShape& first = operands[0];
  if (!has_dimension(first, dimension)) return no_such_dimension(op, first, dimension);
  ElementType type = first.element_type();
  Sizes dims = first.dims();
  for (std::int64_t next = 1; next < operands.size(); ++next) {
    const DynShape& operand = operands[next];
    if (operand.rank() != first.rank()) return ranks_differ(op, "operand", first, "operand", operand);
    if (!same_but_for_precision(type, operand.element_type()))
      return types_differ(op, "operand", first, "operand", operand);
    type = wider_type(type, operand.element_type());
    for (std::int64_t i = 0; i < dims.size(); ++i) {
      const Dim& dim = operand.dims()[i];
      if (i != dimension) {
        if (!same_but_for_marks(dims[i], dim))
          return sizes_differ(op, "operand", first_with_size(operands, i), i, "operand", operand, i);
        dims[i] = merged(dims[i], dim);
      } else if (dims[i].is_unbounded() || dim.is_unbounded()) {
        dims[i] = dims[i] == dyn || dim == dyn ? dyn : Dim::of(dims[i].formula() + dim.formula());
      } else {
        const Checked sum = Checked(dims[i].size()) + dim.size();
        if (sum.overflowed) return error("{}: the size of dimension {} overflows 64 bits at {}", {op, i, operand});
        dims[i] = marked_like(merged(dims[i], dim), sum.value);
      }
    }
  }
  return array_result(op, type, dims);
}

}  // namespace xshape::detail::rules

// ============================================== xshape/infer/gather.hpp ==============================================
// The rules of gather and scatter, which read and write the windows that an array of indices names.

#include <cstdint>

namespace xshape::detail::rules {

struct NamedDims {
  const char* name;
  const Dims& list;
};

/// The attributes that the two ops share, each under the op's own name for it.
struct Indexing {
  const char* op;
  NamedDims window;            // of gather's result or scatter's updates: those that run along a window
  NamedDims collapsed;         // of the operand: a window has one element and no dimension there
  NamedDims index_map;         // of the operand: where each entry of an index vector points
  NamedDims operand_batching;  // of the operand, paired with the next
  NamedDims indices_batching;
  std::int64_t index_vector_dim;

  constexpr Result<void> check(const DynShape& operand, const DynShape& indices) const {
    if (!is_integer(indices.element_type())) return wrong_kind(op, "indices", indices, integer_kinds);
    if (index_vector_dim < 0 || index_vector_dim > indices.rank())
      return error("{}: index_vector_dim is {}, but must be from 0 to {}, the rank of indices {}",
                   {op, index_vector_dim, indices.rank(), indices});
    const Dim length = index_vector_dim < indices.rank() ? indices.dims()[index_vector_dim] : Dim(1);
    if (!same_but_for_marks(length, index_map.list.size()))
      return error("{}: the index vectors in dimension {} of {} have length {}, but {} {} has length {}",
                   {op, index_vector_dim, indices, length, index_map.name, index_map.list, index_map.list.size()});
    for (const NamedDims& dims : {collapsed, index_map, operand_batching})
      if (!are_dimensions(dims.list, operand.rank()))
        return bad_dimensions(op, dims.name, dims.list, operand.rank(), operand);
    for (const NamedDims& dims : {window, collapsed})
      if (!is_increasing(dims.list)) return not_increasing(op, dims.name, dims.list);
    if (window.list.size() + collapsed.list.size() + operand_batching.list.size() != operand.rank())
      return error("{}: {} {}, {} {} and {} {} need {} entries in all, the rank of operand {}",
                   {op, window.name, window.list, collapsed.name, collapsed.list, operand_batching.name,
                    operand_batching.list, operand.rank(), operand});
    const std::int64_t rank = window.list.size() + indices.rank() - (index_vector_dim < indices.rank() ? 1 : 0);
    if (!are_dimensions(window.list, rank))
      return bad_dimensions(op, window.name, window.list, rank, "the array of all windows");
    return check_batching(operand, indices);
  }

  constexpr Result<void> check_batching(const DynShape& operand, const DynShape& indices) const {
    const Dims& in_operand = operand_batching.list;
    const Dims& in_indices = indices_batching.list;
    if (in_operand.size() != in_indices.size())
      return error("{}: {} {} and {} {} must be equally long",
                   {op, operand_batching.name, in_operand, indices_batching.name, in_indices});
    if (!are_dimensions(in_indices, indices.rank()))
      return bad_dimensions(op, indices_batching.name, in_indices, indices.rank(), indices);
    if (in_indices.contains(index_vector_dim))
      return error("{}: {} {} names dimension {} of {}, which holds the index vectors",
                   {op, indices_batching.name, in_indices, index_vector_dim, indices});
    for (std::int64_t i = 0; i < in_operand.size(); ++i) {
      for (const NamedDims& dims : {collapsed, index_map})
        if (dims.list.contains(in_operand[i]))
          return error("{}: dimension {} of operand {} is both in {} {} and in {} {}",
                       {op, in_operand[i], operand, dims.name, dims.list, operand_batching.name, in_operand});
      if (!same_but_for_marks(operand.dims()[in_operand[i]], indices.dims()[in_indices[i]]))
        return sizes_differ(op, "operand", operand, in_operand[i], "indices", indices, in_indices[i]);
    }
    return {};
  }

  /// For each dimension of the array of all windows, the dimension that it follows: the operand's if it is in `window`,
  /// else that of the indices.
  constexpr Dims origins(const DynShape& operand, const DynShape& indices) const {
    const Dims along_window = complement(joined(collapsed.list, operand_batching.list), operand.rank());
    Dims result = complement({index_vector_dim}, indices.rank());
    for (std::int64_t i = 0; i < along_window.size(); ++i) result.insert(window.list[i], along_window[i]);
    return result;
  }
};

/// The result has the slice's sizes at `offset_dims`, and the sizes of the indices, less the index vector, elsewhere.
constexpr Result<DynShape> gather(const DynShape& operand, const DynShape& indices, const GatherDims& dims) {
  const Indexing indexing{"gather",
                          {"offset_dims", dims.offset_dims},
                          {"collapsed_slice_dims", dims.collapsed_slice_dims},
                          {"start_index_map", dims.start_index_map},
                          {"operand_batching_dims", dims.operand_batching_dims},
                          {"start_indices_batching_dims", dims.start_indices_batching_dims},
                          dims.index_vector_dim};
  if (!operand.is_array()) return not_an_array("gather", "operand", operand);
  XSHAPE_RETURN_IF_ERROR(indexing.check(operand, indices));
  XSHAPE_RETURN_IF_ERROR(check_slice_sizes("gather", operand, dims.slice_sizes));
  for (const NamedDims& dropped : {indexing.collapsed, indexing.operand_batching})
    for (const std::int64_t i : dropped.list)
      if (dims.slice_sizes[i] > 1)
        return error("gather: dimension {} of {} is in {}, so its slice size must be at most 1, not {}",
                     {i, operand, dropped.name, dims.slice_sizes[i]});
  Sizes result;
  for (const std::int64_t origin : indexing.origins(operand, indices))
    result.push_back(dims.offset_dims.contains(result.size()) ? sliced(operand.dims()[origin], dims.slice_sizes[origin])
                                                              : indices.dims()[origin]);
  return array_result("gather", operand.element_type(), result);
}

/// The updates are laid out as the result of a gather would be. The results have the operands' shapes.
constexpr Result<DynShape> scatter(Shapes operands, const DynShape& indices, Shapes updates,
                                   const ProgramShape& combiner, const ScatterDims& dims) {
  const Indexing indexing{"scatter",
                          {"update_window_dims", dims.update_window_dims},
                          {"inserted_window_dims", dims.inserted_window_dims},
                          {"scatter_dims_to_operand_dims", dims.scatter_dims_to_operand_dims},
                          {"input_batching_dims", dims.input_batching_dims},
                          {"scatter_indices_batching_dims", dims.scatter_indices_batching_dims},
                          dims.index_vector_dim};
  XSHAPE_RETURN_IF_ERROR(check_alike("scatter", operands));
  if (updates.size() != operands.size())
    return error("scatter: {} operands need as many updates, not {}", {operands.size(), updates.size()});
  XSHAPE_RETURN_IF_ERROR(check_alike("scatter", updates, "update"));
  for (std::int64_t n = 0; n < operands.size(); ++n) {
    const DynShape& operand = operands[n];
    const DynShape& update = updates[n];
    XSHAPE_RETURN_IF_ERROR(indexing.check(operand, indices));
    const Dims origins = indexing.origins(operand, indices);
    if (update.rank() != origins.size())
      return error("scatter: update {} has rank {}, but indices {} and update_window_dims {} call for rank {}",
                   {update, update.rank(), indices, dims.update_window_dims, origins.size()});
    for (std::int64_t i = 0; i < origins.size(); ++i) {
      const bool is_window = dims.update_window_dims.contains(i);
      if (!is_window && !same_but_for_marks(update.dims()[i], indices.dims()[origins[i]]))
        return sizes_differ("scatter", "update", update, i, "indices", indices, origins[i]);
      if (is_window && exceeds(update.dims()[i].size(), operand.dims()[origins[i]]))
        return error("scatter: update {} dimension {} has size {}, but operand {} dimension {} has only {}",
                     {update, i, update.dims()[i], operand, origins[i], operand.dims()[origins[i]]});
    }
  }
  XSHAPE_RETURN_IF_ERROR(check_reducer("scatter", "combiner", combiner, operands, updates));
  return one_or_tuple("scatter", operands);
}

}  // namespace xshape::detail::rules

// ============================================= xshape/infer/reshape.hpp ==============================================
// The rules of ops that rearrange, repeat or number the elements of a whole array.

#include <cstdint>

namespace xshape::detail::rules {

/// The new dimensions come first.
constexpr Result<DynShape> broadcast(const DynShape& operand, const Sizes& leading) {
  if (!operand.is_array()) return not_an_array("broadcast", "operand", operand);
  return array_result("broadcast", operand.element_type(), joined(leading, operand.dims()));
}

/// Operand dimension i becomes result dimension dimensions[i], stretched if its size is 1.
constexpr Result<DynShape> broadcast_in_dim(const DynShape& operand, const Sizes& sizes, const Dims& dimensions) {
  const char* op = "broadcast";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  const DynShape result = operand.with_dims(sizes);
  if (dimensions.size() != operand.rank()) return wrong_length(op, "dimensions", dimensions, operand);
  if (!are_dimensions(dimensions, result.rank()))
    return bad_dimensions(op, "dimensions", dimensions, result.rank(), result);
  for (std::int64_t i = 0; i < operand.rank(); ++i)
    if (operand.dims()[i] != 1 && !same_but_for_marks(operand.dims()[i], sizes[dimensions[i]]))
      return sizes_differ(op, "operand", operand, i, "result", result, dimensions[i]);
  return array_result(op, operand.element_type(), sizes);
}

/// The `sizes` of a valid broadcast of an operand that was `declared` so, now that it has the `actual` sizes. Those
/// that do not follow are `?`.
constexpr Sizes broadcast_sizes(const DynShape& declared, const Sizes& actual, const Sizes& sizes,
                                const Dims& dimensions, const Bindings& names) {
  Sizes result = names.value_of(sizes);
  for (std::int64_t i = 0; i < dimensions.size(); ++i)
    if (result[dimensions[i]] == dyn && declared.dims()[i] != 1) result[dimensions[i]] = actual[i];
  return result;
}

constexpr std::int64_t count_of_dyn(const Sizes& sizes) {
  std::int64_t count = 0;
  for (const Dim& size : sizes) count += size == dyn ? 1 : 0;
  return count;
}

/// The product of the known sizes and the bounds, and how many sizes are `?`.
struct Volume {
  std::int64_t known = 1;
  std::int64_t unknowns = 0;
  bool has_bound = false;

  /// The array must be within limits.
  constexpr explicit Volume(const DynShape& array) {
    for (const Dim& dim : array.dims()) {
      dim.is_unbounded() ? ++unknowns : known *= dim.size();
      has_bound = has_bound || dim.is_bounded();
    }
  }

  /// Whether some values of the unknown sizes give `count` elements.
  constexpr bool can_be(std::int64_t count) const {
    return unknowns == 0 || known == 0 ? count == known : count % known == 0;
  }
};

/// A bounded operand dimension makes the first result dimension that it flows into bounded too.
constexpr void carry_bounds(const Sizes& from, Sizes& to) {
  std::int64_t before = 1;  // the product of the operand's sizes so far
  for (const Dim& dim : from) {
    std::int64_t through = 1;
    for (std::int64_t i = 0; dim.is_bounded() && i < to.size(); ++i) {
      through *= to[i].size();
      if (through > before || (through == before && dim.size() == to[i].size()) || i + 1 == to.size()) {
        to[i] = bounded(to[i].size());
        break;
      }
    }
    before *= dim.size();
  }
}

/// Whether the open sizes of `from` and `to` pair up, with as many elements before and after each on both sides. Those
/// of `to` then become the `values` of their partners.
constexpr bool pair_open_sizes(const Sizes& from, const Sizes& values, Sizes& to) {
  std::int64_t i = 0;
  Checked before = 1;  // the products of the other sizes so far
  Checked passed = 1;
  const auto is_level = [&] {
    for (; i < from.size() && !from[i].is_unbounded(); ++i) before *= from[i].size();
    return before.value == passed.value && !passed.overflowed;
  };
  for (Dim& size : to) {
    if (!size.is_unbounded()) {
      passed *= size.size();
      continue;
    }
    if (!is_level() || i == from.size() || !same_but_for_marks(size, from[i])) return false;
    if (size.is_named() && size != from[i] && from.contains(size)) return false;  // Its partner is elsewhere.
    if (values[i] != dyn) size = values[i];
    ++i;
  }
  return is_level() && i == from.size();
}

/// `sizes`, with the open ones worked out if there is just one way to pair them with the operand's. One `?` may be left
/// over, and takes what remains of the known sizes. `values` has the operand's sizes as they are now.
constexpr Sizes following(const DynShape& operand, const Sizes& values, const Sizes& sizes) {
  const Volume from(operand);
  const Volume to(operand.with_dims(sizes));
  Sizes found = sizes;
  std::int64_t ways = 0;
  for (std::int64_t spare = -1; spare < sizes.size(); ++spare) {
    if (spare >= 0 && (sizes[spare] != dyn || to.known == 0 || from.has_bound)) continue;
    Sizes attempt = sizes;
    if (spare >= 0) attempt[spare] = from.known / to.known;
    if (!pair_open_sizes(operand.dims(), values, attempt)) continue;
    found = attempt;
    ++ways;
  }
  if (ways != 1) return sizes;
  return found;
}

/// The product of the sizes but for each `?`, with a bound for a bounded one.
constexpr Formula volume_formula(const Sizes& sizes) {
  Formula product = 1;
  for (const Dim& size : sizes)
    if (size != dyn) product = product * largest(size);
  return product;
}

/// Where the operand or the result has a name.
XSHAPE_COLD constexpr Result<DynShape> reshape_named(const DynShape& operand, const DynShape& result) {
  Sizes dims = following(operand, operand.dims(), result.dims());
  const std::int64_t open = count_of_dyn(dims);
  if (open > 1 || operand.dims().contains(dyn)) return operand.with_dims(dims);
  const Formula have = volume_formula(operand.dims());
  const Formula rest = volume_formula(dims);
  const bool has_bound = Volume(operand).has_bound;
  if (open == 1 && !has_bound && rest.is_number() && !rest.is_zero() && have.is_never_multiple_of(rest.constant()))
    return error("reshape: operand {} has {} elements, but result {} has a multiple of {}",
                 {operand, have, result, rest});
  if (open == 1 && !has_bound) dims[dims.index_of(dyn)] = Dim::of(have / rest);
  if (open == 0 && has_bound && !Volume(result).has_bound)
    return error("reshape: operand {} has a bounded size, so result {} needs one too", {operand, result});
  if (open == 0 && (have - rest).is_known() && !(have - rest).is_zero())
    return error("reshape: operand {} has {} elements, but result {} has {}", {operand, have, result, rest});
  return array_result("reshape", operand.element_type(), dims);
}

/// Keeps the elements in row-major order. A lone `dyn` in `sizes` is worked out, unless the operand has one too.
constexpr Result<DynShape> reshape(const DynShape& operand, const Sizes& sizes) {
  if (!operand.is_array()) return not_an_array("reshape", "operand", operand);
  DynShape result = operand.with_dims(sizes);
  if (!is_within_limits(operand)) return prefixed("reshape", beyond_limits(operand));
  if (!is_within_limits(result)) return prefixed("reshape", beyond_limits(result));
  const Volume from(operand);
  const Volume to(result);
  if (from.unknowns + to.unknowns > 0 && (has_names(operand) || has_names(result)))
    return reshape_named(operand, result);
  if (from.unknowns > 0) {
    if (to.unknowns == 0 && !from.can_be(to.known))
      return error("reshape: operand {} has a multiple of {} elements, but result {} has {}",
                   {operand, from.known, result, to.known});
    return result;
  }

  if (to.unknowns > 1 || (to.unknowns == 1 && to.known == 0))
    return error("reshape: the ? sizes of result {} do not follow from operand {}; give them", {result, operand});
  if (!to.can_be(from.known))
    return error("reshape: operand {} has {} elements, but result {} has {}{}",
                 {operand, from.known, result, to.unknowns > 0 ? "a multiple of " : "", to.known});
  Sizes dims = sizes;
  if (to.unknowns == 1) {
    const std::int64_t size = from.known / to.known;
    dims[dims.index_of(dyn)] = from.has_bound && !to.has_bound ? bounded(size) : Dim(size);
  } else if (from.has_bound && !to.has_bound) {
    carry_bounds(operand.dims(), dims);
  }
  return operand.with_dims(dims);
}

/// The `sizes` of a valid reshape of an operand that was `declared` so, now that it has the `actual` sizes. Those that
/// do not follow are `?`.
constexpr Sizes reshaped_sizes(const DynShape& declared, const Sizes& actual, const Sizes& sizes,
                               const Bindings& names) {
  const Result<DynShape> result = reshape(declared, sizes);
  if (!result) return sizes;
  return names.value_of(following(declared, actual, result->dims()));
}

constexpr Error not_a_permutation(const char* op, const Dims& list, const DynShape& operand) {
  return error("{}: {} is not a permutation of the {} dimensions of {}", {op, list, operand.rank(), operand});
}

/// Transposes by `dimensions` first.
constexpr Result<DynShape> reshape(const DynShape& operand, const Dims& dimensions, const Sizes& sizes) {
  if (!operand.is_array()) return not_an_array("reshape", "operand", operand);
  if (!is_permutation(dimensions, operand.rank())) return not_a_permutation("reshape", dimensions, operand);
  return reshape(operand.with_dims(permute(operand.dims(), dimensions)), sizes);
}

/// Result dimension i is operand dimension permutation[i].
constexpr Result<DynShape> transpose(const DynShape& operand, const Dims& permutation) {
  if (!operand.is_array()) return not_an_array("transpose", "operand", operand);
  if (!is_permutation(permutation, operand.rank())) return not_a_permutation("transpose", permutation, operand);
  return operand.with_dims(permute(operand.dims(), permutation));
}

constexpr Result<DynShape> reverse(const DynShape& operand, const Dims& dimensions) {
  if (!operand.is_array()) return not_an_array("reverse", "operand", operand);
  if (!are_dimensions(dimensions, operand.rank()))
    return bad_dimensions("reverse", "dimensions", dimensions, operand.rank(), operand);
  return operand.with_default_layout();
}

constexpr Result<DynShape> iota(const DynShape& shape, std::int64_t dimension) {
  if (!is_one_of(shape.element_type(), number_kinds)) return wrong_kind("iota", "result", shape, number_kinds);
  if (!has_dimension(shape, dimension)) return no_such_dimension("iota", shape, dimension);
  return array_result("iota", shape.element_type(), shape.dims());
}

/// Any shape. Only an instruction's declared shape can ask for another layout.
constexpr Result<DynShape> copy(const DynShape& operand) { return operand.with_default_layout(); }

/// The same memory under another shape. The result keeps its layout, which is part of the op's meaning.
constexpr Result<DynShape> bitcast(const DynShape& operand, const DynShape& result) {
  if (!operand.is_array()) return not_an_array("bitcast", "operand", operand);
  if (!result.is_array()) return not_an_array("bitcast", "result", result);
  const Result<void> valid = validate(result);
  if (!valid) return prefixed("bitcast", valid.error());
  const std::int64_t from = byte_size(operand);
  const std::int64_t to = byte_size(result);
  if ((has_names(operand) || has_names(result)) && !operand.dims().contains(dyn) && !result.dims().contains(dyn)) {
    const Formula have = volume_formula(operand.dims()) * byte_width(operand.element_type());
    const Formula wanted = volume_formula(result.dims()) * byte_width(result.element_type());
    if ((have - wanted).is_known() && !(have - wanted).is_zero())
      return error("bitcast: operand {} has {} bytes, but result {} has {}", {operand, have, result, wanted});
  }
  if (from >= 0 && to >= 0 && from != to)
    return error("bitcast: operand {} has {} bytes, but result {} has {}", {operand, from, result, to});
  return result;
}

/// A size is an s32 at run time.
constexpr Result<void> check_size_fits_s32(const char* op, const DynShape& operand, std::int64_t dimension) {
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!has_dimension(operand, dimension)) return no_such_dimension(op, operand, dimension);
  if (operand.dims()[dimension].size() > INT32_MAX)
    return error("{}: the size of dimension {} of {} does not fit in s32", {op, dimension, operand});
  return {};
}

constexpr Result<DynShape> get_dimension_size(const DynShape& operand, std::int64_t dimension) {
  XSHAPE_RETURN_IF_ERROR(check_size_fits_s32("get-dimension-size", operand, dimension));
  return DynShape(ElementType::s32);
}

/// The dimension's size becomes its bound.
constexpr Result<DynShape> set_dimension_size(const DynShape& operand, const DynShape& size, std::int64_t dimension) {
  const char* op = "set-dimension-size";
  XSHAPE_RETURN_IF_ERROR(check_size_fits_s32(op, operand, dimension));
  if (!is_scalar_of(size, ElementType::s32)) return error("{}: size {} must be s32[]", {op, size});
  Sizes dims = operand.dims();
  if (dims[dimension].is_static()) dims[dimension] = bounded(dims[dimension].size());
  if (dims[dimension].is_named()) dims[dimension] = dyn;
  return operand.with_dims(dims);
}

}  // namespace xshape::detail::rules

// ============================================== xshape/infer/rules.hpp ===============================================
// Every rule, under its public name. A rule is a constexpr function from shapes and attributes to a Result. It takes
// valid shapes, ignores their layouts, and gives a valid row-major shape.

namespace xshape::infer {

using detail::rules::all_gather;
using detail::rules::all_reduce;
using detail::rules::all_to_all;
using detail::rules::all_to_all_tuple;
using detail::rules::batch_norm_grad;
using detail::rules::batch_norm_inference;
using detail::rules::batch_norm_training;
using detail::rules::binary;
using detail::rules::bitcast;
using detail::rules::bitcast_convert;
using detail::rules::broadcast;
using detail::rules::broadcast_in_dim;
using detail::rules::call;
using detail::rules::cholesky;
using detail::rules::clamp;
using detail::rules::collective_permute;
using detail::rules::compare;
using detail::rules::concatenate;
using detail::rules::conditional;
using detail::rules::convert;
using detail::rules::convolution;
using detail::rules::copy;
using detail::rules::dot;
using detail::rules::dot_general;
using detail::rules::dynamic_slice;
using detail::rules::dynamic_update_slice;
using detail::rules::fft;
using detail::rules::gather;
using detail::rules::get_dimension_size;
using detail::rules::get_tuple_element;
using detail::rules::iota;
using detail::rules::map;
using detail::rules::pad;
using detail::rules::reduce;
using detail::rules::reduce_precision;
using detail::rules::reduce_scatter;
using detail::rules::reduce_window;
using detail::rules::reshape;
using detail::rules::reverse;
using detail::rules::rng_bit_generator;
using detail::rules::scatter;
using detail::rules::select;
using detail::rules::select_and_scatter;
using detail::rules::set_dimension_size;
using detail::rules::slice;
using detail::rules::sort;
using detail::rules::topk;
using detail::rules::transpose;
using detail::rules::triangular_solve;
using detail::rules::tuple;
using detail::rules::tuple_select;
using detail::rules::unary;
using detail::rules::while_loop;

}  // namespace xshape::infer

// ============================================= xshape/ops/on_shapes.hpp ==============================================
// Ops on shapes: the rule runs, and nothing else.

#include <cstddef>
#include <cstdint>
#include <utility>

namespace xshape::detail {

template <>
struct Backend<Use::shape> {
  using Dynamic = Result<DynShape>;

  template <class T>
  static constexpr Dynamic erase(const T& value) {
    return shape_of(value);
  }

  static constexpr Dynamic element(const Dynamic& tuple, std::int64_t i) {
    if (!tuple.ok()) return tuple;
    return infer::get_tuple_element(*tuple, i);
  }

  static constexpr Dynamic tuple_of(std::int64_t count, const auto& make) {
    Vector<DynShape> shapes;
    for (std::int64_t i = 0; i < count; ++i) {
      Dynamic member = make(i);
      if (!member.ok()) return member;
      shapes.push_back(*member);
    }
    return infer::tuple(shapes);
  }

  template <class Form>
  static constexpr auto dress([[maybe_unused]] Dynamic value) {
    if constexpr (static_shape<Form>) {
      return Form{};
    } else {
      return unshaped_t<Dynamic, Form>{detail::move(value)};
    }
  }

  /// What the call's function `f` returns.
  template <class C, std::size_t f>
  static constexpr Dynamic function_result(const typename C::Inputs& inputs, [[maybe_unused]] const auto& functions) {
    using Function = typename C::template Function<f>;
    if constexpr (Function::is_static && C::use == Use::tensor && !C::Rule::calls_on_scalars) {
      Dynamic result = Function::result();
      if (!result.ok()) return result;
      return without_names(*result);  // The operands have numbers in their place.
    } else if constexpr (Function::is_static) {
      return Function::result();
    } else {
      const auto argument = [&]<class Form>(Form, int j) {
        return dress<Form>(parameter_shape<typename C::Rule>(inputs.shapes, f, j));
      };
      return shape_of(invoke(Function{}, functions.template get<f>(), argument));
    }
  }

  /// The result's shape for the sizes that the operands have now. The other uses check with this too.
  template <class C>
  static constexpr Dynamic infer(const typename C::Rule& rule, const auto& functions,
                                 const typename C::Inputs& inputs) {
    if (!inputs.status.ok()) return inputs.status.error();
    if constexpr (C::function_count == 0) {
      return infer_with<C::Inputs::count>(rule, inputs.shapes, {});
    } else {
      return [&]<std::size_t... f>(std::index_sequence<f...>) {
        const Dynamic results[] = {function_result<C, f>(inputs, functions)...};
        return C::infer(rule, inputs.shapes, results);
      }(std::make_index_sequence<C::function_count>{});
    }
  }

  template <class C>
  static constexpr auto run(Location, [[maybe_unused]] const typename C::Rule& rule,
                            [[maybe_unused]] const auto& functions, [[maybe_unused]] const auto&... operands) {
    if constexpr (C::is_static) {
      return as_users_write(C::form());
    } else {
      return dress<decltype(C::form())>(infer<C>(rule, functions, typename C::Inputs(operands...)));
    }
  }
};

}  // namespace xshape::detail

// ================================================= xshape/ops/op.hpp =================================================
// The type of every op object. It sorts a call's arguments into operands, functions and attributes.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

enum class Role : std::uint8_t { operand, function, attribute };

/// Lists and enumerators are attributes, and so are structs of them; a closure is no aggregate.
template <class T>
concept attribute_like =
    !op_object<T> && (std::is_enum_v<T> || std::is_same_v<T, GivenSizes> || requires(const T& list) { list.begin(); } ||
                      (std::is_aggregate_v<T> && !std::is_empty_v<T>));

template <class T>
inline constexpr Role role_of = attribute_like<T> ? Role::attribute : Role::function;
template <operand T>
inline constexpr Role role_of<T> = Role::operand;

template <class Rule, bool is_open, class... Arguments>
struct Roles {
  static constexpr std::size_t total = sizeof...(Arguments);

  static constexpr Role of(std::size_t i) {
    constexpr Role by_type[] = {role_of<Arguments>...};
    if (!is_open) return by_type[i] == Role::attribute ? Role::function : by_type[i];
    // An integer attribute looks like a scalar operand, but stands last.
    const int integers_from =
        Rule::arity == variadic ? static_cast<int>(total) - Rule::integer_attributes : Rule::arity;
    return Rule::integer_attributes != 0 && static_cast<int>(i) >= integers_from ? Role::attribute : by_type[i];
  }
  static constexpr std::size_t count(Role role, std::size_t end = total) {
    std::size_t result = 0;
    for (std::size_t i = 0; i < end; ++i) result += of(i) == role ? 1U : 0U;
    return result;
  }
  static constexpr std::size_t position(Role role, std::size_t n) {
    std::size_t i = 0;
    while (of(i) != role || n-- != 0) ++i;
    return i;
  }
};

template <class Sorted, Role role, std::size_t... n>
auto positions(std::index_sequence<n...>) -> std::index_sequence<Sorted::position(role, n)...>;
template <class Sorted, Role role>
using positions_t = decltype(positions<Sorted, role>(std::make_index_sequence<Sorted::count(role)>{}));

/// `is_open`: no static attribute was given, so run-time ones may be.
template <class Maker, bool is_open, class... Arguments>
constexpr auto sort_arguments() {
  using Rule = typename Maker::Rule;
  if constexpr ((operand<Arguments> && ...) && !(is_open && Rule::integer_attributes != 0)) {
    if constexpr (takes<Rule>(sizeof...(Arguments), 0)) {
      return PlainCall<Maker, Arguments...>{};
    } else {
      return Miscounted<Rule, sizeof...(Arguments), 0>{};
    }
  } else if constexpr ((std::is_same_v<Arguments, Sameness> || ...)) {
    return GivenSameness<Rule>{};
  } else if constexpr (is_open && Rule::arity == variadic && Rule::integer_attributes != 0 &&
                       ((operand<Arguments> && !element<Arguments>) && ...)) {
    return LacksDimension<Rule>{};
  } else {
    using Sorted = Roles<Rule, is_open, Arguments...>;
    constexpr int operands = Sorted::count(Role::operand);
    constexpr int functions = Sorted::count(Role::function);
    if constexpr (takes<Rule>(operands, functions)) {
      return MixedCall<std::conditional_t<Sorted::count(Role::attribute) == 0, Maker, Open<Rule>>,
                       positions_t<Sorted, Role::operand>, positions_t<Sorted, Role::function>,
                       positions_t<Sorted, Role::attribute>, Arguments...>{};
    } else {
      return Miscounted<Rule, operands, functions>{};
    }
  }
}

template <class Maker, std::size_t count, bool is_on_shapes>
struct Dispatch {
  template <class... Arguments>
  using Call = decltype(sort_arguments<Maker, Maker::is_open, Arguments...>());
};
template <class Maker, std::size_t count>
  requires(takes<typename Maker::Rule>(count, 0) && !(Maker::is_open && Maker::Rule::integer_attributes != 0))
struct Dispatch<Maker, count, true> {
  template <class... Arguments>
  using Call = ShapeCall<Maker, Arguments...>;
};

template <class Rule, int f, class... Arguments, std::size_t... o, int... j>
auto parameter_types(std::index_sequence<o...>, std::integer_sequence<int, j...>)
    -> Nest<shape_argument_t<decltype(Parameter<Rule, f, j, nth_t<o, Arguments...>...>::form())>...>;

/// What argument i is first called with, if it is a function of the user's.
template <class Maker, std::size_t i, class... Arguments>
constexpr auto first_call() {
  using Rule = typename Maker::Rule;
  using Sorted = Roles<Rule, Maker::is_open, Arguments...>;
  constexpr int operands = Sorted::count(Role::operand);
  if constexpr (Sorted::of(i) == Role::function && !op_object<nth_t<i, Arguments...>> &&
                takes<Rule>(operands, Sorted::count(Role::function))) {
    return decltype(parameter_types<Rule, Sorted::count(Role::function, i), Arguments...>(
        positions_t<Sorted, Role::operand>{}, std::make_integer_sequence<int, Rule::parameter_count(operands)>{})){};
  } else {
    return Unknown{};
  }
}

/// Has the compiler read the function's body, so that a mistake in it is reported a step from the user's call, and not
/// from the depths of `Call`.
template <class F, class... Parameters>
constexpr auto read_body(const F& function, Nest<Parameters...>)
    -> decltype(void(function(std::declval<Parameters>()...))) {}
template <class F, class Any>
constexpr void read_body(const F&, Any) {}

/// A call that takes no run-time attributes.
template <class Maker, class... Arguments>
using call_t = decltype(sort_arguments<Maker, false, Arguments...>());

}  // namespace detail

template <class ItsRule, auto... attributes>
class Op {
  using Braced = typename ItsRule::Braced;
  using Location = detail::Location;

 public:
  // These three are for the library's own use.
  using Rule = ItsRule;
  using Maker = detail::Fixed<Rule, attributes...>;
  template <class... Arguments>
  using Call = typename detail::Dispatch<Maker, sizeof...(Arguments),
                                         (detail::is_static_array<Arguments> && ...)>::template Call<Arguments...>;

  /// Whether a call with arguments of these types compiles.
  template <class... Arguments>
  static constexpr bool accepts = !Call<std::remove_cvref_t<Arguments>...>::refused;

  // One overload for each count, since a default argument cannot follow a pack; and each refuses in its own body, since
  // compilers list every frame between the call and the error.
  // clang-format off
  template <class A>
  constexpr auto operator()(const A& a, Location where = Location::current()) const {
    if constexpr (Call<A>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A>>>*();
    else return Call<A>::run(where, a);
  }
  template <class A, class B = Braced>
  constexpr auto operator()(const A& a, const B& b, Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B>());
    }
    if constexpr (Call<A, B>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A, B>>>*();
    else return Call<A, B>::run(where, a, b);
  }
  template <class A, class B, class C = Braced>
  constexpr auto operator()(const A& a, const B& b, const C& c, Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B, C>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B, C>());
      detail::read_body(c, detail::first_call<Maker, 2, A, B, C>());
    }
    if constexpr (Call<A, B, C>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A, B, C>>>*();
    else return Call<A, B, C>::run(where, a, b, c);
  }
  template <class A, class B, class C, class D = Braced>
  constexpr auto operator()(const A& a, const B& b, const C& c, const D& d,
                            Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B, C, D>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B, C, D>());
      detail::read_body(c, detail::first_call<Maker, 2, A, B, C, D>());
      detail::read_body(d, detail::first_call<Maker, 3, A, B, C, D>());
    }
    if constexpr (Call<A, B, C, D>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A, B, C, D>>>*();
    else return Call<A, B, C, D>::run(where, a, b, c, d);
  }
  template <class A, class B, class C, class D, class E = Braced>
  constexpr auto operator()(const A& a, const B& b, const C& c, const D& d, const E& e,
                            Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B, C, D, E>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B, C, D, E>());
      detail::read_body(c, detail::first_call<Maker, 2, A, B, C, D, E>());
      detail::read_body(d, detail::first_call<Maker, 3, A, B, C, D, E>());
      detail::read_body(e, detail::first_call<Maker, 4, A, B, C, D, E>());
    }
    using This = Call<A, B, C, D, E>;
    if constexpr (This::refused) return detail::Refuse{}.operator shape_error<detail::sentence<This>>*();
    else return This::run(where, a, b, c, d, e);
  }
  template <class... All>
    requires(sizeof...(All) == 0 || sizeof...(All) > 5)
  constexpr auto operator()(const All&... all) const {
    if constexpr (Call<All...>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<All...>>>*();
    else return Call<All...>::run({}, all...);
  }
  // clang-format on
};

}  // namespace xshape

// ============================================ xshape/ops/elementwise.hpp =============================================
// The ops that work on each element by itself.

#include <cstdint>

namespace xshape {
namespace detail::rules {

template <Opcode code>
struct Unary : Primitive<code> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::unary(code, x[0]); }
};

// Each of these three says where the operand of lower rank lies in the other.
struct SameRank {
  static constexpr Dims of(Shapes) { return {}; }
};
struct Trailing {
  static constexpr Dims of(Shapes x) {
    const std::int64_t low = smaller(x[0].rank(), x[1].rank());
    const std::int64_t high = larger(x[0].rank(), x[1].rank());
    return range(low == high ? high : high - low, high);
  }
};
struct InDims {
  constexpr InDims() = default;
  template <auto... values>
  constexpr InDims(List<values...>) : dimensions{values...} {}
  constexpr InDims(const auto& list) : dimensions(list) {}
  constexpr Dims of(Shapes) const { return dimensions; }

  Dims dimensions;
};

template <Opcode code, class Alignment = SameRank>
struct Binary : Primitive<code> {
  XSHAPE_NO_UNIQUE_ADDRESS Alignment alignment{};

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::binary(code, x[0], x[1], alignment.of(x)); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::broadcast_dimensions, alignment.of(x)); }
};

template <Direction its_direction, Ordering its_ordering = Ordering::natural, class Alignment = SameRank>
struct Compare : Primitive<Opcode::compare> {
  static constexpr Direction direction = its_direction;
  static constexpr Ordering ordering = its_ordering;
  XSHAPE_NO_UNIQUE_ADDRESS Alignment alignment{};

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::compare(x[0], x[1], direction, alignment.of(x), ordering);
  }
  constexpr void describe(auto& map, Shapes x) const {
    map.set(Key::direction, direction).set(Key::broadcast_dimensions, alignment.of(x));
    if (ordering != Ordering::natural) map.set(Key::type, ordering);
  }
};

struct Select : Primitive<Opcode::select> {
  static constexpr int type_group(int position, int) { return position == 0 ? 0 : 1; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::select(x[0], x[1], x[2]); }
};

struct Clamp : Primitive<Opcode::clamp> {
  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::clamp(x[0], x[1], x[2]); }
};

struct Convert : Primitive<Opcode::convert> {
  ElementType type{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::convert(x[0], type); }
};

struct BitcastConvert : Primitive<Opcode::bitcast_convert> {
  ElementType type{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::bitcast_convert(x[0], type); }
};

struct ReducePrecision : Primitive<Opcode::reduce_precision> {
  static constexpr int integer_attributes = 2;
  std::int64_t exponent_bits{};
  std::int64_t mantissa_bits{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::reduce_precision(x[0], exponent_bits, mantissa_bits);
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(Key::exponent_bits, exponent_bits).set(Key::mantissa_bits, mantissa_bits);
  }
};

}  // namespace detail::rules

inline constexpr Op<detail::rules::Unary<Opcode::abs>> abs{};
inline constexpr Op<detail::rules::Unary<Opcode::acos>> acos{};
inline constexpr Op<detail::rules::Unary<Opcode::acosh>> acosh{};
inline constexpr Op<detail::rules::Unary<Opcode::asin>> asin{};
inline constexpr Op<detail::rules::Unary<Opcode::asinh>> asinh{};
inline constexpr Op<detail::rules::Unary<Opcode::atan>> atan{};
inline constexpr Op<detail::rules::Unary<Opcode::atanh>> atanh{};
inline constexpr Op<detail::rules::Unary<Opcode::cbrt>> cbrt{};
inline constexpr Op<detail::rules::Unary<Opcode::ceil>> ceil{};
inline constexpr Op<detail::rules::Unary<Opcode::cosh>> cosh{};
inline constexpr Op<detail::rules::Unary<Opcode::cosine>> cosine{};
inline constexpr Op<detail::rules::Unary<Opcode::count_leading_zeros>> count_leading_zeros{};
inline constexpr Op<detail::rules::Unary<Opcode::erf>> erf{};
inline constexpr Op<detail::rules::Unary<Opcode::exp2>> exp2{};
inline constexpr Op<detail::rules::Unary<Opcode::exponential>> exponential{};
inline constexpr Op<detail::rules::Unary<Opcode::exponential_minus_one>> exponential_minus_one{};
inline constexpr Op<detail::rules::Unary<Opcode::floor>> floor{};
inline constexpr Op<detail::rules::Unary<Opcode::imag>> imag{};
inline constexpr Op<detail::rules::Unary<Opcode::is_finite>> is_finite{};
inline constexpr Op<detail::rules::Unary<Opcode::log>> log{};
inline constexpr Op<detail::rules::Unary<Opcode::log2>> log2{};
inline constexpr Op<detail::rules::Unary<Opcode::log_plus_one>> log_plus_one{};
inline constexpr Op<detail::rules::Unary<Opcode::logistic>> logistic{};
inline constexpr Op<detail::rules::Unary<Opcode::negate>> negate{};
inline constexpr Op<detail::rules::Unary<Opcode::bit_not>> bit_not{};
inline constexpr Op<detail::rules::Unary<Opcode::popcnt>> popcnt{};
inline constexpr Op<detail::rules::Unary<Opcode::real>> real{};
inline constexpr Op<detail::rules::Unary<Opcode::round_nearest_afz>> round_nearest_afz{};
inline constexpr Op<detail::rules::Unary<Opcode::round_nearest_even>> round_nearest_even{};
inline constexpr Op<detail::rules::Unary<Opcode::rsqrt>> rsqrt{};
inline constexpr Op<detail::rules::Unary<Opcode::sign>> sign{};
inline constexpr Op<detail::rules::Unary<Opcode::sine>> sine{};
inline constexpr Op<detail::rules::Unary<Opcode::sinh>> sinh{};
inline constexpr Op<detail::rules::Unary<Opcode::sqrt>> sqrt{};
inline constexpr Op<detail::rules::Unary<Opcode::tan>> tan{};
inline constexpr Op<detail::rules::Unary<Opcode::tanh>> tanh{};

// The operands have one rank, or one of them is a scalar. A size of 1 stretches.
inline constexpr Op<detail::rules::Binary<Opcode::add>> add{};
inline constexpr Op<detail::rules::Binary<Opcode::bit_and>> bit_and{};
inline constexpr Op<detail::rules::Binary<Opcode::atan2>> atan2{};
inline constexpr Op<detail::rules::Binary<Opcode::complex>> complex{};
inline constexpr Op<detail::rules::Binary<Opcode::divide>> divide{};
inline constexpr Op<detail::rules::Binary<Opcode::maximum>> maximum{};
inline constexpr Op<detail::rules::Binary<Opcode::minimum>> minimum{};
inline constexpr Op<detail::rules::Binary<Opcode::mulhi>> mulhi{};
inline constexpr Op<detail::rules::Binary<Opcode::multiply>> multiply{};
inline constexpr Op<detail::rules::Binary<Opcode::bit_or>> bit_or{};
inline constexpr Op<detail::rules::Binary<Opcode::power>> power{};
inline constexpr Op<detail::rules::Binary<Opcode::remainder>> remainder{};
inline constexpr Op<detail::rules::Binary<Opcode::shift_left>> shift_left{};
inline constexpr Op<detail::rules::Binary<Opcode::shift_right_arithmetic>> shift_right_arithmetic{};
inline constexpr Op<detail::rules::Binary<Opcode::shift_right_logical>> shift_right_logical{};
inline constexpr Op<detail::rules::Binary<Opcode::subtract>> subtract{};
inline constexpr Op<detail::rules::Binary<Opcode::bit_xor>> bit_xor{};

template <Direction direction, Ordering ordering = Ordering::natural>
inline constexpr Op<detail::rules::Compare<direction, ordering>> compare{};
inline constexpr Op<detail::rules::Compare<Direction::eq>> eq{};
inline constexpr Op<detail::rules::Compare<Direction::ne>> ne{};
inline constexpr Op<detail::rules::Compare<Direction::lt>> lt{};
inline constexpr Op<detail::rules::Compare<Direction::le>> le{};
inline constexpr Op<detail::rules::Compare<Direction::gt>> gt{};
inline constexpr Op<detail::rules::Compare<Direction::ge>> ge{};

/// Dimension i of the operand of lower rank lies along dimension dimensions[i] of the other.
template <Opcode opcode, std::int64_t... dimensions>
inline constexpr Op<detail::rules::Binary<opcode, detail::rules::InDims>, detail::List<dimensions...>{}>
    binary_in_dim{};
template <Direction direction, std::int64_t... dimensions>
inline constexpr Op<detail::rules::Compare<direction, Ordering::natural, detail::rules::InDims>,
                    detail::List<dimensions...>{}>
    compare_in_dim{};

// clang-format off
template <std::int64_t... dims> inline constexpr auto add_in_dim = binary_in_dim<Opcode::add, dims...>;
template <std::int64_t... dims> inline constexpr auto subtract_in_dim = binary_in_dim<Opcode::subtract, dims...>;
template <std::int64_t... dims> inline constexpr auto multiply_in_dim = binary_in_dim<Opcode::multiply, dims...>;
template <std::int64_t... dims> inline constexpr auto divide_in_dim = binary_in_dim<Opcode::divide, dims...>;
template <std::int64_t... dims> inline constexpr auto remainder_in_dim = binary_in_dim<Opcode::remainder, dims...>;
template <std::int64_t... dims> inline constexpr auto power_in_dim = binary_in_dim<Opcode::power, dims...>;
template <std::int64_t... dims> inline constexpr auto maximum_in_dim = binary_in_dim<Opcode::maximum, dims...>;
template <std::int64_t... dims> inline constexpr auto minimum_in_dim = binary_in_dim<Opcode::minimum, dims...>;
// clang-format on

inline constexpr Op<detail::rules::Select> select{};
inline constexpr Op<detail::rules::Clamp> clamp{};

template <element... T>
inline constexpr Op<detail::rules::Convert, element_type_of<T>...> convert{};
template <element... T>
inline constexpr Op<detail::rules::BitcastConvert, element_type_of<T>...> bitcast_convert{};
template <std::int64_t... exponent_and_mantissa_bits>
inline constexpr Op<detail::rules::ReducePrecision, exponent_and_mantissa_bits...> reduce_precision{};

}  // namespace xshape

// ============================================= xshape/ops/operators.hpp ==============================================
// The elementwise operators. They align trailing dimensions, as NumPy does, and then follow the op's rule.

namespace xshape {
namespace detail {

using Plus = Op<rules::Binary<Opcode::add, rules::Trailing>>;
using Minus = Op<rules::Binary<Opcode::subtract, rules::Trailing>>;
using Times = Op<rules::Binary<Opcode::multiply, rules::Trailing>>;
using Over = Op<rules::Binary<Opcode::divide, rules::Trailing>>;
using And = Op<rules::Binary<Opcode::bit_and, rules::Trailing>>;
using Or = Op<rules::Binary<Opcode::bit_or, rules::Trailing>>;
using Less = Op<rules::Compare<Direction::lt, Ordering::natural, rules::Trailing>>;
using AtMost = Op<rules::Compare<Direction::le, Ordering::natural, rules::Trailing>>;
using Greater = Op<rules::Compare<Direction::gt, Ordering::natural, rules::Trailing>>;
using AtLeast = Op<rules::Compare<Direction::ge, Ordering::natural, rules::Trailing>>;

/// The op of `+=` and its kin: the result must be able to take the place of the left operand.
template <Opcode code>
struct Update : rules::Binary<code, rules::Trailing> {
  constexpr Result<DynShape> infer(Shapes x) const {
    Result<DynShape> result = rules::Binary<code, rules::Trailing>::infer(x);
    if (!result || compatible(*result, x[0])) return result;
    return error("{}: the result {} cannot be stored in lhs {}", {info(code).name, *result, x[0]});
  }
};

struct Negation : rules::Unary<Opcode::bit_not> {
  constexpr Result<DynShape> infer(Shapes x) const {
    if (x[0].element_type() == ElementType::pred) return Unary::infer(x);
    return error("!: operand {} must have pred elements; write xs::eq(x, 0)", {x[0]});
  }
};

/// A type whose operators are its own, because they note the caller's line.
template <class T>
concept located = requires { Operand<T>::is_located; };

/// What an operator takes; a Sameness only to refuse it.
template <class T>
concept operator_argument = operand<T> || std::is_same_v<T, Sameness>;

template <class T>
concept arithmetic_operand = operator_argument<T> && !has_members<T> && !located<T>;

/// An operand that is no C++ scalar.
template <class T>
concept array_operand = operand<T> && !element<T> && !has_members<T>;

template <class A, class B>
concept arithmetic_operands = arithmetic_operand<A> && arithmetic_operand<B> && (array_operand<A> || array_operand<B>);

/// For `==` on a traced value, which has no elements yet, or between an array and a number.
template <class A, class B>
struct NoEquality {
  static constexpr Result<DynShape> get() {
    return error("== and != compare two whole tensors; write xs::eq(a, b) or xs::ne(a, b) to compare each element");
  }
};

}  // namespace detail

// Each operator refuses in its own body, which a function cannot do for it.
#define XSHAPE_OPERATOR(symbol, Name)                                          \
  template <class A, class B>                                                  \
    requires detail::arithmetic_operands<A, B>                                 \
  constexpr auto operator symbol(const A& a, const B& b) {                     \
    using Call = detail::Name::Call<A, B>;                                     \
    if constexpr (Call::refused) {                                             \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*(); \
    } else {                                                                   \
      return Call::run({}, a, b);                                              \
    }                                                                          \
  }

XSHAPE_OPERATOR(+, Plus)
XSHAPE_OPERATOR(-, Minus)
XSHAPE_OPERATOR(*, Times)
XSHAPE_OPERATOR(/, Over)
XSHAPE_OPERATOR(&, And)
XSHAPE_OPERATOR(|, Or)
XSHAPE_OPERATOR(<, Less)
XSHAPE_OPERATOR(<=, AtMost)
XSHAPE_OPERATOR(>, Greater)
XSHAPE_OPERATOR(>=, AtLeast)
#undef XSHAPE_OPERATOR

// A tensor or a view is updated in its own storage; a shape or a traced value is replaced.
#define XSHAPE_OPERATOR(symbol, opcode)                                        \
  template <operand A, detail::operator_argument B>                            \
    requires(!element<std::remove_cvref_t<A>>)                                 \
  constexpr decltype(auto) operator symbol(A&& a, const B& b) {                \
    using Update = Op<detail::Update<Opcode::opcode>>;                         \
    using Call = Update::Call<std::remove_cvref_t<A>, B>;                      \
    if constexpr (Call::refused) {                                             \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*(); \
    } else if constexpr (requires { a.data(); }) {                             \
      compute_into(a, Update{}, a, b);                                         \
      return std::forward<A>(a);                                               \
    } else {                                                                   \
      return a = Call::run({}, a, b);                                          \
    }                                                                          \
  }

XSHAPE_OPERATOR(+=, add)
XSHAPE_OPERATOR(-=, subtract)
XSHAPE_OPERATOR(*=, multiply)
XSHAPE_OPERATOR(/=, divide)
XSHAPE_OPERATOR(&=, bit_and)
XSHAPE_OPERATOR(|=, bit_or)
#undef XSHAPE_OPERATOR

#define XSHAPE_OPERATOR(symbol, opcode)                                        \
  template <operand A>                                                         \
    requires(!element<A> && !detail::has_members<A>)                           \
  constexpr auto operator symbol(const A& a) {                                 \
    using Call = Op<detail::rules::Unary<Opcode::opcode>>::Call<A>;            \
    if constexpr (Call::refused) {                                             \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*(); \
    } else {                                                                   \
      return Call::run({}, a);                                                 \
    }                                                                          \
  }

XSHAPE_OPERATOR(-, negate)
XSHAPE_OPERATOR(~, bit_not)
#undef XSHAPE_OPERATOR

/// Of each element. A scalar tensor and a Result are a bool themselves.
template <operand A>
  requires(detail::array_operand<A> && !std::is_constructible_v<bool, const A&>)
constexpr auto operator!(const A& a) {
  using Call = Op<detail::Negation>::Call<A>;
  if constexpr (Call::refused) {
    return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  } else {
    return Call::run({}, a);
  }
}

}  // namespace xshape

// ============================================== xshape/shape/parse.hpp ===============================================
// Reads XLA's text form of a shape.
//
//   shape  = "(" [shape {"," shape}] ")" | type "[" [size {"," size}] "]" [layout]
//   size   = number | "<=" number | "?" | formula
//   layout = "{" [number {"," number}] [":" fields] "}"
//   fields = ["T" tile {tile}] ["L(" number ")"] ["E(" number ")"] ["S(" number ")"]
//   tile   = "(" (number | "*") {"," (number | "*")} ")"
//
// XLA has no formulas; read_formula.hpp has their grammar. In a signature, a type may be one capital letter, and one
// size may be `...`.

#include <cstdint>
#include <string_view>

namespace xshape {
namespace detail {

/// What an array of a signature leaves open, besides its names. Its shape has f32 for the one, and lacks the other.
struct Variables {
  char type = '\0';
  std::int64_t ellipsis = -1;  // its place among the sizes

  constexpr bool any() const { return type != '\0' || ellipsis >= 0; }
};

/// A method that gives false has set `failure`, and has left the scanner at the fault.
struct ShapeReader {
  Scanner& in;
  Error failure{};
  Vector<Variables>* variables = nullptr;  // of each array so far, in a signature

  constexpr bool shape(DynShape& result, std::int64_t depth) {
    return in.accept('(') ? tuple(result, depth) : array(result);
  }

  constexpr bool tuple(DynShape& result, std::int64_t depth) {
    if (depth >= max_tuple_depth) return fail(nested_too_deep());
    if (in.accept(')')) return true;
    Vector<DynShape> elements;
    do {
      if (!shape(elements.push_back({}), depth + 1)) return false;
    } while (in.accept(','));
    result = DynShape::tuple_of(detail::move(elements));
    return expect(')', "a comma or ) after a tuple element");
  }

  constexpr bool array(DynShape& result) {
    const std::string_view name = in.word();
    const bool is_variable = variables != nullptr && name.size() == 1 && name[0] >= 'A' && name[0] <= 'Z';
    const ElementType type = is_variable ? ElementType::f32 : element_type_named(name);
    if (variables != nullptr) variables->push_back({is_variable ? name[0] : '\0'});
    if (name.empty()) return expected("a shape such as f32[2,3]");
    if (type == ElementType::invalid || type == ElementType::tuple) {
      in.seek(in.position() - name.size());
      return fail(error("{} is not an element type such as f32, s32 or pred", {Text(name.substr(0, 40))}));
    }
    Sizes dims;
    if (!expect('[', "[ after the element type") || !sizes(dims)) return false;
    result = DynShape(type, dims);
    if (!layout_follows()) return true;
    DynLayout order;
    if (!layout(order)) return false;
    result = result.with_layout(order);
    return true;
  }

  constexpr bool sizes(Sizes& dims) {
    if (in.accept(']')) return true;
    do {
      if (variables != nullptr && variables->back().ellipsis < 0 && in.accept("...")) {
        variables->back().ellipsis = dims.size();
        continue;
      }
      if (formula_follows()) {
        if (!formula(dims)) return false;
        continue;
      }
      const bool is_unbounded = in.accept('?');
      const bool is_bounded = !is_unbounded && in.accept("<=");
      std::int64_t size = 0;
      if (!is_unbounded && !number(size, is_bounded ? "a bound" : "a size such as 3, <=3 or ?")) return false;
      const auto sized = [&] { return is_bounded ? bounded(size) : Dim(size); };
      dims.push_back(is_unbounded ? dyn : sized());
    } while (in.accept(','));
    return expect(']', "a comma or ] after a size");
  }

  constexpr bool formula_follows() const {
    Scanner ahead = in;
    if (!is_digit(ahead.peek())) return is_letter(ahead.peek_raw()) || ahead.peek_raw() == '(';
    ahead.run_of(Characters::digits);
    const char next = ahead.peek();
    return next == '*' || next == '+' || next == '-' || (next == '/' && ahead.peek_raw(1) != '*');
  }

  constexpr bool formula(Sizes& dims) {
    FormulaReader reader{in};
    dims.push_back({});
    dims.back().read(reader);
    if (!reader.has_names) reader.fail("a size without a name must be a plain number");
    return reader.failure == nullptr || fail(error(reader.failure));
  }

  /// In a module, a brace after a shape may open a computation's body instead.
  constexpr bool layout_follows() const {
    Scanner ahead = in;
    return ahead.accept('{') && (is_digit(ahead.peek()) || ahead.peek() == ':' || ahead.peek() == '-');
  }

  constexpr bool layout(DynLayout& result) {
    in.accept('{');
    if (in.peek() != ':') {
      do {
        result.minor_to_major.push_back(0);
        if (!number(result.minor_to_major.back(), "a dimension number")) return false;
      } while (in.accept(','));
    }
    if (!in.accept(':')) return expect('}', "a comma, a colon or } after a dimension number");
    if (in.accept('T')) {
      do {
        if (!tile(result.tiles.push_back({}))) return false;
      } while (in.peek() == '(');
    }
    std::int64_t prefix_bytes = 0;  // where a device keeps the actual sizes, which xshape keeps apart
    return field('L', result.tail_padding) && field('E', result.element_bits) && field('S', result.memory_space) &&
           field('M', prefix_bytes) &&
           expect('}', "} to end the layout, whose fields are T, L, E, S and M in that order");
  }

  constexpr bool tile(Dims& result) {
    if (!expect('(', "( to open a tile")) return false;
    do {
      result.push_back(combine);
      if (!in.accept('*') && !number(result.back(), "a tile size or *")) return false;
    } while (in.accept(','));
    return expect(')', "a comma or ) after a tile size");
  }

  constexpr bool field(char letter, std::int64_t& value) {
    if (!in.accept(letter)) return true;
    return expect('(', "( after a layout field") && number(value, "a number") && expect(')', ") after the number");
  }

  constexpr bool number(std::int64_t& value, const char* what) {
    if (in.peek() == '-') return fail(error("expected {}, which cannot be negative", {what}));
    if (!is_digit(in.peek_raw())) return expected(what);
    return in.integer(value) || fail(error("this number does not fit in 64 bits"));
  }

  constexpr bool expect(char wanted, const char* what) { return in.accept(wanted) || expected(what); }

  constexpr bool expected(const char* what) {
    if (in.at_end()) return fail(error("expected {}, but the text ends", {what}));
    if (in.peek_raw() == '/' && in.peek_raw(1) == '*') return fail(error("this comment is never closed"));
    const char found[] = {in.peek_raw(), '\0'};
    return fail(error("expected {}, but found {}", {what, found[0] > ' ' && found[0] <= '~' ? found : "a stray byte"}));
  }

  constexpr bool fail(Error why) {
    failure = detail::move(why);
    return false;
  }
};

/// Reads one valid shape. An error has no position in it: the scanner is left at the fault.
constexpr Result<DynShape> read_shape(Scanner& in, Vector<Variables>* variables = nullptr) {
  in.skip_blanks();
  const std::size_t start = in.position();
  ShapeReader reader{in, {}, variables};
  DynShape shape;
  if (!reader.shape(shape, 0)) return reader.failure;
  const Result<void> valid = validate(shape);
  if (!valid) {
    in.seek(start);
    return valid.error();
  }
  return shape;
}

}  // namespace detail

/// An array with no layout in the text is row-major. Blanks and comments may stand between any two tokens.
constexpr Result<DynShape> parse_shape(std::string_view text) {
  detail::Scanner in(text);
  Result<DynShape> shape = detail::read_shape(in);
  if (shape.ok() && in.at_end()) return shape;
  detail::ShapeReader rest{in, shape.error()};
  if (shape.ok()) rest.expected("the end of the shape");

  Text excerpt;
  for (const char c : text.substr(0, 60)) excerpt += c >= ' ' && c <= '~' ? c : ' ';
  const auto column = static_cast<std::int64_t>(in.position()) + 1;
  return detail::error("shape {}{}, column {}: {}",
                       {excerpt, text.size() > 60 ? "..." : "", column, rest.failure.message()});
}

}  // namespace xshape

// ============================================== xshape/shape/print.hpp ===============================================
// Shapes, layouts and signatures written as XLA writes them.

#include <cstdint>
#include <iosfwd>

namespace xshape {
namespace detail {

constexpr Writer& operator<<(Writer& out, const DynLayout& layout) {
  Writer details;
  if (!layout.tiles.empty()) details << 'T';
  for (const Dims& tile : layout.tiles) {
    for (std::int64_t i = 0; i < tile.size(); ++i) {
      details << (i == 0 ? '(' : ',');
      tile[i] == combine ? details << '*' : details << tile[i];
    }
    details << ')';
  }
  if (layout.tail_padding != 1) details << "L(" << layout.tail_padding << ')';
  if (layout.element_bits != 0) details << "E(" << layout.element_bits << ')';
  if (layout.memory_space != 0) details << "S(" << layout.memory_space << ')';
  write_joined(out << '{', layout.minor_to_major, ",");
  return out << (details.text.empty() ? "" : ":") << details.text << '}';
}

/// What goes before element i of a list. XLA numbers every fifth.
constexpr Writer& write_separator(Writer& out, std::int64_t i) {
  if (i > 0) out << ", ";
  return i > 0 && i % 5 == 0 ? out << "/*index=" << i << "*/" : out;
}

constexpr Writer& write_shape(Writer& out, const DynShape& shape, bool with_layout) {
  if (shape.is_tuple()) {
    out << '(';
    for (std::int64_t i = 0; i < shape.elements().size(); ++i)
      write_shape(write_separator(out, i), shape.elements()[i], with_layout);
    return out << ')';
  }
  out << shape;
  const bool goes_without_saying = shape.rank() == 0 && shape.has_default_layout();
  return with_layout && shape.has_layout() && !goes_without_saying ? out << shape.layout() : out;
}

constexpr Writer& operator<<(Writer& out, const ProgramShape& program) {
  out << '(';
  for (std::int64_t i = 0; i < program.parameters.size(); ++i) {
    if (i > 0) out << ", ";
    i < program.parameter_names.size() ? out << program.parameter_names[i] : out << "(unknown)";
    out << ": " << program.parameters[i];
  }
  return out << ") -> " << program.result;
}

}  // namespace detail

/// f32[2,3]
constexpr Text to_string(const DynShape& shape) {
  detail::Writer out;
  return detail::move(detail::write_shape(out, shape, false).text);
}

/// f32[2,3]{1,0}
constexpr Text to_string_with_layout(const DynShape& shape) {
  detail::Writer out;
  return detail::move(detail::write_shape(out, shape, true).text);
}

/// {1,0:T(2,2)}
constexpr Text to_string(const DynLayout& layout) {
  detail::Writer out;
  return detail::move((out << layout).text);
}

/// (x: f32[2,3]) -> f32[2]
constexpr Text to_string(const ProgramShape& program) {
  detail::Writer out;
  return detail::move((out << program).text);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const DynShape& shape) {
  return out << to_string_with_layout(shape);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const DynLayout& layout) {
  return out << to_string(layout);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const ProgramShape& program) {
  return out << to_string(program);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, ElementType type) {
  return out << detail::info(type).name;
}

}  // namespace xshape

// ============================================= xshape/typed/convert.hpp ==============================================
// Static shapes from text, and from run-time shapes.

#include <cstddef>
#include <string_view>

namespace xshape {

/// A string literal as a template argument.
template <std::size_t size>
struct FixedText {
  constexpr FixedText(const char (&literal)[size]) {
    for (std::size_t i = 0; i < size; ++i) characters[i] = literal[i];
  }
  constexpr std::string_view view() const { return {characters, size - 1}; }

  char characters[size]{};
};

namespace detail {

template <FixedText text>
struct Parsed {
  static constexpr Result<DynShape> get() { return parse_shape(text.view()); }
};

/// Whether the types and ranks of two shapes are equal, and `agree` holds of each pair of sizes.
constexpr bool sizes_agree(const DynShape& a, const DynShape& b, bool (*agree)(const Dim&, const Dim&)) {
  if (a.element_type() != b.element_type() || a.rank() != b.rank() || a.elements().size() != b.elements().size())
    return false;
  for (std::int64_t i = 0; i < a.rank(); ++i)
    if (!agree(a.dims()[i], b.dims()[i])) return false;
  for (std::int64_t i = 0; i < a.elements().size(); ++i)
    if (!sizes_agree(a.elements()[i], b.elements()[i], agree)) return false;
  return true;
}

/// Whether every value of shape `given` is a value of shape `wanted`, layouts aside.
constexpr bool fits(const DynShape& wanted, const DynShape& given) {
  return sizes_agree(wanted, given, [](const Dim& room, const Dim& size) {
    if (room.is_static() || (room.is_named() && size.is_named())) return room == size;
    return !room.is_bounded() || room.admits(size.size());
  });
}

/// For shapes of one structure. An array without a layout may have any.
constexpr bool keeps_layouts(const DynShape& wanted, const DynShape& given) {
  for (std::int64_t i = 0; i < wanted.elements().size(); ++i)
    if (!keeps_layouts(wanted.elements()[i], given.elements()[i])) return false;
  return !given.is_array() || !given.has_layout() || wanted.layout() == given.layout();
}

}  // namespace detail

/// The type of a shape in XLA's text form: shape_t<"f32[2,?]"> is Shape<f32, 2, dyn>. The text is copied, or nvcc
/// would hand the host's compiler a name for it that it never declares.
template <FixedText text>
using shape_t = decltype(detail::expand_or_refuse<detail::Parsed<FixedText<sizeof text.characters>(text)>>());

/// Checks a run-time shape against a static one, whose `dyn`, named and bounded sizes stand for any size that they
/// admit.
template <static_shape Wanted>
constexpr Result<Wanted> shape_cast(const DynShape& shape) {
  const DynShape wanted = Wanted{};
  if (!detail::fits(wanted, shape)) return detail::error("shape_cast: {} does not fit {}", {shape, wanted});
  const Result<void> agrees = detail::Bindings().learn(wanted, shape, detail::Bindings::alone);
  if (!agrees) return detail::error("shape_cast: {} does not fit {}: {}", {shape, wanted, agrees.error().message()});
  if (!detail::keeps_layouts(wanted, shape))
    return detail::error("shape_cast: {} does not have the layout of {}",
                         {to_string_with_layout(shape), to_string_with_layout(wanted)});
  return Wanted{};
}

template <static_shape Wanted>
constexpr Result<Wanted> shape_cast(const Result<DynShape>& shape) {
  if (!shape.ok()) return shape.error();
  return shape_cast<Wanted>(*shape);
}

}  // namespace xshape

// ============================================= xshape/ops/signature.hpp ==============================================
// Signatures, such as "T[...,d], f32[d,e] -> T[...,e]", and the values that their variables take in one call.
//
//   signature = shape {"," shape} ["->" shape]

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace xshape::detail {

/// A parameter or the result. Only the result can be a tuple that has variables.
struct ShapePattern {
  DynShape shape{};
  SmallVector<Variables> variables{};  // of each array, depth first

  constexpr bool has_variables() const {
    for (const Variables& each : variables)
      if (each.any()) return true;
    return false;
  }
};

struct CallPattern {
  Vector<ShapePattern> parameters{};
  ShapePattern result{};
};

/// Of a parameter, as it was written.
constexpr Text text_of(const ShapePattern& pattern) {
  if (!pattern.has_variables()) return format("{}", pattern.shape);
  const auto [type, ellipsis] = pattern.variables[0];
  Vector<Text> sizes;
  for (std::int64_t i = 0; i <= pattern.shape.rank(); ++i) {
    if (i == ellipsis) sizes.push_back("...");
    if (i < pattern.shape.rank()) sizes.push_back(format("{}", pattern.shape.dims()[i]));
  }
  Writer out;
  type != '\0' ? out << type : out << pattern.shape.element_type();
  write_joined(out << '[', sizes, ",") << ']';
  return detail::move(out.text);
}

/// Null if nothing is wrong with it.
constexpr const char* fault_of_parameter(const ShapePattern& pattern) {
  if (pattern.shape != pattern.shape.with_default_layout()) return "an argument cannot have a layout";
  return pattern.shape.is_tuple() && pattern.has_variables() ? "a tuple argument cannot have a type variable or ..."
                                                             : nullptr;
}

constexpr const char* fault_of_result(const CallPattern& signature) {
  const DynShape& shape = signature.result.shape;
  if (signature.result.has_variables() && shape != shape.with_default_layout())
    return "a result with a type variable or ... cannot have a layout";
  for (const Variables& wanted : signature.result.variables) {
    bool has_type = wanted.type == '\0';
    bool has_axes = wanted.ellipsis < 0;
    for (const ShapePattern& parameter : signature.parameters) {
      for (const Variables& given : parameter.variables) {
        has_type = has_type || given.type == wanted.type;
        has_axes = has_axes || given.ellipsis >= 0;
      }
    }
    if (!has_type || !has_axes) return "the result has a type variable or ... that no argument has";
  }
  return nullptr;
}

constexpr Result<CallPattern> parse_signature(std::string_view text, const char* op = "match") {
  Scanner in(text);
  const auto refused = [&](Quoted why) {
    return error("{}: signature {}, column {}: {}",
                 {op, Text(text), static_cast<std::int64_t>(in.position()) + 1, why});
  };
  CallPattern signature;
  for (bool is_result = false; !is_result || !in.at_end(); is_result = !in.accept(',')) {
    if (is_result && !in.accept("->")) return refused("expected a comma, -> or the end");
    Vector<Variables> variables;
    const Result<DynShape> shape = read_shape(in, &variables);
    if (!shape) return refused(shape.error());
    if (is_result && !in.at_end()) return refused("expected the end");
    ShapePattern& pattern = is_result ? signature.result : signature.parameters.push_back({});
    pattern = {*shape, variables};
    const char* const fault = is_result ? fault_of_result(signature) : fault_of_parameter(pattern);
    if (fault != nullptr) return refused(fault);
  }
  return signature;
}

/// Whether some value of shape `given` may be one of shape `wanted`, whatever the names of that stand for.
constexpr bool may_match(const DynShape& wanted, const DynShape& given) {
  return sizes_agree(wanted, given, [](const Dim& room, const Dim& size) {
    return room.is_static() ? !size.is_named() && size.admits(room.size())
                            : !size.is_static() || room.admits(size.size());
  });
}

XSHAPE_NOINLINE constexpr Result<void> match_argument(const char* op, Bindings& names, const DynShape& wanted,
                                                      const DynShape& given, std::int64_t place) {
  if (!may_match(wanted, given)) return error("{}: argument {} is {}, but must be {}", {op, place, given, wanted});
  const Result<void> agrees = names.learn(wanted, given, place);
  if (!agrees) return rules::prefixed(op, agrees.error());
  return {};
}

/// What the arguments of one call make of a signature's names, type variables and `...`.
class Matcher {
 public:
  constexpr explicit Matcher(const char* op) : op_(op) {}

  XSHAPE_NOINLINE constexpr Result<void> take(const ShapePattern& wanted, const DynShape& given, std::int64_t place) {
    if (!wanted.has_variables()) return match_argument(op_, names_, wanted.shape, given, place);
    const auto [type, ellipsis] = wanted.variables[0];
    const std::int64_t extra = ellipsis < 0 ? 0 : larger(given.rank() - wanted.shape.rank(), 0);
    const Dims open = range(ellipsis, ellipsis + extra);
    const DynShape rest(type != '\0' ? wanted.shape.element_type() : given.element_type(),
                        permute(given.dims(), complement(open, given.rank())));
    if (!given.is_array() || !may_match(wanted.shape, rest))
      return error("{}: argument {} is {}, but must be {}", {op_, place, given, text_of(wanted)});
    if (type != '\0') XSHAPE_RETURN_IF_ERROR(learn_type(type, given.element_type(), place));
    if (ellipsis >= 0) XSHAPE_RETURN_IF_ERROR(learn_axes(permute(given.dims(), open), place));
    return match_argument(op_, names_, wanted.shape, rest, place);
  }

  constexpr const Bindings& names() const { return names_; }

  /// For a pattern whose type variables and `...` have been learnt.
  constexpr DynShape value_of(const ShapePattern& pattern) const {
    const Variables* next = pattern.variables.data();
    return completed(names_.value_of(pattern.shape), next);
  }

 private:
  struct TypeVariable {
    char name = '\0';
    ElementType value = ElementType::invalid;
    std::int64_t place = 0;
  };

  constexpr Result<void> learn_type(char name, ElementType value, std::int64_t place) {
    for (const TypeVariable& known : types_)
      if (known.name == name && known.value != value)
        return error("{}: {} is {} in argument {}, but {} in argument {}",
                     {op_, name, known.value, known.place, value, place});
    types_.push_back({name, value, place});
    return {};
  }

  constexpr Result<void> learn_axes(const Sizes& axes, std::int64_t place) {
    if (axes_place_ < 0) {
      axes_ = axes;
      axes_place_ = place;
    }
    if (!compatible(DynShape(ElementType::f32, axes_), DynShape(ElementType::f32, axes)))
      return error("{}: ... is {} in argument {}, but {} in argument {}", {op_, axes_, axes_place_, axes, place});
    for (std::int64_t i = 0; i < axes.size(); ++i) axes_[i] = rules::merged(axes_[i], axes[i]);
    return {};
  }

  constexpr DynShape completed(const DynShape& shape, const Variables*& next) const {
    if (shape.is_tuple()) {
      Vector<DynShape> members;
      for (const DynShape& member : shape.elements()) members.push_back(completed(member, next));
      return DynShape::tuple_of(detail::move(members));
    }
    const Variables own = *next++;
    if (!own.any()) return shape;
    ElementType type = shape.element_type();
    for (const TypeVariable& known : types_)
      if (known.name == own.type) type = known.value;
    Sizes sizes = shape.dims();
    for (std::int64_t i = 0; own.ellipsis >= 0 && i < axes_.size(); ++i) sizes.insert(own.ellipsis + i, axes_[i]);
    return {type, sizes};
  }

  const char* op_;
  Bindings names_{"argument"};
  SmallVector<TypeVariable> types_;
  Sizes axes_;
  std::int64_t axes_place_ = -1;
};

/// Whether the names of the result follow from those of the parameters.
constexpr Result<void> check_result_follows(const char* op, std::string_view text, const CallPattern& signature) {
  Bindings all;
  for (const ShapePattern& each : signature.parameters) static_cast<void>(all.learn(each.shape, each.shape, 0));
  const DynShape& result = signature.result.shape;
  if (all.value_of(result) == result) return {};
  return error("{}: the result {} does not follow from the arguments of {}", {op, result, Text(text)});
}

/// A Source for the shape of parameter i of a valid signature, or of its result for an i of -1.
template <FixedText text, std::int64_t i>
struct SignaturePart {
  static constexpr ShapePattern pattern() {
    const Result<CallPattern> signature = parse_signature(text.view());
    if (i < 0) return signature->result;
    return signature->parameters[i];
  }
  static constexpr Result<DynShape> get() { return pattern().shape; }

  static constexpr std::size_t array_count = static_cast<std::size_t>(pattern().variables.size());
  template <std::size_t k>
  static constexpr Variables variables = [] {
    const ShapePattern whole = pattern();
    return whole.variables[k];
  }();

  /// `pattern()`, for a run, which reads no text.
  static constexpr ShapePattern ready() {
    return []<std::size_t... k>(std::index_sequence<k...>) {
      return ShapePattern{expand_t<SignaturePart>{}, {variables<k>...}};
    }(std::make_index_sequence<array_count>{});
  }
};

}  // namespace xshape::detail

// =============================================== xshape/ops/match.hpp ================================================
// Holds arrays of any type against a signature: the compiler checks the types, and a run checks the sizes.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace xshape {

/// Specialise it to use an array type of your own with `match` and `shaped`:
///
///   using shape_type = ...;                                        a Shape
///   static std::int64_t size(const Array& array, std::int64_t i);  the size that dimension i has now
template <class Array>
struct ArrayTraits {};

namespace detail {

template <class A>
concept foreign_array = static_array_shape<typename ArrayTraits<A>::shape_type>;

template <class A>
constexpr auto matched_form() {
  if constexpr (foreign_array<A>) {
    return typename ArrayTraits<A>::shape_type{};
  } else {
    return form_t<A>{};
  }
}

template <class A>
constexpr DynShape shape_to_match(const A& array) {
  if constexpr (foreign_array<A>) {
    using Declared = typename ArrayTraits<A>::shape_type;
    Sizes sizes;
    for (std::int64_t i = 0; i < Declared::rank(); ++i) sizes.push_back(ArrayTraits<A>::size(array, i));
    return {Declared::element_type(), sizes};
  } else {
    return shape_of(array).value();
  }
}

/// Throws unless an argument has sizes that its type admits.
XSHAPE_NOINLINE constexpr void check_own_sizes(Bindings& names, const DynShape& declared, const DynShape& actual,
                                               std::int64_t place) {
  if (!may_match(declared, actual))
    raise(error("match: argument {} is {}, but its type is {}", {place, actual, declared}));
  const Result<void> agrees = names.learn(declared, actual, place);
  if (!agrees) raise(rules::prefixed("match", agrees.error()));
}

/// The result's shape, from the types alone.
template <FixedText text, class... Arrays>
struct Matching {
  static constexpr Result<DynShape> get() {
    const Result<CallPattern> signature = parse_signature(text.view());
    if (!signature) return signature.error();
    const Vector<ShapePattern>& wanted = signature->parameters;
    if (wanted.size() != sizeof...(Arrays))
      return error("match: {} has {} arguments, but {} were given",
                   {Text(text.view()), wanted.size(), std::int64_t{sizeof...(Arrays)}});
    Matcher matcher("match");
    Result<void> status;
    std::int64_t place = 0;
    static_cast<void>(((status = check<Arrays>(matcher, wanted[place], place), ++place, status.ok()) && ...));
    if (!status) return status.error();
    XSHAPE_RETURN_IF_ERROR(check_result_follows("match", text.view(), *signature));
    return matcher.value_of(signature->result);
  }

  template <class A>
  static constexpr Result<void> check([[maybe_unused]] Matcher& matcher, [[maybe_unused]] const ShapePattern& wanted,
                                      [[maybe_unused]] std::int64_t place) {
    if constexpr (!foreign_array<A> && !operand<A>) {
      return error("match: argument {} is no array that xshape knows; specialise xs::ArrayTraits for it", {place});
    } else if constexpr (static_shape<decltype(matched_form<A>())>) {
      return matcher.take(wanted, matched_form<A>(), place);
    } else {
      return {};
    }
  }

  /// A type cannot say that its element type or its rank is unknown.
  static constexpr bool has_type() {
    return (static_shape<decltype(matched_form<Arrays>())> && ...) ||
           !SignaturePart<text, -1>::pattern().has_variables();
  }
};

/// What `match` gives: the values of a signature's variables in one call.
template <class Declared, class Known>
class Match {
 public:
  /// The result, with the sizes and the names that the arguments' types have.
  using shape_type = Known;

  constexpr explicit Match(const Matcher& matcher) : matcher_(matcher) {}

  /// Of a name or a formula. Throws unless the arguments make it a number.
  constexpr std::int64_t operator[](const Dim& size) const {
    const Dim value = matcher_.names().value_of(size);
    if (!value.is_static()) raise(error("match: the arguments give no number for {}", {size}));
    return value.size();
  }

  /// The result, with the sizes that the arguments have now.
  constexpr DynShape shape() const { return matcher_.value_of(Declared::ready()); }

 private:
  Matcher matcher_;
};

template <FixedText text, std::size_t... i, class... Arrays>
constexpr Matcher matched(std::index_sequence<i...>, const Arrays&... arrays) {
  Matcher matcher("match");
  Bindings own("argument");  // the names in the arguments' types
  const auto take = [&]<class A>(const A& array, const ShapePattern& wanted, std::int64_t place) {
    const DynShape actual = shape_to_match(array);
    if constexpr (static_shape<decltype(matched_form<A>())>) check_own_sizes(own, matched_form<A>(), actual, place);
    matcher.take(wanted, actual, place).value();
  };
  (take(arrays, SignaturePart<text, i>::ready(), std::int64_t{i}), ...);
  return matcher;
}

}  // namespace detail

/// Holds arrays against a signature such as "f32[b,t,d], f32[d,e] -> f32[b*t,e]", whose names are variables of this one
/// call. So are a capital letter for an element type, and `...` for any axes. What the types contradict does not
/// compile, and what the sizes contradict is thrown.
template <FixedText signature, class... Arrays>
constexpr auto match(const Arrays&... arrays) {
  using Check = detail::Matching<signature, Arrays...>;
  if constexpr (detail::summary<Check>.ok) {
    using Known = std::conditional_t<Check::has_type(), detail::expand_t<Check>, DynShape>;
    return detail::Match<detail::SignaturePart<signature, -1>, Known>(
        detail::matched<signature>(std::index_sequence_for<Arrays...>{}, arrays...));
  } else {
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }
}

/// Whether `match` takes the type: void f(shaped<"f32[b,t,64]"> auto& x). It checks no size at run time.
template <class Array, FixedText signature>
concept shaped = detail::summary<detail::Matching<signature, std::remove_cvref_t<Array>>>.ok;

}  // namespace xshape

// =============================================== xshape/ops/expect.hpp ===============================================
// States what shape a value has, so that the compiler shows the two shapes where they differ.

#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

/// Layouts aside. A `dyn` on either side agrees with any size, and a name with a number only where that `is_actual`.
constexpr Result<void> check_expected(const DynShape& wanted, const DynShape& given, bool is_actual) {
  if (!compatible(wanted, given) && !(is_actual && fits(wanted, given)))
    return error("expect: the value is {}, but should be {}", {given, wanted});
  const Result<void> agree = Bindings().learn(wanted, given, Bindings::alone);
  if (!agree) return error("expect: the value is {}, but should be {}: {}", {given, wanted, agree.error()});
  return {};
}

template <class Wanted, class Form>
struct Expecting {
  static constexpr Result<DynShape> get() {
    if constexpr (static_shape<Form>) XSHAPE_RETURN_IF_ERROR(check_expected(Wanted{}, Form{}, false));
    return DynShape();
  }
};

/// What the types leave open. An error that `x` holds stays there.
template <class X>
constexpr void expect_now(const DynShape& wanted, const X& x) {
  const Result<DynShape> shape = shape_of(x);
  if (!shape) return;
  if constexpr (use_of<X> == Use::traced) {
    Backend<use_of<X>>::expect(Backend<use_of<X>>::erase(x), wanted, check_expected(wanted, *shape, true));
  } else {
    check_expected(wanted, *shape, true).value();
  }
}

}  // namespace detail

/// Gives `x`, with no copy. If its shape is not `Wanted`, that is one compiler error; or where only a run can tell, it
/// is thrown, or is the trace's error.
template <static_shape Wanted, operand X>
constexpr X expect(X&& x) {
  using Form = detail::form_t<std::remove_cvref_t<X>>;
  using Check = detail::Expecting<Wanted, Form>;
  if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  if constexpr (!std::is_same_v<Wanted, Form> && !static_shape<X>) detail::expect_now(Wanted{}, x);
  return std::forward<X>(x);
}

}  // namespace xshape

// =============================================== xshape/ops/define.hpp ===============================================
// An op of one's own: a signature, a kernel, and perhaps a derivative.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

struct NoDerivative {};

template <class Kernel, class Jvp>
struct Bodies {
  XSHAPE_NO_UNIQUE_ADDRESS Kernel kernel;
  XSHAPE_NO_UNIQUE_ADDRESS Jvp jvp;
};

/// Whether the text is the signature of an op.
template <FixedText name, FixedText text>
struct Defining {
  static constexpr Result<DynShape> get() {
    const char* op = name.characters;
    const Result<CallPattern> signature = parse_signature(text.view(), op);
    if (!signature) return signature.error();
    const DynShape& result = signature->result.shape;
    bool suits = !signature->result.variables.empty() && result == result.with_default_layout();
    for (const ShapePattern& each : signature->parameters) suits = suits && each.shape.is_array();
    for (const DynShape& member : result.elements()) suits = suits && member.is_array();
    for (const DynShape& array : leaves(result))
      for (const Dim& size : array.dims()) suits = suits && array.is_array() && (size.is_static() || size.is_named());
    if (!suits)
      return error("{}: signature {} must take arrays, and give one or a tuple of them, with no layout, ? or bound",
                   {op, Text(text.view())});
    XSHAPE_RETURN_IF_ERROR(check_result_follows(op, text.view(), *signature));
    return DynShape();
  }
};

namespace rules {

template <FixedText its_name, FixedText text>
struct BySignature : Primitive<Opcode::custom_call> {
  template <std::int64_t i>
  using Part = SignaturePart<text, i>;

  static constexpr FixedText spelling = its_name;
  static constexpr const char* name = spelling.characters;
  static constexpr int arity = static_cast<int>(parse_signature(text.view())->parameters.size());
  static constexpr std::size_t result_count = Part<-1>::array_count;

  /// Those whose element types are spelled alike.
  static constexpr int type_group(int position, int) {
    return [=]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
      constexpr int groups[] = {256 * Part<i>::template variables<0>.type + static_cast<int>(summary<Part<i>>.type)...};
      return groups[position];
    }(std::make_integer_sequence<std::int64_t, arity>{});
  }

  static constexpr auto result_form(auto, auto) { return erased(expand_t<Part<-1>>{}); }

  static constexpr Result<DynShape> infer(Shapes x) {
    Matcher matcher(name);
    XSHAPE_RETURN_IF_ERROR([&]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
      Result<void> status;
      static_cast<void>(((status = matcher.take(Part<i>::ready(), x[i], i)).ok() && ...));
      return status;
    }(std::make_integer_sequence<std::int64_t, arity>{}));
    DynShape result = matcher.value_of(Part<-1>::ready());
    const Result<void> valid = validate(result);
    if (!valid) return prefixed(name, valid.error());
    return result;
  }

  static constexpr void describe(auto& map, Shapes) { map.set(Key::custom_call_target, spelling.view()); }
};

template <FixedText name, FixedText text, class ItsBodies>
struct Defined : BySignature<name, text> {
  const ItsBodies* bodies = nullptr;
};

}  // namespace rules

template <class Rule>
concept defined_by_user = requires { &Rule::bodies; };

/// What `define_op` gives: a function for all four uses.
template <FixedText name, FixedText text, class Kernel, class Jvp = NoDerivative>
class DefinedOp {
  using Own = rules::Defined<name, text, Bodies<Kernel, Jvp>>;

  template <class... Xs>
  using Checked = call_t<Fixed<rules::BySignature<name, text>>, Xs...>;

 public:
  constexpr DefinedOp(const Kernel& kernel, const Jvp& jvp) : bodies_{kernel, jvp} {}

  /// `jvp(operands..., their tangents...)` gives the tangent of the result. It is written with ops, and is linear in
  /// the tangents, so it serves `grad` too.
  template <class Function>
  constexpr auto with_jvp(Function jvp) const {
    return DefinedOp<name, text, Kernel, Function>(bodies_.kernel, jvp);
  }

  /// Whether a call with arguments of these types compiles.
  template <class... Xs>
  static constexpr bool accepts = !Checked<std::remove_cvref_t<Xs>...>::refused;

  // clang-format off
  template <class... Xs>
  constexpr auto operator()(const Xs&... xs) const {
    if constexpr (Checked<Xs...>::refused) return Refuse{}.operator shape_error<sentence<Checked<Xs...>>>*();
    else return call_t<Fixed<Own>, Xs...>::run_with(Own{{}, &bodies_}, {}, xs...);
  }
  // clang-format on

 private:
  XSHAPE_NO_UNIQUE_ADDRESS Bodies<Kernel, Jvp> bodies_;
};

}  // namespace detail

/// An op whose shapes are those of a signature, as `match` takes it. `kernel(results..., operands...)` gets a dense
/// TensorView of each, and must fill the results. A trace keeps a copy of it.
template <FixedText name, FixedText signature, class Kernel>
constexpr auto define_op(Kernel kernel) {
  using Check = detail::Defining<name, signature>;
  if constexpr (detail::summary<Check>.ok) {
    return detail::DefinedOp<name, signature, Kernel>(kernel, {});
  } else {
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }
}

}  // namespace xshape

// =========================================== xshape/infer/without_copy.hpp ===========================================
// Reshapes and transposes that move no element, because the two layouts put each in the same place. XLA calls such an
// op a bitcast.

#include <cstdint>

namespace xshape {
namespace detail {

/// From minor to major, the dimensions whose order matters.
constexpr Dims order_in_memory(const DynShape& array) {
  const DynLayout layout = array.layout();
  Dims order;
  for (const std::int64_t i : layout.minor_to_major)
    if (array.dims()[i] != 1 || !layout.tiles.empty()) order.push_back(i);
  return order;
}

constexpr Result<void> check_laid_out(const char* function, const DynShape& shape) {
  const Result<void> valid = validate(shape);
  if (!valid) return rules::prefixed(function, valid.error());
  if (!shape.is_array() || !shape.has_layout()) return error("{}: {} is no array with a layout", {function, shape});
  return {};
}

constexpr bool lies_as(const Result<DynShape>& found, const DynShape& wanted) {
  if (!found || !check_laid_out("", wanted)) return false;
  DynLayout layout = found->layout();
  if (element_count(wanted) == 0 ||
      (found->dims() == wanted.dims() && order_in_memory(*found) == order_in_memory(wanted)))
    layout.minor_to_major = wanted.layout().minor_to_major;
  return found->with_layout(layout) == wanted;
}

}  // namespace detail

/// The transpose of `from`, with the layout that leaves each element where it is.
constexpr Result<DynShape> transpose_as_bitcast(const DynShape& from, const Dims& permutation) {
  using namespace detail;
  XSHAPE_RETURN_IF_ERROR(check_laid_out("transpose_as_bitcast", from));
  Result<DynShape> to = rules::transpose(from, permutation);
  if (!to) return to;
  DynLayout layout = from.layout();
  layout.minor_to_major = permute(inverse_permutation(permutation), layout.minor_to_major);
  return to->with_layout(layout);
}

/// The same for a reshape, if there is such a layout. Dimensions that follow each other in memory as they do in the
/// shape make a run, and each dimension of the result must lie within one.
constexpr Result<DynShape> reshape_as_bitcast(const DynShape& from, const Sizes& sizes) {
  using namespace detail;
  constexpr const char* function = "reshape_as_bitcast";
  XSHAPE_RETURN_IF_ERROR(check_laid_out(function, from));
  Result<DynShape> to = rules::reshape(from, sizes);
  if (!to) return to;
  DynLayout layout = from.layout();
  if (to->dims() == from.dims() && rules::count_of_dyn(sizes) <= 1) return from;
  for (const Dim& size : joined(from.dims(), to->dims()))
    if (!layout.tiles.empty() || !size.formula().is_known())
      return error("{}: {} and {} must have no tile, no ? and no bounded size", {function, from, *to});

  const Dims order = order_in_memory(from);
  const Dims in_shape = complement(complement(order, from.rank()), from.rank());
  Dims runs;  // for each dimension of the result, the place of its run in `order`
  Formula given = 1;
  Formula taken = 1;
  for (std::int64_t i = 0; i < in_shape.size() && element_count(from) != 0; ++i) {
    const std::int64_t place = order.index_of(in_shape[i]);
    given = given * from.dims()[in_shape[i]].formula();
    if (i + 1 < in_shape.size() && order.index_of(in_shape[i + 1]) == place - 1) continue;
    for (; runs.size() < to->rank() && !(given - taken).is_zero(); runs.push_back(place))
      taken = taken * to->dims()[runs.size()].formula();
    if (!(given - taken).is_zero())
      return error("{}: {} has the layout {}, so no layout of {} keeps its elements in place",
                   {function, from, layout.minor_to_major, *to});
  }
  runs.resize(to->rank(), runs.empty() ? 0 : runs.back());

  layout.minor_to_major.clear();
  for (std::int64_t place = 0; place <= order.size(); ++place)
    for (std::int64_t i = to->rank() - 1; i >= 0; --i)
      if (runs[i] == place) layout.minor_to_major.push_back(i);
  return to->with_layout(layout);
}

// Each of these two is false where the sizes or the tiles leave it open.

constexpr bool transpose_is_bitcast(const DynShape& from, const DynShape& to, const Dims& permutation) {
  return detail::lies_as(transpose_as_bitcast(from, permutation), to);
}

constexpr bool reshape_is_bitcast(const DynShape& from, const DynShape& to) {
  return detail::lies_as(reshape_as_bitcast(from, to.dims()), to);
}

}  // namespace xshape

// ============================================== xshape/ops/algebra.hpp ===============================================
// Products, convolutions, factorisations, transforms and random bits.

#include <cstdint>

namespace xshape {

struct BatchNorm {
  std::int64_t feature = 0;  // the dimension that is not averaged over
  float epsilon = 1e-5F;
};

/// The array that rng_bit_generator fills.
struct RandomBits {
  Sizes sizes{};
  ElementType type = ElementType::u32;
  RngAlgorithm algorithm = RngAlgorithm::three_fry;
};

namespace detail::rules {

struct Dot : Primitive<Opcode::dot> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::dot(x[0], x[1]); }
  constexpr DotDims dot_dims(Shapes x) const { return {{x[0].rank() - 1}, {0}}; }
  constexpr void describe(auto& map, Shapes x) const { map.set(dot_dims(x)); }
};

struct DotGeneral : Primitive<Opcode::dot> {
  using Braced = DotDims;
  DotDims dims{};
  ElementType preferred = ElementType::invalid;

  constexpr Result<DynShape> infer(Shapes x) const { return infer::dot_general(x[0], x[1], dims, preferred); }
  constexpr DotDims dot_dims(Shapes) const { return dims; }
  constexpr void describe(auto& map, Shapes) const { map.set(dims); }
};

/// With every list at full length, as HLO has it.
constexpr Window written_out(const Window& window, std::int64_t rank) {
  Window result;
  for (std::int64_t i = 0; i < rank; ++i) {
    const WindowDim dim = window[i];
    result.sizes.push_back(dim.size);
    result.strides.push_back(dim.stride);
    result.padding_low.push_back(dim.padding_low);
    result.padding_high.push_back(dim.padding_high);
    result.base_dilation.push_back(dim.base_dilation);
    result.window_dilation.push_back(dim.window_dilation);
    result.reversal.push_back(dim.reversed ? 1 : 0);
  }
  return result;
}

struct Convolution : Primitive<Opcode::convolution> {
  static constexpr bool needs_sizes = true;
  using Braced = Window;
  Window window{};
  ConvDims dims = nhwc;
  ConvGroups groups{};
  ElementType preferred = ElementType::invalid;

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::convolution(x[0], x[1], window, dims, groups, preferred);
  }
  constexpr Window full_window(Shapes x) const {
    Window full = written_out(window, dims.kernel_spatial.size());
    if (window.sizes.empty()) full.sizes = permute(x[1].sizes(), dims.kernel_spatial);
    return full;
  }
  constexpr void describe(auto& map, Shapes x) const { map.set(full_window(x)).set(dims).set(groups); }
};

struct Fft : Primitive<Opcode::fft> {
  FftType type{};
  Dims lengths{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::fft(x[0], type, lengths); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::fft_type, type).set(Key::fft_length, lengths); }
};

template <bool lower>
struct Cholesky : Primitive<Opcode::cholesky> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::cholesky(x[0]); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::lower, lower); }
};

struct TriangularSolve : Primitive<Opcode::triangular_solve> {
  using Braced = TriangularSolveOptions;
  TriangularSolveOptions options{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::triangular_solve(x[0], x[1], options); }
  constexpr void describe(auto& map, Shapes) const { map.set(options); }
};

template <Opcode code>
struct Normalize : Primitive<code> {
  using Braced = BatchNorm;
  BatchNorm options{};

  static constexpr auto result_form(auto, auto) { return results_form<code == Opcode::batch_norm_inference ? 1 : 3>(); }

  constexpr Result<DynShape> infer(Shapes x) const {
    if constexpr (code == Opcode::batch_norm_training) {
      return infer::batch_norm_training(x[0], x[1], x[2], options.feature);
    } else if constexpr (code == Opcode::batch_norm_inference) {
      return infer::batch_norm_inference(x[0], x[1], x[2], x[3], x[4], options.feature);
    } else {
      return infer::batch_norm_grad(x[0], x[1], x[2], x[3], x[4], options.feature);
    }
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(Key::epsilon, options.epsilon).set(Key::feature_index, options.feature);
  }
};

struct RngBitGenerator : Primitive<Opcode::rng_bit_generator> {
  using Braced = RandomBits;
  RandomBits bits{};

  static constexpr auto result_form(auto, auto) { return results_form<2>(); }

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::rng_bit_generator(x[0], {bits.type, bits.sizes}, bits.algorithm);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::algorithm, bits.algorithm); }
};

}  // namespace detail::rules

/// For vectors and matrices.
inline constexpr Op<detail::rules::Dot> dot{};

/// Attributes: DotDims, and optionally the result's ElementType.
template <auto... attributes>
inline constexpr Op<detail::rules::DotGeneral, attributes...> dot_general{};

/// Attributes, each optional: Window, ConvDims (`nhwc`), ConvGroups, and the result's ElementType.
template <auto... attributes>
inline constexpr Op<detail::rules::Convolution, attributes...> convolution{};

namespace detail {

template <auto... attributes>
struct FftOp {
  using Type = Op<rules::Fft>;
};
template <FftType type, auto... lengths>
struct FftOp<type, lengths...> {
  using Type = Op<rules::Fft, type, List<lengths...>{}>;
};

}  // namespace detail

/// Attributes: the FftType, then the lengths of the last dimensions, which it transforms.
template <auto... attributes>
inline constexpr typename detail::FftOp<attributes...>::Type fft{};

inline constexpr Op<detail::rules::Cholesky<true>> cholesky{};
inline constexpr Op<detail::rules::Cholesky<false>> cholesky_upper{};
template <TriangularSolveOptions... options>
inline constexpr Op<detail::rules::TriangularSolve, options...> triangular_solve{};

/// (operand, scale, offset) -> (output, mean, variance)
template <BatchNorm... options>
inline constexpr Op<detail::rules::Normalize<Opcode::batch_norm_training>, options...> batch_norm_training{};
/// (operand, scale, offset, mean, variance) -> output
template <BatchNorm... options>
inline constexpr Op<detail::rules::Normalize<Opcode::batch_norm_inference>, options...> batch_norm_inference{};
/// (operand, scale, mean, variance, gradient) -> the gradients of (operand, scale, offset)
template <BatchNorm... options>
inline constexpr Op<detail::rules::Normalize<Opcode::batch_norm_grad>, options...> batch_norm_grad{};

/// state -> (new state, bits)
template <RandomBits... bits>
inline constexpr Op<detail::rules::RngBitGenerator, bits...> rng_bit_generator{};

}  // namespace xshape

// ============================================== xshape/ops/arrange.hpp ===============================================
// The ops that move elements to places that their attributes fix.

#include <cstdint>

namespace xshape {

/// Operand dimension i becomes result dimension dimensions[i].
struct BroadcastDims {
  Sizes sizes{};
  Dims dimensions{};
};

/// The operand is read in the order `dimensions`, from major to minor.
struct ReshapeDims {
  Dims dimensions{};
  Sizes sizes{};
};

namespace detail::rules {

struct Copy : Primitive<Opcode::copy> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::copy(x[0]); }
};

struct Broadcast : Primitive<Opcode::broadcast> {
  using Braced = GivenSizes;
  GivenSizes leading{};

  constexpr Result<DynShape> infer(Shapes x) const {
    if (leading.negative != 0) return leading.complaint(name);
    return infer::broadcast(x[0], leading.sizes);
  }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    leading.sizes = bindings_of(declared, actual).value_of(leading.sizes);
    return !leading.sizes.contains(dyn);
  }
  constexpr void describe(auto& map, Shapes x) const {
    map.set(Key::dimensions, range(leading.sizes.size(), leading.sizes.size() + x[0].rank()));
  }
};

struct BroadcastInDim : Primitive<Opcode::broadcast> {
  using Braced = BroadcastDims;
  BroadcastDims dims{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::broadcast_in_dim(x[0], dims.sizes, dims.dimensions);
  }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    if (!has_unbounded(dims.sizes) || !infer({&declared, 1})) return true;
    dims.sizes = broadcast_sizes(declared, actual.dims(), dims.sizes, dims.dimensions, bindings_of(declared, actual));
    return !dims.sizes.contains(dyn);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, dims.dimensions); }
};

/// One may stay `?`, and is worked out from the count of elements.
constexpr bool resolve_reshape(Sizes& sizes, const DynShape& declared, const DynShape& actual) {
  if (!has_unbounded(sizes)) return true;
  sizes = reshaped_sizes(declared, actual.dims(), sizes, bindings_of(declared, actual));
  return count_of_dyn(sizes) <= 1;
}

struct Reshape : Primitive<Opcode::reshape> {
  using Braced = GivenSizes;
  GivenSizes to{};

  static constexpr Error why_not(std::int64_t operands) {
    return error("reshape: takes 1 operand, but was given {}; sizes that a run gives go in braces, as reshape<>(x, {})",
                 {operands, "{h, w}"});
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (to.negative != 0) return to.complaint(name);
    return infer::reshape(x[0], to.sizes);
  }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    return resolve_reshape(to.sizes, declared, actual);
  }
};

struct Transpose : Primitive<Opcode::transpose> {
  Dims permutation{};

  /// With none given, the dimensions are reversed.
  constexpr Dims order(const DynShape& x) const {
    Dims all = permutation;
    for (std::int64_t i = x.rank() - 1; permutation.empty() && i >= 0; --i) all.push_back(i);
    return all;
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::transpose(x[0], order(x[0])); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::dimensions, order(x[0])); }
};

struct Reverse : Primitive<Opcode::reverse> {
  Dims dimensions{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::reverse(x[0], dimensions); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, dimensions); }
};

/// `list`, or `count` times `otherwise` in place of an empty one.
constexpr Dims or_all(const Dims& list, std::int64_t count, std::int64_t otherwise) {
  if (list.empty()) return Dims::filled(count, otherwise);
  return list;
}

struct SliceOf : Primitive<Opcode::slice> {
  using Braced = Slice;
  Slice part{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::slice(x[0], part); }
  constexpr void describe(auto& map, Shapes x) const {
    map.set(Slice{part.starts, part.limits, or_all(part.strides, x[0].rank(), 1)});
  }
};

struct Pad : Primitive<Opcode::pad> {
  using Braced = Padding;
  Padding padding{};

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::pad(x[0], x[1], padding); }
  constexpr void describe(auto& map, Shapes x) const {
    const std::int64_t rank = x[0].rank();
    map.set(Padding{or_all(padding.low, rank, 0), or_all(padding.high, rank, 0), or_all(padding.interior, rank, 0)});
  }
};

struct Concatenate : Primitive<Opcode::concatenate> {
  static constexpr int integer_attributes = 1;
  std::int64_t dimension{};

  /// A negative one counts from the end. One that is still outside stays, for the rule to refuse.
  constexpr std::int64_t axis(std::int64_t rank) const {
    return dimension < 0 && dimension >= -rank ? dimension + rank : dimension;
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::concatenate(x, axis(x[0].rank())); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::dimensions, Dims{axis(x[0].rank())}); }
};

struct Iota : Primitive<Opcode::iota> {
  static constexpr int arity = 1;
  static constexpr int integer_attributes = 1;
  static constexpr bool needs_sizes = true;
  std::int64_t dimension{};
  ElementType type = ElementType::invalid;  // the operand's

  constexpr Result<DynShape> infer(Shapes x) const {
    if (type == ElementType::invalid || !x[0].is_array()) return infer::iota(x[0], dimension);
    return infer::iota(x[0].with_element_type(type), dimension);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::iota_dimension, dimension); }
};

}  // namespace detail::rules

inline constexpr Op<detail::rules::Copy> copy{};

/// Adds dimensions of these sizes in front.
template <detail::GivenSize... sizes>
inline constexpr Op<detail::rules::Broadcast, detail::sizes_t<sizes...>{}> broadcast{};
template <BroadcastDims... dims>
inline constexpr Op<detail::rules::BroadcastInDim, dims...> broadcast_in_dim{};

/// A `dyn` is worked out from the count of elements. Several stand for the operand's own open sizes, in order.
template <detail::GivenSize... sizes>
inline constexpr Op<detail::rules::Reshape, detail::sizes_t<sizes...>{}> reshape{};

template <std::int64_t... permutation>
inline constexpr Op<detail::rules::Transpose, detail::List<permutation...>{}> transpose{};
template <std::int64_t... dimensions>
inline constexpr Op<detail::rules::Reverse, detail::List<dimensions...>{}> reverse{};
template <Slice... part>
inline constexpr Op<detail::rules::SliceOf, part...> slice{};
template <Padding... padding>
inline constexpr Op<detail::rules::Pad, padding...> pad{};
// The comment is on the line that clang quotes where the angle brackets are missing.
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::Concatenate, dimension...> concatenate{};  // write concatenate<axis>(a, b)

/// An array of the operand's shape whose elements are their own indices along `dimension`.
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::Iota, dimension...> iota{};

namespace detail::rules {

struct ReshapeInOrder : Composite<1> {
  static constexpr const char* name = "reshape";
  static constexpr bool needs_sizes = false;
  using Braced = ReshapeDims;
  ReshapeDims dims{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::reshape(x[0], dims.dimensions, dims.sizes); }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    if (!is_permutation(dims.dimensions, declared.rank())) return true;
    return resolve_reshape(dims.sizes, *infer::transpose(declared, dims.dimensions),
                           *infer::transpose(actual, dims.dimensions));
  }
  constexpr auto compose(const auto& x) const {
    return xshape::reshape<>(xshape::transpose<>(x, dims.dimensions), dims.sizes);
  }
};

}  // namespace detail::rules

template <ReshapeDims... dims>
inline constexpr Op<detail::rules::ReshapeInOrder, dims...> reshape_in_order{};

}  // namespace xshape

// ============================================= xshape/ops/collective.hpp =============================================
// The ops that exchange data between replicas. They run here for one replica; XLA runs an exported program for more.

#include <cstdint>

namespace xshape {

/// How an all_gather or a reduce_scatter divides its data.
struct Shards {
  std::int64_t dimension = 0;
  std::int64_t count = 1;  // of replicas in a group
  ReplicaGroups groups{};
};

struct AllToAll {
  std::int64_t split_dimension = 0;
  std::int64_t concat_dimension = 0;
  std::int64_t count = 1;  // of replicas in a group
  ReplicaGroups groups{};
};

namespace detail::rules {

/// `shape`, if the groups are valid.
constexpr Result<DynShape> within(const char* op, const ReplicaGroups& groups, const Result<DynShape>& shape) {
  XSHAPE_RETURN_IF_ERROR(check_replica_groups(op, groups));
  return shape;
}

/// A result for each operand.
template <Opcode code>
struct Collective : Primitive<code> {
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms)>();
  }
};

template <Opcode code>
struct ReducingCollective : Collective<code> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "at least one operand and a function";

  static constexpr int parameter_count(int) { return 2; }
  static constexpr int parameter_source(int, int, int) { return 0; }
};

struct AllReduce : ReducingCollective<Opcode::all_reduce> {
  using Braced = ReplicaGroups;
  ReplicaGroups groups{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return within(name, groups, infer::all_reduce(x, f[0]));
  }
  constexpr void describe(auto& map, Shapes) const { map.set(groups); }
};

struct AllGather : Collective<Opcode::all_gather> {
  using Braced = Shards;
  Shards shards{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return within(name, shards.groups, infer::all_gather(x, shards.dimension, shards.count));
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(shards.groups).set(Key::dimensions, Dims{shards.dimension});
  }
};

struct ReduceScatter : ReducingCollective<Opcode::reduce_scatter> {
  using Braced = Shards;
  Shards shards{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return within(name, shards.groups, infer::reduce_scatter(x, f[0], shards.dimension, shards.count));
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(shards.groups).set(Key::dimensions, Dims{shards.dimension});
  }
};

struct AllToAllTuple : Primitive<Opcode::all_to_all> {
  using Braced = ReplicaGroups;
  ReplicaGroups groups{};

  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return tuple_form(Forms{}...);
  }

  constexpr Result<DynShape> infer(Shapes x) const { return within(name, groups, infer::all_to_all_tuple(x)); }
  constexpr void describe(auto& map, Shapes) const { map.set(groups); }
};

/// HLO's array form, which puts the pieces back along the dimension that it split.
struct Exchange : Primitive<Opcode::all_to_all> {
  AllToAll how{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::all_to_all(x[0], how.split_dimension, how.split_dimension, how.count);
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(how.groups).set(Key::dimensions, Dims{how.split_dimension});
    if (how.groups.ids.empty()) map.set(ReplicaGroups{range(0, how.count), how.count});  // XLA needs them spelt out
  }
};

struct AllToAllArray : Composite<1> {
  static constexpr const char* name = "all-to-all";
  using Braced = AllToAll;
  AllToAll how{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return within(name, how.groups, infer::all_to_all(x[0], how.split_dimension, how.concat_dimension, how.count));
  }

  template <class X>
  constexpr dynamic_t<X> compose(const X& x) const {
    dynamic_t<X> exchanged = Op<Exchange>{}(x, how);
    if (how.split_dimension == how.concat_dimension) return exchanged;
    // The pieces get a dimension of their own, which moves in front of the one that they are joined along.
    const DynShape shape = *shape_of(x);
    Sizes pieces = shape.dims();
    pieces[how.split_dimension] = Dim::of(pieces[how.split_dimension].formula() / how.count);
    pieces.insert(how.split_dimension, how.count);
    Dims order = complement({how.split_dimension}, pieces.size());
    order.insert(how.concat_dimension, how.split_dimension);
    return xshape::reshape<>(xshape::transpose<>(xshape::reshape<>(exchanged, pieces), order), infer({shape})->dims());
  }
};

struct CollectivePermute : Collective<Opcode::collective_permute> {
  Dims pairs{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::collective_permute(x, pairs); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::source_target_pairs, pairs); }
};

}  // namespace detail::rules

/// (operands..., function[, ReplicaGroups])
inline constexpr Op<detail::rules::AllReduce> all_reduce{};

template <Shards... shards>
inline constexpr Op<detail::rules::AllGather, shards...> all_gather{};
/// (operands..., function)
template <Shards... shards>
inline constexpr Op<detail::rules::ReduceScatter, shards...> reduce_scatter{};

template <AllToAll... how>
inline constexpr Op<detail::rules::AllToAllArray, how...> all_to_all{};
/// (one operand for each replica of a group[, ReplicaGroups])
inline constexpr Op<detail::rules::AllToAllTuple> all_to_all_tuple{};

/// Attributes: source, target, source, target, ...
template <std::int64_t... pairs>
inline constexpr Op<detail::rules::CollectivePermute, detail::List<pairs...>{}> collective_permute{};

}  // namespace xshape

// ============================================== xshape/ops/control.hpp ===============================================
// Tuples and control flow.

#include <cstddef>
#include <cstdint>

namespace xshape {
namespace detail::rules {

struct MakeTuple : Primitive<Opcode::tuple> {
  static constexpr bool passes_trees_on = true;

  static constexpr bool takes(int, int) { return true; }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return tuple_form(Forms{}...);
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::tuple(x); }
};

struct GetTupleElement : Primitive<Opcode::get_tuple_element> {
  static constexpr int integer_attributes = 1;
  std::int64_t index{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::get_tuple_element(x[0], index); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::index, index); }
};

/// An op whose functions take its operands whole, and whose result is that of its last function.
template <Opcode code>
struct ControlFlow : Primitive<code> {
  static constexpr bool calls_on_scalars = false;

  template <class... Results>
  static constexpr auto result_form(auto, Nest<Results...>) {
    return nth_t<sizeof...(Results) - 1, Results...>{};
  }
};

struct CallFunction : ControlFlow<Opcode::call> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "a function and its operands";

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::call(x, f[0]); }
};

/// A call of a function that stands for `meaning`.
template <Meaning meaning>
struct CallMeaning : CallFunction {
  static constexpr bool stands_for_routine = true;

  constexpr void describe(auto& map, Shapes) const { map.set(Key::meaning, meaning); }
};

struct While : ControlFlow<Opcode::while_loop> {
  static constexpr int function_count = 2;
  static constexpr const char* usage = "a condition, a body and one initial state (xs::tuple joins several values)";

  static constexpr int parameter_count(int) { return 1; }
  static constexpr int parameter_source(int, int, int) { return 0; }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::while_loop(f[0], f[1], x[0]); }
};

struct Conditional : ControlFlow<Opcode::conditional> {
  static constexpr int function_count = variadic;
  static constexpr const char* usage = "a pred or an index, and an operand and a function for each branch";

  static constexpr bool takes(int operands, int functions) { return functions > 0 && operands == functions + 1; }
  static constexpr int parameter_count(int) { return 1; }
  static constexpr int parameter_source(int function, int, int) { return function + 1; }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::conditional(x[0], f, x.subspan(1)); }
};

}  // namespace detail::rules

inline constexpr Op<detail::rules::MakeTuple> tuple{};
template <std::int64_t... index>
inline constexpr Op<detail::rules::GetTupleElement, index...> get_tuple_element{};

/// (function, operands...)
inline constexpr Op<detail::rules::CallFunction> call{};

/// (condition, body, initial state)
inline constexpr Op<detail::rules::While> while_loop{};

/// (pred, true operand, true function, false operand, false function), or an s32 index and any number of branches. An
/// index out of range takes the last branch.
inline constexpr Op<detail::rules::Conditional> conditional{};

namespace detail::rules {

struct TupleSelect : Composite<3> {
  static constexpr const char* name = "tuple-select";
  static constexpr bool needs_sizes = false;

  template <class Which, class OnTrue, class OnFalse>
  static constexpr OnTrue result_form(Nest<Which, OnTrue, OnFalse>, auto) {
    return {};
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::tuple_select(x[0], x[1], x[2]); }
  constexpr auto compose(const auto& which, const auto& on_true, const auto& on_false) const {
    constexpr auto same = [](const auto& value) { return value; };
    return xshape::conditional(which, on_true, same, on_false, same);
  }
};

}  // namespace detail::rules

/// (pred scalar, on true, on false), for operands of any one shape.
inline constexpr Op<detail::rules::TupleSelect> tuple_select{};

}  // namespace xshape

// ============================================ xshape/ops/named_sizes.hpp =============================================
// An op whose attributes have named sizes, as the slice `block<0, T>` has. It runs once they are numbers.
//
// On data those come from the operands. In a trace they may be any parameter's, so they travel as the sizes of one more
// operand, the *measure*, which has no elements.
//
// `Plain` says what the op is. Its `infer(sizes, operands)` takes names or numbers, and `apply(numbers, operands...)`
// calls another op.

#include <cstdint>

namespace xshape::detail::rules {

using Given = Vector<GivenSize>;

constexpr Dims numbers_of(const Given& sizes) {
  Dims numbers;
  for (const GivenSize& size : sizes) numbers.push_back(size.number());
  return numbers;
}

/// (measure, operands...). After a 0, the measure has a size for each of `given`.
template <class Plain, GivenSize... given>
struct OnceSized : Composite<variadic> {
  static constexpr const char* name = Plain::name;

  static constexpr Given sizes_in(const DynShape& measure) {
    Given sizes{given...};
    for (std::int64_t i = 0; i < sizes.size(); ++i)
      if (sizes[i].dim.is_named()) sizes[i] = measure.dims()[i + 1];
    return sizes;
  }

  constexpr Result<DynShape> infer(Shapes x) const { return Plain::infer(sizes_in(x[0]), x.subspan(1)); }

  static constexpr auto compose(const auto& measure, const auto&... x) {
    return Plain::apply(numbers_of(sizes_in(*shape_of(measure))), x...);
  }
};

template <class Plain, GivenSize... given>
struct WithNamedSizes : Plain {
  static constexpr bool needs_sizes = false;
  Given sizes{given...};

  constexpr Result<DynShape> infer(Shapes x) const {
    for (const GivenSize& size : sizes)
      if (!size.dim.is_static() && !size.dim.is_named())
        return error("{}: {} is neither a number nor a named size", {Plain::name, size.dim});
    return Plain::infer(sizes, x);
  }

  /// From the tuple of the operands, as their types declare it and as it is.
  constexpr Result<void> take_names(const DynShape& declared, const DynShape& actual) {
    const Bindings names = bindings_of(declared, actual);
    for (GivenSize& size : sizes) {
      const Dim value = names.value_of(size.dim);
      if (size.dim.is_named() && value == dyn)
        return error("{}: the size {} does not follow from those of the tensors {}", {Plain::name, size.dim, declared});
      size.dim = value;
    }
    return {};
  }

  template <class X>
  constexpr auto compose(const X& x, const auto&... others) const {
    if constexpr (use_of<X> == Use::traced) {
      const X measure = Backend<use_of<X>>::empty_beside(x, {(given.dim.is_named() ? given.dim : Dim(1))...});
      return Op<OnceSized<Plain, given...>>{}(measure, x, others...);
    } else {
      return Plain::apply(numbers_of(sizes), x, others...);
    }
  }
};

}  // namespace xshape::detail::rules

// ============================================== xshape/ops/indexing.hpp ==============================================
// The ops whose operands say which elements to read or write, or how many there are.

#include <cstdint>
#include <type_traits>

namespace xshape {
namespace detail::rules {

struct DynamicSlice : Primitive<Opcode::dynamic_slice> {
  Dims sizes{};

  static constexpr int type_group(int position, int) { return position < 1 ? 0 : 1; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::dynamic_slice(x[0], x.subspan(1), sizes); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dynamic_slice_sizes, sizes); }
};

/// For WithNamedSizes.
struct NamedDynamicSlice : Composite<variadic> {
  static constexpr const char* name = DynamicSlice::name;

  static constexpr int type_group(int position, int count) { return DynamicSlice::type_group(position, count); }

  static constexpr Result<DynShape> infer(const Given& sizes, Shapes x) {
    Dims numbers;
    for (const GivenSize& size : sizes) numbers.push_back(size.dim.is_static() ? size.number() : 0);
    Result<DynShape> result = infer::dynamic_slice(x[0], x.subspan(1), numbers);
    if (!result) return result;
    Sizes dims = result->dims();
    for (std::int64_t i = 0; i < dims.size(); ++i) {
      if (sizes[i].dim.is_static()) continue;
      dims[i] = sizes[i].dim;
      if (exceeds(dims[i], x[0].dims()[i])) return slice_is_too_large(name, dims[i], x[0], i);
    }
    return result->with_dims(dims);
  }

  static constexpr auto apply(const Dims& sizes, const auto&... x) { return Op<DynamicSlice>{}(x..., sizes); }
};

struct DynamicUpdateSlice : Primitive<Opcode::dynamic_update_slice> {
  static constexpr const char* usage = "an operand, an update and the starts";

  static constexpr bool takes(int operands, int) { return operands >= 2; }
  static constexpr int type_group(int position, int) { return position < 2 ? 0 : 1; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::dynamic_update_slice(x[0], x[1], x.subspan(2)); }
};

struct Gather : Primitive<Opcode::gather> {
  using Braced = GatherDims;
  GatherDims dims{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::gather(x[0], x[1], dims); }
  constexpr void describe(auto& map, Shapes) const { map.set(dims); }
};

struct Scatter : Primitive<Opcode::scatter> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "n operands, the indices, n updates and a function";
  using Braced = ScatterDims;
  ScatterDims dims{};

  static constexpr bool takes(int operands, int) { return operands >= 3 && operands % 2 == 1; }
  static constexpr int type_group(int position, int operands) { return position % (operands / 2 + 1); }
  static constexpr int parameter_count(int operands) { return operands - 1; }
  static constexpr int parameter_source(int, int j, int operands) { return j % (operands / 2); }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms) / 2>();
  }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    const std::int64_t n = x.size() / 2;
    return infer::scatter(x.first(n), x[n], x.subspan(n + 1), f[0], dims);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(dims); }
};

struct GetDimensionSize : Primitive<Opcode::get_dimension_size> {
  static constexpr int integer_attributes = 1;
  std::int64_t dimension{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::get_dimension_size(x[0], dimension); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, Dims{dimension}); }
};

struct SetDimensionSize : Primitive<Opcode::set_dimension_size> {
  static constexpr int integer_attributes = 1;
  std::int64_t dimension{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::set_dimension_size(x[0], x[1], dimension); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, Dims{dimension}); }
};

}  // namespace detail::rules

/// The starts are a scalar for each dimension, or one vector. Each is clamped so that the slice lies inside.
template <detail::GivenSize... sizes>
inline constexpr std::conditional_t<(sizes.dim.is_static() && ...),
                                    Op<detail::rules::DynamicSlice, detail::List<sizes.number()...>{}>,
                                    Op<detail::rules::WithNamedSizes<detail::rules::NamedDynamicSlice, sizes...>>>
    dynamic_slice{};
inline constexpr Op<detail::rules::DynamicUpdateSlice> dynamic_update_slice{};

template <GatherDims... dims>
inline constexpr Op<detail::rules::Gather, dims...> gather{};
template <ScatterDims... dims>
inline constexpr Op<detail::rules::Scatter, dims...> scatter{};

template <std::int64_t... dimension>
inline constexpr Op<detail::rules::GetDimensionSize, dimension...> get_dimension_size{};
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::SetDimensionSize, dimension...> set_dimension_size{};

}  // namespace xshape

// =============================================== xshape/ops/reduce.hpp ===============================================
// The ops that apply a function of scalars: to combine elements, to map them or to order them.

#include <cstdint>

namespace xshape {
namespace detail::rules {

/// n operands, n initial values, and a function from n accumulators and n elements to n accumulators.
template <Opcode code>
struct Reduction : Primitive<code> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "n operands, n initial values and a function";

  static constexpr bool takes(int operands, int) { return operands >= 2 && operands % 2 == 0; }
  static constexpr int type_group(int position, int operands) { return position % (operands / 2); }
  static constexpr int parameter_source(int, int j, int operands) { return operands / 2 + j % (operands / 2); }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms) / 2>();
  }
};

struct Reduce : Reduction<Opcode::reduce> {
  Dims dimensions{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return infer::reduce(x.first(x.size() / 2), x.subspan(x.size() / 2), dimensions, f[0]);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, dimensions); }
};

struct ReduceWindow : Reduction<Opcode::reduce_window> {
  using Braced = Window;
  Window window{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return infer::reduce_window(x.first(x.size() / 2), x.subspan(x.size() / 2), window, f[0]);
  }
  constexpr void describe(auto& map, Shapes x) const { map.set(written_out(window, x[0].rank())); }
};

struct SelectAndScatter : Primitive<Opcode::select_and_scatter> {
  static constexpr int function_count = 2;
  static constexpr const char* usage = "an operand, a source, an initial value and two functions";
  using Braced = Window;
  Window window{};

  static constexpr int type_group(int, int) { return 0; }
  static constexpr int parameter_count(int) { return 2; }
  static constexpr int parameter_source(int function, int, int) { return function; }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return infer::select_and_scatter(x[0], x[1], x[2], window, f[0], f[1]);
  }
  constexpr void describe(auto& map, Shapes x) const { map.set(written_out(window, x[0].rank())); }
};

struct Map : Primitive<Opcode::map> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "at least one operand and a function";

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::map(x, f[0], range(0, x[0].rank())); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::dimensions, range(0, x[0].rank())); }
};

struct Sort : Primitive<Opcode::sort> {
  static constexpr int function_count = 1;
  static constexpr int integer_attributes = 1;
  static constexpr const char* usage = "at least one operand and a comparator";
  std::int64_t dimension{};

  static constexpr int parameter_count(int operands) { return 2 * operands; }
  static constexpr int parameter_source(int, int j, int) { return j / 2; }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms)>();
  }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::sort(x, dimension, f[0]); }
  constexpr void describe(auto& map, Shapes) const {
    map.set(Key::dimensions, Dims{dimension}).set(Key::is_stable, true);
  }
};

struct TopK : Primitive<Opcode::topk> {
  static constexpr int integer_attributes = 1;
  std::int64_t k{};
  bool largest = true;

  static constexpr auto result_form(auto, auto) { return results_form<2>(); }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::topk(x[0], k); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::k, k).set(Key::largest, largest); }
};

}  // namespace detail::rules

/// (operands..., initial values..., function)
template <std::int64_t... dimensions>
inline constexpr Op<detail::rules::Reduce, detail::List<dimensions...>{}> reduce{};
template <Window... window>
inline constexpr Op<detail::rules::ReduceWindow, window...> reduce_window{};

/// (operand, source, initial value, select function, scatter function)
template <Window... window>
inline constexpr Op<detail::rules::SelectAndScatter, window...> select_and_scatter{};

/// (operands..., function)
inline constexpr Op<detail::rules::Map> map{};

/// (operands..., less). The comparator takes two elements of each operand in turn. The sort is stable.
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::Sort, dimension...> sort{};

/// Attributes: k, and optionally `false` for the smallest. Gives (values, indices) along the last dimension.
template <auto... attributes>
inline constexpr Op<detail::rules::TopK, attributes...> topk{};

}  // namespace xshape

// ============================================= xshape/shape/storage.hpp ==============================================
// Where a layout puts each element. Memory is a row of slots, each holding one element or padding; a bounded size
// takes the room of its bound.

#include <cstdint>

namespace xshape {
namespace detail {

/// Arithmetic on positions and sizes that are numbers. typed/offset_steps.hpp has another.
struct PlainArithmetic {
  static constexpr std::int64_t sum(std::int64_t a, std::int64_t b) { return a + b; }
  static constexpr std::int64_t product(std::int64_t a, std::int64_t b) { return a * b; }
  static constexpr std::int64_t quotient(std::int64_t a, std::int64_t tile) { return a / tile; }
  static constexpr std::int64_t quotient_up(std::int64_t a, std::int64_t tile) { return divide_up(a, tile); }
  static constexpr std::int64_t remainder(std::int64_t a, std::int64_t tile) { return a % tile; }
};

/// An index into an array of `sizes`, both from major to minor.
struct Slot {
  Dims sizes{};
  Dims index{};

  /// A tile may be longer than the rank; the dimensions that it lacks have size 1.
  constexpr void extend_to(std::int64_t rank) {
    while (sizes.size() < rank) {
      sizes.insert(0, 1);
      index.insert(0, 0);
    }
  }

  /// The dimensions become (untouched, which tile, where in the tile). The product of the sizes must fit in 64 bits.
  constexpr void apply(const Dims& tile, auto&& math) {
    extend_to(tile.size());
    const std::int64_t start = sizes.size() - tile.size();
    Slot inner;
    std::int64_t end = start;
    std::int64_t size = 1;
    std::int64_t position = 0;
    for (std::int64_t i = 0; i < tile.size(); ++i) {
      size = math.product(size, sizes[start + i]);
      position = math.sum(math.product(position, sizes[start + i]), index[start + i]);
      if (tile[i] == combine) continue;
      sizes[end] = math.quotient_up(size, tile[i]);
      index[end++] = math.quotient(position, tile[i]);
      inner.sizes.push_back(tile[i]);
      inner.index.push_back(math.remainder(position, tile[i]));
      size = 1;
      position = 0;
    }
    sizes.resize(end);
    index.resize(end);
    sizes.append(inner.sizes);
    index.append(inner.index);
  }

  constexpr std::int64_t offset(auto&& math) const {
    std::int64_t result = 0;
    for (std::int64_t i = 0; i < sizes.size(); ++i) result = math.sum(math.product(result, sizes[i]), index[i]);
    return result;
  }

  /// Sets the index to the one that `apply(tile)` turns into `tiled`. False if there is none, since that is padding.
  constexpr bool undo(const Dims& tile, const Dims& tiled) {
    const std::int64_t missing = larger(tile.size() - sizes.size(), 0);
    extend_to(tile.size());
    const std::int64_t start = sizes.size() - tile.size();
    std::int64_t inner = tiled.size();
    std::int64_t outer = (start + inner) / 2;
    std::int64_t position = 0;
    for (std::int64_t i = tile.size() - 1; i >= 0; --i) {
      if (tile[i] != combine) {
        if (position != 0) return false;
        position = tiled[--outer] * tile[i];
        position += tiled[--inner];
      }
      index[start + i] = position % sizes[start + i];
      position /= sizes[start + i];
    }
    for (std::int64_t i = 0; i < start; ++i) index[i] = tiled[i];
    for (std::int64_t i = 0; i < missing; ++i) index.erase(0);
    return position == 0;
  }
};

constexpr Dims major_to_minor(const DynLayout& layout) {
  Dims order;
  for (std::int64_t i = layout.minor_to_major.size() - 1; i >= 0; --i) order.push_back(layout.minor_to_major[i]);
  return order;
}

/// The dimension that varies most slowly, if its size is named; or else -1.
constexpr std::int64_t named_major(const DynShape& shape) {
  if (!has_unbounded(shape.dims()) || !validate(shape)) return -1;
  const std::int64_t major = shape.layout().minor_to_major.back();
  return shape.dims()[major].is_named() ? major : -1;
}

/// With `size` in the place of such a name.
constexpr DynShape with_major_size(const DynShape& shape, std::int64_t size) {
  const std::int64_t major = named_major(shape);
  if (major < 0 || !shape.has_layout()) return shape;
  Sizes sizes = shape.dims();
  sizes[major] = size;
  return shape.with_dims(sizes).with_layout(shape.layout());
}

constexpr Result<void> check_stored(const char* function, const DynShape& shape) {
  if (!shape.is_array()) return error("{}: {} is not an array", {function, shape});
  const Result<void> valid = validate(shape);
  if (!valid) return error("{}: {}", {function, valid.error().message()});
  if (!shape.has_layout()) return error("{}: {} has no layout", {function, shape});
  if (has_unbounded(shape.dims())) return error("{}: {} has a size that is not known", {function, shape});
  return {};
}

constexpr Error storage_overflows(const char* function, const DynShape& shape) {
  return error("{}: the storage of {} overflows 64 bits under its layout", {function, shape});
}

/// Follows the element at `index` through the layout: the slot before any tile, and the slot after each.
XSHAPE_COLD constexpr Result<Vector<Slot>> tiling_steps(const char* function, const DynShape& shape,
                                                        const Dims& index) {
  const DynLayout layout = shape.layout();
  const Dims order = major_to_minor(layout);
  Vector<Slot> steps;
  steps.push_back({permute(shape.sizes(), order), permute(index, order)});
  for (const Dims& tile : layout.tiles) {
    Slot& slot = steps.push_back(steps.back());
    slot.apply(tile, PlainArithmetic{});
    Checked count = 1;
    for (const std::int64_t size : slot.sizes) count *= size;
    if (count.overflowed) return storage_overflows(function, shape);
  }
  return steps;
}

}  // namespace detail

/// How many slots an array takes, with the padding of its tiles and of its tail.
constexpr Result<std::int64_t> slot_count(const DynShape& shape) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("slot_count", shape));
  if (element_count(shape) == 0) return 0;
  const auto steps = detail::tiling_steps("slot_count", shape, Dims::filled(shape.rank(), 0));
  if (!steps) return steps.error();
  const std::int64_t multiple = shape.layout().tail_padding;
  const auto count = detail::Checked(detail::divide_up(detail::product(steps->back().sizes), multiple)) * multiple;
  if (count.overflowed) return detail::storage_overflows("slot_count", shape);
  return count.value;
}

/// The bytes of those slots, at the layout's element bits; summed over a tuple.
constexpr Result<std::int64_t> stored_byte_size(const DynShape& shape) {
  detail::Checked bytes = 0;
  if (shape.is_array()) {
    Result<std::int64_t> places = slot_count(shape);
    if (!places) return places;
    const std::int64_t given = shape.layout().element_bits;
    const std::int64_t bits = given != 0 ? given : std::int64_t{8} * byte_width(shape.element_type());
    bytes = detail::Checked(*places) * (bits / 8) + *places / 8 * (bits % 8) +
            detail::divide_up(*places % 8 * (bits % 8), 8);
  }
  for (const DynShape& element : shape.elements()) {
    Result<std::int64_t> part = stored_byte_size(element);
    if (!part) return part;
    bytes += *part;
  }
  if (bytes.overflowed) return detail::storage_overflows("stored_byte_size", shape);
  return bytes.value;
}

/// How many slots apart the neighbours along each dimension are. A tiled array has no strides.
constexpr Result<Dims> element_strides(const DynShape& shape) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("element_strides", shape));
  const DynLayout layout = shape.layout();
  if (!layout.tiles.empty())
    return detail::error("element_strides: {} is tiled, so it has none; use offset_of", {shape});
  const Dims order = detail::major_to_minor(layout);
  return detail::permute(detail::row_major_strides(detail::permute(shape.sizes(), order)),
                         detail::inverse_permutation(order));
}

/// The slot of the element at `index`. The most major size may be named, since no offset depends on it.
constexpr Result<std::int64_t> offset_of(const DynShape& declared, const Dims& index) {
  const std::int64_t major = index.size() == declared.rank() ? detail::named_major(declared) : -1;
  const std::int64_t reached = major < 0 ? 0 : detail::larger(detail::smaller(index[major], INT64_MAX - 1), 0);
  const DynShape shape = detail::with_major_size(declared, reached + 1);
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("offset_of", shape));
  bool is_inside = index.size() == shape.rank();
  for (std::int64_t i = 0; is_inside && i < index.size(); ++i)
    is_inside = index[i] >= 0 && index[i] < shape.dim(i).size();
  if (!is_inside) return detail::error("offset_of: index {} is not in {}", {index, declared});
  const auto steps = detail::tiling_steps("offset_of", shape, index);
  if (!steps) return steps.error();
  return steps->back().offset(detail::PlainArithmetic{});
}

/// index_at(shape, offset_of(shape, index)) == index. A slot of padding is an error.
constexpr Result<Dims> index_at(const DynShape& shape, std::int64_t offset) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("index_at", shape));
  const Result<std::int64_t> places = slot_count(shape);
  if (!places) return detail::storage_overflows("index_at", shape);
  if (offset < 0 || offset >= *places)
    return detail::error("index_at: offset {} is not among the {} places of {}", {offset, *places, shape});

  const DynLayout layout = shape.layout();
  Vector<detail::Slot> steps = *detail::tiling_steps("index_at", shape, Dims::filled(shape.rank(), 0));
  detail::Slot& last = steps.back();
  std::int64_t rest = offset;
  for (std::int64_t i = last.sizes.size() - 1; i >= 0; --i) {
    last.index[i] = rest % last.sizes[i];
    rest /= last.sizes[i];
  }
  bool is_element = rest == 0;
  for (std::int64_t i = layout.tiles.size() - 1; is_element && i >= 0; --i)
    is_element = steps[i].undo(layout.tiles[i], steps[i + 1].index);
  if (!is_element) return detail::error("index_at: offset {} of {} holds padding", {offset, shape});
  return detail::permute(steps[0].index, detail::inverse_permutation(detail::major_to_minor(layout)));
}

}  // namespace xshape

// ============================================= xshape/shape/elements.hpp =============================================
// The elements of an array: how many there are, the index of each, and the share of one device.

#include <cstdint>

namespace xshape {
namespace detail {

/// The product of the sizes; `dyn` if one of them is that, or bounded.
constexpr Dim size_of_all(const Sizes& sizes) {
  Formula product = 1;
  for (const Dim& size : sizes) product = product * size.formula();
  return Dim::of(product);
}

}  // namespace detail

/// `element_count` as a size, so that it may have names: 4*b*t for f32[b,t,4]. A `?` or a bounded size makes it `dyn`.
constexpr Dim element_count_as_size(const DynShape& shape) {
  detail::Formula count = shape.is_array() ? detail::size_of_all(shape.dims()).formula() : 0;
  for (const DynShape& element : shape.elements()) count = count + element_count_as_size(element).formula();
  return Dim::of(count);
}

/// Calls `visit(index)` for each element, with the layout's most minor dimension varying fastest.
template <class Visit>
constexpr Result<void> for_each_index(const DynShape& shape, Visit visit) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("for_each_index", shape));
  const Dims order = detail::major_to_minor(shape.layout());
  const Dims sizes = shape.sizes();
  Dims index = Dims::filled(shape.rank(), 0);
  for (std::int64_t left = element_count(shape); left > 0; --left) {
    visit(static_cast<const Dims&>(index));
    for (std::int64_t i = order.size() - 1; i >= 0 && ++index[order[i]] == sizes[order[i]]; --i) index[order[i]] = 0;
  }
  return {};
}

/// Of one shard, where dimension i is cut into parts[i]. Sizes round up, since the last shard is padded.
constexpr Result<DynShape> shard_shape(const DynShape& shape, const Dims& parts) {
  using namespace detail;
  if (!shape.is_array()) return error("shard_shape: {} is not an array", {shape});
  Sizes sizes = shape.dims();
  for (std::int64_t i = 0; i < larger(parts.size(), shape.rank()); ++i) {
    if (parts.size() != shape.rank() || parts[i] < 1)
      return error("shard_shape: {} must be a positive count for each dimension of {}", {parts, shape});
    if (sizes[i].is_unbounded()) {
      sizes[i] = Dim::of(rounded_down(sizes[i].formula() + (parts[i] - 1), parts[i]));
    } else {
      const std::int64_t share = divide_up(sizes[i].size(), parts[i]);
      sizes[i] = sizes[i].is_bounded() ? bounded(share) : Dim(share);
    }
  }
  if (!shape.has_layout()) return shape.with_dims(sizes).without_layout();
  return shape.with_dims(sizes).with_layout(shape.layout());
}

}  // namespace xshape

// =============================================== xshape/shape/wire.hpp ===============================================
// Protobuf's wire format. A message is a run of fields, each a tag (its number and its wire type) and a value.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xshape::detail::proto {

enum WireType : std::uint8_t { varint, fixed64, delimited, group_start, group_end, fixed32 };

/// Seven bits a byte, the lowest first; the top bit says that more follow.
constexpr void put_varint(Text& out, std::int64_t number) {
  auto bits = static_cast<std::uint64_t>(number);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

constexpr void put_bytes(Text& out, std::int64_t field, const Text& bytes) {
  put_varint(out, field << 3 | delimited);
  put_varint(out, static_cast<std::int64_t>(bytes.size()));
  out += bytes.view();
}

/// A zero is left out, as in proto3.
constexpr void put_number(Text& out, std::int64_t field, std::int64_t number) {
  if (number == 0) return;
  put_varint(out, field << 3 | varint);
  put_varint(out, number);
}

/// Packed; an empty list is left out.
constexpr void put_list(Text& out, std::int64_t field, const Dims& numbers) {
  Text packed;
  for (const std::int64_t number : numbers) put_varint(packed, number);
  if (!numbers.empty()) put_bytes(out, field, packed);
}

/// Steps through the fields of a message. The first fault is kept in `status`, and ends the messages around it too.
class Fields {
 public:
  constexpr Fields(std::string_view bytes, Result<void>& status) : rest_(bytes), status_(status) {}

  constexpr bool next() {
    if (rest_.empty() || !status_.ok()) return false;
    read_field(0);
    if (type_ == group_end) fail(error("field {} ends a group that has not started", {field_}));
    return status_.ok();
  }

  constexpr std::int64_t field() const { return field_; }
  constexpr std::int64_t number() { return has_type(varint) ? number_ : 0; }
  constexpr std::string_view bytes() { return has_type(delimited) ? bytes_ : std::string_view(); }
  constexpr Fields message() { return {bytes(), status_}; }

  /// Packed or not.
  constexpr void append_list(Dims& numbers) {
    if (type_ == varint) return numbers.push_back(number_);
    for (Fields packed = message(); !packed.rest_.empty() && status_.ok();) numbers.push_back(packed.read_varint());
  }

  constexpr void fail(const Error& why) {
    if (status_.ok()) status_ = why;
  }
  constexpr DynShape checked(Result<DynShape> shape) {
    if (shape.ok()) return detail::move(*shape);
    fail(shape.error());
    return {};
  }

 private:
  static constexpr int max_group_depth = 64;

  constexpr bool has_type(WireType wanted) {
    if (type_ != wanted)
      fail(error("field {} has wire type {}, but must have {}", {field_, type_, std::int64_t{wanted}}));
    return type_ == wanted;
  }

  constexpr std::int64_t read_varint() {
    std::uint64_t bits = 0;
    for (int shift = 0; status_.ok(); shift += 7) {
      const std::string_view next = take(1);
      const std::uint64_t byte = next.empty() ? 0 : static_cast<unsigned char>(next[0]);
      if (shift == 63 && byte > 1) fail(error("a number has more than 64 bits"));
      bits |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return static_cast<std::int64_t>(bits);
  }

  constexpr std::string_view take(std::int64_t count) {
    const auto length = static_cast<std::uint64_t>(count);
    if (length > rest_.size()) fail(error("the bytes end inside a field"));
    const std::string_view taken = rest_.substr(0, status_.ok() ? static_cast<std::size_t>(length) : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  constexpr void read_field(int depth) {
    const std::int64_t tag = read_varint();
    field_ = tag >> 3;
    type_ = tag & 7;
    if (field_ < 1 || tag > UINT32_MAX || type_ > fixed32) return fail(error("{} is not the tag of a field", {tag}));
    if (type_ == varint) number_ = read_varint();
    if (type_ == delimited) bytes_ = take(read_varint());
    if (type_ == fixed64 || type_ == fixed32) take(type_ == fixed64 ? 8 : 4);
    if (type_ != group_start) return;

    // Only an unknown field can be a group, so its contents are dropped.
    const std::int64_t group = field_;
    if (depth == max_group_depth) return fail(error("groups are nested more than {} deep", {max_group_depth}));
    while (status_.ok() && type_ != group_end) read_field(depth + 1);
    if (field_ != group) fail(error("field {} ends the group that field {} started", {field_, group}));
    type_ = group_start;
  }

  std::string_view rest_;
  Result<void>& status_;
  std::int64_t field_ = 0;
  std::int64_t type_ = varint;
  std::int64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace xshape::detail::proto

// ============================================== xshape/shape/proto.hpp ===============================================
// ShapeProto and ProgramShapeProto, read and written.

#include <cstdint>
#include <string_view>

namespace xshape {
namespace detail::proto {

// The numbers of the fields.
enum ShapeField : std::uint8_t { element_type = 2, dimensions, tuple_shapes, layout, is_dynamic_dimension };
enum TileField : std::uint8_t { tile_dimensions = 1 };
enum ProgramField : std::uint8_t { parameters = 1, result, parameter_names };
enum LayoutField : std::uint8_t {
  minor_to_major = 1,
  storage_format = 4,
  tiles = 6,
  element_size_in_bits,
  memory_space,
  dim_level_types,
  physical_shape,
  index_primitive_type,
  pointer_primitive_type,
  dim_unique,
  dim_ordered,
  dynamic_shape_metadata_prefix_bytes,
  tail_padding_alignment_in_elements,
  split_configs,
};

/// What stands for `?` among the dimensions.
inline constexpr std::int64_t unbounded_size = INT64_MIN;

constexpr Text write_layout(const DynLayout& order) {
  Text out;
  put_list(out, minor_to_major, order.minor_to_major);
  for (const Dims& sizes : order.tiles) {
    Text tile;
    put_list(tile, tile_dimensions, sizes);
    put_bytes(out, tiles, tile);
  }
  put_number(out, element_size_in_bits, order.element_bits);
  put_number(out, memory_space, order.memory_space);
  put_number(out, tail_padding_alignment_in_elements, order.tail_padding);
  return out;
}

constexpr Text write_shape(const DynShape& shape) {
  Dims sizes;
  Dims marks;
  for (const Dim& dim : shape.dims()) {
    sizes.push_back(dim.is_unbounded() ? unbounded_size : dim.size());
    marks.push_back(dim.is_static() ? 0 : 1);
  }
  Text out;
  put_number(out, element_type, static_cast<std::int64_t>(shape.element_type()));
  put_list(out, dimensions, sizes);
  for (const DynShape& element : shape.elements()) put_bytes(out, tuple_shapes, write_shape(element));
  if (shape.is_array() && shape.has_layout()) put_bytes(out, layout, write_layout(shape.layout()));
  put_list(out, is_dynamic_dimension, marks);
  return out;
}

/// Whether the field says that the layout is sparse, physical, split or prefixed. Old writers spell out a dense one.
constexpr bool is_beyond_dense(Fields& in) {
  const std::int64_t field = in.field();
  if (field == physical_shape || field == split_configs) return true;
  if (field == storage_format) return in.number() > 1;
  if (field < dim_level_types || field > dynamic_shape_metadata_prefix_bytes) return false;
  Dims values;
  in.append_list(values);
  for (const std::int64_t value : values)
    if (value != (field == dim_unique || field == dim_ordered ? 1 : 0)) return true;
  return false;
}

constexpr void read_layout(Fields in, DynLayout& order) {
  while (in.next()) {
    if (in.field() == minor_to_major) in.append_list(order.minor_to_major);
    if (in.field() == element_size_in_bits) order.element_bits = in.number();
    if (in.field() == memory_space) order.memory_space = in.number();
    if (in.field() == tail_padding_alignment_in_elements) order.tail_padding = in.number() == 0 ? 1 : in.number();
    if (in.field() == tiles) {
      if (order.tiles.size() == max_rank) return in.fail(error("a layout has more than {} tiles", {max_rank}));
      Dims& sizes = order.tiles.push_back({});
      for (Fields tile = in.message(); tile.next();)
        if (tile.field() == tile_dimensions) tile.append_list(sizes);
    }
    if (is_beyond_dense(in))
      in.fail(error("layout field {} describes a sparse, physical or split layout, and xshape has only dense ones",
                    {in.field()}));
  }
}

/// The fields of one ShapeProto. As in protobuf, a message that comes in several parts is their merger.
struct ShapeFields {
  std::int64_t type = 0;
  Dims sizes{};
  Dims marks{};
  Vector<DynShape> elements{};
  bool has_layout = false;
  DynLayout order{};

  /// `spare` is how many more tuple elements there may be.
  constexpr void read(Fields in, std::int64_t depth, std::int64_t& spare) {
    while (in.next()) {
      if (in.field() == element_type) type = in.number();
      if (in.field() == dimensions) in.append_list(sizes);
      if (in.field() == is_dynamic_dimension) in.append_list(marks);
      if (in.field() == layout) read_layout(in.message(), order);
      has_layout = has_layout || in.field() == layout;
      if (in.field() != tuple_shapes) continue;
      if (depth >= max_tuple_depth) return in.fail(nested_too_deep());
      if (--spare < 0) return in.fail(too_many_elements());
      ShapeFields element;
      element.read(in.message(), depth + 1, spare);
      elements.push_back(in.checked(element.shape()));
    }
  }

  constexpr Result<DynShape> shape() {
    const auto known = static_cast<ElementType>(type > 0 && type < element_type_count ? type : 0);
    if (name_of(known) == "invalid") return error("{} is not the number of an element type", {type});
    if (!marks.empty() && marks.size() != sizes.size())
      return error("{} dimensions have {} dynamic marks, but need none or one each", {sizes.size(), marks.size()});
    if (known != ElementType::tuple && !elements.empty()) return error("{} shapes have no tuple elements", {known});
    if (known == ElementType::tuple && sizes.empty()) return DynShape::tuple_of(detail::move(elements));

    Sizes dims;
    for (const std::int64_t size : sizes) {
      const bool is_dynamic = !marks.empty() && marks[dims.size()] != 0;
      if (size < 0 && !(size == unbounded_size && is_dynamic)) return error("size {} is negative", {size});
      const auto sized = [&] { return is_dynamic ? bounded(size) : Dim(size); };
      dims.push_back(size < 0 ? dyn : sized());
    }
    const DynShape plain(known, dims);
    if (has_layout && plain.is_array()) return plain.with_layout(order);
    return plain.without_layout();
  }

  constexpr Result<DynShape> valid_shape() {
    Result<DynShape> whole = shape();
    if (!whole) return whole;
    XSHAPE_RETURN_IF_ERROR(validate(*whole));
    return whole;
  }
};

}  // namespace detail::proto

/// The bytes of a ShapeProto, as XLA serialises it.
constexpr Text to_proto(const DynShape& shape) { return detail::proto::write_shape(shape); }

/// The bytes of a ProgramShapeProto.
constexpr Text to_proto(const ProgramShape& program) {
  namespace proto = detail::proto;
  Text out;
  for (const DynShape& parameter : program.parameters) proto::put_bytes(out, proto::parameters, to_proto(parameter));
  proto::put_bytes(out, proto::result, to_proto(program.result));
  for (const Text& name : program.parameter_names) proto::put_bytes(out, proto::parameter_names, name);
  return out;
}

/// Unknown fields are skipped. An array whose proto has no layout has none.
constexpr Result<DynShape> shape_from_proto(std::string_view bytes) {
  Result<void> status;
  detail::proto::Fields in(bytes, status);
  detail::proto::ShapeFields fields;
  std::int64_t spare = max_tuple_elements;
  fields.read(in, 0, spare);
  DynShape shape = in.checked(fields.valid_shape());
  if (!status) return detail::error("ShapeProto: {}", {status.error().message()});
  return shape;
}

constexpr Result<ProgramShape> program_shape_from_proto(std::string_view bytes) {
  namespace proto = detail::proto;
  Result<void> status;
  ProgramShape program;
  proto::ShapeFields result;
  std::int64_t spare_in_result = max_tuple_elements;
  proto::Fields in(bytes, status);
  while (in.next()) {
    if (in.field() == proto::result) result.read(in.message(), 0, spare_in_result);
    if (in.field() == proto::parameter_names) program.parameter_names.push_back(in.bytes());
    if (in.field() != proto::parameters) continue;
    proto::ShapeFields parameter;
    std::int64_t spare = max_tuple_elements;
    parameter.read(in.message(), 0, spare);
    program.parameters.push_back(in.checked(parameter.valid_shape()));
  }
  program.result = in.checked(result.valid_shape());
  if (program.parameter_names.size() > program.parameters.size())
    in.fail(detail::error("{} parameters have {} names", {program.parameters.size(), program.parameter_names.size()}));
  if (!status) return detail::error("ProgramShapeProto: {}", {status.error().message()});
  return program;
}

}  // namespace xshape

// =========================================== xshape/shape/shape_layout.hpp ===========================================
// A fixed shape whose layouts may change, and one of those for each parameter and the result of a computation.

#include <cstdint>
#include <iosfwd>

namespace xshape {
namespace detail {

/// For compatible shapes.
constexpr DynShape with_layouts_of(const DynShape& shape, const DynShape& model) {
  if (shape.is_array() && model.has_layout()) return shape.with_layout(model.layout());
  if (!shape.is_tuple()) return shape.without_layout();
  Vector<DynShape> elements;
  for (const DynShape& element : shape.elements())
    elements.push_back(with_layouts_of(element, model.elements()[elements.size()]));
  return DynShape::tuple_of(detail::move(elements));
}

constexpr bool has_tiles(const DynShape& shape) {
  for (const DynShape& element : shape.elements())
    if (has_tiles(element)) return true;
  return !shape.layout().tiles.empty();
}

}  // namespace detail

struct LayoutMatch {
  bool minor_to_major_only = false;
  bool ignore_fully_empty_tiling = false;  // the same, but only if one of the two shapes has no tile anywhere
};

/// An operation that fails changes nothing.
class ShapeLayout {
 public:
  constexpr ShapeLayout() = default;
  constexpr explicit ShapeLayout(DynShape shape) : shape_(detail::move(shape)) {}

  constexpr const DynShape& shape() const XSHAPE_LIFETIMEBOUND { return shape_; }

  /// Whether every array in the shape has a layout.
  constexpr bool layout_is_set() const { return shape_.has_layout(); }

  constexpr Result<DynLayout> layout() const {
    if (!shape_.is_array()) return detail::error("layout: {} is not an array", {shape_});
    if (!layout_is_set()) return detail::error("layout: the layout of {} is not set", {shape_});
    return shape_.layout();
  }

  constexpr void clear() { shape_ = shape_.without_layout(); }
  constexpr void set_to_default_layout() { shape_ = shape_.with_default_layout(); }

  /// Of the array at `path`.
  constexpr Result<void> reset_layout(const DynLayout& layout, const ShapeIndex& path = {}) {
    const Result<DynShape> part = subshape(shape_, path);
    if (!part) return part.error();
    if (!part->is_array()) return detail::error("reset_layout: {} is not an array", {*part});
    const Result<void> valid = detail::validate_layout(*part, layout);
    if (!valid) return detail::error("reset_layout: {}", {valid.error().message()});
    shape_ = detail::replace_at(shape_, path, 0, part->with_layout(layout));
    return {};
  }

  /// Each of these two needs a compatible shape, and moves only layouts.
  constexpr Result<void> copy_layout_from(const DynShape& other) { return transfer("copy_layout_from", other, shape_); }
  constexpr Result<void> assign_layout_to(DynShape& other) const { return transfer("assign_layout_to", shape_, other); }

  /// Whether `other` is this shape with these layouts, dynamic marks aside.
  constexpr bool matches_layout_in(const DynShape& other, const LayoutMatch& options = {}) const {
    const bool is_excused =
        options.ignore_fully_empty_tiling && !(detail::has_tiles(shape_) && detail::has_tiles(other));
    return equal(shape_, other,
                 {.minor_to_major_only = options.minor_to_major_only || is_excused, .ignore_dynamic_marks = true});
  }

  friend constexpr bool operator==(const ShapeLayout& lhs, const ShapeLayout& rhs) {
    return lhs.matches_layout_in(rhs.shape_);
  }

 private:
  static constexpr Result<void> transfer(const char* function, const DynShape& from, DynShape& to) {
    if (!compatible(from, to)) return detail::error("{}: {} is not compatible with {}", {function, from, to});
    to = detail::with_layouts_of(to, from);
    return {};
  }

  DynShape shape_;
};

struct ComputationLayout {
  constexpr ComputationLayout() = default;

  /// Keeps the layouts that the program's shapes have.
  constexpr explicit ComputationLayout(const ProgramShape& program) : result(program.result) {
    for (const DynShape& parameter : program.parameters) parameters.push_back(ShapeLayout(parameter));
  }

  constexpr bool layout_is_set() const {
    for (const ShapeLayout& parameter : parameters)
      if (!parameter.layout_is_set()) return false;
    return result.layout_is_set();
  }

  constexpr void set_to_default_layout() {
    for (ShapeLayout& parameter : parameters) parameter.set_to_default_layout();
    result.set_to_default_layout();
  }

  /// With these layouts, and with no names.
  constexpr ProgramShape program_shape() const {
    ProgramShape program;
    for (const ShapeLayout& parameter : parameters) program.parameters.push_back(parameter.shape());
    program.result = result.shape();
    return program;
  }

  friend constexpr bool operator==(const ComputationLayout&, const ComputationLayout&) = default;

  Vector<ShapeLayout> parameters;
  ShapeLayout result;
};

/// f32[2,3]{1,0}
constexpr Text to_string(const ShapeLayout& layout) { return to_string_with_layout(layout.shape()); }

/// (f32[2,3]{1,0}, s32[])->f32[2]{0}
constexpr Text to_string(const ComputationLayout& layout) {
  const ProgramShape program = layout.program_shape();
  return to_string_with_layout(DynShape::tuple(program.parameters)) + "->" + to_string_with_layout(program.result);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const ShapeLayout& layout) {
  return out << to_string(layout);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const ComputationLayout& layout) {
  return out << to_string(layout);
}

}  // namespace xshape

// =========================================== xshape/typed/offset_steps.hpp ===========================================
// The compiler follows a static layout once, and notes the arithmetic. What is left for a run is what one would write.

#include <cstdint>

namespace xshape::detail {

/// A value is a number if it is not negative, and otherwise ~k for the result of step k.
class OffsetSteps {
 public:
  enum class Kind : std::uint8_t { index, open_size, sum, product, quotient, remainder };

  struct Step {
    Kind kind = Kind::index;
    std::int64_t a = 0;  // of the first two kinds: which one
    std::int64_t b = 0;
  };

  /// A bounded size takes the room of its bound, but is counted among the open ones.
  constexpr explicit OffsetSteps(const DynShape& shape) {
    Dims sizes;
    Dims index;
    std::int64_t open = 0;
    for (const Dim& size : shape.dims()) {
      sizes.push_back(size.is_unbounded() ? add({Kind::open_size, open}) : size.size());
      index.push_back(add({Kind::index, index.size()}));
      open += size.is_static() ? 0 : 1;
    }
    const DynLayout layout = shape.layout();
    Slot slot{permute(sizes, major_to_minor(layout)), permute(index, major_to_minor(layout))};
    for (const Dims& tile : layout.tiles) slot.apply(tile, *this);
    offset = slot.offset(*this);
    for (const std::int64_t size : slot.sizes) slot_count = product(slot_count, size);
    slot_count = product(quotient_up(slot_count, layout.tail_padding), layout.tail_padding);
  }

  constexpr std::int64_t sum(std::int64_t a, std::int64_t b) {
    if (a == 0 || b == 0) return a == 0 ? b : a;
    return add({Kind::sum, a, b});
  }
  constexpr std::int64_t product(std::int64_t a, std::int64_t b) {
    if (a == 0 || b == 0) return 0;
    if (a == 1 || b == 1) return a == 1 ? b : a;
    return a > 0 && b > 0 ? a * b : add({Kind::product, a, b});
  }
  constexpr std::int64_t quotient(std::int64_t a, std::int64_t tile) {
    return a >= 0 || tile == 1 ? a / tile : add({Kind::quotient, a, tile});
  }
  constexpr std::int64_t quotient_up(std::int64_t a, std::int64_t tile) {
    return a >= 0 ? divide_up(a, tile) : quotient(sum(a, tile - 1), tile);
  }
  constexpr std::int64_t remainder(std::int64_t a, std::int64_t tile) {
    return a >= 0 || tile == 1 ? a % tile : add({Kind::remainder, a, tile});
  }

  Vector<Step> steps;
  std::int64_t offset = 0;
  std::int64_t slot_count = 1;

 private:
  constexpr std::int64_t add(const Step& step) {
    steps.push_back(step);
    return ~(steps.size() - 1);
  }
};

/// The same with no heap.
template <class S>
struct StepsOf {
  constexpr StepsOf() {
    const OffsetSteps found(S{});
    for (std::int64_t k = 0; k < count; ++k) steps[k] = found.steps[k];
    offset = found.offset;
    slot_count = found.slot_count;
  }

  static constexpr std::int64_t count = OffsetSteps(S{}).steps.size();
  OffsetSteps::Step steps[count + 1]{};
  std::int64_t offset = 0;
  std::int64_t slot_count = 0;
};

template <class S>
inline constexpr StepsOf<S> steps_of{};

/// A value of those steps, in numbers of type T. Division is in Unsigned, where it is a shift.
template <class S, std::int64_t value, class T, class Unsigned = T>
XSHAPE_HOST_DEVICE constexpr T evaluated([[maybe_unused]] const T* index, [[maybe_unused]] const T* open_sizes) {
  if constexpr (value >= 0) {
    return static_cast<T>(value);
  } else {
    using Kind = OffsetSteps::Kind;
    constexpr Kind kind = steps_of<S>.steps[~value].kind;
    constexpr std::int64_t a = steps_of<S>.steps[~value].a;
    constexpr std::int64_t b = steps_of<S>.steps[~value].b;
    if constexpr (kind == Kind::index || kind == Kind::open_size) {
      return (kind == Kind::index ? index : open_sizes)[a];
    } else {
      const T left = evaluated<S, a, T, Unsigned>(index, open_sizes);
      const T right = evaluated<S, b, T, Unsigned>(index, open_sizes);
      // clang-format off
      if constexpr (kind == Kind::sum) return static_cast<T>(left + right);
      else if constexpr (kind == Kind::product) return static_cast<T>(left * right);
      else if constexpr (kind == Kind::quotient) return static_cast<T>(static_cast<Unsigned>(left) / static_cast<Unsigned>(right));
      else return static_cast<T>(static_cast<Unsigned>(left) % static_cast<Unsigned>(right));
      // clang-format on
    }
  }
}

}  // namespace xshape::detail

// ============================================= xshape/typed/mapping.hpp ==============================================
// Offsets for an inner loop, on the host, on a GPU or on a microcontroller.
//
// Code for a GPU can call only what is marked for it, and can read only constants that are scalars.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

template <class Index>
inline constexpr std::uint64_t highest = static_cast<std::make_unsigned_t<Index>>(-1) >>
                                         (std::is_signed_v<Index> || sizeof(Index) == 8 ? 1 : 0);

/// A number that stays too large once it has passed `most`.
template <std::uint64_t most>
struct Limited {
  XSHAPE_HOST_DEVICE constexpr Limited(std::uint64_t number = 0) : value(number) {}
  XSHAPE_HOST_DEVICE constexpr bool fits() const { return value <= most; }

  XSHAPE_HOST_DEVICE friend constexpr Limited operator+(Limited a, Limited b) {
    return a.fits() && b.fits() ? a.value + b.value : most + 1;
  }
  XSHAPE_HOST_DEVICE friend constexpr Limited operator*(Limited a, Limited b) {
    return a.fits() && b.fits() && (b.value == 0 || a.value <= most / b.value) ? a.value * b.value : most + 1;
  }
  XSHAPE_HOST_DEVICE friend constexpr Limited operator/(Limited a, Limited b) {
    return a.fits() && b.fits() ? a.value / b.value : most + 1;
  }

  std::uint64_t value;
};

template <class S, class Index>
constexpr Error offsets_overflow(const DynShape& actual) {
  return error("Mapping: the offsets of {} do not fit in {}",
               {to_string_with_layout(actual.with_layout(S::layout())), element_type_of<Index>});
}

/// Whether the offsets can fit, with 1 for each open size.
template <class S, class Index>
struct MappingOf {
  static constexpr Result<DynShape> get() {
    Sizes sizes = S::dims();
    for (Dim& size : sizes) size = size.is_unbounded() ? 1 : larger(size.size(), 1);
    const Result<std::int64_t> count = slot_count(DynShape(S::element_type(), sizes).with_layout(S::layout()));
    if (!count || static_cast<std::uint64_t>(*count) > highest<Index>) return offsets_overflow<S, Index>(S{});
    return DynShape();
  }
};

/// What the type says of dimension i.
template <class S, std::size_t i>
struct DimensionOf {
  static constexpr std::int64_t open_before(std::int64_t end) {
    std::int64_t count = 0;
    for (std::int64_t k = 0; k < end; ++k) count += S::dim(k).is_static() ? 0 : 1;
    return count;
  }

  static constexpr bool is_static = S::dim(i).is_static();
  static constexpr std::int64_t size = S::dim(i).size();
  static constexpr std::int64_t place = open_before(i);  // among the open sizes
  /// That of the first size that must equal it.
  static constexpr std::int64_t twin = S::dim(i).is_named() ? open_before(S::dims().index_of(S::dim(i))) : place;
};

template <class T, std::size_t count>
struct OpenSizes {
  T values[count]{};
};
template <class T>
struct OpenSizes<T, 0> {
  static constexpr const T* values = nullptr;
};

}  // namespace detail

/// From an index to its slot under the layout of S, in numbers of type Index. It is trivially copyable, and holds only
/// the sizes that S leaves open.
template <static_array_shape S, class Index = std::int64_t>
class Mapping {
  static_assert(std::is_integral_v<Index> && !std::is_same_v<Index, bool>, "the offsets of a Mapping are integers");

  using Check = detail::MappingOf<S, Index>;
  using Unsigned = std::make_unsigned_t<Index>;
  using Limited = detail::Limited<detail::highest<Index>>;
  using Dimensions = std::make_index_sequence<S::rank()>;

  static constexpr bool can_fit = detail::summary<Check>.ok;
  static constexpr std::size_t dimension_count = S::rank();
  static constexpr std::size_t open_count = [] {
    std::size_t count = 0;
    for (std::int64_t i = 0; i < S::rank(); ++i) count += S::dim(i).is_static() ? 0U : 1U;
    return count;
  }();

 public:
  using shape_type = S;
  using index_type = Index;

  /// Each open size is 0.
  XSHAPE_HOST_DEVICE constexpr Mapping() {
    if constexpr (!can_fit) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }

  /// From a number for each `dyn`, named and bounded size. Throws unless it `admits` them. On a GPU, and on a machine
  /// with no exceptions and no operating system, it traps.
  template <class... Open>
    requires(open_count != 0 && sizeof...(Open) == open_count && (std::is_integral_v<Open> && ...))
  XSHAPE_HOST_DEVICE constexpr explicit Mapping(Open... sizes) : Mapping() {
    if (!admits(sizes...)) XSHAPE_RAISE_OR_TRAP(why_not({static_cast<std::int64_t>(sizes)...}));
    open_ = {{static_cast<Index>(sizes)...}};
  }

  /// Whether S can have these sizes, and all its offsets then fit in Index.
  template <class... Open>
    requires(sizeof...(Open) == open_count && (std::is_integral_v<Open> && ...))
  XSHAPE_HOST_DEVICE static constexpr bool admits(Open... sizes) {
    const Limited open[] = {static_cast<std::uint64_t>(sizes)..., 0};
    return suit(open, Dimensions{}) && detail::evaluated<S, count_step(), Limited>(nullptr, open).fits();
  }

  /// The index is not checked.
  template <class... Position>
    requires(sizeof...(Position) == dimension_count && (std::is_integral_v<Position> && ...))
  XSHAPE_HOST_DEVICE constexpr Index operator()(Position... index) const {
    const Index all[] = {static_cast<Index>(index)..., 0};
    constexpr std::int64_t offset = detail::steps_of<S>.offset;
    return detail::evaluated<S, offset, Index, Unsigned>(all, open_.values);
  }

  XSHAPE_HOST_DEVICE static constexpr std::int64_t rank() { return dimension_count; }

  /// 1 for a dimension that it lacks.
  XSHAPE_HOST_DEVICE constexpr Index dim(std::int64_t i) const { return size_at(i, Dimensions{}); }

  /// How many elements the buffer needs, with the layout's padding.
  XSHAPE_HOST_DEVICE constexpr Index slot_count() const {
    return detail::evaluated<S, count_step(), Index, Unsigned>(nullptr, open_.values);
  }

 private:
  XSHAPE_HOST_DEVICE static constexpr std::int64_t count_step() {
    constexpr std::int64_t step = detail::steps_of<S>.slot_count;
    return step;
  }

  template <std::size_t i>
  XSHAPE_HOST_DEVICE constexpr Index size() const {
    using Own = detail::DimensionOf<S, i>;
    if constexpr (Own::is_static) {
      return static_cast<Index>(Own::size);
    } else {
      return open_.values[Own::place];
    }
  }

  template <std::size_t... i>
  XSHAPE_HOST_DEVICE constexpr Index size_at([[maybe_unused]] std::int64_t wanted, std::index_sequence<i...>) const {
    Index found = 1;
    ((found = wanted == static_cast<std::int64_t>(i) ? size<i>() : found), ...);
    return found;
  }

  template <class Own>
  XSHAPE_HOST_DEVICE static constexpr bool suits(const Limited* open) {
    const Limited given = open[Own::place];
    const bool is_within_bound = given.value <= static_cast<std::uint64_t>(Own::size);
    return Own::is_static || (given.fits() && is_within_bound && given.value == open[Own::twin].value);
  }

  template <std::size_t... i>
  XSHAPE_HOST_DEVICE static constexpr bool suit([[maybe_unused]] const Limited* open, std::index_sequence<i...>) {
    return (suits<detail::DimensionOf<S, i>>(open) && ...);
  }

  XSHAPE_COLD XSHAPE_NOINLINE static Error why_not(std::initializer_list<std::int64_t> open) {
    Sizes sizes = S::dims();
    const std::int64_t* next = open.begin();
    bool are_admitted = true;
    for (Dim& size : sizes) {
      if (size.is_static()) continue;
      are_admitted = are_admitted && size.admits(*next);
      size = detail::larger(*next++, 0);
    }
    const DynShape actual(S::element_type(), sizes);
    if (are_admitted && detail::Bindings().learn(S{}, actual, 0)) return detail::offsets_overflow<S, Index>(actual);
    return detail::error("Mapping: {} cannot have the open sizes {}", {DynShape(S{}), Dims(open)});
  }

  XSHAPE_NO_UNIQUE_ADDRESS detail::OpenSizes<Index, open_count> open_;
};

}  // namespace xshape

// ============================================== xshape/typed/offset.hpp ==============================================
// `offset_of` for a static layout.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace xshape {
namespace detail {

/// A named size in the most major place stands for any size, on which no offset depends.
template <class S>
constexpr DynShape offset_model() {
  return with_major_size(S{}, 1);
}

template <class S>
constexpr std::int64_t folded_offset(const std::int64_t* index) {
  return evaluated<S, steps_of<S>.offset, std::int64_t, std::uint64_t>(index, nullptr);
}

/// The limit of an index in dimension i, or -1 if the layout leaves no arithmetic that is short and safe.
template <class S>
constexpr std::int64_t index_limit(std::int64_t i) {
  const Result<std::int64_t> places = slot_count(offset_model<S>());
  const DynLayout layout = S::layout();
  if (!places || *places == 0 || layout.tiles.size() > 8) return -1;
  return i < S::rank() && !S::dim(i).is_named() ? S::dim(i).size() : INT64_MAX / 16 / *places;
}

template <class S>
concept has_folded_offsets = static_array_shape<S> && index_limit<S>(0) >= 0;

template <class S, std::size_t... i>
constexpr bool is_inside([[maybe_unused]] const std::int64_t* index, std::index_sequence<i...>) {
  return ((static_cast<std::uint64_t>(index[i]) < std::integral_constant<std::uint64_t, index_limit<S>(i)>()) && ...);
}

/// By value, so that the caller's index can stay in registers.
template <class S>
XSHAPE_COLD XSHAPE_NOINLINE constexpr Error no_offset(auto... index) {
  const Result<std::int64_t> offset = offset_of(DynShape(S{}), Dims{index...});
  if (!offset) return offset.error();
  return storage_overflows("offset_of", S{});
}

template <class S, std::size_t... i>
constexpr Result<std::int64_t> checked_offset(const std::int64_t* index, std::index_sequence<i...> all) {
  if (is_inside<S>(index, all)) return folded_offset<S>(index);
  return no_offset<S>(index[i]...);
}

}  // namespace detail

/// For a static shape it costs the arithmetic and a test of the index.
template <detail::has_folded_offsets S, std::size_t rank>
  requires(rank == S::rank())
constexpr Result<std::int64_t> offset_of(S, const std::int64_t (&index)[rank]) {
  return detail::checked_offset<S>(index, std::make_index_sequence<rank>{});
}

template <detail::has_folded_offsets S>
constexpr Result<std::int64_t> offset_of(S shape, const Dims& index) {
  if (index.size() != S::rank()) return offset_of(DynShape(shape), index);
  return detail::checked_offset<S>(index.data(), std::make_index_sequence<S::rank()>{});
}

}  // namespace xshape

// =============================================== xshape/shape_core.hpp ===============================================
// Static and run-time shapes, layouts and tuples, XLA's rules, the op objects that apply them, and `match`.

#if __cplusplus < 202002L && (!defined(_MSVC_LANG) || _MSVC_LANG < 202002L)
#error "xshape needs C++20: compile with -std=c++20"
#endif

// A compiler lists the includes that led to an error, so the files that report mistakes come first, each before those
// that need it.
// clang-format off
// clang-format on

/// The names that are safe and handy to bring in with `using namespace`. Ops are left out: some are C functions too.
namespace xshape::types {

// clang-format off
using xshape::pred, xshape::s8, xshape::s16, xshape::s32, xshape::s64, xshape::u8, xshape::u16, xshape::u32, xshape::u64;
using xshape::f16, xshape::bf16, xshape::f32, xshape::f64, xshape::c64, xshape::c128, xshape::f8e5m2, xshape::f8e4m3fn;
using xshape::s4, xshape::u4;
using xshape::bounded, xshape::dyn, xshape::DynShape, xshape::Layout, xshape::Result, xshape::Shape, xshape::Tuple;
// clang-format on

}  // namespace xshape::types

#endif
