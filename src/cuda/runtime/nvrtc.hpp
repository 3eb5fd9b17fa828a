// NVRTC, found and opened on first need.
#pragma once

#include <cstddef>
#include <string>

#include "cuda/runtime/library.hpp"

namespace tilewave::cuda {

using ProgramHandle = struct OpaqueProgram*;

/// Every function but `error_string` returns 0 on success.
struct Nvrtc {
  void* library;
  int major = 0;
  int minor = 0;
  std::string path;
  std::string identity;  ///< Differs between any two builds of NVRTC.

  Import<int(int*, int*)> version{library, "nvrtcVersion"};
  Import<const char*(int)> error_string{library, "nvrtcGetErrorString"};
  /// The program, its text and name, then the number, texts and names of its headers.
  Import<int(ProgramHandle*, const char*, const char*, int, const char* const*, const char* const*)> create{
      library, "nvrtcCreateProgram"};
  Import<int(ProgramHandle*)> destroy{library, "nvrtcDestroyProgram"};
  Import<int(ProgramHandle, int, const char* const*)> compile{library, "nvrtcCompileProgram"};
  Import<int(ProgramHandle, std::size_t*)> log_size{library, "nvrtcGetProgramLogSize"};
  Import<int(ProgramHandle, char*)> log{library, "nvrtcGetProgramLog"};
  Import<int(ProgramHandle, std::size_t*)> cubin_size{library, "nvrtcGetCUBINSize"};
  Import<int(ProgramHandle, char*)> cubin{library, "nvrtcGetCUBIN"};
};

/// Throws an error that says how to get NVRTC if there is none; a later call looks again.
const Nvrtc& nvrtc();

}  // namespace tilewave::cuda
