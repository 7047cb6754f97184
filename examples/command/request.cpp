// Reads the command line.
#include "request.hpp"

#include <charconv>

#include "source/header.hpp"

namespace command {

const char* const usage = R"(usage:
  xshape shape [--names] [--no-layout | --proto | --from-proto] [--] TEXT
      Print a shape as XLA does; without its layout; as a ShapeProto in hex; or from one.
      --names admits named sizes such as f32[batch,2*n], which XLA has not.
  xshape check FILE
      Verify every instruction of a module, in HLO or StableHLO text, and print its program shape.
      If run would refuse it, say so.
  xshape print FILE [--stablehlo | --dot | --cpp NAME]
      Print the module as HLO with every shape filled in; as StableHLO; drawn for Graphviz;
      or as a C++ header that defines NAME::run.
  xshape grad FILE
      For a module with one scalar result, print HLO that gives it and then its gradient by each floating parameter.
  xshape run FILE [INPUT...] [--out DIR] [--save ARCHIVE [--names]] [--reference]
      Run it on .npy, .npz and .safetensors files, or the .json index of several. Print the results, or write
      them as DIR/out0.npy, DIR/out1.npy, ..., or into one .npz or .safetensors file; with --names, as JAX names them.
      --reference uses the slow, plain evaluator in place of the SIMD interpreter.
  xshape bench FILE [INPUT...] [--profile] [--varying NAME[,NAME...] [--borrow]]
      Print the median time of a run, and with --profile that of each step. With no inputs, some are made up.
      --varying fixes every other parameter when compiling; --borrow then reads them where they lie.

All but shape take:
  --size NAME=N         give a symbolic size its value; repeat it for each

run and bench also take:
  --allow-unused        pass over the arrays of an archive that match no parameter
  --threads N           use N threads (default 1)
  --fast-convolution    let convolutions with constant or fixed weights multiply less, and round worse
  --max-iterations N    fail once the loops of a run have made N iterations (default: never)
  --memory SIZE         refuse to hold more than SIZE bytes, such as 500M or 2G (default: what the machine can give)

FILE may be - for standard input. The exit status is 0 on success, 1 for refused input and 2 for wrong usage.
)";

namespace {

constexpr std::int64_t most_threads = 1024;

std::int64_t parse_count(const std::string& option, std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure == std::errc() && end == text.data() + text.size() && value >= least && value <= most) return value;
  throw UsageError(option + " takes a whole number from " + std::to_string(least) + " to " + std::to_string(most) +
                   ", not '" + std::string(text) + "'");
}

std::int64_t parse_bytes(const std::string& option, std::string_view text) {
  const std::size_t unit = std::string_view("KMGT").find(text.back());
  if (unit == std::string_view::npos) return parse_count(option, text, 1, INT64_MAX);
  const std::size_t shift = 10 * (unit + 1);
  return parse_count(option, text.substr(0, text.size() - 1), 1, INT64_MAX >> shift) << shift;
}

/// False if the verb has no such option.
bool set_flag(Request& request, const std::string& option) {
  const struct {
    std::string_view verb, option;
    bool& flag;
  } flags[] = {{"shape", "--no-layout", request.no_layout},
               {"shape", "--proto", request.proto},
               {"shape", "--from-proto", request.from_proto},
               {"print", "--dot", request.dot},
               {"print", "--stablehlo", request.stablehlo},
               {"run", "--reference", request.reference},
               {"bench", "--profile", request.profile},
               {"bench", "--borrow", request.borrow},
               {"run", "--fast-convolution", request.fast_convolution},
               {"bench", "--fast-convolution", request.fast_convolution},
               {"run", "--allow-unused", request.allow_unused},
               {"bench", "--allow-unused", request.allow_unused},
               {"run", "--names", request.names},
               {"shape", "--names", request.names}};
  for (const auto& each : flags)
    if (each.verb == request.verb && each.option == option) return each.flag = true;
  return false;
}

bool runs(const Request& request) { return request.verb == "run" || request.verb == "bench"; }

bool takes_value(const Request& request, const std::string& option) {
  if (option == "--out" || option == "--save") return request.verb == "run";
  if (option == "--size") return request.verb != "shape";
  if (option == "--cpp") return request.verb == "print";
  if (option == "--varying") return request.verb == "bench";
  return runs(request) && (option == "--threads" || option == "--max-iterations" || option == "--memory");
}

void set_value(Request& request, const std::string& option, const std::string& value) {
  if (value.empty()) throw UsageError(option + " needs a value");
  if (option == "--size") {
    const std::size_t equals = value.find('=');
    if (equals == 0 || equals == std::string::npos) throw UsageError("--size takes NAME=N, not '" + value + "'");
    request.sizes.emplace_back(value.substr(0, equals), parse_count(option, value.substr(equals + 1), 0, INT64_MAX));
  }
  if (option == "--cpp") request.cpp = value;
  if (option == "--cpp" && !source::is_namespace_name(value))
    throw UsageError("--cpp takes a name for a namespace, such as model or robot::arm, and '" + value +
                     "' cannot be one");
  if (option == "--out") request.out = value;
  if (option == "--save") request.save = value;
  if (option == "--save" && !value.ends_with(".npz") && !value.ends_with(".safetensors"))
    throw UsageError("--save takes a name that ends with .npz or .safetensors");
  if (option == "--varying") request.varying = value;
  if (option == "--threads") request.threads = static_cast<int>(parse_count(option, value, 1, most_threads));
  if (option == "--max-iterations") request.max_iterations = parse_count(option, value, 0, INT64_MAX);
  if (option == "--memory") request.memory = parse_bytes(option, value);
}

}  // namespace

Request parse_request(std::span<char* const> words) {
  if (words.empty()) throw UsageError("a command is needed");
  Request request;
  request.verb = words[0];
  request.help = request.verb == "--help" || request.verb == "-h" || request.verb == "help";
  if (request.help) return request;
  if (request.verb != "shape" && request.verb != "check" && request.verb != "print" && request.verb != "grad" &&
      !runs(request))
    throw UsageError("there is no command '" + request.verb + "'");

  std::vector<std::string> operands;
  bool options_ended = false;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string word = words[i];
    const std::string option = word.substr(0, word.find('='));
    if (options_ended || word == "-" || !word.starts_with('-')) {
      operands.push_back(word);
    } else if (word == "--") {
      options_ended = true;
    } else if (word == "--help" || word == "-h") {
      request.help = true;
      return request;
    } else if (takes_value(request, option)) {
      const bool is_joined = option != word;
      const auto next_word = [&] { return ++i < words.size() ? words[i] : ""; };
      set_value(request, option, is_joined ? word.substr(option.size() + 1) : next_word());
    } else if (!set_flag(request, word)) {
      throw UsageError(request.verb + " has no option " + word);
    }
  }

  const std::string subject = request.verb == "shape" ? "TEXT" : "FILE";
  if (operands.empty()) throw UsageError(request.verb + " needs a " + subject);
  if (operands.size() > 1 && !runs(request))
    throw UsageError(request.verb + " takes one " + subject + ", but '" + operands[1] + "' follows it");
  if (int{request.no_layout} + int{request.proto} + int{request.from_proto} > 1)
    throw UsageError("--no-layout, --proto and --from-proto exclude each other");
  if (int{request.dot} + int{request.stablehlo} + int{!request.cpp.empty()} > 1)
    throw UsageError("--stablehlo, --dot and --cpp exclude each other");
  if (request.borrow && request.varying.empty()) throw UsageError("--borrow needs --varying");
  if (request.names && runs(request) && request.save.empty()) throw UsageError("--names needs --save");
  request.subject = operands[0];
  request.inputs.assign(operands.begin() + 1, operands.end());
  return request;
}

}  // namespace command
