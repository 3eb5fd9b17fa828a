// The options of each family, which its calls share with the steps of graphs.
#pragma once

#include "api/c/call.hpp"
#include "tilewave/signal.hpp"

namespace tilewave::c {

Operation operation_of(const Call& call, tilewave_operation code);
std::span<const tilewave_operand> operands_of(const Call& call, const tilewave_operand* operands,
                                              std::int32_t count);
elementwise::Scalar number_of(const Call& call, const tilewave_operand& operand);

struct Transform {
  Transform(const Call& call, tilewave_fft_kind code, const tilewave_fft_options* given);

  fft::Kind kind;
  fft::OptionsN options;
};

AttentionOptions options_of(const Call& call, const tilewave_attention_options* options);

Padding padding_of(const Call& call, std::int32_t code);
signal::StftOptions options_of(const Call& call, const tilewave_stft_options* options);
signal::IstftOptions options_of(const Call& call, const tilewave_istft_options* options);
signal::ConvolveOptions options_of(const Call& call, const tilewave_convolve_options* options);

}  // namespace tilewave::c
