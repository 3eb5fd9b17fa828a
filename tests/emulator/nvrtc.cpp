// Stands in for libnvrtc.so.13: the host compiler makes a shared object, which is handed out as the cubin.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "emulator/image.hpp"
#include "support/files.hpp"

namespace {

using tilewave::test::read_file;
using tilewave::test::write_file;

constexpr int compilation_failed = 6;

struct Program {
  std::string kernel_name;
  std::string text;
  std::map<std::string, std::string> headers;
  std::string log;
  std::string image;
};

bool run(std::vector<std::string> command, const std::filesystem::path& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  pid_t child = 0;
  int status = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool compile(Program& program) {
  const tilewave::test::TemporaryDirectory directory;
  const std::filesystem::path& root = directory.path();
  for (const auto& [name, text] : program.headers) write_file(root / name, text);
  write_file(
      root / "kernel.cpp",
      program.text + "\nextern \"C\" EMULATOR_EXPORT void emulated_" + program.kernel_name +
          "(const void* arguments) { emulator::call(" + program.kernel_name + ", arguments); }\n" +
          "extern \"C\" EMULATOR_EXPORT const unsigned emulated_argument_bytes = emulator::argument_bytes(" +
          program.kernel_name + ");\n");
  // Hiding __OPTIMIZE__ turns off forced inlining and unrolling. -O1 then compiles butterflies as quickly as
  // -O0 does, and they run three times as fast. The alignment check traps where a GPU would fault.
  const std::string options =
      "-std=c++20 -O1 -U__OPTIMIZE__ -pipe -w -nostdinc -ffp-contract=off -fno-strict-aliasing -fsigned-char "
      "-fsanitize=alignment -fsanitize-undefined-trap-on-error -fno-exceptions "
      "-fno-asynchronous-unwind-tables "
      "-fvisibility=hidden -fPIC -shared -s -nostdlib -lm -lc -lgcc";
  std::vector<std::string> command{
      EMULATOR_COMPILER, root / "kernel.cpp", "-o", root / "kernel.so", "-I", root,
      "-include",        EMULATOR_PRELUDE};
  std::istringstream words(options);
  for (std::string word; words >> word;) command.push_back(word);
  const bool compiled = run(std::move(command), root / "log");
  program.log = read_file(root / "log");
  if (compiled) program.image = emulator::image_of(read_file(root / "kernel.so"));
  return compiled;
}

int copy_out(const std::string& bytes, std::size_t size, char* target) {
  std::memcpy(target, bytes.c_str(), size);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVRTC chose these names.
#pragma GCC visibility push(default)
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 0;
  return 0;
}

const char* nvrtcGetErrorString(int /*status*/) { return "the emulator's host compiler failed"; }

/// The program is named after its kernel, as in "add.cu".
int nvrtcCreateProgram(void** handle, const char* text, const char* name, int header_count,
                       const char* const* header_texts, const char* const* header_names) {
  auto* program = new Program{.kernel_name = std::filesystem::path(name).stem(), .text = text};
  for (int index = 0; index < header_count; ++index)
    program->headers[header_names[index]] = header_texts[index];
  *handle = program;
  return 0;
}

int nvrtcDestroyProgram(void** handle) {
  delete static_cast<Program*>(*handle);
  return 0;
}

int nvrtcCompileProgram(void* handle, int option_count, const char* const* options) {
  Program& program = *static_cast<Program*>(handle);
  if (std::count(options, options + option_count, std::string("--gpu-architecture=sm_90a")) > 0)
    program.text.insert(0, "#define __CUDA_ARCH_FEAT_SM90_ALL\n");
  return compile(program) ? 0 : compilation_failed;
}

int nvrtcGetProgramLogSize(void* handle, std::size_t* size) {
  *size = static_cast<Program*>(handle)->log.size() + 1;
  return 0;
}

int nvrtcGetProgramLog(void* handle, char* target) {
  const std::string& log = static_cast<Program*>(handle)->log;
  return copy_out(log, log.size() + 1, target);
}

int nvrtcGetCUBINSize(void* handle, std::size_t* size) {
  *size = static_cast<Program*>(handle)->image.size();
  return 0;
}

int nvrtcGetCUBIN(void* handle, char* target) {
  const std::string& image = static_cast<Program*>(handle)->image;
  return copy_out(image, image.size(), target);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
