// With XSHAPE_SEPARATE, the parser, the planner and the kernels are compiled once: in the file that defines
// XSHAPE_IMPLEMENTATION. Any other file sees only the declarations below.
#pragma once

#include <cstdint>
#include <string_view>

#if defined(XSHAPE_IMPLEMENTATION) && !defined(XSHAPE_SEPARATE)
#define XSHAPE_SEPARATE
#endif

namespace xshape {

template <class T>
class Result;
template <class T>
class Span;
class Computation;
class Executable;
class Literal;
struct CompileOptions;
struct RunOptions;

namespace detail {

// ELF linkers refuse a name that is thread-local in only some files, and print it.
#if defined(__ELF__) && defined(XSHAPE_SEPARATE)
[[gnu::used, gnu::visibility("hidden")]] inline thread_local char define_XSHAPE_SEPARATE_in_all_files_or_in_none = 0;
#elif defined(__ELF__)
[[gnu::used, gnu::visibility("hidden")]] inline char define_XSHAPE_SEPARATE_in_all_files_or_in_none = 0;
#endif

class PlanCache;
class Recorder;
struct Closure;
struct Instruction;
struct Module;

namespace reference {
struct Call;
}
namespace kernels {
struct Code;
}

/// The linker prints this name where the definitions are missing, or doubled.
namespace define_XSHAPE_IMPLEMENTATION_in_exactly_one_file {

extern const kernels::Code all_code;

unsigned flag_bits();
Result<void> run_call(const reference::Call& call);
std::int64_t record_primitive(Recorder& recorder, Instruction& instruction, Span<const Closure> closures);
std::int64_t expand_derivative(Recorder& recorder, const Instruction& call);
Result<Computation> parse(std::string_view text, std::string_view file_name);
Result<Computation> parse_stablehlo(std::string_view text, std::string_view file_name);
Result<Literal> evaluate(const Computation& computation, Span<const Literal> arguments, const RunOptions& options);
Result<Literal> walk(const Module& module, Span<const Literal> arguments, const RunOptions& options,
                     const PlanCache* plans);
Result<Executable> compile(const Computation& computation, const CompileOptions& options);

}  // namespace define_XSHAPE_IMPLEMENTATION_in_exactly_one_file

namespace separate = define_XSHAPE_IMPLEMENTATION_in_exactly_one_file;

}  // namespace detail
}  // namespace xshape
