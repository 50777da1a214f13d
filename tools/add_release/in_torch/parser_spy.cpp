// Shows which declarations an operator builds torch's argument parser from.
//
// Each operator has a `static PythonArgParser parser({"add(Tensor other, *, Scalar alpha=1)"})`.
// Searching torch's library for those strings is not enough: a string does not say whether it is
// the function's or the method's, and some compilers cut it into pieces. So this library is loaded
// with LD_PRELOAD, and stands in for the parser's constructor. objects.py reads what it has seen.

#include <cxxabi.h>
#include <dlfcn.h>

#include <string>

namespace {

// A std::vector<std::string>, under either ABI of libstdc++. A string starts with a pointer to its
// characters in both, and they differ in how many words it takes.
struct Strings {
  const char** begin;
  const char** end;
};
constexpr int kOldAbiWords = 1;
constexpr int kNewAbiWords = 4;

std::string seen;  // a line for each declaration, and an empty line after each parser
thread_local bool has_just_built_parser = false;

void build_parser(const char* symbol, int words, void* parser, const Strings& texts, bool traces) {
  for (const char** text = texts.begin; text != texts.end; text += words) {
    seen.append(*text).append("\n");
  }
  seen.append("\n");
  using Constructor = void (*)(void*, const Strings&, bool);
  void* bindings = dlopen("libtorch_python.so", RTLD_LAZY | RTLD_NOLOAD);
  reinterpret_cast<Constructor>(dlsym(bindings, symbol))(parser, texts, traces);
  has_just_built_parser = true;
}

}  // namespace

#define STAND_IN_FOR(symbol, words)                                         \
  extern "C" void symbol(void* parser, const Strings& texts, bool traces) { \
    build_parser(#symbol, words, parser, texts, traces);                    \
  }

// The constructor's linker names: up to torch 2.0, up to 2.6, and since 2.7.
STAND_IN_FOR(_ZN5torch15PythonArgParserC1ESt6vectorISsSaISsEEb, kOldAbiWords)
STAND_IN_FOR(_ZN5torch15PythonArgParserC1ERKSt6vectorISsSaISsEEb, kOldAbiWords)
STAND_IN_FOR(
    _ZN5torch15PythonArgParserC1ERKSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS7_EEb,
    kNewAbiWords)

// C++ calls this to mark a static variable as built. A parser is left unmarked, so that every call
// builds it again: also that of an alias, or of an operator that was used while torch was imported.
extern "C" void __cxa_guard_release(__cxxabiv1::__guard* guard) noexcept {
  if (has_just_built_parser) {
    has_just_built_parser = false;
    __cxxabiv1::__cxa_guard_abort(guard);
    return;
  }
  using Release = void (*)(__cxxabiv1::__guard*);
  reinterpret_cast<Release>(dlsym(RTLD_NEXT, "__cxa_guard_release"))(guard);
}

// Returns what was seen since the last call. The text lasts until the next.
extern "C" const char* take_declarations() {
  static std::string taken;
  taken = std::move(seen);
  seen.clear();
  return taken.c_str();
}
