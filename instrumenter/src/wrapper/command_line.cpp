#include "wrapper/command_line.h"

#include <clang/Options/Options.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/Path.h>

#include <algorithm>

namespace reel::instrumenter {

namespace options = clang::options;
using llvm::opt::Arg;
using Role = CommandLine::Role;

namespace {

bool isAny(const Arg& argument, std::initializer_list<options::ID> ids) {
  return std::ranges::any_of(ids, [&](options::ID id) { return argument.getOption().matches(id); });
}

Role roleOf(const Arg& argument) {
  using namespace options;
  const llvm::StringRef spelling = argument.getSpelling();
  if (isAny(argument, {OPT_x})) return Role::Language;
  if (isAny(argument, {OPT_o})) return Role::Output;
  if (isAny(argument, {OPT_c, OPT_S})) return Role::Stage;
  if (isAny(argument, {OPT_M_Group}) ||
      (isAny(argument, {OPT_Wp_COMMA}) && llvm::StringRef(argument.getValue()).starts_with("-M"))) {
    return Role::Dependency;
  }
  if (isAny(argument, {OPT_C, OPT_CC, OPT_P, OPT_H, OPT_v, OPT_pedantic_errors, OPT_save_temps_EQ}))
    return Role::Cosmetic;
  if (isAny(argument, {OPT_D, OPT_U, OPT_include, OPT_imacros, OPT_include_pch, OPT_Wp_COMMA, OPT_Xpreprocessor,
                       OPT_finput_charset_EQ, OPT_trigraphs})) {
    return Role::Preprocessor;
  }
  if (isAny(argument, {OPT_l, OPT_L, OPT_Wl_COMMA, OPT_Xlinker, OPT_shared, OPT_rdynamic, OPT_T, OPT_u, OPT_z}) &&
      spelling != "-undef")
    return Role::Linker;
  return Role::Common;
}

bool changesMeaning(const Arg& argument) {
  using namespace options;
  return isAny(argument, {OPT_funsigned_char,
                          OPT_fsigned_char,
                          OPT_fno_signed_char,
                          OPT_fno_unsigned_char,
                          OPT_fshort_enums,
                          OPT_fno_short_enums,
                          OPT_fshort_wchar,
                          OPT_fpack_struct,
                          OPT_fpack_struct_EQ,
                          OPT_fms_extensions,
                          OPT_fwrapv,
                          OPT_fno_wrapv,
                          OPT_fno_strict_overflow,
                          OPT_fgnu89_inline,
                          OPT_ffreestanding,
                          OPT_fno_builtin,
                          OPT_fno_builtin_,
                          OPT_fno_asm,
                          OPT_fno_math_errno,
                          OPT_ffast_math,
                          OPT_mms_bitfields,
                          OPT_LongDouble_Group,
                          OPT_m_x86_Features_Group,
                          OPT_march_EQ,
                          OPT_fexceptions,
                          OPT_fno_exceptions,
                          OPT_frtti,
                          OPT_fno_rtti,
                          OPT_fchar8__t,
                          OPT_fno_char8__t,
                          OPT_fno_access_control,
                          OPT_fno_elide_constructors,
                          OPT_faligned_allocation,
                          OPT_fno_aligned_allocation,
                          OPT_fno_operator_names,
                          OPT_fvisibility_EQ,
                          OPT_fblocks});
}

}  // namespace

CommandLine::CommandLine(const std::vector<std::string>& words, bool isCxxDriver) {
  llvm::BumpPtrAllocator allocator;
  llvm::SmallVector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  if (llvm::Error error =
          llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(pointers)) {
    llvm::consumeError(std::move(error));  // the real compiler says what is wrong
    goal_ = Goal::Other;
    return;
  }
  unsigned missingIndex = 0;
  unsigned missingCount = 0;
  const llvm::opt::InputArgList parsed = clang::getDriverOptTable().ParseArgs(
      pointers, missingIndex, missingCount, llvm::opt::Visibility(options::ClangOption));
  const std::vector<const Arg*> list(parsed.begin(), parsed.end());

  std::string language;
  bool hasInput = false;
  const auto addInput = [&](llvm::StringRef path) {
    const llvm::StringRef extension = llvm::sys::path::extension(path);
    std::string own = language;
    if (own.empty() && extension == ".c") own = isCxxDriver ? "c++" : "c";
    if (own.empty() && llvm::is_contained({".cc", ".cp", ".cxx", ".cpp", ".CPP", ".c++", ".C"}, extension)) own = "c++";
    arguments_.push_back({own == "c" || own == "c++" ? Role::Source : Role::OtherInput, {path.str()}, own});
    hasInput = true;
  };
  for (std::size_t i = 0; i < list.size(); ++i) {
    const Arg& argument = *list[i];
    // These take a value in gcc alone.
    const bool isGccValue =
        i > 0 && llvm::is_contained({"-aux-info", "-wrapper", "-dumpbase", "-dumpbase-ext", "-imultiarch"},
                                    arguments_.back().words.back());
    if (isGccValue) {
      arguments_.back().words.emplace_back(pointers[argument.getIndex()]);
    } else if (isAny(argument, {options::OPT_INPUT, options::OPT__DASH_DASH})) {
      llvm::for_each(argument.getValues(), addInput);
    } else {
      const unsigned end = i + 1 < list.size() ? list[i + 1]->getIndex() : pointers.size();
      arguments_.push_back({roleOf(argument), {pointers.begin() + argument.getIndex(), pointers.begin() + end}});
      if (arguments_.back().role == Role::Language)
        language = argument.getValue() == std::string_view("none") ? "" : argument.getValue();
      // CMake hands Clang its precompiled header as -Xclang -include-pch -Xclang FILE.
      const auto isInclusion = [](const Arg& next) {
        return isAny(next, {options::OPT_Xclang}) && llvm::StringRef(next.getValue()).starts_with("-include");
      };
      if (isInclusion(argument) || (i > 0 && isInclusion(*list[i - 1]))) arguments_.back().role = Role::Preprocessor;
      if (changesMeaning(argument)) llvm::append_range(parseFlags_, arguments_.back().words);
    }
  }

  output_ = parsed.getLastArgValue(options::OPT_o).str();
  if (parsed.hasArg(options::OPT_c)) goal_ = Goal::Object;
  if (parsed.hasArg(options::OPT_S)) goal_ = Goal::Assembly;
  const bool makesNoCode = parsed.hasArg(options::OPT_E, options::OPT_M, options::OPT_MM, options::OPT_fsyntax_only,
                                         options::OPT__HASH_HASH_HASH);
  if (makesNoCode || missingCount != 0 || (!hasInput && !parsed.hasArg(options::OPT_l, options::OPT_Wl_COMMA)))
    goal_ = Goal::Other;
}

std::vector<std::string> CommandLine::words(std::initializer_list<Role> roles) const {
  std::vector<std::string> chosen;
  for (const Argument& argument : arguments_) {
    if (llvm::is_contained(roles, argument.role)) llvm::append_range(chosen, argument.words);
  }
  return chosen;
}

bool CommandLine::has(std::string_view word) const {
  return std::ranges::any_of(arguments_, [&](const Argument& argument) { return argument.words.front() == word; });
}

}  // namespace reel::instrumenter
