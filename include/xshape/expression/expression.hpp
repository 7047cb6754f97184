// What a front end holds for each value while it translates a program to a graph.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>

#include "xshape/expression/resolve.hpp"
#include "xshape/expression/resource.hpp"
#include "xshape/expression/tensor_list.hpp"

namespace xshape {

/// A constant is kept out of the graph until an op needs it, so one that only gives a size never gets there.
class Expression {
 public:
  enum class Kind : std::uint8_t { invalid, constant, op, resource, tensor_list };

  Expression() = default;
  explicit Expression(Literal value) : kind_(Kind::constant), constant_(new Constant(detail::move(value))) {}
  explicit Expression(DynValue value) : kind_(Kind::op), handle_(detail::move(value)) {}
  explicit Expression(const Resource& resource) : kind_(Kind::resource), resource_(resource) {}
  explicit Expression(const TensorList& list) : kind_(Kind::tensor_list), list_(list) {}

  /// A constant, from a C++ scalar or a tensor.
  template <operand T>
    requires(detail::use_of<T> == detail::Use::scalar || detail::use_of<T> == detail::Use::tensor)
  explicit Expression(const T& value) : Expression(literal_of(value)) {}

  Kind kind() const { return kind_; }

  /// Each of these throws unless the expression is of its kind.
  const Literal& constant() const XSHAPE_LIFETIMEBOUND { return expect(Kind::constant).constant_->value; }
  const DynValue& handle() const XSHAPE_LIFETIMEBOUND { return expect(Kind::op).handle_; }
  Resource resource() const { return *expect(Kind::resource).resource_; }
  const TensorList& tensor_list() const XSHAPE_LIFETIMEBOUND { return *expect(Kind::tensor_list).list_; }

  /// A resource and a list count as a handle, `opaque[]`.
  Result<DynShape> shape() const {
    switch (kind_) {
      case Kind::invalid: return detail::error("shape: the expression is invalid");
      case Kind::constant: return constant().shape();
      case Kind::op: return handle_.shape();
      default: return DynShape(ElementType::opaque);
    }
  }

  /// ElementType::invalid where there is no shape.
  ElementType element_type() const {
    const Result<DynShape> known = shape();
    return known ? known->element_type() : ElementType::invalid;
  }

  /// Records a constant, and gives a list as its tuple. What is invalid, a resource or another builder's is an error of
  /// `builder`.
  template <detail::kernels::Types types = detail::kernels::Types::all()>
  DynValue as_op(const Builder& builder, detail::Location where = detail::Location::current()) const {
    detail::Recorder& recorder = builder.recorder();
    detail::bringing::bring_basics<types>(recorder.module);
    const detail::Recorder::At at(recorder, where.file(), where.line());
    switch (kind_) {
      case Kind::constant: return {recorder, recorder.constant(constant())};
      case Kind::op: return {recorder, handle_.id_in(recorder)};
      case Kind::tensor_list: return {recorder, list_->handle().id_in(recorder)};
      default:
        return {recorder, recorder.fail(detail::error("as_op: the expression is {}, and so no op", {summary()}))};
    }
  }

  /// Of a constant or an op; see the function of the same name.
  Result<std::optional<Literal>> resolve_constant(DynamicSizes sizes = DynamicSizes::bound,
                                                  const RunOptions& options = {}) const {
    if (kind_ == Kind::constant) return std::optional<Literal>(constant());
    if (kind_ == Kind::op) return xshape::resolve_constant(handle_, sizes, options);
    return detail::error("resolve_constant: the expression is {}, and so has no one value", {summary()});
  }

  /// For people: `constant f32[2]`, `op s32[]`, `variable w`, `tensor list (f32[4,2], s32[])` or `invalid`.
  Text summary() const {
    switch (kind_) {
      case Kind::constant: return detail::format("constant {}", constant().shape());
      case Kind::op: return shape() ? detail::format("op {}", *shape()) : detail::format("op ({})", shape().error());
      case Kind::resource: return detail::format("{} {}", name_of(resource_->kind()), resource_->name());
      case Kind::tensor_list: return detail::format("tensor list {}", list_->shape());
      default: return "invalid";
    }
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Expression& value) {
    return out << value.summary();
  }

 private:
  /// Shared, so that copies of an expression are cheap.
  struct Constant final : detail::Counted {
    explicit Constant(Literal given) : value(detail::move(given)) {}
    Literal value;
  };

  template <class T>
  static Literal literal_of(const T& value) {
    if constexpr (detail::use_of<T> == detail::Use::scalar) {
      return Literal::scalar(value);
    } else {
      return Result<Literal>(detail::cast<detail::Unknown>(value)).value();
    }
  }

  const Expression& expect(Kind wanted) const {
    constexpr const char* names[] = {"", "a constant", "an op", "a resource", "a tensor list"};
    if (kind_ != wanted)
      detail::raise(detail::error("the expression is {}, not {}", {summary(), names[static_cast<int>(wanted)]}));
    return *this;
  }

  Kind kind_ = Kind::invalid;
  detail::Shared<Constant> constant_;
  DynValue handle_;
  std::optional<Resource> resource_;
  std::optional<TensorList> list_;
};

}  // namespace xshape
