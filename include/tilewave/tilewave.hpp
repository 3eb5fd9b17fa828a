// The whole C++ API.
#pragma once

#include "tilewave/attention.hpp"
#include "tilewave/buffer.hpp"
#include "tilewave/device.hpp"
#include "tilewave/dtype.hpp"
#include "tilewave/elementwise.hpp"
#include "tilewave/error.hpp"
#include "tilewave/fft.hpp"
#include "tilewave/gradient.hpp"
#include "tilewave/graph.hpp"
#include "tilewave/kernel_cache.hpp"
#include "tilewave/matmul.hpp"
#include "tilewave/signal.hpp"
#include "tilewave/system.hpp"
#include "tilewave/view.hpp"
