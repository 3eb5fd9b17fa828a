// The whole C API, in C99. Each operation means what its C++ namesake does.
//
// An operation comes in three forms: `tilewave_x_layout` describes the result, `tilewave_x` computes it, and
// `tilewave_x_plan` validates and plans once for many calls. Results may have any strides and may overlap the
// inputs. Options and contexts that are null or zeroed are the defaults. Any thread may call any function.
#pragma once

#include "tilewave/c/attention.h"
#include "tilewave/c/base.h"
#include "tilewave/c/elementwise.h"
#include "tilewave/c/fft.h"
#include "tilewave/c/graph.h"
#include "tilewave/c/matmul.h"
#include "tilewave/c/signal.h"
